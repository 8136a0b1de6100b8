//! Queues that a host has lent. Nothing here waits for the host's work.
//!
//! A plug-in borrows the queue anew for each frame, while its own memory stays. So that trackers see one
//! queue, and not one more for each frame, each borrow resumes the last one's [`TrackedQueue`].

use std::panic::AssertUnwindSafe;
use std::sync::{Arc, Mutex, Weak};

use super::Queue;
use super::abandoned::Abandoned;
use super::handle::Owner;
use crate::raw::{self, cl_command_queue, cl_int, cl_mem};
use crate::safe::command::{Op, Sink};
use crate::safe::driver::{Gate, Handle, call, lock, release};
use crate::safe::error::{Result, log_failure};
use crate::safe::object::{DeferredRelease, EventArgs, RawQueue};
use crate::safe::resource::{TrackedQueue, Tracker, release};
use crate::safe::{Context, Device, Library, Memory, Staging};

/// A queue that trackers still name. That keeps a reference, so its handle is not reused.
struct Loan {
    key: (Library, Handle),
    tracked: Weak<TrackedQueue>,
    owner: Weak<Owner>,
}

static LOANS: Mutex<Vec<Loan>> = Mutex::new(Vec::new());

impl Queue {
    /// Borrows a host application's queue, and finds its context and device. See
    /// [plug-ins](crate::manual::plug_ins).
    ///
    /// The result retains the handles, and releases them again. Unlike other queues, it does not
    /// wait when it is dropped, and it does not [stage](Staging) transfers. It uses the library
    /// from [`Library::load`], which prefers one that the host application has linked.
    ///
    /// # Safety
    ///
    /// `raw` is NULL, which is an error, or a live host-side (not on-device) queue that this
    /// library can reach. Any ICD loader can reach the queues of installed drivers.
    #[inline]
    pub unsafe fn borrow_raw(raw: cl_command_queue) -> Result<Self> {
        // SAFETY: the caller's promise.
        unsafe { Self::borrow_raw_in(&Library::load()?, raw) }
    }

    /// As [`Queue::borrow_raw`], for a host application that specifies its OpenCL library.
    ///
    /// # Safety
    ///
    /// `raw` is NULL, which is an error, or a live host-side queue of `library`.
    #[inline]
    pub unsafe fn borrow_raw_in(library: &Library, raw: cl_command_queue) -> Result<Self> {
        let (key, mut loans) = ((*library, Handle::given(raw)?), lock(&LOANS)?);
        loans.retain(|loan| loan.tracked.strong_count() > 0);
        let place = loans.iter().position(|loan| loan.key == key);
        if let Some(owner) = place.and_then(|place| loans[place].owner.upgrade()) {
            return Ok(Self(owner));
        }
        let tracked = place.and_then(|place| loans.swap_remove(place).tracked.upgrade());
        let sink = match tracked
            .as_ref()
            .map(|it| it.raw())
            .transpose()?
            .flatten()
            .zip(tracked)
        {
            Some((queue, tracked)) => Sink::resume(tracked, queue, Staging::OFF),
            None => {
                loans.iter().for_each(Loan::close_if_deserted);
                // SAFETY: the caller's promise.
                let mut queue = unsafe { retain(library, key.1)? };
                queue.is_borrowed = true;
                Sink::new(queue, Staging::OFF)
            }
        };
        let tracked = Arc::downgrade(&sink.tracked);
        let (abandoned, give_back) = (Abandoned::default(), Some(give_back as fn(&mut Owner)));
        let queue = Self(Arc::new(Owner {
            sink,
            abandoned,
            give_back,
        }));
        let owner = Arc::downgrade(&queue.0);
        loans.push(Loan {
            key,
            tracked,
            owner,
        });
        drop(loans);
        queue.context().release_deferred(usize::MAX);
        Ok(queue)
    }

