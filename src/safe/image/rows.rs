//! Where the rows of a mapped image lie.

use std::ops::Range;

/// Rows that are aligned alike and apart, and whose offsets do not overflow.
#[derive(Clone, Copy)]
pub(super) struct Rows {
    /// The pixels of a row.
    pub(super) width: usize,
    /// The rows of all slices.
    pub(super) count: usize,
    /// The rows of one slice.
    height: usize,
    /// The bytes from row to row, and from slice to slice.
    pitches: [usize; 2],
}

impl Rows {
    pub(super) const EMPTY: Self = Self {
        width: 0,
        count: 0,
        height: 1,
        pitches: [0; 2],
    };

    /// Checks a driver's pitches for an extent that is not empty, and is mapped behind `skipped`
    /// pixels. One that no row needs may be anything. Also gives the bytes that the rows span.
    pub(super) fn of<P>(
        skipped: [usize; 3],
        extent: [usize; 3],
        pitches: [usize; 2],
    ) -> Option<(Range<usize>, Self)> {
        let [width, height, depth] = extent;
        let mut start = skipped[0] * size_of::<P>();
        let mut end = width.checked_mul(size_of::<P>())?.checked_add(start)?;
        for (axis, pitch) in [1, 2].into_iter().zip(pitches) {
            let steps = skipped[axis] + extent[axis] - 1;
            if steps > 0 && (pitch < end || !pitch.is_multiple_of(align_of::<P>())) {
                return None;
            }
            end = pitch.checked_mul(steps)?.checked_add(end)?;
            start += pitch * skipped[axis];
        }
        isize::try_from(end).ok()?;
        Some((
            start..end,
            Self {
                width,
                count: height * depth,
                height,
                pitches,
            },
        ))
    }

    /// Where one of the rows starts, in bytes from the first.
    pub(super) fn offset(&self, row: usize) -> usize {
        row / self.height * self.pitches[1] + row % self.height * self.pitches[0]
    }
}

#[cfg(test)]
mod tests {
    use super::Rows;

    #[test]
    fn rows_follow_the_pitches() {
        let (bytes, rows) = Rows::of::<u32>([1, 0, 1], [3, 2, 2], [16, 100]).unwrap();
        assert_eq!(bytes, 104..232);
        assert_eq!(
            Vec::from_iter((0..rows.count).map(|row| rows.offset(row))),
            [0, 16, 100, 116]
        );
        assert!(Rows::of::<u32>([0; 3], [3, 1, 1], [0, 1]).is_some());
    }

    #[test]
    fn pitches_that_overlap_misalign_or_overflow_are_refused() {
        let huge = usize::MAX / 8 * 4;
        for pitches in [
            [8, 100],
            [16, 24],
            [16, 0],
            [14, 100],
            [16, 102],
            [16, huge],
            [huge, huge],
        ] {
            assert!(
                Rows::of::<u32>([0; 3], [3, 2, 2], pitches).is_none(),
                "{pitches:?}"
            );
        }
    }
}
