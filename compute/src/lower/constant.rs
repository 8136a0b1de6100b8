//! Constants. A small one is a value like any other. One that is indexed becomes tables in constant
//! memory, and what has no room there becomes a buffer.

use std::collections::HashMap;
use std::rc::Rc;
use std::sync::Arc;

use super::entry::Source;
use super::number::Number;
use super::storage::{Home, Place, Shape, Storage};
use super::value::{Kind, List, Slice, Value};
use super::wide::halves;
use super::{Flow, Lowering};
use crate::tree::Fact;
use crate::trusted::check::MAX_CONSTANT_BYTES;
use crate::trusted::ir::{Access, Operand, Parameter, Variable};
use crate::trusted::scalar::Scalar;
use crate::types::{Class, Type};

/// A constant of up to so many bytes is never a buffer.
const SMALL: usize = 64;
/// The constant memory that is kept for those, and for the arrays that a function spells out.
const RESERVE: usize = MAX_CONSTANT_BYTES / 8;

#[derive(Default)]
pub(super) struct Constants {
    /// The large ones, by their types and words.
    known: HashMap<(String, Arc<[u64]>), Value>,
    bytes: usize,
    tables: HashMap<(Scalar, Vec<u64>), Rc<usize>>,
}

pub(super) fn is_constant(values: &[Value]) -> bool {
    values.iter().all(|value| match value {
        Value::Number(number) => {
            number.operand.constant().is_some()
                && number.high.is_none_or(|high| high.constant().is_some())
        }
        Value::Record(Kind::Class(_), fields) => is_constant(fields),
        Value::List(list) => is_constant(&list.elements),
        other => matches!(other, Value::Absent),
    })
}

impl Lowering {
    pub fn constant(&mut self, fact: &Fact) -> Flow<Value> {
        match fact {
            Fact::Constant(ty, words) => self.constant_of(ty, words),
            Fact::Slice(element, len, words) => {
                let of =
                    self.constant_of(&Type::Array(element.clone().into(), *len, *len), words)?;
                Ok(Slice {
                    of,
                    start: 0_usize.into(),
                    len: (*len).into(),
                }
                .into())
            }
            Fact::Borrowed(target) => self.constant(target).map(Value::shared),
            _ => self.unexpected("this constant"),
        }
    }

    pub fn constant_of(&mut self, ty: &Type, words: &Arc<[u64]>) -> Flow<Value> {
        let mut rest = words.iter();
        let mut next =
            |_: &mut Self, scalar| Number::of(scalar, rest.next().map_or(0, |&word| word.into()));
        if ty.size() <= SMALL {
            return self.assemble(ty, &mut next);
        }
        let key = (format!("{ty:?}"), words.clone());
        if let Some(known) = self.constants.known.get(&key) {
            return Ok(known.clone());
        }
        let value = if self.constants.bytes + ty.size() <= MAX_CONSTANT_BYTES - RESERVE {
            self.constants.bytes += ty.size();
            self.assemble(ty, &mut next)?
        } else {
            let layout = stored_element(ty).layout();
            let mut bytes = Vec::new();
            words
                .chunks(layout.numbers.len().max(1))
                .for_each(|own| layout.write(own, &mut bytes));
            self.whole_in_memory(ty, Source::Constant(bytes))?
        };
        self.constants.known.insert(key, value.clone());
        Ok(value)
    }

    /// A value that a launch passes in a buffer of its own.
    pub fn whole_in_memory(&mut self, ty: &Type, source: Source) -> Flow<Value> {
        let element = stored_element(ty);
        self.admit(ty)?;
        let parameter = self.parameter(
            Parameter::Memory(Access::Read, element.size().max(1)),
            source,
        );
        let storage = Storage::in_memory(parameter, element, 0);
        Ok(match ty {
            Type::Array(_, len, _) => Place::of(
                Storage::fixed(Shape::Elements((*len).into(), storage)),
                true,
            ),
            _ => Place::of(storage, true),
        }
        .into())
    }

    /// Refuses a type that the host would treat otherwise than a device.
    pub fn admit(&mut self, ty: &Type) -> Flow<()> {
        match ty {
            Type::Number(_) => Ok(()),
            Type::Array(element, ..) => self.admit(element),
            Type::Record(class, fields) => {
                if let Class::Declared(declaration) = class {
                    self.meet(declaration)?;
                }
                fields.iter().try_for_each(|field| self.admit(field))
            }
            Type::Borrowing(name) => self.refuse(format_args!(
                "`{name}` holds references, so only a kernel can make one"
            )),
        }
    }

