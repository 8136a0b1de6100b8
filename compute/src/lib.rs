#![doc = include_str!("../manual.md")]

mod counters;
mod error;
mod grid;
mod host;
mod panics;
mod runner;
mod trusted;
mod value;

pub use dyncl::{self, Place, Tensor};
/// Turns a module of Rust functions into kernels, and adds the type `Kernels` that runs them.
///
/// The [crate's page](crate) describes the language and the methods of `Kernels`.
pub use dyncl_compute_macros::device;

pub use self::counters::Counters;
pub use self::error::{Error, ErrorKind, Result};
pub use self::grid::Grid;
pub use self::trusted::data::{Input, Output};

/// What the generated code calls. All of it is safe, whatever it is given.
#[doc(hidden)]
pub mod __private {
    pub use crate::counters::{atomics, counters};
    pub use crate::host::{Items, grid, slice, slice_mut};
    pub use crate::runner::{Runner, batch};
    pub use crate::trusted::arguments::Argument;
    pub use crate::trusted::tree::{Entry, Expr, Function, Module, Parameter, Role};
    pub use crate::trusted::types::{Scalar, Type};
    pub use crate::value::{Bounds, Value, constant, element_type, type_of};
}
