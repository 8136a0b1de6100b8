//! Events: the progress of one command.

mod future;
mod host_work;
mod notify;
mod profile;
mod types;
mod user;

use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::time::{Duration, Instant};
use std::{ptr, thread};

pub use self::future::EventFuture;
pub(crate) use self::host_work::HostWork;
pub use self::profile::Profile;
pub use self::types::{CommandKind, CommandStatus};
pub use self::user::UserEvent;
use super::event_thread::pause;
use super::threads::spin_until;
use super::user_events::Awaited;
use super::{Context, RawQueue};
use crate::raw::{self, cl_event, cl_int};
use crate::safe::ErrorKind;
use crate::safe::driver::{Handle, Quirk, call, identified_by_handle, release};
use crate::safe::error::{Code, Error, Result, log_failure};
use crate::safe::info::{info_funcs, info_source, info_walk};

/// A small command ends within this time, for which it is cheaper to spin than to sleep.
const BRIEF: Duration = Duration::from_micros(50);
/// The most by which a wait that sleeps is late.
const LONGEST_SLEEP: Duration = Duration::from_millis(2);

/// What to do about a failed command.
pub(crate) const NEW_QUEUE: &str =
    "a driver may fail all later commands of that queue, so make a new queue in the same context";

/// The progress of one command, from [`Queue::enqueue`](crate::Queue::enqueue).
///
/// [`wait`](Event::wait) for it, `.await` it on any executor, or register a callback with
/// [`on_complete`](Event::on_complete). Dropping it does not affect the command. Clones share the
/// event.
///
/// ```
/// # let queue = dyncl::Queue::auto()?;
/// let mut buffer = queue.zeros::<f32>(1024)?;
/// let event = queue.enqueue().fill(&mut buffer, 1.0)?;
/// event.wait()?;
/// assert!(event.status()?.has_ended());
///
/// // Any executor will do.
/// pollster::block_on(async { queue.enqueue().fill(&mut buffer, 2.0)?.await })?;
/// # Ok::<(), dyncl::Error>(())
/// ```
#[derive(Clone)]
#[doc(alias("cl_event", "clGetEventInfo"))]
pub struct Event(Arc<Shared>);

struct Shared {
    handle: Handle,
    origin: Origin,
    /// The longest chain of wait lists that leads to it.
    depth: u32,
    /// The work that it stands for, if that is ours. Then the handle is a marker from before it.
    host_work: Option<Arc<HostWork>>,
    /// How many futures and callbacks have wanted a callback from the driver.
    callbacks_wanted: AtomicUsize,
}

enum Origin {
    Command(Arc<RawQueue>),
    /// A user event, or one that was made outside this crate.
    Elsewhere(Context),
}

impl Event {
    /// Takes over the reference that enqueueing a command on `queue` gave.
    pub(crate) fn of_command(queue: &Arc<RawQueue>, handle: Handle, depth: u32) -> Self {
        Self::new(handle, Origin::Command(Arc::clone(queue)), depth, None)
    }

    /// As [`Event::of_command`] for a marker, behind which a thread of ours does `work`.
    pub(crate) fn of_host_work(queue: &Arc<RawQueue>, marker: Handle, work: Arc<HostWork>) -> Self {
        Self::new(marker, Origin::Command(Arc::clone(queue)), 0, Some(work))
    }

    fn new(handle: Handle, origin: Origin, depth: u32, host_work: Option<Arc<HostWork>>) -> Self {
        Self(Arc::new(Shared {
            handle,
            origin,
            depth,
            host_work,
            callbacks_wanted: AtomicUsize::new(0),
        }))
    }

    /// Takes over one reference to an event. Flush its queue before anything waits for it.
    ///
    /// # Safety
    ///
    /// `raw` is NULL, which is an error, or a live event of `context`, and the caller owns the
    /// reference. If it is a user event, the rules of [`UserEvent::new`] apply.
    pub unsafe fn from_raw(context: &Context, raw: cl_event) -> Result<Self> {
        Ok(Self::new(
            Handle::given(raw)?,
            Origin::Elsewhere(context.clone()),
            0,
            None,
        ))
    }

