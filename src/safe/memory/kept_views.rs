//! Deciding when sub-buffers are freed, on a driver that [frees busy ones](Quirk::FreesBusySubBuffers).
//!
//! As it enqueues a command on a buffer, it walks the sub-buffers without a lock. The command then
//! holds those, and further ones of the driver's own that do not keep the buffer alive.

use std::sync::Mutex;

use super::adopt::Foreign;
use super::object::{queries, release};
use crate::safe::error::{Result, log_failure};
use crate::safe::gate::call;
use crate::safe::handle::Handle;
use crate::safe::info;
use crate::safe::queue::Tracker;
use crate::safe::quirk::Quirk;
use crate::safe::sync::lock;

/// An extra reference to each sub-buffer of an allocation. On other drivers it stays empty.
#[derive(Default)]
pub(super) struct KeptViews(Mutex<Kept>);

#[derive(Default)]
struct Kept {
    views: Vec<Handle>,
    /// How many were in use at the last look. Waiting for twice as many keeps the cost linear.
    in_use: usize,
}

impl KeptViews {
    /// Has `create` give one reference to a sub-buffer of the allocation that `tracker` is for.
    pub(super) fn add(
        &self,
        tracker: &Tracker,
        create: impl FnOnce() -> Result<Handle>,
    ) -> Result<Handle> {
        let context = &tracker.context;
        if !context.platform().has(Quirk::FreesBusySubBuffers) {
            return create();
        }
        tracker.between_commands(|| {
            let (view, mut kept) = (create()?, lock(&self.0));
            if kept.views.len() > 2 * kept.in_use {
                let is_unused = |view: &mut Handle| {
                    info::get(&Foreign(context, *view), &queries::reference_count)
                        .is_ok_and(|count: u32| count == 1)
                };
                kept.views
                    .extract_if(.., is_unused)
                    .for_each(|view| release(context, view));
                kept.in_use = kept.views.len();
            }
            // SAFETY: the sub-buffer is alive.
            let retained = unsafe { call!(context.gate(), clRetainMemObject(view.0)) };
            log_failure(retained.map(|()| kept.views.push(view)));
            Ok(view)
        })
    }

    /// Waits for the allocation's commands if it has had a sub-buffer, and lets go of those.
    pub(super) fn release(&mut self, tracker: &Tracker) {
        let views = std::mem::take(&mut lock(&self.0).views);
        if !views.is_empty() {
            log_failure(tracker.wait_for_all());
        }
        views
            .into_iter()
            .for_each(|view| release(&tracker.context, view));
    }
}
