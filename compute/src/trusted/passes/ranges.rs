//! The interval that each integer lies in, whether or not a check has failed.

use std::collections::HashMap;

use crate::trusted::ir::{
    Address, Element, Expr, Index, Input, Kernel, Op, Operand, Parameter, Statement, walk_mut,
};
use crate::trusted::scalar::{Interval, Scalar};

/// The most elements of a grid, and the most items in several dimensions. Devices then find an element
/// with 32-bit arithmetic.
pub(crate) const MAX_VOLUME: usize = i32::MAX as usize;

/// Sets every `is_in_range`.
pub(super) fn mark_indices(kernel: &mut Kernel) {
    let (mut known, group) = (HashMap::new(), kernel.group.unwrap_or([1, 1]));
    walk_mut(&mut kernel.body, &mut |statement| {
        let of = |operand: Operand| match (operand, operand.constant()) {
            (_, Some(value)) => Interval::new(value, value),
            (Operand::Temp(temp), _) if known.contains_key(&temp) => known[&temp],
            _ => operand.scalar().range(),
        };
        let mark =
            |index: &mut Index, len: usize| index.is_in_range = of(index.value).high < len as i128;
        match statement.access_mut() {
            Some((Address::Element(variable, index), _)) => {
                mark(index, kernel.variables[*variable].len());
            }
            Some((Address::Slot(variable, lane, index), _)) => {
                mark(index, kernel.variables[*variable].len());
                lane.iter_mut()
                    .for_each(|lane| mark(lane, group[0] * group[1]));
            }
            Some((Address::Memory(parameter, element, lane), scalar)) => {
                if let Parameter::Memory(_, size) = kernel.parameters[*parameter] {
                    mark(lane, size / scalar.size());
                }
                if let Element::At(index) = element {
                    index.is_in_range = false;
                }
            }
            _ => {}
        }
        let (temp, interval) = match statement {
            Statement::Let(temp, Expr::Operation(op, operands)) => {
                let operands = Vec::from_iter(operands.iter().map(|&own| (own.scalar(), of(own))));
                (*temp, of_operation(*op, &operands, temp.1))
            }
            Statement::Let(temp, Expr::Input(input)) => (*temp, of_input(*input, temp.1, group)),
            Statement::For(own) => (
                own.counter,
                Interval::new(0, (of(own.count).high - 1).max(0)),
            ),
            _ => return,
        };
        known.insert(temp, interval);
    });
}

pub(crate) fn of_input(input: Input, scalar: Scalar, group: [usize; 2]) -> Interval {
    match input {
        Input::Lane(axis) => Interval::new(0, group[axis % 2] as i128 - 1),
        Input::Side(..) | Input::Items(_) => Interval::new(1, MAX_VOLUME as i128),
        Input::Coordinate(_) | Input::Origin(_) => Interval::new(0, MAX_VOLUME as i128 - 1),
        Input::Item => Interval::new(0, isize::MAX as i128 - 1),
        Input::Len(_) => Interval::new(0, isize::MAX as i128),
        Input::Number(_) => scalar.range(),
    }
}

/// The interval of a result of the type `result`. That of integer constants is a single value.
pub(crate) fn of_operation(op: Op, operands: &[(Scalar, Interval)], result: Scalar) -> Interval {
    let exact = match *operands {
        _ if result.is_float() || operands.iter().any(|(scalar, _)| scalar.is_float()) => None,
        [(_, condition), (_, a), (_, b)] => Some(match condition.single() {
            Some(0) => b,
            Some(_) => a,
            None => a.union(b),
        }),
        [(scalar, a), (_, b)] => of_two(op, scalar, a, b),
        [(scalar, a)] => of_one(op, scalar, a),
        _ => None,
    };
    match exact.map(|exact| (exact, exact.single())) {
        Some((_, Some(value))) => Interval::new(result.wrap(value), result.wrap(value)),
        Some((exact, _)) if exact.is_within(result.range()) => exact,
        _ => result.range(),
    }
}

fn of_one(op: Op, scalar: Scalar, a: Interval) -> Option<Interval> {
    let zeros = |value: i128| i128::from(value.leading_zeros() - (128 - scalar.bits()));
    Some(match (op, a.single()) {
        (Op::Cast(_), _) => a,
        (Op::LeadingZeros, _) => Interval::new(zeros(a.high), zeros(a.low)),
        (Op::CountOnes, Some(a)) => Interval::new(a.count_ones().into(), a.count_ones().into()),
        (Op::CountOnes, _) => Interval::new(0, scalar.bits().into()),
        _ => return None,
    })
}

