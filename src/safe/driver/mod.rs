//! Making a call into a driver: whether it is allowed, and what surrounds it.

mod call;
mod debug;
mod exit;
mod extensions;
#[cfg(feature = "testing")]
mod faults;
mod fork;
mod gate;
mod handle;
mod identity;
mod quirk;
mod signals;
mod state;
mod thread;
mod thread_end;

pub(crate) use self::call::{
    call, call_driver, call_driver_hot, create, has, non_null, release, release_with, take_turns,
};
pub(crate) use self::debug::{logs_programs, read_debug_flags};
pub(crate) use self::exit::{Busy, finish_at_exit, guard_this_thread, watch_exit};
pub use self::extensions::Extensions;
#[cfg(feature = "testing")]
pub(crate) use self::faults::Faults;
pub(crate) use self::fork::{lock, lock_enumeration, refuse_if_forked, watch_for_forks};
pub(crate) use self::gate::{Gate, Need};
pub(crate) use self::handle::{Handle, HandleList, identified_by_handle, unique_id};
pub(crate) use self::identity::{Driver, Identity};
pub use self::quirk::Workaround;
pub(crate) use self::quirk::{Forced, INT_MAX, Quirk, Quirks};
pub(crate) use self::signals::{SavedHandlers, ignores_children};
pub(crate) use self::thread::spawn;
pub(crate) use self::thread_end::on_live_thread;
