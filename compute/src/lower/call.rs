//! Calls, which are all inlined.

use std::rc::Rc;
use std::{mem, ptr};

use super::control::{Exit, Jump};
use super::library::FUNCTIONS;
use super::value::{Kind, Value};
use super::{Flow, Lowering, Stop};
use crate::tree::{
    Body, Callee, Describer, ExprId, Fact, Function, Implementations, Line, Name, PatternId,
    TypeNames,
};
use crate::types::Class;
use crate::value::{OPTION, ORDERING, RESULT};

/// The standard methods that take `&mut self`, apart from those of iterators.
pub(super) const WRITERS: &str = "as_mut as_mut_slice chunks_exact_mut chunks_mut copy_from_slice copy_within fill first_mut get_mut get_or_insert iter_mut \
    last_mut replace reverse rotate_left rotate_right sort sort_by sort_by_key sort_unstable sort_unstable_by \
    sort_unstable_by_key split_at_mut swap take";
/// Those of iterators.
pub(super) const ADVANCERS: &str =
    "all any by_ref find find_map next nth position rposition try_fold";

pub(super) type Instance = Function;

/// The function that is being inlined.
#[derive(Clone)]
pub(super) struct Frame {
    pub instance: Rc<Instance>,
    pub scope: Vec<(Name, Value)>,
    pub exits: Vec<(Jump, Rc<Exit>)>,
    pub overflow_checks: bool,
    pub is_library: bool,
}

impl Default for Frame {
    fn default() -> Self {
        static NOTHING: Body = Body {
            file: "",
            overflow_checks: false,
            parameters: &[],
            exprs: &[],
            patterns: &[],
            uses: &[],
            implementations: &[],
        };
        let instance = Function {
            body: &NOTHING,
            identity: "",
            facts: Vec::new(),
        }
        .into();
        Self {
            instance,
            scope: Vec::new(),
            exits: Vec::new(),
            overflow_checks: false,
            is_library: false,
        }
    }
}

pub(super) enum Callable {
    /// With the last name in its path.
    Function(Callee, &'static str),
    Closure {
        frame: Frame,
        parameters: &'static [PatternId],
        body: ExprId,
        moved: Vec<Name>,
    },
}

pub(super) fn is_among(name: &str, names: &str) -> bool {
    names.split(' ').any(|own| own == name)
}

impl Lowering {
    fn instance(&mut self, describer: Describer) -> Rc<Instance> {
        self.instances
            .entry(describer as usize)
            .or_insert_with(|| describer().into())
            .clone()
    }

    pub fn note_implementations(&mut self, table: Implementations) {
        if !table.is_empty() && !self.implementations.iter().any(|&own| ptr::eq(own, table)) {
            self.implementations.push(table);
        }
    }

    pub fn implementation(&self, method: &str, types: TypeNames) -> Option<Callee> {
        let mut all = self.implementations.iter().copied().flatten();
        all.find(|own| own.method == method && (own.types)() == types)
            .map(|own| (own.callee)())
    }

    pub fn call_described(&mut self, describer: Describer, arguments: Vec<Value>) -> Flow<Value> {
        let instance = self.instance(describer);
        if !self.frame.is_library && self.calls.contains(&instance.identity) {
            return self.refuse(format_args!(
                "`{}` calls itself, and a device has no recursion",
                instance.identity
            ));
        }
        self.note_implementations(instance.body.implementations);
        let overflow_checks = instance.body.overflow_checks;
        self.calls.push(instance.identity);
        let result = self.inline(
            Frame {
                instance,
                overflow_checks,
                ..Frame::default()
            },
            arguments,
        );
        self.calls.pop();
        result
    }

    /// The library checks for overflow as its caller does, like the standard library.
    pub fn call_library(&mut self, name: &str, arguments: Vec<Value>) -> Flow<Value> {
        let Some(&(_, describer)) = FUNCTIONS.iter().find(|(own, _)| *own == name) else {
            return self.unexpected(format_args!("the method `{name}`"));
        };
        let (instance, overflow_checks) = (self.instance(describer), self.frame.overflow_checks);
        self.inline(
            Frame {
                instance,
                overflow_checks,
                is_library: true,
                ..Frame::default()
            },
            arguments,
        )
    }

    fn inline(&mut self, frame: Frame, arguments: Vec<Value>) -> Flow<Value> {
        let body = frame.instance.body;
        if body.parameters.len() != arguments.len() {
            return self.unexpected("a call with the wrong number of arguments");
        }
        self.in_frame(frame, body.exprs.len().wrapping_sub(1) as ExprId, |this| {
            body.parameters
                .iter()
                .zip(arguments)
                .try_for_each(|(&(pattern, fact), argument)| {
                    let argument = match this.fact(fact)? {
                        Fact::Reference(depth, _) if !this.frame.is_library => {
                            this.peel_to(argument, depth)?
                        }
                        _ => argument,
                    };
                    this.bind(pattern, argument)
                })
        })
    }

