//! The driver's side of a map guard, for buffers, images and shared virtual memory.

use std::ffi::c_void;
use std::mem;
use std::ptr::{self, NonNull};
use std::sync::Mutex;

use super::Memory;
use super::object::Span;
use crate::raw::{self, cl_map_flags};
use crate::safe::error::{Result, error, log_failure};
use crate::safe::gate::create;
use crate::safe::handle::Handle;
use crate::safe::queue::{Command, Mode, Order, Slots, Tracker, Use, enqueue};
use crate::safe::quirk::Quirk;
use crate::safe::sync::lock;
use crate::safe::{Queue, process};

/// A mapped region of an allocation. The tracker knows of it, so forgetting it is only an error.
pub(crate) struct Mapping<'a> {
    queue: Queue,
    tracker: &'a Tracker,
    /// The memory object, or none for shared virtual memory.
    object: Option<Handle>,
    /// NULL once it is unmapped.
    address: *mut c_void,
    writes: bool,
    /// How many guards share the driver's one mapping, if they may. The last one unmaps.
    sharers: Option<&'a Mutex<usize>>,
}

/// Makes a blocking `clEnqueueMap*` call on this queue, with these flags and slots.
type MapFn<'a> = dyn FnMut(&Queue, cl_map_flags, Slots<'_>) -> Result<*mut c_void> + 'a;

impl<'a> Mapping<'a> {
    /// Maps a region of `memory` by `map`, and proves that its contents have arrived.
    pub(crate) fn new(
        queue: &Queue,
        memory: &'a Memory,
        writes: bool,
        map: &mut MapFn<'_>,
    ) -> Result<Self> {
        Self::of(queue, memory.tracker(), Some(memory.handle), writes, map)
    }

    /// As [`Mapping::new`], for the shared virtual memory that `tracker` belongs to.
    pub(crate) fn of_svm(
        queue: &Queue,
        tracker: &'a Tracker,
        writes: bool,
        map: &mut MapFn<'_>,
    ) -> Result<Self> {
        Self::of(queue, tracker, None, writes, map)
    }

    /// As [`Mapping::of_svm`] for reading, but joins the `sharers` of `address` if there are any:
    /// NVIDIA's driver does not count these mappings, so one guard would end them all.
    pub(crate) fn of_svm_shared(
        queue: &Queue,
        tracker: &'a Tracker,
        sharers: &'a Mutex<usize>,
        address: *mut c_void,
        map: &mut MapFn<'_>,
    ) -> Result<Self> {
        process::refuse_if_forked()?;
        let mut count = lock(sharers);
        let mut mapping = match *count {
            0 => Self::of_svm(queue, tracker, false, map)?,
            _ => Self {
                queue: queue_for_maps(queue)?,
                tracker,
                object: None,
                address,
                writes: false,
                sharers: None,
            },
        };
        // Forgotten guards must not bring it round to 0.
        *count = count.saturating_add(1);
        mapping.sharers = Some(sharers);
        Ok(mapping)
    }

    fn of(
        queue: &Queue,
        tracker: &'a Tracker,
        object: Option<Handle>,
        writes: bool,
        map: &mut MapFn<'_>,
    ) -> Result<Self> {
        let (mode, flags) = match writes {
            true => (Mode::MapWrite, raw::CL_MAP_READ | raw::CL_MAP_WRITE),
            false => (Mode::MapRead, raw::CL_MAP_READ),
        };
        let (queue, mut address) = (&queue_for_maps(queue)?, ptr::null_mut());
        let command = Command {
            name: "map",
            uses: &[Use { tracker, mode }],
            order: Order::WITH_EVENT,
        };
        let event = queue.submit(command, &mut |slots| {
            address = map(queue, flags, slots)?;
            // SAFETY: a map wants an event, so that has a place. Without one the command counts as
            // refused and goes unrecorded, so its address is given back unused.
            unsafe {
                if slots.event.read().is_null() {
                    enqueue_unmap(queue, object, address, Slots::NONE)?;
                }
            }
            Ok(())
        })?;
        let mapping = Self {
            queue: queue.clone(),
            tracker,
            object,
            address,
            writes,
            sharers: None,
        };
        event.map_or(Ok(()), |event| event.prove_complete())?;
        tracker.outlast_failures()?;
        Ok(mapping)
    }

