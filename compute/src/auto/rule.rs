//! Which side is to run some items. It reads no clock, and opens nothing.
//!
//! 1. A call's *gain* is its time on the host, less the least that any device would take to move its data.
//!    A call with no gain stays on the host.
//! 2. The device is opened, and a kernel is built, once the gains that were passed up would have paid for it.
//!    So at worst a program spends about twice what the better choice would have.
//! 3. Then each side is timed, for each kernel and power of two of items, and the faster one runs.
//! 4. The slower side is timed again for a small share of the time. Where a long call cannot be cut, a device that
//!    may be far slower gets a sample of its items, whose results are dropped.
//! 5. After each failure, the host runs four times as long as after the last before the device is tried again.

use std::any::TypeId;
use std::collections::BTreeMap;

use crate::error::{Error, ErrorKind};

// Times are in seconds. NVIDIA's driver opens in 0.2 to 0.6, and builds a kernel in 0.01 to 0.5.
const OPENING: f64 = 0.35;
const BUILDING: f64 = 0.15;
/// No device starts and ends a call sooner, or moves more bytes in a second.
const LATENCY: f64 = 20e-6;
const BANDWIDTH: f64 = 32e9;
/// A side that may be the slower one is given this much work, where a call can be cut.
const TRIAL: f64 = 0.1;
/// With fewer items, most of a GPU would be idle, however long each takes.
const LEAST_TRIAL: u64 = 1 << 14;
/// A sample has at most this part of a call's items, and at least so many, as a reduction's work-item takes 128.
const SAMPLE_SHARE: u64 = 16;
const LEAST_SAMPLE_ITEMS: u64 = 1 << 16;
/// The faster side runs this many times as long as a trial of the slower one takes.
const PATIENCE: f64 = 32.0;
/// Sleeping threads and cold caches can be much of a step that takes less than this.
const BRIEF_STEP: f64 = 1e-3;
/// They cannot explain a step that takes this many times as long as on the other side.
const MAX_COLD_SLOWDOWN: f64 = 3.0;

#[derive(Clone, Copy)]
pub(crate) struct Job {
    pub id: TypeId,
    pub name: &'static str,
    pub items: u64,
    /// What would go to a device and back.
    pub bytes: u64,
    /// The part of those that all items share, which any piece of the call moves too.
    pub shared_bytes: u64,
    pub cut: Cut,
}

/// Where a call can change sides.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Cut {
    Nowhere,
    Anywhere,
    /// Anywhere, but the items that are left may never run.
    EndsEarly,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Side {
    Host,
    Device,
}

#[derive(Clone, Debug, Default)]
pub(super) enum Reason {
    /// The host has not been timed.
    #[default]
    First,
    NoGain,
    Unpaid,
    Opening,
    Trial,
    /// By this factor.
    Faster(f64),
    Failed(Error),
}

/// The last times for one item, from the latest on.
#[derive(Clone, Copy, Default)]
struct Pace([Option<f64>; 5]);

impl Pace {
    /// The median. Of two it is the lesser, as a first run or a busy machine only adds time.
    fn usual(self) -> Option<f64> {
        let (mut times, count) = (
            self.0.map(|own| own.unwrap_or(f64::INFINITY)),
            self.0.iter().flatten().count(),
        );
        times.sort_unstable_by(f64::total_cmp);
        count.checked_sub(1).map(|last| times[last / 2])
    }
}

/// What is known of one kernel at one size.
#[derive(Default)]
pub(super) struct Record {
    /// By [`Side`].
    paces: [Pace; 2],
    last_side: Option<Side>,
    /// The time since the slower side ran, or since the last failure.
    waited: f64,
    failures: i32,
    failure: Option<Error>,
    pub items: u64,
    pub is_on_device: bool,
    pub reason: Reason,
}

#[derive(Default)]
pub(super) struct Kernel {
    passed_up: f64,
    is_built: bool,
    /// Why the device will never run it.
    refusal: Option<Error>,
    /// By the logarithm of the items.
    pub records: BTreeMap<u32, Record>,
}

