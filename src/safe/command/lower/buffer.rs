//! Commands on ranges of buffers.

use super::plan::Plan;
use crate::raw::{CL_MIGRATE_MEM_OBJECT_HOST, cl_mem_migration_flags};
use crate::safe::Memory;
use crate::safe::command::op::{Direction, Reply};
use crate::safe::command::sink::{BufferAt, Call, HostCopy, Target};
use crate::safe::driver::{INT_MAX, Quirk, has};
use crate::safe::error::Result;
use crate::safe::resource::Span;

/// The approximate size of the first run of values, for a fill that the driver cannot do.
const SEED_SIZE: usize = 64 << 10;

impl<'a> Plan<'a> {
    /// The `cl_mem` and offset to pass: the parent on drivers that mishandle sub-buffers, otherwise
    /// the sub-buffer.
    pub(super) fn start_of(&self, span: Span<'_>) -> BufferAt {
        match self.context.has(Quirk::MisplacesSubBuffers) {
            true => in_whole(span),
            false => BufferAt(span.memory.handle, span.offset),
        }
    }

    pub(super) fn transfer(&mut self, direction: Direction, span: Span<'_>, host: *mut u8) {
        if span.size > 0 {
            self.push_transfer(
                direction,
                Target::Bytes(self.start_of(span), span.size),
                host,
            );
        }
    }

    pub(super) fn push_transfer(&mut self, direction: Direction, target: Target, host: *mut u8) {
        let blocks = self.reply == Reply::Completion;
        self.push(Call::Transfer(HostCopy {
            direction,
            target,
            host,
            blocks,
        }));
    }

    /// Copies as many bytes as the shorter span has.
    pub(super) fn copy(&mut self, from: Span<'_>, to: Span<'_>) {
        let size = from.size.min(to.size);
        if size > 0 {
            self.push(Call::Copy(self.start_of(from), self.start_of(to), size));
        }
    }

    pub(super) fn fill(&mut self, to: Span<'_>, value: &'a [u8]) -> Result<()> {
        let (place, size) = (self.start_of(to), to.size);
        let fits = |pattern: &&[u8]| {
            to.in_allocation().end <= reach(pattern) && place.1.is_multiple_of(pattern.len())
        };
        match pattern_of(value).filter(fits) {
            _ if size == 0 => {}
            Some(pattern) if has!(self.context.gate(), clEnqueueFillBuffer) => {
                let with_event = self.context.has(Quirk::FillsOnlyWithEvent);
                self.push(Call::Fill {
                    to: place,
                    size,
                    pattern,
                    with_event,
                });
            }
            _ => self.fill_by_copying(to, value)?,
        }
        Ok(())
    }

    /// Fills by copying in a short run of values, and then doubling the filled part. This neither
    /// blocks nor needs the buffer to allow host access.
    fn fill_by_copying(&mut self, to: Span<'_>, value: &[u8]) -> Result<()> {
        log::debug!("filling by copies, with a value of {} bytes", value.len());
        let run = value.repeat(SEED_SIZE.min(to.size).div_ceil(value.len()));
        let (seed, mut filled) = (self.scratch_copy_of(&run)?, run.len());
        self.copy(Span::of(&seed, filled), to);
        while filled < to.size {
            self.copy(to.part(0, filled), to.part(filled, filled));
            filled *= 2;
        }
        Ok(())
    }

    /// A migration is a hint, so it may be left out.
    pub(super) fn migrate(&mut self, memory: &Memory, to_host: bool) {
        if has!(self.context.gate(), clEnqueueMigrateMemObjects)
            && !self.context.has(Quirk::CrashesMigrating)
        {
            self.push(Call::Migrate(memory.handle, migration_flags(to_host)));
        }
    }
}

/// The parent's `cl_mem` and the span's offset in it. A buffer that is not a sub-buffer counts as
/// its own parent.
pub(super) fn in_whole(span: Span<'_>) -> BufferAt {
    BufferAt(span.memory.whole(), span.in_allocation().start)
}

pub(super) fn migration_flags(to_host: bool) -> cl_mem_migration_flags {
    if to_host {
        CL_MIGRATE_MEM_OBJECT_HOST
    } else {
        0
    }
}

/// The longest fill pattern of which `value` is a repetition, if any. A pattern's size is a power
/// of two, up to 128 bytes (§5.2.3).
pub(super) fn pattern_of(value: &[u8]) -> Option<&[u8]> {
    let pattern = value.get(..1 << value.len().trailing_zeros().min(7))?;
    (value.chunks(pattern.len()).all(|chunk| chunk == pattern)).then_some(pattern)
}

/// The largest offset plus size, in bytes, of one fill. NVIDIA counts patterns in an `int`, and
/// beyond that it hangs, skips bytes or writes elsewhere.
pub(super) fn reach(pattern: &[u8]) -> usize {
    pattern.len().saturating_mul(INT_MAX)
}
