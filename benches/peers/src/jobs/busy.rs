//! Transfers while other threads keep every core busy.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::{hint, thread};

use dyncl::Device;

use super::{contenders, noise, time_transfers};
use crate::Result;
use crate::bindings::{Binding, DYNCL, PEERS};
use crate::measure::{Samples, heading, interleave, row, seconds_each, size_name};
use crate::transfers::Direction;

/// The bytes of one sample.
const BATCH: usize = 256 << 20;

pub fn run(device: &Device, rounds: usize) -> Result {
    heading([
        "All cores busy, mean",
        "dyncl",
        "opencl3",
        "ocl",
        "Against the faster peer",
    ]);
    let all = &mut contenders(device)?;
    beside_busy_threads(|| {
        let mut sizes = [1, 4, 16, 64, 256].into_iter();
        sizes.try_for_each(|mib| compare_means(all, mib << 20, 4 * rounds))
    })
}

/// A median would hide the few transfers that wait for a core, which can take most of the time.
fn compare_means(all: &mut [Box<dyn Binding>], size: usize, rounds: usize) -> Result {
    let data = noise(size);
    let mut read = data.clone();
    // A mean would count the first use of the memory.
    for one in &mut *all {
        one.resize(size)?;
        one.write(&data)?;
    }
    for direction in Direction::BOTH {
        let job = format!("{} {}", direction.name(), size_name(size));
        let samples = interleave(all.len(), rounds, |index| {
            let binding = &mut *all[index];
            time_transfers(&job, binding, direction, &data, &mut read, |transfer| {
                seconds_each(BATCH / size, transfer)
            })
        })?;
        let means: Vec<_> = samples.iter().map(Samples::mean).collect();
        let peer = means[PEERS].iter().copied().fold(f64::MAX, f64::min);
        let rate = |time: &f64| format!("{:.1} GB/s", size as f64 / time / 1e9);
        let speedup = format!("{:.2}x", peer / means[DYNCL]);
        row(&job, means.iter().map(rate).chain([speedup]));
    }
    Ok(())
}

fn beside_busy_threads(work: impl FnOnce() -> Result) -> Result {
    let (cores, done) = (thread::available_parallelism()?, AtomicBool::new(false));
    thread::scope(|scope| {
        for _ in 0..cores.get() {
            scope.spawn(|| {
                while !done.load(Relaxed) {
                    hint::black_box(());
                }
            });
        }
        let result = work();
        done.store(true, Relaxed);
        result
    })
}
