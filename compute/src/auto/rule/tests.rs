//! The rule on simulated time.

use std::any::TypeId;

use super::{BUILDING, Cut, Job, OPENING, Reason, Rule, Side};
use crate::error::{ErrorKind, error};

/// Paces are the seconds of one item.
#[derive(Default)]
struct Machine {
    rule: Rule,
    host: f64,
    device: f64,
    /// What the first step on the device takes beside its items.
    start: f64,
    /// What a step takes more if the one before it ran on the other side.
    switching: f64,
    last: Option<Side>,
    failure: Option<ErrorKind>,
    tries: usize,
    clock: f64,
}

fn job(items: u64, cut: Cut) -> Job {
    Job {
        id: TypeId::of::<()>(),
        name: "",
        items,
        bytes: 8 * items,
        shared_bytes: 0,
        cut,
    }
}

impl Machine {
    fn new(host: f64, device: f64) -> Self {
        Self {
            host,
            device,
            start: OPENING + BUILDING,
            ..Self::default()
        }
    }

    /// Returns the time of so many calls.
    fn run(&mut self, job: Job, calls: usize) -> f64 {
        let before = self.clock;
        for _ in 0..calls {
            let mut left = job.items;
            while left > 0 {
                let (side, len) = self
                    .rule
                    .advise(&job, left)
                    .unwrap_or((Side::Host, left.min(1 << 20)));
                let mut took = len as f64 * self.host;
                if side == Side::Device {
                    self.rule.opened(Ok(()));
                    self.tries += 1;
                    took = len as f64 * self.device + 50e-6 + std::mem::take(&mut self.start);
                }
                if self.last.replace(side) != Some(side) {
                    took += self.switching;
                }
                self.clock += took;
                match self.failure.filter(|_| side == Side::Device) {
                    Some(ErrorKind::Build) => self.rule.failed(&job, &error!(Build, ""), false),
                    Some(kind) => self.rule.failed(
                        &job,
                        &error!(OutOfMemory, ""),
                        kind != ErrorKind::OutOfMemory,
                    ),
                    None => {
                        self.rule.ran(&job, side, len, took);
                        let is_sample =
                            job.cut == Cut::Nowhere && side == Side::Device && len < left;
                        left -= if is_sample { 0 } else { len };
                    }
                }
            }
        }
        self.clock - before
    }
}

#[test]
fn a_whole_process_takes_at_most_twice_the_better_choice() {
    for (host, device) in [(1e-10, 5e-10), (2e-9, 5e-10), (1e-7, 1e-9), (1e-7, 3e-7)] {
        for (log2, calls) in [12, 16, 20, 24, 28]
            .into_iter()
            .flat_map(|log2| [1, 3, 30, 1000].map(|calls| (log2, calls)))
        {
            let mut machine = Machine::new(host, device);
            let items = (calls << log2) as f64;
            let better = f64::min(
                items * host,
                machine.start + items * device + calls as f64 * 50e-6,
            );
            let took = machine.run(job(1 << log2, Cut::Anywhere), calls);
            // A slower device also costs its trials.
            let trials = if device > host {
                2.0 * super::TRIAL * device / host
            } else {
                0.0
            };
            assert!(
                took <= 2.0 * better + 0.01 + trials,
                "{took} for {better}: {host} {device} {log2} {calls}"
            );
        }
    }
}

#[test]
fn a_long_call_that_cannot_be_cut_never_runs_whole_on_a_slow_device() {
    let (items, host) = (1 << 24, 5e-8);
    let mut machine = Machine::new(host, 20.0 * host);
    let took = machine.run(job(items, Cut::Nowhere), 1);
    assert!(machine.tries > 0 && took < 0.25 * items as f64 * machine.device);
}

#[test]
fn warm_calls_take_a_twentieth_more_than_the_faster_side_at_most() {
    for cut in [Cut::Nowhere, Cut::Anywhere, Cut::EndsEarly] {
        for (host, device) in [(1e-7, 1e-9), (1e-8, 8e-9), (1e-8, 2e-8), (1e-8, 1e-6)] {
            let (mut machine, job) = (Machine::new(host, device), job(1 << 20, cut));
            machine.run(job, 1000);
            let best = f64::min(host * 1_048_576.0, device * 1_048_576.0 + 50e-6);
            assert!(
                machine.run(job, 20_000) <= 1.05 * 20_000.0 * best,
                "{host} {device}"
            );
        }
    }
}

