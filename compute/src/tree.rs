//! A function as the macro describes it. Nothing here has been checked.
//!
//! The macro sees no types and resolves no names. So a [`Body`] has the function's syntax, and wherever
//! that is not enough it refers to a [`Fact`], which rustc has supplied by picking a trait's impl.
//!
//! Nodes refer to each other by index, as rustc compiles one flat array far faster than a nest of boxes.
#![allow(missing_docs)]

use std::sync::Arc;

use crate::types::{Declaration, Type, Words};

/// An index into [`Body::exprs`].
pub type ExprId = u32;
/// An index into [`Body::patterns`].
pub type PatternId = u32;
/// An index into [`Function::facts`].
pub type FactId = u32;
/// An index into [`Body::uses`].
pub type Use = u32;
pub type Line = u32;

/// A variable or a label, by its number in the function.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Name(pub u32);

/// One instance of a function, for its type parameters.
#[derive(Debug)]
pub struct Function {
    pub body: &'static Body,
    /// The name of its item's type, which tells it from all other functions.
    pub identity: &'static str,
    pub facts: Vec<Fact>,
}

pub type Describer = fn() -> Function;

#[derive(Debug)]
pub struct Body {
    pub file: &'static str,
    /// Whether the profile of its crate panics when an integer overflows.
    pub overflow_checks: bool,
    /// Each one's pattern, and its [`Fact::Reference`].
    pub parameters: &'static [(PatternId, FactId)],
    /// The last is the whole body.
    pub exprs: &'static [Expr],
    pub patterns: &'static [Pattern],
    /// What rustc has resolved each use of a variable or a label to.
    pub uses: &'static [Name],
    /// Those of its module.
    pub implementations: Implementations,
}

/// The methods of a module's impls of standard traits, for where rustc cannot pick one: in generic code,
/// and for the fields that a derived impl compares.
pub type Implementations = &'static [Implementation];

#[derive(Debug)]
pub struct Implementation {
    pub method: &'static str,
    /// The names of `Self` and of the trait's parameter, which is `Self` again if it has none.
    pub types: fn() -> TypeNames,
    pub callee: fn() -> Callee,
}

