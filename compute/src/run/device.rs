//! One call at a device: moving its arguments there, its launches, and bringing the results back.

use std::mem;
use std::sync::Arc;

use dyncl::{Buffer, Queue};

use super::arguments::{about, sides};
use super::series::Series;
use super::{Argument, Prepared, Role, Runner};
use crate::error::{Result, error};
use crate::lower::entry::{BLOCK, LANES, LOG_WORDS, Lowered, Source, Stage, partial_count};
use crate::trusted::launch::{Argument as Passed, Extent, Memory, MemoryMut};

pub(super) struct Call<'a> {
    pub runner: &'a Runner,
    pub queue: &'a Queue,
    pub prepared: &'a Arc<Prepared>,
    pub extent: Extent,
}

/// What a pass of a reduction takes beside the user's arguments.
#[derive(Default)]
struct Pass<'a> {
    count: usize,
    lanes: usize,
    partials: Option<&'a Buffer<u8>>,
    results: Option<&'a mut Buffer<u8>>,
}

/// For each argument that is not at the device, its copy there.
type Copies = Vec<Option<Buffer<u8>>>;

impl Call<'_> {
    pub fn kernel(&self, arguments: &mut [Argument<'_>]) -> Result<()> {
        let mut copies = self.prepared.named(self.copies(arguments))?;
        let is_written = |(argument, copy): &(&mut Argument<'_>, &Option<_>)| {
            copy.is_some() && matches!(argument, Argument::Output(..))
        };
        let must_return = arguments
            .iter_mut()
            .zip(&copies)
            .any(|pair| is_written(&pair));
        self.runner.in_series(|series, is_batch| {
            self.launch(
                Stage::Items,
                self.extent,
                (arguments, &mut copies),
                Pass::default(),
                series,
            )?;
            if is_batch && !must_return && !series.faults.is_full() {
                Ok(())
            } else {
                series.settle(self.queue)
            }
        })?;
        if must_return {
            self.prepared.named(self.bring_back(arguments, &copies))
        } else {
            Ok(())
        }
    }

    /// Makes passes until their results are few. Returns those, and whether they are the one result.
    ///
    /// The host combines the last of them sooner, but only where that cannot panic.
    pub fn reduction(&self, arguments: &mut [Argument<'_>]) -> Result<(Vec<u8>, bool)> {
        let mut copies = self.prepared.named(self.copies(arguments))?;
        let merge = self.prepared.named(self.prepared.lowered(Stage::Merge))?;
        let enough = if merge.sites.iter().any(Option::is_some) {
            1
        } else {
            BLOCK
        };
        let size = self
            .prepared
            .description
            .reduction
            .as_ref()
            .map_or(1, |own| own.ty.size().max(1));
        self.runner.in_series(|series, _| {
            let [mut results, mut earlier] = mem::take(&mut series.partials);
            let (mut count, mut stage) = (self.extent.count(), Stage::Items);
            loop {
                let (lanes, len) = if stage == Stage::Merge && count <= LANES {
                    (1, 1)
                } else {
                    (LANES, partial_count(count))
                };
                let bytes = len.saturating_mul(size);
                let room = results.take().filter(|own| own.len() >= bytes);
                let written = results.insert(
                    self.prepared
                        .named(room.map_or_else(|| self.queue.zeros(bytes), Ok))?,
                );
                let pass = Pass {
                    count,
                    lanes,
                    partials: earlier.as_ref(),
                    results: Some(written),
                };
                self.launch(
                    stage,
                    Extent::flat(len),
                    (arguments, &mut copies),
                    pass,
                    series,
                )?;
                if len <= enough {
                    let values = written
                        .slice(..bytes)
                        .and_then(|all| self.queue.download(all));
                    series.partials = [results, earlier];
                    series.settle(self.queue)?;
                    return Ok((self.prepared.named(values)?, len == 1));
                }
                (count, stage) = (len, Stage::Merge);
                mem::swap(&mut results, &mut earlier);
            }
        })
    }

    /// Builds first, so that nothing is moved for a kernel that cannot run.
    fn copies(&self, arguments: &[Argument<'_>]) -> Result<Copies> {
        self.prepared
            .built(Stage::Items, self.queue, self.runner.cache.as_ref())?;
        let copies = self
            .prepared
            .description
            .parameters
            .iter()
            .zip(arguments)
            .map(|(parameter, argument)| match argument.data() {
                Some((data, _))
                    if data
                        .resident(self.queue.context())
                        .map_err(about(parameter))?
                        .is_none() =>
                {
                    data.upload(self.queue).map(Some).map_err(about(parameter))
                }
                _ => Ok(None),
            });
        copies.collect()
    }

    /// Reads all before it changes any, so that an error leaves the caller's outputs as they were.
    fn bring_back(&self, arguments: &mut [Argument<'_>], copies: &Copies) -> Result<()> {
        let mut fetched = Vec::new();
        for (argument, copy) in arguments.iter_mut().zip(copies) {
            if let (Argument::Output(output, _), Some(copy)) = (argument, copy) {
                fetched.push((output.fetch(self.queue, copy)?, output, copy));
            }
        }
        fetched
            .into_iter()
            .try_for_each(|(bytes, output, copy)| output.accept(self.queue, copy, &bytes))
    }

    fn launch(
        &self,
        stage: Stage,
        extent: Extent,
        given: (&mut [Argument<'_>], &mut Copies),
        pass: Pass<'_>,
        series: &mut Series,
    ) -> Result<()> {
        let launch = || {
            let (lowered, built) = (
                self.prepared.lowered(stage)?,
                self.prepared
                    .built(stage, self.queue, self.runner.cache.as_ref())?,
            );
            let words = Vec::from_iter(given.0.iter().map(|own| {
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
            let mut passed = self.pass_on(lowered, given, extras)?;
            if built
                .kernel
                .launch(extent, &mut passed, &mut series.faults)?
                .is_some()
            {
                series.launches.push((self.prepared.clone(), stage));
            }
            drop(passed);
            log.map_or(Ok(()), |log| log.print(lowered, self.queue))
        };
        self.prepared.named(launch())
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
        (arguments, copies): (&'a mut [Argument<'_>], &'a mut Copies),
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
            flat,
        ) = (extras, Extent::flat(1));
        let mut given = Vec::new();
        for ((parameter, argument), copy) in self
            .prepared
            .description
            .parameters
            .iter()
            .zip(arguments)
            .zip(copies)
        {
            given.push(match argument {
                Argument::Input(data, lanes) => {
                    let sides = if let Role::Grid(axes) = parameter.role {
                        sides(*data, *lanes, axes)?
                    } else {
                        flat
                    };
                    let memory = copy
                        .as_ref()
                        .map(|own| own as &dyn Memory)
                        .or(data.resident(self.queue.context())?);
                    memory.map(|memory| Passed::Read(parameter.name, memory, sides))
                }
                Argument::Output(data, _) => {
                    let memory = copy
                        .as_mut()
                        .map(|own| own as &mut dyn MemoryMut)
                        .or(data.resident_mut());
                    memory.map(|memory| Passed::Write(parameter.name, memory))
                }
                Argument::Index | Argument::Value(_) => None,
            });
        }
        let (read, write) = (
            |own: &'a Buffer<u8>| Passed::Read("", own, flat),
            |own: &'a mut dyn MemoryMut| Passed::Write("", own),
        );
        let (mut wholes, mut constants, mut results) =
            (wholes.iter(), constants.iter(), pass.results);
        let (mut log_len, mut log_words) = log.map(|log| (&mut log.len, &mut log.words)).unzip();
        let passed = lowered.sources.iter().map(|source| match *source {
            Source::Word(index, word) => words[index].get(word).copied().map(Passed::Number),
            Source::Whole(..) => wholes.next().map(read),
            Source::Elements(index) => given[index].take(),
            Source::Constant(_) => constants.next().map(read),
            Source::LogLen => log_len.take().map(|own| write(own)),
            Source::Log => log_words.take().map(|own| write(own)),
            Source::Count => Some(Passed::Number(pass.count as u64)),
            Source::Lanes => Some(Passed::Number(pass.lanes as u64)),
            Source::Partials => pass.partials.map(read),
            Source::Results => results.take().map(|own| write(own)),
        });
        passed
            .collect::<Option<_>>()
            .ok_or_else(|| error!(InvalidInput, "the arguments do not fit the parameters"))
    }
}

/// What a launch takes beside the user's data.
struct Extras<'a, 'p: 'a> {
    words: &'a [Vec<u64>],
    wholes: &'a [Buffer<u8>],
    constants: &'a [Buffer<u8>],
    log: Option<&'a mut Log>,
    pass: Pass<'p>,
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
