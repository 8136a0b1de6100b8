//! Integers of 128 bits, as two halves. Their division is in the [library](super::library).

use super::Lowering;
use super::number::{Number, Width};
use crate::trusted::ir::Op;
use crate::trusted::scalar::Scalar::{self, I64, U32, U64};

pub(super) fn halves(a: Number) -> (Number, Number) {
    (
        Number { high: None, ..a },
        a.high.unwrap_or(a.operand).into(),
    )
}

impl Lowering {
    pub fn wide_op(&mut self, op: Op, operands: &[Number]) -> Number {
        let (a, b) = (operands[0], operands[operands.len() - 1]);
        let ((a_low, a_high), (b_low, b_high), half) = (halves(a), halves(b), a.width().scalar);
        let (low, high) = match op {
            Op::Select => {
                let (low, high) = halves(operands[1]);
                (self.select(a, low, b_low), self.select(a, high, b_high))
            }
            Op::And | Op::Or | Op::Xor => {
                (self.op(op, &[a_low, b_low]), self.op(op, &[a_high, b_high]))
            }
            Op::Add | Op::Sub => {
                let (low, high) = (self.op(op, &[a_low, b_low]), self.op(op, &[a_high, b_high]));
                let carries = if op == Op::Add {
                    self.less(low, a_low)
                } else {
                    self.less(a_low, b_low)
                };
                let carry = self.cast(carries, half);
                (low, self.op(op, &[high, carry]))
            }
            Op::Mul => {
                let (carry, cross) = self.high_products(a, b);
                let high = self.add(carry, cross);
                (self.mul(a_low, b_low), self.cast(high, half))
            }
            Op::Shl | Op::Shr => self.wide_shift(op, a, b),
            _ => return self.wide_question(op, a, b),
        };
        Number::wide(low, high)
    }

    /// The two parts of a product's high half: from the low halves, and from a low and a high one.
    fn high_products(&mut self, a: Number, b: Number) -> (Number, Number) {
        let ((a_low, a_high), (b_low, b_high)) = (halves(a), halves(b));
        let [first, second] = [(a_high, b_low), (b_high, a_low)].map(|(high, low)| {
            let high = self.cast(high, U64);
            self.mul(high, low)
        });
        (
            self.op(Op::MulHigh, &[a_low, b_low]),
            self.add(first, second),
        )
    }

    fn wide_shift(&mut self, op: Op, a: Number, amount: Number) -> (Number, Number) {
        let ((low, high), half) = (halves(a), a.width().scalar);
        let far = self.and(amount, 64_u32);
        let (is_near, back) = (self.is_zero(far), self.not(amount));
        let (from, to) = if op == Op::Shl {
            (low, high)
        } else {
            (high, low)
        };
        let (moved, kept) = (self.op(op, &[from, amount]), self.op(op, &[to, amount]));
        // In two steps, as a shift by 64 would be one by 0.
        let (opposite, from_bits) = (
            if op == Op::Shl { Op::Shr } else { Op::Shl },
            self.cast(from, U64),
        );
        let crossing = self.op(opposite, &[from_bits, 1_u32.into()]);
        let crossing = self.op(opposite, &[crossing, back]);
        let [crossing, arrived] = [crossing, moved].map(|own| self.cast(own, to.width()));
        let joined = self.or(kept, crossing);
        let filler = if op == Op::Shr && half == I64 {
            self.shr(high, 63_u32)
        } else {
            from.width().of(0)
        };
        let (from, to) = (
            self.select(is_near, moved, filler),
            self.select(is_near, joined, arrived),
        );
        if op == Op::Shl {
            (from, to)
        } else {
            (to, from)
        }
    }

    /// The operations whose results are not made half by half.
    fn wide_question(&mut self, op: Op, a: Number, b: Number) -> Number {
        let ((a_low, a_high), (b_low, b_high)) = (halves(a), halves(b));
        match op {
            Op::Equal | Op::Less | Op::LessOrEqual => {
                let (is_tied, by_low) = (self.equal(a_high, b_high), self.op(op, &[a_low, b_low]));
                let by_high = self.op(op, &[a_high, b_high]);
                self.select(is_tied, by_low, by_high)
            }
            Op::Min | Op::Max => {
                let is_less = self.less(a, b);
                if op == Op::Min {
                    self.select(is_less, a, b)
                } else {
                    self.select(is_less, b, a)
                }
            }
            Op::CountOnes | Op::LeadingZeros => {
                let (low, high) = (self.op(op, &[a_low]), self.op(op, &[a_high]));
                let sum = self.add(low, high);
                let needs_both = if op == Op::CountOnes {
                    true.into()
                } else {
                    self.is_zero(a_high)
                };
                self.select(needs_both, sum, high)
            }
            // A sum is less than `a` exactly if `b` is negative, unless it has wrapped around.
            Op::AddFits | Op::SubFits => {
                let (result, is_negative) = (
                    if op == Op::AddFits {
                        self.add(a, b)
                    } else {
                        self.sub(a, b)
                    },
                    self.is_negative(b),
                );
                let falls = if op == Op::AddFits {
                    self.less(result, a)
                } else {
                    self.less(a, result)
                };
                self.equal(falls, is_negative)
            }
            Op::MulFits => self.product_fits(a, b),
            // The check refuses this.
            _ => self.op(op, &[a_low, false.into()]),
        }
    }

