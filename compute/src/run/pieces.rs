//! Calls on the faster side whose data goes through the device in pieces.
//!
//! Three queues let the transfers of one piece overlap the kernel of its neighbours:
//!
//! ```text
//! uploads    0   1       2       3
//! kernels        0       1       2       3
//! downloads          0       1       2       3
//! ```
//!
//! A command whose buffer was last used on another queue waits for everything enqueued there so far. So a piece's
//! download is enqueued before the next piece's kernel.
//!
//! The caller's data changes only when all outputs of a piece have arrived and its checks have passed. So after
//! any failure, the host can go on from the first piece that has not.

use std::mem;
use std::ops::Range;

use super::device::{AtDevice, Take};
use super::launch::Pass;
use super::moved::{Copied, Moved, returning};
use super::{Argument, Landing};
use crate::error::Result;
use crate::lower::reduce::{LANES, partial_count};
use crate::lower::stages::Stage;
use crate::transfer::accept;

/// The bytes of a piece. Smaller ones would spend their time on starting transfers, and larger ones would overlap less.
const PIECE_BYTES: u64 = 128 << 20;
/// The items of a piece, at least, where there is room for them. Fewer would leave part of a GPU idle.
const LEAST_ITEMS: u64 = 1 << 18;
/// A piece takes at most this part of the device's memory, as three are there at once and more are idle.
const MEMORY_SHARE: u64 = 8;

