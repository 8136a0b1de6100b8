//! Work-groups: their phases, and the values that have a slot for each lane.

use std::collections::HashSet;

use super::number::Number;
use super::storage::{Place, Shape};
use super::value::Value;
use super::{Flow, Lowering, Stop};
use crate::group::Lane;
use crate::trusted::ir::{
    Address, Expr, Input, Kernel, Lanes, Op, Operand, Statement, Variable, walk,
};
use crate::trusted::scalar::Scalar::U32;
use crate::trusted::scalar::{Interval, USIZE};
use crate::value::Value as _;

/// The lane that runs a phase.
#[derive(Clone, Copy)]
pub(super) struct Running {
    pub y: Number,
    pub x: Number,
    /// In its group.
    pub index: Number,
    /// Among the launch's items.
    pub item: Number,
    /// Its row, its column, and whether those are an item's.
    place: [Number; 3],
}

impl Value {
    pub fn is_lanes(&self) -> bool {
        self.has_shape(|own| matches!(own, Shape::Lanes(_)), |_| false)
    }
}

impl Lowering {
    pub fn group(&self) -> [usize; 2] {
        self.kernel.group.unwrap_or([1, 1])
    }

    /// Whether this point is the same for a whole group.
    pub fn is_uniform(&self) -> bool {
        self.kernel.group.is_some() && self.lane.is_none()
    }

    pub fn phase(
        &mut self,
        lanes: Lanes,
        inside: impl FnOnce(&mut Self, Running) -> Flow<()>,
    ) -> Flow<()> {
        if !self.is_uniform() {
            return self
                .refuse("a lane cannot start a phase of its group; do this between the closures");
        }
        let (body, _) = self.nested(|this| {
            let lane = this.running();
            this.lane = Some(lane);
            let result = inside(this, lane);
            this.lane = None;
            result
        })?;
        self.emit(Statement::Phase(lanes, body));
        Ok(())
    }

    /// The group's first item along an axis, and the items of the whole call.
    fn origin_and_items(&mut self, axis: usize) -> [Number; 2] {
        let origin = self.input(U32, Input::Origin(axis));
        match self.piece.map(|own| own[axis]) {
            Some([first, items]) => [self.add(first, origin), items],
            None => [origin, self.input(U32, Input::Items(axis))],
        }
    }

    fn running(&mut self) -> Running {
        let [[y, origin_y, rows], [x, origin_x, columns]] = [0, 1].map(|axis| {
            let [origin, items] = self.origin_and_items(axis);
            [self.input(U32, Input::Lane(axis)), origin, items]
        });
        let (row, column) = (self.add(origin_y, y), self.add(origin_x, x));
        let is_inside = [(row, rows), (column, columns)].map(|(at, side)| self.less(at, side));
        let [index, item] = [
            (y, (self.group()[1] as u32).into(), x),
            (row, columns, column),
        ]
        .map(|(row, columns, column)| {
            let start = self.mul(row, columns);
            self.add(start, column)
        });
        let [y, x, index, item, row, column] =
            [y, x, index, item, row, column].map(|own| self.cast(own, USIZE));
        Running {
            y,
            x,
            index,
            item,
            place: [row, column, self.and(is_inside[0], is_inside[1])],
        }
    }

    fn lane_value(
        &mut self,
        Running {
            y,
            x,
            index,
            place: [row, column, is_inside],
            ..
        }: Running,
    ) -> Flow<Value> {
        let mut fields = [y, x, index, row, column, is_inside].into_iter();
        self.assemble(&Lane::ty(), &mut |_, _| fields.next().unwrap_or(is_inside))
    }

    /// The slot of the lane with this index, or the running lane's own.
    pub fn slot(&mut self, lanes: &Value, lane: Option<Number>) -> Flow<Value> {
        match self.peel(lanes.clone())? {
            Value::Choice(which, choices) => Ok(Value::Choice(
                which,
                choices
                    .iter()
                    .map(|own| self.slot(own, lane))
                    .collect::<Flow<_>>()?,
            )),
            Value::Place(place) => match &*place.storage.shape.borrow() {
                Shape::Lanes(slots) => Ok(Place {
                    element: lane.unwrap_or(0_usize.into()),
                    is_foreign: lane.is_some(),
                    ..place.part(slots)
                }
                .into()),
                _ => Ok(Value::Absent),
            },
            _ => Ok(Value::Absent),
        }
    }

    /// `lanes[index]`, for a `usize`, a `[y, x]` or a `Lane`.
    pub fn index_lanes(&mut self, lanes: &Value, index: &Value) -> Flow<Value> {
        let [rows, columns] = self.group();
        let pair = match index.record() {
            Some((_, fields)) => Some(fields),
            None if index.is_sequence() => Some(vec![
                self.element(index, 0_usize.into())?,
                self.element(index, 1_usize.into())?,
            ]),
            None => None,
        };
        let (index, is_own, is_there) = match pair.as_deref() {
            Some([y, x, ..]) => {
                let (y, x) = (self.number(y.clone())?, self.number(x.clone())?);
                let are_there = [(y, rows), (x, columns)].map(|(at, side)| self.less(at, side));
                let start = self.mul(y, columns);
                let is_own = self
                    .lane
                    .is_some_and(|own| (own.y.operand, own.x.operand) == (y.operand, x.operand));
                (
                    self.add(start, x),
                    is_own,
                    self.and(are_there[0], are_there[1]),
                )
            }
            _ => {
                let index = self.number(index.clone())?;
                (
                    index,
                    self.lane
                        .is_some_and(|own| own.index.operand == index.operand),
                    self.less(index, rows * columns),
                )
            }
        };
        self.check(is_there, super::slice::OUT_OF_BOUNDS)?;
        self.slot(lanes, (!is_own).then_some(index))
    }

