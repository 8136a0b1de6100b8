//! From a driver's bytes to Rust values. Nothing here trusts the bytes.

use std::ptr;

use super::InfoValue;
use crate::Version;
use crate::raw::{cl_name_version, cl_version};
use crate::safe::driver::Handle;

/// The longest answer accepted. Real ones, sources and logs included, are far shorter.
pub(super) const MAX_ANSWER: usize = 64 << 20;

/// How long an answer is.
#[derive(Clone, Copy)]
pub(crate) enum Width {
    /// Exactly so many bytes.
    Exact(usize),
    /// As long as the driver says.
    Any,
    /// A list of pointers to C strings. Fetching follows them, so that decoders see only text.
    Pointers,
}

/// A type that a query can answer with.
pub(crate) trait Decode: Sized {
    const WIDTH: Width = Width::Any;

    /// `None` if the bytes are no value of this type.
    fn decode(bytes: &[u8]) -> Option<Self>;

    fn into_value(self) -> InfoValue;
}

/// An answer of one size, which can also be the element of a list.
pub(crate) trait Fixed: Sized {
    /// The C type that the driver writes.
    type Raw: bytemuck::Pod;

    fn from_raw(raw: Self::Raw) -> Self;

    fn into_value(self) -> InfoValue;
}

impl<T: Fixed> Decode for T {
    const WIDTH: Width = Width::Exact(size_of::<T::Raw>());

    #[inline]
    fn decode(bytes: &[u8]) -> Option<Self> {
        bytemuck::try_pod_read_unaligned(bytes)
            .ok()
            .map(T::from_raw)
    }

    #[inline]
    fn into_value(self) -> InfoValue {
        Fixed::into_value(self)
    }
}

/// A partial element at the end is left out.
impl<T: Fixed> Decode for Vec<T> {
    fn decode(bytes: &[u8]) -> Option<Self> {
        let mut list = Vec::new();
        for element in bytes.chunks_exact(size_of::<T::Raw>()) {
            list.push(T::decode(element)?);
        }
        Some(list)
    }

    #[inline]
    fn into_value(self) -> InfoValue {
        InfoValue::List(self.into_iter().map(Fixed::into_value).collect())
    }
}

macro_rules! fixed {
    ($($type:ty: |$raw:ident: $c:ty| $from:expr, |$this:ident| $value:expr;)*) => {$(
        impl Fixed for $type {
            type Raw = $c;

            #[inline]
            fn from_raw($raw: $c) -> Self {
                $from
            }

            #[inline]
            fn into_value(self) -> InfoValue {
                let $this = self;
                $value
            }
        }
    )*};
}

fixed! {
    bool: |raw: u32| raw != 0, |this| InfoValue::Bool(this);
    u8: |raw: u8| raw, |this| InfoValue::Unsigned(this.into());
    u32: |raw: u32| raw, |this| InfoValue::Unsigned(this.into());
    u64: |raw: u64| raw, |this| InfoValue::Unsigned(this);
    usize: |raw: usize| raw, |this| InfoValue::Unsigned(this as u64);
    isize: |raw: isize| raw, |this| InfoValue::Signed(this as i64);
    [usize; 3]: |raw: [usize; 3]| raw, |this| this.to_vec().into_value();
    Version: |raw: cl_version| Version::unpack(raw), |this| InfoValue::Version(this);
    Handle: |raw: usize| Handle(ptr::with_exposed_provenance_mut(raw)),
        |this| InfoValue::Address(this.0.addr());
}

/// Text without its terminators and padding. What follows an inner NUL is kept.
impl Decode for String {
    fn decode(bytes: &[u8]) -> Option<Self> {
        let text = String::from_utf8_lossy(bytes);
        Some(
            text.trim_matches(|c: char| c == '\0' || c.is_whitespace())
                .replace('\0', " "),
        )
    }

    #[inline]
    fn into_value(self) -> InfoValue {
        InfoValue::Text(self)
    }
}

/// Text whose outer blanks matter, such as source code.
pub(crate) struct Verbatim(String);

