//! Rust's types as OpenCL C sees them.
//!
//! All here is generic or `#[inline]`, so that only apps that use it compile it.

use std::any::TypeId;
use std::cell::Cell;
use std::fmt::{self, Write};

use bytemuck::Pod;

use super::literal::Literal;
use super::{DefineValue, ProgramBuilder};
use crate::safe::vector::{Lane, Vector};

/// A type that OpenCL C has too: a number, a [vector](crate::vector), an array, or a struct from
/// [`kernel_struct!`](crate::kernel_struct). `usize` does not implement it, because the device's
/// width may differ from the host's.
///
/// ```
/// use dyncl::{KernelType, vector::UInt4};
///
/// assert_eq!(f32::C_TYPE.to_string(), "float");
/// assert_eq!(UInt4::C_TYPE.to_string(), "uint4");
/// ```
///
/// # Safety
///
/// [`C_TYPE`](KernelType::C_TYPE) has the size and the layout of `Self`. For a
/// `#[repr(transparent)]` wrapper, it can be that of the field.
#[diagnostic::on_unimplemented(
    message = "OpenCL C has no type like `{Self}`",
    note = "use numbers of a fixed width, vectors, arrays, or structs from `kernel_struct!`"
)]
pub unsafe trait KernelType: Pod {
    /// Its name and layout in OpenCL C.
    const C_TYPE: CType;
}

/// A type of OpenCL C. `Display` gives its name, such as `float4`, `uint[3]` or `Particle`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum CType {
    /// A number.
    Scalar {
        /// Its name, such as `uint`.
        name: &'static str,
        /// Its size in bytes.
        size: usize,
    },
    /// A vector of numbers.
    Vector {
        /// The type of each component.
        lane: &'static CType,
        /// The number of components.
        lanes: usize,
    },
    /// An array.
    Array {
        /// The type of each element.
        element: &'static CType,
        /// The number of elements.
        len: usize,
    },
    /// A struct, all of whose bytes belong to fields.
    Struct {
        /// Its name.
        name: &'static str,
        /// Its fields, in order.
        fields: &'static [StructField],
    },
}

/// A field of a [`CType::Struct`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct StructField {
    /// Its name, without any `r#`.
    pub name: &'static str,
    /// Its type.
    pub c_type: CType,
    /// Where it starts, in bytes.
    pub offset: usize,
}

impl StructField {
    /// Serves `kernel_struct!` alone.
    #[doc(hidden)]
    #[inline]
    pub const fn __new(name: &'static str, c_type: CType, offset: usize) -> Self {
        let name = match name.as_bytes() {
            [b'r', b'#', ..] => name.split_at(2).1,
            _ => name,
        };
        Self {
            name,
            c_type,
            offset,
        }
    }

    /// Whether its name begins with `_`, which marks padding that a kernel's struct need not
    /// declare.
    #[inline]
    pub fn is_padding(&self) -> bool {
        self.name.starts_with('_')
    }
}

impl CType {
    /// The size in bytes.
    #[inline]
    pub const fn size(&self) -> usize {
        match *self {
            Self::Scalar { size, .. } => size,
            Self::Vector { lane, lanes } => lane.size() * lanes.next_power_of_two(),
            Self::Array { element, len } => element.size() * len,
            Self::Struct { fields, .. } => match fields.last() {
                Some(last) => last.offset + last.c_type.size(),
                None => 0,
            },
        }
    }

    /// The alignment in a kernel, which may be more than Rust's.
    #[inline]
    pub const fn alignment(&self) -> usize {
        match *self {
            Self::Scalar { .. } | Self::Vector { .. } => self.size(),
            Self::Array { element, .. } => element.alignment(),
            Self::Struct { mut fields, .. } => {
                let mut most = 1;
                while let [field, rest @ ..] = fields {
                    let own = field.c_type.alignment();
                    (most, fields) = (if own > most { own } else { most }, rest);
                }
                most
            }
        }
    }

    /// The OpenCL C source that defines this struct, preceded by the structs that it contains. A
    /// number or a vector needs no definition.
    #[inline]
    pub fn definition(&self) -> String {
        let mut text = String::new();
        self.define_in(&mut text);
        text
    }

