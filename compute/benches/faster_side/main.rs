//! `Kernels::auto` against the faster of a `rayon` loop and the device alone, from and to plain slices.
//!
//! Usage: `cargo bench -p dyncl-compute --bench faster_side [-- WORK... LOG2_ITEMS... CHART.svg]`. The defaults
//! are [`WORKS`] and [`SIZES`], and no chart.
//!
//! A warm time is the mean of the calls in half a second, trials of the slower side included. Before those, `auto` is
//! called for two seconds. A cold time is that of a process that makes one call, with the programs cached.

mod chart;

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
const SIZES: [u32; 5] = [12, 16, 20, 24, 28];
/// The seconds in which `auto` may find the faster side, and those for which each side is then timed.
const LEARNING: f64 = 2.0;
const TIMED: f64 = 0.5;
const ROUNDS: u32 = 10;

/// `None` stands for the `rayon` loop.
fn open(side: &str) -> Result<Option<ops::Kernels>> {
    Ok(match side {
        "rayon" => None,
        "auto" => Some(ops::Kernels::auto()),
        _ => {
            let cache = ProgramCache::new(env::temp_dir().join("dyncl-bench"));
            Some(ops::Kernels::new(&Place::auto())?.with_cache(&cache))
        }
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

/// Makes calls for `least` seconds. Returns the time that they took, and their number.
fn repeat(least: f64, mut call: impl FnMut() -> Result<Duration>) -> Result<(f64, u32)> {
    let (mut spent, mut calls) = (0.0, 0);
    while spent < least {
        (spent, calls) = (spent + call()?.as_secs_f64(), calls + 1);
    }
    Ok((spent, calls))
}

/// The mean time of a call on each side. The sides take turns, so that they share the machine's noise.
fn warm(sides: &[(&str, Option<ops::Kernels>)], work: &str, x: &[f32]) -> Result<Vec<f64>> {
    let (mut y, mut expected) = (x.to_vec(), None);
    for (side, ops) in sides {
        y.copy_from_slice(x);
        call(ops.as_ref(), work, x, &mut y)?;
        let expected = expected.get_or_insert_with(|| y.clone());
        assert!(
            (&y, &*expected)
                .into_par_iter()
                .all(|(a, b)| (a - b).abs() < 1e-5),
            "{work} differs with {side}"
        );
        if *side == "auto" {
            repeat(LEARNING, || call(ops.as_ref(), work, x, &mut y))?;
        }
    }
    let mut totals = vec![(0.0, 0); sides.len()];
    for round in 1..=ROUNDS {
        for ((_, ops), total) in sides.iter().zip(&mut totals) {
            let left = TIMED * f64::from(round) / f64::from(ROUNDS) - total.0;
            let (spent, calls) = repeat(left, || call(ops.as_ref(), work, x, &mut y))?;
            *total = (total.0 + spent, total.1 + calls);
        }
    }
    Ok(Vec::from_iter(
        totals.iter().map(|own| own.0 / f64::from(own.1)),
    ))
}

fn cold(side: &str, work: &str, log2: u32) -> Result<f64> {
    let start = Instant::now();
    assert!(
        Command::new(env::current_exe()?)
            .args(["--once", side, work, &log2.to_string()])
            .status()?
            .success()
    );
    Ok(start.elapsed().as_secs_f64())
}

/// The times of the sides, of which `auto` is the last, and its ratio to the best of the others.
fn columns(times: &[f64]) -> String {
    let (others, auto) = times.split_at(times.len() - 1);
    let ratio = auto[0] / others.iter().copied().fold(f64::INFINITY, f64::min);
    String::from_iter(times.iter().map(|own| format!("{:>11.3}", own * 1e3)))
        + &format!("{ratio:>7.2}")
}

fn main() -> Result {
    let arguments = Vec::from_iter(env::args().skip(1).filter(|own| own != "--bench"));
    if let [once, side, work, log2] = &arguments[..]
        && once == "--once"
    {
        let x = input(log2.parse()?);
        return call(open(side)?.as_ref(), work, &x, &mut x.clone()).map(drop);
    }
    let (mut works, mut sizes, mut chart) = (Vec::new(), Vec::new(), None);
    for argument in &arguments {
        match argument.parse() {
            Ok(log2 @ 0..=30) => sizes.push(log2),
            _ if argument.ends_with(".svg") => chart = Some(argument),
            _ if WORKS.contains(&argument.as_str()) => works.push(argument.as_str()),
            _ => {
                return Err(format!("`{argument}` is neither 0 to 30 nor one of {WORKS:?}").into());
            }
        }
    }
    let works = if works.is_empty() { &WORKS[..] } else { &works };
    let sizes = if sizes.is_empty() { &SIZES[..] } else { &sizes };
    let (place, threads) = (Place::auto(), rayon::current_num_threads());
    let sides: &[_] = match place {
        Place::Host => &["rayon", "auto"],
        _ => &["rayon", "device", "auto"],
    };
    println!(
        "{threads} threads and {place}; times in ms, and auto's against the better of the others"
    );
    let heading = String::from_iter(sides.iter().chain(&["ratio"]).map(|own| match *own {
        "ratio" => format!("{own:>7}"),
        _ => format!("{own:>11}"),
    }));
    println!("{:<7}warm:{heading}   cold:{heading}", "");
    let mut panels = Vec::new();
    for work in works {
        let mut rows = Vec::new();
        for &log2 in sizes {
            let opened = sides.iter().map(|&side| Ok((side, open(side)?)));
            let warm = warm(&opened.collect::<Result<Vec<_>>>()?, work, &input(log2))?;
            let cold = sides.iter().map(|side| cold(side, work, log2));
            let cold = cold.collect::<Result<Vec<_>>>()?;
            println!(
                "{work:<8}2^{log2}{}{:8}{}",
                columns(&warm),
                "",
                columns(&cold)
            );
            rows.push((log2, warm));
        }
        panels.push(chart::Panel { work, rows });
    }
    let title = format!("The time of a warm call on slices, with {threads} threads and {place}");
    chart.map_or(Ok(()), |path| chart::draw(path, &title, sides, &panels))
}
