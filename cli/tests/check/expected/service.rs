use dyncl::Buffer;

dyncl::kernels! {
    pub struct Kernels {
        fn stretch(keys: &mut Buffer<u32>);
    }
}
