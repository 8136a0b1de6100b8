//! Memory objects that other code made.

use super::raw_memory::ask;
use super::{Memory, MemoryKind};
use crate::raw;
use crate::safe::Context;
use crate::safe::driver::{Handle, call};
use crate::safe::error::{Result, error};

impl Memory {
    /// Checks that an object belongs to `context`, is of this `kind`, and allows kernels the access
    /// that the flags `access` describe. Returns its size in bytes.
    ///
    /// # Safety
    ///
    /// `handle` is a live memory object of the context's library.
    #[inline]
    pub(crate) unsafe fn inspect(
        context: &Context,
        handle: Handle,
        kind: MemoryKind,
        access: raw::cl_mem_flags,
    ) -> Result<usize> {
        let gate = context.gate();
        // SAFETY: the object is alive, and each query has that type.
        let (owner, found, flags, size): (Handle, MemoryKind, u64, usize) = unsafe {
            (
                ask(gate, handle, raw::CL_MEM_CONTEXT)?,
                ask(gate, handle, raw::CL_MEM_TYPE)?,
                ask(gate, handle, raw::CL_MEM_FLAGS)?,
                ask(gate, handle, raw::CL_MEM_SIZE)?,
            )
        };
        if owner.0 != context.as_raw() {
            return Err(error!(
                InvalidInput,
                "the object belongs to another context"
            ));
        }
        if found != kind {
            return Err(error!(
                InvalidInput,
                "the object is of the kind {found:?}, not {kind:?}"
            ));
        }
        let (verb, marker) =
            match flags & (raw::CL_MEM_READ_ONLY | raw::CL_MEM_WRITE_ONLY) & !access {
                0 => return Ok(size),
                raw::CL_MEM_READ_ONLY => ("read", "ReadOnly"),
                _ => ("write", "WriteOnly"),
            };
        Err(error!(
            InvalidInput,
            "kernels may only {verb} the object, so its type needs `access::{marker}`"
        ))
    }

    /// Takes over one reference to a buffer of at least `size` bytes. After an error, the caller
    /// still owns that reference. A sub-buffer becomes a view of its parent, since further
    /// sub-buffers must be made from the parent.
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
        // SAFETY: the buffer is alive, and its size is a `size_t`.
        let room: usize = unsafe { ask(context.gate(), handle, raw::CL_MEM_SIZE)? };
        if room < size {
            return Err(error!(
                InvalidInput,
                "the buffer has {room} bytes, but the elements take {size}"
            ));
        }
        // SAFETY: the caller's promise.
        unsafe { Self::adopt_buffer_as(context, handle, |whole| Self::adopt(context, whole)) }
    }

    /// As [`Memory::adopt_buffer`], where `adopt` takes over one reference to the allocation.
    ///
    /// # Safety
    ///
    /// `handle` is a live buffer of `context`.
    pub(crate) unsafe fn adopt_buffer_as(
        context: &Context,
        handle: Handle,
        adopt: impl FnOnce(Handle) -> Self,
    ) -> Result<Self> {
        let gate = context.gate();
        // SAFETY: the buffer is alive, and each query has that type.
        let (parent, offset): (Handle, usize) = unsafe {
            (
                ask(gate, handle, raw::CL_MEM_ASSOCIATED_MEMOBJECT)?,
                ask(gate, handle, raw::CL_MEM_OFFSET)?,
            )
        };
        if parent == Handle::NULL {
            return Ok(adopt(handle));
        }
        // SAFETY: a sub-buffer keeps its parent alive.
        unsafe { call!(gate, clRetainMemObject(parent.0))? };
        Ok(adopt(parent).adopt_view(handle, offset))
    }
}
