//! What the compiled Rust says about its types and constants, as conditions in C.

use std::ffi::c_void;

/// Conditions about one name that must hold if the headers have it.
pub struct Claim {
    pub name: String,
    pub conditions: Vec<String>,
}

impl Claim {
    pub fn layout<T>(name: &str) -> Self {
        let size = format!("sizeof({name}) == {}", size_of::<T>());
        // As a field, because a lone 64-bit scalar is aligned more on 32-bit x86.
        let alignment = format!(
            "offsetof(struct {{ char c; {name} t; }}, t) == {}",
            align_of::<T>()
        );
        Self {
            name: name.into(),
            conditions: vec![size, alignment],
        }
    }

    pub fn alias<T: Scalar>(name: &str) -> Self {
        let mut claim = Self::layout::<T>(name);
        claim.conditions.push(T::kind(name));
        claim
    }

    /// `select` is never called. It only gives the field's type.
    pub fn field<S, F>(&mut self, field: &str, offset: usize, _select: fn(&S) -> &F) {
        let (name, field) = (&self.name, field.trim_end_matches('_'));
        self.conditions.extend([
            format!("offsetof({name}, {field}) == {offset}"),
            format!("sizeof((({name} *)0)->{field}) == {}", size_of::<F>()),
        ]);
    }

    pub fn constant(name: &str, value: impl Scalar) -> Self {
        Self {
            name: name.into(),
            conditions: vec![value.equals(name)],
        }
    }
}

pub trait Scalar {
    /// Holds if the C type is of this kind: signed, unsigned, floating or a pointer.
    fn kind(ty: &str) -> String;
    /// Holds if the C expression has this value.
    fn equals(self, expression: &str) -> String;
}

macro_rules! integers {
    ($($rust:ty: $c:literal),+) => {$(
        impl Scalar for $rust {
            fn kind(ty: &str) -> String {
                format!("({ty})0.5 == 0 && (({ty})-1 < 0) == {}", u8::from(<$rust>::MIN != 0))
            }

            fn equals(self, expression: &str) -> String {
                format!("({0})({expression}) == ({0}){1}ULL", $c, self as u64)
            }
        }
    )+};
}

// Unsigned values are widened, so that a type too narrow for its constant is caught. The exception is
// `uint32_t`: the headers shift plain `int`s into the sign bit.
integers!(i8: "int64_t", i16: "int64_t", i32: "int64_t", i64: "int64_t", isize: "int64_t");
integers!(u8: "uint64_t", u16: "uint64_t", u32: "uint32_t", u64: "uint64_t", usize: "uint64_t");

macro_rules! floats {
    ($($rust:ty),+) => {$(
        impl Scalar for $rust {
            fn kind(ty: &str) -> String {
                format!("({ty})0.5 != 0")
            }

            fn equals(self, expression: &str) -> String {
                let ty = if size_of::<$rust>() == 4 { "float" } else { "double" };
                match f64::from(self) {
                    value if value.is_nan() => format!("__builtin_isnan({expression})"),
                    f64::INFINITY => format!("{expression} == __builtin_inf()"),
                    value => format!("sizeof({expression}) == sizeof({ty}) && ({ty}){expression} == ({ty}){value:e}"),
                }
            }
        }
    )+};
}

floats!(f32, f64);

impl Scalar for *mut c_void {
    fn kind(ty: &str) -> String {
        format!("__builtin_classify_type(({ty})0) == __builtin_classify_type((void *)0)")
    }

    fn equals(self, expression: &str) -> String {
        format!("(uintptr_t)({expression}) == {}ULL", self.addr())
    }
}

/// Turns the generator's list of names into claims.
macro_rules! inventory {
    (aliases { $($alias:ident)* } structs { $($name:ident($($field:ident),*))* } constants { $($constant:ident)* }) => {
        use dyncl::raw::*;

        use crate::claims::Claim;

        pub fn aliases() -> Vec<Claim> {
            vec![$(Claim::alias::<$alias>(stringify!($alias))),*]
        }

        pub fn structs() -> Vec<Claim> {
            vec![$({
                let mut claim = Claim::layout::<$name>(stringify!($name));
                $(claim.field(stringify!($field), std::mem::offset_of!($name, $field), |s: &$name| &s.$field);)*
                claim
            }),*]
        }

        pub fn constants() -> Vec<Claim> {
            vec![$(Claim::constant(stringify!($constant), $constant)),*]
        }
    };
}

pub(crate) use inventory;
