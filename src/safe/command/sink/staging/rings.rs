//! The pinned memory that a context's queues share for staging.

use std::mem;
use std::sync::{Arc, Mutex, Weak};

use crate::safe::Context;
use crate::safe::driver::{Handle, lock};
use crate::safe::error::Result;
use crate::safe::object::RawQueue;
use crate::safe::resource::PinnedBlock;

/// The most transfers of one context that are staged at once. Further ones take the plain path.
const MOST_RINGS: usize = 4;

/// A context's rings. They are freed with the last queue that has staged a transfer.
#[derive(Default)]
pub(super) struct Rings(Mutex<Stock>);

#[derive(Default)]
struct Stock {
    idle: Vec<PinnedBlock>,
    lent: usize,
    /// After pinning has failed, how many requests to refuse before trying again. Small reads would
    /// be too slow if each one tried.
    refusals: u32,
}

impl Rings {
    pub(super) fn of(context: &Context) -> Result<Arc<Self>> {
        static ALL: Mutex<Vec<(Handle, Weak<Rings>)>> = Mutex::new(Vec::new());
        let (mut all, key) = (lock(&ALL)?, Handle(context.as_raw()));
        all.retain(|(_, rings)| rings.strong_count() > 0);
        let known = all.iter().find(|(other, _)| *other == key);
        Ok(known
            .and_then(|(_, rings)| rings.upgrade())
            .unwrap_or_else(|| {
                let rings = Arc::default();
                all.push((key, Arc::downgrade(&rings)));
                rings
            }))
    }

    /// Lends a ring of at least `size` bytes. If none is idle and large enough, pins a new one of
    /// at least `preferred` bytes.
    pub(super) fn take(
        &self,
        queue: &RawQueue,
        size: usize,
        preferred: usize,
    ) -> Option<PinnedBlock> {
        let mut stock = lock(&self.0).ok()?;
        if let Some(fits) = stock
            .idle
            .iter()
            .rposition(|ring| ring.bytes().len() >= size)
        {
            stock.lent += 1;
            return Some(stock.idle.remove(fits));
        }
        if stock.lent == MOST_RINGS || stock.refusals > 0 {
            stock.refusals = stock.refusals.saturating_sub(1);
            return None;
        }
        stock.lent += 1;
        let too_small = stock.idle.pop();
        // Pinning takes milliseconds, which other threads need not wait for.
        drop(stock);
        drop(too_small);
        PinnedBlock::new(queue, preferred.max(size))
            .inspect_err(|error| {
                log::debug!("not staging a transfer: {error}");
                if let Ok(mut stock) = lock(&self.0) {
                    (stock.lent, stock.refusals) = (stock.lent - 1, 1000);
                }
            })
            .ok()
    }

    /// Takes a ring back. If the driver may still be using it, the ring is leaked and still counts
    /// as lent.
    pub(super) fn give_back(&self, ring: PinnedBlock, is_idle: bool) {
        match lock(&self.0) {
            Ok(mut stock) if is_idle => {
                stock.idle.push(ring);
                stock.lent -= 1;
            }
            _ => mem::forget(ring),
        }
    }
}
