//! Where rectangles and boxes lie in linear memory.

use crate::safe::error::{Result, error};

/// Where a rectangle (`N` = 2) or a box (`N` = 3) lies in linear memory. All counts are elements.
///
/// NVIDIA's driver takes no row or slice of 2 GiB or more, nor as many as 2³¹ of them: such a
/// transfer is [`Unsupported`](crate::ErrorKind::Unsupported) there.
///
/// ```no_run
/// use dyncl::Placement;
///
/// # fn run(queue: &dyncl::Queue, matrix: &dyncl::Buffer<f32>) -> dyncl::Result<()> {
/// // Columns 8 to 11 of rows 2 to 4, from a matrix that is 100 wide.
/// let mut tile = [0.0; 4 * 3];
/// let (from, to) = (Placement::plane([8, 2], 100), Placement::plane([0, 0], 4));
/// queue.read_rect(matrix, from, &mut tile, to, [4, 3])?;
/// # Ok(()) }
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Placement<const N: usize>(pub(super) Layout);

impl Placement<2> {
    /// A rectangle that starts at `[x, y]`, in rows that are `row_pitch` apart.
    pub const fn plane([x, y]: [usize; 2], row_pitch: usize) -> Self {
        Self(Layout {
            origin: [x, y, 0],
            row_pitch,
            slice_pitch: None,
        })
    }
}

impl Placement<3> {
    /// A box that starts at `[x, y, z]`, in rows that are `row_pitch` apart and slices that are
    /// `slice_pitch` apart, which is a whole number of rows.
    pub const fn volume(origin: [usize; 3], row_pitch: usize, slice_pitch: usize) -> Self {
        Self(Layout {
            origin,
            row_pitch,
            slice_pitch: Some(slice_pitch),
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Layout {
    origin: [usize; 3],
    row_pitch: usize,
    slice_pitch: Option<usize>,
}

/// One side of a transfer, checked, in bytes, as the driver takes it.
pub(super) struct Side {
    pub(super) origin: [usize; 3],
    pub(super) row_pitch: usize,
    pub(super) slice_pitch: usize,
    /// From the first byte touched to the last.
    pub(super) touched: std::ops::Range<usize>,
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

    pub(super) fn is_empty(self) -> bool {
        self.counts.contains(&0)
    }

    /// Only for an extent that has been placed, which rules out an overflow.
    pub(super) fn region(self) -> [usize; 3] {
        [
            self.counts[0] * self.element,
            self.counts[1],
            self.counts[2],
        ]
    }

    /// The layout without gaps, under the same condition.
    pub(super) fn packed(self) -> Layout {
        let [width, height, depth] = self.counts;
        Layout {
            origin: [0; 3],
            row_pitch: width,
            slice_pitch: (depth > 1).then_some(width * height),
        }
    }

    /// Checks that this extent, which is not empty, lies in `size` bytes. Drivers cannot check the
    /// host's side, and need not check their own.
    pub(super) fn place(self, side: &str, layout: Layout, size: usize) -> Result<Side> {
        self.checked_side(layout).filter(|placed| placed.touched.end <= size).ok_or_else(|| {
            let Layout { origin, row_pitch, slice_pitch } = layout;
            let slices = slice_pitch.map(|pitch| format!(" and slices of {pitch}")).unwrap_or_default();
            error!(
                InvalidInput,
                "an extent of {:?} at {origin:?}, with rows of {row_pitch}{slices}, does not fit \
                 the {side} of {} elements",
                self.counts,
                size / self.element
            )
        })
    }

    fn checked_side(
        self,
        Layout {
            origin,
            row_pitch,
            slice_pitch,
        }: Layout,
    ) -> Option<Side> {
        let [x, y, z] = [0, 1, 2].map(|axis| origin[axis].checked_add(self.counts[axis]));
        let (x, y, z) = (x?, y?, z?);
        let rows = y.checked_mul(row_pitch)?;
        let whole_rows =
            slice_pitch.is_none_or(|pitch| rows <= pitch && pitch.is_multiple_of(row_pitch));
        if x > row_pitch || !whole_rows {
            return None;
        }
        // The driver works out a slice's size even for a plane, so that must not overflow either.
        rows.checked_mul(self.element)?;
        let row_pitch = row_pitch.checked_mul(self.element)?;
        let slice_pitch = slice_pitch.unwrap_or(0).checked_mul(self.element)?;
        let byte = |[x, y, z]: [usize; 3]| {
            z.checked_mul(slice_pitch)?
                .checked_add(y * row_pitch)?
                .checked_add(x * self.element)
        };
        let touched = byte(origin)?..byte([x, y - 1, z - 1])?;
        // A pitch that is never stepped by may be any number, and rusticl reckons with it.
        let (row_pitch, slice_pitch) = match (y, z) {
            (1, 1) => (touched.end, 0),
            (_, 1) => (row_pitch, 0),
            _ => (row_pitch, slice_pitch),
        };
        Some(Side {
            origin: [origin[0] * self.element, origin[1], origin[2]],
            row_pitch,
            slice_pitch,
            touched,
        })
    }
}
