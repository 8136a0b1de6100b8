//! Comparisons: of numbers, as the standard traits derive them, and by a user's impl.

use super::number::Number;
use super::value::{Kind, Value};
use super::{Flow, Lowering};
use crate::tree::{Callee, Unroll};
use crate::trusted::scalar::Scalar::I32;
use crate::types::Declaration;

/// An order is an `i32`: -1, 0 or 1, or this.
const UNORDERED: i128 = 2;

type Pairs = Vec<(Value, Value)>;

fn order(sign: i128) -> Number {
    Number::of(I32, sign)
}

impl Lowering {
    /// `method` is that of `PartialEq` or `PartialOrd`.
    pub fn compare(&mut self, method: &'static str, a: Value, b: Value) -> Flow<Number> {
        let (a, b) = (self.peel(a)?, self.peel(b)?);
        if let Some(callee) = self.own_method(method, &a, &b) {
            let result = self.call_callee(&callee, method, vec![a.shared(), b.shared()])?;
            return self.number(result);
        } else if matches!(method, "eq" | "ne") {
            let is_equal = self.equals(a, b)?;
            return Ok(if method == "eq" {
                is_equal
            } else {
                self.not(is_equal)
            });
        }
        let (a, b) = if a.is_sequence() || a.record().is_some() {
            let sign = self.order("partial_cmp", a, b)?;
            let is_unordered = self.equal(sign, order(UNORDERED));
            (
                self.select(
                    is_unordered,
                    order(if method.starts_with('l') { 1 } else { -1 }),
                    sign,
                ),
                order(0),
            )
        } else {
            (self.number(a)?, self.number(b)?)
        };
        Ok(match method {
            "lt" => self.less(a, b),
            "le" => self.at_most(a, b),
            "gt" => self.less(b, a),
            _ => self.at_most(b, a),
        })
    }

    /// A user's method for two values of one type.
    fn own_method(&self, method: &str, a: &Value, b: &Value) -> Option<Callee> {
        let ((first, _), (second, _)) = (a.record()?, b.record()?);
        self.implementation(
            method,
            [first.declaration()?.name, second.declaration()?.name],
        )
    }

    /// The pairs of fields that a derived impl compares, if the type has one.
    fn pairs(
        &self,
        a: &Value,
        b: &Value,
        derives: fn(&Declaration) -> bool,
    ) -> Flow<Option<(Kind, Pairs)>> {
        let ((kind, first), (other, second)) = match (a.record(), b.record()) {
            (Some(a), Some(b)) => (a, b),
            (None, None) => return Ok(None),
            _ => return self.unexpected("a comparison of two different types"),
        };
        let name = |kind: &Kind| {
            kind.declaration()
                .map(|own| own.variants.first().map(|first| (first.name, first.fields)))
        };
        match kind.declaration() {
            _ if name(&kind) != name(&other) => self.unexpected("a comparison of two different types"),
            Some(own) if !derives(own) => self.refuse(format_args!(
                "this comparison of `{}` is not derived, and has no impl in a `#[device]` module that is not generic",
                own.name
            )),
            _ => Ok(Some((kind, first.into_iter().zip(second).collect()))),
        }
    }

    pub fn equals(&mut self, a: Value, b: Value) -> Flow<Number> {
        let (a, b) = (self.peel(a)?, self.peel(b)?);
        if a.is_absent() || b.is_absent() {
            return Ok(false.into());
        } else if self.own_method("eq", &a, &b).is_some() {
            return self.compare("eq", a, b);
        } else if a.is_sequence() {
            let lens = (self.slice(a.clone())?.len, self.slice(b.clone())?.len);
            let is_as_long = self.equal(lens.0, lens.1);
            return self.and_then(is_as_long, |this| {
                let differs = |this: &mut Self, a, b| {
                    this.equals(a, b)
                        .map(|is_equal| this.select(is_equal, order(0), order(1)))
                };
                let sign = this.first_difference(
                    &a,
                    &b,
                    if lens.1.constant().is_some() {
                        lens.1
                    } else {
                        lens.0
                    },
                    differs,
                )?;
                Ok(this.is_zero(sign))
            });
        }
        let Some((kind, mut pairs)) = self.pairs(&a, &b, |own| own.derives_eq)? else {
            let (a, b) = (self.number(a)?, self.number(b)?);
            return Ok(self.equal(a, b));
        };
        if kind.declaration().is_some_and(|own| own.is_enum) {
            let tags = pairs.remove(0);
            let (tag, other) = (self.number(tags.0)?, self.number(tags.1)?);
            let is_alike = self.equal(tag, other);
            return self.and_then(is_alike, |this| {
                this.of_variant(&kind, tag, pairs, true.into(), Self::equals)
            });
        }
        pairs.into_iter().try_fold(true.into(), |all, (a, b)| {
            self.and_then(all, |this| this.equals(a, b))
        })
    }

