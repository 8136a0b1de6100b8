//! Scans, filters and reductions by key at a device.

use dyncl::Buffer;

use super::device::AtDevice;
use super::launch::Pass;
use super::moved::{Given, Moved};
use super::series::Series;
use super::{Argument, Form, Reduction, Role, Scan};
use crate::error::{Result, error};
use crate::lower::scan::total_type;
use crate::lower::stages::Stage;
use crate::lower::tiles::{TILE_GROUP, TILE_LANES};
use crate::trusted::algorithms::{Counted, Kept, RUN, Words};
use crate::trusted::launch::{Extent, require_apart};
use crate::trusted::scalar::Scalar;
use crate::types::Type;

impl Type {
    pub(crate) fn as_words(&self) -> Words {
        Words::new(self.size())
    }
}

impl AtDevice<'_> {
    /// Returns how many elements are kept. All is built and allocated before an output changes.
    pub fn scan_or_keep(&self, arguments: &mut [Argument<'_>]) -> Result<usize> {
        let prepared = &self.items.prepared;
        for &stage in prepared.stages() {
            prepared.named(prepared.built(stage, &self.on.queue, self.runner.cache()))?;
        }
        let mut moved = self.move_there(arguments, &self.items.part, &[])?;
        let kept = match &prepared.description.form {
            Form::Scan(reduction, Scan::ByKey) => Some(self.reduce_by_key(reduction, &mut moved)?),
            Form::Scan(reduction, scan) => {
                self.in_series(|series, is_batch| {
                    let total = total_type(reduction, *scan);
                    self.make_levels(&total, series)?;
                    self.scan(&total, None, &mut moved, series)?;
                    if is_batch && !moved.must_return && !series.faults.is_full() {
                        Ok(())
                    } else {
                        series.settle(&self.on.queue)
                    }
                })?;
                None
            }
            _ => Some(self.filter(&mut moved)?),
        };
        self.bring_back(&mut moved, kept)
            .map(|()| kept.unwrap_or(0))
    }

    /// How many children one node of a pass has, and the launch for so many nodes.
    fn nodes(&self, total: &Type) -> (usize, fn(usize) -> Extent) {
        match self.on.style.has_tiles(total) {
            true => (RUN * TILE_LANES, |count| {
                Extent([1, TILE_GROUP[0], TILE_GROUP[1].saturating_mul(count)])
            }),
            false => (RUN, Extent::flat),
        }
    }

    /// The number of nodes on each level, from the items up to the root.
    fn counts(&self, total: &Type) -> Vec<usize> {
        let (span, mut counts) = (self.nodes(total).0, vec![self.items.len()]);
        while let Some(&last) = counts.last().filter(|&&own| own > 1 || counts.len() == 1) {
            counts.push(last.div_ceil(span));
        }
        counts
    }

    fn make_levels(&self, total: &Type, series: &mut Series) -> Result<()> {
        for (level, count) in self.counts(total)[1..].iter().enumerate() {
            let bytes = count.saturating_mul(total.size().max(1));
            if series
                .levels
                .get(level)
                .is_none_or(|own| own[0].len() < bytes)
            {
                let make = || self.items.prepared.named(self.on.queue.zeros(bytes));
                series.levels.truncate(level);
                series.levels.push([make()?, make()?]);
            }
        }
        Ok(())
    }

    /// Goes up the levels for their totals, and down again with their starts.
    fn scan(
        &self,
        total: &Type,
        masks: Option<&Buffer<u8>>,
        moved: &mut Moved<'_, '_>,
        series: &mut Series,
    ) -> Result<()> {
        let (counts, extent, mut levels) = (
            self.counts(total),
            self.nodes(total).1,
            std::mem::take(&mut series.levels),
        );
        let (top, first) = (counts.len() - 2, self.items.part.start);
        for (level, goes_down) in (0..top)
            .map(|own| (own, false))
            .chain((0..=top).rev().map(|own| (own, true)))
        {
            let (below, [[totals, starts], ..]) = levels.split_at_mut(level) else {
                return Err(error!(InvalidInput, "a level of the scan has no memory"));
            };
            let (partials, starts_below) = below
                .last_mut()
                .map(|[totals, starts]| (&*totals, starts))
                .unzip();
            let (stage, results) = match (goes_down, level) {
                (false, 0) => (Stage::Items, Some(totals)),
                (false, _) => (Stage::Merge, Some(totals)),
                (true, 0) => (Stage::Spread, None),
                (true, _) => (Stage::SpreadMerged, starts_below),
            };
            let pass = Pass {
                first,
                count: counts[level],
                partials,
                starts: Some(starts),
                masks,
                results,
                ..Pass::default()
            };
            self.launch(stage, extent(counts[level + 1]), moved, pass, series)?;
        }
        series.levels = levels;
        Ok(())
    }

    fn filter(&self, moved: &mut Moved<'_, '_>) -> Result<usize> {
        self.runner.settle_batch()?;
        let (items, (span, extent)) = (self.items, self.nodes(&Type::Number(Scalar::U32)));
        let (count, first) = (items.len(), items.part.start);
        let launcher = items.prepared.named(self.runner.launcher(self.on))?;
        let mut masks = items.prepared.named(launcher.masks(count))?;
        let counted = self.in_own_series(|series| {
            let pass = Pass {
                first,
                count,
                results: Some(&mut masks),
                ..Pass::default()
            };
            self.launch(
                Stage::Items,
                extent(count.div_ceil(span)),
                moved,
                pass,
                series,
            )?;
            // The outputs are unspecified after a failed check, so nothing waits for the checks yet.
            let counted = items.prepared.named(
                self.count(masks)
                    .and_then(|own| self.keep(&own, moved).map(|()| own)),
            )?;
            series.settle(&self.on.queue).map(|()| counted)
        });
        let counted = items.reported(counted)?;
        let total = items.prepared.named(counted.total())?;
        launcher.reuse(counted);
        items.require_room_to_keep(total).map(|()| total)
    }

    fn reduce_by_key(&self, reduction: &Reduction, moved: &mut Moved<'_, '_>) -> Result<usize> {
        self.runner.settle_batch()?;
        let (items, total) = (self.items, total_type(reduction, Scan::ByKey));
        let mut mark = || match (
            items.prepared.description.parameters.first(),
            moved.all_given(&self.on.queue)?.first(),
        ) {
            (Some(own), Some(Given::Read(keys))) => {
                let counted = self.count(self.runner.launcher(self.on)?.mark_ends(
                    *keys,
                    items.len(),
                    own.ty.as_words(),
                )?)?;
                Ok((counted.total()?, counted))
            }
            _ => Err(error!(InvalidInput, "the first argument must be the keys")),
        };
        let (kept, counted) = items.prepared.named(mark())?;
        items.require_room_to_keep(kept)?;
        items.reported(self.in_own_series(|series| {
            self.make_levels(&total, series)?;
            items.prepared.named(self.keep(&counted, moved))?;
            self.scan(&total, Some(counted.masks()), moved, series)?;
            self.runner.launcher(self.on)?.reuse(counted);
            series.settle(&self.on.queue).map(|()| kept)
        }))
    }

    fn count(&self, masks: Buffer<u8>) -> Result<Counted> {
        let first = self
            .items
            .prepared
            .description
            .parameters
            .iter()
            .find(|own| own.role.is_result());
        let element = first.map_or(Words::new(4), |own| own.ty.as_words());
        self.runner
            .launcher(self.on)?
            .count(masks, self.items.len(), element)
    }

    /// Fills each output that takes indices, keys or elements. None changes unless all have room.
    fn keep(&self, counted: &Counted, moved: &mut Moved<'_, '_>) -> Result<()> {
        let (items, launcher) = (self.items, self.runner.launcher(self.on)?);
        let (description, mut inputs, mut outputs) =
            (&items.prepared.description, Vec::new(), Vec::new());
        for (parameter, given) in description
            .parameters
            .iter()
            .zip(moved.all_given(&self.on.queue)?)
        {
            match given {
                Given::Read(memory) => inputs.push((parameter, memory)),
                Given::Written(memory) => outputs.push((parameter, memory)),
                Given::Other => {}
            }
        }
        for (place, (output, written)) in outputs.iter().enumerate() {
            let earlier = outputs[..place]
                .iter()
                .map(|(own, memory)| (*own, &**memory as _));
            for (other, memory) in inputs.iter().copied().chain(earlier) {
                require_apart((output.name, &**written), (other.name, memory))?;
            }
        }
        let wanted = if matches!(description.form, Form::Filter) {
            Role::Each
        } else {
            Role::Keys
        };
        let mut sources = inputs
            .iter()
            .filter(|own| own.0.role == wanted)
            .map(|own| Kept::Elements(own.1));
        let columns = outputs.into_iter().filter_map(|(own, memory)| {
            let kept = if own.role == Role::Indices {
                Some(Kept::Indices(items.part.start))
            } else {
                sources.next()
            };
            Some((kept?, own.ty.as_words(), memory))
        });
        let columns = Vec::from_iter(columns);
        columns
            .iter()
            .try_for_each(|own| launcher.prepare_to_keep(items.len(), own.1))?;
        let room = items.room_to_keep();
        columns
            .into_iter()
            .try_for_each(|(kept, element, to)| launcher.keep(counted, kept, element, to, room))
    }
}
