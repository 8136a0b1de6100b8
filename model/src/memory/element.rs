//! The types of elements, which are told apart by their sizes.

use crate::draw::Draw;

/// Sizes that drivers fill with and sizes that they do not. Those of 64 and 128 are as aligned.
const SIZES: [usize; 13] = [1, 1, 2, 3, 4, 4, 4, 8, 12, 16, 64, 128, 256];

/// A length in bytes that every element divides.
pub const COMMON_MULTIPLE: usize = 768;

impl Draw<'_> {
    /// The size of an element that divides all of `lengths`.
    pub fn element(&mut self, lengths: &[usize]) -> usize {
        let divides = |size: &usize| lengths.iter().all(|len| len.is_multiple_of(*size));
        self.pick_where(&SIZES, divides).unwrap_or(1)
    }
}

/// Evaluates `$body` with `$T` as the element of this size.
macro_rules! with_element {
    ($size:expr, |$T:ident| $body:expr) => {
        $crate::memory::element::with_type!($size, $T, $body, {
            1 => u8,
            2 => u16,
            3 => [u8; 3],
            4 => u32,
            8 => u64,
            12 => [f32; 3],
            16 => dyncl::vector::UInt4,
            64 => dyncl::vector::Float16,
            128 => dyncl::vector::Long16,
            _ => [u64; 32],
        })
    };
}

macro_rules! with_type {
    ($key:expr, $T:ident, $body:expr, { $($case:pat => $type:ty,)* }) => {
        match $key {
            $($case => {
                type $T = $type;
                $body
            })*
        }
    };
}

pub(crate) use {with_element, with_type};
