//! The queues whose work the process waits for when it exits.

use std::sync::{Arc, Mutex, Weak};

use super::RawQueue;
use crate::safe::driver::{Quirk, finish_at_exit, lock};

static QUEUES: Mutex<Vec<Weak<RawQueue>>> = Mutex::new(Vec::new());

impl RawQueue {
    pub(crate) fn into_shared(self) -> Arc<Self> {
        let queue = Arc::new(self);
        // A driver that runs commands inside a flush has none in flight otherwise.
        if queue.is_borrowed || queue.context.has(Quirk::FlushBlocks) {
            return queue;
        }
        if let Ok(mut queues) = lock(&QUEUES) {
            // Whenever the list would grow, which keeps the cost linear.
            if queues.len() == queues.capacity() {
                queues.retain(|queue| queue.strong_count() > 0);
                let room = queues.len();
                queues.reserve(room);
            }
            queues.push(Arc::downgrade(&queue));
        }
        finish_at_exit(finish_queues);
        queue
    }
}

/// No error is logged, as the app's logger may be gone.
fn finish_queues() {
    let queues = lock(&QUEUES).map_or(Vec::new(), |queues| queues.clone());
    for queue in queues.iter().filter_map(Weak::upgrade) {
        // Nothing will end that event any more.
        if !queue.waits_for_user_event() {
            let _ = queue.finish();
        }
    }
}
