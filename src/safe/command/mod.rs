//! The path of the app's commands: each is lowered to driver calls, which are ordered as one step
//! and passed to the queue's [`Sink`].
//!
//! Most commands start as an [`Op`]. Launches, and the acquires, releases and semaphores of
//! `sharing.rs`, do not: they have entry points of their own, and join the path in `order.rs`.

mod lower;
mod op;
mod order;
#[cfg(feature = "sharing")]
mod sharing;
mod sink;

use std::slice;

pub(crate) use self::lower::device_for_maps;
pub(crate) use self::op::{
    Direction, MapKind, MapSource, Mapped, Op, Pitched, Rect, Reply, Request, Transfer,
    TransferSide, WorkItems,
};
pub(crate) use self::sink::Sink;
pub use self::sink::Staging;
#[cfg(feature = "trace")]
pub(crate) use self::sink::{Recorded, Recorder};
use crate::safe::Event;
use crate::safe::driver::Handle;
use crate::safe::error::Result;
use crate::safe::resource::{Mode, Tracker, Use};

impl Sink {
    /// Enqueues `op` after every command that conflicts with it. Returns its event if the request
    /// asks for one.
    ///
    /// If this returns an error, a transfer no longer touches the host's memory.
    pub(crate) fn submit(&self, op: &Op<'_>, request: Request<'_>) -> Result<Option<Event>> {
        op.check()?;
        if matches!(op, Op::Marker | Op::Barrier) && request.after.is_empty() {
            self.wait_for_background()?;
        }
        let uses = op.uses().into_iter();
        let submitted = lower::lower(op, request, &self.queue).and_then(|plan| {
            let request = Request {
                reply: plan.reply,
                ..request
            };
            // SAFETY: the calls do what `op` says, which touches only its uses.
            unsafe { order::submit(self, op.name(), uses, plan.calls(), request) }
        });
        submitted.map_err(|error| error.about(format_args!("{}", op.name())))
    }

    /// As [`Sink::submit`], for a launch, and inlined. Launches that pass the same tracker as
    /// `turns` run one after the other. Without `turns`, the fast path allocates nothing.
    ///
    /// # Safety
    ///
    /// The kernel belongs to this context, has its arguments set, and is sound to run over `items`.
    /// It touches only the memory in `uses`.
    #[inline(always)]
    pub(crate) unsafe fn launch<'u>(
        &self,
        (name, kernel, turns): (&str, Handle, Option<&'u Tracker>),
        items: WorkItems<'_>,
        uses: impl Iterator<Item = Option<Use<'u>>> + Clone,
        request: Request<'_>,
    ) -> Result<Option<Event>> {
        if items.is_empty() {
            return self.submit_nothing(name, &order::sorted(uses), request);
        }
        let call = lower::launch(kernel, items, &self.queue)?;
        let calls = slice::from_ref(&call);
        // SAFETY: the caller's promise.
        unsafe {
            // Chaining `turns` onto the iterator `uses` would add a third to the instructions of
            // every launch.
            if let Some(tracker) = turns {
                let (mut uses, mode) = (order::sorted(uses), Mode::Launch);
                order::insert(&mut uses, Use { tracker, mode });
                return order::submit_sorted(self, name, &uses, calls, request);
            }
            order::submit(self, name, uses, calls, request)
        }
    }

    #[cold]
    #[inline(never)]
    fn submit_nothing(
        &self,
        name: &str,
        uses: &[Use<'_>],
        request: Request<'_>,
    ) -> Result<Option<Event>> {
        let plan = lower::lower(&Op::Nothing, request, &self.queue)?;
        // SAFETY: the calls touch no memory of the app's.
        unsafe { order::submit_sorted(self, name, uses, plan.calls(), request) }
    }
}