pub type TypeNames = [&'static str; 2];

#[derive(Clone, Debug)]
pub enum Fact {
    Constant(Type, Arc<[u64]>),
    /// A slice of so many constants of the type.
    Slice(Type, usize, Arc<[u64]>),
    /// What a reference points to.
    Borrowed(Box<Fact>),
    Type(Type),
    Declaration(Arc<Declaration>),
    Length(usize),
    /// How many references a type begins with, and whether the first is `&mut`.
    Reference(usize, bool),
    /// What is called, and the [identity](Function::identity) of what Rust calls, if that is known.
    Callee(Callee, Option<&'static str>),
    Printer(Printer),
}

#[derive(Clone, Debug)]
pub enum Callee {
    Function(Describer),
    /// A user's `index`, and their `index_mut`.
    Index(Describer, Option<Describer>),
    /// An item of the standard library or of this crate. Its name and its arguments' values tell which.
    Builtin,
    /// The function of this name in `lower/library.rs`.
    Library(&'static str),
    /// A builtin, with a type that its arguments do not tell.
    Typed(Type),
    /// A builtin, with a value that the host has computed, such as a default.
    Valued(Type, Arc<[u64]>),
    /// An operator in generic code, or a conversion to a type. It is built in or an [`Implementation`].
    Generic(TypeNames, Option<Type>),
    /// A method of an impl that is outside any `#[device]` module.
    Foreign,
}

/// A `println!` or the like.
#[derive(Clone)]
pub struct Printer {
    /// Of its arguments together.
    pub ty: Type,
    pub print: Arc<dyn Fn(&mut Words<'_>) + Send + Sync>,
}

impl std::fmt::Debug for Printer {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Printer").finish_non_exhaustive()
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Expr {
    Constant(FactId),
    /// The message of `expect`.
    Text(&'static str),
    Variable(Use),
    /// A function by its path, and the last name in that.
    Function(FactId, &'static str, Line),
    Tuple(&'static [ExprId]),
    Array(&'static [ExprId]),
    Repeat(ExprId, FactId, Line),
    /// A struct or the variant of this name, with its fields and what follows `..`.
    Construct(
        FactId,
        &'static str,
        &'static [(&'static str, ExprId)],
        Option<ExprId>,
        Line,
    ),
    /// Its start, its end, and whether that is included.
    Range(Option<ExprId>, Option<ExprId>, bool),
    Field(ExprId, &'static str),
    Index(ExprId, ExprId, FactId, Line),
    /// With the [`Fact::Reference`] of the result.
    Deref(ExprId, FactId),
    /// With whether it is `&mut`.
    Borrow(ExprId, bool),
    /// By the name of its trait's method, such as `add`.
    Unary(&'static str, ExprId, FactId, Line),
    Binary(&'static str, ExprId, ExprId, FactId, Line),
    /// Such as `add_assign`.
    Compound(&'static str, ExprId, ExprId, FactId, Line),
    /// Such as `lt`.
    Compare(&'static str, ExprId, ExprId, Line),
    And(ExprId, ExprId),
    Or(ExprId, ExprId),
    Cast(ExprId, FactId),
    /// The target may be a tuple or an array of targets.
    Assign(ExprId, ExprId),
    /// The target `_`.
    Discard,
    Call(ExprId, &'static [ExprId], Line),
    Method(&'static str, FactId, ExprId, &'static [ExprId], Line),
    /// Its parameters, its body, the uses in that, and whether it is `move`.
    Closure(&'static [PatternId], ExprId, &'static [Use], bool),
    /// Its statements, and its value.
    Block(&'static [ExprId], Option<ExprId>),
    Labelled(Name, ExprId),
    /// With its value, and what follows `else`.
    Let(PatternId, Option<ExprId>, Option<ExprId>, Line),
    /// A `let` in a condition.
    Matches(PatternId, ExprId),
    If(ExprId, ExprId, Option<ExprId>),
    /// Each arm has a pattern, a guard and a body.
    Match(ExprId, &'static [(PatternId, Option<ExprId>, ExprId)]),
    For(Name, PatternId, ExprId, ExprId, Unroll, Line),
    Loop(Name, ExprId, Line),
    Break(Use, Option<ExprId>),
    Continue(Use),
    Return(Option<ExprId>),
    Try(ExprId),
    Assert(ExprId, &'static str, Line),
    Panic(&'static str, Line),
    Print(FactId, &'static [ExprId]),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unroll {
    /// By so many iterations, where 1 leaves it to the driver.
    By(u8),
    Fully,
}

#[derive(Clone, Copy, Debug)]
pub enum Pattern {
    Wild,
    /// With the pattern that follows `@`.
    Bind(Use, Binding, Option<PatternId>),
    Equal(Literal),
    /// Its start, its end, and whether that is included.
    Range(Option<Literal>, Option<Literal>, bool),
    Reference(PatternId),
    /// A tuple, a struct, or the variant of this name.
    Fields(&'static str, &'static [(Member, PatternId)]),
    /// The elements, and the place among them of the one that stands for `..`.
    Slice(&'static [PatternId], Option<usize>),
    Or(&'static [PatternId]),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Binding {
    Value,
    Mutable,
    Ref,
    RefMut,
}

#[derive(Clone, Copy, Debug)]
pub enum Member {
    Named(&'static str),
    /// Behind a `..`, where 1 is the last.
    FromEnd(usize),
}

/// It takes the type of what it is compared with.
#[derive(Clone, Copy, Debug)]
pub enum Literal {
    Integer(u128),
    Float(f32, f64),
    Constant(FactId),
}
