//! Images that a host has lent.

use super::create::NewImage;
use super::geometry::Geometry;
use super::pixel::Format;
use super::{DynImage, Image, ImageFormat};
use crate::raw::cl_mem;
use crate::safe::Queue;
use crate::safe::access::DeviceAccess;
use crate::safe::driver::Handle;
use crate::safe::error::Result;
use crate::safe::resource::ImageStorage;

impl<F: Format, G: Geometry, D: DeviceAccess> Image<F, G, D> {
    /// As [`Buffer::borrow_raw`](crate::Buffer::borrow_raw), for an image. The image's size is
    /// queried from the driver, and its format is checked against `F`.
    ///
    /// # Safety
    ///
    /// As for [`Buffer::borrow_raw`](crate::Buffer::borrow_raw).
    pub unsafe fn borrow_raw(queue: &Queue, raw: cl_mem) -> Result<Self> {
        // SAFETY: the caller's promise.
        unsafe { borrow::<G, D>(queue, raw, Some(F::FORMAT)) }.map(Self::new)
    }
}

impl<G: Geometry, D: DeviceAccess> DynImage<G, D> {
    /// As [`Image::borrow_raw`], in whichever format the image has.
    ///
    /// # Safety
    ///
    /// As for [`Buffer::borrow_raw`](crate::Buffer::borrow_raw).
    pub unsafe fn borrow_raw(queue: &Queue, raw: cl_mem) -> Result<Self> {
        // SAFETY: the caller's promise.
        unsafe { borrow::<G, D>(queue, raw, None) }.map(Self::new)
    }
}

/// # Safety
///
/// As for [`Image::borrow_raw`].
unsafe fn borrow<G: Geometry, D: DeviceAccess>(
    queue: &Queue,
    raw: cl_mem,
    format: Option<ImageFormat>,
) -> Result<ImageStorage> {
    let (context, handle) = (queue.context(), Handle::given(raw)?);
    // SAFETY: the object is alive.
    unsafe {
        let new = NewImage::inspect::<G, D>(context, handle, format)?;
        queue.borrow_memory(raw, |lend| new.adopt_as(context, handle, lend))
    }
}
