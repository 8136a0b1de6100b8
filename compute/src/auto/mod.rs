//! Running each call on the faster side: timing its steps for the [rule], and opening the device.

mod choice;
mod rule;

use std::sync::Mutex;
use std::time::{Duration, Instant};

use dyncl::{Place, ProgramCache};
use etcetera::base_strategy::{BaseStrategy, choose_native_strategy};

pub use self::choice::Choice;
pub(crate) use self::rule::{Cut, Job};
use self::rule::{Rule, Side};
use crate::error::{Error, ErrorKind, Result, error};
use crate::run::{self, OnQueue, Runner, lock};

/// A shorter sample says more about waking threads than about the items.
const LEAST_SAMPLE: Duration = Duration::from_millis(5);
/// Each sample has this many times the items of the last, and all stay below this part of the call.
const GROWTH: u64 = 8;

/// What the choice depends on. Tests simulate it.
#[derive(Clone, Copy, Debug)]
pub struct Surroundings {
    /// Finds the device.
    pub open: fn() -> Place,
    /// What a step is to count as, from whether a device ran it, its items, and the time that it took.
    pub time: fn(bool, u64, Duration) -> Duration,
}

impl Surroundings {
    #[allow(missing_docs)]
    pub const REAL: Self = Self {
        open: Place::auto,
        time: |_, _, took| took,
    };
}

pub(crate) struct Auto {
    surroundings: Surroundings,
    rule: Mutex<Rule>,
    device: Mutex<Option<Runner>>,
    /// Held while the device is opened. Other threads go on with the host.
    opening: Mutex<()>,
}

/// What is to run next. A sample is only timed, and its items have to run again.
pub(crate) enum Step {
    Host {
        len: u64,
        is_sample: bool,
    },
    Device {
        len: u64,
        is_sample: bool,
        runner: Runner,
    },
}

/// The sizes in which a call's items are shared out.
#[derive(Clone, Copy)]
pub(crate) struct Units {
    /// The items of each step but the last are a multiple of these.
    pub cut: u64,
    /// One of the host's threads takes at least so many.
    pub thread: u64,
}

/// The steps of one call.
pub(crate) struct Steps<'a> {
    auto: &'a Auto,
    job: Job,
    units: Units,
    cache: Option<&'a ProgramCache>,
    /// The items of the running step, if that is only to time the host, and how many such have come before.
    sample: Option<(u64, u32)>,
    /// The items of the running step, if that is only to time the device.
    device_sample: Option<u64>,
    has_failed: bool,
    running: (Side, Instant),
}

impl Auto {
    pub fn new(surroundings: Surroundings) -> Self {
        Self {
            surroundings,
            rule: Mutex::default(),
            device: Mutex::default(),
            opening: Mutex::default(),
        }
    }

    pub fn steps<'a>(
        &'a self,
        job: Job,
        units: Units,
        cache: Option<&'a ProgramCache>,
    ) -> Steps<'a> {
        Steps {
            auto: self,
            job,
            units: Units {
                cut: units.cut.max(1),
                thread: units.thread.max(1),
            },
            cache,
            sample: None,
            device_sample: None,
            has_failed: false,
            running: (Side::Host, Instant::now()),
        }
    }

    pub fn opened(&self) -> Option<Runner> {
        lock(&self.device).clone()
    }

    fn open(&self) -> Option<Runner> {
        self.opened().or_else(|| {
            let _turn = self.opening.try_lock().ok()?;
            if let Some(runner) = self.opened() {
                return Some(runner);
            }
            let runner = match (self.surroundings.open)() {
                Place::Device(queue) => OnQueue::new(&queue, true, usize::MAX)
                    .map(|on| Runner::on(run::Side::Device(on.into()), &[])),
                host => Err(host
                    .reason()
                    .unwrap_or_else(|| error!(NoDevice, "no device was found"))),
            };
            let runner = runner.map(|runner| match choose_native_strategy() {
                Ok(folders) => {
                    runner.with_cache(&ProgramCache::new(folders.cache_dir().join("dyncl")))
                }
                Err(_) => runner,
            });
            lock(&self.device).clone_from(&runner.clone().ok());
            lock(&self.rule).opened(runner.map(drop));
            self.opened()
        })
    }

    pub fn choices(&self) -> Vec<Choice> {
        let device = self
            .opened()
            .and_then(|own| Some(Place::Device(own.device()?.queue.clone())));
        let (rule, mut all) = (lock(&self.rule), Vec::new());
        for (&(name, _), kernel) in &rule.kernels {
            // What ran on a device that has been lost since is left out.
            all.extend(kernel.records.values().filter_map(|own| {
                let place = if own.is_on_device {
                    device.clone()?
                } else {
                    Place::Host
                };
                Some(Choice {
                    name,
                    items: own.items,
                    place,
                    reason: own.reason.clone(),
                })
            }));
        }
        all
    }
}

