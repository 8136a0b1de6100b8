//! Expressions, in Rust's order of evaluation.

use super::control::Jump;
use super::number::Number;
use super::value::{Kind, Value};
use super::{Flow, Lowering, Stop};
use crate::tree::{Callee, Expr, ExprId, Fact, FactId, Name, PatternId, Use};
use crate::types::{Class, Declaration};
use crate::value::OPTION;

/// A repeated element makes a list up to so many times.
const MAX_REPEATS: usize = 16;

impl Lowering {
    pub fn expr(&self, id: ExprId) -> Flow<Expr> {
        self.frame
            .instance
            .body
            .exprs
            .get(id as usize)
            .map_or_else(|| self.unexpected("this expression"), |&own| Ok(own))
    }

    pub fn fact(&self, id: FactId) -> Flow<Fact> {
        self.frame
            .instance
            .facts
            .get(id as usize)
            .map_or_else(|| self.unexpected("this expression"), |own| Ok(own.clone()))
    }

    pub fn name(&self, used: Use) -> Flow<Name> {
        self.frame
            .instance
            .body
            .uses
            .get(used as usize)
            .map_or_else(|| self.unexpected("this name"), |&own| Ok(own))
    }

    pub fn variable(&self, name: Name) -> Flow<Value> {
        let found = self.frame.scope.iter().rfind(|(own, _)| *own == name);
        found.map_or_else(
            || self.unexpected("a variable that is not in scope"),
            |(_, value)| Ok(value.clone()),
        )
    }

    pub fn value(&mut self, id: ExprId) -> Flow<Value> {
        let place = self.place(id, false)?;
        self.load(place)
    }

    pub fn values(&mut self, ids: &[ExprId]) -> Flow<Vec<Value>> {
        ids.iter().map(|&id| self.value(id)).collect()
    }

    pub fn number_of(&mut self, id: ExprId) -> Flow<Number> {
        let place = self.place(id, false)?;
        self.number(place)
    }

    fn value_or_unit(&mut self, id: Option<ExprId>) -> Flow<Value> {
        id.map_or(Ok(Value::unit()), |id| self.value(id))
    }

    /// The place that an expression names, or else its value.
    pub fn place(&mut self, id: ExprId, is_written: bool) -> Flow<Value> {
        self.descend(|this| match this.expr(id)? {
            Expr::Variable(used) => this.variable(this.name(used)?),
            Expr::Field(base, name) => this
                .place(base, is_written)
                .and_then(|base| this.field(base, name)),
            Expr::Deref(inner, fact) => match (this.place(inner, false)?, this.fact(fact)?) {
                // The library's types stand for any, so they do not tell how many references are left.
                (inner, Fact::Reference(depth, _)) if !this.frame.is_library => {
                    this.peel_to(inner, depth)
                }
                (inner, _) => Ok(this.follow(&inner)?.map_or(inner, |(target, _)| target)),
            },
            Expr::Index(base, index, fact, line) => {
                let base = this
                    .place(base, is_written)
                    .and_then(|own| this.peel(own))?;
                let index = this.value(index)?;
                this.at(line);
                match this.fact(fact)? {
                    Fact::Callee(Callee::Index(read, write), _) => {
                        let write = write.filter(|_| is_written && base.is_mutable());
                        let base = this.borrow(base, write.is_some())?;
                        let found =
                            this.call_described(write.unwrap_or(read), vec![base, index])?;
                        Ok(this.follow(&found)?.map_or(found, |(target, _)| target))
                    }
                    _ => this.index(&base, &index),
                }
            }
            other => this.evaluate(other),
        })
    }

