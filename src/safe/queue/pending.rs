//! Non-blocking transfers that own their host memory.

use std::fmt;
use std::mem::ManuallyDrop;
use std::pin::Pin;
use std::ptr::NonNull;
use std::task::{Context, Poll, ready};

use bytemuck::Pod;

use super::{Enqueue, Queue};
use crate::safe::command::{Direction, Op, Transfer, TransferSide};
use crate::safe::error::{ErrorWith, Result, error};
use crate::safe::object::has_ended;
use crate::safe::{Event, EventFuture};

/// Host memory that a non-blocking transfer can own, such as a `Vec`: moving the value does not
/// move its elements.
#[diagnostic::on_unimplemented(
    message = "a transfer that does not block cannot own `{Self}` as its `{T}` elements",
    note = "pass a `Vec` by value and get it back from the `Pending`, or lend a slice within \
            `Queue::scope`"
)]
pub trait HostMemory<T>: sealed::Stable<T> + Send + 'static {}

pub(crate) mod sealed {
    /// # Safety
    ///
    /// The elements stay valid, and nothing else uses them, while `self` is only moved.
    pub unsafe trait Stable<T> {
        fn elements(&mut self) -> std::ptr::NonNull<[T]>;
    }
}

impl<T: Pod + Send> HostMemory<T> for Vec<T> {}

// SAFETY: a vector owns its elements, which are on the heap.
unsafe impl<T> sealed::Stable<T> for Vec<T> {
    fn elements(&mut self) -> NonNull<[T]> {
        NonNull::from(self.as_mut_slice())
    }
}

impl Enqueue<'_> {
    /// Begins a transfer, and keeps `memory` from use and release until that has ended.
    ///
    /// `side` is given the number of elements. It places a box within them, and they are its own.
    pub(crate) fn start<'a, T, M: HostMemory<T>>(
        self,
        direction: Direction,
        mut memory: M,
        side: impl FnOnce(usize) -> Result<TransferSide<'a>>,
    ) -> Result<Pending<M>, ErrorWith<M>> {
        let host = memory.elements();
        // SAFETY: the elements stay where they are, and the `Pending` keeps them for the transfer.
        let transfer = side(host.len())
            .and_then(|side| unsafe { Transfer::new(direction, side, host.as_ptr()) });
        // If the logger panics once the driver has the pointer, the memory leaks.
        let memory = ManuallyDrop::new(memory);
        let started = transfer.and_then(|transfer| self.submit(&Op::Transfer(transfer)));
        let memory = Some(ManuallyDrop::into_inner(memory));
        match started {
            Ok(event) => Ok(Pending {
                queue: self.queue.clone(),
                event,
                memory,
            }),
            Err(error) => Err(ErrorWith::new(error, memory)),
        }
    }
}

/// A transfer in progress, which owns its host memory. [`wait`](Pending::wait) or `.await` returns
/// the memory.
///
/// Dropping it does not block: the queue keeps the memory until the transfer has ended.
///
/// ```
/// # let queue = dyncl::Queue::auto()?;
/// let buffer = queue.upload(&[1, 2, 3])?;
/// let pending = queue.enqueue().read(&buffer, vec![0; buffer.len()])?;
/// // The host is free to do other work here.
/// let values = pollster::block_on(async { pending.await })?;
/// assert_eq!(values, [1, 2, 3]);
/// # Ok::<(), dyncl::Error>(())
/// ```
#[must_use = "wait for the transfer, or await it, to get the memory back"]
pub struct Pending<M: Send + 'static> {
    queue: Queue,
    event: Event,
    /// `None` once it has been handed back.
    memory: Option<M>,
}

impl<M: Send + 'static> Pending<M> {
    /// The transfer's event, for wait lists and profiling.
    pub fn event(&self) -> &Event {
        &self.event
    }

    /// Blocks until the transfer has ended, and returns the host memory.
    pub fn wait(mut self) -> Result<M, ErrorWith<M>> {
        let waited = self.event.wait();
        self.conclude(waited)
    }

    fn conclude(&mut self, waited: Result<()>) -> Result<M, ErrorWith<M>> {
        let memory = self.memory.take_if(|_| has_ended(&waited));
        match (waited, memory) {
            (Ok(()), Some(memory)) => Ok(memory),
            (Ok(()), None) => Err(ErrorWith::new(
                error!(InvalidInput, "the transfer was already awaited"),
                None,
            )),
            (Err(error), memory) => Err(ErrorWith::new(error, memory)),
        }
    }
}

impl<M: Send + 'static> Drop for Pending<M> {
    fn drop(&mut self) {
        if let Some(memory) = self.memory.take() {
            self.queue.keep_until(self.event.clone(), Box::new(memory));
        }
    }
}

impl<M: Send + 'static> AsRef<Event> for Pending<M> {
    fn as_ref(&self) -> &Event {
        &self.event
    }
}

impl<M: Send + 'static> fmt::Debug for Pending<M> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Pending")
            .field("event", &self.event)
            .finish_non_exhaustive()
    }
}

/// Awaits a [`Pending`] transfer, on any executor.
#[derive(Debug)]
#[must_use = "a future does nothing unless it is awaited"]
pub struct PendingFuture<M: Send + 'static> {
    ended: EventFuture,
    pending: Pending<M>,
}

impl<M: Send + 'static> Unpin for PendingFuture<M> {}

impl<M: Send + 'static> Future for PendingFuture<M> {
    type Output = Result<M, ErrorWith<M>>;

    fn poll(mut self: Pin<&mut Self>, task: &mut Context<'_>) -> Poll<Self::Output> {
        let waited = ready!(Pin::new(&mut self.ended).poll(task));
        Poll::Ready(self.pending.conclude(waited))
    }
}

impl<M: Send + 'static> IntoFuture for Pending<M> {
    type Output = Result<M, ErrorWith<M>>;
    type IntoFuture = PendingFuture<M>;

    fn into_future(self) -> PendingFuture<M> {
        PendingFuture {
            ended: self.event.clone().into_future(),
            pending: self,
        }
    }
}
