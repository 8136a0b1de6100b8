//! Races and divergent barriers that the borrow checker would refuse, in forged trees.

use dyncl_compute::__private::{Expr, ExprId, Name, Unroll};
use dyncl_compute::ErrorKind::{FailedCheck, Unsupported};
use dyncl_compute::Place;
use fastrand::Rng;
use test_harness::Outcome;

use super::tree::*;
use crate::fixture::{assert_refused, device};

impl Tree {
    /// `group.each(|lane| body)`
    fn each(&mut self, body: ExprId) -> ExprId {
        let (group, closure) = (
            self.variable(GROUP),
            self.add(Expr::Closure(&[LANE], body, &[], false)),
        );
        self.method("each", group, &[closure])
    }

    /// `group.update(out, |lane, slot| body)`
    fn update(&mut self, body: ExprId) -> ExprId {
        let (group, closure) = (
            self.variable(GROUP),
            self.add(Expr::Closure(&[LANE, SLOT], body, &[], false)),
        );
        let out = self.add(Expr::Variable(OUT));
        self.method("update", group, &[out, closure])
    }

    /// `lane.x as u32`, or where there is no lane, an error.
    fn x(&mut self) -> ExprId {
        let (lane, ty) = (
            self.variable(LANE),
            self.fact(dyncl_compute::__private::Fact::Type(
                <u32 as dyncl_compute::Value>::ty(),
            )),
        );
        let x = self.add(Expr::Field(lane, "x"));
        self.add(Expr::Cast(x, ty))
    }

    /// `lanes[index]`
    fn slot(&mut self, lanes: u32, index: ExprId) -> ExprId {
        let lanes = self.variable(lanes);
        self.element(lanes, index)
    }

    /// `for _ in 0..count.min(3) { body }`
    fn repeat(&mut self, count: ExprId, body: ExprId) -> ExprId {
        let [start, most] = [0_u32, 3].map(|own| self.constant(own));
        let end = self.method("min", count, &[most]);
        let range = self.add(Expr::Range(Some(start), Some(end), false));
        self.add(Expr::For(Name(0), LOCAL, range, body, Unroll::By(1), 1))
    }

    /// Has `let mut variable = 0;` come before what `build` makes.
    fn install_group(build: impl FnOnce(&mut Self) -> ExprId) {
        Self::install(|tree| {
            tree.has_group = true;
            let zero = tree.constant(0_u32);
            let statements = [
                tree.add(Expr::Let(MUTABLE, Some(zero), None, 1)),
                build(tree),
            ];
            tree.block(statements)
        });
    }

    fn random_number(&mut self, rng: &mut Rng, has_lane: bool, depth: u32) -> ExprId {
        match rng.u8(..if depth == 0 { 4 } else { 9 }) {
            0 => self.constant(rng.u32(..9)),
            1 => self.variable(MUTABLE),
            2 | 3 if has_lane => self.x(),
            2 | 3 => self.constant(rng.u32(..4)),
            4 => {
                let [a, b] = [0; 2].map(|_| self.random_number(rng, has_lane, depth - 1));
                self.add(Expr::Binary("bitxor", a, b, BUILTIN, 1))
            }
            _ => {
                let index = self.random_number(rng, has_lane, depth - 1);
                self.slot(rng.choice([INPUT, OUT, OUT]).unwrap(), index)
            }
        }
    }

    /// It pays no heed to what is a lane's and what is the group's.
    fn random_statement(&mut self, rng: &mut Rng, has_lane: bool, depth: u32) -> ExprId {
        let [a, b] = [0; 2].map(|_| self.random_number(rng, has_lane, 2));
        let inner = |tree: &mut Self, rng: &mut Rng, has_lane| {
            let statements = [0; 2].map(|_| tree.random_statement(rng, has_lane, depth - 1));
            tree.block(statements)
        };
        match rng.u8(..if depth == 0 { 4 } else { 8 }) {
            0 => {
                let target = if rng.u8(..9) == 0 {
                    self.slot(OUT, b)
                } else {
                    self.variable(MUTABLE)
                };
                self.add(Expr::Assign(target, a))
            }
            1..=3 if has_lane => {
                let slot = self.variable(SLOT);
                self.add(Expr::Assign(slot, a))
            }
            1..=3 => {
                let value = self.random_number(rng, true, 2);
                let lanes = self.each(value);
                self.write(lanes)
            }
            4 => {
                let body = inner(self, rng, true);
                self.update(body)
            }
            5 => {
                let (condition, then) = (
                    self.add(Expr::Compare("lt", a, b, 1)),
                    inner(self, rng, has_lane),
                );
                self.add(Expr::If(condition, then, None))
            }
            _ => {
                let (condition, exit) = (
                    self.add(Expr::Compare("eq", a, b, 1)),
                    self.add(Expr::Continue(0)),
                );
                let statements = [
                    inner(self, rng, has_lane),
                    self.add(Expr::If(condition, exit, None)),
                    inner(self, rng, has_lane),
                ];
                let body = self.block(statements);
                self.repeat(b, body)
            }
        }
    }
}

