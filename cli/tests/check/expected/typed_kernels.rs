use dyncl::{Buffer, Local};

dyncl::kernel_struct! {
    pub struct Field {
        // Put the fields of `Field` in place of these bytes.
        pub _bytes: [u8; 8],
    }
}

dyncl::kernel_struct! {
    pub struct Particle {
        // Put the fields of `Particle` in place of these bytes.
        pub _bytes: [u8; 48],
    }
}

dyncl::kernels! {
    pub struct Kernels {
        fn energies(field: Field, particles: &Buffer<Particle>, out: &mut Buffer<f32>);
        fn sum(len: u32, r#in: &Buffer<f32>, scratch: Local<f32>, out: &mut Buffer<f32>);
    }
}
