//! Reads and writes between images and the host.

use super::pixel::Format;
use super::{ImageRegion, ImageRegionMut};
use crate::safe::command::{Direction, TransferSide};
use crate::safe::error::{ErrorWith, Result};
use crate::safe::{Enqueue, Event, HostMemory, Pending, Queue, Scope};

impl Queue {
    /// Reads an image or region into `to`, which must have the same number of pixels. It blocks
    /// until the transfer has ended.
    ///
    /// The format determines the pixels' type, so this does not compile:
    ///
    /// ```compile_fail,E0308
    /// # use dyncl::{Image2d, Queue, pixel::Rgba};
    /// # fn run(queue: &Queue, image: &Image2d<Rgba<f32>>) {
    /// queue.read_image::<Rgba<f32>>(image, &mut [[0_u8; 4]; 64]);
    /// # }
    /// ```
    #[doc(alias = "clEnqueueReadImage")]
    pub fn read_image<'a, F: Format>(
        &self,
        from: impl Into<ImageRegion<'a, F>>,
        to: &mut [F::Pixel],
    ) -> Result<()> {
        self.read_into(TransferSide::Pixels(from.into().area), to)
    }

    /// Reads an image, or a region of one, into a new vector.
    pub fn download_image<'a, F: Format>(
        &self,
        from: impl Into<ImageRegion<'a, F>>,
    ) -> Result<Vec<F::Pixel>> {
        let from = from.into();
        let mut pixels = self.sink().room_for(from.len())?;
        self.read_image(from, &mut pixels)?;
        Ok(pixels)
    }

    /// Writes `from` to an image or region with the same number of pixels. It blocks until the
    /// transfer has ended.
    #[doc(alias = "clEnqueueWriteImage")]
    pub fn write_image<'a, F: Format>(
        &self,
        to: impl Into<ImageRegionMut<'a, F>>,
        from: &[F::Pixel],
    ) -> Result<()> {
        self.write_from(TransferSide::Pixels(to.into().area), from)
    }
}

impl Enqueue<'_> {
    /// Starts reading an image or region into `to`, which must have the same number of pixels. The
    /// [`Pending`] transfer owns `to` until it has ended.
    ///
    /// ```
    /// use dyncl::{Feature, Image2d, pixel::Rgba};
    ///
    /// # let queue = dyncl::Queue::auto()?;
    /// if queue.context().supports(Feature::Images) {
    ///     let image = Image2d::<Rgba<u8>>::filled(&queue, [4, 2], [1, 2, 3, 4])?;
    ///     let pending = queue.enqueue().read_image(&image, vec![[0; 4]; 4 * 2])?;
    ///     assert_eq!(pending.wait()?, [[1, 2, 3, 4]; 8]);
    /// }
    /// # Ok::<(), dyncl::Error>(())
    /// ```
    pub fn read_image<'a, F: Format, M: HostMemory<F::Pixel>>(
        self,
        from: impl Into<ImageRegion<'a, F>>,
        to: M,
    ) -> Result<Pending<M>, ErrorWith<M>> {
        self.start(Direction::Read, to, |_| {
            Ok(TransferSide::Pixels(from.into().area))
        })
    }

    /// Starts writing `from` to an image or region with the same number of pixels. The [`Pending`]
    /// transfer owns `from` until it has ended.
    pub fn write_image<'a, F: Format, M: HostMemory<F::Pixel>>(
        self,
        to: impl Into<ImageRegionMut<'a, F>>,
        from: M,
    ) -> Result<Pending<M>, ErrorWith<M>> {
        self.start(Direction::Write, from, |_| {
            Ok(TransferSide::Pixels(to.into().area))
        })
    }
}

impl<'env> Scope<'env> {
    /// Starts reading an image or region into `to`, which must have the same number of pixels.
    pub fn read_image<'a, F: Format>(
        &self,
        from: impl Into<ImageRegion<'a, F>>,
        to: &'env mut [F::Pixel],
    ) -> Result<Event> {
        self.start_read(TransferSide::Pixels(from.into().area), to)
    }

    /// Starts writing `from` to an image or region with the same number of pixels.
    pub fn write_image<'a, F: Format>(
        &self,
        to: impl Into<ImageRegionMut<'a, F>>,
        from: &'env [F::Pixel],
    ) -> Result<Event> {
        self.start_write(TransferSide::Pixels(to.into().area), from)
    }
}
