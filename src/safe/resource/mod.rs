//! Untyped memory objects: which commands may still use them, and when they are released.
//!
//! An *allocation* is memory with storage of its own. A *view* is a sub-buffer of an allocation, or
//! an image over it. Each `Memory` that refers to an allocation, directly or through a view, is one
//! of its *owners*, and all of them share its [`Tracker`].

mod adopt;
mod allocation;
mod borrow;
mod claim;
mod dropped;
mod elements;
mod host_wait;
mod image;
mod memory;
mod memory_info;
mod pinned_block;
mod raw_memory;
#[cfg(feature = "sharing")]
mod sharing;
mod shelf;
mod span;
mod sub_buffers;
mod svm;
mod tracked_queue;
mod tracker;

pub(crate) use self::allocation::Allocation;
pub(crate) use self::claim::Claim;
pub(crate) use self::dropped::wait_for_dropped_memory;
pub(crate) use self::elements::{check_lengths, resolve, size_of_elements, zeroed_vec};
pub(crate) use self::image::{Area, ImageLayout, ImageStorage};
pub use self::memory::Memory;
pub use self::memory_info::{MemoryFlags, MemoryKind};
pub(crate) use self::pinned_block::PinnedBlock;
pub(crate) use self::raw_memory::release;
#[cfg(feature = "sharing")]
pub(crate) use self::sharing::Handover;
pub(crate) use self::shelf::Shelf;
pub(crate) use self::span::Span;
pub(crate) use self::svm::{SvmAllocation, SvmSpan};
pub(crate) use self::tracked_queue::{KeptEvent, TrackedQueue};
pub(crate) use self::tracker::{Locked, Mode, Tracker, Use};
