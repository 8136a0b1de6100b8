//! Removing what has no effect. Lowering emits much of that, such as a load of each field of a struct.

use std::collections::HashSet;
use std::mem;

use crate::trusted::ir::{
    Address, Element, Expr, Kernel, Op, Operand, Statement, Temp, walk, walk_mut,
};
use crate::trusted::scalar::Scalar;

/// A value that is only copied from variable to variable goes in as many rounds as there are copies.
const MAX_ROUNDS: usize = 8;

pub(super) fn prune(kernel: &mut Kernel) {
    for _ in 0..MAX_ROUNDS {
        let mut read = HashSet::new();
        walk(&kernel.body, &mut |statement| {
            if let Statement::Let(
                _,
                Expr::Load(
                    Address::Variable(variable)
                    | Address::Element(variable, _)
                    | Address::Slot(variable, ..),
                ),
            ) = statement
            {
                read.insert(*variable);
            }
        });
        if !sweep(&mut kernel.body, &read, &mut HashSet::new()) {
            break;
        }
    }
    let (old, mut numbers) = (
        mem::take(&mut kernel.variables),
        std::collections::HashMap::new(),
    );
    walk_mut(&mut kernel.body, &mut |statement| {
        if let Some((
            Address::Variable(variable)
            | Address::Element(variable, _)
            | Address::Slot(variable, ..),
            _,
        )) = statement.access_mut()
        {
            *variable = *numbers.entry(*variable).or_insert_with(|| {
                kernel.variables.push(old[*variable].clone());
                kernel.variables.len() - 1
            });
        }
    });
}

/// Goes backwards, and collects the operands that are used. Returns whether it has removed a load.
fn sweep(block: &mut Vec<Statement>, read: &HashSet<usize>, used: &mut HashSet<Operand>) -> bool {
    let (mut kept, mut has_removed) = (Vec::new(), false);
    for mut statement in mem::take(block).into_iter().rev() {
        for inner in statement.blocks_mut() {
            has_removed |= sweep(inner, read, used);
        }
        let is_idle = match &statement {
            Statement::Let(_, Expr::Atomic(..)) => false,
            Statement::Let(temp, _) => !used.contains(&Operand::Temp(*temp)),
            Statement::Store(
                Address::Variable(variable)
                | Address::Element(variable, _)
                | Address::Slot(variable, ..),
                _,
            ) => !read.contains(variable),
            Statement::If(..) | Statement::Block(..) | Statement::For(_) | Statement::Phase(..) => {
                statement.blocks().all(Vec::is_empty)
            }
            _ => false,
        };
        has_removed |= is_idle && matches!(statement, Statement::Let(_, Expr::Load(_)));
        if !is_idle {
            used.extend(operands(&mut statement));
            kept.push(statement);
        }
    }
    kept.reverse();
    *block = kept;
    has_removed
}

fn operands(statement: &mut Statement) -> Vec<Operand> {
    let mut all = match statement {
        Statement::Let(_, Expr::Operation(_, operands) | Expr::Atomic(_, _, operands)) => {
            operands.clone()
        }
        Statement::Store(_, operand)
        | Statement::Check(operand, _)
        | Statement::If(operand, ..) => vec![*operand],
        Statement::For(own) => vec![own.count],
        _ => Vec::new(),
    };
    match statement.access_mut() {
        Some((Address::Element(_, index), _)) => all.push(index.value),
        Some((Address::Slot(_, lane, index), _)) => {
            all.extend(lane.iter().chain([&*index]).map(|own| own.value))
        }
        Some((Address::Memory(_, element, lane), _)) => {
            all.push(lane.value);
            match element {
                Element::Own => {}
                Element::At(index) => all.push(index.value),
                Element::Nearest(at) => all.extend(&*at),
            }
        }
        _ => {}
    }
    all
}

/// How many operations the block takes at most, if its loops have constant counts.
pub(super) fn weight(block: &[Statement]) -> Option<u64> {
    block.iter().try_fold(0_u64, |sum, statement| {
        let inner = statement
            .blocks()
            .try_fold(0, |most, inner| Some(weight(inner)?.max(most)))?;
        Some(sum.saturating_add(match statement {
            Statement::For(own) => inner.saturating_mul(own.count.constant()? as u64),
            Statement::Let(
                Temp(_, Scalar::F32 | Scalar::F64),
                Expr::Operation(Op::Function(_) | Op::Rem, _),
            ) => 20,
            _ => inner.saturating_add(1),
        }))
    })
}
