//! Scans and reductions by key on the host, in the order that `lower/scan.rs` gives.

use std::{array, mem, slice};

use super::chain::Chain;
use super::marks::{MASK, Marker, Marks, ends};
use super::{Monoid, Row};
use crate::algorithms::Key;
use crate::error::Result;
use crate::run::Items;
use crate::trusted::algorithms::RUN;

/// The items under a node of the third level.
const TILE: usize = RUN * RUN * RUN;
/// The items that a scan maps at once. With so few, the core fetches the next ones while it combines these.
const STRETCH: usize = 4 * RUN;

/// For each level from the tiles up: the start of its next node, and the total of those before that one that
/// have its parent.
type Levels<S> = Vec<[S; 2]>;

impl<S: Clone + Send + Sync, F: Fn(S, S) -> S + Sync> Monoid<S, F> {
    /// Goes through the runs of a tile of `len` items, and returns its total. `run` is given a run's place in
    /// the tile, its length and its start, and returns its total.
    #[inline(always)]
    fn tile(&self, len: usize, mut start: S, mut run: impl FnMut(usize, usize, S) -> S) -> S {
        let mut total = self.0.clone();
        for node in (0..len).step_by(RUN * RUN) {
            let (mut own_start, mut own_total) = (start.clone(), self.0.clone());
            for offset in (node..len.min(node + RUN * RUN)).step_by(RUN) {
                // A constant length lets the run be unrolled.
                let of_run = match len - offset {
                    RUN.. => run(offset, RUN, own_start.clone()),
                    left => run(offset, left, own_start.clone()),
                };
                (own_start, own_total) =
                    (self.1(own_start, of_run.clone()), self.1(own_total, of_run));
            }
            (start, total) = (self.1(start, own_total.clone()), self.1(total, own_total));
        }
        total
    }

    /// Scans a run from the identity, and returns its total.
    #[inline(always)]
    fn scan_run<const IS_EXCLUSIVE: bool>(&self, run: &mut [S]) -> S {
        run.iter_mut().fold(self.0.clone(), |before, own| {
            let total = self.1(before.clone(), own.clone());
            *own = if IS_EXCLUSIVE { before } else { total.clone() };
            total
        })
    }

    /// Replaces the totals of tiles from the item `first` on by their starts.
    fn to_starts(&self, levels: &mut Levels<S>, first: usize, totals: &mut [S]) {
        for (tile, own) in (first / TILE..).zip(totals) {
            let start = levels.first().map_or(&self.0, |level| &level[0]).clone();
            self.advance(levels, tile, mem::replace(own, start));
        }
    }

    fn advance(&self, levels: &mut Levels<S>, tile: usize, mut total: S) {
        let completed = ((tile + 1).trailing_zeros() / RUN.ilog2()) as usize;
        if levels.len() <= completed {
            levels.push([self.0.clone(), self.0.clone()]);
        }
        for [_, so_far] in &mut levels[..completed] {
            total = self.1(mem::replace(so_far, self.0.clone()), total);
        }
        let [start, so_far] = levels[completed].clone();
        let start = self.1(start, total.clone());
        levels[..completed]
            .iter_mut()
            .for_each(|own| own[0] = start.clone());
        levels[completed] = [start, self.1(so_far, total)];
    }
}

impl Items {
    /// The values of a run. Those past `len` are the identity.
    #[inline(always)]
    fn run<A: Clone>(
        &self,
        identity: &A,
        first: usize,
        len: usize,
        map: &impl Fn(Row, &mut [A]),
    ) -> [A; RUN] {
        let mut values = array::from_fn(|_| identity.clone());
        map(Row::flat(self.part.start, first), &mut values[..len]);
        values
    }

    /// `map` sets a value for each item of a row.
    pub fn scan<const IS_EXCLUSIVE: bool, A: Clone + Send + Sync>(
        &self,
        monoid: &Monoid<A, impl Fn(A, A) -> A + Sync>,
        results: &mut [A],
        map: impl Fn(Row, &mut [A]) + Sync,
    ) -> Result<()> {
        let (chain, Monoid(identity, combine)) = (Chain::of(self), monoid);
        let parts = results[..chain.len]
            .chunks_mut(chain.part(TILE))
            .zip((0..chain.len).step_by(chain.part(TILE)));
        // Each run is scanned by itself. Its start joins in later, which makes vector code.
        let scan_runs = |first: usize, out: &mut [A], of_runs: &mut [A]| {
            let (whole, rest) = out.as_chunks_mut::<STRETCH>();
            let (of_whole, of_rest) = of_runs.split_at_mut(whole.len() * STRETCH / RUN);
            let stretches = whole
                .iter_mut()
                .zip(of_whole.as_chunks_mut::<{ STRETCH / RUN }>().0);
            let mut next = first;
            for (own, totals) in stretches {
                map(Row::flat(self.part.start, next), own);
                for (run, total) in own.as_chunks_mut::<RUN>().0.iter_mut().zip(totals) {
                    *total = monoid.scan_run::<IS_EXCLUSIVE>(run);
                }
                next += STRETCH;
            }
            map(Row::flat(self.part.start, next), rest);
            for (run, total) in rest.chunks_mut(RUN).zip(of_rest) {
                *total = monoid.scan_run::<IS_EXCLUSIVE>(run);
            }
            monoid.fold(
                of_runs
                    .chunks(RUN)
                    .map(|node| monoid.fold(node.iter().cloned())),
            )
        };
        chain
            .run(
                parts,
                Levels::new(),
                |(out, first)| {
                    let mut of_runs = vec![identity.clone(); out.len().div_ceil(RUN)];
                    let tiles = out
                        .chunks_mut(TILE)
                        .zip(of_runs.chunks_mut(TILE / RUN))
                        .zip((first..).step_by(TILE));
                    let of_tiles = Vec::from_iter(
                        tiles.map(|((out, of_runs), first)| scan_runs(first, out, of_runs)),
                    );
                    (first, out, of_runs, of_tiles)
                },
                |levels, (first, out, of_runs, mut of_tiles)| {
                    monoid.to_starts(levels, first, &mut of_tiles);
                    (out, of_runs, of_tiles)
                },
                |(out, of_runs, starts)| {
                    for ((out, of_runs), start) in out
                        .chunks_mut(TILE)
                        .zip(of_runs.chunks(TILE / RUN))
                        .zip(starts)
                    {
                        monoid.tile(
                            out.len(),
                            start,
                            #[inline(always)]
                            |offset, len, start| {
                                out[offset..][..len]
                                    .iter_mut()
                                    .for_each(|own| *own = combine(start.clone(), own.clone()));
                                of_runs[offset / RUN].clone()
                            },
                        );
                    }
                },
            )
            .map(drop)
    }

