//! The operators and methods of integers that can overflow, and their other methods.

use super::number::{Number, Width};
use super::value::Value;
use super::{Flow, Lowering};
use crate::tree::Unroll;
use crate::trusted::ir::Op;
use crate::trusted::scalar::Interval;
use crate::trusted::scalar::Scalar::{U32, U64};

/// A result that wraps around, and whether it is exact.
type Wrapped = (Number, Number);

fn overflow_message(method: &str) -> &'static str {
    match method {
        "add" => "attempt to add with overflow",
        "sub" => "attempt to subtract with overflow",
        "mul" | "pow" => "attempt to multiply with overflow",
        "neg" | "abs" => "attempt to negate with overflow",
        "shl" => "attempt to shift left with overflow",
        "shr" => "attempt to shift right with overflow",
        "div" => "attempt to divide with overflow",
        _ => "attempt to calculate the remainder with overflow",
    }
}

impl Lowering {
    /// An operator, `abs` or `pow`. A division that overflows fails in any profile.
    pub fn as_the_profile_says(&mut self, method: &str, numbers: &[Number]) -> Flow<Number> {
        self.check_divisor(method, numbers)?;
        let (result, is_exact) = self.wrapped(method, numbers)?;
        if self.frame.overflow_checks || matches!(method, "div" | "rem") {
            self.check(is_exact, overflow_message(method))?;
        }
        Ok(result)
    }

    fn has_divisor(&mut self, method: &str, numbers: &[Number]) -> Number {
        match (method, numbers) {
            ("div" | "rem", &[_, b]) => self.unequal(b, b.width().of(0)),
            _ => true.into(),
        }
    }

    fn check_divisor(&mut self, method: &str, numbers: &[Number]) -> Flow<()> {
        let has_divisor = self.has_divisor(method, numbers);
        self.check(
            has_divisor,
            if method == "div" {
                "attempt to divide by zero"
            } else {
                "attempt to calculate the remainder with a divisor of zero"
            },
        )
    }

    fn wrapped(&mut self, method: &str, numbers: &[Number]) -> Flow<Wrapped> {
        let (a, b, width) = (numbers[0], numbers[numbers.len() - 1], numbers[0].width());
        let (op, fits, operands) = match method {
            "add" => (Op::Add, Op::AddFits, [a, b]),
            "sub" => (Op::Sub, Op::SubFits, [a, b]),
            "mul" => (Op::Mul, Op::MulFits, [a, b]),
            "neg" => (Op::Sub, Op::SubFits, [width.of(0), a]),
            "abs" => {
                let is_negative = self.is_negative(a);
                return Ok((self.negate_if(is_negative, a), self.unequal(a, width.min())));
            }
            "add_signed" => {
                let (is_negative, step) = (self.is_negative(b), self.cast(b, width));
                let sum = self.add(a, step);
                let falls = self.less(sum, a);
                return Ok((sum, self.equal(falls, is_negative)));
            }
            "shl" | "shr" => {
                let (unsigned, amount) = (self.cast(b, b.width().unsigned()), self.cast(b, U32));
                let is_short = self.less(unsigned, unsigned.width().of(width.bits().into()));
                return Ok((
                    self.op(
                        if method == "shl" { Op::Shl } else { Op::Shr },
                        &[a, amount],
                    ),
                    is_short,
                ));
            }
            "div" | "rem" => return self.divide(method == "rem", a, b),
            "pow" => return self.power(a, b),
            _ => return self.unexpected(format_args!("`{method}` on integers")),
        };
        Ok((self.op(op, &operands), self.op(fits, &operands)))
    }

    fn divide(&mut self, is_remainder: bool, a: Number, b: Number) -> Flow<Wrapped> {
        let width = a.width();
        let mut is_exact = true.into();
        if width.is_signed() {
            let (has_room, keeps_sign) =
                (self.unequal(a, width.min()), self.unequal(b, width.of(-1)));
            is_exact = self.or(has_room, keeps_sign);
        }
        if !width.is_wide {
            return Ok((
                self.op(if is_remainder { Op::Rem } else { Op::Div }, &[a, b]),
                is_exact,
            ));
        }
        let signs = [a, b].map(|own| self.is_negative(own));
        let magnitudes = [a, b].map(|own| self.magnitude(own).into());
        let both = self.call_library("divide_wide", magnitudes.into())?;
        let result = self
            .field(both, if is_remainder { "1" } else { "0" })
            .and_then(|own| self.number(own))?;
        let (result, is_negative) = (
            self.cast(result, width),
            if is_remainder {
                signs[0]
            } else {
                self.xor(signs[0], signs[1])
            },
        );
        Ok((self.negate_if(is_negative, result), is_exact))
    }

