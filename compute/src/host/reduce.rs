//! Reductions on the host, in the order that `lower/reduce.rs` gives.

use std::ops::Range;
use std::{iter, mem};

use rayon::prelude::*;

use super::{Piece, Row};
use crate::error::Result;
use crate::lower::reduce::{BLOCK, LANES, partial_count};
use crate::lower::stages::Stage;
use crate::run::Items;

/// A reduction's identity, and its function.
#[derive(Debug)]
pub struct Monoid<A, F>(pub A, pub F);

impl<A: Clone + Send + Sync, F: Fn(A, A) -> A + Sync> Monoid<A, F> {
    /// The lanes of a block. `add` combines lanes with the values from an index on.
    #[inline(always)]
    fn block(
        &self,
        Range { mut start, end }: Range<usize>,
        add: impl Fn(usize, &mut [A]),
    ) -> [A; LANES] {
        let mut lanes: [A; LANES] = std::array::from_fn(|_| self.0.clone());
        while end - start >= LANES {
            add(start, &mut lanes);
            start += LANES;
        }
        // A copy, so that the loop's lanes stay in registers.
        let mut results = lanes.clone();
        add(start, &mut results[..end - start]);
        results
    }

    #[inline(always)]
    pub(super) fn fold(&self, values: impl IntoIterator<Item = A>) -> A {
        values.into_iter().fold(self.0.clone(), &self.1)
    }
}

impl Items {
    /// `add` combines each lane with its item of a row.
    pub fn reduce<A: Clone + Send + Sync>(
        self,
        monoid: &Monoid<A, impl Fn(A, A) -> A + Sync>,
        add: impl Fn(Row, &mut [A]) + Sync,
    ) -> Result<A> {
        let mut total = None;
        for Piece {
            items,
            extent,
            base,
        } in self.pieces()
        {
            let partials = match self.prepared.description.axes() {
                1 => self.pass(Stage::Items, items.end, monoid, |first, lanes| {
                    add(Row::flat(base, first), lanes)
                }),
                _ => self.pass(Stage::Items, items.end, monoid, |first, lanes| {
                    let piece = Piece {
                        items: first..first + lanes.len(),
                        extent,
                        base,
                    };
                    piece
                        .rows()
                        .for_each(|row| add(row, &mut lanes[row.offset..][..row.len]));
                }),
            };
            // The whole call may never combine a sample's results with each other alone, so that must not fail.
            let own = self.finish(
                partials.map(|own| if self.is_sample { Vec::new() } else { own })?,
                monoid,
            )?;
            total = Some(self.joined(total, own, monoid)?);
        }
        Ok(total.unwrap_or_else(|| monoid.0.clone()))
    }

    /// The same with a result for each row.
    pub fn reduce_rows<A: Clone + Send + Sync>(
        self,
        monoid: &Monoid<A, impl Fn(A, A) -> A + Sync>,
        results: &mut [A],
        add: impl Fn(Row, &mut [A]) + Sync,
    ) -> Result<()> {
        let columns = self.extent.0[2];
        let rows = if self.is_sample {
            self.len() / columns
        } else {
            results.len()
        };
        let results = &mut results[..rows];
        let reduce = |(row, result): (usize, &mut A)| {
            let add = |column, lanes: &mut [A]| add(Row::within(row, columns, column), lanes);
            *result = match columns {
                ..=LANES => self.catch(|| {
                    let mut total = [monoid.0.clone()];
                    (0..columns).for_each(|column| add(column, &mut total));
                    let [total] = total;
                    total
                })?,
                _ if columns <= BLOCK => {
                    self.catch(|| monoid.fold(monoid.block(0..columns, add)))?
                }
                _ => self.finish(self.pass(Stage::Items, columns, monoid, add)?, monoid)?,
            };
            Ok(())
        };
        match self.is_little_work() {
            true => results.iter_mut().enumerate().try_for_each(reduce),
            false => results.par_iter_mut().enumerate().try_for_each(reduce),
        }
    }

    /// Combines the result of the pieces so far with that of the next.
    pub(crate) fn joined<A>(
        &self,
        so_far: Option<A>,
        next: A,
        monoid: &Monoid<A, impl Fn(A, A) -> A>,
    ) -> Result<A> {
        match so_far {
            Some(so_far) => self.catch(|| monoid.1(so_far, next)),
            None => Ok(next),
        }
    }

    /// Reduces the results of a pass.
    pub(crate) fn finish<A: Clone + Send + Sync>(
        &self,
        mut partials: Vec<A>,
        monoid: &Monoid<A, impl Fn(A, A) -> A + Sync>,
    ) -> Result<A> {
        while partials.len() > LANES {
            let earlier = mem::take(&mut partials);
            partials = self.pass(Stage::Merge, earlier.len(), monoid, |first, lanes| {
                for (lane, partial) in iter::zip(lanes, &earlier[first..]) {
                    *lane = monoid.1(lane.clone(), partial.clone());
                }
            })?;
        }
        self.catch(|| monoid.fold(partials))
    }

    fn pass<A: Clone + Send + Sync>(
        &self,
        stage: Stage,
        count: usize,
        monoid: &Monoid<A, impl Fn(A, A) -> A + Sync>,
        add: impl Fn(usize, &mut [A]) + Sync,
    ) -> Result<Vec<A>> {
        let mut partials = vec![monoid.0.clone(); partial_count(count)];
        let reduce = |(block, results): (usize, &mut [A])| {
            let values = block * BLOCK..count.min((block + 1) * BLOCK);
            self.catch(|| results.clone_from_slice(&monoid.block(values, &add)))
        };
        match count <= BLOCK || self.is_small(stage, count) {
            true => partials
                .chunks_mut(LANES)
                .enumerate()
                .try_for_each(reduce)?,
            false => partials
                .par_chunks_mut(LANES)
                .enumerate()
                .try_for_each(reduce)?,
        }
        Ok(partials)
    }
}
