//! Numbers, and the operations on them that cannot fail. What is known of them is folded here.

use super::Lowering;
use crate::trusted::ir::{Expr, Input, Op, Operand, Statement, Temp};
use crate::trusted::passes::ranges;
use crate::trusted::scalar::{Interval, Scalar, USIZE};

/// The type of a number. One of 128 bits has the scalar of its high half.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Width {
    pub scalar: Scalar,
    pub is_wide: bool,
}

#[derive(Clone, Copy)]
pub(super) struct Number {
    /// The number, or its low half.
    pub operand: Operand,
    pub high: Option<Operand>,
    /// What `operand` lies in, unless a check has failed. It spares checks, and is never trusted.
    pub range: Interval,
    /// A value that it is known to be less than, such as the length of a slice that it counts through.
    pub below: Option<Operand>,
}

impl From<Scalar> for Width {
    fn from(scalar: Scalar) -> Self {
        let is_wide = false;
        Self { scalar, is_wide }
    }
}

impl Width {
    pub fn bits(self) -> u32 {
        self.scalar.bits() << u32::from(self.is_wide)
    }

    pub fn is_signed(self) -> bool {
        self.scalar.is_signed()
    }

    pub fn unsigned(self) -> Self {
        let scalar = self.scalar.unsigned();
        Self { scalar, ..self }
    }

    pub fn signed(self) -> Self {
        let scalar = self.scalar.signed();
        Self { scalar, ..self }
    }

    /// The constant with the low bits of `value`.
    pub fn of(self, value: i128) -> Number {
        match self.is_wide {
            true => Number::wide(
                Number::of(Scalar::U64, value),
                Number::of(self.scalar, value >> 64),
            ),
            false => Number::of(self.scalar, value),
        }
    }

    pub fn max(self) -> Number {
        self.of((u128::MAX >> (128 - self.bits() + u32::from(self.is_signed()))) as i128)
    }

    pub fn min(self) -> Number {
        self.of(if self.is_signed() {
            -1 << (self.bits() - 1)
        } else {
            0
        })
    }

    pub fn float(self, single: f32, double: f64) -> Number {
        match self.scalar {
            Scalar::F32 => self.of(single.to_bits().into()),
            _ => self.of(double.to_bits().into()),
        }
    }
}

impl From<Operand> for Number {
    fn from(operand: Operand) -> Self {
        let range = operand
            .constant()
            .map_or(operand.scalar().range(), |own| Interval::new(own, own));
        Self {
            operand,
            high: None,
            range,
            below: None,
        }
    }
}

impl From<bool> for Number {
    fn from(value: bool) -> Self {
        Self::of(Scalar::Bool, value.into())
    }
}

impl From<usize> for Number {
    fn from(value: usize) -> Self {
        Self::of(USIZE, value as i128)
    }
}

impl From<u32> for Number {
    fn from(value: u32) -> Self {
        Self::of(Scalar::U32, value.into())
    }
}

impl Number {
    pub fn of(scalar: Scalar, value: i128) -> Self {
        Operand::Constant(scalar, scalar.wrap(value) as u64).into()
    }

    pub fn wide(low: Self, high: Self) -> Self {
        let (high, below) = (Some(high.operand), None);
        Self { high, below, ..low }
    }

    pub fn width(self) -> Width {
        let (scalar, is_wide) = (
            self.high.unwrap_or(self.operand).scalar(),
            self.high.is_some(),
        );
        Width { scalar, is_wide }
    }

    pub fn is_float(self) -> bool {
        self.operand.scalar().is_float()
    }

    /// The value of a constant of up to 64 bits, or the bits of a float.
    pub fn constant(self) -> Option<i128> {
        self.operand.constant().filter(|_| self.high.is_none())
    }

    /// The same number, of which more is known.
    pub fn within(self, range: Interval) -> Self {
        let range = Interval::new(
            range.low.max(self.range.low),
            range.high.min(self.range.high),
        );
        match range.single() {
            _ if self.high.is_some() || self.is_float() || range.low > range.high => self,
            Some(value) => Self::of(self.operand.scalar(), value),
            None => Self { range, ..self },
        }
    }
}

macro_rules! binary {
    ($($name:ident: $op:ident),+) => {$(
        pub fn $name(&mut self, a: Number, b: impl Into<Number>) -> Number {
            self.op(Op::$op, &[a, b.into()])
        }
    )+};
}

impl Lowering {
    binary!(add: Add, sub: Sub, mul: Mul, and: And, or: Or, xor: Xor, min: Min, max: Max);
    binary!(shl: Shl, shr: Shr, equal: Equal, less: Less, at_most: LessOrEqual);

