//! OpenCL, loaded at run time: one binary, built with no SDK, that starts everywhere, uses a GPU
//! where one works, and says why where none does.
//!
//! [`raw`] is the whole C API. Everything else is the safe layer, which is the default feature.
#![cfg_attr(feature = "safe", doc = include_str!("tour.md"))]
#![cfg_attr(docsrs, feature(doc_cfg))]

#[cfg(all(any(doc, doctest), feature = "safe"))]
pub mod manual;
pub mod raw;
#[cfg(feature = "safe")]
mod safe;

#[cfg(feature = "safe")]
pub use safe::*;
