//! Patterns, and `match`.
//!
//! Testing a pattern and binding its names are separate steps. A test needs no branch: an enum has the
//! fields of all its variants, and reading past a slice's end is harmless.

use super::number::Number;
use super::value::{Slice, Value};
use super::{Flow, Lowering, Stop};
use crate::tree::{Binding, ExprId, Literal, Member, Name, Pattern, PatternId};

/// The most alternatives that one arm with a guard may have.
const MAX_ALTERNATIVES: usize = 256;

/// For some `|` patterns, the one alternative that is meant.
type Picks = Vec<(PatternId, PatternId)>;

/// Whether references have been passed on the way to a pattern, and all were `&mut`.
type Borrowing = Option<bool>;

impl Lowering {
    fn pattern(&self, id: PatternId, picks: &Picks) -> Flow<Pattern> {
        match (
            picks.iter().find(|pick| pick.0 == id),
            self.frame.instance.body.patterns.get(id as usize),
        ) {
            (Some(&(_, picked)), _) => self.pattern(picked, picks),
            // Children come first, so no pattern holds itself.
            (None, Some(&pattern)) if children(pattern).iter().all(|&child| child < id) => {
                Ok(pattern)
            }
            _ => self.unexpected("this pattern"),
        }
    }

    pub fn test(&mut self, id: PatternId, value: &Value) -> Flow<Number> {
        self.test_with(id, value, &Vec::new())
    }

    fn test_with(&mut self, id: PatternId, value: &Value, picks: &Picks) -> Flow<Number> {
        self.descend(|this| match this.pattern(id, picks)? {
            Pattern::Wild | Pattern::Bind(.., None) => Ok(true.into()),
            Pattern::Bind(.., Some(inner)) | Pattern::Reference(inner) => {
                this.test_with(inner, value, picks)
            }
            Pattern::Or(cases) => cases.iter().try_fold(false.into(), |any, &case| {
                let matches = this.test_with(case, value, picks)?;
                Ok(this.or(any, matches))
            }),
            _ if this.peel(value.clone())?.is_absent() => Ok(false.into()),
            Pattern::Equal(literal) => {
                let constant = this.literal(literal, value)?;
                this.equals(value.clone(), constant)
            }
            Pattern::Range(start, end, is_inclusive) => {
                let [start, end] =
                    [start, end].map(|bound| bound.map(|own| this.literal(own, value)).transpose());
                this.is_within(value, start?, end?, is_inclusive)
            }
            pattern => {
                let value = this.peel(value.clone())?;
                let (fits, parts) = this.parts(pattern, &value)?;
                parts
                    .iter()
                    .filter(|_| fits.constant() != Some(0))
                    .try_fold(fits, |all, (inner, part)| {
                        let matches = this.test_with(*inner, part, picks)?;
                        Ok(this.and(all, matches))
                    })
            }
        })
    }

    fn literal(&mut self, literal: Literal, like: &Value) -> Flow<Value> {
        Ok(match literal {
            Literal::Constant(fact) => self.constant(&self.fact(fact)?)?,
            Literal::Integer(value) => self.number(like.clone())?.width().of(value as i128).into(),
            Literal::Float(single, double) => self
                .number(like.clone())?
                .width()
                .float(single, double)
                .into(),
        })
    }

    /// Whether the value has the pattern's variant or length, and what its inner patterns stand for.
    fn parts(
        &mut self,
        pattern: Pattern,
        value: &Value,
    ) -> Flow<(Number, Vec<(PatternId, Value)>)> {
        let absent = Ok((false.into(), Vec::new()));
        let (name, members) = match pattern {
            Pattern::Slice(elements, rest) => return self.slice_parts(elements, rest, value),
            Pattern::Fields(name, members) => (name, members),
            _ => return absent,
        };
        let Some((kind, mut fields)) = value.record() else {
            return absent;
        };
        let (mut fits, mut variant) = (true.into(), None);
        if let Some(declaration) = kind.declaration() {
            let (index, own) = self.variant(declaration, name)?;
            variant = Some(own);
            if declaration.is_enum {
                let Some((_, payload)) = fields.get(1 + index).and_then(Value::record) else {
                    return absent;
                };
                let tag = self.number(fields.swap_remove(0))?;
                (fits, fields) = (
                    self.equal(tag, tag.width().of(own.discriminant.into())),
                    payload,
                );
            }
        }
        let parts = members.iter().map(|&(member, inner)| {
            let part = match member {
                Member::Named(name) => self.field_of(variant, fields.clone(), name),
                Member::FromEnd(back) => self.field_of(
                    None,
                    fields.clone(),
                    &fields.len().wrapping_sub(back).to_string(),
                ),
            };
            Ok((inner, part?))
        });
        Ok((fits, parts.collect::<Flow<_>>()?))
    }

