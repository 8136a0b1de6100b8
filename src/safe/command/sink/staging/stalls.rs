//! Leaving transfers to the plain path while the host is too busy for staging to pay.
//!
//! A thread that loses its core in the middle of a grain holds up the ring for a time slice. Short
//! transfers mostly end before such a *stall*, so each direction and size is judged by itself.

use std::mem;
use std::sync::atomic::{AtomicU8, Ordering::Relaxed};
use std::time::{Duration, Instant};

use crate::safe::command::Direction;

/// No step of a transfer takes this long while its threads have cores.
const STALL: Duration = Duration::from_millis(1);
/// How many transfers take the plain path before staging is tried again.
const PLAIN_TRANSFERS: u8 = 16;

/// Times the steps of one transfer.
pub(super) struct Stopwatch {
    step_began: Instant,
    has_device_begun: bool,
    running: Duration,
    stalled: Duration,
}

impl Stopwatch {
    pub(super) fn start() -> Self {
        Self {
            step_began: Instant::now(),
            has_device_begun: false,
            running: Duration::ZERO,
            stalled: Duration::ZERO,
        }
    }

    pub(super) fn end_host_step(&mut self) {
        let began = mem::replace(&mut self.step_began, Instant::now());
        match self.step_began - began {
            time if time < STALL => self.running += time,
            time => self.stalled += time,
        }
    }

    /// The first is not counted, as it also waits for the commands before the transfer.
    pub(super) fn end_device_step(&mut self) {
        match mem::replace(&mut self.has_device_begun, true) {
            true => self.end_host_step(),
            false => self.step_began = Instant::now(),
        }
    }

    pub(super) fn has_mostly_stalled(&self) -> bool {
        self.stalled > 2 * self.running
    }
}

/// What a queue has seen of stalls, for each direction and each power of two.
pub(super) struct Stalls([[Record; usize::BITS as usize]; 2]);

impl Stalls {
    pub(super) fn new() -> Self {
        Self([const { [const { Record(AtomicU8::new(0)) }; usize::BITS as usize] }; 2])
    }

    pub(super) fn of(&self, direction: Direction, size: usize) -> &Record {
        &self.0[direction as usize][size.max(1).ilog2() as usize]
    }
}

/// 0 if the last staged transfer ran well. Otherwise 1, plus the transfers that are yet to be plain.
pub(super) struct Record(AtomicU8);

impl Record {
    /// Tells whether this transfer is to be plain, and counts it if so.
    pub(super) fn takes_plain_path(&self) -> bool {
        let one_less = |state| (state > 1).then(|| state - 1);
        self.0.fetch_update(Relaxed, Relaxed, one_less).is_ok()
    }

    /// One stalled transfer may be chance. Two in a row are not.
    pub(super) fn note(&self, has_stalled: bool) {
        let state = match (has_stalled, self.0.load(Relaxed)) {
            (false, _) => 0,
            (true, 0) => 1,
            (true, _) => 1 + PLAIN_TRANSFERS,
        };
        self.0.store(state, Relaxed);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Which of `count` transfers are staged, if those stall as `stalls` says.
    fn staged(record: &Record, count: usize, stalls: impl Fn(usize) -> bool) -> Vec<usize> {
        let staged = (0..count).filter(|_| !record.takes_plain_path());
        staged.inspect(|&at| record.note(stalls(at))).collect()
    }

    #[test]
    fn two_stalls_in_a_row_pause_staging_until_a_trial_runs_well() {
        let stalls = Stalls::new();
        let record = stalls.of(Direction::Read, 64 << 20);
        assert_eq!(staged(record, 6, |at| at % 2 == 0), [0, 1, 2, 3, 4, 5]);
        assert_eq!(staged(record, 38, |at| at < 30), [0, 1, 18, 35, 36, 37]);
    }

    #[test]
    fn stalls_pause_only_transfers_of_their_direction_and_size() {
        let stalls = Stalls::new();
        staged(stalls.of(Direction::Read, 64 << 20), 2, |_| true);
        let is_plain = |direction, size| stalls.of(direction, size).takes_plain_path();
        assert!(is_plain(Direction::Read, 100 << 20));
        assert!(!is_plain(Direction::Write, 64 << 20));
        for size in [0, 4 << 20, usize::MAX] {
            assert!(!is_plain(Direction::Read, size));
        }
    }

    #[test]
    fn the_wait_for_earlier_commands_is_no_stall() {
        let mut stopwatch = Stopwatch::start();
        stopwatch.running = STALL;
        let verdicts = [(); 2].map(|()| {
            stopwatch.step_began -= 10 * STALL;
            stopwatch.end_device_step();
            stopwatch.has_mostly_stalled()
        });
        assert_eq!(verdicts, [false, true]);
    }
}
