//! Reductions give the same bits on every device and on the host.
#![forbid(unsafe_code)]

use dyncl_compute::{ErrorKind, Place};
use test_harness::{Child, Implementation, Outcome, cases, driver, skip};

use crate::fixture::{assert_refused, device, on_both, tensor, with_panics};

cases![
    a_sum_of_floats_has_the_bits_of_the_host @ 1.1,
    results_that_land_in_pinned_memory_are_the_same,
    a_later_pass_in_small_groups_gives_the_same_result,
    a_map_takes_inputs_values_and_the_index,
    a_failed_check_in_any_pass_is_an_error,
    any_value_can_be_reduced,
    a_small_value_with_padding_is_reduced_in_whole_and_partial_blocks,
    a_map_may_use_all_the_room_for_arrays,
];

#[dyncl_compute::device]
mod ops {
    dyncl::kernel_struct! {
        /// Too large for a CPU to keep one in each lane.
        #[derive(Debug, PartialEq)]
        pub struct Best { pub score: i64, pub index: u64, pub seen: [u64; 3] }
    }

    const NONE: Best = Best {
        score: i64::MIN,
        index: u64::MAX,
        seen: [0; 3],
    };

    #[reduce(identity = 0.0)]
    pub fn sum(a: f32, b: f32) -> f32 {
        a + b
    }

    fn score(
        #[at] index: usize,
        #[each] x: i16,
        #[each] y: u8,
        bonus: i64,
        weights: &[i32],
    ) -> Best {
        let score = i64::from(x) * i64::from(weights[usize::from(y)]) + bonus;
        Best {
            score,
            index: index as u64,
            seen: [1, index as u64, 0],
        }
    }

    #[reduce(identity = NONE, map = score)]
    pub fn best(a: Best, b: Best) -> Best {
        let mut best = if a.score > b.score || a.score == b.score && a.index < b.index {
            a
        } else {
            b
        };
        best.seen = [a.seen[0] + b.seen[0], a.seen[1] + b.seen[1], 0];
        best
    }

    #[derive(Clone, Copy, Debug, PartialEq)]
    pub enum Seen {
        Nothing,
        Only(i16),
        Several { least: i16, most: i16 },
    }

    impl Seen {
        fn bounds(self) -> Option<(i16, i16)> {
            match self {
                Self::Nothing => None,
                Self::Only(x) => Some((x, x)),
                Self::Several { least, most } => Some((least, most)),
            }
        }

        fn and(self, other: Self) -> Self {
            let Some(((a, b), (c, d))) = self.bounds().zip(other.bounds()) else {
                return if self == Self::Nothing { other } else { self };
            };
            match (a.min(c), b.max(d)) {
                (least, most) if least == most => Self::Only(least),
                (least, most) => Self::Several { least, most },
            }
        }
    }

    type Summary = (Seen, i128, Option<usize>);

    fn summary(#[at] index: usize, #[each] x: i16) -> Summary {
        (Seen::Only(x), i128::from(x) << 70, (x < 0).then_some(index))
    }

    #[reduce(identity = (Seen::Nothing, 0, None), map = summary)]
    pub fn summarize(a: Summary, b: Summary) -> Summary {
        (a.0.and(b.0), a.1 + b.1, a.2.max(b.2))
    }

    #[reduce(identity = true)]
    pub fn all(a: bool, b: bool) -> bool {
        a && b
    }

    fn bin(#[each] x: i16) -> [u32; 64] {
        std::array::from_fn(|bin| u32::from(bin == x as usize % 64))
    }

    #[reduce(identity = [0; 64], map = bin)]
    pub fn histogram(a: [u32; 64], b: [u32; 64]) -> [u32; 64] {
        std::array::from_fn(|bin| a[bin] + b[bin])
    }

    pub fn if_odd(#[at] index: usize, #[each] x: u8) -> Option<(u8, u32)> {
        (x % 2 == 1).then_some((x, index as u32))
    }

    /// A CPU keeps one of these for each lane.
    #[reduce(identity = None, map = if_odd)]
    pub fn last_greatest_odd(a: Option<(u8, u32)>, b: Option<(u8, u32)>) -> Option<(u8, u32)> {
        a.max(b)
    }

    pub fn through_table(#[each] x: u8) -> u64 {
        let mut table = [1_u8; 4096];
        table[x as usize * 16] = x;
        u64::from(table[x as usize * 16] + table[x as usize * 16 + 1])
    }

    #[reduce(identity = 0, map = through_table)]
    pub fn spacious(a: u64, b: u64) -> u64 {
        a + b
    }

    #[reduce(identity = 0)]
    pub fn limited(a: u32, b: u32) -> u32 {
        assert!(a + b <= 10_000, "over the limit");
        a + b
    }
}

/// The fewest items that take a second pass on the device.
const TWO_PASSES: usize = 128 * 4096 + 1;

/// The simulator would take most of a minute for two passes.
fn lengths<const N: usize>(short: [usize; N]) -> impl Iterator<Item = usize> {
    short
        .into_iter()
        .chain((!driver().is(Implementation::Oclgrind)).then_some(TWO_PASSES))
}

