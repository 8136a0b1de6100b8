//! The manual, one topic a page.

/// The pages link to each other by reference, and define each label as a file. Of two definitions
/// the first counts, so in rustdoc these do. `tests/manual.rs` checks that none is missing.
macro_rules! links {
    () => {
        "
[clusters.md]: crate::manual::clusters
[environment.md#variables]: crate::manual::environment#variables
[environment.md#wrong-results]: crate::manual::environment#wrong-results
[kernels.md]: crate::manual::kernels
[kernels.md#what-is-found]: crate::manual::kernels#what-is-found
[kernels.md#writing-the-declarations]: crate::manual::kernels#writing-the-declarations
[old-drivers.md#faults-of-drivers]: crate::manual::old_drivers#faults-of-drivers
[optional-gpu.md]: crate::manual::optional_gpu
[platforms.md]: crate::manual::platforms
[platforms.md#other-debian-releases]: crate::manual::platforms#other-debian-releases
[safety.md#after-a-failed-command]: crate::manual::safety#after-a-failed-command
[safety.md#threads-exit-and-fork]: crate::manual::safety#threads-exit-and-fork
[safety.md#what-blocks]: crate::manual::safety#what-blocks

"
    };
}

#[doc = concat!(links!(), include_str!("../docs/architecture.md"))]
pub mod architecture {}

#[doc = concat!(links!(), include_str!("../docs/clusters.md"))]
pub mod clusters {}

#[doc = concat!(links!(), include_str!("../docs/environment.md"))]
pub mod environment {}

#[doc = concat!(links!(), include_str!("../docs/kernels.md"))]
pub mod kernels {}

#[doc = concat!(links!(), include_str!("../docs/migrating.md"))]
pub mod migrating {}

#[doc = concat!(links!(), include_str!("../docs/old-drivers.md"))]
pub mod old_drivers {}

#[cfg(any(not(doctest), feature = "serde"))]
#[doc = concat!(links!(), include_str!("../docs/optional-gpu.md"))]
pub mod optional_gpu {}

// Rustdoc copies no files, so the chart is inlined in place of the image.
#[doc = concat!(links!(), include_str!("../docs/performance.md"))]
#[doc = "\n<style>.docblock img { display: none } .docblock svg { max-width: 100% }</style>\n"]
#[doc = concat!("<div>", include_str!("../docs/transfers.svg"), "</div>")]
pub mod performance {}

#[doc = concat!(links!(), include_str!("../docs/platforms.md"))]
pub mod platforms {}

#[doc = concat!(links!(), include_str!("../docs/plug-ins.md"))]
pub mod plug_ins {}

#[doc = concat!(links!(), include_str!("../docs/safety.md"))]
pub mod safety {}

#[cfg(any(not(doctest), feature = "sharing"))]
#[doc = concat!(links!(), include_str!("../docs/sharing.md"))]
pub mod sharing {}

#[cfg(any(not(doctest), feature = "testing"))]
#[doc = concat!(links!(), include_str!("../docs/testing-apps.md"))]
pub mod testing_apps {}

/// Has the code in these pages compiled as tests too.
#[cfg(doctest)]
mod other_pages {
    #[doc = include_str!("../README.md")]
    mod readme {}
    #[doc = include_str!("../tests/misuse.md")]
    mod misuse {}
}
