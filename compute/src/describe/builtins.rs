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

use dyncl::vector::{Lane, Vector};
use dyncl_compute_macros::builtins;

use super::slot::Tried;
use super::{ByRef, ByValue, Describe, OfSlice, Twin, Unguarded};
use crate::tree::Callee;
use crate::types::{Class, Type};
use crate::value::{Value, words_of};
use crate::{Counters, Grid};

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
    Lanes<; const N> [] = valued(N);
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
pub trait Number: Value {
    type Bytes;

    fn to_be_bytes(self) -> Self::Bytes;
    fn to_le_bytes(self) -> Self::Bytes;
    fn to_ne_bytes(self) -> Self::Bytes;
    #[marker(Typed<Self>)]
    fn from_be_bytes(bytes: Self::Bytes) -> Self;
    #[marker(Typed<Self>)]
    fn from_le_bytes(bytes: Self::Bytes) -> Self;
    #[marker(Typed<Self>)]
    fn from_ne_bytes(bytes: Self::Bytes) -> Self;
    #[also(div_euclid, rem_euclid)]
    fn midpoint(self, other: Self) -> Self;
    #[also(signum)]
    fn abs(self) -> Self;
}

#[builtins(ByValue)]
pub trait Integer: Sized {
    type Signed;
    type Unsigned;

    #[also(
        wrapping_sub,
        wrapping_mul,
        wrapping_div,
        wrapping_rem,
        div_ceil,
        next_multiple_of
    )]
    #[also(saturating_add, saturating_sub, saturating_mul, saturating_div)]
    fn wrapping_add(self, other: Self) -> Self;
    #[also(checked_sub, checked_mul, checked_div, checked_rem)]
    fn checked_add(self, other: Self) -> Option<Self>;
    #[also(overflowing_sub, overflowing_mul, overflowing_div, overflowing_rem)]
    fn overflowing_add(self, other: Self) -> (Self, bool);
    #[also(wrapping_abs, saturating_neg, saturating_abs, next_power_of_two, isqrt)]
    #[also(reverse_bits, swap_bytes, to_be, to_le)]
    fn wrapping_neg(self) -> Self;
    #[also(checked_abs, checked_next_power_of_two)]
    fn checked_neg(self) -> Option<Self>;
    #[also(overflowing_abs)]
    fn overflowing_neg(self) -> (Self, bool);
    #[also(
        rotate_left,
        rotate_right,
        wrapping_shl,
        wrapping_shr,
        wrapping_pow,
        saturating_pow
    )]
    #[also(unbounded_shl, unbounded_shr)]
    fn pow(self, amount: u32) -> Self;
    #[also(checked_shl, checked_shr)]
    fn checked_pow(self, amount: u32) -> Option<Self>;
    #[also(overflowing_shl, overflowing_shr)]
    fn overflowing_pow(self, amount: u32) -> (Self, bool);
    #[also(saturating_add_signed)]
    fn wrapping_add_signed(self, other: Self::Signed) -> Self;
    fn checked_add_signed(self, other: Self::Signed) -> Option<Self>;
    fn overflowing_add_signed(self, other: Self::Signed) -> (Self, bool);
    #[also(
        count_zeros,
        leading_zeros,
        leading_ones,
        trailing_zeros,
        trailing_ones,
        ilog2,
        ilog10
    )]
    fn count_ones(self) -> u32;
    #[also(is_positive, is_negative)]
    fn is_power_of_two(self) -> bool;
    fn is_multiple_of(self, other: Self) -> bool;
    fn abs_diff(self, other: Self) -> Self::Unsigned;
    #[also(cast_unsigned)]
    fn unsigned_abs(self) -> Self::Unsigned;
    fn cast_signed(self) -> Self::Signed;
    #[also(from_le)]
    fn from_be(value: Self) -> Self;
}

macro_rules! integers {
    ($($unsigned:ty, $signed:ty);+) => {$(
        integers!(@one $unsigned, $unsigned, $signed);
        integers!(@one $signed, $unsigned, $signed);
    )+};
    (@one $ty:ty, $unsigned:ty, $signed:ty) => {
        impl Number for $ty {
            type Bytes = [u8; size_of::<$ty>()];
        }

        impl Integer for $ty {
            type Signed = $signed;
            type Unsigned = $unsigned;
        }
    };
}

integers!(u8, i8; u16, i16; u32, i32; u64, i64; u128, i128; usize, isize);

#[builtins(ByValue)]
pub trait Float: Value {
    type Bits;

