//! The user events that a queue's commands wait for, directly or through other queues.
//!
//! An event joins a queue's list once and leaves it once, so the driver is asked a linear number of times.

use std::collections::VecDeque;
use std::sync::Arc;

use crate::safe::driver::{Handle, unique_id};

/// An event that the app has yet to end. Its closure keeps it alive, so the handle is not reused.
#[derive(Clone)]
pub(super) struct Awaited {
    pub(super) handle: Handle,
    pub(super) is_open: Arc<dyn Fn() -> bool + Send + Sync>,
}

#[derive(Default)]
pub(super) struct UserEvents {
    /// The oldest first, each with a stamp. Stamps rise.
    awaited: VecDeque<(u64, Awaited)>,
    /// Their handles, sorted.
    handles: Vec<usize>,
    /// By the id of another queue, the newest stamp of its list that this one has inherited.
    inherited: Vec<(u64, u64)>,
}

impl UserEvents {
    pub(super) fn any_open(&mut self) -> bool {
        while let Some((_, oldest)) = self.awaited.front() {
            if (oldest.is_open)() {
                return true;
            }
            if let Ok(place) = self.handles.binary_search(&oldest.handle.0.addr()) {
                self.handles.remove(place);
            }
            self.awaited.pop_front();
        }
        self.inherited.clear();
        false
    }

    pub(super) fn add(&mut self, event: Awaited) {
        // This drops the events that have ended, so that a queue that nothing asks stays small.
        self.any_open();
        if let Err(place) = self.handles.binary_search(&event.handle.0.addr()) {
            self.handles.insert(place, event.handle.0.addr());
            self.awaited.push_back((unique_id(), event));
        }
    }

    /// The stamp up to which this has inherited from the queue with this id.
    pub(super) fn inherited_from(&self, queue: u64) -> u64 {
        let entry = self.inherited.iter().find(|(other, _)| *other == queue);
        entry.map_or(0, |&(_, stamp)| stamp)
    }

    /// The events with a later stamp, the oldest first.
    pub(super) fn after(&self, stamp: u64) -> Vec<(u64, Awaited)> {
        let mut later = Vec::new();
        for index in self.awaited.partition_point(|&(own, _)| own <= stamp)..self.awaited.len() {
            later.push(self.awaited[index].clone());
        }
        later
    }

    /// Adds what [`UserEvents::after`] has returned for the queue with this id.
    pub(super) fn inherit(&mut self, queue: u64, events: Vec<(u64, Awaited)>) {
        let Some(&(newest, _)) = events.last() else {
            return;
        };
        for (_, event) in events {
            if (event.is_open)() {
                self.add(event);
            }
        }
        match self.inherited.iter_mut().find(|(other, _)| *other == queue) {
            Some((_, stamp)) => *stamp = newest,
            None => self.inherited.push((queue, newest)),
        }
    }
}
