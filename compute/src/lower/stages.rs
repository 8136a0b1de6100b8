//! The code around the user's functions: their arguments, and the body of a kernel, a group or a search.

use super::entry::Source;
use super::number::Number;
use super::storage::{Place, Shape, Storage};
use super::value::{Kind, Slice, Value};
use super::view::{Cells, View};
use super::{Flow, Lowering};
use crate::run::{Description, Parameter, Role};
use crate::trusted::ir::{self, Access, AtomicOp, Input, Lanes, Op};
use crate::trusted::scalar::Scalar::{self, Bool, U8, U32, U64};
use crate::trusted::scalar::{Interval, USIZE};
use crate::types::Type;

/// So many numbers of values are arguments of their own. Further values are passed in buffers.
const MAX_DIRECT_NUMBERS: usize = 64;
/// An output of up to so many bytes is worked on in private memory.
const MAX_COPIED_OUTPUT: usize = 256;

/// No side of items in several dimensions is longer.
const SIDE: Interval = Interval::new(0, i32::MAX as i128);

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Stage {
    /// A kernel, a search, a filter's test, or the first pass of a reduction or a scan.
    Items,
    /// A later pass, over the results of the one before.
    Merge,
    /// The last pass of a scan, which gives each item what comes before it.
    Spread,
    /// The same for the results of a pass.
    SpreadMerged,
}

/// An argument of a function that is called for any item, not only for the work-item's own.
pub(super) enum Mapped {
    Same(Value),
    Elements(Value),
    /// With their length and their pitch.
    Rows(Value, Number, Number),
    /// With the index of item 0.
    Index(Number),
    /// With that index too, and the sides of all axes but the first.
    Coordinates(Number, Vec<Number>),
}

impl Lowering {
    /// An argument that is the same for all items, or else the place of an item's own.
    fn argument(&mut self, index: usize, Parameter { role, ty, .. }: &Parameter) -> Flow<Value> {
        let source = Source::Elements(index);
        let counts = |this: &mut Self| {
            this.parameter(ir::Parameter::Memory(Access::Atomic, 4), Source::Scratch)
        };
        Ok(match *role {
            Role::Value => {
                let direct = self
                    .sources
                    .iter()
                    .filter(|own| matches!(own, Source::Word(..)))
                    .count();
                if ty.words() > 1 && direct.saturating_add(ty.words()) > MAX_DIRECT_NUMBERS {
                    return self.whole_in_memory(
                        ty,
                        Source::Whole(index, super::constant::stored_element(ty).layout()),
                    );
                }
                let mut words = 0..;
                self.assemble(ty, &mut |this, scalar| {
                    this.number_parameter(scalar, Source::Word(index, words.next().unwrap_or(0)))
                })?
            }
            Role::At(1) => self.input(USIZE, Input::Item).into(),
            Role::At(axes) => Value::list(Vec::from_iter((0..axes.min(4)).map(|axis| {
                let mut coordinate = self.input(U32, Input::Coordinate(axis));
                if self.style.is_in_pieces {
                    let first =
                        self.side_parameter(Source::Origin((axis + 3).saturating_sub(axes).min(2)));
                    coordinate = self.add(first, coordinate).within(SIDE);
                }
                self.cast(coordinate, USIZE).into()
            }))),
            Role::Each => Place::of(self.memory(Access::Each, ty, source)?.1, true).into(),
            Role::Mut => Place::of(self.memory(Access::Own, ty, source)?.1, false).into(),
            Role::Slice => self.slice_parameter(Access::Read, ty, source)?.shared(),
            Role::Row => self.slice_parameter(Access::EachRow, ty, source)?,
            Role::RowMut => self.slice_parameter(Access::OwnRow, ty, source)?,
            Role::Grid(axes) => {
                let (parameter, elements) = self.memory(Access::Grid(axes), ty, source)?;
                let sides = (0..axes.min(3))
                    .map(|axis| self.input(U32, Input::Side(parameter, axis)).into());
                Value::Record(Kind::View(View::Grid(elements).into()), sides.collect())
            }
            Role::Counters => View::Counters(self.memory(Access::Counted, ty, source)?.0).into(),
            Role::Atomics => {
                let Type::Number(scalar) = *ty else {
                    return self.unexpected("atomics that are no numbers");
                };
                View::Atomics(
                    Cells::Memory(self.memory(Access::Atomic, ty, source)?.0),
                    scalar,
                )
                .into()
            }
            Role::Append => {
                let (list, elements) = self.memory(Access::Scatter, ty, source)?;
                View::Append {
                    list,
                    elements,
                    count: counts(self),
                }
                .into()
            }
            Role::Scatter { is_checked } => {
                let (list, elements) = self.memory(Access::Scatter, ty, source)?;
                View::Scatter {
                    list,
                    elements,
                    claims: is_checked.then(|| counts(self)),
                }
                .into()
            }
            Role::Group(_) => View::Group.into(),
            Role::Results | Role::Keys | Role::Kept | Role::Indices => Value::Absent,
        })
    }

