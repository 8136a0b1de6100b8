//! Puts a command's calls behind all that conflicts with them, as one step.

use std::sync::Arc;
use std::{ptr, slice};

use super::lower::shorten_chain;
use super::op::{Reply, Request};
use super::sink::{Call, Sink};
use crate::safe::driver::HandleList;
use crate::safe::error::{Code, Error, Result, error};
use crate::safe::object::{EventArgs, NEW_QUEUE, RawQueue};
use crate::safe::resource::{Locked, Mode, TrackedQueue, Use};
use crate::safe::{ErrorKind, Event};

/// Enqueues `calls`, one after the other. None is made unless all of `uses` are of the queue's context.
///
/// # Safety
///
/// Each call is sound to make, and touches no memory of the app's but `uses`.
#[inline(always)]
pub(super) unsafe fn submit<'u>(
    sink: &Sink,
    name: &str,
    uses: impl Iterator<Item = Option<Use<'u>>> + Clone,
    calls: &[Call<'_>],
    request: Request<'_>,
) -> Result<Option<Event>> {
    let (queue, wait) = (&sink.queue, HandleList::EMPTY);
    // The only fast path: invariant 3 of the tracker says why it needs no lock and no record.
    if let [call] = calls
        && request.after.is_empty()
        && (request.reply == Reply::Nothing || request.reply == Reply::Completion && !queue.sleeps)
        && !sink.is_tracing()
        && are_fast_on(queue.id, uses.clone())
    {
        let done = match request.reply {
            Reply::Completion => queue
                // SAFETY: the caller's promise.
                .take_event(|event| unsafe { sink.enqueue(call, EventArgs { wait, event }) })
                .and_then(|event| {
                    let flushed = if call.blocks() { Ok(()) } else { queue.flush() };
                    flushed.and(queue.wait_and_release(event))
                }),
            // SAFETY: the caller's promise.
            _ => unsafe { sink.enqueue(call, EventArgs::NONE) },
        };
        return done
            .map(|()| None)
            .map_err(|error| note_refusal(queue, error));
    }
    // SAFETY: the caller's promise.
    unsafe { submit_sorted(sink, name, &sorted(uses), calls, request) }
}

/// As [`submit`], for [`sorted`] uses, and with no fast path.
///
/// # Safety
///
/// As for [`submit`].
pub(super) unsafe fn submit_sorted(
    sink: &Sink,
    name: &str,
    uses: &[Use<'_>],
    calls: &[Call<'_>],
    request: Request<'_>,
) -> Result<Option<Event>> {
    // SAFETY: the caller's promise.
    unsafe { submit_tracked(sink, name, uses, calls, request) }
        .map_err(|error| note_refusal(&sink.queue, error))
}

// This and `sorted` are plain loops, which let a launch's arguments stay in registers. An iterator's
// own methods may not be inlined, and that costs a launch a third more instructions.
#[inline(always)]
fn are_fast_on<'u>(queue: u64, uses: impl Iterator<Item = Option<Use<'u>>>) -> bool {
    for used in uses {
        if used.is_some_and(|used| !used.is_fast_on(queue)) {
            return false;
        }
    }
    true
}

#[inline(always)]
#[allow(clippy::manual_flatten)]
pub(super) fn sorted<'u>(uses: impl Iterator<Item = Option<Use<'u>>>) -> Vec<Use<'u>> {
    let mut sorted = Vec::new();
    for used in uses {
        if let Some(used) = used {
            insert(&mut sorted, used);
        }
    }
    sorted
}

/// Keeps `uses` in the order of locking, with one for each allocation: a write if there is any.
pub(super) fn insert<'u>(uses: &mut Vec<Use<'u>>, used: Use<'u>) {
    match uses.binary_search_by_key(&ptr::from_ref(used.tracker), |other| other.tracker) {
        Ok(place) if used.mode.writes() => uses[place] = used,
        Ok(_) => {}
        Err(place) => uses.insert(place, used),
    }
}

