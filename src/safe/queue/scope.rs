//! Non-blocking transfers that borrow their host memory.

use std::cell::RefCell;
use std::marker::PhantomData;
use std::time::Duration;
use std::{ptr, thread};

use bytemuck::Pod;

use super::Queue;
use crate::safe::Event;
use crate::safe::command::{Direction, Op, Transfer, TransferSide};
use crate::safe::error::{Error, Result};
use crate::safe::object::has_ended;

impl Queue {
    /// Runs `work`, which can start non-blocking transfers of borrowed slices. It then waits for
    /// all those transfers, even if `work` fails or panics.
    ///
    /// ```
    /// # let queue = dyncl::Queue::auto()?;
    /// let (a, b) = (queue.upload(&[1, 2])?, queue.upload(&[3])?);
    /// let mut both = vec![0; a.len() + b.len()];
    /// let (first, second) = both.split_at_mut(a.len());
    /// queue.scope(|scope| {
    ///     scope.read(&a, first)?;
    ///     scope.read(&b, second)
    /// })?;
    /// assert_eq!(both, [1, 2, 3]);
    /// # Ok::<(), dyncl::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// The error of `work`, or else that of the first transfer that failed.
    pub fn scope<'env, R>(&self, work: impl FnOnce(&Scope<'env>) -> Result<R>) -> Result<R> {
        self.try_scope(work)
    }

    /// As [`Queue::scope`], for `work` with an error type of its own.
    pub fn try_scope<'env, R, E: From<Error>>(
        &self,
        work: impl FnOnce(&Scope<'env>) -> Result<R, E>,
    ) -> Result<R, E> {
        let scope = Scope {
            queue: self.clone(),
            events: RefCell::default(),
            env: PhantomData,
        };
        let result = work(&scope);
        let waited = scope.wait_for_all();
        result.and_then(|value| waited.map(|()| value).map_err(E::from))
    }
}

/// Starts non-blocking transfers within [`Queue::scope`]. The slices must outlive that call.
#[derive(Debug)]
pub struct Scope<'env> {
    queue: Queue,
    events: RefCell<Vec<Event>>,
    /// Invariant, so that a shorter borrow cannot pass for `'env`.
    env: PhantomData<&'env mut &'env ()>,
}

impl<'env> Scope<'env> {
    pub(crate) fn start_read<T: Pod>(
        &self,
        from: TransferSide<'_>,
        to: &'env mut [T],
    ) -> Result<Event> {
        // SAFETY: the slice is borrowed mutably for `'env`, within which the transfer ends.
        self.start(unsafe { Transfer::new(Direction::Read, from, to)? })
    }

    pub(crate) fn start_write<T: Pod>(
        &self,
        to: TransferSide<'_>,
        from: &'env [T],
    ) -> Result<Event> {
        // SAFETY: as in `start_read`, and a write only reads the slice.
        self.start(unsafe { Transfer::new(Direction::Write, to, ptr::from_ref(from).cast_mut())? })
    }

    /// The transfer will have ended within `'env`: [`Queue::scope`] owns the scope, so it cannot be
    /// forgotten.
    #[inline]
    fn start(&self, transfer: Transfer<'_>) -> Result<Event> {
        let event = self.queue.enqueue().submit(&Op::Transfer(transfer))?;
        self.events.borrow_mut().push(event.clone());
        Ok(event)
    }

    #[inline]
    fn wait_for_all(&self) -> Result<()> {
        let mut first_failure = Ok(());
        for event in self.events.take() {
            let waited = event.wait();
            if !has_ended(&waited) {
                self.wait_without_event(&event);
            }
            first_failure = first_failure.and(waited);
        }
        first_failure
    }

    /// Waits by other means, as borrowed memory cannot be leaked. A driver that can neither finish
    /// the queue nor say that the command still runs has lost it.
    fn wait_without_event(&self, event: &Event) {
        if self.queue.sink().queue.wait_until_idle().is_err() {
            while event.status().is_ok_and(|status| !status.has_ended()) {
                thread::sleep(Duration::from_millis(1));
            }
        }
    }
}

impl Drop for Scope<'_> {
    #[inline]
    fn drop(&mut self) {
        if thread::panicking() {
            // The panic may have come from the logger, between an enqueue and its entry here.
            let _ = self.queue.sink().wait_for_background();
            let _ = self.queue.sink().queue.wait_until_idle();
            let _ = self.wait_for_all();
        }
    }
}
