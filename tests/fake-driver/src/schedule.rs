//! When commands run, and what becomes of those behind a failure.

use crate::api::{event::Event, items, put};
use crate::handle::Handle;
use crate::instance::Driver;
use crate::object::{Body, Kind};
use crate::script::{Effect, Execution};
use crate::{Result, storage::Action};
use dyncl::raw::*;
use std::ptr::null_mut;

/// A validated request, not yet in a queue.
pub(crate) struct Work {
    kind: cl_command_type,
    action: Action,
    blocking: bool,
    /// Objects and SVM pointers that it touches; a kernel stands for its arguments too.
    uses: [Handle; 2],
}

impl Work {
    pub fn new(kind: cl_command_type, action: Action) -> Self {
        Self {
            kind,
            action,
            blocking: false,
            uses: [null_mut(); 2],
        }
    }

    pub fn blocking(self, blocking: cl_bool) -> Self {
        Self {
            blocking: blocking != CL_FALSE,
            ..self
        }
    }

    pub fn using(self, handle: Handle) -> Self {
        Self {
            uses: [handle, self.uses[0]],
            ..self
        }
    }
}

/// The last three parameters of most `clEnqueue*` functions.
#[derive(Clone, Copy)]
pub(crate) struct Events {
    pub count: cl_uint,
    pub list: *const Handle,
    pub out: *mut Handle,
}

pub(crate) struct Command {
    pub serial: u64,
    work: Work,
    event: Handle,
    waits: Vec<Handle>,
    error: Option<cl_int>,
    held: Vec<Handle>,
    pub svm: Vec<Handle>,
}

impl Driver {
    /// Checks the queue and the wait list, and enqueues what `prepare` makes.
    pub unsafe fn enqueue<T>(
        &mut self,
        queue: Handle,
        events: Events,
        prepare: impl FnOnce(&mut Self) -> Result<(Work, T)>,
    ) -> Result<T> {
        self.check(Kind::Queue, queue)?;
        let agrees = (events.count == 0) == events.list.is_null();
        self.require(
            agrees,
            CL_INVALID_EVENT_WAIT_LIST,
            "the wait list and its count disagree",
        )?;
        let waits = items(events.list, events.count as usize);
        waits
            .iter()
            .try_for_each(|&event| self.check_with(Kind::Event, event, queue))?;
        let (mut work, value) = prepare(self)?;
        let mut error = None;
        match self.command_fault {
            Some(Effect::FailCommand(status)) => error = Some(status),
            Some(Effect::GarbleWithoutEvent) if !events.out.is_null() => {}
            Some(_) => work.action = Action::Garbled(Box::new(work.action)),
            None => {}
        }

        self.serial += 1;
        let (serial, blocking) = (self.serial, work.blocking);
        let mut event = null_mut();
        if !events.out.is_null() {
            event = self.create(Body::Event(Event::new(queue, work.kind, serial)), &[queue]);
            put(events.out, event);
            self.events_made += 1;
        }
        let (waits, held, svm) = (waits.into(), Vec::new(), Vec::new());
        let command = Command {
            serial,
            work,
            event,
            waits,
            error,
            held,
            svm,
        };
        if self.queue(queue).pending.is_empty() && self.is_free_to_run(queue, &command) {
            self.run(queue, command);
            return Ok(value);
        }
        self.defer(queue, command);
        if blocking {
            self.drain(queue, |pending| pending == serial)?;
        }
        Ok(value)
    }

    fn defer(&mut self, queue: Handle, mut command: Command) {
        let mut touched = [
            &[queue, command.event][..],
            &command.work.uses,
            &command.waits,
        ]
        .concat();
        if command.work.kind == CL_COMMAND_NDRANGE_KERNEL {
            let pointers = self.kernel(command.work.uses[0]).pointers();
            touched.extend(pointers.map(|pointer| self.svm_base(pointer).unwrap_or(pointer)));
        }
        touched.retain(|handle| !handle.is_null());
        (command.held, command.svm) = touched.iter().partition(|h| self.objects.contains_key(h));
        command.held.iter().for_each(|&handle| self.hold(handle));
        self.queue_mut(queue).pending.push_back(command);
        if !self.busy.contains(&queue) {
            self.busy.push(queue);
        }
        self.advance();
    }

