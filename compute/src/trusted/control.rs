//! Checking and printing blocks, branches and loops.
//!
//! # Hoisted checks
//!
//! Take an index that is made of the loop's unsigned variable and of values that the loop cannot change,
//! with `+`, `*` and widening casts. If it does not overflow in the last turn, then it does in none,
//! and in none is it higher. So an innermost `for` checks such indices for its last turn alone. If all
//! pass, it runs a copy of its body without those checks, and otherwise the one with them.

use std::mem;

use super::body::{Binding, Body, Flow, Loop, Operand, Stop, refuse, site};
use super::tree::{Expr, Line, Variable};
use super::types::{Scalar, Type};
use crate::error::Result;

/// The deepest index that is looked at for hoisting.
const MAX_INDEX_DEPTH: usize = 16;

/// How a value changes from one turn of a loop to the next, unless it overflows.
#[derive(Clone, Copy, PartialEq)]
enum Trend {
    Steady,
    /// It has this unsigned type, and never falls.
    Rising(Scalar),
}

impl<'t> Body<'_, '_, 't> {
    pub fn block(&mut self, statements: &'t [Expr]) -> Flow<Operand> {
        let variables = self.scope.len();
        let value = (statements.iter()).try_fold(Operand::unit(), |_, next| self.value(next));
        self.scope.truncate(variables);
        value
    }

    pub fn if_(&mut self, [condition, then, otherwise]: &'t [Expr; 3]) -> Flow<Operand> {
        let condition = self.value_of(condition, Scalar::Bool)?;
        let mut branches = [
            self.nested(|body| body.value(then))?,
            self.nested(|body| body.value(otherwise))?,
        ];
        let ty = branches.iter().find_map(|(_, value)| value.as_ref());
        let result = match ty.map(|value| value.ty.clone()) {
            None => None,
            Some(Type::Unit) => Some(Operand::unit()),
            Some(ty) => Some(self.zeroed(ty)?),
        };
        for (text, value) in &mut branches {
            if let (Some(result), Some(value)) = (&result, value.take())
                && let value = value.expect(&result.ty)?
                && value.ty != Type::Unit
            {
                *text += &format!("    {result} = {value};\n");
            }
        }
        match branches.map(|(text, _)| text) {
            [then, otherwise] if otherwise.is_empty() => {
                self.statement(format_args!("if ({condition}) {{\n{then}}}"))?;
            }
            [then, otherwise] => {
                self.statement(format_args!(
                    "if ({condition}) {{\n{then}}} else {{\n{otherwise}}}"
                ))?;
            }
        }
        result.ok_or(Stop::Diverges)
    }

    pub fn return_(&mut self, value: &'t Expr) -> Flow<Operand> {
        let value = self.value_of(value, self.result.clone())?;
        self.statement(format!("return {value}").trim_end().to_owned() + ";")?;
        Err(Stop::Diverges)
    }

    pub fn assert(
        &mut self,
        condition: &'t Expr,
        message: &'static str,
        line: Line,
    ) -> Flow<Operand> {
        let condition = self.value_of(condition, Scalar::Bool)?;
        self.check(condition, site(message, line))?;
        Ok(Operand::unit())
    }

    pub fn panic(&mut self, message: &'static str, line: Line) -> Flow<Operand> {
        self.check(0, site(message, line))?;
        self.return_zero()
    }

    fn return_zero(&mut self) -> Flow<Operand> {
        match self.result.clone() {
            Type::Unit => self.statement("return;")?,
            ty => {
                let zero = self.zeroed(ty)?;
                self.statement(format_args!("return {zero};"))?;
            }
        }
        Err(Stop::Diverges)
    }

    pub fn leave_turn(&mut self, breaks: bool) -> Flow<Operand> {
        let Some(innermost) = self.loops.last_mut() else {
            return refuse("`break` or `continue` outside a loop");
        };
        innermost.breaks |= breaks;
        self.statement(if breaks { "break;" } else { "continue;" })?;
        Err(Stop::Diverges)
    }

    /// Prints the body of a loop. Says also whether it has checks.
    fn turn(
        &mut self,
        state: Loop<'t>,
        variable: Option<(Variable, &Operand)>,
        body: &'t Expr,
    ) -> Result<(String, Loop<'t>, bool)> {
        self.program.has_loops = true;
        if let Some(outer) = self.loops.last_mut() {
            outer.counter = None;
        }
        self.loops.push(state);
        let checks = self.cost.checks;
        let (text, _) = self.nested(|this| {
            let binding = variable.map(|(own, value)| (own, Binding::Immutable(value.clone())));
            this.scope.extend(binding);
            this.value(body)
        })?;
        Ok((
            text,
            self.loops.pop().unwrap_or_default(),
            self.cost.checks > checks,
        ))
    }

    /// Compilers may assume that a loop ends, so this one is made to.
    pub fn loop_(&mut self, body: &'t Expr, line: Line) -> Flow<Operand> {
        let (text, state, _) = self.turn(Loop::default(), None, body)?;
        let turns = self.temporary(Scalar::U32, 0)?;
        let goes_on = format!("{turns} < UINT_MAX");
        self.statement(format_args!(
            "for (; {goes_on} && !*fault; {turns}++) {{\n{text}}}"
        ))?;
        self.check(
            goes_on,
            site("a loop did not end in 4,294,967,295 turns", line),
        )?;
        match state.breaks {
            true => Ok(Operand::unit()),
            false => self.return_zero(),
        }
    }