#[derive(Default)]
pub(super) struct Rule {
    pub kernels: BTreeMap<(&'static str, TypeId), Kernel>,
    passed_up: f64,
    is_open: bool,
    /// How often the device has been lost.
    losses: i32,
    /// Why there is no device.
    absence: Option<Error>,
}

impl Job {
    /// What a device could save of the host's time for so many items.
    fn gain(&self, items: u64, seconds: f64) -> f64 {
        seconds - LATENCY - self.bytes as f64 * (items as f64 / self.items as f64) / BANDWIDTH
    }

    /// How many of the items that are left make a trial at this pace.
    fn trial(&self, side: Side, left: u64, pace: f64) -> u64 {
        // Data that all items share is moved for a trial too, and must not make up its time.
        let seconds = TRIAL.max(10.0 * self.shared_bytes as f64 / BANDWIDTH);
        match (self.cut, side) {
            (Cut::Nowhere, _) => left,
            (_, Side::Host) => ((TRIAL / pace) as u64).clamp(1, left),
            (_, Side::Device) => ((seconds / pace) as u64)
                .max(LEAST_TRIAL.min(left / 8))
                .clamp(1, left),
        }
    }

    /// How many items a device gets if it may be far slower than the host. For a long call that cannot be cut, that
    /// is a sample. A short call runs whole, as its sample would measure little but the commands' latency.
    fn trial_or_sample(&self, left: u64, host: f64, pace: f64) -> u64 {
        let is_long =
            left / SAMPLE_SHARE >= LEAST_SAMPLE_ITEMS && host * left as f64 >= TRIAL / 10.0;
        match self.cut == Cut::Nowhere && is_long && self.shared_bytes <= self.bytes / SAMPLE_SHARE
        {
            true => ((TRIAL / pace) as u64).clamp(LEAST_SAMPLE_ITEMS, left / SAMPLE_SHARE),
            false => self.trial(Side::Device, left, pace),
        }
    }
}

fn record<'a>(records: &'a mut BTreeMap<u32, Record>, job: &Job) -> &'a mut Record {
    records.entry(job.items.max(1).ilog2()).or_default()
}

impl Rule {
    /// The side for the next of the `left` items, and how many it is to run. It is `None` if that depends on
    /// the host's pace, which is not known.
    pub fn advise(&mut self, job: &Job, left: u64) -> Option<(Side, u64)> {
        let kernel = self.kernels.entry((job.name, job.id)).or_default();
        let is_paid = |gain| match self.is_open {
            false => self.passed_up + gain >= (OPENING + BUILDING) * 4_f64.powi(self.losses),
            true => kernel.is_built || kernel.passed_up + gain >= BUILDING,
        };
        let record = record(&mut kernel.records, job);
        let advice = match (
            self.absence.as_ref().or(kernel.refusal.as_ref()),
            record.paces[0].usual(),
        ) {
            (Some(error), _) => Some((Side::Host, left, Reason::Failed(error.clone()))),
            (None, host) => host.map(|host| record.advise(job, left, host, is_paid)),
        };
        let (side, len, reason) = advice.clone().unwrap_or((Side::Host, left, Reason::First));
        (record.items, record.is_on_device, record.reason) =
            (job.items, side == Side::Device, reason);
        advice.map(|_| (side, len))
    }