    #[also(
        acosh, asin, asinh, atan, atanh, cbrt, ceil, cos, cosh, exp, exp2, exp_m1, floor, fract, ln
    )]
    #[also(
        ln_1p,
        log10,
        log2,
        recip,
        round,
        round_ties_even,
        sin,
        sinh,
        sqrt,
        tan,
        tanh,
        trunc
    )]
    #[also(to_degrees, to_radians)]
    fn acos(self) -> Self;
    #[also(copysign, hypot, log, max, min, powf)]
    fn atan2(self, other: Self) -> Self;
    #[also(mul_add)]
    fn clamp(self, a: Self, b: Self) -> Self;
    #[also(is_infinite, is_nan, is_normal, is_sign_negative, is_sign_positive)]
    fn is_finite(self) -> bool;
    fn powi(self, exponent: i32) -> Self;
    fn sin_cos(self) -> (Self, Self);
    fn to_bits(self) -> Self::Bits;
    #[marker(Typed<Self>)]
    fn from_bits(bits: Self::Bits) -> Self;
    #[kind(Unguarded)]
    fn total_cmp(&self, other: &Self) -> Ordering;
}

macro_rules! floats {
    ($($ty:ty, $bits:ty);+) => {$(
        impl Number for $ty {
            type Bytes = [u8; size_of::<$ty>()];
        }

        impl Float for $ty {
            type Bits = $bits;
        }
    )+};
}

floats!(f32, u32; f64, u64);

#[builtins(Unguarded)]
pub trait Ascii: Sized {
    #[also(
        is_ascii_alphabetic,
        is_ascii_alphanumeric,
        is_ascii_digit,
        is_ascii_lowercase
    )]
    #[also(
        is_ascii_uppercase,
        is_ascii_whitespace,
        is_ascii_control,
        is_ascii_graphic
    )]
    #[also(is_ascii_hexdigit, is_ascii_punctuation)]
    fn is_ascii(&self) -> bool;
    fn eq_ignore_ascii_case(&self, other: &Self) -> bool;
    #[also(to_ascii_uppercase)]
    fn to_ascii_lowercase(&self) -> Self;
}

impl Ascii for u8 {}
impl Ascii for char {}

#[builtins(ByValue)]
pub trait OfChar: Sized {
    fn to_digit(self, radix: u32) -> Option<u32>;
}

impl OfChar for char {}

#[builtins(OfSlice)]
pub trait OfBytes {
    #[also(trim_ascii_start, trim_ascii_end)]
    fn trim_ascii(&self) -> &[u8];
    fn eq_ignore_ascii_case(&self, other: &[u8]) -> bool;
}

impl OfBytes for [u8] {}

/// The twins of paths such as `Add::add`. They are no methods, which could hide a user's.
macro_rules! operator_paths {
    ($($twins:ident $marker:ident $operator:ident $method:ident),+) => {$(
        markers!($marker<L, R> [L: ops::$operator<R>] = Callee::Generic([type_name::<L>(), type_name::<R>()], None), <L as ops::$operator<R>>::$method;);

        #[builtins(Unguarded)]
        pub trait $twins<R>: ops::$operator<R> + Sized {
            #[marker($marker<Self, R>)]
            fn $method(left: Self, right: R) -> Self::Output;
        }

        impl<L: ops::$operator<R>, R> $twins<R> for L {}
    )+};
}

operator_paths!(OfAdd AddOf Add add, OfMul MulOf Mul mul, OfBitAnd AndOf BitAnd bitand, OfBitOr OrOf BitOr bitor, OfBitXor XorOf BitXor bitxor);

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

#[builtins(Unguarded)]
pub trait OfRange<T> {
    fn contains(&self, value: &T) -> bool;
    fn is_empty(&self) -> bool;
}

impl<T> OfRange<T> for Range<T> {}
impl<T> OfRange<T> for RangeInclusive<T> {}

