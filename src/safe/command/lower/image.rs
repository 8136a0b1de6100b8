//! Commands on images.
//!
//! For an image over a buffer, transfers and copies use the buffer instead: PoCL 3 crashes on such
//! an image, and each release of rusticl gets its addresses wrong in a different way.
//!
//! A copy between an image and a buffer never passes a sub-buffer, as old PoCL crashes and rusticl
//! copies the wrong bytes. Nor does it pass an offset over [`INT_MAX`], which NVIDIA truncates.

use std::ptr;

use super::buffer::in_whole;
use super::plan::Plan;
use crate::safe::command::op::{Direction, Pitched, Rect};
use crate::safe::command::sink::{Call, ImageAt, Target};
use crate::safe::driver::{INT_MAX, Quirk, has};
use crate::safe::error::Result;
use crate::safe::resource::{Area, ImageLayout, ImageStorage, Span};
use crate::safe::{Memory, MemoryKind};

/// The approximate size of the scratch buffer for an image fill that the driver cannot do.
const BAND_SIZE: usize = 4 << 20;

impl<'a> Plan<'a> {
    pub(super) fn transfer_image(
        &mut self,
        direction: Direction,
        area: Area<'_>,
        host: *mut u8,
    ) -> Result<()> {
        if let Some((rect, region)) = in_buffer(area) {
            self.transfer_rect(direction, rect, (host, Pitched::packed(0, region)), region)?;
        } else if !area.is_empty() {
            self.push_transfer(
                direction,
                Target::Pixels(start_of(area), area.extent, area.image.layout.pixel_size),
                host,
            );
        }
        Ok(())
    }

    pub(super) fn fill_image(
        &mut self,
        area: Area<'_>,
        pixel: &'a [u8],
        color: Option<[u32; 4]>,
    ) -> Result<()> {
        if let Some(span) = without_gaps(area) {
            return self.fill(span, pixel);
        }
        match color.filter(|_| has!(self.context.gate(), clEnqueueFillImage)) {
            _ if area.is_empty() => {}
            Some(color) => {
                let with_event = self.context.has(Quirk::FillsOnlyWithEvent);
                self.push(Call::FillImage {
                    to: start_of(area),
                    extent: area.extent,
                    color,
                    with_event,
                });
            }
            None => self.fill_image_by_copying(area, pixel)?,
        }
        Ok(())
    }

    /// Fills a scratch buffer that holds a band of rows or slices, and copies the band into the
    /// image as often as needed.
    fn fill_image_by_copying(&mut self, to: Area<'_>, pixel: &'a [u8]) -> Result<()> {
        log::debug!("filling an image by copies");
        let [width, height, depth] = to.extent;
        let rows_that_fit = (BAND_SIZE / (width * pixel.len())).max(1);
        let (rows, slices) = (
            rows_that_fit.min(height),
            (rows_that_fit / height).clamp(1, depth),
        );
        let size = width * rows * slices * pixel.len();
        let scratch = self.scratch(size)?;
        let band = Span::of(&scratch, size);
        self.fill(band, pixel)?;
        for z in (0..depth).step_by(slices) {
            for y in (0..height).step_by(rows) {
                let part = to.within(
                    [0, y, z],
                    [width, rows.min(height - y), slices.min(depth - z)],
                );
                self.copy_to_image(band.part(0, part.size()), part)?;
            }
        }
        Ok(())
    }

    pub(super) fn copy_image(&mut self, from: Area<'_>, to: Area<'_>) -> Result<()> {
        if to.is_empty() {
        } else if let Some(((from, region), (to, _))) = in_buffer(from).zip(in_buffer(to)) {
            self.copy_rect(from, to, region)?;
        } else if let Some(from) = without_gaps(from) {
            self.copy_to_image(from, to)?;
        } else if let Some(to) = without_gaps(to) {
            self.copy_from_image(from, to)?;
        } else if from.image.buffer.is_some()
            || to.image.buffer.is_some()
            || layers_confuse_drivers(from, to)
        {
            let scratch = self.scratch(from.size())?;
            self.copy_from_image(from, Span::of(&scratch, from.size()))?;
            self.copy_to_image(Span::of(&scratch, from.size()), to)?;
        } else {
            self.push(Call::CopyImage(start_of(from), start_of(to), to.extent));
        }
        Ok(())
    }

