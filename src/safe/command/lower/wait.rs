//! Commands that only wait, and what they are given to wait for.

use super::plan::Plan;
use crate::safe::Event;
use crate::safe::command::sink::Call;
use crate::safe::driver::{Quirk, has};
use crate::safe::error::Result;
use crate::safe::resource::Span;

/// The longest chain of running events that a driver who keeps them is given.
const LONGEST_CHAIN: u32 = 128;

impl<'a> Plan<'a> {
    /// A marker or a barrier. Before OpenCL 1.2 they take no wait list, and `clEnqueueWaitForEvents`
    /// is a stub that ends the process in some drivers. So a copy of one byte waits instead.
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

/// The event itself, or a marker behind it, which waits for nothing by name and so ends the chain.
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
