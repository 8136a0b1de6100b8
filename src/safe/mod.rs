//! The safe layer. Modules import downwards only, in the order of the groups below.

mod error;
mod extensions;
#[cfg(test)]
mod fuzz;
mod gate;
mod handle;
mod info;
mod process;
mod sync;
pub mod vector;
mod version;
mod worker;

mod device;
mod library;
mod platform;
mod quirk;
mod select;

mod context;

mod event;
mod queue;

mod memory;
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

pub use bytemuck::{self, Pod, Zeroable};

pub use self::context::Context;
pub use self::device::*;
pub use self::error::{BuildLog, Error, ErrorKind, ErrorWith, Result};
pub use self::event::{CommandKind, CommandStatus, Event, EventFuture, Profile, UserEvent};
pub use self::extensions::Extensions;
pub use self::image::*;
pub use self::info::{Info, InfoValue, NameVersion};
pub use self::kernel::{
    ArgList, Indirect, Kernel, KernelArg, KernelArgs, Local, NdRange, Reachable, SubGroupInfo,
    WorkGroupInfo,
};
pub use self::library::Library;
pub use self::memory::*;
pub use self::platform::Platform;
pub use self::program::*;
pub use self::queue::{Enqueue, Queue, QueueBuilder, Staging};
pub use self::quirk::Workaround;
pub use self::select::Selector;
pub use self::svm::{AtomicElement, SvmAtomics, SvmBox, SvmPtr, SvmVec, grain};
#[cfg(feature = "tensor")]
pub use self::tensor::{Place, Tensor, TensorElement};
#[cfg(feature = "trace")]
pub use self::trace::Trace;
pub use self::version::Version;
