use dyncl::Buffer;

dyncl::kernels! {
    pub struct Kernels {
        fn multiply(a: &Buffer<f32>, b: &Buffer<f32>, inner: u32, c: &mut Buffer<f32>);
    }
}
