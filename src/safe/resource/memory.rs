//! What buffers, images and pipes have in common.

use std::ptr;
use std::sync::Arc;

use super::allocation::{Allocation, View};
use super::{MemoryFlags, MemoryKind, Mode, Shelf, Tracker, Use, wait_for_dropped_memory};
use crate::raw::{self, cl_mem_flags};
use crate::safe::Context;
use crate::safe::driver::{Handle, create, unique_id};
use crate::safe::error::{Result, error};
use crate::safe::info::{info_funcs, info_source, info_walk};

/// Allocating first tries the context's deferred releases, and stops after this many that are still
/// busy.
const FEW: usize = 8;

/// The memory object behind a buffer, an image or a pipe, for queries.
#[doc(alias = "cl_mem")]
#[doc(alias = "clGetMemObjectInfo")]
pub struct Memory {
    /// The view's handle, or else the allocation's.
    pub(crate) handle: Handle,
    /// A unique id, by which a kernel detects that its argument has changed.
    pub(crate) id: u64,
    view: Option<Arc<View>>,
    pub(super) allocation: Arc<Allocation>,
    /// Where a view begins in the allocation, in bytes.
    pub(crate) start: usize,
}

/// A view is released before its allocation.
impl Drop for Memory {
    fn drop(&mut self) {
        self.view = None;
    }
}

impl Memory {
    /// Takes over one reference to an object of `context` that is not used in any other way.
    #[inline]
    pub(crate) fn adopt(context: &Context, handle: Handle) -> Self {
        Self::of(Allocation::new(context, handle))
    }

    /// As [`Memory::adopt`], for `size` bytes that this crate has allocated.
    pub(crate) fn allocated(context: &Context, handle: Handle, size: usize) -> Self {
        let mut allocation = Allocation::new(context, handle);
        allocation.size = size;
        Self::of(allocation)
    }

    #[inline(never)]
    pub(crate) fn of(allocation: Allocation) -> Self {
        Self {
            handle: allocation.handle,
            id: unique_id(),
            view: None,
            allocation: Arc::new(allocation),
            start: 0,
        }
    }

    /// Makes the buffer return to `shelf`, and not be released, when its last owner is dropped.
    /// This crate must have allocated it, and it must have no other owner yet.
    #[inline]
    pub(crate) fn returning_to(mut self, shelf: &Arc<Shelf<Allocation>>) -> Self {
        if let Some(allocation) = Arc::get_mut(&mut self.allocation) {
            allocation.pool = Some(Arc::downgrade(shelf));
        }
        self
    }

    /// Makes a buffer whose contents are unspecified. `flags` must not need a host pointer.
    pub(crate) fn allocate(context: &Context, flags: cl_mem_flags, size: usize) -> Result<Self> {
        // SAFETY: there is no host pointer.
        unsafe { Self::create(context, flags, size, ptr::null()) }
    }

    /// Makes a buffer that holds a copy of `bytes`, without a queue.
    pub(crate) fn copy_of(context: &Context, flags: cl_mem_flags, bytes: &[u8]) -> Result<Self> {
        if bytes.is_empty() {
            return Self::allocate(context, flags, 0);
        }
        // SAFETY: the driver reads the slice, and only during the call.
        unsafe {
            Self::create(
                context,
                flags | raw::CL_MEM_COPY_HOST_PTR,
                bytes.len(),
                bytes.as_ptr(),
            )
        }
    }

    /// # Safety
    ///
    /// `host` is the pointer that `flags` require: NULL, or one to `size` readable bytes. If it is
    /// not NULL, `size` is not 0.
    unsafe fn create(
        context: &Context,
        flags: cl_mem_flags,
        size: usize,
        host: *const u8,
    ) -> Result<Self> {
        wait_for_dropped_memory(context)?;
        context.release_deferred(FEW);
        // OpenCL has no empty buffers, so one byte stands in.
        let (size, host) = (size.max(1), host.cast_mut().cast());
        let flags = flags | context.eager_flags();
        // SAFETY: the context is alive, and the caller vouches for `host`.
        let create = |()| unsafe {
            create!(
                context.gate(),
                clCreateBuffer(context.as_raw(), flags, size, host)
            )
        };
        match context.check_room(size).and_then(create) {
            Ok(handle) => Ok(Self::allocated(context, Handle(handle), size)),
            Err(error) => Err(explain_failed_allocation(context, size, error)),
        }
    }

    /// Takes over one reference to a view of this object, which starts `offset` bytes into it.
    #[inline]
    pub(crate) fn adopt_view(&mut self, handle: Handle, offset: usize) -> Self {
        self.with_view(View::plain(&self.allocation, handle), offset)
    }

    #[inline]
    fn with_view(&self, view: View, offset: usize) -> Self {
        let mut shared = self.share();
        shared.handle = view.handle;
        shared.view = Some(Arc::new(view));
        shared.start += offset;
        shared
    }

    /// Makes a second owner of this object. No other thread may be enqueuing a command on it, which
    /// a mutable borrow of the first owner ensures.
    pub(crate) fn share(&self) -> Self {
        self.tracker().alias();
        Self {
            id: unique_id(),
            view: self.view.clone(),
            allocation: Arc::clone(&self.allocation),
            ..*self
        }
    }

