//! The manual, one topic a page. The pages on kernels in Rust are in the crate `dyncl-compute`.

/// The pages link to each other by reference, and define each label as a file. Of two definitions
/// the first counts, so in rustdoc these do. `tests/manual.rs` checks that none is missing.
macro_rules! links {
    () => {
        "
[clusters.md]: crate::manual::clusters
[environment.md#variables]: crate::manual::environment#variables
[environment.md#wrong-results]: crate::manual::environment#wrong-results
[events.md]: crate::manual::events
[kernels.md]: crate::manual::kernels
[kernels.md#what-is-found]: crate::manual::kernels#what-is-found
[kernels.md#writing-the-declarations]: crate::manual::kernels#writing-the-declarations
[memory.md]: crate::manual::memory
[old-drivers.md#faults-of-drivers]: crate::manual::old_drivers#faults-of-drivers
[optional-gpu.md]: crate::manual::optional_gpu
[performance.md]: crate::manual::performance
[platforms.md]: crate::manual::platforms
[platforms.md#other-debian-releases]: crate::manual::platforms#other-debian-releases
[plug-ins.md]: crate::manual::plug_ins
[raw.md]: crate::manual::raw
[raw.md#mixing-raw-and-safe-calls]: crate::manual::raw#mixing-raw-and-safe-calls
[safety.md#after-a-failed-command]: crate::manual::safety#after-a-failed-command
[safety.md#threads-exit-and-fork]: crate::manual::safety#threads-exit-and-fork
[safety.md#what-blocks]: crate::manual::safety#what-blocks
[testing-apps.md]: crate::manual::testing_apps

"
    };
}

#[doc = concat!(links!(), include_str!("../docs/architecture.md"))]
pub mod architecture {}

#[doc = concat!(links!(), include_str!("../docs/clusters.md"))]
pub mod clusters {}

#[doc = concat!(links!(), include_str!("../docs/comparison.md"))]
pub mod comparison {}

#[doc = concat!(links!(), include_str!("../docs/environment.md"))]
pub mod environment {}

#[doc = concat!(links!(), include_str!("../docs/events.md"))]
pub mod events {}

#[doc = concat!(links!(), include_str!("../docs/images.md"))]
pub mod images {}

#[doc = concat!(links!(), include_str!("../docs/kernels.md"))]
pub mod kernels {}

#[doc = concat!(links!(), include_str!("../docs/libraries.md"))]
pub mod libraries {}

#[doc = concat!(links!(), include_str!("../docs/memory.md"))]
pub mod memory {}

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

#[doc = concat!(links!(), include_str!("../docs/raw.md"))]
pub mod raw {}

#[doc = concat!(links!(), include_str!("../docs/safety.md"))]
pub mod safety {}

#[cfg(any(not(doctest), feature = "sharing"))]
#[doc = concat!(links!(), include_str!("../docs/sharing.md"))]
pub mod sharing {}

#[doc = concat!(links!(), include_str!("../docs/svm.md"))]
pub mod svm {}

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
