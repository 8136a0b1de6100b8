//! Moving contents from buffer to buffer.

use std::ops::RangeBounds;

use bytemuck::Pod;

use super::access::{DeviceAccess, HostAccess, Readable, Writable};
use super::{Buffer, BufferSlice, BufferSliceMut};
use crate::safe::command::{Op, TransferSide};
use crate::safe::error::Result;
use crate::safe::resource::{Span, check_lengths, zeroed_vec};
use crate::safe::{Enqueue, Event, Queue};

/// The most host memory that a copy between contexts takes.
const CROSSING_CHUNK: usize = 64 << 20;

impl Queue {
    /// Enqueues a copy between two buffers or slices of the same length, which must not overlap.
    #[doc(alias = "clEnqueueCopyBuffer")]
    pub fn copy<'a, T: Pod, F, H>(
        &self,
        from: impl Into<BufferSlice<'a, T, F>>,
        to: impl Into<BufferSliceMut<'a, T, H>>,
    ) -> Result<()> {
        let (from, to) = spans(from.into(), to.into())?;
        self.submit(&Op::Copy(from, to))
    }

    /// Enqueues a copy of the range `from` to the index `to`, within one buffer. The source and the
    /// destination must not overlap.
    pub fn copy_within<T: Pod, D: DeviceAccess, H: HostAccess>(
        &self,
        buffer: &mut Buffer<T, D, H>,
        from: impl RangeBounds<usize>,
        to: usize,
    ) -> Result<()> {
        self.submit(&within(buffer, from, to)?)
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

    #[inline]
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
            return target.submit(&Op::Copy(from, to));
        }
        let mut room = zeroed_vec::<u8>(from.size.min(CROSSING_CHUNK))?;
        for offset in (0..from.size).step_by(CROSSING_CHUNK) {
            let [from, to] = [from, to].map(|span| span.part(offset, CROSSING_CHUNK));
            let chunk = &mut room[..from.size];
            self.read_into(TransferSide::Bytes(from), chunk)?;
            target.write_from(TransferSide::Bytes(to), chunk)?;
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
        self.submit(&Op::Copy(from, to))
    }

    /// As [`Queue::copy_within`].
    pub fn copy_within<T: Pod, D: DeviceAccess, H: HostAccess>(
        self,
        buffer: &mut Buffer<T, D, H>,
        from: impl RangeBounds<usize>,
        to: usize,
    ) -> Result<Event> {
        self.submit(&within(buffer, from, to)?)
    }
}

fn spans<'a, T: Pod, F, H>(
    from: BufferSlice<'a, T, F>,
    to: BufferSliceMut<'a, T, H>,
) -> Result<(Span<'a>, Span<'a>)> {
    check_lengths("copy", from.len(), to.len())?;
    Ok((from.span, to.span))
}

fn within<T: Pod, D: DeviceAccess, H: HostAccess>(
    buffer: &mut Buffer<T, D, H>,
    from: impl RangeBounds<usize>,
    to: usize,
) -> Result<Op<'_>> {
    let from = buffer.slice(from)?;
    let to = buffer.slice(to..to.saturating_add(from.len()))?;
    Ok(Op::Copy(from.span, to.span))
}
