use dyncl::Buffer;

dyncl::kernels! {
    pub struct Kernels {
        fn saxpy(a: f32, x: &Buffer<f32>, y: &mut Buffer<f32>);
    }
}
