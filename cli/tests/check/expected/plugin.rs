use dyncl::Buffer;

dyncl::kernels! {
    pub struct Kernels {
        fn grade(curve: &Buffer<u8>, input: &Buffer<u8>, output: &mut Buffer<u8>);
    }
}