    fn is_free_to_run(&self, queue: Handle, command: &Command) -> bool {
        let let_through = match self.script.execution {
            Execution::Immediate => true,
            Execution::OnFlush => command.serial <= self.queue(queue).flushed,
            // A marker has no work to hold back.
            Execution::OnRelease if command.work.kind == CL_COMMAND_MARKER => true,
            Execution::OnRelease => command.serial <= self.released,
        };
        let_through
            && command
                .waits
                .iter()
                .all(|&event| self.event(event).has_ended())
    }

    /// The serial number and position of the newest command of this queue that can run.
    fn candidate(&self, handle: Handle) -> Option<(u64, usize)> {
        let queue = self.queue(handle);
        let mut newest = None;
        for (index, command) in queue.pending.iter().enumerate() {
            let is_barrier = command.work.kind == CL_COMMAND_BARRIER;
            let follows_all =
                (is_barrier || command.work.kind == CL_COMMAND_MARKER) && command.waits.is_empty();
            if (index == 0 || !follows_all) && self.is_free_to_run(handle, command) {
                newest = Some((command.serial, index));
            }
            if is_barrier || queue.is_in_order() {
                break;
            }
        }
        newest
    }

    /// Runs every command that can run.
    pub fn advance(&mut self) {
        while let Some(((_, index), queue)) = self
            .busy
            .iter()
            .filter_map(|&queue| Some((self.candidate(queue)?, queue)))
            .max()
        {
            let command = self.take(queue, index);
            self.run(queue, command);
        }
    }

    fn take(&mut self, queue: Handle, index: usize) -> Command {
        let command = self
            .queue_mut(queue)
            .pending
            .remove(index)
            .expect("a pending command");
        if self.queue(queue).pending.is_empty() {
            self.busy.retain(|&busy| busy != queue);
        }
        command
    }

    fn run(&mut self, queue: Handle, command: Command) {
        let behind_failure = self.queue(queue).failed
            || command
                .waits
                .iter()
                .any(|&event| self.event(event).status < 0);
        let inherited = behind_failure.then_some(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
        let error = command.error.or(inherited);
        if error.is_some() {
            let queue = self.queue_mut(queue);
            queue.failed = queue.is_in_order();
        } else {
            // SAFETY: the command holds its objects, and OpenCL has the caller keep host memory.
            unsafe { command.work.action.perform(self) };
        }
        if !command.event.is_null() {
            self.end_event(command.event, error.unwrap_or(CL_COMPLETE));
        }
        command
            .held
            .into_iter()
            .for_each(|handle| self.let_go(handle));
    }

    pub fn flush(&mut self, queue: Handle) {
        self.queue_mut(queue).flushed = self.serial;
        self.advance();
    }

    /// Flushes a queue, and waits for those of its commands whose serial numbers are `awaited`.
    pub fn drain(&mut self, queue: Handle, awaited: impl Fn(u64) -> bool) -> Result {
        self.hold(queue);
        self.flush(queue);
        let result = self.wait(|d| !d.queue(queue).pending.iter().any(|c| awaited(c.serial)));
        self.let_go(queue);
        result
    }

    /// Waits; on a deadlock fails every pending command, so that none touches host memory later.
    pub fn wait(&mut self, done: impl Fn(&Self) -> bool) -> Result {
        if self.block_until(done) {
            return Ok(());
        }
        while let Some(&queue) = self.busy.first() {
            let command = self.take(queue, 0);
            self.run(
                queue,
                Command {
                    error: Some(CL_OUT_OF_RESOURCES),
                    ..command
                },
            );
        }
        self.require(
            false,
            CL_OUT_OF_RESOURCES,
            "deadlock: the awaited work can never run",
        )
    }

    pub fn pending(&self) -> impl Iterator<Item = &Command> {
        self.busy
            .iter()
            .flat_map(|&queue| &self.queue(queue).pending)
    }
}
