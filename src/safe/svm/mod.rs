//! Shared virtual memory: allocations that have the same address on the host and on the devices.

mod atomics;
mod boxed;
mod commands;
pub mod grain;
mod host;
mod pointer;
mod vec;

pub use self::atomics::{AtomicElement, SvmAtomics};
pub use self::boxed::SvmBox;
pub use self::pointer::SvmPtr;
pub use self::vec::SvmVec;
