//! One thread's share of a launch.

use std::iter;
use std::ops::Range;

use crate::group::Group;
use crate::run::Argument;
use crate::trusted::launch::Extent;

/// Consecutive items.
#[derive(Debug)]
pub struct Piece {
    pub(crate) items: Range<usize>,
    pub(crate) extent: Extent,
    /// The index of item 0, which only a range has above 0.
    pub(crate) base: u64,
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
    pub(super) at: [usize; 3],
    /// Its index as the kernel sees it.
    pub(super) index: u64,
}

impl Row {
    /// Splits it into chunks of a constant length, whose loop the compiler can unroll, and a shorter remainder.
    #[inline(always)]
    pub fn chunks(self) -> (impl Iterator<Item = Self>, Self) {
        const LEN: usize = 16;
        let part = move |start: usize, len| Self {
            first: self.first + start,
            offset: self.offset + start,
            len,
            at: [self.at[0], self.at[1], self.at[2] + start],
            index: self.index + start as u64,
        };
        let chunks = (0..self.len / LEN).map(move |chunk| part(chunk * LEN, LEN));
        (chunks, part(self.len / LEN * LEN, self.len % LEN))
    }

    #[inline]
    pub(super) fn flat(base: u64, first: usize) -> Self {
        Self {
            first,
            offset: 0,
            len: 0,
            at: [0, 0, first],
            index: base + first as u64,
        }
    }

    #[inline]
    pub(super) fn within(row: usize, columns: usize, column: usize) -> Self {
        Self {
            at: [0, row, column],
            ..Self::flat(0, row * columns + column)
        }
    }
}

impl Piece {
    /// The index of its first item.
    #[inline]
    pub fn first(&self) -> usize {
        self.items.start
    }

    /// Its rows. In one dimension there is one.
    #[inline]
    pub fn rows(self) -> impl Iterator<Item = Row> {
        let (mut first, Extent([_, rows, columns])) = (self.items.start, self.extent);
        let mut at = self.first_position();
        iter::from_fn(move || {
            let left = self.items.end.checked_sub(first).filter(|&left| left > 0)?;
            let row = Row {
                offset: first - self.items.start,
                at,
                len: left.min(columns - at[2]),
                ..Row::flat(self.base, first)
            };
            first += row.len;
            at = match at {
                [layer, row, _] if row + 1 < rows => [layer, row + 1, 0],
                [layer, ..] => [layer + 1, 0, 0],
            };
            Some(row)
        })
    }

    /// The layer, row and column of its first item. If LLVM saw that they come from a division, it would leave a
    /// multiplication in each iteration of a kernel's loops, as for `b[k * n + column]`.
    #[inline(never)]
    fn first_position(&self) -> [usize; 3] {
        let (first, Extent([_, rows, columns])) = (self.items.start, self.extent);
        match first {
            // A launch without items may have sides of 0.
            0 => [0; 3],
            _ => [
                first / columns / rows,
                first / columns % rows,
                first % columns,
            ],
        }
    }

    /// Its groups. It is cut only between them.
    #[inline]
    pub fn groups<const ROWS: usize, const COLUMNS: usize>(
        self,
    ) -> impl Iterator<Item = Group<ROWS, COLUMNS>> {
        let Extent([_, shape @ ..]) = self.extent;
        self.rows().step_by(ROWS).flat_map(
            move |Row {
                      at: [_, row, start],
                      len,
                      ..
                  }| {
                (start..start + len)
                    .step_by(COLUMNS)
                    .map(move |column| Group {
                        origin: [row, column],
                        shape,
                    })
            },
        )
    }
}

/// The type of an `#[at]` parameter.
#[diagnostic::on_unimplemented(
    message = "an item's index is a `usize`, a `u64`, a `[usize; 2]` or a `[usize; 3]`"
)]
pub trait At {
    /// The dimensions of the items.
    const AXES: usize;
    /// What says how many items there are, if no argument does: a range, or a shape.
    type Items;

    /// That of the item so far along the row.
    fn along(row: Row, steps: usize) -> Self;

    #[allow(missing_docs)]
    fn argument<'a>(items: Self::Items) -> Argument<'a>;
}

macro_rules! indices {
    ($($ty:ty, $axes:literal, $items:ty: |$row:pat_param, $steps:ident| $index:expr, |$given:pat_param| $argument:expr;)+) => {$(
        #[diagnostic::do_not_recommend]
        impl At for $ty {
            const AXES: usize = $axes;
            type Items = $items;

            #[inline(always)]
            fn along($row: Row, $steps: usize) -> Self {
                $index
            }

            fn argument<'a>($given: $items) -> Argument<'a> {
                $argument
            }
        }
    )+};
}

indices! {
    usize, 1, Range<usize>: |row, steps| row.index as usize + steps, |all| Argument::Range(all.start as u64..all.end as u64);
    u64, 1, Range<u64>: |row, steps| row.index + steps as u64, |all| Argument::Range(all);
    [usize; 2], 2, Self: |Row { at, .. }, steps| [at[1], at[2] + steps], |[rows, columns]| Argument::Shape([1, rows, columns]);
    [usize; 3], 3, Self: |Row { at, .. }, steps| [at[0], at[1], at[2] + steps], |all| Argument::Shape(all);
}

/// The elements of a parameter that gives each item a row. `S` is a slice of them.
#[derive(Clone, Copy, Debug)]
pub struct Rows<S> {
    pub(super) elements: S,
    pub(super) len: usize,
    pub(super) pitch: usize,
}

#[allow(missing_docs)]
impl<'a, T> Rows<&'a [T]> {
    #[inline]
    pub fn get(self, item: usize) -> &'a [T] {
        &self.elements[item * self.pitch..][..self.len]
    }
}

#[allow(missing_docs)]
impl<T> Rows<&mut [T]> {
    #[inline]
    pub fn get_mut(&mut self, item: usize) -> &mut [T] {
        &mut self.elements[item * self.pitch..][..self.len]
    }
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

impl<T: Send> Outputs for &mut [T] {
    fn split_at(self, middle: usize) -> (Self, Self) {
        self.split_at_mut(middle)
    }
}

impl<T: Send> Outputs for Rows<&mut [T]> {
    fn split_at(self, middle: usize) -> (Self, Self) {
        let Self {
            elements,
            len,
            pitch,
        } = self;
        let halves = <[_; 2]>::from(elements.split_at_mut(middle * pitch));
        halves
            .map(|elements| Self {
                elements,
                len,
                pitch,
            })
            .into()
    }
}

impl<First: Outputs, Rest: Outputs> Outputs for (First, Rest) {
    fn split_at(self, middle: usize) -> (Self, Self) {
        let (own, rest) = (self.0.split_at(middle), self.1.split_at(middle));
        ((own.0, rest.0), (own.1, rest.1))
    }
}
