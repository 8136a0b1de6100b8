//! The progress of a transfer that a thread of ours makes.
//!
//! It is no user event: while a command waits for one of those, nothing may be released (§5.11.1).

use std::sync::{Condvar, Mutex, PoisonError};

use super::CommandKind;
use crate::safe::driver::lock;
use crate::safe::error::Result;
use crate::safe::object::event_thread;

pub(crate) struct HostWork {
    pub(super) kind: CommandKind,
    state: Mutex<State>,
    ended: Condvar,
}

#[derive(Default)]
struct State {
    outcome: Option<Result<()>>,
    /// The places of the event thread's watches.
    watches: Vec<usize>,
}

impl HostWork {
    pub(crate) fn new(kind: CommandKind) -> Self {
        Self {
            kind,
            state: Mutex::default(),
            ended: Condvar::new(),
        }
    }

    /// Says that the host's memory is no longer in use.
    pub(crate) fn end(&self, outcome: Result<()>) {
        let Ok(mut state) = lock(&self.state) else {
            return;
        };
        state.outcome = Some(outcome);
        state.watches.drain(..).for_each(event_thread::nudge);
        self.ended.notify_all();
    }

    pub(super) fn outcome(&self) -> Result<Option<Result<()>>> {
        Ok(lock(&self.state)?.outcome.clone())
    }

    pub(crate) fn wait(&self) -> Result<()> {
        let mut state = lock(&self.state)?;
        loop {
            match &state.outcome {
                Some(outcome) => return outcome.clone(),
                None => {
                    state = self
                        .ended
                        .wait(state)
                        .unwrap_or_else(PoisonError::into_inner)
                }
            }
        }
    }

    pub(super) fn nudge_at_end(&self, place: usize) -> Result<()> {
        lock(&self.state).map(|mut state| state.watches.push(place))
    }
}
