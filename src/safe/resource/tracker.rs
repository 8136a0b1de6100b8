//! Which commands may still touch an allocation, so that conflicting ones run in call order.
//!
//! # Invariants
//!
//! 1. The record names the last write, and each queue that has read since. An entry is one command's
//!    event, or else stands for all that its queue has been given.
//! 2. A command waits for the entries that it conflicts with, and is recorded, under one lock. So one
//!    call is one step in the order, however many parts it has.
//! 3. A *fast queue* is an in-order queue that may take a command with no lock and no record. Its
//!    entry stands for the whole queue, and so covers those commands too. There is one only while the
//!    allocation has a single owner and is neither mapped nor released to another API, and one for
//!    writes only while no other queue is on record.
//! 4. With a single owner, a write borrows it mutably and so meets no other use. Reads do meet:
//!
//!    ```text
//!    thread 1:  sees that A is fast ............................ reads on A, unrecorded
//!    thread 2:                       reads on B, after a marker on A
//!    ```
//!
//!    So a read never takes a queue off the record, and a write waits for every entry afresh.
//! 5. A *shared write* is ordered as a write, but borrows as a read does, so it too can meet an
//!    unrecorded use on another thread. The queues that it replaces stay on record as *overtaken*,
//!    for the next write alone to wait for.
//!
//! # The order of all locks
//!
//! A thread takes them from the top down, and several trackers by address.
//!
//! 0. The list of borrowed queues, then that of borrowed contexts
//! 1. A queue's abandoned transfers; the readers of one mapping of shared virtual memory; a pool's shelf
//! 2. An allocation's `SubBuffers`
//! 3. [`Tracker`]s
//! 4. A queue's background transfers, then its health or the progress of one; a context's rings; staging's
//!    savings; a recording; the dropped memory that is busy
//! 5. A [`TrackedQueue`], then a `KeptEvent`
//! 6. A `RawQueue`'s user events
//! 7. The lists of a context, of a program, of pinned blocks, of platforms, of devices and of queues; then an object's answers
//! 8. A platform's extension tables, then the enumeration of `raw`, or the turn to call a driver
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
    /// A kernel is lent it by `&`, through a parameter that would let it write (invariant 5).
    SharedWrite,
    Write,
    MapRead,
    MapWrite,
    UnmapRead,
    UnmapWrite,
    /// Runs the kernel that the tracker stands for, behind that kernel's last launch and no more.
    Launch,
    /// Takes it from another API.
    #[cfg(feature = "sharing")]
    Acquire,
    /// Gives it back to that API.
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
    /// Whether the queue with this id is the fast queue for it (invariant 3).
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
    /// What the guards lend, which keeps maps apart. The counts keep other commands away.
    claims: Vec<Claim>,
    /// It has more than one owner, so borrowing no longer keeps threads apart.
    aliased: bool,
    /// A host has lent it, and gets it back in the driver's own order.
    pub(super) is_lent: bool,
    /// Set if another API uses it too.
    #[cfg(feature = "sharing")]
    pub(super) sharing: Option<super::sharing::Sharing>,
    /// The other queues that the record has named. They matter once a command has failed.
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

    /// Makes `new` the last write, which has waited for the entries that it replaces.
    fn set_writer(&mut self, new: Entry, mode: Mode) {
        let replaced = self.writer.take().into_iter().chain(self.readers.drain(..));
        for old in replaced {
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
    /// The one command, or `None` for all that the queue has been given.
    event: Option<Arc<KeptEvent>>,
}

impl Entry {
    /// Whether it stands for a whole in-order queue, which may be or have been a fast one.
    fn is_in_order_queue(&self) -> bool {
        self.event.is_none() && self.queue.in_order
    }

    /// Whether `queue` runs a new command after these, unasked.
    pub(super) fn precedes(&self, queue: &TrackedQueue) -> bool {
        self.queue.id == queue.id && queue.in_order
    }

    /// As [`Entry::end`], for a wait that tells the app nothing, and so must leave a failure on record.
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
        // Rule F3 of `command/README.md`: waiting for a queue that fails everything would spread
        // that, and strand the data.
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
        // A failure is reported to one later command, and must not spoil the memory for good.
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

    /// Notes that the allocation gets a second owner. The first must be borrowed mutably.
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

    /// Hands the record to a new single owner, unless a forgotten guard has left the memory mapped.
    pub(super) fn take_for_reuse(&mut self) -> Option<Self> {
        let mut locked = self.lock().ok()?;
        locked.check(Mode::Write).ok()?;
        locked.record.aliased = false;
        drop(locked);
        let blank = Self::new(&self.context);
        Some(std::mem::replace(self, blank))
    }

    /// Comes before a map, and lasts until [`Tracker::give_up`] after its unmap.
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

/// A tracker, held from deciding what a command waits for until that command is recorded.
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
        // An earlier read on this queue has waited for the writer. For a write, see invariant 4.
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

    /// Notes a command that was enqueued. Without its `event`, the whole queue stands for it.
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
