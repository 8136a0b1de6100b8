//! Blocks, branches and loops.

use std::cell::Cell;
use std::mem;
use std::ops::Range;
use std::rc::Rc;

use super::number::Number;
use super::storage::Place;
use super::value::Value;
use super::{Flow, Lowering, Stop};
use crate::tree::{Expr, ExprId, Name, PatternId, Unroll};
use crate::trusted::ir::{Label, Loop, Operand, Statement, Temp};
use crate::trusted::scalar::{Interval, Scalar};

/// How often a loop is lowered until the shapes of its variables have settled.
const MAX_PASSES: usize = 16;

/// The end of a block, and where a jump there leaves the block's value.
pub(super) struct Exit {
    label: Label,
    result: Place,
    is_used: Cell<bool>,
}

/// What a jump leaves.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Jump {
    Break(Name),
    Continue(Name),
    Return,
}

/// What is done with an iteration's number or item.
pub(super) type Body<'a, T> = &'a mut dyn FnMut(&mut Lowering, T) -> Flow<()>;

impl Lowering {
    pub fn scoped<T>(&mut self, inside: impl FnOnce(&mut Self) -> Flow<T>) -> Flow<T> {
        let variables = self.frame.scope.len();
        let result = inside(self);
        self.frame.scope.truncate(variables);
        result
    }

    /// Its value is loaded once its variables have ended, so that an array among them is not copied.
    pub fn block(&mut self, statements: &[ExprId], last: Option<ExprId>) -> Flow<Value> {
        let value = self.scoped(|this| {
            statements
                .iter()
                .try_for_each(|&statement| this.place(statement, false).map(drop))?;
            last.map_or(Ok(Value::unit()), |last| this.place(last, false))
        })?;
        self.load(value)
    }

    pub fn branch(
        &mut self,
        condition: Number,
        then: impl FnOnce(&mut Self) -> Flow<Value>,
        otherwise: impl FnOnce(&mut Self) -> Flow<Value>,
    ) -> Flow<Value> {
        match condition.constant() {
            Some(0) => return otherwise(self),
            Some(_) => return then(self),
            None => {}
        }
        let result = self.new_result();
        let (first, ends) =
            self.nested(|this| then(this).and_then(|value| this.store_at(&result, value)))?;
        if !ends {
            self.emit(Statement::If(condition.operand, first, Vec::new()));
            return otherwise(self);
        }
        let (second, _) =
            self.nested(|this| otherwise(this).and_then(|value| this.store_at(&result, value)))?;
        self.emit(Statement::If(condition.operand, first, second));
        self.load(result.into())
    }

    pub fn when(
        &mut self,
        condition: Number,
        then: impl FnOnce(&mut Self) -> Flow<()>,
    ) -> Flow<()> {
        let unit = |_: &mut Self| Ok(Value::unit());
        self.branch(condition, |this| then(this).and(unit(this)), unit)
            .map(drop)
    }

    /// `a && b`, where `b` may fail or have effects.
    pub fn and_then(
        &mut self,
        a: Number,
        b: impl FnOnce(&mut Self) -> Flow<Number>,
    ) -> Flow<Number> {
        let both = self.branch(
            a,
            |this| b(this).map(Value::from),
            |_| Ok(Number::from(false).into()),
        )?;
        self.number(both)
    }

    /// Finds the case with this `u32` by bisection, as a chain of `if`s would nest too deep.
    pub fn choose(
        &mut self,
        index: Number,
        cases: Range<usize>,
        case: &mut dyn FnMut(&mut Self, usize) -> Flow<Value>,
    ) -> Flow<Value> {
        match cases.len() {
            0 => return Err(Stop::Absent),
            1 => return case(self, cases.start),
            _ => {}
        }
        let middle = cases.start + cases.len() / 2;
        let (is_lower, case) = (
            self.less(index, middle as u32),
            std::cell::RefCell::new(case),
        );
        self.branch(
            is_lower,
            |this| this.choose(index, cases.start..middle, *case.borrow_mut()),
            |this| this.choose(index, middle..cases.end, *case.borrow_mut()),
        )
    }

