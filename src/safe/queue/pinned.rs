//! Host memory that devices transfer at full speed.

use std::fmt;
use std::ops::{Deref, DerefMut};
use std::ptr::NonNull;

use bytemuck::Pod;

use super::pending::sealed::Stable;
use super::{HostMemory, Queue};
use crate::safe::driver::Busy;
use crate::safe::error::Result;
use crate::safe::resource::{PinnedBlock, size_of_elements};

/// Elements in pinned (page-locked) host memory, which the device accesses directly, from
/// [`Queue::pinned`].
///
/// It derefs to a slice, so it can be used wherever a slice can, and transfers in its context need
/// no extra copy on the host. Pinning is slow and takes memory that cannot be paged out, so
/// allocate few of these, and reuse them.
///
/// ```
/// # let queue = dyncl::Queue::auto()?;
/// let mut buffer = queue.zeros::<f32>(1 << 20)?;
/// let mut frame = queue.pinned::<f32>(buffer.len())?;
/// frame.fill(1.0);
/// queue.write(&mut buffer, &frame)?;
///
/// let pending = queue.enqueue().read(&buffer, frame)?;
/// assert_eq!(pending.wait()?[0], 1.0);
/// # Ok::<(), dyncl::Error>(())
/// ```
#[doc(alias = "CL_MEM_ALLOC_HOST_PTR")]
pub struct Pinned<T> {
    elements: NonNull<[T]>,
    /// Holds the elements, if there are any.
    _block: Option<PinnedBlock>,
}

// SAFETY: it owns its elements as a box does.
unsafe impl<T: Send> Send for Pinned<T> {}
// SAFETY: as for `Send`.
unsafe impl<T: Sync> Sync for Pinned<T> {}

impl Queue {
    /// Makes `len` elements of pinned host memory, whose bytes are all 0. It may outlive the queue.
    pub fn pinned<T: Pod>(&self, len: usize) -> Result<Pinned<T>> {
        let size = size_of_elements::<T>(len)?;
        // The spare bytes make up for a driver's address that is not aligned.
        let block = (len > 0)
            .then(|| PinnedBlock::new(&self.sink().queue, size + (align_of::<T>() - 1)))
            .transpose()?;
        let first = block.as_ref().map_or(NonNull::dangling(), |block| {
            let start = block.bytes().cast::<u8>();
            let padding = start.addr().get().wrapping_neg() % align_of::<T>();
            let _busy = Busy::begin();
            // SAFETY: the block holds the padding and the elements, and nothing else uses it.
            unsafe {
                start.add(padding).write_bytes(0, size);
                start.add(padding).cast()
            }
        });
        Ok(Pinned {
            elements: NonNull::slice_from_raw_parts(first, len),
            _block: block,
        })
    }

    /// Has the process's exit wait for `work`, which uses pinned memory. Serves `dyncl-compute` alone.
    #[doc(hidden)]
    pub fn __delaying_exit<R>(work: impl FnOnce() -> R) -> R {
        let _busy = Busy::begin();
        work()
    }
}

impl<T> Deref for Pinned<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        // SAFETY: the elements are aligned and initialised, and live as long as the block.
        unsafe { self.elements.as_ref() }
    }
}

impl<T> DerefMut for Pinned<T> {
    fn deref_mut(&mut self) -> &mut [T] {
        // SAFETY: as in `deref`, and this is their only owner.
        unsafe { self.elements.as_mut() }
    }
}

impl<T: Pod + Send> HostMemory<T> for Pinned<T> {}

// SAFETY: the elements are in the block, which stays where it is until it is dropped.
unsafe impl<T> Stable<T> for Pinned<T> {
    fn elements(&mut self) -> NonNull<[T]> {
        self.elements
    }
}

impl<T: fmt::Debug> fmt::Debug for Pinned<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(&**self, f)
    }
}
