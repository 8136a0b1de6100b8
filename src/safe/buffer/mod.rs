//! Buffers and pipes: typed wrappers that check their arguments, and make commands.

pub mod access;
mod borrow;
mod builder;
mod cast;
mod copy;
mod fill;
mod map;
mod owned_map;
mod pipe;
mod placement;
mod pool;
mod rect;
mod slice;
mod transfer;
mod typed;

pub use self::builder::BufferBuilder;
pub use self::map::{Map, MapMut};
pub use self::owned_map::{OwnedMap, PendingMap};
pub use self::pipe::{Pipe, PipeInfo};
pub use self::placement::Placement;
pub use self::pool::BufferPool;
pub use self::slice::{BufferSlice, BufferSliceMut};
pub use self::typed::Buffer;