/// The results before they wrap around.
fn of_two(op: Op, scalar: Scalar, a: Interval, b: Interval) -> Option<Interval> {
    let corners = |exact: fn(i128, i128) -> Option<i128>, b: Interval| {
        let all = [
            (a.low, b.low),
            (a.low, b.high),
            (a.high, b.low),
            (a.high, b.high),
        ];
        let [p, q, r, s] = all.map(|(a, b)| exact(a, b));
        let (p, q, r, s) = (p?, q?, r?, s?);
        Some(Interval::new(
            p.min(q).min(r).min(s),
            p.max(q).max(r).max(s),
        ))
    };
    let verdict = |is_true: bool, is_false: bool| Interval::new(is_true.into(), (!is_false).into());
    let fits = |op| {
        let (exact, all) = (of_two(op, scalar, a, b)?, scalar.range());
        Some(verdict(
            exact.is_within(all),
            exact.high < all.low || exact.low > all.high,
        ))
    };
    let (is_natural, bits) = (a.low >= 0 && b.low >= 0, i128::from(scalar.bits()));
    let amount = match b.single() {
        Some(amount) => Interval::new(amount % bits, amount % bits),
        None if b.high < bits => b,
        None => Interval::new(0, bits - 1),
    };
    let are_constant = a.single().and(b.single()).is_some();
    match op {
        Op::Add => corners(i128::checked_add, b),
        Op::Sub => corners(i128::checked_sub, b),
        Op::Mul => corners(i128::checked_mul, b),
        Op::Div if b.low > 0 => corners(i128::checked_div, b),
        Op::Rem if b.low > 0 && are_constant => corners(i128::checked_rem, b),
        Op::Rem if is_natural => Some(Interval::new(0, a.high.min(b.high - 1).max(0))),
        Op::AddFits => fits(Op::Add),
        Op::SubFits => fits(Op::Sub),
        Op::MulFits => fits(Op::Mul),
        Op::And if are_constant => corners(|a, b| Some(a & b), b),
        Op::Or if are_constant => corners(|a, b| Some(a | b), b),
        Op::Xor if are_constant => corners(|a, b| Some(a ^ b), b),
        Op::And if a.low >= 0 || b.low >= 0 => {
            let naturals = [a, b].into_iter().filter(|own| own.low >= 0);
            Some(Interval::new(0, naturals.map(|own| own.high).min()?))
        }
        Op::Or | Op::Xor if is_natural => {
            let all_ones = (1 << (128 - a.high.max(b.high).leading_zeros())) - 1;
            let low = if op == Op::Or { a.low.max(b.low) } else { 0 };
            Some(Interval::new(low, all_ones))
        }
        Op::Min => corners(|a, b| Some(a.min(b)), b),
        Op::Max => corners(|a, b| Some(a.max(b)), b),
        Op::Shl => corners(|a, n| a.checked_mul(1 << n), amount),
        Op::Shr => corners(|a, n| Some(a >> n), amount),
        Op::Equal => Some(verdict(
            are_constant && a == b,
            a.high < b.low || b.high < a.low,
        )),
        Op::Less => Some(verdict(a.high < b.low, a.low >= b.high)),
        Op::LessOrEqual => Some(verdict(a.high <= b.low, a.low > b.high)),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::{Interval, Op, Scalar, of_operation};

    /// What the device computes for bytes.
    fn compute(op: Op, scalar: Scalar, a: i128, b: i128) -> i128 {
        let fits = |exact| (scalar.wrap(exact) == exact).into();
        let divisor = if b == 0 || (a, b) == (-128, -1) { 1 } else { b };
        match op {
            Op::Add => scalar.wrap(a + b),
            Op::Sub => scalar.wrap(a - b),
            Op::Mul => scalar.wrap(a * b),
            Op::Div => a / divisor,
            Op::Rem => a % divisor,
            Op::AddFits => fits(a + b),
            Op::SubFits => fits(a - b),
            Op::MulFits => fits(a * b),
            Op::And => a & b,
            Op::Or => a | b,
            Op::Xor => a ^ b,
            Op::Min => a.min(b),
            Op::Max => a.max(b),
            Op::Shl => scalar.wrap(a << (b & 7)),
            Op::Shr => a >> (b & 7),
            Op::Equal => (a == b).into(),
            Op::Less => (a < b).into(),
            _ => (a <= b).into(),
        }
    }

    #[test]
    fn every_result_lies_in_its_interval() {
        use Op::*;
        let mut rng = fastrand::Rng::with_seed(1);
        let ops = [
            Add,
            Sub,
            Mul,
            Div,
            Rem,
            AddFits,
            SubFits,
            MulFits,
            And,
            Or,
            Xor,
            Min,
            Max,
            Shl,
            Shr,
            Equal,
            Less,
            LessOrEqual,
        ];
        for op in ops.into_iter().cycle().take(20_000) {
            let first = if rng.bool() { Scalar::U8 } else { Scalar::I8 };
            let second = if matches!(op, Shl | Shr) {
                Scalar::U32
            } else {
                first
            };
            let [a, b] = [first, second].map(|scalar| {
                let (all, near) = (scalar.range(), rng.choice([-128, 0, 127, 255]).unwrap());
                let low = (near + rng.i128(-9..9)).clamp(all.low, all.high);
                Interval::new(low, (low + rng.i128(-3..9).max(0)).min(all.high))
            });
            let result = op.result(&[first, second]).unwrap();
            let interval = of_operation(op, &[(first, a), (second, b)], result);
            for (x, y) in (a.low..=a.high).flat_map(|x| (b.low..=b.high).map(move |y| (x, y))) {
                let value = compute(op, first, x, y);
                assert!(
                    (interval.low..=interval.high).contains(&value),
                    "{op:?} of {x}, {y}: {interval:?}"
                );
            }
        }
    }
}
