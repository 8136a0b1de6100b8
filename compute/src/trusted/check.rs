//! Refusing a kernel whose types, scopes or accesses are wrong, or that is past a limit.

use std::collections::{HashMap, HashSet};

use super::ir::{
    Access, Address, Element, Expr, Index, Input, Kernel, Label, Operand, Parameter, Site,
    Statement, Temp, Variable,
};
use super::scalar::{Scalar, USIZE};
use crate::error::{Result, error};

/// The bytes of arrays in one item. Drivers crash on large ones.
pub(crate) const MAX_PRIVATE_BYTES: usize = 4 << 10;
/// The bytes of tables. Each device has room for 64 KiB.
pub(crate) const MAX_CONSTANT_BYTES: usize = 32 << 10;
pub(crate) const MAX_STATEMENTS: usize = 100_000;
/// How deep blocks nest. Compilers parse by recursion.
const MAX_DEPTH: usize = 200;
const MAX_ELEMENT_BYTES: usize = 1 << 20;
/// The site that stands for a loop that the driver has cut short.
pub(crate) const CUT_LOOP: Site = Site::MAX;

/// A kernel that has passed.
#[derive(Clone)]
pub(crate) struct Checked {
    pub(super) kernel: Kernel,
    /// How deep its branches nest, with what follows an exit as a further branch.
    pub(super) nesting: usize,
    pub(super) scalars: HashSet<Scalar>,
}

impl Checked {
    pub fn kernel(&self) -> &Kernel {
        &self.kernel
    }
}

pub(crate) fn check(kernel: Kernel) -> Result<Checked> {
    let mut checker = Checker {
        kernel: &kernel,
        temps: HashMap::new(),
        labels: Vec::new(),
        scalars: HashSet::new(),
        statements: 0,
        deepest: 0,
    };
    checker.declarations()?;
    checker.block(&kernel.body, 0, 0)?;
    let (nesting, scalars) = (checker.deepest, checker.scalars);
    Ok(Checked {
        kernel,
        nesting,
        scalars,
    })
}

struct Checker<'k> {
    kernel: &'k Kernel,
    /// Each that has been set, with its type while it is in scope.
    temps: HashMap<u32, Option<Scalar>>,
    /// The blocks around this point.
    labels: Vec<Label>,
    scalars: HashSet<Scalar>,
    statements: usize,
    deepest: usize,
}

#[derive(Clone, Copy, PartialEq)]
enum Use {
    Load,
    Store,
    Atomic,
}

fn require(holds: bool, what: &str) -> Result<()> {
    match holds {
        true => Ok(()),
        false => Err(error!(Unsupported, "a device cannot run {what}")),
    }
}

fn limit(what: &str, amount: usize, most: usize) -> Result<()> {
    match amount <= most {
        true => Ok(()),
        false => Err(error!(Unsupported, "it has more than {most} {what}")),
    }
}

