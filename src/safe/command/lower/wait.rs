//! Markers, barriers and wait lists.

use super::plan::Plan;
use crate::safe::Event;
use crate::safe::command::sink::Call;
use crate::safe::driver::{Quirk, has};
use crate::safe::error::Result;
use crate::safe::resource::Span;

/// The longest chain of unfinished events, each waiting for the one before, on a driver with
/// [`Quirk::KeepsWaitLists`].
const LONGEST_CHAIN: u32 = 128;

impl<'a> Plan<'a> {
    /// Adds a marker or a barrier. Before OpenCL 1.2 they take no wait list, and in some drivers
    /// `clEnqueueWaitForEvents` is a stub that ends the process. So there a one-byte copy goes
    /// first, and takes the wait list.
    pub(super) fn wait(&mut self, call: Call<'a>, has_list: bool) -> Result<()> {
        if has_list && !has!(self.context.gate(), clEnqueueMarkerWithWaitList) {
            let scratch = self.scratch_copy_of(&[0; 2])?;
            let both = Span::of(&scratch, 2);
            self.copy(both.part(0, 1), both.part(1, 1));
        }
        self.push(call);
        Ok(())
    }
}

/// Returns `event`, or a marker after it if its chain has grown too long. The marker has no wait
/// list, so it starts a new chain.
pub(in crate::safe::command) fn shorten_chain(event: &Event) -> Result<Event> {
    match event.queue() {
        Some(queue)
            if event.depth() >= LONGEST_CHAIN && queue.context.has(Quirk::KeepsWaitLists) =>
        {
            queue.marker()
        }
        _ => Ok(event.clone()),
    }
}