    pub(crate) fn of_span(queue: &Queue, span: Span<'a>, writes: bool) -> Result<Option<Self>> {
        if span.size == 0 {
            return queue
                .context()
                .check_owns("memory", span.memory.context())
                .map(|()| None);
        }
        // SAFETY: the span lies in a buffer of this context, and the slots are valid.
        Self::new(
            queue,
            span.memory,
            writes,
            &mut |queue, flags, Slots { wait, event }| unsafe {
                create!(
                    queue.gate(),
                    clEnqueueMapBuffer(
                        queue.as_raw(),
                        span.raw(),
                        raw::CL_TRUE,
                        flags,
                        span.offset,
                        span.size,
                        wait.count(),
                        wait.as_ptr(),
                        event,
                    )
                )
            },
        )
        .map(Some)
    }

    /// The first element, if the driver has put it where a `T` may be.
    pub(crate) fn start<T>(&self) -> Result<NonNull<T>> {
        NonNull::new(self.address.cast::<T>())
            .filter(|start| start.is_aligned())
            .ok_or_else(|| {
                let needed = align_of::<T>();
                error!(
                    Unsupported,
                    "map: the driver's address lacks the elements' alignment of {needed}"
                )
            })
    }

    pub(crate) fn unmap(mut self) -> Result<()> {
        self.unmap_once()
    }

    fn unmap_once(&mut self) -> Result<()> {
        let address = mem::replace(&mut self.address, ptr::null_mut());
        if address.is_null() {
            return Ok(());
        }
        process::refuse_if_forked()?;
        let mut sharers = self.sharers.map(lock);
        if let Some(count) = sharers.as_deref_mut() {
            *count -= 1;
            if *count > 0 {
                return Ok(());
            }
        }
        let mode = if self.writes {
            Mode::UnmapWrite
        } else {
            Mode::UnmapRead
        };
        let waits = self.queue.context().has(Quirk::MixesUpMaps);
        let command = Command {
            name: "unmap",
            uses: &[Use {
                tracker: self.tracker,
                mode,
            }],
            order: if waits {
                Order::WITH_EVENT
            } else {
                Order::PLAIN
            },
        };
        // SAFETY: the address came from mapping this memory, and nothing borrows from it any more.
        let unmap = &mut |slots: Slots<'_>| unsafe {
            enqueue_unmap(&self.queue, self.object, address, slots)
        };
        let event = self.queue.submit(command, unmap)?;
        event.map_or(Ok(()), |event| event.wait())
    }
}

/// The queue itself, unless its driver must see all of a context's maps on one device.
fn queue_for_maps(queue: &Queue) -> Result<Queue> {
    let context = queue.context();
    match context.devices().first() {
        Some(first) if first != queue.device() && context.has(Quirk::MixesUpMaps) => {
            Queue::builder(context).device(first).build()
        }
        _ => Ok(queue.clone()),
    }
}

/// # Safety
///
/// `address` came from mapping `object`, or else shared virtual memory, and is used no more.
unsafe fn enqueue_unmap(
    queue: &Queue,
    object: Option<Handle>,
    address: *mut c_void,
    slots: Slots<'_>,
) -> Result<()> {
    let stream = queue.stream();
    // SAFETY: the caller's promise.
    unsafe {
        match object {
            Some(object) => enqueue!(stream, slots, clEnqueueUnmapMemObject(object.0, address)),
            None => enqueue!(stream, slots, clEnqueueSVMUnmap(address)),
        }
    }
}

impl Drop for Mapping<'_> {
    fn drop(&mut self) {
        log_failure(self.unmap_once());
    }
}
