//! Copies between images, and between images and buffers.
//!
//! The driver is never given a sub-buffer here: old PoCL crashes, and rusticl copies other bytes.
//! Nor is it given an offset over [`INT_MAX`], which NVIDIA cuts short.

use super::geometry::Geometry;
use super::pixel::Format;
use super::region::Area;
use super::{Image, ImageRegion, ImageRegionMut};
use crate::safe::access::DeviceAccess;
use crate::safe::error::{Result, error};
use crate::safe::memory::{Span, check_apart, check_lengths};
use crate::safe::queue::{Command, Mode, Order, enqueue};
use crate::safe::quirk::INT_MAX;
use crate::safe::{BufferSlice, BufferSliceMut, Enqueue, Event, MemoryKind, Queue};

impl Queue {
    /// Enqueues a copy between two images or regions of one extent, which share no storage.
    ///
    /// Their geometries may differ: a 2D image is like one slice of a 3D one. Their formats may
    /// not:
    ///
    /// ```compile_fail,E0277
    /// # use dyncl::{Image2d, Queue, pixel::{R, Unorm8}};
    /// # fn run(queue: &Queue, from: &Image2d<R<u8>>, to: &mut Image2d<R<Unorm8>>) {
    /// queue.copy_image(from, to);
    /// # }
    /// ```
    #[doc(alias = "clEnqueueCopyImage")]
    pub fn copy_image<'a, F: Format>(
        &self,
        from: impl Into<ImageRegion<'a, F>>,
        to: impl Into<ImageRegionMut<'a, F>>,
    ) -> Result<()> {
        self.copy_area(from.into().area, to.into().area, Order::PLAIN)
            .map(drop)
    }

    /// Enqueues a copy of `extent` pixels from one place in `image` to another. The two must not
    /// overlap.
    pub fn copy_image_within<F: Format, G: Geometry, D: DeviceAccess>(
        &self,
        image: &mut Image<F, G, D>,
        from: G::Coords,
        to: G::Coords,
        extent: G::Coords,
    ) -> Result<()> {
        let (from, to) = (image.region(from, extent)?, image.region(to, extent)?);
        self.copy_area(from.area, to.area, Order::PLAIN).map(drop)
    }

    /// Enqueues a copy from a buffer to as many pixels of an image, which shares no storage with
    /// it.
    ///
    /// The buffer's elements are the format's pixels; [`Buffer::cast`](crate::Buffer::cast) makes
    /// them so.
    ///
    /// ```compile_fail,E0277
    /// # use dyncl::{Buffer, Image2d, Queue, pixel::Rgba};
    /// # fn run(queue: &Queue, bytes: &Buffer<u8>, image: &mut Image2d<Rgba<u8>>) {
    /// queue.copy_buffer_to_image::<Rgba<u8>, _>(bytes, image);
    /// # }
    /// ```
    #[doc(alias = "clEnqueueCopyBufferToImage")]
    pub fn copy_buffer_to_image<'a, F: Format, H>(
        &self,
        from: impl Into<BufferSlice<'a, F::Pixel, H>>,
        to: impl Into<ImageRegionMut<'a, F>>,
    ) -> Result<()> {
        self.copy_span_to_area(from.into().span, to.into().area, Order::PLAIN)
            .map(drop)
    }

    /// Enqueues a copy from an image to as many elements of a buffer, which shares no storage with
    /// it.
    #[doc(alias = "clEnqueueCopyImageToBuffer")]
    pub fn copy_image_to_buffer<'a, F: Format, H>(
        &self,
        from: impl Into<ImageRegion<'a, F>>,
        to: impl Into<BufferSliceMut<'a, F::Pixel, H>>,
    ) -> Result<()> {
        self.copy_area_to_span(from.into().area, to.into().span, Order::PLAIN)
            .map(drop)
    }

    /// Both areas are of one format.
    fn copy_area(&self, from: Area<'_>, to: Area<'_>, order: Order<'_>) -> Result<Option<Event>> {
        check_areas(from, to)?;
        match (from.in_buffer(), to.in_buffer()) {
            (Some(from), _) => return self.copy_span_to_area(from, to, order),
            (_, Some(to)) => return self.copy_area_to_span(from, to, order),
            _ => {}
        }
        let (stream, uses) = (
            self.stream(),
            &[
                from.image.memory.used(Mode::Read),
                to.image.memory.used(Mode::Write),
            ],
        );
        let command = Command {
            name: "image copy",
            uses,
            order,
        };
        if from.is_empty() {
            return self.submit_nothing(command);
        }
        if layers_confuse_drivers(from, to) {
            return self.with_scratch(from.size(), |scratch| {
                self.copy_area_to_span(from, scratch, order)?;
                self.copy_span_to_area(scratch, to, order)
            });
        }
        let (source, target, extent) =
            (from.origin.as_ptr(), to.origin.as_ptr(), to.extent.as_ptr());
        // SAFETY: both areas lie in images of this context, have this extent, and are apart.
        self.submit(command, &mut |slots| unsafe {
            enqueue!(
                stream,
                slots,
                clEnqueueCopyImage(from.raw(), to.raw(), source, target, extent)
            )
        })
    }

    pub(super) fn copy_span_to_area(
        &self,
        from: Span<'_>,
        to: Area<'_>,
        order: Order<'_>,
    ) -> Result<Option<Event>> {
        let name = "copy to an image";
        check_lengths(name, from.size / to.image.layout.pixel_size, to.len())?;
        if let Some(to) = to.in_buffer() {
            return self.copy_bytes(from, to, order);
        }
        check_apart(from, to.storage())?;
        let (stream, uses) = (
            self.stream(),
            &[
                from.memory.used(Mode::Read),
                to.image.memory.used(Mode::Write),
            ],
        );
        let command = Command { name, uses, order };
        if to.is_empty() {
            return self.submit_nothing(command);
        }
        let (origin, extent) = (to.origin.as_ptr(), to.extent.as_ptr());
        let (buffer, bytes) = from.in_allocation();
        if bytes.start > INT_MAX {
            return self.with_scratch(from.size, |scratch| {
                self.copy_bytes(from, scratch, order)?;
                self.copy_span_to_area(scratch, to, order)
            });
        }
        // SAFETY: the span holds the area's pixels, both are of this context, and they are apart.
        let copied = self.submit(command, &mut |slots| unsafe {
            enqueue!(
                stream,
                slots,
                clEnqueueCopyBufferToImage(buffer, to.raw(), bytes.start, origin, extent)
            )
        });
        self.or_layer_by_layer(copied, to, from, order, &|layer, scratch, row, order| {
            self.copy_span_to_area(row, scratch, order)?;
            self.copy_area(scratch, layer, order)
        })
    }

    fn copy_area_to_span(
        &self,
        from: Area<'_>,
        to: Span<'_>,
        order: Order<'_>,
    ) -> Result<Option<Event>> {
        let name = "copy from an image";
        check_lengths(name, from.len(), to.size / from.image.layout.pixel_size)?;
        if let Some(from) = from.in_buffer() {
            return self.copy_bytes(from, to, order);
        }
        check_apart(from.storage(), to)?;
        let (stream, uses) = (
            self.stream(),
            &[
                from.image.memory.used(Mode::Read),
                to.memory.used(Mode::Write),
            ],
        );
        let command = Command { name, uses, order };
        if from.is_empty() {
            return self.submit_nothing(command);
        }
        let (origin, extent) = (from.origin.as_ptr(), from.extent.as_ptr());
        let (buffer, bytes) = to.in_allocation();
        if bytes.start > INT_MAX {
            return self.with_scratch(to.size, |scratch| {
                self.copy_area_to_span(from, scratch, order)?;
                self.copy_bytes(scratch, to, order)
            });
        }
        // SAFETY: the span holds the area's pixels, both are of this context, and they are apart.
        let copied = self.submit(command, &mut |slots| unsafe {
            enqueue!(
                stream,
                slots,
                clEnqueueCopyImageToBuffer(from.raw(), buffer, origin, extent, bytes.start)
            )
        });
        self.or_layer_by_layer(copied, from, to, order, &|layer, scratch, row, order| {
            self.copy_area(layer, scratch, order)?;
            self.copy_area_to_span(scratch, row, order)
        })
    }

    /// NVIDIA refuses to copy between a buffer and any layer of a 1D array but the first. If that
    /// is why a copy failed, each layer goes through an array of one.
    fn or_layer_by_layer(
        &self,
        copied: Result<Option<Event>>,
        area: Area<'_>,
        span: Span<'_>,
        order: Order<'_>,
        copy: &LayerCopy<'_>,
    ) -> Result<Option<Event>> {
        let ([x, first, _], [width, layers, _]) = (area.origin, area.extent);
        let is_refused =
            matches!(&copied, Err(error) if error.code() == Some(crate::raw::CL_INVALID_VALUE));
        if !is_refused || !area.has_line_layers() || first + layers == 1 {
            return copied;
        }
        log::debug!("copying a 1D image array layer by layer");
        let (extent, size) = ([width, 1, 1], span.size / layers);
        let mut layout = area.image.layout;
        (layout.extent, layout.size) = (extent, size);
        let scratch = Area {
            image: &layout.allocate(self.context())?,
            origin: [0; 3],
            extent,
        };
        (0..layers).try_fold(None, |_, index| {
            let layer = Area {
                origin: [x, first + index, 0],
                extent,
                ..area
            };
            copy(layer, scratch, span.part(index * size, size), order)
        })
    }
}

