//! The state of one function while it is checked and printed.

use std::ops::RangeInclusive;
use std::{fmt, mem};

use super::program::{Cost, Program, Signature, Site};
use super::tree::{Expr, Line, Parameter, Role, Variable};
use super::types::{Scalar, Type, USIZE};
use crate::error::{Error, Result, error};

/// Why an expression has no value.
pub(super) enum Stop {
    /// It returns, breaks or panics. What follows it is not printed.
    Diverges,
    Refused(Error),
}

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Self::Refused(error)
    }
}

pub(super) type Flow<T> = Result<T, Stop>;

/// Refuses what rustc and the macro would have, unless a user's trait stands in for a method.
pub(super) fn refuse<T>(what: impl fmt::Display) -> Flow<T> {
    Err(error!(Unsupported, "a device cannot run {what}").into())
}

/// A value, as C that has no effects and gives the same wherever it is in scope.
#[derive(Clone)]
pub(super) struct Operand {
    pub code: String,
    pub ty: Type,
    /// What an integer is known to lie in, even after a failed check.
    pub range: RangeInclusive<i128>,
    /// The value of a constant float.
    pub literal: Option<f64>,
    /// It is a variable that nothing else refers to, so `let mut` needs no copy.
    pub is_temporary: bool,
}

impl Operand {
    pub fn new(code: impl Into<String>, ty: impl Into<Type>) -> Self {
        let ty = ty.into();
        let range = match ty {
            Type::Scalar(scalar) => scalar.range(),
            _ => i128::MIN..=i128::MAX,
        };
        Self {
            code: code.into(),
            ty,
            range,
            literal: None,
            is_temporary: false,
        }
    }

    pub fn unit() -> Self {
        Self::new("", Type::Unit)
    }

    pub fn integer(ty: Scalar, value: i128) -> Self {
        Self::new(ty.literal(value), ty).within(value..=value)
    }

    pub fn within(self, range: RangeInclusive<i128>) -> Self {
        Self { range, ..self }
    }

    pub fn bounds(&self) -> (i128, i128) {
        (*self.range.start(), *self.range.end())
    }

    pub fn fits(&self, range: RangeInclusive<i128>) -> bool {
        range.contains(self.range.start()) && range.contains(self.range.end())
    }

    pub fn scalar(&self) -> Flow<Scalar> {
        match self.ty {
            Type::Scalar(scalar) => Ok(scalar),
            _ => refuse("arithmetic on what is no number"),
        }
    }

    pub fn expect(self, ty: &Type) -> Flow<Self> {
        match self.ty == *ty {
            true => Ok(self),
            false => refuse(format_args!("{:?} in place of {ty:?}", self.ty)),
        }
    }
}

impl fmt::Display for Operand {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.code)
    }
}

#[derive(Clone)]
pub(super) enum Binding {
    Immutable(Operand),
    /// Private memory, by its C.
    Mutable(String, Type),
    /// A slice, a grid or counters, by the name of its pointer. Its elements have this type.
    Memory(Role, String, Type),
}

/// A loop around what is being printed.
#[derive(Default)]
pub(super) struct Loop<'t> {
    /// Where in the scope its variable is, if the checks of its indices may be hoisted.
    pub counter: Option<usize>,
    /// Its accesses to slices whose index never falls from one turn to the next.
    pub rising: Vec<&'t Expr>,
    pub breaks: bool,
}

pub(super) struct Body<'p, 'm, 't> {
    pub program: &'p mut Program<'m>,
    pub scope: Vec<(Variable, Binding)>,
    pub loops: Vec<Loop<'t>>,
    /// The accesses that were checked before their loop.
    pub hoisted: Vec<&'t Expr>,
    pub overflow_checks: bool,
    pub result: Type,
    pub cost: Cost,
    /// The branches and loops around this point, and the exits before it, which compilers make branches of.
    pub nesting: usize,
    text: String,
}

impl Program<'_> {
    /// Prints a function unless that has been done.
    pub(super) fn function(&mut self, index: usize) -> Result<Signature> {
        if let Some(known) = self.functions.get(&index) {
            let recursion = || error!(Unsupported, "a device cannot run recursion");
            return known.clone().ok_or_else(recursion);
        }
        self.functions.insert(index, None);
        let function = self.module.function(index)?;
        let mut body = Body {
            scope: Vec::new(),
            loops: Vec::new(),
            hoisted: Vec::new(),
            overflow_checks: self.module.overflow_checks,
            result: function.result.clone(),
            cost: Cost::default(),
            nesting: 0,
            text: String::new(),
            program: self,
        };
        let mut declarations = vec!["uint *fault".to_owned()];
        for parameter in &function.parameters {
            declarations.push(body.parameter(parameter)?);
        }
        let result = match &function.result {
            Type::Unit => "void".into(),
            ty => body.reserve(ty)?,
        };
        let (text, _) = body.nested(|body| body.return_(&function.body))?;
        let signature = Signature {
            cost: body.cost,
            name: self.new_name("function"),
            parameters: function.parameters,
            result: function.result,
        };
        let (name, declarations) = (&signature.name, declarations.join(", "));
        self.definitions += &format!("\n{result} {name}({declarations}) {{\n{text}}}\n");
        self.functions.insert(index, Some(signature.clone()));
        Ok(signature)
    }
}

