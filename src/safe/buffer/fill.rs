//! Filling buffers with a value of any size, on any version.

use bytemuck::Pod;

use super::BufferSliceMut;
use crate::safe::command::Op;
use crate::safe::error::Result;
use crate::safe::{Enqueue, Event, Queue};

impl Queue {
    /// Enqueues a fill, which sets each element of a buffer or buffer slice to `value`.
    #[doc(alias = "clEnqueueFillBuffer")]
    pub fn fill<'a, T: Pod, H>(
        &self,
        to: impl Into<BufferSliceMut<'a, T, H>>,
        value: T,
    ) -> Result<()> {
        self.submit(&Op::Fill(to.into().span, bytemuck::bytes_of(&value)))
    }
}

impl Enqueue<'_> {
    /// As [`Queue::fill`].
    pub fn fill<'a, T: Pod, H>(
        self,
        to: impl Into<BufferSliceMut<'a, T, H>>,
        value: T,
    ) -> Result<Event> {
        self.submit(&Op::Fill(to.into().span, bytemuck::bytes_of(&value)))
    }
}
