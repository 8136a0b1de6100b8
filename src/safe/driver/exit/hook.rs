//! Getting our exit handler to run before those of the drivers.
//!
//! Handlers run newest first, and drivers add theirs at any time: LLVM does in the middle of a kernel's
//! first launch. But glibc's `exit` begins with the calling thread's thread-local destructors. So a
//! guard among those registers our handler anew. On a thread that merely ends, that is all it does.
//!
//! Where the exiting thread has no guard, the handler runs from its place after the last new context or queue.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::bring_to_rest;
use crate::raw;
use crate::safe::driver::state::{self, EXITING, FORKED};

static IS_WATCHING: AtomicBool = AtomicBool::new(false);
static FINISH_QUEUES: OnceLock<fn()> = OnceLock::new();

/// Has the exit wait for builds and other [`Busy`](super::Busy) work.
pub(crate) fn watch_exit() {
    raw::stay_loaded();
    IS_WATCHING.store(true, Relaxed);
    system::register();
    guard_this_thread();
}

/// Has `finish_queues` called when the process exits. Every call passes the same function.
pub(crate) fn finish_at_exit(finish_queues: fn()) {
    FINISH_QUEUES.get_or_init(|| finish_queues);
    watch_exit();
}

fn on_exit() {
    if !state::any_of(FORKED | EXITING) {
        bring_to_rest(FINISH_QUEUES.get().copied());
    }
}

pub(crate) use self::system::guard_this_thread;

#[cfg(all(target_os = "linux", target_env = "gnu"))]
mod system {
    use std::cell::Cell;
    use std::ffi::{c_int, c_void};
    use std::sync::Mutex;
    use std::{mem, ptr};

    use super::{IS_WATCHING, Relaxed, on_exit};
    use crate::safe::driver::fork::lock;

    unsafe extern "C" {
        fn __cxa_atexit(
            handler: extern "C" fn(*mut c_void),
            argument: *mut c_void,
            owner: *mut c_void,
        ) -> c_int;
        fn __cxa_finalize(owner: *mut c_void);
    }

    struct Guard;

    thread_local! {
        static GUARD: Guard = const { Guard };
        static IS_UNREGISTERING: Cell<bool> = const { Cell::new(false) };
    }

    /// `main` can return without ever having called us, while another thread's work is in flight.
    #[used]
    #[unsafe(link_section = ".init_array")]
    static AT_START: extern "C" fn() = guard_main_thread;

    extern "C" fn guard_main_thread() {
        let file_at = |address| {
            // SAFETY: zeros are a valid answer, and the address is only compared.
            unsafe {
                let mut file: libc::Dl_info = mem::zeroed();
                libc::dladdr(address, &mut file);
                file.dli_fbase
            }
        };
        // SAFETY: the call only reads what the kernel has given the process.
        let program = ptr::without_provenance(unsafe { libc::getauxval(libc::AT_PHDR) } as usize);
        // A guard would keep a host from unloading a plug-in that has done nothing.
        if file_at(program) == file_at(ptr::from_ref(&AT_START).cast()) {
            guard_this_thread();
        }
    }

    #[inline(always)]
    pub(crate) fn guard_this_thread() {
        // It fails only if the thread is ending, and then the guard has done its work.
        let _ = GUARD.try_with(|_| ());
    }

    impl Drop for Guard {
        fn drop(&mut self) {
            if IS_WATCHING.load(Relaxed) {
                register();
            }
        }
    }

    /// Moves the handler to the front. `atexit` would add an entry for each thread that ends.
    pub(super) fn register() {
        static OWNER: Mutex<()> = Mutex::new(());
        extern "C" fn handler(_: *mut c_void) {
            if !IS_UNREGISTERING.get() {
                on_exit();
            }
        }
        let Ok(_turn) = lock(&OWNER) else {
            return;
        };
        let owner = ptr::from_ref(&OWNER).cast_mut().cast();
        IS_UNREGISTERING.set(true);
        // SAFETY: the owner is only compared, and has no handler but this one, whose code stays
        // loaded. Finalising removes the handler by calling it.
        unsafe {
            __cxa_finalize(owner);
            __cxa_atexit(handler, ptr::null_mut(), owner);
        }
        IS_UNREGISTERING.set(false);
    }
}

/// No other C library can take a handler back, so it is registered once.
#[cfg(not(all(target_os = "linux", target_env = "gnu")))]
mod system {
    use std::sync::Once;

    #[inline(always)]
    pub(crate) fn guard_this_thread() {}

    pub(super) fn register() {
        static ONCE: Once = Once::new();
        extern "C" fn handler() {
            super::on_exit();
        }
        // SAFETY: the handler's code stays loaded.
        ONCE.call_once(|| _ = unsafe { libc::atexit(handler) });
    }
}
