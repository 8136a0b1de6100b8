//! The twins of the methods of numbers, bytes and characters.

use super::*;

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
