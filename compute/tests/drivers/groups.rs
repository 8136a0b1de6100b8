//! Work-groups in phases. Oclgrind, whose reports fail a case, sees any race or divergent barrier.
#![forbid(unsafe_code)]

use compute_programs::phases;
use dyncl::Queue;
use dyncl_compute::ErrorKind::{FailedCheck, Unsupported};
use dyncl_compute::{Place, Result};
use fastrand::Rng;
use test_harness::{Child, Outcome, cases};

use crate::fixture::{assert_refused, device, on_both, with_panics};

cases![
    tiles_that_hang_over_the_edges_are_transposed @ 1.1 @ 1.2,
    a_tree_of_phases_sums_each_group @ 1.1,
    only_what_other_lanes_read_is_shared,
    a_check_that_fails_in_one_lane_ends_its_groups_loop @ 1.1,
    groups_past_the_devices_limits_are_refused,
    a_reference_in_a_slot_keeps_its_lane,
    an_output_that_a_group_does_not_replace_keeps_its_elements,
    random_programs_equal_the_hosts,
];

#[dyncl_compute::device]
mod ops {
    use dyncl_compute::{Atomics, Grid, Group, Lanes, Scatter};

    #[kernel]
    pub fn transpose(group: Group<8, 8>, from: Grid<u16>, out: &mut Lanes<u16, 8, 8>) {
        let [row, column] = group.origin();
        let tile = group.each(|lane| from.get([column + lane.y, row + lane.x]));
        *out = group.each(|lane| tile[[lane.x, lane.y]].unwrap_or(9999));
    }

    #[kernel]
    pub fn sums(
        group: Group<1, 16>,
        #[each] values: &Lanes<i64, 1, 16>,
        sums: &Scatter<i64>,
        groups: &Atomics<u32>,
    ) {
        let (mut partial, mut step) = (group.each(|lane| values[lane]), 8);
        while step > 0 {
            partial = group.each(|lane| partial[lane] + partial[lane.x ^ step]);
            step /= 2;
        }
        sums.set(group.origin()[1] / 16, partial[5]);
        groups.add(0, 1);
    }

    #[kernel]
    pub fn private(group: Group<1, 16>, out: &mut Lanes<u32, 1, 16>) {
        let squares = group.each(|lane| out[lane].wrapping_mul(out[lane.index]));
        group.update(out, |lane, own| *own ^= squares[[lane.y, lane.x]]);
    }

    /// After a failed check, its loop would take billions of iterations.
    #[kernel]
    pub fn chase(group: Group<1, 16>, next: &[u32], at: &mut Lanes<u32, 1, 16>) {
        while at[15] != 0 {
            let moved = group.each(|lane| next[at[lane] as usize]);
            *at = group.each(|lane| moved[lane].max(moved[0]));
        }
    }

    #[kernel]
    pub fn spin(group: Group<1, 16>, counts: &mut Lanes<u64, 1, 16>) {
        let checked = group.each(|lane| {
            assert!(counts[lane] < 1000);
            counts[lane]
        });
        *counts = group.each(|_| (0..checked[0]).fold(1_u64, |all, i| all.wrapping_mul(31) ^ i));
    }

    #[kernel]
    pub fn follow(group: Group<1, 4>, #[each] x: &Lanes<u32, 1, 4>, out: &mut Lanes<u32, 1, 4>) {
        let references = group.each(|lane| &x[lane]);
        let first = *references[0];
        *out = group.each(|lane| *references[3 - lane.x] * 10 + first);
    }

