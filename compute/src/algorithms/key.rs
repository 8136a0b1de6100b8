//! The types that are sorted by, and those that hold indices.

use dyncl::Pod;

pub(crate) use self::sealed::Bits;
use crate::trusted::algorithms::KeyKind;
use crate::value::Value;

/// A number that data is sorted or grouped by: an integer or a float of 8 to 64 bits.
///
/// Floats are ordered as by `total_cmp`, so they are equal only if their bits are. `-0.0` comes before `0.0`, and
/// a NaN is first or last by its sign.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is no key",
    note = "a key is an integer or a float of 8 to 64 bits"
)]
pub trait Key: Value + Pod + Send + Sync + sealed::Bits {}

/// A number that holds indices: `u32`, `u64` or `usize`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot hold indices",
    note = "use `u32`, `u64` or `usize`"
)]
pub trait Position: Key {}

impl Position for u32 {}
impl Position for u64 {}
impl Position for usize {}

mod sealed {
    pub trait Bits: Copy {
        const KIND: super::KeyKind;
        /// The unsigned type of half its width, or a byte.
        type Half: super::Key;

        fn bits(self) -> u64;

        fn from_bits(bits: u64) -> Self;

        /// Its bits, changed so that they are in its order.
        #[inline(always)]
        fn ascending(self) -> u64 {
            let (bits, top) = (self.bits(), 8 * size_of::<Self>() - 1);
            match Self::KIND {
                super::KeyKind::Unsigned => bits,
                super::KeyKind::Signed => bits ^ 1 << top,
                super::KeyKind::Float => {
                    bits ^ (1 << top | (bits >> top).wrapping_neg() >> (63 - top))
                }
            }
        }
    }
}

macro_rules! keys {
    ($($kind:ident: $($ty:ty as $unsigned:ty | $half:ty),+;)+) => {$($(
        impl Key for $ty {}

        impl sealed::Bits for $ty {
            const KIND: KeyKind = KeyKind::$kind;
            type Half = $half;

            #[inline(always)]
            fn bits(self) -> u64 {
                <$unsigned>::from_ne_bytes(self.to_ne_bytes()) as u64
            }

            #[inline(always)]
            fn from_bits(bits: u64) -> Self {
                Self::from_ne_bytes((bits as $unsigned).to_ne_bytes())
            }
        }
    )+)+};
}

keys! {
    Unsigned: u8 as u8 | u8, u16 as u16 | u8, u32 as u32 | u16, u64 as u64 | u32, usize as usize | u32;
    Signed: i8 as u8 | u8, i16 as u16 | u8, i32 as u32 | u16, i64 as u64 | u32, isize as usize | u32;
    Float: f32 as u32 | u16, f64 as u64 | u32;
}
