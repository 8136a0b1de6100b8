//! The one thread that runs callbacks and wakers, which keeps the app's code off the drivers' threads.
//!
//! A driver's callback only posts here. Some drivers never call back, and one must not be asked to,
//! so the thread also polls, each watch at its own pace.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use super::threads::start_thread;
use crate::safe::driver::{lock, unique_id};
use crate::safe::error::{Result, catch_panic};

const QUICKEST_POLL: Duration = Duration::from_micros(50);
const SLOWEST_POLL: Duration = Duration::from_millis(20);
/// With very many watches, the slowest pause is this long for each, which bounds the work.
const PAUSE_FOR_EACH: Duration = Duration::from_micros(20);
/// Messages past this many unlogged ones are dropped, so that a flood cannot fill memory.
const MAX_MESSAGES: usize = 1024;

/// Something to do once a condition holds.
pub(super) trait Watch: Send {
    fn is_ready(&mut self) -> bool;
    fn run(self: Box<Self>);
}

/// A watch's place in the inbox, and a number that tells it from others who have had that place.
#[derive(Clone, Copy, Debug)]
pub(super) struct WatchId {
    pub(super) place: usize,
    serial: u64,
}

/// Never locked across a call into a driver or the app, so a callback can always take it.
static INBOX: Mutex<Inbox> = Mutex::new(Inbox {
    started: false,
    places: Vec::new(),
    vacant: Vec::new(),
    polls: BinaryHeap::new(),
    nudges: Vec::new(),
    messages: Vec::new(),
});
static POSTED: Condvar = Condvar::new();

struct Inbox {
    started: bool,
    places: Vec<Place>,
    vacant: Vec<usize>,
    /// When to look at which place next, with the serial number that it had.
    polls: BinaryHeap<Reverse<(Instant, usize, u64)>>,
    nudges: Vec<usize>,
    messages: Vec<String>,
}

struct Place {
    /// 0 if it is vacant.
    serial: u64,
    since: Instant,
    /// `None` while the thread looks at it.
    watch: Option<Box<dyn Watch>>,
}

/// The pause before the next look at a command that has been waited for `since` then.
pub(super) fn pause(since: Instant, slowest: Duration) -> Duration {
    (since.elapsed() / 8).min(slowest).max(QUICKEST_POLL)
}

/// Has the thread run `watch` when it is ready.
#[inline]
pub(super) fn watch(watch: Box<dyn Watch>) -> Result<WatchId> {
    let mut inbox = lock(&INBOX)?;
    inbox.start_thread()?;
    let (serial, since) = (unique_id(), Instant::now());
    let (entry, end) = (
        Place {
            serial,
            since,
            watch: Some(watch),
        },
        inbox.places.len(),
    );
    let place = inbox.vacant.pop().unwrap_or(end);
    match inbox.places.get_mut(place) {
        Some(vacant) => *vacant = entry,
        None => inbox.places.push(entry),
    }
    inbox.polls.push(Reverse((since, place, serial)));
    POSTED.notify_one();
    Ok(WatchId { place, serial })
}

/// Drops a watch, unless it has run.
pub(super) fn cancel(id: WatchId) {
    let _watch = lock(&INBOX).map(|mut inbox| inbox.vacate(id));
}

/// Has the thread look at the watch in this place now. If that is another by now, no harm is done.
pub(super) fn nudge(place: usize) {
    if let Ok(mut inbox) = lock(&INBOX) {
        inbox.nudges.push(place);
        POSTED.notify_one();
    }
}

/// Has the thread log a driver's message. Without a thread there is nowhere to log it from.
pub(super) fn log_message(message: String) {
    if let Ok(mut inbox) = lock(&INBOX)
        && inbox.start_thread().is_ok()
        && inbox.messages.len() < MAX_MESSAGES
    {
        inbox.messages.push(message);
        POSTED.notify_one();
    }
}

impl Inbox {
    fn start_thread(&mut self) -> Result<()> {
        if !self.started {
            start_thread("dyncl-events", serve)?;
            self.started = true;
        }
        Ok(())
    }

    fn place(&mut self, id: WatchId) -> Option<&mut Place> {
        (self.places.get_mut(id.place)).filter(|place| place.serial == id.serial && id.serial != 0)
    }

    fn vacate(&mut self, id: WatchId) -> Option<Box<dyn Watch>> {
        let place = self.place(id)?;
        place.serial = 0;
        let watch = place.watch.take();
        self.vacant.push(id.place);
        watch
    }

    /// The next watch to look at and whether its poll is due, or else the time until one is.
    fn next(&mut self) -> Result<(WatchId, bool), Option<Duration>> {
        if let Some(place) = self.nudges.pop() {
            let serial = self.places.get(place).map_or(0, |place| place.serial);
            return Ok((WatchId { place, serial }, false));
        }
        let &Reverse((due, place, serial)) = self.polls.peek().ok_or(None)?;
        let (id, left) = (
            WatchId { place, serial },
            due.saturating_duration_since(Instant::now()),
        );
        if !left.is_zero() && self.place(id).is_some() {
            return Err(Some(left));
        }
        self.polls.pop();
        Ok((id, true))
    }
}

fn serve() -> Result<()> {
    loop {
        let mut inbox = lock(&INBOX)?;
        if !inbox.messages.is_empty() {
            let messages = std::mem::take(&mut inbox.messages);
            drop(inbox);
            for message in messages {
                catch_panic(&mut || log::warn!(target: "dyncl::driver", "{message}"));
            }
            continue;
        }
        match inbox.next() {
            Ok((id, is_poll)) => {
                let watch = inbox.place(id).and_then(|place| place.watch.take());
                drop(inbox);
                watch.map_or(Ok(()), |watch| look_at(id, watch, is_poll))?;
            }
            Err(patience) => sleep(inbox, patience),
        }
    }
}

fn look_at(id: WatchId, mut watch: Box<dyn Watch>, is_poll: bool) -> Result<()> {
    let mut is_ready = false;
    catch_panic(&mut || is_ready = watch.is_ready());
    let (mut inbox, mut watch) = (lock(&INBOX)?, Some(watch));
    let count = u32::try_from(inbox.polls.len()).unwrap_or(u32::MAX);
    if is_ready {
        inbox.vacate(id);
    } else if let Some(place) = inbox.place(id) {
        place.watch = watch.take();
        let due = Instant::now() + pause(place.since, SLOWEST_POLL.max(PAUSE_FOR_EACH * count));
        if is_poll {
            inbox.polls.push(Reverse((due, id.place, id.serial)));
        }
    }
    drop(inbox);
    catch_panic(&mut || watch.take().filter(|_| is_ready).map_or((), Watch::run));
    Ok(())
}

/// Waits for mail, for ever if there is no `patience` to run out.
fn sleep(inbox: MutexGuard<'_, Inbox>, patience: Option<Duration>) {
    match patience {
        // A timed wait on a condition variable lasts up to a 15.6 ms tick there. A sleep does not.
        Some(time) if cfg!(windows) => {
            drop(inbox);
            thread::sleep(time.min(Duration::from_millis(1)));
        }
        Some(time) => drop(POSTED.wait_timeout(inbox, time)),
        None => drop(POSTED.wait(inbox).unwrap_or_else(PoisonError::into_inner)),
    }
}
