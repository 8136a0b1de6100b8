//! Ranges of buffers.

use std::ops::Range;

use super::Memory;
use super::raw_memory::ranges_overlap;

/// A range of bytes that lies within a buffer.
#[derive(Clone, Copy)]
pub(crate) struct Span<'a> {
    pub(crate) memory: &'a Memory,
    pub(crate) offset: usize,
    pub(crate) size: usize,
}

impl Memory {
    /// Whether the first bytes of two buffers overlap. Serves `dyncl-compute` alone.
    #[doc(hidden)]
    #[inline]
    pub fn __overlaps(&self, size: usize, other: &Self, other_size: usize) -> bool {
        Span::of(self, size).overlaps(Span::of(other, other_size))
    }
}

impl<'a> Span<'a> {
    /// The first `size` bytes of a buffer, which must have at least that many.
    #[inline]
    pub(crate) fn of(memory: &'a Memory, size: usize) -> Self {
        Self {
            memory,
            offset: 0,
            size,
        }
    }

    /// The span's range in the [whole](Memory::whole) allocation, even if it was taken from a view.
    #[inline]
    pub(crate) fn in_allocation(self) -> Range<usize> {
        // The start of an adopted sub-buffer is the driver's answer.
        let start = self.memory.start.saturating_add(self.offset);
        start..start.saturating_add(self.size)
    }

    /// At most `size` bytes, from `offset` bytes into the span.
    pub(crate) fn part(self, offset: usize, size: usize) -> Self {
        let offset = offset.min(self.size);
        Self {
            offset: self.offset + offset,
            size: size.min(self.size - offset),
            ..self
        }
    }

    /// Whether the two spans share a byte, even if they were taken from different views.
    pub(crate) fn overlaps(self, other: Span<'_>) -> bool {
        self.memory.whole() == other.memory.whole()
            && ranges_overlap(&self.in_allocation(), &other.in_allocation())
    }
}
