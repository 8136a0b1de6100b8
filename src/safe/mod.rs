//! The safe layer. Modules import downwards only, in the order below, and `tests/layers` checks it.

mod error;
#[cfg(test)]
mod fuzz;
mod text;
pub mod vector;
mod version;

mod driver;

mod info;

mod object;

mod resource;

mod command;

mod queue;

mod buffer;
mod program;
mod svm;

mod kernel;
#[cfg(feature = "trace")]
mod trace;

mod image;
#[cfg(feature = "tensor")]
mod tensor;

#[cfg(feature = "probe")]
pub mod probe;
#[cfg(feature = "sharing")]
pub mod sharing;
#[cfg(feature = "testing")]
pub mod testing;

pub use bytemuck::{self, Pod, Zeroable};

pub use self::buffer::*;
pub use self::command::Staging;
pub use self::driver::{Extensions, Workaround};
pub use self::error::{BuildLog, Error, ErrorKind, ErrorWith, Result};
pub use self::image::*;
pub use self::info::{Info, InfoValue, NameVersion};
#[doc(hidden)]
pub use self::kernel::declare::support as __kernels;
#[cfg(feature = "verify")]
#[doc(hidden)]
pub use self::kernel::verify::declaration as __declaration;
pub use self::kernel::{
    ArgList, Indirect, Kernel, KernelArg, KernelArgs, KernelSet, Local, NdRange, Reachable,
    SubGroupInfo, WorkGroupInfo,
};
pub use self::object::*;
pub use self::program::*;
pub use self::queue::{
    Enqueue, HostMemory, MemoryObject, Pending, PendingFuture, Pinned, Queue, QueueBuilder,
    QueueLevel, Scope,
};
pub use self::resource::{Memory, MemoryFlags, MemoryKind};
pub use self::svm::{AtomicElement, SvmAtomics, SvmBox, SvmPtr, SvmVec, grain};
#[cfg(feature = "tensor")]
pub use self::tensor::{Place, Tensor, TensorElement};
#[cfg(feature = "trace")]
pub use self::trace::Trace;
pub use self::version::Version;
