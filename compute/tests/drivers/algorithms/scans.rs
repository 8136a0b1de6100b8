//! Scans, and reductions by key.

use dyncl::bytemuck::cast_slice;
use dyncl_compute::ErrorKind::FailedCheck;
use dyncl_compute::{Place, Tensor};
use fastrand::Rng;
use test_harness::Outcome;

use super::{is_simulated, lengths, ops};
use crate::fixture::{assert_refused, device, on_both, with_panics};

pub fn scans_equal_a_running_sum() -> Outcome {
    on_both(|place| {
        let (ops, mut rng) = (ops::Kernels::new(place)?, Rng::with_seed(1));
        for len in lengths(place) {
            let steps = Vec::from_iter((0..len).map(|_| (rng.u16(..) | 1, rng.u16(..))));
            let (mut found, mut running) = (vec![(0, 0); len], (1, 0));
            ops.compose(&steps, &mut found)?;
            let mut compose = |(&step, &found)| {
                running = ops::compose(running, step);
                running == found
            };
            assert!(steps.iter().zip(&found).all(&mut compose), "{len} items");

            let (sizes, mut offsets, mut sum) = (
                Vec::from_iter((0..len).map(|_| rng.u8(..))),
                Tensor::filled(place, &[len], 9)?,
                0,
            );
            ops.offsets(&sizes, 5, &mut offsets)?;
            for (index, (size, offset)) in sizes.into_iter().zip(offsets.to_vec()?).enumerate() {
                assert_eq!(offset, sum, "at {index} of {len}");
                sum += u32::from(size) * 5 + index as u32 % 3;
            }
        }
        if cfg!(debug_assertions) {
            assert_refused(
                with_panics(|| ops.offsets(&[1; 40], 1 << 27, &mut [0; 40])).0,
                FailedCheck,
                "overflow",
            );
        }
        Ok(())
    })
}

/// Of many sizes, so that a sum in another order has other bits.
fn floats(len: usize) -> Vec<f32> {
    let mut rng = Rng::with_seed(len as u64);
    (0..len)
        .map(|_| rng.f32() * 4_f32.powi(rng.i32(0..6)))
        .collect()
}

#[track_caller]
fn assert_near(found: f32, exact: f64) {
    assert!(
        (f64::from(found) - exact).abs() <= exact * 1e-5,
        "{found} is not {exact}"
    );
}

pub fn check_floats(ops: &ops::Kernels, lengths: &[usize]) -> Outcome {
    let host = ops::Kernels::new(&Place::Host)?;
    let one_thread = rayon::ThreadPoolBuilder::new().num_threads(1).build()?;
    for &len in lengths {
        let (values, [mut found, mut expected, mut in_one_pass], mut exact) =
            (floats(len), [0; 3].map(|_| vec![0.0; len]), 0.0);
        ops.running_sum(&values, &mut found)?;
        host.running_sum(&values, &mut expected)?;
        one_thread.install(|| host.running_sum(&values, &mut in_one_pass))?;
        assert!(
            cast_slice::<_, u32>(&found) == cast_slice::<_, u32>(&expected)
                && expected == in_one_pass,
            "{len} items"
        );
        for (value, sum) in values.into_iter().zip(found) {
            exact += f64::from(value);
            assert_near(sum, exact);
        }
    }
    Ok(())
}

pub fn scans_of_floats_have_the_hosts_bits() -> Outcome {
    let place = device()?;
    let mut lengths = lengths(&place);
    // The host has a second level above its tiles from here on.
    lengths.extend(
        (!is_simulated() && test_harness::version_cap().is_none()).then_some((1 << 20) + 4097),
    );
    check_floats(&ops::Kernels::new(&place)?, &lengths)
}

/// Runs of one, short ones, and some longer than a tile. A key comes back in later runs.
fn keys(len: usize) -> Vec<u32> {
    let (mut rng, mut keys) = (Rng::with_seed(len as u64), Vec::new());
    for key in (0..3).cycle() {
        let most = [1, 3, 40, 300, 9000][rng.usize(..if keys.len() < 600 { 3 } else { 5 })];
        keys.resize(len.min(keys.len() + rng.usize(1..=most)), key);
        if keys.len() == len {
            break;
        }
    }
    keys
}

pub fn check_totals(ops: &ops::Kernels, lengths: &[usize]) -> Outcome {
    let host = ops::Kernels::new(&Place::Host)?;
    for &len in lengths {
        let (keys, values) = (keys(len), floats(len));
        let runs = Vec::from_iter(keys.chunk_by(PartialEq::eq));
        let ([mut kept, mut of_host], [mut totals, mut expected]) = (
            [0; 2].map(|_| vec![9; runs.len() + 1]),
            [0; 2].map(|_| vec![-1.0; runs.len() + 1]),
        );
        assert_eq!(
            ops.totals(&keys, &values, &mut kept, &mut totals)?,
            runs.len()
        );
        host.totals(&keys, &values, &mut of_host, &mut expected)?;
        assert!(kept == of_host && totals == expected, "{len} items");
        assert_eq!((kept.pop(), totals.pop()), (Some(9), Some(-1.0)));
        let mut values = values.into_iter().map(f64::from);
        for ((run, key), total) in runs.into_iter().zip(kept).zip(totals) {
            assert_eq!(key, run[0]);
            assert_near(total, values.by_ref().take(run.len()).sum());
        }
    }
    Ok(())
}

pub fn runs_of_keys_are_reduced() -> Outcome {
    on_both(|place| {
        let ops = ops::Kernels::new(place)?;
        check_totals(&ops, &lengths(place))?;
        // The second run of 16 would overflow if it were summed without what comes before it.
        let (mut amounts, mut balance) = ([0; 18], [0]);
        amounts[15..].copy_from_slice(&[-100, 100, 100]);
        assert_eq!(
            (
                ops.balances(&[1_u32; 18], &amounts, &mut [0], &mut balance)?,
                balance
            ),
            (1, [100])
        );
        // Floats are equal as keys only if their bits are.
        let (mut kept, mut latest) = ([1.0; 4], [None; 4]);
        let values = [Some(1), Some(2), None, Some(4), None, None];
        assert_eq!(
            ops.latest(
                &[f32::NAN, f32::NAN, f32::NAN, 0.0, 0.0, -0.0],
                &values,
                &mut kept,
                &mut latest
            )?,
            3
        );
        assert_eq!(
            (kept.map(f32::to_bits), latest),
            (
                [f32::NAN, 0.0, -0.0, 1.0].map(f32::to_bits),
                [Some(2), Some(4), None, None]
            )
        );
        Ok(())
    })
}
