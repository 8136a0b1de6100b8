//! Macros for the types of a driver's values. Both keep what they do not know.

use std::fmt;

use super::InfoValue;

/// Declares a `cl_bitfield`. Each flag is a constant of `raw`.
macro_rules! flags {
    (
        $(#[$attribute:meta])*
        pub struct $name:ident { $($(#[doc = $doc:literal])* $flag:ident = $constant:ident;)* }
    ) => {
        $(#[$attribute])*
        #[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
        pub struct $name(u64);

        // With a struct of its own, bitflags would compile a parser and a printer for each type.
        bitflags::bitflags! {
            impl $name: u64 {
                $($(#[doc = $doc])* const $flag = $crate::raw::$constant as u64;)*
                const _ = !0;
            }
        }

        impl std::fmt::Debug for $name {
            #[inline]
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                $crate::safe::info::debug_flags(f, stringify!($name), self)
            }
        }

        impl $crate::safe::info::Fixed for $name {
            type Raw = u64;

            #[inline]
            fn from_raw(bits: u64) -> Self {
                Self::from_bits_retain(bits)
            }

            #[inline]
            fn into_value(self) -> $crate::InfoValue {
                const NAMES: &[(u64, &str)] = &[$(($name::$flag.bits(), stringify!($constant))),*];
                $crate::safe::info::flags_value(self.bits(), NAMES)
            }
        }
    };
}

/// Declares a newtype with named values, for a set of constants that a driver may extend.
macro_rules! open_enum {
    (
        $(#[$attribute:meta])*
        pub struct $name:ident($raw:ty) {
            $($(#[doc = $doc:literal])* $value:ident = $constant:ident;)*
        }
    ) => {
        $(#[$attribute])*
        #[derive(Clone, Copy, PartialEq, Eq, Hash)]
        pub struct $name($raw);

        impl $name {
            $($(#[doc = $doc])* pub const $value: Self = Self($crate::raw::$constant as $raw);)*

            const NAMES: &[(i64, &str)] = &[$((Self::$value.0 as i64, stringify!($constant))),*];

            /// Wraps a C value, known or not.
            #[inline]
            pub const fn from_raw(raw: $raw) -> Self {
                Self(raw)
            }

            /// The C value.
            #[inline]
            pub const fn as_raw(self) -> $raw {
                self.0
            }
        }

        impl std::fmt::Debug for $name {
            #[inline]
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                $crate::safe::info::debug_constant(f, self.0 as i64, Self::NAMES)
            }
        }

        impl $crate::safe::info::Fixed for $name {
            type Raw = $raw;

            #[inline]
            fn from_raw(raw: $raw) -> Self {
                Self(raw)
            }

            #[inline]
            fn into_value(self) -> $crate::InfoValue {
                $crate::safe::info::constant_value(self.0 as i64, Self::NAMES)
            }
        }
    };
}

pub(crate) use {flags, open_enum};

#[inline]
pub(crate) fn flags_value(bits: u64, known: &[(u64, &'static str)]) -> InfoValue {
    let set = known.iter().filter(|(flag, _)| bits & flag == *flag);
    InfoValue::Flags {
        bits,
        unknown: known.iter().fold(bits, |rest, (flag, _)| rest & !flag),
        names: set.map(|(_, name)| *name).collect(),
    }
}

pub(crate) fn debug_flags(
    f: &mut fmt::Formatter<'_>,
    name: &str,
    flags: &impl bitflags::Flags<Bits = u64>,
) -> fmt::Result {
    write!(f, "{name}(")?;
    match flags.is_empty() {
        true => f.write_str("0x0")?,
        false => bitflags::parser::to_writer(flags, &mut *f)?,
    }
    f.write_str(")")
}

#[inline]
pub(crate) fn constant_value(value: i64, known: &[(i64, &'static str)]) -> InfoValue {
    let name = known
        .iter()
        .find(|(constant, _)| *constant == value)
        .map(|(_, name)| *name);
    InfoValue::Constant { value, name }
}

#[inline]
pub(crate) fn debug_constant(
    f: &mut fmt::Formatter<'_>,
    value: i64,
    known: &[(i64, &'static str)],
) -> fmt::Result {
    write!(f, "{}", constant_value(value, known))
}
