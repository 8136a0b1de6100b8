//! Calls from a thread's destructors, such as the drop of a buffer in a `thread_local!`.
//!
//! Each call into Oclgrind writes to a thread-local list of its own. That is made at the thread's first
//! call, and so is destroyed before the app's older thread-locals are. A marker of ours, which is made
//! no earlier than that list, shows when that may have happened. From then on objects are released
//! from a new thread, and other calls are refused.

use std::cell::Cell;

use super::gate::Gate;
use super::quirk::Quirk;
use super::thread::run_on_new_thread;
use crate::safe::error::{Result, error, log_failure};

struct Marker;

impl Drop for Marker {
    fn drop(&mut self) {
        HAS_LOST_DRIVER.set(true);
    }
}

thread_local! {
    static MARKER: Marker = const { Marker };
    static HAS_LOST_DRIVER: Cell<bool> = const { Cell::new(false) };
}

/// Comes before a call through `gate`. A call into another driver would make the marker too early.
pub(super) fn refuse_if_ending(gate: &Gate) -> Result<()> {
    if gate.quirks.contains(Quirk::NotThreadSafe) {
        let _ = MARKER.try_with(|_| ());
    }
    match HAS_LOST_DRIVER.get() {
        true => Err(error!(
            Unsupported,
            "Oclgrind cannot be called from the destructor of a thread-local, or from an exit handler"
        )),
        false => Ok(()),
    }
}

/// Runs the calls of a drop on a thread that can still make them.
#[inline(never)]
pub(crate) fn on_live_thread(calls: &mut (dyn FnMut() + Send)) {
    match HAS_LOST_DRIVER.get() {
        true => log_failure(run_on_new_thread("dyncl-release", calls)),
        false => calls(),
    }
}