pub fn races_and_divergence_are_refused() -> Outcome {
    /// It is given the lane's `x`, the group's mutable variable, and the lane's slot of `out`.
    type Attempt = (fn(&mut Tree, [ExprId; 3]) -> ExprId, &'static str);
    #[rustfmt::skip]
    let attempts: &[Attempt] = &[
        // A lane's value decides how often the group meets a barrier.
        (|t, [x, variable, slot]| {
            let (leak, write) = (t.add(Expr::Assign(variable, x)), t.add(Expr::Assign(slot, x)));
            let (first, later) = (t.each(leak), t.update(write));
            let statements = [first, t.repeat(variable, later)];
            t.block(statements)
        }, "a value of one lane outside its phase"),
        // A phase within a lane's branch.
        (|t, [x, _, slot]| { let write = t.add(Expr::Assign(slot, x)); let inner = t.update(write); let body = t.repeat(x, inner); t.each(body) }, "cannot start a phase"),
        // One lane leaves the group's loop.
        (|t, _| { let (exit, two) = (t.add(Expr::Break(0, None)), t.constant(2_u32)); let body = t.each(exit); t.repeat(two, body) }, "not around it"),
        (|t, [x, ..]| { let one = t.constant(1_u32); let first = t.slot(OUT, one); let write = t.add(Expr::Assign(first, x)); t.each(write) }, "such an access"),
        (|t, _| { let one = t.constant(1_u32); let first = t.slot(OUT, one); t.add(Expr::Assign(first, one)) }, "such an access"),
        (|t, [_, _, slot]| { let one = t.constant(1_u32); let other = t.slot(OUT, one); let write = t.add(Expr::Assign(slot, other)); t.update(write) }, "the `Lanes` that it reads"),
        (|t, [x, ..]| { let input = t.variable(INPUT); let lanes = t.each(x); t.add(Expr::Assign(input, lanes)) }, "not mutable"),
    ];
    let place = device()?;
    for &(build, words) in attempts {
        Tree::install_group(|tree| {
            let given = [tree.x(), tree.variable(MUTABLE), tree.variable(SLOT)];
            build(tree, given)
        });
        assert_refused(launch(&place, &[0; 8], &[0; 8]), Unsupported, words);
    }
    Ok(())
}

/// The last group hangs over the end, and some indices are out of bounds in some lanes.
pub fn random_phases_are_refused_or_have_no_race() -> Outcome {
    let (place, mut run, mut refused) = (device()?, 0, 0);
    for seed in 0..400 {
        let mut rng = Rng::with_seed(seed);
        Tree::install_group(|tree| {
            let statements = [0; 3].map(|_| tree.random_statement(&mut rng, false, 2));
            tree.block(statements)
        });
        match runner(&Place::Host)?.source("forged") {
            Ok(source)
                if run < 6
                    && source.contains("for (uint t")
                    && source.matches("  BARRIER;").count() > 3 =>
            {
                let values = Vec::from_iter((0..21).map(|_| rng.u32(..9)));
                let result = launch(&place, &values, &values);
                assert!(
                    result
                        .as_ref()
                        .err()
                        .is_none_or(|error| error.kind() == FailedCheck),
                    "{result:?}"
                );
                run += 1;
            }
            Ok(_) => {}
            Err(_) => refused += 1,
        }
    }
    assert!(run == 6 && refused > 50, "{run} and {refused}");
    Ok(())
}
