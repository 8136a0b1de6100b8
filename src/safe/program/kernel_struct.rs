//! `kernel_struct!`: one definition of a struct, for Rust and for kernels.

use super::CType;

/// Declares structs that Rust and kernels share. Each is `Clone`, `Copy`, [`Pod`](crate::Pod) and a
/// [`KernelType`](crate::KernelType), and so is each of its fields.
///
/// [`typedef`](crate::ProgramBuilder::typedef) adds the struct's OpenCL C definition to a program.
/// The source may instead have its own definition, whose layout a launch compares with the Rust
/// struct's. A field whose name begins with `_` is padding, and needs no matching field in the
/// kernel's struct.
///
/// ```
/// use dyncl::{KernelType, Zeroable, vector::Float3};
///
/// dyncl::kernel_struct! {
///     #[derive(Debug)]
///     pub struct Particle {
///         pub mass: f32,
///         _after_mass: [u8; 12],
///         pub at: Float3,
///     }
/// }
///
/// let particle = Particle { mass: 2.0, ..Zeroable::zeroed() };
/// assert_eq!(
///     Particle::C_TYPE.definition(),
///     "typedef struct Particle {
///     float mass;
///     uchar _after_mass[12];
///     float3 at;
/// } Particle;
/// "
/// );
/// ```
///
/// Padding that either language would add by itself is a compile error:
///
/// ```compile_fail,E0080
/// dyncl::kernel_struct! {
///     // `Particle` has hidden padding; after `mass`, add `_after_mass: [u8; 12],`
///     struct Particle { mass: f32, at: dyncl::vector::Float3 }
/// }
/// ```
#[macro_export]
macro_rules! kernel_struct {
    ($(
        $(#[$attribute:meta])*
        $visibility:vis struct $name:ident {
            $($(#[$field_attribute:meta])* $field_visibility:vis $field:ident: $type:ty),+ $(,)?
        }
    )*) => {$(
        $(#[$attribute])*
        #[derive(::core::clone::Clone, ::core::marker::Copy)]
        #[repr(C)]
        $visibility struct $name {
            $($(#[$field_attribute])* $field_visibility $field: $type,)+
        }

        // SAFETY: each field is a `KernelType`, which is `Pod`.
        unsafe impl $crate::Zeroable for $name {
            #[inline]
            fn zeroed() -> Self {
                $crate::CType::__zeroed()
            }
        }
        // SAFETY: as above, and the constant below fails unless the fields fill the struct.
        unsafe impl $crate::Pod for $name {}
        // SAFETY: the constant below fails unless OpenCL C gives the fields these offsets.
        unsafe impl $crate::KernelType for $name {
            const C_TYPE: $crate::CType = $crate::CType::Struct {
                name: ::core::stringify!($name),
                fields: &[$($crate::StructField::__new(
                    ::core::stringify!($field),
                    <$type as $crate::KernelType>::C_TYPE,
                    ::core::mem::offset_of!($name, $field),
                )),+],
            };
        }

        impl<Reader> $crate::__KernelStruct<Reader> for $name
        where
            $(Reader: ::core::convert::From<::core::marker::PhantomData<$type>>,)+
        {
            const ATTRIBUTES: &'static str = ::core::stringify!($($attribute)*);
            const NAMES: &'static [&'static str] = &[$(::core::stringify!($field)),+];

            fn fields() -> ::std::vec::Vec<Reader> {
                ::std::vec![$(Reader::from(::core::marker::PhantomData::<$type>)),+]
            }
        }

        const _: () = {
            // An attribute could have given a field another type.
            let _: fn($name) -> ($(*const $type,)+) = |this| ($(&raw const this.$field,)+);
            let c_type = <$name as $crate::KernelType>::C_TYPE;
            c_type.__refuse_padding(::core::mem::size_of::<$name>());
        };
    )*};
}

/// Describes a `kernel_struct!` to `dyncl-compute`. With a `Reader` of its own, that crate can implement
/// a trait for all these structs, and for tuples and arrays beside them.
#[doc(hidden)]
pub trait __KernelStruct<Reader> {
    /// They tell what the struct derives.
    const ATTRIBUTES: &'static str;
    /// Those of the fields.
    const NAMES: &'static [&'static str];

    /// What the reader makes of each field's type.
    fn fields() -> Vec<Reader>;
}

impl CType {
    /// Serves `kernel_struct!` alone, at compile time. `size` is the struct's in Rust.
    #[doc(hidden)]
    #[inline]
    #[track_caller]
    pub const fn __refuse_padding(&self, size: usize) {
        let Self::Struct { name, mut fields } = *self else {
            return;
        };
        let mut end = 0;
        while let [field, rest @ ..] = fields {
            assert!(field.offset == end, "an attribute has changed the fields");
            end += field.c_type.size();
            let (in_rust, in_c) = match rest {
                [next, ..] => (next.offset, end.next_multiple_of(next.c_type.alignment())),
                [] => (size, end.next_multiple_of(self.alignment())),
            };
            let gap = if in_rust > in_c { in_rust } else { in_c } - end;
            if gap > 0 {
                let mut text = Text([0; 512], 0);
                text.push(&["`", name, "` has hidden padding; after `", field.name]);
                text.push(&["`, add `_after_", field.name, ": [u8; "]);
                text.push_number(gap);
                text.push(&["],`"]);
                match str::from_utf8(text.0.split_at(text.1).0) {
                    Ok(message) => panic!("{}", message),
                    Err(_) => panic!("the struct has hidden padding"),
                }
            }
            fields = rest;
        }
    }
}

/// A message and its length, as `format!` is not `const`.
struct Text([u8; 512], usize);

impl Text {
    #[inline]
    const fn push_byte(&mut self, byte: u8) {
        if self.1 < self.0.len() {
            self.0[self.1] = byte;
            self.1 += 1;
        }
    }

    #[inline]
    const fn push(&mut self, mut parts: &[&str]) {
        while let [part, later @ ..] = parts {
            let mut bytes = part.as_bytes();
            while let [byte, rest @ ..] = bytes {
                self.push_byte(*byte);
                bytes = rest;
            }
            parts = later;
        }
    }

    #[inline]
    const fn push_number(&mut self, number: usize) {
        if number >= 10 {
            self.push_number(number / 10);
        }
        self.push_byte(b'0' + (number % 10) as u8);
    }
}

#[cfg(test)]
mod tests {
    use std::panic::catch_unwind;

    use crate::vector::Float3;
    use crate::{CType, KernelType, StructField};

    /// What the compiler would say of a struct of `size` bytes with these fields.
    fn refusal(fields: &[(&'static str, CType, usize)], size: usize) -> Option<String> {
        let fields = fields
            .iter()
            .map(|&(name, c_type, at)| StructField::__new(name, c_type, at));
        let (name, fields) = ("S", &*Vec::from_iter(fields).leak());
        let payload =
            catch_unwind(|| CType::Struct { name, fields }.__refuse_padding(size)).err()?;
        payload.downcast().ok().map(|message| *message)
    }

    #[test]
    fn hidden_padding_is_named_with_its_cure() {
        let (float, vector, long) = (f32::C_TYPE, Float3::C_TYPE, u64::C_TYPE);
        for (fields, size, after, bytes) in [
            ([("a", float, 0), ("b", vector, 16)], 32, "a", 12),
            ([("a", vector, 0), ("r#type", float, 16)], 32, "type", 12),
            // As on i686, where Rust aligns a `u64` to 4 bytes.
            ([("a", float, 0), ("b", long, 4)], 12, "a", 4),
            ([("a", long, 0), ("b", float, 8)], 12, "b", 4),
            // As with `#[repr(align(256))]`.
            ([("a", long, 0), ("b", long, 8)], 256, "b", 240),
        ] {
            let cure = format!("after `{after}`, add `_after_{after}: [u8; {bytes}],`");
            assert_eq!(
                refusal(&fields, size),
                Some(format!("`S` has hidden padding; {cure}"))
            );
        }
        assert_eq!(refusal(&[("a", vector, 0), ("b", vector, 16)], 32), None);
    }
}
