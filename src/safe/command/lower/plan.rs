//! The calls that one command becomes.

use crate::raw::CL_MEM_READ_WRITE;
use crate::safe::command::op::Reply;
use crate::safe::command::sink::Call;
use crate::safe::error::Result;
use crate::safe::{Context, Memory};

pub(in crate::safe::command) struct Plan<'a> {
    pub(super) context: &'a Context,
    /// The reply that the caller asked for, or a stricter one that a workaround needs.
    pub(in crate::safe::command) reply: Reply,
    /// Holds the call while there is just one, so that most commands allocate nothing.
    only: Option<Call<'a>>,
    several: Vec<Call<'a>>,
    /// Temporary memory objects for these calls. The driver keeps them until the calls have ended.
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

    #[inline(never)]
    pub(super) fn push(&mut self, call: Call<'a>) {
        if self.calls().is_empty() {
            self.only = Some(call);
        } else {
            self.several.extend(self.only.take());
            self.several.push(call);
        }
    }

    /// Keeps a reference to `memory` for as long as the plan lives, and returns `memory`.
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