#[builtins(OfSlice)]
pub trait OfSlices<T> {
    fn len(&self) -> usize;
    fn is_empty(&self) -> bool;
    fn iter(&self) -> slice::Iter<'_, T>;
    fn iter_mut(&mut self) -> slice::IterMut<'_, T>;
    fn chunks(&self, len: usize) -> slice::Chunks<'_, T>;
    fn chunks_mut(&mut self, len: usize) -> slice::ChunksMut<'_, T>;
    fn chunks_exact(&self, len: usize) -> slice::ChunksExact<'_, T>;
    fn chunks_exact_mut(&mut self, len: usize) -> slice::ChunksExactMut<'_, T>;
    fn windows(&self, len: usize) -> slice::Windows<'_, T>;
    fn get<I: SliceIndex<[T]>>(&self, index: I) -> Option<&I::Output>;
    fn get_mut<I: SliceIndex<[T]>>(&mut self, index: I) -> Option<&mut I::Output>;
    #[also(last)]
    fn first(&self) -> Option<&T>;
    #[also(last_mut)]
    fn first_mut(&mut self) -> Option<&mut T>;
    #[also(split_last)]
    fn split_first(&self) -> Option<(&T, &[T])>;
    fn split_at(&self, middle: usize) -> (&[T], &[T]);
    fn split_at_mut(&mut self, middle: usize) -> (&mut [T], &mut [T]);
    fn contains(&self, value: &T) -> bool;
    #[also(ends_with)]
    fn starts_with(&self, other: &[T]) -> bool;
    fn partition_point<P: FnMut(&T) -> bool>(&self, test: P) -> usize;
    fn binary_search(&self, value: &T) -> Result<usize, usize>;
    fn is_sorted(&self) -> bool;
    fn split<P: FnMut(&T) -> bool>(&self, is_separator: P) -> slice::Split<'_, T, P>;
    fn copy_within<R: ops::RangeBounds<usize>>(&mut self, from: R, to: usize);
    fn swap(&mut self, a: usize, b: usize);
    fn copy_from_slice(&mut self, from: &[T]);
    fn fill(&mut self, value: T);
    #[also(rotate_right)]
    fn rotate_left(&mut self, amount: usize);
    #[also(sort, sort_unstable)]
    fn reverse(&mut self);
    #[also(sort_unstable_by)]
    fn sort_by<F: FnMut(&T, &T) -> Ordering>(&mut self, compare: F);
    #[also(sort_unstable_by_key)]
    fn sort_by_key<K, F: FnMut(&T) -> K>(&mut self, key: F);
}

impl<T> OfSlices<T> for [T] {}

#[builtins(Unguarded)]
pub trait OfArray<T, const N: usize>: Sized {
    #[kind(ByValue)]
    fn map<F: FnMut(T) -> U, U>(self, f: F) -> [U; N];
    fn as_slice(&self) -> &[T];
    fn as_mut_slice(&mut self) -> &mut [T];
}

impl<T, const N: usize> OfArray<T, N> for [T; N] {}

#[builtins(Unguarded)]
pub trait OfVector<T, const N: usize>: Sized {
    fn new(lanes: [T; N]) -> Self;
    #[marker(Lanes<N>)]
    fn splat(value: T) -> Self;
}

impl<T: Lane<N>, const N: usize> OfVector<T, N> for Vector<T, N> {}

#[builtins(Unguarded)]
pub trait Iterated: IntoIterator + Sized {
    fn into_iter(self) -> Self::IntoIter;
}

impl<I: IntoIterator> Iterated for I {}

#[builtins(Unguarded)]
pub trait OfIterator: Iterator + Sized {
    fn by_ref(&mut self) -> &mut Self;
    fn chain<U: IntoIterator<Item = Self::Item>>(self, other: U) -> iter::Chain<Self, U::IntoIter>;
    fn cloned(self) -> iter::Cloned<Self>;
    fn copied(self) -> iter::Copied<Self>;
    fn cycle(self) -> iter::Cycle<Self>;
    fn inspect<F: FnMut(&Self::Item)>(self, f: F) -> iter::Inspect<Self, F>;
    fn map_while<B, F: FnMut(Self::Item) -> Option<B>>(self, f: F) -> iter::MapWhile<Self, F>;
    fn scan<S, B, F: FnMut(&mut S, Self::Item) -> Option<B>>(
        self,
        state: S,
        f: F,
    ) -> iter::Scan<Self, S, F>;
    fn enumerate(self) -> iter::Enumerate<Self>;
    fn filter<P: FnMut(&Self::Item) -> bool>(self, test: P) -> iter::Filter<Self, P>;
    fn filter_map<B, F: FnMut(Self::Item) -> Option<B>>(self, f: F) -> iter::FilterMap<Self, F>;
    fn flat_map<U: IntoIterator, F: FnMut(Self::Item) -> U>(
        self,
        f: F,
    ) -> iter::FlatMap<Self, U, F>;
    fn flatten(self) -> iter::Flatten<Self>
    where
        Self::Item: IntoIterator;
    fn map<B, F: FnMut(Self::Item) -> B>(self, f: F) -> iter::Map<Self, F>;
    fn rev(self) -> iter::Rev<Self>;
    fn skip(self, count: usize) -> iter::Skip<Self>;
    fn skip_while<P: FnMut(&Self::Item) -> bool>(self, test: P) -> iter::SkipWhile<Self, P>;
    fn step_by(self, step: usize) -> iter::StepBy<Self>;
    fn take(self, count: usize) -> iter::Take<Self>;
    fn take_while<P: FnMut(&Self::Item) -> bool>(self, test: P) -> iter::TakeWhile<Self, P>;
    fn zip<U: IntoIterator>(self, other: U) -> iter::Zip<Self, U::IntoIter>;

