//! Checking and printing operators and casts, with Rust's results.

use super::body::{Body, Flow, Operand, refuse};
use super::program::{Site, float_literal};
use super::tree::Line;
use super::types::{Scalar, Type};

/// An operator or a method, where it is called.
#[derive(Clone, Copy)]
pub(super) struct Call {
    pub name: &'static str,
    pub line: Line,
}

impl Call {
    pub fn site(self, message: &'static str) -> Site {
        Site {
            message,
            operation: self.name,
            line: self.line,
        }
    }
}

#[derive(Clone, Copy)]
pub(super) enum Arithmetic {
    Add,
    Subtract,
    Multiply,
}

use Arithmetic::*;

impl Body<'_, '_, '_> {
    /// Where `name` is printed, it has just been found equal to a literal of this file.
    pub fn operation(
        &mut self,
        name: &'static str,
        operands: &[Operand],
        line: Line,
    ) -> Flow<Operand> {
        let call = Call { name, line };
        let Some((first, others)) = operands.split_first() else {
            return refuse("an operation on nothing");
        };
        let ty = first.scalar()?;
        let is_alike = others.iter().all(|other| other.ty == first.ty);
        let (is_float, is_integer) = (is_alike && ty.is_float(), is_alike && ty.is_integer());
        match (name, operands) {
            ("==" | "!=" | "<" | "<=" | ">" | ">=", [a, b]) if is_alike => {
                self.temporary(Scalar::Bool, format_args!("{a} {name} {b}"))
            }
            ("+" | "-" | "*" | "/", [a, b]) if is_float => {
                self.temporary(ty, format_args!("{a} {name} {b}"))
            }
            ("%", [a, b]) if is_float => self.temporary(ty, format_args!("fmod({a}, {b})")),
            ("-", [a]) if is_float => self.temporary(ty, format_args!("-{a}")),
            ("!", [a]) if ty == Scalar::Bool => self.temporary(ty, format_args!("!{a}")),
            ("!", [a]) if is_integer => self.temporary(ty, format_args!("~{a}")),
            ("&", [a, b]) if is_alike && ty.is_unsigned() => {
                let highest = a.bounds().1.min(b.bounds().1);
                Ok(self
                    .temporary(ty, format_args!("{a} & {b}"))?
                    .within(0..=highest))
            }
            ("&" | "|" | "^", [a, b]) if is_alike && !is_float => {
                self.temporary(ty, format_args!("{a} {name} {b}"))
            }
            ("+", [a, b]) if is_integer => {
                self.arithmetic(Add, a, b, call.site("attempt to add with overflow"))
            }
            ("-", [a, b]) if is_integer => self.arithmetic(
                Subtract,
                a,
                b,
                call.site("attempt to subtract with overflow"),
            ),
            ("*", [a, b]) if is_integer => self.arithmetic(
                Multiply,
                a,
                b,
                call.site("attempt to multiply with overflow"),
            ),
            ("-", [a]) if ty.is_signed() => {
                let zero = Operand::integer(ty, 0);
                self.arithmetic(
                    Subtract,
                    &zero,
                    a,
                    call.site("attempt to negate with overflow"),
                )
            }
            ("/" | "%", [a, b]) if is_integer => self.divide(name == "%", a, b, call),
            ("<<" | ">>", [a, b]) if ty.is_integer() && b.scalar()?.is_integer() => {
                if self.overflow_checks && !b.fits(0..=i128::from(ty.bits()) - 1) {
                    let is_short =
                        format!("({}){b} < {}", b.scalar()?.wrapping().name(), ty.bits());
                    self.check(is_short, call.site("attempt to shift with overflow"))?;
                }
                self.shift(name == "<<", a, b)
            }
            _ if is_float || ty.is_float() && name == "powi" => {
                self.float_method(call, ty, operands)
            }
            _ if ty.is_integer() => self.integer_method(call, ty, operands),
            _ => refuse(format_args!("`{name}` on these operands")),
        }
    }

    /// Fails on overflow if the app's profile does. Both are integers of one type.
    pub fn arithmetic(
        &mut self,
        kind: Arithmetic,
        a: &Operand,
        b: &Operand,
        site: Site,
    ) -> Flow<Operand> {
        let (result, is_exact) = self.wrapping(kind, a, b)?;
        if let Some(is_exact) = is_exact.filter(|_| self.overflow_checks) {
            self.check(is_exact, site)?;
        }
        Ok(result)
    }

    /// The result that wraps around and, if it may have, the condition that it has not.
    pub fn wrapping(
        &mut self,
        kind: Arithmetic,
        a: &Operand,
        b: &Operand,
    ) -> Flow<(Operand, Option<String>)> {
        let ty = a.scalar()?;
        let (symbol, exact): (_, fn(i128, i128) -> i128) = match kind {
            Add => ('+', i128::saturating_add),
            Subtract => ('-', i128::saturating_sub),
            Multiply => ('*', i128::saturating_mul),
        };
        let wide = ty.wrapping().name();
        let r = match ty == ty.wrapping() {
            true => self.temporary(ty, format_args!("{a} {symbol} {b}"))?,
            false => self.temporary(ty, format_args!("({wide}){a} {symbol} ({wide}){b}"))?,
        };
        let ((a_low, a_high), (b_low, b_high)) = (a.bounds(), b.bounds());
        let mut corners = [
            (a_low, b_low),
            (a_low, b_high),
            (a_high, b_low),
            (a_high, b_high),
        ]
        .map(|(a, b)| exact(a, b));
        corners.sort_unstable();
        let narrowed = r.clone().within(corners[0]..=corners[3]);
        if narrowed.fits(ty.range()) {
            return Ok((narrowed, None));
        }
        let is_exact = match (kind, ty.is_signed(), ty.bits()) {
            (Add, false, _) => format!("{r} >= {a}"),
            (Add, true, _) => format!("(({a} ^ {r}) & ({b} ^ {r})) >= 0"),
            (Subtract, false, _) => format!("{a} >= {b}"),
            (Subtract, true, _) => format!("(({a} ^ {b}) & ({a} ^ {r})) >= 0"),
            (Multiply, false, 64) => format!("mul_hi((ulong){a}, (ulong){b}) == 0"),
            (Multiply, true, 64) => format!("mul_hi((long){a}, (long){b}) == {r} >> 63"),
            (Multiply, false, _) => format!("(ulong){a} * {b} == {r}"),
            (Multiply, true, _) => format!("(long){a} * {b} == {r}"),
        };
        Ok((r, Some(is_exact)))
    }

    /// Both are integers of one type. A divisor that would trap is replaced by 1.
    pub fn divide(
        &mut self,
        remainder: bool,
        a: &Operand,
        b: &Operand,
        call: Call,
    ) -> Flow<Operand> {
        let ty = a.scalar()?;
        let (symbol, by_zero, overflow) = match remainder {
            true => (
                '%',
                "attempt to calculate the remainder with a divisor of zero",
                "attempt to calculate the remainder with overflow",
            ),
            false => (
                '/',
                "attempt to divide by zero",
                "attempt to divide with overflow",
            ),
        };
        let lowest = *ty.range().start();
        let no_overflow = format!("({a} != {} || {b} != -1)", ty.literal(lowest));
        let may_overflow = a.range.contains(&lowest) && b.range.contains(&-1);
        let mut divisor = b.clone();
        for (may_fail, condition, message, up_to_one) in [
            (b.range.contains(&0), format!("({b} != 0)"), by_zero, 1),
            (may_overflow, no_overflow, overflow, 2),
        ] {
            if may_fail {
                self.check(&condition, call.site(message))?;
                // Not `?:`, on which rusticl 25's compiler can crash in a narrow remainder.
                divisor =
                    self.temporary(ty, format_args!("{divisor} + !{condition} * {up_to_one}"))?;
            }
        }
        let result = self.temporary(ty, format_args!("{a} {symbol} {divisor}"))?;
        Ok(match remainder && ty.is_unsigned() {
            true => result.within(0..=(b.bounds().1 - 1).max(0)),
            false => result,
        })
    }

    /// Both are integers. The amount is masked.
    pub fn shift(&mut self, left: bool, a: &Operand, amount: &Operand) -> Flow<Operand> {
        let ty = a.scalar()?;
        let amount = format!("((uint){amount} & {})", ty.bits() - 1);
        match left {
            true => self.temporary(
                ty,
                format_args!("({}){a} << {amount}", ty.wrapping().name()),
            ),
            false => self.temporary(ty, format_args!("{a} >> {amount}")),
        }
    }

    pub fn cast(&mut self, a: Operand, to: &Type) -> Flow<Operand> {
        let (from, &Type::Scalar(to)) = (a.scalar()?, to) else {
            return refuse("a cast to what is no number");
        };
        let plain = format!("({}){a}", to.name());
        match to {
            _ if to == from => Ok(a),
            Scalar::Bool => refuse("a cast to `bool`"),
            _ if to.is_float() => self.temporary(to, plain),
            // `convert_*_sat` gives an extreme value for NaN on some drivers.
            _ if from.is_float() => {
                let (low, high) = to.range().into_inner();
                let [below, above] = [low, high + 1].map(|power| float_literal(from, power as f64));
                let [low, high] = [low, high].map(|bound| to.literal(bound));
                let code = format!(
                    "isnan({a}) ? 0 : {a} <= {below} ? {low} : {a} >= {above} ? {high} : {plain}"
                );
                self.temporary(to, code)
            }
            _ if a.fits(to.range()) => Ok(self.temporary(to, plain)?.within(a.range)),
            _ => self.temporary(to, plain),
        }
    }
}
