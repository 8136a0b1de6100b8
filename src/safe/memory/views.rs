//! Making sub-buffers, and deciding when they are freed on drivers that get that wrong.
//!
//! NVIDIA [nests them](Quirk::NestsSubBuffers), so they go from the newest to the oldest.
//!
//! PoCL 7 [frees busy ones](Quirk::FreesBusySubBuffers). As it enqueues a command on a buffer, it
//! walks the sub-buffers without a lock. The command then holds those, and hidden ones for the bytes
//! that they leave out. It lets go of the hidden ones last, although they are freed with the buffer.

use std::ops::Range;
use std::sync::Mutex;
use std::time::{Duration, Instant};
use std::{mem, ptr, thread};

use super::adopt::Foreign;
use super::object::{queries, ranges_overlap, release};
use crate::raw::{CL_BUFFER_CREATE_TYPE_REGION, cl_buffer_region};
use crate::safe::error::{Result, log_failure};
use crate::safe::gate::{call, create};
use crate::safe::handle::Handle;
use crate::safe::queue::Tracker;
use crate::safe::quirk::Quirk;
use crate::safe::sync::lock;
use crate::safe::{Context, Device, info, process};

/// So many unused ones are put up with, since freeing them waits for the allocation's commands.
const SPARE: usize = 32;
/// Bounds a wait that would never end if other code held a reference too.
const PATIENCE: Duration = Duration::from_secs(1);

/// What keeps an allocation's sub-buffers alive. On other drivers it stays empty.
#[derive(Default)]
pub(super) struct Views(Mutex<Kept>);

#[derive(Default)]
struct Kept {
    /// A first sub-buffer of everything, which leaves no bytes for hidden ones.
    cover: Option<Handle>,
    /// One reference to each of the others, the oldest first.
    views: Vec<(Handle, Range<usize>)>,
    /// How many stayed at the last sweep. Waiting for twice as many keeps sweeps rare.
    stayed: usize,
}

impl Views {
    /// Gives one reference to a sub-buffer.
    ///
    /// # Safety
    ///
    /// `whole` is the live buffer that this and `tracker` are for, and `bytes` lie within it.
    pub(super) unsafe fn create(
        &self,
        whole: Handle,
        tracker: &Tracker,
        bytes: Range<usize>,
    ) -> Result<Handle> {
        let context = &tracker.context;
        let create = |bytes: &Range<usize>| {
            let region = cl_buffer_region {
                origin: bytes.start,
                size: bytes.len(),
            };
            let (kind, region) = (CL_BUFFER_CREATE_TYPE_REGION, ptr::from_ref(&region).cast());
            // SAFETY: the caller's promise, or the region is the whole buffer.
            unsafe { create!(context.gate(), clCreateSubBuffer(whole.0, 0, kind, region)) }
                .map(Handle)
        };
        let has_hidden_views = context.has(Quirk::FreesBusySubBuffers);
        if !has_hidden_views && !context.has(Quirk::NestsSubBuffers) {
            return create(&bytes);
        }
        process::refuse_if_forked()?;
        let mut kept = lock(&self.0);
        // Between separate memories, the driver would move a stale cover over newer bytes.
        let is_on_host = |device: &Device| device.host_unified_memory().unwrap_or(false);
        if has_hidden_views && kept.cover.is_none() && context.devices().iter().all(is_on_host) {
            let size = info::get(&Foreign(context, whole), &queries::size)?;
            kept.cover = Some(tracker.between_commands(|| create(&(0..size)))?);
        }
        let view = match kept.views.iter().find(|(_, range)| *range == bytes) {
            Some(&(view, _)) => view,
            None => {
                kept.sweep(tracker);
                let view = tracker.between_commands(|| create(&bytes))?;
                kept.views.push((view, bytes));
                view
            }
        };
        // SAFETY: the sub-buffer is kept alive.
        unsafe { call!(context.gate(), clRetainMemObject(view.0))? };
        Ok(view)
    }

    pub(super) fn keeps_any(&self) -> bool {
        !lock(&self.0).views.is_empty()
    }

    /// Waits for the allocation's commands if any sub-buffers are kept, and lets go of those.
    pub(super) fn release(&mut self, tracker: &Tracker) {
        let Kept { cover, views, .. } = mem::take(&mut *lock(&self.0));
        let views = Vec::from_iter(views.iter().rev().map(|&(view, _)| view).chain(cover));
        release_when_idle(tracker, &views);
    }
}

impl Kept {
    /// Lets go of the unused ones, but for those that the driver may have nested a newer one in.
    fn sweep(&mut self, tracker: &Tracker) {
        if self.views.len() < 2 * self.stayed + SPARE {
            return;
        }
        let nests = tracker.context.has(Quirk::NestsSubBuffers);
        let (mut staying, mut going) = (Vec::new(), Vec::new());
        for (view, bytes) in self.views.drain(..).rev() {
            let overlaps = |(_, newer): &(Handle, _)| ranges_overlap(&bytes, newer);
            match is_unused(&tracker.context, view) && !(nests && staying.iter().any(overlaps)) {
                true => going.push(view),
                false => staying.push((view, bytes)),
            }
        }
        staying.reverse();
        (self.stayed, self.views) = (staying.len(), staying);
        release_when_idle(tracker, &going);
    }
}

/// Frees sub-buffers in the given order, which a command that still held one would upset.
fn release_when_idle(tracker: &Tracker, views: &[Handle]) {
    if views.is_empty() || process::refuse_if_forked().is_err() {
        return;
    }
    log_failure(tracker.wait_for_all());
    let (context, start) = (&tracker.context, Instant::now());
    let lingers = context.has(Quirk::FreesBusySubBuffers);
    // That driver reports a command as ended before it has let go.
    let is_done = || {
        !lingers || views.iter().all(|&view| is_unused(context, view)) || start.elapsed() > PATIENCE
    };
    tracker.between_commands(|| {
        while !is_done() {
            thread::sleep(Duration::from_micros(50));
        }
        views.iter().for_each(|&view| release(context, view));
    });
}

/// Whether the kept reference is the only one.
fn is_unused(context: &Context, view: Handle) -> bool {
    info::get(&Foreign(context, view), &queries::reference_count).is_ok_and(|count: u32| count == 1)
}