impl AtDevice<'_> {
    /// The items of each piece. With `are_large`, they are as few as the device's memory allows.
    pub fn parts(
        &self,
        arguments: &[Argument<'_>],
        are_large: bool,
    ) -> Result<impl Iterator<Item = Range<u64>> + use<>> {
        let (Range { start, end }, all, mut len) =
            (self.items.part.clone(), self.items.all(), u64::MAX);
        let pairs = self
            .items
            .prepared
            .description
            .parameters
            .iter()
            .zip(arguments);
        let sizes = pairs
            .filter(|(own, _)| own.role.has_items())
            .filter_map(|(own, argument)| {
                argument.data().map(|(data, lanes)| {
                    (data.element_count() / lanes) as u64 * own.ty.size() as u64
                })
            });
        if self.on.style.is_in_pieces
            && let item_bytes @ 1.. = sizes.sum::<u64>().div_ceil((all.end - all.start).max(1))
        {
            let (device, unit) = (self.on.queue.device(), self.items.unit());
            let most = device
                .max_mem_alloc_size()?
                .min(device.global_mem_size()? / MEMORY_SHARE)
                / item_bytes;
            len = if are_large {
                most
            } else {
                most.min(LEAST_ITEMS.max(PIECE_BYTES / item_bytes))
            };
            len = (len - len % unit).max(unit);
        }
        let starts = std::iter::successors(Some(start), move |own| {
            own.checked_add(len).filter(|&next| next < end)
        });
        Ok(starts.map(move |first| first..end.min(first.saturating_add(len))))
    }

    /// Adds the items whose outputs the caller has to `finished`.
    pub fn kernel_in_pieces(
        &self,
        arguments: &mut [Argument<'_>],
        lens: &mut Vec<usize>,
        finished: &mut u64,
    ) -> Result<()> {
        let description = &self.items.prepared.description;
        let are_in_turn = description.is_bare()
            || description
                .parameters
                .iter()
                .any(|own| own.role.is_written_by_all());
        let mut parts = self.parts(arguments, are_in_turn)?.peekable();
        if are_in_turn || parts.peek() == Some(&self.items.part) {
            // What all items write goes there and back with each piece, and a lone piece has nothing to overlap.
            return parts.try_for_each(|part| {
                let items = &self.items.narrowed(part);
                AtDevice { items, ..*self }
                    .kernel(arguments, lens)
                    .map(|()| *finished += items.part.end - items.part.start)
            });
        }
        let Some(mut part) = parts.next() else {
            return Ok(());
        };
        let mut moved = self.move_there(arguments, &part, &[])?;
        self.in_own_series(|series| {
            // The items and the copies of the piece before.
            let (mut len, mut copies) = (0, Vec::new());
            loop {
                let next = parts.next();
                let (fetched, running) = self.while_downloading(&copies, &mut moved, |moved| {
                    self.launch_kernel(&self.items.narrowed(part.clone()), moved, series)?;
                    self.on.queue.flush()?;
                    next.as_ref()
                        .map_or(Ok(Vec::new()), |next| self.move_items(moved, next))
                })?;
                let outputs = returning(moved.arguments, &copies).into_iter();
                accept(self.on, outputs.map(|own| own.1).collect(), fetched)?;
                *finished += mem::replace(&mut len, part.end - part.start);
                self.release(mem::replace(&mut copies, running))?;
                series.settle(&self.on.queue)?;
                match next {
                    Some(next) => part = next,
                    None => return self.bring_back(&mut moved, None).map(|()| *finished += len),
                }
            }
        })
    }

    /// Downloads the outputs among `copies` while `work` runs.
    fn while_downloading<R>(
        &self,
        copies: &[Copied],
        moved: &mut Moved<'_, '_>,
        work: impl FnOnce(&mut Moved<'_, '_>) -> Result<R>,
    ) -> Result<(Vec<Landing>, R)> {
        let is_output = |own: &&Copied| matches!(moved.arguments[own.index], Argument::Output(..));
        let outputs = Vec::from_iter(copies.iter().filter(is_output).map(|own| &own.buffer));
        let fetched = outputs.iter().map(|own| self.on.landings.take(own.len()));
        let (mut fetched, queue) = (fetched.collect::<Result<Vec<_>>>()?, &self.on.transfers[1]);
        let result = queue.scope(|scope| {
            for (&copy, bytes) in outputs.iter().zip(&mut fetched) {
                scope.read(copy, &mut bytes[..])?;
            }
            queue.flush().and_then(|()| work(moved))
        })?;
        Ok((fetched, result))
    }

    /// Passes copies to the uploads' queue before the next launch, so that an upload that reuses them does not wait for it.
    fn release(&self, copies: Vec<Copied>) -> Result<()> {
        for mut own in copies.into_iter().filter(|own| !own.buffer.is_empty()) {
            self.on.transfers[0].fill(own.buffer.slice_mut(..1)?, 0)?;
        }
        Ok(())
    }

    /// Each piece has whole blocks, so the results of the first pass are those of one launch.
    pub fn reduction_in_pieces(
        &self,
        arguments: &mut [Argument<'_>],
        take: Take<'_>,
    ) -> Result<()> {
        let (mut parts, mut partials) = (self.parts(arguments, false)?.peekable(), Vec::new());
        let mut moved =
            self.move_there(arguments, parts.peek().unwrap_or(&self.items.part), &[])?;
        let size = self
            .items
            .prepared
            .description
            .reduction()
            .map_or(1, |own| own.ty.size().max(1));
        let prepared = &self.items.prepared;
        let lowered = prepared.named(prepared.lowered(Stage::Items))?;
        self.in_own_series(|series| {
            while let Some(Range { start, end }) = parts.next() {
                let count = (end - start) as usize;
                let mut results = self.on.pool()?.zeros(partial_count(count) * size)?;
                let pass = Pass {
                    first: start,
                    count,
                    lanes: LANES,
                    results: Some(&mut results),
                    ..Pass::default()
                };
                self.launch(
                    Stage::Items,
                    lowered.extent_of_pass(partial_count(count)),
                    &mut moved,
                    pass,
                    series,
                )?;
                self.on.queue.flush()?;
                if let Some(next) = parts.peek() {
                    self.release(self.move_items(&mut moved, next)?)?;
                }
                series.settle(&self.on.queue)?;
                partials.append(&mut self.on.queue.download(&results)?);
            }
            Ok(())
        })?;
        take(&partials, false)
    }
}
