//! Where items come from: ranges, shapes and rows. And searches among them.
#![forbid(unsafe_code)]

use std::ops::ControlFlow;

use dyncl::DeviceKind;
use dyncl_compute::ErrorKind::{Cancelled, FailedCheck, InvalidInput};
use dyncl_compute::{Padded, Place, Search, Tensor};
use test_harness::{Implementation, Outcome, cases, driver, skip};

use crate::fixture::{assert_refused, device, on_both};

cases![
    a_range_or_a_shape_gives_the_items,
    a_range_past_32_bits_runs_in_pieces,
    a_search_finds_the_least_match @ 1.1,
    a_search_fails_only_before_its_match,
    a_search_reports_progress_and_can_be_cancelled,
    each_item_has_its_row @ 1.1,
    each_row_is_reduced_as_it_would_be_alone,
    random_numbers_are_the_published_ones,
];

#[dyncl_compute::device]
mod ops {
    use dyncl_compute::random::{Random, philox};
    use dyncl_compute::{Atomics, Grid};

    #[kernel]
    pub fn mark(#[at] n: u64, marks: &Atomics<u32>) {
        if n % (1 << 29) < 2 {
            marks.add(0, (n >> 29) as u32 * 10 + n as u32 % 2);
        }
    }

    #[kernel]
    pub fn visit(#[at] [layer, row, column]: [usize; 3], seen: &Atomics<u32>) {
        seen.add(layer, (row * 100 + column) as u32);
    }

    fn index(#[at] n: u64) -> u64 {
        n
    }

    #[reduce(identity = 0, map = index)]
    pub fn series(a: u64, b: u64) -> u64 {
        a.wrapping_add(b)
    }

    fn slope(#[at] at: [usize; 2], #[each] own: u32, all: Grid<u32>) -> u32 {
        own.abs_diff(all.clamped(at, [1, 0])) + all[at] % 2
    }

    #[reduce(identity = 0, map = slope)]
    pub fn roughness(a: u32, b: u32) -> u32 {
        a + b
    }

    #[reduce(identity = 0.0)]
    pub fn sum(a: f32, b: f32) -> f32 {
        a + b
    }

    #[reduce(identity = 0.0, each_row)]
    pub fn row_sums(a: f32, b: f32) -> f32 {
        a + b
    }

    #[reduce(identity = 0, map = index, each_row)]
    pub fn rowless(a: u64, b: u64) -> u64 {
        a ^ b
    }

    #[find]
    pub fn multiple(#[at] n: u64, of: u64) -> bool {
        n.is_multiple_of(of)
    }

    #[find]
    pub fn listed(#[at] n: usize, flags: &[bool]) -> bool {
        flags[n]
    }

    #[find]
    pub fn rising(#[each] row: &[i32]) -> bool {
        row.is_sorted()
    }

    #[kernel]
    pub fn running_sums(#[each] row: &[i32], first: usize, sums: &mut [i32]) {
        let mut sum = 0;
        for i in first..row.len() {
            sum += row[i];
            sums[i] = sum;
        }
    }

    #[kernel]
    pub fn block(#[each] [a, b, c, d, low, high]: [u32; 6], words: &mut [u32; 4]) {
        *words = philox([a, b, c, d], [low, high]);
    }

    #[kernel]
    pub fn draw(#[at] stream: u64, whole: &mut [u32; 6], normal: &mut f32) {
        let mut random = Random::new(1 << 40, stream);
        *whole = [
            random.u32(),
            random.below(6),
            random.uniform().to_bits(),
            (random.u64() >> 32) as u32,
            random.u32(),
            random.u32(),
        ];
        *normal = random.normal();
    }
}

