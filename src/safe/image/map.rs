//! Lending an image's rows to the host.

use std::fmt;
use std::marker::PhantomData;
use std::mem;
use std::ops::Deref;
use std::ptr::NonNull;

use bytemuck::Pod;

use super::grid::Grid;
use super::pixel::Format;
use super::region::Area;
use super::{ImageRegion, ImageRegionMut};
use crate::raw::CL_TRUE;
use crate::safe::error::{Result, error};
use crate::safe::gate::create;
use crate::safe::memory::Mapping;
use crate::safe::queue::Slots;
use crate::safe::{MemoryKind, Queue};

impl Queue {
    /// Waits for the commands that write an image, and lends its rows for reading.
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

    /// Waits for the commands that use an image, and lends its rows for reading and writing.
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
/// The driver may leave gaps between rows, so each is a slice of its own. They are numbered
/// through all slices or layers. An empty region has none, and none outlives the guard:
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
    grid: Grid,
    lent: PhantomData<&'a [P]>,
}

/// Rows that can be changed too, from [`Queue::map_image_mut`]. Dropping it unmaps them.
///
/// It borrows the image:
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
        if area.is_empty() {
            queue
                .context()
                .check_owns("memory", area.image.memory.context())?;
            return Self::of(None, Grid::EMPTY);
        }
        if let Some(span) = area.in_buffer() {
            return Self::of(
                Mapping::of_span(queue, span, writes)?,
                Grid::line(area.len()),
            );
        }
        // rusticl 22 maps a 1D array from its first layer, whichever is asked for.
        let (mut mapped, mut extent, mut skipped) = (area, area.extent, 0);
        if area.image.layout.kind == MemoryKind::IMAGE_1D_ARRAY {
            skipped = mem::take(&mut mapped.origin[1]);
            mapped.extent[1] += skipped;
            // Its layers are a slice pitch apart.
            extent = [extent[0], 1, mapped.extent[1]];
        }
        let (mapping, pitches) = map_area(queue, mapped, writes)?;
        let grid = Grid::of::<P>(extent, pitches, skipped).ok_or_else(|| {
            error!(
                BadAnswer,
                "map: pitches of {pitches:?} bytes cannot be those of {extent:?} pixels"
            )
        })?;
        Self::of(Some(mapping), grid)
    }

    fn of(mapping: Option<Mapping<'a>>, grid: Grid) -> Result<Self> {
        let first = mapping
            .as_ref()
            .map_or(Ok(NonNull::dangling()), Mapping::start)?;
        Ok(Self {
            mapping,
            first,
            grid,
            lent: PhantomData,
        })
    }

    /// The row of this number, if there is one.
    pub fn row(&self, index: usize) -> Option<&[P]> {
        // SAFETY: as in `rows`.
        (index < self.grid.rows).then(|| unsafe { self.locate(index).as_ref() })
    }

    /// Every row.
    pub fn rows(&self) -> impl ExactSizeIterator<Item = &[P]> {
        // SAFETY: each row is mapped and aligned, any bytes are a `Pod`, and the tracker refuses
        // every write from elsewhere until it is unmapped.
        (0..self.grid.rows).map(|index| unsafe { self.locate(index).as_ref() })
    }

    /// Unmaps as dropping does, but reports a failure instead of logging it.
    pub fn unmap(self) -> Result<()> {
        self.mapping.map_or(Ok(()), Mapping::unmap)
    }

    /// # Safety
    ///
    /// There is a row of this number.
    unsafe fn locate(&self, index: usize) -> NonNull<[P]> {
        let (offset, width) = (self.grid.offset(index), self.grid.width);
        // SAFETY: the row lies in what the driver has mapped.
        NonNull::slice_from_raw_parts(unsafe { self.first.byte_add(offset) }, width)
    }
}

impl<P: Pod> ImageMapMut<'_, P> {
    /// The row of this number, if there is one.
    pub fn row_mut(&mut self, index: usize) -> Option<&mut [P]> {
        // SAFETY: as in `ImageMap::rows`; it is mapped for writing, so every other use is refused.
        (index < self.grid.rows).then(|| unsafe { self.locate(index).as_mut() })
    }

    /// Every row.
    pub fn rows_mut(&mut self) -> impl ExactSizeIterator<Item = &mut [P]> {
        // SAFETY: as in `row_mut`; each row is lent once, and no two overlap.
        (0..self.grid.rows).map(|index| unsafe { self.locate(index).as_mut() })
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

/// Maps an area that is not empty, and gives the driver's row and slice pitch.
fn map_area<'a>(queue: &Queue, area: Area<'a>, writes: bool) -> Result<(Mapping<'a>, [usize; 2])> {
    let (mut row_pitch, mut slice_pitch) = (0, 0);
    // SAFETY: the area lies in an image of this context, and the slots are valid.
    let mut map = |queue: &Queue, flags, Slots { wait, event }: Slots<'_>| unsafe {
        create!(
            queue.gate(),
            clEnqueueMapImage(
                queue.as_raw(),
                area.raw(),
                CL_TRUE,
                flags,
                area.origin.as_ptr(),
                area.extent.as_ptr(),
                &mut row_pitch,
                &mut slice_pitch,
                wait.count(),
                wait.as_ptr(),
                event,
            )
        )
    };
    let mapping = Mapping::new(queue, &area.image.memory, writes, &mut map)?;
    Ok((mapping, [row_pitch, slice_pitch]))
}