fn a_sum_of_floats_has_the_bits_of_the_host() -> Outcome {
    let (place, mut rng) = (device()?, fastrand::Rng::with_seed(1));
    let (on_device, on_host) = (ops::Kernels::new(&place)?, ops::Kernels::new(&Place::Host)?);
    for len in lengths([0, 1, 31, 33, 4095, 4096, 4097, 9000]).chain([5]) {
        let values = Vec::from_iter((0..len).map(|_| rng.f32() * 3.0 - 1.0));
        let expected = on_host.sum(&tensor(&Place::Host, &values)?)?;
        let exact: f64 = values.iter().map(|&value| f64::from(value)).sum();
        assert!(
            (f64::from(expected) - exact).abs() <= len as f64 * 1e-6,
            "{expected} for {exact}"
        );
        let values = tensor(&place, &values)?;
        for _ in 0..2 {
            assert_eq!(
                on_device.sum(&values)?.to_bits(),
                expected.to_bits(),
                "of {len}"
            );
        }
    }
    Ok(())
}

fn results_that_land_in_pinned_memory_are_the_same() -> Outcome {
    // As they do on NVIDIA.
    let child = Child::new().env("DYNCL_WORKAROUNDS", "-no-staging");
    child.run(a_sum_of_floats_has_the_bits_of_the_host)
}

fn a_later_pass_in_small_groups_gives_the_same_result() -> Outcome {
    // As it runs on a GPU.
    let child = Child::new().env("DYNCL_WORKAROUNDS", "gpu-style-kernels");
    child.run(a_sum_of_floats_has_the_bits_of_the_host)
}

fn a_map_takes_inputs_values_and_the_index() -> Outcome {
    on_both(|place| {
        let (ops, mut rng, weights) = (
            ops::Kernels::new(place)?,
            fastrand::Rng::with_seed(2),
            [3, -5, 4],
        );
        for len in lengths([1, 4200]) {
            let (x, y): (Vec<_>, Vec<_>) =
                (0..len).map(|_| (rng.i16(-99..99), rng.u8(..3))).unzip();
            let scores = (0..len).map(|i| {
                (
                    i64::from(x[i]) * i64::from(weights[usize::from(y[i])]) + 7,
                    i as u64,
                )
            });
            let (score, index) = scores.rev().max_by_key(|&(score, _)| score).unwrap();
            let seen = [len as u64, (0..len as u64).sum(), 0];
            let (x, y) = (tensor(place, &x)?, tensor(place, &y)?);
            assert_eq!(
                ops.best(&x, &y, 7, &tensor(place, &weights)?)?,
                ops::Best { score, index, seen }
            );
            assert_refused(
                ops.best(&x, &y, 7, &tensor(place, &[])?),
                ErrorKind::FailedCheck,
                "out of bounds",
            );
        }
        Ok(())
    })
}

fn a_failed_check_in_any_pass_is_an_error() -> Outcome {
    on_both(|place| {
        let ops = ops::Kernels::new(place)?;
        // The first fails in a lane, and the second only when the lanes are combined.
        let inputs = [vec![6000; 64], vec![6000; 2]].into_iter();
        for values in inputs.chain(lengths([]).map(|len| vec![1; len])) {
            let values = tensor(place, &values)?;
            let (result, panics) = with_panics(|| ops.limited(&values));
            assert_refused(result, ErrorKind::FailedCheck, "over the limit");
            // So a device's failure is an error with `panic = "abort"` too.
            assert_eq!(panics.is_empty(), *place != Place::Host);
        }
        assert_eq!(ops.limited(&tensor(place, &[2; 5000])?)?, 10_000);
        Ok(())
    })
}

fn any_value_can_be_reduced() -> Outcome {
    let values = Vec::from_iter((0..300_i16).map(|i| i * 37 % 101 - 9));
    let sum: i128 = values.iter().map(|&x| i128::from(x)).sum();
    let mut bins = [0; 64];
    values.iter().for_each(|&x| bins[x as usize % 64] += 1);
    on_both(|place| {
        let ops = ops::Kernels::new(place)?;
        let (least, most, last) = (-9, 91, values.iter().rposition(|&x| x < 0));
        assert_eq!(
            ops.summarize(&values)?,
            (ops::Seen::Several { least, most }, sum << 70, last)
        );
        assert_eq!(
            ops.summarize(&[4; 3])?,
            (ops::Seen::Only(4), 12 << 70, None)
        );
        assert_eq!(
            [ops.all(&[true; 99])?, ops.all(&[true, false, true])?],
            [true, false]
        );
        // Unrolled, it would take a compiler 20 seconds.
        assert!(!ops.source("histogram")?.contains("unroll"));
        assert_eq!(ops.histogram(&values)?, bins);
        Ok(())
    })
}

fn a_small_value_with_padding_is_reduced_in_whole_and_partial_blocks() -> Outcome {
    let (ops, mut rng) = (ops::Kernels::new(&device()?)?, fastrand::Rng::with_seed(3));
    for len in [0, 1, 33, 4095, 4096, 4097, 8300] {
        let values = Vec::from_iter((0..len).map(|_| rng.u8(..)));
        let odd = values.iter().copied().zip(0..).filter(|(x, _)| x % 2 == 1);
        assert_eq!(ops.last_greatest_odd(&values)?, odd.max(), "of {len}");
    }
    Ok(())
}

/// That leaves a CPU no room for the totals of all lanes.
fn a_map_may_use_all_the_room_for_arrays() -> Outcome {
    if driver().is(Implementation::Rusticl) {
        return skip("llvmpipe can take minutes to compile such an array");
    }
    let ops = ops::Kernels::new(&device()?)?;
    assert_eq!(ops.spacious(&[7; 40])?, 8 * 40);
    Ok(())
}