/// Copies between a layer and its row of a buffer, by way of the scratch layer in the middle.
type LayerCopy<'a> = dyn Fn(Area<'_>, Area<'_>, Span<'_>, Order<'_>) -> Result<Option<Event>> + 'a;

impl Enqueue<'_> {
    /// As [`Queue::copy_image`].
    pub fn copy_image<'a, F: Format>(
        self,
        from: impl Into<ImageRegion<'a, F>>,
        to: impl Into<ImageRegionMut<'a, F>>,
    ) -> Result<Event> {
        self.run(|queue, order| queue.copy_area(from.into().area, to.into().area, order))
    }

    /// As [`Queue::copy_buffer_to_image`].
    pub fn copy_buffer_to_image<'a, F: Format, H>(
        self,
        from: impl Into<BufferSlice<'a, F::Pixel, H>>,
        to: impl Into<ImageRegionMut<'a, F>>,
    ) -> Result<Event> {
        self.run(|queue, order| queue.copy_span_to_area(from.into().span, to.into().area, order))
    }

    /// As [`Queue::copy_image_to_buffer`].
    pub fn copy_image_to_buffer<'a, F: Format, H>(
        self,
        from: impl Into<ImageRegion<'a, F>>,
        to: impl Into<BufferSliceMut<'a, F::Pixel, H>>,
    ) -> Result<Event> {
        self.run(|queue, order| queue.copy_area_to_span(from.into().area, to.into().span, order))
    }
}

/// Within one array, Intel takes any layers to overlap, and NVIDIA leaves pixels out. From a 1D
/// array, rusticl writes as if the destination had such layers too.
fn layers_confuse_drivers(from: Area<'_>, to: Area<'_>) -> bool {
    let is_array = from.has_line_layers() || from.image.layout.kind == MemoryKind::IMAGE_2D_ARRAY;
    is_array && from.raw() == to.raw() || from.has_line_layers() && !to.has_line_layers()
}

fn check_areas(from: Area<'_>, to: Area<'_>) -> Result<()> {
    if from.extent != to.extent {
        let (from, to) = (from.extent, to.extent);
        return Err(error!(
            InvalidInput,
            "image copy: the source is {from:?}, but the destination is {to:?}"
        ));
    }
    // Drivers disagree on whether the layers of a 1D array are rows or slices.
    if from.has_line_layers() != to.has_line_layers() && to.extent[1] > 1 {
        return Err(error!(
            InvalidInput,
            "image copy: several layers of a 1D array match only those of another"
        ));
    }
    if from.raw() == to.raw() && !from.intersects(to) {
        return Ok(());
    }
    check_apart(from.storage(), to.storage())
}
