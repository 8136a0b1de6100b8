//! What the copy of a body calls. It never runs, so only the signatures here matter.
#![allow(missing_docs, missing_debug_implementations)]

use std::marker::PhantomData;

use crate::tree::Callee;
use crate::value::Value;

/// Marks a function or a method.
pub trait Describe {
    fn callee() -> Callee;

    /// The name of the type of a standard function's item.
    fn identity() -> Option<&'static str> {
        None
    }
}

/// What a twin returns in place of `R`. `M` describes the original, and `K` is the kind
/// of its receiver.
pub struct Twin<R, M, K>(PhantomData<(R, M, K)>);

/// The same for an `impl Trait`, which is another type in the twin than in the original.
pub struct OpaqueTwin<R, M, K>(PhantomData<(R, M, K)>);

impl<R, M, K> Twin<R, M, K> {
    pub const NEW: Self = Self(PhantomData);

    pub fn of(_: M) -> Self {
        Self::NEW
    }
}

impl<R, M, K> OpaqueTwin<R, M, K> {
    pub fn of(_: M, _: R) -> Self {
        Self(PhantomData)
    }
}

/// Either twin, of an original that returns `Original`.
pub trait AnyTwin<Original> {
    type Marker;
}

impl<R, M, K> AnyTwin<R> for Twin<R, M, K> {
    type Marker = M;
}

impl<R, M, K, Original> AnyTwin<Original> for OpaqueTwin<R, M, K> {
    type Marker = M;
}

pub trait Parts {
    type Result;
    type Rest;
}

impl<R, M, K> Parts for Twin<R, M, K> {
    type Result = R;
    type Rest = (M, K);
}

impl<R, M, K> Parts for OpaqueTwin<R, M, K> {
    type Result = R;
    type Rest = (M, K);
}

#[diagnostic::on_unimplemented(
    message = "a kernel cannot call this function, as it is not in a `#[device]` module",
    label = "declared outside any `#[device]` module",
    note = "move it into one, or compute its result on the host and pass that"
)]
pub trait Callable<Arguments, R> {}

macro_rules! callable {
    () => { callable!(@one); };
    (@one $($argument:ident)*) => {
        #[diagnostic::do_not_recommend]
        impl<Function: FnOnce($($argument),*) -> R, R, $($argument),*> Callable<($($argument,)*), R> for Function {}
    };
    ($first:ident $($rest:ident)*) => { callable!(@one $first $($rest)*); callable!($($rest)*); };
}

callable!(A1 A2 A3 A4 A5 A6 A7 A8 A9 A10 A11 A12 A13 A14 A15 A16 A17 A18 A19 A20 A21 A22 A23 A24 A25 A26 A27 A28 A29 A30 A31 A32);

/// What `?` is applied to, in a function that returns `R`.
#[diagnostic::on_unimplemented(
    message = "a kernel's `?` passes on an `Option` or a `Result`, and converts no error",
    note = "convert it with `map_err`"
)]
pub trait Tried<R> {
    type Output;
    const IS_OPTION: bool;
}

#[diagnostic::do_not_recommend]
impl<T, U> Tried<Option<U>> for Option<T> {
    type Output = T;
    const IS_OPTION: bool = true;
}

#[diagnostic::do_not_recommend]
impl<T, U, E: Same<F>, F> Tried<Result<U, F>> for Result<T, E> {
    type Output = T;
    const IS_OPTION: bool = false;
}

pub trait Same<T> {}

impl<T> Same<T> for T {}
// With one impl, rustc would infer the type from it, and report a plain mismatch.
impl<T> Same<PhantomData<T>> for T {}

/// An argument of `println!`. As a method's receiver, it may be behind references.
pub trait Printable: Value {
    fn printed_in_a_kernel(&self) -> Self {
        unreachable!()
    }
}

impl<T: Value> Printable for T {}

/// The source of all slots. After an error in the user's function it has no type, and rustc then says
/// nothing of the copy.
#[derive(Clone, Copy)]
pub struct Probe;

impl Probe {
    pub fn slot<A: ?Sized, B>(self) -> Slot<A, B> {
        Slot(PhantomData)
    }

    pub fn pass<T>(self, value: T) -> T {
        value
    }

    pub fn any<T>(self) -> T {
        unreachable!()
    }

    pub fn tried<T: Tried<R>, R>(self, _: T) -> Result<T::Output, R> {
        unreachable!()
    }
}

/// One or two types, which rustc infers from the copy.
pub struct Slot<A: ?Sized, B = ()>(PhantomData<(*const A, B)>);

impl<A: ?Sized, B> Clone for Slot<A, B> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<A: ?Sized, B> Copy for Slot<A, B> {}

impl<A: ?Sized, B> Slot<A, B> {
    /// Passes on a place. Nothing checks the borrows of code that cannot be reached.
    pub fn place(self, place: &A) -> &A {
        place
    }

    pub fn second(self, value: B) -> B {
        value
    }

    pub fn returned<T: Parts<Rest = B>>(self, _: T) -> T::Result {
        unreachable!()
    }
}

impl<A, B> Slot<A, B> {
    pub fn first(self, value: A) -> A {
        value
    }

    /// Gives a function and its twin the same arguments, and so the same type parameters.
    pub fn link<Arguments, R, G, T>(self, _: PhantomData<Arguments>, real: A, _twin: G) -> A
    where
        A: Callable<Arguments, R>,
        G: Callable<Arguments, T>,
        T: AnyTwin<R, Marker = B>,
    {
        real
    }
}
