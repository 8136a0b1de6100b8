//! Running an iterator: finding an item by its index, and looping over all.

use super::{Items, Source, long};
use crate::lower::control::{Body, Exit};
use crate::lower::number::Number;
use crate::lower::value::{Slice, Value};
use crate::lower::{Flow, Lowering, Stop};
use crate::tree::Unroll;
use crate::trusted::ir::Op;
use crate::trusted::scalar::{Interval, USIZE};

impl Lowering {
    /// The item of an index below [`Items::len`].
    fn item(&mut self, items: &Items, index: Number) -> Flow<Value> {
        match &items.source {
            Source::Range {
                first, last: None, ..
            } => {
                let step = self.cast(index, first.width());
                let value = self.add(*first, step);
                // Rust computes the next value before it gives this one.
                self.arithmetic("add", &[value, value.width().of(1)])
                    .map(|_| value.into())
            }
            Source::Range {
                first,
                last: Some(last),
                is_falling,
            } => {
                let step = self.cast(index, first.width());
                let (value, least, most) = if *is_falling {
                    (self.sub(*first, step), last, first)
                } else {
                    (self.add(*first, step), first, last)
                };
                Ok(value
                    .within(Interval::new(least.range.low, most.range.high))
                    .into())
            }
            Source::Elements(sequence, borrowing) => self
                .element(sequence, index)
                .and_then(|own| self.lent(own, *borrowing)),
            Source::Only(fields, borrowing) => self
                .field(fields.clone(), "0")
                .and_then(|own| self.lent(own, *borrowing)),
            Source::Parts {
                slice,
                is_mutable,
                size,
                step,
                is_exact,
            } => {
                let index = self.cast(index, USIZE);
                let offset = self.mul(index, *step);
                let left = self.sub(slice.len, offset);
                let len = if *is_exact {
                    *size
                } else {
                    self.min(left, *size)
                };
                let part = Value::from(Slice {
                    of: slice.of.clone(),
                    start: self.add(slice.start, offset),
                    len,
                });
                Ok(Value::Ref(part.into(), *is_mutable))
            }
            Source::Calling(_, inner, closure) => self
                .item(inner, index)
                .and_then(|item| self.call(closure, vec![item])),
            Source::Counting(name, inner, count) => {
                let at = match *name {
                    "skip" | "taken" => self.add(index, *count),
                    "step_by" => self.mul(index, *count),
                    "cycle" => self.op(Op::Rem, &[index, *count]),
                    "rev" => {
                        let last = self.sub(*count, long(1));
                        self.sub(last, index)
                    }
                    _ => index,
                };
                let item = self.item(
                    inner,
                    at.within(Interval::new(
                        0,
                        inner.len.map_or(i128::MAX, |len| len.range.high - 1),
                    )),
                )?;
                self.finished(name, item, index)
            }
            Source::Pair("zip", both) => Ok(Value::tuple([
                self.item(&both[0], index)?,
                self.item(&both[1], index)?,
            ])),
            Source::Pair(_, both) => {
                let border = both[0].len.ok_or(Stop::Absent)?;
                let (is_first, rest) = (self.less(index, border), self.sub(index, border));
                self.branch(
                    is_first,
                    |this| this.item(&both[0], index),
                    |this| this.item(&both[1], rest),
                )
            }
            Source::Stored(..) | Source::Pulled(..) | Source::Zipped(..) => {
                self.unexpected("an index into this iterator")
            }
        }
    }

    fn lent(&mut self, place: Value, borrowing: Option<bool>) -> Flow<Value> {
        match borrowing {
            Some(is_mutable) => Ok(Value::Ref(place.into(), is_mutable)),
            None => self.load(place),
        }
    }

    /// What a counting adaptor makes of the item with this index.
    fn finished(&mut self, name: &str, item: Value, index: Number) -> Flow<Value> {
        match name {
            "enumerate" => Ok(Value::tuple([self.cast(index, USIZE).into(), item])),
            "copied" | "cloned" => self.call_library(name, vec![item]),
            _ => Ok(item),
        }
    }

