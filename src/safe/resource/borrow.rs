//! Memory objects that a host has lent.

use std::sync::Arc;

use super::allocation::{Allocation, Lender};
use super::{Memory, Mode, TrackedQueue, Tracker};
use crate::safe::Context;
use crate::safe::driver::Handle;

impl Memory {
    /// Takes over one reference to an object of `context` that commands on `queue` may be writing.
    /// `lender` runs when its last owner is dropped.
    #[inline]
    pub(crate) fn lent(
        context: &Context,
        handle: Handle,
        queue: &Arc<TrackedQueue>,
        lender: Box<Lender>,
    ) -> Self {
        let mut allocation = Allocation::new(context, handle);
        // It fails only after a fork, and then so does every command.
        if let Ok(mut tracker) = allocation.tracker.lock() {
            tracker.record(queue, Mode::Write, None);
            tracker.record.is_lent = true;
        }
        allocation.lender = Some(lender);
        Self::of(allocation)
    }
}

impl Tracker {
    /// Whether `queue` runs a new command after all that use the allocation, unasked.
    #[inline]
    pub(crate) fn is_used_only_by(&self, queue: &TrackedQueue) -> bool {
        (self.lock()).is_ok_and(|locked| locked.record.entries().all(|entry| entry.precedes(queue)))
    }
}
