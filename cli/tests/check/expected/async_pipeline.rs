use dyncl::Buffer;

dyncl::kernels! {
    pub struct Kernels {
        fn scramble(data: &mut Buffer<u32>);
    }
}
