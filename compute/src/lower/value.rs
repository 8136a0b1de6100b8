//! What an expression stands for while a kernel is lowered.

use std::cell::OnceCell;
use std::ptr;
use std::rc::Rc;
use std::sync::Arc;

use super::call::Callable;
use super::number::Number;
use super::storage::{Place, Shape, Storage};
use super::view::View;
use super::{Flow, Lowering, Stop};
use crate::types::{Class, Declaration, Variant};
use crate::value::{OPTION, ORDERING, RANGE, RESULT, standard};

/// `Place`, `Slice` and `Choice` say where something is, and [`Lowering::load`] gives its present value.
/// The others never change, and hold no place but frozen ones.
#[derive(Clone)]
pub(super) enum Value {
    Number(Number),
    /// An enum's fields are its discriminant, and then a tuple for each variant.
    Record(Kind, Rc<[Value]>),
    List(Rc<List>),
    /// With whether it is `&mut`.
    Ref(Rc<Value>, bool),
    Place(Box<Place>),
    Slice(Rc<Slice>),
    /// That of several whose index is the number.
    Choice(Number, Rc<[Value]>),
    /// The fields of a variant that an enum is known not to be.
    Absent,
}

#[derive(Clone)]
pub(super) enum Kind {
    Class(Class),
    /// A range other than `a..b`: whether it has a start and an end, and whether that is included.
    Range(bool, bool, bool),
    /// By the name of the method that made it. Its first field counts the items that have been taken.
    Iterator(&'static str),
    /// Its fields are the mutable variables that `move` has taken.
    Callable(Rc<Callable>),
    View(Rc<View>),
    Text(&'static str),
}

/// An array of values.
pub(super) struct List {
    pub elements: Vec<Value>,
    /// Where they are put for an index that is no constant.
    /// A group's phases have the second.
    pub storage: [OnceCell<Rc<Storage>>; 2],
}

/// A part of an array or of a parameter.
#[derive(Clone)]
pub(super) struct Slice {
    pub of: Value,
    pub start: Number,
    pub len: Number,
}

impl From<Number> for Value {
    fn from(number: Number) -> Self {
        Self::Number(number)
    }
}

impl From<Place> for Value {
    fn from(place: Place) -> Self {
        Self::Place(place.into())
    }
}

impl From<Slice> for Value {
    fn from(slice: Slice) -> Self {
        Self::Slice(slice.into())
    }
}

impl Kind {
    pub fn declaration(&self) -> Option<&Arc<Declaration>> {
        match self {
            Self::Class(Class::Declared(declaration)) => Some(declaration),
            _ => None,
        }
    }

    /// Whether it is the standard type with these variants.
    pub fn is(&self, variants: &'static [Variant]) -> bool {
        self.declaration()
            .is_some_and(|own| ptr::eq(own.variants, variants))
    }

    pub fn standard(variants: &'static [Variant]) -> Self {
        Self::Class(Class::Declared(standard("", variants).into()))
    }

    /// Whether two of one Rust type can share storage, which holds only their fields.
    pub fn is_like(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Class(_), Self::Class(_)) | (Self::Range(..), Self::Range(..)) => true,
            (Self::Iterator(a), Self::Iterator(b)) | (Self::Text(a), Self::Text(b)) => a == b,
            (Self::Callable(a), Self::Callable(b)) => Rc::ptr_eq(a, b),
            (Self::View(a), Self::View(b)) => Rc::ptr_eq(a, b),
            _ => false,
        }
    }
}

impl Value {
    pub fn unit() -> Self {
        Self::tuple([])
    }

    pub fn tuple(fields: impl IntoIterator<Item = Self>) -> Self {
        Self::Record(Kind::Class(Class::Tuple), fields.into_iter().collect())
    }

    /// A record, or the integer that has these halves.
    pub fn of_fields(kind: Kind, fields: Rc<[Self]>) -> Self {
        match (&kind, &*fields) {
            (Kind::Class(Class::Wide), [Self::Number(low), Self::Number(high)]) => {
                Number::wide(*low, *high).into()
            }
            _ => Self::Record(kind, fields),
        }
    }

    pub fn list(elements: impl IntoIterator<Item = Self>) -> Self {
        let (elements, storage) = (elements.into_iter().collect(), Default::default());
        Self::List(List { elements, storage }.into())
    }

    pub fn shared(self) -> Self {
        Self::Ref(self.into(), false)
    }

    /// An `Ordering` of -1, 0 or 1.
    pub fn ordering(sign: Number) -> Self {
        Self::Record(
            Kind::standard(ORDERING),
            [sign.into(), Self::unit(), Self::unit(), Self::unit()].into(),
        )
    }

    pub fn range(start: Option<Self>, end: Option<Self>, is_inclusive: bool) -> Self {
        let kind = match (start.is_some(), end.is_some(), is_inclusive) {
            (true, true, false) => Kind::standard(RANGE),
            (has_start, has_end, _) => Kind::Range(has_start, has_end, is_inclusive),
        };
        Self::Record(kind, start.into_iter().chain(end).collect())
    }

    /// Applies `test` to the shape of a place, or of any in a choice.
    pub fn has_shape(&self, test: fn(&Shape) -> bool, otherwise: fn(&Self) -> bool) -> bool {
        match self {
            Self::Place(place) => test(&place.storage.shape.borrow()),
            Self::Choice(_, choices) => choices.iter().any(|own| own.has_shape(test, otherwise)),
            _ => otherwise(self),
        }
    }