    fn magnitude(&mut self, a: Number) -> Number {
        let is_negative = self.is_negative(a);
        let magnitude = self.negate_if(is_negative, a);
        self.cast(magnitude, a.width().unsigned())
    }

    /// Runs `step` for each bit of the unsigned `exponent`, lowest first, with that bit and whether more follow.
    pub fn for_bits(
        &mut self,
        exponent: Number,
        step: &mut dyn FnMut(&mut Self, Number, Number) -> Flow<()>,
    ) -> Flow<()> {
        let zeros = self.op(Op::LeadingZeros, &[exponent]);
        let (count, unroll) = (
            self.sub(32_u32.into(), zeros),
            if exponent.constant().is_some() {
                Unroll::Fully
            } else {
                Unroll::By(1)
            },
        );
        self.repeat(count, unroll, &mut |this, index| {
            let left = this.shr(exponent, index);
            let bit = this.and(left, 1_u32);
            let (is_set, has_more) = (this.equal(bit, 1_u32), this.less(1_u32.into(), left));
            step(this, is_set, has_more)
        })
    }

    /// Squares only while a bit of the exponent is left, so it overflows only if the result does.
    fn power(&mut self, base: Number, exponent: Number) -> Flow<Wrapped> {
        let (result, square) = (self.own(base.width().of(1).into())?, self.own(base.into())?);
        let is_exact = self.own(Number::from(true).into())?;
        self.for_bits(exponent, &mut |this, is_set, has_more| {
            [(is_set, &result), (has_more, &square)]
                .into_iter()
                .try_for_each(|(is_due, variable)| {
                    this.when(is_due, |this| {
                        let factors =
                            [this.number(variable.clone())?, this.number(square.clone())?];
                        let ((product, fits), was_exact) = (
                            this.wrapped("mul", &factors)?,
                            this.number(is_exact.clone())?,
                        );
                        let fits = this.and(was_exact, fits);
                        this.store(variable, product.into())?;
                        this.store(&is_exact, fits.into())
                    })
                })
        })?;
        Ok((self.number(result)?, self.number(is_exact)?))
    }

    /// Whether the exact result of what has overflowed is below the type's range.
    fn overflows_downward(&mut self, method: &str, numbers: &[Number]) -> Number {
        let (a, b) = (numbers[0], numbers[numbers.len() - 1]);
        let signs = [a, b].map(|own| self.is_negative(own));
        match method {
            "add" | "add_signed" => signs[1],
            "sub" => self.not(signs[1]),
            "mul" => self.xor(signs[0], signs[1]),
            "pow" => {
                let bit = self.and(b, 1_u32);
                let is_odd = self.equal(bit, 1_u32);
                self.and(signs[0], is_odd)
            }
            _ => false.into(),
        }
    }

    /// A method such as `checked_add`, by the two parts of its name.
    fn with_policy(&mut self, policy: &str, method: &str, numbers: &[Number]) -> Flow<Value> {
        if policy != "checked" {
            self.check_divisor(method, numbers)?;
        }
        let (result, is_exact) = match method {
            "next_power_of_two" => self.next_power_of_two(numbers[0]),
            _ => self.wrapped(method, numbers)?,
        };
        let width = result.width();
        Ok(match policy {
            "wrapping" => result.into(),
            "overflowing" => Value::tuple([result.into(), self.not(is_exact).into()]),
            "checked" => {
                let has_divisor = self.has_divisor(method, numbers);
                let is_exact = self.and(is_exact, has_divisor);
                self.some_if(is_exact, result.into())
            }
            "unbounded" => {
                let beyond = if method == "shr" && width.is_signed() {
                    self.shr(numbers[0], width.bits() - 1)
                } else {
                    width.of(0)
                };
                self.select(is_exact, result, beyond).into()
            }
            _ => {
                let is_downward = self.overflows_downward(method, numbers);
                let limit = self.select(is_downward, width.min(), width.max());
                self.select(is_exact, result, limit).into()
            }
        })
    }