    fn evaluate(&mut self, expr: Expr) -> Flow<Value> {
        match expr {
            Expr::Constant(fact) => self.constant(&self.fact(fact)?),
            Expr::Text(text) => Ok(Value::Record(Kind::Text(text), [].into())),
            Expr::Function(fact, name, line) => {
                self.at(line);
                self.function_value(self.fact(fact)?, name)
            }
            Expr::Tuple(fields) => self.values(fields).map(Value::tuple),
            Expr::Array(elements) => self.values(elements).map(Value::list),
            Expr::Repeat(element, fact, line) => {
                let (element, fact) = (self.value(element)?, self.fact(fact)?);
                self.at(line);
                match fact {
                    Fact::Length(len @ ..=MAX_REPEATS) => Ok(Value::list(vec![element; len])),
                    Fact::Length(len) => self.array_from(len, &mut |_, _| Ok(element.clone())),
                    _ => self.unexpected("this array"),
                }
            }
            Expr::Construct(fact, variant, fields, rest, line) => {
                self.construct(fact, variant, fields, rest, line)
            }
            Expr::Range(start, end, is_inclusive) => {
                let start = start.map(|own| self.value(own)).transpose()?;
                Ok(Value::range(
                    start,
                    end.map(|own| self.value(own)).transpose()?,
                    is_inclusive,
                ))
            }
            Expr::Borrow(inner, is_mutable) => self
                .place(inner, is_mutable)
                .and_then(|own| self.borrow(own, is_mutable)),
            Expr::Unary(method, a, fact, line) => self.apply_operator(method, &[a], fact, line),
            Expr::Binary(method, a, b, fact, line) => {
                self.apply_operator(method, &[a, b], fact, line)
            }
            Expr::Compound(method, target, value, fact, line) => {
                self.compound(method, target, value, fact, line)
            }
            Expr::Compare(method, a, b, line) => {
                // Rust borrows both sides, so only numbers need reading before the second is computed.
                let a = self.place(a, false)?;
                let a = if a.is_sequence() || a.record().is_some() {
                    a
                } else {
                    self.load(a)?
                };
                let b = self.place(b, false)?;
                self.at(line);
                self.compare(method, a, b).map(Value::from)
            }
            Expr::And(a, b) => self
                .number_of(a)
                .and_then(|a| self.and_then(a, |this| this.number_of(b)))
                .map(Value::from),
            Expr::Or(a, b) => {
                let a = self.number_of(a)?;
                self.branch(a, |_| Ok(Number::from(true).into()), |this| this.value(b))
            }
            Expr::Cast(value, fact) => self
                .value(value)
                .and_then(|value| self.as_(value, &self.fact(fact)?)),
            Expr::Assign(target, value) => self.assign(target, value).map(|()| Value::unit()),
            Expr::Call(callee, arguments, line) => {
                let (callee, arguments) = (self.place(callee, false)?, self.values(arguments)?);
                self.at(line);
                self.call(&callee, arguments)
            }
            Expr::Method(name, fact, receiver, arguments, line) => {
                self.method(name, self.fact(fact)?, receiver, arguments, line)
            }
            Expr::Closure(parameters, body, uses, is_move) => {
                self.closure(parameters, body, uses, is_move)
            }
            Expr::Assert(condition, message, line) => {
                let condition = self.number_of(condition)?;
                self.at(line);
                self.check(condition, message).map(|()| Value::unit())
            }
            Expr::Panic(message, line) => {
                self.at(line);
                self.panic(message)
            }
            Expr::Print(fact, arguments) => self
                .values(arguments)
                .and_then(|all| self.once(|this| this.print(this.fact(fact)?, all))),
            _ => self.evaluate_control(expr),
        }
    }

    fn evaluate_control(&mut self, expr: Expr) -> Flow<Value> {
        match expr {
            Expr::Block(statements, last) => self.block(statements, last),
            Expr::Labelled(name, block) => {
                self.target_of(Jump::Break(name), |this| this.value(block))
            }
            Expr::Let(pattern, value, otherwise, line) => {
                self.at(line);
                self.let_(pattern, value, otherwise).map(|()| Value::unit())
            }
            Expr::If(condition, then, otherwise) => self.if_(condition, then, otherwise),
            Expr::Match(value, arms) => self
                .place(value, false)
                .and_then(|value| self.match_(&value, arms)),
            Expr::For(name, pattern, items, body, unroll, line) => {
                let items = self.value(items)?;
                self.at(line);
                self.for_(name, pattern, items, body, unroll)
            }
            Expr::Loop(name, body, line) => {
                self.at(line);
                self.loop_(name, body)
            }
            Expr::Break(label, value) => self
                .value_or_unit(value)
                .and_then(|value| self.jump(Jump::Break(self.name(label)?), value)),
            Expr::Continue(label) => self.jump(Jump::Continue(self.name(label)?), Value::unit()),
            Expr::Return(value) => self
                .value_or_unit(value)
                .and_then(|value| self.jump(Jump::Return, value)),
            Expr::Try(tried) => {
                let (kind, mut fields) = self.value(tried)?.record().ok_or(Stop::Absent)?;
                let [tag, _, _] = &fields[..] else {
                    return self.unexpected("`?` on this");
                };
                // `Some` is an `Option`'s second variant, and `Ok` a `Result`'s first.
                let (tag, good) = (self.number(tag.clone())?, usize::from(kind.is(OPTION)));
                let (payload, bad) = (
                    std::mem::replace(&mut fields[1 + good], Value::Absent),
                    tag.width().of(1 - good as i128),
                );
                fields[0] = bad.into();
                let is_bad = self.equal(tag, bad);
                self.when(is_bad, |this| {
                    this.jump(Jump::Return, Value::Record(kind, fields.into()))
                        .map(drop)
                })?;
                self.field(payload, "0")
            }
            _ => self.unexpected("this expression here"),
        }
    }

