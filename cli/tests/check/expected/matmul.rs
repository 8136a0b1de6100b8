use dyncl::Buffer;

dyncl::kernels! {
    pub struct Kernels {
        fn matmul(n: u32, a: &Buffer<f32>, b: &Buffer<f32>, c: &mut Buffer<f32>);
    }
}