    #[also(any)]
    fn all<F: FnMut(Self::Item) -> bool>(&mut self, test: F) -> bool;
    fn count(self) -> usize;
    fn find<P: FnMut(&Self::Item) -> bool>(&mut self, test: P) -> Option<Self::Item>;
    fn find_map<B, F: FnMut(Self::Item) -> Option<B>>(&mut self, f: F) -> Option<B>;
    fn fold<B, F: FnMut(B, Self::Item) -> B>(self, start: B, f: F) -> B;
    #[marker(TryFoldOf<R>)]
    fn try_fold<B, F: FnMut(B, Self::Item) -> R, R: Tried<R, Output = B>>(
        &mut self,
        start: B,
        f: F,
    ) -> R;
    #[also(ne)]
    fn eq<U: IntoIterator>(self, other: U) -> bool
    where
        Self::Item: PartialEq<U::Item>;
    fn rposition<P: FnMut(Self::Item) -> bool>(&mut self, test: P) -> Option<usize>;
    fn for_each<F: FnMut(Self::Item)>(self, f: F);
    #[also(max, min)]
    fn last(self) -> Option<Self::Item>;
    #[also(min_by)]
    fn max_by<F: FnMut(&Self::Item, &Self::Item) -> Ordering>(
        self,
        compare: F,
    ) -> Option<Self::Item>;
    #[also(min_by_key)]
    fn max_by_key<B, F: FnMut(&Self::Item) -> B>(self, key: F) -> Option<Self::Item>;
    fn next(&mut self) -> Option<Self::Item>;
    fn nth(&mut self, index: usize) -> Option<Self::Item>;
    fn position<P: FnMut(Self::Item) -> bool>(&mut self, test: P) -> Option<usize>;
    #[marker(ProductOf<P, Self::Item>)]
    fn product<P: Product<Self::Item> + Value>(self) -> P;
    fn reduce<F: FnMut(Self::Item, Self::Item) -> Self::Item>(self, f: F) -> Option<Self::Item>;
    #[marker(SumOf<S, Self::Item>)]
    fn sum<S: Sum<Self::Item> + Value>(self) -> S;
}

impl<I: Iterator> OfIterator for I {}

#[builtins(Unguarded)]
pub trait OfSizedIterator: ExactSizeIterator {
    fn len(&self) -> usize;
}

impl<I: ExactSizeIterator> OfSizedIterator for I {}

#[builtins(Unguarded)]
pub trait OfChunks<'a, T: 'a> {
    fn remainder(&self) -> &'a [T];
}

impl<'a, T> OfChunks<'a, T> for slice::ChunksExact<'a, T> {}

#[builtins(Unguarded)]
pub trait OfGrid<T, const N: usize> {
    fn shape(&self) -> [usize; N];
    fn clamped(&self, at: [usize; N], offset: [i32; N]) -> T;
}

impl<T, const N: usize> OfGrid<T, N> for Grid<'_, T, N> {}

#[builtins(Unguarded)]
pub trait OfCounters {
    fn len(&self) -> usize;
    fn is_empty(&self) -> bool;
    fn add(&self, index: usize, amount: u32);
}

impl OfCounters for Counters<'_> {}

/// The traits, with no names that could hide a user's.
pub mod traits {
    pub use super::super::Printable as _;
    pub use super::{
        Ascii as _, Bool as _, Cloned as _, Defaulted as _, Float as _, Integer as _,
        Iterated as _, MadeFrom as _, MadeInto as _, Number as _, OfAdd as _, OfArray as _,
        OfBitAnd as _, OfBitOr as _, OfBitXor as _, OfBorrowedOption as _, OfBytes as _,
        OfChar as _, OfChunks as _, OfCounters as _, OfGrid as _, OfIterator as _, OfMul as _,
        OfOption as _, OfOrdering as _, OfRange as _, OfResult as _, OfSizedIterator as _,
        OfSlices as _, OfVector as _, Ordered as _, PartlyOrdered as _, TriedFrom as _,
        TriedInto as _,
    };
}
