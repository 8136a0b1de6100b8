//! Staging transfers that do not block.
//!
//! A thread of the pool does a queue's such transfers one after the other, as blocking ones on a
//! second queue. Trackers take that for an in-order queue like any other, whose events are ours.
//! `command/README.md` has the protocol.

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
    /// On the app's queue, the pieces would come behind commands that were enqueued later.
    queue: Arc<RawQueue>,
    pub(in crate::safe::command) tracked: Arc<TrackedQueue>,
    backlog: Arc<Backlog>,
    /// The newest marker on the app's queue, and the context's count of failures from before it.
    marker: Mutex<Option<(Event, u64)>>,
}

/// Once it is empty, it holds no object of the driver's, which could be exiting by then.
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
    /// A reference of its own, as the app may drop the memory object at once.
    _object: Memory,
}

// SAFETY: whoever owns the host's memory keeps it for the job until that has ended.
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

    /// A marker behind the commands of the app's `queue`. One that still is serves again, as a new one
    /// would be most of the time that the app's call takes.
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

    /// Begins `copy` behind `after` and a `marker` of `queue`. After an error nothing has begun.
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
        // Under this lock, a job either is in the backlog when an earlier one fails, or sees that here.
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

    /// Blocks until the transfers so far have ended. Their events tell of any failure.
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
            // As the wait for a plain transfer would report it.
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
        // SAFETY: the promise to `start`, and all that the transfer must follow has ended.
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
