//! The driver's side of a queue.

use std::ptr;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, Mutex};

use super::{Context, Device, QueueProperties};
use crate::raw::{self, cl_event, cl_queue_properties};
use crate::safe::driver::{Gate, Handle, HandleList, Quirk, call, create, has, lock, unique_id};
use crate::safe::error::{Result, log_failure};

/// One reference to a `cl_command_queue`, which a [`Queue`](crate::Queue) and its events share.
pub(crate) struct RawQueue {
    pub(crate) handle: Handle,
    pub(crate) context: Context,
    pub(crate) device: Device,
    pub(crate) id: u64,
    pub(crate) in_order: bool,
    /// What the app asked for. The driver may have been asked for less.
    pub(crate) properties: QueueProperties,
    /// The context's count of failures when the queue was made, or last finished without one.
    pub(super) sound_as_of: AtomicU64,
    failure_reported: AtomicBool,
    /// Whether waits poll and sleep, instead of blocking in the driver.
    pub(crate) sleeps: bool,
    /// Whether other code has the handle, and so counts on each command being in the driver's queue.
    pub(crate) is_exposed: AtomicBool,
    /// The user events that its commands wait for, directly or through other queues.
    user_events: Mutex<Vec<IsOpen>>,
}

/// Tells whether a user event has yet to end.
pub(super) type IsOpen = Arc<dyn Fn() -> bool + Send + Sync>;

/// The last arguments of every `clEnqueue*` function.
#[derive(Clone, Copy)]
pub(crate) struct EventArgs<'a> {
    /// Live events of the queue's context.
    pub(crate) wait: HandleList<'a>,
    /// NULL, or where the command's event goes.
    pub(crate) event: *mut cl_event,
}

impl EventArgs<'_> {
    pub(crate) const NONE: Self = Self {
        wait: HandleList::EMPTY,
        event: ptr::null_mut(),
    };
}

/// Calls a `clEnqueue*` function: the queue comes first, and the [`EventArgs`] last.
macro_rules! enqueue {
    ($queue:expr, $events:expr, $function:ident($($argument:expr),* $(,)?)) => {
        $crate::safe::driver::call!(
            $queue.gate(),
            $function(
                $queue.handle.0,
                $($argument,)*
                $events.wait.count(),
                $events.wait.as_ptr(),
                $events.event,
            )
        )
    };
}
pub(crate) use enqueue;

impl RawQueue {
    /// `device` is one of the context's, and offers `properties`.
    pub(crate) fn create(
        context: &Context,
        device: &Device,
        properties: QueueProperties,
    ) -> Result<Self> {
        Self::with_hints(context, device, properties, &[])
    }

    /// As [`RawQueue::create`], with up to two more keys and their values, which OpenCL 1.x goes without.
    pub(crate) fn with_hints(
        context: &Context,
        device: &Device,
        properties: QueueProperties,
        hints: &[cl_queue_properties],
    ) -> Result<Self> {
        let mut given = properties;
        if device.has(Quirk::StallsOutOfOrder) {
            given.remove(QueueProperties::OUT_OF_ORDER);
        }
        let (gate, bits) = (context.gate(), given.bits());
        let (owner, target) = (context.as_raw(), device.as_raw());
        let mut list = [raw::CL_QUEUE_PROPERTIES.into(), bits, 0, 0, 0, 0, 0];
        list[2..][..hints.len()].copy_from_slice(hints);
        // PoCL 7 refuses hints beside the key for the bits, even if there are none.
        let list = &list[if bits == 0 && !hints.is_empty() { 2 } else { 0 }..];
        // SAFETY: the context and the device are alive, and the list ends with 0.
        let handle = unsafe {
            match has!(gate, clCreateCommandQueueWithProperties) {
                true => create!(
                    gate,
                    clCreateCommandQueueWithProperties(owner, target, list.as_ptr())
                )?,
                false => create!(gate, clCreateCommandQueue(owner, target, bits))?,
            }
        };
        let mut queue = Self::adopt(context, device, Handle(handle), given);
        queue.properties = properties;
        queue.is_exposed = AtomicBool::new(false);
        Ok(queue)
    }

    /// Takes over one reference to a queue of this description.
    pub(crate) fn adopt(
        context: &Context,
        device: &Device,
        handle: Handle,
        properties: QueueProperties,
    ) -> Self {
        Self {
            handle,
            context: context.clone(),
            device: device.clone(),
            id: unique_id(),
            in_order: !properties.contains(QueueProperties::OUT_OF_ORDER),
            properties,
            sound_as_of: AtomicU64::new(context.failures()),
            failure_reported: AtomicBool::new(false),
            sleeps: false,
            is_exposed: AtomicBool::new(true),
            user_events: Mutex::default(),
        }
    }

    #[inline]
    pub(crate) fn gate(&self) -> &Gate {
        self.context.gate()
    }

    /// Where a [flush blocks](Quirk::FlushBlocks), it is left to a later call while that would hang.
    pub(crate) fn flush(&self) -> Result<()> {
        if self.context.has(Quirk::FlushBlocks) && self.waits_for_user_event() {
            return Ok(());
        }
        // SAFETY: the queue is alive.
        unsafe { call!(self.gate(), clFlush(self.handle.0)) }
    }

    /// Whether a command of the context has failed since this queue last finished.
    ///
    /// Behind a failure, PoCL and Intel let commands overtake earlier ones. rusticl fails every
    /// later command of the queue, and any other queue that waits for one of those.
    pub(crate) fn is_suspect(&self) -> bool {
        self.sound_as_of.load(Ordering::Acquire) != self.context.failures()
    }

    /// Notes that the app is being told of a failure here. Tells whether that is the first time.
    pub(crate) fn report_failure(&self) -> bool {
        !self.failure_reported.swap(true, Ordering::Relaxed)
    }

    pub(crate) fn waits_for_user_event(&self) -> bool {
        !self.open_user_events().is_empty()
    }

    pub(super) fn open_user_events(&self) -> Vec<IsOpen> {
        lock(&self.user_events).map_or(Vec::new(), |mut events| {
            events.retain(|is_open| is_open());
            events.clone()
        })
    }

    pub(super) fn add_user_event(&self, event: IsOpen) -> Result<()> {
        let mut events = lock(&self.user_events)?;
        if !events.iter().any(|known| Arc::ptr_eq(known, &event)) {
            // Whenever the list would grow, which keeps the cost linear.
            if events.len() == events.capacity() {
                events.retain(|is_open| is_open());
            }
            events.push(event);
        }
        Ok(())
    }
}

impl Drop for RawQueue {
    fn drop(&mut self) {
        // SAFETY: this owns one reference.
        log_failure(unsafe { call!(self.gate(), clReleaseCommandQueue(self.handle.0)) });
    }
}
