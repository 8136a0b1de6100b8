//! The types of values in kernels.
#![allow(missing_docs)]

use std::ops::RangeInclusive;

use dyncl::CType;

/// A `bool` is a `uchar`, of which nothing is assumed. `usize` and `isize` have the host's width.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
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

pub(super) const USIZE: Scalar = if usize::BITS == 64 { U64 } else { U32 };

impl Scalar {
    const NUMBERS: [Self; 10] = [U8, U16, U32, U64, I8, I16, I32, I64, F32, F64];

    /// Its name in OpenCL C.
    pub(super) fn name(self) -> &'static str {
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

    pub(super) fn bits(self) -> u32 {
        match self {
            Bool | U8 | I8 => 8,
            U16 | I16 => 16,
            U32 | I32 | F32 => 32,
            U64 | I64 | F64 => 64,
        }
    }

    pub(super) fn is_float(self) -> bool {
        matches!(self, F32 | F64)
    }

    pub(super) fn is_signed(self) -> bool {
        matches!(self, I8 | I16 | I32 | I64)
    }

    pub(super) fn is_unsigned(self) -> bool {
        matches!(self, U8 | U16 | U32 | U64)
    }

    pub(super) fn is_integer(self) -> bool {
        self.is_signed() || self.is_unsigned()
    }

    /// The unsigned integer of this width.
    pub(super) fn unsigned(self) -> Self {
        match self.bits() {
            8 => U8,
            16 => U16,
            32 => U32,
            _ => U64,
        }
    }

    /// The type whose arithmetic wraps around, as C promotes narrower ones to a signed `int`.
    pub(super) fn wrapping(self) -> Self {
        if self.bits() == 64 { U64 } else { U32 }
    }

    /// All values of an integer.
    pub(super) fn range(self) -> RangeInclusive<i128> {
        let count = 1 << self.bits();
        let min = if self.is_signed() { -count / 2 } else { 0 };
        min..=min + count - 1
    }

    /// The literal of a value in [`Scalar::range`].
    pub(super) fn literal(self, value: i128) -> String {
        let suffix = match self {
            U32 => "u",
            U64 => "ul",
            I64 => "l",
            _ => "",
        };
        match value {
            0.. => format!("{value}{suffix}"),
            // C negates a positive literal, which the lowest value has none of.
            _ if value == *self.range().start() => format!("({}{suffix} - 1)", value + 1),
            _ => format!("({value}{suffix})"),
        }
    }

    /// The integer, or the float's bits, that so many bytes hold.
    pub(super) fn decode(self, bytes: &[u8]) -> i128 {
        let append = |number, &byte| number << 8 | i128::from(byte);
        let number = if cfg!(target_endian = "big") {
            bytes.iter().fold(0, append)
        } else {
            bytes.iter().rev().fold(0, append)
        };
        let is_negative = number > *self.range().end();
        number - (i128::from(is_negative) << self.bits())
    }

    pub(super) fn decode_float(self, bytes: &[u8]) -> f64 {
        match self {
            F32 => f32::from_bits(self.decode(bytes) as u32).into(),
            _ => f64::from_bits(self.decode(bytes) as u64),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Type {
    Unit,
    Scalar(Scalar),
    Array {
        element: Box<Type>,
        len: usize,
        /// The elements that take room: a vector of three has four.
        stored: usize,
    },
    Struct(Vec<(&'static str, Type)>),
    /// What only the host can run, with its size.
    Other(&'static str, usize),
}

impl Type {
    pub fn array(element: Self, len: usize) -> Self {
        Self::Array {
            element: element.into(),
            len,
            stored: len,
        }
    }

    /// The size in bytes, given that there is no padding.
    pub(crate) fn size(&self) -> usize {
        match self {
            Self::Unit => 0,
            Self::Scalar(scalar) => scalar.bits() as usize / 8,
            Self::Array {
                element, stored, ..
            } => element.size().saturating_mul(*stored),
            Self::Struct(fields) => {
                (fields.iter().map(|(_, ty)| ty.size())).fold(0, usize::saturating_add)
            }
            Self::Other(_, size) => *size,
        }
    }

    pub(super) fn alignment(&self) -> usize {
        match self {
            Self::Array { element, .. } => element.alignment(),
            Self::Struct(fields) => {
                (fields.iter().map(|(_, ty)| ty.alignment())).fold(1, usize::max)
            }
            _ => self.size(),
        }
    }
}

impl From<Scalar> for Type {
    fn from(scalar: Scalar) -> Self {
        Self::Scalar(scalar)
    }
}

impl From<&CType> for Type {
    fn from(c_type: &CType) -> Self {
        match *c_type {
            CType::Scalar { name, size } => {
                let number = Scalar::NUMBERS.into_iter().find(|own| own.name() == name);
                number.map_or(Self::Other(name, size), Self::Scalar)
            }
            CType::Vector { lane, lanes } => Self::Array {
                element: Box::new(lane.into()),
                len: lanes,
                stored: lanes.next_power_of_two(),
            },
            CType::Array { element, len } => Self::array(element.into(), len),
            CType::Struct { fields, .. } => {
                let fields = fields
                    .iter()
                    .map(|field| (field.name, (&field.c_type).into()));
                Self::Struct(fields.collect())
            }
            _ => Self::Other("a type of a later dyncl", c_type.size()),
        }
    }
}
