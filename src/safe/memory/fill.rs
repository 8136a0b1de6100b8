//! Filling buffers with a value of any size, on any version.

use bytemuck::Pod;

use super::object::Span;
use super::{BufferSliceMut, Memory};
use crate::raw::CL_MEM_READ_ONLY;
use crate::safe::error::Result;
use crate::safe::gate::has;
use crate::safe::queue::{Command, Mode, Order, enqueue};
use crate::safe::quirk::{INT_MAX, Quirk};
use crate::safe::{Enqueue, Event, Queue};

/// About how many bytes the host prepares where the driver cannot fill.
const SEED_SIZE: usize = 64 << 10;

impl Queue {
    /// Enqueues setting each element of a buffer, or of a slice of one, to `value`.
    #[doc(alias = "clEnqueueFillBuffer")]
    pub fn fill<'a, T: Pod, H>(
        &self,
        to: impl Into<BufferSliceMut<'a, T, H>>,
        value: T,
    ) -> Result<()> {
        self.fill_bytes(to.into().span, bytemuck::bytes_of(&value), Order::PLAIN)
            .map(drop)
    }

    /// The span starts and ends at multiples of the size of `value`, which is not empty.
    pub(crate) fn fill_bytes(
        &self,
        to: Span<'_>,
        value: &[u8],
        order: Order<'_>,
    ) -> Result<Option<Event>> {
        let event = order.event || self.context().has(Quirk::FillsOnlyWithEvent);
        let order = Order { event, ..order };
        let command = Command {
            name: "fill",
            uses: &[to.memory.used(Mode::Write)],
            order,
        };
        if to.size == 0 {
            return self.submit_nothing(command);
        }
        let (_, place) = to.in_allocation();
        let Some(pattern) = Pattern::of(value).filter(|pattern| {
            has!(self.gate(), clEnqueueFillBuffer) && place.end <= pattern.reach()
        }) else {
            return self.fill_by_copying(to, value, order);
        };
        let (stream, bytes) = (self.stream(), pattern.bytes.as_ptr().cast());
        // SAFETY: the span lies in a buffer of this context, at multiples of the pattern's size.
        // The driver copies the pattern before it returns.
        self.submit(command, &mut |slots| unsafe {
            enqueue!(
                stream,
                slots,
                clEnqueueFillBuffer(to.raw(), bytes, pattern.size, to.offset, to.size)
            )
        })
    }

    /// Copies a short run of values in, then doubles it. That needs no host access or blocking.
    fn fill_by_copying(
        &self,
        to: Span<'_>,
        value: &[u8],
        order: Order<'_>,
    ) -> Result<Option<Event>> {
        log::debug!("filling by copies, with a value of {} bytes", value.len());
        let run = value.repeat(SEED_SIZE.min(to.size).div_ceil(value.len()));
        let seed = Memory::copy_of(self.context(), CL_MEM_READ_ONLY, &run)?;
        let mut filled = run.len();
        let mut event = self.copy_bytes(
            Span {
                memory: &seed,
                offset: 0,
                size: filled,
            },
            to,
            order,
        )?;
        while filled < to.size {
            let order = Order {
                after: &[],
                ..order
            };
            event = self.copy_bytes(to.part(0, filled), to.part(filled, filled), order)?;
            filled *= 2;
        }
        Ok(event)
    }
}

impl Enqueue<'_> {
    /// As [`Queue::fill`].
    pub fn fill<'a, T: Pod, H>(
        self,
        to: impl Into<BufferSliceMut<'a, T, H>>,
        value: T,
    ) -> Result<Event> {
        let to = to.into().span;
        self.run(|queue, order| queue.fill_bytes(to, bytemuck::bytes_of(&value), order))
    }
}

/// What a driver can fill with: a power of two of bytes, up to 128 (§5.2.3). Drivers load it as
/// a vector of that size, so it is aligned like the largest.
#[repr(C, align(128))]
pub(crate) struct Pattern {
    pub(crate) bytes: [u8; 128],
    pub(crate) size: usize,
}

impl Pattern {
    /// The longest pattern that `value` is a repetition of, if there is one.
    pub(crate) fn of(value: &[u8]) -> Option<Self> {
        let size = 1 << value.len().trailing_zeros().min(7);
        let unit = value.get(..size)?;
        value.chunks(size).all(|chunk| chunk == unit).then(|| {
            let mut bytes = [0; 128];
            bytes[..size].copy_from_slice(unit);
            Self { bytes, size }
        })
    }

    /// How many bytes one fill can span, its offset included. NVIDIA counts patterns in an `int`,
    /// and past that hangs, leaves bytes out or writes elsewhere.
    pub(crate) fn reach(&self) -> usize {
        self.size.saturating_mul(INT_MAX)
    }
}
