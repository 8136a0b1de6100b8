//! The transfers and waits that apps really make, from and to ordinary memory.

mod busy;
mod frames;
mod sizes;
mod waiting;

use argh::FromArgs;
use dyncl::Device;

use crate::Result;
use crate::bindings::{self, Binding, NAMES, PEERS};
use crate::measure::{heading, interleave, row, speedup};
use crate::transfers::Direction;

/// time frames, transfers that do not block, waits, and transfers on a busy host
#[derive(FromArgs)]
#[argh(subcommand, name = "jobs")]
pub struct Jobs {
    /// samples of each contender; small transfers get five times as many (9)
    #[argh(option, default = "9")]
    rounds: usize,
}

impl Jobs {
    pub fn run(&self, device: &Device) -> Result {
        heading(["Job", "dyncl", "opencl3", "ocl", "Against the faster peer"]);
        frames::run(device, self.rounds)?;
        sizes::run(device, self.rounds)?;
        waiting::run(device, self.rounds)?;
        busy::run(device, self.rounds)
    }
}

/// dyncl, opencl3 and ocl.
fn contenders(device: &Device) -> Result<Vec<Box<dyn Binding>>> {
    let names = NAMES[..PEERS.end].iter();
    names.map(|name| bindings::open(name, device)).collect()
}

/// Prints a row for a job that moves `bytes`. `sample` times dyncl, opencl3 or ocl, by that index.
fn compare(
    job: &str,
    bytes: usize,
    rounds: usize,
    sample: impl FnMut(usize) -> Result<f64>,
) -> Result {
    let samples = interleave(3, rounds, sample)?;
    let rates = samples.iter().map(|samples| samples.as_rate(bytes));
    row(job, rates.chain([speedup(&samples[0], &samples[1..])]));
    Ok(())
}

/// Has `time` run blocking transfers from `data` or into `read`, and checks what was read.
fn time_transfers(
    job: &str,
    binding: &mut dyn Binding,
    direction: Direction,
    data: &[u8],
    read: &mut [u8],
    time: impl FnOnce(&mut dyn FnMut() -> Result) -> Result<f64>,
) -> Result<f64> {
    let middle = data.len() / 2;
    read[middle] = !data[middle];
    let time = time(&mut || match direction {
        Direction::Write => binding.write(data),
        Direction::Read => binding.read(read),
    })?;
    check(job, matches!(direction, Direction::Write) || read == data).map(|()| time)
}

fn noise(len: usize) -> Vec<u8> {
    let mut bytes = vec![0; len];
    fastrand::Rng::with_seed(1).fill(&mut bytes);
    bytes
}

fn check(job: &str, is_right: bool) -> Result {
    match is_right {
        true => Ok(()),
        false => Err(format!("{job} gives a wrong result").into()),
    }
}
