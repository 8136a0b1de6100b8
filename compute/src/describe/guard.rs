//! Noticing a trait that takes a method's call away from the method whose twin rustc has found.
//!
//! Rust tries a receiver as it is, then borrowed, and only then dereferenced. So a trait that gives
//! `&f32` a `round`, or `[f32; 3]` a `len`, wins over the standard method. If that trait has no twin, the
//! copy would find the standard method's.
//!
//! So the copy calls the method's own name on a *subject*, with two traits in scope that have it at the
//! last steps before the method with the twin. The result is [`Clear`] unless another trait comes first.
#![allow(missing_docs, missing_debug_implementations)]

use std::marker::PhantomData;

use super::Slot;
use crate::value::Declared;

/// The kind of a method that takes `self`.
pub enum ByValue {}
/// The kind of a method of `T` that takes `&self` or `&mut self`.
pub struct ByRef<T: ?Sized>(PhantomData<T>);
/// The kind of a method of slices.
pub enum OfSlice {}
/// The kind of a trait's method, with which another trait's would be ambiguous.
pub enum Unguarded {}

#[derive(Clone, Copy)]
pub struct Clear;

/// What Rust dereferences or unsizes next. The first trait has the method on `&mut self` of these.
pub trait Hop {}

impl<T: ?Sized> Hop for &T {}
impl<T: ?Sized> Hop for &mut T {}
impl<T, const N: usize> Hop for [T; N] {}

/// What Rust borrows next. The second trait has the method on `self` of these.
pub trait Final {}

impl<T: Declared> Final for T {}

macro_rules! subjects {
    ($([$($generics:tt)*] $kind:ty, $receiver:ty => $subject:ty;)+) => {$(
        impl<$($generics)*, M> Slot<$receiver, (M, $kind)> {
            pub fn subject(self, _: impl Sized) -> $subject {
                unreachable!()
            }
        }
    )+};
}

subjects! {
    ['a, T: ?Sized] ByValue, &'a T => &'a T;
    ['a, T: ?Sized] ByValue, &'a mut T => &'a mut T;
    [T, const N: usize] OfSlice, [T; N] => [T; N];
    [T, const N: usize] OfSlice, &[T; N] => [T; N];
    [T, const N: usize] OfSlice, &mut [T; N] => [T; N];
    [T: Declared] ByRef<T>, T => T;
}

/// No method can come before any other call. Its subject is a stand-in that has the method itself.
pub trait NoSubject: Sized {
    fn subject<T>(self, stand_in: T) -> T {
        stand_in
    }
}

impl<A: ?Sized, B> NoSubject for Slot<A, B> {}

#[diagnostic::on_unimplemented(
    message = "here Rust calls the method of a trait that is not in a `#[device]` module",
    note = "move that trait and its impl into one, or call the method that you mean by its path"
)]
pub trait IsClear {}

#[diagnostic::do_not_recommend]
impl IsClear for Clear {}

impl Clear {
    pub fn require(self, _: impl IsClear) {}
}
