//! One thread of a round.

use std::collections::VecDeque;
use std::sync::{OnceLock, RwLock};

use dyncl::{Context, Enqueue, Event, Program, Queue};

use crate::areas::Kernels;
use crate::command::{Form, Outcome};
use crate::memory::{Memory, SharedMemory};
use crate::queues::{QueueKind, SharedQueues};

/// What the threads of a round share.
pub struct Shared<'a> {
    pub context: &'a Context,
    pub program: &'a OnceLock<Outcome<Program>>,
    pub queues: SharedQueues,
    pub memory: SharedMemory,
    pub pool: OnceLock<Outcome<dyncl::BufferPool>>,
    /// Each command holds it, and one that runs alone holds it for writing.
    pub turn: RwLock<()>,
}

pub struct Worker<'a> {
    pub shared: &'a Shared<'a>,
    pub memory: Memory<'a>,
    pub kernels: Kernels,
    pub private_queue: Option<Queue>,
    /// The latest events, ended or not, for wait lists.
    events: VecDeque<Event>,
    postponed: VecDeque<Box<dyn FnOnce() -> Outcome>>,
}

impl<'a> Worker<'a> {
    pub fn new(shared: &'a Shared<'a>, thread: usize) -> Self {
        Self {
            shared,
            memory: Memory::new(&shared.memory, thread),
            kernels: Kernels::new(),
            private_queue: None,
            events: VecDeque::new(),
            postponed: VecDeque::new(),
        }
    }

    pub fn queue(&mut self, kind: QueueKind) -> Outcome<Queue> {
        if kind != QueueKind::Private {
            return self.shared.queues.get(kind, self.shared.context);
        }
        match &self.private_queue {
            Some(queue) => Ok(queue.clone()),
            None => Ok(self
                .private_queue
                .insert(kind.build(self.shared.context)?)
                .clone()),
        }
    }

    pub fn enqueue<'q>(&self, queue: &'q Queue, form: Form) -> Enqueue<'q> {
        match form {
            Form::After => queue.enqueue().after(&self.events),
            Form::Plain | Form::Event => queue.enqueue(),
        }
    }

    pub fn keep(&mut self, event: Event) {
        self.events.truncate(2);
        self.events.push_front(event);
    }

    /// Leaves a check that blocks for later, so that other commands meet work in flight.
    pub fn postpone(&mut self, check: impl FnOnce() -> Outcome + 'static) -> Outcome {
        self.postponed.push_back(Box::new(check));
        self.check_postponed(4)
    }

    /// Makes the oldest checks, until `left` remain.
    pub fn check_postponed(&mut self, left: usize) -> Outcome {
        let due = self.postponed.len().saturating_sub(left);
        self.postponed.drain(..due).try_for_each(|check| check())
    }
}
