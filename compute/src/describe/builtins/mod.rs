//! The twins of what kernels may call of the standard library and of this crate.
//!
//! `#[builtins]` turns each signature into that of its twin. `lower/` has the code of each, by its name.
#![allow(missing_docs, missing_debug_implementations)]

use std::any::{type_name, type_name_of_val};
use std::cmp::Ordering;
use std::iter::{self, Product, Sum};
use std::marker::PhantomData;
use std::ops::{self, Range, RangeInclusive};
use std::slice::{self, SliceIndex};

use dyncl::vector::{self, Vector};
use dyncl_compute_macros::builtins;

use super::slot::Tried;
use super::{ByRef, ByValue, Describe, OfSlice, Twin, Unguarded};
use crate::tree::Callee;
use crate::types::{Class, Type};
use crate::value::{Value, words_of};
use crate::{Append, AtomicValue, Atomics, Counters, Grid, Group, Lane, Lanes, Scatter};

/// Declares markers, each with its callee and perhaps the standard function that it stands for.
macro_rules! markers {
    ($($name:ident <$($parameter:ident),* $(; const $n:ident)?> [$($bounds:tt)*] = $callee:expr $(, $item:expr)?;)+) => {$(
        pub struct $name<$($parameter,)* $(const $n: usize)?>(PhantomData<($($parameter,)*)>);

        impl<$($parameter,)* $(const $n: usize)?> Describe for $name<$($parameter,)* $($n)?> where $($bounds)* {
            fn callee() -> Callee {
                $callee
            }

            $(fn identity() -> Option<&'static str> {
                Some(type_name_of_val(&$item))
            })?
        }
    )+};
}

fn valued<T: Value>(value: T) -> Callee {
    Callee::Valued(T::ty(), words_of(&value).into())
}

fn conversion<To: Value, From>() -> Callee {
    Callee::Generic([type_name::<To>(), type_name::<From>()], Some(To::ty()))
}

/// A sum or a product of numbers starts from `empty`. That of another type is its impl's.
fn total<T: Value, Item>(empty: fn() -> T) -> Callee {
    match T::ty() {
        Type::Number(_) | Type::Record(Class::Wide, _) => valued(empty()),
        _ => conversion::<T, Item>(),
    }
}

markers! {
    Builtin<> [] = Callee::Builtin;
    Typed<T> [T: Value] = Callee::Typed(T::ty());
    LengthOf<; const N> [] = valued(N);
    AtomicsOf<T; const N> [T: AtomicValue] = valued((T::default(), N));
    Converted<T, S> [T: Value] = conversion::<T, S>();
    FromOf<T, S> [T: Value + From<S>] = conversion::<T, S>(), <T as From<S>>::from;
    TryFromOf<T, S> [T: Value + TryFrom<S>] = conversion::<T, S>(), <T as TryFrom<S>>::try_from;
    DefaultOf<T> [T: Value + Default] = valued(T::default()), <T as Default>::default;
    SumOf<T, I> [T: Value + Sum<I>] = total::<T, I>(|| iter::empty::<I>().sum());
    ProductOf<T, I> [T: Value + Product<I>] = total::<T, I>(|| iter::empty::<I>().product());
    MinOf<T> [T: Ord] = Callee::Builtin, std::cmp::min::<T>;
    MaxOf<T> [T: Ord] = Callee::Builtin, std::cmp::max::<T>;
    SwapOf<T> [] = Callee::Library("swap"), std::mem::swap::<T>;
    ReplaceOf<T> [] = Callee::Library("replace"), std::mem::replace::<T>;
    SizeOf<T> [] = valued(size_of::<T>()), size_of::<T>;
    FromFnOf<T, F; const N> [F: FnMut(usize) -> T] = valued(N), std::array::from_fn::<T, N, F>;
    ZipOf<A, B> [A: IntoIterator, B: IntoIterator] = Callee::Library("zip"), iter::zip::<A, B>;
    GeneratorOf<T, F> [F: FnMut() -> Option<T>] = Callee::Builtin, iter::from_fn::<T, F>;
    OnceOf<T> [] = Callee::Library("once"), iter::once::<T>;
    RepeatOf<T> [T: Clone] = Callee::Library("repeat"), iter::repeat::<T>;
    RepeatNOf<T> [T: Clone] = Callee::Library("repeat_n"), iter::repeat_n::<T>;
    RepeatWithOf<T, F> [F: FnMut() -> T] = Callee::Library("repeat_with"), iter::repeat_with::<T, F>;
    SuccessorsOf<T, F> [F: FnMut(&T) -> Option<T>] = Callee::Library("successors"), iter::successors::<T, F>;
    TryFoldOf<R> [R: Tried<R>] = Callee::Library(if R::IS_OPTION { "fold_options" } else { "fold_results" });
}

