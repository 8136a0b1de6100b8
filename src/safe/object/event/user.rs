//! Events that the host ends.

use super::Event;
use crate::raw::{self, cl_int};
use crate::safe::driver::{call, create};
use crate::safe::error::{Result, log_failure};
use crate::safe::object::Context;

/// An event that holds commands back until the host calls [`complete`](Self::complete) or
/// [`fail`](Self::fail). Dropping it has the effect of `fail`.
#[derive(Debug)]
pub struct UserEvent {
    event: Event,
    ended: bool,
}

impl UserEvent {
    /// Makes an event that has not ended.
    ///
    /// # Safety
    ///
    /// From the first command that waits for the event until the event has ended, no other OpenCL
    /// object may be released (OpenCL specification, §5.11.1). So drop no object of this crate in
    /// that time, the events of commands included, and make no blocking call on anything that waits
    /// for the event. The event must be ended or dropped, not forgotten.
    ///
    /// After a failed event, drivers no longer keep commands in order. So if this event fails,
    /// finish every queue that uses the waiting commands' memory before a kernel uses that memory
    /// again.
    #[doc(alias = "clCreateUserEvent")]
    #[inline]
    pub unsafe fn new(context: &Context) -> Result<Self> {
        // SAFETY: the context is alive, and the new event's reference is ours to hand over.
        let event = unsafe {
            Event::from_raw(
                context,
                create!(context.gate(), clCreateUserEvent(context.as_raw()))?,
            )?
        };
        Ok(Self {
            event,
            ended: false,
        })
    }

    /// The event, to wait for.
    pub fn event(&self) -> &Event {
        &self.event
    }

    /// Lets the commands that wait for the event run.
    #[doc(alias = "clSetUserEventStatus")]
    #[inline]
    pub fn complete(mut self) -> Result<()> {
        self.end(raw::CL_COMPLETE)
    }

    /// Makes the commands that wait for the event fail. The driver may also make their queues
    /// unusable.
    #[inline]
    pub fn fail(mut self) -> Result<()> {
        self.end(raw::CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST)
    }

    #[inline]
    fn end(&mut self, status: cl_int) -> Result<()> {
        let gate = self.event.context().gate();
        if status != raw::CL_COMPLETE {
            self.event.context().note_failure();
        }
        // SAFETY: it is a live user event, and has no status yet.
        unsafe { call!(gate, clSetUserEventStatus(self.event.as_raw(), status))? };
        self.ended = true;
        Ok(())
    }
}

impl AsRef<Event> for UserEvent {
    fn as_ref(&self) -> &Event {
        &self.event
    }
}

impl Drop for UserEvent {
    #[inline]
    fn drop(&mut self) {
        if !self.ended {
            log_failure(self.end(raw::CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST));
        }
    }
}
