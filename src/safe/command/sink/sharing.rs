//! The calls that hand memory and signals between OpenCL and another API.

use std::ptr;

use crate::raw::{clEnqueueAcquireGLObjects_fn, clEnqueueWaitSemaphoresKHR_fn};
use crate::safe::driver::{Handle, HandleList, call_driver};
use crate::safe::error::Result;
use crate::safe::object::{EventArgs, RawQueue};

/// Each variant holds the name and the pointer of the extension function to call.
#[derive(Clone, Copy)]
pub(crate) enum SharingCall<'a> {
    /// An acquire or a release.
    Objects((&'static str, clEnqueueAcquireGLObjects_fn), HandleList<'a>),
    /// A wait or a signal.
    Semaphore((&'static str, clEnqueueWaitSemaphoresKHR_fn), Handle),
}

impl SharingCall<'_> {
    /// # Safety
    ///
    /// The objects are alive and of the queue's context, and the function is the one for them.
    pub(super) unsafe fn enqueue(self, queue: &RawQueue, events: EventArgs<'_>) -> Result<()> {
        let (on, count, list) = (queue.handle.0, events.wait.count(), events.wait.as_ptr());
        // SAFETY: the caller's promise. A binary semaphore has no payload.
        unsafe {
            match self {
                Self::Objects((name, function), objects) => call_driver(queue.gate(), name, || {
                    function(
                        on,
                        objects.count(),
                        objects.as_ptr(),
                        count,
                        list,
                        events.event,
                    )
                }),
                Self::Semaphore((name, function), semaphore) => {
                    call_driver(queue.gate(), name, || {
                        function(on, 1, &semaphore.0, ptr::null(), count, list, events.event)
                    })
                }
            }
        }
    }
}
