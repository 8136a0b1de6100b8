use dyncl::Buffer;

dyncl::kernels! {
    pub struct Kernels {
        fn count_bits(numbers: &mut Buffer<u32>);
    }
}
