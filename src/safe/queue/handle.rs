//! The app's handle of a queue.

use std::ptr;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use bytemuck::Pod;

use super::abandoned::Abandoned;
use crate::raw::cl_command_queue;
use crate::safe::command::{Direction, Op, Request, Sink, Transfer, TransferSide};
use crate::safe::driver::{Gate, Handle, identified_by_handle, on_live_thread};
use crate::safe::error::{Result, error, log_failure};
use crate::safe::info::{self, info_funcs, info_source, info_walk};
use crate::safe::object::RawQueue;
use crate::safe::{Context, Device, Event, QueueProperties, Staging};

/// Runs transfers and kernels on one device.
///
/// Commands that touch the same memory, where one of them writes, happen in the order of their
/// calls, on whichever queues and threads those are made. No event is needed for that.
///
/// Clones share the queue, and dropping the last one waits for its work, unless it is
/// [borrowed](Queue::borrow_raw).
///
/// ```
/// let queue = dyncl::Queue::auto()?;
/// let mut buffer = queue.upload(&[1, 2, 3, 4])?;
/// queue.fill(buffer.slice_mut(2..)?, 0)?;
/// assert_eq!(queue.download(&buffer)?, [1, 2, 0, 0]);
/// # Ok::<(), dyncl::Error>(())
/// ```
#[derive(Clone)]
#[doc(alias("cl_command_queue", "clGetCommandQueueInfo"))]
pub struct Queue(pub(super) Arc<Owner>);

/// What the app's handles share. Buffers and events do not hold it, so they do not delay the wait in
/// `drop`.
pub(super) struct Owner {
    pub(super) sink: Sink,
    pub(super) abandoned: Abandoned,
    /// What a borrowed queue does when it is dropped, in place of waiting.
    pub(super) give_back: Option<fn(&mut Owner)>,
}

impl Queue {
    /// Takes over one reference to a queue. After an error, the caller still owns it.
    ///
    /// # Safety
    ///
    /// `raw` is NULL, which is an error, or a live host-side (not on-device) queue of `context`,
    /// and the caller owns the reference.
    #[inline]
    pub unsafe fn from_raw(context: &Context, raw: cl_command_queue) -> Result<Self> {
        // SAFETY: the caller's promise.
        let queue = unsafe { Self::adopt(context, Handle::given(raw)?)? };
        Ok(Self::new(Sink::new(queue, Staging::new())))
    }

    /// # Safety
    ///
    /// As for [`Queue::from_raw`].
    #[inline]
    pub(super) unsafe fn adopt(context: &Context, handle: Handle) -> Result<RawQueue> {
        let foreign = Foreign(context.gate(), handle);
        let target: Handle = info::get(&foreign, &queries::device_handle)?;
        let properties = info::get(&foreign, &queries::driver_properties)?;
        let device = (context
            .devices()
            .iter()
            .find(|device| device.handle() == target))
        .ok_or_else(|| {
            error!(
                InvalidInput,
                "the queue's device is not one of the context's"
            )
        })?;
        Ok(RawQueue::adopt(context, device, handle, properties))
    }

    /// The context and the device of a queue.
    ///
    /// # Safety
    ///
    /// `handle` is a live queue of the gate's library.
    #[inline]
    pub(super) unsafe fn locate(gate: &Gate, handle: Handle) -> Result<(Handle, Handle)> {
        let foreign = Foreign(gate, handle);
        Ok((
            info::get(&foreign, &queries::context_handle)?,
            info::get(&foreign, &queries::device_handle)?,
        ))
    }

    /// # Safety
    ///
    /// As for [`Queue::locate`].
    #[inline]
    pub(super) unsafe fn references(gate: &Gate, handle: Handle) -> Result<u32> {
        info::get(&Foreign(gate, handle), &queries::reference_count)
    }

    pub(super) fn new(sink: Sink) -> Self {
        let abandoned = Abandoned::default();
        Self(Arc::new(Owner {
            sink,
            abandoned,
            give_back: None,
        }))
    }

    /// The handle, which is valid while this queue lives. No reference is handed over.
    ///
    /// This crate cannot order commands that are enqueued through the handle. They are safe on an
    /// in-order queue, with memory that no other queue uses.
    ///
    /// This method waits for transfers that are being [staged](Staging) in the background. Once it
    /// has been called, the queue stages only blocking transfers.
    pub fn as_raw(&self) -> cl_command_queue {
        self.0.sink.queue.is_exposed.store(true, Ordering::SeqCst);
        log_failure(self.0.sink.wait_for_background());
        self.handle()
    }

    #[inline]
    fn handle(&self) -> cl_command_queue {
        self.0.sink.queue.handle.0
    }

