//! Kernels written once, in safe Rust, for a GPU and for all cores. If you are new here, start with the
//! [tutorial](manual::tutorial) and the [recipes](manual::recipes). This page is the reference, and another has
//! the [measured speed](manual::compute_speed).
//!
#![doc = include_str!("../manual.md")]

// The library's own `#[device]` module names the crate as any other does.
extern crate self as dyncl_compute;

mod algorithms;
mod append;
mod atomics;
mod auto;
mod counters;
mod data;
mod describe;
mod error;
mod grid;
mod group;
mod host;
mod lower;
mod philox;
mod run;
mod scatter;
mod search;
mod transfer;
mod tree;
mod trusted;
mod types;
mod value;

#[cfg(any(doc, doctest))]
pub mod example;

/// The guides. The [crate's page](crate) is the reference.
#[cfg(any(doc, doctest))]
pub mod manual {
    /// The pages define each link's label as a file. Of two definitions the first counts, so in rustdoc
    /// these do. dyncl's `tests/manual.rs` checks that none is missing.
    macro_rules! links {
        () => {
            "
[compute.md#algorithms]: crate#algorithms
[compute.md#choosing-the-place-yourself]: crate#choosing-the-place-yourself
[compute.md#memory-that-all-items-write]: crate#memory-that-all-items-write
[compute.md#parameters]: crate#parameters
[compute.md#reductions]: crate#reductions
[compute.md#results]: crate#results
[compute.md#searches]: crate#searches
[compute.md#the-faster-side]: crate#the-faster-side
[compute.md#the-language]: crate#the-language
[recipes.md]: crate::manual::recipes
[tutorial.md]: crate::manual::tutorial

"
        };
    }

    // Rustdoc copies no files, so the charts are inlined in place of the images.
    #[doc = concat!(links!(), include_str!("../compute-speed.md"))]
    #[doc = "\n<style>.docblock img { display: none } .docblock svg { max-width: 100% }</style>\n"]
    #[doc = concat!("<div>", include_str!("../algorithms.svg"), include_str!("../faster-side.svg"), "</div>")]
    pub mod compute_speed {}

    #[doc = concat!(links!(), include_str!("../recipes.md"))]
    pub mod recipes {}

    #[doc = concat!(links!(), include_str!("../tutorial.md"))]
    pub mod tutorial {}
}

pub use dyncl::{self, Error, ErrorKind, Place, Result, Tensor};
/// Turns a module of Rust functions into kernels, and adds the type `Kernels` that runs them.
///
/// The [crate's page](crate) describes the language, and [`example`] shows a `Kernels` with its methods.
pub use dyncl_compute_macros::device;

pub use self::algorithms::{Algorithms, Key, Order, Position};
pub use self::append::Append;
pub use self::atomics::{AtomicValue, Atomics};
pub use self::auto::Choice;
pub use self::counters::Counters;
pub use self::data::{Column, Input, Output, Padded};
pub use self::grid::Grid;
pub use self::group::{Group, Lane, Lanes};
pub use self::philox::random;
pub use self::scatter::Scatter;
pub use self::search::Search;
pub use self::value::Value;

/// What the generated code calls. All of it is safe, whatever it is given.
#[doc(hidden)]
pub mod __private {
    pub use crate::append::List;
    pub use crate::auto::Surroundings;
    pub use crate::counters::Counts;
    pub use crate::describe::builtins::{Foreign, functions, traits};
    pub use crate::describe::*;
    pub use crate::group::{load, skip_load, store};
    pub use crate::host::{At, Monoid, grid, rows, rows_mut, slice, slice_mut};
    pub use crate::run::{
        Argument, DescribeEntry, Description, Entry, Form, Parameter, Reduction, Role, Runner, Scan,
    };
    pub use crate::scatter::{own_scatter, scatter};
    pub use crate::search::open_search;
    pub use crate::tree::*;
    pub use crate::types::{Class, Declaration, Type, Variant, Words};
    pub use crate::value::{Declared, decode_tag, encode_absent, skip_absent};

    /// The standard macros that kernels may call.
    pub mod macros {
        pub use std::{
            assert, assert_eq, assert_ne, cfg, debug_assert, debug_assert_eq, debug_assert_ne,
            eprint, eprintln, matches, panic, print, println, todo, unimplemented, unreachable,
        };
    }
}
