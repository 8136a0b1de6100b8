//! Rust's types as kernels see them, and their layout in a device's memory.
#![allow(missing_docs)]

use std::sync::Arc;
use std::{iter, slice};

use crate::tree::Implementations;
use crate::trusted::scalar::Scalar;

/// The numbers of a value, by their bits, in the order of its type's fields and elements.
pub type Words<'a> = slice::Iter<'a, u64>;

#[derive(Clone, Debug)]
pub enum Type {
    Number(Scalar),
    /// Its elements and their number, and how many take room: a vector of three has four.
    Array(Box<Type>, usize, usize),
    /// An enum's fields are its discriminant, and then a tuple for each variant.
    Record(Class, Vec<Type>),
    /// A struct that holds references, which only a kernel can make.
    Borrowing(&'static str),
}

#[derive(Clone, Debug)]
pub enum Class {
    Tuple,
    /// A `u128` or an `i128`, as its low and its high half. The high half has the sign.
    Wide,
    Declared(Arc<Declaration>),
}

/// A struct or an enum, for its type parameters.
#[derive(Debug, Default)]
pub struct Declaration {
    pub name: &'static str,
    /// A struct has one.
    pub variants: &'static [Variant],
    pub is_enum: bool,
    pub derives_eq: bool,
    pub derives_ord: bool,
    /// Whether a clone is known to be a plain copy.
    pub derives_clone: bool,
    /// `Drop` or `Deref`, whose calls Rust makes unseen.
    pub hidden_trait: Option<&'static str>,
    /// Those of its module.
    pub implementations: Implementations,
}

#[derive(Debug)]
pub struct Variant {
    pub name: &'static str,
    /// Those of a tuple are `"0"`, `"1"` and so on.
    pub fields: &'static [&'static str],
    pub discriminant: i64,
}

impl Declaration {
    /// The type of an enum's discriminant.
    pub(crate) fn tag(&self) -> Scalar {
        let is_small = |variant: &Variant| i32::try_from(variant.discriminant).is_ok();
        if self.variants.iter().all(is_small) {
            Scalar::I32
        } else {
            Scalar::I64
        }
    }
}

impl Type {
    /// A struct with the one list of fields, or an enum with a list for each variant.
    pub fn declared(declaration: Declaration, mut variants: Vec<Vec<Self>>) -> Self {
        let fields = match declaration.is_enum {
            true => {
                let payloads = variants
                    .into_iter()
                    .map(|own| Self::Record(Class::Tuple, own));
                iter::once(Self::Number(declaration.tag()))
                    .chain(payloads)
                    .collect()
            }
            false => variants.pop().unwrap_or_default(),
        };
        Self::Record(Class::Declared(declaration.into()), fields)
    }

    /// How many words a value has.
    pub fn words(&self) -> usize {
        match self {
            Self::Number(_) => 1,
            Self::Array(element, len, _) => element.words().saturating_mul(*len),
            Self::Record(_, fields) => fields
                .iter()
                .map(Self::words)
                .fold(0, usize::saturating_add),
            Self::Borrowing(_) => 0,
        }
    }

    /// The size in a device's memory. The layout is C's, and so that of a `kernel_struct!` too.
    pub(crate) fn size(&self) -> usize {
        match self {
            Self::Number(scalar) => scalar.size(),
            Self::Array(element, _, stored) => element.size().saturating_mul(*stored),
            Self::Record(_, fields) => {
                let end = offsets(fields)
                    .last()
                    .map_or(0, |(at, last)| at + last.size());
                end.next_multiple_of(self.alignment())
            }
            Self::Borrowing(_) => 0,
        }
    }

    fn alignment(&self) -> usize {
        match self {
            Self::Number(scalar) => scalar.size(),
            Self::Array(element, ..) => element.alignment(),
            Self::Record(_, fields) => fields.iter().map(Self::alignment).fold(1, usize::max),
            Self::Borrowing(_) => 1,
        }
    }

    pub(crate) fn layout(&self) -> Layout {
        fn add(ty: &Type, at: usize, numbers: &mut Vec<(usize, Scalar)>) {
            match ty {
                Type::Number(scalar) => numbers.push((at, *scalar)),
                Type::Array(element, len, _) => {
                    let size = element.size();
                    (0..*len).for_each(|index| add(element, at + index * size, numbers));
                }
                Type::Record(_, fields) => {
                    offsets(fields).for_each(|(offset, field)| add(field, at + offset, numbers));
                }
                Type::Borrowing(_) => {}
            }
        }
        let mut numbers = Vec::new();
        add(self, 0, &mut numbers);
        // No memory has elements without a size.
        let size = self.size().max(1);
        Layout { size, numbers }
    }
}

/// Each field with its offset.
pub(crate) fn offsets(fields: &[Type]) -> impl Iterator<Item = (usize, &Type)> {
    fields.iter().scan(0_usize, |end, field| {
        let offset = end.next_multiple_of(field.alignment());
        *end = offset + field.size();
        Some((offset, field))
    })
}

/// Where each of a type's words is in memory.
#[derive(Debug)]
pub(crate) struct Layout {
    pub size: usize,
    pub numbers: Vec<(usize, Scalar)>,
}

impl Layout {
    /// Appends one value.
    pub fn write(&self, words: &[u64], bytes: &mut Vec<u8>) {
        let start = bytes.len();
        bytes.resize(start + self.size, 0);
        for (&(offset, scalar), word) in self.numbers.iter().zip(words) {
            bytes[start + offset..][..scalar.size()]
                .copy_from_slice(&word.to_ne_bytes()[low_bytes(scalar)]);
        }
    }

    /// Appends the words of the value that `bytes` begin with.
    pub fn read(&self, bytes: &[u8], words: &mut Vec<u64>) {
        words.extend(self.numbers.iter().map(|&(offset, scalar)| {
            let mut word = [0; 8];
            word[low_bytes(scalar)].copy_from_slice(&bytes[offset..][..scalar.size()]);
            u64::from_ne_bytes(word)
        }));
    }
}

fn low_bytes(scalar: Scalar) -> std::ops::Range<usize> {
    match cfg!(target_endian = "big") {
        true => 8 - scalar.size()..8,
        false => 0..scalar.size(),
    }
}
