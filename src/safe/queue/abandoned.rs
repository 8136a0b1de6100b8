//! The host memory of transfers that nobody waits for.

use std::collections::VecDeque;
use std::mem::{self, ManuallyDrop};
use std::sync::Mutex;

use crate::safe::Event;
use crate::safe::driver::lock;
use crate::safe::error::{Result, log_failure};
use crate::safe::object::has_ended;

/// The memory leaks unless it is freed on purpose, so no panic or error can free it early.
#[derive(Default)]
pub(super) struct Abandoned(Mutex<VecDeque<(Event, KeptMemory)>>);

type KeptMemory = ManuallyDrop<Box<dyn Send>>;

impl Abandoned {
    #[inline]
    pub(super) fn keep_until(&self, event: Event, memory: Box<dyn Send>) -> Result<()> {
        let memory = ManuallyDrop::new(memory);
        log_failure(event.flush());
        lock(&self.0)?.push_back((event, memory));
        self.free_ended()
    }

    /// Leaves the transfers that are still running to the event thread.
    #[inline]
    pub(super) fn free_in_background(&self) -> Result<()> {
        self.free_ended()?;
        for (event, memory) in mem::take(&mut *lock(&self.0)?) {
            event.on_complete(move |waited| {
                if has_ended(&waited) {
                    drop(ManuallyDrop::into_inner(memory));
                }
            })?;
        }
        Ok(())
    }

    /// Stops at the first transfer that is still running, so that many cost no more each than one.
    pub(super) fn free_ended(&self) -> Result<()> {
        let mut transfers = lock(&self.0)?;
        while transfers.front().is_some_and(|(event, _)| event.is_over())
            && let Some((_, memory)) = transfers.pop_front()
        {
            drop(ManuallyDrop::into_inner(memory));
        }
        Ok(())
    }
}
