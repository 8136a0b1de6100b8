//! Lending an image's rows to the host.

use std::fmt;
use std::marker::PhantomData;
use std::ops::Deref;
use std::ptr::NonNull;

use bytemuck::Pod;

use super::pixel::Format;
use super::rows::Rows;
use super::{ImageRegion, ImageRegionMut};
use crate::safe::Queue;
use crate::safe::command::{MapSource, Mapped};
use crate::safe::error::{Result, error};
use crate::safe::queue::Mapping;
use crate::safe::resource::Area;

impl Queue {
    /// Waits for the commands that write an image, and maps it for reading.
    ///
    /// Until the guard is dropped, a command that would write any part of the image fails with
    /// [`Mapped`](crate::ErrorKind::Mapped).
    #[doc(alias = "clEnqueueMapImage")]
    pub fn map_image<'a, F: Format>(
        &self,
        from: impl Into<ImageRegion<'a, F>>,
    ) -> Result<ImageMap<'a, F::Pixel>> {
        ImageMap::new(self, from.into().area, false)
    }

    /// Waits for the commands that use an image, and maps it for reading and writing.
    ///
    /// Until the guard is dropped, a command that would use any part of the image fails with
    /// [`Mapped`](crate::ErrorKind::Mapped).
    pub fn map_image_mut<'a, F: Format>(
        &self,
        to: impl Into<ImageRegionMut<'a, F>>,
    ) -> Result<ImageMapMut<'a, F::Pixel>> {
        ImageMap::new(self, to.into().area, true).map(ImageMapMut)
    }
}

/// The rows of a region, from [`Queue::map_image`]. Dropping it unmaps them.
///
/// The driver may pad rows, so each row is a separate slice. Row numbers continue across the slices
/// of a 3D image and the layers of an array. An empty region has no rows. A row cannot outlive the
/// guard:
///
/// ```compile_fail,E0505
/// # fn run(queue: &dyncl::Queue, image: &dyncl::Image2d<dyncl::pixel::R<f32>>) -> dyncl::Result<()> {
/// let map = queue.map_image(image)?;
/// let row = map.row(0);
/// map.unmap()?;
/// println!("{row:?}");
/// # Ok(()) }
/// ```
pub struct ImageMap<'a, P> {
    /// An empty region is not mapped, as drivers refuse that.
    mapping: Option<Mapping<'a>>,
    first: NonNull<P>,
    rows: Rows,
    lent: PhantomData<&'a [P]>,
}

/// The rows of a region, for reading and writing, from [`Queue::map_image_mut`]. Dropping it unmaps
/// them.
///
/// The guard borrows the image mutably, so this does not compile:
///
/// ```compile_fail,E0502
/// # fn run(queue: &dyncl::Queue, mut image: dyncl::Image2d<dyncl::pixel::R<f32>>) -> dyncl::Result<()> {
/// let map = queue.map_image_mut(&mut image)?;
/// queue.download_image(&image)?;
/// map.unmap()
/// # }
/// ```
pub struct ImageMapMut<'a, P>(ImageMap<'a, P>);

// SAFETY: it lends `&[P]` or `&mut [P]`, and any thread may unmap.
unsafe impl<P: Send + Sync> Send for ImageMap<'_, P> {}
// SAFETY: a shared guard lends only `&[P]`.
unsafe impl<P: Sync> Sync for ImageMap<'_, P> {}

impl<'a, P: Pod> ImageMap<'a, P> {
    fn new(queue: &Queue, area: Area<'a>, writes: bool) -> Result<Self> {
        let mut mapping = Mapping::new(queue, MapSource::Pixels(area), writes)?;
        let (mut first, mut rows) = (NonNull::dangling(), Rows::EMPTY);
        if let Some(mapping) = &mut mapping {
            let Mapped {
                pitches,
                mut skipped,
                ..
            } = mapping.mapped;
            let mut extent = area.extent;
            // The layers of a 1D array are a slice pitch apart.
            if area.has_line_layers() {
                extent.swap(1, 2);
                skipped.swap(1, 2);
            }
            let (bytes, found) = Rows::of::<P>(skipped, extent, pitches).ok_or_else(|| {
                error!(
                    BadAnswer,
                    "map: pitches of {pitches:?} bytes cannot be those of {extent:?} pixels"
                )
            })?;
            // SAFETY: the rows lie in what the driver has mapped.
            first = unsafe {
                mapping
                    .lend(bytes.start, bytes.len(), align_of::<P>())?
                    .cast()
            };
            rows = found;
        }
        Ok(Self {
            mapping,
            first,
            rows,
            lent: PhantomData,
        })
    }

    /// The row at `index`, or `None` if that is out of range.
    pub fn row(&self, index: usize) -> Option<&[P]> {
        // SAFETY: as in `rows`.
        (index < self.rows.count).then(|| unsafe { self.locate(index).as_ref() })
    }

    /// Every row.
    pub fn rows(&self) -> impl ExactSizeIterator<Item = &[P]> {
        // SAFETY: each row is mapped and aligned, any bytes are a `Pod`, and the tracker refuses
        // every write from elsewhere until it is unmapped.
        (0..self.rows.count).map(|index| unsafe { self.locate(index).as_ref() })
    }

    /// Unmaps as dropping does, but reports a failure instead of logging it.
    pub fn unmap(self) -> Result<()> {
        self.mapping.map_or(Ok(()), Mapping::unmap)
    }

    /// # Safety
    ///
    /// There is a row of this number.
    unsafe fn locate(&self, index: usize) -> NonNull<[P]> {
        let (offset, width) = (self.rows.offset(index), self.rows.width);
        // SAFETY: the row lies in what the driver has mapped.
        NonNull::slice_from_raw_parts(unsafe { self.first.byte_add(offset) }, width)
    }
}

impl<P: Pod> ImageMapMut<'_, P> {
    /// The row at `index`, or `None` if that is out of range.
    pub fn row_mut(&mut self, index: usize) -> Option<&mut [P]> {
        // SAFETY: as in `ImageMap::rows`; it is mapped for writing, so every other use is refused.
        (index < self.rows.count).then(|| unsafe { self.locate(index).as_mut() })
    }

    /// Every row.
    pub fn rows_mut(&mut self) -> impl ExactSizeIterator<Item = &mut [P]> {
        // SAFETY: as in `row_mut`; each row is lent once, and no two overlap.
        (0..self.rows.count).map(|index| unsafe { self.locate(index).as_mut() })
    }

    /// Unmaps as dropping does, but reports a failure instead of logging it.
    pub fn unmap(self) -> Result<()> {
        self.0.unmap()
    }
}

impl<'a, P> Deref for ImageMapMut<'a, P> {
    type Target = ImageMap<'a, P>;

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl<P: Pod + fmt::Debug> fmt::Debug for ImageMap<'_, P> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.rows()).finish()
    }
}

impl<P: Pod + fmt::Debug> fmt::Debug for ImageMapMut<'_, P> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}
