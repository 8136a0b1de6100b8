//! The kernels that a device is given, around the user's functions.
//!
//! # The order of a reduction
//!
//! It is the same on every device and on the host. A pass cuts its input into blocks of [`BLOCK`]. In a
//! block, lane `l` combines the identity with the items `l`, `l + LANES`, `l + 2 * LANES` and so on, and
//! the lanes' results are the next pass's input. The last [`LANES`] are combined from first to last.

use std::thread;

use super::constant::stored_element;
use super::number::Number;
use super::prune::{prune, weight};
use super::storage::{Place, Shape, Storage};
use super::value::{Kind, Value};
use super::{Flow, Lowering, Site, Stop};
use crate::error::{Result, error};
use crate::run::{Description, Parameter, Reduction, Role};
use crate::tree::{Fact, Printer, Unroll};
use crate::trusted::check::{Checked, MAX_PRIVATE_BYTES, check};
use crate::trusted::ir::{self, Access, Address, Element, Input, Op, Statement, Variable, walk};
use crate::trusted::scalar::{Scalar, USIZE};
use crate::types::{Layout, Type};

pub(crate) const LANES: usize = 32;
pub(crate) const BLOCK: usize = 128 * LANES;
/// The words of a launch's log. Each line has its printer's number, its item's, and its arguments.
pub(crate) const LOG_WORDS: usize = 1 << 17;

/// So many numbers of values are arguments of their own. Further values are passed in buffers.
const MAX_DIRECT_NUMBERS: usize = 64;
/// An output of up to so many bytes is worked on in private memory.
const MAX_COPIED_OUTPUT: usize = 256;
/// The heaviest step of a reduction that is unrolled.
const MAX_UNROLLED_WEIGHT: u64 = 64;
/// Lowering recurses as deep as the user's expressions and calls nest.
const STACK_BYTES: usize = 64 << 20;