    pub fn select(&mut self, condition: Number, a: Number, b: Number) -> Number {
        self.op(Op::Select, &[condition, a, b])
    }

    pub fn not(&mut self, a: Number) -> Number {
        self.xor(a, a.width().of(-1))
    }

    pub fn unequal(&mut self, a: Number, b: Number) -> Number {
        let is_equal = self.equal(a, b);
        self.not(is_equal)
    }

    pub fn is_zero(&mut self, a: Number) -> Number {
        self.equal(a, a.width().of(0))
    }

    pub fn is_negative(&mut self, a: Number) -> Number {
        self.less(a, a.width().of(0))
    }

    /// It wraps around.
    pub fn negate_if(&mut self, condition: Number, a: Number) -> Number {
        let negated = self.sub(a.width().of(0), a);
        self.select(condition, negated, a)
    }

    /// `a - b`, or 0. Both are unsigned.
    pub fn excess(&mut self, a: Number, b: Number) -> Number {
        let least = self.min(a, b);
        self.sub(a, least).within(Interval::new(0, a.range.high))
    }

    pub fn define(&mut self, scalar: Scalar, expr: Expr) -> Number {
        let temp = Temp(self.next_serial(), scalar);
        self.emit(Statement::Let(temp, expr));
        Operand::Temp(temp).into()
    }

    pub fn input(&mut self, scalar: Scalar, input: Input) -> Number {
        self.define(scalar, Expr::Input(input))
            .within(ranges::of_input(input, scalar, self.group()))
    }

    /// Rust's `as`.
    pub fn cast(&mut self, a: Number, to: impl Into<Width>) -> Number {
        match to.into() {
            to if to == a.width() => a,
            to if to.is_wide || a.high.is_some() => self.wide_cast(a, to),
            to => self.op(Op::Cast(to.scalar), &[a]),
        }
    }

    /// Operands that do not fit are emitted all the same, and the check refuses them.
    pub fn op(&mut self, op: Op, operands: &[Number]) -> Number {
        if operands.iter().any(|own| own.high.is_some()) {
            return self.wide_op(op, operands);
        } else if let Some(known) = simplified(op, operands) {
            return known;
        }
        let typed = Vec::from_iter(operands.iter().map(|own| (own.operand.scalar(), own.range)));
        let scalars = Vec::from_iter(typed.iter().map(|own| own.0));
        let (scalar, range) = match op.result(&scalars) {
            Some(scalar) => (scalar, ranges::of_operation(op, &typed, scalar)),
            None => (scalars[0], scalars[0].range()),
        };
        if let Some(value) = range.single() {
            return Number::of(scalar, value);
        }
        let expr = Expr::Operation(op, operands.iter().map(|own| own.operand).collect());
        let below = (op == Op::Rem && scalar.is_unsigned()).then(|| operands[1].operand);
        Number {
            below,
            ..self.define(scalar, expr).within(range)
        }
    }
}

fn simplified(op: Op, operands: &[Number]) -> Option<Number> {
    let (a, b) = match *operands {
        [condition, a, b] if op == Op::Select => {
            let is_first = condition.constant().map(|own| own == 1);
            return is_first
                .or((a.operand == b.operand).then_some(true))
                .map(|own| if own { a } else { b });
        }
        [a, b] if !a.is_float() => (a, b),
        _ => return None,
    };
    let all_ones = a.width().of(-1).constant();
    Some(match (op, a.constant(), b.constant()) {
        (Op::Add | Op::Or | Op::Xor, Some(0), _) | (Op::Mul, Some(1), _) => b,
        (Op::Add | Op::Sub | Op::Or | Op::Xor | Op::Shl | Op::Shr, _, Some(0)) => a,
        (Op::Mul | Op::Div, _, Some(1)) => a,
        (Op::And, first, _) if first == all_ones => b,
        (Op::And, _, second) if second == all_ones => a,
        (Op::Min | Op::Max, ..) if a.operand == b.operand => a,
        (Op::Min | Op::Max, ..) if a.range.high <= b.range.low => {
            if op == Op::Min {
                a
            } else {
                b
            }
        }
        (Op::Min | Op::Max, ..) if b.range.high <= a.range.low => {
            if op == Op::Min {
                b
            } else {
                a
            }
        }
        (Op::Less | Op::LessOrEqual, ..) if a.below == Some(b.operand) => true.into(),
        (Op::Equal | Op::LessOrEqual, ..) if a.operand == b.operand => true.into(),
        _ => return None,
    })
}
