//! The Rust types that kernels compute with. The macro sees no types, so rustc picks these impls.

use dyncl::{KernelType, Pod, bytemuck};

use crate::trusted::tree::Expr;
use crate::trusted::types::{Scalar, Type};

/// A type of a variable or a value parameter. `Kind` only keeps the impls apart, and is inferred.
#[diagnostic::on_unimplemented(
    message = "a kernel cannot hold a `{Self}`",
    note = "use integers of up to 64 bits, `f32`, `f64`, `bool`, arrays, or structs from `kernel_struct!`"
)]
pub trait Value<Kind>: Copy {
    /// What the device is given.
    type Form: Pod;

    /// The type on the device.
    fn ty() -> Type;

    /// The value on the device.
    fn form(self) -> Self::Form;
}

/// Marks the types that memory can hold.
#[derive(Debug)]
pub enum InMemory {}

/// Marks `bool`, `usize`, `isize` and their arrays.
#[derive(Debug)]
pub enum OnlyInVariables {}

#[diagnostic::do_not_recommend]
impl<T: KernelType> Value<InMemory> for T {
    type Form = T;

    fn ty() -> Type {
        Type::from(&T::C_TYPE)
    }

    fn form(self) -> T {
        self
    }
}

macro_rules! only_in_variables {
    ($($rust:ty as $form:ty: $scalar:ident),+) => {$(
        impl Value<OnlyInVariables> for $rust {
            type Form = $form;

            fn ty() -> Type {
                Scalar::$scalar.into()
            }

            fn form(self) -> $form {
                self as $form
            }
        }
    )+};
}

only_in_variables!(bool as u8: Bool);
#[cfg(target_pointer_width = "64")]
only_in_variables!(usize as u64: U64, isize as i64: I64);
#[cfg(target_pointer_width = "32")]
only_in_variables!(usize as u32: U32, isize as i32: I32);

#[diagnostic::do_not_recommend]
impl<T: Value<OnlyInVariables>, const N: usize> Value<OnlyInVariables> for [T; N] {
    type Form = [T::Form; N];

    fn ty() -> Type {
        Type::array(T::ty(), N)
    }

    fn form(self) -> Self::Form {
        self.map(T::form)
    }
}

/// The type of a variable.
pub fn type_of<T: Value<Kind>, Kind>() -> Type {
    T::ty()
}

/// The type of an element of an argument.
pub fn element_type<T: KernelType>() -> Type {
    T::ty()
}

/// A literal or a constant.
pub fn constant<T: Value<Kind>, Kind>(value: T) -> Expr {
    Expr::Constant(T::ty(), bytemuck::bytes_of(&value.form()).to_vec())
}

/// What operators, casts and methods take.
#[diagnostic::on_unimplemented(
    message = "a kernel computes only with numbers and `bool`, not with `{Self}`",
    note = "write this for each field or element, perhaps in a helper function"
)]
pub trait Number {}

/// What `match` and Euclidean division take.
#[diagnostic::on_unimplemented(
    message = "a kernel does this only with integers, not with `{Self}`",
    note = "write it with `if`, comparisons and operators"
)]
pub trait Integer {}

macro_rules! implement {
    ($bound:ident: $($ty:ty),+) => {$(
        #[diagnostic::do_not_recommend]
        impl $bound for $ty {}
    )+};
}

implement!(Number: bool, u8, u16, u32, u64, usize, i8, i16, i32, i64, isize, f32, f64);
implement!(Integer: bool, u8, u16, u32, u64, usize, i8, i16, i32, i64, isize);

/// Has rustc check what the macro cannot see, in a copy of the body that never runs.
#[derive(Clone, Copy, Debug)]
pub struct Bounds;

impl Bounds {
    /// Passes anything on.
    pub fn any<T>(self, value: T) -> T {
        value
    }

    /// Passes an index on.
    pub fn index(self, value: usize) -> usize {
        value
    }

    /// Passes a number on.
    pub fn number<T: Number>(self, value: T) -> T {
        value
    }

    /// Passes an integer on.
    pub fn integer<T: Integer>(self, value: T) -> T {
        value
    }
}
