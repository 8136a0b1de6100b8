use dyncl::pixel::Rgba;
use dyncl::{Image2d, Sampler};

dyncl::kernels! {
    pub struct Kernels {
        // Give each image the format of yours.
        fn blur(
            sharp: &Image2d<Rgba<f32>>,
            edges: &Sampler,
            radius: i32,
            soft: &mut Image2d<Rgba<f32>>,
        );
    }
}
