//! Lending a memory object's contents to the host.

use std::fmt;
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};
use std::ptr::NonNull;

use bytemuck::Pod;

use super::access::{ReadWrite, Readable};
use super::{BufferSlice, BufferSliceMut};
use crate::safe::Queue;
use crate::safe::command::{MapKind, MapSource};
use crate::safe::error::Result;
use crate::safe::queue::Mapping;
use crate::safe::resource::Span;

impl Queue {
    /// Waits for the commands that write a buffer, and maps it for reading. The returned guard
    /// derefs to a slice.
    ///
    /// Until the guard is dropped, a command that would write any part of the allocation (the
    /// parent buffer and all its sub-buffers) fails with [`Mapped`](crate::ErrorKind::Mapped). Only
    /// sub-buffers that do not overlap this one can still be mapped for writing.
    #[doc(alias = "clEnqueueMapBuffer")]
    pub fn map<'a, T: Pod, H: Readable>(
        &self,
        from: impl Into<BufferSlice<'a, T, H>>,
    ) -> Result<Map<'a, T>> {
        Map::new(self, from.into().span, MapKind::Read)
    }

    /// Waits for the commands that use a buffer, and maps it for reading and writing. The returned
    /// guard derefs to a mutable slice.
    ///
    /// Until the guard is dropped, a command that would use any part of the allocation (the parent
    /// buffer and all its sub-buffers) fails with [`Mapped`](crate::ErrorKind::Mapped). Only
    /// sub-buffers that do not overlap this one can still be mapped, from any thread.
    ///
    /// ```
    /// # let queue = dyncl::Queue::auto()?;
    /// let mut buffer = queue.upload(&[3, 1, 2])?;
    /// let mut elements = queue.map_mut(&mut buffer)?;
    /// elements.sort();
    /// elements.unmap()?;
    /// assert_eq!(*queue.map(&buffer)?, [1, 2, 3]);
    /// # Ok::<(), dyncl::Error>(())
    /// ```
    pub fn map_mut<'a, T: Pod>(
        &self,
        to: impl Into<BufferSliceMut<'a, T, ReadWrite>>,
    ) -> Result<MapMut<'a, T>> {
        Map::new(self, to.into().span, MapKind::Write).map(MapMut)
    }

    /// As [`Queue::map_mut`], but discards the old contents, so that a device with its own memory
    /// copies nothing to the host.
    ///
    /// # Safety
    ///
    /// Each element is written before it is read, and before the guard is dropped.
    #[doc(alias = "CL_MAP_WRITE_INVALIDATE_REGION")]
    pub unsafe fn map_discarding<'a, T: Pod>(
        &self,
        to: impl Into<BufferSliceMut<'a, T, ReadWrite>>,
    ) -> Result<MapMut<'a, T>> {
        Map::new(self, to.into().span, MapKind::Discard).map(MapMut)
    }
}

/// Elements as a slice, from [`Queue::map`] or [`SvmVec::map`](crate::SvmVec::map). Dropping it
/// unmaps them.
pub struct Map<'a, T> {
    /// An empty range is not mapped, as drivers disagree on that.
    mapping: Option<Mapping<'a>>,
    elements: NonNull<[T]>,
    lent: PhantomData<&'a [T]>,
}

/// Elements as a mutable slice, from [`Queue::map_mut`] or
/// [`SvmVec::map_mut`](crate::SvmVec::map_mut). Dropping it unmaps them.
pub struct MapMut<'a, T>(pub(super) Map<'a, T>);

// SAFETY: it lends `&[T]` or `&mut [T]`, and any thread may unmap.
unsafe impl<T: Send + Sync> Send for Map<'_, T> {}
// SAFETY: a shared guard lends only `&[T]`.
unsafe impl<T: Sync> Sync for Map<'_, T> {}

impl<'a, T: Pod> Map<'a, T> {
    fn new(queue: &Queue, span: Span<'a>, kind: MapKind) -> Result<Self> {
        let mapping = Mapping::of_kind(queue, MapSource::Bytes(span), kind)?;
        // SAFETY: the span is what was mapped, and the map has blocked.
        unsafe { Self::lend(mapping, span.size) }
    }

    /// # Safety
    ///
    /// `mapping` is that of `size` bytes of a buffer, and has ended. It is `None` only if `size` is 0.
    pub(super) unsafe fn lend(mut mapping: Option<Mapping<'a>>, size: usize) -> Result<Self> {
        let first = match &mut mapping {
            // SAFETY: the caller's promise.
            Some(mapping) => unsafe { mapping.lend(0, size, align_of::<T>())?.cast() },
            None => NonNull::dangling(),
        };
        let elements = NonNull::slice_from_raw_parts(first, size / size_of::<T>());
        // SAFETY: the elements are the mapped range, and a buffer is initialised.
        Ok(unsafe { Self::of(mapping, elements) })
    }

    /// # Safety
    ///
    /// `elements` are aligned and initialised, and lie in `mapping` unless there are none.
    pub(crate) unsafe fn of(mapping: Option<Mapping<'a>>, elements: NonNull<[T]>) -> Self {
        Self {
            mapping,
            elements,
            lent: PhantomData,
        }
    }

    /// Unmaps as dropping does, but reports a failure instead of logging it.
    #[doc(alias = "clEnqueueUnmapMemObject")]
    pub fn unmap(self) -> Result<()> {
        self.mapping.map_or(Ok(()), Mapping::unmap)
    }
}

impl<'a, T: Pod> MapMut<'a, T> {
    /// # Safety
    ///
    /// As for [`Map::of`], and the mapping is for writing.
    pub(crate) unsafe fn of(mapping: Option<Mapping<'a>>, elements: NonNull<[T]>) -> Self {
        // SAFETY: the caller's promise.
        Self(unsafe { Map::of(mapping, elements) })
    }

    /// Unmaps as dropping does, but reports a failure instead of logging it.
    pub fn unmap(self) -> Result<()> {
        self.0.unmap()
    }
}

impl<T> Deref for Map<'_, T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        // SAFETY: the range is mapped and aligned, any bytes are a `Pod`, and the tracker refuses
        // every write from elsewhere until it is unmapped.
        unsafe { self.elements.as_ref() }
    }
}

impl<T> Deref for MapMut<'_, T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.0
    }
}

impl<T> DerefMut for MapMut<'_, T> {
    fn deref_mut(&mut self) -> &mut [T] {
        // SAFETY: as in `Map::deref`; it is mapped for writing, so every other use is refused.
        unsafe { self.0.elements.as_mut() }
    }
}

impl<T: fmt::Debug> fmt::Debug for Map<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(&**self, f)
    }
}

impl<T: fmt::Debug> fmt::Debug for MapMut<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}
