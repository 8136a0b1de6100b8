//! Moving contents from buffer to buffer.

use std::ops::RangeBounds;

use bytemuck::Pod;

use super::access::{DeviceAccess, HostAccess, Readable, Writable};
use super::object::Span;
use super::slice::check_lengths;
use super::transfer::zeroed_vec;
use super::{Buffer, BufferSlice, BufferSliceMut, Memory};
use crate::raw::CL_MEM_READ_WRITE;
use crate::safe::error::{Result, error};
use crate::safe::queue::{Command, Mode, Order, enqueue};
use crate::safe::{Enqueue, Event, Queue};

/// The most host memory that a copy between contexts takes.
const CROSSING_CHUNK: usize = 64 << 20;

impl Queue {
    /// Enqueues a copy between two buffers or slices of one length, which must not overlap.
    #[doc(alias = "clEnqueueCopyBuffer")]
    pub fn copy<'a, T: Pod, F, H>(
        &self,
        from: impl Into<BufferSlice<'a, T, F>>,
        to: impl Into<BufferSliceMut<'a, T, H>>,
    ) -> Result<()> {
        let (from, to) = spans(from.into(), to.into())?;
        self.copy_bytes(from, to, Order::PLAIN).map(drop)
    }

    /// Enqueues a copy of a range of `buffer` to the index `to`. The two must not overlap.
    pub fn copy_within<T: Pod, D: DeviceAccess, H: HostAccess>(
        &self,
        buffer: &mut Buffer<T, D, H>,
        from: impl RangeBounds<usize>,
        to: usize,
    ) -> Result<()> {
        let from = buffer.slice(from)?;
        let to = buffer.slice(to..to.saturating_add(from.len()))?;
        self.copy_bytes(from.span, to.span, Order::PLAIN).map(drop)
    }

    /// Copies from this queue's context to that of `target`, which may be of another platform.
    ///
    /// Between two contexts the data passes through the host, and the call blocks.
    pub fn copy_across<'a, T: Pod, F: Readable, H: Writable>(
        &self,
        from: impl Into<BufferSlice<'a, T, F>>,
        target: &Queue,
        to: impl Into<BufferSliceMut<'a, T, H>>,
    ) -> Result<()> {
        let (from, to) = spans(from.into(), to.into())?;
        self.copy_bytes_across(from, target, to)
    }

    /// Copies as many bytes as both sides have.
    pub(crate) fn copy_bytes(
        &self,
        from: Span<'_>,
        to: Span<'_>,
        order: Order<'_>,
    ) -> Result<Option<Event>> {
        let (stream, size) = (self.stream(), from.size.min(to.size));
        check_apart(from.part(0, size), to.part(0, size))?;
        let uses = &[from.memory.used(Mode::Read), to.memory.used(Mode::Write)];
        let command = Command {
            name: "copy",
            uses,
            order,
        };
        if size == 0 {
            return self.submit_nothing(command);
        }
        // SAFETY: both ranges lie in buffers of this context, and apart.
        self.submit(command, &mut |slots| unsafe {
            enqueue!(
                stream,
                slots,
                clEnqueueCopyBuffer(from.raw(), to.raw(), from.offset, to.offset, size)
            )
        })
    }

    /// Lends a new buffer with unspecified contents, which lasts as long as the commands on it.
    pub(crate) fn with_scratch<R>(
        &self,
        size: usize,
        work: impl FnOnce(Span<'_>) -> Result<R>,
    ) -> Result<R> {
        let memory = &Memory::allocate(self.context(), CL_MEM_READ_WRITE, size)?;
        work(Span {
            memory,
            offset: 0,
            size,
        })
    }

    pub(crate) fn copy_bytes_across(
        &self,
        from: Span<'_>,
        target: &Queue,
        to: Span<'_>,
    ) -> Result<()> {
        self.context().check_owns("source", from.memory.context())?;
        target
            .context()
            .check_owns("destination", to.memory.context())?;
        if self.context() == target.context() {
            return target.copy_bytes(from, to, Order::PLAIN).map(drop);
        }
        let mut chunk = zeroed_vec(from.size.min(CROSSING_CHUNK))?;
        for offset in (0..from.size).step_by(CROSSING_CHUNK) {
            self.read_bytes(from.part(offset, CROSSING_CHUNK), &mut chunk)?;
            target.write_bytes(to.part(offset, CROSSING_CHUNK), &chunk)?;
        }
        Ok(())
    }
}

impl Enqueue<'_> {
    /// As [`Queue::copy`].
    pub fn copy<'a, T: Pod, F, H>(
        self,
        from: impl Into<BufferSlice<'a, T, F>>,
        to: impl Into<BufferSliceMut<'a, T, H>>,
    ) -> Result<Event> {
        let (from, to) = spans(from.into(), to.into())?;
        self.run(|queue, order| queue.copy_bytes(from, to, order))
    }
}

fn spans<'a, T: Pod, F, H>(
    from: BufferSlice<'a, T, F>,
    to: BufferSliceMut<'a, T, H>,
) -> Result<(Span<'a>, Span<'a>)> {
    check_lengths("copy", from.len(), to.len())?;
    Ok((from.span, to.span))
}

/// Refuses an overlapping copy, which drivers miss when it goes through sub-buffers.
pub(crate) fn check_apart(from: Span<'_>, to: Span<'_>) -> Result<()> {
    if from.overlaps(to) {
        return Err(error!(
            InvalidInput,
            "copy: the source and the destination overlap"
        ));
    }
    Ok(())
}
