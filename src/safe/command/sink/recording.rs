//! What a tracing queue keeps of its commands.

use std::mem;
use std::sync::Mutex;
use std::time::Instant;

use crate::safe::Event;
use crate::safe::driver::lock;
use crate::safe::error::Result;

#[derive(Default)]
pub(crate) struct Recording {
    pub(crate) commands: Vec<Recorded>,
    /// How many commands came after the limit was reached.
    pub(crate) dropped: u64,
}

pub(crate) struct Recorded {
    pub(crate) name: String,
    pub(crate) event: Event,
    /// The host's time just before the driver was called.
    pub(crate) called: Instant,
}

pub(crate) struct Recorder {
    /// The most commands to keep.
    limit: usize,
    recording: Mutex<Recording>,
}

impl Recorder {
    pub(crate) fn new(limit: usize) -> Self {
        Self {
            limit,
            recording: Mutex::default(),
        }
    }

    pub(super) fn record(&self, name: &str, enqueue: &dyn Fn() -> Result<Event>) -> Result<Event> {
        let called = Instant::now();
        let event = enqueue()?;
        let mut recording = lock(&self.recording)?;
        if recording.commands.len() < self.limit {
            let (name, event) = (name.to_owned(), event.clone());
            recording.commands.push(Recorded {
                name,
                event,
                called,
            });
        } else {
            recording.dropped += 1;
        }
        Ok(event)
    }

    pub(crate) fn take(&self) -> Result<Recording> {
        Ok(mem::take(&mut *lock(&self.recording)?))
    }
}
