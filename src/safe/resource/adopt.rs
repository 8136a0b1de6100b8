//! Buffers that other code made.

use super::Memory;
use super::raw_memory::ask;
use crate::raw;
use crate::safe::Context;
use crate::safe::driver::{Handle, call};
use crate::safe::error::{Result, error};

impl Memory {
    /// Takes over one reference to a buffer of at least `size` bytes, unless it fails. A sub-buffer
    /// becomes a view of its parent, from which further sub-buffers must be made.
    ///
    /// # Safety
    ///
    /// `handle` is a live buffer of `context`, whose allocation is not used in any other way.
    #[inline]
    pub(crate) unsafe fn adopt_buffer(
        context: &Context,
        handle: Handle,
        size: usize,
    ) -> Result<Self> {
        let gate = context.gate();
        // SAFETY: the buffer is alive, and each query has that type.
        let (room, parent, offset): (usize, Handle, usize) = unsafe {
            (
                ask(gate, handle, raw::CL_MEM_SIZE)?,
                ask(gate, handle, raw::CL_MEM_ASSOCIATED_MEMOBJECT)?,
                ask(gate, handle, raw::CL_MEM_OFFSET)?,
            )
        };
        if room < size {
            return Err(error!(
                InvalidInput,
                "the buffer has {room} bytes, but the elements take {size}"
            ));
        }
        if parent == Handle::NULL {
            return Ok(Self::adopt(context, handle));
        }
        // SAFETY: a sub-buffer keeps its parent alive.
        unsafe { call!(gate, clRetainMemObject(parent.0))? };
        Ok(Self::adopt(context, parent).adopt_view(handle, offset))
    }
}
