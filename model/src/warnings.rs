//! Collects what the driver reports, and dyncl's own warnings, such as a failure in a `Drop`.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Mutex, OnceLock, PoisonError, mpsc};

use dyncl::Queue;
use log::{Level, LevelFilter, Log, Metadata, Record};

use crate::command::{Outcome, Stop};

static FIRST: Mutex<Option<String>> = Mutex::new(None);

static DRIVER_MAY_SPEAK: AtomicBool = AtomicBool::new(false);

struct Listener(Option<&'static dyn Log>);

/// Becomes the process's logger. It is `false` if there is another.
pub fn listen(forward: Option<&'static dyn Log>) -> bool {
    static INSTALLED: OnceLock<bool> = OnceLock::new();
    *INSTALLED.get_or_init(|| {
        log::set_max_level(log::max_level().max(LevelFilter::Warn));
        log::set_logger(Box::leak(Box::new(Listener(forward)))).is_ok()
    })
}

/// Waits until the messages so far have been logged: one thread delivers them and callbacks.
pub fn await_delivery(queue: &Queue) -> Outcome {
    let (sender, receiver) = mpsc::channel();
    queue
        .enqueue()
        .marker()?
        .on_complete(move |result| drop(sender.send(result)))?;
    let lost = |_| Stop::Failed("a callback was dropped without being called".into());
    Ok(receiver.recv().map_err(lost)??)
}

/// Until the next [`take`], what the driver reports is no fault: a command is about to fail.
pub fn expect_driver_messages() {
    DRIVER_MAY_SPEAK.store(true, Relaxed);
}

/// The first warning since the last call.
pub fn take() -> Option<String> {
    DRIVER_MAY_SPEAK.store(false, Relaxed);
    FIRST.lock().unwrap_or_else(PoisonError::into_inner).take()
}

impl Log for Listener {
    fn enabled(&self, _: &Metadata<'_>) -> bool {
        true
    }

    fn log(&self, record: &Record<'_>) {
        if record.target() == "dyncl::driver" && DRIVER_MAY_SPEAK.load(Relaxed) {
            return;
        }
        if record.level() <= Level::Warn && record.target().starts_with("dyncl") {
            let who = if record.target() == "dyncl::driver" {
                "the driver"
            } else {
                "dyncl"
            };
            let mut first = FIRST.lock().unwrap_or_else(PoisonError::into_inner);
            first.get_or_insert_with(|| format!("{who} logged: {}", record.args()));
        } else if let Some(forward) = self.0 {
            forward.log(record);
        }
    }

    fn flush(&self) {}
}