    pub fn is_reference(&self) -> bool {
        self.has_shape(
            |own| matches!(own, Shape::Pointer(_)),
            |own| matches!(own, Self::Ref(..)),
        )
    }

    /// Whether it is an array, a vector or a slice.
    pub fn is_sequence(&self) -> bool {
        self.has_shape(
            |own| matches!(own, Shape::Array { .. } | Shape::Elements(..)),
            |own| matches!(own, Self::List(_) | Self::Slice(_)),
        )
    }

    pub fn is_absent(&self) -> bool {
        !self.has_shape(
            |own| !matches!(own, Shape::Unknown),
            |own| !matches!(own, Self::Absent),
        )
    }

    pub fn is_mutable(&self) -> bool {
        match self {
            Self::Place(place) => !place.is_frozen,
            Self::Slice(slice) => slice.of.is_mutable(),
            Self::Choice(_, choices) => choices
                .iter()
                .all(|own| own.is_mutable() || own.is_absent()),
            _ => false,
        }
    }

    /// The kind and the fields of a record, or their places. An integer of 128 bits is none.
    pub fn record(&self) -> Option<(Kind, Vec<Self>)> {
        match self {
            Self::Record(kind, fields) => Some((kind.clone(), fields.to_vec())),
            Self::Place(place) => match &*place.storage.shape.borrow() {
                Shape::Record(Kind::Class(Class::Wide), _) => None,
                Shape::Record(kind, fields) => Some((
                    kind.clone(),
                    fields.iter().map(|own| place.part(own).into()).collect(),
                )),
                _ => None,
            },
            Self::Choice(index, choices) => {
                let records = Vec::from_iter(choices.iter().map(Self::record));
                let (kind, first) = records.iter().flatten().next()?;
                let field = |at: usize| {
                    records.iter().map(move |own| {
                        own.as_ref()
                            .and_then(|own| own.1.get(at))
                            .cloned()
                            .unwrap_or(Self::Absent)
                    })
                };
                Some((
                    kind.clone(),
                    (0..first.len())
                        .map(|at| Self::Choice(*index, field(at).collect()))
                        .collect(),
                ))
            }
            _ => None,
        }
    }

    /// The start and the end of a range, and whether that is included.
    pub fn bounds(&self) -> Option<(Option<Self>, Option<Self>, bool)> {
        let (kind, fields) = self.record()?;
        let (has_start, has_end, is_inclusive) = match kind {
            Kind::Range(has_start, has_end, is_inclusive) => (has_start, has_end, is_inclusive),
            _ if kind.is(RANGE) => (true, true, false),
            _ => return None,
        };
        Some((
            fields.first().filter(|_| has_start).cloned(),
            fields.last().filter(|_| has_end).cloned(),
            is_inclusive,
        ))
    }
}

impl Lowering {
    /// `Some(value)` if the condition holds.
    pub fn some_if(&mut self, condition: Number, value: Value) -> Value {
        let tag = self.cast(condition, crate::trusted::scalar::Scalar::I32);
        Value::Record(
            Kind::standard(OPTION),
            [tag.into(), Value::unit(), Value::tuple([value])].into(),
        )
    }

    /// `Ok(value)` if the condition holds, and otherwise an error that tells nothing.
    pub fn ok_if(&mut self, condition: Number, value: Value) -> Value {
        let fails = self.not(condition);
        let tag = self.cast(fails, crate::trusted::scalar::Scalar::I32);
        Value::Record(
            Kind::standard(RESULT),
            [
                tag.into(),
                Value::tuple([value]),
                Value::tuple([Value::unit()]),
            ]
            .into(),
        )
    }

    /// The number that is there, behind any references.
    pub fn number(&mut self, value: Value) -> Flow<Number> {
        let value = self.peel(value)?;
        match self.load(value)? {
            Value::Number(number) => Ok(number),
            Value::Absent => Err(Stop::Absent),
            _ => self.unexpected("arithmetic on what is no number"),
        }
    }

    pub fn field(&mut self, base: Value, name: &str) -> Flow<Value> {
        let base = self.peel(base)?;
        match base.record() {
            Some((kind, fields)) => self.field_of(
                kind.declaration().and_then(|own| own.variants.first()),
                fields,
                name,
            ),
            None if base.is_absent() => Err(Stop::Absent),
            None => self.unexpected(format_args!("the field `{name}` of this")),
        }
    }

    /// A field of a struct or a variant, or else of a tuple.
    pub fn field_of(
        &self,
        variant: Option<&Variant>,
        mut fields: Vec<Value>,
        name: &str,
    ) -> Flow<Value> {
        let index = match variant {
            Some(variant) => variant
                .fields
                .iter()
                .position(|own| own.trim_start_matches("r#") == name),
            None => name.parse().ok(),
        };
        match index.filter(|&index| index < fields.len()) {
            Some(index) => Ok(fields.swap_remove(index)),
            None => self.unexpected(format_args!("the field `{name}` of this")),
        }
    }

    /// The variant of this name, and its place among them.
    pub fn variant(
        &self,
        declaration: &Declaration,
        name: &str,
    ) -> Flow<(usize, &'static Variant)> {
        let mut variants = declaration.variants.iter().enumerate();
        match variants.find(|(_, own)| own.name == name || !declaration.is_enum) {
            Some(found) => Ok(found),
            None => self.refuse(format_args!(
                "`{}` has no variant `{name}`; use the variant's own name",
                declaration.name
            )),
        }
    }
}
