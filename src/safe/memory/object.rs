//! What buffers, images and pipes have in common.

use std::ops::Range;
use std::sync::{Arc, Weak};
use std::{mem, ptr};

use super::shelf::Shelf;
use super::views::Views;
use crate::raw::{self, cl_mem, cl_mem_flags};
use crate::safe::error::{Result, error, log_failure};
use crate::safe::gate::{call, create};
use crate::safe::handle::Handle;
use crate::safe::info::{flags, info_funcs, info_source, info_walk, open_enum};
use crate::safe::queue::{Mode, Tracker, Use};
use crate::safe::sync::unique_id;
use crate::safe::{Context, process};

/// The memory object behind a buffer, an image or a pipe, for queries.
#[doc(alias = "cl_mem")]
pub struct Memory {
    /// The allocation's own handle, or a view's, of which this owns one reference.
    pub(crate) handle: Handle,
    /// Tells a kernel whether its argument has changed.
    pub(crate) id: u64,
    allocation: Arc<Allocation>,
    /// Where a view begins in the allocation, in bytes.
    start: usize,
}

/// A memory object that is no view of another, and of which this owns one reference.
pub(super) struct Allocation {
    handle: Handle,
    tracker: Tracker,
    views: Views,
    /// The pool that gets it when its last owner is dropped, and its size there.
    pool: Option<(Weak<Shelf<Allocation>>, usize)>,
}

impl Memory {
    /// Takes over one reference to an object of `context` that is not used in any other way.
    pub(crate) fn adopt(context: &Context, handle: Handle) -> Self {
        Self::of(Allocation {
            handle,
            tracker: Tracker::new(context),
            views: Views::default(),
            pool: None,
        })
    }

    pub(super) fn of(allocation: Allocation) -> Self {
        Self {
            handle: allocation.handle,
            id: unique_id(),
            allocation: Arc::new(allocation),
            start: 0,
        }
    }

    /// Sends a buffer of `size` bytes, which has no view yet, to `shelf` instead of releasing it.
    pub(super) fn returning_to(mut self, shelf: &Arc<Shelf<Allocation>>, size: usize) -> Self {
        if let Some(allocation) = Arc::get_mut(&mut self.allocation) {
            allocation.pool = Some((Arc::downgrade(shelf), size));
        }
        self
    }

    /// Makes a buffer whose contents are unspecified. `flags` ask for no host pointer.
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
    /// `host` is what `flags` ask for.
    unsafe fn create(
        context: &Context,
        flags: cl_mem_flags,
        size: usize,
        host: *const u8,
    ) -> Result<Self> {
        // OpenCL has no empty buffers, so one byte stands in.
        let (size, host) = (size.max(1), host.cast_mut().cast());
        // SAFETY: the context is alive, and the caller vouches for `host`.
        let create = |()| unsafe {
            create!(
                context.gate(),
                clCreateBuffer(context.as_raw(), flags, size, host)
            )
        };
        match context.check_room(size).and_then(create) {
            Ok(handle) => Ok(Self::adopt(context, Handle(handle))),
            Err(error) => Err(explain_failed_allocation(context, size, error)),
        }
    }

    /// Takes over one reference to an object whose storage is this one's, from `offset` bytes on.
    pub(crate) fn adopt_view(&mut self, handle: Handle, offset: usize) -> Self {
        self.tracker().alias();
        let allocation = Arc::clone(&self.allocation);
        Self {
            handle,
            id: unique_id(),
            allocation,
            start: self.start + offset,
        }
    }

    /// Makes a second owner of this object.
    pub(super) fn share(&mut self) -> Result<Self> {
        // The allocation's own handle lives as long as any view.
        if self.handle != self.allocation.handle {
            // SAFETY: the object is alive.
            unsafe { call!(self.context().gate(), clRetainMemObject(self.handle.0))? };
        }
        Ok(self.adopt_view(self.handle, 0))
    }

    /// Makes a sub-buffer of a range within this buffer. It inherits the flags.
    pub(super) fn sub_buffer(&mut self, offset: usize, size: usize) -> Result<Self> {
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
        let Allocation {
            handle,
            tracker,
            views,
            ..
        } = &*self.allocation;
        // SAFETY: the allocation is alive, and the range lies within it.
        let view = unsafe { views.create(*handle, tracker, origin..origin + size)? };
        Ok(self.adopt_view(view, offset))
    }

    /// Whether it is a view, or its allocation keeps sub-buffers.
    pub(super) fn involves_views(&self) -> bool {
        self.handle != self.allocation.handle || self.allocation.views.keeps_any()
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

/// Bytes of a buffer, which lie within it.
#[derive(Clone, Copy)]
pub(crate) struct Span<'a> {
    pub(crate) memory: &'a Memory,
    pub(crate) offset: usize,
    pub(crate) size: usize,
}

impl Span<'_> {
    #[inline]
    pub(crate) fn raw(self) -> cl_mem {
        self.memory.handle.0
    }

    /// The allocation's own handle, and the bytes there, through whichever view.
    pub(crate) fn in_allocation(self) -> (cl_mem, Range<usize>) {
        let start = self.memory.start + self.offset;
        (self.memory.allocation.handle.0, start..start + self.size)
    }

    /// At most `size` bytes, from `offset` bytes into the span.
    pub(crate) fn part(self, offset: usize, size: usize) -> Self {
        let offset = offset.min(self.size);
        Self {
            offset: self.offset + offset,
            size: size.min(self.size - offset),
            ..self
        }
    }