    /// The index of a launch's item 0, in the type of the `#[at]` parameter.
    fn first_index(&mut self, description: &Description, ty: &Type) -> Number {
        let scalar = if matches!(ty, Type::Number(U64)) {
            U64
        } else {
            USIZE
        };
        match description.is_bare() || self.style.is_in_pieces {
            true => self.number_parameter(scalar, Source::First),
            false => Number::of(scalar, 0),
        }
    }

    fn side_parameter(&mut self, source: Source) -> Number {
        self.number_parameter(U32, source).within(SIDE)
    }

    fn index_from(&mut self, first: Number, item: Number) -> Value {
        let item = self.cast(item, first.width());
        self.add(first, item).into()
    }

    pub fn kernel_for(&mut self, description: &Description) -> Flow<()> {
        let (mut arguments, mut copies) = (Vec::new(), Vec::new());
        if self.style.is_in_pieces && self.is_uniform() {
            self.piece = Some([1, 2].map(|axis| {
                [Source::Origin(axis), Source::Side(axis)].map(|own| self.side_parameter(own))
            }));
        }
        for (index, parameter) in description.parameters.iter().enumerate() {
            let mut argument = self.argument(index, parameter)?;
            let (role, memory) = (parameter.role, argument.clone());
            if self.is_uniform() && matches!(role, Role::Each | Role::Mut) {
                let lanes = self.new_variable();
                self.fill_lanes(&lanes, Lanes::All, |this, _| {
                    this.constant_of(&parameter.ty, &parameter.outside)
                })?;
                self.fill_lanes(&lanes, Lanes::Inside, |_, _| Ok(memory.clone()))?;
                argument = Place {
                    is_frozen: role == Role::Each,
                    ..lanes
                }
                .into();
                copies.extend((role == Role::Mut).then(|| (memory, argument.clone())));
            } else if role == Role::Mut && parameter.ty.size() <= MAX_COPIED_OUTPUT {
                argument = self.own(argument)?;
                copies.push((memory, argument.clone()));
            } else if role == Role::At(1) {
                let (first, item) = (
                    self.first_index(description, &parameter.ty),
                    self.number(argument)?,
                );
                argument = self.index_from(first, item);
            }
            // A call drops the references that a parameter does not take.
            arguments.push(Value::Ref(
                argument.into(),
                matches!(role, Role::Mut | Role::RowMut),
            ));
        }
        self.call_described(description.item, arguments)?;
        copies
            .into_iter()
            .try_for_each(|(output, copy)| match self.is_uniform() {
                true => self.phase(Lanes::Inside, |this, _| {
                    this.slot(&copy, None)
                        .and_then(|own| this.store(&output, own))
                }),
                false => self.store(&output, copy),
            })
    }

