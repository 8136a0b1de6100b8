//! Staging transfers that do not block.
//!
//! A thread of the pool runs each queue's non-blocking staged transfers one after the other, as
//! blocking transfers on a second queue. Trackers treat that as one more in-order queue, except
//! that its events are completed by dyncl, not by the driver. `command/README.md` has the protocol.

use std::collections::VecDeque;
use std::mem;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use super::stager::Stager;
use crate::safe::command::sink::copy::{HostCopy, Target};
use crate::safe::driver::{HandleList, call, lock};
use crate::safe::error::{Result, catch_panic, error};
use crate::safe::object::{EventArgs, HostWork, POOL_THREADS, RawQueue, Task, start_task};
use crate::safe::resource::TrackedQueue;
use crate::safe::{CommandKind, ErrorKind, Event, Memory, QueueProperties};

pub(in crate::safe::command) struct Background {
    /// The second queue. On the app's queue, the pieces would run after commands that the app
    /// enqueued later.
    queue: Arc<RawQueue>,
    pub(in crate::safe::command) tracked: Arc<TrackedQueue>,
    backlog: Arc<Backlog>,
    /// The newest marker on the app's queue, and the context's failure count just before that
    /// marker was enqueued.
    marker: Mutex<Option<(Event, u64)>>,
}

/// The transfers that are waiting to run. An empty backlog holds no OpenCL object, since the
/// process may be exiting by the time the pool's thread drops it.
#[derive(Default)]
struct Backlog(Mutex<Waiting>);

#[derive(Default)]
struct Waiting {
    jobs: VecDeque<(Job, Arc<HostWork>)>,
    is_served: bool,
    newest: Option<Arc<HostWork>>,
}

struct Job {
    copy: HostCopy,
    after: Vec<Event>,
    apps_queue: Arc<RawQueue>,
    queue: Arc<RawQueue>,
    stager: Arc<Stager>,
    /// Retains the memory object, as the app may drop it at once.
    _object: Memory,
}

// SAFETY: the owner of the host's memory keeps it for the job until the job has ended.
unsafe impl Send for Job {}

impl Background {
    pub(in crate::safe::command) fn new(beside: &RawQueue) -> Result<Self> {
        let (context, device) = (&beside.context, &beside.device);
        let queue = RawQueue::create(context, device, QueueProperties::empty())?.into_shared();
        Ok(Self {
            tracked: TrackedQueue::new(&queue),
            queue,
            backlog: Arc::default(),
            marker: Mutex::default(),
        })
    }

    /// Returns a marker after all commands of the app's `queue`. The last marker is reused if
    /// nothing has been enqueued or has failed since, as a new one would take most of the time of
    /// the app's call.
    pub(in crate::safe::command) fn marker_on(
        &self,
        queue: &Arc<RawQueue>,
        has_new_work: &AtomicBool,
    ) -> Result<Event> {
        let mut newest = lock(&self.marker)?;
        let failures = queue.context.failures().get();
        let is_current = !has_new_work.swap(false, Ordering::AcqRel);
        let marker = match newest.take() {
            Some((marker, then)) if is_current && then == failures => marker,
            _ => queue.marker()?,
        };
        *newest = Some((marker.clone(), failures));
        Ok(marker)
    }

