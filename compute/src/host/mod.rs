//! Running kernels on the host's cores.

mod chain;
mod marks;
mod piece;
mod reduce;
mod scan;
mod sort;
mod spare;

use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};

use rayon::prelude::*;

pub(crate) use self::marks::unique;
pub use self::piece::{At, Outputs, Piece, Row, Rows};
pub use self::reduce::Monoid;
pub(crate) use self::sort::{sort, sort_indices};
pub(crate) use self::spare::Spare;
use crate::Grid;
use crate::data::{Input, Output};
use crate::error::{Result, failed_check};
use crate::lower::Site;
use crate::lower::stages::Stage;
use crate::run::{Items, RowShape, shape};
use crate::search::{Watcher, in_pieces};
use crate::trusted::launch::Extent;

/// A call of up to so many operations takes less time than waking the pool does.
const MAX_SMALL_WORK: u64 = 1 << 18;
/// A piece of up to so many operations is not worth sharing with another thread.
const PIECE_WORK: u64 = MAX_SMALL_WORK / 2;
/// A piece of more items may be split, whatever its kernel does.
const MAX_SMALL_PIECE: usize = 1 << 12;
/// A call of so many items is not small, whatever its kernel does.
pub(crate) const MANY_ITEMS: usize = 1 << 16;

impl Items {
    /// Runs `piece` on all cores, for consecutive items and their part of the outputs.
    pub fn for_each<O: Outputs>(&self, outputs: O, piece: impl Fn(Piece, O) + Sync) -> Result<()> {
        let mut rest = outputs;
        for Piece {
            items,
            extent,
            base,
        } in self.pieces()
        {
            let outputs;
            // A launch over a range has no outputs of this kind, and any other has one piece.
            (rest, outputs) = rest.split_at(items.start);
            let run = |(items, part)| {
                self.catch(|| {
                    piece(
                        Piece {
                            items,
                            extent,
                            base,
                        },
                        part,
                    )
                })
            };
            if self.is_small(Stage::Items, items.len()) {
                run((items, outputs))?;
                continue;
            }
            let small = self.small_piece(items.len());
            let halve = |(items, outputs): (Range<usize>, O)| match self
                .middle(&items)
                .filter(|_| items.len() > small)
            {
                Some(middle) => {
                    let (first, second) = outputs.split_at(middle - items.start);
                    (
                        (items.start..middle, first),
                        Some((middle..items.end, second)),
                    )
                }
                None => ((items, outputs), None),
            };
            rayon::iter::split((items, outputs), halve).try_for_each(run)?;
        }
        Ok(())
    }

    /// A piece of at most this many items is not split. `rayon` would go on to single items whenever a thread is idle,
    /// which takes a light kernel longer than its work does.
    fn small_piece(&self, items: usize) -> usize {
        let share = items / rayon::current_num_threads() / 32;
        if share >= MAX_SMALL_PIECE {
            return MAX_SMALL_PIECE;
        }
        let enough = (self.weight(Stage::Items)).map_or(0, |own| PIECE_WORK / own.max(1));
        share.max(enough as usize).min(MAX_SMALL_PIECE)
    }

    /// Where items can be cut in two: between groups, and between whole rows if a group has several.
    fn middle(&self, items: &Range<usize>) -> Option<usize> {
        let (half, columns) = (items.start + items.len() / 2, self.extent.0[2]);
        let candidates = match self.prepared.description.group() {
            None => [half; 2],
            Some([1, lanes]) => {
                let before = half - half % columns % lanes;
                [before, before + lanes.min(columns - before % columns)]
            }
            Some([rows, _]) => {
                let band = rows.saturating_mul(columns);
                [
                    half - half % band,
                    (half - half % band).saturating_add(band),
                ]
            }
        };
        candidates
            .into_iter()
            .find(|&own| items.start < own && own < items.end)
    }

    /// The least index that matches. `find` gives the place of the first match in a row.
    pub fn search(
        self,
        watcher: &mut Watcher<'_>,
        find: impl Fn(Row) -> Option<usize> + Sync,
    ) -> Result<Option<u64>> {
        let found = in_pieces(
            self.part.clone(),
            self.all(),
            1 << 8,
            false,
            watcher,
            |first, len| {
                let (base, start) = if self.range.is_some() {
                    (first, 0)
                } else {
                    (0, first as usize)
                };
                let try_part = |skipped: usize, len: usize| {
                    let row = Row {
                        len,
                        ..Row::flat(base, start + skipped)
                    };
                    self.caught(|| find(row).map(|place| skipped + place))
                        .transpose()
                };
                if self.is_small(Stage::Items, len) {
                    return try_part(0, len).transpose();
                }
                let size = len.div_ceil(64 * rayon::current_num_threads());
                let parts = (0..len).into_par_iter().step_by(size);
                parts
                    .find_map_first(|skipped| try_part(skipped, size.min(len - skipped)))
                    .transpose()
            },
        );
        self.reported(found)
    }

    pub(crate) fn is_little_work(&self) -> bool {
        self.is_small(Stage::Items, self.len())
    }

    /// Whether so many items of a kernel or a pass are best run by the calling thread.
    fn is_small(&self, stage: Stage, items: usize) -> bool {
        items == 1
            || items < MANY_ITEMS
                && (self.weight(stage))
                    .is_some_and(|weight| weight.saturating_mul(items as u64) <= MAX_SMALL_WORK)
    }

    /// The most operations of one item, if they are bounded. The first call translates the kernel.
    fn weight(&self, stage: Stage) -> Option<u64> {
        self.prepared.lowered(stage).ok()?.weight
    }

    fn catch<R>(&self, kernel: impl FnOnce() -> R) -> Result<R> {
        self.reported(self.caught(kernel))
    }

    /// A failed check is Rust's own panic. The process's panic hook is the app's, and reports it first.
    fn caught<R>(&self, kernel: impl FnOnce() -> R) -> Result<R> {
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
        self.prepared.named(Err(failed_check(message, location)))
    }
}

/// A device's message lacks the values that the host's has.
fn may_say(site: &Site, message: &str) -> bool {
    let squeezed = |text: &str| String::from_iter(text.split_whitespace());
    squeezed(message).contains(&squeezed(
        site.message.split('{').next().unwrap_or_default(),
    ))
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
    let Extent(all) = shape::sides(&input, S::LANES, N)?;
    Grid::new(
        input.on_host()?,
        std::array::from_fn(|axis| all[3 - N + axis]),
    )
}

/// The rows of an input that is on the host, for items in so many dimensions.
pub fn rows<T, S: Input<T> + ?Sized>(input: &S, axes: usize) -> Result<Rows<&[T]>> {
    let RowShape { len, pitch, .. } = shape::rows(&input, S::LANES, axes)?;
    Ok(Rows {
        elements: input.on_host()?,
        len,
        pitch,
    })
}

/// The same for an output.
pub fn rows_mut<T, S: Output<T> + ?Sized>(output: &mut S, axes: usize) -> Result<Rows<&mut [T]>> {
    let RowShape { len, pitch, .. } = shape::rows(&output, S::LANES, axes)?;
    Ok(Rows {
        elements: output.on_host_mut()?,
        len,
        pitch,
    })
}