impl Checker<'_> {
    fn declarations(&mut self) -> Result<()> {
        let has_axes = |axes| require((1..=3).contains(&axes), "more than three dimensions");
        has_axes(self.kernel.axes)?;
        for parameter in &self.kernel.parameters {
            match *parameter {
                Parameter::Number(scalar) => {
                    require(scalar != Scalar::Bool, "an argument that is a `bool`")?;
                    self.scalars.insert(scalar);
                }
                Parameter::Memory(access, size) => {
                    require(size > 0, "elements without a size")?;
                    limit("bytes in an element", size, MAX_ELEMENT_BYTES)?;
                    if let Access::Grid(axes) = access {
                        has_axes(axes)?;
                    }
                }
            }
        }
        let (mut private, mut constant) = (0_usize, 0_usize);
        for variable in &self.kernel.variables {
            require(variable.len() > 0, "an array without elements")?;
            self.scalars.insert(variable.scalar());
            let bytes = variable.len().saturating_mul(variable.scalar().size());
            match variable {
                Variable::Number(_) => {}
                Variable::Array(..) => private = private.saturating_add(bytes),
                Variable::Table(..) => constant = constant.saturating_add(bytes),
            }
        }
        limit("variables", self.kernel.variables.len(), MAX_STATEMENTS)?;
        limit("bytes of arrays in an item", private, MAX_PRIVATE_BYTES)?;
        limit("bytes of constants", constant, MAX_CONSTANT_BYTES)
    }

    /// Returns the outermost block, by its place in `labels`, that an exit in here leaves.
    fn block(&mut self, block: &[Statement], depth: usize, mut nesting: usize) -> Result<usize> {
        limit("blocks in each other", depth, MAX_DEPTH)?;
        let mut outermost = usize::MAX;
        for statement in block {
            self.statements += 1;
            limit("operations; split it", self.statements, MAX_STATEMENTS)?;
            self.deepest = self.deepest.max(nesting);
            let left = self.statement(statement, depth + 1, nesting)?;
            if left < self.labels.len() {
                (outermost, nesting) = (outermost.min(left), nesting + 1);
            }
        }
        for statement in block {
            if let Statement::Let(temp, _) = statement {
                self.temps.insert(temp.0, None);
            }
        }
        Ok(outermost)
    }

    fn statement(&mut self, statement: &Statement, depth: usize, nesting: usize) -> Result<usize> {
        match statement {
            Statement::Let(temp, expr) => {
                let scalar = self.expr(expr, temp.1)?;
                require(scalar == temp.1, "a result of another type")?;
                self.define(*temp)?;
            }
            Statement::Store(address, value) => {
                let scalar = self.operand(*value)?;
                self.address(address, scalar, Use::Store)?;
            }
            Statement::Check(condition, site) => {
                self.expect(*condition, Scalar::Bool)?;
                require((1..CUT_LOOP).contains(site), "so many checks")?;
            }
            Statement::If(condition, then, otherwise) => {
                self.expect(*condition, Scalar::Bool)?;
                let left = self.block(then, depth, nesting + 1)?;
                return Ok(left.min(self.block(otherwise, depth, nesting + 1)?));
            }
            Statement::Block(label, body) => {
                self.labels.push(*label);
                let left = self.block(body, depth, nesting)?;
                self.labels.pop();
                return Ok(left);
            }
            Statement::Exit(label) => {
                let found = self.labels.iter().rposition(|own| own == label);
                require(found.is_some(), "an exit from a block that it is not in")?;
                return Ok(found.unwrap_or_default());
            }
            Statement::For(own) => {
                let is_counter = matches!(own.counter.1, Scalar::U32 | Scalar::U64);
                require(is_counter, "a loop with such a counter")?;
                self.expect(own.count, own.counter.1)?;
                self.define(own.counter)?;
                let left = self.block(&own.body, depth, nesting + 1)?;
                self.temps.insert(own.counter.0, None);
                return Ok(left);
            }
        }
        Ok(usize::MAX)
    }

    fn define(&mut self, Temp(id, scalar): Temp) -> Result<()> {
        self.scalars.insert(scalar);
        let is_new = self.temps.insert(id, Some(scalar)).is_none();
        require(is_new, "a value that is set twice")
    }

    fn operand(&mut self, operand: Operand) -> Result<Scalar> {
        if let Operand::Temp(Temp(id, scalar)) = operand {
            let is_known = self.temps.get(&id) == Some(&Some(scalar));
            require(is_known, "a value that is not in scope")?;
        }
        self.scalars.insert(operand.scalar());
        Ok(operand.scalar())
    }

    fn expect(&mut self, operand: Operand, scalar: Scalar) -> Result<()> {
        let is_right = self.operand(operand)? == scalar;
        require(is_right, "an operand of another type")
    }

    /// A load has the type `wanted`.
    fn expr(&mut self, expr: &Expr, wanted: Scalar) -> Result<Scalar> {
        let result = match expr {
            Expr::Operation(op, operands) => {
                let scalars = operands.iter().map(|&operand| self.operand(operand));
                op.result(&scalars.collect::<Result<Vec<_>>>()?)
            }
            Expr::Input(input) => self.input(*input),
            Expr::Load(address) => self
                .address(address, wanted, Use::Load)
                .map(|()| Some(wanted))?,
            Expr::AtomicAdd(address, amount) => {
                self.expect(*amount, Scalar::U32)?;
                self.address(address, Scalar::U32, Use::Atomic)?;
                Some(Scalar::U32)
            }
        };
        require(result.is_some(), "an operation on these operands")?;
        Ok(result.unwrap_or(wanted))
    }

    fn input(&self, input: Input) -> Option<Scalar> {
        let Kernel {
            axes, parameters, ..
        } = self.kernel;
        match input {
            Input::Number(index) => match *parameters.get(index)? {
                Parameter::Number(scalar) => Some(scalar),
                Parameter::Memory(..) => None,
            },
            Input::Len(index) => match parameters.get(index)? {
                Parameter::Memory(Access::Read | Access::Atomic | Access::Scatter, _) => {
                    Some(USIZE)
                }
                _ => None,
            },
            Input::Side(index, axis) => match *parameters.get(index)? {
                Parameter::Memory(Access::Grid(sides), _) if axis < sides => Some(Scalar::U32),
                _ => None,
            },
            Input::Item => Some(USIZE),
            Input::Coordinate(axis) => (*axes > 1 && axis < *axes).then_some(Scalar::U32),
        }
    }

    fn index(&mut self, index: &Index) -> Result<()> {
        self.expect(index.value, USIZE)
    }

    fn address(&mut self, address: &Address, scalar: Scalar, how: Use) -> Result<()> {
        let is_allowed = match address {
            Address::Variable(variable) | Address::Element(variable, _) => {
                let is_element = matches!(address, Address::Element(..));
                if let Address::Element(_, index) = address {
                    self.index(index)?;
                }
                match self.kernel.variables.get(*variable) {
                    Some(own) if own.scalar() != scalar || how == Use::Atomic => false,
                    Some(Variable::Number(_)) => !is_element,
                    Some(Variable::Array(..)) => is_element,
                    Some(Variable::Table(..)) => is_element && how == Use::Load,
                    None => false,
                }
            }
            Address::Memory(parameter, element, lane) => {
                self.index(lane)?;
                match self.kernel.parameters.get(*parameter) {
                    Some(&Parameter::Memory(access, size)) => {
                        let is_aligned = scalar != Scalar::Bool && size % scalar.size() == 0;
                        self.element(access, element, how)? && is_aligned
                    }
                    _ => false,
                }
            }
        };
        require(is_allowed, "such an access to this memory")
    }

    fn element(&mut self, access: Access, element: &Element, how: Use) -> Result<bool> {
        Ok(match element {
            Element::Own => matches!(
                (access, how),
                (Access::Each, Use::Load) | (Access::Own, Use::Load | Use::Store)
            ),
            Element::At(index) => {
                self.index(index)?;
                matches!(
                    (access, how),
                    (Access::Read, Use::Load)
                        | (Access::Atomic, Use::Atomic)
                        | (Access::Scatter, Use::Store)
                )
            }
            Element::Nearest(at) => {
                (at.iter()).try_for_each(|&coordinate| self.expect(coordinate, Scalar::U32))?;
                access == Access::Grid(at.len()) && how == Use::Load
            }
        })
    }
}
