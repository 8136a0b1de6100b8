use dyncl::Buffer;

dyncl::kernels! {
    pub struct Kernels {
        fn count(counters: &mut Buffer<u32>, len: u32, rounds: u32);
    }
}
