//! What a closure takes of the variables around it.

use super::call::{ADVANCERS, Callable, Frame, WRITERS, is_among};
use super::value::{Kind, Value};
use super::{Flow, Lowering};
use crate::tree::{Binding, Callee, Expr, ExprId, Fact, Name, Pattern, PatternId, Use};

/// A place that an expression may change: the use of its variable, and how it leads on from that.
struct Change {
    used: Use,
    is_whole: bool,
    is_indexed: bool,
    is_assigned: bool,
}

impl Lowering {
    /// With `move`, a closure has its own copy of each variable that can change. Otherwise it shares them.
    ///
    /// But Rust may capture only what a variable points to, or move its value in, and the variable can then be
    /// assigned while the closure lives. So a closure keeps the present value of such a variable, unless it
    /// changes that itself.
    pub fn closure(
        &mut self,
        parameters: &'static [PatternId],
        body: ExprId,
        uses: &[Use],
        is_move: bool,
    ) -> Flow<Value> {
        let (mut moved, mut values, mut seen) = (Vec::new(), Vec::new(), Vec::new());
        let mut frame = Frame {
            exits: Vec::new(),
            ..self.frame.clone()
        };
        for &used in uses {
            let name = self.name(used)?;
            let Some(variable) = self
                .variable(name)
                .ok()
                .filter(|own| own.is_mutable() && !seen.contains(&name))
            else {
                continue;
            };
            seen.push(name);
            if is_move {
                values.push(self.load(variable)?);
                moved.push(name);
            } else if !variable.is_sequence()
                && self.is_only_assigned_outside(name, uses, variable.is_reference())
            {
                frame.scope.push((name, self.load(variable)?));
            }
        }
        let closure = Callable::Closure {
            frame,
            parameters,
            body,
            moved,
        };
        Ok(Value::Record(Kind::Callable(closure.into()), values.into()))
    }

    fn is_only_assigned_outside(&self, name: Name, inside: &[Use], is_reference: bool) -> bool {
        let mut changes = Vec::new();
        self.frame
            .instance
            .body
            .exprs
            .iter()
            .for_each(|own| self.add_changes(*own, &mut changes));
        // What is changed through a reference is not its variable.
        changes.retain(|own| {
            self.name(own.used).is_ok_and(|own| own == name) && (own.is_whole || !is_reference)
        });
        changes.iter().all(|own| !inside.contains(&own.used))
            && changes.iter().any(|own| own.is_assigned && !own.is_indexed)
    }

    fn add_changes(&self, expr: Expr, changes: &mut Vec<Change>) {
        let binds_mutably = || {
            self.frame
                .instance
                .body
                .patterns
                .iter()
                .any(|own| matches!(own, Pattern::Bind(_, Binding::RefMut, _)))
        };
        let (place, is_whole) = match expr {
            Expr::Assign(place, _) | Expr::Compound(_, place, ..) | Expr::Borrow(place, true) => {
                (place, true)
            }
            Expr::Call(place, ..) => (place, false),
            Expr::Match(place, _) | Expr::Matches(_, place) | Expr::Let(_, Some(place), ..)
                if binds_mutably() =>
            {
                (place, true)
            }
            Expr::Method(name, fact, place, ..) => match self.fact(fact) {
                Ok(Fact::Callee(Callee::Function(describer), _)) => {
                    let method = describer();
                    match method
                        .body
                        .parameters
                        .first()
                        .and_then(|own| method.facts.get(own.1 as usize))
                    {
                        Some(&Fact::Reference(depth, true)) => (place, depth > 1),
                        _ => return,
                    }
                }
                _ if is_among(name, WRITERS) || is_among(name, ADVANCERS) => (place, false),
                _ => return,
            },
            _ => return,
        };
        let mut open = vec![(place, is_whole, false)];
        while let Some((id, is_whole, is_indexed)) = open.pop() {
            // Children come first, so this ends for any tree.
            let mut go_on = |child: ExprId, is_whole, is_indexed| {
                open.extend((child < id).then_some((child, is_whole, is_indexed)))
            };
            match self.expr(id) {
                Ok(Expr::Variable(used)) => changes.push(Change {
                    used,
                    is_whole,
                    is_indexed,
                    is_assigned: matches!(expr, Expr::Assign(..)),
                }),
                Ok(Expr::Field(base, _) | Expr::Deref(base, _)) => go_on(base, false, is_indexed),
                Ok(Expr::Index(base, ..)) => go_on(base, false, true),
                Ok(Expr::Tuple(targets) | Expr::Array(targets)) => targets
                    .iter()
                    .for_each(|&own| go_on(own, is_whole, is_indexed)),
                _ => {}
            }
        }
    }
}