    /// Returns the number of runs of equal keys.
    pub fn reduce_by_key<K: Key, A: Clone + Send + Sync>(
        &self,
        monoid: &Monoid<A, impl Fn(A, A) -> A + Sync>,
        keys: &[K],
        outputs: (&mut [K], &mut [A]),
        map: impl Fn(Row, &mut [A]) + Sync,
    ) -> Result<usize> {
        let (chain, Monoid(identity, combine), keys) =
            (Chain::of(self), monoid, &keys[..self.len()]);
        let mut discarded = self
            .is_sample
            .then(|| (keys.to_vec(), vec![identity.clone(); keys.len()]));
        let (kept, totals) = discarded
            .as_mut()
            .map_or(outputs, |own| (&mut own.0, &mut own.1));
        let marker = Marker::new(
            chain,
            &self.prepared.spare,
            kept.len().min(totals.len()),
            ends(keys),
        )?;
        self.require_room_to_keep(marker.count())?;

        // Whether a key has ended, and the values since.
        let pairs = Monoid((false, identity.clone()), |a: (bool, A), b: (bool, A)| {
            if b.0 { b } else { (a.0, combine(a.1, b.1)) }
        });
        // Goes through a tile from its run at `from` on. Without an output, it only finds the total.
        let sweep = |first: usize,
                     masks: &[u64],
                     from: usize,
                     start,
                     mut out: Option<&mut slice::IterMut<'_, A>>| {
            pairs.tile(
                TILE.min(keys.len() - first),
                start,
                #[inline(always)]
                |offset, len, (_, mut running)| {
                    if offset < from {
                        return (true, identity.clone());
                    }
                    let values = &self.run(identity, first + offset, len, &map)[..len];
                    let (mut mask, mut next) =
                        ((masks[offset / MASK] >> (offset % MASK)) as u16, 0);
                    if mask == 0 {
                        return (false, monoid.fold(values.iter().cloned()));
                    }
                    while mask != 0 {
                        let end = mask.trailing_zeros() as usize + 1;
                        if let Some(slot) = out.as_mut().and_then(|own| own.next()) {
                            *slot = values[next..end]
                                .iter()
                                .cloned()
                                .fold(mem::replace(&mut running, identity.clone()), combine);
                        }
                        (mask, next) = (mask & (mask - 1), end);
                    }
                    (true, monoid.fold(values[next..].iter().cloned()))
                },
            )
        };
        // A tile's total has only the values after its last end.
        let total = |(first, masks): (usize, &[u64])| {
            let last = masks.iter().enumerate().rfind(|(_, mask)| **mask != 0);
            let from = last.map_or(0, |(word, mask)| {
                (word * MASK + mask.ilog2() as usize) / RUN * RUN
            });
            sweep(first, masks, from, pairs.0.clone(), None)
        };
        let (part, room) = (chain.part(TILE), kept.len());
        let state = chain.run(
            (0..keys.len()).step_by(part),
            (Levels::new(), kept, totals),
            |first| {
                let marks = marker.marks(first..keys.len().min(first + part));
                (Vec::from_iter(marks.tiles().map(total)), marks)
            },
            |(levels, kept, totals), (mut of_tiles, marks)| {
                pairs.to_starts(levels, marks.first, &mut of_tiles);
                (
                    kept.split_off_mut(..marks.count),
                    totals.split_off_mut(..marks.count),
                    of_tiles,
                    marks,
                )
            },
            |(kept, totals, starts, marks)| {
                marks.keep(keys, kept.unwrap_or_default());
                let mut out = totals.unwrap_or_default().iter_mut();
                for ((first, masks), start) in marks.tiles().zip(starts) {
                    sweep(first, masks, 0, start, Some(&mut out));
                }
            },
        )?;
        Ok(room - state.1.len())
    }
}

impl Marks {
    /// The first item and the masks of each tile.
    fn tiles(&self) -> impl Iterator<Item = (usize, &[u64])> {
        (self.first..)
            .step_by(TILE)
            .zip(self.masks.chunks(TILE / MASK))
    }
}
