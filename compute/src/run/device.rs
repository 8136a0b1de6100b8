//! One call at a device: its launches, between moving its arguments there and bringing the results back.

use std::mem;

use super::launch::Pass;
use super::moved::Moved;
use super::series::Series;
use super::{Argument, Items, OnQueue, Role, Runner, lock};
use crate::error::Result;
use crate::lower::reduce::{BLOCK, LANES, partial_count};
use crate::lower::stages::Stage;
use crate::search::{Watcher, in_pieces};
use crate::trusted::launch::Extent;

/// The fewest indices that a search tries at once. Fewer would leave most of a GPU idle.
const LEAST_PIECE: usize = 1 << 10;

#[derive(Clone, Copy)]
pub(super) struct AtDevice<'a> {
    pub runner: &'a Runner,
    pub on: &'a OnQueue,
    pub items: &'a Items,
}

/// It is given the bytes of a pass's results, and whether they are the one result.
pub(super) type Take<'a> = &'a mut dyn FnMut(&[u8], bool) -> Result<()>;

impl AtDevice<'_> {
    /// Gives `work` the series that a call's launches join, and whether that is a batch's.
    pub fn in_series<R>(&self, work: impl FnOnce(&mut Series, bool) -> Result<R>) -> Result<R> {
        if let Some(batch) = &self.runner.batch
            && let Some(series) = &mut *batch.series()
        {
            return work(series, true);
        }
        self.in_own_series(|series| work(series, false))
    }

    /// `work` settles the series.
    pub fn in_own_series<R>(&self, work: impl FnOnce(&mut Series) -> Result<R>) -> Result<R> {
        let mut series = lock(&self.on.idle).pop().unwrap_or_default();
        let result = work(&mut series)?;
        lock(&self.on.idle).push(series);
        Ok(result)
    }

    /// Enqueues a kernel for `items`, which are the call's or a part of them.
    pub fn launch_kernel(
        &self,
        items: &Items,
        moved: &mut Moved<'_, '_>,
        series: &mut Series,
    ) -> Result<()> {
        for piece in items.pieces() {
            let ((extent, origin), first) = (piece.window(), piece.first_index());
            let pass = Pass {
                first,
                origin,
                ..Pass::default()
            };
            self.launch(Stage::Items, extent, moved, pass, series)?;
            if series.faults.is_full() {
                series.settle(&self.on.queue)?;
            }
        }
        Ok(())
    }

    /// `lens` are the lengths of the kernel's lists, before and after.
    pub fn kernel(&self, arguments: &mut [Argument<'_>], lens: &mut Vec<usize>) -> Result<()> {
        let mut moved = self.move_there(arguments, &self.items.part, lens)?;
        let must_wait = moved.must_return || !self.items.lists.is_empty();
        self.in_series(|series, is_batch| {
            self.launch_kernel(self.items, &mut moved, series)?;
            if is_batch && !must_wait {
                Ok(())
            } else {
                series.settle(&self.on.queue)
            }
        })?;
        if !must_wait {
            return Ok(());
        }
        let parameters = &self.items.prepared.description.parameters;
        let counts = moved
            .scratch
            .iter()
            .filter(|own| parameters[own.0].role == Role::Append);
        let counts = counts.map(|(_, words)| {
            let mut count = [0; 2];
            self.on.queue.read(words, &mut count)?;
            Ok(
                usize::try_from(u64::from(count[1]) << 32 | u64::from(count[0]))
                    .unwrap_or(usize::MAX),
            )
        });
        let counts = self
            .items
            .prepared
            .named(counts.collect::<Result<Vec<_>>>())?;
        self.items.require_room(&counts)?;
        self.bring_back(&mut moved, None).map(|()| *lens = counts)
    }

    /// For each piece, makes passes until their results are few, and gives them to `take`. With a result for
    /// each row, the last pass writes the caller's output instead.
    ///
    /// The host combines the last results sooner, but only where that cannot panic.
    pub fn reduction(&self, arguments: &mut [Argument<'_>], take: Take<'_>) -> Result<()> {
        if !self.items.prepared.description.is_by_row()
            && self.parts(arguments, false)?.nth(1).is_some()
        {
            return self.reduction_in_pieces(arguments, take);
        }
        let (prepared, mut moved) = (
            &self.items.prepared,
            self.move_there(arguments, &self.items.part, &[])?,
        );
        let (description, merge) = (
            &prepared.description,
            prepared.named(prepared.lowered(Stage::Merge))?,
        );
        let enough = if description.is_by_row() || merge.sites.iter().any(Option::is_some) {
            1
        } else {
            BLOCK
        };
        let size = description
            .reduction()
            .map_or(1, |own| own.ty.size().max(1));
        for piece in self.items.pieces() {
            let (first, extent) = (piece.first_index(), piece.extent);
            // A sample has fewer items than the extent.
            let (len, Extent([_, all_rows, columns])) = (piece.items.len(), extent);
            let [rows, mut count] = match description.is_by_row() {
                true => [len.checked_div(columns).unwrap_or(all_rows), columns],
                false => [1, len],
            };
            let values = self.in_series(|series, _| {
                let ([mut results, mut earlier], mut stage) =
                    (mem::take(&mut series.partials), Stage::Items);
                loop {
                    let is_last =
                        count <= LANES && (stage == Stage::Merge || description.is_by_row());
                    let (lanes, per_row) = if is_last {
                        (1, 1)
                    } else {
                        (LANES, partial_count(count))
                    };
                    let (extent, bytes) = (
                        prepared
                            .named(prepared.lowered(stage))?
                            .extent_of_pass(rows * per_row),
                        (rows * per_row).saturating_mul(size),
                    );
                    let is_own = !(is_last && description.is_by_row());
                    if is_own && results.as_ref().is_none_or(|own| own.len() < bytes) {
                        results = Some(prepared.named(self.on.queue.zeros(bytes))?);
                    }
                    let pass = Pass {
                        first,
                        count,
                        lanes,
                        per_row,
                        partials: earlier.as_ref(),
                        results: results.as_mut().filter(|_| is_own),
                        ..Pass::default()
                    };
                    self.launch(stage, extent, &mut moved, pass, series)?;
                    if per_row <= enough {
                        let values = results.as_ref().filter(|_| is_own).map(|own| {
                            self.on
                                .landings
                                .download(&self.on.queue, own.slice(..bytes)?)
                        });
                        series.partials = [results, earlier];
                        series.settle(&self.on.queue)?;
                        return Ok(prepared
                            .named(values.transpose())?
                            .map(|values| (values, is_last)));
                    }
                    (count, stage) = (per_row, Stage::Merge);
                    mem::swap(&mut results, &mut earlier);
                }
            })?;
            values.map_or(Ok(()), |(bytes, is_whole)| take(&bytes, is_whole))?;
        }
        self.bring_back(&mut moved, None)
    }

    /// It has series of its own, as a failure past the first match does not count. It adds the indices that do not
    /// match to `finished`.
    pub fn search(
        &self,
        arguments: &mut [Argument<'_>],
        watcher: &mut Watcher<'_>,
        finished: &mut u64,
    ) -> Result<Option<u64>> {
        self.runner.settle_batch()?;
        let (items, mut parts) = (self.items, self.parts(arguments, false)?.peekable());
        let mut moved = self.move_there(arguments, parts.peek().unwrap_or(&items.part), &[])?;
        // It stays 0 from piece to piece, until one has a match or fails.
        let mut zero = None;
        while let Some(part) = parts.next() {
            let found = in_pieces(
                part.clone(),
                items.all(),
                LEAST_PIECE,
                true,
                watcher,
                |next, len| {
                    let found = items
                        .prepared
                        .named(zero.take().map_or_else(|| self.on.queue.zeros(1), Ok))?;
                    moved.scratch = vec![(0, found)];
                    let first = if items.range.is_some() {
                        next
                    } else {
                        part.start
                    };
                    let pass = Pass {
                        first,
                        skipped: (next - first) as usize,
                        ..Pass::default()
                    };
                    self.in_own_series(|series| {
                        self.launch(Stage::Items, Extent::flat(len), &mut moved, pass, series)?;
                        series.settle(&self.on.queue)
                    })?;
                    let mut word = [0];
                    zero = moved.scratch.pop().map(|own| own.1);
                    items.prepared.named(
                        zero.iter()
                            .try_for_each(|own| self.on.queue.read(own, &mut word)),
                    )?;
                    *finished += if word == [0] { len as u64 } else { 0 };
                    Ok((word != [0]).then_some(!word[0] as usize))
                },
            );
            match (items.reported(found)?, parts.peek()) {
                (None, Some(next)) => _ = self.move_items(&mut moved, next)?,
                (found, _) => return Ok(found),
            }
        }
        Ok(None)
    }
}
