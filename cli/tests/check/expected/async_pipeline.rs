use dyncl::Buffer;

dyncl::kernels! {
    pub struct Kernels {
        fn invert(pixels: &mut Buffer<u32>);
    }
}