/// The parameters of C that stand for a slice, a grid or counters, and the arguments that pass it on.
pub(super) fn memory(role: Role, name: &str, element: &str) -> [String; 2] {
    let len = USIZE.name();
    match role {
        Role::Grid => [
            format!(
                "global const {element} *restrict {name}, uint {name}_rows, uint {name}_columns"
            ),
            format!("{name}, {name}_rows, {name}_columns"),
        ],
        Role::Counters => [
            format!("global uint *{name}, {len} {name}_len"),
            format!("{name}, {name}_len"),
        ],
        _ => [
            format!("global const {element} *restrict {name}, {len} {name}_len"),
            format!("{name}, {name}_len"),
        ],
    }
}

impl Body<'_, '_, '_> {
    fn parameter(&mut self, Parameter { role, ty, .. }: &Parameter) -> Result<String> {
        let name = self.program.new_name("p");
        let (declaration, binding) = match role {
            Role::Value | Role::Each | Role::At => (
                format!("{} {name}", self.reserve(ty)?),
                Binding::Immutable(Operand::new(name, ty.clone())),
            ),
            Role::Mut => (
                format!("{} *{name}", self.program.type_name(ty)?),
                Binding::Mutable(format!("(*{name})"), ty.clone()),
            ),
            Role::Counters if *ty != Scalar::U32.into() => {
                return Err(error!(Unsupported, "counters are `u32`s"));
            }
            Role::Slice | Role::Grid | Role::Counters => {
                let [declaration, _] = memory(*role, &name, &self.program.type_name(ty)?);
                (declaration, Binding::Memory(*role, name, ty.clone()))
            }
        };
        self.cost.add(Cost {
            statements: 1,
            ..Cost::default()
        })?;
        self.scope.push((self.scope.len(), binding));
        Ok(declaration)
    }

    /// Where a variable is in the scope, and what it is.
    pub fn lookup(&self, variable: Variable) -> Flow<(usize, &Binding)> {
        match self.scope.iter().rposition(|(own, _)| *own == variable) {
            Some(position) => Ok((position, &self.scope[position].1)),
            None => refuse("a variable that is not in scope"),
        }
    }

    /// The name of the type of a new private variable, which is counted.
    pub fn reserve(&mut self, ty: &Type) -> Result<String> {
        let name = self.program.type_name(ty)?;
        if !matches!(ty, Type::Scalar(_)) {
            self.cost.add(Cost {
                private_bytes: ty.size(),
                ..Cost::default()
            })?;
        }
        Ok(name)
    }

    pub fn statement(&mut self, code: impl fmt::Display) -> Result<()> {
        self.text += &format!("{code}\n");
        self.cost.add(Cost {
            statements: 1,
            ..Cost::default()
        })
    }

    /// A new variable that holds the value of `code`.
    pub fn temporary(&mut self, ty: impl Into<Type>, code: impl fmt::Display) -> Flow<Operand> {
        let mut variable = Operand::new(self.program.new_name("v"), ty);
        let type_name = self.reserve(&variable.ty)?;
        self.statement(format_args!("{type_name} {variable} = {code};"))?;
        variable.is_temporary = true;
        Ok(variable)
    }

    /// Notes a site unless `condition` holds. The caller must go on safely either way.
    pub fn check(&mut self, condition: impl fmt::Display, site: Site) -> Result<()> {
        let number = self.program.new_site(site)?;
        self.cost.checks += 1;
        self.statement(format_args!("CHECK({condition}, {number});"))
    }

    /// Prints in a scope of its own, and gives that text, indented. The value is `None` if it diverges.
    pub fn nested<T>(
        &mut self,
        print: impl FnOnce(&mut Self) -> Flow<T>,
    ) -> Result<(String, Option<T>)> {
        let (outer, variables) = (mem::take(&mut self.text), self.scope.len());
        self.nesting += 1;
        self.cost.nesting = self.cost.nesting.max(self.nesting);
        let result = print(self);
        self.nesting -= usize::from(!matches!(result, Err(Stop::Diverges)));
        self.scope.truncate(variables);
        let inner = mem::replace(&mut self.text, outer);
        let indented = inner
            .lines()
            .flat_map(|line| ["    ", line, "\n"])
            .collect();
        match result {
            Ok(value) => Ok((indented, Some(value))),
            Err(Stop::Diverges) => Ok((indented, None)),
            Err(Stop::Refused(error)) => Err(error),
        }
    }
}

/// The site of a check that no operator or method makes.
pub(super) fn site(message: &'static str, line: Line) -> Site {
    Site {
        message,
        operation: "",
        line,
    }
}

/// What sets a variable of any type to zero.
pub(super) fn zero(ty: &Type) -> &'static str {
    match ty {
        Type::Scalar(_) => "0",
        _ => "{0}",
    }
}