    /// A block that [`Lowering::leave`] may jump out of.
    pub fn exitable(
        &mut self,
        inside: impl FnOnce(&mut Self, &Rc<Exit>) -> Flow<Value>,
    ) -> Flow<Value> {
        let (label, result, start) = (
            self.next_serial(),
            self.new_result(),
            self.kernel.body.len(),
        );
        let exit = Rc::new(Exit {
            label,
            result,
            is_used: false.into(),
        });
        let outcome = inside(self, &exit);
        if !exit.is_used.get() {
            return outcome;
        }
        let stored = outcome.and_then(|value| self.store_at(&exit.result, value));
        self.ends(stored)?;
        let (block, result) = (self.kernel.body.split_off(start), exit.result.clone());
        self.emit(Statement::Block(label, block));
        drop(exit);
        self.load(result.into())
    }

    pub fn leave<T>(&mut self, exit: &Exit, value: Value) -> Flow<T> {
        self.store_at(&exit.result, value)?;
        exit.is_used.set(true);
        self.emit(Statement::Exit(exit.label));
        Err(Stop::Diverges)
    }

    pub fn leave_if(&mut self, condition: Number, exit: &Exit) -> Flow<()> {
        self.when(condition, |this| this.leave(exit, Value::unit()))
    }

    /// A block that the function's own `break`, `continue` or `return` may jump out of.
    pub fn target_of(
        &mut self,
        jump: Jump,
        inside: impl FnOnce(&mut Self) -> Flow<Value>,
    ) -> Flow<Value> {
        self.exitable(|this, exit| {
            this.frame.exits.push((jump, exit.clone()));
            let result = inside(this);
            this.frame.exits.pop();
            result
        })
    }

    pub fn jump(&mut self, jump: Jump, value: Value) -> Flow<Value> {
        match self
            .frame
            .exits
            .iter()
            .rfind(|(own, _)| *own == jump)
            .cloned()
        {
            Some((_, exit)) => self.leave(&exit, value),
            None => self.unexpected("a jump to what is not around it"),
        }
    }

    /// Runs `body` for each number below the unsigned `count`.
    pub fn repeat(&mut self, count: Number, unroll: Unroll, body: Body<'_, Number>) -> Flow<()> {
        let scalar = count.width().scalar;
        let unroll = match (count.constant(), unroll) {
            (Some(count @ 0..=1), _) | (Some(count), Unroll::Fully) => {
                return (0..count).try_for_each(|index| {
                    self.descend(|this| body(this, Number::of(scalar, index)))
                });
            }
            (_, Unroll::By(factor)) => factor,
            (_, Unroll::Fully) => 4,
        };
        let narrow = self.cast(
            count,
            if count.range.high <= u32::MAX.into() {
                Scalar::U32
            } else {
                Scalar::U64
            },
        );
        let (counter, outer_change) = (
            Temp(self.next_serial(), narrow.width().scalar),
            self.oldest_change,
        );
        let mut oldest_change = outer_change;
        for _ in 0..MAX_PASSES {
            self.oldest_change = u32::MAX;
            self.loops += 1;
            let (body, _) = self.nested(|this| {
                let index = Number::from(Operand::Temp(counter))
                    .within(Interval::new(0, count.range.high - 1));
                let index = this.cast(index, scalar);
                body(
                    this,
                    Number {
                        below: Some(count.operand),
                        ..index
                    },
                )
            })?;
            self.loops -= 1;
            oldest_change = oldest_change.min(self.oldest_change);
            if mem::replace(&mut self.oldest_change, oldest_change) > counter.0 {
                self.emit(Statement::For(Loop {
                    counter,
                    count: narrow.operand,
                    unroll,
                    body,
                }));
                return Ok(());
            }
        }
        self.refuse(
            "a reference that this loop changes points to ever new places; keep an index instead",
        )
    }

