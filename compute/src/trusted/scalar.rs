//! The types of numbers on a device.
#![allow(missing_docs)]

/// `Bool` is 0 or 1, and is never in memory. Rust's `usize` and `isize` have the host's width.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Scalar {
    Bool,
    U8,
    U16,
    U32,
    U64,
    I8,
    I16,
    I32,
    I64,
    F32,
    F64,
}

use Scalar::*;

pub const USIZE: Scalar = if usize::BITS == 64 { U64 } else { U32 };
pub const ISIZE: Scalar = if usize::BITS == 64 { I64 } else { I32 };

impl Scalar {
    /// Its name in OpenCL C.
    pub(crate) fn name(self) -> &'static str {
        match self {
            Bool | U8 => "uchar",
            U16 => "ushort",
            U32 => "uint",
            U64 => "ulong",
            I8 => "char",
            I16 => "short",
            I32 => "int",
            I64 => "long",
            F32 => "float",
            F64 => "double",
        }
    }

    pub(crate) fn bits(self) -> u32 {
        match self {
            Bool | U8 | I8 => 8,
            U16 | I16 => 16,
            U32 | I32 | F32 => 32,
            U64 | I64 | F64 => 64,
        }
    }

    pub(crate) fn size(self) -> usize {
        self.bits() as usize / 8
    }

    pub(crate) fn is_float(self) -> bool {
        matches!(self, F32 | F64)
    }

    pub(crate) fn is_signed(self) -> bool {
        matches!(self, I8 | I16 | I32 | I64)
    }

    pub(crate) fn is_unsigned(self) -> bool {
        matches!(self, U8 | U16 | U32 | U64)
    }

    pub(crate) fn is_integer(self) -> bool {
        self.is_signed() || self.is_unsigned()
    }

    /// The unsigned integer of this width.
    pub(crate) fn unsigned(self) -> Self {
        [U8, U16, U32, U64][self.size().ilog2() as usize]
    }

    /// The signed integer of this width.
    pub(crate) fn signed(self) -> Self {
        [I8, I16, I32, I64][self.size().ilog2() as usize]
    }

    /// The type whose arithmetic wraps around, as C promotes narrower ones to a signed `int`.
    pub(crate) fn wrapping(self) -> Self {
        if self.bits() == 64 { U64 } else { U32 }
    }

    /// All values of an integer or a `bool`, or all bit patterns of a float.
    pub(crate) fn range(self) -> Interval {
        let count = if self == Bool { 2 } else { 1 << self.bits() };
        let low = if self.is_signed() { -count / 2 } else { 0 };
        Interval::new(low, low + count - 1)
    }

    /// The value in [`Scalar::range`] that has the low bits of `value`.
    pub(crate) fn wrap(self, value: i128) -> i128 {
        let Interval { low, high } = self.range();
        (value.wrapping_sub(low) & (high - low)) + low
    }
}

/// The integers from `low` to `high`, both included.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Interval {
    pub low: i128,
    pub high: i128,
}

impl Interval {
    pub const fn new(low: i128, high: i128) -> Self {
        Self { low, high }
    }

    pub fn single(self) -> Option<i128> {
        (self.low == self.high).then_some(self.low)
    }

    pub fn is_within(self, other: Self) -> bool {
        other.low <= self.low && self.high <= other.high
    }

    pub fn union(self, other: Self) -> Self {
        Self::new(self.low.min(other.low), self.high.max(other.high))
    }
}
