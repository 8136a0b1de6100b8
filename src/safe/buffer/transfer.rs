//! Reads and writes between buffers and the host.

use bytemuck::Pod;

use super::access::{Readable, Writable};
use super::{BufferSlice, BufferSliceMut};
use crate::safe::command::{Direction, TransferSide};
use crate::safe::error::{ErrorWith, Result};
use crate::safe::{Enqueue, Event, HostMemory, Pending, Queue, Scope};

impl Queue {
    /// Reads a buffer or buffer slice into `to`, which must have the same length. It blocks until
    /// the transfer has ended.
    ///
    /// A large read may use several threads: see [`Staging`](crate::Staging).
    #[doc(alias = "clEnqueueReadBuffer")]
    pub fn read<'a, T: Pod, H: Readable>(
        &self,
        from: impl Into<BufferSlice<'a, T, H>>,
        to: &mut [T],
    ) -> Result<()> {
        self.read_into(TransferSide::Bytes(from.into().span), to)
    }

    /// Reads a buffer, or a slice of one, into a new vector.
    pub fn download<'a, T: Pod, H: Readable>(
        &self,
        from: impl Into<BufferSlice<'a, T, H>>,
    ) -> Result<Vec<T>> {
        let from = from.into();
        let mut data = self.sink().room_for(from.len())?;
        self.read(from, &mut data)?;
        Ok(data)
    }

    /// Writes `from` to a buffer or buffer slice of the same length. It blocks until the transfer
    /// has ended.
    ///
    /// A large write may use several threads: see [`Staging`](crate::Staging).
    #[doc(alias = "clEnqueueWriteBuffer")]
    pub fn write<'a, T: Pod, H: Writable>(
        &self,
        to: impl Into<BufferSliceMut<'a, T, H>>,
        from: &[T],
    ) -> Result<()> {
        self.write_from(TransferSide::Bytes(to.into().span), from)
    }
}

impl Enqueue<'_> {
    /// Starts reading a buffer or buffer slice into `to`, which must have the same length. The
    /// [`Pending`] transfer owns `to` until it has ended.
    pub fn read<'a, T: Pod, H: Readable, M: HostMemory<T>>(
        self,
        from: impl Into<BufferSlice<'a, T, H>>,
        to: M,
    ) -> Result<Pending<M>, ErrorWith<M>> {
        self.start(Direction::Read, to, |_| {
            Ok(TransferSide::Bytes(from.into().span))
        })
    }

    /// Starts writing `from` to a buffer or buffer slice of the same length. The [`Pending`]
    /// transfer owns `from` until it has ended.
    pub fn write<'a, T: Pod, H: Writable, M: HostMemory<T>>(
        self,
        to: impl Into<BufferSliceMut<'a, T, H>>,
        from: M,
    ) -> Result<Pending<M>, ErrorWith<M>> {
        self.start(Direction::Write, from, |_| {
            Ok(TransferSide::Bytes(to.into().span))
        })
    }
}

impl<'env> Scope<'env> {
    /// Starts reading a buffer or buffer slice into `to`, which must have the same length.
    pub fn read<'a, T: Pod, H: Readable>(
        &self,
        from: impl Into<BufferSlice<'a, T, H>>,
        to: &'env mut [T],
    ) -> Result<Event> {
        self.start_read(TransferSide::Bytes(from.into().span), to)
    }

    /// Starts writing `from` to a buffer or buffer slice of the same length.
    pub fn write<'a, T: Pod, H: Writable>(
        &self,
        to: impl Into<BufferSliceMut<'a, T, H>>,
        from: &'env [T],
    ) -> Result<Event> {
        self.start_write(TransferSide::Bytes(to.into().span), from)
    }
}
