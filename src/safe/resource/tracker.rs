//! Which commands may still touch an allocation, so that conflicting ones run in call order.
//!
//! # Invariants
//!
//! 1. The record has an entry for the last write, and one for each queue that has read since. An
//!    entry is either one command's event, or a *whole queue*: every command enqueued there so far.
//! 2. A command collects the entries that it conflicts with, is enqueued and is recorded, all under
//!    one lock. So it is one step in the order, however many driver calls it takes.
//! 3. A *fast queue* is an in-order queue that may take a command without locking or recording. Its
//!    entry is the whole queue, which covers those unrecorded commands too. An allocation has a
//!    fast queue only while it has a single owner, and is neither mapped nor released to another
//!    API. It has a fast queue for writes only while no other queue is in the record.
//! 4. With a single owner, a write borrows that owner mutably, so no other thread can enqueue a use
//!    at the same time. But reads can race with each other:
//!
//!    ```text
//!    thread 1:  sees that A is fast ............................ reads on A, unrecorded
//!    thread 2:                       reads on B, after a marker on A
//!    ```
//!
//!    So a read never removes a queue from the record, and a write waits for every entry again,
//!    even if an earlier read on its own queue has waited for that entry.
//! 5. A *shared write* is a kernel argument that is passed as `&` to a parameter that may be
//!    writable. It is ordered as a write, but borrows as a read does, so it too can race with an
//!    unrecorded use on another thread. The whole queues whose entries it replaces stay in the
//!    record as *overtaken*. Only the next exclusive write waits for them.
//!
//! # The order of all locks
//!
//! A thread takes locks in the order of this list, and several trackers in the order of their
//! addresses.
//!
//! 0. The list of borrowed queues, then that of borrowed contexts
//! 1. A queue's abandoned transfers; the readers of one mapping of shared virtual memory; a pool's shelf
//! 2. An allocation's `SubBuffers`
//! 3. [`Tracker`]s
//! 4. A queue's background transfers, then its health or one transfer's progress; a context's
//!    rings; staging's `Savings`; a trace's recording; the batches of `dropped.rs`
//! 5. A [`TrackedQueue`], then a `KeptEvent`
//! 6. A `RawQueue`'s user events
//! 7. The lists of a context, of a program, of pinned blocks, of platforms, of devices and of
//!    queues; then an object's cached query results
//! 8. A platform's extension tables, then the enumeration of `raw`, or the lock that serialises
//!    calls into a driver
//! 9. The pool of threads; the event thread's inbox, which a driver's callback takes

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard};

use super::claim::{Claim, still_mapped};
use super::tracked_queue::{KeptEvent, TrackedQueue};
use crate::safe::driver::lock;
use crate::safe::error::Result;
use crate::safe::object::has_ended;
use crate::safe::{Context, Event};

/// How a command touches an allocation.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Mode {
    Read,
    /// A kernel argument passed as `&`, to a parameter that may be writable (invariant 5).
    SharedWrite,
    Write,
    MapRead,
    MapWrite,
    UnmapRead,
    UnmapWrite,
    /// For a tracker that stands for a kernel, not for memory. The launch waits for that kernel's
    /// last launch alone.
    Launch,
    /// Acquires the memory from another API.
    #[cfg(feature = "sharing")]
    Acquire,
    /// Releases the memory to that API.
    #[cfg(feature = "sharing")]
    Release,
}

impl Mode {
    #[inline]
    pub(crate) fn writes(self) -> bool {
        !matches!(self, Self::Read | Self::MapRead | Self::UnmapRead)
    }
}

/// One allocation that a command touches.
#[derive(Clone, Copy)]
pub(crate) struct Use<'a> {
    pub(crate) tracker: &'a Tracker,
    pub(crate) mode: Mode,
}