    /// Adds what `text` lacks of the definition.
    #[inline]
    fn define_in(&self, text: &mut String) {
        let Self::Struct { name, fields } = *self.innermost() else {
            return;
        };
        let mut own = format!("typedef struct {name} {{\n");
        // C has no empty arrays.
        for field in fields.iter().filter(|field| field.c_type.size() > 0) {
            field.c_type.define_in(text);
            let whole = field.c_type.to_string();
            let (element, lengths) = whole.split_at(whole.find('[').unwrap_or(whole.len()));
            let _ = writeln!(own, "    {element} {}{lengths};", field.name);
            let extension = match element.trim_end_matches(|c: char| c.is_ascii_digit()) {
                "double" => "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n",
                "half" => "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n",
                _ => "",
            };
            add_once(text, extension);
        }
        add_once(text, &format!("{own}}} {name};\n"));
    }

    /// The type itself, or the element within all its arrays.
    #[inline]
    fn innermost(&self) -> &Self {
        match self {
            Self::Array { element, .. } => element.innermost(),
            _ => self,
        }
    }
}

type Describe = fn() -> (TypeId, CType);

thread_local! {
    static LAST_ZEROED: Cell<Option<Describe>> = const { Cell::new(None) };
}

impl CType {
    /// Serves `kernel_struct!` alone: see [`struct_type_of`].
    #[doc(hidden)]
    #[inline]
    pub fn __zeroed<T: KernelType>() -> T {
        LAST_ZEROED.set(Some(|| (TypeId::of::<T>(), T::C_TYPE)));
        // SAFETY: zeros are a value of any `Pod`.
        unsafe { std::mem::zeroed() }
    }
}

/// The fields of `T`, if it is from `kernel_struct!`.
///
/// A launch takes any `Pod`, and generic code cannot ask whether that is a [`KernelType`] too. So the
/// macro overrides `zeroed`, the one method that every `Pod` has, to leave a note here.
pub(crate) fn struct_type_of<T: Pod>() -> Option<CType> {
    /// It has a frame of its own, so that only a call needs room for the value.
    #[inline(never)]
    fn make_one<T: Pod>() {
        T::zeroed();
    }
    if size_of::<T>() > 16 << 10 {
        return None;
    }
    make_one::<T>();
    let (id, c_type) = LAST_ZEROED.take()?();
    (id == TypeId::of::<T>()).then_some(c_type)
}

#[inline]
fn add_once(text: &mut String, part: &str) {
    if !text.contains(part) {
        text.push_str(part);
    }
}

impl fmt::Display for CType {
    #[inline]
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Scalar { name, .. } | Self::Struct { name, .. } => f.write_str(name),
            Self::Vector { lane, lanes } => write!(f, "{lane}{lanes}"),
            Self::Array { .. } => {
                self.innermost().fmt(f)?;
                let mut rest = self;
                while let Self::Array { element, len } = rest {
                    write!(f, "[{len}]")?;
                    rest = element;
                }
                Ok(())
            }
        }
    }
}

impl DefineValue for CType {}

impl Literal for CType {
    #[inline]
    fn literal(&self) -> String {
        self.to_string()
    }
}

impl ProgramBuilder {
    /// Adds the definition of a struct from [`kernel_struct!`](crate::kernel_struct) to the source,
    /// along with the structs that it contains. Each is defined once, and a number or a vector
    /// needs no definition.
    pub fn typedef<T: KernelType>(mut self) -> Self {
        T::C_TYPE.define_in(self.source.definitions());
        self
    }
}

macro_rules! scalars {
    ($($rust:ty = $name:literal),+) => {$(
        // SAFETY: OpenCL C's number has this width on every device (§6.3.1).
        unsafe impl KernelType for $rust {
            const C_TYPE: CType = CType::Scalar { name: $name, size: size_of::<Self>() };
        }
    )+};
}

scalars!(
    i8 = "char",
    i16 = "short",
    i32 = "int",
    i64 = "long",
    f32 = "float"
);
scalars!(
    u8 = "uchar",
    u16 = "ushort",
    u32 = "uint",
    u64 = "ulong",
    f64 = "double"
);
#[cfg(feature = "half")]
scalars!(half::f16 = "half");

// SAFETY: a `Vector` is laid out as in a kernel.
unsafe impl<T: KernelType + Lane<N>, const N: usize> KernelType for Vector<T, N> {
    const C_TYPE: CType = CType::Vector {
        lane: &T::C_TYPE,
        lanes: N,
    };
}

// SAFETY: in both languages, an array's elements follow each other without a gap.
unsafe impl<T: KernelType, const N: usize> KernelType for [T; N] {
    const C_TYPE: CType = CType::Array {
        element: &T::C_TYPE,
        len: N,
    };
}
