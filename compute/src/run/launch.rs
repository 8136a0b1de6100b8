//! The arguments of one launch: the caller's, their copies, and the library's own.

use dyncl::{Buffer, Queue};

use super::arguments::about;
use super::device::Call;
use super::series::Series;
use super::shape::{RowShape, rows, sides};
use super::{Argument, Role};
use crate::data::{Data, DataMut};
use crate::error::{Result, error};
use crate::lower::entry::{LOG_WORDS, Lowered, Source};
use crate::lower::stages::Stage;
use crate::trusted::launch::{Argument as Passed, Extent, Layout, Memory, MemoryMut};

/// A call's arguments, and for each what is at the device in its place or beside it.
pub(super) struct Moved<'a, 'd> {
    arguments: &'a mut [Argument<'d>],
    copies: Vec<Option<Buffer<u8>>>,
    /// See [`Source::Scratch`].
    pub scratch: Vec<Option<Buffer<u32>>>,
    /// Whether an output is a copy.
    pub must_return: bool,
}

/// What differs between the launches of one call. Each is for the [`Source`] of its name.
#[derive(Default)]
pub(super) struct Pass<'a> {
    pub first: u64,
    pub count: usize,
    pub lanes: usize,
    pub per_row: usize,
    pub partials: Option<&'a Buffer<u8>>,
    /// Without it, they go to the caller's last argument.
    pub results: Option<&'a mut Buffer<u8>>,
}

/// What a launch takes beside the user's data.
struct Extras<'a, 'p: 'a> {
    words: &'a [Vec<u64>],
    wholes: &'a [Buffer<u8>],
    constants: &'a [Buffer<u8>],
    log: Option<&'a mut Log>,
    pass: Pass<'p>,
}

