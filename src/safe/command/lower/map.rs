//! Maps and unmaps.

use std::cell::Cell;

use super::image::in_buffer;
use super::plan::Plan;
use crate::safe::command::op::{MapKind, MapSource, Mapped, Reply};
use crate::safe::command::sink::{Call, ImageAt, MapWhat};
use crate::safe::driver::Quirk;
use crate::safe::resource::Area;
use crate::safe::{Context, Device, Version};

/// The device on which all of a context's maps must be enqueued, or `None` if any device will do.
pub(crate) fn device_for_maps(context: &Context) -> Option<&Device> {
    (context.devices().first()).filter(|_| context.has(Quirk::MixesUpMaps))
}

impl<'a> Plan<'a> {
    pub(super) fn map(&mut self, source: MapSource<'_>, kind: MapKind, result: &'a Cell<Mapped>) {
        let kind = match kind {
            MapKind::Discard if self.context.gate().version < Version::V1_2 => MapKind::Write,
            MapKind::WriteLater if self.context.has(Quirk::MixesUpMaps) => MapKind::Write,
            kind => kind,
        };
        let mut mapped = Mapped::NONE;
        let what = match source {
            MapSource::Bytes(span) => MapWhat::Bytes(self.start_of(span), span.size),
            MapSource::Pixels(area) => self.pixels_to_map(area, &mut mapped),
            MapSource::Svm(span) => MapWhat::Svm(span.start, span.size),
        };
        result.set(mapped);
        self.push(Call::Map { what, kind, result });
    }

    fn pixels_to_map(&self, mut area: Area<'_>, mapped: &mut Mapped) -> MapWhat {
        // Drivers get the addresses of an image over a buffer wrong, so map the buffer instead.
        if let Some((rect, region)) = in_buffer(area) {
            let span = rect.touched(region);
            mapped.pitches = rect.place.pitches;
            return MapWhat::Bytes(self.start_of(span), span.size);
        }
        let (layout, [x, y, _], rows) = (area.image.layout, area.origin, area.extent[1]);
        // rusticl 22 maps a 1D array from its first layer, whichever is asked for.
        if area.has_line_layers() {
            (mapped.skipped[1], area.origin[1], area.extent[1]) = (y, 0, y + rows);
        }
        // rusticl 25 treats the rows as full-width if their number equals the image's width.
        if area.extent[1] == layout.extent[0] {
            (mapped.skipped[0], area.origin[0], area.extent[0]) = (x, 0, layout.extent[0]);
        }
        MapWhat::Pixels(ImageAt(area.handle(), area.origin), area.extent)
    }

    pub(super) fn unmap(&mut self, mapped: Mapped) {
        if self.context.has(Quirk::MixesUpMaps) {
            self.reply = Reply::SoleCompletion;
        }
        self.push(Call::Unmap(mapped));
    }
}
