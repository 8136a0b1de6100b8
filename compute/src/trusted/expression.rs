//! Checking and printing expressions: variables, memory, arrays, structs and calls.

use std::{mem, ptr};

use super::body::{Binding, Body, Flow, Operand, memory, refuse, site, zero};
use super::program::{Cost, copy_numbers};
use super::tree::{Expr, Line, Parameter, Role, Variable};
use super::types::{Scalar, Type, USIZE};

const OUT_OF_BOUNDS: &str = "index out of bounds";

/// A variable, a constant, or an element or a field of one.
struct Place {
    /// If the place is mutable, this is C that names it, not yet a value.
    value: Operand,
    storage: Storage,
}

#[derive(Clone, Copy, PartialEq)]
enum Storage {
    Mutable,
    Immutable,
    Constant,
}

impl<'t> Body<'_, '_, 't> {
    pub fn value(&mut self, expr: &'t Expr) -> Flow<Operand> {
        self.program.descend()?;
        let value = self.evaluate(expr);
        self.program.ascend();
        value
    }

    pub fn value_of(&mut self, expr: &'t Expr, ty: impl Into<Type>) -> Flow<Operand> {
        self.value(expr)?.expect(&ty.into())
    }

    fn values(&mut self, exprs: &'t [Expr]) -> Flow<Vec<Operand>> {
        exprs.iter().map(|expr| self.value(expr)).collect()
    }

    fn evaluate(&mut self, expr: &'t Expr) -> Flow<Operand> {
        match expr {
            Expr::Constant(..) | Expr::Variable(_) | Expr::Field(..) | Expr::Index(..) => {
                self.read(expr)
            }
            Expr::Array(elements) => self.array(elements),
            Expr::Repeat(element, len) => self.repeat(element, *len),
            Expr::Struct(ty, fields) => self.struct_(ty, fields),
            Expr::Operation(name, operands, line) => {
                (self.values(operands)).and_then(|values| self.operation(name, &values, *line))
            }
            Expr::Cast(value, ty) => self.value(value).and_then(|value| self.cast(value, ty)),
            Expr::Matches(value, ranges) => self.matches(value, ranges),
            Expr::Len(of) => self.len(of),
            Expr::Shape(grid) => self.shape(*grid),
            Expr::Clamped(grid, arguments) => self.clamped(*grid, arguments),
            Expr::Count(counters, arguments, line) => self.count(*counters, arguments, *line),
            Expr::Call(function, arguments) => self.call(*function, arguments),
            Expr::Block(statements) => self.block(statements),
            Expr::Let {
                variable,
                is_mutable,
                value,
            } => self.let_(*variable, *is_mutable, value),
            Expr::Assign {
                place,
                operator,
                value,
            } => self.assign(place, *operator, value),
            Expr::If(parts) => self.if_(parts),
            Expr::For {
                variable,
                range,
                is_inclusive,
                body,
            } => self.for_(*variable, range, *is_inclusive, body),
            Expr::Loop(body, line) => self.loop_(body, *line),
            Expr::Break => self.leave_turn(true),
            Expr::Continue => self.leave_turn(false),
            Expr::Return(value) => self.return_(value),
            Expr::Assert(condition, message, line) => self.assert(condition, message, *line),
            Expr::Panic(message, line) => self.panic(message, *line),
        }
    }

    fn constant(&mut self, ty: &Type, bytes: &[u8]) -> Flow<Place> {
        let (code, storage) = (self.program.constant(ty, bytes)?, Storage::Constant);
        let value = match *ty {
            Type::Scalar(float) if float.is_float() => Operand {
                literal: Some(float.decode_float(bytes)),
                ..Operand::new(code, float)
            },
            Type::Scalar(integer) => Operand::integer(integer, integer.decode(bytes)),
            _ => Operand::new(code, ty.clone()),
        };
        Ok(Place { value, storage })
    }

    fn let_(&mut self, variable: Variable, is_mutable: bool, value: &'t Expr) -> Flow<Operand> {
        let mut value = self.value(value)?;
        let is_temporary = mem::take(&mut value.is_temporary);
        let binding = match (is_mutable, is_temporary) {
            (false, _) => Binding::Immutable(value),
            (true, true) => Binding::Mutable(value.code, value.ty),
            (true, false) => Binding::Mutable(self.copy(&value)?.code, value.ty),
        };
        self.scope.push((variable, binding));
        Ok(Operand::unit())
    }

