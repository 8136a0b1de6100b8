use dyncl::pixel::Rgba;
use dyncl::Image2d;

dyncl::kernels! {
    pub struct Kernels {
        // Give each image the format of yours.
        fn invert_and_mirror(input: &Image2d<Rgba<f32>>, output: &mut Image2d<Rgba<f32>>);
    }
}