impl Use<'_> {
    /// Whether the queue with this id is the allocation's fast queue for this mode (invariant 3).
    #[inline]
    pub(crate) fn is_fast_on(self, queue: u64) -> bool {
        let fast = self.tracker.fast_queues.get(self.mode as usize);
        fast.is_some_and(|fast| fast.load(Ordering::Acquire) == queue)
    }
}

/// The state that an allocation shares with its views.
pub(crate) struct Tracker {
    pub(crate) context: Context,
    /// The id of the fast queue, or [`NO_QUEUE`], for each of the first three [`Mode`]s.
    fast_queues: [AtomicU64; 3],
    record: Mutex<Record>,
}

const NO_QUEUE: u64 = 0;

#[derive(Default)]
pub(super) struct Record {
    pub(super) writer: Option<Entry>,
    /// The reads since the last write, one entry for each queue.
    pub(super) readers: Vec<Entry>,
    /// Whole queues that a shared write has replaced (invariant 5).
    pub(super) overtaken: Vec<Entry>,
    read_maps: usize,
    write_maps: usize,
    /// The bytes that each map guard lends, which stop conflicting maps. The two counts above stop
    /// other commands.
    claims: Vec<Claim>,
    /// The allocation has had more than one owner, so Rust's borrows no longer stop two threads
    /// from using it at once.
    aliased: bool,
    /// The allocation is borrowed from a plug-in's host, so all its commands must be ordered by the
    /// driver (rule B1 of `command/README.md`).
    pub(super) is_lent: bool,
    /// Set if another API uses it too.
    #[cfg(feature = "sharing")]
    pub(super) sharing: Option<super::sharing::Sharing>,
    /// Other queues whose entries have been replaced. After a failed command, their work may still
    /// be running.
    pub(super) former: Vec<Arc<TrackedQueue>>,
}

impl Record {
    pub(super) fn entries(&self) -> impl Iterator<Item = &Entry> {
        self.writer
            .iter()
            .chain(&self.readers)
            .chain(&self.overtaken)
    }

    /// The entries that a use in `mode` must follow, the last write first.
    pub(super) fn conflicting(&mut self, mode: Mode) -> impl Iterator<Item = &mut Entry> {
        let readers = self.readers.iter_mut().filter(move |_| mode.writes());
        let is_exclusive = mode.writes() && mode != Mode::SharedWrite;
        let overtaken = self.overtaken.iter_mut().filter(move |_| is_exclusive);
        self.writer.iter_mut().chain(readers).chain(overtaken)
    }

    /// Keeps an older entry among the readers, without letting it replace a newer one.
    pub(super) fn keep_as_reader(&mut self, old: Entry) {
        if !self.readers.iter().any(|read| read.precedes(&old.queue)) {
            self.add_reader(old);
        }
    }

    fn add_reader(&mut self, new: Entry) {
        match (self.readers.iter_mut()).find(|read| read.queue.id == new.queue.id) {
            // On an in-order queue, the newer event stands for both.
            Some(read) => read.event = new.event.filter(|_| new.queue.in_order),
            None => {
                self.readers.retain(|read| !read.queue.is_closed());
                self.readers.push(new);
            }
        }
    }

    /// Makes `new` the last write. That command waits for the entries that it replaces.
    fn set_writer(&mut self, new: Entry, mode: Mode) {
        while let Some(old) = self.writer.take().or_else(|| self.readers.pop()) {
            let id = old.queue.id;
            if id != new.queue.id && !self.former.iter().any(|known| known.id == id) {
                self.former.retain(|known| !known.is_closed());
                self.former.push(Arc::clone(&old.queue));
            }
            if mode == Mode::SharedWrite
                && old.is_in_order_queue()
                && !self.overtaken.iter().any(|known| known.queue.id == id)
            {
                self.overtaken.retain(|known| !known.queue.is_closed());
                self.overtaken.push(old);
            }
        }
        let is_covered = |old: &Entry| old.queue.id == new.queue.id && new.is_in_order_queue();
        self.overtaken
            .retain(|old| mode == Mode::SharedWrite && !is_covered(old));
        self.writer = Some(new);
    }
}

