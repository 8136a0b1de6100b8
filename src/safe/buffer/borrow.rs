//! Buffers that a host has lent.

use bytemuck::Pod;

use super::Buffer;
use super::access::DeviceAccess;
use crate::raw::cl_mem;
use crate::safe::driver::Handle;
use crate::safe::error::Result;
use crate::safe::resource::size_of_elements;
use crate::safe::{Memory, MemoryKind, Queue};

impl<T: Pod, D: DeviceAccess> Buffer<T, D> {
    /// Borrows a buffer or sub-buffer that belongs to a host application, for use in a
    /// [plug-in](crate::manual::plug_ins). Its length is the number of whole elements that fit in
    /// it.
    ///
    /// Commands on the borrowed buffer, on any queue, run after everything enqueued on `queue` so
    /// far. Once the buffer and its views (sub-buffers, and images made from it) are dropped, later
    /// commands on `queue` run after those commands. Neither step blocks the thread. The buffer
    /// retains `raw`, and releases it again.
    ///
    /// ```
    /// use dyncl::{Buffer, Queue};
    ///
    /// // These stand for the host application's objects.
    /// let app_queue = Queue::auto()?;
    /// let app_buffer = app_queue.upload(&[1, 2, 3])?;
    /// {
    ///     // SAFETY: both handles are alive, and the application leaves the buffer alone in this block.
    ///     let queue = unsafe { Queue::borrow_raw(app_queue.as_raw())? };
    ///     let mut buffer = unsafe { Buffer::<i32>::borrow_raw(&queue, app_buffer.as_raw())? };
    ///     queue.fill(buffer.slice_mut(1..)?, 0)?;
    /// }
    /// assert_eq!(app_queue.download(&app_buffer)?, [1, 0, 0]);
    /// # Ok::<(), dyncl::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`InvalidInput`](crate::ErrorKind::InvalidInput) for an object of another kind or context, or
    /// one that kernels may not use as `D` says.
    ///
    /// # Safety
    ///
    /// `raw` is NULL, which is an error, or a live memory object that is not mapped. The host
    /// application's work on it has ended or is on `queue`, and no element is read before it has
    /// been written. Until the result and its views are dropped, nothing else touches its bytes,
    /// not even another borrow, unless both only read. If the host application supplied the
    /// storage, that storage stays valid until the buffer's commands have ended.
    pub unsafe fn borrow_raw(queue: &Queue, raw: cl_mem) -> Result<Self> {
        let (context, handle, each) = (
            queue.context(),
            Handle::given(raw)?,
            size_of_elements::<T>(1)?,
        );
        // SAFETY: the object is alive, and is checked to be a buffer of this context.
        unsafe {
            let size = Memory::inspect(context, handle, MemoryKind::BUFFER, D::DEVICE_FLAGS)?;
            size_of_elements::<T>(size / each)?;
            let memory =
                queue.borrow_memory(raw, |lend| Memory::adopt_buffer_as(context, handle, lend))?;
            Ok(Self::new(memory, size / each))
        }
    }
}
