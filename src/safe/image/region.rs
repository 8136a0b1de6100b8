//! Borrowed parts of images.

use std::fmt;
use std::marker::PhantomData;

use super::Image;
use super::geometry::Geometry;
use super::pixel::Format;
use crate::safe::access::DeviceAccess;
use crate::safe::error::Result;
use crate::safe::resource::Area;

/// A box of an image's pixels, to read or copy from. An `&Image` converts into one.
pub struct ImageRegion<'a, F> {
    pub(super) area: Area<'a>,
    format: PhantomData<F>,
}

/// A box of an image's pixels, to write, fill or copy to. An `&mut Image` converts into one.
///
/// An `&Image` does not, so this does not compile:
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

impl<F: Format, G: Geometry, D: DeviceAccess> Image<F, G, D> {
    /// Borrows the region of `extent` pixels that starts at `origin`, to read or copy from. A
    /// region may be empty.
    ///
    /// `origin` and `extent` have one number for each of the image's axes, so this does not
    /// compile:
    ///
    /// ```compile_fail,E0308
    /// # fn run(image: dyncl::Image2d<dyncl::pixel::R<f32>>) {
    /// image.region([0, 0, 0], [4, 4, 2]);
    /// # }
    /// ```
    pub fn region(&self, origin: G::Coords, extent: G::Coords) -> Result<ImageRegion<'_, F>> {
        self.part(origin, extent).map(ImageRegion::new)
    }

    /// Borrows the region of `extent` pixels that starts at `origin`, to write, fill or copy to.
    pub fn region_mut(
        &mut self,
        origin: G::Coords,
        extent: G::Coords,
    ) -> Result<ImageRegionMut<'_, F>> {
        self.part(origin, extent).map(ImageRegionMut::new)
    }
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
