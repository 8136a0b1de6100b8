//! Filling, copying and migrating shared virtual memory.

use std::mem::MaybeUninit;
use std::ops::{Range, RangeBounds};
use std::ptr::NonNull;

use bytemuck::Pod;

use super::SvmVec;
use super::grain::Grain;
use crate::raw::{self, cl_mem_migration_flags};
use crate::safe::error::Result;
use crate::safe::gate::has;
use crate::safe::memory::{Pattern, resolve};
use crate::safe::queue::{Command, Mode, Order, Use, enqueue};
use crate::safe::{Event, Queue};

impl<T: Pod, G: Grain> SvmVec<T, G> {
    /// Enqueues setting a range of elements to `value`.
    ///
    /// Drivers fill with a power of two of bytes, up to 128. A value that is no repetition of such
    /// a pattern is written by the host, which waits for the commands that use the vector.
    #[doc(alias = "clEnqueueSVMMemFill")]
    pub fn fill(&mut self, queue: &Queue, range: impl RangeBounds<usize>, value: T) -> Result<()> {
        self.fill_room(queue, self.range(range)?, value, Order::PLAIN)
            .map(drop)
    }

    /// Enqueues a copy of a range of `source`, which may be of either grain, to the index `to`.
    #[doc(alias = "clEnqueueSVMMemcpy")]
    pub fn copy_from<S: Grain>(
        &mut self,
        queue: &Queue,
        source: &SvmVec<T, S>,
        from: impl RangeBounds<usize>,
        to: usize,
    ) -> Result<()> {
        let from = source.range(from)?;
        let to = self.range(to..to.saturating_add(from.len()))?;
        let (source, target) = (&source.allocation, &self.allocation);
        let uses = [source.used(Mode::Read), target.used(Mode::Write)];
        let (first, place) = (source.element::<T>(from.start), target.element(to.start));
        // SAFETY: the ranges lie in the two allocations, which the borrows keep apart.
        unsafe { queue.copy_svm(first, place, from.len(), &uses, Order::PLAIN) }.map(drop)
    }

    /// Enqueues moving the elements to the queue's device, ahead of their use there. Their address
    /// stays.
    ///
    /// It is a hint, and does nothing before OpenCL 2.1.
    #[doc(alias = "clEnqueueSVMMigrateMem")]
    pub fn migrate(&mut self, queue: &Queue) -> Result<()> {
        self.migrate_with(queue, 0)
    }

    /// As [`SvmVec::migrate`], to the host.
    pub fn migrate_to_host(&mut self, queue: &Queue) -> Result<()> {
        self.migrate_with(queue, raw::CL_MIGRATE_MEM_OBJECT_HOST)
    }

    /// Fills a range within the capacity. There is no event if the host has done the work.
    pub(super) fn fill_room(
        &mut self,
        queue: &Queue,
        range: Range<usize>,
        value: T,
        order: Order<'_>,
    ) -> Result<Option<Event>> {
        let first = self.allocation.element::<T>(range.start).as_ptr();
        let pattern = Pattern::of(bytemuck::bytes_of(&value))
            .filter(|pattern| first.addr().is_multiple_of(pattern.size) && !range.is_empty());
        let Some(pattern) = pattern else {
            let fill = |room: &mut [_]| room.fill(MaybeUninit::new(value));
            return self.write_on_host(queue, range, fill).map(|()| None);
        };
        let command = Command {
            name: "SVM fill",
            uses: &[self.allocation.used(Mode::Write)],
            order,
        };
        let (bytes, size) = (pattern.bytes.as_ptr().cast(), range.len() * size_of::<T>());
        let reach = pattern.reach();
        // Each part is a write, so it follows the one before, and the last event stands for all.
        (0..size).step_by(reach).try_fold(None, |_, offset| {
            let (start, size) = (first.wrapping_byte_add(offset), reach.min(size - offset));
            // SAFETY: the part lies in an allocation of this context, at multiples of the
            // pattern's size. The driver copies the pattern before it returns.
            queue.submit(command, &mut |slots| unsafe {
                enqueue!(
                    queue.stream(),
                    slots,
                    clEnqueueSVMMemFill(start.cast(), bytes, pattern.size, size)
                )
            })
        })
    }

    fn migrate_with(&mut self, queue: &Queue, flags: cl_mem_migration_flags) -> Result<()> {
        let command = Command {
            name: "SVM migration",
            uses: &[self.allocation.used(Mode::Write)],
            order: Order::PLAIN,
        };
        if self.is_empty() || !has!(queue.gate(), clEnqueueSVMMigrateMem) {
            return queue.submit_nothing(command).map(drop);
        }
        let (mut first, size) = (self.as_raw().cast_const(), self.len * size_of::<T>());
        // SAFETY: the lists are one range of an allocation of this context, and the flags keep
        // its contents.
        queue
            .submit(command, &mut |slots| unsafe {
                enqueue!(
                    queue.stream(),
                    slots,
                    clEnqueueSVMMigrateMem(1, &raw mut first, &size, flags)
                )
            })
            .map(drop)
    }

    fn range(&self, range: impl RangeBounds<usize>) -> Result<Range<usize>> {
        let bounds = (range.start_bound().cloned(), range.end_bound().cloned());
        resolve(bounds, self.len)
    }
}

impl Queue {
    /// # Safety
    ///
    /// `len` elements from `from` and from `to` lie apart, in allocations that `uses` name.
    pub(super) unsafe fn copy_svm<T>(
        &self,
        from: NonNull<T>,
        to: NonNull<T>,
        len: usize,
        uses: &[Use<'_>],
        order: Order<'_>,
    ) -> Result<Option<Event>> {
        let name = "SVM copy";
        let command = Command { name, uses, order };
        if len == 0 {
            return self.submit_nothing(command);
        }
        let (from, to, size) = (from.as_ptr(), to.as_ptr(), len * size_of::<T>());
        // SAFETY: the caller's promise. The allocations are not freed while the command may run.
        self.submit(command, &mut |slots| unsafe {
            enqueue!(
                self.stream(),
                slots,
                clEnqueueSVMMemcpy(raw::CL_FALSE, to.cast(), from.cast(), size)
            )
        })
    }
}
