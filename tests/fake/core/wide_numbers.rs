//! Numbers past 31 bits, which drivers cut short. `huge` checks the results on a GPU.
#![cfg(target_pointer_width = "64")]

use dyncl::{ErrorKind, NdRange, Placement};

use crate::{add_kernel, named, open};

const EDGE: usize = 1 << 31;

#[test]
fn a_launch_that_the_driver_would_cut_short_is_refused() {
    const AMD: &str = "AMD Accelerated Parallel Processing";
    for (name, global, offset, is_refused) in [
        ("NVIDIA CUDA", [1, 1], EDGE, true),
        ("NVIDIA CUDA", [1, 1], EDGE - 1, false),
        ("NVIDIA CUDA", [2 * EDGE + 64, 1], 0, false),
        ("Intel(R) OpenCL", [EDGE + 256, 1], 0, true),
        ("Intel(R) OpenCL", [1 << 16, 1 << 16], 0, true),
        ("Intel(R) OpenCL", [2, 1], EDGE - 1, true),
        ("Intel(R) OpenCL", [EDGE - 1, 1], 0, false),
        (AMD, [2 * EDGE + 64, 1], 0, true),
        (AMD, [EDGE + 256, 4], 0, false),
        ("clvk", [64, 1], 2 * EDGE - 1, true),
        ("OpenCLOn12", [1, 2 * EDGE], 0, true),
        ("Another", [2 * EDGE + 64, 1], EDGE, false),
    ] {
        let (fake, queue) = open(named(name));
        let (mut add, mut numbers) = (add_kernel(&queue), queue.zeros::<u32>(1).unwrap());
        let range = match offset {
            0 => NdRange::new(global),
            _ => NdRange::new(global).offset([offset, 0]),
        };
        // SAFETY: the fake driver runs no kernel.
        let launched = unsafe { queue.launch(&mut add, range, (1_u32, &mut numbers)) };
        let kind = launched.err().map(|error| error.kind());
        assert_eq!(
            kind,
            is_refused.then_some(ErrorKind::Unsupported),
            "{name}, {range:?}"
        );
        assert_eq!(
            fake.calls("clEnqueueNDRangeKernel"),
            usize::from(!is_refused)
        );
    }
}

#[test]
fn rows_that_lie_far_apart_go_one_by_one() {
    let (fake, queue) = open(named("NVIDIA CUDA"));
    // Only two of the host's pages are ever touched.
    let (mut host, mut bytes) = (vec![0_u8; EDGE + 1], queue.upload(&[1, 2]).unwrap());
    let [wide, tight] = [EDGE, 1].map(|pitch| Placement::plane([0, 0], pitch));
    queue
        .read_rect(&bytes, tight, &mut host, wide, [1, 2])
        .unwrap();
    host.swap(0, EDGE);
    queue
        .write_rect(&mut bytes, tight, &host, wide, [1, 2])
        .unwrap();
    assert_eq!(queue.download(&bytes).unwrap(), [2, 1]);
    let rectangles = ["clEnqueueReadBufferRect", "clEnqueueWriteBufferRect"];
    assert_eq!(rectangles.map(|function| fake.calls(function)), [0, 0]);
}
