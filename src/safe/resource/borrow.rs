//! Memory objects that a plug-in borrows from its host.

use std::sync::Arc;

use super::allocation::{Allocation, Lender};
use super::{Memory, Mode, TrackedQueue, Tracker};
use crate::safe::Context;
use crate::safe::driver::Handle;

impl Memory {
    /// Takes over one reference to an object of `context` that commands on `queue` may be writing.
    /// `lender` runs when the object's last owner is dropped.
    #[inline]
    pub(crate) fn lent(
        context: &Context,
        handle: Handle,
        queue: &Arc<TrackedQueue>,
        lender: Box<Lender>,
    ) -> Self {
        let mut allocation = Allocation::new(context, handle);
        // Locking fails only after a fork, when every command fails too.
        if let Ok(mut tracker) = allocation.tracker.lock() {
            tracker.record(queue, Mode::Write, None);
            tracker.record.is_lent = true;
        }
        allocation.lender = Some(lender);
        Self::of(allocation)
    }
}

impl Tracker {
    /// Whether a new command on `queue` runs after all commands that use the allocation, without a
    /// wait list.
    #[inline]
    pub(crate) fn is_used_only_by(&self, queue: &TrackedQueue) -> bool {
        (self.lock()).is_ok_and(|locked| locked.record.entries().all(|entry| entry.precedes(queue)))
    }
}
