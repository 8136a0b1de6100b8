//! Which commands may still touch an allocation, so that conflicting ones run in call order.
//!
//! While an allocation stays on one in-order queue, that queue keeps the order and nothing is
//! recorded. When it moves, the new command waits for a marker on the old queue.

mod host;

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard};

use super::Stream;
use crate::safe::error::{Result, error};
use crate::safe::sync::lock;
use crate::safe::{Context, Event};

/// How a command touches an allocation.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Mode {
    Read,
    Write,
    MapRead,
    MapWrite,
    UnmapRead,
    UnmapWrite,
}

impl Mode {
    #[inline]
    fn writes(self) -> bool {
        matches!(self, Self::Write | Self::MapWrite | Self::UnmapWrite)
    }
}

/// One allocation that a command touches.
#[derive(Clone, Copy)]
pub(crate) struct Use<'a> {
    pub(crate) tracker: &'a Tracker,
    pub(crate) mode: Mode,
}

impl Use<'_> {
    /// Whether `stream` can take the command with nothing to check, wait for or record.
    ///
    /// This takes no lock. A home exists only for an allocation with a single owner, so a write,
    /// which borrows that owner mutably, is never concurrent with another use.
    #[inline]
    pub(crate) fn is_at_home(self, stream: &Stream) -> bool {
        let home = match self.mode {
            Mode::Read => &self.tracker.read_home,
            Mode::Write => &self.tracker.write_home,
            _ => return false,
        };
        home.load(Ordering::Acquire) == stream.id
    }
}

/// The state that an allocation shares with its views.
pub(crate) struct Tracker {
    pub(crate) context: Context,
    /// The stream on which a read needs no bookkeeping, or [`NOWHERE`].
    read_home: AtomicU64,
    /// The same for a write.
    write_home: AtomicU64,
    state: Mutex<State>,
}

const NOWHERE: u64 = 0;

#[derive(Default)]
struct State {
    writer: Option<Work>,
    /// The reads since the last write, one entry for each stream.
    readers: Vec<Work>,
    read_maps: usize,
    write_mapped: bool,
    /// It has more than one owner, so borrowing no longer keeps threads apart.
    aliased: bool,
    /// The other streams that the record has named. They matter once a command has failed.
    former: Vec<Arc<Stream>>,
}

impl State {
    /// Keeps the streams whose work a write on `next` is about to replace in the record.
    fn note_former_streams(&mut self, next: &Stream) {
        for Work { stream, .. } in self.writer.iter().chain(&self.readers) {
            if stream.id != next.id && !self.former.iter().any(|old| old.id == stream.id) {
                self.former.push(Arc::clone(stream));
            }
        }
        self.former.retain(|old| !old.is_closed());
    }
}

/// Commands that may still be running.
struct Work {
    stream: Arc<Stream>,
    /// The one command, or `None` for all that the stream has been given.
    event: Option<Event>,
}

impl Work {
    /// Whether `stream` runs a new command after this work, unasked.
    fn precedes(&self, stream: &Stream) -> bool {
        self.stream.id == stream.id && stream.in_order
    }

    /// An event to wait for, unless the work is known to have ended.
    fn end(&mut self) -> Result<Option<Event>> {
        match &self.event {
            _ if self.stream.is_closed() => Ok(None),
            // A failure is reported to one later command, and must not spoil the memory for good.
            Some(event) if event.status()?.error_code().is_some() => Ok(self.event.take()),
            Some(event) => Ok(Some(event.clone())),
            None => self.stream.marker().map(Some),
        }
    }
}

impl Tracker {
    pub(crate) fn new(context: &Context) -> Self {
        Self {
            context: context.clone(),
            read_home: AtomicU64::new(NOWHERE),
            write_home: AtomicU64::new(NOWHERE),
            state: Mutex::default(),
        }
    }

    /// Notes that the allocation gets a second owner. The first must be borrowed mutably.
    pub(crate) fn alias(&self) {
        let mut locked = self.lock();
        locked.state.aliased = true;
        locked.set_homes(NOWHERE, NOWHERE);
    }

