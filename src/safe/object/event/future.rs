//! Awaiting a command.

use std::pin::Pin;
use std::sync::{Arc, Mutex};
use std::task::{Context, Poll, Waker};
use std::time::Instant;
use std::{mem, thread};

use super::notify::IN_CALLBACK;
use super::{BRIEF, Event, LONGEST_SLEEP};
use crate::safe::driver::lock;
use crate::safe::error::Result;
use crate::safe::object::event_thread::{self, WatchId, pause};

/// Awaits an [`Event`], on any executor. Dropping it does not affect the command.
///
/// For its first 50 µs, the future asks the executor to poll it again at once. For a short command
/// that is quicker than being woken by another thread, and other tasks can still run. After that,
/// the future sleeps until it is woken, and costs the executor nothing.
#[derive(Debug)]
#[must_use = "a future does nothing unless it is awaited"]
pub struct EventFuture {
    event: Event,
    first_polled: Option<Instant>,
    /// Shared with the event thread, once that has been asked to watch.
    watched: Option<(WatchId, Arc<Mutex<Progress>>)>,
}

#[derive(Debug)]
enum Progress {
    Waiting(Waker),
    Ended(Result<()>),
}

impl EventFuture {
    #[inline]
    fn look(&mut self, waker: &Waker) -> Result<Poll<()>> {
        if self.first_polled.is_none() {
            self.event.flush()?;
        }
        if let Some(outcome) = self.event.outcome() {
            return self.event.report(outcome).map(Poll::Ready);
        }
        let since = *self.first_polled.get_or_insert_with(Instant::now);
        if IN_CALLBACK.get() {
            // The event thread is the one that blocks on this, so it cannot watch too.
            thread::sleep(pause(since, LONGEST_SLEEP));
            waker.wake_by_ref();
        } else if since.elapsed() < BRIEF && !self.event.is_host_work() {
            waker.wake_by_ref();
        } else {
            self.watch(waker)?;
        }
        Ok(Poll::Pending)
    }

    #[inline]
    fn watch(&mut self, waker: &Waker) -> Result<()> {
        let progress = Arc::new(Mutex::new(Progress::Waiting(waker.clone())));
        let shared = Arc::clone(&progress);
        let id = self.event.watch(Box::new(move |outcome| {
            let ended = Progress::Ended(outcome);
            let before = lock(&shared).map(|mut progress| mem::replace(&mut *progress, ended));
            if let Ok(Progress::Waiting(waker)) = before {
                waker.wake();
            }
        }))?;
        self.watched = Some((id, progress));
        Ok(())
    }
}

impl Future for EventFuture {
    type Output = Result<()>;

    #[inline]
    fn poll(mut self: Pin<&mut Self>, task: &mut Context<'_>) -> Poll<Result<()>> {
        let Some((_, progress)) = self.watched.as_ref().filter(|_| !IN_CALLBACK.get()) else {
            return self.look(task.waker())?.map(Ok);
        };
        match &mut *lock(progress)? {
            Progress::Ended(outcome) => Poll::Ready(outcome.clone()),
            Progress::Waiting(waker) => {
                waker.clone_from(task.waker());
                Poll::Pending
            }
        }
    }
}

impl Drop for EventFuture {
    #[inline]
    fn drop(&mut self) {
        if let Some((id, _)) = self.watched {
            event_thread::cancel(id);
        }
    }
}

impl IntoFuture for Event {
    type Output = Result<()>;
    type IntoFuture = EventFuture;

    fn into_future(self) -> EventFuture {
        EventFuture {
            event: self,
            first_polled: None,
            watched: None,
        }
    }
}

impl IntoFuture for &Event {
    type Output = Result<()>;
    type IntoFuture = EventFuture;

    fn into_future(self) -> EventFuture {
        self.clone().into_future()
    }
}
