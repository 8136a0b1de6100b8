//! Enqueues a command's driver calls, as one step, after every command that conflicts with them.
//!
//! `README.md` in this folder describes the protocol, and defines the rules that are cited here.

use std::sync::Arc;
use std::{mem, ptr, slice};

use super::lower::shorten_chain;
use super::op::{Reply, Request};
use super::sink::{Call, Sink};
use crate::safe::driver::HandleList;
use crate::safe::error::{Code, Error, Result, error};
use crate::safe::object::{EventArgs, NEW_QUEUE, RawQueue};
use crate::safe::resource::{Locked, Mode, Use};
use crate::safe::{ErrorKind, Event};

/// Enqueues `calls`, one after the other. Makes no call unless all the memory in `uses` belongs to
/// the queue's context.
///
/// # Safety
///
/// Each call is sound to make, and touches none of the app's memory except that in `uses`.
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

// This function and `sorted` use plain loops, so that a launch's arguments can stay in registers.
// Iterator methods are not always inlined, which adds a third to the instructions of a launch.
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

/// Adds `used`, keeping `uses` sorted by the tracker's address, which is the locking order. An
/// allocation that is used twice gets one entry, with the more exclusive mode.
pub(super) fn insert<'u>(uses: &mut Vec<Use<'u>>, used: Use<'u>) {
    match uses.binary_search_by_key(&ptr::from_ref(used.tracker), |other| other.tracker) {
        Ok(place) if used.mode.writes() && uses[place].mode != Mode::Write => uses[place] = used,
        Ok(_) => {}
        Err(place) => uses.insert(place, used),
    }
}

/// The locked trackers of a command's allocations, each with the mode in which the command uses it.
type Locks<'a> = Vec<(Locked<'a>, Mode)>;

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
    let queue = &sink.queue;
    queue.context.release_deferred(1);
    let mut locks = lock_all(queue, uses)?;
    let Some(last) = calls.last() else {
        return Ok(None);
    };
    let mut events = request.after.to_vec();
    for (tracker, mode) in &mut locks {
        tracker.conflicts(&sink.tracked, *mode, &mut events)?;
    }
    // SAFETY: the caller's promise.
    if let Some(event) = unsafe { start_in_background(sink, &mut locks, calls, &mut events)? } {
        return Ok(Some(event));
    }
    let wait = first_wait_list(queue, &calls[0], events)?;
    let takes_turns = uses.iter().any(|used| used.mode == Mode::Launch);
    let wants_event = takes_turns || request.reply != Reply::Nothing;
    // SAFETY: the caller's promise.
    let (enqueued, result) = unsafe { enqueue_all(sink, name, calls, wait, wants_event) };
    // Rule O2: if a later call was refused, the earlier calls still touch the memory.
    if let Some(event) = &enqueued {
        record(&mut locks, sink, event.as_ref(), request.reply);
    }
    let _still_locked = (request.reply == Reply::SoleCompletion).then_some(locks);
    // Rule F4.
    if result.is_err() && enqueued.is_some() && calls.iter().any(Call::touches_host) {
        queue.wait_until_idle()?;
    }
    result?;
    match (request.reply, enqueued.flatten()) {
        (Reply::Event, event) => Ok(event),
        (Reply::Completion, Some(event)) if last.blocks() => event.wait_flushed().map(|()| None),
        (Reply::Completion | Reply::SoleCompletion, Some(event)) => event.wait().map(|()| None),
        _ => Ok(None),
    }
}

/// Locks each tracker. Refuses memory of another context, and memory that a map guard or another
/// API holds.
fn lock_all<'a>(queue: &RawQueue, uses: &[Use<'a>]) -> Result<Locks<'a>> {
    let mut locks = Vec::with_capacity(uses.len());
    for &Use { tracker, mode } in uses {
        queue.context.check_owns("memory", &tracker.context)?;
        let tracker = tracker.lock()?;
        tracker.check(mode)?;
        locks.push((tracker, mode));
    }
    Ok(locks)
}