    /// Runs `work` while no other owner of the allocation is enqueuing a command on it.
    pub(crate) fn between_commands<R>(&self, work: impl FnOnce() -> R) -> R {
        let _locked = self.lock();
        work()
    }

    /// Hands the record to a new single owner, unless a forgotten guard has left the memory mapped.
    pub(crate) fn take_for_reuse(&mut self) -> Option<Self> {
        let mut locked = self.lock();
        if locked.state.write_mapped || locked.state.read_maps > 0 {
            return None;
        }
        locked.state.aliased = false;
        drop(locked);
        let blank = Self::new(&self.context);
        Some(std::mem::replace(self, blank))
    }

    pub(super) fn lock(&self) -> Locked<'_> {
        Locked {
            tracker: self,
            state: lock(&self.state),
        }
    }
}

/// A tracker, held from deciding what a command waits for until that command is recorded.
pub(super) struct Locked<'a> {
    tracker: &'a Tracker,
    state: MutexGuard<'a, State>,
}

impl Locked<'_> {
    /// Refuses a use that would change or race with what a map guard lends (§5.5.4).
    pub(super) fn check_maps(&self, mode: Mode) -> Result<()> {
        let State {
            read_maps,
            write_mapped,
            ..
        } = *self.state;
        let purpose = match mode {
            Mode::UnmapRead | Mode::UnmapWrite => return Ok(()),
            _ if write_mapped => "writing",
            _ if read_maps > 0 && mode.writes() => "reading",
            _ => return Ok(()),
        };
        Err(error!(
            Mapped,
            "the memory, or a part of its allocation, is still mapped for {purpose}; \
             drop the map guard first"
        ))
    }

    /// Adds the events that a command on `stream` must wait for.
    pub(super) fn conflicts(
        &mut self,
        stream: &Stream,
        mode: Mode,
        events: &mut Vec<Event>,
    ) -> Result<()> {
        let State {
            writer, readers, ..
        } = &mut *self.state;
        // An earlier read on this stream has already waited for the writer, but not for a read at
        // home that came later, from a thread that had just seen the home.
        let writer = writer
            .as_mut()
            .filter(|_| mode.writes() || !readers.iter().any(|read| read.precedes(stream)));
        let readers = readers.iter_mut().filter(|_| mode.writes());
        for work in writer
            .into_iter()
            .chain(readers)
            .filter(|work| !work.precedes(stream))
        {
            events.extend(work.end()?);
        }
        Ok(())
    }

    /// Notes a command that was enqueued. Without its `event`, the whole stream stands for it.
    pub(super) fn record(&mut self, stream: &Arc<Stream>, mode: Mode, event: Option<&Event>) {
        let state = &mut *self.state;
        let work = Work {
            stream: Arc::clone(stream),
            event: event.cloned(),
        };
        if mode.writes() {
            state.note_former_streams(stream);
        }
        state
            .readers
            .retain(|read| !mode.writes() && !read.stream.is_closed());
        if mode.writes() {
            state.writer = Some(work);
        } else if let Some(read) = state
            .readers
            .iter_mut()
            .find(|read| read.stream.id == stream.id)
        {
            read.event = None;
        } else {
            state.readers.push(work);
        }
        match mode {
            Mode::Read | Mode::Write => {}
            Mode::MapRead => state.read_maps += 1,
            Mode::UnmapRead => state.read_maps -= 1,
            Mode::MapWrite => state.write_mapped = true,
            Mode::UnmapWrite => state.write_mapped = false,
        }

        // Commands at home go unrecorded, so the record must be the whole stream.
        let is_plain = event.is_none()
            && stream.in_order
            && !state.aliased
            && !state.write_mapped
            && state.read_maps == 0;
        let read_home = if is_plain && !stream.is_tracing() {
            stream.id
        } else {
            NOWHERE
        };
        // Later writes go unrecorded, so this stream must be the only one on record.
        let write_home = if mode.writes() { read_home } else { NOWHERE };
        self.set_homes(read_home, write_home);
    }

    fn set_homes(&self, read: u64, write: u64) {
        self.tracker.read_home.store(read, Ordering::Release);
        self.tracker.write_home.store(write, Ordering::Release);
    }
}
