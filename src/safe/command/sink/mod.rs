//! Where ordered calls go: to the driver's queue, through staging, and into a trace.

mod call;
mod copy;
mod place;
#[cfg(feature = "trace")]
mod recording;
mod staging;

use std::sync::Arc;

pub(super) use self::call::{Call, MapWhat};
pub(super) use self::copy::{HostCopy, Target};
pub(super) use self::place::{BufferAt, ImageAt, RectAt};
#[cfg(feature = "trace")]
pub(crate) use self::recording::{Recorded, Recorder};
use self::staging::Stager;
pub use self::staging::Staging;
use crate::safe::Event;
use crate::safe::error::Result;
use crate::safe::object::{EventArgs, RawQueue};
use crate::safe::resource::TrackedQueue;

/// The inside of a [`Queue`](crate::Queue).
pub(crate) struct Sink {
    pub(crate) queue: Arc<RawQueue>,
    pub(crate) tracked: Arc<TrackedQueue>,
    stager: Stager,
    #[cfg(feature = "trace")]
    pub(crate) recorder: Option<Recorder>,
}

impl Sink {
    pub(crate) fn new(queue: RawQueue, staging: Staging) -> Self {
        let queue = Arc::new(queue);
        Self {
            tracked: TrackedQueue::new(&queue),
            queue,
            stager: Stager::new(staging),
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

    /// Has `enqueue` make one call, and keeps its event if the queue traces.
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
    /// As for [`Call::enqueue`]. A call that blocks is given a place for its event.
    #[inline(always)]
    pub(super) unsafe fn enqueue(&self, call: &Call<'_>, events: EventArgs<'_>) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe {
            match *call {
                Call::Launch(kernel, items) => call::launch(&self.queue, kernel, items, events),
                // A trace would show only one piece of a staged transfer.
                Call::Transfer(copy) if !self.is_tracing() => {
                    self.stager.enqueue(&self.queue, copy, events)
                }
                _ => call.enqueue(&self.queue, events),
            }
        }
    }
}