    /// Compilers may assume that a loop ends, so this one is made to.
    pub fn forever<T>(&mut self, body: &mut dyn FnMut(&mut Self) -> Flow<()>) -> Flow<T> {
        let location = self.location;
        self.repeat(u32::MAX.into(), Unroll::By(1), &mut |this, _| body(this))?;
        self.location = location;
        self.panic("a loop did not end in 4,294,967,295 iterations")
    }

    pub fn loop_(&mut self, name: Name, body: ExprId) -> Flow<Value> {
        self.target_of(Jump::Break(name), |this| {
            this.forever(&mut |this| {
                this.target_of(Jump::Continue(name), |this| this.value(body))
                    .map(drop)
            })
        })
    }

    pub fn for_(
        &mut self,
        name: Name,
        pattern: PatternId,
        items: Value,
        body: ExprId,
        unroll: Unroll,
    ) -> Flow<Value> {
        let items = self.items(items)?;
        self.target_of(Jump::Break(name), |this| {
            this.drive(&items, unroll, &mut |this, item| {
                this.scoped(|this| {
                    this.bind(pattern, item)?;
                    this.target_of(Jump::Continue(name), |this| this.value(body))
                        .map(drop)
                })
            })?;
            Ok(Value::unit())
        })
    }

    pub fn if_(
        &mut self,
        condition: ExprId,
        then: ExprId,
        otherwise: Option<ExprId>,
    ) -> Flow<Value> {
        let otherwise =
            |this: &mut Self| otherwise.map_or(Ok(Value::unit()), |own| this.value(own));
        let mut chain = Vec::new();
        self.flatten_chain(condition, &mut chain)?;
        let binds = |own: &Expr| matches!(own, Expr::Matches(..));
        match chain[..] {
            [(_, Expr::Matches(pattern, value))] => {
                let value = self.place(value, false)?;
                let matches = self.test(pattern, &value)?;
                self.branch(
                    matches,
                    |this| {
                        this.scoped(|this| {
                            this.bind(pattern, value).and_then(|()| this.value(then))
                        })
                    },
                    otherwise,
                )
            }
            _ if chain.iter().any(|(_, own)| binds(own)) => self.exitable(|this, exit| {
                this.if_all(&chain, &mut |this| {
                    this.value(then).and_then(|value| this.leave(exit, value))
                })?;
                otherwise(this)
            }),
            _ => {
                let condition = self.number_of(condition)?;
                self.branch(condition, |this| this.value(then), otherwise)
            }
        }
    }

    /// The operands of a chain of `&&`.
    fn flatten_chain(&mut self, id: ExprId, chain: &mut Vec<(ExprId, Expr)>) -> Flow<()> {
        match self.expr(id)? {
            Expr::And(a, b) => [a, b]
                .into_iter()
                .try_for_each(|own| self.descend(|this| this.flatten_chain(own, chain)))?,
            other => chain.push((id, other)),
        }
        Ok(())
    }

    fn if_all(
        &mut self,
        chain: &[(ExprId, Expr)],
        then: &mut dyn FnMut(&mut Self) -> Flow<()>,
    ) -> Flow<()> {
        match *chain {
            [] => then(self),
            [(_, Expr::Matches(pattern, value)), ref rest @ ..] => {
                let value = self.place(value, false)?;
                let matches = self.test(pattern, &value)?;
                self.when(matches, |this| {
                    this.scoped(|this| {
                        this.bind(pattern, value)
                            .and_then(|()| this.if_all(rest, then))
                    })
                })
            }
            [(id, _), ref rest @ ..] => {
                let condition = self.number_of(id)?;
                self.when(condition, |this| this.if_all(rest, then))
            }
        }
    }
}