    fn product_fits(&mut self, a: Number, b: Number) -> Number {
        let (width, signs) = (a.width(), [a, b].map(|own| self.is_negative(own)));
        let [a, b] = [(a, signs[0]), (b, signs[1])].map(|(own, is_negative)| {
            let magnitude = self.negate_if(is_negative, own);
            self.cast(magnitude, width.unsigned())
        });
        let ((a_low, a_high), (b_low, b_high), (carry, cross)) =
            (halves(a), halves(b), self.high_products(a, b));
        let (smaller, product) = (self.min(a_high, b_high), self.mul(a, b));
        let is_negative = self.xor(signs[0], signs[1]);
        let [most, extra] = [width.max(), is_negative].map(|own| self.cast(own, width.unsigned()));
        let most = self.add(most, extra);
        let conditions = [
            self.is_zero(smaller),
            self.op(Op::MulFits, &[a_high, b_low]),
            self.op(Op::MulFits, &[b_high, a_low]),
            self.op(Op::AddFits, &[carry, cross]),
            self.at_most(product, most),
        ];
        conditions
            .into_iter()
            .fold(true.into(), |all, own| self.and(all, own))
    }

    /// One of the two types is wide.
    pub fn wide_cast(&mut self, a: Number, to: Width) -> Number {
        let (low, high) = halves(a);
        match (a.high.is_some(), to.is_wide) {
            (true, true) => Number::wide(low, self.cast(high, to.scalar)),
            (true, false) if to.scalar.is_float() => self.float_of_wide(a, to.scalar),
            (true, false) => self.cast(low, to),
            _ if a.is_float() => self.wide_of_float(a, to),
            _ => {
                let is_negative = self.is_negative(a);
                let high = self.select(
                    is_negative,
                    Number::of(to.scalar, -1),
                    Number::of(to.scalar, 0),
                );
                Number::wide(self.cast(a, U64), high)
            }
        }
    }

    /// The top 64 bits round as the whole does, if their last bit says whether any below them is set.
    fn float_of_wide(&mut self, a: Number, float: Scalar) -> Number {
        let is_negative = self.is_negative(a);
        let magnitude = self.negate_if(is_negative, a);
        let magnitude = self.cast(magnitude, a.width().unsigned());
        let zeros = self.op(Op::LeadingZeros, &[halves(magnitude).1]);
        let shift = self.sub(64_u32.into(), zeros);
        let top = self.shr(magnitude, shift);
        let restored = self.shl(top, shift);
        let is_inexact = self.unequal(restored, magnitude);
        let sticky = self.cast(is_inexact, U64);
        let top = self.or(halves(top).0, sticky);

        let (bias, fraction_bits) = if float == Scalar::F32 {
            (127_u32, 23_u32)
        } else {
            (1023, 52)
        };
        let (exponent, sign) = (self.add(shift, bias), self.cast(is_negative, U32));
        let sign = self.shl(sign, float.bits() - 1 - fraction_bits);
        let scale = self.or(exponent, sign);
        let scale = self.cast(scale, float.unsigned());
        let scale = self.shl(scale, fraction_bits);
        let (top, scale) = (
            self.cast(top, float),
            self.op(Op::Reinterpret(float), &[scale]),
        );
        self.mul(top, scale)
    }

    /// Each step is exact, as it only drops bits of the float.
    fn wide_of_float(&mut self, a: Number, to: Width) -> Number {
        let power = |exponent: i32| a.width().float(2_f32.powi(exponent), 2_f64.powi(exponent));
        let (is_negative, magnitude) = (self.is_negative(a), self.function("abs", &[a]));
        let scaled = self.mul(magnitude, power(-64));
        let high = self.cast(scaled, U64);
        let taken = self.cast(high, a.width());
        let taken = self.mul(taken, power(64));
        let rest = self.sub(magnitude, taken);
        let whole = Number::wide(self.cast(rest, U64), high);
        let whole = self.cast(whole, to);
        let is_beyond = self.at_most(power(64 - i32::from(to.is_signed())), scaled);
        let signed = if to.is_signed() {
            self.negate_if(is_negative, whole)
        } else {
            self.select(is_negative, to.of(0), whole)
        };
        let limit = self.select(is_negative, to.min(), to.max());
        self.select(is_beyond, limit, signed)
    }
}
