//! One pass over memory on all cores, for work in which each part depends on those before it.
//!
//! A thread takes the next part, does what needs no other, waits for its turn at a shared state, and then ends
//! the part while it is still in the cache:
//!
//! ```text
//! thread A   begin 0  turn 0  end 0     begin 2  turn 2  end 2
//! thread B   begin 1  ......  turn 1  end 1     begin 3  turn 3  end 3
//! ```
//!
//! It waits only for threads that took their parts earlier. Those are running, and wait for no later one.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::{Acquire, Release};
use std::sync::{Mutex, PoisonError};
use std::{iter, thread};

use rayon::prelude::*;

use crate::error::Result;
use crate::run::{Items, lock};

/// The items of a part, at most. They stay in one core's cache.
const MAX_PART: usize = 1 << 15;
/// The turn once a thread has failed.
const FAILED: usize = usize::MAX;

/// How so many items are shared out.
#[derive(Clone, Copy)]
pub(crate) struct Chain<'a> {
    pub len: usize,
    threads: usize,
    /// The call that a panic is a failed check of. The library's own work has none.
    call: Option<&'a Items>,
}

impl<'a> Chain<'a> {
    pub fn of(items: &'a Items) -> Self {
        Self {
            call: Some(items),
            ..Self::new(items.len(), items.is_little_work())
        }
    }

    pub fn new(len: usize, is_small: bool) -> Self {
        Self {
            len,
            threads: if is_small {
                1
            } else {
                rayon::current_num_threads()
            },
            call: None,
        }
    }

    /// The items of a part, which are a multiple of `unit`.
    pub(super) fn part(self, unit: usize) -> usize {
        (self.len / (4 * self.threads))
            .clamp(1, MAX_PART)
            .next_multiple_of(unit)
    }

    /// Returns the state after the last part's turn.
    pub(super) fn run<Part, Begun, Placed, State: Send>(
        self,
        parts: impl ExactSizeIterator<Item = Part> + Send,
        state: State,
        begin: impl Fn(Part) -> Begun + Sync,
        in_turn: impl Fn(&mut State, Begun) -> Placed + Sync,
        end: impl Fn(Placed) + Sync,
    ) -> Result<State> {
        let (threads, turn) = (self.threads.min(parts.len()), AtomicUsize::new(0));
        let (parts, state) = (Mutex::new(parts.enumerate()), Mutex::new(state));
        let work = || {
            for (place, part) in iter::from_fn(|| lock(&parts).next()) {
                let begun = begin(part);
                loop {
                    match turn.load(Acquire) {
                        FAILED => return,
                        own if own == place => break,
                        // The wait is shorter than putting a thread to sleep.
                        _ => thread::yield_now(),
                    }
                }
                let placed = in_turn(&mut lock(&state), begun);
                turn.fetch_max(place + 1, Release);
                end(placed);
            }
        };
        let take_part = |_| match self.call {
            Some(items) => items
                .catch(work)
                .inspect_err(|_| turn.store(FAILED, Release)),
            None => {
                work();
                Ok(())
            }
        };
        match threads {
            0 | 1 => take_part(0)?,
            _ => (0..threads).into_par_iter().try_for_each(take_part)?,
        }
        Ok(state.into_inner().unwrap_or_else(PoisonError::into_inner))
    }
}