mod numbers;
mod sequences;
mod views;

pub use self::numbers::*;
pub use self::sequences::*;
pub use self::views::*;

/// The twins of free functions, under the functions' names.
#[allow(non_camel_case_types)]
pub mod functions {
    use super::*;

    macro_rules! functions {
        ($(fn $name:ident [$($generics:tt)*] ($($argument:ty),*) -> $result:ty = $marker:ty;)+) => {$(
            pub struct $name;

            impl $name {
                pub fn in_a_kernel<$($generics)*>($(_: $argument),*) -> Twin<$result, $marker, Unguarded> {
                    Twin::NEW
                }
            }
        )+};
    }

    functions! {
        fn min[T](T, T) -> T = MinOf<T>;
        fn max[T](T, T) -> T = MaxOf<T>;
        fn swap[T](&mut T, &mut T) -> () = SwapOf<T>;
        fn replace[T](&mut T, T) -> T = ReplaceOf<T>;
        fn size_of[T]() -> usize = SizeOf<T>;
        fn from_fn[T, const N: usize, F](F) -> [T; N] = FromFnOf<T, F, N>;
        fn zip[A: IntoIterator, B: IntoIterator](A, B) -> iter::Zip<A::IntoIter, B::IntoIter> = ZipOf<A, B>;
        fn once[T](T) -> iter::Once<T> = OnceOf<T>;
        fn repeat[T](T) -> iter::Repeat<T> = RepeatOf<T>;
        fn repeat_n[T](T, usize) -> iter::RepeatN<T> = RepeatNOf<T>;
        fn repeat_with[T, F: FnMut() -> T](F) -> iter::RepeatWith<F> = RepeatWithOf<T, F>;
        fn successors[T, F](Option<T>, F) -> iter::Successors<T, F> = SuccessorsOf<T, F>;
    }

    /// Those of `std::iter` whose names another module has too.
    pub mod of_iter {
        use super::*;

        functions! {
            fn from_fn[T, F: FnMut() -> Option<T>](F) -> iter::FromFn<F> = GeneratorOf<T, F>;
        }
    }
}

/// Stands in for the twin or the marker of a function that has none.
pub struct Foreign;

impl Describe for Foreign {
    fn callee() -> Callee {
        Callee::Foreign
    }
}

impl Foreign {
    #[allow(non_upper_case_globals)]
    pub const in_a_kernel: Self = Self;
}

#[builtins(ByValue)]
pub trait Bool: Sized {
    fn then<T, F: FnOnce() -> T>(self, make: F) -> Option<T>;
    fn then_some<T>(self, value: T) -> Option<T>;
}

impl Bool for bool {}

#[builtins(Unguarded)]
pub trait Ordered: Ord + Sized {
    #[also(min)]
    fn max(self, other: Self) -> Self;
    fn clamp(self, low: Self, high: Self) -> Self;
    fn cmp(&self, other: &Self) -> Ordering;
}

impl<T: Ord> Ordered for T {}

#[builtins(Unguarded)]
pub trait PartlyOrdered: PartialOrd {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering>;
}

impl<T: PartialOrd + ?Sized> PartlyOrdered for T {}

#[builtins(ByValue)]
pub trait OfOrdering: Sized {
    #[also(is_ne, is_lt, is_le, is_gt, is_ge)]
    fn is_eq(self) -> bool;
    fn reverse(self) -> Ordering;
    fn then(self, other: Ordering) -> Ordering;
    fn then_with<F: FnOnce() -> Ordering>(self, other: F) -> Ordering;
}

impl OfOrdering for Ordering {}

#[builtins(Unguarded)]
pub trait Cloned: Clone {
    fn clone(&self) -> Self;
}

impl<T: Clone> Cloned for T {}

#[builtins(Unguarded)]
pub trait Defaulted: Default {
    #[marker(DefaultOf<Self>)]
    fn default() -> Self;
}

impl<T: Default> Defaulted for T {}

#[builtins(Unguarded)]
pub trait MadeFrom<S>: From<S> {
    #[marker(FromOf<Self, S>)]
    fn from(value: S) -> Self;
}

impl<T: From<S>, S> MadeFrom<S> for T {}

#[builtins(Unguarded)]
pub trait MadeInto<T>: Into<T> {
    #[marker(Converted<T, Self>)]
    fn into(self) -> T;
}

impl<S: Into<T>, T> MadeInto<T> for S {}

#[builtins(Unguarded)]
pub trait TriedFrom<S>: TryFrom<S> {
    #[marker(TryFromOf<Self, S>)]
    fn try_from(value: S) -> Result<Self, Self::Error>;
}

impl<T: TryFrom<S>, S> TriedFrom<S> for T {}

