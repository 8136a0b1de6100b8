//! Memory objects by their bare handles.

use std::ops::Range;

use crate::safe::driver::{Gate, Handle, release};
use crate::safe::error::{Result, error};
use crate::safe::info::{self, Decode, info_source};

/// Calls `clGetMemObjectInfo` on a handle that is not wrapped in a `Memory`.
///
/// # Safety
///
/// The object is alive, and the query answers with a `T`.
pub(super) unsafe fn ask<T: Decode>(gate: &Gate, object: Handle, param: u32) -> Result<T> {
    struct Object<'a>(&'a Gate, Handle);
    info_source!(Object<'_>, |this| this.0, clGetMemObjectInfo(this.1.0));
    // SAFETY: the caller's promise.
    let bytes = unsafe { info::bytes(&Object(gate, object), param, T::WIDTH)? };
    T::decode(&bytes).ok_or_else(|| {
        error!(
            BadAnswer,
            "the answer to query {param:#x} cannot be decoded"
        )
    })
}

/// Gives up a reference that the caller owns.
pub(crate) fn release(gate: &Gate, handle: Handle) {
    // SAFETY: the caller owns one reference. The driver keeps the object until the commands that
    // use it have ended (§5.5.1).
    unsafe { release!(gate, clReleaseMemObject(handle)) };
}

pub(super) fn ranges_overlap(a: &Range<usize>, b: &Range<usize>) -> bool {
    a.start.max(b.start) < a.end.min(b.end)
}
