//! Callbacks for the end of a command.

use std::cell::Cell;
use std::ffi::c_void;
use std::ptr;
use std::sync::atomic::Ordering;

use super::Event;
use crate::raw::{CL_COMPLETE, cl_event, cl_int};
use crate::safe::driver::{Quirk, call};
use crate::safe::error::{Result, log_failure};
use crate::safe::object::event_thread::{self, Watch, WatchId};

/// The most calls of `clSetEventCallback` for one event. Further futures and callbacks are polled.
/// A driver's callback cannot be taken back when a future is dropped, and PoCL walks through all
/// of an event's callbacks to add one.
const MAX_DRIVER_CALLBACKS: usize = 64;

thread_local! {
    /// Whether this is the event thread, inside a callback of the app's.
    pub(super) static IN_CALLBACK: Cell<bool> = const { Cell::new(false) };
}

impl Event {
    /// Calls `callback` with what [`Event::wait`] would return, once the command has ended.
    ///
    /// All callbacks run on one thread that belongs to this crate, never on a driver's thread. A
    /// callback that panics affects nothing else. A callback may wait for another event, or block
    /// on an event's future, but that delays all other callbacks and futures. So a callback must
    /// not wait for anything that another callback or future has yet to do.
    #[doc(alias = "clSetEventCallback")]
    pub fn on_complete(&self, callback: impl FnOnce(Result<()>) + Send + 'static) -> Result<()> {
        self.flush()?;
        let callback = |outcome| {
            IN_CALLBACK.set(true);
            callback(outcome);
        };
        self.watch(Box::new(callback)).map(drop)
    }

    #[inline]
    pub(super) fn watch(&self, callback: Callback) -> Result<WatchId> {
        let (event, outcome) = (self.clone(), None);
        let id = event_thread::watch(Box::new(Completion {
            event,
            outcome,
            callback,
        }))?;
        if let Some(work) = &self.0.host_work {
            return work.nudge_at_end(id.place).map(|()| id);
        }
        // Nothing shows when such a driver has let go of an event, so holding it longer is no cure.
        if self.context().has(Quirk::CallbacksDeadlock) {
            return Ok(id);
        }
        if self.0.callbacks_wanted.fetch_add(1, Ordering::Relaxed) >= MAX_DRIVER_CALLBACKS {
            return Ok(id);
        }
        let (gate, place) = (self.context().gate(), ptr::without_provenance_mut(id.place));
        // SAFETY: the event is alive. The data is a number, so it is valid however late or often
        // the driver calls back.
        let set = unsafe {
            call!(
                gate,
                clSetEventCallback(self.handle().0, CL_COMPLETE, Some(nudge), place)
            )
        };
        if let Err(error) = set {
            log::debug!("polling an event, because {error}");
        }
        Ok(id)
    }
}

/// The status is ignored, because drivers report success for failed commands.
extern "system" fn nudge(_event: cl_event, _status: cl_int, place: *mut c_void) {
    event_thread::nudge(place.addr());
}

type Callback = Box<dyn FnOnce(Result<()>) + Send>;

struct Completion {
    event: Event,
    outcome: Option<Result<()>>,
    callback: Callback,
}

impl Watch for Completion {
    #[inline]
    fn is_ready(&mut self) -> bool {
        if self.event.context().has(Quirk::FlushBlocks) {
            // The first one may have been left out.
            log_failure(self.event.flush());
        }
        self.outcome = self.event.outcome().map(|waited| self.event.report(waited));
        self.outcome.is_some()
    }

    #[inline]
    fn run(self: Box<Self>) {
        let Self {
            event,
            outcome,
            callback,
        } = *self;
        IN_CALLBACK.set(false);
        // First, as the callback may let the process exit, and the driver shut down.
        drop(event);
        if let Some(outcome) = outcome {
            callback(outcome);
        }
    }
}
