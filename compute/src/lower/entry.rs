//! Lowering one kernel, and what its launches need to know of the result.

use std::thread;

use super::group::pad_slots;
use super::number::Number;
use super::prune::{prune, weight};
use super::reduce::LANES;
use super::stages::Stage;
use super::value::Value;
use super::view::Cells;
use super::{Flow, Lowering, Site, Stop};
use crate::error::{Result, error};
use crate::run::{Description, Form};
use crate::tree::{Fact, Printer};
use crate::trusted::check::{Checked, MAX_PRIVATE_BYTES, check};
use crate::trusted::ir::{self, Access, AtomicOp, Input, Statement, Variable, walk};
use crate::trusted::launch::Extent;
use crate::trusted::scalar::{Scalar, USIZE};
use crate::types::{Layout, Type};

/// The words of a launch's log. Each line has its printer's number, its item's, and its arguments.
pub(crate) const LOG_WORDS: usize = 1 << 17;

/// Lowering recurses as deep as the user's expressions and calls nest.
const STACK_BYTES: usize = 64 << 20;

/// How the typed form depends on where it runs.
#[derive(Clone, Copy, Default)]
pub(crate) struct Style {
    /// Whether a launch may have only some of a call's items, and only their part of the per-item data.
    pub is_in_pieces: bool,
    /// The local memory that a group of [`TILE_LANES`](super::tiles::TILE_LANES) may use, or 0 for no groups.
    pub local_bytes: usize,
    /// Whether the device is a CPU whose compiler makes vector code of loops.
    pub is_cpu: bool,
}

/// What a launch gives to a parameter of the typed form. An index is that of the user's argument.
pub(crate) enum Source {
    /// One word of a value.
    Word(usize, usize),
    /// A whole value, in elements of this layout.
    Whole(usize, Layout),
    Elements(usize),
    /// Zeroed words, for the next list's count or scatter's claims, or else for a search's result.
    Scratch,
    RowLen(usize),
    Pitch(usize),
    /// The index of the launch's first item.
    First,
    /// The same along one of the three axes.
    Origin(usize),
    /// How many of the items in memory a search passes over.
    Skipped,
    /// The call's items along one of the three axes.
    Side(usize),
    Constant(Vec<u8>),
    /// How many words have been logged.
    LogLen,
    Log,
    /// How many values a pass reduces, in each row if that has a result.
    Count,
    /// How many lanes a block has. It is 1 where the last values are combined.
    Lanes,
    /// The results of each row.
    PerRow,
    Partials,
    /// What comes before each tile of a scan.
    Starts,
    /// Which items are the last of their key.
    Masks,
    Results,
}

pub(crate) struct Lowered {
    pub checked: Checked,
    pub sources: Vec<Source>,
    /// That of the number 1 is first. One that has been optimised away is `None`.
    pub sites: Vec<Option<Site>>,
    pub printers: Vec<Printer>,
    /// The operations of one item, or of one value that is reduced, if they are bounded.
    pub weight: Option<u64>,
    takes_blocks: bool,
}

impl Lowered {
    /// The work-items of a reduction's pass that has so many results.
    pub fn extent_of_pass(&self, results: usize) -> Extent {
        Extent::flat(if self.takes_blocks {
            results / LANES
        } else {
            results
        })
    }
}

