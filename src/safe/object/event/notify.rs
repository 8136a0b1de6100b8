//! Learning that a command has ended without blocking: callbacks and futures.

use std::ffi::c_void;
use std::pin::Pin;
use std::sync::{Arc, Mutex};
use std::task::{Context, Poll, Waker};
use std::{mem, ptr};

use super::Event;
use crate::raw::{CL_COMPLETE, cl_event, cl_int};
use crate::safe::driver::{Quirk, call, lock};
use crate::safe::error::{Result, log_failure};
use crate::safe::object::event_thread::{self, Watch};

impl Event {
    /// Calls `callback` with what [`Event::wait`] would return, once the command has ended.
    ///
    /// All callbacks run on one thread of this crate's, never on a driver's. One that blocks
    /// delays the others and every future. One that panics harms nothing else.
    ///
    /// A callback that owns a clone of the queue keeps the last drop from waiting for its work, and
    /// some drivers crash at exit with work in flight. So [`finish`](crate::Queue::finish) it first.
    #[doc(alias = "clSetEventCallback")]
    pub fn on_complete(&self, callback: impl FnOnce(Result<()>) + Send + 'static) -> Result<()> {
        self.flush()?;
        self.watch(Box::new(callback))
    }

    fn watch(&self, callback: Callback) -> Result<()> {
        let id = event_thread::watch(Box::new(Completion {
            event: self.clone(),
            outcome: None,
            callback,
        }))?;
        // Nothing shows when such a driver has let go of an event, so holding it longer is no cure.
        if self.context().has(Quirk::CallbacksDeadlock) {
            return Ok(());
        }
        let (gate, id) = (self.context().gate(), ptr::without_provenance_mut(id));
        // SAFETY: the event is alive. The data is a number, so it is valid however late or often
        // the driver calls back.
        let set = unsafe {
            call!(
                gate,
                clSetEventCallback(self.as_raw(), CL_COMPLETE, Some(nudge), id)
            )
        };
        if let Err(error) = set {
            log::debug!("polling an event, because {error}");
        }
        Ok(())
    }
}

/// The status is ignored, because drivers report success for failed commands.
extern "system" fn nudge(_event: cl_event, _status: cl_int, id: *mut c_void) {
    event_thread::nudge(id.addr());
}

type Callback = Box<dyn FnOnce(Result<()>) + Send>;

struct Completion {
    event: Event,
    outcome: Option<Result<()>>,
    callback: Callback,
}

impl Watch for Completion {
    fn is_ready(&mut self) -> bool {
        if self.event.context().has(Quirk::FlushBlocks) {
            // The first one may have been left out.
            log_failure(self.event.flush());
        }
        self.outcome = self.event.outcome().map(|waited| self.event.report(waited));
        self.outcome.is_some()
    }

    fn run(self: Box<Self>) {
        let Self {
            event,
            outcome,
            callback,
        } = *self;
        // First, as the callback may let the process exit, and the driver shut down.
        drop(event);
        if let Some(outcome) = outcome {
            callback(outcome);
        }
    }
}

/// Awaits an [`Event`], on any executor. Dropping it does not affect the command.
#[derive(Debug)]
#[must_use = "a future does nothing unless it is awaited"]
pub struct EventFuture {
    event: Event,
    /// Shared with the event thread from the first poll that has to wait.
    progress: Option<Arc<Mutex<Progress>>>,
}

#[derive(Debug)]
enum Progress {
    Waiting(Waker),
    Ended(Result<()>),
}

impl EventFuture {
    fn first_poll(&mut self, waker: &Waker) -> Result<Poll<()>> {
        self.event.flush()?;
        if let Some(outcome) = self.event.outcome() {
            return self.event.report(outcome).map(Poll::Ready);
        }
        let progress = Arc::new(Mutex::new(Progress::Waiting(waker.clone())));
        let shared = Arc::downgrade(&progress);
        self.event.watch(Box::new(move |outcome| {
            let Some(progress) = shared.upgrade() else {
                return;
            };
            let ended = Progress::Ended(outcome);
            let before = lock(&progress).map(|mut progress| mem::replace(&mut *progress, ended));
            if let Ok(Progress::Waiting(waker)) = before {
                waker.wake();
            }
        }))?;
        self.progress = Some(progress);
        Ok(Poll::Pending)
    }
}

impl Future for EventFuture {
    type Output = Result<()>;

    fn poll(mut self: Pin<&mut Self>, task: &mut Context<'_>) -> Poll<Result<()>> {
        let Some(progress) = &self.progress else {
            return self.first_poll(task.waker())?.map(Ok);
        };
        match &mut *lock(progress)? {
            Progress::Ended(outcome) => Poll::Ready(outcome.clone()),
            Progress::Waiting(waker) => {
                waker.clone_from(task.waker());
                Poll::Pending
            }
        }
    }
}

impl IntoFuture for Event {
    type Output = Result<()>;
    type IntoFuture = EventFuture;

    fn into_future(self) -> EventFuture {
        EventFuture {
            event: self,
            progress: None,
        }
    }
}

impl IntoFuture for &Event {
    type Output = Result<()>;
    type IntoFuture = EventFuture;

    fn into_future(self) -> EventFuture {
        self.clone().into_future()
    }
}
