//! Kernels in Rust against hand-written ones, as ratios of times within one run.
//!
//! Usage: `cargo bench -p dyncl-compute --bench speed [-- LOG2_ITEMS]`. The default, 28, needs 3 GiB on the device.

#[path = "../../examples/support/blake2b.rs"]
mod blake2b;
#[path = "../../examples/support/cloud.rs"]
mod cloud;
mod device;
mod host;
mod shared;

use std::env;
use std::time::Instant;

use dyncl::{NdRange, Queue};
use dyncl_compute::{Place, Result, Tensor};
use rayon::prelude::*;

#[dyncl_compute::device]
mod ops {
    use dyncl_compute::{Append, Counters, Grid, Group, Lanes, Scatter};

    #[kernel]
    pub fn saxpy(a: f32, #[each] x: f32, y: &mut f32) {
        *y += a * x;
    }

    #[kernel]
    pub fn gather(table: &[f32], #[each] i: u32, out: &mut f32) {
        *out = table[i as usize];
    }

    #[kernel]
    pub fn blur(#[at] at: [usize; 2], from: Grid<f32>, out: &mut f32) {
        let mut sum = 0.0;
        for down in -1..2 {
            for right in -1..2 {
                sum += from.clamped(at, [down, right]);
            }
        }
        *out = sum * (1.0 / 9.0);
    }

    #[kernel]
    pub fn product(#[at] [row, column]: [usize; 2], n: usize, a: &[f32], b: &[f32], c: &mut f32) {
        let mut sum = 0.0;
        for k in 0..n {
            sum += a[row * n + k] * b[k * n + column];
        }
        *c = sum;
    }

    #[kernel]
    pub fn tiled_product<const IS_FUSED: bool>(
        group: Group<16, 16>,
        a: Grid<f32>,
        b: Grid<f32>,
        out: &mut Lanes<f32, 16, 16>,
    ) {
        let mut sums = group.each(|_| 0.0);
        for step in (0..a.shape()[1]).step_by(16) {
            let left = group.each(|lane| a.get([lane.row, step + lane.x]).unwrap_or(0.0));
            let right = group.each(|lane| b.get([step + lane.y, lane.column]).unwrap_or(0.0));
            group.update(&mut sums, |lane, sum| {
                for k in 0..16 {
                    let (a, b) = (left[[lane.y, k]], right[[k, lane.x]]);
                    *sum = if IS_FUSED {
                        a.mul_add(b, *sum)
                    } else {
                        a * b + *sum
                    };
                }
            });
        }
        *out = sums;
    }

    #[kernel]
    pub fn transpose(group: Group<16, 16>, from: Grid<f32>, out: &mut Lanes<f32, 16, 16>) {
        let [row, column] = group.origin();
        let tile = group.each(|lane| from.clamped([column + lane.y, row + lane.x], [0, 0]));
        *out = group.each(|lane| tile[[lane.x, lane.y]]);
    }

    #[kernel]
    pub fn permute(#[each] to: u32, #[each] x: f32, out: &Scatter<f32>) {
        out.set(to as usize, x);
    }

    #[kernel]
    pub fn histogram(#[each] x: u32, bins: &Counters) {
        bins.add(x as usize % 256, 1);
    }

    #[kernel]
    pub fn wide_histogram(#[each] x: u32, bins: &Counters) {
        bins.add(x as usize % 65_536, 1);
    }

    #[kernel]
    pub fn keep(#[each] x: u32, kept: &Append<u32>) {
        if x.is_multiple_of(16) {
            kept.push(x);
        }
    }

    #[reduce(identity = 0.0)]
    pub fn sum(a: f32, b: f32) -> f32 {
        a + b
    }
}

const ROUNDS: usize = 15;

/// Who does the work. By hand, a device's groups are chosen by the driver, or have 256 work-items.
#[derive(Clone, Copy, PartialEq)]
enum Form {
    InRust,
    ByHand,
    ByHandInGroups,
}

