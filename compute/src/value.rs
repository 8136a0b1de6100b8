//! The Rust types whose values pass between the host and a kernel.

use std::any::type_name;
use std::cmp::Ordering;
use std::marker::PhantomData;
use std::ops::Range;

use dyncl::vector::{Lane, Vector};
use dyncl::{__KernelStruct, Pod, bytemuck};

use crate::trusted::scalar::{ISIZE, Scalar, USIZE};
use crate::types::{Class, Declaration, Type, Variant, Words};

/// A type that can be a kernel's argument, an element, a constant or a reduction's value.
///
/// These are numbers, `bool`, `char`, dyncl's vectors, the structs and enums of a [`device`](crate::device)
/// module or of `kernel_struct!`, and arrays, tuples, ranges, `Option`s and `Result`s of any of them.
///
/// `#[device]` adds this bound to each type parameter for you, except in a generic impl of one of
/// your own traits. There, write the bound yourself if the compiler asks for it.
#[diagnostic::on_unimplemented(
    message = "a kernel cannot hold a `{Self}`",
    note = "use numbers, arrays, tuples, `Option`, or structs and enums that are declared in a `#[device]` module"
)]
pub trait Value: Sized + 'static {
    #[doc(hidden)]
    fn ty() -> Type;

    #[doc(hidden)]
    fn encode(&self, words: &mut Vec<u64>);

    #[doc(hidden)]
    fn decode(words: &mut Words<'_>) -> Option<Self>;

    /// The bytes of the values, if a device lays them out alike.
    #[doc(hidden)]
    fn as_bytes(_values: &[Self]) -> Option<&[u8]> {
        None
    }

    #[doc(hidden)]
    fn as_bytes_mut(_values: &mut [Self]) -> Option<&mut [u8]> {
        None
    }
}

/// A struct or an enum that a kernel can make, even of references.
#[diagnostic::on_unimplemented(
    message = "a kernel cannot hold a `{Self}`",
    note = "declare it in a `#[device]` module"
)]
pub trait Declared {
    /// Its fields or variants.
    fn declaration() -> Declaration;
}

/// The words of one value.
pub(crate) fn words_of(value: &impl Value) -> Vec<u64> {
    let mut words = Vec::new();
    value.encode(&mut words);
    words
}

/// Adds the words of a field of a variant that a value is not.
pub fn encode_absent<T: Value>(words: &mut Vec<u64>) {
    words.resize(words.len() + T::ty().words(), 0);
}

/// Passes over them.
pub fn skip_absent<T: Value>(words: &mut Words<'_>) {
    words.take(T::ty().words()).for_each(drop);
}

/// The next word, as an enum's discriminant.
pub fn decode_tag<T: Declared>(words: &mut Words<'_>) -> Option<i64> {
    Some(T::declaration().tag().wrap((*words.next()?).into()) as i64)
}

macro_rules! plain_bytes {
    () => {
        fn as_bytes(values: &[Self]) -> Option<&[u8]> {
            Some(bytemuck::cast_slice(values))
        }

        fn as_bytes_mut(values: &mut [Self]) -> Option<&mut [u8]> {
            Some(bytemuck::cast_slice_mut(values))
        }
    };
}

macro_rules! numbers {
    ($($ty:ty: $scalar:expr, |$value:ident| $encode:expr, |$word:ident| $decode:expr $(, $plain:ident)?;)+) => {$(
        #[diagnostic::do_not_recommend]
        impl Value for $ty {
            fn ty() -> Type {
                Type::Number($scalar)
            }

            #[inline]
            fn encode(&self, words: &mut Vec<u64>) {
                let $value = *self;
                words.push($encode);
            }

            #[inline]
            fn decode(words: &mut Words<'_>) -> Option<Self> {
                let $word = *words.next()?;
                Some($decode)
            }

            $($plain!();)?
        }
    )+};
}

macro_rules! integers {
    ($($ty:ty: $scalar:expr),+) => {
        numbers!($($ty: $scalar, |value| value as u64, |word| word as $ty, plain_bytes;)+);
    };
}

