//! The calls that one command becomes.

use crate::raw::CL_MEM_READ_WRITE;
use crate::safe::command::op::Reply;
use crate::safe::command::sink::Call;
use crate::safe::error::Result;
use crate::safe::{Context, Memory};

pub(in crate::safe::command) struct Plan<'a> {
    pub(super) context: &'a Context,
    /// What the caller asked for, or more.
    pub(in crate::safe::command) reply: Reply,
    /// The only call, so that most commands allocate nothing.
    only: Option<Call<'a>>,
    several: Vec<Call<'a>>,
    /// What only these calls use. The driver keeps it until they have ended.
    scratch: Vec<Memory>,
}

impl<'a> Plan<'a> {
    pub(super) fn new(context: &'a Context, reply: Reply) -> Self {
        Self {
            context,
            reply,
            only: None,
            several: Vec::new(),
            scratch: Vec::new(),
        }
    }

    pub(in crate::safe::command) fn calls(&self) -> &[Call<'a>] {
        if self.several.is_empty() {
            self.only.as_slice()
        } else {
            &self.several
        }
    }

    pub(super) fn push(&mut self, call: Call<'a>) {
        if self.calls().is_empty() {
            self.only = Some(call);
        } else {
            self.several.extend(self.only.take());
            self.several.push(call);
        }
    }

    /// Gives a second owner of `memory`, which the plan keeps for its calls.
    pub(super) fn keep(&mut self, memory: Memory) -> Memory {
        self.scratch.push(memory.share());
        memory
    }

    /// A new buffer with unspecified contents.
    pub(super) fn scratch(&mut self, size: usize) -> Result<Memory> {
        Ok(self.keep(Memory::allocate(self.context, CL_MEM_READ_WRITE, size)?))
    }

    pub(super) fn scratch_copy_of(&mut self, bytes: &[u8]) -> Result<Memory> {
        Ok(self.keep(Memory::copy_of(self.context, CL_MEM_READ_WRITE, bytes)?))
    }
}
