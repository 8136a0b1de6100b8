//! What `kernels!` tells of a declaration. The items are public only for that macro.
#![allow(missing_debug_implementations, missing_docs)]

use std::marker::PhantomData;

use crate::safe::kernel::{ArgType, KernelArg, Local};
use crate::safe::{Buffer, CType, KernelType, Pipe, Program, Result, SvmBox, SvmVec, grain::Grain};

#[doc(hidden)]
#[macro_export]
macro_rules! __kernel_declarations {
    ($($kernel:ident ($($arg:ident: $type:ty),* $(,)?))*) => {
        fn __declarations() -> ::std::vec::Vec<$crate::__declaration::Declaration> {
            #[allow(unused_imports)]
            use $crate::__declaration::Undescribed as _;
            ::std::vec![$($crate::__declaration::Declaration {
                name: stringify!($kernel),
                arguments: ::std::vec![$($crate::__declaration::Argument::new::<_, $type>(
                    stringify!($arg),
                    <$crate::__declaration::ElementOf<$type>>::C_TYPE,
                )),*],
            }),*]
        }
    };
}

pub struct Declaration {
    pub name: &'static str,
    pub arguments: Vec<Argument>,
}

pub struct Argument {
    pub(super) name: &'static str,
    pub(super) ty: &'static ArgType,
    /// The element's layout, if it is a [`KernelType`].
    pub(super) c_type: Option<CType>,
}

impl Argument {
    pub fn new<Kind, A: KernelArg<Kind>>(name: &'static str, c_type: Option<CType>) -> Self {
        let (name, ty) = (name.trim_start_matches("r#"), A::TYPE);
        Self { name, ty, c_type }
    }
}

/// As [`Program::verify`], for declarations that are made at run time.
pub fn verify(program: &Program, declarations: &[Declaration]) -> Result<()> {
    super::verify(program, declarations)
}

/// Its `C_TYPE` is the inherent constant where that applies, and else that of [`Undescribed`].
pub struct ElementOf<A>(PhantomData<A>);

impl<A: Described> ElementOf<A> {
    pub const C_TYPE: Option<CType> = Some(A::ELEMENT);
}

pub trait Undescribed {
    const C_TYPE: Option<CType> = None;
}

impl<A> Undescribed for ElementOf<A> {}

/// An argument whose element is a [`KernelType`].
pub trait Described {
    const ELEMENT: CType;
}

macro_rules! described {
    ($([$($generics:tt)*] $argument:ty;)+) => {$(
        impl<T: KernelType, $($generics)*> Described for $argument {
            const ELEMENT: CType = T::C_TYPE;
        }
    )+};
}

described! {
    [] T;
    [] Local<T>;
    [] &mut Pipe<T>;
    [D, H] &Buffer<T, D, H>;
    [D, H] &mut Buffer<T, D, H>;
    [D, H] Option<&Buffer<T, D, H>>;
    [D, H] Option<&mut Buffer<T, D, H>>;
    [G: Grain] &SvmVec<T, G>;
    [G: Grain] &mut SvmVec<T, G>;
    [G: Grain] &SvmBox<T, G>;
    [G: Grain] &mut SvmBox<T, G>;
}
