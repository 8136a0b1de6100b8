//! Pauses staging while the host is so busy that the plain path is faster.
//!
//! A *stall* happens when a thread loses its core, to another program or to a helper that it woke,
//! and so holds up the transfer. One stall can cost what many short transfers have saved. So the
//! decision rests on a running balance: the time saved, less the time lost in stalls.

use std::mem;
use std::time::{Duration, Instant};

/// The cap on the balance of saved time.
const MOST_SAVED: Duration = Duration::from_millis(8);
/// The length of the first pause. Each failed attempt to resume staging costs a stall, so later
/// pauses are longer.
const FIRST_PAUSE: Duration = Duration::from_millis(250);
const LONGEST_PAUSE: Duration = Duration::from_secs(4);

/// Times the steps of one transfer.
pub(super) struct Stopwatch {
    /// A step that takes at least this long was held up.
    limit: Duration,
    step_began: Instant,
    running: Duration,
    stalled: Duration,
}

impl Stopwatch {
    pub(super) fn start(chunk_size: usize) -> Self {
        Self {
            // Threads that have cores move a chunk at well over 1 GB/s.
            limit: Duration::from_nanos(chunk_size as u64),
            step_began: Instant::now(),
            running: Duration::ZERO,
            stalled: Duration::ZERO,
        }
    }

    /// Ends a step of copying, or of waking helpers.
    pub(super) fn end_host_step(&mut self) {
        match self.lap() {
            time if time < self.limit => self.running += time,
            time => self.stalled += time,
        }
    }

    /// Ends a step that was spent in the driver. A long one does not count as a stall, since the
    /// driver also waits for earlier commands and for other threads' calls.
    pub(super) fn end_driver_step(&mut self) {
        let time = self.lap();
        if time < self.limit {
            self.running += time;
        }
    }

    fn lap(&mut self) -> Duration {
        let began = mem::replace(&mut self.step_began, Instant::now());
        self.step_began - began
    }
}

/// The time that staging has saved a queue in one direction, less its stalls.
pub(super) struct Savings {
    saved: Duration,
    paused_until: Option<Instant>,
    next_pause: Duration,
}

impl Savings {
    pub(super) const fn new() -> Self {
        Self {
            saved: MOST_SAVED,
            paused_until: None,
            next_pause: FIRST_PAUSE,
        }
    }

    pub(super) fn is_paused(&self, now: Instant) -> bool {
        self.paused_until.is_some_and(|end| now < end)
    }

    /// Counts a transfer that has just ended, and pauses staging if it no longer pays.
    pub(super) fn count(&mut self, transfer: &Stopwatch) {
        // Even where staging gains least, the plain path takes 1.5 times as long. So half of the
        // running time counts as saved.
        let left = (self.saved + transfer.running / 2).checked_sub(transfer.stalled);
        if self.saved == MOST_SAVED {
            // The balance is full, so a single stall of any length is treated as bad luck.
            self.next_pause = FIRST_PAUSE;
        } else if left.is_none() {
            self.paused_until = Some(transfer.step_began + self.next_pause);
            self.next_pause = (4 * self.next_pause).min(LONGEST_PAUSE);
        }
        self.saved = left.unwrap_or_default().min(MOST_SAVED);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const CHUNK_SIZE: usize = 256 << 10;

    /// Makes 100,000 transfers, which take 150 µs if plain, and 100 µs plus `stall(index)` if
    /// staged. Returns how many were plain, and the overall speed-up over the plain path.
    fn simulate(stall: impl Fn(u32) -> Duration) -> (u32, f64) {
        let (count, plain_time) = (100_000, Duration::from_micros(150));
        let (mut savings, mut transfer) = (Savings::new(), Stopwatch::start(CHUNK_SIZE));
        let (start, mut plain) = (transfer.step_began, 0);
        for index in 0..count {
            if savings.is_paused(transfer.step_began) {
                transfer.step_began += plain_time;
                plain += 1;
            } else {
                (transfer.running, transfer.stalled) = (Duration::from_micros(100), stall(index));
                transfer.step_began += transfer.running + transfer.stalled;
                savings.count(&transfer);
            }
        }
        let speedup = (count * plain_time).div_duration_f64(transfer.step_began - start);
        (plain, speedup)
    }

    fn every(period: u32, millis: u64) -> impl Fn(u32) -> Duration {
        move |index| Duration::from_millis(if index % period == 0 { millis } else { 0 })
    }

    #[test]
    fn staging_keeps_up_with_the_plain_path_however_often_it_stalls() {
        for period in [1, 2, 15, 60, 80, 100] {
            let (_, speedup) = simulate(every(period, 4));
            assert!(speedup > 0.99, "{speedup} with a stall in {period}");
        }
    }

    #[test]
    fn rare_stalls_do_not_pause_staging() {
        assert_eq!(simulate(every(100, 4)).0, 0);
        assert_eq!(simulate(every(1000, 500)).0, 0);
    }

    #[test]
    fn a_pause_grows_only_while_the_stalls_last() {
        let plain_millis = |is_busy: fn(u32) -> bool| {
            simulate(|index| Duration::from_millis(4 * u64::from(is_busy(index)))).0 * 150 / 1000
        };
        assert_eq!(plain_millis(|index| index % 50_000 < 100), 250 + 250);
        assert_eq!(plain_millis(|index| index < 50_000), 250 + 1000 + 2 * 4000);
    }

    #[test]
    fn a_long_step_is_a_stall_only_on_the_host_and_never_a_gain() {
        let steps = [Stopwatch::end_host_step, Stopwatch::end_driver_step];
        let has_stalled = steps.map(|end_step| {
            let mut stopwatch = Stopwatch::start(CHUNK_SIZE);
            stopwatch.step_began -= Duration::from_micros(300);
            end_step(&mut stopwatch);
            assert!(stopwatch.running.is_zero());
            !stopwatch.stalled.is_zero()
        });
        assert_eq!(has_stalled, [true, false]);
    }
}