fn a_range_or_a_shape_gives_the_items() -> Outcome {
    let values = Vec::from_iter((0..7 * 45).map(|i| i * i % 19));
    let slopes = (0..values.len()).map(|i| {
        u32::abs_diff(values[i], *values.get(i + 45).unwrap_or(&values[i])) + values[i] % 2
    });
    let roughness: u32 = slopes.sum();
    on_both(|place| {
        let (ops, mut marks, mut seen) = (ops::Kernels::new(place)?, [0], [0; 2]);
        ops.mark((9 << 29) - 5..(9 << 29) + 300, &mut marks)?;
        ops.mark(std::ops::Range { start: 5, end: 0 }, &mut marks)?;
        ops.visit([2, 3, 5], &mut seen)?;
        assert_eq!((marks, seen), ([181], [1530; 2]));
        assert_refused(
            ops.visit([1 << 16, 1 << 16, 1], &mut seen),
            InvalidInput,
            "at most",
        );
        assert_eq!(
            [
                ops.series(u64::MAX - 3..u64::MAX)?,
                ops.series(4..4)?,
                ops.series(0..5000)?
            ],
            [u64::MAX - 8, 0, 12_497_500]
        );
        assert_eq!(
            ops.roughness(&(&values, [7, 45]), &(&values, [7, 45]))?,
            roughness
        );
        Ok(())
    })
}

fn a_range_past_32_bits_runs_in_pieces() -> Outcome {
    let is_gpu = dyncl::Queue::auto()?.device().kind()? == DeviceKind::GPU;
    if !is_gpu && !driver().is(Implementation::Pocl) {
        return skip("so many items would take this driver minutes");
    }
    let (ops, mut marks, end) = (
        ops::Kernels::new(&device()?)?,
        [0],
        (1 << 32) + (1 << 30) + 2,
    );
    ops.mark(1 << 32..end, &mut marks)?;
    assert_eq!(marks, [161 + 181 + 201]);
    assert_eq!(
        u128::from(ops.series(1 << 32..end)?),
        (u128::from(end) * u128::from(end - 1) - (1 << 32) * ((1 << 32) - 1)) / 2
    );
    Ok(())
}

fn a_search_finds_the_least_match() -> Outcome {
    on_both(|place| {
        let ops = ops::Kernels::new(place)?;
        assert_eq!(ops.multiple(1..u64::MAX, 7)?, Some(7));
        assert_eq!(
            ops.multiple((1 << 50) + 1..1 << 60, 1 << 13)?,
            Some((1 << 50) + (1 << 13))
        );
        assert_eq!([ops.multiple(1..7, 7)?, ops.multiple(7..7, 7)?], [None; 2]);
        assert_eq!(
            ops.multiple(u64::MAX - 9..u64::MAX, u64::MAX - 1)?,
            Some(u64::MAX - 1)
        );
        let mut pairs = [[1, 0]; 5000];
        pairs[4500..].fill([0, 1]);
        assert_eq!(ops.rising(&(pairs.as_flattened(), [5000, 2]))?, Some(4500));
        Ok(())
    })
}

fn a_search_fails_only_before_its_match() -> Outcome {
    on_both(|place| {
        let (ops, mut flags) = (ops::Kernels::new(place)?, [false; 300]);
        assert_refused(ops.listed(0..1 << 20, &flags), FailedCheck, "out of bounds");
        flags[299] = true;
        assert_eq!(ops.batch(|ops| ops.listed(0..1 << 20, &flags))?, Some(299));
        Ok(())
    })
}

fn a_search_reports_progress_and_can_be_cancelled() -> Outcome {
    on_both(|place| {
        let (ops, mut reports) = (ops::Kernels::new(place)?, Vec::new());
        let search = Search::new(1..u64::MAX, |tried| {
            reports.push(tried);
            if tried < 5000 {
                ControlFlow::Continue(())
            } else {
                ControlFlow::Break(())
            }
        });
        let result = ops.multiple(search, u64::MAX);
        assert!(reports.len() > 1 && reports.is_sorted(), "{reports:?}");
        assert_refused(
            result,
            Cancelled,
            &format!("no match below {}", reports[reports.len() - 1] + 1),
        );
        Ok(())
    })
}