    pub fn mapped_arguments(&mut self, description: &Description) -> Flow<Vec<Mapped>> {
        let parameters = description
            .parameters
            .iter()
            .enumerate()
            .filter(|(_, own)| own.role != Role::Keys && !own.role.is_result());
        let mapped = parameters.map(|(index, parameter)| {
            let all = |this: &mut Self| {
                this.slice_parameter(Access::Read, &parameter.ty, Source::Elements(index))
            };
            Ok(match parameter.role {
                Role::Each => Mapped::Elements(all(self)?),
                Role::Row => Mapped::Rows(
                    all(self)?,
                    self.number_parameter(USIZE, Source::RowLen(index)),
                    self.number_parameter(USIZE, Source::Pitch(index)),
                ),
                Role::At(1) => Mapped::Index(self.first_index(description, &parameter.ty)),
                Role::At(axes) => Mapped::Coordinates(
                    match self.style.is_in_pieces {
                        true => self.number_parameter(U32, Source::First),
                        false => 0_u32.into(),
                    },
                    (4 - axes.clamp(1, 3)..3)
                        .map(|axis| self.number_parameter(U32, Source::Side(axis)))
                        .collect(),
                ),
                _ => Mapped::Same(self.argument(index, parameter)?),
            })
        });
        mapped.collect()
    }

    /// Calls the map of a reduction, or the test of a search.
    pub fn call_for(
        &mut self,
        description: &Description,
        arguments: &[Mapped],
        item: Number,
    ) -> Flow<Value> {
        let arguments = arguments.iter().map(|argument| {
            Ok(match argument {
                Mapped::Same(value) => value.clone().shared(),
                Mapped::Elements(all) => self.element(all, item)?.shared(),
                Mapped::Rows(all, len, pitch) => Value::from(Slice {
                    of: all.clone(),
                    start: self.mul(item, *pitch),
                    len: *len,
                })
                .shared(),
                Mapped::Index(first) => self.index_from(*first, item),
                Mapped::Coordinates(first, sides) => {
                    let item = self.cast(item, U32);
                    let (mut rest, mut all) = (self.add(*first, item), Vec::new());
                    for &side in sides.iter().rev() {
                        all.push(self.op(Op::Rem, &[rest, side]));
                        rest = self.op(Op::Div, &[rest, side]);
                    }
                    all.push(rest);
                    let all = all.into_iter().rev().map(|own| own.within(SIDE));
                    Value::list(Vec::from_iter(all.map(|own| self.cast(own, USIZE).into())))
                }
            })
        });
        let arguments = arguments.collect::<Flow<_>>()?;
        self.call_described(description.item, arguments)
    }

    /// An item that matches raises a word to the complement of its index, so 0 is left if none does.
    pub fn search(&mut self, description: &Description) -> Flow<()> {
        let (arguments, own) = (
            self.mapped_arguments(description)?,
            self.input(USIZE, Input::Item),
        );
        let skipped = if description.is_bare() {
            0_usize.into()
        } else {
            self.number_parameter(USIZE, Source::Skipped)
        };
        let found = self.parameter(ir::Parameter::Memory(Access::Atomic, 4), Source::Scratch);
        let item = self.add(skipped, own);
        let matches = self
            .call_for(description, &arguments, item)
            .and_then(|own| self.number(own))?;
        self.when(matches, |this| {
            let index = this.cast(own, U32);
            let complement = this.not(index);
            this.atomic(
                AtomicOp::Max,
                Cells::Memory(found),
                0_usize.into(),
                &[complement],
            );
            Ok(())
        })
    }

    /// Returns the parameter, and the storage of each element.
    pub fn memory(
        &mut self,
        access: Access,
        ty: &Type,
        source: Source,
    ) -> Flow<(usize, std::rc::Rc<Storage>)> {
        self.admit(ty)?;
        let parameter = self.parameter(ir::Parameter::Memory(access, ty.size().max(1)), source);
        Ok((parameter, Storage::in_memory(parameter, ty, 0)))
    }

    pub fn slice_parameter(&mut self, access: Access, ty: &Type, source: Source) -> Flow<Value> {
        let (parameter, element) = self.memory(access, ty, source)?;
        let all = Shape::Elements(self.input(USIZE, Input::Len(parameter)), element);
        Ok(Place::of(Storage::fixed(all), !access.writes()).into())
    }

    pub fn number_parameter(&mut self, scalar: Scalar, source: Source) -> Number {
        let passed = if scalar == Bool { U8 } else { scalar };
        let parameter = self.parameter(ir::Parameter::Number(passed), source);
        let number = self.input(passed, Input::Number(parameter));
        if scalar == Bool {
            self.unequal(number, Number::of(passed, 0))
        } else {
            number
        }
    }
}
