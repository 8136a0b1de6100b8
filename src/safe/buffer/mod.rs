//! Buffers and pipes: typed wrappers that check their arguments, and make commands.

pub mod access;
mod builder;
mod cast;
mod copy;
mod fill;
mod map;
mod pipe;
mod placement;
mod pool;
mod rect;
mod slice;
mod transfer;
mod typed;

pub use self::builder::BufferBuilder;
pub use self::map::{Map, MapMut};
pub use self::pipe::{Pipe, PipeInfo};
pub use self::placement::Placement;
pub use self::pool::BufferPool;
pub use self::slice::{BufferSlice, BufferSliceMut};
pub use self::typed::Buffer;
