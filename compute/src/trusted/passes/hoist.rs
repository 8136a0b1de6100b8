//! Checking a loop's indices once, before it.
//!
//! Take an unsigned value that is made of the loop's counter and of values that the loop cannot change,
//! with `+`, `*` and widening casts. If it does not overflow in the last iteration, then it does in
//! none, and in none is it higher. So a *trial* computes such values for the last iteration alone. If
//! all pass, a copy of the loop runs without their checks, and otherwise the loop as it was.

use std::collections::{HashMap, HashSet};
use std::mem;

use crate::trusted::ir::{
    Address, Element, Expr, Input, Kernel, Loop, Op, Operand, Statement, Temp, Variable, walk,
    walk_mut,
};
use crate::trusted::scalar::{Scalar, USIZE};

/// A longer loop is not copied: its checks are a small part of it, and it takes long to compile.
const MAX_STATEMENTS: usize = 400;

#[derive(Clone, Copy, PartialEq)]
enum Trend {
    Steady,
    /// It never falls from one iteration to the next, unless it overflows.
    Rising,
    /// A condition that holds in all iterations if it does in the last.
    HoldsIfLastDoes,
    Unknown,
}

pub(super) fn split_loops(kernel: &mut Kernel) {
    let mut taken = HashSet::new();
    walk(&kernel.body, &mut |statement| {
        if let Statement::Let(temp, _) | Statement::For(Loop { counter: temp, .. }) = statement {
            taken.insert(temp.0);
        }
    });
    let mut ids = (0..=u32::MAX).filter(|id| !taken.contains(id));
    let mut new_temp = |scalar| Temp(ids.next().unwrap_or_default(), scalar);
    split_in(&mut kernel.body, &mut kernel.variables, &mut new_temp);
}

type NewTemp<'a> = &'a mut dyn FnMut(Scalar) -> Temp;

/// Returns whether it has split a loop. One around that is left whole, so code at most doubles.
fn split_in(block: &mut [Statement], variables: &mut Vec<Variable>, new: NewTemp<'_>) -> bool {
    let mut any = false;
    for statement in block {
        let mut has_split = false;
        for inner in statement.blocks_mut() {
            has_split |= split_in(inner, variables, new);
        }
        if let Statement::For(own) = statement
            && !has_split
            && let Some(both) = split(own, variables, new)
        {
            (*statement, has_split) = (both, true);
        }
        any |= has_split;
    }
    any
}

