//! The app's signal handlers, which drivers replace as they start.
//!
//! The LLVM inside PoCL and Intel's CPU runtime installs one handler for 14 signals and another for
//! `SIGUSR1`, once in a process. It needs them only to delete its temporary files.

#[cfg(unix)]
pub(crate) use self::unix::{SavedHandlers, ignores_children};

#[cfg(unix)]
mod unix {
    use std::ffi::c_int;
    use std::{array, mem, ptr};

    /// The standard signals are numbered below this.
    const SIGNALS: usize = 32;

    /// Dropping it puts back the handlers that LLVM has replaced since it was made.
    pub(crate) struct SavedHandlers([libc::sigaction; SIGNALS]);

    impl SavedHandlers {
        pub(crate) fn new() -> Self {
            Self(array::from_fn(|signal| action_for(signal as c_int)))
        }
    }

    impl Drop for SavedHandlers {
        fn drop(&mut self) {
            // Apps leave this signal alone, so a new handler for it is LLVM's. Any other new handler
            // stays: the app may have set it on another thread, and PoCL needs its own for `SIGFPE`.
            let llvm = action_for(libc::SIGXFSZ).sa_sigaction;
            if llvm == self.0[libc::SIGXFSZ as usize].sa_sigaction
                || matches!(llvm, libc::SIG_DFL | libc::SIG_IGN)
            {
                return;
            }
            for (signal, saved) in (0..).zip(&self.0) {
                if signal == libc::SIGUSR1 || action_for(signal).sa_sigaction == llvm {
                    // SAFETY: it is the action that this signal had a moment ago.
                    unsafe { libc::sigaction(signal, saved, ptr::null_mut()) };
                }
            }
        }
    }

    /// Whether the system discards the status of child processes, so that nothing can wait for one.
    pub(crate) fn ignores_children() -> bool {
        let action = action_for(libc::SIGCHLD);
        action.sa_sigaction == libc::SIG_IGN || action.sa_flags & libc::SA_NOCLDWAIT != 0
    }

    /// A number that is no signal has the default action.
    fn action_for(signal: c_int) -> libc::sigaction {
        // SAFETY: zeros are a valid action, and without a new one the call only reads.
        unsafe {
            let mut action = mem::zeroed();
            libc::sigaction(signal, ptr::null(), &mut action);
            action
        }
    }
}

#[cfg(not(unix))]
pub(crate) struct SavedHandlers;

#[cfg(not(unix))]
impl SavedHandlers {
    pub(crate) fn new() -> Self {
        Self
    }
}

#[cfg(not(unix))]
pub(crate) fn ignores_children() -> bool {
    false
}
