//! Acquires, releases and semaphores. They are not [`Op`]s: like a launch, an acquire or a release
//! can use any number of allocations, and an `Op` has room for two.

use std::iter;

use super::sink::{Call, SharingCall};
use super::{Op, Request, Sink, order};
use crate::raw::clEnqueueWaitSemaphoresKHR_fn;
use crate::safe::driver::{Handle, HandleList};
use crate::safe::error::{Result, error};
use crate::safe::resource::Mode;

impl Sink {
    /// Acquires or releases `objects`, as `mode` says. Each object is passed as an `Op::Migrate`,
    /// which serves only to identify its memory.
    pub(crate) fn hand_over(&self, name: &str, objects: &[Op<'_>], mode: Mode) -> Result<()> {
        let (mut handover, mut handles, mut uses) = (None, Vec::new(), Vec::new());
        for (index, object) in objects.iter().enumerate() {
            let unshared = || error!(InvalidInput, "object {index} is shared with no other API");
            let Op::Migrate { memory, .. } = object else {
                return Err(unshared());
            };
            let own = memory.handover()?.ok_or_else(unshared)?;
            if *handover.get_or_insert(own) != own {
                return Err(error!(
                    InvalidInput,
                    "objects 0 and {index} are of different APIs, so each needs a call of its own"
                ));
            }
            if !handles.contains(&memory.whole()) {
                handles.push(memory.whole());
                uses.push(memory.used(mode));
            }
        }
        let function = match handover {
            None => return Ok(()),
            Some(handover) if mode == Mode::Acquire => handover.acquire,
            Some(handover) => handover.release,
        };
        let call = Call::Sharing(SharingCall::Objects(function, HandleList(&handles)));
        // SAFETY: `function` belongs to the API that shares these objects. `order::submit` checks
        // that they are of this context, and are released before an acquire or acquired before a
        // release.
        unsafe {
            order::submit(
                self,
                name,
                uses.into_iter().map(Some),
                &[call],
                Request::PLAIN,
            )
        }
        .map(drop)
    }

    /// Waits for a semaphore or signals it, after all earlier commands and before all later ones.
    ///
    /// # Safety
    ///
    /// The semaphore is alive and valid for this queue, and `function` is from the queue's
    /// platform.
    pub(crate) unsafe fn use_semaphore(
        &self,
        name: &str,
        function: (&'static str, clEnqueueWaitSemaphoresKHR_fn),
        semaphore: Handle,
    ) -> Result<()> {
        let call = Call::Sharing(SharingCall::Semaphore(function, semaphore));
        let calls: &[_] = match self.queue.in_order {
            true => &[call],
            false => &[Call::Barrier, call, Call::Barrier],
        };
        // SAFETY: the caller's promise, and no call touches memory.
        unsafe { order::submit(self, name, iter::empty(), calls, Request::PLAIN) }.map(drop)
    }
}
