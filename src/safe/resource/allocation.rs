//! Who owns a memory object's handle, and where it goes when the last owner is dropped.

use std::mem;
use std::ops::Range;
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::sync::{Arc, Weak};

use super::raw_memory::release;
use super::sub_buffers::SubBuffers;
use super::{Shelf, Tracker};
use crate::safe::Context;
use crate::safe::driver::{Gate, Handle};
use crate::safe::error::{Result, log_failure};
use crate::safe::object::DeferredRelease;

/// One reference to a memory object that is not a view of another.
pub(crate) struct Allocation {
    pub(super) handle: Handle,
    pub(super) tracker: Tracker,
    pub(super) sub_buffers: SubBuffers,
    /// Its size in bytes if this crate allocated it, and otherwise 0.
    pub(super) size: usize,
    /// The pool that gets it when its last owner is dropped.
    pub(super) pool: Option<Weak<Shelf<Allocation>>>,
    /// For an object borrowed from a plug-in's host: runs on drop, to order the host's later
    /// commands after those that use the object.
    pub(super) lender: Option<Box<Lender>>,
}

pub(crate) type Lender = dyn Fn(&Tracker) + Send + Sync + UnwindSafe + RefUnwindSafe;

impl Allocation {
    pub(super) fn new(context: &Context, handle: Handle) -> Self {
        Self {
            handle,
            tracker: Tracker::new(context),
            sub_buffers: SubBuffers::default(),
            size: 0,
            pool: None,
            lender: None,
        }
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        if let Some(lender) = &self.lender {
            lender(&self.tracker);
        }
        let sub_buffers = mem::take(&mut self.sub_buffers);
        if let Some(shelf) = self.pool.take().and_then(|shelf| shelf.upgrade())
            // The tracker goes to the pool too, so the next owner's commands wait for those still
            // queued.
            && let Some(tracker) = self.tracker.take_for_reuse()
        {
            let (handle, size, pool) = (self.handle, self.size, None);
            sub_buffers.release_idle(&tracker);
            return shelf.put(
                size,
                Self {
                    handle,
                    tracker,
                    sub_buffers,
                    size,
                    pool,
                    lender: None,
                },
            );
        }
        if self.size > 0 {
            log_failure(self.tracker.count_dropped(self.size));
        }
        sub_buffers.release_with(self.handle, &self.tracker);
    }
}

/// One reference to a sub-buffer of an allocation, or to an image over it.
pub(super) struct View {
    pub(super) handle: Handle,
    allocation: Arc<Allocation>,
    /// Its number among the allocation's [`SubBuffers`], if it is one of them.
    number: Option<u64>,
}

impl View {
    pub(super) fn plain(allocation: &Arc<Allocation>, handle: Handle) -> Self {
        let (allocation, number) = (Arc::clone(allocation), None);
        Self {
            handle,
            allocation,
            number,
        }
    }

    /// # Safety
    ///
    /// The allocation is a buffer, and `bytes` lie within it.
    #[inline]
    pub(super) unsafe fn sub_buffer(
        allocation: &Arc<Allocation>,
        bytes: Range<usize>,
    ) -> Result<Self> {
        let Allocation {
            handle,
            tracker,
            sub_buffers,
            ..
        } = &**allocation;
        // SAFETY: the caller's promise.
        let (handle, number) = unsafe { sub_buffers.create(*handle, tracker, bytes)? };
        let (allocation, number) = (Arc::clone(allocation), Some(number));
        Ok(Self {
            handle,
            allocation,
            number,
        })
    }
}

impl Drop for View {
    fn drop(&mut self) {
        let Allocation {
            tracker,
            sub_buffers,
            ..
        } = &*self.allocation;
        let Some(number) = self.number else {
            return release(tracker.context.gate(), self.handle);
        };
        if sub_buffers.give_up(tracker, self.handle, number) {
            (tracker.context).defer(Box::new(Arc::downgrade(&self.allocation)));
        }
    }
}

/// Retries the release of sub-buffers that were busy when they were dropped.
impl DeferredRelease for Weak<Allocation> {
    fn try_release(&mut self, _: &Gate, _: bool) -> bool {
        (self.upgrade()).is_none_or(|owner| owner.sub_buffers.release_idle(&owner.tracker))
    }
}
