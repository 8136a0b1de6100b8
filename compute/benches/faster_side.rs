//! `Kernels::auto` against the faster of a `rayon` loop and the device alone, from and to plain slices.
//!
//! Usage: `cargo bench -p dyncl-compute --bench faster_side [-- MOST_LOG2_ITEMS]`. The default is 28.
//!
//! A warm time is the mean of the calls in a second, trials of the slower side included, after calls for two
//! seconds. A cold time is that of a process that makes one call, with the programs cached.

use std::env;
use std::process::Command;
use std::time::{Duration, Instant};

use dyncl::ProgramCache;
use dyncl_compute::{Order, Place};
use rayon::prelude::*;

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

#[dyncl_compute::device]
mod ops {
    #[kernel]
    pub fn light(#[each] x: f32, y: &mut f32) {
        *y = 0.5 * *y + x;
    }

    #[kernel]
    pub fn medium(#[each] x: f32, y: &mut f32) {
        *y = (x + 1.0).powf(1.7).ln() + (-x).exp();
    }

    #[kernel]
    pub fn heavy(#[each] x: f32, y: &mut f32) {
        *y = (0..300).fold(x, |own, _| 3.7 * own * (1.0 - own));
    }
}

const WORKS: [&str; 4] = ["light", "medium", "heavy", "sort"];
const SIDES: [&str; 3] = ["rayon", "device", "auto"];

/// `None` stands for the `rayon` loop. The outer one says that there is no such side.
fn open(side: &str) -> Result<Option<Option<ops::Kernels>>> {
    Ok(match side {
        "rayon" => Some(None),
        "auto" => Some(Some(ops::Kernels::auto())),
        _ => match Place::auto() {
            Place::Host => None,
            place => Some(Some(
                ops::Kernels::new(&place)?
                    .with_cache(&ProgramCache::new(env::temp_dir().join("dyncl-bench"))),
            )),
        },
    })
}

fn input(log2: u32) -> Vec<f32> {
    (0..1_u32 << log2)
        .map(|i| (i.wrapping_mul(0x9E37_79B1) >> 8) as f32 / 16_777_216.0)
        .collect()
}

/// Returns how long it took.
fn call(ops: Option<&ops::Kernels>, work: &str, x: &[f32], y: &mut [f32]) -> Result<Duration> {
    fn each(x: &[f32], y: &mut [f32], kernel: impl Fn(f32, &mut f32) + Sync) {
        (x, y).into_par_iter().for_each(|(&x, y)| kernel(x, y));
    }
    if work == "sort" {
        y.copy_from_slice(x);
    }
    let start = Instant::now();
    match (work, ops) {
        ("light", None) => each(x, y, ops::light),
        ("medium", None) => each(x, y, ops::medium),
        ("heavy", None) => each(x, y, ops::heavy),
        (_, None) => y.par_sort_unstable_by(f32::total_cmp),
        ("light", Some(ops)) => ops.light(x, y)?,
        ("medium", Some(ops)) => ops.medium(x, y)?,
        ("heavy", Some(ops)) => ops.heavy(x, y)?,
        (_, Some(ops)) => ops.sort(y, Order::Ascending)?,
    }
    Ok(start.elapsed())
}

fn warm(ops: Option<&ops::Kernels>, work: &str, x: &[f32]) -> Result<(f64, Vec<f32>)> {
    let (mut y, mut mean) = (x.to_vec(), 0.0);
    for seconds in [2, 1] {
        let (mut spent, mut calls) = (Duration::ZERO, 0);
        while spent.as_secs() < seconds || calls < 3 {
            (spent, calls) = (spent + call(ops, work, x, &mut y)?, calls + 1);
        }
        mean = spent.as_secs_f64() / f64::from(calls);
    }
    y.copy_from_slice(x);
    call(ops, work, x, &mut y).map(|_| (mean, y))
}

fn cold(side: &str, work: &str, log2: u32) -> Result<f64> {
    let start = Instant::now();
    assert!(
        Command::new(env::current_exe()?)
            .args([&log2.to_string(), side, work])
            .status()?
            .success()
    );
    Ok(start.elapsed().as_secs_f64())
}

fn main() -> Result {
    let arguments = Vec::from_iter(env::args().skip(1).filter(|own| own != "--bench"));
    let log2 = arguments
        .first()
        .map_or(Ok(28), |own| own.parse::<u32>())?
        .clamp(12, 28);
    if let [_, side, work] = &arguments[..] {
        let x = input(log2);
        return call(open(side)?.flatten().as_ref(), work, &x, &mut x.clone()).map(drop);
    }
    println!(
        "{} threads and {}; times in ms, and auto's against the better of the others",
        rayon::current_num_threads(),
        Place::auto()
    );
    let heading = format!(
        "{:>11}{:>11}{:>11}{:>7}",
        SIDES[0], SIDES[1], SIDES[2], "ratio"
    );
    println!("{:<7}warm:{heading}   cold:{heading}", "");
    for (work, log2) in WORKS
        .into_iter()
        .flat_map(|work| (12..=log2).step_by(4).map(move |own| (work, own)))
    {
        let (x, mut times, mut expected) = (input(log2), [[f64::INFINITY; 3]; 2], None);
        for (index, side) in SIDES.into_iter().enumerate() {
            if let Some(ops) = open(side)? {
                let (time, y) = warm(ops.as_ref(), work, &x)?;
                let expected = expected.get_or_insert_with(|| y.clone());
                assert!(
                    y.iter().zip(expected).all(|(a, b)| (a - *b).abs() < 1e-5),
                    "{work} differs with {side}"
                );
                (times[0][index], times[1][index]) = (time * 1e3, cold(side, work, log2)? * 1e3);
            }
        }
        let [warm, cold] = times.map(|[rayon, device, auto]| {
            format!(
                "{rayon:>11.3}{device:>11.3}{auto:>11.3}{:>7.2}",
                auto / rayon.min(device)
            )
        });
        println!("{work:<8}2^{log2}{warm}{cold:>48}");
    }
    Ok(())
}
