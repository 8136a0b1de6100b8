//! Filling, copying and migrating shared virtual memory.

use std::ops::RangeBounds;

use bytemuck::Pod;

use super::SvmVec;
use super::grain::Grain;
use crate::safe::command::Op;
use crate::safe::error::Result;
use crate::safe::queue::{HasMemory, Migration};
use crate::safe::resource::{Mode, SvmSpan, resolve};
use crate::safe::{Enqueue, Event, MemoryObject, Queue};

impl<T: Pod, G: Grain> SvmVec<T, G> {
    /// Enqueues a fill, which sets a range of elements to `value`.
    #[doc(alias = "clEnqueueSVMMemFill")]
    pub fn fill(&mut self, queue: &Queue, range: impl RangeBounds<usize>, value: T) -> Result<()> {
        queue.submit(&Op::FillSvm(self.span(range)?, bytemuck::bytes_of(&value)))
    }

    /// Enqueues a copy of a range of `source`, which may be coarse-grained or fine-grained, to the
    /// index `to`.
    #[doc(alias = "clEnqueueSVMMemcpy")]
    pub fn copy_from<S: Grain>(
        &mut self,
        queue: &Queue,
        source: &SvmVec<T, S>,
        from: impl RangeBounds<usize>,
        to: usize,
    ) -> Result<()> {
        queue.submit(&self.copy_op(source, from, to)?)
    }

    /// Enqueues a migration of the elements to the queue's device, ahead of their use there. Their
    /// address does not change.
    ///
    /// It is a hint, and does nothing before OpenCL 2.1.
    #[doc(alias = "clEnqueueSVMMigrateMem")]
    pub fn migrate(&mut self, queue: &Queue) -> Result<()> {
        queue.migrate(self)
    }

    /// As [`SvmVec::migrate`], to the host.
    pub fn migrate_to_host(&mut self, queue: &Queue) -> Result<()> {
        queue.migrate_to_host(self)
    }

    fn copy_op<'a, S: Grain>(
        &'a self,
        source: &'a SvmVec<T, S>,
        from: impl RangeBounds<usize>,
        to: usize,
    ) -> Result<Op<'a>> {
        let from = source.span(from)?;
        let to = self.span(to..to.saturating_add(from.size / size_of::<T>()))?;
        Ok(Op::CopySvm(from, Mode::Read, to))
    }

    fn span(&self, range: impl RangeBounds<usize>) -> Result<SvmSpan<'_>> {
        let bounds = (range.start_bound().cloned(), range.end_bound().cloned());
        Ok(self.allocation.span::<T>(resolve(bounds, self.len)?))
    }
}

impl Enqueue<'_> {
    /// As [`SvmVec::fill`].
    pub fn fill_svm<T: Pod, G: Grain>(
        self,
        to: &mut SvmVec<T, G>,
        range: impl RangeBounds<usize>,
        value: T,
    ) -> Result<Event> {
        self.submit(&Op::FillSvm(to.span(range)?, bytemuck::bytes_of(&value)))
    }

    /// As [`SvmVec::copy_from`]: a `range` of `from` goes to the index `at` of `to`.
    pub fn copy_svm<T: Pod, F: Grain, G: Grain>(
        self,
        from: &SvmVec<T, F>,
        range: impl RangeBounds<usize>,
        to: &mut SvmVec<T, G>,
        at: usize,
    ) -> Result<Event> {
        self.submit(&to.copy_op(from, range, at)?)
    }
}

impl<T: Pod, G: Grain> MemoryObject for SvmVec<T, G> {}

impl<T: Pod, G: Grain> HasMemory for SvmVec<T, G> {
    fn migration(&self, to_host: bool) -> Migration<'_> {
        let span = self.allocation.span::<T>(0..self.len);
        Migration(Op::MigrateSvm { span, to_host })
    }
}
