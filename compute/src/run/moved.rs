//! Moving a call's arguments to a device, and its results back.

use std::ops::Range;

use dyncl::Buffer;
use smallvec::SmallVec;

use super::arguments::about;
use super::device::AtDevice;
use super::shape::{RowShape, rows};
use super::{Argument, Parameter, Role};
use crate::data::{Data, DataMut};
use crate::error::{Result, error};
use crate::lower::stages::Stage;
use crate::transfer::{Returning, bring_back};
use crate::trusted::launch::{Memory, MemoryMut};

/// What is at the device in place of an argument.
pub(super) struct Copied {
    pub index: usize,
    /// The argument's element that it starts with.
    pub start: usize,
    pub buffer: Buffer<u8>,
}

/// A call's arguments, and what is at the device in place of some or beside them.
pub(super) struct Moved<'a, 'd> {
    pub arguments: &'a mut [Argument<'d>],
    /// In the order of the arguments.
    pub copies: Vec<Copied>,
    /// With the arguments' indices. See [`Source::Scratch`](crate::lower::entry::Source::Scratch).
    pub scratch: Vec<(usize, Buffer<u32>)>,
    /// The words of the values, and where those of each argument start.
    pub words: (Vec<u64>, SmallVec<[usize; 8]>),
    /// Whether an output is a copy.
    pub must_return: bool,
}

impl AtDevice<'_> {
    /// Builds first, so that nothing is moved for a kernel that cannot run. Of per-item arguments it moves the
    /// part of `items`. `lens` are those of the lists so far.
    pub fn move_there<'a, 'd>(
        &self,
        arguments: &'a mut [Argument<'d>],
        items: &Range<u64>,
        lens: &[usize],
    ) -> Result<Moved<'a, 'd>> {
        let (prepared, queue, mut lens) = (&self.items.prepared, &self.on.queue, lens.iter());
        prepared.named(prepared.built(Stage::Items, queue, self.runner.cache()))?;
        let mut moved = Moved {
            arguments: &mut [],
            copies: Vec::new(),
            scratch: Vec::new(),
            words: (Vec::with_capacity(8), SmallVec::new()),
            must_return: false,
        };
        for (index, (parameter, argument)) in prepared
            .description
            .parameters
            .iter()
            .zip(&*arguments)
            .enumerate()
        {
            moved.words.1.push(moved.words.0.len());
            if let Argument::Value(value) = argument {
                value.add_words(&mut moved.words.0);
            } else if let Some((data, lanes)) = argument.data() {
                let mut prepare = || {
                    if data.resident(queue.context())?.is_none() {
                        moved.copies.push(self.copy(
                            index,
                            parameter,
                            (data, lanes),
                            items,
                            false,
                        )?);
                        moved.must_return |= matches!(argument, Argument::Output(..));
                    }
                    let words = match parameter.role {
                        Role::Append => {
                            let len = lens.next().map_or(0, |&own| own as u64);
                            self.on.pool()?.upload(&[len as u32, (len >> 32) as u32])?
                        }
                        Role::Scatter { is_checked: true } => self
                            .on
                            .pool()?
                            .zeros((data.element_count() / lanes).div_ceil(32))?,
                        _ => return Ok(()),
                    };
                    moved.scratch.push((index, words));
                    Ok(())
                };
                prepared.named(prepare().map_err(about(parameter)))?;
            }
        }
        moved.arguments = arguments;
        Ok(moved)
    }

    /// Replaces the copies of the per-item arguments by those for other items. Returns the earlier ones.
    pub fn move_items(&self, moved: &mut Moved<'_, '_>, items: &Range<u64>) -> Result<Vec<Copied>> {
        let (prepared, mut earlier) = (&self.items.prepared, Vec::new());
        for own in &mut moved.copies {
            let parameter = &prepared.description.parameters[own.index];
            if let Some(data) = moved.arguments[own.index]
                .data()
                .filter(|_| parameter.role.has_items())
            {
                let next = prepared.named(
                    self.copy(own.index, parameter, data, items, true)
                        .map_err(about(parameter)),
                )?;
                earlier.push(std::mem::replace(own, next));
            }
        }
        Ok(earlier)
    }

    fn copy(
        &self,
        index: usize,
        parameter: &Parameter,
        (data, lanes): (&dyn Data, usize),
        items: &Range<u64>,
        is_ahead: bool,
    ) -> Result<Copied> {
        let (first, end) = (items.start as usize, items.end as usize);
        let elements = match parameter.role {
            role if role.is_result() => {
                let most = if self.items.prepared.description.is_by_row() {
                    usize::MAX
                } else {
                    self.items.len()
                };
                let bytes = (data.element_count() / lanes)
                    .min(most)
                    .saturating_mul(parameter.ty.size().max(1));
                return Ok(Copied {
                    index,
                    start: 0,
                    buffer: self.on.pool()?.zeros(bytes)?,
                });
            }
            role if !role.has_items() || *items == self.items.all() => 0..data.element_count(),
            Role::Row | Role::RowMut => {
                let RowShape { len, pitch, .. } =
                    rows(data, lanes, self.items.prepared.description.axes())?;
                first * pitch * lanes..((end - 1) * pitch + len) * lanes
            }
            _ => first * lanes..end * lanes,
        };
        Ok(Copied {
            index,
            start: elements.start,
            buffer: data.upload(self.on.destination(is_ahead)?, elements)?,
        })
    }

    /// With `kept`, only so many values of each output count.
    pub fn bring_back(&self, moved: &mut Moved<'_, '_>, kept: Option<usize>) -> Result<()> {
        if self.items.is_sample {
            return self.on.queue.finish();
        } else if !moved.must_return {
            return Ok(());
        }
        let (prepared, mut all) = (
            &self.items.prepared,
            returning(moved.arguments, &moved.copies),
        );
        if let Some(kept) = kept {
            for (index, own) in &mut all {
                own.len = own
                    .len
                    .min(kept * prepared.description.parameters[*index].ty.size().max(1));
            }
        }
        prepared.named(bring_back(
            self.on,
            all.into_iter().map(|own| own.1).collect(),
        ))
    }
}

