//! Placing the barriers of a kernel with work-groups.
//!
//! The check has seen that no phase races with itself. What is left are conflicts between one phase, or one
//! load outside phases, and a later one. A barrier goes before the later one. That is outside any phase,
//! where all lanes take the same path.
//!
//! A lane whose check has failed goes on with any values, and could keep its group in a loop for hours. So
//! if that can happen, the lanes [poll](Statement::Poll) before each long loop and after each iteration, and
//! before each phase that has a long loop of its own.

use std::collections::{BTreeSet, HashSet};
use std::mem;

use crate::trusted::ir::{Address, Expr, Kernel, Lanes, Statement, Variable, contains, walk};

/// Something that lanes share.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Use {
    /// Each lane writes its own slot of this variable.
    Write(usize),
    /// Lanes read any slot or number of it.
    Read(usize),
    Atomic(usize),
    /// On a parameter. That is no race, but the host keeps the order of phases.
    AtomicInMemory(usize),
}

impl Use {
    fn conflicts(self, earlier: &HashSet<Self>) -> bool {
        match self {
            Self::Write(own) => earlier.contains(&Self::Read(own)),
            Self::Read(own) => {
                earlier.contains(&Self::Write(own)) || earlier.contains(&Self::Atomic(own))
            }
            Self::Atomic(own) => earlier.contains(&self) || earlier.contains(&Self::Read(own)),
            Self::AtomicInMemory(_) => earlier.contains(&self),
        }
    }
}

pub(crate) fn uses(block: &[Statement], variables: &[Variable]) -> HashSet<Use> {
    let mut all = HashSet::new();
    walk(block, &mut |statement| {
        all.extend(match *statement {
            Statement::Store(Address::Slot(own, ..), _) => Some(Use::Write(own)),
            Statement::Let(_, Expr::Load(Address::Slot(own, Some(_), _))) => Some(Use::Read(own)),
            Statement::Let(_, Expr::Load(Address::Element(own, _))) => {
                matches!(variables[own], Variable::Atomics(..)).then_some(Use::Read(own))
            }
            Statement::Let(_, Expr::Atomic(_, Address::Element(own, _), _)) => {
                Some(Use::Atomic(own))
            }
            Statement::Let(_, Expr::Atomic(_, Address::Memory(own, ..), _)) => {
                Some(Use::AtomicInMemory(own))
            }
            _ => None,
        });
    });
    all
}

/// The variables in local memory.
#[derive(Default)]
pub(crate) struct Shared {
    pub all: BTreeSet<usize>,
    /// Those that may be read before they are written, which must start as 0.
    pub zeroed: BTreeSet<usize>,
}

/// With `shares_all`, even the slots that no other lane reads are in local memory.
pub(super) fn place(kernel: &mut Kernel, shares_all: bool) -> Shared {
    let Kernel {
        body, variables, ..
    } = kernel;
    let mut shared = Shared::default();
    for own in uses(body, variables) {
        if let Use::Read(variable) | Use::Atomic(variable) = own {
            shared.all.insert(variable);
        }
    }
    let slots = variables
        .iter()
        .enumerate()
        .filter(|(_, own)| shares_all && matches!(own, Variable::Slots { .. }));
    shared.all.extend(slots.map(|own| own.0));
    find_unwritten(body, variables, HashSet::new(), &mut shared);
    let mut polls = false;
    walk(
        body,
        &mut |own| {
            polls |=
                matches!(own, Statement::Phase(_, inner) if contains(inner, Statement::can_fail))
        },
    );
    place_in(body, variables, polls, &mut HashSet::new());
    shared
}

/// `written` has the variables and indices that all lanes have written on the way here.
fn find_unwritten(
    block: &[Statement],
    variables: &[Variable],
    mut written: HashSet<(usize, i128)>,
    shared: &mut Shared,
) {
    for statement in block {
        if let Statement::Let(_, Expr::Load(address) | Expr::Atomic(_, address, _)) = statement
            && let Address::Slot(variable, ..) | Address::Element(variable, _) = *address
            && shared.all.contains(&variable)
            && !(0..variables[variable].len())
                .all(|index| written.contains(&(variable, index as i128)))
        {
            shared.zeroed.insert(variable);
        }
        statement
            .blocks()
            .for_each(|inner| find_unwritten(inner, variables, written.clone(), shared));
        if let Statement::Phase(Lanes::All, inner) = statement {
            written.extend(inner.iter().filter_map(|own| match own {
                Statement::Store(Address::Slot(variable, _, index), _) => {
                    Some((*variable, index.value.constant()?))
                }
                _ => None,
            }));
        }
    }
}

/// `pending` has all uses that may have come after the last barrier.
fn place_in(
    block: &mut Vec<Statement>,
    variables: &[Variable],
    polls: bool,
    pending: &mut HashSet<Use>,
) {
    for mut statement in mem::take(block) {
        let own = uses(std::slice::from_ref(&statement), variables);
        match &mut statement {
            Statement::For(looped) if polls && !looped.is_short() => {
                block.push(Statement::Poll);
                pending.clear();
                if !own.is_empty()
                    || contains(&looped.body, |own| matches!(own, Statement::Phase(..)))
                {
                    place_in(&mut looped.body, variables, polls, &mut HashSet::new());
                    looped.body.push(Statement::Poll);
                }
            }
            Statement::For(_) | Statement::If(..) | Statement::Block(..) => {
                if matches!(statement, Statement::For(_)) {
                    // An iteration follows any part of the one before. Where that has no conflict with itself,
                    // one barrier before the loop serves all iterations.
                    if own.iter().any(|own| own.conflicts(pending))
                        && !own.iter().any(|one| one.conflicts(&own))
                    {
                        block.push(Statement::Barrier);
                        pending.clear();
                    }
                    pending.extend(&own);
                }
                statement
                    .blocks_mut()
                    .for_each(|inner| place_in(inner, variables, polls, &mut pending.clone()));
            }
            Statement::Phase(_, body)
                if polls
                    && contains(
                        body,
                        |own| matches!(own, Statement::For(looped) if !looped.is_short()),
                    ) =>
            {
                block.push(Statement::Poll);
                pending.clear();
            }
            _ if own.iter().any(|own| own.conflicts(pending)) => {
                block.push(Statement::Barrier);
                pending.clear();
            }
            _ => {}
        }
        pending.extend(own);
        block.push(statement);
    }
}
