//! Arrays and slices: their indices and methods.

use super::number::Number;
use super::storage::{Place, Shape};
use super::value::{Kind, Slice, Value};
use super::{Flow, Lowering, Stop};

use crate::trusted::scalar::{Interval, USIZE};

pub(super) const OUT_OF_BOUNDS: &str = "index out of bounds";

impl Lowering {
    /// Any sequence, as a part of one that is no slice.
    pub fn slice(&mut self, value: Value) -> Flow<Slice> {
        let of = self.peel(value)?;
        let len = match &of {
            Value::Slice(slice) => return Ok(Slice::clone(slice)),
            Value::List(list) => Some(list.elements.len().into()),
            Value::Place(place) => match *place.storage.shape.borrow() {
                Shape::Array { len, .. } => Some(len.into()),
                Shape::Elements(len, _) => Some(len),
                _ => None,
            },
            Value::Choice(index, choices) => {
                // An alternative without a shape, such as an element of `&[]`, is never the one.
                let present = choices
                    .iter()
                    .find(|own| !own.is_absent())
                    .ok_or(Stop::Absent)?;
                let absent = Slice {
                    of: Value::Absent,
                    ..self.slice(present.clone())?
                };
                let slices = choices.iter().map(|own| {
                    if own.is_absent() {
                        Ok(absent.clone())
                    } else {
                        self.slice(own.clone())
                    }
                });
                let mut slices = slices.collect::<Flow<Vec<_>>>()?;
                let of = Value::Choice(*index, slices.iter().map(|own| own.of.clone()).collect());
                let Slice {
                    mut start, mut len, ..
                } = slices.pop().ok_or(Stop::Absent)?;
                for (at, own) in (0_u32..).zip(slices) {
                    let is_this = self.equal(*index, at);
                    (start, len) = (
                        self.select(is_this, own.start, start),
                        self.select(is_this, own.len, len),
                    );
                }
                return Ok(Slice { of, start, len });
            }
            _ => None,
        };
        match len {
            Some(len) => Ok(Slice {
                of,
                start: 0_usize.into(),
                len,
            }),
            None if of.is_absent() => Err(Stop::Absent),
            None => self.unexpected("an index into what is no array or slice"),
        }
    }

    /// The place of an element, without Rust's check.
    pub fn element(&mut self, sequence: &Value, index: Number) -> Flow<Value> {
        let index = self.cast(index, USIZE);
        match self.peel(sequence.clone())? {
            Value::Slice(slice) => {
                let index = self.add(slice.start, index);
                self.element(&slice.of, index)
            }
            Value::Choice(which, choices) => Ok(Value::Choice(
                which,
                choices
                    .iter()
                    .map(|own| self.element(own, index))
                    .collect::<Flow<_>>()?,
            )),
            Value::List(list) => match index.constant() {
                Some(index) => Ok(list
                    .elements
                    .get(index as usize)
                    .cloned()
                    .unwrap_or(Value::Absent)),
                None => self
                    .place_of(&list)
                    .and_then(|place| self.element(&place.into(), index)),
            },
            Value::Place(place) => match &*place.storage.shape.borrow() {
                Shape::Array {
                    scale,
                    stride,
                    element,
                    ..
                } => {
                    let (outer, inner) =
                        (self.mul(place.position, *scale), self.mul(index, *stride));
                    Ok(Place {
                        position: self.add(outer, inner),
                        ..place.part(element)
                    }
                    .into())
                }
                Shape::Elements(_, element) => Ok(Place {
                    element: index,
                    ..place.part(element)
                }
                .into()),
                _ => Ok(Value::Absent),
            },
            _ => Ok(Value::Absent),
        }
    }

    /// The element or the part that a `usize` or a range stands for, and whether it is there.
    fn find(&mut self, sequence: &Value, index: &Value) -> Flow<(Value, Number)> {
        let whole = self.slice(sequence.clone())?;
        let Some((start, end, is_inclusive)) = index.bounds() else {
            let index = self.number(index.clone())?;
            let is_there = self.less(index, whole.len);
            return Ok((self.element(sequence, index)?, is_there));
        };
        let start = start.map_or(Ok(0_usize.into()), |own| self.number(own))?;
        let last = end.map_or(Ok(whole.len), |own| self.number(own))?;
        let is_inside = if is_inclusive {
            self.less(last, whole.len)
        } else {
            self.at_most(last, whole.len)
        };
        let end = self.add(last, usize::from(is_inclusive));
        let (is_ordered, len) = (self.at_most(start, end), self.sub(end, start));
        let part = Slice {
            start: self.add(whole.start, start),
            len: len.within(Interval::new(0, whole.len.range.high)),
            of: whole.of,
        };
        Ok((part.into(), self.and(is_inside, is_ordered)))
    }