fn threads() -> u64 {
    rayon::current_num_threads() as u64
}

impl Steps<'_> {
    /// There are `left` items. `is_small` says whether they are too little work to be worth a sample.
    pub fn next(&mut self, left: u64, is_small: impl FnOnce() -> bool) -> Step {
        let advice = match self.has_failed {
            true => Some((Side::Host, left)),
            false => lock(&self.auto.rule).advise(&self.job, left),
        };
        let (earlier, cut) = (self.sample.take(), self.units.cut);
        let most = left / GROWTH / cut * cut;
        if advice.is_none() && most > 0 && !is_small() {
            self.sample = match earlier {
                Some((len, count)) => {
                    (len < most).then(|| (most.min(len.saturating_mul(GROWTH)), count + 1))
                }
                None => Some((most.min(self.units.thread.saturating_mul(2 * threads())), 0)),
            };
        }
        let (side, len) = advice.unwrap_or((Side::Host, self.sample.map_or(left, |own| own.0)));
        let len = len
            .checked_next_multiple_of(cut)
            .map_or(left, |own| own.min(left));
        self.sample = self.sample.map(|(_, count)| (len, count));
        let is_sample = self.job.cut == Cut::Nowhere && len < left;
        let runner = match side {
            Side::Device => self.auto.open(),
            Side::Host => None,
        };
        self.device_sample = (is_sample && runner.is_some()).then_some(len);
        let (side, step) = match runner {
            Some(runner) => {
                let runner = match self.cache {
                    Some(cache) => runner.with_cache(cache),
                    None => runner,
                };
                (
                    side,
                    Step::Device {
                        len,
                        is_sample,
                        runner,
                    },
                )
            }
            None if side == Side::Host => (side, Step::Host { len, is_sample }),
            None => {
                lock(&self.auto.rule).found_no_device(&self.job);
                // The host has no use for the device's sample.
                let len = if is_sample { left } else { len };
                (
                    Side::Host,
                    Step::Host {
                        len,
                        is_sample: false,
                    },
                )
            }
        };
        self.running = (side, Instant::now());
        step
    }

    /// Leaves what the step has done so far out of its time.
    pub fn restart(&mut self) {
        self.running.1 = Instant::now();
    }

    /// The step has run so many items.
    pub fn done(&mut self, items: u64, is_last: bool) {
        let (side, start) = self.running;
        let took = (self.auto.surroundings.time)(side == Side::Device, items, start.elapsed());
        let seconds = match self.sample.filter(|_| !is_last) {
            // The first may have started the threads.
            Some((_, count)) if took < LEAST_SAMPLE * if count == 0 { 10 } else { 1 } => return,
            // The whole call may keep more threads busy.
            Some(_) => {
                let busy =
                    |items: u64| items.div_ceil(self.units.thread).clamp(1, threads()) as f64;
                took.as_secs_f64() * busy(items) / busy(self.job.items)
            }
            None => took.as_secs_f64(),
        };
        lock(&self.auto.rule).ran(&self.job, side, items, seconds);
    }

    /// The device's step has failed. It returns the error if the host would have failed alike.
    pub fn failed(&mut self, error: Error) -> Result<()> {
        let is_lost = match error.kind() {
            ErrorKind::FailedCheck | ErrorKind::ListFull { .. } | ErrorKind::Cancelled => {
                // A sample's error is not the call's: the call may pass the check, or need a longer list.
                return self
                    .device_sample
                    .map(|len| self.done(len, false))
                    .ok_or(error);
            }
            ErrorKind::Unsupported | ErrorKind::Build | ErrorKind::InvalidInput => false,
            // NVIDIA reports a lost context as a lack of resources.
            ErrorKind::OutOfMemory => self.auto.opened().is_none_or(|runner| {
                runner.trim();
                runner.device().is_none_or(|on| on.queue.finish().is_err())
            }),
            _ => true,
        };
        // Of the threads that meet one loss, only the first finds the device here.
        let lost = is_lost.then(|| lock(&self.auto.device).take()).flatten();
        lock(&self.auto.rule).failed(&self.job, &error, lost.is_some());
        self.has_failed = true;
        Ok(())
    }
}
