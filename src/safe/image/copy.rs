//! Copies between images, and between images and buffers.

use super::geometry::Geometry;
use super::pixel::Format;
use super::{Image, ImageRegion, ImageRegionMut};
use crate::safe::access::DeviceAccess;
use crate::safe::command::Op;
use crate::safe::error::{Result, error};
use crate::safe::resource::{Area, Span, check_lengths};
use crate::safe::{BufferSlice, BufferSliceMut, Enqueue, Event, Queue};

impl Queue {
    /// Enqueues a copy between two images or regions of the same extent. They must not share
    /// storage.
    ///
    /// Their geometries may differ: a 2D image is like one slice of a 3D one. Their formats must be
    /// the same, so this does not compile:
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
        self.submit(&between_images(from.into().area, to.into().area)?)
    }

    /// Enqueues a copy of `extent` pixels from one place in `image` to another. The source and the
    /// destination must not overlap.
    pub fn copy_image_within<F: Format, G: Geometry, D: DeviceAccess>(
        &self,
        image: &mut Image<F, G, D>,
        from: G::Coords,
        to: G::Coords,
        extent: G::Coords,
    ) -> Result<()> {
        let (from, to) = (image.region(from, extent)?, image.region(to, extent)?);
        self.submit(&between_images(from.area, to.area)?)
    }

    /// Enqueues a copy from a buffer to an image or region that has one pixel for each element. The
    /// buffer and the image must not share storage.
    ///
    /// The buffer's element type must be the format's pixel type;
    /// [`Buffer::cast`](crate::Buffer::cast) converts it. A buffer of another type does not
    /// compile:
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
        self.submit(&to_image(from.into().span, to.into().area)?)
    }

    /// Enqueues a copy from an image or region to a buffer that has one element for each pixel. The
    /// image and the buffer must not share storage.
    #[doc(alias = "clEnqueueCopyImageToBuffer")]
    pub fn copy_image_to_buffer<'a, F: Format, H>(
        &self,
        from: impl Into<ImageRegion<'a, F>>,
        to: impl Into<BufferSliceMut<'a, F::Pixel, H>>,
    ) -> Result<()> {
        self.submit(&from_image(from.into().area, to.into().span)?)
    }
}

impl Enqueue<'_> {
    /// As [`Queue::copy_image`].
    pub fn copy_image<'a, F: Format>(
        self,
        from: impl Into<ImageRegion<'a, F>>,
        to: impl Into<ImageRegionMut<'a, F>>,
    ) -> Result<Event> {
        self.submit(&between_images(from.into().area, to.into().area)?)
    }

    /// As [`Queue::copy_image_within`].
    pub fn copy_image_within<F: Format, G: Geometry, D: DeviceAccess>(
        self,
        image: &mut Image<F, G, D>,
        from: G::Coords,
        to: G::Coords,
        extent: G::Coords,
    ) -> Result<Event> {
        let (from, to) = (image.region(from, extent)?, image.region(to, extent)?);
        self.submit(&between_images(from.area, to.area)?)
    }

    /// As [`Queue::copy_buffer_to_image`].
    pub fn copy_buffer_to_image<'a, F: Format, H>(
        self,
        from: impl Into<BufferSlice<'a, F::Pixel, H>>,
        to: impl Into<ImageRegionMut<'a, F>>,
    ) -> Result<Event> {
        self.submit(&to_image(from.into().span, to.into().area)?)
    }

    /// As [`Queue::copy_image_to_buffer`].
    pub fn copy_image_to_buffer<'a, F: Format, H>(
        self,
        from: impl Into<ImageRegion<'a, F>>,
        to: impl Into<BufferSliceMut<'a, F::Pixel, H>>,
    ) -> Result<Event> {
        self.submit(&from_image(from.into().area, to.into().span)?)
    }
}

#[inline]
fn to_image<'a>(from: Span<'a>, to: Area<'a>) -> Result<Op<'a>> {
    check_lengths(
        "copy to an image",
        from.size / to.image.layout.pixel_size,
        to.len(),
    )?;
    Ok(Op::CopyToImage(from, to))
}

#[inline]
fn from_image<'a>(from: Area<'a>, to: Span<'a>) -> Result<Op<'a>> {
    check_lengths(
        "copy from an image",
        from.len(),
        to.size / from.image.layout.pixel_size,
    )?;
    Ok(Op::CopyFromImage(from, to))
}

#[inline]
fn between_images<'a>(from: Area<'a>, to: Area<'a>) -> Result<Op<'a>> {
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
    Ok(Op::CopyImage(from, to))
}