    fn assign(
        &mut self,
        place: &'t Expr,
        operator: Option<(&'static str, Line)>,
        value: &'t Expr,
    ) -> Flow<Operand> {
        let mut value = self.value(value)?;
        let place = self.mutable_place(place)?;
        if let Some((operator, line)) = operator {
            let old = self.copy(&place)?;
            value = self.operation(operator, &[old, value], line)?;
        }
        let value = value.expect(&place.ty)?;
        self.statement(format_args!("{place} = {value};"))?;
        Ok(Operand::unit())
    }

    fn copy(&mut self, value: &Operand) -> Flow<Operand> {
        self.temporary(value.ty.clone(), value)
    }

    pub fn read(&mut self, expr: &'t Expr) -> Flow<Operand> {
        let Place { value, storage } = self.place(expr)?;
        match (storage, &value.ty, expr) {
            (Storage::Mutable, ..) | (_, Type::Scalar(_), Expr::Index(..)) => self.copy(&value),
            (Storage::Constant, Type::Array { .. } | Type::Struct(_), _) => {
                let copy = self.zeroed(value.ty.clone())?;
                self.statement(copy_numbers(&copy.code, &value.code, &value.ty).trim())?;
                Ok(copy)
            }
            _ => Ok(value),
        }
    }

    fn mutable_place(&mut self, expr: &'t Expr) -> Flow<Operand> {
        match self.place(expr)? {
            place if place.storage == Storage::Mutable => Ok(place.value),
            _ => refuse("a write to what is not mutable"),
        }
    }

    fn place(&mut self, expr: &'t Expr) -> Flow<Place> {
        self.program.descend()?;
        let place = match expr {
            Expr::Constant(ty, bytes) => self.constant(ty, bytes),
            Expr::Variable(variable) => self.variable(*variable),
            Expr::Field(base, name) => self.field(base, name),
            Expr::Index(base, index, line) => match self.memory(base, &[Role::Slice]) {
                Some(slice) => self.slice_element(expr, slice, index, *line),
                None => self.array_element(base, index, *line),
            },
            _ => self.value(expr).map(|value| Place {
                value,
                storage: Storage::Immutable,
            }),
        };
        self.program.ascend();
        place
    }

    fn variable(&self, variable: Variable) -> Flow<Place> {
        let (value, storage) = match self.lookup(variable)?.1 {
            Binding::Immutable(value) => (value.clone(), Storage::Immutable),
            Binding::Mutable(code, ty) => (Operand::new(code, ty.clone()), Storage::Mutable),
            Binding::Memory(..) => return refuse("a copy of a slice, a grid or counters"),
        };
        Ok(Place { value, storage })
    }

    fn field(&mut self, base: &'t Expr, name: &str) -> Flow<Place> {
        let Place { value, storage } = self.place(base)?;
        let (index, ty) = find_field(&value.ty, name)?;
        let value = Operand::new(format!("{value}.f{index}"), ty.clone());
        Ok(Place { value, storage })
    }

    /// The pointer and the elements' type, if `expr` is a parameter of one of these roles.
    fn memory(&self, expr: &Expr, roles: &[Role]) -> Option<(String, Type)> {
        let Expr::Variable(variable) = expr else {
            return None;
        };
        match self.lookup(*variable).ok()?.1 {
            Binding::Memory(role, name, ty) if roles.contains(role) => {
                Some((name.clone(), ty.clone()))
            }
            _ => None,
        }
    }

    fn parameter_of(&self, role: Role, expr: &Expr) -> Flow<(String, Type)> {
        match self.memory(expr, &[role]) {
            Some(found) => Ok(found),
            None => refuse(format_args!(
                "something else in place of a {role:?} parameter"
            )),
        }
    }

    fn array_element(&mut self, base: &'t Expr, index: &'t Expr, line: Line) -> Flow<Place> {
        let Place { value, storage } = self.place(base)?;
        let Type::Array { element, len, .. } = value.ty else {
            return refuse("an index into what is no array or slice");
        };
        let mut index = self.value_of(index, USIZE)?;
        if !index.fits(0..=len as i128 - 1) {
            index = self.checked_index(&index, &USIZE.literal(len as i128), line)?;
        }
        let value = Operand::new(format!("{}.e[{index}]", value.code), *element);
        Ok(Place { value, storage })
    }

    fn slice_element(
        &mut self,
        access: &'t Expr,
        (slice, element): (String, Type),
        index: &'t Expr,
        line: Line,
    ) -> Flow<Place> {
        let index = if self.hoisted.iter().any(|&known| ptr::eq(known, access)) {
            let overflow_checks = mem::replace(&mut self.overflow_checks, false);
            let index = self.value_of(index, USIZE);
            self.overflow_checks = overflow_checks;
            index?
        } else {
            self.offer_for_hoisting(access, index);
            let index = self.value_of(index, USIZE)?;
            self.checked_index(&index, &format!("{slice}_len"), line)?
        };
        Ok(Place {
            value: Operand::new(format!("{slice}[{index}]"), element),
            storage: Storage::Immutable,
        })
    }

    /// Element 0 always exists: no array is empty, and a launch passes a stand-in for an empty slice.
    fn checked_index(&mut self, index: &Operand, len: &str, line: Line) -> Flow<Operand> {
        self.check(format_args!("{index} < {len}"), site(OUT_OF_BOUNDS, line))?;
        self.temporary(USIZE, format_args!("{index} < {len} ? {index} : 0"))
    }

    fn len(&mut self, of: &'t Expr) -> Flow<Operand> {
        if let Some((name, _)) = self.memory(of, &[Role::Slice, Role::Counters]) {
            return Ok(Operand::new(format!("{name}_len"), USIZE));
        }
        match self.place(of)?.value.ty {
            Type::Array { len, .. } => Ok(Operand::integer(USIZE, len as i128)),
            _ => refuse("`len` of what is no array or slice"),
        }
    }

    fn shape(&mut self, grid: Variable) -> Flow<Operand> {
        let (grid, _) = self.parameter_of(Role::Grid, &Expr::Variable(grid))?;
        let sides = format!("{{{{{grid}_rows, {grid}_columns}}}}");
        self.temporary(Type::array(USIZE.into(), 2), sides)
    }

    /// A grid has from 1 to `i32::MAX` elements, so a coordinate can be cut to `UINT_MAX`.
    fn clamped(&mut self, grid: Variable, [at, offset]: &'t [Expr; 2]) -> Flow<Operand> {
        let (grid, element) = self.parameter_of(Role::Grid, &Expr::Variable(grid))?;
        let [at, offset] = [self.pair(at, USIZE)?, self.pair(offset, Scalar::I32)?];
        let row = format!("nearest({}, {}, {grid}_rows)", at[0], offset[0]);
        let column = format!("nearest({}, {}, {grid}_columns)", at[1], offset[1]);
        self.temporary(
            element,
            format_args!("{grid}[{row} * {grid}_columns + {column}]"),
        )
    }

    /// The two elements of an array. One that is written out takes no private memory.
    fn pair(&mut self, expr: &'t Expr, element: Scalar) -> Flow<[String; 2]> {
        if let Expr::Array(elements) = expr
            && let [first, second] = &elements[..]
        {
            return Ok([
                self.value_of(first, element)?.code,
                self.value_of(second, element)?.code,
            ]);
        }
        let array = self.value_of(expr, Type::array(element.into(), 2))?;
        Ok([0, 1].map(|index| format!("{array}.e[{index}]")))
    }

    fn count(
        &mut self,
        counters: Variable,
        [index, amount]: &'t [Expr; 2],
        line: Line,
    ) -> Flow<Operand> {
        let (counters, _) = self.parameter_of(Role::Counters, &Expr::Variable(counters))?;
        let (index, amount) = (
            self.value_of(index, USIZE)?,
            self.value_of(amount, Scalar::U32)?,
        );
        let exists = format!("{index} < {counters}_len");
        self.check(&exists, site(OUT_OF_BOUNDS, line))?;
        self.statement(format_args!(
            "if ({exists}) atomic_add({counters} + {index}, {amount});"
        ))?;
        Ok(Operand::unit())
    }

    fn array(&mut self, elements: &'t [Expr]) -> Flow<Operand> {
        let elements = self.values(elements)?;
        let element = elements
            .first()
            .map_or(Type::Unit, |first| first.ty.clone());
        let array = self.zeroed(Type::array(element.clone(), elements.len()))?;
        for (index, value) in elements.into_iter().enumerate() {
            self.statement(format_args!(
                "{array}.e[{index}] = {};",
                value.expect(&element)?
            ))?;
        }
        Ok(array)
    }

    fn repeat(&mut self, element: &'t Expr, len: usize) -> Flow<Operand> {
        let element = self.value(element)?;
        // Zeroed first, as llvmpipe may cut the loop short, and a `bool` is trusted to be 0 or 1.
        let array = self.zeroed(Type::array(element.ty.clone(), len))?;
        self.program.has_loops = true;
        self.statement(format_args!(
            "for (uint i = 0; i < {len}; i++) {array}.e[i] = {element};"
        ))?;
        Ok(array)
    }

    fn struct_(&mut self, ty: &Type, fields: &'t [(&'static str, Expr)]) -> Flow<Operand> {
        let whole = self.zeroed(ty.clone())?;
        for (name, value) in fields {
            let (index, field) = find_field(ty, name)?;
            let value = self.value_of(value, field.clone())?;
            self.statement(format_args!("{whole}.f{index} = {value};"))?;
        }
        Ok(whole)
    }

    pub fn zeroed(&mut self, ty: Type) -> Flow<Operand> {
        let zero = zero(&ty);
        self.temporary(ty, zero)
    }

    fn matches(&mut self, value: &'t Expr, ranges: &[(i128, i128)]) -> Flow<Operand> {
        let value = self.value(value)?;
        let ty = value.scalar()?;
        if ty.is_float() {
            return refuse("`match` on a float");
        }
        let found = self.temporary(Scalar::Bool, 0)?;
        for &(low, high) in ranges {
            let (low, high) = (low.max(*ty.range().start()), high.min(*ty.range().end()));
            if low <= high {
                let [low, high] = [low, high].map(|bound| ty.literal(bound));
                self.statement(format_args!(
                    "{found} |= {low} <= {value} && {value} <= {high};"
                ))?;
            }
        }
        Ok(found)
    }

    fn call(&mut self, function: usize, arguments: &'t [Expr]) -> Flow<Operand> {
        let callee = self.program.function(function)?;
        if callee.parameters.len() != arguments.len() {
            return refuse("a call with the wrong number of arguments");
        }
        let mut call = format!("{}(fault", callee.name);
        for (parameter, argument) in callee.parameters.iter().zip(arguments) {
            call += &format!(", {}", self.argument(parameter, argument)?);
        }
        let nesting = self.nesting + callee.cost.nesting;
        self.cost.add(Cost {
            nesting,
            ..callee.cost
        })?;
        if callee.result == Type::Unit {
            self.statement(format_args!("{call});"))?;
            return Ok(Operand::unit());
        }
        self.temporary(callee.result, format_args!("{call})"))
    }

    fn argument(
        &mut self,
        Parameter { role, ty, .. }: &Parameter,
        argument: &'t Expr,
    ) -> Flow<String> {
        match role {
            Role::Value | Role::Each | Role::At => Ok(self.value_of(argument, ty.clone())?.code),
            Role::Mut => Ok(format!("&{}", self.mutable_place(argument)?.expect(ty)?)),
            Role::Slice | Role::Grid | Role::Counters => {
                let (name, element) = self.parameter_of(*role, argument)?;
                let [_, arguments] = memory(*role, &name, "");
                Ok(Operand::new(arguments, element).expect(ty)?.code)
            }
        }
    }
}

fn find_field<'a>(ty: &'a Type, name: &str) -> Flow<(usize, &'a Type)> {
    if let Type::Struct(fields) = ty
        && let Some(index) = fields.iter().position(|(own, _)| *own == name)
    {
        return Ok((index, &fields[index].1));
    }
    refuse(format_args!("the unknown field {name:?}"))
}
