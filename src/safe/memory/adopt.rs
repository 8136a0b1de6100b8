//! Buffers that other code made.

use super::Memory;
use super::object::queries;
use crate::safe::Context;
use crate::safe::error::{Result, error};
use crate::safe::gate::call;
use crate::safe::handle::Handle;
use crate::safe::info::{self, info_source};

/// A live memory object that no [`Memory`] stands for.
pub(super) struct Foreign<'a>(pub(super) &'a Context, pub(super) Handle);

info_source!(
    Foreign<'_>,
    |this| this.0.gate(),
    clGetMemObjectInfo(this.1.0)
);

impl Memory {
    /// Takes over one reference to a buffer of at least `size` bytes, unless it fails. A sub-buffer
    /// becomes a view of its parent, from which further sub-buffers must be made.
    ///
    /// # Safety
    ///
    /// `handle` is a live buffer of `context`, whose allocation is not used in any other way.
    pub(super) unsafe fn adopt_buffer(
        context: &Context,
        handle: Handle,
        size: usize,
    ) -> Result<Self> {
        let foreign = Foreign(context, handle);
        let room: usize = info::get(&foreign, &queries::size)?;
        if room < size {
            return Err(error!(
                InvalidInput,
                "the buffer has {room} bytes, but the elements take {size}"
            ));
        }
        let parent: Handle = info::get(&foreign, &queries::parent_handle)?;
        if parent == Handle::NULL {
            return Ok(Self::adopt(context, handle));
        }
        let offset = info::get(&foreign, &queries::offset)?;
        // SAFETY: a sub-buffer keeps its parent alive.
        unsafe { call!(context.gate(), clRetainMemObject(parent.0))? };
        Ok(Self::adopt(context, parent).adopt_view(handle, offset))
    }
}