/// Commands that may still be running.
pub(super) struct Entry {
    pub(super) queue: Arc<TrackedQueue>,
    /// The command's event, or `None` for the whole queue.
    event: Option<Arc<KeptEvent>>,
}

impl Entry {
    /// Whether the entry is a whole in-order queue, which may be, or have been, a fast queue.
    fn is_in_order_queue(&self) -> bool {
        self.event.is_none() && self.queue.in_order
    }

    /// Whether a new command on `queue` runs after this entry's commands without a wait list.
    pub(super) fn precedes(&self, queue: &TrackedQueue) -> bool {
        self.queue.id == queue.id && queue.in_order
    }

    /// An event that ends with the entry's commands, for a wait whose result the app never sees.
    /// Unlike [`Entry::end`], it keeps a failed event in the entry, so that a later command reports it.
    #[inline]
    pub(super) fn end_unreported(&self) -> Result<Option<Event>> {
        match &self.event {
            Some(kept) => Ok(lock(kept)?.clone()),
            None => self.queue.raw()?.map(|queue| queue.marker()).transpose(),
        }
    }

    /// An event to wait for, unless the commands are known to have ended.
    pub(super) fn end(&mut self) -> Result<Option<Event>> {
        let Some(queue) = self.queue.raw()? else {
            return Ok(None);
        };
        // After a failed command the queue is suspect: it may fail every later one, a marker too. A
        // queue that waited for that marker would fail as well, and no queue could reach the data. So
        // the host waits until the queue is idle instead. This is rule F3 of `command/README.md`.
        let is_idle = queue.health.is_suspect() && !queue.waits_for_user_event();
        if is_idle {
            let finished = queue.finish();
            if !has_ended(&finished) || finished.is_err() && queue.health.report() {
                finished?;
            }
        }
        let Some(kept) = &self.event else {
            return (!is_idle).then(|| queue.marker()).transpose();
        };
        let event = lock(kept)?.clone();
        // Report a failure to one later command only, so that the memory can be used again.
        if let Some(event) = &event
            && event.status()?.error_code().is_some()
        {
            self.event = None;
        }
        Ok(event)
    }
}

impl Tracker {
    pub(crate) fn new(context: &Context) -> Self {
        Self {
            context: context.clone(),
            fast_queues: [const { AtomicU64::new(NO_QUEUE) }; 3],
            record: Mutex::default(),
        }
    }

    /// Notes that the allocation gets a second owner. The first owner must be borrowed mutably.
    pub(super) fn alias(&self) {
        if let Ok(mut locked) = self.lock() {
            locked.record.aliased = true;
            locked.leave_fast_path();
        }
    }

    /// Runs `work`, unless another owner of the allocation is enqueuing a command on it.
    pub(super) fn if_between_commands(&self, work: &mut dyn FnMut()) {
        if let Ok(_record) = self.record.try_lock() {
            work();
        }
    }

    /// Moves the record into a tracker for a new single owner. Returns `None` if a forgotten map
    /// guard has left the memory mapped.
    pub(super) fn take_for_reuse(&mut self) -> Option<Self> {
        let mut locked = self.lock().ok()?;
        locked.check(Mode::Write).ok()?;
        locked.record.aliased = false;
        drop(locked);
        let blank = Self::new(&self.context);
        Some(std::mem::replace(self, blank))
    }

    /// Claims bytes before they are mapped. The claim lasts until [`Tracker::give_up`], after the
    /// unmap.
    #[inline]
    pub(crate) fn claim(&self, claim: &Claim) -> Result<()> {
        claim.add_to(&mut self.lock()?.record.claims)
    }

    #[inline]
    pub(crate) fn give_up(&self, claim: &Claim) -> Result<()> {
        let claims = &mut self.lock()?.record.claims;
        let place = claims.iter().position(|other| other == claim);
        place.map(|place| claims.swap_remove(place));
        Ok(())
    }

