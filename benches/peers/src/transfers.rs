//! Blocking reads and writes of every size.

use std::path::PathBuf;

use argh::FromArgs;
use dyncl::Device;

use crate::Result;
use crate::bindings::{self, Bare, Binding, DYNCL, Dyncl, NAMES, PEERS};
use crate::chart::{self, Panel};
use crate::measure::{Samples, heading, interleave, row, seconds_each, size_name, speedup};

/// time reads and writes, from 4 B up in steps of four times
#[derive(FromArgs)]
#[argh(subcommand, name = "transfers")]
pub struct Transfers {
    /// the largest size, in MiB (1024)
    #[argh(option, default = "1024")]
    largest: usize,
    /// samples of each contender at large sizes; small ones get five times as many (9)
    #[argh(option, default = "9")]
    rounds: usize,
    /// write a chart of rate against size to this SVG file
    #[argh(option)]
    chart: Option<PathBuf>,
}

#[derive(Clone, Copy)]
pub enum Direction {
    Write,
    Read,
}

impl Direction {
    pub const BOTH: [Self; 2] = [Self::Write, Self::Read];

    pub fn name(self) -> &'static str {
        match self {
            Self::Write => "Write",
            Self::Read => "Read",
        }
    }
}

struct Contender<'a> {
    name: &'static str,
    binding: Box<dyn Binding>,
    /// Its own host memory, if it does not use the ordinary memory that the others share.
    pinned: Option<&'a mut [u8]>,
}

const SMALLEST: usize = 4;

/// The indices of the contenders that follow those of [`NAMES`].
const PINNED_DYNCL: usize = 5;
const PINNED_BARE: usize = 6;

impl Transfers {
    pub fn run(&self, device: &Device) -> Result {
        let largest = (self.largest << 20).min(device.max_mem_alloc_size()? as usize);
        let (mut ordinary, mut expected) = (vec![0; largest], vec![0; largest]);
        fastrand::Rng::with_seed(1).fill(&mut expected);
        let (dyncl, bare, mut proved) =
            (Dyncl::new(device)?, Bare::new(device)?, Bare::new(device)?);
        proved.proves_transfers = true;
        let (mut our_pinned, bare_pinned) = (dyncl.queue.pinned(largest)?, bare.pinned(largest)?);

        let mut contenders = Vec::new();
        let mut enter = |name, binding, pinned| {
            contenders.push(Contender {
                name,
                binding,
                pinned,
            })
        };
        for name in NAMES {
            enter(name, bindings::open(name, device)?, None);
        }
        enter("bare, proved", Box::new(proved), None);
        enter("dyncl, pinned", Box::new(dyncl), Some(&mut our_pinned[..]));
        enter("bare, pinned", Box::new(bare), Some(bare_pinned));

        let mut panels = Direction::BOTH.map(|direction| Panel {
            title: direction.name(),
            rows: Vec::new(),
        });
        for size in (0..)
            .map(|step| SMALLEST << (2 * step))
            .take_while(|&size| size <= largest)
        {
            let times = self.time(&mut contenders, &mut ordinary[..size], &expected[..size])?;
            for (panel, samples) in panels.iter_mut().zip(times) {
                panel.rows.push((size, samples));
            }
        }
        let names: Vec<_> = contenders.iter().map(|contender| contender.name).collect();
        panels.iter().for_each(|panel| print(panel, &names));
        match &self.chart {
            Some(path) => chart::draw(path, &device.to_string(), &names, &panels),
            None => Ok(()),
        }
    }

    fn time(
        &self,
        contenders: &mut [Contender<'_>],
        ordinary: &mut [u8],
        expected: &[u8],
    ) -> Result<[Vec<Samples>; 2]> {
        let size = expected.len();
        for Contender {
            name,
            binding,
            pinned,
        } in &mut *contenders
        {
            let host = &mut pinned.as_deref_mut().unwrap_or(ordinary)[..size];
            binding.resize(size)?;
            host.copy_from_slice(expected);
            binding.write(host)?;
            host.fill(0);
            binding.read(host)?;
            if host != expected {
                return Err(format!("{name} garbles {size} bytes").into());
            }
        }
        let rounds = self.rounds * if size <= 4 << 20 { 5 } else { 1 };
        let [writes, reads] = Direction::BOTH.map(|direction| {
            interleave(contenders.len(), rounds, |index| {
                let Contender {
                    binding, pinned, ..
                } = &mut contenders[index];
                let host = &mut pinned.as_deref_mut().unwrap_or(ordinary)[..size];
                sample(size, || match direction {
                    Direction::Write => binding.write(host),
                    Direction::Read => binding.read(host),
                })
            })
        });
        Ok([writes?, reads?])
    }
}

/// The time of one transfer of `size` bytes. Short ones are warmed up, and timed in a batch.
pub fn sample(size: usize, mut transfer: impl FnMut() -> Result) -> Result<f64> {
    if size <= 64 << 20 {
        transfer()?;
    }
    seconds_each(((16 << 20) / size).clamp(1, 50), transfer)
}

fn print(panel: &Panel, names: &[&str]) {
    let ratios = ["dyncl / faster peer", "pinned: dyncl / bare"];
    heading([&[panel.title], names, &ratios].concat());
    for (size, samples) in &panel.rows {
        let cells = samples.iter().map(|samples| match *size < 1 << 20 {
            true => samples.as_time(),
            false => samples.as_rate(*size),
        });
        let ratios = [
            speedup(&samples[DYNCL], &samples[PEERS]),
            speedup(&samples[PINNED_DYNCL], &samples[PINNED_BARE..]),
        ];
        row(&size_name(*size), cells.chain(ratios));
    }
}