#[builtins(Unguarded)]
pub trait TriedInto<T>: TryInto<T> {
    #[marker(Converted<T, Self>)]
    fn try_into(self) -> Result<T, Self::Error>;
}

impl<S: TryInto<T>, T> TriedInto<T> for S {}

#[builtins(ByValue)]
pub trait OfOption<T>: Sized {
    #[also(is_none)]
    #[kind(ByRef<Self>)]
    fn is_some(&self) -> bool;
    #[also(is_none_or)]
    fn is_some_and(self, test: impl FnOnce(T) -> bool) -> bool;
    fn unwrap(self) -> T;
    fn expect(self, message: &str) -> T;
    fn unwrap_or(self, default: T) -> T;
    fn unwrap_or_else<F: FnOnce() -> T>(self, default: F) -> T;
    #[marker(DefaultOf<T>)]
    fn unwrap_or_default(self) -> T;
    fn map<U, F: FnOnce(T) -> U>(self, f: F) -> Option<U>;
    fn map_or<U, F: FnOnce(T) -> U>(self, default: U, f: F) -> U;
    fn map_or_else<U, D: FnOnce() -> U, F: FnOnce(T) -> U>(self, default: D, f: F) -> U;
    fn and<U>(self, other: Option<U>) -> Option<U>;
    fn and_then<U, F: FnOnce(T) -> Option<U>>(self, f: F) -> Option<U>;
    fn filter<P: FnOnce(&T) -> bool>(self, test: P) -> Self;
    fn or(self, other: Self) -> Self;
    fn or_else<F: FnOnce() -> Self>(self, other: F) -> Self;
    fn zip<U>(self, other: Option<U>) -> Option<(T, U)>;
    fn xor(self, other: Self) -> Self;
    fn ok_or<E>(self, error: E) -> Result<T, E>;
    fn ok_or_else<E, F: FnOnce() -> E>(self, error: F) -> Result<T, E>;
    #[kind(ByRef<Self>)]
    fn get_or_insert(&mut self, value: T) -> &mut T;
    #[kind(ByRef<Self>)]
    fn as_ref(&self) -> Option<&T>;
    #[kind(ByRef<Self>)]
    fn as_mut(&mut self) -> Option<&mut T>;
    #[kind(ByRef<Self>)]
    fn take(&mut self) -> Self;
    #[kind(ByRef<Self>)]
    fn replace(&mut self, value: T) -> Self;
}

impl<T> OfOption<T> for Option<T> {}

#[builtins(ByValue)]
pub trait OfBorrowedOption<T>: Sized {
    fn copied(self) -> Option<T>;
    fn cloned(self) -> Option<T>;
}

impl<T> OfBorrowedOption<T> for Option<&T> {}

#[builtins(ByValue)]
pub trait OfResult<T, E>: Sized {
    #[also(is_err)]
    #[kind(ByRef<Self>)]
    fn is_ok(&self) -> bool;
    fn ok(self) -> Option<T>;
    fn unwrap(self) -> T;
    fn expect(self, message: &str) -> T;
    fn unwrap_or(self, default: T) -> T;
    fn unwrap_or_else<F: FnOnce(E) -> T>(self, default: F) -> T;
    #[marker(DefaultOf<T>)]
    fn unwrap_or_default(self) -> T;
    fn err(self) -> Option<E>;
    fn is_ok_and(self, test: impl FnOnce(T) -> bool) -> bool;
    fn map<U, F: FnOnce(T) -> U>(self, f: F) -> Result<U, E>;
    fn map_or<U, F: FnOnce(T) -> U>(self, default: U, f: F) -> U;
    fn map_err<U, F: FnOnce(E) -> U>(self, f: F) -> Result<T, U>;
    fn and_then<U, F: FnOnce(T) -> Result<U, E>>(self, f: F) -> Result<U, E>;
}

impl<T, E> OfResult<T, E> for Result<T, E> {}

/// The traits, with no names that could hide a user's.
pub mod traits {
    pub use super::super::Printable as _;
    pub use super::{
        Ascii as _, Bool as _, Cloned as _, Defaulted as _, Float as _, Integer as _,
        Iterated as _, MadeFrom as _, MadeInto as _, Number as _, OfAdd as _, OfAppend as _,
        OfArray as _, OfAtomics as _, OfBitAnd as _, OfBitOr as _, OfBitXor as _,
        OfBorrowedOption as _, OfBytes as _, OfChar as _, OfChunks as _, OfCounters as _,
        OfGrid as _, OfGroup as _, OfIterator as _, OfMul as _, OfOption as _, OfOrdering as _,
        OfRange as _, OfResult as _, OfScatter as _, OfSizedIterator as _, OfSlices as _,
        OfVector as _, Ordered as _, PartlyOrdered as _, TriedFrom as _, TriedInto as _,
    };
}
