//! Turning a kernel's panic on the host into a value.
//!
//! Only a panic hook learns the line, so one is put in front of the app's. It keeps the panics of
//! kernels to itself, and passes all others on.

use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;
use std::thread;

thread_local! {
    static IS_IN_KERNEL: Cell<bool> = const { Cell::new(false) };
    static LOCATION: Cell<Option<(String, u32)>> = const { Cell::new(None) };
}

pub(crate) struct Panic {
    pub message: String,
    /// The file and line, unless the app has replaced the hook.
    pub location: Option<(String, u32)>,
}

pub(crate) fn catch<R>(kernel: impl FnOnce() -> R) -> Result<R, Panic> {
    install_hook();
    let was_in_kernel = IS_IN_KERNEL.replace(true);
    let result = panic::catch_unwind(AssertUnwindSafe(kernel));
    IS_IN_KERNEL.set(was_in_kernel);
    result.map_err(|payload| Panic {
        message: match payload.downcast::<String>() {
            Ok(message) => *message,
            Err(other) => (*other.downcast_ref::<&str>().unwrap_or(&"panic")).into(),
        },
        location: LOCATION.try_with(Cell::take).unwrap_or_default(),
    })
}

fn install_hook() {
    static ONCE: Once = Once::new();
    // A panic that aborts must be seen, and a thread that is panicking cannot set a hook.
    if ONCE.is_completed() || cfg!(panic = "abort") || thread::panicking() {
        return;
    }
    ONCE.call_once(|| {
        let previous = panic::take_hook();
        panic::set_hook(Box::new(move |info| {
            if IS_IN_KERNEL.get() {
                let location = info.location().map(|at| (at.file().into(), at.line()));
                _ = LOCATION.try_with(|slot| slot.set(location));
            } else {
                previous(info);
            }
        }));
    });
}
