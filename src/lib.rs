//! OpenCL, loaded at run time: one binary, built with no SDK, that starts everywhere, uses a GPU
//! where one works, and says why where none does.
//!
//! [`raw`] is the whole C API. Everything else is the safe layer, which is the default feature.
#![cfg_attr(feature = "safe", doc = include_str!("tour.md"))]
#![cfg_attr(docsrs, feature(doc_cfg))]

pub mod raw;
#[cfg(feature = "safe")]
mod safe;

#[cfg(feature = "safe")]
pub use safe::*;

/// Has the code in these pages compiled as tests.
#[cfg(all(doctest, feature = "safe"))]
mod pages {
    #[doc = include_str!("../README.md")]
    mod readme {}
    #[doc = include_str!("../docs/environment.md")]
    mod environment {}
    #[cfg(feature = "verify")]
    #[doc = include_str!("../docs/kernels.md")]
    mod kernels {}
    #[doc = include_str!("../docs/migrating.md")]
    mod migrating {}
    #[doc = include_str!("../docs/old-drivers.md")]
    mod old_drivers {}
    #[cfg(all(feature = "probe", feature = "serde"))]
    #[doc = include_str!("../docs/optional-gpu.md")]
    mod optional_gpu {}
    #[doc = include_str!("../docs/platforms.md")]
    mod platforms {}
    #[doc = include_str!("../docs/safety.md")]
    mod safety {}
    #[doc = include_str!("../tests/misuse.md")]
    mod misuse {}
}
