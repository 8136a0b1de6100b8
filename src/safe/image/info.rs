//! What the driver says about an image.

use super::ImageFormat;
use crate::safe::driver::Handle;
use crate::safe::error::Result;
use crate::safe::info::{info_funcs, info_source, info_walk};
use crate::safe::{Context, Memory, MemoryKind};

/// The queries of an image, from [`Image::info`](crate::Image::info).
#[derive(Clone, Copy)]
#[doc(alias = "clGetImageInfo")]
pub struct ImageInfo<'a> {
    pub(super) context: &'a Context,
    /// An image of the context that lives for `'a`.
    pub(super) handle: Handle,
}

impl<'a> ImageInfo<'a> {
    pub(super) fn of(image: &'a Memory) -> Self {
        Self {
            context: image.context(),
            handle: image.handle,
        }
    }

    /// The size of an image of this kind, on three axes.
    #[inline]
    pub(super) fn extent(&self, kind: MemoryKind) -> Result<[usize; 3]> {
        let width = self.width()?;
        Ok(match kind {
            MemoryKind::IMAGE_1D_ARRAY => [width, self.array_size()?, 1],
            MemoryKind::IMAGE_2D => [width, self.height()?, 1],
            MemoryKind::IMAGE_2D_ARRAY => [width, self.height()?, self.array_size()?],
            MemoryKind::IMAGE_3D => [width, self.height()?, self.depth()?],
            _ => [width, 1, 1],
        })
    }
}

info_source!(
    ImageInfo<'_>,
    |this| this.context.gate(),
    clGetImageInfo(this.handle.0)
);
info_walk!(ImageInfo<'_>: QUERIES);
info_funcs! {
    impl ImageInfo<'_> as QUERIES;

    /// How it stores a pixel.
    pub fn format -> ImageFormat = CL_IMAGE_FORMAT;
    /// The size of a pixel, in bytes.
    pub fn element_size -> usize = CL_IMAGE_ELEMENT_SIZE;
    /// The distance between its rows, in bytes.
    pub fn row_pitch -> usize = CL_IMAGE_ROW_PITCH;
    /// The distance between its slices or layers, in bytes; 0 if it has none.
    pub fn slice_pitch -> usize = CL_IMAGE_SLICE_PITCH;
    /// Its width, in pixels.
    pub fn width -> usize = CL_IMAGE_WIDTH;
    /// Its height, in pixels; 0 for a 1D image.
    pub fn height -> usize = CL_IMAGE_HEIGHT;
    /// Its depth, in pixels; 0 unless it is a 3D image.
    pub fn depth -> usize = CL_IMAGE_DEPTH;
    /// The number of its layers; 0 unless it is an array.
    pub fn array_size -> usize = CL_IMAGE_ARRAY_SIZE, since 1.2;
    /// The number of its mipmap levels; 0 if it has only the one.
    pub fn num_mip_levels -> u32 = CL_IMAGE_NUM_MIP_LEVELS, since 1.2;
    /// The number of samples in a pixel; 0 if it has only the one.
    pub fn num_samples -> u32 = CL_IMAGE_NUM_SAMPLES, since 1.2;
    pub(super) fn buffer_handle -> Handle = CL_IMAGE_BUFFER, since 1.2;
}
