//! Filling images with exactly the pixel that is given, on any version.

use super::ImageRegionMut;
use super::pixel::Format;
use crate::safe::command::Op;
use crate::safe::error::Result;
use crate::safe::{Enqueue, Event, Queue};

impl Queue {
    /// Enqueues a fill, which sets each pixel of an image or region to `pixel`.
    ///
    /// `pixel` has the type that the image stores, so a read returns the same bits. Another type
    /// does not compile:
    ///
    /// ```compile_fail,E0308
    /// # use dyncl::{Image2d, Queue, pixel::Rgba};
    /// # fn run(queue: &Queue, integers: &mut Image2d<Rgba<u32>>) {
    /// queue.fill_image::<Rgba<u32>>(integers, [1.0, 0.0, 0.0, 1.0]);
    /// # }
    /// ```
    #[doc(alias = "clEnqueueFillImage")]
    pub fn fill_image<'a, F: Format>(
        &self,
        to: impl Into<ImageRegionMut<'a, F>>,
        pixel: F::Pixel,
    ) -> Result<()> {
        let pixel = bytemuck::bytes_of(&pixel);
        self.submit(&Op::FillImage(to.into().area, pixel, F::color(pixel)))
    }
}

impl Enqueue<'_> {
    /// As [`Queue::fill_image`].
    pub fn fill_image<'a, F: Format>(
        self,
        to: impl Into<ImageRegionMut<'a, F>>,
        pixel: F::Pixel,
    ) -> Result<Event> {
        let pixel = bytemuck::bytes_of(&pixel);
        self.submit(&Op::FillImage(to.into().area, pixel, F::color(pixel)))
    }
}