    fn slice_parts(
        &mut self,
        elements: &[PatternId],
        rest: Option<usize>,
        value: &Value,
    ) -> Flow<(Number, Vec<(PatternId, Value)>)> {
        let (slice, named) = (
            self.slice(value.clone())?,
            elements.len() - usize::from(rest.is_some()),
        );
        let fits = if rest.is_some() {
            self.at_most(named.into(), slice.len)
        } else {
            self.equal(slice.len, named)
        };
        if fits.constant() == Some(0) {
            return Ok((fits, Vec::new()));
        }
        let parts = elements.iter().enumerate().map(|(index, &inner)| {
            let part = match rest {
                Some(rest) if index == rest => {
                    let (start, len) = (self.add(slice.start, rest), self.sub(slice.len, named));
                    Slice {
                        of: slice.of.clone(),
                        start,
                        len,
                    }
                    .into()
                }
                Some(rest) if index > rest => {
                    let index = self.sub(slice.len, elements.len() - index);
                    self.element(value, index)?
                }
                _ => self.element(value, index.into())?,
            };
            Ok((inner, part))
        });
        Ok((fits, parts.collect::<Flow<_>>()?))
    }

    /// Declares the names of a pattern that is known to match.
    pub fn bind(&mut self, id: PatternId, value: Value) -> Flow<()> {
        self.bind_with(id, value, None, &Vec::new())
    }

    fn bind_with(
        &mut self,
        id: PatternId,
        mut value: Value,
        mut borrowing: Borrowing,
        picks: &Picks,
    ) -> Flow<()> {
        match self.pattern(id, picks)? {
            Pattern::Wild | Pattern::Equal(_) | Pattern::Range(..) => Ok(()),
            Pattern::Bind(used, binding, inner) => {
                if let Some(inner) = inner {
                    self.bind_with(inner, value.clone(), borrowing, picks)?;
                }
                let value = match (binding, borrowing) {
                    (Binding::Value, None) => self.settle(value)?,
                    (Binding::Value, Some(is_mutable)) => self.borrow(value, is_mutable)?,
                    (Binding::Mutable, _) => self.own(value)?,
                    (Binding::Ref | Binding::RefMut, _) => {
                        self.borrow(value, binding == Binding::RefMut)?
                    }
                };
                self.frame.scope.push((self.name(used)?, value));
                Ok(())
            }
            Pattern::Reference(inner) => {
                let target = self.follow(&value)?.map_or(value, |(target, _)| target);
                self.bind_with(inner, target, None, picks)
            }
            Pattern::Or(cases) => self.bind_any(cases, &value, borrowing, picks),
            pattern => {
                while let Some((target, is_mutable)) = self.follow(&value)? {
                    (value, borrowing) = (target, Some(is_mutable && borrowing != Some(false)));
                }
                match self.parts(pattern, &value)? {
                    (fits, _) if fits.constant() == Some(0) => Err(Stop::Absent),
                    (_, parts) => parts.into_iter().try_for_each(|(inner, part)| {
                        self.descend(|this| this.bind_with(inner, part, borrowing, picks))
                    }),
                }
            }
        }
    }

    /// Binds the names as the first alternative that matches does.
    fn bind_any(
        &mut self,
        cases: &[PatternId],
        value: &Value,
        borrowing: Borrowing,
        picks: &Picks,
    ) -> Flow<()> {
        let names = cases
            .first()
            .map_or(Ok(Vec::new()), |&first| self.names_in(first))?;
        if names.is_empty() {
            return Ok(());
        }
        let mut chosen = Number::from(cases.len() as u32 - 1);
        for (index, &case) in (0_u32..cases.len() as u32).zip(cases).rev().skip(1) {
            let matches = self.test_with(case, value, picks)?;
            chosen = self.select(matches, index.into(), chosen);
        }
        let all = self.choose(chosen, 0..cases.len(), &mut |this, index| {
            this.scoped(|this| {
                this.bind_with(cases[index], value.clone(), borrowing, picks)?;
                let values = names
                    .iter()
                    .map(|&(name, _)| this.variable(name).and_then(|own| this.load(own)));
                Ok(Value::tuple(values.collect::<Flow<Vec<_>>>()?))
            })
        })?;
        let (_, values) = all.record().ok_or(Stop::Absent)?;
        for ((name, binding), value) in names.into_iter().zip(values) {
            let value = if binding == Binding::Mutable {
                self.own(value)?
            } else {
                value
            };
            self.frame.scope.push((name, value));
        }
        Ok(())
    }