    /// The handle, which is valid while this event lives. No reference is handed over.
    ///
    /// For a [staged](crate::Staging) transfer, this waits until the transfer has ended, and
    /// returns the handle of a marker.
    #[inline]
    pub fn as_raw(&self) -> cl_event {
        if let Some(work) = &self.0.host_work {
            // Waiting for the event reports a failure.
            let _ = work.wait();
        }
        self.0.handle.0
    }

    /// The command's execution status. It is only a hint: only [`wait`](Self::wait) proves that the
    /// command succeeded.
    #[doc(alias = "CL_EVENT_COMMAND_EXECUTION_STATUS")]
    pub fn status(&self) -> Result<CommandStatus> {
        let Some(work) = &self.0.host_work else {
            // Without the allocations of a query, as waits ask it again and again.
            let (mut status, size) = ([raw::CL_QUEUED; 4], size_of::<cl_int>());
            let (event, query, place) = (
                self.0.handle.0,
                raw::CL_EVENT_COMMAND_EXECUTION_STATUS,
                status.as_mut_ptr().cast(),
            );
            // SAFETY: the event is alive, and the answer has room to spare.
            unsafe {
                call!(
                    self.context().gate(),
                    clGetEventInfo(event, query, size, place, ptr::null_mut())
                )?
            };
            return Ok(CommandStatus::from_raw(status[0]));
        };
        Ok(CommandStatus::from_raw(match work.outcome()? {
            None => raw::CL_RUNNING,
            Some(Ok(())) => raw::CL_COMPLETE,
            Some(Err(error)) => error.code().unwrap_or(raw::CL_OUT_OF_RESOURCES).min(-1),
        }))
    }

    /// What kind of command it is.
    #[doc(alias = "CL_EVENT_COMMAND_TYPE")]
    #[inline]
    pub fn command_kind(&self) -> Result<CommandKind> {
        (self.0.host_work.as_ref()).map_or_else(|| self.driver_kind(), |work| Ok(work.kind))
    }

    /// The context of the command.
    #[doc(alias = "CL_EVENT_CONTEXT")]
    pub fn context(&self) -> &Context {
        self.0.context()
    }

    /// Blocks until the command has ended.
    ///
    /// # Errors
    ///
    /// [`CommandFailed`](ErrorKind::CommandFailed) if it ended without doing its work. After any
    /// other error, it may still be running.
    #[doc(alias = "clWaitForEvents")]
    pub fn wait(&self) -> Result<()> {
        self.flush()?;
        self.report(self.wait_flushed())
    }

    /// Passes on the result of a wait that goes to the app.
    fn report(&self, waited: Result<()>) -> Result<()> {
        if let (Err(_), Some(queue)) = (&waited, self.queue()) {
            queue.health.report();
        }
        waited
    }

    /// The only proof that a command has done its work: drivers report failed ones as complete,
    /// call back with success, and return from blocking reads that wrote nothing.
    pub(crate) fn wait_flushed(&self) -> Result<()> {
        if let Some(work) = &self.0.host_work {
            return work.wait();
        }
        if self.queue().is_some_and(|queue| queue.sleeps) {
            self.sleep_until_ended();
        }
        // SAFETY: the list is this one live event.
        let waited = unsafe { call!(self.context().gate(), clWaitForEvents(1, &self.0.handle.0)) };
        waited.map_err(|error| self.explain_failed_wait(error))
    }

    /// Polls a flushed command, without keeping a core busy as NVIDIA's own wait does.
    pub(crate) fn sleep_until_ended(&self) {
        let since = Instant::now();
        let mut has_ended = || self.status().ok().is_none_or(CommandStatus::has_ended);
        if !spin_until(BRIEF, &mut has_ended) {
            while !has_ended() {
                thread::sleep(pause(since, LONGEST_SLEEP));
                if self.context().has(Quirk::FlushBlocks) {
                    // The first one may have been left out.
                    log_failure(self.flush());
                }
            }
        }
    }

    /// Whether a thread of ours does the work, so that no driver can wait for it.
    pub(crate) fn is_host_work(&self) -> bool {
        self.0.host_work.is_some()
    }

    /// What [`Event::wait`] would return, if that would not block.
    pub(crate) fn outcome(&self) -> Option<Result<()>> {
        match self.status() {
            Ok(status) => status.has_ended().then(|| self.wait_flushed()),
            Err(error) => Some(Err(error)),
        }
    }