    pub fn integer_method(&mut self, name: &'static str, numbers: &[Number]) -> Flow<Value> {
        let (a, width) = (numbers[0], numbers[0].width());
        if let Some((
            policy @ ("checked" | "overflowing" | "saturating" | "unbounded" | "wrapping"),
            method,
        )) = name.split_once('_')
        {
            return self.with_policy(policy, method, numbers);
        }
        Ok(Value::Number(match (name, &numbers[1..]) {
            ("to_be_bytes" | "to_le_bytes" | "to_ne_bytes", []) => {
                return Ok(Value::list(
                    self.bytes_of(name, a).into_iter().map(Value::from),
                ));
            }
            ("abs", []) | ("pow", [_]) => self.as_the_profile_says(name, numbers)?,
            ("min", &[b]) => self.min(a, b),
            ("max", &[b]) => self.max(a, b),
            ("clamp", &[low, high]) => {
                let is_ordered = self.at_most(low, high);
                self.check(is_ordered, "min > max")?;
                let raised = self.max(a, low);
                self.min(raised, high)
            }
            ("cast_signed", []) => self.cast(a, width.signed()),
            ("cast_unsigned", []) => self.cast(a, width.unsigned()),
            ("unsigned_abs", []) => self.magnitude(a),
            ("abs_diff", &[b]) => {
                let (most, least) = (self.max(a, b), self.min(a, b));
                let difference = self.sub(most, least);
                self.cast(difference, width.unsigned())
            }
            ("signum", []) => {
                let sign = self.order_of_numbers(a, width.of(0));
                self.cast(sign, width)
            }
            ("is_negative", []) => self.is_negative(a),
            ("is_positive", []) => self.less(width.of(0), a),
            ("midpoint", &[b]) => self.midpoint(a, b),

            ("to_ascii_lowercase" | "to_ascii_uppercase", []) => {
                let is_other_case = self.integer_method(
                    if name.ends_with("lowercase") {
                        "is_ascii_uppercase"
                    } else {
                        "is_ascii_lowercase"
                    },
                    numbers,
                )?;
                let (is_other_case, switched) =
                    (self.number(is_other_case)?, self.xor(a, width.of(32)));
                self.select(is_other_case, switched, a)
            }

            _ if name.contains("ascii") || name == "to_digit" => {
                return self.call_library(name, numbers.iter().map(|&own| own.into()).collect());
            }
            (_, &[b]) if b.width() == width && !name.starts_with("rotate") => {
                self.by_division(name, a, b)?
            }
            _ => self.of_bits(name, a, numbers[numbers.len() - 1])?,
        }))
    }

    /// It rounds toward zero.
    fn midpoint(&mut self, a: Number, b: Number) -> Number {
        let (differing, common) = (self.xor(a, b), self.and(a, b));
        let half = self.shr(differing, 1_u32);
        let floor = self.add(common, half);
        let is_negative = self.is_negative(floor);
        let raise = self.cast(is_negative, a.width());
        let raise = self.and(raise, differing);
        self.add(floor, raise)
    }

    fn by_division(&mut self, name: &str, a: Number, b: Number) -> Flow<Number> {
        let width = a.width();
        if name == "is_multiple_of" {
            let (rest, has_no_divisor) = (self.divide(true, a, b)?.0, self.is_zero(b));
            let rest = self.select(has_no_divisor, a, rest);
            return Ok(self.is_zero(rest));
        }
        let quotient = if name.starts_with("div") {
            self.as_the_profile_says("div", &[a, b])?
        } else {
            a
        };
        let rest = self.as_the_profile_says("rem", &[a, b])?;
        let (is_whole, is_below, is_divisor_negative) = (
            self.is_zero(rest),
            self.is_negative(rest),
            self.is_negative(b),
        );
        Ok(match name {
            "div_ceil" => {
                let extra = self.select(is_whole, width.of(0), width.of(1));
                self.add(quotient, extra)
            }
            "div_euclid" => {
                let step = self.select(is_divisor_negative, width.of(1), width.of(-1));
                let moved = self.add(quotient, step);
                self.select(is_below, moved, quotient)
            }
            "rem_euclid" => {
                let step = self.negate_if(is_divisor_negative, b);
                let (raised, most) = (self.add(rest, step), b.range.high.max(-b.range.low) - 1);
                self.select(is_below, raised, rest)
                    .within(Interval::new(0, most))
            }
            "next_multiple_of" => {
                let gap = self.sub(b, rest);
                let gap = self.select(is_whole, width.of(0), gap);
                self.as_the_profile_says("add", &[a, gap])?
            }
            _ => return self.unexpected(format_args!("`{name}` on integers")),
        })
    }

