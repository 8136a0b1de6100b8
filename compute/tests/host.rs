//! What kernels on the host do with the process's threads and its panic hook.

use std::panic;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use dyncl_compute::{Order, Place, Result};
use test_harness::{Child, Outcome};

#[dyncl_compute::device]
mod ops {
    #[kernel]
    pub fn invert(x: &mut u32) {
        *x = 1 / *x;
    }

    #[kernel]
    pub fn spin(iterations: u32, x: &mut u32) {
        for _ in 0..iterations {
            *x ^= *x >> 1;
        }
    }

    #[reduce(identity = 0)]
    pub fn sum(a: u32, b: u32) -> u32 {
        a + b
    }

    #[reduce(identity = 0)]
    pub fn balance(a: i32, b: i32) -> i32 {
        a + b
    }

    #[kernel]
    pub fn tally(#[at] index: usize, bins: &dyncl_compute::Counters) {
        bins.add(index % bins.len(), 1 << 31 | 1);
    }

    #[kernel]
    pub fn mark(#[at] index: usize, bins: &dyncl_compute::Counters) {
        bins.add(index, 1);
    }

    #[kernel]
    pub fn tally_and_locate(
        #[at] [row, column]: [usize; 2],
        #[each] x: usize,
        bins: &dyncl_compute::Counters,
        out: &mut [usize; 3],
    ) {
        bins.add(0, 1);
        *out = [row, column, x];
    }

    #[kernel]
    pub fn locate(#[at] at: [usize; 3], out: &mut [usize; 3]) {
        *out = at;
    }
}

#[test]
fn the_panic_hook_stays_the_apps() -> Outcome {
    static SEEN: AtomicUsize = AtomicUsize::new(0);
    Child::new().run(|| {
        panic::set_hook(Box::new(|_| _ = SEEN.fetch_add(1, SeqCst)));
        let result = ops::Kernels::new(&Place::Host)?.invert(&mut [0]);
        drop(panic::take_hook());
        let location = result.unwrap_err().location();
        assert_eq!((location, SEEN.load(SeqCst)), (Some((file!(), 13)), 1));
        Ok(())
    })
}

/// The global pool can be configured only until something has used it.
fn starts_the_pool(work: fn(&ops::Kernels) -> Result<()>, expected: bool) -> Outcome {
    Child::new().run(|| {
        work(&ops::Kernels::new(&Place::Host)?)?;
        let has_started = rayon::ThreadPoolBuilder::new().build_global().is_err();
        assert_eq!(has_started, expected);
        Ok(())
    })
}

#[test]
fn only_a_call_with_much_work_wakes_the_pool() -> Outcome {
    starts_the_pool(|ops| ops.invert(&mut [1; 4096]), false)?;
    starts_the_pool(|ops| ops.sum(&[1; 10_000]).map(drop), false)?;
    starts_the_pool(|ops| ops.tally(0..1000, &mut [0; 256]), false)?;
    starts_the_pool(|ops| ops.mark(0..33_000, &mut vec![0; 33_000]), false)?;
    starts_the_pool(|ops| ops.invert(&mut vec![1; 1 << 16]), true)?;
    // Few items may take any time.
    starts_the_pool(|ops| ops.spin(9, &mut [1; 8]), true)
}

/// Such a kernel's rows run in chunks of a constant length, and then a remainder.
#[test]
fn a_kernel_with_counters_runs_each_item_once() -> Outcome {
    let ops = ops::Kernels::new(&Place::Host)?;
    for shape @ [rows, columns] in [[1, 15], [2, 16], [3, 49], [7, 10_007]] {
        let x = Vec::from_iter(0..rows * columns);
        let (mut count, mut found) = ([0], vec![[0; 3]; x.len()]);
        ops.tally_and_locate(&(&x, shape), &mut count, &mut (&mut found, shape))?;
        let expected = x.iter().map(|&i| [i / columns, i % columns, i]);
        assert!(expected.eq(found) && count == [x.len() as u32], "{shape:?}");
    }
    Ok(())
}

/// Threads share their sums' slots in the largest pool. They have sums for all of 200,001 bins only in the smaller
/// pools, and never for all of 300,000.
#[test]
fn the_size_of_the_pool_changes_no_count_and_no_index() -> Outcome {
    let ops = ops::Kernels::new(&Place::Host)?;
    for threads in [1, 3, 150] {
        let pool = rayon::ThreadPoolBuilder::new()
            .num_threads(threads)
            .build()?;
        for len in [1, 255, 256, 5000, 200_001, 300_000] {
            let (mut bins, mut expected) = (vec![7; len], vec![7; len]);
            pool.install(|| ops.tally(0..1_000_003, &mut bins))?;
            for index in 0..1_000_003 {
                expected[index % len] = u32::wrapping_add(expected[index % len], 1 << 31 | 1);
            }
            assert!(bins == expected, "{len} bins and {threads} threads");
        }
        for shape @ [_, rows, columns] in
            [[41, 43, 47], [70_001, 1, 1], [3, 30_011, 1], [2, 1, 40_009]]
        {
            let mut found = vec![[0; 3]; shape.iter().product()];
            pool.install(|| ops.locate(&mut (&mut found, shape)))?;
            let expected =
                (0..found.len()).map(|i| [i / columns / rows, i / columns % rows, i % columns]);
            assert!(expected.eq(found), "{shape:?} and {threads} threads");
        }
    }
    Ok(())
}

#[test]
fn little_work_on_the_faster_side_loads_no_driver_and_wakes_no_pool() -> Outcome {
    // A try at loading it would be the reason of the choices.
    Child::new()
        .env("OPENCL_LIBRARY", "/no/such/library")
        .run(|| {
            let ops = ops::Kernels::auto();
            for _ in 0..100 {
                ops.invert(&mut [1; 100])?;
                ops.sort(&mut [2, 1], Order::Ascending)?;
                assert_eq!(ops.sum(&[1; 100])?, 100);
            }
            let choices = ops.choices();
            assert_eq!(
                Vec::from_iter(choices.iter().map(|own| own.name())),
                ["invert", "sort", "sum"]
            );
            assert!(
                choices.iter().all(|own| own.error().is_none()),
                "{choices:?}"
            );
            assert!(rayon::ThreadPoolBuilder::new().build_global().is_ok());
            Ok(())
        })
}

#[test]
fn a_sample_combines_nothing_that_the_whole_reduction_would_not() -> Outcome {
    // The first 32 blocks add up to more than an `i32`, but each lane of the next pass also has negative ones.
    let values = Vec::from_iter((0..1 << 20).map(|index| [20_000, -20_000, 0, 0][index >> 18]));
    Child::new()
        .env("RAYON_NUM_THREADS", "16")
        .env("DYNCL_DISABLE", "1")
        .run(|| {
            assert_eq!(ops::Kernels::auto().balance(&values)?, 0);
            Ok(())
        })
}
