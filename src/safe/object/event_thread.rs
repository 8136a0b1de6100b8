//! The one background thread, which keeps the app's code off the drivers' threads.
//!
//! A driver's callback only posts here. Some drivers never call back, and one must not be asked to,
//! so the thread also polls.

use std::sync::{Condvar, Mutex, PoisonError};
use std::time::{Duration, Instant};
use std::{mem, thread};

use crate::safe::driver::lock;
use crate::safe::error::{Result, catch_panic, error};

/// Each pause is longer than the last by an eighth, and so about an eighth of the time waited.
const FIRST_POLL: Duration = Duration::from_micros(100);
const SLOWEST_POLL: Duration = Duration::from_millis(20);
/// Messages past this many unlogged ones are dropped, so that a flood cannot fill memory.
const MAX_MESSAGES: usize = 1024;

/// Something to do once a condition holds.
pub(crate) trait Watch: Send {
    fn is_ready(&mut self) -> bool;
    fn run(self: Box<Self>);
}

/// Never locked across a call into a driver or the app, so a callback can always take it.
static INBOX: Mutex<Inbox> = Mutex::new(Inbox {
    started: false,
    last_id: 0,
    mail: Mail {
        watches: Vec::new(),
        nudges: Vec::new(),
        messages: Vec::new(),
    },
});
static POSTED: Condvar = Condvar::new();

struct Inbox {
    started: bool,
    last_id: usize,
    mail: Mail,
}

#[derive(Default)]
struct Mail {
    watches: Vec<(usize, Box<dyn Watch>)>,
    nudges: Vec<usize>,
    messages: Vec<String>,
}

impl Inbox {
    fn start_thread(&mut self) -> Result<()> {
        if !self.started {
            thread::Builder::new()
                .name("dyncl-events".to_owned())
                .spawn(serve)
                .map_err(|cause| error!(System, "cannot start the event thread: {cause}"))?;
            self.started = true;
        }
        Ok(())
    }

    fn is_empty(&self) -> bool {
        let Mail {
            watches,
            nudges,
            messages,
        } = &self.mail;
        watches.is_empty() && nudges.is_empty() && messages.is_empty()
    }
}

/// Has the thread run `watch` when it is ready. Returns the number to [`nudge`] it by.
pub(crate) fn watch(watch: Box<dyn Watch>) -> Result<usize> {
    let mut inbox = lock(&INBOX)?;
    inbox.start_thread()?;
    inbox.last_id = inbox.last_id.wrapping_add(1);
    let id = inbox.last_id;
    inbox.mail.watches.push((id, watch));
    POSTED.notify_one();
    Ok(id)
}

/// Has the thread look at a watch now. One that has already run is ignored.
pub(crate) fn nudge(id: usize) {
    if let Ok(mut inbox) = lock(&INBOX) {
        inbox.mail.nudges.push(id);
        POSTED.notify_one();
    }
}

/// Has the thread log a driver's message. Without a thread there is nowhere to log it from.
pub(crate) fn log_message(message: String) {
    if let Ok(mut inbox) = lock(&INBOX)
        && inbox.start_thread().is_ok()
        && inbox.mail.messages.len() < MAX_MESSAGES
    {
        inbox.mail.messages.push(message);
        POSTED.notify_one();
    }
}

fn serve() {
    // In the order of their numbers. One that has run leaves a gap until the next poll.
    let mut watches: Vec<(usize, Option<Box<dyn Watch>>)> = Vec::new();
    let mut interval = FIRST_POLL;
    let (mut polled, mut effort) = (Instant::now(), Duration::ZERO);
    loop {
        // With very many to poll, it pauses for as long as the last round took.
        let until_poll = |interval: Duration| interval.max(effort).saturating_sub(polled.elapsed());
        let patience = (!watches.is_empty()).then(|| until_poll(interval));
        let Ok(mut mail) = receive(patience) else {
            return;
        };
        for message in mail.messages {
            catch_panic(&mut || log::warn!(target: "dyncl::driver", "{message}"));
        }
        for (id, watch) in mail.watches {
            watches.push((id, Some(watch)));
            interval = FIRST_POLL;
        }
        let poll = until_poll(interval).is_zero().then(Instant::now);
        if poll.is_some() {
            mail.nudges = watches.iter().map(|(id, _)| *id).collect();
        }
        for id in mail.nudges {
            let Ok(place) = watches.binary_search_by_key(&id, |(id, _)| *id) else {
                continue;
            };
            catch_panic(&mut || {
                if let Some(mut watch) = watches[place].1.take() {
                    match watch.is_ready() {
                        true => watch.run(),
                        false => watches[place].1 = Some(watch),
                    }
                }
            });
        }
        if let Some(start) = poll {
            watches.retain(|(_, watch)| watch.is_some());
            interval = SLOWEST_POLL.min(interval + interval / 8);
            (polled, effort) = (Instant::now(), SLOWEST_POLL.min(start.elapsed()));
        }
    }
}

/// Waits for mail, for ever if there is no `patience` to run out.
fn receive(patience: Option<Duration>) -> Result<Mail> {
    let (inbox, is_empty) = (lock(&INBOX)?, |inbox: &mut Inbox| inbox.is_empty());
    let mut inbox = match patience {
        Some(time) => {
            POSTED
                .wait_timeout_while(inbox, time, is_empty)
                .unwrap_or_else(PoisonError::into_inner)
                .0
        }
        None => POSTED
            .wait_while(inbox, is_empty)
            .unwrap_or_else(PoisonError::into_inner),
    };
    Ok(mem::take(&mut inbox.mail))
}
