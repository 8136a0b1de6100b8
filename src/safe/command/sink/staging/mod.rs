//! Transfers that are copied through pinned chunks, large ones by several threads.

mod background;
mod copy;
mod copying;
mod first_touch;
mod options;
mod pieces;
mod pipeline;
mod rings;
mod stager;
mod stalls;

pub(in crate::safe::command) use self::background::Background;
pub use self::options::Staging;
pub(super) use self::stager::Stager;
