//! The methods of grids, and of the memory that all items write.

use std::rc::Rc;

use super::number::Number;
use super::slice::OUT_OF_BOUNDS;
use super::storage::{Place, Storage};
use super::value::{Kind, Value};
use super::{Flow, Lowering, Stop};
use crate::scatter::WRITTEN_TWICE;
use crate::trusted::ir::{Address, AtomicOp, Element, Expr, Input, Op, Variable};
use crate::trusted::scalar::Scalar::{self, I32, U32};
use crate::trusted::scalar::USIZE;

/// A `usize` is a parameter of the typed form.
pub(super) enum View {
    /// With its elements. The record's fields are its sides.
    Grid(Rc<Storage>),
    Counters(usize),
    Atomics(Cells, Scalar),
    /// With the two words of its count.
    Append {
        list: usize,
        elements: Rc<Storage>,
        count: usize,
    },
    /// With a bit for each element that has been written, if that is checked.
    Scatter {
        list: usize,
        elements: Rc<Storage>,
        claims: Option<usize>,
    },
    Group,
}

#[derive(Clone, Copy)]
pub(super) enum Cells {
    Memory(usize),
    /// A variable, and its length.
    Group(usize, usize),
}

impl From<View> for Value {
    fn from(view: View) -> Self {
        Self::Record(Kind::View(view.into()), [].into())
    }
}

impl Cells {
    pub fn address(self, index: Number) -> Address {
        let [index, first] = [index, 0_usize.into()].map(|own| own.operand.into());
        match self {
            Self::Memory(parameter) => Address::Memory(parameter, Element::At(index), first),
            Self::Group(variable, _) => Address::Element(variable, index),
        }
    }
}

impl Lowering {
    pub fn view_method(&mut self, name: &str, view: &Value, arguments: &[Value]) -> Flow<Value> {
        let Some((Kind::View(view), sides)) = view.record() else {
            return Err(Stop::Absent);
        };
        let len = match *view {
            View::Grid(ref elements) => return self.grid_method(name, elements, sides, arguments),
            View::Group => return self.group_method(name, arguments),
            View::Atomics(Cells::Group(_, len), _) => len.into(),
            View::Counters(list)
            | View::Atomics(Cells::Memory(list), _)
            | View::Append { list, .. }
            | View::Scatter { list, .. } => self.input(USIZE, Input::Len(list)),
        };
        match (&*view, name, arguments) {
            (_, "len", []) => Ok(len.into()),
            (_, "is_empty", []) => Ok(self.is_zero(len).into()),
            (
                View::Append {
                    elements, count, ..
                },
                "push",
                [value],
            ) => self.once(|this| this.push(elements, Cells::Memory(*count), value)),
            (_, _, [index, rest @ ..]) => {
                let index = self.number(index.clone())?;
                let is_there = self.less(index, len);
                self.check(is_there, OUT_OF_BOUNDS)?;
                match (&*view, rest) {
                    (View::Atomics(cells, scalar), _) => {
                        self.atomic_method(name, *cells, *scalar, index, rest)
                    }
                    (View::Counters(list), _) => self
                        .atomic_method(name, Cells::Memory(*list), U32, index, rest)
                        .map(|_| Value::unit()),
                    (
                        View::Scatter {
                            elements, claims, ..
                        },
                        [value],
                    ) => self.once(|this| this.set(elements, *claims, index, value)),
                    _ => self.unexpected(format_args!("the method `{name}` of this")),
                }
            }
            _ => self.unexpected(format_args!("the method `{name}` of this")),
        }
    }

    pub fn atomic(
        &mut self,
        op: AtomicOp,
        cells: Cells,
        index: Number,
        operands: &[Number],
    ) -> Number {
        let scalar = operands.first().map_or(U32, |own| own.operand.scalar());
        self.define(
            scalar,
            Expr::Atomic(
                op,
                cells.address(index),
                operands.iter().map(|own| own.operand).collect(),
            ),
        )
    }

    /// A float is kept as its bits.
    fn atomic_method(
        &mut self,
        name: &str,
        cells: Cells,
        scalar: Scalar,
        index: Number,
        arguments: &[Value],
    ) -> Flow<Value> {
        let stored = if scalar.is_float() {
            scalar.unsigned()
        } else {
            scalar
        };
        let numbers = arguments
            .iter()
            .map(|own| self.number(own.clone()))
            .collect::<Flow<Vec<_>>>()?;
        let bits = Vec::from_iter(numbers.iter().map(|&own| {
            if own.is_float() {
                self.bits_of(own)
            } else {
                own
            }
        }));
        let (op, operands) = match name {
            "load" => (AtomicOp::Add, vec![Number::of(stored, 0)]),
            "add" => (AtomicOp::Add, bits),
            "swap" => (AtomicOp::Swap, bits),
            "compare_exchange" => (AtomicOp::CompareExchange, bits),
            "min" => (AtomicOp::Min, bits),
            "max" => (AtomicOp::Max, bits),
            "and" => (AtomicOp::And, bits),
            "or" => (AtomicOp::Or, bits),
            "xor" => (AtomicOp::Xor, bits),
            _ => return self.unexpected(format_args!("the method `{name}` of atomics")),
        };
        let earlier = match (name, cells, &numbers[..]) {
            ("load", Cells::Group(..), _) if self.is_uniform() => {
                self.define(stored, Expr::Load(cells.address(index))).into()
            }
            ("add", _, &[amount]) if scalar.is_float() => {
                self.once(|this| this.add_float(cells, index, amount))?
            }
            _ => self.once(|this| Ok(this.atomic(op, cells, index, &operands).into()))?,
        };
        let earlier = self.number(earlier)?;
        Ok(self.with_bits(earlier, scalar.into()).into())
    }