    /// A value of the type, whose numbers `next` gives in order.
    pub fn assemble(
        &mut self,
        ty: &Type,
        next: &mut dyn FnMut(&mut Self, Scalar) -> Number,
    ) -> Flow<Value> {
        fn build(
            this: &mut Lowering,
            ty: &Type,
            next: &mut dyn FnMut(&mut Lowering, Scalar) -> Number,
        ) -> Value {
            match ty {
                Type::Number(scalar) => next(this, *scalar).into(),
                Type::Array(element, len, _) => Value::list(Vec::from_iter(
                    (0..*len).map(|_| build(this, element, next)),
                )),
                Type::Record(class, fields) => Value::of_fields(
                    Kind::Class(class.clone()),
                    fields.iter().map(|own| build(this, own, next)).collect(),
                ),
                Type::Borrowing(_) => Value::Absent,
            }
        }
        self.admit(ty)?;
        Ok(build(self, ty, next))
    }

    /// Where a list's elements are, for an index that is no constant.
    pub fn place_of(&mut self, list: &Rc<List>) -> Flow<Place> {
        if is_constant(&list.elements) {
            let storage = list.storage[0].get_or_init(|| self.table(&[Value::List(list.clone())]));
            return Ok(Place::of(storage.clone(), true));
        }
        // It is stored at each use, as an earlier one may be in a branch that is not taken.
        let storage = list.storage[usize::from(self.lane.is_some())]
            .get_or_init(|| self.new_variable().storage);
        self.store_at(
            &Place::of(storage.clone(), false),
            Value::List(list.clone()),
        )?;
        Ok(Place::of(storage.clone(), true))
    }

    /// Storage with a copy for each of these constants, which have one type.
    fn table(&mut self, values: &[Value]) -> Rc<Storage> {
        let part = |index: usize| {
            values.iter().map(move |value| match value {
                Value::Number(number) => <[_; 2]>::from(halves(*number))[index].into(),
                Value::Record(_, fields) => fields.get(index).cloned().unwrap_or(Value::Absent),
                Value::List(list) => list.elements.get(index).cloned().unwrap_or(Value::Absent),
                _ => Value::Absent,
            })
        };
        let mut record = |kind: Kind, len: usize| {
            Shape::Record(
                kind,
                (0..len)
                    .map(|index| self.table(&Vec::from_iter(part(index))))
                    .collect(),
            )
        };
        let shape = match values.iter().find(|own| !matches!(own, Value::Absent)) {
            Some(Value::Number(number)) if number.high.is_some() => {
                record(Kind::Class(Class::Wide), 2)
            }
            Some(Value::Record(kind, fields)) => record(kind.clone(), fields.len()),
            Some(Value::List(list)) => {
                let len = list.elements.len();
                let elements = values.iter().flat_map(|value| match value {
                    Value::List(list) => list.elements.clone(),
                    _ => vec![Value::Absent; len],
                });
                Shape::Array {
                    len,
                    scale: len,
                    stride: 1,
                    element: self.table(&Vec::from_iter(elements)),
                }
            }
            Some(Value::Number(number)) => {
                let bits = values.iter().map(|value| match value {
                    Value::Number(Number {
                        operand: Operand::Constant(_, bits),
                        ..
                    }) => *bits,
                    _ => 0,
                });
                let (scalar, variables) = (number.operand.scalar(), &mut self.kernel.variables);
                let table = self
                    .constants
                    .tables
                    .entry((scalar, bits.collect()))
                    .or_insert_with_key(|(_, bits)| {
                        variables.push(Variable::Table(scalar, bits.clone()));
                        Rc::new(variables.len() - 1)
                    });
                Shape::Number(scalar, Home::Array(table.clone()))
            }
            _ => Shape::Unknown,
        };
        Storage::fixed(shape)
    }
}

/// What each element of the buffer for a whole value is.
pub(super) fn stored_element(ty: &Type) -> &Type {
    match ty {
        Type::Array(element, ..) => element,
        other => other,
    }
}