integers!(u8: Scalar::U8, u16: Scalar::U16, u32: Scalar::U32, u64: Scalar::U64, usize: USIZE);
integers!(i8: Scalar::I8, i16: Scalar::I16, i32: Scalar::I32, i64: Scalar::I64, isize: ISIZE);
numbers! {
    f32: Scalar::F32, |value| value.to_bits().into(), |word| f32::from_bits(word as u32), plain_bytes;
    f64: Scalar::F64, |value| value.to_bits(), |word| f64::from_bits(word), plain_bytes;
    bool: Scalar::Bool, |value| value.into(), |word| word != 0;
    char: Scalar::U32, |value| value.into(), |word| char::from_u32(word as u32)?;
}

macro_rules! wide_integers {
    ($($ty:ty: $high:ident),+) => {$(
        #[diagnostic::do_not_recommend]
        impl Value for $ty {
            fn ty() -> Type {
                Type::Record(Class::Wide, [Scalar::U64, Scalar::$high].map(Type::Number).into())
            }

            fn encode(&self, words: &mut Vec<u64>) {
                words.extend([*self as u64, (*self >> 64) as u64]);
            }

            fn decode(words: &mut Words<'_>) -> Option<Self> {
                Some(Self::from(*words.next()?) | Self::from(*words.next()?) << 64)
            }
        }
    )+};
}

wide_integers!(u128: U64, i128: I64);

#[diagnostic::do_not_recommend]
impl<T: Value, const N: usize> Value for [T; N] {
    fn ty() -> Type {
        Type::Array(T::ty().into(), N, N)
    }

    fn encode(&self, words: &mut Vec<u64>) {
        self.iter().for_each(|element| element.encode(words));
    }

    fn decode(words: &mut Words<'_>) -> Option<Self> {
        let elements: Option<Vec<T>> = (0..N).map(|_| T::decode(words)).collect();
        elements?.try_into().ok()
    }

    fn as_bytes(values: &[Self]) -> Option<&[u8]> {
        T::as_bytes(values.as_flattened()).filter(|_| N > 0)
    }

    fn as_bytes_mut(values: &mut [Self]) -> Option<&mut [u8]> {
        T::as_bytes_mut(values.as_flattened_mut()).filter(|_| N > 0)
    }
}

macro_rules! tuples {
    () => { tuples!(@one); };
    (@one $($field:ident)*) => {
        #[allow(non_snake_case, unused_variables)]
        #[diagnostic::do_not_recommend]
        impl<$($field: Value),*> Value for ($($field,)*) {
            fn ty() -> Type {
                Type::Record(Class::Tuple, vec![$($field::ty()),*])
            }

            fn encode(&self, words: &mut Vec<u64>) {
                let ($($field,)*) = self;
                $($field.encode(words);)*
            }

            fn decode(words: &mut Words<'_>) -> Option<Self> {
                Some(($($field::decode(words)?,)*))
            }
        }
    };
    ($first:ident $($rest:ident)*) => { tuples!(@one $first $($rest)*); tuples!($($rest)*); };
}

tuples!(A B C D E F G H I J K L);

const fn variant(
    name: &'static str,
    fields: &'static [&'static str],
    discriminant: i64,
) -> Variant {
    Variant {
        name,
        fields,
        discriminant,
    }
}

pub(crate) static OPTION: &[Variant] = &[variant("None", &[], 0), variant("Some", &["0"], 1)];
pub(crate) static RESULT: &[Variant] = &[variant("Ok", &["0"], 0), variant("Err", &["0"], 1)];
pub(crate) static ORDERING: &[Variant] = &[
    variant("Less", &[], -1),
    variant("Equal", &[], 0),
    variant("Greater", &[], 1),
];
pub(crate) static RANGE: &[Variant] = &[variant("..", &["start", "end"], 0)];

/// A type of the standard library, which derives all that kernels use.
pub(crate) fn standard(name: &'static str, variants: &'static [Variant]) -> Declaration {
    Declaration {
        name,
        variants,
        is_enum: variants.len() > 1,
        derives_eq: true,
        derives_ord: true,
        derives_clone: true,
        ..Declaration::default()
    }
}

macro_rules! standard {
    ($([$($parameter:ident),*] $ty:ty: $variants:ident;)+) => {$(
        #[diagnostic::do_not_recommend]
        impl<$($parameter),*> Declared for $ty {
            fn declaration() -> Declaration {
                standard(type_name::<Self>(), $variants)
            }
        }
    )+};
}

standard! {
    [T] Option<T>: OPTION;
    [T, E] Result<T, E>: RESULT;
    [] Ordering: ORDERING;
    [T] Range<T>: RANGE;
}