/// The results of a pass over so many items.
pub(crate) fn partial_count(items: usize) -> usize {
    items.div_ceil(BLOCK) * LANES
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Stage {
    /// A kernel, or a reduction's first pass.
    Items,
    /// A later pass.
    Merge,
}

/// What a launch gives to a parameter of the typed form. An index is that of the user's argument.
pub(crate) enum Source {
    /// One word of a value.
    Word(usize, usize),
    /// A whole value, in elements of this layout.
    Whole(usize, Layout),
    Elements(usize),
    Constant(Vec<u8>),
    /// How many words have been logged.
    LogLen,
    Log,
    /// How many values a pass reduces.
    Count,
    /// How many lanes a later pass has: [`LANES`], or 1 to combine the last of them.
    Lanes,
    Partials,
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
}

pub(crate) fn lower(description: &Description, stage: Stage) -> Result<Lowered> {
    let run = || {
        let (mut lowering, mut kernel) = attempt(description, stage, false)?;
        if private_bytes(&kernel) > MAX_PRIVATE_BYTES {
            (lowering, kernel) = attempt(description, stage, true)?;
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
            if let Statement::Check(_, number @ 1..) = *statement {
                sites[usize::from(number - 1)] = all[usize::from(number - 1)];
            }
        });
        let (
            weight,
            Lowering {
                sources, printers, ..
            },
        ) = (lowering.weight.or_else(|| weight(&kernel.body)), lowering);
        Ok(Lowered {
            checked: check(kernel)?,
            sources,
            sites,
            printers,
            weight,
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
        .filter(|own| matches!(own, Variable::Array(..)));
    arrays.fold(0, |sum, own| {
        sum.saturating_add(own.len().saturating_mul(own.scalar().size()))
    })
}

fn attempt(
    description: &Description,
    stage: Stage,
    reuses_arrays: bool,
) -> Result<(Lowering, ir::Kernel)> {
    let mut lowering = Lowering {
        location: description.location,
        ..Lowering::default()
    };
    (lowering.arrays.are_reused, lowering.kernel.axes) = (reuses_arrays, description.axes());
    let outcome = match &description.reduction {
        None => lowering.kernel_for(description),
        Some(reduction) => lowering.pass(description, reduction, stage),
    };
    if let Err(Stop::Refused(error)) = outcome {
        return Err(error);
    }
    let mut kernel = std::mem::take(&mut lowering.kernel);
    prune(&mut kernel);
    Ok((lowering, kernel))
}

impl Lowering {
    fn number_parameter(&mut self, scalar: Scalar, source: Source) -> Number {
        let passed = if scalar == Scalar::Bool {
            Scalar::U8
        } else {
            scalar
        };
        let parameter = self.parameter(ir::Parameter::Number(passed), source);
        let number = self.input(passed, Input::Number(parameter));
        if scalar == Scalar::Bool {
            self.unequal(number, Number::of(passed, 0))
        } else {
            number
        }
    }

    /// Returns the parameter, and the storage of each element.
    fn memory(
        &mut self,
        access: Access,
        ty: &Type,
        source: Source,
    ) -> Flow<(usize, std::rc::Rc<Storage>)> {
        self.admit(ty)?;
        let parameter = self.parameter(ir::Parameter::Memory(access, ty.size().max(1)), source);
        Ok((parameter, Storage::in_memory(parameter, ty, 0)))
    }

    fn slice_parameter(&mut self, ty: &Type, source: Source) -> Flow<Value> {
        let (parameter, element) = self.memory(Access::Read, ty, source)?;
        let len = self.input(USIZE, Input::Len(parameter));
        Ok(Place::of(Storage::fixed(Shape::Elements(len, element)), true).into())
    }

    /// An argument that is the same for all items, or else the place of an item's own.
    fn argument(&mut self, index: usize, Parameter { role, ty, .. }: &Parameter) -> Flow<Value> {
        let source = Source::Elements(index);
        Ok(match *role {
            Role::Value => {
                let direct = self
                    .sources
                    .iter()
                    .filter(|own| matches!(own, Source::Word(..)))
                    .count();
                if ty.words() > 1 && direct.saturating_add(ty.words()) > MAX_DIRECT_NUMBERS {
                    return self
                        .whole_in_memory(ty, Source::Whole(index, stored_element(ty).layout()));
                }
                let mut words = 0..;
                self.assemble(ty, &mut |this, scalar| {
                    this.number_parameter(scalar, Source::Word(index, words.next().unwrap_or(0)))
                })?
            }
            Role::At(1) => self.input(USIZE, Input::Item).into(),
            Role::At(axes) => Value::list(Vec::from_iter((0..axes).map(|axis| {
                let coordinate = self.input(Scalar::U32, Input::Coordinate(axis));
                self.cast(coordinate, USIZE).into()
            }))),
            Role::Each => Place::of(self.memory(Access::Each, ty, source)?.1, true).into(),
            Role::Mut => Place::of(self.memory(Access::Own, ty, source)?.1, false).into(),
            Role::Slice => self.slice_parameter(ty, source)?.shared(),
            Role::Grid(axes) => {
                let (parameter, element) = self.memory(Access::Grid(axes), ty, source)?;
                let sides = (0..axes.min(3))
                    .map(|axis| self.input(Scalar::U32, Input::Side(parameter, axis)).into());
                Value::Record(Kind::Grid(parameter, element), sides.collect())
            }
            Role::Counters => Value::Record(
                Kind::Counters(self.memory(Access::Atomic, ty, source)?.0),
                [].into(),
            ),
        })
    }

    fn kernel_for(&mut self, description: &Description) -> Flow<()> {
        let (mut arguments, mut copies) = (Vec::new(), Vec::new());
        for (index, parameter) in description.parameters.iter().enumerate() {
            let mut argument = self.argument(index, parameter)?;
            if parameter.role == Role::Mut && parameter.ty.size() <= MAX_COPIED_OUTPUT {
                let copy = self.own(argument.clone())?;
                copies.push((std::mem::replace(&mut argument, copy.clone()), copy));
            }
            // A call drops the references that a parameter does not take.
            arguments.push(Value::Ref(argument.into(), parameter.role == Role::Mut));
        }
        self.call_described(description.item, arguments)?;
        copies
            .into_iter()
            .try_for_each(|(output, copy)| self.store(&output, copy))
    }

    /// Each item is a lane, and writes its result.
    fn pass(&mut self, description: &Description, reduction: &Reduction, stage: Stage) -> Flow<()> {
        let parameters = description
            .parameters
            .iter()
            .enumerate()
            .filter(|_| stage == Stage::Items);
        let inputs = parameters.map(|(index, parameter)| match parameter.role {
            Role::Each => self.slice_parameter(&parameter.ty, Source::Elements(index)),
            Role::At(_) => Ok(Value::Absent),
            _ => self.argument(index, parameter),
        });
        let inputs = inputs.collect::<Flow<Vec<_>>>()?;
        let (partials, lanes) = match stage {
            Stage::Items => (None, LANES.into()),
            Stage::Merge => (
                Some(self.slice_parameter(&reduction.ty, Source::Partials)?),
                self.number_parameter(USIZE, Source::Lanes),
            ),
        };
        let (count, item) = (
            self.number_parameter(USIZE, Source::Count),
            self.input(USIZE, Input::Item),
        );
        let (block, lane) = (
            self.op(Op::Div, &[item, lanes]),
            self.op(Op::Rem, &[item, lanes]),
        );
        let block = self.mul(block, BLOCK);
        let first = self.add(block, lane);
        let (left, round_up) = (self.excess(count, first), self.sub(lanes, 1_usize));
        let left = self.add(left, round_up);
        let steps = self.op(Op::Div, &[left, lanes]);
        let steps = self.min(steps, BLOCK / LANES);

        let identity = self.constant_of(&reduction.ty, &reduction.identity)?;
        let total = self.own(identity)?;
        let step = |this: &mut Self, step: Number| {
            let offset = this.mul(step, lanes);
            let index = this.add(first, offset);
            let value = match &partials {
                Some(partials) => this.element(partials, index)?,
                None => {
                    let arguments =
                        description
                            .parameters
                            .iter()
                            .zip(&inputs)
                            .map(|(parameter, input)| match parameter.role {
                                Role::Each => this.element(input, index).map(Value::shared),
                                Role::At(_) => Ok(index.into()),
                                _ => Ok(input.clone().shared()),
                            });
                    let arguments = arguments.collect::<Flow<_>>()?;
                    this.call_described(description.item, arguments)?
                }
            };
            let combined = this.call_described(reduction.combine, vec![total.clone(), value])?;
            this.store(&total, combined)
        };
        let (trial, _) = self.nested(|this| step(this, steps))?;
        self.weight = weight(&trial);
let is_light = self.weight.is_some_and(|weight| weight <= MAX_UNROLLED_WEIGHT);
        let is_whole = if is_light {
            self.equal(steps, BLOCK / LANES)
        } else {
            false.into()
        };
        let run = |this: &mut Self, steps, unroll| {
            this.repeat(steps, Unroll::By(unroll), &mut |this, index| {
                step(this, index)
            })
            .map(|()| Value::unit())
        };
        self.branch(
            is_whole,
            |this| run(this, (BLOCK / LANES).into(), 16),
            |this| run(this, steps, 1),
        )?;
        let result = Place::of(
            self.memory(Access::Own, &reduction.ty, Source::Results)?.1,
            false,
        );
        self.store_at(&result, total)
    }

    /// Adds a line to the log, while there is room.
    pub(super) fn print(&mut self, fact: Fact, arguments: Vec<Value>) -> Flow<Value> {
        let Fact::Printer(printer) = fact else {
            return self.unexpected("this macro");
        };
        let all = arguments
            .into_iter()
            .rfold(Value::unit(), |rest, first| Value::tuple([first, rest]));
        let mut words = vec![self.printers.len().into(), self.input(USIZE, Input::Item)];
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
        let so_far = self.atomic_add(len, 0_usize.into(), 0_u32.into());
        let has_room = self.at_most(so_far, LOG_WORDS as u32);
        self.when(has_room, |this| {
            let start = this.atomic_add(len, 0_usize.into(), (words.len() as u32).into());
            let start = this.cast(start, USIZE);
            for (offset, word) in words.into_iter().enumerate() {
                let word = if word.is_float() {
                    this.bits_of(word)
                } else {
                    word
                };
                let (index, word) = (this.add(start, offset), this.cast(word, Scalar::U64));
                let address = Address::Memory(
                    len - 1,
                    Element::At(index.operand.into()),
                    Number::from(0_usize).operand.into(),
                );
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
