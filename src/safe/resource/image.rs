//! Images without their Rust types, and boxes of their pixels.

use std::ptr;

use super::{Memory, MemoryKind, Span};
use crate::raw::{cl_image_desc, cl_image_format, cl_mem, cl_mem_flags};
use crate::safe::Context;
use crate::safe::driver::{Handle, create, has};
use crate::safe::error::Result;

pub(crate) struct ImageStorage {
    pub(crate) memory: Memory,
    /// The buffer that holds the pixels, if one does.
    pub(crate) buffer: Option<Memory>,
    pub(crate) layout: ImageLayout,
}

/// What kind of image it is, and how large.
#[derive(Clone, Copy)]
pub(crate) struct ImageLayout {
    pub(crate) kind: MemoryKind,
    pub(crate) format: cl_image_format,
    pub(crate) pixel_size: usize,
    pub(crate) flags: cl_mem_flags,
    /// No size is 0. The layers of a 1D array are on the second axis, as in an OpenCL region.
    pub(crate) extent: [usize; 3],
    /// The row pitch in bytes of a 2D image over a buffer, and otherwise 0.
    pub(crate) row_pitch: usize,
    /// The image's size in bytes, or how many bytes of its buffer it covers. At most `isize::MAX`.
    pub(crate) size: usize,
}

impl ImageLayout {
    #[inline]
    pub(crate) fn description(self, buffer: cl_mem) -> cl_image_desc {
        let (kind, [width, rows, slices]) = (self.kind, self.extent);
        let (image_height, image_depth, image_array_size) = match kind {
            MemoryKind::IMAGE_1D_ARRAY => (0, 0, rows),
            MemoryKind::IMAGE_2D => (rows, 0, 0),
            MemoryKind::IMAGE_2D_ARRAY => (rows, 0, slices),
            MemoryKind::IMAGE_3D => (rows, slices, 0),
            _ => (0, 0, 0),
        };
        cl_image_desc {
            image_type: kind.as_raw(),
            image_width: width,
            image_height,
            image_depth,
            image_array_size,
            image_row_pitch: self.row_pitch,
            image_slice_pitch: 0,
            num_mip_levels: 0,
            num_samples: 0,
            buffer,
        }
    }

    /// Makes the image. The caller has checked that the devices support its format and size.
    ///
    /// # Safety
    ///
    /// `buffer` is NULL, or a buffer of `context` that holds the image.
    #[inline]
    pub(crate) unsafe fn create(self, context: &Context, buffer: cl_mem) -> Result<Handle> {
        let Self {
            kind,
            flags,
            extent: [width, rows, slices],
            ..
        } = self;
        let (gate, raw) = (context.gate(), context.as_raw());
        let (format, host) = (&self.format, ptr::null_mut());
        let description = &self.description(buffer);
        // An image over a buffer has no storage of its own.
        let flags = flags
            | if buffer.is_null() {
                context.eager_flags()
            } else {
                0
            };
        let is_old = !has!(gate, clCreateImage) && buffer.is_null();
        // SAFETY: the context is alive, there is no host pointer, and the caller vouches for the
        // buffer. `clCreateImage3D` does not accept a depth of 1.
        unsafe {
            match kind {
                MemoryKind::IMAGE_2D if is_old => {
                    create!(
                        gate,
                        clCreateImage2D(raw, flags, format, width, rows, 0, host)
                    )
                }
                MemoryKind::IMAGE_3D if is_old && slices > 1 => {
                    create!(
                        gate,
                        clCreateImage3D(raw, flags, format, width, rows, slices, 0, 0, host)
                    )
                }
                _ => create!(gate, clCreateImage(raw, flags, format, description, host)),
            }
        }
        .map(Handle)
        .map_err(|error| error.about(format_args!("an image of {:?}", self.extent)))
    }
}

/// A box of pixels that lies within an image, so multiplying its sizes cannot overflow.
#[derive(Clone, Copy)]
pub(crate) struct Area<'a> {
    pub(crate) image: &'a ImageStorage,
    pub(crate) origin: [usize; 3],
    pub(crate) extent: [usize; 3],
}

impl<'a> Area<'a> {
    pub(crate) fn handle(self) -> Handle {
        self.image.memory.handle
    }

    pub(crate) fn len(self) -> usize {
        self.extent.iter().product()
    }

    pub(crate) fn is_empty(self) -> bool {
        self.extent.contains(&0)
    }

    /// The size of its pixels in bytes, when tightly packed.
    pub(crate) fn size(self) -> usize {
        self.len() * self.image.layout.pixel_size
    }

    /// `extent` pixels from `offset` on, if they lie within this area.
    #[inline]
    pub(crate) fn part(self, offset: [usize; 3], extent: [usize; 3]) -> Option<Self> {
        let fits = |axis: usize| {
            offset[axis]
                .checked_add(extent[axis])
                .is_some_and(|end| end <= self.extent[axis])
        };
        (0..3).all(fits).then(|| self.within(offset, extent))
    }

    /// As [`Area::part`], for numbers that are known to fit.
    pub(crate) fn within(self, offset: [usize; 3], extent: [usize; 3]) -> Self {
        let origin = [0, 1, 2].map(|axis| self.origin[axis] + offset[axis]);
        Self {
            origin,
            extent,
            ..self
        }
    }

    /// Whether two areas of one image share a pixel.
    pub(crate) fn intersects(self, other: Area<'_>) -> bool {
        (0..3).all(|axis| {
            let (a, b) = (self.origin[axis], other.origin[axis]);
            a.max(b) < (a + self.extent[axis]).min(b + other.extent[axis])
        })
    }

    /// The pixels of a 1D image over a buffer, as bytes of that buffer.
    pub(crate) fn line_in_buffer(self) -> Option<Span<'a>> {
        let ImageStorage { buffer, layout, .. } = self.image;
        let memory = buffer
            .as_ref()
            .filter(|_| layout.kind == MemoryKind::IMAGE_1D_BUFFER)?;
        Some(Span {
            memory,
            offset: self.origin[0] * layout.pixel_size,
            size: self.size(),
        })
    }

    /// Whether the image is a 1D array, whose layers are on the second axis.
    pub(crate) fn has_line_layers(self) -> bool {
        self.image.layout.kind == MemoryKind::IMAGE_1D_ARRAY
    }

    /// The storage of the whole image, which a buffer or another image may share.
    pub(crate) fn storage(self) -> Span<'a> {
        let size = if self.is_empty() {
            0
        } else {
            self.image.layout.size
        };
        Span::of(&self.image.memory, size)
    }
}
