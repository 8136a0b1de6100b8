//! Answers without their static types, for listings.

use std::fmt;

use crate::{Result, Version};

/// One query of an object and its answer, as `queries()` lists them.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Info {
    /// The query's C name, such as `CL_DEVICE_NAME`.
    pub name: &'static str,
    /// The answer, or why there is none.
    pub value: Result<InfoValue>,
}

/// The answer to any query.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum InfoValue {
    /// Yes or no.
    Bool(bool),
    /// A count, a size or an identifier.
    Unsigned(u64),
    /// A number that may be negative.
    Signed(i64),
    /// Text as the driver returned it, which may hold control characters.
    Text(String),
    /// A version.
    Version(Version),
    /// The address of an object or of memory; 0 for none.
    Address(usize),
    /// A bitfield.
    #[non_exhaustive]
    Flags {
        /// All the bits, unknown ones too.
        bits: u64,
        /// The C names of the known bits that are set.
        names: Vec<&'static str>,
        /// The bits that are set and have no name.
        unknown: u64,
    },
    /// One of a set of constants.
    #[non_exhaustive]
    Constant {
        /// Its value.
        value: i64,
        /// Its C name, if it is a known one.
        name: Option<&'static str>,
    },
    /// A list.
    List(Vec<InfoValue>),
    /// A struct, as named fields.
    Record(Vec<(&'static str, InfoValue)>),
}

/// Text is quoted, with control characters escaped.
impl fmt::Display for InfoValue {
    #[inline]
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let comma = |index| if index == 0 { "" } else { ", " };
        match self {
            Self::Bool(value) => write!(f, "{value}"),
            Self::Unsigned(value) => write!(f, "{value}"),
            Self::Signed(value) | Self::Constant { value, name: None } => write!(f, "{value}"),
            Self::Constant {
                name: Some(name), ..
            } => f.write_str(name),
            Self::Text(text) => write!(f, "{text:?}"),
            Self::Version(version) => write!(f, "{version}"),
            Self::Address(address) => write!(f, "{address:#x}"),
            Self::Flags { bits, names, .. } if names.is_empty() => write!(f, "{bits:#x}"),
            Self::Flags { bits, names, .. } => write!(f, "{} ({bits:#x})", names.join(" | ")),
            Self::List(items) => {
                f.write_str("[")?;
                for (index, item) in items.iter().enumerate() {
                    write!(f, "{}{item}", comma(index))?;
                }
                f.write_str("]")
            }
            Self::Record(fields) => {
                f.write_str("{")?;
                for (index, (name, value)) in fields.iter().enumerate() {
                    write!(f, "{}{name}: {value}", comma(index))?;
                }
                f.write_str("}")
            }
        }
    }
}
