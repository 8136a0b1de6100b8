//! Making sub-buffers, and keeping them alive on a driver that
//! [frees busy ones](Quirk::FreesBusySubBuffers).
//!
//! As that driver enqueues a command on a buffer, it walks the sub-buffers without a lock. The
//! command then holds those, and hidden ones for the bytes that they leave out. It lets go of the
//! hidden ones last, although they are freed with the buffer.

use std::sync::Mutex;
use std::time::{Duration, Instant};
use std::{mem, ptr, thread};

use super::adopt::Foreign;
use super::object::{queries, release};
use crate::raw::{CL_BUFFER_CREATE_TYPE_REGION, cl_buffer_region};
use crate::safe::error::{Result, log_failure};
use crate::safe::gate::{call, create};
use crate::safe::handle::Handle;
use crate::safe::queue::Tracker;
use crate::safe::quirk::Quirk;
use crate::safe::sync::lock;
use crate::safe::{Context, Device, info};

/// Bounds a wait that would never end if other code held a reference too.
const PATIENCE: Duration = Duration::from_secs(1);

/// What keeps an allocation's sub-buffers alive. On other drivers it stays empty.
#[derive(Default)]
pub(super) struct Views(Mutex<Kept>);

#[derive(Default)]
struct Kept {
    /// A first sub-buffer of everything, which leaves no bytes for hidden ones.
    cover: Option<Handle>,
    /// An extra reference to each of the others.
    views: Vec<Handle>,
    /// How many were in use at the last look. Waiting for twice as many keeps the cost linear.
    in_use: usize,
}

impl Views {
    /// Gives one reference to a new sub-buffer.
    ///
    /// # Safety
    ///
    /// `whole` is the live buffer that this and `tracker` are for, and `region` lies within it.
    pub(super) unsafe fn create(
        &self,
        whole: Handle,
        tracker: &Tracker,
        region: cl_buffer_region,
    ) -> Result<Handle> {
        let context = &tracker.context;
        let create = |region: cl_buffer_region| {
            let (kind, region) = (CL_BUFFER_CREATE_TYPE_REGION, ptr::from_ref(&region).cast());
            // SAFETY: the caller's promise, or the region is the whole buffer.
            unsafe { create!(context.gate(), clCreateSubBuffer(whole.0, 0, kind, region)) }
                .map(Handle)
        };
        if !context.platform().has(Quirk::FreesBusySubBuffers) {
            return create(region);
        }
        // Between separate memories, the driver would move a stale cover over newer bytes.
        let is_on_host = |device: &Device| device.host_unified_memory().unwrap_or(false);
        tracker.between_commands(|| {
            let mut kept = lock(&self.0);
            if kept.cover.is_none() && context.devices().iter().all(is_on_host) {
                let size = info::get(&Foreign(context, whole), &queries::size)?;
                kept.cover = Some(create(cl_buffer_region { origin: 0, size })?);
            }
            if kept.views.len() > 2 * kept.in_use {
                let unused = kept.views.extract_if(.., |view| is_unused(context, *view));
                unused.for_each(|view| release(context, view));
                kept.in_use = kept.views.len();
            }
            let view = create(region)?;
            // SAFETY: the sub-buffer is alive.
            unsafe { call!(context.gate(), clRetainMemObject(view.0)) }
                .inspect_err(|_| release(context, view))?;
            kept.views.push(view);
            Ok(view)
        })
    }

    /// Waits for the allocation's commands if any sub-buffers are kept, and lets go of those.
    pub(super) fn release(&mut self, tracker: &Tracker) {
        let Kept {
            cover, mut views, ..
        } = mem::take(&mut *lock(&self.0));
        views.extend(cover);
        if views.is_empty() {
            return;
        }
        log_failure(tracker.wait_for_all());
        let (context, start) = (&tracker.context, Instant::now());
        // A command is reported as ended before it has let go.
        while !views.iter().all(|&view| is_unused(context, view)) && start.elapsed() < PATIENCE {
            thread::sleep(Duration::from_micros(50));
        }
        views.into_iter().for_each(|view| release(context, view));
    }
}

/// Whether the kept reference is the only one.
fn is_unused(context: &Context, view: Handle) -> bool {
    info::get(&Foreign(context, view), &queries::reference_count).is_ok_and(|count: u32| count == 1)
}
