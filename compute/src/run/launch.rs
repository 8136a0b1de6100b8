//! The arguments of one launch: the caller's, their copies, and the library's own.

use dyncl::{Buffer, Queue};
use smallvec::SmallVec;

use super::device::AtDevice;
use super::moved::{Given, Moved, given};
use super::series::Series;
use super::shape::layout;
use crate::error::{Result, error};
use crate::lower::entry::{LOG_WORDS, Lowered, Source};
use crate::lower::stages::Stage;
use crate::trusted::launch::{Argument as Passed, Extent, Layout, MemoryMut};

/// What differs between the launches of one call. Each is for the [`Source`] of its name.
#[derive(Default)]
pub(super) struct Pass<'a> {
    pub first: u64,
    pub origin: [usize; 3],
    pub skipped: usize,
    pub count: usize,
    pub lanes: usize,
    pub per_row: usize,
    pub partials: Option<&'a Buffer<u8>>,
    pub starts: Option<&'a Buffer<u8>>,
    pub masks: Option<&'a Buffer<u8>>,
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

impl AtDevice<'_> {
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
                prepared.built(stage, &self.on.queue, self.runner.cache())?,
            );
            let wholes = self.wholes(lowered, moved)?;
            let mut log = (!lowered.printers.is_empty())
                .then(|| Log::new(&self.on.queue))
                .transpose()?;
            let extras = Extras {
                wholes: &wholes,
                constants: &built.constants,
                log: log.as_mut(),
                pass,
            };
            let mut passed = SmallVec::new();
            self.pass_on(lowered, moved, extras, &mut passed)?;
            series.launch((prepared, stage), &built.kernel, extent, &mut passed)?;
            drop(passed);
            log.map_or(Ok(()), |log| log.print(lowered, &self.on.queue))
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
                wholes.push(self.on.queue.upload(&bytes)?);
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
        let (mut all, mut copies) = (
            SmallVec::<[_; 8]>::new(),
            moved.copies.iter_mut().peekable(),
        );
        for (index, (parameter, argument)) in description
            .parameters
            .iter()
            .zip(&mut *moved.arguments)
            .enumerate()
        {
            let copy = copies.next_if(|own| own.index == index);
            let (layout, shape) = match layout(description, parameter, argument)? {
                // A map finds its row in all the elements.
                Layout::Rows { len, pitch } if !description.is_kernel() => {
                    (Layout::Flat, Some((len, pitch)))
                }
                layout => (layout, None),
            };
            let passed = match given(argument, copy, &self.on.queue)? {
                Given::Read(memory) => Some(Passed::Read(parameter.name, memory, layout)),
                Given::Written(memory) => Some(Passed::Write(parameter.name, memory, layout)),
                Given::Other => None,
            };
            all.push((passed, shape));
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
                Source::Elements(index) => all[index].0.take(),
                Source::Scratch => scratch.next().map(|own| write(own)),
                Source::RowLen(index) => all[index].1.map(|(len, _)| number(len)),
                Source::Pitch(index) => all[index].1.map(|(_, pitch)| number(pitch)),
                Source::First => Some(Passed::Number(pass.first)),
                Source::Origin(axis) => Some(number(pass.origin[axis])),
                Source::Skipped => Some(number(pass.skipped)),
                Source::Side(axis) => Some(number(self.items.extent.0[axis])),
                Source::Constant(_) => constants.next().map(read),
                Source::LogLen => log_len.take().map(|own| write(own)),
                Source::Log => log_words.take().map(|own| write(own)),
                Source::Count => Some(number(pass.count)),
                Source::Lanes => Some(number(pass.lanes)),
                Source::PerRow => Some(number(pass.per_row)),
                Source::Partials => pass.partials.map(read),
                Source::Starts => pass.starts.map(read),
                Source::Masks => pass.masks.map(read),
                Source::Results => results
                    .take()
                    .map(|own| write(own))
                    .or_else(|| all.last_mut()?.0.take()),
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