    /// Schedules `copy` to run after the events in `after` and after `marker`, which is on `queue`.
    /// If this returns an error, nothing has been scheduled.
    ///
    /// # Safety
    ///
    /// As for [`HostCopy::enqueue`], until the event has ended.
    pub(in crate::safe::command) unsafe fn start(
        &self,
        (queue, stager): (&Arc<RawQueue>, &Arc<Stager>),
        marker: Event,
        copy: HostCopy,
        mut after: Vec<Event>,
    ) -> Result<Event> {
        let object = copy.target.object();
        let work = Arc::new(HostWork::new(kind_of(copy)));
        // SAFETY: both are alive, and each new reference is handed over at once.
        let (_object, event) = unsafe {
            call!(queue.gate(), clRetainMemObject(object.0))?;
            let object = Memory::adopt(&queue.context, object);
            call!(queue.gate(), clRetainEvent(marker.handle().0))?;
            (
                object,
                Event::of_host_work(queue, marker.handle(), Arc::clone(&work)),
            )
        };
        after.push(marker);
        let job = Job {
            copy: HostCopy {
                blocks: true,
                ..copy
            },
            after,
            apps_queue: Arc::clone(queue),
            queue: Arc::clone(&self.queue),
            stager: Arc::clone(stager),
            _object,
        };
        // Rule B3: if an earlier job fails, this lock ensures that the new job either is in the
        // backlog by then, or finds the queue suspect here.
        let mut waiting = lock(&self.backlog.0)?;
        if queue.health.is_suspect() {
            return Err(error!(CommandFailed, "a command has failed"));
        }
        if !waiting.is_served {
            start_task(self.backlog.clone(), POOL_THREADS)?;
        }
        (waiting.is_served, waiting.newest) = (true, Some(Arc::clone(&work)));
        waiting.jobs.push_back((job, work));
        Ok(event)
    }

    /// Blocks until the transfers so far have ended. Failures are reported by their events, not
    /// here.
    pub(in crate::safe::command) fn wait(&self) -> Result<()> {
        let newest = lock(&self.backlog.0)?.newest.clone();
        let _ = newest.map(|work| work.wait());
        Ok(())
    }
}

impl Task for Backlog {
    fn run(self: Arc<Self>) {
        loop {
            let Ok(mut waiting) = lock(&self.0) else {
                return;
            };
            let Some((job, work)) = waiting.jobs.pop_front() else {
                waiting.is_served = false;
                return;
            };
            drop(waiting);
            let mut outcome = None;
            catch_panic(&mut || outcome = Some(job.run()));
            let panicked = || error!(System, "the logger has panicked in a staged transfer");
            // Report the error as the wait for a plain transfer would.
            let outcome = outcome.unwrap_or_else(|| Err(panicked())).map_err(|error| {
                (error.with_kind(ErrorKind::CommandFailed)).in_function("clWaitForEvents")
            });
            let mut ending = VecDeque::new();
            if let (Err(error), Ok(mut waiting)) = (&outcome, lock(&self.0)) {
                job.apps_queue.health.fail_in_background(error);
                ending = mem::take(&mut waiting.jobs);
            }
            ending.push_front((job, work));
            for (job, work) in ending {
                let mut job = Some(job);
                catch_panic(&mut || drop(job.take()));
                work.end(outcome.clone());
            }
        }
    }
}

impl Job {
    fn run(&self) -> Result<()> {
        for event in &self.after {
            event.flush()?;
            if !event.is_host_work() {
                event.sleep_until_ended();
            }
            event.wait_flushed()?;
        }
        let (queue, wait) = (&self.queue, HandleList::EMPTY);
        // SAFETY: `start`'s caller keeps the host memory valid until the transfer has ended. The commands
        // that the transfer must follow have all ended, so it needs no wait list.
        let event = queue.take_event(|event| unsafe {
            self.stager
                .transfer(queue, self.copy, EventArgs { wait, event })
        })?;
        queue.wait_and_release(event)
    }
}

fn kind_of(copy: HostCopy) -> CommandKind {
    let kinds = match copy.target {
        Target::Bytes(..) => [CommandKind::READ_BUFFER, CommandKind::WRITE_BUFFER],
        Target::Rect(..) => [
            CommandKind::READ_BUFFER_RECT,
            CommandKind::WRITE_BUFFER_RECT,
        ],
        Target::Pixels(..) => [CommandKind::READ_IMAGE, CommandKind::WRITE_IMAGE],
    };
    kinds[copy.direction as usize]
}