    #[kernel]
    pub fn replace_some(
        group: Group<1, 2>,
        always: &mut Lanes<u8, 1, 2>,
        in_a_branch: &mut Lanes<u8, 1, 2>,
        spelled_twice: &mut Lanes<u8, 1, 2>,
    ) {
        *always = group.each(|_| 1);
        if group.origin()[1] == 0 {
            *in_a_branch = group.each(|_| 2);
        }
        *spelled_twice = group.each(|lane| r#spelled_twice[lane] + 1);
    }

    #[kernel]
    pub fn replace_first(group: Group<1, 2>, out: &mut Lanes<u8, 1, 2>) {
        if group.origin()[1] > 0 {
            return;
        }
        *out = group.each(|_| 1);
    }

    #[kernel]
    pub fn replace_none(_group: Group<1, 2>, _out: &mut Lanes<u8, 1, 2>) {
        #[cfg(any())]
        *_out = _group.each(|_| 1);
    }

    #[kernel]
    pub fn wide(group: Group<128, 256>, out: &mut Lanes<u8, 128, 256>) {
        group.update(out, |_, own| *own = 1);
    }

    #[kernel]
    pub fn mirror(group: Group<32, 32>, out: &mut Lanes<u16, 32, 32>) {
        *out = group.each(|lane| out[1023 - lane.index]);
    }

    #[kernel]
    pub fn roomy(group: Group<1, 4>, out: &mut Lanes<u32, 1, 4>) {
        let bins = group.atomics::<u32, { 1 << 22 }>();
        group.update(out, |_, own| *own = bins.add(*own as usize, 1));
    }
}

fn tiles_that_hang_over_the_edges_are_transposed() -> Outcome {
    on_both(|place| {
        let ops = ops::Kernels::new(place)?;
        assert!(
            ops.source("transpose")?.contains(" / 8]"),
            "the tile is not padded"
        );
        for [rows, columns] in [[1, 1], [8, 16], [19, 9]] {
            let (from, mut out) = (
                Vec::from_iter(0..(rows * columns) as u16),
                vec![0; rows * columns],
            );
            ops.transpose(&(&from, [rows, columns]), &mut (&mut out, [columns, rows]))?;
            assert_eq!(
                out,
                Vec::from_iter((0..out.len()).map(|i| from[i % rows * columns + i / rows]))
            );
        }
        Ok(())
    })
}

fn a_tree_of_phases_sums_each_group() -> Outcome {
    on_both(|place| {
        let ops = ops::Kernels::new(place)?;
        // The longest is shared among the host's threads.
        for len in [0, 1, 16, 37]
            .into_iter()
            .chain((*place == Place::Host).then_some(70_001))
        {
            let values = Vec::from_iter((0..len).map(|i| (i - 9) << 33));
            let expected = Vec::from_iter(values.chunks(16).map(|own| own.iter().sum::<i64>()));
            let (mut sums, mut groups) = (vec![0; expected.len()], [0]);
            ops.sums(&values, &mut sums, &mut groups)?;
            assert_eq!((groups[0] as usize, sums), (expected.len(), expected));
        }
        Ok(())
    })
}

fn only_what_other_lanes_read_is_shared() -> Outcome {
    let (ops, mut out) = (ops::Kernels::new(&device()?)?, [3, 5]);
    let source = ops::Kernels::new(&Place::Host)?.source("private")?;
    assert!(
        !source.contains("local uint") && !source.contains("  BARRIER;"),
        "{source}"
    );
    ops.private(&mut out)?;
    assert_eq!(out, [10, 28]);
    Ok(())
}

fn a_check_that_fails_in_one_lane_ends_its_groups_loop() -> Outcome {
    on_both(|place| {
        let (ops, mut at) = (ops::Kernels::new(place)?, [3; 40]);
        ops.chase(&[0, 0, 1, 2], &mut at[..32])?;
        assert_eq!(at[..32], [0; 32]);
        at = [3; 40];
        at[7] = 4;
        // The lanes of the other groups arrive, and those of the first never would.
        at[15] = 4;
        assert_refused(
            ops.chase(&[4, 0, 1, 2], &mut at),
            FailedCheck,
            "out of bounds",
        );
        // Here the other lanes would loop as often as the failed lane's value says.
        assert_refused(ops.spin(&mut [u64::MAX, 1, 2]), FailedCheck, "< 1000");
        Ok(())
    })
}

fn a_reference_in_a_slot_keeps_its_lane() -> Outcome {
    on_both(|place| {
        let mut out = [0; 4];
        ops::Kernels::new(place)?.follow(&[1, 2, 3, 4], &mut out)?;
        assert_eq!(out, [41, 31, 21, 11]);
        Ok(())
    })
}

fn an_output_that_a_group_does_not_replace_keeps_its_elements() -> Outcome {
    on_both(|place| {
        let (ops, mut all) = (ops::Kernels::new(place)?, [[7; 3]; 4]);
        let [always, in_a_branch, spelled_twice, before_return] = &mut all;
        ops.replace_some(always, in_a_branch, spelled_twice)?;
        ops.replace_first(before_return)?;
        ops.replace_none(before_return)?;
        assert_eq!(all, [[1; 3], [2, 2, 7], [8; 3], [1, 1, 7]]);
        Ok(())
    })
}

fn groups_past_the_devices_limits_are_refused() -> Outcome {
    let queue = Queue::auto()?;
    let (ops, device) = (
        ops::Kernels::new(&Place::Device(queue.clone()))?,
        queue.device(),
    );
    let (mut bytes, mut words) = ([7], [7]);
    let text = format!(
        "needs 32768 lanes in a group, and the device's limit is {}",
        device.max_work_group_size()?
    );
    assert_refused(ops.wide(&mut (&mut bytes, [1, 1])), Unsupported, &text);
    let text = format!(
        "bytes that a group shares, and the device's limit is {}",
        device.local_mem_size()?
    );
    let result = ops.roomy(&mut words);
    assert_refused(result.clone(), Unsupported, "needs 167772");
    assert_refused(result, Unsupported, &text);
    assert_eq!((bytes, words), ([7], [7]));

    let mut values = Vec::from_iter(0..1024);
    match ops.mirror(&mut (&mut values, [32, 32])) {
        Ok(()) => assert!(values.into_iter().eq((0..1024).rev())),
        refused if device.max_work_group_size()? < 1024 => {
            assert_refused(refused, Unsupported, "needs 1024 lanes")
        }
        failed => failed?,
    }
    Ok(())
}

/// All that a random program has written.
fn run(ops: &phases::Kernels, case: u32, has_group: bool, mut rng: Rng) -> Result<[Vec<u32>; 4]> {
    let shape = if has_group { [6, 11] } else { [9, 5] };
    let mut words = |len| Vec::from_iter((0..len).map(|_| rng.u32(..)));
    let [input, mut out, mut slots] = [shape[0] * shape[1]; 3].map(&mut words);
    let (mut totals, mut list) = (words(6), vec![0; 4000]);
    let (input, own) = (&(&input, shape), &mut (&mut out, shape));
    let len = match has_group {
        true => ops.of_group(case, input, own, &mut totals, &mut list, &mut slots)?,
        false => ops.of_item(case, input, own, &mut totals, &mut list, &mut slots)?,
    };
    list.truncate(len);
    list.sort_unstable();
    Ok([out, totals, list, slots])
}

fn random_programs_equal_the_hosts() -> Outcome {
    // glibc then overwrites freed memory, so a driver's compiler that uses it crashes in every run.
    let child = Child::new().env("MALLOC_PERTURB_", "165");
    child.run(compare_random_programs)
}

fn compare_random_programs() -> Outcome {
    let (host, device) = (
        phases::Kernels::new(&Place::Host)?,
        phases::Kernels::new(&device()?)?,
    );
    let (mut rng, mut failures) = (Rng::with_seed(3), 0);
    for case in (0..phases::CASES).cycle().take(36) {
        for has_group in [true, false] {
            let rng = rng.fork();
            let (expected, _) = with_panics(|| run(&host, case, has_group, rng.clone()));
            failures += usize::from(expected.is_err());
            let [found, expected] = [run(&device, case, has_group, rng), expected].map(|own| {
                own.map_err(|error| (error.kind() != FailedCheck).then(|| error.to_string()))
            });
            assert_eq!(found, expected, "case {case}, with a group: {has_group}");
        }
    }
    assert!(failures < 36, "too few inputs pass");
    Ok(())
}