/// Gives the median time of the kernel in Rust, and that of the faster form by hand. They take turns.
fn race(place: &Place, calls: u32, mut work: impl FnMut(Form) -> Result<()>) -> Result<[f64; 2]> {
    // On the host, the two forms by hand are the same, and the lesser of two noisy times would flatter them.
    let forms = match place {
        Place::Device(_) => &[Form::InRust, Form::ByHand, Form::ByHandInGroups][..],
        _ => &[Form::InRust, Form::ByHand],
    };
    let mut times = vec![Vec::new(); forms.len()];
    for _ in 0..ROUNDS {
        for (&form, times) in forms.iter().zip(&mut times) {
            let start = Instant::now();
            (0..calls).try_for_each(|_| work(form))?;
            if let Place::Device(queue) = place {
                queue.finish()?;
            }
            times.push(start.elapsed().as_secs_f64() / f64::from(calls));
        }
    }
    let medians = Vec::from_iter(times.into_iter().map(|mut times| {
        times.sort_by(f64::total_cmp);
        times[ROUNDS / 2]
    }));
    Ok([medians[0], medians[1].min(medians[forms.len() - 1])])
}

/// How many calls of so many items are timed together.
fn calls_for(items: usize) -> u32 {
    (1_usize << 20).div_ceil(items) as u32
}

fn report(name: &str, [in_rust, by_hand]: [f64; 2]) {
    println!(
        "{name:<28}{:>11.1} µs{:>11.1} µs{:>8.2}",
        in_rust * 1e6,
        by_hand * 1e6,
        in_rust / by_hand
    );
}

fn range<const N: usize>(form: Form, size: [usize; N], group: [usize; N]) -> NdRange<N> {
    match form {
        Form::ByHandInGroups => NdRange::new(size).local(group),
        _ => NdRange::new(size),
    }
}

/// A square of `side` by `side` small whole numbers, whose sums and products are exact.
fn square(place: &Place, side: usize) -> Result<Tensor<f32>> {
    let values: Vec<_> = (0..side * side)
        .into_par_iter()
        .map(|i| (i % 7) as f32)
        .collect();
    Tensor::from_vec(place, &[side, side], values)
}

/// A permutation of indices that jump about within 4 KiB, so that the check is not hidden behind cache misses.
fn indices(place: &Place, len: usize) -> Result<Tensor<u32>> {
    let values: Vec<_> = (0..len as u32)
        .into_par_iter()
        .map(|i| i & !1023 | (i * 5) & 1023)
        .collect();
    Tensor::from_vec(place, &[len], values)
}

/// Like `race`, and requires that the forms give the same output.
fn compare(
    name: &str,
    out: &mut Tensor<f32>,
    mut work: impl FnMut(Form, &mut Tensor<f32>) -> Result<()>,
) -> Result<()> {
    let mut results = Vec::new();
    for form in [Form::InRust, Form::ByHand] {
        out.fill(1.0)?;
        work(form, out)?;
        results.push(out.to_vec()?);
    }
    assert!(results[0] == results[1], "{name} differs");
    let calls = calls_for(out.len());
    report(name, race(&out.place(), calls, |form| work(form, out))?);
    Ok(())
}

fn main() -> Result<()> {
    let size = env::args().find_map(|argument| argument.parse().ok());
    let log2: u32 = size.unwrap_or(28).clamp(18, 28);
    let (side, n) = (1 << (log2 / 2), 1 << (log2 / 2 - 3));
    let heading = format!("{:>42}{:>14}{:>8}", "in Rust", "by hand", "ratio");
    match Queue::auto() {
        Ok(queue) => {
            println!(
                "{}: {side}² items, matrices of {n}²\n{heading}",
                queue.device()
            );
            device::run(&queue, side, n)?;
            shared::run(&queue, side, n)?;
        }
        Err(reason) => println!("no device: {reason}"),
    }

    let threads = rayon::current_num_threads();
    for side in [1 << 8, 1 << 10, 1 << 13]
        .into_iter()
        .filter(|&own| own <= side)
    {
        let n = side.min(1 << 9);
        println!("\nthe host's {threads} threads: {side}² items, matrices of {n}²\n{heading}");
        host::run(side, n)?;
        host::shared(side)?;
    }
    Ok(())
}
