//! Making a call into a driver: whether it is allowed, and what surrounds it.

mod call;
mod debug;
mod extensions;
#[cfg(feature = "testing")]
mod faults;
mod fork;
mod gate;
mod handle;
mod quirk;
mod state;

pub(crate) use self::call::{call, call_driver, create, has, non_null, take_turns};
pub(crate) use self::debug::{logs_programs, read_debug_flags};
pub use self::extensions::Extensions;
#[cfg(feature = "testing")]
pub(crate) use self::faults::Faults;
pub(crate) use self::fork::{lock, lock_enumeration, refuse_if_forked, watch_for_forks};
pub(crate) use self::gate::{Gate, Need};
pub(crate) use self::handle::{Handle, HandleList, identified_by_handle, unique_id};
pub use self::quirk::Workaround;
pub(crate) use self::quirk::{Driver, Forced, INT_MAX, Quirk, Quirks};
