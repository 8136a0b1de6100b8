//! Getting events from a queue, and waiting for all of its work.

use std::ptr;
use std::sync::Arc;

use super::event::{Event, has_ended};
use super::raw_queue::{EventArgs, RawQueue, enqueue};
use crate::raw::cl_event;
use crate::safe::driver::{Handle, call, has};
use crate::safe::error::{Error, Result, error, log_failure};

impl RawQueue {
    /// Has `enqueue` put a command's event in the place that it is given, and returns that.
    #[inline(never)]
    pub(crate) fn take_event(
        self: &Arc<Self>,
        enqueue: impl FnOnce(*mut cl_event) -> Result<()>,
    ) -> Result<Handle> {
        let mut event = ptr::null_mut();
        enqueue(&mut event)?;
        match event.is_null() {
            true => Err(self.missing_event()),
            false => Ok(Handle(event)),
        }
    }

    #[cold]
    #[inline(never)]
    fn missing_event(&self) -> Error {
        // The caller will take the command for refused, and may free its memory.
        let finished = self.call_finish().err();
        finished.unwrap_or_else(|| {
            error!(
                BadAnswer,
                "the driver took a command, but gave no event for it"
            )
        })
    }

    /// Waits for a command's event, and releases it. The allocation and the counts of an [`Event`]
    /// would add 3% to a small transfer.
    #[inline(never)]
    pub(crate) fn wait_and_release(self: &Arc<Self>, event: Handle) -> Result<()> {
        // SAFETY: the list is this one live event, of which the caller hands over one reference.
        unsafe {
            call!(self.gate(), clWaitForEvents(1, &event.0))
                .map_err(|error| Event::of_command(self, event, 0).explain_failed_wait(error))?;
            log_failure(call!(self.gate(), clReleaseEvent(event.0)));
        }
        Ok(())
    }

    /// An event that ends when all the commands enqueued so far have.
    pub(crate) fn marker(self: &Arc<Self>) -> Result<Event> {
        let event = self.take_event(|event| {
            self.enqueue_marker(EventArgs {
                event,
                ..EventArgs::NONE
            })
        })?;
        Ok(Event::of_command(self, event, 0))
    }

    /// Before OpenCL 1.2, the wait list is ignored, and the marker follows all earlier commands.
    pub(crate) fn enqueue_marker(&self, events: EventArgs<'_>) -> Result<()> {
        // SAFETY: the queue is alive, and the old call gets a place for its event.
        unsafe {
            match has!(self.gate(), clEnqueueMarkerWithWaitList) {
                true => enqueue!(self, events, clEnqueueMarkerWithWaitList()),
                false if events.event.is_null() => Ok(()),
                false => call!(self.gate(), clEnqueueMarker(self.handle.0, events.event)),
            }
        }
    }

    /// Blocks until every command has ended. If [`has_ended`] holds for an error, they have, but
    /// not all did their work.
    ///
    /// It takes both calls. rusticl 22's `clFinish` ignores what was flushed, and PoCL fails a
    /// marker as soon as one command has failed, while others still run.
    pub(crate) fn finish(self: &Arc<Self>) -> Result<()> {
        let failures = self.context.failures().get();
        // Flushed together with the marker, rusticl 22's commands may still show as submitted after it.
        let marker = self.flush().and_then(|()| self.marker());
        let waited = marker
            .as_ref()
            .map_err(Clone::clone)
            .and_then(|marker| marker.flush().and_then(|()| marker.wait_flushed()));
        let finished = self.call_finish();
        let status = || marker.ok()?.status().ok()?.error_code();
        match (waited, finished) {
            (Ok(()), Ok(())) => self.health.recover(failures),
            (Err(error), Ok(())) => return Err(error),
            // rusticl 25 repeats the status of its last command.
            (waited @ Err(_), Err(error)) if has_ended(&waited) && error.code() == status() => {
                return waited;
            }
            (_, Err(error)) => return Err(error),
        }
        Ok(())
    }

    /// As [`RawQueue::finish`], for a caller who asks only whether the commands have ended.
    pub(crate) fn wait_until_idle(self: &Arc<Self>) -> Result<()> {
        let mut finished = self.finish();
        // One call that fails is not yet a reason to leak.
        if !has_ended(&finished) {
            finished = self.finish();
        }
        if has_ended(&finished) {
            Ok(())
        } else {
            finished
        }
    }

    fn call_finish(&self) -> Result<()> {
        // SAFETY: the queue is alive.
        unsafe { call!(self.gate(), clFinish(self.handle.0)) }
    }
}