    /// Whether the driver is known to be done with the command's memory.
    pub(crate) fn is_over(&self) -> bool {
        self.outcome().is_some_and(|waited| has_ended(&waited))
    }

    #[cold]
    #[inline(never)]
    pub(super) fn explain_failed_wait(&self, error: Error) -> Error {
        self.context().note_failure();
        let error = match self.status().ok().and_then(CommandStatus::error_code) {
            Some(code) => error
                .about(format_args!("a command ended with {}", Code(code)))
                .with_kind(ErrorKind::CommandFailed),
            None => error,
        };
        match error.kind() {
            ErrorKind::CommandFailed => error.advising(NEW_QUEUE),
            _ => error,
        }
    }

    /// Sends the command to the device. Until then a driver may hold it back for ever (§5.16).
    pub(crate) fn flush(&self) -> Result<()> {
        (self.queue().filter(|_| !self.is_host_work())).map_or(Ok(()), |queue| queue.flush())
    }

    /// Notes that a command of `waiter` is about to wait for this event, which has not ended.
    pub(crate) fn prepare_for(&self, waiter: &RawQueue) -> Result<()> {
        let waits_for_app = match self.queue() {
            Some(own) if own.id == waiter.id => return Ok(()),
            // One queue can wait for another's command only once that has been flushed.
            Some(other) => other.flush().map(|()| other.waits_for_user_event())?,
            None => true,
        };
        if !waits_for_app {
            return Ok(());
        }
        if waiter.context.has(Quirk::FlushBlocks) {
            // The last chance for its earlier commands, which the user event may depend on.
            waiter.flush()?;
        }
        let event = self.clone();
        match self.queue() {
            Some(other) => waiter.inherit_user_events(other),
            None => waiter.await_user_event(Awaited {
                handle: self.handle(),
                is_open: Arc::new(move || event.is_open()),
            }),
        }
    }

    /// Whether a user event has yet to end. If it has failed, so has a command that waited for it.
    fn is_open(&self) -> bool {
        let status = self.status().ok();
        if status.and_then(CommandStatus::error_code).is_some() {
            self.context().note_failure();
        }
        status.is_some_and(|status| !status.has_ended())
    }

    pub(crate) fn queue(&self) -> Option<&Arc<RawQueue>> {
        match &self.0.origin {
            Origin::Command(queue) => Some(queue),
            Origin::Elsewhere(_) => None,
        }
    }

    /// Staged transfers may share their marker.
    fn identity(&self) -> (Handle, Option<*const HostWork>) {
        (self.0.handle, self.0.host_work.as_ref().map(Arc::as_ptr))
    }

    pub(crate) fn depth(&self) -> u32 {
        self.0.depth
    }

    pub(crate) fn handle(&self) -> Handle {
        self.0.handle
    }
}

/// Whether the result of a wait shows that the driver is done with the command's memory.
pub(crate) fn has_ended(waited: &Result<()>) -> bool {
    // Another function that gives this code may mean any command.
    waited.as_ref().err().is_none_or(|error| {
        error.kind() == ErrorKind::CommandFailed && error.function() == Some("clWaitForEvents")
    })
}

impl Shared {
    fn context(&self) -> &Context {
        match &self.origin {
            Origin::Command(queue) => &queue.context,
            Origin::Elsewhere(context) => context,
        }
    }
}

impl Drop for Shared {
    fn drop(&mut self) {
        // SAFETY: this owns one reference.
        unsafe { release!(self.context().gate(), clReleaseEvent(self.handle)) };
    }
}

impl AsRef<Event> for Event {
    fn as_ref(&self) -> &Self {
        self
    }
}

identified_by_handle!(Event, identity);
info_source!(
    Event,
    |this| this.context().gate(),
    clGetEventInfo(this.handle().0)
);
info_walk!(Event: QUERIES);
info_funcs! {
    impl Event as QUERIES;

    fn driver_status -> CommandStatus = CL_EVENT_COMMAND_EXECUTION_STATUS;
    fn driver_kind -> CommandKind = CL_EVENT_COMMAND_TYPE;
    /// The driver's count of references, which is good only for finding leaks.
    pub fn reference_count -> u32 = CL_EVENT_REFERENCE_COUNT;
    fn queue_handle -> Handle = CL_EVENT_COMMAND_QUEUE;
    fn context_handle -> Handle = CL_EVENT_CONTEXT, since 1.1;
}