/// # Safety
///
/// As for [`submit`].
unsafe fn submit_tracked(
    sink: &Sink,
    name: &str,
    uses: &[Use<'_>],
    calls: &[Call<'_>],
    request: Request<'_>,
) -> Result<Option<Event>> {
    let (queue, tracked) = (&sink.queue, &sink.tracked);
    queue.context.release_deferred(1);
    let mut locked = Vec::with_capacity(uses.len());
    for &Use { tracker, mode } in uses {
        queue.context.check_owns("memory", &tracker.context)?;
        let tracker = tracker.lock()?;
        tracker.check(mode)?;
        locked.push((tracker, mode));
    }
    let Some((first, last)) = calls.first().zip(calls.last()) else {
        return Ok(None);
    };
    // SAFETY: the caller's promise.
    if let Some(event) = unsafe { start_in_background(sink, &mut locked, calls, request.after)? } {
        return Ok(Some(event));
    }
    let mut events = conflicts(&mut locked, tracked, request.after)?;
    let mut wait = wait_list(queue, &events)?;
    if queue.sleeps && first.blocks() {
        // Then the driver blocks only for the call's own work.
        sleep_until_ended(&wait, queue)?;
    }
    // With no list, a marker would wait for all of the queue's earlier commands.
    if wait.is_empty() && !queue.in_order && matches!(first, Call::Marker | Call::Barrier) {
        wait.extend(events.pop());
    }

    let takes_turns = uses.iter().any(|used| used.mode == Mode::Launch);
    let (mut event, mut started, mut result) = (None, false, Ok(()));
    for call in calls {
        let wants_event = !queue.in_order
            || takes_turns
            || call.blocks()
            || request.reply != Reply::Nothing && ptr::eq(call, last);
        // SAFETY: the caller's promise.
        match unsafe { enqueue(sink, name, call, &wait, wants_event) } {
            Ok(made) => (event, started) = (made, true),
            Err(error) => {
                result = Err(error);
                break;
            }
        }
        if let Some(part) = event
            .as_ref()
            .filter(|_| call.blocks() && !ptr::eq(call, last))
        {
            result = part.wait_flushed();
            if result.is_err() {
                break;
            }
        }
        wait.clear();
        wait.extend(event.clone().filter(|_| !queue.in_order));
    }
    // A command that was refused half-way has still touched its memory.
    for (tracker, mode) in locked.iter_mut().filter(|_| started) {
        let is_exact = !queue.in_order
            || *mode == Mode::Launch
            || request.reply == Reply::Event && *mode == Mode::Write;
        tracker.record(tracked, *mode, event.as_ref().filter(|_| is_exact));
    }
    let _still_locked = (request.reply == Reply::SoleCompletion).then_some(locked);
    if result.is_err() && started && calls.iter().any(Call::touches_host) {
        queue.wait_until_idle()?;
    }
    result?;
    match (request.reply, event) {
        (Reply::Event, event) => Ok(event),
        (Reply::Completion, Some(event)) if last.blocks() => event.wait_flushed().map(|()| None),
        (Reply::Completion | Reply::SoleCompletion, Some(event)) => event.wait().map(|()| None),
        _ => Ok(None),
    }
}

/// `after`, and the ends of what conflicts with a command on `queue`.
fn conflicts(
    locked: &mut [(Locked<'_>, Mode)],
    queue: &TrackedQueue,
    after: &[Event],
) -> Result<Vec<Event>> {
    let mut events = after.to_vec();
    for (tracker, mode) in locked {
        tracker.conflicts(queue, *mode, &mut events)?;
    }
    Ok(events)
}

/// Hands a transfer to a thread of ours, if it is to be staged there.
///
/// # Safety
///
/// As for [`submit`].
unsafe fn start_in_background(
    sink: &Sink,
    locked: &mut [(Locked<'_>, Mode)],
    calls: &[Call<'_>],
    after: &[Event],
) -> Result<Option<Event>> {
    let Some((background, copy)) = sink.for_background(calls) else {
        return Ok(None);
    };
    let events = conflicts(locked, &background.tracked, after)?;
    let (mut ours, drivers): (Vec<_>, Vec<_>) = events.into_iter().partition(Event::is_host_work);
    for event in &ours {
        sink.queue.context.check_owns("event", event.context())?;
    }
    ours.extend(wait_list(&sink.queue, &drivers)?);
    // A later command may block for the transfer, so that must not wait for the app in turn.
    if sink.queue.waits_for_user_event() {
        return Ok(None);
    }
    // SAFETY: the caller's promise.
    let started = unsafe { sink.start_in(background, copy, ours) };
    let Ok(event) = started.inspect_err(|error| log::debug!("not staging a transfer: {error}"))
    else {
        return Ok(None);
    };
    for (tracker, mode) in locked {
        tracker.record(&background.tracked, *mode, Some(&event));
    }
    Ok(Some(event))
}

fn sleep_until_ended(events: &[Event], queue: &Arc<RawQueue>) -> Result<()> {
    let earlier = queue.in_order.then(|| queue.marker()).transpose()?;
    queue.flush()?;
    events
        .iter()
        .chain(&earlier)
        .for_each(Event::sleep_until_ended);
    Ok(())
}

/// Those of `events` that have not ended, ready to be waited for. rusticl keeps all of a wait list.
/// No driver can wait for a transfer that a thread of ours makes, so this does.
fn wait_list(queue: &Arc<RawQueue>, events: &[Event]) -> Result<Vec<Event>> {
    let mut running = Vec::new();
    for event in events {
        queue.context.check_owns("event", event.context())?;
        let status = event.status()?;
        // A driver may hang on an event that has already failed, or run the command after all.
        if let Some(code) = status.error_code() {
            queue.context.note_failure();
            return Err(error!(
                CommandFailed,
                "what it waits for has failed with {}",
                Code(code)
            ));
        } else if status.has_ended() || event.is_host_work() {
            event.wait_flushed()?;
        } else {
            let event = shorten_chain(event)?;
            event.prepare_for(queue)?;
            running.push(event);
        }
    }
    Ok(running)
}

/// # Safety
///
/// As for [`submit`].
unsafe fn enqueue(
    sink: &Sink,
    name: &str,
    call: &Call<'_>,
    wait: &[Event],
    wants_event: bool,
) -> Result<Option<Event>> {
    let handles: Vec<_> = wait.iter().map(Event::handle).collect();
    // SAFETY: the caller's promise, and the events are live ones of this context.
    let enqueue = |event| unsafe {
        sink.enqueue(
            call,
            EventArgs {
                wait: HandleList(&handles),
                event,
            },
        )
    };
    if wait.is_empty() && !wants_event && !sink.is_tracing() {
        return enqueue(ptr::null_mut()).map(|()| None);
    }
    let depth = (wait
        .iter()
        .map(|event| event.depth().saturating_add(1))
        .max())
    .unwrap_or(0);
    if !wait.is_empty() {
        // First, as another thread's command can overtake this one as soon as it is enqueued.
        sink.tracked.watch(wait);
    }
    let event = sink.recorded(name, &|| {
        Ok(Event::of_command(
            &sink.queue,
            sink.queue.take_event(enqueue)?,
            depth,
        ))
    })?;
    if !wait.is_empty() {
        sink.tracked.watch(slice::from_ref(&event));
    }
    Ok(Some(event))
}

/// A blocking call may be the first to tell that the queue's commands are failing.
#[cold]
fn note_refusal(queue: &RawQueue, error: Error) -> Error {
    let kind = error.kind();
    if error.function().is_none()
        || !matches!(kind, ErrorKind::CommandFailed | ErrorKind::OutOfMemory)
    {
        return error;
    }
    queue.context.note_failure();
    queue.report_failure();
    match kind {
        ErrorKind::CommandFailed => error.advising(NEW_QUEUE),
        _ => error,
    }
}
