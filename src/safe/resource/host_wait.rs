//! Waiting on the host for an allocation's commands, before the host touches or frees it.
//!
//! Shared virtual memory has a single owner, which each wait borrows. So no write is enqueued
//! meanwhile, but reads and shared writes may be.

use std::sync::Arc;

use super::tracker::{Locked, Mode, Tracker};
use crate::safe::Event;
use crate::safe::error::Result;
use crate::safe::object::has_ended;

impl Tracker {
    /// Blocks until the last write has ended.
    #[inline]
    pub(crate) fn wait_for_writer(&self) -> Result<()> {
        self.wait_for(Mode::Read)?;
        let mut locked = self.lock()?;
        locked.leave_fast_path();
        // Keep the writer's entry as a reader's. It may cover unrecorded reads on its queue, or be
        // a shared write that was enqueued after the wait.
        if let Some(entry) = locked.record.writer.take() {
            locked.record.keep_as_reader(entry);
        }
        Ok(())
    }

    /// Blocks until the commands enqueued so far have ended.
    #[inline]
    pub(crate) fn wait_for_all(&self) -> Result<()> {
        self.wait_for(Mode::Write)
    }

    /// Blocks until no command uses the allocation, so that the next wait costs nothing.
    #[inline]
    pub(crate) fn wait_until_unused(&mut self) -> Result<()> {
        self.wait_for_all()?;
        let mut locked = self.lock()?;
        locked.record.writer = None;
        locked.record.readers.clear();
        locked.record.overtaken.clear();
        locked.record.former.clear();
        locked.leave_fast_path();
        Ok(())
    }

    /// Call this after waiting for the allocation's last commands. Their end implies the end of the
    /// earlier ones only while the driver keeps the order. So this finishes each suspect queue that
    /// has used the allocation.
    #[inline]
    pub(crate) fn finish_suspect_queues(&self) -> Result<()> {
        let queues: Vec<_> = {
            let record = self.lock()?.record;
            let queues = record
                .entries()
                .map(|entry| &entry.queue)
                .chain(&record.former);
            queues.map(Arc::clone).collect()
        };
        queues.iter().for_each(|queue| queue.look_for_failures());
        for queue in queues {
            if let Some(queue) = queue.raw()?.filter(|queue| queue.health.is_suspect()) {
                queue.wait_until_idle()?;
            }
        }
        Ok(())
    }

    /// Flushed events for the commands that conflict with a use by the host.
    pub(super) fn ends(&self, mode: Mode) -> Result<Vec<Event>> {
        let mut ends = Vec::new();
        for entry in self.lock()?.record.conflicting(mode) {
            ends.extend(entry.end()?);
        }
        ends.iter().try_for_each(Event::flush)?;
        Ok(ends)
    }

    /// Waits without holding the lock, as a running kernel may be waiting for a kernel that another
    /// thread has yet to launch.
    #[inline]
    fn wait_for(&self, mode: Mode) -> Result<()> {
        let waited = self.ends(mode)?.iter().try_for_each(Event::wait_flushed);
        self.finish_suspect_queues().and(waited)
    }
}

impl Locked<'_> {
    /// Blocks until the allocation's commands have ended. It skips a queue that waits for a user
    /// event, since this thread may be the one to set that event. Returns `false` if it skipped
    /// any.
    #[inline]
    pub(super) fn wait_until_idle(&self) -> Result<bool> {
        let mut is_idle = true;
        for entry in self.record.entries() {
            if (entry.queue.raw()?).is_some_and(|queue| queue.waits_for_user_event()) {
                is_idle = false;
            } else if let Some(end) = entry.end_unreported()? {
                // Ignore a failed command here. It is reported to the calls that need its result.
                let waited = end.flush().and_then(|()| end.wait_flushed());
                if !has_ended(&waited) {
                    waited?;
                }
            }
        }
        Ok(is_idle)
    }
}