    /// The queue's context.
    #[inline]
    #[doc(alias = "CL_QUEUE_CONTEXT")]
    pub fn context(&self) -> &Context {
        &self.0.sink.queue.context
    }

    /// The device that runs the commands.
    #[doc(alias = "CL_QUEUE_DEVICE")]
    pub fn device(&self) -> &Device {
        &self.0.sink.queue.device
    }

    /// Whether the queue may run commands out of order, and whether it profiles.
    #[doc(alias = "CL_QUEUE_PROPERTIES")]
    #[inline]
    pub fn properties(&self) -> Result<QueueProperties> {
        Ok(self.driver_properties()? | self.0.sink.queue.properties)
    }

    /// Sends the queued commands to the device, without waiting for them.
    #[doc(alias = "clFlush")]
    pub fn flush(&self) -> Result<()> {
        self.0.sink.queue.flush()
    }

    /// Blocks until every queued command has ended.
    ///
    /// # Errors
    ///
    /// [`CommandFailed`](crate::ErrorKind::CommandFailed) if the driver reports that a command has
    /// failed. Drivers need not report that here, but the command's event and later reads do.
    #[doc(alias = "clFinish")]
    pub fn finish(&self) -> Result<()> {
        self.0.sink.wait_for_background()?;
        let queue = &self.0.sink.queue;
        let finished = queue.finish().and(queue.health.take_background_failure());
        if finished.is_err() {
            queue.health.report();
        }
        self.0.free_what_has_ended();
        finished
    }

    /// Enqueues a command that gives no event.
    pub(crate) fn submit(&self, op: &Op<'_>) -> Result<()> {
        self.sink().submit(op, Request::PLAIN).map(drop)
    }

    /// Blocks until a command has done its work.
    pub(crate) fn complete(&self, op: &Op<'_>) -> Result<()> {
        self.sink().submit(op, Request::BLOCKING).map(drop)
    }

    /// Blocks until elements have been read into `to`.
    #[inline]
    pub(crate) fn read_into<T: Pod>(&self, from: TransferSide<'_>, to: &mut [T]) -> Result<()> {
        // SAFETY: the slice is borrowed mutably until the transfer has ended.
        self.complete(&Op::Transfer(unsafe {
            Transfer::new(Direction::Read, from, to)?
        }))
    }

    /// Blocks until the elements of `from` have been written.
    #[inline]
    pub(crate) fn write_from<T: Pod>(&self, to: TransferSide<'_>, from: &[T]) -> Result<()> {
        let host = ptr::from_ref(from).cast_mut();
        // SAFETY: the slice is borrowed until the transfer has ended, and a write only reads it.
        self.complete(&Op::Transfer(unsafe {
            Transfer::new(Direction::Write, to, host)?
        }))
    }

    /// Keeps `memory` until `event` has ended.
    #[inline]
    pub(super) fn keep_until(&self, event: Event, memory: Box<dyn Send>) {
        log_failure(self.0.abandoned.keep_until(event, memory));
    }

    #[inline]
    pub(crate) fn sink(&self) -> &Sink {
        &self.0.sink
    }

    #[inline]
    fn gate(&self) -> &Gate {
        self.context().gate()
    }
}

impl Owner {
    fn free_what_has_ended(&self) {
        log_failure(self.abandoned.free_ended());
        self.sink.queue.context.release_deferred(usize::MAX);
    }
}

impl Drop for Owner {
    fn drop(&mut self) {
        on_live_thread(&mut || match self.give_back {
            Some(give_back) => give_back(self),
            None => {
                log_failure(self.sink.close());
                self.free_what_has_ended();
            }
        });
    }
}

/// A live queue that is not wrapped yet.
struct Foreign<'a>(&'a Gate, Handle);
info_source!(Foreign<'_>, |this| this.0, clGetCommandQueueInfo(this.1.0));

identified_by_handle!(Queue, handle);
info_source!(
    Queue,
    |this| this.gate(),
    clGetCommandQueueInfo(this.handle())
);
info_walk!(Queue: QUERIES);
info_funcs! {
    impl Queue as QUERIES;

    fn driver_properties -> QueueProperties = CL_QUEUE_PROPERTIES;
    /// The keys and values that the queue was made with, and a closing 0.
    pub fn properties_array -> Vec<u64> = CL_QUEUE_PROPERTIES_ARRAY, since 3.0;
    /// The driver's count of references, which is good only for finding leaks.
    pub fn reference_count -> u32 = CL_QUEUE_REFERENCE_COUNT;
    fn context_handle -> Handle = CL_QUEUE_CONTEXT;
    fn device_handle -> Handle = CL_QUEUE_DEVICE;
    fn size_on_device -> u32 = CL_QUEUE_SIZE, since 2.0;
    fn device_default -> Handle = CL_QUEUE_DEVICE_DEFAULT, since 2.1;
}
