use dyncl::{Buffer, Local};

dyncl::kernels! {
    pub struct Kernels {
        fn add(carry: u32, data: &mut Buffer<u32>);
        fn add_totals(block: u32, totals: &Buffer<u32>, data: &mut Buffer<u32>);
        fn scan_blocks(
            len: u32,
            data: &mut Buffer<u32>,
            block: Local<u32>,
            totals: &mut Buffer<u32>,
        );
    }
}
