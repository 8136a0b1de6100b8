//! Memory that is shared with another API. OpenCL may use it only between an acquire and a release.

use crate::raw::clEnqueueAcquireGLObjects_fn;
use crate::safe::error::{Result, error};

/// One API's functions for acquiring and releasing, each with its name.
#[derive(Clone, Copy)]
pub(crate) struct Handover {
    pub(crate) acquire: (&'static str, clEnqueueAcquireGLObjects_fn),
    pub(crate) release: (&'static str, clEnqueueAcquireGLObjects_fn),
}

impl PartialEq for Handover {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::fn_addr_eq(self.acquire.1, other.acquire.1)
            && std::ptr::fn_addr_eq(self.release.1, other.release.1)
    }
}

pub(super) struct Sharing {
    pub(super) handover: Handover,
    pub(super) is_acquired: bool,
}

impl Sharing {
    pub(super) fn new(handover: Handover) -> Self {
        Self {
            handover,
            is_acquired: false,
        }
    }

    /// Refuses to acquire memory that is already acquired, and any other use of memory that is not.
    pub(super) fn check(&self, acquires: bool) -> Result<()> {
        match (self.is_acquired, acquires) {
            (true, true) => Err(error!(
                InvalidInput,
                "the memory is acquired already; `Queue::release` gives it back"
            )),
            (false, false) => Err(error!(
                InvalidInput,
                "the memory is shared with another API, and is not acquired; call \
                 `Queue::acquire` first"
            )),
            _ => Ok(()),
        }
    }
}