/// Passes a transfer that must follow `events` to a background thread, and returns its event.
/// It returns `None` unless rules B1 to B3 of this folder's `README.md` allow that. It may then have
/// replaced `events` by others that stand for the same commands.
///
/// # Safety
///
/// As for [`submit`].
#[inline(never)]
unsafe fn start_in_background(
    sink: &Sink,
    locks: &mut Locks<'_>,
    calls: &[Call<'_>],
    events: &mut Vec<Event>,
) -> Result<Option<Event>> {
    let queue = &sink.queue;
    if queue.health.is_suspect() || locks.iter().any(|(tracker, _)| tracker.is_lent()) {
        return Ok(None);
    }
    let Some((background, copy)) = sink.for_background(calls) else {
        return Ok(None);
    };
    let mut drivers = Vec::new();
    for event in mem::take(events) {
        queue.context.check_owns("event", event.context())?;
        match event.is_host_work() {
            true => events.push(event),
            false => drivers.push(event),
        }
    }
    events.extend_from_slice(&wait_list(queue, &drivers)?);
    // Checked after `wait_list`, which is where the queue learns that it depends on another queue's
    // user event.
    if queue.waits_for_user_event() {
        return Ok(None);
    }
    // SAFETY: the caller's promise.
    let started = unsafe { sink.start_in(background, copy, events.clone()) };
    let Ok(event) = started.inspect_err(|error| log::debug!("not staging a transfer: {error}"))
    else {
        return Ok(None);
    };
    for (tracker, mode) in locks {
        tracker.record(&background.tracked, *mode, Some(&event));
    }
    Ok(Some(event))
}

/// The wait list for the `first` call of a command that must follow `events`.
fn first_wait_list(
    queue: &Arc<RawQueue>,
    first: &Call<'_>,
    mut events: Vec<Event>,
) -> Result<Vec<Event>> {
    let mut wait = wait_list(queue, &events)?;
    if queue.sleeps && first.blocks() {
        // Sleep through the earlier commands, so that the driver blocks only for this call's own
        // work.
        sleep_until_ended(&wait, queue)?;
    }
    // With no list, a marker would wait for all of the queue's earlier commands.
    if wait.is_empty() && !queue.in_order && matches!(first, Call::Marker | Call::Barrier) {
        wait.extend(events.pop());
    }
    Ok(wait)
}

/// Enqueues each call after the one before, and stops at the first error.
///
/// Beside the error, it returns `None` if the driver accepted no call, and otherwise `Some` with the
/// event, if any, of the last call that it accepted. With `wants_event`, a complete run has an event.
///
/// # Safety
///
/// As for [`submit`].
unsafe fn enqueue_all(
    sink: &Sink,
    name: &str,
    calls: &[Call<'_>],
    mut wait: Vec<Event>,
    wants_event: bool,
) -> (Option<Option<Event>>, Result<()>) {
    let (in_order, mut enqueued) = (sink.queue.in_order, None);
    let result = calls.iter().enumerate().try_for_each(|(index, call)| {
        let is_last = index + 1 == calls.len();
        let wants_event = !in_order || call.blocks() || is_last && wants_event;
        // SAFETY: the caller's promise.
        let event = enqueued.insert(unsafe { enqueue(sink, name, call, &wait, wants_event)? });
        wait.clear();
        wait.extend(event.clone().filter(|_| !in_order));
        match event {
            // Rule F1: only its event shows that a blocking call has done its work.
            Some(event) if call.blocks() && !is_last => event.wait_flushed(),
            _ => Ok(()),
        }
    });
    (enqueued, result)
}

/// Records a command in its trackers. If other queues should wait for this command alone, they record
/// its event. Otherwise they record only its queue, whose later commands on that memory then need no
/// lock and no event.
fn record(locks: &mut Locks<'_>, sink: &Sink, event: Option<&Event>, reply: Reply) {
    for (tracker, mode) in locks {
        let is_exact = match mode {
            _ if !sink.queue.in_order => true,
            Mode::Launch => true,
            Mode::Write | Mode::SharedWrite => reply == Reply::Event,
            _ => false,
        };
        tracker.record(&sink.tracked, *mode, event.filter(|_| is_exact));
    }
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

/// Builds a wait list from the `events` that have not ended. The others are left out, since rusticl
/// keeps every event of a wait list alive. A driver cannot wait for a background transfer, so this
/// function blocks until any such transfer has ended.
fn wait_list(queue: &Arc<RawQueue>, events: &[Event]) -> Result<Vec<Event>> {
    let mut running = Vec::new();
    for event in events {
        queue.context.check_owns("event", event.context())?;
        let status = event.status()?;
        // Rule F2: a driver may hang on an event that has already failed, or run the command after all.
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
    let (mut handles, mut depth) = (Vec::new(), 0);
    for event in wait {
        handles.push(event.handle());
        depth = depth.max(event.depth().saturating_add(1));
    }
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
    if !wait.is_empty() {
        // Watch the wait list before enqueuing, as another thread's command can overtake this one
        // as soon as it is enqueued.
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

/// Notes a failed command if the driver's `error` indicates one. A blocking call may be the first
/// to report that the queue's commands are failing.
#[cold]
#[inline(never)]
fn note_refusal(queue: &RawQueue, error: Error) -> Error {
    let kind = error.kind();
    if error.function().is_none()
        || !matches!(kind, ErrorKind::CommandFailed | ErrorKind::OutOfMemory)
    {
        return error;
    }
    queue.context.note_failure();
    queue.health.report();
    match kind {
        ErrorKind::CommandFailed => error.advising(NEW_QUEUE),
        _ => error,
    }
}
