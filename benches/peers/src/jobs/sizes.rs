//! Buffers of a few MiB, and of 256.

use std::time::{Duration, Instant};
use std::{mem, thread};

use dyncl::Device;

use super::{check, compare, contenders, noise, time_transfers};
use crate::Result;
use crate::bindings::{Binding, Dyncl};
use crate::measure::{heading, interleave, row, seconds, size_name};
use crate::transfers::{Direction, sample};

const LARGE: usize = 256 << 20;

type Contenders = [Box<dyn Binding>];

pub fn run(device: &Device, rounds: usize) -> Result {
    let all = &mut contenders(device)?;
    for size in [1, 2, 4, 8].map(|mib| mib << 20) {
        blocking(all, size, "", None, 5 * rounds)?;
    }
    for size in [4 << 20, 8 << 20] {
        blocking(
            all,
            size,
            ", 3 ms apart",
            Some(Duration::from_millis(3)),
            5 * rounds,
        )?;
    }
    blocking(all, LARGE, "", None, rounds)?;
    large(all, Dyncl::new(device)?, rounds)
}

fn blocking(
    all: &mut Contenders,
    size: usize,
    note: &str,
    pause: Option<Duration>,
    rounds: usize,
) -> Result {
    let (data, mut read) = (noise(size), vec![0; size]);
    all.iter_mut().try_for_each(|one| one.resize(size))?;
    for direction in Direction::BOTH {
        let job = format!("{} {}{note}", direction.name(), size_name(size));
        compare(&job, size, rounds, |index| {
            let binding = &mut *all[index];
            time_transfers(&job, binding, direction, &data, &mut read, |transfer| {
                let Some(pause) = pause else {
                    return sample(size, transfer);
                };
                transfer()?;
                thread::sleep(pause);
                seconds(transfer)
            })
        })?;
    }
    Ok(())
}

/// The peers' buffers hold the same noise. Their calls that do not block are no faster than these.
fn large(all: &mut Contenders, dyncl: Dyncl, rounds: usize) -> Result {
    let (queue, data) = (&dyncl.queue, noise(LARGE));
    let (mut buffer, mut host) = (queue.upload(&data)?, data.clone());
    let mut returns = [Vec::new(), Vec::new()];
    for scoped in [false, true] {
        for direction in Direction::BOTH {
            let job = format!(
                "{} 256 MiB, {}",
                direction.name(),
                if scoped {
                    "in a scope"
                } else {
                    "by `enqueue()`"
                }
            );
            compare(&job, LARGE, rounds, |index| {
                if matches!(direction, Direction::Read) {
                    host[LARGE / 2] = !data[LARGE / 2];
                }
                let (start, mut returned) = (Instant::now(), Duration::ZERO);
                match (index, direction) {
                    (0, _) if scoped => queue.scope(|scope| {
                        match direction {
                            Direction::Write => scope.write(&mut buffer, &host)?,
                            Direction::Read => scope.read(&buffer, &mut host)?,
                        };
                        returned = start.elapsed();
                        Ok(())
                    })?,
                    (0, _) => {
                        let pending = match direction {
                            Direction::Write => {
                                queue.enqueue().write(&mut buffer, mem::take(&mut host))?
                            }
                            Direction::Read => {
                                queue.enqueue().read(&buffer, mem::take(&mut host))?
                            }
                        };
                        returned = start.elapsed();
                        host = pending.wait()?;
                    }
                    (_, Direction::Write) => all[index].write(&host)?,
                    (_, Direction::Read) => all[index].read(&mut host)?,
                }
                let time = start.elapsed().as_secs_f64();
                if index == 0 {
                    returns[direction as usize].push(returned.as_secs_f64() / time);
                }
                check(&job, host == data).map(|()| time)
            })?;
        }
    }
    compare("Read 256 MiB into a new `Vec`", LARGE, rounds, |index| {
        let mut new = Vec::new();
        let time = seconds(|| {
            if index == 0 {
                new = queue.download(&buffer)?;
                return Ok(());
            }
            new = vec![0; LARGE];
            all[index].read(&mut new)
        })?;
        check("a download", new == data).map(|()| time)
    })?;

    heading([
        "256 MiB",
        "Ordinary memory",
        "Pinned",
        "Share of the pinned rate",
        "Share of a transfer until a call that does not block returns",
    ]);
    let mut pinned = queue.pinned::<u8>(LARGE)?;
    pinned.copy_from_slice(&data);
    for (direction, returns) in Direction::BOTH.into_iter().zip(&mut returns) {
        let times = interleave(2, rounds, |index| {
            let host = if index == 0 {
                &mut host[..]
            } else {
                &mut pinned[..]
            };
            seconds(|| match direction {
                Direction::Write => Ok(queue.write(&mut buffer, host)?),
                Direction::Read => Ok(queue.read(&buffer, host)?),
            })
        })?;
        check("a transfer of 256 MiB", host == data && *pinned == data)?;
        returns.sort_by(f64::total_cmp);
        let shares = [
            format!("{:.0}%", 100.0 * times[1].median() / times[0].median()),
            format!("{:.2}%", 100.0 * returns[returns.len() / 2]),
        ];
        row(
            direction.name(),
            times.iter().map(|time| time.as_rate(LARGE)).chain(shares),
        );
    }
    Ok(())
}
