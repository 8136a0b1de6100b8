use dyncl::pixel::Rgba;
use dyncl::vector::{Float4, UChar3};
use dyncl::{Buffer, Image2d, Image3d, Local, Sampler};

dyncl::kernel_struct! {
    pub struct BufferStruct {
        // Put the fields of `struct buffer` in place of these bytes.
        pub _bytes: [u8; 4],
    }
}

dyncl::kernel_struct! {
    pub struct Particle {
        // Put the fields of `particle_t` in place of these bytes.
        pub _bytes: [u8; 32],
    }
}

dyncl::kernels! {
    pub struct Kernels {
        // Give each image the format of yours.
        fn images(
            from: &Image2d<Rgba<f32>>,
            edges: &Sampler,
            to: &mut Image2d<Rgba<f32>>,
            volume: &Image3d<Rgba<f32>>,
        );
        fn r#match(N: i32);
        // `new` is left out: no method can have its name.
        fn nothing();
        fn pointers(
            r#in: &Buffer<f32>,
            table: &Buffer<Float4>,
            room: Local<Particle>,
            out: &mut Buffer<BufferStruct>,
            any: &mut Buffer<u8>,
            rows: &mut Buffer<[f32; 3]>,
            halves: &Buffer<u16>,
        );
        fn values(step: f32, r#type: Float4, argument_2: u32, small: UChar3, one: Particle);
    }
}