    fn let_(
        &mut self,
        pattern: PatternId,
        value: Option<ExprId>,
        otherwise: Option<ExprId>,
    ) -> Flow<()> {
        let Some(value) = value else {
            return self.declare(pattern);
        };
        let value = self.place(value, false)?;
        if let Some(otherwise) = otherwise {
            let matches = self.test(pattern, &value)?;
            let fails = self.not(matches);
            self.when(fails, |this| this.value(otherwise).map(drop))?;
        }
        self.bind(pattern, value)
    }

    fn assign(&mut self, target: ExprId, value: ExprId) -> Flow<()> {
        let mut root = self.expr(target)?;
        while let Expr::Field(inner, _) | Expr::Deref(inner, _) = root {
            root = self.descend(|this| this.expr(inner))?;
        }
        // Where finding the target cannot change the value, an array needs no copy between.
        let value = if matches!(root, Expr::Variable(_)) {
            self.place(value, false)?
        } else {
            self.value(value)?
        };
        self.assign_to(target, value)
    }

    fn assign_to(&mut self, target: ExprId, value: Value) -> Flow<()> {
        self.descend(|this| match this.expr(target)? {
            Expr::Discard => Ok(()),
            Expr::Tuple(targets) | Expr::Array(targets) => {
                (0..)
                    .zip(targets)
                    .try_for_each(|(index, &target): (usize, _)| {
                        let part = match value.is_sequence() {
                            true => this.element(&value, index.into())?,
                            false => this.field(value.clone(), &index.to_string())?,
                        };
                        this.assign_to(target, part)
                    })
            }
            _ => this
                .place(target, true)
                .and_then(|target| this.store(&target, value)),
        })
    }

    /// Notes the module of a struct or an enum, and refuses one with code that Rust calls unseen.
    pub fn meet(&mut self, declaration: &Declaration) -> Flow<()> {
        self.note_implementations(declaration.implementations);
        match declaration.hidden_trait {
            Some(name) => self.refuse(format_args!(
                "`{}` implements `{name}`, which kernels lack",
                declaration.name
            )),
            None => Ok(()),
        }
    }

    fn construct(
        &mut self,
        fact: FactId,
        variant: &str,
        given: &[(&str, ExprId)],
        rest: Option<ExprId>,
        line: u32,
    ) -> Flow<Value> {
        let Fact::Declaration(declaration) = self.fact(fact)? else {
            return self.unexpected("this struct");
        };
        let values = given
            .iter()
            .map(|&(_, value)| self.value(value))
            .collect::<Flow<Vec<_>>>()?;
        let rest = rest.map(|rest| self.place(rest, false)).transpose()?;
        self.at(line);
        self.meet(&declaration)?;
        let (index, variant) = self.variant(&declaration, variant)?;
        let fields = variant.fields.iter().map(|name| {
            let name = name.trim_start_matches("r#");
            match (given.iter().position(|own| own.0 == name), &rest) {
                (Some(at), _) => Ok(values[at].clone()),
                (None, Some(rest)) => self
                    .field(rest.clone(), name)
                    .and_then(|own| self.load(own)),
                (None, None) => {
                    self.unexpected(format_args!("a struct without its field `{name}`"))
                }
            }
        });
        let mut fields = fields.collect::<Flow<Vec<_>>>()?;
        if declaration.is_enum {
            let mut all = vec![Value::Absent; 1 + declaration.variants.len()];
            all[0] = Number::of(declaration.tag(), variant.discriminant.into()).into();
            all[1 + index] = Value::tuple(fields);
            fields = all;
        }
        Ok(Value::Record(
            Kind::Class(Class::Declared(declaration)),
            fields.into(),
        ))
    }
}
