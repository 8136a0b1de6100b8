//! The driver's objects that hold no memory. Each module imports only those before it.

mod threads;

mod event_thread;
mod handle_kinds;
mod library;

mod platform;

mod device;

mod select;

mod health;

mod context;

mod user_events;

mod raw_queue;

mod event;

mod marker;

mod open_queues;

pub use self::context::Context;
#[cfg(feature = "tensor")]
pub(crate) use self::context::WeakContext;
pub(crate) use self::context::{DeferredRelease, KeptSampler};
pub use self::device::*;
pub(crate) use self::event::HostWork;
pub use self::event::{CommandKind, CommandStatus, Event, EventFuture, Profile, UserEvent};
pub(crate) use self::event::{NEW_QUEUE, has_ended};
pub use self::handle_kinds::*;
pub use self::library::Library;
#[cfg(feature = "probe")]
pub(crate) use self::library::load_error;
pub use self::platform::Platform;
pub(crate) use self::raw_queue::{EventArgs, RawQueue, enqueue};
pub use self::select::Selector;
#[cfg(feature = "probe")]
pub(crate) use self::select::{RankCriteria, no_platform};
pub(crate) use self::threads::{POOL_THREADS, Task, spin_until, start_task};