    pub fn index(&mut self, sequence: &Value, index: &Value) -> Flow<Value> {
        if sequence.is_lanes() {
            return self.index_lanes(sequence, index);
        } else if matches!(sequence.record(), Some((Kind::View(_), _))) {
            return self.view_method("index", sequence, std::slice::from_ref(index));
        }
        let (found, is_there) = self.find(sequence, index)?;
        self.check(
            is_there,
            if index.bounds().is_some() {
                "range out of bounds"
            } else {
                OUT_OF_BOUNDS
            },
        )?;
        Ok(found)
    }

    pub fn slice_method(&mut self, name: &'static str, arguments: Vec<Value>) -> Flow<Value> {
        let (sequence, is_mutable) = (self.peel(arguments[0].clone())?, name.contains("_mut"));
        let whole = self.slice(sequence.clone())?;
        let borrowed = Value::Ref(sequence.clone().into(), is_mutable);
        match (name.trim_end_matches("_mut"), &arguments[1..]) {
            ("len", []) => Ok(whole.len.into()),
            ("is_empty", []) => Ok(self.is_zero(whole.len).into()),
            ("as_slice" | "as_mut_slice", []) => Ok(borrowed),
            ("iter", []) => self.iterator_of(borrowed),
            (name @ ("chunks" | "chunks_exact" | "windows"), [size]) => {
                let size = self.number(size.clone())?;
                let is_positive = self.less(0_usize.into(), size);
                self.check(
                    is_positive,
                    if name == "windows" {
                        "window size must be non-zero"
                    } else {
                        "chunk size must be non-zero"
                    },
                )?;
                Ok(Value::iterator(name, [borrowed, size.into()]))
            }
            ("get", [index]) => {
                let (found, is_there) = self.find(&sequence, index)?;
                Ok(self.some_if(is_there, Value::Ref(found.into(), is_mutable)))
            }
            ("split_at", [middle]) => {
                let ranges = [
                    Value::range(None, Some(middle.clone()), false),
                    Value::range(Some(middle.clone()), None, false),
                ];
                let ((first, is_there), (second, _)) = (
                    self.find(&sequence, &ranges[0])?,
                    self.find(&sequence, &ranges[1])?,
                );
                self.check(is_there, "mid > len")?;
                Ok(Value::tuple(
                    [first, second].map(|own| Value::Ref(own.into(), is_mutable)),
                ))
            }
            ("copy_from_slice", [from]) => {
                let mut from = self.slice(from.clone())?;
                let is_as_long = self.equal(whole.len, from.len);
                self.check(
                    is_as_long,
                    "source slice length does not match destination slice length",
                )?;
                from.len = if whole.len.constant().is_some() {
                    whole.len
                } else {
                    from.len
                };
                self.store_elements(&sequence, &from.into())
                    .map(|()| Value::unit())
            }
            ("copy_within", [from, to]) => {
                let from = self
                    .index(&sequence, from)
                    .and_then(|part| self.slice(part))?;
                let start = self.sub(from.start, whole.start);
                self.call_library(
                    "slice_copy_within",
                    vec![
                        arguments[0].clone(),
                        start.into(),
                        from.len.into(),
                        to.clone(),
                    ],
                )
            }
            ("map", [function]) => {
                let function = self.own(function.clone())?;
                self.array_from(
                    whole.len.constant().unwrap_or(0) as usize,
                    &mut |this, index| {
                        let element = this
                            .element(&sequence, index)
                            .and_then(|own| this.load(own))?;
                        this.call(&function, vec![element])
                    },
                )
            }
            _ => self.call_library(
                &format!("slice_{}", name.replace("_unstable", "")),
                arguments,
            ),
        }
    }
}