    /// Runs `body` for each item.
    pub(in crate::lower) fn drive(
        &mut self,
        items: &Items,
        unroll: Unroll,
        body: Body<'_, Value>,
    ) -> Flow<()> {
        if let Some(len) = items.len {
            return self.repeat(len, unroll, &mut |this, index| {
                this.item(items, index).and_then(|item| body(this, item))
            });
        }
        let done = self.exitable(|this, exit| {
            match &items.source {
                Source::Calling(name, inner, closure) => {
                    this.drive_calling(name, inner, closure, exit, unroll, body)
                }
                Source::Counting("flatten", inner, _) => {
                    this.drive(inner, unroll, &mut |this, part| {
                        this.items(part)
                            .and_then(|part| this.drive(&part, unroll, body))
                    })
                }
                Source::Counting("take", inner, count) => {
                    this.drive_at_most(inner, *count, unroll, &mut |this, (_, item)| {
                        body(this, item)
                    })
                }
                Source::Counting(name, inner, count) => {
                    this.drive_counted(inner, unroll, &mut |this, (index, item)| {
                        let is_kept = match *name {
                            "skip" => this.at_most(*count, index),
                            "step_by" => {
                                let rest = this.op(Op::Rem, &[index, *count]);
                                this.is_zero(rest)
                            }
                            _ => true.into(),
                        };
                        this.when(is_kept, |this| {
                            this.finished(name, item, index)
                                .and_then(|item| body(this, item))
                        })
                    })
                }
                Source::Pair("zip", both) => match (&**both, both.each_ref().map(|own| own.len)) {
                    ([a, b], [_, Some(len)]) => {
                        this.drive_counted(a, unroll, &mut |this, (index, first)| {
                            let is_over = this.at_most(len, index);
                            this.leave_if(is_over, exit)?;
                            this.item(b, index)
                                .and_then(|second| body(this, Value::tuple([first, second])))
                        })
                    }
                    ([a, b], [Some(len), _]) => {
                        this.drive_at_most(b, len, unroll, &mut |this, (index, second)| {
                            this.item(a, index)
                                .and_then(|first| body(this, Value::tuple([first, second])))
                        })
                    }
                    _ => this.unexpected("this `zip`"),
                },
                Source::Zipped(a, b) => this.drive(a, unroll, &mut |this, first| {
                    let second = this.call_library("items_next", vec![b.clone()])?;
                    this.if_some(
                        second,
                        &mut |this, second| body(this, Value::tuple([first.clone(), second])),
                        |this| this.leave(exit, Value::unit()),
                    )
                }),
                Source::Pair(_, both) => both
                    .iter()
                    .try_for_each(|own| this.drive(own, unroll, body)),
                Source::Stored(inner, variable) => this.drive_stored(inner, variable, unroll, body),
                Source::Pulled(variable, next) => this.forever(&mut |this| {
                    let option = match next {
                        Some(next) => this.call_callee(next, "next", vec![variable.clone()])?,
                        None => this.call(variable, Vec::new())?,
                    };
                    this.if_some(option, body, |this| this.leave(exit, Value::unit()))
                }),
                _ => Ok(()),
            }
            .map(|()| Value::unit())
        });
        done.map(drop)
    }

    fn if_some(
        &mut self,
        option: Value,
        then: Body<'_, Value>,
        otherwise: impl FnOnce(&mut Self) -> Flow<Value>,
    ) -> Flow<()> {
        let (_, fields) = option.record().ok_or(Stop::Absent)?;
        let tag = self.number(fields[0].clone())?;
        let is_none = self.is_zero(tag);
        let some = |this: &mut Self| {
            this.field(fields[fields.len() - 1].clone(), "0")
                .and_then(|item| then(this, item))
                .map(|()| Value::unit())
        };
        self.branch(is_none, otherwise, some).map(drop)
    }

    fn drive_calling(
        &mut self,
        name: &str,
        inner: &Items,
        closure: &Value,
        exit: &Exit,
        unroll: Unroll,
        body: Body<'_, Value>,
    ) -> Flow<()> {
        let is_skipping = self.own(Number::from(true).into())?;
        self.drive(inner, unroll, &mut |this, item| {
            let test = |this: &mut Self| {
                this.call(closure, vec![item.clone().shared()])
                    .and_then(|own| this.number(own))
            };
            let is_kept = match name {
                "filter" => test(this)?,
                "take_while" => {
                    let holds = test(this)?;
                    let is_over = this.not(holds);
                    this.leave_if(is_over, exit).map(|()| true.into())?
                }
                "skip_while" => {
                    let skips = this
                        .number(is_skipping.clone())
                        .and_then(|so_far| this.and_then(so_far, test))?;
                    this.store(&is_skipping, skips.into())?;
                    this.not(skips)
                }
                _ => {
                    let result = this.call(closure, vec![item])?;
                    return match name {
                        "filter_map" => this.if_some(result, body, |_| Ok(Value::unit())),
                        "flat_map" => this
                            .items(result)
                            .and_then(|part| this.drive(&part, unroll, body)),
                        _ => body(this, result),
                    };
                }
            };
            this.when(is_kept, |this| body(this, item))
        })
    }

    /// Gives each item with its index.
    fn drive_counted(
        &mut self,
        items: &Items,
        unroll: Unroll,
        body: Body<'_, (Number, Value)>,
    ) -> Flow<()> {
        let counter = self.own(long(0).into())?;
        self.drive(items, unroll, &mut |this, item| {
            let index = this.number(counter.clone())?;
            let next = this.add(index, long(1));
            this.store(&counter, next.into())?;
            body(this, (index, item))
        })
    }

    /// The same for the first `count`. No further item is asked for.
    fn drive_at_most(
        &mut self,
        items: &Items,
        count: Number,
        unroll: Unroll,
        body: Body<'_, (Number, Value)>,
    ) -> Flow<()> {
        let done = self.exitable(|this, exit| {
            let is_empty = this.is_zero(count);
            this.leave_if(is_empty, exit)?;
            let last = this.sub(count, long(1));
            this.drive_counted(items, unroll, &mut |this, (index, item)| {
                body(this, (index, item))?;
                let is_last = this.equal(index, last);
                this.leave_if(is_last, exit)
            })?;
            Ok(Value::unit())
        });
        done.map(drop)
    }

    /// A range's first field is its start, and that of any other iterator counts what has been taken.
    fn drive_stored(
        &mut self,
        items: &Items,
        variable: &Value,
        unroll: Unroll,
        body: Body<'_, Value>,
    ) -> Flow<()> {
        let (_, fields) = variable.record().ok_or(Stop::Absent)?;
        self.drive(items, unroll, &mut |this, item| {
            let progress = this.number(fields[0].clone())?;
            let next = this.add(progress, progress.width().of(1));
            this.store(&fields[0], next.into())?;
            body(this, item)
        })
    }
}
