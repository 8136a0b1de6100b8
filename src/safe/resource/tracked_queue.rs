//! A queue as trackers know it.
//!
//! Memory may live far longer than its queues, and on rusticl each queue costs a thread. So a
//! tracker holds the driver's queue and its events only through a [`TrackedQueue`], which releases
//! them when the app drops the queue.

use std::mem;
use std::sync::{Arc, Mutex, Weak};

use crate::safe::Event;
use crate::safe::driver::lock;
use crate::safe::error::Result;
use crate::safe::object::RawQueue;

pub(crate) struct TrackedQueue {
    pub(crate) id: u64,
    pub(super) in_order: bool,
    /// `None` once all work has ended, and no more can come.
    open: Mutex<Option<Open>>,
}

struct Open {
    queue: Arc<RawQueue>,
    /// The events of commands that have wait lists, and the events in those lists, until each has
    /// ended. PoCL and Intel fail such a command as soon as one event in its list has failed, while
    /// the others may still be running. Later commands then overtake those others, even on an
    /// in-order queue.
    watched: Vec<Event>,
    /// Watched events that have failed, kept until the queue has finished. PoCL 3.1 frees a failed
    /// command's event when its last reference goes, even if earlier commands have yet to notify
    /// it.
    failed: Vec<Event>,
    /// How many watched events were running at the last check. The next check comes when the list
    /// has doubled, which keeps the total cost linear.
    running: usize,
    kept: Vec<Weak<KeptEvent>>,
}

/// A command's event, until its queue is closed.
pub(crate) type KeptEvent = Mutex<Option<Event>>;

impl TrackedQueue {
    pub(crate) fn new(queue: &Arc<RawQueue>) -> Arc<Self> {
        Arc::new(Self {
            id: queue.id,
            in_order: queue.in_order,
            open: Mutex::new(Some(Open {
                queue: Arc::clone(queue),
                watched: Vec::new(),
                failed: Vec::new(),
                running: 0,
                kept: Vec::new(),
            })),
        })
    }

    /// The queue, unless it is closed.
    pub(crate) fn raw(&self) -> Result<Option<Arc<RawQueue>>> {
        Ok(lock(&self.open)?
            .as_ref()
            .map(|open| Arc::clone(&open.queue)))
    }

    pub(super) fn is_closed(&self) -> bool {
        lock(&self.open).is_ok_and(|open| open.is_none())
    }

    pub(super) fn keep(&self, event: &Event) -> Arc<KeptEvent> {
        let event = Arc::new(Mutex::new(Some(event.clone())));
        self.while_open(&mut |Open { kept, .. }| {
            // Prune only when the list would otherwise grow, which keeps the total cost linear.
            if kept.len() == kept.capacity() {
                kept.retain(|event| event.strong_count() > 0);
                kept.reserve(kept.len());
            }
            kept.push(Arc::downgrade(&event));
        });
        event
    }

    /// Enqueues a marker after all of the queue's commands, unless the queue is closed.
    pub(crate) fn end_of_work(&self) -> Result<Option<Arc<KeptEvent>>> {
        let Some(queue) = self.raw()? else {
            return Ok(None);
        };
        Ok(Some(self.keep(&queue.marker()?)))
    }

    pub(crate) fn watch(&self, events: &[Event]) {
        self.while_open(&mut |open| {
            open.watched.extend_from_slice(events);
            if open.watched.len() > 2 * open.running {
                open.look_for_failures();
            }
        });
    }

    /// Reports to the context any watched event that has failed.
    pub(super) fn look_for_failures(&self) {
        self.while_open(&mut Open::look_for_failures);
    }

    /// Waits for the queue's work, and releases the queue and its events. If the wait fails, they
    /// are kept.
    pub(crate) fn close(&self) -> Result<()> {
        let Some(queue) = self.raw()? else {
            return Ok(());
        };
        let finished = queue.wait_until_idle();
        let mut state = lock(&self.open)?;
        if let Some(open) = &mut *state {
            open.look_for_failures();
            if !mem::take(&mut open.watched).is_empty() {
                queue.context.note_failure();
            }
        }
        finished?;
        let open = state.take();
        drop(state);
        drop(open);
        Ok(())
    }

    fn while_open(&self, work: &mut dyn FnMut(&mut Open)) {
        if let Ok(Some(open)) = lock(&self.open).as_deref_mut() {
            work(open);
        }
    }
}

impl Drop for Open {
    fn drop(&mut self) {
        for event in self.kept.iter().filter_map(Weak::upgrade) {
            drop(lock(&event).map(|mut event| event.take()));
        }
    }
}

impl Open {
    fn look_for_failures(&mut self) {
        if !self.queue.health.is_suspect() {
            self.failed.clear();
        }
        self.watched.retain(|event| {
            let outcome = event.outcome();
            if let Some(Err(_)) = outcome {
                event.context().note_failure();
                self.failed.push(event.clone());
            }
            outcome.is_none()
        });
        self.running = self.watched.len();
    }
}