    /// Retains an object of this context, for `adopt` to take over unless it fails. That is given the way
    /// to make an allocation that follows this queue's work, and which the queue follows once dropped.
    ///
    /// # Safety
    ///
    /// `raw` is a live memory object.
    pub(crate) unsafe fn borrow_memory<R>(
        &self,
        raw: cl_mem,
        adopt: impl FnOnce(&dyn Fn(Handle) -> Memory) -> Result<R>,
    ) -> Result<R> {
        let context = self.context();
        // SAFETY: the caller's promise.
        unsafe { call!(context.gate(), clRetainMemObject(raw))? };
        let lend = |whole| {
            let queue = AssertUnwindSafe(self.clone());
            let lender = Box::new(move |tracker: &Tracker| Self::follow(&queue, tracker));
            Memory::lent(context, whole, &self.sink().tracked, lender)
        };
        adopt(&lend).inspect_err(|_| release(context.gate(), Handle(raw)))
    }

    /// Puts this queue's later commands, which may be the host's, behind all that use an allocation.
    #[inline]
    fn follow(&self, tracker: &Tracker) {
        if !tracker.is_used_only_by(&self.sink().tracked) {
            log_failure(self.submit(&Op::Join(tracker)));
        }
    }
}

/// # Safety
///
/// `handle` is a live host queue of `library`.
#[inline]
unsafe fn retain(library: &Library, handle: Handle) -> Result<RawQueue> {
    // SAFETY: a queue keeps its context and its device alive, and the new reference is ours.
    unsafe {
        let (context, device) = Queue::locate(library.baseline(), handle)?;
        let context = Context::borrow(Device::platform_of(library, device)?, context)?;
        let gate = context.gate();
        call!(gate, clRetainCommandQueue(handle.0))?;
        Queue::adopt(&context, handle)
            .inspect_err(|_| release!(gate, clReleaseCommandQueue(handle)))
    }
}

impl Loan {
    /// Lets go of a queue that the host has released, lest a host that makes many fills the trackers.
    #[inline]
    fn close_if_deserted(&self) {
        let Some(tracked) = self
            .tracked
            .upgrade()
            .filter(|_| self.owner.strong_count() == 0)
        else {
            return;
        };
        // SAFETY: the tracked queue holds a reference for as long as it is open.
        let count = |queue: Arc<RawQueue>| unsafe { Queue::references(queue.gate(), queue.handle) };
        if tracked
            .raw()
            .ok()
            .flatten()
            .map(count)
            .is_some_and(|count| matches!(count, Ok(1)))
        {
            log_failure(tracked.close());
        }
    }
}

/// Has what queued commands still need freed later, as the plug-in may never call again.
#[inline]
fn give_back(owner: &mut Owner) {
    log_failure(owner.abandoned.free_in_background());
    log_failure(SamplersInUse::keep(&owner.sink.queue));
}

/// A context releases its samplers last, once its own queues have finished. This stands for a lent one.
struct SamplersInUse {
    /// A bare handle, since an `Event` would keep the context alive.
    marker: Handle,
    samplers: Vec<Handle>,
}

impl SamplersInUse {
    #[inline]
    fn keep(queue: &Arc<RawQueue>) -> Result<()> {
        let samplers = Vec::from_iter(queue.context.samplers()?.iter().map(|kept| kept.handle));
        if !samplers.is_empty() {
            let marker = queue.take_event(|event| {
                queue.enqueue_marker(EventArgs {
                    event,
                    ..EventArgs::NONE
                })
            })?;
            queue.context.defer(Box::new(Self { marker, samplers }));
        }
        Ok(())
    }
}

impl DeferredRelease for SamplersInUse {
    #[inline]
    fn try_release(&mut self, gate: &Gate, forced: bool) -> bool {
        let (marker, mut status) = (self.marker.0, raw::CL_QUEUED as cl_int);
        let (query, size) = (raw::CL_EVENT_COMMAND_EXECUTION_STATUS, size_of::<cl_int>());
        // SAFETY: this owns a reference to the marker, whose status is a `cl_int`. The context has not
        // released its samplers yet.
        unsafe {
            let answer = (&raw mut status).cast();
            log_failure(call!(
                gate,
                clGetEventInfo(marker, query, size, answer, std::ptr::null_mut())
            ));
            if status > 0 && !forced {
                return false;
            }
            // A launch may have yet to read them, so they leak.
            for sampler in self.samplers.iter().filter(|_| status != 0) {
                log_failure(call!(gate, clRetainSampler(sampler.0)));
            }
            release!(gate, clReleaseEvent(self.marker));
        }
        true
    }
}
