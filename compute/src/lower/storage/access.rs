//! Loading from storage, and storing in it.

use std::rc::Rc;

use super::{Home, MAX_LISTED, Place, RESULT, Shape};
use crate::lower::constant::is_constant;
use crate::lower::number::Number;
use crate::lower::value::{Kind, Value};
use crate::lower::wide::halves;
use crate::lower::{Flow, Lowering, Stop};
use crate::tree::Unroll;
use crate::trusted::ir::{Expr, Lanes, Statement};
use crate::trusted::scalar::Scalar;
use crate::types::Class;

/// An array of up to so many elements is copied without a loop.
const MAX_UNROLLED_COPY: usize = 16;

impl Lowering {
    /// The present value.
    pub fn load(&mut self, value: Value) -> Flow<Value> {
        match value {
            Value::Place(place) => self.load_at(*place),
            Value::Slice(_) => self.copy(value),
            Value::Choice(index, choices) => {
                self.choose(index, 0..choices.len(), &mut |this, at| {
                    this.load(choices[at].clone())
                })
            }
            value => Ok(value),
        }
    }

    fn load_at(&mut self, mut place: Place) -> Flow<Value> {
        place.is_frozen |= place.is_last();
        let shape = place.storage.shape.borrow();
        let (kind, fields) = match &*shape {
            Shape::Unknown => return Ok(Value::Absent),
            Shape::Number(scalar, home) => {
                return Ok(self.load_number(&place, *scalar, home).into());
            }
            Shape::Pointer(pointer) => return self.load_pointer(&place, pointer),
            Shape::Record(kind, fields) => (kind, fields),
            Shape::Array { len, element, .. }
                if *len <= MAX_LISTED && matches!(*element.shape.borrow(), Shape::Number(..)) =>
            {
                let (len, array) = (*len, Value::from(place.clone()));
                let elements = (0..len).map(|index| {
                    self.element(&array, index.into())
                        .and_then(|own| self.load(own))
                });
                return Ok(Value::list(elements.collect::<Flow<Vec<_>>>()?));
            }
            Shape::Lanes(_) => {
                drop(shape);
                return if place.is_frozen {
                    Ok(place.into())
                } else {
                    self.new_lanes(|this, _| this.slot(&place.into(), None))
                };
            }
            Shape::Array { .. } | Shape::Elements(..) => {
                drop(shape);
                return if place.is_frozen && place.nearest.is_none() {
                    Ok(place.into())
                } else {
                    self.copy(place.into())
                };
            }
        };
        let fields = fields
            .iter()
            .map(|own| self.load_at(place.part(own)))
            .collect::<Flow<Rc<[_]>>>()?;
        Ok(Value::of_fields(kind.clone(), fields))
    }

    fn load_number(&mut self, place: &Place, scalar: Scalar, home: &Home) -> Number {
        let load = Expr::Load(self.address(place, scalar, home));
        match home {
            Home::Memory(..) if scalar == Scalar::Bool => {
                let byte = self.define(Scalar::U8, load);
                self.unequal(byte, Number::of(Scalar::U8, 0))
            }
            Home::Variable(_, stored) if place.storage.serial.get() == RESULT => self
                .define(scalar, load)
                .within(stored.get().unwrap_or(scalar.range())),
            _ => self.define(scalar, load),
        }
    }

    /// A frozen copy of a sequence of a constant length.
    pub fn copy(&mut self, sequence: Value) -> Flow<Value> {
        let mut place = self.new_variable();
        self.store_sequence(&place, &sequence)?;
        place.is_frozen = true;
        Ok(place.into())
    }

    pub fn store(&mut self, target: &Value, value: Value) -> Flow<()> {
        match target {
            Value::Place(place) if !place.is_frozen => self.store_at(place, value),
            Value::Choice(index, choices) => {
                let mut store = |this: &mut Self, at: usize| {
                    this.store(&choices[at], value.clone())
                        .map(|()| Value::unit())
                };
                self.choose(*index, 0..choices.len(), &mut store).map(drop)
            }
            Value::Slice(_) => self.store_elements(target, &value),
            Value::Absent => Err(Stop::Absent),
            _ => self.unexpected("a write to what is not mutable"),
        }
    }

