//! Kernels that were written as ordinary Rust, with no knowledge of what the language allows.
#![forbid(unsafe_code)]

mod filters;
mod hashes;
mod physics;
mod rays;
mod statistics;

use std::fmt::Debug;

use dyncl_compute::{Place, Result};
use fastrand::Rng;
use test_harness::{Outcome, cases};

use crate::fixture::{device, lacks_fma};

macro_rules! topics {
    ($($case:ident: $topic:ident),+) => {
        cases![$($case),+];

        $(fn $case() -> Outcome {
            compare($topic::ops::Kernels::new, $topic::TRIALS)
        })+
    };
}

topics!(
    hashes_equal_the_hosts: hashes,
    filters_equal_the_hosts: filters,
    physics_equals_the_hosts: physics,
    rays_equal_the_hosts: rays,
    statistics_equal_the_hosts: statistics
);

/// A kernel's name, and a function that runs it on random inputs.
type Trial<K> = (&'static str, fn(&K, &mut Rng) -> Result<Found>);

#[derive(Debug)]
enum Found {
    Exact(String),
    Approximate(Vec<f32>),
}

fn exact(value: impl Debug) -> Found {
    Found::Exact(format!("{value:?}"))
}

fn approximate(values: impl IntoIterator<Item = f32>) -> Found {
    Found::Approximate(values.into_iter().collect())
}

fn agree(a: &Found, b: &Found) -> bool {
    let is_close = |(a, b): (&f32, &f32)| (a - b).abs() <= 1e-3 * a.abs().max(1.0);
    match (a, b) {
        (Found::Exact(a), Found::Exact(b)) => a == b,
        (Found::Approximate(a), Found::Approximate(b)) => {
            a.len() == b.len() && a.iter().zip(b).all(is_close)
        }
        _ => false,
    }
}

fn compare<K>(new: fn(&Place) -> Result<K>, trials: &[Trial<K>]) -> Outcome {
    let (host, device, mut wrong) = (new(&Place::Host)?, new(&device()?)?, Vec::new());
    let mut unbuilt = Vec::new();
    for (name, trial) in trials {
        let expected = trial(&host, &mut Rng::with_seed(1))?;
        match trial(&device, &mut Rng::with_seed(1)) {
            Ok(found) if agree(&expected, &found) => {}
            Err(error) if lacks_fma(&error) => unbuilt.push(name),
            found => wrong.push(format!("`{name}` gives {found:?}, not {expected:?}")),
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
    match unbuilt[..] {
        [] => Ok(()),
        _ => test_harness::skip(format!(
            "the driver's libclc lacks `fma`, for {unbuilt:?}; the others agree"
        )),
    }
}