    pub(super) fn copy_to_image(&mut self, from: Span<'_>, to: Area<'_>) -> Result<()> {
        if let Some((to, region)) = in_buffer(to) {
            self.copy_rect(Rect::packed(from, region), to, region)?;
        } else if to.is_empty() {
        } else if in_whole(from).1 > INT_MAX {
            let scratch = self.scratch(from.size)?;
            self.copy(from, Span::of(&scratch, from.size));
            self.copy_to_image(Span::of(&scratch, from.size), to)?;
        } else if self.refuses_layers(to) {
            self.each_layer(to, from, |plan, layer, scratch, row| {
                plan.copy_to_image(row, scratch)?;
                plan.copy_image(scratch, layer)
            })?;
        } else {
            self.push(Call::CopyToImage(in_whole(from), start_of(to), to.extent));
        }
        Ok(())
    }

    pub(super) fn copy_from_image(&mut self, from: Area<'_>, to: Span<'_>) -> Result<()> {
        let offset = in_whole(to).1;
        if let Some((from, region)) = in_buffer(from) {
            self.copy_rect(from, Rect::packed(to, region), region)?;
        } else if from.is_empty() {
        } else if offset > INT_MAX || offset > 0 && self.context.has(Quirk::ScalesImageCopyOffsets)
        {
            let scratch = self.scratch(to.size)?;
            self.copy_from_image(from, Span::of(&scratch, to.size))?;
            self.copy(Span::of(&scratch, to.size), to);
        } else if self.refuses_layers(from) {
            self.each_layer(from, to, |plan, layer, scratch, row| {
                plan.copy_image(layer, scratch)?;
                plan.copy_from_image(scratch, row)
            })?;
        } else {
            self.push(Call::CopyFromImage(
                start_of(from),
                in_whole(to),
                from.extent,
            ));
        }
        Ok(())
    }

    fn refuses_layers(&self, area: Area<'_>) -> bool {
        area.has_line_layers()
            && area.origin[1] + area.extent[1] > 1
            && self.context.has(Quirk::RefusesLineLayers)
    }

    /// Copies between each layer of a 1D image array and its row of `span`, through a scratch array
    /// that has a single layer.
    fn each_layer(&mut self, area: Area<'_>, span: Span<'_>, copy: LayerCopy<'a>) -> Result<()> {
        log::debug!("copying a 1D image array layer by layer");
        let [width, layers, _] = area.extent;
        let (extent, size) = ([width, 1, 1], span.size / layers);
        let layout = ImageLayout {
            extent,
            size,
            ..area.image.layout
        };
        // SAFETY: there is no buffer.
        let handle = unsafe { layout.create(self.context, ptr::null_mut())? };
        let memory = self.keep(Memory::adopt(self.context, handle));
        let image = &ImageStorage {
            memory,
            buffer: None,
            layout,
        };
        let scratch = Area {
            image,
            origin: [0; 3],
            extent,
        };
        (0..layers).try_for_each(|index| {
            copy(
                self,
                area.within([0, index, 0], extent),
                scratch,
                span.part(index * size, size),
            )
        })
    }
}

/// Copies one layer. The arguments are that layer, the scratch layer, and the row of the buffer.
type LayerCopy<'a> = fn(&mut Plan<'a>, Area<'_>, Area<'_>, Span<'_>) -> Result<()>;

/// The pixels of an image over a buffer, as a box of that buffer's bytes.
pub(super) fn in_buffer(area: Area<'_>) -> Option<(Rect<'_>, [usize; 3])> {
    let ImageLayout {
        pixel_size,
        row_pitch,
        size,
        ..
    } = area.image.layout;
    let ([x, y, _], [width, rows, slices]) = (area.origin, area.extent);
    let place = Pitched {
        offset: y * row_pitch + x * pixel_size,
        pitches: [row_pitch, 0],
    };
    let span = Span::of(area.image.buffer.as_ref()?, size);
    Some((Rect { span, place }, [width * pixel_size, rows, slices]))
}

/// As [`in_buffer`], but as one range of bytes, if there are no gaps between the rows.
fn without_gaps(area: Area<'_>) -> Option<Span<'_>> {
    let (rect, region) = in_buffer(area)?;
    Some(rect.touched(region)).filter(|span| span.size == area.size())
}

fn start_of(area: Area<'_>) -> ImageAt {
    ImageAt(area.handle(), area.origin)
}

/// Whether an image copy must go through a scratch buffer. Within one image array, Intel treats any
/// two layers as overlapping, and NVIDIA skips pixels. When the source is a 1D array, rusticl
/// addresses the destination as if it were one too.
fn layers_confuse_drivers(from: Area<'_>, to: Area<'_>) -> bool {
    let is_array = from.has_line_layers() || from.image.layout.kind == MemoryKind::IMAGE_2D_ARRAY;
    is_array && from.handle() == to.handle() || from.has_line_layers() && !to.has_line_layers()
}