    fn in_frame(
        &mut self,
        frame: Frame,
        body: ExprId,
        bind: impl FnOnce(&mut Self) -> Flow<()>,
    ) -> Flow<Value> {
        let (caller, location) = (mem::replace(&mut self.frame, frame), self.location);
        let result = self.target_of(Jump::Return, |this| {
            bind(this).and_then(|()| this.value(body))
        });
        (self.frame, self.location) = (caller, location);
        result
    }

    pub fn function_value(&mut self, fact: Fact, name: &'static str) -> Flow<Value> {
        let Fact::Callee(callee, real) = fact else {
            return self.unexpected("this function");
        };
        let is_real = match callee {
            Callee::Function(describer) => real == Some(self.instance(describer).identity),
            _ => !matches!(callee, Callee::Foreign),
        };
        match is_real {
            true => Ok(Value::Record(
                Kind::Callable(Callable::Function(callee, name).into()),
                [].into(),
            )),
            false => self.refuse(format_args!(
                "`{}` is not in a `#[device]` module",
                real.unwrap_or(name)
            )),
        }
    }

    pub fn call(&mut self, callee: &Value, arguments: Vec<Value>) -> Flow<Value> {
        let Some((Kind::Callable(callable), state)) = self.peel(callee.clone())?.record() else {
            return self.unexpected("a call of what is no function");
        };
        match &*callable {
            Callable::Function(callee, name) => self.call_callee(callee, name, arguments),
            Callable::Closure {
                frame,
                parameters,
                body,
                moved,
            } => self.in_frame(frame.clone(), *body, |this| {
                for (&name, value) in moved.iter().zip(state) {
                    let variable = if value.is_mutable() {
                        value
                    } else {
                        this.own(value)?
                    };
                    this.frame.scope.push((name, variable));
                }
                parameters
                    .iter()
                    .zip(arguments)
                    .try_for_each(|(&pattern, argument)| this.bind(pattern, argument))
            }),
        }
    }

    pub fn call_callee(
        &mut self,
        callee: &Callee,
        name: &'static str,
        arguments: Vec<Value>,
    ) -> Flow<Value> {
        match callee {
            Callee::Function(describer) => self.call_described(*describer, arguments),
            Callee::Library(name) => self.call_library(name, arguments),
            Callee::Generic(types, Some(ty)) if matches!(name, "sum" | "product") => {
                self.admit(ty)?;
                match self.implementation(name, *types) {
        Some(callee) => self.call_callee(&callee, name, arguments),
        None => self.refuse(format_args!("`{name}` to a `{}` has no impl in a `#[device]` module that is not generic", types[0])),
    }
            }
            Callee::Generic(types, Some(ty)) => self.convert(name, *types, ty, arguments),
            Callee::Generic(types, None) => match self.implementation(name, *types) {
                Some(callee) => self.call_callee(&callee, name, arguments),
                None => self.operate(name, arguments),
            },
            Callee::Foreign | Callee::Index(..) => self.refuse(format_args!(
                "the impl that has this `{name}` is not in a `#[device]` module"
            )),
            _ => self.builtin(callee, name, arguments),
        }
    }

    pub fn method(
        &mut self,
        name: &'static str,
        fact: Fact,
        receiver: ExprId,
        arguments: &[ExprId],
        line: Line,
    ) -> Flow<Value> {
        let Fact::Callee(callee, _) = fact else {
            return self.unexpected("this method");
        };
        let receiver = match callee {
            Callee::Function(describer) => {
                let instance = self.instance(describer);
                match instance
                    .body
                    .parameters
                    .first()
                    .and_then(|own| instance.facts.get(own.1 as usize))
                {
                    Some(&Fact::Reference(depth, is_mutable)) => {
                        self.receiver(receiver, depth, is_mutable)?
                    }
                    _ => return self.unexpected("this method"),
                }
            }
            _ => self.builtin_receiver(name, receiver)?,
        };
        let arguments = [vec![receiver], self.values(arguments)?].concat();
        self.at(line);
        self.call_callee(&callee, name, arguments)
    }

    /// Borrows or dereferences the receiver, until it has so many references.
    fn receiver(&mut self, id: ExprId, depth: usize, is_mutable: bool) -> Flow<Value> {
        let place = self.place(id, is_mutable)?;
        match depth.checked_sub(1) {
            Some(inner) => self
                .peel_to(place, inner)
                .and_then(|target| self.borrow(target, is_mutable)),
            None => self.peel(place).and_then(|target| self.load(target)),
        }
    }

    fn builtin_receiver(&mut self, name: &str, id: ExprId) -> Flow<Value> {
        let place = self.place(id, is_among(name, WRITERS))?;
        let (is_borrowed, target) = (place.is_reference(), self.peel(place.clone())?);
        let is_enum = target.record().is_some_and(|(kind, _)| {
            [OPTION, RESULT, ORDERING]
                .into_iter()
                .any(|own| kind.is(own))
        });
        match name {
            "into_iter" | "into" | "try_into" => self.load(place),
            "min" | "max" | "clamp" if !is_borrowed => self.load(target),
            "map" if !is_borrowed || target.is_sequence() || is_enum => self.load(target),
            _ if target.is_sequence()
                || is_enum && is_among(name, "as_mut as_ref get_or_insert replace take") =>
            {
                self.borrow(target, is_among(name, WRITERS))
            }
            // An iterator in a variable goes on where this call leaves it.
            _ if !is_enum
                && target.record().is_some()
                && target.is_mutable()
                && (is_borrowed || is_among(name, ADVANCERS)) =>
            {
                self.borrow(target, true)
            }
            _ => self.load(target),
        }
    }