    /// Compares the fields of two enums that are the variant with this discriminant.
    fn of_variant(
        &mut self,
        kind: &Kind,
        tag: Number,
        payloads: Pairs,
        without_fields: Number,
        compare: impl Fn(&mut Self, Value, Value) -> Flow<Number>,
    ) -> Flow<Number> {
        let variants = kind.declaration().map_or(&[][..], |own| own.variants);
        let mut with_fields = variants
            .iter()
            .zip(payloads)
            .filter(|(own, (a, b))| !own.fields.is_empty() && !a.is_absent() && !b.is_absent());
        with_fields.try_fold(without_fields, |earlier, (variant, (a, b))| {
            let is_this = self.equal(tag, tag.width().of(variant.discriminant.into()));
            let result = self.branch(
                is_this,
                |this| compare(this, a, b).map(Value::from),
                |_| Ok(earlier.into()),
            )?;
            self.number(result)
        })
    }

    /// The first order of `len` pairs of elements that is not 0.
    fn first_difference(
        &mut self,
        a: &Value,
        b: &Value,
        len: Number,
        compare: impl Fn(&mut Self, Value, Value) -> Flow<Number>,
    ) -> Flow<Number> {
        let sign = self.exitable(|this, exit| {
            this.repeat(len, Unroll::By(1), &mut |this, index| {
                let (a, b) = (this.element(a, index)?, this.element(b, index)?);
                let sign = compare(this, a, b)?;
                let differs = this.unequal(sign, order(0));
                this.when(differs, |this| this.leave(exit, sign.into()))
            })?;
            Ok(order(0).into())
        })?;
        self.number(sign)
    }

    /// `first`, unless that is 0.
    fn tie_break(
        &mut self,
        first: Number,
        second: impl FnOnce(&mut Self) -> Flow<Number>,
    ) -> Flow<Number> {
        let is_tied = self.is_zero(first);
        let sign = self.branch(
            is_tied,
            |this| second(this).map(Value::from),
            |_| Ok(first.into()),
        )?;
        self.number(sign)
    }

    pub fn order_of_numbers(&mut self, a: Number, b: Number) -> Number {
        let (is_less, is_equal, is_greater) = (self.less(a, b), self.equal(a, b), self.less(b, a));
        let sign = if a.is_float() {
            self.select(is_greater, order(1), order(UNORDERED))
        } else {
            order(1)
        };
        let sign = self.select(is_equal, order(0), sign);
        self.select(is_less, order(-1), sign)
    }

    /// `method` is `cmp` or `partial_cmp`.
    fn order(&mut self, method: &'static str, a: Value, b: Value) -> Flow<Number> {
        let (a, b) = (self.peel(a)?, self.peel(b)?);
        if let Some(callee) = self.own_method(method, &a, &b) {
            let mut result = self.call_callee(&callee, method, vec![a.shared(), b.shared()])?;
            if method == "partial_cmp" {
                result = self.call_library("sign_of_order", vec![result])?;
            }
            return self.number(
                result
                    .record()
                    .and_then(|(_, fields)| fields.into_iter().next())
                    .unwrap_or(result),
            );
        }
        let compare = move |this: &mut Self, a, b| this.order(method, a, b);
        if a.is_sequence() {
            let lens = (self.slice(a.clone())?.len, self.slice(b.clone())?.len);
            let common = self.min(lens.0, lens.1);
            let sign = self.first_difference(&a, &b, common, compare)?;
            return self.tie_break(sign, |this| Ok(this.order_of_numbers(lens.0, lens.1)));
        }
        let Some((kind, mut pairs)) = self.pairs(&a, &b, |own| own.derives_ord)? else {
            let (a, b) = (self.number(a)?, self.number(b)?);
            return Ok(self.order_of_numbers(a, b));
        };
        if kind.declaration().is_some_and(|own| own.is_enum) {
            let tags = pairs.remove(0);
            let (tag, other) = (self.number(tags.0)?, self.number(tags.1)?);
            let sign = self.order_of_numbers(tag, other);
            return self.tie_break(sign, |this| {
                this.of_variant(&kind, tag, pairs, order(0), compare)
            });
        }
        pairs.into_iter().try_fold(order(0), |sign, (a, b)| {
            self.tie_break(sign, |this| compare(this, a, b))
        })
    }

    /// The result of `cmp` or `partial_cmp`.
    pub fn ordering(&mut self, method: &'static str, a: Value, b: Value) -> Flow<Value> {
        let sign = self.order(method, a, b)?;
        let is_ordered = self.unequal(sign, order(UNORDERED));
        Ok(if method == "cmp" {
            Value::ordering(sign)
        } else {
            self.some_if(is_ordered, Value::ordering(sign))
        })
    }

    pub fn is_within(
        &mut self,
        value: &Value,
        start: Option<Value>,
        end: Option<Value>,
        is_inclusive: bool,
    ) -> Flow<Number> {
        let is_from = start.map_or(Ok(true.into()), |start| {
            self.compare("le", start, value.clone())
        })?;
        let is_until = end.map_or(Ok(true.into()), |end| {
            self.compare(if is_inclusive { "le" } else { "lt" }, value.clone(), end)
        })?;
        Ok(self.and(is_from, is_until))
    }
}
