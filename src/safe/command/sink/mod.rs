//! Where ordered calls go: to the driver's queue, through staging, and into a trace.

mod call;
mod copy;
mod place;
#[cfg(feature = "trace")]
mod recording;
#[cfg(feature = "sharing")]
mod sharing;
mod staging;

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};

use bytemuck::Pod;

pub(super) use self::call::{Call, MapWhat};
pub(super) use self::copy::{HostCopy, Target};
pub(super) use self::place::{BufferAt, ImageAt, RectAt};
#[cfg(feature = "trace")]
pub(crate) use self::recording::{Recorded, Recorder};
#[cfg(feature = "sharing")]
pub(super) use self::sharing::SharingCall;
pub use self::staging::Staging;
use self::staging::{Background, Stager};
use crate::safe::driver::{Quirk, guard_this_thread};
use crate::safe::error::{Result, log_failure};
use crate::safe::object::{EventArgs, RawQueue};
use crate::safe::resource::{TrackedQueue, zeroed_vec};
use crate::safe::{Event, QueueProperties};

/// The state behind a [`Queue`](crate::Queue).
pub(crate) struct Sink {
    pub(crate) queue: Arc<RawQueue>,
    pub(crate) tracked: Arc<TrackedQueue>,
    stager: Arc<Stager>,
    /// Whether the queue has been given a command since the last background transfer began.
    has_new_work: AtomicBool,
    background: OnceLock<Option<Background>>,
    #[cfg(feature = "testing")]
    faults: Option<&'static crate::safe::driver::Faults>,
    #[cfg(feature = "trace")]
    pub(crate) recorder: Option<Recorder>,
}

impl Sink {
    pub(crate) fn new(queue: RawQueue, staging: Staging) -> Self {
        let queue = queue.into_shared();
        Self::resume(TrackedQueue::new(&queue), queue, staging)
    }

    /// A sink for a queue that may already have entries in trackers, such as one that is borrowed
    /// again.
    pub(crate) fn resume(
        tracked: Arc<TrackedQueue>,
        queue: Arc<RawQueue>,
        staging: Staging,
    ) -> Self {
        Self {
            stager: Arc::new(Stager::new(staging, &queue.device)),
            #[cfg(feature = "testing")]
            faults: queue.context.platform().library().faults(),
            tracked,
            queue,
            has_new_work: AtomicBool::new(true),
            background: OnceLock::new(),
            #[cfg(feature = "trace")]
            recorder: None,
        }
    }

    /// Keeps up to `limit` commands for a trace.
    #[cfg(feature = "trace")]
    pub(crate) fn recording(self, limit: Option<usize>) -> Self {
        let recorder = limit.map(Recorder::new);
        Self { recorder, ..self }
    }

    #[inline(always)]
    pub(super) fn is_tracing(&self) -> bool {
        #[cfg(feature = "trace")]
        return self.recorder.is_some();
        #[cfg(not(feature = "trace"))]
        false
    }

    /// Prepares for this thread calling `exit` while the command is in flight.
    #[inline(always)]
    fn guard_exit(&self) {
        if !self.queue.is_borrowed {
            guard_this_thread();
        }
    }

    #[inline]
    fn stages(&self, copy: &HostCopy) -> bool {
        // A trace would show only one piece of a staged transfer.
        !self.is_tracing() && self.stager.takes(copy, &self.queue.context)
    }

    /// If `calls` is a single transfer that can be staged in the background, returns that transfer
    /// and the queue's [`Background`].
    pub(super) fn for_background(&self, calls: &[Call<'_>]) -> Option<(&Background, HostCopy)> {
        let ([Call::Transfer(copy)], queue) = (calls, &self.queue) else {
            return None;
        };
        #[cfg(feature = "testing")]
        if self.faults.is_some() {
            return None;
        }
        let may = !copy.blocks
            && self.stages(copy)
            && !queue.properties.contains(QueueProperties::PROFILING)
            && !queue.is_exposed.load(Ordering::SeqCst)
            // PoCL 7 needs the tracker's lock to be held around every call on a buffer, which the
            // background thread does not do.
            && !queue.context.has(Quirk::FreesBusySubBuffers);
        let background =
            may.then(|| self.background.get_or_init(|| Background::new(queue).ok()))?;
        Some((background.as_ref()?, *copy))
    }

    /// # Safety
    ///
    /// As for [`Background::start`].
    pub(super) unsafe fn start_in(
        &self,
        background: &Background,
        copy: HostCopy,
        after: Vec<Event>,
    ) -> Result<Event> {
        self.guard_exit();
        let marker = background.marker_on(&self.queue, &self.has_new_work)?;
        // SAFETY: the caller's promise.
        unsafe { background.start((&self.queue, &self.stager), marker, copy, after) }
    }

    /// A new vector for a read to fill.
    pub(crate) fn room_for<T: Pod>(&self, len: usize) -> Result<Vec<T>> {
        let mut zeros = zeroed_vec(len)?;
        self.stager.prepare(bytemuck::cast_slice_mut(&mut zeros));
        Ok(zeros)
    }

    /// Blocks until the transfers that are staged in the background have ended.
    pub(crate) fn wait_for_background(&self) -> Result<()> {
        (self.background.get().and_then(Option::as_ref)).map_or(Ok(()), Background::wait)
    }

    /// Waits for all of the queue's work, and drops the trackers' references to the queue.
    pub(crate) fn close(&self) -> Result<()> {
        if let Some(Some(background)) = self.background.get() {
            background.wait()?;
            log_failure(background.tracked.close());
        }
        self.tracked.close()
    }

    /// Runs `enqueue`, which makes one call, and keeps its event if the queue is being traced.
    pub(super) fn recorded(
        &self,
        _name: &str,
        enqueue: &dyn Fn() -> Result<Event>,
    ) -> Result<Event> {
        #[cfg(feature = "trace")]
        if let Some(recorder) = &self.recorder {
            return recorder.record(_name, enqueue);
        }
        enqueue()
    }

    /// # Safety
    ///
    /// As for [`Call::enqueue`]. For a blocking call, `events.event` is not NULL.
    #[inline(always)]
    pub(super) unsafe fn enqueue(&self, call: &Call<'_>, events: EventArgs<'_>) -> Result<()> {
        self.guard_exit();
        // Injected faults spare unmaps, markers and barriers, so that clean-up still works: a
        // driver may abort on freeing a mapped buffer.
        #[cfg(feature = "testing")]
        if let Some(faults) = self.faults
            && !matches!(call, Call::Unmap(_) | Call::Marker | Call::Barrier)
        {
            faults.count_command()?;
        }
        // SAFETY: the caller's promise.
        let enqueued = unsafe {
            match *call {
                Call::Launch(kernel, items) => call::launch(&self.queue, kernel, items, events),
                Call::Transfer(copy) if copy.blocks && self.stages(&copy) => {
                    self.stager.transfer(&self.queue, copy, events)
                }
                _ => call.enqueue(&self.queue, events),
            }
        };
        self.has_new_work.store(true, Ordering::Release);
        enqueued
    }
}
