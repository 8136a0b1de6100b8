//! Makes sub-buffers, and chooses when to release them on drivers that mishandle that. Dropping one
//! never blocks.
//!
//! NVIDIA's driver [reorders a buffer's list of sub-buffers](Quirk::CorruptsSubBufferList) without
//! a lock, on the thread that submits its commands. So there, sub-buffers are made and released
//! only while the allocation is idle. The driver also
//! [nests overlapping sub-buffers](Quirk::NestsSubBuffers). So a dropped one is kept until no newer
//! one overlaps it, and is reused if the same range is requested.
//!
//! PoCL 7 [can free a sub-buffer that is in use](Quirk::FreesBusySubBuffers). A command on a buffer
//! retains all of that buffer's sub-buffers, which it finds by walking a list without a lock. So
//! the last reference must be ours, and we release it only while no command on the buffer is being
//! enqueued.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Mutex;
use std::{mem, ptr};

use super::raw_memory::{ask, ranges_overlap, release};
use super::{Mode, Tracker};
use crate::raw::{self, cl_buffer_region};
use crate::safe::driver::{Gate, Handle, Quirk, create, lock};
use crate::safe::error::{Result, error, log_failure};
use crate::safe::object::DeferredRelease;
use crate::safe::{Device, Event};

/// On NVIDIA, this many dropped sub-buffers may collect before a sweep, as they may be reused.
const SPARE: usize = 32;

#[derive(Default)]
pub(super) struct SubBuffers(Mutex<Kept>);

#[derive(Default)]
struct Kept {
    /// How many sub-buffers have been made, which is also the number of the newest.
    made: u64,
    /// NVIDIA: all unreleased sub-buffers, the oldest first.
    nested: Vec<Nested>,
    /// NVIDIA: how many of `nested` are dropped. `stayed` is that count just after the last sweep.
    dropped: usize,
    stayed: usize,
    /// PoCL: dropped sub-buffers that a command still held.
    busy: VecDeque<Handle>,
    /// PoCL: whether the context has a deferred release that will retry those in `busy`.
    is_deferred: bool,
    /// PoCL: a sub-buffer that covers the whole buffer, made before any other. Without it, the
    /// driver makes hidden sub-buffers for the gaps between ours, and frees those with the buffer
    /// while a command still uses them.
    cover: Option<Handle>,
}

struct Nested {
    handle: Handle,
    bytes: Range<usize>,
    number: u64,
    is_dropped: bool,
}

impl SubBuffers {
    /// Returns a sub-buffer, and a serial number that identifies it to [`SubBuffers::give_up`] when its
    /// owner is dropped.
    ///
    /// # Safety
    ///
    /// `whole` is the live buffer that `self` and `tracker` belong to, and `bytes` lie within it.
    #[inline]
    pub(super) unsafe fn create(
        &self,
        whole: Handle,
        tracker: &Tracker,
        bytes: Range<usize>,
    ) -> Result<(Handle, u64)> {
        let (context, mut kept) = (&tracker.context, lock(&self.0)?);
        if let Some(reused) = kept.reuse(&bytes) {
            return Ok(reused);
        }
        // NVIDIA and PoCL read the list of sub-buffers without a lock as they enqueue.
        let between_commands = tracker.lock()?;
        let sweeps = kept.dropped >= 2 * kept.stayed + SPARE;
        let must_be_idle = context.has(Quirk::CorruptsSubBufferList);
        let is_idle = (sweeps || must_be_idle) && between_commands.wait_until_idle()?;
        if must_be_idle && !is_idle {
            let name = &context.gate().name;
            return Err(error!(
                Unsupported,
                "{name:?} cannot make a sub-buffer while a queue that uses the buffer waits for a \
                 user event; make it before that command, or use a slice"
            ));
        }
        if sweeps && is_idle {
            kept.sweep_nested(tracker);
        }
        let walks_list = context.has(Quirk::FreesBusySubBuffers);
        let create = |bytes: &Range<usize>| {
            let region = cl_buffer_region {
                origin: bytes.start,
                size: bytes.len(),
            };
            let (kind, region) = (
                raw::CL_BUFFER_CREATE_TYPE_REGION,
                ptr::from_ref(&region).cast(),
            );
            // SAFETY: the caller's promise, or the region is the whole buffer.
            unsafe { create!(context.gate(), clCreateSubBuffer(whole.0, 0, kind, region)) }
                .map(Handle)
        };
        // If a device has memory of its own, the driver would migrate a stale `cover` over newer
        // bytes.
        let is_on_host = |device: &Device| device.host_unified_memory().unwrap_or(false);
        if walks_list && kept.cover.is_none() && context.devices().iter().all(is_on_host) {
            // SAFETY: the buffer is alive, and its size is a `size_t`.
            let size = unsafe { ask(context.gate(), whole, raw::CL_MEM_SIZE)? };
            kept.cover = Some(create(&(0..size))?);
        }
        kept.made += 1;
        let (handle, number) = (create(&bytes)?, kept.made);
        if context.has(Quirk::NestsSubBuffers) {
            kept.nested.push(Nested {
                handle,
                bytes,
                number,
                is_dropped: false,
            });
        }
        Ok((handle, number))
    }

