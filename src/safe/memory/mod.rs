//! Memory objects, and transfers between them and the host.

pub mod access;
mod adopt;
mod buffer;
mod builder;
mod cast;
mod copy;
mod fill;
mod map;
mod mapping;
mod migrate;
mod object;
mod pending;
mod pinned;
mod pipe;
mod placement;
mod pool;
mod rect;
mod scope;
mod shelf;
mod slice;
mod transfer;
mod views;

pub use self::buffer::Buffer;
pub use self::builder::BufferBuilder;
pub use self::map::{Map, MapMut};
pub use self::migrate::MemoryObject;
pub use self::object::{Memory, MemoryFlags, MemoryKind};
pub use self::pending::{HostMemory, Pending, PendingFuture};
pub use self::pinned::Pinned;
pub use self::pipe::{Pipe, PipeInfo};
pub use self::placement::Placement;
pub use self::pool::BufferPool;
pub use self::scope::Scope;
pub use self::slice::{BufferSlice, BufferSliceMut};
pub(crate) use self::{
    buffer::size_of_elements, copy::check_apart, fill::Pattern, mapping::Mapping,
    migrate::HasMemory, object::Span, slice::check_lengths, slice::resolve, transfer::Transfer,
    transfer::zeroed_vec,
};
