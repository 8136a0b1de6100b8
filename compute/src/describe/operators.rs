//! The twins of operators.
#![allow(missing_docs, missing_debug_implementations)]

use std::any::type_name;

use dyncl::vector::{Lane, Vector};

use super::Slot;
use crate::tree::Callee;

/// Stands for the impl of an operator's trait, which `OP` tells by a number of the macro's.
#[diagnostic::on_unimplemented(
    message = "a kernel has no such operator on `{Self}` and `{Right}`",
    note = "move its impl into a `#[device]` module"
)]
pub trait Implements<Right, const OP: usize> {
    fn callee() -> Callee {
        Callee::Builtin
    }
}

#[diagnostic::on_unimplemented(
    message = "a kernel cannot index a `{Self}`",
    note = "use an array or a slice, or move the impl of `Index` into a `#[device]` module"
)]
pub trait Indexes<Index> {
    fn callee() -> Callee {
        Callee::Builtin
    }
}

/// A number or a reference to one, or the `()` of a unary operator.
pub trait Plain {}

impl Plain for () {}

macro_rules! numbers {
    ($($ty:ty),+) => {$(
        impl Plain for $ty {}
        impl Plain for &$ty {}
        #[diagnostic::do_not_recommend]
        impl<R: Plain, const OP: usize> Implements<R, OP> for $ty {}
        #[diagnostic::do_not_recommend]
        impl<R: Plain, const OP: usize> Implements<R, OP> for &$ty {}
    )+};
}

numbers!(
    bool, u8, u16, u32, u64, u128, usize, i8, i16, i32, i64, i128, isize, f32, f64
);

#[diagnostic::do_not_recommend]
impl<T: Lane<N>, const N: usize, R: Plain, const OP: usize> Implements<R, OP> for Vector<T, N> {}
#[diagnostic::do_not_recommend]
impl<T: Lane<N>, const N: usize, const OP: usize> Implements<Self, OP> for Vector<T, N> {}

#[diagnostic::do_not_recommend]
impl<const N: usize, const OP: usize> Implements<Vector<f32, N>, OP> for f32 where f32: Lane<N> {}
#[diagnostic::do_not_recommend]
impl<const N: usize, const OP: usize> Implements<Vector<f64, N>, OP> for f64 where f64: Lane<N> {}

/// What indexes a slice.
pub trait Position {}

impl Position for usize {}
impl Position for std::ops::Range<usize> {}
impl Position for std::ops::RangeFrom<usize> {}
impl Position for std::ops::RangeFull {}
impl Position for std::ops::RangeInclusive<usize> {}
impl Position for std::ops::RangeTo<usize> {}
impl Position for std::ops::RangeToInclusive<usize> {}

#[diagnostic::do_not_recommend]
impl<T, I: Position> Indexes<I> for [T] {}
#[diagnostic::do_not_recommend]
impl<T, const N: usize, I: Position> Indexes<I> for [T; N] {}
#[diagnostic::do_not_recommend]
impl<T: Lane<N>, const N: usize, I: Position> Indexes<I> for Vector<T, N> {}

#[diagnostic::do_not_recommend]
impl<T, const N: usize> Indexes<[usize; N]> for crate::Grid<'_, T, N> {}
#[diagnostic::do_not_recommend]
impl<T, const R: usize, const C: usize> Indexes<usize> for crate::Lanes<T, R, C> {}
#[diagnostic::do_not_recommend]
impl<T, const R: usize, const C: usize> Indexes<[usize; 2]> for crate::Lanes<T, R, C> {}
#[diagnostic::do_not_recommend]
impl<T, const R: usize, const C: usize> Indexes<crate::Lane> for crate::Lanes<T, R, C> {}

#[diagnostic::do_not_recommend]
impl<T: Indexes<I> + ?Sized, I> Indexes<I> for &T {
    fn callee() -> Callee {
        T::callee()
    }
}

#[diagnostic::do_not_recommend]
impl<T: Indexes<I> + ?Sized, I> Indexes<I> for &mut T {
    fn callee() -> Callee {
        T::callee()
    }
}

/// An operator in generic code. Its `callee` is the impl's if the bounds tell which that is, and
/// otherwise that of [`InGenericCode`].
pub struct Operands<const OP: usize, L, R>(pub Slot<L, R>);

impl<const OP: usize, L: Implements<R, OP>, R> Operands<OP, L, R> {
    pub fn callee(self) -> Callee {
        L::callee()
    }
}

pub trait InGenericCode {
    fn callee(self) -> Callee;
}

impl<const OP: usize, L, R> InGenericCode for Operands<OP, L, R> {
    fn callee(self) -> Callee {
        Callee::Generic([type_name::<L>(), type_name::<R>()], None)
    }
}