/// The copies of outputs, with the indices of their arguments.
pub(super) fn returning<'a>(
    arguments: &'a mut [Argument<'_>],
    copies: &'a [Copied],
) -> Vec<(usize, Returning<'a>)> {
    let outputs = arguments
        .iter_mut()
        .enumerate()
        .filter_map(|(index, argument)| {
            let (Argument::Output(data, _), Some(Copied { start, buffer, .. })) =
                (argument, copies.iter().find(|own| own.index == index))
            else {
                return None;
            };
            Some((
                index,
                Returning {
                    data: &mut **data,
                    start: *start,
                    copy: buffer,
                    len: buffer.len(),
                },
            ))
        });
    outputs.collect()
}

/// What a launch is given for an argument.
pub(super) enum Given<'a> {
    Read(&'a dyn Memory),
    Written(&'a mut dyn MemoryMut),
    Other,
}

pub(super) fn given<'a>(
    argument: &'a mut Argument<'_>,
    copy: Option<&'a mut Copied>,
    queue: &dyncl::Queue,
) -> Result<Given<'a>> {
    let lost = || error!(InvalidInput, "the arguments do not fit the parameters");
    Ok(match (argument, copy) {
        (Argument::Input(..), Some(copy)) => Given::Read(&copy.buffer),
        (Argument::Output(..), Some(copy)) => Given::Written(&mut copy.buffer),
        (Argument::Input(data, _), None) => {
            Given::Read(Data::resident(*data, queue.context())?.ok_or_else(lost)?)
        }
        (Argument::Output(data, _), None) => {
            Given::Written(DataMut::resident_mut(*data).ok_or_else(lost)?)
        }
        _ => Given::Other,
    })
}

impl Moved<'_, '_> {
    pub fn all_given(&mut self, queue: &dyncl::Queue) -> Result<Vec<Given<'_>>> {
        let mut copies = self.copies.iter_mut().peekable();
        let all = self.arguments.iter_mut().enumerate();
        all.map(|(index, argument)| {
            given(argument, copies.next_if(|own| own.index == index), queue)
        })
        .collect()
    }
}