    /// Takes back a dropped sub-buffer. Returns `true` if the caller must arrange for the context
    /// to call [`SubBuffers::release_idle`] later.
    pub(super) fn give_up(&self, tracker: &Tracker, handle: Handle, number: u64) -> bool {
        let Ok(mut kept) = lock(&self.0) else {
            return false;
        };
        match kept
            .nested
            .binary_search_by_key(&number, |view| view.number)
        {
            Ok(place) => {
                kept.nested[place].is_dropped = true;
                kept.dropped += 1;
            }
            Err(_) => kept.free(tracker, handle),
        }
        !kept.busy.is_empty() && !mem::replace(&mut kept.is_deferred, true)
    }

    /// Releases dropped sub-buffers that commands no longer hold. Returns `true` if none is left.
    pub(super) fn release_idle(&self, tracker: &Tracker) -> bool {
        self.0.try_lock().is_ok_and(|mut kept| {
            kept.release_idle(tracker);
            kept.is_deferred = !kept.busy.is_empty();
            kept.busy.is_empty()
        })
    }

    /// Releases the kept sub-buffers and then `whole`, either now or once no command uses them.
    pub(super) fn release_with(self, whole: Handle, tracker: &Tracker) {
        let (context, kept) = (
            &tracker.context,
            lock(&self.0).map(|mut kept| mem::take(&mut *kept)),
        );
        let Ok(Kept {
            nested,
            busy,
            cover,
            ..
        }) = kept
        else {
            return;
        };
        let mut sub_buffers = Vec::new();
        for view in nested.iter().rev() {
            sub_buffers.push(view.handle);
        }
        for &view in &busy {
            sub_buffers.push(view);
        }
        sub_buffers.extend_from_slice(cover.as_slice());
        let mut last = LastRelease {
            sub_buffers,
            whole,
            ends: Vec::new(),
            counts_references: context.has(Quirk::FreesBusySubBuffers),
        };
        if !nested.is_empty() {
            match tracker.ends(Mode::Write) {
                Ok(ends) => last.ends = ends,
                Err(error) => {
                    return log_failure(Err(error.about(format_args!("a buffer is leaked"))));
                }
            }
        }
        if !last.try_release(context.gate(), false) {
            context.defer(Box::new(last));
            // Try once more: if the buffer's queues were dropped meanwhile, no later call would run
            // the deferred release.
            context.release_deferred(1);
        }
    }
}

impl Kept {
    #[inline]
    fn reuse(&mut self, bytes: &Range<usize>) -> Option<(Handle, u64)> {
        let left = self.dropped.checked_sub(1)?;
        let fits = |view: &&mut Nested| view.is_dropped && view.bytes == *bytes;
        let view = self.nested.iter_mut().rev().find(fits)?;
        (view.is_dropped, self.dropped) = (false, left);
        Some((view.handle, view.number))
    }

    /// Releases the dropped sub-buffers that no newer one overlaps. The allocation must be idle. A
    /// sweep is due only when the number of dropped ones has doubled, which keeps sweeps rare.
    #[inline]
    fn sweep_nested(&mut self, tracker: &Tracker) {
        let mut staying: Vec<Nested> = Vec::new();
        while let Some(view) = self.nested.pop() {
            let overlaps = |newer: &Nested| ranges_overlap(&view.bytes, &newer.bytes);
            if view.is_dropped && !staying.iter().rev().any(overlaps) {
                self.dropped -= 1;
                self.free(tracker, view.handle);
            } else {
                staying.push(view);
            }
        }
        staying.reverse();
        (self.nested, self.stayed) = (staying, self.dropped);
    }

    fn free(&mut self, tracker: &Tracker, handle: Handle) {
        if !tracker.context.has(Quirk::FreesBusySubBuffers) {
            return release(tracker.context.gate(), handle);
        }
        self.busy.push_front(handle);
        self.release_idle(tracker);
    }

    /// Stops at the first sub-buffer that is still busy, so that a long list does not make each
    /// call slower.
    fn release_idle(&mut self, tracker: &Tracker) {
        let gate = tracker.context.gate();
        tracker.if_between_commands(&mut || {
            while let Some(handle) = self.busy.pop_front() {
                if !is_unused(gate, handle) {
                    return self.busy.push_back(handle);
                }
                release(gate, handle);
            }
        });
    }
}

/// The pending release of a buffer that has no owner left, and of its sub-buffers.
struct LastRelease {
    sub_buffers: Vec<Handle>,
    whole: Handle,
    ends: Vec<Event>,
    counts_references: bool,
}

impl DeferredRelease for LastRelease {
    fn try_release(&mut self, gate: &Gate, forced: bool) -> bool {
        let is_held = |view: &Handle| self.counts_references && !is_unused(gate, *view);
        if !forced && (!have_ended(&mut self.ends) || self.sub_buffers.iter().any(is_held)) {
            return false;
        }
        self.sub_buffers
            .iter()
            .for_each(|&view| release(gate, view));
        release(gate, self.whole);
        true
    }
}

/// Removes the events that have ended, and returns whether none is left.
fn have_ended(events: &mut Vec<Event>) -> bool {
    events.retain(|event| !event.is_over());
    events.is_empty()
}

/// Whether ours is the only reference.
fn is_unused(gate: &Gate, view: Handle) -> bool {
    // SAFETY: the sub-buffer is alive, and its count is a `cl_uint`.
    unsafe { ask::<u32>(gate, view, raw::CL_MEM_REFERENCE_COUNT) }.is_ok_and(|count| count == 1)
}
