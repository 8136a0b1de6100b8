//! Queues, and the ways to give them a command: plain, with an event, or with the host's memory.

mod abandoned;
mod borrow;
mod builder;
mod enqueue;
mod handle;
mod mapping;
mod migrate;
mod pending;
mod pinned;
mod scope;

pub use self::builder::{QueueBuilder, QueueLevel};
pub use self::enqueue::Enqueue;
pub use self::handle::Queue;
pub(crate) use self::mapping::Mapping;
pub use self::migrate::MemoryObject;
pub(crate) use self::migrate::{HasMemory, Migration};
pub use self::pending::{HostMemory, Pending, PendingFuture};
pub use self::pinned::Pinned;
pub use self::scope::Scope;
