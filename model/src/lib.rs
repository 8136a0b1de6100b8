//! Seeded random operations on an OpenCL device, each mirrored in a model on the host. It is what
//! `dyncl selftest` and dyncl's own tests run, and it uses only dyncl's public API.
//!
//! ```no_run
//! use dyncl_model::{Area, Model, Plan};
//! use std::time::Duration;
//!
//! let model = Model::new(dyncl::Queue::auto()?, None)?;
//! let plan = Plan { seed: 1, operations: 10_000, threads: 4, areas: Area::ALL.to_vec() };
//! let outcome = model.run(&plan, |seed, _| {
//!     println!("seed {seed}"); // all that a crash leaves behind
//!     true
//! });
//! if let Err(failure) = outcome {
//!     println!("{}", model.shorten(failure, Duration::from_secs(10)));
//! }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! A run is a series of *rounds*, whose seeds count up. A round has its own queues and memory, and
//! ends by comparing every allocation whole, so its seed alone repeats it. It draws from some of
//! the plan's [`Area`]s, since a few kinds of command meet each other more often than many do.
//!
//! The threads of a round share its queues, and some allocations: each writes its own sub-buffer
//! of those, or all only read. So the right result does not depend on timing.
//!
//! A command names its memory in full, and that is made on first use. Any part of a round can
//! therefore run alone, which is how a failure is shortened.
//!
//! # Adding to it
//!
//! | To add | Write |
//! |---|---|
//! | A command | A struct that implements `Command` and a function that draws it, in its area's file under `areas/`; list the function in that file's `AREA` |
//! | An area | Such a file, and a line in [`Area::ALL`] |
//! | A kind of memory | A file under `memory/`, and its lines in `Layout` and `Memory` |

mod areas;
mod command;
mod draw;
mod host;
mod memory;
mod queues;
mod report;
mod round;
mod run;
mod shorten;
mod warnings;
mod worker;

pub use areas::Area;
pub use report::{Count, Failure, Tally};
pub use run::{Model, Plan};
pub use shorten::shorten;