    pub fn store_at(&mut self, place: &Place, value: Value) -> Flow<()> {
        let storage = &*place.storage;
        let (is_new, is_pointer) = {
            let shape = storage.shape.borrow();
            (
                matches!(*shape, Shape::Unknown),
                matches!(*shape, Shape::Pointer(_)),
            )
        };
        let value = match value {
            // A temporary array is taken over, not copied.
            Value::Place(own)
                if is_new
                    && storage.copies.is_none()
                    && own.storage.copies.is_none()
                    && own.is_last()
                    && matches!(
                        *own.storage.shape.borrow(),
                        Shape::Array { .. } | Shape::Lanes(_)
                    ) =>
            {
                own.storage.renumber(storage.serial.get());
                self.shape(storage, |_| own.storage.shape.replace(Shape::Unknown));
                return Ok(());
            }
            value if value.is_lanes() && !is_pointer => {
                return self.fill_lanes(place, Lanes::All, |this, _| this.slot(&value, None));
            }
            value if value.is_sequence() && !is_pointer => {
                return self.store_sequence(place, &value);
            }
            value => self.load(value)?,
        };
        let (kind, fields) = match value {
            Value::Absent => return Ok(()),
            Value::Ref(target, is_mutable) if is_new || is_pointer => {
                return self.store_pointer(place, Rc::unwrap_or_clone(target), is_mutable);
            }
            // A standard method may return a number for a reference to one, or the reverse.
            Value::Ref(target, _) => return self.store_at(place, Rc::unwrap_or_clone(target)),
            value if is_pointer => return self.store_pointer(place, value, false),
            Value::Number(number) if number.high.is_none() => {
                return self.store_number(place, number);
            }
            Value::Number(number) => (
                Kind::Class(Class::Wide),
                <[_; 2]>::from(halves(number)).map(Value::from).into(),
            ),
            Value::Record(kind, fields) => (kind, fields),
            sequence => return self.store_sequence(place, &sequence),
        };
        self.shape(storage, |_| {
            Shape::Record(
                kind.clone(),
                fields.iter().map(|_| storage.child(None)).collect(),
            )
        });
        let parts = match &*storage.shape.borrow() {
            Shape::Record(own, parts) if own.is_like(&kind) && parts.len() == fields.len() => parts.clone(),
            _ => return self.refuse("a variable holds one closure, grid or set of atomics for good; choose between them with `if`"),
        };
        (parts.iter().zip(&*fields))
            .try_for_each(|(part, field)| self.store_at(&place.part(part), field.clone()))
    }

    fn store_number(&mut self, place: &Place, mut number: Number) -> Flow<()> {
        let (storage, scalar) = (&*place.storage, number.operand.scalar());
        self.shape(storage, |this| {
            Shape::Number(scalar, this.new_home(scalar, storage))
        });
        let Shape::Number(_, home) = &*storage.shape.borrow() else {
            return self.unexpected("a number in place of something else");
        };
        match home {
            Home::Variable(_, stored) => stored.set(Some(
                stored
                    .get()
                    .map_or(number.range, |own| own.union(number.range)),
            )),
            Home::Memory(..) if scalar == Scalar::Bool => number = self.cast(number, Scalar::U8),
            _ => {}
        }
        let address = self.address(place, scalar, home);
        self.emit(Statement::Store(address, number.operand));
        Ok(())
    }

    fn store_sequence(&mut self, place: &Place, sequence: &Value) -> Flow<()> {
        let Some(len) = self.slice(sequence.clone())?.len.constant() else {
            return self.unexpected("a copy of a slice");
        };
        self.shape_array(&place.storage, len as usize);
        self.store_elements(&place.clone().into(), sequence)
    }

    /// Both have one length.
    pub fn store_elements(&mut self, target: &Value, sequence: &Value) -> Flow<()> {
        let len = self.slice(sequence.clone())?.len;
        let is_listed = matches!(sequence, Value::List(list) if !is_constant(&list.elements));
        let is_short = len
            .constant()
            .is_some_and(|len| len <= MAX_UNROLLED_COPY as i128);
        self.repeat(
            len,
            if is_listed || is_short {
                Unroll::Fully
            } else {
                Unroll::By(1)
            },
            &mut |this, index| {
                let (to, from) = (this.element(target, index)?, this.element(sequence, index)?);
                this.store(&to, from)
            },
        )
    }

    /// An array of `make(0)`, `make(1)` and so on.
    pub fn array_from(
        &mut self,
        len: usize,
        make: &mut dyn FnMut(&mut Self, Number) -> Flow<Value>,
    ) -> Flow<Value> {
        if len <= MAX_LISTED {
            let elements = (0..len).map(|index| make(self, index.into()));
            return Ok(Value::list(elements.collect::<Flow<Vec<_>>>()?));
        }
        let place = self.new_variable();
        self.shape_array(&place.storage, len);
        let array = Value::from(place);
        self.repeat(len.into(), Unroll::By(1), &mut |this, index| {
            let (value, to) = (make(this, index)?, this.element(&array, index)?);
            this.store(&to, value)
        })?;
        self.load(array)
    }

    /// The value of an immutable variable. A long list is put in an array once, not at each index.
    pub fn settle(&mut self, value: Value) -> Flow<Value> {
        match self.load(value)? {
            Value::List(list)
                if list.elements.len() > MAX_LISTED && !is_constant(&list.elements) =>
            {
                self.copy(Value::List(list))
            }
            value => Ok(value),
        }
    }
}