#[diagnostic::do_not_recommend]
impl<T: Value> Value for Option<T> {
    fn ty() -> Type {
        Type::declared(Self::declaration(), vec![vec![], vec![T::ty()]])
    }

    fn encode(&self, words: &mut Vec<u64>) {
        words.push(self.is_some().into());
        encode_or_absent(self.as_ref(), words);
    }

    fn decode(words: &mut Words<'_>) -> Option<Self> {
        if *words.next()? == 0 {
            skip_absent::<T>(words);
            return Some(None);
        }
        T::decode(words).map(Some)
    }
}

#[diagnostic::do_not_recommend]
impl<T: Value, E: Value> Value for Result<T, E> {
    fn ty() -> Type {
        Type::declared(Self::declaration(), vec![vec![T::ty()], vec![E::ty()]])
    }

    fn encode(&self, words: &mut Vec<u64>) {
        words.push(self.is_err().into());
        encode_or_absent(self.as_ref().ok(), words);
        encode_or_absent(self.as_ref().err(), words);
    }

    fn decode(words: &mut Words<'_>) -> Option<Self> {
        if *words.next()? != 0 {
            skip_absent::<T>(words);
            return E::decode(words).map(Err);
        }
        let value = T::decode(words)?;
        skip_absent::<E>(words);
        Some(Ok(value))
    }
}

fn encode_or_absent<T: Value>(value: Option<&T>, words: &mut Vec<u64>) {
    match value {
        Some(value) => value.encode(words),
        None => encode_absent::<T>(words),
    }
}

#[diagnostic::do_not_recommend]
impl Value for Ordering {
    fn ty() -> Type {
        Type::declared(Self::declaration(), vec![vec![]; 3])
    }

    fn encode(&self, words: &mut Vec<u64>) {
        (*self as i32).encode(words);
    }

    fn decode(words: &mut Words<'_>) -> Option<Self> {
        Some(i32::decode(words)?.cmp(&0))
    }
}

#[diagnostic::do_not_recommend]
impl<T: Value> Value for Range<T> {
    fn ty() -> Type {
        Type::declared(Self::declaration(), vec![vec![T::ty(), T::ty()]])
    }

    fn encode(&self, words: &mut Vec<u64>) {
        self.start.encode(words);
        self.end.encode(words);
    }

    fn decode(words: &mut Words<'_>) -> Option<Self> {
        Some(T::decode(words)?..T::decode(words)?)
    }
}

#[diagnostic::do_not_recommend]
impl<T: Lane<N> + Value, const N: usize> Value for Vector<T, N> {
    fn ty() -> Type {
        Type::Array(T::ty().into(), N, N.next_power_of_two())
    }

    fn encode(&self, words: &mut Vec<u64>) {
        <[T; N]>::encode(self, words);
    }

    fn decode(words: &mut Words<'_>) -> Option<Self> {
        <[T; N]>::decode(words).map(Self::new)
    }

    plain_bytes!();
}

impl<T: Value> From<PhantomData<T>> for Type {
    fn from(_: PhantomData<T>) -> Self {
        T::ty()
    }
}

#[diagnostic::do_not_recommend]
impl<T: __KernelStruct<Type> + Pod> Declared for T {
    fn declaration() -> Declaration {
        let mut words = T::ATTRIBUTES.split(|own: char| !own.is_alphanumeric());
        Declaration {
            name: type_name::<T>(),
            variants: const { &[variant("", T::NAMES, 0)] },
            derives_eq: words.clone().any(|word| word == "PartialEq"),
            derives_ord: words.any(|word| word == "PartialOrd"),
            derives_clone: true,
            ..Declaration::default()
        }
    }
}

#[diagnostic::do_not_recommend]
impl<T: __KernelStruct<Type> + Pod> Value for T {
    fn ty() -> Type {
        Type::declared(T::declaration(), vec![T::fields()])
    }

    fn encode(&self, words: &mut Vec<u64>) {
        Self::ty().layout().read(bytemuck::bytes_of(self), words);
    }

    fn decode(words: &mut Words<'_>) -> Option<Self> {
        let (layout, mut bytes) = (Self::ty().layout(), Vec::new());
        layout.write(
            &Vec::from_iter(words.take(layout.numbers.len()).copied()),
            &mut bytes,
        );
        bytemuck::try_pod_read_unaligned(&bytes).ok()
    }

    plain_bytes!();
}
