//! Transfers of rectangles and boxes.

use bytemuck::Pod;

use super::access::{DeviceAccess, HostAccess, Readable, Writable};
use super::copy::check_apart;
use super::object::Span;
use super::placement::{Extent, Layout, Side};
use super::{Buffer, Placement};
use crate::raw::CL_TRUE;
use crate::safe::Queue;
use crate::safe::error::Result;
use crate::safe::queue::{Command, Mode, Order, enqueue};
use crate::safe::quirk::Quirk;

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
        let (host, extent) = (bytemuck::cast_slice_mut(to), Extent::of::<T, N>(extent));
        // SAFETY: the slice is borrowed mutably throughout.
        unsafe {
            self.transfer_rect(
                Mode::Read,
                (from.span(), from_place.0),
                (host, to_place.0),
                extent,
            )
        }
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
        let host = std::ptr::from_ref::<[u8]>(bytemuck::cast_slice(from)).cast_mut();
        let extent = Extent::of::<T, N>(extent);
        // SAFETY: the slice is borrowed throughout, and a write only reads it.
        unsafe {
            self.transfer_rect(
                Mode::Write,
                (to.span(), to_place.0),
                (host, from_place.0),
                extent,
            )
        }
    }

    /// Enqueues a copy of a rectangle or a box of `extent` elements. Within one allocation, one
    /// side must end before the other begins, and the copy goes through a temporary buffer.
    #[doc(alias = "clEnqueueCopyBufferRect")]
    pub fn copy_rect<T: Pod, const N: usize>(
        &self,
        from: &Buffer<T, impl DeviceAccess, impl HostAccess>,
        from_place: Placement<N>,
        to: &mut Buffer<T, impl DeviceAccess, impl HostAccess>,
        to_place: Placement<N>,
        extent: [usize; N],
    ) -> Result<()> {
        self.copy_rect_bytes(
            (from.span(), from_place.0),
            (to.span(), to_place.0),
            Extent::of::<T, N>(extent),
        )
    }

    /// # Safety
    ///
    /// `host` can be read or, if the buffer is read, written.
    unsafe fn transfer_rect(
        &self,
        mode: Mode,
        (span, layout): (Span<'_>, Layout),
        (host, host_layout): (*mut [u8], Layout),
        extent: Extent,
    ) -> Result<()> {
        let name = if mode == Mode::Read {
            "rectangular read"
        } else {
            "rectangular write"
        };
        let (stream, uses) = (self.stream(), &[span.memory.used(mode)]);
        if extent.is_empty() {
            return self
                .submit_nothing(Command {
                    name,
                    uses,
                    order: Order::PLAIN,
                })
                .map(drop);
        }
        let there = extent.place("buffer", layout, span.size)?;
        let here = extent.place("host slice", host_layout, host.len())?;
        let region = extent.region();
        self.check_rect_fits_driver(region, [&there, &here])?;
        macro_rules! transfer {
            ($slots:ident, $function:ident) => {
                enqueue!(
                    stream,
                    $slots,
                    $function(
                        span.raw(),
                        CL_TRUE,
                        there.origin.as_ptr(),
                        here.origin.as_ptr(),
                        region.as_ptr(),
                        there.row_pitch,
                        there.slice_pitch,
                        here.row_pitch,
                        here.slice_pitch,
                        host.cast(),
                    )
                )
            };
        }
        // SAFETY: the region lies within both sides, and the call blocks.
        self.submit_blocking(name, uses, &mut |slots| unsafe {
            match mode {
                Mode::Read => transfer!(slots, clEnqueueReadBufferRect),
                _ => transfer!(slots, clEnqueueWriteBufferRect),
            }
        })
    }

    fn copy_rect_bytes(
        &self,
        (from, from_layout): (Span<'_>, Layout),
        (to, to_layout): (Span<'_>, Layout),
        extent: Extent,
    ) -> Result<()> {
        let uses = &[from.memory.used(Mode::Read), to.memory.used(Mode::Write)];
        let command = Command {
            name: "rectangular copy",
            uses,
            order: Order::PLAIN,
        };
        if extent.is_empty() {
            return self.submit_nothing(command).map(drop);
        }
        let mut source = extent.place("source", from_layout, from.size)?;
        let mut target = extent.place("destination", to_layout, to.size)?;
        check_apart(
            from.part(source.touched.start, source.touched.len()),
            to.part(target.touched.start, target.touched.len()),
        )?;
        self.check_rect_fits_driver(extent.region(), [&source, &target])?;
        let (mut from_raw, mut to_raw) = (from.raw(), to.raw());
        let ((from_whole, from_bytes), (to_whole, to_bytes)) =
            (from.in_allocation(), to.in_allocation());
        // Within one buffer object, the two sides cannot have pitches of their own (§5.2.2).
        if from_whole == to_whole {
            return self.with_scratch(extent.region().iter().product(), |scratch| {
                let scratch = (scratch, extent.packed());
                self.copy_rect_bytes((from, from_layout), scratch, extent)?;
                self.copy_rect_bytes(scratch, (to, to_layout), extent)
            });
        }
        if self.context().has(Quirk::MisplacesSubBuffers) {
            (from_raw, to_raw) = (from_whole, to_whole);
            source.origin[0] += from_bytes.start;
            target.origin[0] += to_bytes.start;
        }
        let (stream, region) = (self.stream(), extent.region());
        // SAFETY: the region lies within both buffers, which are of this context, and apart.
        self.submit(command, &mut |slots| unsafe {
            enqueue!(
                stream,
                slots,
                clEnqueueCopyBufferRect(
                    from_raw,
                    to_raw,
                    source.origin.as_ptr(),
                    target.origin.as_ptr(),
                    region.as_ptr(),
                    source.row_pitch,
                    source.slice_pitch,
                    target.row_pitch,
                    target.slice_pitch,
                )
            )
        })
        .map(drop)
    }

    fn check_rect_fits_driver(&self, region: [usize; 3], sides: [&Side; 2]) -> Result<()> {
        let platform = self.context();
        platform.check_fits_int("a rectangle's extent", &region)?;
        sides.iter().try_for_each(|side| {
            platform.check_fits_int("a rectangle's origin", &side.origin)?;
            platform.check_fits_int("a rectangle's pitches", &[side.row_pitch, side.slice_pitch])
        })
    }
}
