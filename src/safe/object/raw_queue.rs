//! The driver's side of a queue.

use std::ptr;
use std::sync::Mutex;
use std::sync::atomic::AtomicBool;

use super::health::Health;
use super::user_events::{Awaited, UserEvents};
use super::{Context, Device, QueueProperties};
use crate::raw::{self, cl_event, cl_queue_properties};
use crate::safe::driver::{
    Gate, Handle, HandleList, Quirk, call, create, has, lock, release, unique_id,
};
use crate::safe::error::Result;

/// One reference to a `cl_command_queue`, which a [`Queue`](crate::Queue) and its events share.
pub(crate) struct RawQueue {
    pub(crate) handle: Handle,
    pub(crate) context: Context,
    pub(crate) device: Device,
    pub(crate) id: u64,
    pub(crate) in_order: bool,
    /// What the app asked for. The driver may have been asked for less.
    pub(crate) properties: QueueProperties,
    pub(crate) health: Health,
    /// Whether waits poll and sleep, instead of blocking in the driver.
    pub(crate) sleeps: bool,
    /// Whether other code has the handle, and so counts on each command being in the driver's queue.
    pub(crate) is_exposed: AtomicBool,
    /// Whether a host has lent it, and so answers for its work when the process exits.
    pub(crate) is_borrowed: bool,
    user_events: Mutex<UserEvents>,
}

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
    ($by:ident; $queue:expr, $events:expr, $function:ident($($argument:expr),* $(,)?)) => {
        $crate::safe::driver::call!(
            $by;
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
    ($queue:expr, $($call:tt)*) => {
        $crate::safe::object::enqueue!(call_driver; $queue, $($call)*)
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
            health: Health::new(context.failures()),
            sleeps: false,
            is_exposed: AtomicBool::new(true),
            is_borrowed: false,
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

    /// Whether a command waits for a user event that has yet to end, directly or through other queues.
    pub(crate) fn waits_for_user_event(&self) -> bool {
        lock(&self.user_events).is_ok_and(|mut events| events.any_open())
    }

    pub(super) fn await_user_event(&self, event: Awaited) -> Result<()> {
        lock(&self.user_events).map(|mut events| events.add(event))
    }

    /// Notes that a command waits for one of `other`, and so for the user events that that waits for.
    pub(super) fn inherit_user_events(&self, other: &Self) -> Result<()> {
        let known = lock(&self.user_events)?.inherited_from(other.id);
        let new = lock(&other.user_events)?.after(known);
        lock(&self.user_events).map(|mut events| events.inherit(other.id, new))
    }
}

impl Drop for RawQueue {
    fn drop(&mut self) {
        // SAFETY: this owns one reference.
        unsafe { release!(self.gate(), clReleaseCommandQueue(self.handle)) };
    }
}