fn each_item_has_its_row() -> Outcome {
    on_both(|place| {
        let (ops, mut sums) = (ops::Kernels::new(place)?, [9; 7]);
        let rows = Tensor::from_slice(place, &[2, 3], &[1, 2, 3, 10, 20, 30])?;
        ops.running_sums(&rows, 0, &mut Padded::new(&mut sums, [2, 3], 4))?;
        assert_eq!(sums, [1, 3, 6, 9, 10, 30, 60]);
        ops.running_sums(
            &Padded::new(&rows, [3, 1], 2),
            0,
            &mut (&mut sums[..3], [3, 1]),
        )?;
        assert_eq!(sums[..3], [1, 3, 20]);

        // The index is within the data, but past the item's own row.
        for len in [0, 2] {
            let result = ops.running_sums(&rows, 1, &mut Padded::new(&mut sums, [2, len], 4));
            assert_refused(result, FailedCheck, "out of bounds");
        }
        ops.running_sums(&(&[0; 0], [2, 0]), 0, &mut (&mut [0; 0], [2, 0]))?;
        for (shape, pitch) in [([2, 3], 2), ([2, 3], 5), ([2, 1], usize::MAX)] {
            let result = ops.running_sums(&rows, 0, &mut Padded::new(&mut sums, shape, pitch));
            assert_refused(result, InvalidInput, "have no room for 2 rows");
        }
        assert_refused(
            ops.running_sums(&rows, 0, &mut sums),
            InvalidInput,
            "needs a shape",
        );
        assert_refused(
            ops.sum(&Padded::new(&[0.0; 2], [1, 1], 2)),
            InvalidInput,
            "padded rows",
        );
        Ok(())
    })
}

fn each_row_is_reduced_as_it_would_be_alone() -> Outcome {
    let (host, mut rng) = (
        ops::Kernels::new(&Place::Host)?,
        fastrand::Rng::with_seed(4),
    );
    let values = Vec::from_iter((0..3 * 4100).map(|_| rng.f32()));
    on_both(|place| {
        let ops = ops::Kernels::new(place)?;
        for columns in [0, 1, 32, 33, 4096, 4100] {
            let (values, mut sums) = (&values[..3 * columns], [9.0; 3]);
            ops.row_sums(&(values, [3, columns]), &mut sums)?;
            for (row, sum) in sums.into_iter().enumerate() {
                assert_eq!(
                    sum,
                    host.sum(&values[row * columns..][..columns])?,
                    "of {columns}"
                );
            }
        }
        assert_refused(
            ops.row_sums(&(&values[..6], [2, 3]), &mut [0.0; 3]),
            InvalidInput,
            "3 elements, for 2 rows",
        );
        assert_refused(
            ops.rowless(5..10, &mut [0]),
            InvalidInput,
            "rows and columns",
        );
        Ok(())
    })
}

/// The known answers are those that the authors publish with their library, Random123.
fn random_numbers_are_the_published_ones() -> Outcome {
    let pi = [
        0x243F_6A88,
        0x85A3_08D3,
        0x1319_8A2E,
        0x0370_7344,
        0xA409_3822,
        0x299F_31D0,
    ];
    let answers = [
        [0x6627_E8D5, 0xE169_C58D, 0xBC57_AC4C, 0x9B00_DBD8],
        [0x408F_276D, 0x41C8_3B0E, 0xA20B_C7C6, 0x6D54_51FD],
        [0xD16C_FE09, 0x94FD_CCEB, 0x5001_E420, 0x2412_6EA1],
    ];
    on_both(|place| {
        let (ops, mut words) = (ops::Kernels::new(place)?, [[0; 4]; 3]);
        ops.block(&[[0; 6], [u32::MAX; 6], pi], &mut words)?;
        assert_eq!(words, answers);

        let (mut whole, mut normal) = (vec![[0; 6]; 1000], vec![0.0; 1000]);
        match ops.draw(&mut whole, &mut normal) {
            Err(error) if crate::fixture::lacks_fma(&error) => {
                return skip("the driver's libclc lacks `cos`");
            }
            result => result?,
        }
        let [first, second] =
            [0, 1].map(|counter| dyncl_compute::random::philox([counter, 0, 999, 0], [0, 1 << 8]));
        assert_eq!(
            [whole[999][0], whole[999][3], whole[999][5]],
            [first[0], second[1], second[3]]
        );
        assert!((0..6).all(|side| {
            whole
                .iter()
                .filter(|own| own[1] == side)
                .count()
                .abs_diff(167)
                < 40
        }));
        let mean = |values: &mut dyn Iterator<Item = f32>| values.sum::<f32>() / 1000.0;
        assert!((mean(&mut whole.iter().map(|own| f32::from_bits(own[2]))) - 0.5).abs() < 0.03);
        assert!(mean(&mut normal.iter().copied()).abs() < 0.1);
        assert!((mean(&mut normal.iter().map(|x| x * x)) - 1.0).abs() < 0.15);
        Ok(())
    })
}
