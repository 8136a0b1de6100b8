//! Numbers past 32 bits, which one driver cuts short. `drivers::huge` checks results on a GPU.
#![cfg(target_pointer_width = "64")]

use dyncl::{ErrorKind, NdRange, Placement};
use fake_driver::Script;

use crate::{add_kernel, open};

const EDGE: usize = 1 << 31;

#[test]
fn only_nvidias_driver_is_spared_wide_offsets_and_pitches() {
    for (name, number, is_refused) in [
        ("NVIDIA CUDA", EDGE, true),
        ("NVIDIA CUDA", EDGE - 1, false),
        ("Another", EDGE, false),
    ] {
        let (fake, queue) =
            open(Script::default().with(|script| script.platforms[0].name = name.into()));
        let (mut add, mut numbers) = (add_kernel(&queue), queue.zeros::<u32>(1).unwrap());
        // Only two of the host's pages are ever touched.
        let (mut host, mut bytes) = (vec![0_u8; number + 1], queue.zeros(2).unwrap());
        let (wide, tight) = (
            Placement::plane([0, 0], number),
            Placement::plane([0, 0], 1),
        );
        let range = NdRange::new([1]).offset([number]);
        fake.reset_calls();
        for result in [
            // SAFETY: the fake driver runs no kernel.
            unsafe { queue.launch(&mut add, range, (1_u32, &mut numbers)) },
            queue.read_rect(&bytes, tight, &mut host, wide, [1, 2]),
            queue.write_rect(&mut bytes, tight, &host, wide, [1, 2]),
        ] {
            let kind = result.err().map(|error| error.kind());
            assert_eq!(
                kind,
                is_refused.then_some(ErrorKind::Unsupported),
                "{name}, {number}"
            );
        }
        assert_eq!(fake.total_calls() == 0, is_refused);
    }
}
