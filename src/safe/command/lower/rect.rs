//! Rectangular transfers and copies, split into pieces that drivers handle correctly. A *box* is a
//! 3D rectangle.
//!
//! Each call passes the parent buffer, since PoCL 3 crashes on a sub-buffer in a rectangular copy.
//! It passes 0 for an unused pitch, since rusticl 22 skips a single row whose pitch is huge. The
//! origin on the host is always 0, and a contiguous box becomes a plain transfer or copy.

use super::buffer::in_whole;
use super::plan::Plan;
use crate::safe::command::op::{Direction, Pitched, Rect};
use crate::safe::command::sink::{BufferAt, Call, RectAt, Target};
use crate::safe::driver::{Handle, INT_MAX, Quirk};
use crate::safe::error::{Result, error};
use crate::safe::resource::Span;

/// NVIDIA refuses longer pitches. Few such rows fit in a buffer, so each gets a call of its own.
const LONGEST_PITCH: usize = 1 << 30;

/// The source or the destination of a piece.
#[derive(Clone, Copy)]
struct Side {
    place: Pitched,
    /// The parent buffer and a lower bound on its size, or `None` for host memory.
    buffer: Option<(Handle, usize)>,
}

/// A box to copy. Its `region` is in bytes, rows and slices.
#[derive(Clone, Copy)]
struct Piece {
    sides: [Side; 2],
    region: [usize; 3],
}

impl Plan<'_> {
    pub(super) fn transfer_rect(
        &mut self,
        direction: Direction,
        rect: Rect<'_>,
        (host, place): (*mut u8, Pitched),
        region: [usize; 3],
    ) -> Result<()> {
        let sides = [
            Side::of(rect),
            Side {
                place,
                buffer: None,
            },
        ];
        Piece { sides, region }.cut(&mut |piece| {
            let ([there, here], region) = (piece.sides, piece.region);
            let target = match piece.is_linear() {
                true => Target::Bytes(there.start(), region[0]),
                false => Target::Rect(self.rect_at(there, region)?, region, here.place.pitches),
            };
            self.push_transfer(direction, target, host.wrapping_add(here.place.offset));
            Ok(())
        })
    }

    pub(super) fn copy_rect(
        &mut self,
        from: Rect<'_>,
        to: Rect<'_>,
        region: [usize; 3],
    ) -> Result<()> {
        let size = region.iter().product();
        // Within one buffer object, the source and the destination cannot have different pitches
        // (§5.2.2), so copy through a scratch buffer.
        if from.span.memory.whole() == to.span.memory.whole() && size > region[0] {
            let scratch = self.scratch(size)?;
            let packed = Rect::packed(Span::of(&scratch, size), region);
            self.copy_rect(from, packed, region)?;
            return self.copy_rect(packed, to, region);
        }
        let sides = [from, to].map(Side::of);
        Piece { sides, region }.cut(&mut |piece| {
            let ([from, to], region) = (piece.sides, piece.region);
            let call = match piece.is_linear() {
                true => Call::Copy(from.start(), to.start(), region[0]),
                false => Call::CopyRect(
                    self.rect_at(from, region)?,
                    self.rect_at(to, region)?,
                    region,
                ),
            };
            self.push(call);
            Ok(())
        })
    }

    fn rect_at(&self, side: Side, region: [usize; 3]) -> Result<RectAt> {
        let origin = side.origin();
        let is_wide = origin.iter().chain(&region).any(|&number| number > INT_MAX);
        if is_wide && self.context.has(Quirk::CutsOffsets) {
            let name = &self.context.gate().name;
            return Err(error!(
                Unsupported,
                "{name:?} takes no number over {INT_MAX} in a rectangle, so not {region:?} at {origin:?}"
            ));
        }
        Ok(RectAt(side.start().0, origin, side.place.pitches))
    }
}

impl Side {
    fn of(Rect { span, place }: Rect<'_>) -> Self {
        let BufferAt(whole, start) = in_whole(span);
        Self {
            place: Pitched {
                offset: start + place.offset,
                ..place
            },
            buffer: Some((whole, start + span.size)),
        }
    }

    fn start(self) -> BufferAt {
        BufferAt(
            self.buffer.map_or(Handle::NULL, |(whole, _)| whole),
            self.place.offset,
        )
    }

    /// The offset as an origin in bytes, rows and slices. The slice pitch may be 0, but not the row
    /// pitch.
    fn origin(self) -> [usize; 3] {
        let Pitched {
            offset,
            pitches: [row, slice],
        } = self.place;
        let in_slice = offset.checked_rem(slice).unwrap_or(offset);
        [
            in_slice % row,
            in_slice / row,
            offset.checked_div(slice).unwrap_or(0),
        ]
    }

    /// If drivers would mishandle the box on this side, returns where to split it: an axis, and the
    /// size of the first part.
    fn trouble(self, [width, rows, slices]: [usize; 3]) -> Option<(usize, usize)> {
        let [row, slice] = self.place.pitches;
        let (last, count, pitch) = if slices > 1 {
            (2, slices, slice)
        } else {
            (1, rows, row)
        };
        if pitch > LONGEST_PITCH {
            return Some((last, count / 2));
        }
        let (_, size) = self.buffer?;
        let origin @ [x, y, _] = self.origin();
        // A sub-buffer need not start at a row or a slice of its parent, so the box may cross the
        // end of one.
        if x + width > row {
            Some((0, row - x))
        } else if slices > 1 && y + rows > slice / row {
            Some((1, slice / row - y))
        } else {
            // NVIDIA requires the buffer to hold a full pitch for the last row or slice.
            ((origin[last] + count) * pitch > size).then_some((last, count - 1))
        }
    }
}

impl Piece {
    fn is_linear(self) -> bool {
        self.region[1..] == [1, 1]
    }

    fn cut(mut self, emit: &mut dyn FnMut(Self) -> Result<()>) -> Result<()> {
        if self.region.contains(&0) {
            return Ok(());
        }
        self.join_axes();
        let ([from, to], rows) = (self.sides, self.region[1]);
        if self.is_linear() {
            return emit(self);
        }
        // Mesa 25 treats the rows as contiguous if their number equals both row pitches.
        let coincides =
            (from.place.pitches[0] == rows && to.place.pitches[0] == rows).then_some((1, rows - 1));
        let Some((axis, count)) = from
            .trouble(self.region)
            .or(to.trouble(self.region))
            .or(coincides)
        else {
            return emit(self);
        };
        let (mut first, mut rest) = (self, self);
        (first.region[axis], rest.region[axis]) = (count, self.region[axis] - count);
        for Side { place, .. } in &mut rest.sides {
            place.offset += count * [1, place.pitches[0], place.pitches[1]][axis];
        }
        first.cut(emit)?;
        rest.cut(emit)
    }

    /// Merges axes that are contiguous on both sides, and sets an unused slice pitch to 0.
    fn join_axes(&mut self) {
        let [width, rows, slices] = &mut self.region;
        let [from, to] = self.sides.each_mut().map(|side| &mut side.place.pitches);
        if *rows > 1 && from[0] == *width && to[0] == *width {
            (*width, *rows) = (*width * *rows, 1);
        }
        if *rows == 1 {
            (from[0], to[0], *rows, *slices) = (from[1], to[1], *slices, 1);
        } else if from[1] == *rows * from[0] && to[1] == *rows * to[0] {
            (*rows, *slices) = (*rows * *slices, 1);
        }
        if *slices == 1 {
            (from[1], to[1]) = (0, 0);
        }
        if *rows > 1 && from[0] == *width && to[0] == *width {
            (*width, *rows) = (*width * *rows, 1);
        }
    }
}
