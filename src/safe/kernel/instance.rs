//! Releasing a kernel's instance, which on some drivers must outlive its launches.

use std::mem;
use std::sync::{Arc, Weak};

use super::Kernel;
use crate::safe::Event;
use crate::safe::driver::{Gate, Handle, Quirk, lock, release};
use crate::safe::error::{Result, log_failure};
use crate::safe::object::DeferredRelease;
use crate::safe::resource::{KeptEvent, TrackedQueue};

impl Kernel {
    /// Notes the queue of a launch, for [`Quirk::ReadsReleasedKernels`].
    #[inline(always)]
    pub(super) fn note_launch(&mut self, queue: &Arc<TrackedQueue>) {
        if self.last_queue != Arc::as_ptr(queue).addr() {
            self.note_other_queue(queue);
        }
    }

    #[inline(never)]
    fn note_other_queue(&mut self, queue: &Arc<TrackedQueue>) {
        let is_known = |known: &Weak<_>| known.as_ptr() == Arc::as_ptr(queue);
        if self.context().has(Quirk::ReadsReleasedKernels) && !self.queues.iter().any(is_known) {
            self.queues.retain(|known| known.strong_count() > 0);
            self.queues.push(Arc::downgrade(queue));
        }
        self.last_queue = Arc::as_ptr(queue).addr();
    }

    /// Releases the bound instance in favour of `next`. The first stays, as `as_raw` gives it out.
    pub(super) fn rebind(&mut self, next: Handle) {
        let spent = mem::replace(&mut self.bound, next);
        if spent != self.handle {
            // SAFETY: this owned one reference.
            log_failure(unsafe { self.release_after_launches(spent) });
        }
    }

    /// Does not wait. After an error the instance is leaked.
    ///
    /// # Safety
    ///
    /// The caller owns a reference to `instance`, which is one of this kernel's.
    unsafe fn release_after_launches(&self, instance: Handle) -> Result<()> {
        let mut ends = Vec::new();
        for queue in self.queues.iter().filter_map(Weak::upgrade) {
            ends.extend(queue.end_of_work()?);
        }
        let (context, mut spent) = (self.context(), Spent { instance, ends });
        if !spent.try_release(context.gate(), false) {
            context.release_deferred(1);
            context.defer(Box::new(spent));
        }
        Ok(())
    }
}

impl Drop for Kernel {
    fn drop(&mut self) {
        self.rebind(self.handle);
        // SAFETY: this owns one reference.
        log_failure(unsafe { self.release_after_launches(self.handle) });
    }
}

/// One reference to an instance, and markers behind its launches.
struct Spent {
    instance: Handle,
    ends: Vec<Arc<KeptEvent>>,
}

impl DeferredRelease for Spent {
    fn try_release(&mut self, gate: &Gate, forced: bool) -> bool {
        let is_over = |end: &Arc<KeptEvent>| {
            lock(end).is_ok_and(|marker| marker.as_ref().is_none_or(Event::is_over))
        };
        let is_free = forced || self.ends.iter().all(is_over);
        if is_free {
            // SAFETY: this owns the reference, and is dropped now. The launches have ended, or the
            // driver keeps the kernel until they have.
            unsafe { release!(gate, clReleaseKernel(self.instance)) };
        }
        is_free
    }
}