#[test]
fn a_side_that_is_slow_only_after_a_switch_is_still_found_faster() {
    let job = job(1 << 16, Cut::Anywhere);
    let [slow, fast] = [150e-6, 110e-6];
    // The host starts as the slower side, and then becomes the faster one.
    let mut machine = Machine::new(slow / 65_536.0, (fast - 50e-6) / 65_536.0);
    machine.switching = 60e-6;
    for _ in 0..2 {
        machine.run(job, 10_000);
        assert!(machine.run(job, 10_000) <= 1.05 * 10_000.0 * fast);
        (machine.host, machine.device) = (fast / 65_536.0, (slow - 50e-6) / 65_536.0);
    }
}

#[test]
fn little_work_or_work_that_only_moves_data_opens_nothing() {
    for (host, items, calls) in [
        (1e-7, 1 << 16, 50),
        (1e-7, 100, 100_000),
        (2e-10, 1 << 28, 1000),
    ] {
        let mut machine = Machine::new(host, 0.0);
        machine.run(job(items, Cut::Anywhere), calls);
        assert_eq!(machine.tries, 0);
    }
}

#[test]
fn a_huge_first_call_goes_to_the_faster_side_and_a_search_only_once_it_has_lasted() {
    assert!(Machine::new(1e-7, 1e-9).run(job(1 << 30, Cut::Anywhere), 1) < 2.0);
    let took = Machine::new(1e-7, 1e-6).run(job(1 << 30, Cut::Anywhere), 1);
    assert!(took < 1.03 * 107.4, "{took}");
    let (mut machine, search) = (Machine::new(1e-7, 1e-9), job(1 << 34, Cut::EndsEarly));
    machine.rule.ran(&search, Side::Host, 1 << 20, 0.1);
    assert!(matches!(
        machine.rule.advise(&search, 1 << 33),
        Some((Side::Host, ..=1_100_000))
    ));
    assert!(machine.run(search, 1) < 20.0);
}

#[test]
fn the_choice_follows_a_change_of_speed() {
    let (mut machine, job) = (Machine::new(1e-8, 1e-9), job(1 << 20, Cut::Nowhere));
    for (device, is_faster) in [(1e-9, true), (1e-7, false), (1e-9, true)] {
        machine.device = device;
        machine.run(job, 1000);
        let tries = machine.tries;
        machine.run(job, 100);
        assert_eq!(machine.tries - tries > 50, is_faster);
    }
}

#[test]
fn a_device_that_fails_is_tried_less_or_not_again() {
    for (kind, tries) in [
        (ErrorKind::Build, 1..=1),
        (ErrorKind::OutOfMemory, 4..=6),
        (ErrorKind::CommandFailed, 3..=6),
    ] {
        let (mut machine, job) = (Machine::new(1e-7, 1e-9), job(1 << 20, Cut::Nowhere));
        machine.failure = Some(kind);
        machine.run(job, 1000);
        assert!(
            tries.contains(&machine.tries),
            "{kind:?}: {}",
            machine.tries
        );
        machine.failure = None;
        machine.run(job, 10_000);
        let record = machine
            .rule
            .kernels
            .values()
            .flat_map(|own| own.records.values())
            .next()
            .unwrap();
        assert_eq!(
            matches!(record.reason, Reason::Failed(_)),
            kind == ErrorKind::Build
        );
    }
}

#[test]
fn slow_items_get_a_trial_that_fills_a_gpu() {
    let (mut rule, job) = (Rule::default(), job(1 << 20, Cut::Anywhere));
    rule.ran(&job, Side::Host, 32, 0.02);
    assert_eq!(rule.advise(&job, 1 << 20), Some((Side::Device, 1 << 14)));
}

#[test]
fn a_call_whose_first_items_are_cheap_is_looked_at_again() {
    let (mut rule, job) = (Rule::default(), job(1 << 24, Cut::Anywhere));
    rule.ran(&job, Side::Host, 1 << 20, 0.02);
    assert!(matches!(
        rule.advise(&job, 1 << 24),
        Some((Side::Host, ..6_000_000))
    ));
}

#[test]
fn a_trial_outlasts_the_moving_of_what_all_items_share() {
    let (mut rule, mut job) = (Rule::default(), job(1 << 30, Cut::Anywhere));
    (job.bytes, job.shared_bytes) = (job.bytes + (8 << 30), 8 << 30);
    rule.ran(&job, Side::Host, 1 << 20, 0.1);
    assert!(matches!(
        rule.advise(&job, 1 << 30),
        Some((Side::Device, 20_000_000..40_000_000))
    ));
}
