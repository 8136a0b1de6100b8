//! Numbers that all items change.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicI32, AtomicI64, AtomicU32, AtomicU64};
use std::{fmt, ptr};

use self::sealed::{Op, Sealed};
use crate::value::Value;

/// What [`Atomics`] can hold: `u32`, `i32` and `f32`. On a device with 64-bit atomics, also `u64`,
/// `i64` and `f64`.
#[diagnostic::on_unimplemented(
    message = "atomics are integers or floats of 32 or 64 bits, not `{Self}`"
)]
pub trait AtomicValue: Value + Copy + Default + Send + Sync + Sealed {}

/// A kernel's view of numbers that any item may change. Each atomic operation returns the number's
/// previous value.
///
/// Items run in any order, so the results are the same in each run only if that order does not
/// matter. The order does affect the last bits of a sum of floats. Sums of integers wrap around.
///
/// ```
/// let mut heads = [7_u32, 7];
/// assert_eq!(dyncl_compute::Atomics::new(&mut heads).swap(1, 3), 7);
/// assert_eq!(heads, [7, 3]);
/// ```
///
/// # Panics
///
/// If an index is out of bounds, which in a kernel is a failed check.
pub struct Atomics<'a, T: AtomicValue>(Cells<'a, T>);

enum Cells<'a, T: AtomicValue> {
    Lent(&'a [T::Cell]),
    /// A group's, or a copy of numbers that are not aligned as atomics must be, which gets the results.
    Owned(Box<[T::Cell]>, &'a mut [T]),
}

macro_rules! methods {
    ($($(#[$doc:meta])* $name:ident: $op:ident),+) => {$(
        $(#[$doc])*
        #[inline]
        #[track_caller]
        pub fn $name(&self, index: usize, value: T) -> T {
            T::apply(&self.cells()[index], Op::$op, value)
        }
    )+};
}

impl<'a, T: AtomicValue> Atomics<'a, T> {
    /// A view for calling a kernel's function directly.
    pub fn new(numbers: &'a mut [T]) -> Self {
        const { assert!(size_of::<T>() == size_of::<T::Cell>()) };
        if !numbers.as_ptr().cast::<T::Cell>().is_aligned() {
            return Self(Cells::Owned(
                numbers.iter().map(|own| own.cell()).collect(),
                numbers,
            ));
        }
        // SAFETY: the cells are aligned, and have the size and the valid bits of the numbers. Nothing else
        // reaches those during the borrow.
        Self(Cells::Lent(unsafe {
            &*(ptr::from_mut(numbers) as *const [T::Cell])
        }))
    }

    pub(crate) fn zeros(len: usize) -> Self {
        Self(Cells::Owned(
            (0..len).map(|_| T::default().cell()).collect(),
            &mut [],
        ))
    }

    #[inline]
    fn cells(&self) -> &[T::Cell] {
        match &self.0 {
            Cells::Lent(cells) => cells,
            Cells::Owned(cells, _) => cells,
        }
    }

    /// The number of elements.
    #[inline]
    pub fn len(&self) -> usize {
        self.cells().len()
    }

    /// Whether there are no elements.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.cells().is_empty()
    }

    /// Returns the current value.
    #[inline]
    #[track_caller]
    pub fn load(&self, index: usize) -> T {
        T::load(&self.cells()[index])
    }

    /// Stores `new` if the number has the same bits as `expected`.
    #[inline]
    #[track_caller]
    pub fn compare_exchange(&self, index: usize, expected: T, new: T) -> T {
        T::apply(&self.cells()[index], Op::Exchange(expected), new)
    }

    methods! {
        /// Adds `value`.
        add: Add,
        /// Stores `value`.
        swap: Swap
    }
}

/// These are for integers.
impl<T: AtomicValue + Ord> Atomics<'_, T> {
    methods! {
        /// Keeps the lesser of the number and `value`.
        min: Min,
        /// Keeps the greater of the number and `value`.
        max: Max,
        /// Stores the bitwise AND of the number and `value`.
        and: And,
        /// Stores the bitwise OR of the number and `value`.
        or: Or,
        /// Stores the bitwise XOR of the number and `value`.
        xor: Xor
    }
}

impl<T: AtomicValue> Drop for Atomics<'_, T> {
    fn drop(&mut self) {
        if let Cells::Owned(cells, numbers) = &mut self.0 {
            numbers
                .iter_mut()
                .zip(cells)
                .for_each(|(number, cell)| *number = T::load(cell));
        }
    }
}

impl<T: AtomicValue> fmt::Debug for Atomics<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Atomics").field("len", &self.len()).finish()
    }
}

mod sealed {
    #[allow(missing_debug_implementations)]
    pub enum Op<T> {
        Add,
        Swap,
        Exchange(T),
        Min,
        Max,
        And,
        Or,
        Xor,
    }

    pub trait Sealed: Sized {
        type Cell: Send + Sync + 'static;

        fn cell(self) -> Self::Cell;
        fn load(cell: &Self::Cell) -> Self;
        fn apply(cell: &Self::Cell, op: Op<Self>, value: Self) -> Self;
    }
}

macro_rules! integers {
    ($($ty:ty: $cell:ty),+) => {$(
        #[diagnostic::do_not_recommend]
        impl AtomicValue for $ty {}

        impl Sealed for $ty {
            type Cell = $cell;

            fn cell(self) -> $cell {
                self.into()
            }

            #[inline]
            fn load(cell: &$cell) -> Self {
                cell.load(Relaxed)
            }

            #[inline(always)]
            fn apply(cell: &$cell, op: Op<Self>, value: Self) -> Self {
                match op {
                    Op::Add => cell.fetch_add(value, Relaxed),
                    Op::Swap => cell.swap(value, Relaxed),
                    Op::Exchange(old) => cell.compare_exchange(old, value, Relaxed, Relaxed).unwrap_or_else(|found| found),
                    Op::Min => cell.fetch_min(value, Relaxed),
                    Op::Max => cell.fetch_max(value, Relaxed),
                    Op::And => cell.fetch_and(value, Relaxed),
                    Op::Or => cell.fetch_or(value, Relaxed),
                    Op::Xor => cell.fetch_xor(value, Relaxed),
                }
            }
        }
    )+};
}

integers!(u32: AtomicU32, i32: AtomicI32, u64: AtomicU64, i64: AtomicI64);

macro_rules! floats {
    ($($ty:ty: $bits:ty),+) => {$(
        #[diagnostic::do_not_recommend]
        impl AtomicValue for $ty {}

        impl Sealed for $ty {
            type Cell = <$bits as Sealed>::Cell;

            fn cell(self) -> Self::Cell {
                self.to_bits().into()
            }

            #[inline]
            fn load(cell: &Self::Cell) -> Self {
                Self::from_bits(cell.load(Relaxed))
            }

            #[inline(always)]
            fn apply(cell: &Self::Cell, op: Op<Self>, value: Self) -> Self {
                let sum = |bits| Some((Self::from_bits(bits) + value).to_bits());
                Self::from_bits(match op {
                    Op::Add => cell.fetch_update(Relaxed, Relaxed, sum).unwrap_or_else(|found| found),
                    Op::Exchange(old) => <$bits>::apply(cell, Op::Exchange(old.to_bits()), value.to_bits()),
                    _ => cell.swap(value.to_bits(), Relaxed),
                })
            }
        }
    )+};
}

floats!(f32: u32, f64: u64);