    /// Makes a sub-buffer of a range within this buffer. It inherits the flags.
    #[inline]
    pub(crate) fn sub_buffer(&mut self, offset: usize, size: usize) -> Result<Self> {
        let context = self.context();
        if size == 0 {
            return Self::allocate(context, raw::CL_MEM_READ_WRITE, 0);
        }
        // Sub-buffers do not nest, so each is made from the allocation (§5.2.1).
        let origin = self.start + offset;
        for device in context.devices() {
            let alignment = (device.mem_base_addr_align()? as usize / 8).max(1);
            if !origin.is_multiple_of(alignment) {
                return Err(error!(
                    InvalidInput,
                    "a sub-buffer on {:?} must start at a multiple of {alignment} bytes, not at {origin}",
                    device.gate().name
                ));
            }
        }
        // Leave the fast path before making the sub-buffer, so that every command on the allocation
        // takes the tracker's lock.
        self.tracker().alias();
        // SAFETY: the range lies within this buffer, and so within the allocation.
        let view = unsafe { View::sub_buffer(&self.allocation, origin..origin + size)? };
        Ok(self.with_view(view, offset))
    }

    /// Marks the memory as held by another API. No command may have been enqueued on it yet.
    #[cfg(feature = "sharing")]
    pub(crate) fn share_through(&self, handover: super::Handover) -> Result<()> {
        self.tracker().lock()?.record.sharing = Some(super::sharing::Sharing::new(handover));
        Ok(())
    }

    /// The functions that acquire and release the memory, if it is shared with another API.
    #[cfg(feature = "sharing")]
    pub(crate) fn handover(&self) -> Result<Option<super::Handover>> {
        let record = self.tracker().lock()?.record;
        Ok(record.sharing.as_ref().map(|sharing| sharing.handover))
    }

    /// The allocation's own handle.
    #[inline]
    pub(crate) fn whole(&self) -> Handle {
        self.allocation.handle
    }

    /// The bytes of the allocation that this buffer covers. The range has at least `least` bytes,
    /// whatever size the driver reports.
    #[inline]
    pub(crate) fn bytes(&self, least: usize) -> Result<std::ops::Range<usize>> {
        Ok(match self.view {
            Some(_) => self.start..self.start.saturating_add(self.size()?.max(least)),
            None => super::Claim::ALL_BYTES,
        })
    }

    /// The context that the memory belongs to.
    #[inline]
    #[doc(alias = "CL_MEM_CONTEXT")]
    pub fn context(&self) -> &Context {
        &self.tracker().context
    }

    #[inline]
    pub(crate) fn tracker(&self) -> &Tracker {
        &self.allocation.tracker
    }

    #[inline]
    pub(crate) fn used(&self, mode: Mode) -> Use<'_> {
        Use {
            tracker: self.tracker(),
            mode,
        }
    }
}

info_source!(
    Memory,
    |this| this.context().gate(),
    clGetMemObjectInfo(this.handle.0)
);
info_walk!(Memory: QUERIES);
info_funcs! {
    impl Memory as QUERIES;

    /// The kind of object.
    pub fn kind -> MemoryKind = CL_MEM_TYPE;
    /// The flags that it was created with.
    pub fn flags -> MemoryFlags = CL_MEM_FLAGS;
    /// Its size in bytes. For an empty or a pooled buffer, this can be more than its elements take.
    pub fn size -> usize = CL_MEM_SIZE;
    /// Where a sub-buffer starts in its allocation, in bytes.
    pub fn offset -> usize = CL_MEM_OFFSET, since 1.1;
    /// The number of its current mappings, which is useful only for debugging.
    pub fn map_count -> u32 = CL_MEM_MAP_COUNT;
    /// The driver's reference count, which is useful only for finding leaks.
    pub fn reference_count -> u32 = CL_MEM_REFERENCE_COUNT;
    /// Whether its storage is shared virtual memory.
    pub fn uses_svm_pointer -> bool = CL_MEM_USES_SVM_POINTER, since 2.0;
    /// The property list that it was created with: keys and values, then a terminating 0.
    pub fn properties -> Vec<u64> = CL_MEM_PROPERTIES, since 3.0;
    fn host_pointer -> Handle = CL_MEM_HOST_PTR;
    fn context_handle -> Handle = CL_MEM_CONTEXT;
    fn parent_handle -> Handle = CL_MEM_ASSOCIATED_MEMOBJECT, since 1.1;
}

/// Adds the size to the error. A size over the device's limit is reported as `OutOfMemory`, since
/// the remedy is the same: ask for less.
#[cold]
#[inline(never)]
fn explain_failed_allocation(context: &Context, size: usize, error: crate::Error) -> crate::Error {
    let limits = context
        .devices()
        .iter()
        .filter_map(|device| device.max_mem_alloc_size().ok());
    // An error without an OpenCL code comes from `check_room`.
    let is_about_size = match error.code() {
        Some(code) => code == raw::CL_INVALID_BUFFER_SIZE,
        None => error.kind() == crate::ErrorKind::OutOfMemory,
    };
    match limits.min() {
        Some(limit) if size as u64 > limit && is_about_size => error
            .with_kind(crate::ErrorKind::OutOfMemory)
            .about(format_args!(
                "a buffer of {size} bytes is over the device's limit of {limit}"
            )),
        _ => error.about(format_args!("a buffer of {size} bytes")),
    }
}
