//! The methods of floats.

use super::number::Number;
use super::value::Value;
use super::{Flow, Lowering};
use crate::trusted::ir::{FUNCTIONS, Op};
use crate::trusted::scalar::Scalar;

impl Lowering {
    /// One of [`FUNCTIONS`]. The check refuses any other.
    pub fn function(&mut self, name: &str, operands: &[Number]) -> Number {
        let index = FUNCTIONS.iter().position(|own| own.0 == name);
        self.op(Op::Function(index.unwrap_or(usize::MAX)), operands)
    }

    pub fn float_method(&mut self, name: &'static str, numbers: &[Number]) -> Flow<Value> {
        let (a, width) = (numbers[0], numbers[0].width());
        let exactly = |value: f32| width.float(value, value.into());
        Ok(Value::Number(match (name, &numbers[1..]) {
            ("to_be_bytes" | "to_le_bytes" | "to_ne_bytes", []) => {
                return Ok(Value::list(
                    self.bytes_of(name, a).into_iter().map(Value::from),
                ));
            }
            ("sin_cos", []) => {
                return Ok(Value::tuple(
                    ["sin", "cos"].map(|own| self.function(own, &[a]).into()),
                ));
            }
            ("total_cmp", &[b]) => {
                let [a, b] = [a, b].map(|own| self.total_order_key(own));
                return Ok(Value::ordering(self.order_of_numbers(a, b)));
            }
            ("to_bits", []) => self.bits_of(a),
            ("is_nan", []) => self.op(Op::IsNan, &[a]),
            (
                "is_finite" | "is_infinite" | "is_normal" | "is_sign_negative" | "is_sign_positive",
                [],
            ) => self.classify(name, a),
            ("recip", []) => self.op(Op::Div, &[exactly(1.0), a]),
            ("to_degrees", []) => self.mul(a, width.float(1_f32.to_degrees(), 1_f64.to_degrees())),
            ("to_radians", []) => self.mul(a, width.float(1_f32.to_radians(), 1_f64.to_radians())),
            ("fract", []) => {
                let whole = self.function("trunc", &[a]);
                self.sub(a, whole)
            }
            ("signum", []) => {
                let (is_nan, sign) = (
                    self.op(Op::IsNan, &[a]),
                    self.function("copysign", &[exactly(1.0), a]),
                );
                self.select(is_nan, a, sign)
            }
            ("log", &[base]) => {
                let logarithms = [a, base].map(|own| self.function("ln", &[own]));
                self.op(Op::Div, &logarithms)
            }
            ("midpoint", &[b]) => {
                // Halving first cannot overflow, and halving last loses no bit of a tiny number.
                let (sum, halves) = (
                    self.add(a, b),
                    [a, b].map(|own| self.mul(own, exactly(0.5))),
                );
                let (is_finite, late, early) = (
                    self.classify("is_finite", sum),
                    self.mul(sum, exactly(0.5)),
                    self.add(halves[0], halves[1]),
                );
                self.select(is_finite, late, early)
            }
            ("rem_euclid" | "div_euclid", &[b]) => self.euclid(name, a, b),
            ("powi", &[exponent]) => self.float_power(a, exponent)?,
            ("clamp", &[low, high]) => {
                let is_ordered = match (value_of(low), value_of(high)) {
                    (Some(low), Some(high)) => (low <= high).into(),
                    _ => self.at_most(low, high),
                };
                self.check(is_ordered, "min > max, or either was NaN")?;
                let (is_low, is_high) = (self.less(a, low), self.less(high, a));
                let lowered = self.select(is_high, high, a);
                self.select(is_low, low, lowered)
            }
            _ => self.function(name, numbers),
        }))
    }

    /// By the bits, which no compiler's idea of floats changes.
    fn classify(&mut self, name: &str, a: Number) -> Number {
        let (width, bits) = (a.width(), self.bits_of(a));
        let bits_of = |own: Number| bits.width().of(own.constant().unwrap_or_default());
        let (infinity, least) = (
            bits_of(width.float(f32::INFINITY, f64::INFINITY)),
            bits_of(width.float(f32::MIN_POSITIVE, f64::MIN_POSITIVE)),
        );
        let magnitude = self.and(bits, bits_of(width.signed().max()));
        match name {
            "is_finite" => self.less(magnitude, infinity),
            "is_infinite" => self.equal(magnitude, infinity),
            "is_sign_positive" => self.equal(magnitude, bits),
            "is_sign_negative" => self.unequal(magnitude, bits),
            _ => {
                let (is_finite, is_large_enough) = (
                    self.less(magnitude, infinity),
                    self.at_most(least, magnitude),
                );
                self.and(is_finite, is_large_enough)
            }
        }
    }

    /// A signed integer that is ordered as `total_cmp` orders the float.
    fn total_order_key(&mut self, a: Number) -> Number {
        let (signed, bits) = (a.width().signed(), self.bits_of(a));
        let bits = self.cast(bits, signed);
        let sign = self.shr(bits, signed.bits() - 1);
        let flip = self.and(sign, signed.max());
        self.xor(bits, flip)
    }

    fn euclid(&mut self, name: &str, a: Number, b: Number) -> Number {
        let (rest, width) = (self.op(Op::Rem, &[a, b]), a.width());
        let is_below = self.is_negative(rest);
        let (plain, step) = if name == "rem_euclid" {
            (rest, self.function("abs", &[b]))
        } else {
            let (quotient, is_positive) = (self.op(Op::Div, &[a, b]), self.less(width.of(0), b));
            (
                self.function("trunc", &[quotient]),
                self.select(is_positive, width.float(-1.0, -1.0), width.float(1.0, 1.0)),
            )
        };
        let moved = self.add(plain, step);
        self.select(is_below, moved, plain)
    }

    /// Rust's multiplications in Rust's order, and so its bits. `pown` is approximate, and slow.
    fn float_power(&mut self, base: Number, exponent: Number) -> Flow<Number> {
        let (one, is_negative) = (base.width().float(1.0, 1.0), self.is_negative(exponent));
        let magnitude = self.negate_if(is_negative, exponent);
        let (magnitude, result, square) = (
            self.cast(magnitude, Scalar::U32),
            self.own(one.into())?,
            self.own(base.into())?,
        );
        self.for_bits(magnitude, &mut |this, is_set, _| {
            let (so_far, factor) = (this.number(result.clone())?, this.number(square.clone())?);
            let (product, squared) = (this.mul(so_far, factor), this.mul(factor, factor));
            let product = this.select(is_set, product, so_far);
            this.store(&result, product.into())?;
            this.store(&square, squared.into())
        })?;
        let result = self.number(result)?;
        let inverse = self.op(Op::Div, &[one, result]);
        Ok(self.select(is_negative, inverse, result))
    }
}

fn value_of(float: Number) -> Option<f64> {
    float.constant().map(|bits| match float.width().scalar {
        Scalar::F32 => f32::from_bits(bits as u32).into(),
        _ => f64::from_bits(bits as u64),
    })
}