    /// Whether the two share a byte, through whichever views.
    pub(crate) fn overlaps(self, other: Span<'_>) -> bool {
        let ((this, a), (that, b)) = (self.in_allocation(), other.in_allocation());
        this == that && ranges_overlap(&a, &b)
    }
}

pub(super) fn ranges_overlap(a: &Range<usize>, b: &Range<usize>) -> bool {
    a.start.max(b.start) < a.end.min(b.end)
}

impl Drop for Memory {
    fn drop(&mut self) {
        if self.handle != self.allocation.handle {
            release(self.context(), self.handle);
        }
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        if let Some((shelf, size)) = self.pool.take()
            && process::refuse_if_forked().is_ok()
            && let Some(shelf) = shelf.upgrade()
            // The tracker goes along, so the next owner's commands wait for those still queued.
            && let Some(tracker) = self.tracker.take_for_reuse()
        {
            let (handle, views, pool) = (self.handle, mem::take(&mut self.views), None);
            return shelf.put(
                size,
                Self {
                    handle,
                    tracker,
                    views,
                    pool,
                },
            );
        }
        self.views.release(&self.tracker);
        release(&self.tracker.context, self.handle);
    }
}

/// Gives up a reference that the caller owns.
pub(super) fn release(context: &Context, handle: Handle) {
    // SAFETY: the caller owns one reference. The driver keeps the object until the commands that
    // use it have ended (§5.5.1).
    log_failure(unsafe { call!(context.gate(), clReleaseMemObject(handle.0)) });
}

open_enum! {
    /// The kind of a memory object.
    #[doc(alias = "cl_mem_object_type")]
    pub struct MemoryKind(u32) {
        /// A buffer.
        BUFFER = CL_MEM_OBJECT_BUFFER;
        /// A one-dimensional image.
        IMAGE_1D = CL_MEM_OBJECT_IMAGE1D;
        /// An array of one-dimensional images.
        IMAGE_1D_ARRAY = CL_MEM_OBJECT_IMAGE1D_ARRAY;
        /// A one-dimensional image over a buffer.
        IMAGE_1D_BUFFER = CL_MEM_OBJECT_IMAGE1D_BUFFER;
        /// A two-dimensional image.
        IMAGE_2D = CL_MEM_OBJECT_IMAGE2D;
        /// An array of two-dimensional images.
        IMAGE_2D_ARRAY = CL_MEM_OBJECT_IMAGE2D_ARRAY;
        /// A three-dimensional image.
        IMAGE_3D = CL_MEM_OBJECT_IMAGE3D;
        /// A pipe.
        PIPE = CL_MEM_OBJECT_PIPE;
    }
}

flags! {
    /// How a memory object was made.
    #[doc(alias = "cl_mem_flags")]
    pub struct MemoryFlags {
        /// Kernels read and write it.
        READ_WRITE = CL_MEM_READ_WRITE;
        /// Kernels only write it.
        WRITE_ONLY = CL_MEM_WRITE_ONLY;
        /// Kernels only read it.
        READ_ONLY = CL_MEM_READ_ONLY;
        /// Its storage is the app's own memory.
        USE_HOST_PTR = CL_MEM_USE_HOST_PTR;
        /// Its storage is host memory of the driver's.
        ALLOC_HOST_PTR = CL_MEM_ALLOC_HOST_PTR;
        /// It began as a copy of the app's memory.
        COPY_HOST_PTR = CL_MEM_COPY_HOST_PTR;
        /// The host only writes it.
        HOST_WRITE_ONLY = CL_MEM_HOST_WRITE_ONLY;
        /// The host only reads it.
        HOST_READ_ONLY = CL_MEM_HOST_READ_ONLY;
        /// The host neither reads nor writes it.
        HOST_NO_ACCESS = CL_MEM_HOST_NO_ACCESS;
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
    /// How it was made.
    pub fn flags -> MemoryFlags = CL_MEM_FLAGS;
    /// Its size in bytes, which for an empty or a pooled buffer is more than its elements take.
    pub fn size -> usize = CL_MEM_SIZE;
    /// Where a sub-buffer starts in its allocation, in bytes.
    pub fn offset -> usize = CL_MEM_OFFSET, since 1.1;
    /// How often it is mapped, which is good only for debugging.
    pub fn map_count -> u32 = CL_MEM_MAP_COUNT;
    /// The driver's count of references, which is good only for finding leaks.
    pub fn reference_count -> u32 = CL_MEM_REFERENCE_COUNT;
    /// Whether its storage is shared virtual memory.
    pub fn uses_svm_pointer -> bool = CL_MEM_USES_SVM_POINTER, since 2.0;
    /// The keys and values that it was made with, and a closing 0.
    pub fn properties -> Vec<u64> = CL_MEM_PROPERTIES, since 3.0;
    fn host_pointer -> Handle = CL_MEM_HOST_PTR;
    fn context_handle -> Handle = CL_MEM_CONTEXT;
    fn parent_handle -> Handle = CL_MEM_ASSOCIATED_MEMOBJECT, since 1.1;
}

/// A size past the limit counts as a lack of memory: the cure for both is to ask for less.
#[cold]
fn explain_failed_allocation(context: &Context, size: usize, error: crate::Error) -> crate::Error {
    let limits = context
        .devices()
        .iter()
        .filter_map(|device| device.max_mem_alloc_size().ok());
    // An error without a code is the refusal of `check_room`.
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
