//! What is known of failed commands. `command/README.md` has the protocol.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, Mutex};

use crate::safe::driver::lock;
use crate::safe::error::{Error, Result};

/// How often a command of one context has been seen to fail. Clones share the count.
#[derive(Clone, Default)]
pub(crate) struct FailureCount(Arc<AtomicU64>);

impl FailureCount {
    pub(crate) fn get(&self) -> u64 {
        self.0.load(Ordering::Acquire)
    }

    pub(crate) fn add_one(&self) {
        self.0.fetch_add(1, Ordering::AcqRel);
    }
}

/// The failure state of one queue.
///
/// ```text
///            any failure in the context             the app is told
///   sound  ----------------------------->  suspect  --------------->  suspect and reported
///     ^                                       |                                |
///     +------------ a finish in which no command has failed ------------------+
/// ```
pub(crate) struct Health {
    failures: FailureCount,
    /// The count when the queue was made, or when its last clean finish began.
    sound_as_of: AtomicU64,
    is_reported: AtomicBool,
    /// The failure of a transfer in the background, which the driver's queue knows nothing of.
    background_failure: Mutex<Option<Error>>,
}

impl Health {
    pub(super) fn new(failures: &FailureCount) -> Self {
        Self {
            failures: failures.clone(),
            sound_as_of: AtomicU64::new(failures.get()),
            is_reported: AtomicBool::new(false),
            background_failure: Mutex::new(None),
        }
    }

    /// Whether the driver may have stopped keeping this queue's order.
    ///
    /// Behind a failure, PoCL and Intel let commands overtake earlier ones. rusticl fails every
    /// later command of the queue, and any other queue that waits for one of those.
    pub(crate) fn is_suspect(&self) -> bool {
        self.sound_as_of.load(Ordering::Acquire) != self.failures.get()
    }

    /// Notes that the app is being told of a failure here. Returns whether that is the first time.
    pub(crate) fn report(&self) -> bool {
        !self.is_reported.swap(true, Ordering::Relaxed)
    }

    /// Notes a finish without a failed command, which began when the count was `failures`.
    pub(super) fn recover(&self, failures: u64) {
        self.sound_as_of.store(failures, Ordering::Release);
        self.is_reported.store(false, Ordering::Relaxed);
    }

    pub(crate) fn fail_in_background(&self, error: &Error) {
        self.failures.add_one();
        if let Ok(mut first) = lock(&self.background_failure) {
            first.get_or_insert_with(|| error.clone());
        }
    }

    /// Returns the first failure in the background since the last call.
    pub(crate) fn take_background_failure(&self) -> Result<()> {
        lock(&self.background_failure)?.take().map_or(Ok(()), Err)
    }
}