    /// `CountOnes` or `LeadingZeros` of the number's own bits.
    fn count(&mut self, op: Op, a: Number) -> Number {
        let (bits, own) = (self.bits_of(a), a.width().bits());
        let wide = if own < 32 { self.cast(bits, U32) } else { bits };
        let count = self.op(op, &[wide]);
        self.sub(
            count,
            if op == Op::LeadingZeros {
                32_u32.saturating_sub(own)
            } else {
                0
            },
        )
    }

    fn next_power_of_two(&mut self, a: Number) -> Wrapped {
        let (width, one) = (a.width(), a.width().of(1));
        let least = self.max(a, one);
        let below = self.sub(least, one);
        let zeros = self.count(Op::LeadingZeros, below);
        let (bits, fits) = (
            self.sub(width.bits().into(), zeros),
            self.less(0_u32.into(), zeros),
        );
        let power = self.shl(one, bits);
        (self.select(fits, power, width.of(0)), fits)
    }

    fn of_bits(&mut self, name: &'static str, a: Number, amount: Number) -> Flow<Number> {
        let width = a.width();
        let (inverted, is_native) = (
            self.not(a),
            name.ends_with("_be") == cfg!(target_endian = "big"),
        );
        Ok(match name {
            "count_ones" => self.count(Op::CountOnes, a),
            "count_zeros" => self.count(Op::CountOnes, inverted),
            "leading_zeros" => self.count(Op::LeadingZeros, a),
            "leading_ones" => self.count(Op::LeadingZeros, inverted),
            "trailing_ones" => self.of_bits("trailing_zeros", inverted, amount)?,
            "trailing_zeros" => {
                let below = self.sub(a, width.of(1));
                let trailing = self.and(below, inverted);
                let zeros = self.count(Op::LeadingZeros, trailing);
                self.sub(width.bits().into(), zeros)
            }
            "is_power_of_two" => {
                let ones = self.count(Op::CountOnes, a);
                self.equal(ones, 1_u32)
            }
            "next_power_of_two" => {
                let (power, fits) = self.next_power_of_two(a);
                self.check(
                    if self.frame.overflow_checks {
                        fits
                    } else {
                        true.into()
                    },
                    overflow_message("add"),
                )?;
                power
            }
            "rotate_left" | "rotate_right" => {
                let (bits, back) = (self.bits_of(a), self.sub(0_u32.into(), amount));
                let (left, right) = if name == "rotate_left" {
                    (amount, back)
                } else {
                    (back, amount)
                };
                let (high, low) = (self.shl(bits, left), self.shr(bits, right));
                let rotated = self.or(high, low);
                self.cast(rotated, width)
            }
            "to_be" | "to_le" | "from_be" | "from_le" if is_native => a,
            "swap_bytes" | "to_be" | "to_le" | "from_be" | "from_le" => {
                let bytes = self.bytes_of("to_le_bytes", a);
                self.of_bytes("from_be_bytes", bytes, width)
            }
            "reverse_bits" => {
                let swapped = self.of_bits("swap_bytes", a, amount)?;
                let mut bits = self.bits_of(swapped);
                for (shift, divisor) in [(4_u32, 17), (2, 5), (1, 3)] {
                    let mask = width.unsigned().of((u128::MAX / divisor) as i128);
                    let (high, low) = (self.shr(bits, shift), self.and(bits, mask));
                    let (lowered, raised) = (self.and(high, mask), self.shl(low, shift));
                    bits = self.or(lowered, raised);
                }
                self.cast(bits, width)
            }
            _ => self.logarithm_or_root(name, a)?,
        })
    }

    fn logarithm_or_root(&mut self, name: &'static str, a: Number) -> Flow<Number> {
        let (width, is_root) = (a.width(), name == "isqrt");
        let is_allowed = self.at_most(width.of((!is_root).into()), a);
        self.check(
            is_allowed,
            if is_root {
                "argument of integer square root cannot be negative"
            } else {
                "argument of integer logarithm must be positive"
            },
        )?;
        if name == "ilog2" {
            let zeros = self.count(Op::LeadingZeros, a);
            return Ok(self.sub((width.bits() - 1).into(), zeros));
        }
        let wide = self.cast(
            a,
            Width {
                scalar: U64,
                ..width
            },
        );
        let result = self.call_library(
            &format!("{name}_{}", wide.width().bits()),
            vec![wide.into()],
        )?;
        let result = self.number(result)?;
        Ok(if is_root {
            self.cast(result, width)
        } else {
            result
        })
    }
}