    pub(crate) fn lock(&self) -> Result<Locked<'_>> {
        Ok(Locked {
            tracker: self,
            record: lock(&self.record)?,
        })
    }
}

/// A locked tracker. It is held from choosing a command's wait list until that command is recorded.
pub(crate) struct Locked<'a> {
    tracker: &'a Tracker,
    pub(super) record: MutexGuard<'a, Record>,
}

impl Locked<'_> {
    /// Refuses a use that would change or race with what a map guard lends (§5.5.4).
    pub(crate) fn check(&self, mode: Mode) -> Result<()> {
        #[cfg(feature = "sharing")]
        if let Some(sharing) = &self.record.sharing {
            sharing.check(mode == Mode::Acquire)?;
        }
        let purpose = match mode {
            Mode::MapRead | Mode::MapWrite | Mode::UnmapRead | Mode::UnmapWrite => return Ok(()),
            _ if self.record.write_maps > 0 => "writing",
            // The launch's caller promises that it only reads.
            Mode::SharedWrite => return Ok(()),
            _ if self.record.read_maps > 0 && mode.writes() => "reading",
            _ => return Ok(()),
        };
        Err(still_mapped(purpose))
    }

    pub(crate) fn is_lent(&self) -> bool {
        self.record.is_lent
    }

    /// Adds the events that a command on `queue` must wait for.
    pub(crate) fn conflicts(
        &mut self,
        queue: &TrackedQueue,
        mode: Mode,
        events: &mut Vec<Event>,
    ) -> Result<()> {
        // A read need not wait if an earlier read on this in-order queue has waited for the writer.
        // A write must still wait (invariant 4).
        if !mode.writes() && self.record.readers.iter().any(|read| read.precedes(queue)) {
            return Ok(());
        }
        for entry in self.record.conflicting(mode) {
            if !entry.precedes(queue) {
                events.extend(entry.end()?);
            }
        }
        Ok(())
    }

    /// Records a command that was enqueued. Without an `event`, its entry is the whole queue.
    pub(crate) fn record(&mut self, queue: &Arc<TrackedQueue>, mode: Mode, event: Option<&Event>) {
        let record = &mut *self.record;
        let entry = Entry {
            queue: Arc::clone(queue),
            event: event.map(|event| queue.keep(event)),
        };
        let can_be_fast = entry.is_in_order_queue();
        match mode.writes() {
            true => record.set_writer(entry, mode),
            false => record.add_reader(entry),
        }
        match mode {
            Mode::Read | Mode::SharedWrite | Mode::Write | Mode::Launch => {}
            Mode::MapRead => record.read_maps += 1,
            Mode::UnmapRead => record.read_maps -= 1,
            Mode::MapWrite => record.write_maps += 1,
            Mode::UnmapWrite => record.write_maps -= 1,
            #[cfg(feature = "sharing")]
            Mode::Acquire | Mode::Release => {
                if let Some(sharing) = &mut record.sharing {
                    sharing.is_acquired = mode == Mode::Acquire;
                }
                if mode == Mode::Release {
                    return self.leave_fast_path();
                }
            }
        }

        let is_shared = record.aliased || record.write_maps > 0 || record.read_maps > 0;
        let is_alone = mode.writes() && record.overtaken.is_empty();
        let modes = [true, mode.writes(), is_alone];
        for (fast, is_fast) in self.tracker.fast_queues.iter().zip(modes) {
            let is_fast = is_fast && can_be_fast && !is_shared;
            fast.store(if is_fast { queue.id } else { NO_QUEUE }, Ordering::Release);
        }
    }

    /// Makes the next command take the lock, whatever its queue.
    pub(super) fn leave_fast_path(&self) {
        for fast in &self.tracker.fast_queues {
            fast.store(NO_QUEUE, Ordering::Release);
        }
    }
}
