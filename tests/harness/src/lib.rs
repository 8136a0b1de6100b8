//! Runs test cases on every real OpenCL driver, each driver in a process of its own.
//!
//! A test binary (`harness = false`) lists its cases, module by module:
//!
//! ```no_run
//! mod buffer {
//!     use test_harness::{Implementation, Outcome, cases, driver, skip};
//!
//!     cases![sizes_add_up @ 1.1];
//!
//!     fn sizes_add_up() -> Outcome {
//!         if driver().is(Implementation::Pocl) && driver().release < (7, 0) {
//!             return skip("the driver crashes on this, from C too");
//!         }
//!         assert_eq!("4".parse::<u32>()?, 4);
//!         Ok(())
//!     }
//! }
//!
//! fn main() -> std::process::ExitCode {
//!     test_harness::main(&[buffer::CASES])
//! }
//! ```
//!
//! That gives the trials `pocl::buffer::sizes_add_up`, `pocl@1.1::buffer::sizes_add_up` and so on.
//! A *configuration* is one driver, and perhaps a cap set through `DYNCL_MAX_VERSION`. Its cases
//! run one after another in one worker process, which is restarted after a crash or a time-out.
//! A case cannot learn its configuration's name, as `rusticl` is whichever release is installed.
//!
//! Cases that need no real driver, but may have to be ignored, go to [`main_without_drivers`].
//!
//! | A case that needs | Calls |
//! |---|---|
//! | To know what its driver is, or its version cap | [`driver`], [`version_cap`] |
//! | To be shown as ignored | [`skip`] |
//! | More time than the limit, in short steps | [`progress`](fn@progress) |
//! | To provoke Oclgrind, whose diagnostics otherwise fail it | [`allow_diagnostics`] |
//! | A process that has not yet touched OpenCL | [`in_fresh_process`] |
//! | Another environment, or to see how a process ends | [`Child`], which also serves `#[test]`s |
//! | A second driver in the same process | [`with_two_drivers`] |
//! | The system's loader, for a scripted driver | [`require_loader`] |
//! | To run an example | [`example`] and [`run`] |
//!
//! | Variable | Effect |
//! |---|---|
//! | `DYNCL_TEST_DRIVERS` | Only these configurations, such as `pocl,oclgrind@1.1,nvidia@*`. `system` is whatever the environment selects, and `intel-dry-run` and `amd-dry-run` are those GPUs' drivers running nothing. |
//! | `DYNCL_TEST_EXTRA_DRIVERS` | More drivers: `NAME=PATH,...`, each a vendors folder, an `.icd` file or a library. |
//! | `DYNCL_TEST_REQUIRE` | `1`: a missing driver or example fails, instead of being ignored. |
//! | `DYNCL_TEST_TIMEOUT` | Seconds that one case may take without progress; 120 by default. |
//! | `DYNCL_TEST_RECORD` | A file to which a line is added for each trial, for `scripts/ci/coverage`. |

mod allocations;
mod case;
mod child;
mod configuration;
mod examples;
mod identity;
mod installation;
mod probe;
mod process;
mod progress;
mod record;
mod runner;
mod verdict;
mod worker;

pub use allocations::CountingAllocator;
pub use case::{Case, Failure, Outcome, missing, skip};
pub use child::{Child, in_fresh_process, with_two_drivers};
pub use configuration::keep_freed_memory;
pub use configuration::version_cap;
pub use examples::example;
pub use identity::{Driver, Implementation, driver};
pub use installation::require_loader;
pub use process::{Finished, run};
pub use progress::progress;
pub use runner::{main, main_without_drivers};
pub use verdict::allow_diagnostics;
