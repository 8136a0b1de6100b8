//! Blocking transfers that are copied through pinned chunks, large ones by several threads.
//!
//! All of a staged transfer happens where a plain one makes its single call, so the tracker takes
//! it for one command. Its pieces go to the same queue, each with that command's wait list. The
//! driver sees only the chunks, never the caller's memory.

mod copy;
mod lane;
mod options;

use std::mem::ManuallyDrop;
use std::ptr::NonNull;
use std::slice;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::sync::{Arc, Mutex, OnceLock};
use std::thread::{self, Scope};

use self::lane::{HostBytes, Job, Lane, PieceFn};
pub use self::options::Staging;
use self::options::{Plan, SMALL_READS_BEFORE_PINNING};
use super::copy::{HostCopy, Target};
use super::place::BufferAt;
use crate::safe::command::op::Direction;
use crate::safe::driver::call;
use crate::safe::error::Result;
use crate::safe::object::{EventArgs, RawQueue};
use crate::safe::resource::PinnedBlock;

/// A queue's means of staging.
pub(super) struct Stager {
    options: Staging,
    plan: OnceLock<Option<Plan>>,
    /// How many there have been, up to the number that makes pinning pay.
    small_reads: AtomicU32,
    /// Held for a whole transfer.
    chunks: Mutex<Option<PinnedBlock>>,
}

impl Stager {
    pub(super) fn new(options: Staging) -> Self {
        Self {
            options,
            plan: OnceLock::new(),
            small_reads: AtomicU32::new(0),
            chunks: Mutex::default(),
        }
    }

    /// Counts a small read, and tells whether there have been enough. A lost count does no harm.
    #[inline]
    fn count_small_read(&self) -> bool {
        let count = self.small_reads.load(Relaxed);
        if count < SMALL_READS_BEFORE_PINNING {
            self.small_reads.store(count + 1, Relaxed);
        }
        count >= SMALL_READS_BEFORE_PINNING
    }

    /// Makes the call, or stages it if that pays.
    ///
    /// # Safety
    ///
    /// As for `Sink::enqueue`.
    pub(super) unsafe fn enqueue(
        &self,
        queue: &Arc<RawQueue>,
        whole: HostCopy,
        events: EventArgs<'_>,
    ) -> Result<()> {
        if let (true, Target::Bytes(BufferAt(buffer, start), size)) = (whole.blocks, whole.target) {
            // SAFETY: the caller lends these bytes for the call, and mutably in a read.
            let host = unsafe {
                match whole.direction {
                    Direction::Read => {
                        HostBytes::Destination(slice::from_raw_parts_mut(whole.host, size))
                    }
                    Direction::Write => HostBytes::Source(slice::from_raw_parts(whole.host, size)),
                }
            };
            let fits = match self.options.is_small_read(&host) {
                true => self.count_small_read(),
                false => size >= self.options.smallest_transfer(),
            };
            let direction = whole.direction;
            let enqueue_piece = |offset, pinned: NonNull<[u8]>, events: EventArgs<'_>| {
                let target = Target::Bytes(BufferAt(buffer, start + offset), pinned.len());
                let (host, blocks) = (pinned.as_ptr().cast(), false);
                // SAFETY: the piece lies in the whole, and its pinned bytes are kept until it ends.
                unsafe {
                    HostCopy {
                        direction,
                        target,
                        host,
                        blocks,
                    }
                    .enqueue(queue, events)
                }
            };
            // SAFETY: the call blocks, so it has a place for its event.
            if fits && let Some(staged) = unsafe { self.stage(queue, host, events, &enqueue_piece) }
            {
                return staged;
            }
        }
        // SAFETY: the caller's promise.
        unsafe { whole.enqueue(queue, events) }
    }

    /// Does a whole transfer, in place of its blocking call with `events`. `None` means that nothing
    /// has been done, and the plain path must run.
    ///
    /// # Safety
    ///
    /// `events` are those of a command that wants an event. `enqueue_piece` transfers in the
    /// direction of `host`, and touches no host memory but the piece that it is given.
    unsafe fn stage(
        &self,
        queue: &Arc<RawQueue>,
        host: HostBytes<'_>,
        events: EventArgs<'_>,
        enqueue_piece: &PieceFn<'_>,
    ) -> Option<Result<()>> {
        let plan = self.plan.get_or_init(|| self.options.plan(&queue.device));
        let Plan {
            takes_large,
            threads,
            chunk_size,
        } = (*plan)?;
        let threads = match self.options.is_small_read(&host) {
            true => 1,
            false => takes_large.then_some(threads)?,
        };
        if PinnedBlock::any_holds(&queue.context, host.as_ptr().addr()) {
            return None;
        }
        let lane_size = 2 * chunk_size;
        let lanes = threads.min(host.len().div_ceil(lane_size));
        let mut held = self.chunks.try_lock().ok()?;
        let Some(block) = pin(queue, held.take(), lanes.checked_mul(lane_size)?) else {
            // Small reads cannot afford to try each time.
            self.small_reads.store(0, Relaxed);
            return None;
        };
        let first: NonNull<u8> = block.bytes().cast();
        // It leaks unless the driver is proved to be done with it.
        let block = ManuallyDrop::new(block);

        let job = Job::new(queue, host, chunk_size, events.wait, enqueue_piece);
        // SAFETY: each lane gets its own part of the block, which is kept or leaked below.
        let lane = |index| unsafe { Lane::new(&job, first.add(index * lane_size)) };
        thread::scope(|scope| {
            let mut all = (0..lanes).map(lane).collect();
            if start_others(scope, &mut all) || lanes == 1 {
                all.into_iter().for_each(Lane::run);
            }
        });
        let outcome = job.outcome();
        if !outcome.chunks_in_use || queue.wait_until_idle().is_ok() {
            *held = Some(ManuallyDrop::into_inner(block));
        }
        // With no thread to be had, there is neither an event nor a failure.
        let event = outcome.result.transpose()?;
        // Every piece has ended, so any one's event can stand for the command.
        // SAFETY: the event is alive, and the caller vouches for its place.
        Some(event.and_then(|event| unsafe {
            call!(queue.gate(), clRetainEvent(event.as_raw()))?;
            events.event.write(event.as_raw());
            Ok(())
        }))
    }
}

/// A block of at least `size` bytes: the one that is `held`, or a new one in its place.
fn pin(queue: &RawQueue, held: Option<PinnedBlock>, size: usize) -> Option<PinnedBlock> {
    held.filter(|block| block.bytes().len() >= size)
        .or_else(|| {
            PinnedBlock::new(queue, size)
                .inspect_err(|error| log::debug!("not staging a transfer: {error}"))
                .ok()
        })
}

/// Hands all lanes but the first to new threads, and tells whether any started. Each thread takes
/// half of what is left and does the same, as starting them one by one delays the last.
fn start_others<'s>(scope: &'s Scope<'s, '_>, lanes: &mut Vec<Lane<'s, '_>>) -> bool {
    let mut any_started = false;
    while lanes.len() > 1 {
        let mut half = lanes.split_off(lanes.len() / 2);
        let thread = thread::Builder::new().name("dyncl-staging".into());
        let started = thread.spawn_scoped(scope, move || {
            start_others(scope, &mut half);
            half.into_iter().for_each(Lane::run);
        });
        any_started |= started
            .inspect_err(|error| log::debug!("no thread for staging: {error}"))
            .is_ok();
    }
    any_started
}
