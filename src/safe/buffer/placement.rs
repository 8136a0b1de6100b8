//! Where rectangles and boxes lie in linear memory.

use crate::safe::command::{Op, Pitched, Rect, TransferSide};
use crate::safe::error::{Result, error};
use crate::safe::resource::Span;

/// Where a rectangle (`N` = 2) or a box (`N` = 3) lies in linear memory. All counts are elements.
///
/// NVIDIA's driver cannot address a box that lies 2³¹ or more rows into a buffer: such a transfer
/// is [`Unsupported`](crate::ErrorKind::Unsupported) there.
///
/// ```
/// use dyncl::Placement;
///
/// # let queue = dyncl::Queue::auto()?;
/// let matrix = queue.upload(&Vec::from_iter(0..100 * 10))?;
///
/// // Columns 8 to 10 of rows 2 and 3, from a matrix that is 100 wide.
/// let mut tile = [0; 3 * 2];
/// let (from, to) = (Placement::plane([8, 2], 100), Placement::plane([0, 0], 3));
/// queue.read_rect(&matrix, from, &mut tile, to, [3, 2])?;
/// assert_eq!(tile, [208, 209, 210, 308, 309, 310]);
/// # Ok::<(), dyncl::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Placement<const N: usize>(pub(super) Position);

impl Placement<2> {
    /// A rectangle that starts at `[x, y]`, in rows that are `row_pitch` apart.
    pub const fn plane([x, y]: [usize; 2], row_pitch: usize) -> Self {
        Self(Position {
            origin: [x, y, 0],
            row_pitch,
            slice_pitch: None,
        })
    }
}

impl Placement<3> {
    /// A box that starts at `[x, y, z]`, in rows that are `row_pitch` apart and slices that are
    /// `slice_pitch` apart. `slice_pitch` must be a multiple of `row_pitch`.
    pub const fn volume(origin: [usize; 3], row_pitch: usize, slice_pitch: usize) -> Self {
        Self(Position {
            origin,
            row_pitch,
            slice_pitch: Some(slice_pitch),
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Position {
    origin: [usize; 3],
    row_pitch: usize,
    slice_pitch: Option<usize>,
}

/// The size of a transfer, in elements of `element` bytes.
#[derive(Clone, Copy)]
pub(super) struct Extent {
    counts: [usize; 3],
    element: usize,
}

impl Extent {
    pub(super) fn of<T, const N: usize>(counts: [usize; N]) -> Self {
        let counts = std::array::from_fn(|axis| counts.get(axis).copied().unwrap_or(1));
        Self {
            counts,
            element: size_of::<T>(),
        }
    }

    /// Places it in a buffer, and in so many elements of the host.
    #[inline]
    pub(super) fn transfer(
        self,
        (span, position): (Span<'_>, Position),
        (len, on_host): (usize, Position),
    ) -> Result<TransferSide<'_>> {
        let place = self.place("buffer", position, span.size)?;
        let on_host = self.place("host slice", on_host, len * self.element)?;
        Ok(TransferSide::Rect(
            Rect { span, place },
            self.region(),
            on_host,
        ))
    }

    #[inline]
    pub(super) fn copy<'a>(
        self,
        from: (Span<'a>, Position),
        to: (Span<'a>, Position),
    ) -> Result<Op<'a>> {
        let rect = |side, (span, position): (Span<'a>, _)| {
            self.place(side, position, span.size)
                .map(|place| Rect { span, place })
        };
        Ok(Op::CopyRect(
            rect("source", from)?,
            rect("destination", to)?,
            self.region(),
        ))
    }

    /// In bytes, rows and slices. It has been placed, which rules out an overflow.
    fn region(self) -> [usize; 3] {
        let [width, rows, slices] = self.counts;
        if self.counts.contains(&0) {
            [0; 3]
        } else {
            [width * self.element, rows, slices]
        }
    }

    /// Checks that it lies in `size` bytes. Drivers cannot check the host's side, and need not check
    /// their own.
    #[inline]
    fn place(self, side: &str, position: Position, size: usize) -> Result<Pitched> {
        if self.counts.contains(&0) {
            return Ok(Pitched::packed(0, [0; 3]));
        }
        self.checked_place(position, size).ok_or_else(|| {
            let Position {
                origin,
                row_pitch,
                slice_pitch,
            } = position;
            let slices = slice_pitch
                .map(|pitch| format!(" and slices of {pitch}"))
                .unwrap_or_default();
            error!(
                InvalidInput,
                "an extent of {:?} at {origin:?}, with rows of {row_pitch}{slices}, does not fit \
                 the {side} of {} elements",
                self.counts,
                size / self.element
            )
        })
    }

    #[inline]
    fn checked_place(self, position: Position, size: usize) -> Option<Pitched> {
        let Position {
            origin,
            row_pitch,
            slice_pitch,
        } = position;
        let [x, y, z] = [0, 1, 2].map(|axis| origin[axis].checked_add(self.counts[axis]));
        let (x, y, z) = (x?, y?, z?);
        let rows = y.checked_mul(row_pitch)?;
        let whole_rows =
            slice_pitch.is_none_or(|pitch| rows <= pitch && pitch.is_multiple_of(row_pitch));
        if x > row_pitch || !whole_rows {
            return None;
        }
        // All the rows of a slice, so that no product below overflows.
        rows.checked_mul(self.element)?;
        let pitches = [
            row_pitch * self.element,
            slice_pitch.unwrap_or(0).checked_mul(self.element)?,
        ];
        let byte = |[x, y, z]: [usize; 3]| {
            z.checked_mul(pitches[1])?
                .checked_add(y * pitches[0])?
                .checked_add(x * self.element)
        };
        let offset = byte(origin)?;
        (byte([x, y - 1, z - 1])? <= size).then_some(Pitched { offset, pitches })
    }
}
