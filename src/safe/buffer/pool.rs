//! Reusing the memory of dropped buffers.

use std::fmt;
use std::sync::Arc;

use bytemuck::Pod;

use super::Buffer;
use crate::raw::CL_MEM_READ_WRITE;
use crate::safe::command::Op;
use crate::safe::error::Result;
use crate::safe::resource::{Allocation, Shelf, Span, size_of_elements};
use crate::safe::{ErrorKind, Memory, Queue};

/// Makes buffers by reusing the memory of dropped ones, which avoids the driver's slow allocation.
///
/// The pool returns plain [`Buffer`]s, which work on any queue of the context and may outlive the
/// pool. Once such a buffer and its views (sub-buffers, and images made from it) are dropped, the
/// pool keeps the memory. The next owner's commands run after those still queued, and never see the
/// old contents. Sizes are rounded up by at most 12.5%, so that buffers of similar size can reuse
/// the same memory.
///
/// If the device has no room for a new buffer of the pool, the pool frees its idle memory and tries
/// again. To make room for any other allocation, call [`trim`](BufferPool::trim).
///
/// Clones share the pool, which keeps its queue alive.
///
/// ```
/// # let queue = dyncl::Queue::auto()?;
/// let pool = dyncl::BufferPool::new(&queue, 256 << 20)?;
/// for frame in 0..10 {
///     let scratch = pool.filled(1024, frame)?; // only the first iteration allocates
///     assert_eq!(queue.download(&scratch)?, [frame; 1024]);
/// }
/// assert!(pool.idle_bytes() >= 1024 * size_of::<i32>());
/// pool.trim(0);
/// assert_eq!(pool.idle_bytes(), 0);
/// # Ok::<(), dyncl::Error>(())
/// ```
#[derive(Clone)]
pub struct BufferPool {
    queue: Queue,
    /// Tries new memory out, without waiting for the app's work.
    trial_queue: Queue,
    /// No rounding may go past the device's largest buffer, or what the pool can keep.
    largest: usize,
    shelf: Arc<Shelf<Allocation>>,
}

impl BufferPool {
    /// Makes a pool that initialises its buffers on `queue`, and holds at most `limit` idle bytes.
    /// Past that, it frees what has been idle longest. Buffers in use do not count.
    #[inline]
    pub fn new(queue: &Queue, limit: usize) -> Result<Self> {
        let largest = usize::try_from(queue.device().max_mem_alloc_size()?);
        let builder = Queue::builder(queue.context()).device(queue.device());
        Ok(Self {
            queue: queue.clone(),
            trial_queue: builder.build()?,
            largest: largest.unwrap_or(usize::MAX).min(limit),
            shelf: Arc::new(Shelf::new(limit)),
        })
    }

    /// As [`Queue::upload`].
    pub fn upload<T: Pod>(&self, data: &[T]) -> Result<Buffer<T>> {
        // SAFETY: every element is written before the buffer is handed out.
        let mut buffer = unsafe { self.uninit(data.len())? };
        self.queue.write(&mut buffer, data)?;
        Ok(buffer)
    }

    /// As [`Queue::zeros`].
    pub fn zeros<T: Pod>(&self, len: usize) -> Result<Buffer<T>> {
        let memory = self.memory(size_of_elements::<T>(len)?, 0)?;
        Ok(Buffer::new(memory, len))
    }

    /// As [`Queue::filled`].
    pub fn filled<T: Pod>(&self, len: usize, value: T) -> Result<Buffer<T>> {
        // SAFETY: every element is written before the buffer is handed out.
        let mut buffer = unsafe { self.uninit(len)? };
        self.queue.fill(&mut buffer, value)?;
        Ok(buffer)
    }

    /// Makes a buffer of `len` elements without setting them.
    ///
    /// # Safety
    ///
    /// No element may be read or mapped, by the host or by a kernel, before it has been written.
    pub unsafe fn uninit<T: Pod>(&self, len: usize) -> Result<Buffer<T>> {
        let size = size_of_elements::<T>(len)?;
        Ok(Buffer::new(self.memory(size, size)?, len))
    }

    /// The bytes that the pool holds for reuse.
    pub fn idle_bytes(&self) -> usize {
        self.shelf.bytes()
    }

    /// Frees what has been idle longest, until at most `bytes` are held.
    pub fn trim(&self, bytes: usize) {
        self.shelf.trim(bytes);
    }

    /// Memory of at least `size` bytes, which are 0 from `zero_from` to its very end.
    #[inline]
    fn memory(&self, size: usize, zero_from: usize) -> Result<Memory> {
        let capacity = size_class(size).min(self.largest).max(size).max(1);
        let memory = match self.shelf.take(capacity) {
            Some(allocation) => Memory::of(allocation),
            None => self.allocate(capacity)?,
        }
        .returning_to(&self.shelf);
        if zero_from < capacity {
            // Drivers fill fastest with whole words.
            let word = 1 << (zero_from | capacity).trailing_zeros().min(2);
            let rest = Span::of(&memory, capacity).part(zero_from, capacity);
            self.queue.submit(&Op::Fill(rest, &[0; 4][..word]))?;
        }
        Ok(memory)
    }

    #[inline]
    fn allocate(&self, size: usize) -> Result<Memory> {
        let context = self.queue.context();
        let allocate = || self.try_out(Memory::allocate(context, CL_MEM_READ_WRITE, size)?);
        match allocate() {
            Err(error)
                if matches!(
                    error.kind(),
                    ErrorKind::OutOfMemory | ErrorKind::CommandFailed
                ) =>
            {
                log::debug!("emptying a buffer pool, to try again after: {error}");
                self.shelf.trim(0);
                // The driver frees a buffer only once the commands that use it have ended.
                self.queue.complete(&Op::Marker)?;
                context.release_deferred(usize::MAX);
                allocate()
            }
            result => result,
        }
    }

    /// Some drivers allocate at the first use, and only then find that there is no room.
    fn try_out(&self, memory: Memory) -> Result<Memory> {
        self.trial_queue
            .complete(&Op::Fill(Span::of(&memory, 1), &[0]))?;
        Ok(memory)
    }
}

/// Rounds up to one of eight sizes between each power of two and the next.
fn size_class(size: usize) -> usize {
    let step = 1 << size.max(1).ilog2().saturating_sub(3);
    size.next_multiple_of(step)
}

impl fmt::Debug for BufferPool {
    #[inline]
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("BufferPool")
            .field("limit", &self.shelf.limit)
            .field("idle_bytes", &self.idle_bytes())
            .finish_non_exhaustive()
    }
}