    /// Tells a standard method by its name and its first argument.
    fn builtin(
        &mut self,
        callee: &Callee,
        name: &'static str,
        mut arguments: Vec<Value>,
    ) -> Flow<Value> {
        if let Callee::Valued(ty, words) = callee {
            arguments.push(self.constant_of(ty, words)?);
        }
        let first = self.peel(arguments.first().cloned().unwrap_or(Value::Absent))?;
        if first.is_absent() {
            return Err(Stop::Absent);
        }
        let (kind, is_sequence) = (first.record().map(|(kind, _)| kind), first.is_sequence());
        let is_number = kind.is_none() && !is_sequence;
        match (name, &arguments[..], callee) {
            ("default" | "size_of" | "new", [only], _) => Ok(only.clone()),
            ("from_fn", [next], _) => Ok(Value::iterator(name, [next.clone()])),
            ("splat", [value, Value::Number(len)], _) => self
                .array_from(len.constant().unwrap_or(0) as usize, &mut |_, _| {
                    Ok(value.clone())
                }),
            ("from_fn", [make, Value::Number(len)], _) => {
                let make = self.own(make.clone())?;
                self.array_from(len.constant().unwrap_or(0) as usize, &mut |this, index| {
                    this.call(&make, vec![index.into()])
                })
            }
            (_, [from], Callee::Typed(ty)) => self.with_representation(name, from, ty),
            ("clone", [_], _) => self.clone_of(first),
            ("cmp" | "partial_cmp", [a, b], _) => self.ordering(name, a.clone(), b.clone()),
            ("min" | "max", [_, _], _) | ("clamp", ..) if !is_number => {
                self.call_library(name, arguments)
            }
            ("into_iter", [items], _) => self.iterator_of(items.clone()),
            ("then" | "then_some", ..) if is_number => self.call_library(name, arguments),
            _ if is_number => {
                let numbers = arguments
                    .into_iter()
                    .map(|own| self.number(own))
                    .collect::<Flow<Vec<_>>>()?;
                if numbers[0].is_float() {
                    self.float_method(name, &numbers)
                } else {
                    self.integer_method(name, &numbers)
                }
            }
            _ => match kind {
                None => self.slice_method(name, arguments),
                Some(Kind::View(_)) => self.view_method(name, &first, &arguments[1..]),
                Some(kind) if name == "expect" && (kind.is(OPTION) || kind.is(RESULT)) => {
                    self.expect(arguments)
                }
                Some(kind) if kind.is(OPTION) => {
                    self.call_library(&format!("option_{name}"), arguments)
                }
                Some(kind) if kind.is(RESULT) => {
                    self.call_library(&format!("result_{name}"), arguments)
                }
                Some(kind) if kind.is(ORDERING) => {
                    self.call_library(&format!("ordering_{name}"), arguments)
                }
                Some(_) => self.iterator_method(name, arguments),
            },
        }
    }

    fn expect(&mut self, arguments: Vec<Value>) -> Flow<Value> {
        let Ok([value, Value::Record(Kind::Text(message), _)]) = <[_; 2]>::try_from(arguments)
        else {
            return self.unexpected("`expect` with a message that is no literal");
        };
        let (kind, fields) = self.peel(value)?.record().ok_or(Stop::Absent)?;
        let (wanted, tag) = (
            usize::from(kind.is(OPTION)),
            self.number(fields[0].clone())?,
        );
        let is_there = self.equal(tag, tag.width().of(wanted as i128));
        self.check(is_there, message)?;
        self.field(fields[1 + wanted].clone(), "0")
            .and_then(|own| self.load(own))
    }

    /// A derived `clone` is a copy, unless a field has another.
    fn clone_of(&mut self, value: Value) -> Flow<Value> {
        match value.record() {
            _ if matches!(value, Value::Slice(_)) => Ok(value.shared()),
            _ if value.is_reference() => self.load(value),
            Some((Kind::Class(Class::Declared(own)), _)) if !own.derives_clone => {
                match self.implementation("clone", [own.name; 2]) {
                    Some(callee) => self.call_callee(&callee, "clone", vec![value.shared()]),
                    None => self.refuse(format_args!(
                        "`Clone` of `{}` is neither derived nor in a `#[device]` module",
                        own.name
                    )),
                }
            }
            Some((kind, fields)) => {
                let fields = fields
                    .into_iter()
                    .map(|own| self.clone_of(own))
                    .collect::<Flow<_>>()?;
                Ok(Value::Record(kind, fields))
            }
            None if value.is_sequence() => match self.slice(value.clone())?.len.constant() {
                Some(len) => self.array_from(len as usize, &mut |this, index| {
                    this.element(&value, index)
                        .and_then(|own| this.clone_of(own))
                }),
                None => Ok(value.shared()),
            },
            None => self.load(value),
        }
    }
}
