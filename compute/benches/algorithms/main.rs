//! The algorithms against their peers on a device, and against plain Rust on the host. All results are checked.
//!
//! Usage: `cargo bench -p dyncl-compute --bench algorithms [-- LOG2_ITEMS PEER... CHART.svg]`. The default is 26.
//!
//! A peer is a program that is built from `cub.cu` or `boost_compute.cpp`, as their first lines say. It is given
//! `LOG2_ITEMS`, and prints its own name, and then the seconds and the name of each job that it has timed and checked.

mod chart;
mod device;
mod host;

use std::env;
use std::time::Instant;

use dyncl::Queue;
use rayon::prelude::*;

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

#[dyncl_compute::device]
mod ops {
    use dyncl_compute::Counters;

    #[scan(identity = 0, exclusive)]
    pub fn offsets(a: u32, b: u32) -> u32 {
        a.wrapping_add(b)
    }

    #[filter]
    pub fn odd(#[each] x: u32) -> bool {
        x & 1 == 1
    }

    #[reduce(identity = 0, by_key)]
    pub fn totals(a: u32, b: u32) -> u32 {
        a.wrapping_add(b)
    }

    #[kernel]
    pub fn histogram(#[each] x: u32, bins: &Counters) {
        bins.add((x >> 24) as usize, 1);
    }
}

/// The peers make the same.
fn noise(len: usize) -> Vec<u32> {
    let mix = |x: u32, factor: u32| (x ^ x >> 15).wrapping_mul(factor);
    (0..len as u32)
        .into_par_iter()
        .map(|i| mix(mix(mix(i, 0x9E37_79B1), 0x85EB_CA6B), 0xC2B2_AE35))
        .collect()
}

fn runs_of_100(len: usize) -> Vec<u32> {
    (0..len as u32).map(|i| i / 100).collect()
}

fn sum(values: &[u32]) -> u32 {
    values.iter().fold(0, |sum, &own| sum.wrapping_add(own))
}

/// The median time of `work`, after a first run. `reset` comes before each run, and is not timed.
fn time<S>(
    state: &mut S,
    reset: impl Fn(&mut S) -> Result,
    work: impl Fn(&mut S) -> Result,
) -> Result<f64> {
    let mut times = [0.0; 10];
    for time in &mut times {
        reset(state)?;
        let start = Instant::now();
        work(state)?;
        *time = start.elapsed().as_secs_f64();
    }
    times[1..].sort_by(f64::total_cmp);
    Ok(times[5])
}

fn main() -> Result {
    let mut arguments = env::args().skip(1).filter(|own| own != "--bench");
    let log2 = arguments
        .next()
        .map_or(Ok(26), |own| own.parse::<u32>())?
        .clamp(10, 30);
    let (charts, peers): (Vec<_>, Vec<_>) = arguments.partition(|own| own.ends_with(".svg"));
    match Queue::auto() {
        Ok(queue) => device::run(&queue, log2, &peers, charts.first())?,
        Err(reason) => println!("no device: {reason}"),
    }
    host::run(1 << log2)
}
