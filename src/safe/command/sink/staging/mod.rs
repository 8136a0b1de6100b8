//! Staging: copying a transfer through pinned memory, on several threads if it is large.
//!
//! | Term | Meaning |
//! |---|---|
//! | Plain path | The driver's own read or write, without staging |
//! | Ring | The pinned memory that one transfer uses |
//! | Chunk | One slot of the ring |
//! | Piece | The part of the transfer that goes through one chunk, in one driver call |
//! | Grain | The part of a piece that one thread copies at a time |
//! | Caller | The thread that runs the transfer, and makes all of its driver calls |
//! | Helper | A thread of the pool that copies grains |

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
