//! The arguments of one launch: the caller's, their copies, and the library's own.

use dyncl::{Buffer, Queue};
use smallvec::SmallVec;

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

/// A call's arguments, and what is at the device in place of some or beside them, by their indices.
pub(super) struct Moved<'a, 'd> {
    arguments: &'a mut [Argument<'d>],
    copies: Vec<(usize, Buffer<u8>)>,
    /// See [`Source::Scratch`].
    pub scratch: Vec<(usize, Buffer<u32>)>,
    /// The words of the values, and where those of each argument start.
    words: (Vec<u64>, SmallVec<[usize; 8]>),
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
        let mut moved = Moved {
            arguments: &mut [],
            copies: Vec::new(),
            scratch: Vec::new(),
            words: Default::default(),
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
                    if data.resident(self.queue.context())?.is_none() {
                        moved.copies.push((index, data.upload(self.queue)?));
                        moved.must_return |= matches!(argument, Argument::Output(..));
                    }
                    let words = match parameter.role {
                        Role::Append => 2,
                        Role::Scatter { is_checked: true } => {
                            (data.element_count() / lanes).div_ceil(32)
                        }
                        _ => return Ok(()),
                    };
                    self.queue
                        .zeros(words)
                        .map(|own| moved.scratch.push((index, own)))
                };
                prepared.named(prepare().map_err(about(parameter)))?;
            }
        }
        moved.arguments = arguments;
        Ok(moved)
    }

    /// Reads all before it changes any, so that an error leaves the caller's outputs as they were.
    pub fn bring_back(&self, moved: &mut Moved<'_, '_>) -> Result<()> {
        let (mut fetched, prepared) = (Vec::new(), &self.items.prepared);
        for (index, copy) in &moved.copies {
            if let Argument::Output(output, _) = &moved.arguments[*index] {
                fetched.push((
                    prepared.named(output.fetch(self.queue, copy))?,
                    *index,
                    copy,
                ));
            }
        }
        for (bytes, index, copy) in fetched {
            if let Argument::Output(output, _) = &mut moved.arguments[index] {
                prepared.named(output.accept(self.queue, copy, &bytes))?;
            }
        }
        Ok(())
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
            let wholes = self.wholes(lowered, moved)?;
            let mut log = (!lowered.printers.is_empty())
                .then(|| Log::new(self.queue))
                .transpose()?;
            let extras = Extras {
                wholes: &wholes,
                constants: &built.constants,
                log: log.as_mut(),
                pass,
            };
            let mut passed = SmallVec::new();
            self.pass_on(lowered, moved, extras, &mut passed)?;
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
    fn wholes(&self, lowered: &Lowered, moved: &Moved<'_, '_>) -> Result<Vec<Buffer<u8>>> {
        let (mut wholes, (words, starts)) = (Vec::new(), &moved.words);
        for source in &lowered.sources {
            if let Source::Whole(index, layout) = source {
                let (end, mut bytes) = (
                    starts.get(index + 1).copied().unwrap_or(words.len()),
                    Vec::new(),
                );
                words[starts[*index]..end]
                    .chunks(layout.numbers.len().max(1))
                    .for_each(|own| layout.write(own, &mut bytes));
                wholes.push(self.queue.upload(&bytes)?);
            }
        }
        Ok(wholes)
    }

    fn pass_on<'a>(
        &self,
        lowered: &Lowered,
        moved: &'a mut Moved<'_, '_>,
        extras: Extras<'a, '_>,
        passed: &mut SmallVec<[Passed<'a>; 8]>,
    ) -> Result<()> {
        let (
            Extras {
                wholes,
                constants,
                log,
                pass,
            },
            description,
        ) = (extras, &self.items.prepared.description);
        let (mut given, mut copies) = (
            SmallVec::<[_; 8]>::new(),
            moved.copies.iter_mut().peekable(),
        );
        for (index, (parameter, argument)) in description
            .parameters
            .iter()
            .zip(&mut *moved.arguments)
            .enumerate()
        {
            let copy = copies.next_if(|own| own.0 == index).map(|own| &mut own.1);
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
                        .map(|own| own as &dyn Memory)
                        .or(Data::resident(*data, self.queue.context())?);
                    memory.map(|memory| Passed::Read(parameter.name, memory, layout))
                }
                Argument::Output(data, _) => {
                    let memory = copy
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
        let (mut scratch, number) = (
            moved.scratch.iter_mut().map(|own| &mut own.1),
            |own: usize| Passed::Number(own as u64),
        );
        for source in &lowered.sources {
            let argument = match *source {
                Source::Word(index, word) => moved
                    .words
                    .0
                    .get(moved.words.1[index] + word)
                    .copied()
                    .map(Passed::Number),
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
            };
            passed.push(
                argument.ok_or_else(|| {
                    error!(InvalidInput, "the arguments do not fit the parameters")
                })?,
            );
        }
        Ok(())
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
