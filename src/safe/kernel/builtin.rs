//! OpenCL C's numbers and vectors, by name and by Rust type.

use std::any::TypeId;
use std::fmt;

use crate::safe::vector::{Lane, Vector};

/// A number, or a vector of them. `Display` gives its name in OpenCL C.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Builtin {
    /// Its place in [`SCALARS`].
    scalar: usize,
    lanes: usize,
}

struct Scalar {
    /// The usual name first, then others that drivers report.
    names: &'static [&'static str],
    size: usize,
    rust_name: &'static str,
    /// The Rust types of it and its vectors, in the order of [`LANES`].
    rust_types: Option<fn() -> [TypeId; 6]>,
}

const LANES: [usize; 6] = [1, 2, 3, 4, 8, 16];

macro_rules! scalar {
    ($rust:ty, $($name:literal),+) => {
        Scalar {
            names: &[$($name),+],
            size: size_of::<$rust>(),
            rust_name: stringify!($rust),
            rust_types: Some(rust_types::<$rust>),
        }
    };
}

static SCALARS: [Scalar; 11] = [
    scalar!(i8, "char", "signed char"),
    scalar!(u8, "uchar", "unsigned char"),
    scalar!(i16, "short"),
    scalar!(u16, "ushort", "unsigned short"),
    scalar!(i32, "int"),
    scalar!(u32, "uint", "unsigned int"),
    scalar!(i64, "long"),
    scalar!(u64, "ulong", "unsigned long"),
    scalar!(f32, "float"),
    scalar!(f64, "double"),
    // It is named by its bits, which need no feature.
    Scalar {
        #[cfg(feature = "half")]
        rust_types: Some(rust_types::<half::f16>),
        #[cfg(not(feature = "half"))]
        rust_types: None,
        ..scalar!(u16, "half")
    },
];

fn rust_types<T: Lane<2> + Lane<3> + Lane<4> + Lane<8> + Lane<16>>() -> [TypeId; 6] {
    [
        TypeId::of::<T>(),
        TypeId::of::<Vector<T, 2>>(),
        TypeId::of::<Vector<T, 3>>(),
        TypeId::of::<Vector<T, 4>>(),
        TypeId::of::<Vector<T, 8>>(),
        TypeId::of::<Vector<T, 16>>(),
    ]
}

impl Builtin {
    /// The type of exactly this name. A typedef or a struct is none.
    pub(super) fn named(name: &str) -> Option<Self> {
        let stem = name.trim_end_matches(|c: char| c.is_ascii_digit());
        let lanes = match &name[stem.len()..] {
            "" => 1,
            digits => digits
                .parse()
                .ok()
                .filter(|lanes| LANES[1..].contains(lanes))?,
        };
        let scalar = SCALARS.iter().position(|own| own.names.contains(&stem))?;
        Some(Self { scalar, lanes })
    }

    /// The type that a Rust type stands for. `usize` and `isize` go by the host's width.
    pub(super) fn of(id: TypeId) -> Option<Self> {
        let is_wide = cfg!(target_pointer_width = "64");
        if id == TypeId::of::<usize>() {
            return Self::named(if is_wide { "ulong" } else { "uint" });
        }
        if id == TypeId::of::<isize>() {
            return Self::named(if is_wide { "long" } else { "int" });
        }
        SCALARS.iter().enumerate().find_map(|(scalar, own)| {
            let index = own.rust_types?().iter().position(|&known| known == id)?;
            let lanes = LANES[index];
            Some(Self { scalar, lanes })
        })
    }

    /// The number within the arrays of a Rust type of this name, such as `[[f32; 4]; 4]`.
    #[inline]
    pub(super) fn in_rust_array(name: &str) -> Option<Self> {
        let (element, _) = name
            .strip_prefix('[')?
            .trim_start_matches('[')
            .split_once(';')?;
        let scalar = SCALARS.iter().position(|own| own.rust_name == element)?;
        Some(Self { scalar, lanes: 1 })
    }

    pub(super) fn is_float(self) -> bool {
        matches!(self.lane_name(), "half" | "float" | "double")
    }

    #[cfg(feature = "verify")]
    pub(super) fn all() -> impl Iterator<Item = Self> {
        (0..SCALARS.len()).flat_map(|scalar| LANES.map(|lanes| Self { scalar, lanes }))
    }

    /// The type of one of its numbers.
    pub(super) fn lane(self) -> Self {
        Self { lanes: 1, ..self }
    }

    pub(super) fn size(self) -> usize {
        SCALARS[self.scalar].size * self.lanes.next_power_of_two()
    }

    /// Whether `size` is that of this vector's three numbers, without the room for a fourth.
    pub(super) fn is_unpadded(self, size: usize) -> bool {
        self.lanes == 3 && size == 3 * self.lane().size()
    }

    /// Whether a parameter of this type takes `given`. The bits of a `half` may come as a `u16`.
    pub(super) fn takes(self, given: Self) -> bool {
        let names = (self.lane_name(), given.lane_name());
        self.lanes == given.lanes && (self.scalar == given.scalar || names == ("half", "ushort"))
    }

    /// Whether the two differ at most in being signed.
    pub(super) fn matches_but_for_sign(self, other: Self) -> bool {
        let signed = |own: Self| own.lane_name().trim_start_matches('u');
        self.lanes == other.lanes && signed(self) == signed(other)
    }

    fn lane_name(self) -> &'static str {
        SCALARS[self.scalar].names[0]
    }

    /// What Rust calls it, such as `u32` or `UInt4`.
    pub(super) fn rust_name(self) -> String {
        if self.lanes == 1 {
            return SCALARS[self.scalar].rust_name.to_owned();
        }
        let mut name = match self.lane_name() {
            "half" => format!("ushort{}", self.lanes),
            _ => self.to_string(),
        };
        let capitals = if name.starts_with('u') { 2 } else { 1 };
        name[..capitals].make_ascii_uppercase();
        name
    }
}

impl fmt::Display for Builtin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.lanes {
            1 => f.write_str(self.lane_name()),
            lanes => write!(f, "{}{lanes}", self.lane_name()),
        }
    }
}
