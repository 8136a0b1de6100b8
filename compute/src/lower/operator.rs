//! Operators other than comparisons.

use super::number::Number;
use super::value::Value;
use super::{Flow, Lowering};
use crate::tree::{Callee, ExprId, Fact, FactId, Line};
use crate::trusted::ir::Op;

impl Lowering {
    /// A user's impl of an operator, or `None` for a built-in one.
    fn overload(&self, method: &str, fact: FactId) -> Flow<Option<Callee>> {
        Ok(match self.fact(fact)? {
            Fact::Callee(Callee::Generic(types, _), _) => self.implementation(method, types),
            Fact::Callee(callee @ Callee::Function(_), _) => Some(callee),
            _ => None,
        })
    }

    pub fn apply_operator(
        &mut self,
        method: &'static str,
        operands: &[ExprId],
        fact: FactId,
        line: Line,
    ) -> Flow<Value> {
        let operands = self.values(operands)?;
        self.at(line);
        match self.overload(method, fact)? {
            Some(callee) => self.call_callee(&callee, method, operands),
            None => self.operate(method, operands),
        }
    }

    /// For numbers, Rust computes the right side first.
    pub fn compound(
        &mut self,
        method: &'static str,
        target: ExprId,
        value: ExprId,
        fact: FactId,
        line: Line,
    ) -> Flow<Value> {
        let overload = self.overload(method, fact)?;
        let is_plain = matches!(self.fact(fact)?, Fact::Callee(Callee::Builtin, _));
        let early = is_plain.then(|| self.value(value)).transpose()?;
        let target = self.place(target, true)?;
        let value = early.map_or_else(|| self.value(value), Ok)?;
        self.at(line);
        match overload {
            Some(callee) => self
                .borrow(target, true)
                .and_then(|target| self.call_callee(&callee, method, vec![target, value])),
            None => {
                let result = self.operate(
                    method.trim_end_matches("_assign"),
                    vec![target.clone(), value],
                )?;
                self.store(&target, result).map(|()| Value::unit())
            }
        }
    }

    pub fn operate(&mut self, method: &str, operands: Vec<Value>) -> Flow<Value> {
        let operands = operands
            .into_iter()
            .map(|own| self.peel(own))
            .collect::<Flow<Vec<_>>>()?;
        if let Some((kind, _)) = operands.iter().find_map(Value::record) {
            let name = kind.declaration().map_or("this type", |own| own.name);
            return self.refuse(format_args!("generic code finds `{method}` of `{name}` only if its impl is in a `#[device]` module and is not generic itself"));
        }
        if let Some(vector) = operands.iter().find(|own| own.is_sequence()) {
            let lanes =
                (0..self.slice(vector.clone())?.len.constant().unwrap_or(0) as usize).map(|lane| {
                    let own = operands.iter().map(|own| {
                        if own.is_sequence() {
                            self.element(own, lane.into())
                        } else {
                            Ok(own.clone())
                        }
                    });
                    let own = own.collect::<Flow<_>>()?;
                    self.operate(method, own)
                });
            return Ok(Value::list(lanes.collect::<Flow<Vec<_>>>()?));
        }
        let numbers = operands
            .into_iter()
            .map(|own| self.number(own))
            .collect::<Flow<Vec<_>>>()?;
        self.arithmetic(method, &numbers).map(Value::from)
    }

    pub fn arithmetic(&mut self, method: &str, numbers: &[Number]) -> Flow<Number> {
        let op = match (method, numbers[0].is_float()) {
            ("not", _) => return Ok(self.not(numbers[0])),
            ("bitand", _) => Op::And,
            ("bitor", _) => Op::Or,
            ("bitxor", _) => Op::Xor,
            ("add", true) => Op::Add,
            ("sub", true) => Op::Sub,
            ("mul", true) => Op::Mul,
            ("div", true) => Op::Div,
            ("rem", true) => Op::Rem,
            ("neg", true) => Op::Negate,
            _ => return self.as_the_profile_says(method, numbers),
        };
        Ok(self.op(op, numbers))
    }
}
