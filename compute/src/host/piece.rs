//! One thread's share of a launch.

use std::iter;
use std::ops::Range;

use crate::trusted::launch::Extent;

/// Consecutive items.
#[derive(Debug)]
pub struct Piece {
    pub(super) items: Range<usize>,
    pub(super) extent: Extent,
}

/// The items of a piece that lie in one row.
#[derive(Clone, Copy, Debug)]
pub struct Row {
    /// The first one's index in the launch.
    pub first: usize,
    /// Its index in the piece.
    pub offset: usize,
    /// How many there are.
    pub len: usize,
    /// The first one's layer, row and column.
    at: [usize; 3],
}

impl Row {
    #[inline]
    pub(super) fn flat(first: usize) -> Self {
        Self {
            first,
            offset: 0,
            len: 0,
            at: [0, 0, first],
        }
    }
}

impl Piece {
    /// Its rows. In one dimension there is one.
    #[inline]
    pub fn rows(self) -> impl Iterator<Item = Row> {
        let (mut first, Extent([_, rows, columns])) = (self.items.start, self.extent);
        iter::from_fn(move || {
            let left = self.items.end.checked_sub(first).filter(|&left| left > 0)?;
            let at = [
                first / columns / rows,
                first / columns % rows,
                first % columns,
            ];
            let row = Row {
                first,
                offset: first - self.items.start,
                at,
                len: left.min(columns - at[2]),
            };
            first += row.len;
            Some(row)
        })
    }
}

/// The type of an `#[at]` parameter.
#[diagnostic::on_unimplemented(
    message = "an item's index is a `usize`, a `[usize; 2]` or a `[usize; 3]`"
)]
pub trait At {
    /// The dimensions of the items.
    const AXES: usize;

    /// That of the item so far along the row.
    fn along(row: Row, steps: usize) -> Self;
}

macro_rules! indices {
    ($($ty:ty, $axes:literal: |$at:pat_param| $index:expr;)+) => {$(
        #[diagnostic::do_not_recommend]
        impl At for $ty {
            const AXES: usize = $axes;

            #[inline(always)]
            fn along(Row { at: [layer, row, column], .. }: Row, steps: usize) -> Self {
                let $at = [layer, row, column + steps];
                $index
            }
        }
    )+};
}

indices! {
    usize, 1: |[_, _, column]| column;
    [usize; 2], 2: |[_, row, column]| [row, column];
    [usize; 3], 3: |all| all;
}

/// A kernel's outputs, as `(first, (second, ()))`.
pub trait Outputs: Send + Sized {
    /// The outputs of the items before `middle`, and of the others.
    fn split_at(self, middle: usize) -> (Self, Self);
}

impl Outputs for () {
    fn split_at(self, _: usize) -> (Self, Self) {
        ((), ())
    }
}

impl<T: Send, Rest: Outputs> Outputs for (&mut [T], Rest) {
    fn split_at(self, middle: usize) -> (Self, Self) {
        let (own, rest) = (self.0.split_at_mut(middle), self.1.split_at(middle));
        ((own.0, rest.0), (own.1, rest.1))
    }
}