    /// The first try guesses 0, and so serves as the load. Returns the earlier bits.
    fn add_float(&mut self, cells: Cells, index: Number, amount: Number) -> Flow<Value> {
        let guess = self.own(amount.width().unsigned().of(0).into())?;
        self.exitable(|this, exit| {
            this.forever(&mut |this| {
                let expected = this.number(guess.clone())?;
                let value = this.with_bits(expected, amount.width());
                let sum = this.add(value, amount);
                let sum = this.bits_of(sum);
                let found = this.atomic(AtomicOp::CompareExchange, cells, index, &[expected, sum]);
                let is_done = this.equal(found, expected);
                this.when(is_done, |this| this.leave(exit, found.into()))?;
                this.store(&guess, found.into())
            })
        })
    }

    pub fn group_atomics(&mut self, scalar: Scalar, len: usize) -> Flow<Value> {
        let stored = if scalar.is_float() {
            scalar.unsigned()
        } else {
            scalar
        };
        let cells = Cells::Group(self.kernel.variables.len(), len);
        self.kernel
            .variables
            .push(Variable::Atomics(stored, len.max(1)));
        // They start as 0, but a loop makes them anew.
        if self.loops > 0 || !self.is_uniform() {
            self.share_out(len, &mut |this, index| {
                this.atomic(AtomicOp::Swap, cells, index, &[Number::of(stored, 0)]);
                Ok(())
            })?;
        }
        Ok(View::Atomics(cells, scalar).into())
    }

    /// The typed form drops a write past the end.
    fn push(&mut self, elements: &Rc<Storage>, count: Cells, value: &Value) -> Flow<Value> {
        let index = self.atomic(AtomicOp::Add, count, 0_usize.into(), &[1_u32.into()]);
        let carries = self.equal(index, u32::MAX);
        self.when(carries, |this| {
            this.atomic(AtomicOp::Add, count, 1_usize.into(), &[1_u32.into()]);
            Ok(())
        })?;
        let element = self.cast(index, USIZE);
        self.store_at(
            &Place {
                element,
                ..Place::of(elements.clone(), false)
            },
            value.clone(),
        )?;
        Ok(Value::unit())
    }

    fn set(
        &mut self,
        elements: &Rc<Storage>,
        claims: Option<usize>,
        element: Number,
        value: &Value,
    ) -> Flow<Value> {
        let is_first = claims.map_or(true.into(), |claims| {
            let (word, bit) = (self.shr(element, 5_u32), self.cast(element, U32));
            let bit = self.shl(1_u32.into(), bit);
            let earlier = self.atomic(AtomicOp::Or, Cells::Memory(claims), word, &[bit]);
            let taken = self.and(earlier, bit);
            self.is_zero(taken)
        });
        self.check(is_first, WRITTEN_TWICE)?;
        self.when(is_first, |this| {
            this.store_at(
                &Place {
                    element,
                    ..Place::of(elements.clone(), false)
                },
                value.clone(),
            )
        })?;
        Ok(Value::unit())
    }

    /// `index` stands for `grid[at]`.
    fn grid_method(
        &mut self,
        name: &str,
        elements: &Rc<Storage>,
        sides: Vec<Value>,
        arguments: &[Value],
    ) -> Flow<Value> {
        let sides = sides
            .into_iter()
            .map(|side| self.number(side))
            .collect::<Flow<Vec<_>>>()?;
        let (mut nearest, mut is_there) = (Vec::new(), true.into());
        for (axis, &side) in sides.iter().enumerate() {
            let numbers = arguments.iter().map(|own| {
                self.element(own, axis.into())
                    .and_then(|own| self.number(own))
            });
            let numbers = numbers.collect::<Flow<Vec<_>>>()?;
            let Some(at) = numbers.first() else {
                return Ok(Value::list(Vec::from_iter(
                    sides.iter().map(|&side| self.cast(side, USIZE).into()),
                )));
            };
            // No side is longer than `i32::MAX`, so cutting to a `u32` leads to the same element.
            let at = self.min(*at, u32::MAX as usize);
            let at = self.cast(at, U32);
            let is_below = self.less(at, side);
            is_there = self.and(is_there, is_below);
            nearest.push(
                numbers
                    .get(1)
                    .map_or(at, |&offset| self.moved_coordinate(at, offset))
                    .operand,
            );
        }
        let element = self.load(
            Place {
                nearest: Some(nearest.into()),
                ..Place::of(elements.clone(), true)
            }
            .into(),
        )?;
        match name {
            "get" => Ok(self.some_if(is_there, element)),
            "index" => self.check(is_there, OUT_OF_BOUNDS).map(|()| element),
            _ => Ok(element),
        }
    }

    /// `at + offset`, within a `u32`.
    fn moved_coordinate(&mut self, at: Number, offset: Number) -> Number {
        let is_back = self.less(offset, Number::of(I32, 0));
        let step = self.negate_if(is_back, offset);
        let step = self.cast(step, U32);
        let (back, room) = (
            self.excess(at, step),
            self.op(Op::Sub, &[u32::MAX.into(), step]),
        );
        // A coordinate of the launch and a step that goes forward are both below 2³¹.
        let start = if at.range.high <= i32::MAX.into() {
            at
        } else {
            self.min(at, room)
        };
        let forth = self.add(start, step);
        self.select(is_back, back, forth)
    }
}
