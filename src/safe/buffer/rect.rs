//! Transfers of rectangles and boxes.

use bytemuck::Pod;

use super::access::{DeviceAccess, HostAccess, Readable, Writable};
use super::placement::Extent;
use super::{Buffer, Placement};
use crate::safe::command::Direction;
use crate::safe::error::{ErrorWith, Result};
use crate::safe::{Enqueue, Event, HostMemory, Pending, Queue};

impl Queue {
    /// Reads a rectangle or a box of `extent` elements. It blocks until they are there.
    #[doc(alias = "clEnqueueReadBufferRect")]
    pub fn read_rect<T: Pod, D: DeviceAccess, H: Readable, const N: usize>(
        &self,
        from: &Buffer<T, D, H>,
        from_place: Placement<N>,
        to: &mut [T],
        to_place: Placement<N>,
        extent: [usize; N],
    ) -> Result<()> {
        let side = Extent::of::<T, N>(extent)
            .transfer((from.span(), from_place.0), (to.len(), to_place.0))?;
        self.read_into(side, to)
    }

    /// Writes a rectangle or a box of `extent` elements. It blocks until they are there.
    #[doc(alias = "clEnqueueWriteBufferRect")]
    pub fn write_rect<T: Pod, D: DeviceAccess, H: Writable, const N: usize>(
        &self,
        to: &mut Buffer<T, D, H>,
        to_place: Placement<N>,
        from: &[T],
        from_place: Placement<N>,
        extent: [usize; N],
    ) -> Result<()> {
        let side = Extent::of::<T, N>(extent)
            .transfer((to.span(), to_place.0), (from.len(), from_place.0))?;
        self.write_from(side, from)
    }

    /// Enqueues a copy of a rectangle or a box of `extent` elements.
    ///
    /// If the source and the destination are in the same allocation, as two sub-buffers of one
    /// parent are, one must end before the other begins. The copy then goes through a temporary
    /// buffer.
    #[doc(alias = "clEnqueueCopyBufferRect")]
    pub fn copy_rect<T: Pod, const N: usize>(
        &self,
        from: &Buffer<T, impl DeviceAccess, impl HostAccess>,
        from_place: Placement<N>,
        to: &mut Buffer<T, impl DeviceAccess, impl HostAccess>,
        to_place: Placement<N>,
        extent: [usize; N],
    ) -> Result<()> {
        self.submit(
            &Extent::of::<T, N>(extent)
                .copy((from.span(), from_place.0), (to.span(), to_place.0))?,
        )
    }
}

impl Enqueue<'_> {
    /// As [`Queue::read_rect`], without blocking. The [`Pending`] transfer owns `to` until it has
    /// ended.
    pub fn read_rect<T: Pod, D: DeviceAccess, H: Readable, M: HostMemory<T>, const N: usize>(
        self,
        from: &Buffer<T, D, H>,
        from_place: Placement<N>,
        to: M,
        to_place: Placement<N>,
        extent: [usize; N],
    ) -> Result<Pending<M>, ErrorWith<M>> {
        let (from, extent) = ((from.span(), from_place.0), Extent::of::<T, N>(extent));
        self.start(Direction::Read, to, |len| {
            extent.transfer(from, (len, to_place.0))
        })
    }

    /// As [`Queue::write_rect`], without blocking. The [`Pending`] transfer owns `from` until it
    /// has ended.
    pub fn write_rect<T: Pod, D: DeviceAccess, H: Writable, M: HostMemory<T>, const N: usize>(
        self,
        to: &mut Buffer<T, D, H>,
        to_place: Placement<N>,
        from: M,
        from_place: Placement<N>,
        extent: [usize; N],
    ) -> Result<Pending<M>, ErrorWith<M>> {
        let (to, extent) = ((to.span(), to_place.0), Extent::of::<T, N>(extent));
        self.start(Direction::Write, from, |len| {
            extent.transfer(to, (len, from_place.0))
        })
    }

    /// As [`Queue::copy_rect`].
    pub fn copy_rect<T: Pod, const N: usize>(
        self,
        from: &Buffer<T, impl DeviceAccess, impl HostAccess>,
        from_place: Placement<N>,
        to: &mut Buffer<T, impl DeviceAccess, impl HostAccess>,
        to_place: Placement<N>,
        extent: [usize; N],
    ) -> Result<Event> {
        self.submit(
            &Extent::of::<T, N>(extent)
                .copy((from.span(), from_place.0), (to.span(), to_place.0))?,
        )
    }
}