    pub fn ran(&mut self, job: &Job, side: Side, items: u64, seconds: f64) {
        let kernel = self.kernels.entry((job.name, job.id)).or_default();
        let record = record(&mut kernel.records, job);
        if side == Side::Host && kernel.refusal.is_none() {
            let gain = job.gain(items, seconds).max(0.0);
            (self.passed_up, kernel.passed_up) = (self.passed_up + gain, kernel.passed_up + gain);
        } else if side == Side::Device {
            record.failure = None;
            // A first run's time is mostly that of its build.
            if !std::mem::replace(&mut kernel.is_built, true) {
                return;
            }
        }
        // The first step after a change of sides runs cold. Where that could make the faster side look slower, its
        // time is dropped, so a trial runs twice.
        let before = record.last_side.replace(side).filter(|&own| own != side);
        let rival = before.and_then(|own| record.paces[own as usize].usual());
        if rival
            .is_some_and(|pace| seconds < BRIEF_STEP.min(MAX_COLD_SLOWDOWN * pace * items as f64))
        {
            return;
        }
        let pace = &mut record.paces[side as usize];
        pace.0.rotate_right(1);
        pace.0[0] = Some(seconds.max(1e-9) / items as f64);
        record.waited = if matches!(record.reason, Reason::Trial) {
            0.0
        } else {
            record.waited + seconds
        };
    }

    pub fn opened(&mut self, outcome: Result<(), Error>) {
        (self.is_open, self.absence) = (outcome.is_ok(), outcome.err());
    }

    /// The device was advised, but there is none, or another thread is still opening it.
    pub fn found_no_device(&mut self, job: &Job) {
        let record = record(
            &mut self.kernels.entry((job.name, job.id)).or_default().records,
            job,
        );
        (record.is_on_device, record.reason) = (
            false,
            self.absence.clone().map_or(Reason::Opening, Reason::Failed),
        );
    }

    /// With `is_lost`, the device has been closed, with all that was built for it.
    pub fn failed(&mut self, job: &Job, error: &Error, is_lost: bool) {
        if is_lost {
            (self.is_open, self.passed_up, self.losses) =
                (false, 0.0, self.losses.saturating_add(1));
            self.kernels
                .values_mut()
                .for_each(|own| own.is_built = false);
        }
        let kernel = self.kernels.entry((job.name, job.id)).or_default();
        if matches!(error.kind(), ErrorKind::Unsupported | ErrorKind::Build) {
            kernel.refusal = Some(error.clone());
        }
        let record = record(&mut kernel.records, job);
        (record.failures, record.failure, record.waited) =
            (record.failures.saturating_add(1), Some(error.clone()), 0.0);
        (record.is_on_device, record.reason) = (false, Reason::Failed(error.clone()));
    }
}

impl Record {
    fn advise(
        &self,
        job: &Job,
        left: u64,
        host: f64,
        is_paid: impl Fn(f64) -> bool,
    ) -> (Side, u64, Reason) {
        // While the device waits, the host takes short steps, after each of which this is decided anew.
        let step = job.trial(Side::Host, left, host);
        let ahead = if job.cut == Cut::EndsEarly {
            step
        } else {
            left
        };
        let gain = job.gain(ahead, host * ahead as f64);
        match (&self.failure, self.paces[1].usual()) {
            (Some(error), _) if self.waited < BUILDING * 4_f64.powi(self.failures) => {
                (Side::Host, step, Reason::Failed(error.clone()))
            }
            _ if gain <= 0.0 => (Side::Host, left, Reason::NoGain),
            _ if !is_paid(gain) => (Side::Host, step, Reason::Unpaid),
            (_, None) => (
                Side::Device,
                job.trial_or_sample(left, host, host),
                Reason::Trial,
            ),
            (_, Some(device)) => {
                let ((faster, least), (slower, most)) = match device < host {
                    true => ((Side::Device, device), (Side::Host, host)),
                    false => ((Side::Host, host), (Side::Device, device)),
                };
                // One time may have been that of cold caches and fresh memory.
                let is_in_doubt = self.paces[slower as usize].0[1].is_none() && most < 4.0 * least;
                let trial = match device > 2.0 * host {
                    true => job.trial_or_sample(left, host, device),
                    false => job.trial(slower, left, most),
                };
                match self.waited >= most * trial as f64 * if is_in_doubt { 1.0 } else { PATIENCE }
                {
                    true => (slower, trial, Reason::Trial),
                    false => (faster, left, Reason::Faster(most / least)),
                }
            }
        }
    }
}

#[cfg(test)]
mod tests;
