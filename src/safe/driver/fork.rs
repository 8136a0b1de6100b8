//! Refusing work in the child of a fork, which inherits locks but not the threads that hold them.
//!
//! Each call into a driver and each lock checks for that, so other code need not.

use std::sync::{Mutex, MutexGuard, PoisonError};

use super::state::{self, FORKED};
use crate::raw;
use crate::safe::error::{Error, Result, error};

/// Runs before the first call into a driver.
pub(crate) fn watch_for_forks() {
    #[cfg(unix)]
    {
        static ONCE: std::sync::Once = std::sync::Once::new();
        extern "C" fn mark_child() {
            state::set(FORKED);
        }
        // SAFETY: the handler only sets an atomic, which is allowed between `fork` and `exec`.
        ONCE.call_once(|| _ = unsafe { libc::pthread_atfork(None, None, Some(mark_child)) });
    }
}

#[inline]
pub(crate) fn refuse_if_forked() -> Result<()> {
    match state::any_of(FORKED) {
        true => Err(forked()),
        false => Ok(()),
    }
}

#[cold]
#[inline(never)]
fn forked() -> Error {
    error!(
        Forked,
        "OpenCL cannot be used after a fork, because the parent process had already used it; \
         fork before the first OpenCL call, or exec a new program"
    )
}

/// Locks, except after a fork. Poison is ignored: only the app's logger can panic under a lock,
/// between whole updates.
#[inline(never)]
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> Result<MutexGuard<'_, T>> {
    refuse_if_forked()?;
    Ok(mutex.lock().unwrap_or_else(PoisonError::into_inner))
}

/// Takes the lock that [`raw`] holds while it lists platforms or devices.
pub(crate) fn lock_enumeration() -> Result<MutexGuard<'static, ()>> {
    refuse_if_forked().map(|()| raw::enumeration::lock())
}