pub(crate) fn lower(description: &Description, stage: Stage, style: Style) -> Result<Lowered> {
    let run = || {
        let (mut lowering, mut kernel) = attempt(description, stage, style, false)?;
        if private_bytes(&kernel) > MAX_PRIVATE_BYTES {
            (lowering, kernel) = attempt(description, stage, style, true)?;
        }
        let (bytes, (file, line)) = (private_bytes(&kernel), lowering.arrays.growth);
        if bytes > MAX_PRIVATE_BYTES {
            return Err(error!(
                Unsupported,
                "an item's arrays take {bytes} bytes at once at {file}:{line}, and the limit is {MAX_PRIVATE_BYTES}; pass large ones as slices"
            ));
        }
        let (mut all, mut sites) = (
            vec![None; lowering.sites.len()],
            vec![None; lowering.sites.len()],
        );
        lowering
            .sites
            .iter()
            .for_each(|(site, number)| all[number - 1] = Some(*site));
        walk(&kernel.body, &mut |statement| {
            if let Statement::Check(_, site @ 1..) = *statement {
                let index = usize::from(super::flip_site(site)) - 1;
                sites[index] = all[index];
            }
        });
        let (
            weight,
            Lowering {
                sources,
                printers,
                takes_blocks,
                ..
            },
        ) = (lowering.weight.or_else(|| weight(&kernel.body)), lowering);
        Ok(Lowered {
            checked: check(kernel)?,
            sources,
            sites,
            printers,
            weight,
            takes_blocks,
        })
    };
    thread::scope(|scope| {
        let thread = thread::Builder::new()
            .stack_size(STACK_BYTES)
            .spawn_scoped(scope, run);
        let thread = thread.map_err(|cause| {
            error!(
                System,
                "no thread could be started to translate it: {cause}"
            )
        })?;
        thread
            .join()
            .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

fn private_bytes(kernel: &ir::Kernel) -> usize {
    let arrays = kernel
        .variables
        .iter()
        .filter(|own| matches!(own, Variable::Array(..) | Variable::Slots { .. }));
    arrays.fold(0, |sum, own| {
        sum.saturating_add(own.len().saturating_mul(own.scalar().size()))
    })
}

fn attempt(
    description: &Description,
    stage: Stage,
    style: Style,
    reuses_arrays: bool,
) -> Result<(Lowering, ir::Kernel)> {
    let mut lowering = Lowering {
        location: description.location,
        style,
        ..Lowering::default()
    };
    (lowering.arrays.are_reused, lowering.kernel.axes) = (reuses_arrays, description.axes());
    lowering.kernel.group = description.group();
    if !description.is_kernel() {
        lowering.kernel.axes = 1;
    }
    let outcome = match &description.form {
        Form::Kernel => lowering.kernel_for(description),
        Form::Search => lowering.search(description),
        Form::Filter => lowering.marks(description),
        Form::Reduction(reduction) => lowering.reduction(description, reduction, stage),
        Form::Scan(reduction, scan) => lowering.scan(description, reduction, *scan, stage),
    };
    if let Err(Stop::Refused(error)) = lowering.ends(outcome) {
        return Err(error);
    }
    let mut kernel = std::mem::take(&mut lowering.kernel);
    prune(&mut kernel);
    pad_slots(&mut kernel);
    Ok((lowering, kernel))
}

impl Lowering {
    /// Adds a line to the log, while there is room.
    pub(super) fn print(&mut self, fact: Fact, arguments: Vec<Value>) -> Flow<Value> {
        let Fact::Printer(printer) = fact else {
            return self.unexpected("this macro");
        };
        let all = arguments
            .into_iter()
            .rfold(Value::unit(), |rest, first| Value::tuple([first, rest]));
        let mut words = vec![
            self.printers.len().into(),
            self.lane
                .map_or_else(|| self.input(USIZE, Input::Item), |own| own.item),
        ];
        self.numbers_of(&printer.ty, all, &mut words)?;
        self.printers.push(printer);
        let len = self
            .sources
            .iter()
            .position(|own| matches!(own, Source::LogLen))
            .unwrap_or_else(|| {
                self.parameter(ir::Parameter::Memory(Access::Scatter, 8), Source::Log);
                self.parameter(ir::Parameter::Memory(Access::Atomic, 4), Source::LogLen)
            });
        // The length stops growing, so that it cannot wrap around.
        let so_far = self.atomic(
            AtomicOp::Add,
            Cells::Memory(len),
            0_usize.into(),
            &[0_u32.into()],
        );
        let has_room = self.at_most(so_far, LOG_WORDS as u32);
        self.when(has_room, |this| {
            let start = this.atomic(
                AtomicOp::Add,
                Cells::Memory(len),
                0_usize.into(),
                &[(words.len() as u32).into()],
            );
            let start = this.cast(start, USIZE);
            for (offset, word) in words.into_iter().enumerate() {
                let word = if word.is_float() {
                    this.bits_of(word)
                } else {
                    word
                };
                let (index, word) = (this.add(start, offset), this.cast(word, Scalar::U64));
                let address = Cells::Memory(len - 1).address(index);
                this.emit(Statement::Store(address, word.operand));
            }
            Ok(())
        })?;
        Ok(Value::unit())
    }

    /// Appends one for each word of the type.
    fn numbers_of(&mut self, ty: &Type, value: Value, numbers: &mut Vec<Number>) -> Flow<()> {
        let value = self.peel(value)?;
        match (ty, value.record()) {
            _ if value.is_absent() => numbers.resize(numbers.len() + ty.words(), 0_u32.into()),
            (Type::Array(element, len, _), _) => {
                (0..*len).try_for_each(|index| {
                    self.descend(|this| {
                        this.element(&value, index.into())
                            .and_then(|own| this.numbers_of(element, own, numbers))
                    })
                })?;
            }
            (Type::Record(_, types), Some((_, fields))) => types
                .iter()
                .zip(fields)
                .try_for_each(|(ty, field)| self.numbers_of(ty, field, numbers))?,
            _ => {
                let number = self.number(value)?;
                numbers.extend(
                    <[_; 2]>::from(super::wide::halves(number))
                        .into_iter()
                        .take(ty.words()),
                );
            }
        }
        Ok(())
    }
}
