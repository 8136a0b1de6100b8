//! Kernels as the macro describes them. Nothing here has been checked.
#![allow(missing_docs)]

use super::types::Type;
use crate::error::{Result, error};

/// A `#[device]` module.
#[derive(Debug)]
pub struct Module {
    pub file: &'static str,
    /// Whether the app's profile panics when an integer overflows.
    pub overflow_checks: bool,
    pub functions: &'static [fn() -> Function],
    pub entries: &'static [Entry],
}

/// A kernel or a reduction.
#[derive(Debug)]
pub struct Entry {
    pub name: &'static str,
    pub line: u32,
    /// What runs for each item: the kernel, or the reduction's map.
    pub function: usize,
    /// A reduction's function, and its identity as a constant.
    pub reduction: Option<(usize, fn() -> Expr)>,
}

/// Its parameters are its first variables, from 0 on.
#[derive(Debug)]
pub struct Function {
    pub parameters: Vec<Parameter>,
    pub result: Type,
    pub body: Expr,
}

#[derive(Clone, Debug)]
pub struct Parameter {
    pub name: &'static str,
    pub role: Role,
    /// Of the value, or of each element.
    pub ty: Type,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// `x: T`, or in a helper `x: &T`
    Value,
    /// `#[each] x: T`
    Each,
    /// `#[at] i: usize` or `#[at] at: [usize; 2]`
    At,
    /// `x: &mut T`
    Mut,
    /// `x: &[T]`
    Slice,
    /// `x: Grid<T>`
    Grid,
    /// `x: &Counters`
    Counters,
}

pub type Variable = usize;
pub type Line = u32;

#[derive(Debug)]
pub enum Expr {
    /// A value's bytes.
    Constant(Type, Vec<u8>),
    Variable(Variable),
    Field(Box<Expr>, &'static str),
    Index(Box<Expr>, Box<Expr>, Line),
    Array(Vec<Expr>),
    Repeat(Box<Expr>, usize),
    Struct(Type, Vec<(&'static str, Expr)>),
    /// An operator or a method of numbers, as Rust writes it.
    Operation(&'static str, Vec<Expr>, Line),
    Cast(Box<Expr>, Type),
    /// Whether an integer lies in one of these inclusive ranges.
    Matches(Box<Expr>, Vec<(i128, i128)>),
    /// The length of an array, a slice or counters.
    Len(Box<Expr>),
    /// [`Grid::shape`](crate::Grid::shape)
    Shape(Variable),
    /// [`Grid::clamped`](crate::Grid::clamped)
    Clamped(Variable, Box<[Expr; 2]>),
    /// [`Counters::add`](crate::Counters::add)
    Count(Variable, Box<[Expr; 2]>, Line),
    Call(usize, Vec<Expr>),
    /// Its value is the last one's, or `()`.
    Block(Vec<Expr>),
    Let {
        variable: Variable,
        is_mutable: bool,
        value: Box<Expr>,
    },
    Assign {
        place: Box<Expr>,
        /// The `+` of `+=`.
        operator: Option<(&'static str, Line)>,
        value: Box<Expr>,
    },
    /// The condition and both branches.
    If(Box<[Expr; 3]>),
    For {
        variable: Variable,
        range: Box<[Expr; 2]>,
        is_inclusive: bool,
        body: Box<Expr>,
    },
    Loop(Box<Expr>, Line),
    Break,
    Continue,
    Return(Box<Expr>),
    Assert(Box<Expr>, &'static str, Line),
    Panic(&'static str, Line),
}

impl Module {
    pub(crate) fn entry(&self, index: usize) -> Result<&Entry> {
        (self.entries.get(index)).ok_or_else(|| error!(InvalidInput, "there is no kernel {index}"))
    }

    pub(crate) fn function(&self, index: usize) -> Result<Function> {
        let describe = self.functions.get(index);
        describe
            .map(|describe| describe())
            .ok_or_else(|| error!(InvalidInput, "there is no function {index}"))
    }
}