    /// Has each lane put what `make` returns in its slot of `place`.
    pub fn fill_lanes(
        &mut self,
        place: &Place,
        lanes: Lanes,
        make: impl FnOnce(&mut Self, Running) -> Flow<Value>,
    ) -> Flow<()> {
        let storage = &*place.storage;
        self.shape(storage, |_| Shape::Lanes(storage.slots()));
        self.phase(lanes, |this, lane| {
            let value = make(this, lane)?;
            match this.slot(&place.clone().into(), None)? {
                Value::Place(slot) => this.store_at(&slot, value),
                _ => Err(Stop::Absent),
            }
        })
    }

    pub fn new_lanes(
        &mut self,
        make: impl FnOnce(&mut Self, Running) -> Flow<Value>,
    ) -> Flow<Value> {
        let place = self.new_variable();
        self.fill_lanes(&place, Lanes::All, make)?;
        Ok(Place {
            is_frozen: true,
            ..place
        }
        .into())
    }

    /// Has an effect take place once, as on the host. Outside a phase, the group's first lane makes it.
    pub fn once(&mut self, effect: impl FnOnce(&mut Self) -> Flow<Value>) -> Flow<Value> {
        if !self.is_uniform() {
            return effect(self);
        }
        let results = self.new_lanes(|this, lane| {
            let is_first = this.is_zero(lane.index);
            this.branch(is_first, effect, |_| Ok(Value::Absent))
        })?;
        self.slot(&results, Some(0_usize.into()))
            .and_then(|first| self.load(first))
    }

    pub fn group_method(&mut self, name: &str, arguments: &[Value]) -> Flow<Value> {
        match (name, arguments) {
            ("each", [function]) => self.new_lanes(|this, lane| {
                this.lane_value(lane)
                    .and_then(|lane| this.call(function, vec![lane]))
            }),
            ("update", [lanes, function]) => {
                self.phase(Lanes::All, |this, lane| {
                    let arguments = vec![
                        this.lane_value(lane)?,
                        Value::Ref(this.slot(lanes, None)?.into(), true),
                    ];
                    this.call(function, arguments).map(drop)
                })?;
                Ok(Value::unit())
            }
            ("origin" | "shape", []) => Ok(Value::list([0, 1].map(|axis| {
                let number = self.origin_and_items(axis)[usize::from(name == "shape")];
                self.cast(number, USIZE).into()
            }))),
            ("atomics", [Value::Record(_, zero_and_len)]) if zero_and_len.len() == 2 => {
                let (zero, len) = (
                    self.number(zero_and_len[0].clone())?,
                    self.number(zero_and_len[1].clone())?,
                );
                self.group_atomics(zero.width().scalar, len.constant().unwrap_or(0) as usize)
            }
            _ => self.unexpected(format_args!("the method `{name}` of a group")),
        }
    }

    /// Runs `body` once for each index below `len`, which the lanes share out.
    pub fn share_out(
        &mut self,
        len: usize,
        body: &mut dyn FnMut(&mut Self, Number) -> Flow<()>,
    ) -> Flow<()> {
        let lanes = self.group()[0] * self.group()[1];
        self.phase(Lanes::All, |this, lane| {
            this.repeat(
                len.div_ceil(lanes).into(),
                crate::tree::Unroll::By(1),
                &mut |this, step| {
                    let start = this.mul(step, lanes);
                    let index = this.add(start, lane.index);
                    let is_there = this.less(index, len);
                    this.when(is_there, |this| {
                        body(this, index.within(Interval::new(0, len as i128 - 1)))
                    })
                },
            )
        })
    }
}

/// Pads the slots that neighbouring lanes read from different rows, as in a transpose.
pub(super) fn pad_slots(kernel: &mut Kernel) {
    let columns = kernel.group.map_or(1, |[_, columns]| columns) as i128;
    // The values that are made of the lane's `x`, and of a multiple of a row of it.
    let (mut along, mut across) = (HashSet::new(), HashSet::new());
    walk(&kernel.body, &mut |statement| match statement {
        Statement::Let(temp, Expr::Input(Input::Lane(1))) => _ = along.insert(Operand::Temp(*temp)),
        Statement::Let(temp, Expr::Operation(op, operands)) => {
            let has = |set: &HashSet<Operand>| operands.iter().any(|own| set.contains(own));
            let (is_along, is_row) = (
                has(&along),
                *op == Op::Mul && operands.iter().any(|own| own.constant() == Some(columns)),
            );
            across.extend((has(&across) || is_along && is_row).then_some(Operand::Temp(*temp)));
            along.extend(is_along.then_some(Operand::Temp(*temp)));
        }
        Statement::Let(_, Expr::Load(Address::Slot(variable, Some(lane), _))) => {
            if let Variable::Slots { is_padded, .. } = &mut kernel.variables[*variable] {
                *is_padded |= columns % 8 == 0 && across.contains(&lane.value);
            }
        }
        _ => {}
    });
}
