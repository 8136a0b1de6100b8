//! Borrowed parts of images.

use std::fmt;
use std::marker::PhantomData;

use super::Image;
use super::create::Storage;
use super::geometry::Geometry;
use super::pixel::Format;
use crate::raw::cl_mem;
use crate::safe::MemoryKind;
use crate::safe::access::DeviceAccess;
use crate::safe::memory::Span;

/// A box of an image's pixels, to read or copy from. An `&Image` converts into one.
pub struct ImageRegion<'a, F> {
    pub(super) area: Area<'a>,
    format: PhantomData<F>,
}

/// A box of an image's pixels, to write, fill or copy to. An `&mut Image` converts into one.
///
/// A shared image does not:
///
/// ```compile_fail,E0277
/// # fn run(queue: &dyncl::Queue, image: &dyncl::Image2d<dyncl::pixel::R<f32>>) {
/// queue.fill_image(image, 1.0);
/// # }
/// ```
pub struct ImageRegionMut<'a, F> {
    pub(super) area: Area<'a>,
    format: PhantomData<F>,
}

macro_rules! region_type {
    ($name:ident, $($mutable:ident)?) => {
        impl<'a, F> $name<'a, F> {
            pub(super) fn new(area: Area<'a>) -> Self {
                Self { area, format: PhantomData }
            }

            /// The number of pixels.
            pub fn len(&self) -> usize {
                self.area.len()
            }

            /// Whether there are no pixels.
            pub fn is_empty(&self) -> bool {
                self.area.is_empty()
            }
        }

        impl<'a, F: Format, G: Geometry, D: DeviceAccess> From<&'a $($mutable)? Image<F, G, D>>
            for $name<'a, F>
        {
            fn from(image: &'a $($mutable)? Image<F, G, D>) -> Self {
                Self::new(image.whole())
            }
        }

        impl<F> fmt::Debug for $name<'_, F> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.debug_struct(stringify!($name))
                    .field("origin", &self.area.origin)
                    .field("extent", &self.area.extent)
                    .finish()
            }
        }
    };
}

region_type!(ImageRegion,);
region_type!(ImageRegionMut, mut);

impl<'a, F: Format, G: Geometry, D: DeviceAccess> From<&'a mut Image<F, G, D>>
    for ImageRegion<'a, F>
{
    fn from(image: &'a mut Image<F, G, D>) -> Self {
        Self::from(&*image)
    }
}

impl<F> Clone for ImageRegion<'_, F> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<F> Copy for ImageRegion<'_, F> {}

/// Pixels of an image, which lie within it. So no product of its extent overflows.
#[derive(Clone, Copy)]
pub(super) struct Area<'a> {
    pub(super) image: &'a Storage,
    pub(super) origin: [usize; 3],
    pub(super) extent: [usize; 3],
}

impl<'a> Area<'a> {
    pub(super) fn raw(self) -> cl_mem {
        self.image.memory.handle.0
    }

    pub(super) fn len(self) -> usize {
        self.extent.iter().product()
    }

    pub(super) fn is_empty(self) -> bool {
        self.extent.contains(&0)
    }

    /// The bytes of its pixels without gaps.
    pub(super) fn size(self) -> usize {
        self.len() * self.image.layout.pixel_size
    }

    /// `extent` pixels from `offset` on, if they lie within this area.
    pub(super) fn part(self, offset: [usize; 3], extent: [usize; 3]) -> Option<Self> {
        let mut origin = self.origin;
        for axis in 0..3 {
            if offset[axis].checked_add(extent[axis])? > self.extent[axis] {
                return None;
            }
            origin[axis] += offset[axis];
        }
        Some(Self {
            origin,
            extent,
            ..self
        })
    }

    /// Whether two areas of one image share a pixel.
    pub(super) fn intersects(self, other: Area<'_>) -> bool {
        (0..3).all(|axis| {
            let (a, b) = (self.origin[axis], other.origin[axis]);
            a.max(b) < (a + self.extent[axis]).min(b + other.extent[axis])
        })
    }

    /// The pixels of a 1D image over a buffer, as bytes of that buffer.
    ///
    /// Transfers go that way, since PoCL 3 crashes on such an image and rusticl 22 takes its
    /// pixels for bytes.
    pub(super) fn in_buffer(self) -> Option<Span<'a>> {
        let Storage { buffer, layout, .. } = self.image;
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
    pub(super) fn has_line_layers(self) -> bool {
        self.image.layout.kind == MemoryKind::IMAGE_1D_ARRAY
    }

    /// The storage of the whole image, which a buffer or another image may share.
    pub(super) fn storage(self) -> Span<'a> {
        let size = if self.is_empty() {
            0
        } else {
            self.image.layout.size
        };
        Span {
            memory: &self.image.memory,
            offset: 0,
            size,
        }
    }
}
