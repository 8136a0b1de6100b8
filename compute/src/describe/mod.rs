//! Having rustc supply the [facts](Fact) of a function.
//!
//! For each function, the macro writes a copy of its body in code that never runs. In that copy, each
//! value whose type matters passes through a [`Slot`], and rustc infers the slot's type as it would the
//! value's. The code that does run then hands the slots to [`Facts`].
//!
//! Each function and method has a *twin*, with the same signature and a name that ends in `_in_a_kernel`.
//! The copy calls the twin, so rustc finds it as it finds the original: through modules, crates, traits
//! and type parameters. The twin's result has a type that [describes](Describe) the original.

pub mod builtins;
mod guard;
mod operators;
mod slot;

use std::any::type_name;
use std::marker::PhantomData;
use std::sync::Arc;

pub use self::guard::{ByRef, ByValue, Clear, Final, Hop, NoSubject, OfSlice, Unguarded};
pub use self::operators::{Implements, InGenericCode, Indexes, Operands};
pub use self::slot::{Describe, OpaqueTwin, Printable, Probe, Slot, Twin};
use crate::tree::{Body, Callee, Fact, Function, Printer};
use crate::types::Words;
use crate::value::{Declared, Value, words_of};

/// The facts of one function, in the order of their indices.
#[derive(Debug, Default)]
pub struct Facts(Vec<Fact>);

#[allow(missing_docs)]
impl Facts {
    pub fn constant<T: Constant<Kind> + ?Sized, Kind>(&mut self, value: &T) {
        self.0.push(value.fact());
    }

    pub fn ty<T: Value>(&mut self, _: Slot<T>) {
        self.0.push(Fact::Type(T::ty()));
    }

    pub fn declaration<T: Declared>(&mut self, _: Slot<T>) {
        self.0.push(Fact::Declaration(T::declaration().into()));
    }

    pub fn length<T, const N: usize>(&mut self, _: Slot<[T; N]>) {
        self.0.push(Fact::Length(N));
    }

    pub fn reference<T: ?Sized>(&mut self, _: Slot<T>) {
        self.0.push(reference_in(type_name::<T>()));
    }

    pub fn method<R: ?Sized, M: Describe, K>(&mut self, _: Slot<R, (M, K)>) {
        self.callee(M::callee());
    }

    pub fn function<F, M: Describe>(&mut self, _: Slot<F, M>) {
        let (real, callee) = (type_name::<F>(), M::callee());
        self.0.push(match M::identity() {
            Some(own) if own != real => Fact::Callee(Callee::Foreign, Some(real)),
            _ => Fact::Callee(callee, Some(real)),
        });
    }

    pub fn operator<const OP: usize, L: Implements<R, OP> + ?Sized, R>(&mut self, _: Slot<L, R>) {
        self.callee(L::callee());
    }

    pub fn index<L: Indexes<R> + ?Sized, R>(&mut self, _: Slot<L, R>) {
        self.callee(L::callee());
    }

    pub fn callee(&mut self, callee: Callee) {
        self.0.push(Fact::Callee(callee, None));
    }

    pub fn printer<T: Value>(&mut self, _: Slot<T>, print: fn(T)) {
        let print =
            Arc::new(move |words: &mut Words<'_>| T::decode(words).into_iter().for_each(print));
        self.0.push(Fact::Printer(Printer { ty: T::ty(), print }));
    }

    pub fn finish<F>(self, body: &'static Body, _: Slot<F>) -> Function {
        Function {
            body,
            identity: type_name::<F>(),
            facts: self.0,
        }
    }
}

/// No trait can tell references from all other types, but a type's name can.
fn reference_in(mut name: &str) -> Fact {
    let (mut depth, mut is_mutable) = (0, false);
    while let Some(rest) = name.strip_prefix('&') {
        name = rest.strip_prefix("mut ").unwrap_or(rest);
        is_mutable |= depth == 0 && name != rest;
        depth += 1;
    }
    Fact::Reference(depth, is_mutable)
}

/// The type of a literal, a `const` or a `static`. `Kind` only keeps the impls apart, and is inferred.
#[diagnostic::on_unimplemented(
    message = "a kernel cannot hold a `{Self}`",
    note = "use numbers, arrays, tuples, `Option`, or structs and enums that are declared in a `#[device]` module"
)]
pub trait Constant<Kind> {
    /// Its type and value.
    fn fact(&self) -> Fact;
}

#[diagnostic::do_not_recommend]
impl<T: Value> Constant<()> for T {
    fn fact(&self) -> Fact {
        Fact::Constant(T::ty(), words_of(self).into())
    }
}

#[diagnostic::do_not_recommend]
impl<T: Value> Constant<[(); 0]> for [T] {
    fn fact(&self) -> Fact {
        let mut words = Vec::new();
        self.iter().for_each(|element| element.encode(&mut words));
        Fact::Slice(T::ty(), self.len(), words.into())
    }
}

#[diagnostic::do_not_recommend]
impl<T: Constant<Kind> + ?Sized, Kind> Constant<PhantomData<Kind>> for &T {
    fn fact(&self) -> Fact {
        Fact::Borrowed(T::fact(self).into())
    }
}

/// Whether a type has `Deref`, as `(&Derefs::<T>::NEW).hidden_trait()`. The first impl that fits answers.
#[derive(Debug)]
pub struct Derefs<T>(PhantomData<T>);

#[allow(missing_docs)]
impl<T> Derefs<T> {
    pub const NEW: Self = Self(PhantomData);
}

impl<T: std::ops::Deref> Derefs<T> {
    #[allow(missing_docs)]
    pub fn hidden_trait(&self) -> Option<&'static str> {
        Some("Deref")
    }
}

/// The answer for a type without `Deref`.
pub trait WithoutDeref {
    #[allow(missing_docs)]
    fn hidden_trait(&self) -> Option<&'static str>;
}

impl<T> WithoutDeref for Derefs<T> {
    fn hidden_trait(&self) -> Option<&'static str> {
        std::mem::needs_drop::<T>().then_some("Drop")
    }
}
