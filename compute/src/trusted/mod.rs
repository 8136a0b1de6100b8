//! All that a device's safety rests on. The macro is not trusted: any tree and any arguments either
//! are refused here or run without undefined behaviour.
//!
//! - No text of the tree reaches the C. Names are numbered, and constants are printed from their bytes.
//! - Each node's types are checked as it is printed, so what is not checked is not printed.
//! - Each result gets a variable of its own, initialised, in Rust's order of evaluation.
//! - An item writes only private variables, its own element of each output, and atomic counters.
//! - An index is checked, or is known to be in range. After a failed check the item notes the site,
//!   goes on with a harmless value, and starts no further turn of a loop.
//! - Signed arithmetic is done unsigned, shifts are masked, and no divisor is 0 or overflows.
//! - No function calls itself, each loop is counted, and private memory and code are limited.
//! - A launch takes its range and lengths from the arguments, and no output overlaps another argument.

pub mod arguments;
pub mod data;
pub mod device;
pub mod entry;
pub mod tree;
pub mod types;

mod body;
mod control;
mod expression;
mod methods;
mod operators;
mod program;

pub(crate) use self::entry::print;
pub(crate) use self::program::Target;
