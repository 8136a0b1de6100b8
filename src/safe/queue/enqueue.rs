//! Commands that wait for events and give one.

use super::Queue;
use crate::safe::Event;
use crate::safe::command::{Op, Reply, Request};
use crate::safe::error::{Result, error};

/// Enqueues one command with a wait list, and returns its [`Event`]. It comes from
/// [`Queue::enqueue`].
///
/// It has transfers of buffers and images, copies and fills (also of shared virtual memory),
/// launches, migrations, markers and barriers, and one [`map`](Self::map), which takes ownership of
/// a whole buffer. These commands have no form here: `upload`, `download`, `copy_across`, the maps
/// that return a guard, and those for memory and semaphores shared with other APIs.
///
/// These methods do not wait for the device, with two exceptions:
///
/// - On Intel's CPU runtime, `map` blocks until the map is complete.
/// - On NVIDIA, a large transfer is [staged](crate::Staging) by a dyncl thread, which the driver
///   cannot wait for. A command that needs such a transfer's memory or event therefore blocks until
///   the transfer has ended, and so does a marker or a barrier on the transfer's queue. Another
///   staged transfer does not block. To keep a task from blocking, await the transfer first.
///
/// They can also block [after a command has failed](crate::manual::safety#after-a-failed-command).
///
/// ```
/// # let queue = dyncl::Queue::auto()?;
/// let (mut a, mut b) = (queue.zeros::<i32>(2)?, queue.zeros::<i32>(2)?);
/// let first = queue.enqueue().fill(&mut a, 1)?;
/// // The two fills share no memory, so only the wait list orders them on an out-of-order queue.
/// let second = queue.enqueue().after([&first]).fill(&mut b, 2)?;
/// second.wait()?;
/// assert!(first.status()?.has_ended());
/// # Ok::<(), dyncl::Error>(())
/// ```
#[derive(Debug)]
#[must_use = "nothing is enqueued until a command is chosen"]
pub struct Enqueue<'q> {
    pub(crate) queue: &'q Queue,
    after: Vec<Event>,
}

impl Queue {
    /// Prepares a command that returns an [`Event`], and that can wait for other events.
    ///
    /// The queue's own methods return no event and mostly create none, which makes them faster. The
    /// event has one more benefit: another queue that needs what this command writes waits for this
    /// command alone, and not for this queue's later commands.
    pub fn enqueue(&self) -> Enqueue<'_> {
        Enqueue {
            queue: self,
            after: Vec::new(),
        }
    }
}

impl Enqueue<'_> {
    /// Makes the command wait for `events` too, which must belong to the queue's context.
    pub fn after(mut self, events: impl IntoIterator<Item: AsRef<Event>>) -> Self {
        self.after
            .extend(events.into_iter().map(|event| event.as_ref().clone()));
        self
    }

    /// Enqueues a command that only waits: for the wait list or, if that is empty, for all the
    /// queue's earlier commands.
    #[doc(alias("clEnqueueMarker", "clEnqueueMarkerWithWaitList"))]
    #[inline]
    pub fn marker(self) -> Result<Event> {
        self.submit(&Op::Marker)
    }

    /// Enqueues a [marker](Enqueue::marker) that all the queue's later commands wait for.
    #[doc(alias("clEnqueueBarrier", "clEnqueueBarrierWithWaitList"))]
    #[inline]
    pub fn barrier(self) -> Result<Event> {
        self.submit(&Op::Barrier)
    }

    #[inline]
    pub(crate) fn submit(&self, op: &Op<'_>) -> Result<Event> {
        self.run(|request| self.queue.sink().submit(op, request))
    }

    /// Has `submit` enqueue a command with this wait list, and takes its event.
    pub(crate) fn run(
        &self,
        submit: impl FnOnce(Request<'_>) -> Result<Option<Event>>,
    ) -> Result<Event> {
        let (after, reply) = (&self.after[..], Reply::Event);
        submit(Request { after, reply })?
            .ok_or_else(|| error!(BadAnswer, "the command has no event"))
    }
}
