//! The one path of every command: an [`Op`] is lowered to driver calls, which are ordered as one step
//! and handed to the queue's [`Sink`].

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
    /// Enqueues `op` behind all that conflicts with it. Gives its event if the request asks for one.
    ///
    /// After an error, a transfer touches the host's memory no more.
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

    /// As [`Sink::submit`] for a launch, which is inlined. Launches that name one tracker as their
    /// `turns` run one after the other. Without one, the fast path allocates nothing.
    ///
    /// # Safety
    ///
    /// The kernel is of this context, has its arguments, and is sound to run for `items`. It touches
    /// only `uses`.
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
            // Chaining it to `uses` would cost every launch a third more instructions.
            if let Some(tracker) = turns {
                let (mut uses, mode) = (order::sorted(uses), Mode::Launch);
                order::insert(&mut uses, Use { tracker, mode });
                return order::submit_sorted(self, name, &uses, calls, request);
            }
            order::submit(self, name, uses, calls, request)
        }
    }

    #[cold]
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