fn split(checked: &Loop, variables: &mut Vec<Variable>, new: NewTemp<'_>) -> Option<Statement> {
    let mut statements = Vec::new();
    walk(&checked.body, &mut |statement| statements.push(statement));
    // With a phase, lanes could choose different copies.
    if statements.len() > MAX_STATEMENTS
        || statements
            .iter()
            .any(|own| matches!(own, Statement::Phase(..)))
    {
        return None;
    }
    let trends = trends(checked.counter, &statements);
    let trend = |operand| trend_of(&trends, operand);

    // The copy, and the conditions under which it is right.
    let (mut fast, mut conditions, mut bounds) = (checked.clone(), Vec::new(), Vec::new());
    walk_mut(&mut fast.body, &mut |statement| {
        if let Statement::Check(condition, _) = statement
            && trend(*condition) == Trend::HoldsIfLastDoes
        {
            conditions.push(mem::replace(condition, Operand::Constant(Scalar::Bool, 1)));
        }
        if let Some((Address::Memory(parameter, Element::At(index), _), _)) = statement.access_mut()
            && matches!(trend(index.value), Trend::Rising | Trend::Steady)
        {
            bounds.push((index.value, *parameter));
            index.is_in_range = true;
        }
    });
    if bounds.is_empty() {
        return None;
    }

    let mut needed = HashSet::<Operand>::from_iter(bounds.iter().map(|&(index, _)| index));
    needed.extend(&conditions);
    let mut trial = Vec::new();
    for &statement in statements.iter().rev() {
        if let Statement::Let(temp, expr) = statement
            && needed.contains(&Operand::Temp(*temp))
        {
            trial.push(statement.clone());
            if let Expr::Operation(op, operands) = expr {
                needed.extend(operands);
                if trend(Operand::Temp(*temp)) == Trend::Rising && matches!(op, Op::Add | Op::Mul) {
                    let fits = if *op == Op::Add {
                        Op::AddFits
                    } else {
                        Op::MulFits
                    };
                    let is_exact = new(Scalar::Bool);
                    trial.push(Statement::Let(
                        is_exact,
                        Expr::Operation(fits, operands.clone()),
                    ));
                    conditions.push(Operand::Temp(is_exact));
                }
            }
        }
    }
    let last = [checked.count, Operand::Constant(checked.counter.1, 1)];
    trial.push(Statement::Let(
        checked.counter,
        Expr::Operation(Op::Sub, last.into()),
    ));
    trial.reverse();

    let mut add = |scalar, expr| {
        let temp = new(scalar);
        trial.push(Statement::Let(temp, expr));
        Operand::Temp(temp)
    };
    for (index, parameter) in bounds {
        let len = add(USIZE, Expr::Input(Input::Len(parameter)));
        conditions.push(add(
            Scalar::Bool,
            Expr::Operation(Op::Less, vec![index, len]),
        ));
    }
    let both = |a, b| add(Scalar::Bool, Expr::Operation(Op::And, vec![a, b]));
    let passes = conditions.into_iter().reduce(both)?;
    let (verdict, loaded) = (Address::Variable(variables.len()), new(Scalar::Bool));
    variables.push(Variable::Number(Scalar::Bool));
    trial.push(Statement::Store(verdict.clone(), passes));

    // The trial has a scope of its own, as it sets the loop's values once more.
    let always = |block| Statement::If(Operand::Constant(Scalar::Bool, 1), block, Vec::new());
    let [fast, checked] = [fast, checked.clone()].map(|own| vec![Statement::For(own)]);
    Some(always(vec![
        always(trial),
        Statement::Let(loaded, Expr::Load(verdict)),
        Statement::If(Operand::Temp(loaded), fast, checked),
    ]))
}

/// The trend of each value that is set in the loop.
fn trends(counter: Temp, statements: &[&Statement]) -> HashMap<Temp, Trend> {
    use Trend::*;
    let mut trends = HashMap::from([(counter, Rising)]);
    for statement in statements {
        let (temp, trend) = match statement {
            Statement::Let(temp, Expr::Input(_)) => (temp, Steady),
            // Not through floats, which a compiler need not round alike in both places.
            Statement::Let(temp, Expr::Operation(op, operands))
                if !operands.iter().any(|own| own.scalar().is_float()) =>
            {
                let of = Vec::from_iter(operands.iter().map(|&own| trend_of(&trends, own)));
                let trend = match (op, &of[..]) {
                    _ if of.iter().all(|&own| own == Steady) => Steady,
                    (Op::Add | Op::Mul, [Rising | Steady, Rising | Steady]) => Rising,
                    (Op::AddFits | Op::MulFits, [Rising | Steady, Rising | Steady])
                    | (Op::Less | Op::LessOrEqual, [Rising, Steady]) => HoldsIfLastDoes,
                    (Op::Cast(to), [Rising])
                        if to.is_unsigned() && to.bits() >= operands[0].scalar().bits() =>
                    {
                        Rising
                    }
                    _ => Unknown,
                };
                (temp, trend)
            }
            Statement::Let(temp, _) | Statement::For(Loop { counter: temp, .. }) => (temp, Unknown),
            _ => continue,
        };
        trends.insert(*temp, trend);
    }
    trends
}

fn trend_of(trends: &HashMap<Temp, Trend>, operand: Operand) -> Trend {
    match operand {
        Operand::Temp(temp) => trends.get(&temp).copied().unwrap_or(Trend::Steady),
        Operand::Constant(..) => Trend::Steady,
    }
}
