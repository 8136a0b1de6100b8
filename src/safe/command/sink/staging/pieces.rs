//! Splits a transfer into pieces that each fit a chunk, and copies them between their chunks and
//! the app's memory.

use std::ops::Range;
use std::ptr;

use super::copy::copy_past_cache;
use super::options::Pace;
use crate::safe::command::Direction;
use crate::safe::command::sink::copy::{HostCopy, Target};
use crate::safe::command::sink::place::{BufferAt, ImageAt, RectAt};

/// A row is never split, so a transfer is not staged if its rows are longer than both this and a
/// chunk.
const LONGEST_ROW: usize = 1 << 20;

/// How the `whole` transfer is split. A piece is a run of bytes, of rows within a slice, or of
/// slices. It is tightly packed in its chunk.
#[derive(Clone, Copy)]
pub(super) struct Pieces {
    pub(super) whole: HostCopy,
    pub(super) count: usize,
    /// The size of the largest piece, in bytes.
    pub(super) chunk_size: usize,
    /// The axis that is split. `step` is the length of a piece on that axis.
    axis: usize,
    step: usize,
}

impl Pieces {
    pub(super) fn of(whole: HostCopy, chunk_size: usize) -> Option<Self> {
        let region @ [width, rows, slices] = whole.target.region();
        let (axis, unit) = match whole.target {
            Target::Bytes(..) => (0, 1),
            _ if width > chunk_size.max(LONGEST_ROW) => return None,
            _ if width * rows > chunk_size || slices == 1 => (1, width),
            _ => (2, width * rows),
        };
        let step = (chunk_size / unit).clamp(1, region[axis]);
        let count = region[axis].div_ceil(step) * if axis == 1 { slices } else { 1 };
        Some(Self {
            whole,
            count,
            chunk_size: step * unit,
            axis,
            step,
        })
    }

    /// A piece's origin within the whole transfer, and its region.
    fn locate(&self, index: usize) -> ([usize; 3], [usize; 3]) {
        let (mut first, mut region) = ([0; 3], self.whole.target.region());
        let steps = region[self.axis].div_ceil(self.step);
        if self.axis == 1 {
            (first[2], region[2]) = (index / steps, 1);
        }
        first[self.axis] = index % steps * self.step;
        region[self.axis] = self.step.min(region[self.axis] - first[self.axis]);
        (first, region)
    }

    /// The call that moves a piece between the device and `chunk`, without blocking.
    pub(super) fn call(&self, index: usize, chunk: *mut u8) -> HostCopy {
        let (first, region @ [width, rows, slices]) = self.locate(index);
        let moved = |origin: [usize; 3]| [0, 1, 2].map(|axis| origin[axis] + first[axis]);
        let target = match self.whole.target {
            Target::Bytes(BufferAt(buffer, start), _) => {
                Target::Bytes(BufferAt(buffer, start + first[0]), width)
            }
            Target::Pixels(ImageAt(image, origin), [pixels, ..], size) => {
                Target::Pixels(ImageAt(image, moved(origin)), [pixels, rows, slices], size)
            }
            Target::Rect(RectAt(buffer, origin, pitches @ [row, slice]), ..) => {
                let origin @ [x, y, z] = moved(origin);
                match (rows == 1 || row == width) && (slices == 1 || slice == width * rows) {
                    true => Target::Bytes(
                        BufferAt(buffer, x + y * row + z * slice),
                        width * rows * slices,
                    ),
                    false => Target::Rect(RectAt(buffer, origin, pitches), region, [width, 0]),
                }
            }
        };
        HostCopy {
            target,
            host: chunk,
            blocks: false,
            ..self.whole
        }
    }

    /// Copies the range `bytes` of a piece, clipped to the piece's size, between the app's memory
    /// and `chunk`.
    ///
    /// # Safety
    ///
    /// The host memory of the whole transfer is valid, `chunk` has `chunk_size` bytes, and nothing
    /// else uses these bytes of the chunk. In a read, the device has filled them.
    pub(super) unsafe fn copy(
        &self,
        index: usize,
        bytes: Range<usize>,
        chunk: *mut u8,
        pace: Pace,
    ) {
        let ([x, y, z], [width, rows, slices]) = self.locate(index);
        let (end, [whole_width, whole_rows, _]) = (
            bytes.end.min(width * rows * slices),
            self.whole.target.region(),
        );
        let (run, [row_pitch, slice_pitch]) = match self.whole.target {
            Target::Rect(_, _, pitches) => (width, pitches),
            _ => (
                width * rows * slices,
                [whole_width, whole_width * whole_rows],
            ),
        };
        let mut at = bytes.start;
        while at < end {
            let (row, skipped) = (at / run, at % run);
            let size = (run - skipped).min(end - at);
            let offset =
                x + skipped + (y + row % rows) * row_pitch + (z + row / rows) * slice_pitch;
            let (host, pinned) = (self.whole.host.wrapping_add(offset), chunk.wrapping_add(at));
            // SAFETY: the run lies within the piece on both sides, and the rest is the caller's promise.
            unsafe {
                match self.whole.direction {
                    Direction::Read if pace.reads_past_cache => copy_past_cache(pinned, host, size),
                    Direction::Read => ptr::copy_nonoverlapping(pinned, host, size),
                    // The device reads far more slowly from lines that are in the CPU's cache.
                    Direction::Write => copy_past_cache(host, pinned, size),
                }
            }
            at += size;
        }
    }
}