impl Decode for Verbatim {
    fn decode(bytes: &[u8]) -> Option<Self> {
        Some(Self(
            String::from_utf8_lossy(bytes)
                .trim_end_matches('\0')
                .to_owned(),
        ))
    }

    #[inline]
    fn into_value(self) -> InfoValue {
        InfoValue::Text(self.0)
    }
}

impl From<Verbatim> for String {
    fn from(text: Verbatim) -> Self {
        text.0
    }
}

/// A list in one string.
pub(crate) struct Separated<const BY: char>(Vec<String>);
/// A list that blanks separate.
pub(crate) type Words = Separated<' '>;
/// A list that semicolons separate.
pub(crate) type Names = Separated<';'>;

impl<const BY: char> Decode for Separated<BY> {
    fn decode(bytes: &[u8]) -> Option<Self> {
        Some(Self(split(&String::decode(bytes)?, BY)))
    }

    #[inline]
    fn into_value(self) -> InfoValue {
        InfoValue::List(self.0.into_iter().map(InfoValue::Text).collect())
    }
}

impl<const BY: char> From<Separated<BY>> for Vec<String> {
    fn from(list: Separated<BY>) -> Self {
        list.0
    }
}

fn split(text: &str, separator: char) -> Vec<String> {
    let mut items = Vec::new();
    for item in text.split(|c: char| c == separator || c.is_control()) {
        if !item.trim().is_empty() {
            items.push(item.trim().to_owned());
        }
    }
    items
}

/// An extension, a language or a built-in kernel, with its version.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
#[doc(alias = "cl_name_version")]
pub struct NameVersion {
    /// The name.
    pub name: String,
    /// The version.
    pub version: Version,
}

impl Fixed for NameVersion {
    type Raw = [u32; size_of::<cl_name_version>() / size_of::<u32>()];

    fn from_raw([version, name @ ..]: Self::Raw) -> Self {
        // The array is longer than the name, and drivers leave anything after the NUL.
        let name = bytemuck::cast_slice::<u32, u8>(&name)
            .split(|&byte| byte == 0)
            .next();
        let name = name.and_then(String::decode).unwrap_or_default();
        Self {
            name,
            version: Version::unpack(version),
        }
    }

    #[inline]
    fn into_value(self) -> InfoValue {
        InfoValue::Record(vec![
            ("name", InfoValue::Text(self.name)),
            ("version", InfoValue::Version(self.version)),
        ])
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::safe::fuzz;
    use crate::safe::info::PointedTo;
    use crate::{Partition, PciAddress, SvmCapabilities, Uuid};

    /// Whether the bytes are a `T`, which then fits its width and shows as plain text.
    fn decodes<T: Decode>(bytes: &[u8]) -> bool {
        let shown = T::decode(bytes).map(|value| value.into_value().to_string());
        if let Width::Exact(size) = T::WIDTH {
            assert_eq!(shown.is_some(), bytes.len() == size);
        }
        shown.is_some_and(|shown| {
            assert!(!shown.contains(char::is_control), "{shown:?}");
            true
        })
    }

    #[test]
    fn fuzzed_answer_is_refused_or_shown_as_plain_text() {
        let by_counts = [crate::raw::CL_DEVICE_PARTITION_BY_COUNTS, 2, 1, 0, 0];
        let samples = [bytemuck::cast_slice(&by_counts), &b"a; b c\0"[..], &[1; 16]];
        fuzz::bytes(&samples, |bytes| {
            assert!(decodes::<String>(bytes) && decodes::<Verbatim>(bytes));
            assert!(decodes::<Names>(bytes) && decodes::<PointedTo>(bytes));
            assert!(decodes::<Vec<NameVersion>>(bytes) && decodes::<Vec<Version>>(bytes));
            assert_eq!(decodes::<Uuid>(bytes), decodes::<PciAddress>(bytes));
            assert_eq!(decodes::<u64>(bytes), decodes::<SvmCapabilities>(bytes));
            let text = String::decode(bytes).unwrap();
            assert!(text == text.trim() && !text.contains('\0'));
            decodes::<Option<Partition>>(bytes)
        });
    }
}