impl Call<'_> {
    /// Builds first, so that nothing is moved for a kernel that cannot run.
    pub fn move_there<'a, 'd>(&self, arguments: &'a mut [Argument<'d>]) -> Result<Moved<'a, 'd>> {
        let prepared = &self.items.prepared;
        prepared.named(prepared.built(Stage::Items, self.queue, self.runner.cache.as_ref()))?;
        let (mut copies, mut scratch, mut must_return) = (Vec::new(), Vec::new(), false);
        for (parameter, argument) in prepared.description.parameters.iter().zip(&*arguments) {
            let prepare = |(data, lanes): (&dyn Data, usize)| {
                let is_there = data.resident(self.queue.context())?.is_some();
                let words = match parameter.role {
                    Role::Append => Some(2),
                    Role::Scatter { is_checked: true } => {
                        Some((data.element_count() / lanes).div_ceil(32))
                    }
                    _ => None,
                };
                let copy = (!is_there).then(|| data.upload(self.queue)).transpose()?;
                Ok((copy, words.map(|len| self.queue.zeros(len)).transpose()?))
            };
            let prepared = prepared.named(
                argument
                    .data()
                    .map(prepare)
                    .transpose()
                    .map_err(about(parameter)),
            );
            let (copy, words) = prepared?.unwrap_or_default();
            must_return |= copy.is_some() && matches!(argument, Argument::Output(..));
            copies.push(copy);
            scratch.push(words);
        }
        Ok(Moved {
            arguments,
            copies,
            scratch,
            must_return,
        })
    }

    /// Reads all before it changes any, so that an error leaves the caller's outputs as they were.
    pub fn bring_back(&self, moved: Moved<'_, '_>) -> Result<()> {
        let (mut fetched, prepared) = (Vec::new(), &self.items.prepared);
        for (argument, copy) in moved.arguments.iter_mut().zip(&moved.copies) {
            if let (Argument::Output(output, _), Some(copy)) = (argument, copy) {
                fetched.push((
                    prepared.named(output.fetch(self.queue, copy))?,
                    output,
                    copy,
                ));
            }
        }
        prepared.named(
            fetched
                .into_iter()
                .try_for_each(|(bytes, output, copy)| output.accept(self.queue, copy, &bytes)),
        )
    }

    pub fn launch(
        &self,
        stage: Stage,
        extent: Extent,
        moved: &mut Moved<'_, '_>,
        pass: Pass<'_>,
        series: &mut Series,
    ) -> Result<()> {
        let prepared = &self.items.prepared;
        let launch = || {
            let (lowered, built) = (
                prepared.lowered(stage)?,
                prepared.built(stage, self.queue, self.runner.cache.as_ref())?,
            );
            let words = Vec::from_iter(moved.arguments.iter().map(|own| {
                if let Argument::Value(value) = own {
                    value.words()
                } else {
                    Vec::new()
                }
            }));
            let wholes = self.wholes(lowered, &words)?;
            let mut log = (!lowered.printers.is_empty())
                .then(|| Log::new(self.queue))
                .transpose()?;
            let extras = Extras {
                words: &words,
                wholes: &wholes,
                constants: &built.constants,
                log: log.as_mut(),
                pass,
            };
            let mut passed = self.pass_on(lowered, moved, extras)?;
            if built
                .kernel
                .launch(extent, &mut passed, &mut series.faults)?
                .is_some()
            {
                series.launches.push((prepared.clone(), stage));
            }
            drop(passed);
            log.map_or(Ok(()), |log| log.print(lowered, self.queue))
        };
        prepared.named(launch())
    }

    /// A buffer for each value that is too large to be an argument.
    fn wholes(&self, lowered: &Lowered, words: &[Vec<u64>]) -> Result<Vec<Buffer<u8>>> {
        let wholes = lowered.sources.iter().filter_map(|source| {
            let (Source::Whole(index, layout), mut bytes) = (source, Vec::new()) else {
                return None;
            };
            words[*index]
                .chunks(layout.numbers.len().max(1))
                .for_each(|own| layout.write(own, &mut bytes));
            Some(self.queue.upload(&bytes))
        });
        wholes.collect()
    }

    fn pass_on<'a>(
        &self,
        lowered: &Lowered,
        moved: &'a mut Moved<'_, '_>,
        extras: Extras<'a, '_>,
    ) -> Result<Vec<Passed<'a>>> {
        let (
            Extras {
                words,
                wholes,
                constants,
                log,
                pass,
            },
            description,
        ) = (extras, &self.items.prepared.description);
        let mut given = Vec::with_capacity(words.len());
        for ((parameter, argument), copy) in description
            .parameters
            .iter()
            .zip(&mut *moved.arguments)
            .zip(&mut moved.copies)
        {
            let (mut layout, mut shape) = (Layout::Flat, None);
            match (parameter.role, argument.data()) {
                (Role::Grid(axes), Some((data, lanes))) => {
                    layout = Layout::Grid(sides(data, lanes, axes)?)
                }
                (Role::Row | Role::RowMut, Some((data, lanes))) => {
                    let RowShape { len, pitch, .. } =
                        *shape.insert(rows(data, lanes, description.axes())?);
                    // A map finds its row in all the elements.
                    layout = if description.is_kernel() {
                        Layout::Rows { len, pitch }
                    } else {
                        layout
                    };
                }
                _ => {}
            }
            let passed = match argument {
                Argument::Input(data, _) => {
                    let memory = copy
                        .as_ref()
                        .map(|own| own as &dyn Memory)
                        .or(Data::resident(*data, self.queue.context())?);
                    memory.map(|memory| Passed::Read(parameter.name, memory, layout))
                }
                Argument::Output(data, _) => {
                    let memory = copy
                        .as_mut()
                        .map(|own| own as &mut dyn MemoryMut)
                        .or(DataMut::resident_mut(*data));
                    memory.map(|memory| Passed::Write(parameter.name, memory, layout))
                }
                _ => None,
            };
            given.push((passed, shape));
        }
        let (read, write) = (
            |own: &'a Buffer<u8>| Passed::Read("", own, Layout::Flat),
            |own: &'a mut dyn MemoryMut| Passed::Write("", own, Layout::Flat),
        );
        let (mut wholes, mut constants, mut results) =
            (wholes.iter(), constants.iter(), pass.results);
        let (mut log_len, mut log_words) = log.map(|log| (&mut log.len, &mut log.words)).unzip();
        // The sources have these in the order of the arguments.
        let (mut scratch, number) = (moved.scratch.iter_mut().flatten(), |own: usize| {
            Passed::Number(own as u64)
        });
        let passed = lowered.sources.iter().map(|source| match *source {
            Source::Word(index, word) => words[index].get(word).copied().map(Passed::Number),
            Source::Whole(..) => wholes.next().map(read),
            Source::Elements(index) => given[index].0.take(),
            Source::Scratch => scratch.next().map(|own| write(own)),
            Source::RowLen(index) => given[index].1.map(|own| number(own.len)),
            Source::Pitch(index) => given[index].1.map(|own| number(own.pitch)),
            Source::First => Some(Passed::Number(pass.first)),
            Source::Side(axis) => Some(number(self.items.extent.0[axis])),
            Source::Constant(_) => constants.next().map(read),
            Source::LogLen => log_len.take().map(|own| write(own)),
            Source::Log => log_words.take().map(|own| write(own)),
            Source::Count => Some(number(pass.count)),
            Source::Lanes => Some(number(pass.lanes)),
            Source::PerRow => Some(number(pass.per_row)),
            Source::Partials => pass.partials.map(read),
            Source::Results => results
                .take()
                .map(|own| write(own))
                .or_else(|| given.last_mut()?.0.take()),
        });
        passed
            .collect::<Option<_>>()
            .ok_or_else(|| error!(InvalidInput, "the arguments do not fit the parameters"))
    }
}

/// What the items of one launch have printed.
struct Log {
    len: Buffer<u32>,
    words: Buffer<u64>,
}

impl Log {
    fn new(queue: &Queue) -> Result<Self> {
        Ok(Self {
            len: queue.zeros(1)?,
            words: queue.zeros(LOG_WORDS)?,
        })
    }

    /// Makes the kernel's own calls of `println!`, item by item.
    fn print(self, lowered: &Lowered, queue: &Queue) -> Result<()> {
        let len = queue.download(&self.len)?[0] as usize;
        let (words, mut lines) = (
            queue.download(self.words.slice(..len.min(LOG_WORDS))?)?,
            Vec::new(),
        );
        let mut rest = &words[..];
        while let [printer, item, after @ ..] = rest
            && let Some(printer) = lowered.printers.get(*printer as usize)
            && let Some((arguments, later)) = after.split_at_checked(printer.ty.words())
        {
            lines.push((item, printer, arguments));
            rest = later;
        }
        lines.sort_by_key(|line| line.0);
        lines
            .into_iter()
            .for_each(|(_, printer, arguments)| (printer.print)(&mut arguments.iter()));
        match len <= LOG_WORDS {
            true => Ok(()),
            false => Err(error!(
                Unsupported,
                "it has printed more than the {LOG_WORDS} numbers that a launch can hold; print for fewer items"
            )),
        }
    }
}
