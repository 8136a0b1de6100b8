//! Running kernels on the host's cores.

use std::ops::Range;
use std::{iter, mem};

use dyncl::{Pod, bytemuck};
use rayon::prelude::*;

use crate::error::{Error, Result, error};
use crate::panics::{self, Panic};
use crate::trusted::arguments::Extent;
use crate::trusted::data::Elements;
use crate::trusted::entry::{BLOCK, LANES, partial_count};
use crate::trusted::tree::{Entry, Module};
use crate::trusted::{Target, print};
use crate::{Grid, Input, Output};

/// The items of a launch that the host is to run, whose arguments have been checked.
#[derive(Clone, Copy, Debug)]
pub struct Items {
    pub(crate) module: &'static Module,
    pub(crate) entry: &'static Entry,
    pub(crate) extent: Extent,
}

impl Items {
    /// Runs `piece` on all cores, for consecutive items and their part of the outputs.
    pub fn for_each<O: Outputs>(self, outputs: O, piece: impl Fn(Piece, O) + Sync) -> Result<()> {
        let halve = |(items, outputs): (Range<usize>, O)| {
            if items.len() < 2 {
                return ((items, outputs), None);
            }
            let middle = items.start + items.len() / 2;
            let (first, second) = outputs.split_at(middle - items.start);
            let second = (middle..items.end, second);
            ((items.start..middle, first), Some(second))
        };
        let columns = self.extent.columns;
        rayon::iter::split((0..self.extent.count(), outputs), halve)
            .try_for_each(|(items, part)| panics::catch(|| piece(Piece { items, columns }, part)))
            .map_err(|panic| self.explain(panic))
    }

    /// Reduces in the order that `trusted/entry.rs` gives. `add` combines each lane with
    /// its item, of which it is given the first.
    pub fn reduce<A: Copy + Send + Sync>(
        self,
        identity: A,
        combine: impl Fn(A, A) -> A + Sync,
        add: impl Fn(usize, &mut [A]) + Sync,
    ) -> Result<A> {
        let partials = self.pass(self.extent.count(), identity, add)?;
        self.finish(partials, identity, combine)
    }

    /// Reduces the results of a pass.
    pub(crate) fn finish<A: Copy + Send + Sync>(
        self,
        mut partials: Vec<A>,
        identity: A,
        combine: impl Fn(A, A) -> A + Sync,
    ) -> Result<A> {
        while partials.len() > LANES {
            let earlier = mem::take(&mut partials);
            partials = self.pass(earlier.len(), identity, |first, lanes| {
                for (lane, &partial) in iter::zip(lanes, &earlier[first..]) {
                    *lane = combine(*lane, partial);
                }
            })?;
        }
        panics::catch(|| partials.into_iter().fold(identity, combine))
            .map_err(|panic| self.explain(panic))
    }

    fn pass<A: Copy + Send + Sync>(
        self,
        count: usize,
        identity: A,
        add: impl Fn(usize, &mut [A]) + Sync,
    ) -> Result<Vec<A>> {
        let mut partials = vec![identity; partial_count(count)];
        let reduce_block = |(block, results): (usize, &mut [A])| {
            let (mut first, end) = (block * BLOCK, count.min((block + 1) * BLOCK));
            panics::catch(|| {
                let mut lanes = [identity; LANES];
                while end - first >= LANES {
                    add(first, &mut lanes);
                    first += LANES;
                }
                results.copy_from_slice(&lanes);
                add(first, &mut results[..end - first]);
            })
        };
        let blocks = partials.par_chunks_mut(LANES).enumerate();
        blocks
            .try_for_each(reduce_block)
            .map_err(|panic| self.explain(panic))?;
        Ok(partials)
    }

    #[cold]
    fn explain(self, Panic { message, location }: Panic) -> Error {
        let line = match location {
            Some((file, line)) if file == self.module.file => Some(line),
            Some(_) => self.line_of_method(&message),
            None => None,
        };
        Error::failed_check(&message, self.module.file, line.unwrap_or(self.entry.line))
            .in_kernel(self.entry.name)
    }

    /// Three methods panic with a line of the standard library. This finds the one line that calls it.
    fn line_of_method(self, message: &str) -> Option<u32> {
        let method = match message {
            _ if message.contains("negate") => "abs",
            _ if message.contains("overflow") => "pow",
            _ => "clamp",
        };
        let sites = print(self.module, self.entry, Target::default())
            .ok()?
            .sites;
        let mut calls = sites.iter().filter(|site| site.operation == method);
        let line = calls.next()?.line;
        calls.all(|site| site.line == line).then_some(line)
    }
}

/// Consecutive items.
#[derive(Debug)]
pub struct Piece {
    items: Range<usize>,
    columns: usize,
}

/// The items of a piece that lie in one row.
#[derive(Debug)]
pub struct Row {
    /// The first one's index in the launch.
    pub first: usize,
    /// Its index in the piece.
    pub offset: usize,
    /// Its row and column.
    pub at: [usize; 2],
    /// How many there are.
    pub len: usize,
}

impl Piece {
    /// Its rows. In one dimension there is one.
    #[inline]
    pub fn rows(self) -> impl Iterator<Item = Row> {
        let mut first = self.items.start;
        iter::from_fn(move || {
            let left = self.items.end.checked_sub(first).filter(|&left| left > 0)?;
            let at = [first / self.columns, first % self.columns];
            let row = Row {
                first,
                offset: first - self.items.start,
                at,
                len: left.min(self.columns - at[1]),
            };
            first += row.len;
            Some(row)
        })
    }
}

/// A kernel's outputs, as `(first, (second, ()))`.
pub trait Outputs: Send + Sized {
    /// The outputs of the items before `middle`, and of the others.
    fn split_at(self, middle: usize) -> (Self, Self);
}

impl Outputs for () {
    fn split_at(self, _: usize) -> (Self, Self) {
        ((), ())
    }
}

impl<T: Send, Rest: Outputs> Outputs for (&mut [T], Rest) {
    fn split_at(self, middle: usize) -> (Self, Self) {
        let (own, rest) = (self.0.split_at_mut(middle), self.1.split_at(middle));
        ((own.0, rest.0), (own.1, rest.1))
    }
}

/// The elements of an input that is on the host.
pub fn slice<T: Pod>(input: &impl Input<T>) -> Result<&[T]> {
    bytemuck::try_cast_slice(input.on_host()?).map_err(misfit)
}

/// The elements of an output that is on the host.
pub fn slice_mut<T: Pod>(output: &mut impl Output<T>) -> Result<&mut [T]> {
    bytemuck::try_cast_slice_mut(output.on_host_mut()?).map_err(misfit)
}

/// The grid of an input that is on the host.
pub fn grid<T: Pod>(input: &impl Input<T>) -> Result<Grid<'_, T>> {
    let shape = Elements::layout(input).sides(size_of::<T>());
    let shape = shape.map_err(|reason| error!(InvalidInput, "the grid {reason}"))?;
    Grid::new(slice(input)?, shape)
}

fn misfit(cause: bytemuck::PodCastError) -> Error {
    error!(
        InvalidInput,
        "the elements do not fit the parameter: {cause}"
    )
}
