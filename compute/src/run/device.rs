//! One call at a device: its launches, between moving its arguments there and bringing the results back.

use std::mem;

use dyncl::Queue;

use super::launch::Pass;
use super::{Argument, Role, Runner, lock};
use crate::error::Result;
use crate::host::Items;
use crate::lower::stages::{BLOCK, LANES, Stage, partial_count};
use crate::search::{Watcher, in_pieces};
use crate::trusted::launch::Extent;

/// The fewest indices that a search tries at once. Fewer would leave most of a GPU idle.
const LEAST_PIECE: usize = 1 << 10;

pub(super) struct Call<'a> {
    pub runner: &'a Runner,
    pub queue: &'a Queue,
    pub items: &'a Items,
}

impl Call<'_> {
    /// Returns the lengths of the kernel's lists.
    pub fn kernel(&self, arguments: &mut [Argument<'_>]) -> Result<Vec<usize>> {
        let mut moved = self.move_there(arguments)?;
        let must_wait = moved.must_return || !self.items.lists.is_empty();
        self.runner.in_series(|series, is_batch| {
            for (first, extent) in self.items.pieces() {
                self.launch(
                    Stage::Items,
                    extent,
                    &mut moved,
                    Pass {
                        first,
                        ..Pass::default()
                    },
                    series,
                )?;
                if series.faults.is_full() {
                    series.settle(self.queue)?;
                }
            }
            if is_batch && !must_wait {
                Ok(())
            } else {
                series.settle(self.queue)
            }
        })?;
        if !must_wait {
            return Ok(Vec::new());
        }
        let parameters = &self.items.prepared.description.parameters;
        let counts = moved
            .scratch
            .iter()
            .filter(|own| parameters[own.0].role == Role::Append);
        let lens = counts.map(|(_, words)| {
            let mut count = [0; 2];
            self.queue.read(words, &mut count)?;
            Ok(
                usize::try_from(u64::from(count[1]) << 32 | u64::from(count[0]))
                    .unwrap_or(usize::MAX),
            )
        });
        let lens = self
            .items
            .prepared
            .named(lens.collect::<Result<Vec<_>>>())?;
        self.items.require_room(&lens)?;
        self.bring_back(&mut moved).map(|()| lens)
    }

    /// For each piece, makes passes until their results are few, and gives `take` their bytes and whether they
    /// are the one result. With a result for each row, the last pass writes the caller's output instead.
    ///
    /// The host combines the last results sooner, but only where that cannot panic.
    pub fn reduction(
        &self,
        arguments: &mut [Argument<'_>],
        mut take: impl FnMut(&[u8], bool) -> Result<()>,
    ) -> Result<()> {
        let (prepared, mut moved) = (&self.items.prepared, self.move_there(arguments)?);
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
            .reduction
            .as_ref()
            .map_or(1, |own| own.ty.size().max(1));
        for (first, extent) in self.items.pieces() {
            let [rows, mut count] = if description.is_by_row() {
                [extent.0[1], extent.0[2]]
            } else {
                [1, extent.count()]
            };
            let values = self.runner.in_series(|series, _| {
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
                        Extent::flat(rows * per_row),
                        (rows * per_row).saturating_mul(size),
                    );
                    let is_own = !(is_last && description.is_by_row());
                    if is_own && results.as_ref().is_none_or(|own| own.len() < bytes) {
                        results = Some(prepared.named(self.queue.zeros(bytes))?);
                    }
                    let pass = Pass {
                        first,
                        count,
                        lanes,
                        per_row,
                        partials: earlier.as_ref(),
                        results: results.as_mut().filter(|_| is_own),
                    };
                    self.launch(stage, extent, &mut moved, pass, series)?;
                    if per_row <= enough {
                        let values = results
                            .as_ref()
                            .filter(|_| is_own)
                            .map(|own| self.queue.download(own.slice(..bytes)?));
                        series.partials = [results, earlier];
                        series.settle(self.queue)?;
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
        self.bring_back(&mut moved)
    }

    /// It has a series of its own, as a failure past the first match does not count.
    pub fn search(
        &self,
        arguments: &mut [Argument<'_>],
        watcher: &mut Watcher<'_>,
    ) -> Result<Option<u64>> {
        self.runner
            .batch
            .as_deref()
            .map_or(Ok(()), |batch| batch.settle(Some(self.queue)))?;
        let (mut moved, idle) = (self.move_there(arguments)?, &self.runner.shared.idle);
        // It stays 0 from piece to piece, until one has a match or fails.
        let (mut zero, prepared) = (None, &self.items.prepared);
        let found = in_pieces(
            self.items.indices(),
            LEAST_PIECE,
            true,
            watcher,
            |first, len| {
                let (mut series, mut word) = (lock(idle).pop().unwrap_or_default(), [0]);
                let found = prepared.named(zero.take().map_or_else(|| self.queue.zeros(1), Ok))?;
                moved.scratch = vec![(0, found)];
                self.launch(
                    Stage::Items,
                    Extent::flat(len),
                    &mut moved,
                    Pass {
                        first,
                        ..Pass::default()
                    },
                    &mut series,
                )?;
                series.settle(self.queue)?;
                lock(idle).push(series);
                zero = moved.scratch.pop().map(|own| own.1);
                prepared.named(
                    zero.iter()
                        .try_for_each(|own| self.queue.read(own, &mut word)),
                )?;
                Ok((word != [0]).then_some(!word[0] as usize))
            },
        );
        self.items.reported(found)
    }
}