    fn names_in(&mut self, id: PatternId) -> Flow<Vec<(Name, Binding)>> {
        let (pattern, mut names) = (self.pattern(id, &Vec::new())?, Vec::new());
        if let Pattern::Bind(used, binding, _) = pattern {
            names.push((self.name(used)?, binding));
        }
        let taken = if matches!(pattern, Pattern::Or(_)) {
            1
        } else {
            usize::MAX
        };
        for child in children(pattern).into_iter().take(taken) {
            names.extend(self.descend(|this| this.names_in(child))?);
        }
        Ok(names)
    }

    /// For a `let` without a value.
    pub fn declare(&mut self, id: PatternId) -> Flow<()> {
        for (name, _) in self.names_in(id)? {
            let variable = self.new_variable();
            self.frame.scope.push((name, variable.into()));
        }
        Ok(())
    }

    /// Each way to pick among the pattern's `|`, in the order in which Rust tries them.
    fn alternatives(&mut self, id: PatternId) -> Flow<Vec<Picks>> {
        let pattern = self.pattern(id, &Vec::new())?;
        let mut all = if matches!(pattern, Pattern::Or(_)) {
            Vec::new()
        } else {
            vec![Vec::new()]
        };
        for child in children(pattern) {
            let own = self.descend(|this| this.alternatives(child))?;
            match pattern {
                Pattern::Or(_) => all.extend(
                    own.into_iter()
                        .map(|picks| [vec![(id, child)], picks].concat()),
                ),
                _ => {
                    all = all
                        .iter()
                        .flat_map(|earlier| {
                            own.iter().map(move |picks| [&earlier[..], picks].concat())
                        })
                        .collect()
                }
            }
            if all.len() > MAX_ALTERNATIVES {
                return self.refuse(format_args!(
                    "a pattern with a guard has more than {MAX_ALTERNATIVES} alternatives"
                ));
            }
        }
        Ok(all)
    }

    /// Finds the number of the first arm that matches, and then runs that arm. rustc has seen that some
    /// arm matches, so the last is the default.
    pub fn match_(
        &mut self,
        value: &Value,
        arms: &[(PatternId, Option<ExprId>, ExprId)],
    ) -> Flow<Value> {
        let (mut cases, mut chosen, mut is_open) =
            (Vec::new(), Number::from(0_u32), Number::from(true));
        for (index, &(pattern, guard, body)) in arms.iter().enumerate() {
            // Rust runs a guard once for each alternative that matches, until it holds.
            for picks in if guard.is_some() {
                self.alternatives(pattern)?
            } else {
                vec![Vec::new()]
            } {
                let mut matches = self.test_with(pattern, value, &picks)?;
                if index + 1 == arms.len() && guard.is_none() && matches.constant().is_none() {
                    matches = true.into();
                }
                let mut is_taken = self.and(is_open, matches);
                if let Some(guard) = guard {
                    let test = |this: &mut Self| {
                        this.bind_with(pattern, value.clone(), None, &picks)
                            .and_then(|()| this.number_of(guard))
                    };
                    is_taken = self.and_then(is_taken, |this| this.scoped(test))?;
                }
                if is_taken.constant() != Some(0) {
                    let number = Number::from(cases.len() as u32);
                    chosen = if cases.is_empty() {
                        number
                    } else {
                        self.select(is_taken, number, chosen)
                    };
                    is_open = if guard.is_none() && matches.constant() == Some(1) {
                        false.into()
                    } else {
                        self.xor(is_open, is_taken)
                    };
                    cases.push((pattern, picks, body));
                }
            }
        }
        self.choose(chosen, 0..cases.len(), &mut |this, index| {
            let (pattern, picks, body) = &cases[index];
            this.scoped(|this| {
                this.bind_with(*pattern, value.clone(), None, picks)
                    .and_then(|()| this.value(*body))
            })
        })
    }
}

fn children(pattern: Pattern) -> Vec<PatternId> {
    match pattern {
        Pattern::Bind(.., Some(inner)) | Pattern::Reference(inner) => vec![inner],
        Pattern::Fields(_, members) => members.iter().map(|member| member.1).collect(),
        Pattern::Slice(inner, _) | Pattern::Or(inner) => inner.into(),
        _ => Vec::new(),
    }
}
