//! Ending the process without a crash in a driver.
//!
//! `exit` runs the destructors of a driver and of its LLVM, while threads may still be inside them. So
//! our handler runs first, which `hook.rs` sees to, and brings all work to rest:
//!
//! ```text
//! exiting thread:  sets EXITING, starts a helper, waits up to PATIENCE ... the drivers' destructors
//! helper:                        finishes each queue, waits for each `Busy`
//! other threads:   are held before their next call into a driver ......... until GRACE after that wait
//! ```
//!
//! The helper does the waiting because the exiting thread may be inside a driver, with its locks held.

#[cfg(unix)]
mod hook;

use std::cell::Cell;
use std::sync::OnceLock;
use std::sync::atomic::{self, AtomicUsize, Ordering::SeqCst};
use std::thread::sleep;
use std::time::{Duration, Instant};

#[cfg(unix)]
pub(crate) use self::hook::{finish_at_exit, guard_this_thread, watch_exit};
use super::state::{self, EXITING};

/// How often the threads look at each other while the process exits.
const POLL: Duration = Duration::from_micros(200);

/// When held threads go on, in case a later exit handler of the app's waits for one of them.
static RELEASE: OnceLock<Instant> = OnceLock::new();
static BUSY: AtomicUsize = AtomicUsize::new(0);

thread_local! {
    /// Whether the exit needs this thread to go on.
    static IS_EXEMPT: Cell<bool> = const { Cell::new(false) };
}

/// Windows ends all other threads before it runs a library's destructors.
#[cfg(not(unix))]
pub(crate) fn finish_at_exit(_finish_queues: fn()) {}

#[cfg(not(unix))]
pub(crate) fn watch_exit() {}

#[cfg(not(unix))]
#[inline]
pub(crate) fn guard_this_thread() {}

/// Keeps this thread out of the drivers while the process exits.
pub(super) fn hold_if_exiting() {
    while state::any_of(EXITING)
        && !IS_EXEMPT.get()
        && RELEASE.get().is_none_or(|&time| Instant::now() < time)
    {
        sleep(POLL);
    }
}

/// Work on the host that uses a driver and is on no queue: a build, or a copy to or from memory that the
/// driver may free as it ends. The exit waits for it.
pub(crate) struct Busy {
    was_exempt: bool,
}

impl Busy {
    pub(crate) fn begin() -> Self {
        // Counted first, so that either the exit sees this work, or this thread sees the exit.
        BUSY.fetch_add(1, SeqCst);
        atomic::fence(SeqCst);
        if state::any_of(EXITING) && !IS_EXEMPT.get() {
            BUSY.fetch_sub(1, SeqCst);
            hold_if_exiting();
            BUSY.fetch_add(1, SeqCst);
        }
        let was_exempt = IS_EXEMPT.replace(true);
        Self { was_exempt }
    }
}

impl Drop for Busy {
    fn drop(&mut self) {
        IS_EXEMPT.set(self.was_exempt);
        BUSY.fetch_sub(1, SeqCst);
    }
}

#[cfg(unix)]
fn bring_to_rest(finish_queues: Option<fn()>) {
    /// The longest wait. A kernel may run for ever, and the app has asked to end.
    const PATIENCE: Duration = Duration::from_secs(5);
    /// Far longer than the drivers' destructors take.
    const GRACE: Duration = Duration::from_secs(1);

    IS_EXEMPT.set(true);
    state::set(EXITING);
    atomic::fence(SeqCst);
    let help = move || {
        IS_EXEMPT.set(true);
        if let Some(finish_queues) = finish_queues {
            finish_queues();
        }
        while BUSY.load(SeqCst) > 0 {
            sleep(POLL);
        }
    };
    if let Ok(helper) = super::thread::spawn("dyncl-exit", Box::new(help)) {
        let start = Instant::now();
        while !helper.is_finished() && start.elapsed() < PATIENCE {
            sleep(POLL);
        }
        // Its end runs the drivers' thread-local destructors.
        if helper.is_finished() {
            let _ = helper.join();
        }
    }
    RELEASE.get_or_init(|| Instant::now() + GRACE);
}
