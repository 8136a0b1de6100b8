//! Iterators. Those whose items can be found by their index become one counted loop. In the others, each
//! adaptor wraps the loop's body.

mod drive;

use super::number::Number;
use super::value::{Kind, Slice, Value};
use super::{Flow, Lowering, Stop};
use crate::tree::Callee;
use crate::trusted::ir::Op;
use crate::trusted::scalar::Scalar::U64;
use crate::trusted::scalar::{Interval, USIZE};
use crate::value::OPTION;

const ADAPTORS: &str = "chain cloned copied cycle enumerate filter filter_map flat_map flatten map rev skip skip_while step_by take take_while zip";

/// An iterator that is about to run.
pub(super) struct Items {
    source: Source,
    /// A `u64`, if each item can be found by its index.
    len: Option<Number>,
    /// Whether finding one calls a closure, which passing over it must do too.
    calls: bool,
}

#[allow(clippy::large_enum_variant)]
enum Source {
    Range {
        first: Number,
        last: Option<Number>,
        is_falling: bool,
    },
    /// With whether they are borrowed, and mutably.
    Elements(Value, Option<bool>),
    /// Its parts, of this size or less, start so far apart.
    Parts {
        slice: Slice,
        is_mutable: bool,
        size: Number,
        step: Number,
        is_exact: bool,
    },
    /// The same for the fields of a `Some`.
    Only(Value, Option<bool>),
    /// With its closure.
    Calling(&'static str, Box<Items>, Value),
    /// With its `u64`, or 0.
    Counting(&'static str, Box<Items>, Number),
    Pair(&'static str, Box<[Items; 2]>),
    /// One in a variable, which is told how far it has come.
    Stored(Box<Items>, Value),
    /// A user's, with its `next`, or the closure of `from_fn`.
    Pulled(Value, Option<Callee>),
    /// The `zip` of two whose lengths are not known. The second is in a variable.
    Zipped(Box<Items>, Value),
}

fn long(value: i128) -> Number {
    Number::of(U64, value)
}

impl Value {
    pub fn iterator(name: &'static str, fields: impl IntoIterator<Item = Self>) -> Self {
        Self::Record(
            Kind::Iterator(name),
            [long(0).into()].into_iter().chain(fields).collect(),
        )
    }
}

impl Lowering {
    /// `IntoIterator::into_iter`
    pub fn iterator_of(&mut self, value: Value) -> Flow<Value> {
        let target = self.peel(value.clone())?;
        let Some((kind, _)) = target.record() else {
            return Ok(Value::iterator("iter", [value]));
        };
        let own = kind.declaration().filter(|_| !value.is_reference());
        match own.and_then(|own| self.implementation("into_iter", [own.name; 2])) {
            Some(callee) => self.call_callee(&callee, "into_iter", vec![value]),
            None if kind.is(OPTION) => Ok(Value::iterator("option", [value])),
            None => Ok(value),
        }
    }

    pub fn iterator_method(
        &mut self,
        name: &'static str,
        mut arguments: Vec<Value>,
    ) -> Flow<Value> {
        let first = self.peel(arguments[0].clone())?;
        match (name, first.bounds(), &mut arguments[1..]) {
            ("by_ref", ..) => self.borrow(first, true),
            ("contains", Some((start, end, is_inclusive)), [value]) => self
                .is_within(value, start, end, is_inclusive)
                .map(Value::from),
            ("is_empty", Some((Some(start), end, is_inclusive)), []) => self
                .is_within(&start, None, end, is_inclusive)
                .map(|has_any| self.not(has_any).into()),
            ("len", ..) => match self.items(first)?.len {
                Some(len) => Ok(self.cast(len, USIZE).into()),
                None => {
                    self.refuse("a kernel cannot tell the length of this iterator; use `count`")
                }
            },
            ("remainder", ..) => {
                let (slice, size) = (
                    self.field(first.clone(), "1")
                        .and_then(|own| self.slice(own))?,
                    self.field(first, "2")?,
                );
                let size = self.number(size)?;
                let (len, end) = (
                    self.op(Op::Rem, &[slice.len, size]),
                    self.add(slice.start, slice.len),
                );
                Ok(Value::from(Slice {
                    start: self.sub(end, len),
                    len,
                    of: slice.of,
                })
                .shared())
            }
            (_, _, rest) if ADAPTORS.split(' ').any(|own| own == name) => {
                match (name, rest) {
                    ("chain" | "zip", [other]) => *other = self.iterator_of(other.clone())?,
                    ("step_by", [step]) => {
                        let step = self.number(step.clone())?;
                        let is_positive = self.less(0_usize.into(), step);
                        self.check(is_positive, "assertion failed: step != 0")?;
                    }
                    _ => {}
                }
                Ok(Value::iterator(name, arguments))
            }
            _ => self.call_library(&format!("items_{name}"), arguments),
        }
    }

    pub fn items(&mut self, value: Value) -> Flow<Items> {
        let value = self.iterator_of(value)?;
        let target = self.peel(value.clone())?;
        let (kind, fields) = target.record().ok_or(Stop::Absent)?;
        let items = match (&kind, target.bounds()) {
            (Kind::Iterator("from_fn"), _) => {
                let next = self.borrow(fields[1].clone(), true)?;
                return Ok(Items {
                    source: Source::Pulled(next, None),
                    len: None,
                    calls: true,
                });
            }
            (Kind::Iterator(name), _) => {
                let (items, taken) = (
                    self.descend(|this| this.adapted(name, &fields[1..]))?,
                    self.number(fields[0].clone())?,
                );
                // These have no state but their closure's, so they go on where the inner iterator does.
                if value.is_reference()
                    && items.len.is_none()
                    && matches!(*name, "cloned" | "copied" | "filter" | "filter_map" | "map")
                {
                    let mut fields = fields[1..].to_vec();
                    fields[0] = Value::Ref(fields[0].clone().into(), true);
                    return self.descend(|this| this.adapted(name, &fields));
                }
                if taken.constant() == Some(0) || items.len.is_none() {
                    items
                } else {
                    self.counting("taken", items, taken)
                }
            }
            (_, Some((Some(start), end, is_inclusive))) => self.range(start, end, is_inclusive)?,
            _ => {
                let name = kind.declaration().map_or("this", |own| own.name);
                let Some(next) = self.implementation("next", [name; 2]) else {
                    return self.refuse(format_args!("`Iterator` for `{name}` has no impl in a `#[device]` module that is not generic"));
                };
                return Ok(Items {
                    source: Source::Pulled(self.borrow(target, true)?, Some(next)),
                    len: None,
                    calls: true,
                });
            }
        };
        if !value.is_reference() {
            Ok(items)
        } else if items.len.is_some() && !matches!(kind, Kind::Range(..)) {
            Ok(Items {
                source: Source::Stored(items.into(), target),
                len: None,
                calls: true,
            })
        } else {
            self.refuse("a kernel cannot stop this iterator and go on with it later; use it up in one `for` or one call")
        }
    }

    fn range(&mut self, start: Value, end: Option<Value>, is_inclusive: bool) -> Flow<Items> {
        let (first, end) = (
            self.number(start)?,
            end.map(|own| self.number(own)).transpose()?,
        );
        if first.width().is_wide {
            return self.refuse("a kernel cannot count in 128 bits; count in a `u64`");
        }
        let (last, len) = match end {
            None => (None, long(-1)),
            Some(end) => {
                let top = self.max(first, end);
                let span = self.sub(top, first);
                let span = self.cast(span, first.width().unsigned());
                let span = self
                    .cast(span, U64)
                    .within(Interval::new(0, (end.range.high - first.range.low).max(0)));
                // All 2⁶⁴ values are counted as one less, which no item lives to notice.
                let has_last = if is_inclusive {
                    self.at_most(first, end)
                } else {
                    false.into()
                };
                let (extra, span) = (
                    self.cast(has_last, U64),
                    if is_inclusive {
                        self.min(span, long(-2))
                    } else {
                        span
                    },
                );
                let last = self.sub(end, end.width().of((!is_inclusive).into()));
                (
                    Some(last.within(Interval::new(
                        first.range.low.min(end.range.low - 1),
                        end.range.high - i128::from(!is_inclusive),
                    ))),
                    self.add(span, extra),
                )
            }
        };
        Ok(Items {
            source: Source::Range {
                first,
                last,
                is_falling: false,
            },
            len: Some(len),
            calls: false,
        })
    }

    fn adapted(&mut self, name: &'static str, fields: &[Value]) -> Flow<Items> {
        let [first, second] =
            [0, 1].map(|index| fields.get(index).cloned().unwrap_or(Value::Absent));
        let (source, len) = match name {
            "iter" => {
                let (borrowing, len) = (
                    self.follow(&first)?.map(|own| own.1),
                    self.slice(first.clone())?.len,
                );
                // A long list is put in an array before the loop, not in each iteration.
                let sequence = match self.peel(first)? {
                    Value::List(list)
                        if list.elements.len() > super::storage::MAX_LISTED
                            && !super::constant::is_constant(&list.elements) =>
                    {
                        self.place_of(&list)?.into()
                    }
                    other => other,
                };
                (Source::Elements(sequence, borrowing), self.cast(len, U64))
            }
            "option" => {
                let (borrowing, (_, parts)) = (
                    self.follow(&first)?.map(|own| own.1),
                    self.peel(first)?.record().ok_or(Stop::Absent)?,
                );
                let tag = self.number(parts[0].clone())?.within(Interval::new(0, 1));
                (
                    Source::Only(parts[parts.len() - 1].clone(), borrowing),
                    self.cast(tag, U64),
                )
            }
            "chunks" | "chunks_exact" | "windows" => {
                let (is_mutable, slice, size) = (
                    self.follow(&first)?.is_some_and(|own| own.1),
                    self.slice(first)?,
                    self.number(second)?,
                );
                let len = match name {
                    "chunks" => self.div_ceil(slice.len, size),
                    "chunks_exact" => self.op(Op::Div, &[slice.len, size]),
                    _ => {
                        let overlap = self.sub(size, 1_usize);
                        self.excess(slice.len, overlap)
                    }
                };
                let step = if name == "windows" {
                    1_usize.into()
                } else {
                    size
                };
                (
                    Source::Parts {
                        slice,
                        is_mutable,
                        size,
                        step,
                        is_exact: name != "chunks",
                    },
                    self.cast(len, U64),
                )
            }
            _ => {
                let inner = self.items(first)?;
                return self.adaptor(name, inner, second);
            }
        };
        Ok(Items {
            source,
            len: Some(len),
            calls: false,
        })
    }

    fn adaptor(&mut self, name: &'static str, inner: Items, argument: Value) -> Flow<Items> {
        Ok(match name {
            "rev" => self.reversed(inner)?,
"cycle" => match inner.len.filter(|_| !inner.calls) {
    Some(len) => {
        let is_empty = self.is_zero(len);
        Items { len: Some(self.select(is_empty, len, long(-1))), calls: false, source: Source::Counting(name, inner.into(), len) }
    }
    None => return self.refuse("a kernel cannot cycle through this iterator; call `cycle` earlier in the chain"),
},
            "enumerate" | "copied" | "cloned" | "flatten" => self.counting(name, inner, long(0)),
            "skip" | "step_by" | "take" => {
                let count = self.number(argument)?;
                let count = self.cast(count, U64);
                self.counting(name, inner, count)
            }
            "chain" | "zip" => {
                let other = self.items(argument.clone())?;
if name == "zip" && inner.len.or(other.len).is_none() {
    return Ok(Items { source: Source::Zipped(inner.into(), self.borrow(argument, true)?), len: None, calls: true });
}
                let len = inner.len.zip(other.len).map(|(a, b)| {
                    let room = if name == "zip" { a } else { self.not(a) };
                    let least = self.min(room, b);
                    if name == "zip" { least } else { self.add(a, least) }
                });
                Items { len, calls: inner.calls || other.calls, source: Source::Pair(name, [inner, other].into()) }
            }
            _ => {
                let closure = if argument.is_mutable() { argument } else { self.own(argument)? };
                Items { len: inner.len.filter(|_| name == "map"), calls: true, source: Source::Calling(name, inner.into(), closure) }
            }
        })
    }

    fn div_ceil(&mut self, a: Number, b: Number) -> Number {
        let (quotient, rest) = (self.op(Op::Div, &[a, b]), self.op(Op::Rem, &[a, b]));
        let extra = self.min(rest, a.width().of(1));
        self.add(quotient, extra)
    }

    fn counting(&mut self, name: &'static str, inner: Items, count: Number) -> Items {
        let len = inner.len.and_then(|len| match name {
            "flatten" => None,
            "skip" | "step_by" if inner.calls => None,
            "skip" | "taken" => Some(self.excess(len, count)),
            "step_by" => Some(self.div_ceil(len, count)),
            "take" => Some(self.min(len, count)),
            _ => Some(len),
        });
        Items {
            len,
            calls: inner.calls,
            source: Source::Counting(name, inner.into(), count),
        }
    }

    fn reversed(&mut self, items: Items) -> Flow<Items> {
        let source =
            match items.source {
                Source::Range {
                    first,
                    last: Some(last),
                    is_falling,
                } => Source::Range {
                    first: last,
                    last: Some(first),
                    is_falling: !is_falling,
                },
                Source::Calling(name @ ("map" | "filter" | "filter_map"), inner, closure) => {
                    Source::Calling(name, self.reversed(*inner)?.into(), closure)
                }
                Source::Counting(name @ ("copied" | "cloned"), inner, count) => {
                    Source::Counting(name, self.reversed(*inner)?.into(), count)
                }
                source => match items.len {
                    Some(len) => Source::Counting("rev", Items { source, ..items }.into(), len),
                    None => return self.refuse(
                        "a kernel cannot reverse this iterator; call `rev` earlier in the chain",
                    ),
                },
            };
        Ok(Items { source, ..items })
    }
}
