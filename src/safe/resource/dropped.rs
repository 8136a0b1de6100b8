//! Limits the memory that the app has dropped, but that queued commands still hold.
//!
//! A loop such as `x = f(x)` enqueues far ahead of the device, and the driver frees each old `x`
//! only when its command has run. A drop never blocks, so the next allocation waits instead.
//!
//! The fast path creates no events to query. So each queue's drops are collected in batches, and a
//! marker after a full batch shows when all its memory has been freed.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, Weak};
use std::thread;
use std::time::{Duration, Instant};

use super::tracked_queue::KeptEvent;
use super::{TrackedQueue, Tracker};
use crate::safe::driver::{Handle, lock};
use crate::safe::error::Result;
use crate::safe::{Context, Event};

/// Once a context's full batches hold this many bytes, allocating waits.
const LIMIT: usize = 256 << 20;
const FULL_BATCH: usize = 16 << 20;
/// The longest that one allocation waits. The queue may itself be waiting for the app, as when a
/// kernel polls a flag.
const PATIENCE: Duration = Duration::from_secs(10);
const POLL: Duration = Duration::from_micros(200);

/// The batches of all contexts, the oldest first. The list keeps no OpenCL object alive.
static BATCHES: Mutex<Vec<Batch>> = Mutex::new(Vec::new());
/// The bytes in all full batches. Most allocations read only this, and skip the lock.
static TOTAL: AtomicUsize = AtomicUsize::new(0);

struct Batch {
    context: Handle,
    queue: Weak<TrackedQueue>,
    bytes: usize,
    /// The marker after the batch's commands, set once the batch is full.
    end: Option<Arc<KeptEvent>>,
}

impl Tracker {
    /// Adds the allocation's `bytes` to a batch, when its last owner has been dropped.
    pub(super) fn count_dropped(&self, bytes: usize) -> Result<()> {
        let record = self.lock()?.record;
        let Some(last) = record.readers.last().or(record.writer.as_ref()) else {
            return Ok(());
        };
        let (queue, mut batches) = (Arc::downgrade(&last.queue), lock(&BATCHES)?);
        let is_open = |batch: &Batch| batch.end.is_none() && batch.queue.ptr_eq(&queue);
        let place = batches.iter().rposition(is_open).unwrap_or_else(|| {
            forget_ended(&mut batches);
            batches.push(Batch {
                context: Handle(self.context.as_raw()),
                queue: queue.clone(),
                bytes: 0,
                end: None,
            });
            batches.len() - 1
        });
        let batch = &mut batches[place];
        batch.bytes = batch.bytes.saturating_add(bytes);
        if batch.bytes >= FULL_BATCH {
            batch.end = last.queue.end_of_work()?;
            count(&batches);
        }
        Ok(())
    }
}

/// Call this before allocating. It waits while the context's dropped memory is over the limit.
#[inline]
pub(crate) fn wait_for_dropped_memory(context: &Context) -> Result<()> {
    match TOTAL.load(Relaxed) < LIMIT {
        true => Ok(()),
        false => wait_until_below_limit(Handle(context.as_raw())),
    }
}

#[cold]
#[inline(never)]
fn wait_until_below_limit(context: Handle) -> Result<()> {
    let start = Instant::now();
    while let Some(end) = oldest_over_limit(context)? {
        let marker = lock(&end)?.clone();
        let waits_for_app =
            |marker: &Event| marker.queue().is_some_and(|q| q.waits_for_user_event());
        if let Some(marker) = marker.filter(|marker| !waits_for_app(marker)) {
            marker.flush()?;
            while is_running(&marker) && start.elapsed() < PATIENCE {
                thread::sleep(POLL);
            }
        }
        // Forget the marker even if it has not ended, so that no later allocation waits for it
        // again.
        lock(&end)?.take();
    }
    Ok(())
}

fn oldest_over_limit(context: Handle) -> Result<Option<Arc<KeptEvent>>> {
    let mut batches = lock(&BATCHES)?;
    forget_ended(&mut batches);
    let own = || batches.iter().filter(|batch| batch.context == context);
    let oldest = own().find_map(|batch| batch.end.clone());
    Ok(oldest.filter(|_| bytes_in_full(&mut own()) >= LIMIT))
}

fn forget_ended(batches: &mut Vec<Batch>) {
    batches.retain(|batch| match &batch.end {
        Some(end) => lock(end).is_ok_and(|marker| marker.as_ref().is_some_and(is_running)),
        None => batch.queue.strong_count() > 0,
    });
    count(batches);
}

fn count(batches: &[Batch]) {
    TOTAL.store(bytes_in_full(&mut batches.iter()), Relaxed);
}

fn bytes_in_full(batches: &mut dyn Iterator<Item = &Batch>) -> usize {
    let full = batches.filter(|batch| batch.end.is_some());
    full.fold(0, |sum, batch| sum.saturating_add(batch.bytes))
}

fn is_running(marker: &Event) -> bool {
    marker.status().is_ok_and(|status| !status.has_ended())
}
