//! Running kernels on the host's cores.

mod piece;

use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::{fmt, iter, mem};

use rayon::prelude::*;

pub use self::piece::{At, Outputs, Piece, Row};
use crate::Grid;
use crate::data::{Input, Output};
use crate::error::{Result, failed_check};
use crate::lower::Site;
use crate::lower::entry::{BLOCK, LANES, Stage, partial_count};
use crate::run::{Batch, Prepared, sides};
use crate::trusted::launch::Extent;

/// A call of up to so many operations takes less time than waking the pool does.
const MAX_SMALL_WORK: u64 = 1 << 18;
/// A call of so many items is not small, whatever its kernel does.
const MANY_ITEMS: usize = 1 << 16;

/// The items of a call that the host is to run, whose arguments have been checked.
pub struct Items {
    pub(crate) prepared: Arc<Prepared>,
    pub(crate) extent: Extent,
    pub(crate) batch: Option<Arc<Batch>>,
}

impl Items {
    /// Runs `piece` on all cores, for consecutive items and their part of the outputs.
    pub fn for_each<O: Outputs>(self, outputs: O, piece: impl Fn(Piece, O) + Sync) -> Result<()> {
        let (all, extent) = (0..self.extent.count(), self.extent);
        let run = |(items, part)| self.catch(|| piece(Piece { items, extent }, part));
        if self.is_small(Stage::Items, all.len()) {
            return run((all, outputs));
        }
        let halve = |(items, outputs): (Range<usize>, O)| {
            if items.len() < 2 {
                return ((items, outputs), None);
            }
            let middle = items.start + items.len() / 2;
            let (first, second) = outputs.split_at(middle - items.start);
            let second = (middle..items.end, second);
            ((items.start..middle, first), Some(second))
        };
        rayon::iter::split((all, outputs), halve).try_for_each(run)
    }

    /// Whether so many items of a kernel or a pass are best run by the calling thread.
    fn is_small(&self, stage: Stage, items: usize) -> bool {
        let weight = || self.prepared.lowered(stage).ok()?.weight;
        items == 1
            || items < MANY_ITEMS
                && weight()
                    .is_some_and(|weight| weight.saturating_mul(items as u64) <= MAX_SMALL_WORK)
    }

    /// Reduces in the order that `lower/entry.rs` gives. `add` combines each lane with its item of a row.
    pub fn reduce<A: Clone + Send + Sync>(
        self,
        identity: &A,
        combine: impl Fn(A, A) -> A + Sync,
        add: impl Fn(Row, &mut [A]) + Sync,
    ) -> Result<A> {
        let partials = self.pass(Stage::Items, self.extent.count(), identity, add)?;
        self.finish(partials, identity, combine)
    }

    /// Reduces the results of a pass.
    pub(crate) fn finish<A: Clone + Send + Sync>(
        self,
        mut partials: Vec<A>,
        identity: &A,
        combine: impl Fn(A, A) -> A + Sync,
    ) -> Result<A> {
        while partials.len() > LANES {
            let earlier = mem::take(&mut partials);
            partials = self.pass(Stage::Merge, earlier.len(), identity, |row, lanes| {
                for (lane, partial) in iter::zip(lanes, &earlier[row.first..]) {
                    *lane = combine(lane.clone(), partial.clone());
                }
            })?;
        }
        self.catch(|| partials.into_iter().fold(identity.clone(), combine))
    }

    fn pass<A: Clone + Send + Sync>(
        &self,
        stage: Stage,
        count: usize,
        identity: &A,
        add: impl Fn(Row, &mut [A]) + Sync,
    ) -> Result<Vec<A>> {
        let mut partials = vec![identity.clone(); partial_count(count)];
        let reduce_block = |(block, results): (usize, &mut [A])| {
            let (mut first, end) = (block * BLOCK, count.min((block + 1) * BLOCK));
            self.catch(|| {
                let mut lanes: [A; LANES] = std::array::from_fn(|_| identity.clone());
                while end - first >= LANES {
                    add(Row::flat(first), &mut lanes);
                    first += LANES;
                }
                results.clone_from_slice(&lanes);
                add(Row::flat(first), &mut results[..end - first]);
            })
        };
        match count <= BLOCK || self.is_small(stage, count) {
            true => partials
                .chunks_mut(LANES)
                .enumerate()
                .try_for_each(reduce_block)?,
            false => partials
                .par_chunks_mut(LANES)
                .enumerate()
                .try_for_each(reduce_block)?,
        }
        Ok(partials)
    }

    /// A failed check is Rust's own panic. The process's panic hook is the app's, and reports it first.
    fn catch<R>(&self, kernel: impl FnOnce() -> R) -> Result<R> {
        catch_unwind(AssertUnwindSafe(kernel)).or_else(|payload| {
            let text = payload.downcast_ref::<String>().map(String::as_str);
            self.fail(text.or(payload.downcast_ref().copied()).unwrap_or("panic"))
        })
    }

    /// Only a panic hook learns the line. But where one line alone can fail with this message, it is that.
    #[cold]
    fn fail<R>(&self, message: &str) -> Result<R> {
        let lowered = self
            .prepared
            .stages()
            .iter()
            .filter_map(|&stage| self.prepared.lowered(stage).ok());
        let mut candidates = lowered
            .flat_map(|own| own.sites.iter().flatten())
            .filter(|site| may_say(site, message));
        let only = candidates
            .next()
            .filter(|first| candidates.all(|own| own.location == first.location));
        let location = only.map_or(self.prepared.description.location, |site| site.location);
        let result = self.prepared.named(Err(failed_check(message, location)));
        if let (Some(batch), Err(error)) = (&self.batch, &result) {
            batch.fail(error);
        }
        result
    }
}

/// A device's message lacks the values that the host's has.
fn may_say(site: &Site, message: &str) -> bool {
    let squeezed = |text: &str| String::from_iter(text.split_whitespace());
    squeezed(message).contains(&squeezed(
        site.message.split('{').next().unwrap_or_default(),
    ))
}

impl fmt::Debug for Items {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Items")
            .field("extent", &self.extent)
            .finish_non_exhaustive()
    }
}

/// The elements of an input that is on the host.
pub fn slice<T, S: Input<T> + ?Sized>(input: &S) -> Result<&[T]> {
    input.on_host()
}

/// The elements of an output that is on the host.
pub fn slice_mut<T, S: Output<T> + ?Sized>(output: &mut S) -> Result<&mut [T]> {
    output.on_host_mut()
}

/// The grid of an input that is on the host.
pub fn grid<T: Copy, S: Input<T> + ?Sized, const N: usize>(input: &S) -> Result<Grid<'_, T, N>> {
    const {
        assert!(
            1 <= N && N <= 3,
            "a kernel's grid has up to three dimensions"
        )
    };
    let Extent(all) = sides(&input, S::LANES, N)?;
    Grid::new(
        input.on_host()?,
        std::array::from_fn(|axis| all[3 - N + axis]),
    )
}