    pub fn for_(
        &mut self,
        variable: Variable,
        [start, end]: &'t [Expr; 2],
        is_inclusive: bool,
        body: &'t Expr,
    ) -> Flow<Operand> {
        let start = self.value(start)?;
        let end = self.value_of(end, start.ty.clone())?;
        let ty = start.scalar()?;
        if !ty.is_integer() {
            return refuse("`for` over what is no range of integers");
        }
        let (lowest, highest) = (start.bounds().0, end.bounds().1 - i128::from(!is_inclusive));
        let i = Operand::new(self.program.new_name("i"), ty).within(lowest..=highest.max(lowest));
        let first = format!("{} {i} = {start}", ty.name());
        let print_loop = |text: &str, has_checks: bool| {
            let (before, during) = match has_checks {
                true => ("", " && !*fault"),
                false => ("if (!*fault) ", ""),
            };
            let head = match is_inclusive {
                true => format!(
                    "{first}, more = {i} <= {end}; more{during}; more = {i} < {end}, {i} += more"
                ),
                false => format!("{first}; {i} < {end}{during}; {i}++"),
            };
            format!("{before}for ({head}) {{\n{text}}}")
        };

        let state = Loop {
            counter: ty.is_unsigned().then_some(self.scope.len()),
            ..Loop::default()
        };
        let private_bytes = self.cost.private_bytes;
        let (text, state, has_checks) = self.turn(state, Some((variable, &i)), body)?;
        let checked = print_loop(&text, has_checks);
        if state.counter.is_none() || state.rising.is_empty() {
            self.statement(checked)?;
            return Ok(Operand::unit());
        }

        let last = format!("({})({end} - {})", ty.name(), u8::from(!is_inclusive));
        let misses = self.check_last_turn(variable, Operand::new(last, ty), &state.rising)?;
        // Only one copy of the body runs, so a user's limit is not halved.
        self.cost.private_bytes = private_bytes;
        self.hoisted = state.rising;
        let (text, _, has_checks) = self.turn(Loop::default(), Some((variable, &i)), body)?;
        self.hoisted.clear();
        let (unchecked, _) =
            self.nested(|this| Ok(this.statement(print_loop(&text, has_checks))?))?;
        let (checked, _) = self.nested(|this| Ok(this.statement(checked)?))?;
        self.statement(format_args!(
            "if (!{misses}) {{\n{unchecked}}} else {{\n{checked}}}"
        ))?;
        Ok(Operand::unit())
    }

    /// Gives a variable that is 0 only if no access overflows or is out of bounds.
    fn check_last_turn(
        &mut self,
        variable: Variable,
        last: Operand,
        accesses: &[&'t Expr],
    ) -> Flow<Operand> {
        let misses = self.temporary(Scalar::U32, 0)?;
        let overflow_checks = mem::replace(&mut self.overflow_checks, true);
        let (text, _) = self.nested(|this| {
            this.statement(format_args!("uint *fault = &{misses};"))?;
            this.scope.push((variable, Binding::Immutable(last)));
            accesses
                .iter()
                .try_for_each(|access| this.read(access).map(drop))
        })?;
        self.overflow_checks = overflow_checks;
        self.statement(format_args!("{{\n{text}}}"))?;
        Ok(misses)
    }

    /// Notes an access to a slice if the innermost loop can hoist its check.
    pub fn offer_for_hoisting(&mut self, access: &'t Expr, index: &Expr) {
        let counter = self.loops.last().and_then(|innermost| innermost.counter);
        if counter.is_some_and(|counter| self.trend(index, counter, MAX_INDEX_DEPTH).is_some())
            && let Some(innermost) = self.loops.last_mut()
        {
            innermost.rising.push(access);
        }
    }

    /// `counter` is where the loop's variable is in the scope. Both sides of `+` and `*` have one type,
    /// or printing them fails.
    fn trend(&self, expr: &Expr, counter: usize, depth: usize) -> Option<Trend> {
        let depth = depth.checked_sub(1)?;
        let of = |expr| self.trend(expr, counter, depth);
        let steady = |expr| of(expr).filter(|&trend| trend == Trend::Steady);
        match expr {
            Expr::Constant(..) | Expr::Shape(_) => Some(Trend::Steady),
            Expr::Variable(variable) => match self.lookup(*variable).ok()? {
                (position, Binding::Immutable(own)) if position == counter => {
                    own.scalar().ok().map(Trend::Rising)
                }
                (position, Binding::Immutable(_) | Binding::Memory(..)) if position < counter => {
                    Some(Trend::Steady)
                }
                _ => None,
            },
            Expr::Field(base, _) | Expr::Len(base) => steady(base),
            Expr::Index(base, index, _) => steady(base).and(steady(index)),
            Expr::Operation("+" | "*", operands, _) => match &operands[..] {
                [a, b] => match (of(a)?, of(b)?) {
                    (Trend::Steady, trend) | (trend, _) => Some(trend),
                },
                _ => None,
            },
            Expr::Cast(value, Type::Scalar(to)) => match of(value)? {
                Trend::Rising(from) if to.is_unsigned() && to.bits() >= from.bits() => {
                    Some(Trend::Rising(*to))
                }
                // Not through floats, which a compiler need not round alike in both places.
                Trend::Steady if to.is_integer() && !matches!(**value, Expr::Operation(..)) => {
                    Some(Trend::Steady)
                }
                _ => None,
            },
            _ => None,
        }
    }
}
