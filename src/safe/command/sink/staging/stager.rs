//! Staging a transfer that blocks.
//!
//! The whole staged transfer takes the place of a plain transfer's single call, so the tracker sees
//! one command. The driver sees only pinned chunks, never the caller's memory.

use std::collections::VecDeque;
use std::mem::ManuallyDrop;
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Instant;

use super::copying::Copying;
use super::first_touch::touch_pages;
use super::options::{Rules, Staging};
use super::pieces::Pieces;
use super::pipeline::Pipeline;
use super::rings::Rings;
use super::stalls::{Savings, Stopwatch};
use crate::safe::command::Direction;
use crate::safe::command::sink::copy::HostCopy;
use crate::safe::driver::{HandleList, call, lock};
use crate::safe::error::Result;
use crate::safe::object::{EventArgs, RawQueue};
use crate::safe::resource::PinnedBlock;
use crate::safe::{Context, Device, Event};

/// One queue's staging state.
pub(in crate::safe::command) struct Stager {
    rules: Option<Rules>,
    rings: OnceLock<Option<Arc<Rings>>>,
    /// For each [`Direction`].
    savings: [Mutex<Savings>; 2],
}

impl Stager {
    pub(in crate::safe::command) fn new(options: Staging, device: &Device) -> Self {
        Self {
            rules: options.on(device),
            rings: OnceLock::new(),
            savings: [const { Mutex::new(Savings::new()) }; 2],
        }
    }

    /// Whether `copy` is worth staging. It is not if the host's memory is already pinned.
    #[inline]
    pub(in crate::safe::command) fn takes(&self, copy: &HostCopy, context: &Context) -> bool {
        (self.rules)
            .is_some_and(|rules| rules.takes(copy.direction, copy.target.size(), copy.blocks))
            && !PinnedBlock::any_holds(context, copy.host.addr())
    }

    /// Touches the pages of a new vector before a staged read fills it. Vectors below the staging
    /// threshold for non-blocking reads are skipped.
    #[inline]
    pub(in crate::safe::command) fn prepare(&self, zeros: &mut [u8]) {
        if let Some(rules) = self
            .rules
            .filter(|rules| rules.takes(Direction::Read, zeros.len(), false))
        {
            touch_pages(zeros, rules.pace(zeros.len()).threads);
        }
    }

    /// Stages the transfer `whole`, or makes its plain blocking call if it cannot be staged now.
    ///
    /// # Safety
    ///
    /// As for [`HostCopy::enqueue`], and `events.event` is not NULL.
    pub(in crate::safe::command) unsafe fn transfer(
        &self,
        queue: &Arc<RawQueue>,
        whole: HostCopy,
        events: EventArgs<'_>,
    ) -> Result<()> {
        // SAFETY: the caller's promise. Every piece has ended, so any one's event can stand for all.
        unsafe {
            match self
                .try_to_stage(queue, whole, events.wait)
                .transpose()?
                .flatten()
            {
                Some(event) => {
                    call!(queue.gate(), clRetainEvent(event.handle().0))?;
                    events.event.write(event.handle().0);
                    Ok(())
                }
                None => whole.enqueue(queue, events),
            }
        }
    }

    /// Returns `None` if nothing was enqueued, so that the caller must take the plain path.
    ///
    /// # Safety
    ///
    /// As for [`HostCopy::enqueue`].
    #[inline(never)]
    unsafe fn try_to_stage(
        &self,
        queue: &Arc<RawQueue>,
        whole: HostCopy,
        wait: HandleList<'_>,
    ) -> Option<Result<Option<Event>>> {
        let pace = self.rules?.pace(whole.target.size());
        let savings = &self.savings[whole.direction as usize];
        if pace.minds_stalls && lock(savings).ok()?.is_paused(Instant::now()) {
            return None;
        }
        let pieces = Pieces::of(whole, pace.chunk_size)?;
        let chunks = pieces.count.min(pace.chunks);
        let rings = (self.rings.get_or_init(|| Rings::of(&queue.context).ok())).as_ref()?;
        // A panic leaks the ring, as the driver may still be using it.
        let ring = ManuallyDrop::new(rings.take(
            queue,
            chunks.checked_mul(pieces.chunk_size)?,
            pace.pinned,
        )?);
        let mut stopwatch = (pace.minds_stalls).then(|| Stopwatch::start(pace.chunk_size));
        // SAFETY: the ring is this transfer's, and is reused or freed only once the queue is idle.
        let done = unsafe {
            let copying = Copying::new(pieces, ring.bytes().as_ptr().cast(), chunks, pace);
            Pipeline {
                queue,
                wait,
                pieces,
                chunks,
                copying,
                in_flight: VecDeque::new(),
                stopwatch: stopwatch.as_mut(),
            }
            .run()
        };
        if let Some(stopwatch) = stopwatch
            && let Ok(mut savings) = lock(savings)
        {
            savings.count(&stopwatch);
        }
        rings.give_back(
            ManuallyDrop::into_inner(ring),
            done.is_ok() || queue.wait_until_idle().is_ok(),
        );
        Some(done)
    }
}
