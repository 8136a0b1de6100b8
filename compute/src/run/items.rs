//! The items of a call, and the parts that they can be cut into.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use super::{Argument, Batch, Form, Prepared, Role, Runner, arguments};
use crate::auto::Units;
use crate::error::{Error, ErrorKind, Result, error};
use crate::host::Piece;
use crate::lower::reduce::BLOCK;
use crate::trusted::launch::Extent;

/// A range runs in pieces of so many indices at most, which any device and any `usize` can count.
pub(crate) const MAX_PIECE: usize = 1 << 30;

/// The items of a call, whose arguments have been checked.
#[derive(Clone)]
pub struct Items {
    pub(crate) prepared: Arc<Prepared>,
    /// For a range, it counts for nothing.
    pub(crate) extent: Extent,
    pub(crate) range: Option<Range<u64>>,
    /// The indices of those that are to run now.
    pub(crate) part: Range<u64>,
    /// Whether they are only timed. What they write must not matter if the call then fails.
    pub(crate) is_sample: bool,
    /// The name of each list, and its room.
    pub(crate) lists: Vec<(&'static str, usize)>,
    pub(crate) batch: Option<Arc<Batch>>,
}

impl Items {
    pub(super) fn new(
        runner: &Runner,
        prepared: Arc<Prepared>,
        arguments: &[Argument<'_>],
    ) -> Result<Self> {
        runner.batch.as_deref().map_or(Ok(()), Batch::failure)?;
        let extent = prepared.named(arguments::check(
            &prepared.description,
            arguments,
            runner.device().is_none(),
        ))?;
        let range = arguments::range(arguments);
        let part = range.clone().unwrap_or(0..extent.count() as u64);
        let mut lists = Vec::new();
        for (parameter, argument) in prepared.description.parameters.iter().zip(arguments) {
            let room = || {
                argument
                    .data()
                    .map_or(0, |(data, lanes)| data.element_count() / lanes)
            };
            match parameter.role {
                // A device finds a list's element by a `u32`.
                Role::Append => lists.push((parameter.name, room().min(u32::MAX as usize))),
                Role::Kept | Role::Indices => lists.push((parameter.name, room())),
                _ => {}
            }
            let most = || u64::MAX >> (64 - 8 * parameter.ty.size().clamp(1, 8));
            if parameter.role == Role::Indices
                && part.end.saturating_sub(1) > most()
                && !part.is_empty()
            {
                return prepared.named(Err(error!(
                    InvalidInput,
                    "the elements of `{}` are too narrow for the index {}",
                    parameter.name,
                    part.end - 1
                )));
            }
        }
        if matches!(prepared.description.form, Form::Filter)
            && part.end - part.start > isize::MAX as u64
        {
            return prepared.named(Err(error!(
                InvalidInput,
                "its range has more than {} indices",
                isize::MAX
            )));
        }
        Ok(Self {
            prepared,
            extent,
            range,
            part,
            is_sample: false,
            lists,
            batch: runner.batch.clone(),
        })
    }

    /// The indices of the whole call.
    pub(crate) fn all(&self) -> Range<u64> {
        self.range.clone().unwrap_or(0..self.extent.count() as u64)
    }

    /// How many are to run now. It is exact wherever they have data.
    pub(crate) fn len(&self) -> usize {
        usize::try_from(self.part.end - self.part.start).unwrap_or(usize::MAX)
    }

    pub(super) fn narrowed(&self, part: Range<u64>) -> Self {
        Self {
            part,
            ..self.clone()
        }
    }

    /// One for each launch.
    pub(crate) fn pieces(&self) -> impl Iterator<Item = Piece> {
        let Range { start, end } = self.part;
        let of_range = (start..if self.range.is_some() { end } else { start })
            .step_by(MAX_PIECE)
            .map(move |base| {
                let len = (end - base).min(MAX_PIECE as u64) as usize;
                Piece {
                    items: 0..len,
                    extent: Extent::flat(len),
                    base,
                }
            });
        let whole = || Piece {
            items: start as usize..end as usize,
            extent: self.extent,
            base: 0,
        };
        of_range.chain(self.range.is_none().then(whole))
    }

    /// A part of the items is a multiple of so many, unless it is the last.
    pub(super) fn unit(&self) -> u64 {
        let description = &self.prepared.description;
        let finds_two_writes =
            |own: &super::Parameter| own.role == Role::Scatter { is_checked: true };
        match description.form {
            Form::Kernel if description.parameters.iter().any(finds_two_writes) => u64::MAX,
            Form::Kernel if self.range.is_none() => {
                let ((axis, stride), [rows, columns]) = (
                    self.extent.outer_axis(),
                    description.group().unwrap_or([1, 1]),
                );
                stride.saturating_mul([1, rows, columns][axis]) as u64
            }
            Form::Kernel | Form::Search => 1,
            _ if description.is_by_row() => self.extent.0[2] as u64,
            _ => BLOCK as u64,
        }
    }

    pub(super) fn units(&self) -> Units {
        let (cut, description) = (self.unit(), &self.prepared.description);
        // The host's threads share out single items of a kernel, but whole groups and blocks.
        let is_fine = description.is_kernel() && description.group().is_none();
        Units {
            cut,
            thread: if is_fine { 1 } else { cut },
        }
    }

    /// Refuses the lengths that the lists would have at the end of the call, unless they have room.
    pub fn require_room(&self, lens: &[usize]) -> Result<()> {
        let mut lists = self
            .lists
            .iter()
            .zip(lens)
            .filter(|_| self.part.end == self.all().end);
        self.prepared.named(
            lists.try_for_each(|(&(name, room), &len)| require_room(name, room, len, "appended")),
        )
    }

    /// The same for what a filter or a reduction by key keeps.
    pub(crate) fn require_room_to_keep(&self, len: usize) -> Result<()> {
        self.prepared.named(
            self.lists
                .iter()
                .try_for_each(|&(name, room)| require_room(name, room, len, "kept")),
        )
    }

    /// How many elements all of its outputs have room for, or its items if those are fewer.
    pub(crate) fn room_to_keep(&self) -> usize {
        self.lists
            .iter()
            .fold(self.len(), |least, own| least.min(own.1))
    }

    /// Has a failed check end the batch.
    pub(crate) fn reported<R>(&self, result: Result<R>) -> Result<R> {
        if let (Some(batch), Err(error)) = (&self.batch, &result)
            && error.kind() == ErrorKind::FailedCheck
        {
            batch.fail(error);
        }
        result
    }
}

pub(crate) fn require_room(name: &str, room: usize, needed: usize, how: &str) -> Result<()> {
    match needed <= room {
        true => Ok(()),
        false => Err(Error::__new(
            ErrorKind::ListFull { needed },
            format_args!("`{name}` has room for {room} values, and {needed} were {how}"),
            None,
        )),
    }
}

impl Extent {
    /// The first axis that has several items, and how many items one step along it passes.
    fn outer_axis(self) -> (usize, usize) {
        let axis = self.0.iter().position(|&side| side > 1).unwrap_or(2);
        (axis, self.0[axis + 1..].iter().product::<usize>().max(1))
    }
}

impl Piece {
    /// The sides of a kernel's launch for these items, and the first one's place along each axis.
    pub(super) fn window(&self) -> (Extent, [usize; 3]) {
        let (mut extent, mut origin) = (self.extent, [0; 3]);
        if self.items.len() != extent.count() {
            let (axis, stride) = extent.outer_axis();
            (extent.0[axis], origin[axis]) = (self.items.len() / stride, self.items.start / stride);
        }
        (extent, origin)
    }

    /// The index that its first item has for the kernel.
    pub(super) fn first_index(&self) -> u64 {
        self.base + self.items.start as u64
    }
}

impl fmt::Debug for Items {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Items")
            .field("part", &self.part)
            .finish_non_exhaustive()
    }
}
