//! Refusing a kernel whose types, scopes or accesses are wrong, or that is past a limit.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::ir::{
    Access, Address, AtomicOp, Element, Expr, Index, Input, Kernel, Label, Lanes, Operand,
    Parameter, Site, Statement, Temp, Variable,
};
use super::passes::barriers::{self, uses};
use super::scalar::{Scalar, USIZE};
use crate::error::{Result, error};

/// The bytes of arrays in one item. Drivers crash on large ones.
pub(crate) const MAX_PRIVATE_BYTES: usize = 4 << 10;
/// The bytes of tables. Each device has room for 64 KiB.
pub(crate) const MAX_CONSTANT_BYTES: usize = 32 << 10;
pub(crate) const MAX_STATEMENTS: usize = 100_000;
/// How deep blocks nest. Compilers parse by recursion.
const MAX_DEPTH: usize = 200;
/// The lanes of a group. No device has as many.
const MAX_LANES: usize = 1 << 16;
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
    /// Those that its atomics need.
    pub(super) extensions: BTreeSet<&'static str>,
}

impl Checked {
    pub fn kernel(&self) -> &Kernel {
        &self.kernel
    }
}

pub(crate) fn check(kernel: Kernel) -> Result<Checked> {
    let mut checker = Checker {
        kernel: &kernel,
        found: Found::default(),
    };
    checker.declarations()?;
    checker.block(&kernel.body, 0, 0)?;
    let Found {
        deepest: nesting,
        scalars,
        extensions,
        written_by_lanes,
        read_by_all,
        ..
    } = checker.found;
    require(
        written_by_lanes.is_disjoint(&read_by_all),
        "a value of one lane outside its phase",
    )?;
    Ok(Checked {
        kernel,
        nesting,
        scalars,
        extensions,
    })
}

struct Checker<'k> {
    kernel: &'k Kernel,
    found: Found,
}

#[derive(Default)]
struct Found {
    /// Each that has been set, with its type while it is in scope.
    temps: HashMap<u32, Option<Scalar>>,
    /// The blocks around this point.
    labels: Vec<Label>,
    scalars: HashSet<Scalar>,
    extensions: BTreeSet<&'static str>,
    statements: usize,
    deepest: usize,
    /// The phase around this point.
    phase: Option<Lanes>,
    /// The variables that a phase writes, and those that are read outside phases.
    written_by_lanes: HashSet<usize>,
    read_by_all: HashSet<usize>,
}

#[derive(Clone, Copy, PartialEq)]
enum Use {
    Load,
    Store,
    Atomic(AtomicOp),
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
        if let Some([rows, columns]) = self.kernel.required_group() {
            require(
                (self.kernel.group.is_none() || self.kernel.axes == 2) && rows.min(columns) > 0,
                "a group without lanes",
            )?;
            limit("lanes in a group", rows.saturating_mul(columns), MAX_LANES)?;
        }
        for parameter in &self.kernel.parameters {
            match *parameter {
                Parameter::Number(scalar) => {
                    require(scalar != Scalar::Bool, "an argument that is a `bool`")?;
                    self.found.scalars.insert(scalar);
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
            self.found.scalars.insert(variable.scalar());
            let bytes = variable.len().saturating_mul(variable.scalar().size());
            match variable {
                Variable::Number(_) => {}
                Variable::Slots { .. } | Variable::Atomics(..) if self.kernel.group.is_none() => {
                    require(false, "a group's variable without a group")?
                }
                Variable::Atomics(..) => limit("bytes of a group's atomics", bytes, 1 << 24)?,
                Variable::Array(..) | Variable::Slots { .. } => {
                    private = private.saturating_add(bytes)
                }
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
            self.found.statements += 1;
            limit(
                "operations; split it",
                self.found.statements,
                MAX_STATEMENTS,
            )?;
            self.found.deepest = self.found.deepest.max(nesting);
            let left = self.statement(statement, depth + 1, nesting)?;
            if left < self.found.labels.len() {
                (outermost, nesting) = (outermost.min(left), nesting + 1);
            }
        }
        for statement in block {
            if let Statement::Let(temp, _) = statement {
                self.found.temps.insert(temp.0, None);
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
                self.found.labels.push(*label);
                let left = self.block(body, depth, nesting)?;
                self.found.labels.pop();
                return Ok(left);
            }
            Statement::Exit(label) => {
                let found = self.found.labels.iter().rposition(|own| own == label);
                require(found.is_some(), "an exit from a block that it is not in")?;
                return Ok(found.unwrap_or_default());
            }
            Statement::Phase(lanes, body) => {
                require(
                    self.is_uniform(),
                    "a phase within another, or without a group",
                )?;
                let labels = std::mem::take(&mut self.found.labels);
                self.found.phase = Some(*lanes);
                self.block(body, depth, nesting + 1)?;
                (self.found.phase, self.found.labels) = (None, labels);
                let all = uses(body, &self.kernel.variables);
                let races = |own: &_| matches!(*own, barriers::Use::Write(own) if all.contains(&barriers::Use::Read(own)));
                require(
                    !all.iter().any(races),
                    "a phase that may write the `Lanes` that it reads; choose between them outside it, with `if`",
                )?;
            }
            Statement::Barrier | Statement::Poll => {
                require(false, "a barrier of the kernel's own")?
            }
            Statement::For(own) => {
                let is_counter = matches!(own.counter.1, Scalar::U32 | Scalar::U64);
                require(is_counter, "a loop with such a counter")?;
                self.expect(own.count, own.counter.1)?;
                self.define(own.counter)?;
                let left = self.block(&own.body, depth, nesting + 1)?;
                self.found.temps.insert(own.counter.0, None);
                return Ok(left);
            }
        }
        Ok(usize::MAX)
    }

    /// Whether this point is the same for a whole group.
    fn is_uniform(&self) -> bool {
        self.kernel.group.is_some() && self.found.phase.is_none()
    }

    fn define(&mut self, Temp(id, scalar): Temp) -> Result<()> {
        self.found.scalars.insert(scalar);
        let is_new = self.found.temps.insert(id, Some(scalar)).is_none();
        require(is_new, "a value that is set twice")
    }

    fn operand(&mut self, operand: Operand) -> Result<Scalar> {
        if let Operand::Temp(Temp(id, scalar)) = operand {
            let is_known = self.found.temps.get(&id) == Some(&Some(scalar));
            require(is_known, "a value that is not in scope")?;
        }
        self.found.scalars.insert(operand.scalar());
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
            Expr::Atomic(op, address, operands) => {
                operands
                    .iter()
                    .try_for_each(|&own| self.expect(own, wanted))?;
                self.address(address, wanted, Use::Atomic(*op))?;
                self.found
                    .extensions
                    .extend((wanted.bits() == 64).then(|| op.names().1));
                let is_whole = operands.len() == 1 + usize::from(*op == AtomicOp::CompareExchange);
                (is_whole && wanted.is_integer() && wanted.bits() >= 32).then_some(wanted)
            }
        };
        require(result.is_some(), "an operation on these operands")?;
        Ok(result.unwrap_or(wanted))
    }

    fn input(&self, input: Input) -> Option<Scalar> {
        let Kernel {
            axes,
            group,
            parameters,
            ..
        } = self.kernel;
        match input {
            Input::Number(index) => match *parameters.get(index)? {
                Parameter::Number(scalar) => Some(scalar),
                Parameter::Memory(..) => None,
            },
            Input::Len(index) => {
                matches!(parameters.get(index)?, Parameter::Memory(access, _) if access.has_len())
                    .then_some(USIZE)
            }
            Input::Side(index, axis) => match *parameters.get(index)? {
                Parameter::Memory(Access::Grid(sides), _) if axis < sides => Some(Scalar::U32),
                _ => None,
            },
            Input::Item => group.is_none().then_some(USIZE),
            Input::Coordinate(axis) => {
                (group.is_none() && *axes > 1 && axis < *axes).then_some(Scalar::U32)
            }
            Input::Lane(axis) => (self.found.phase.is_some() && axis < 2).then_some(Scalar::U32),
            Input::Origin(axis) | Input::Items(axis) => {
                (group.is_some() && axis < 2).then_some(Scalar::U32)
            }
        }
    }

    fn index(&mut self, index: &Index) -> Result<()> {
        self.expect(index.value, USIZE)
    }

    fn address(&mut self, address: &Address, scalar: Scalar, how: Use) -> Result<()> {
        let is_allowed = match *address {
            Address::Variable(variable) => self.variable(variable, address, scalar, how),
            Address::Element(variable, index) | Address::Slot(variable, None, index) => {
                self.index(&index)?;
                self.variable(variable, address, scalar, how)
            }
            Address::Slot(variable, Some(lane), index) => {
                self.index(&lane).and(self.index(&index))?;
                self.variable(variable, address, scalar, how)
            }
            Address::Memory(parameter, ref element, lane) => {
                self.index(&lane)?;
                match self.kernel.parameters.get(parameter) {
                    Some(&Parameter::Memory(access, size)) => {
                        let is_aligned = match access {
                            Access::Atomic => size == scalar.size(),
                            Access::Counted => size == 4 && scalar == Scalar::U32,
                            _ => scalar != Scalar::Bool && size % scalar.size() == 0,
                        };
                        self.element(access, element, how)? && is_aligned
                    }
                    _ => false,
                }
            }
        };
        require(is_allowed, "such an access to this memory")
    }

    fn variable(&mut self, variable: usize, address: &Address, scalar: Scalar, how: Use) -> bool {
        let (own, is_uniform) = (self.kernel.variables.get(variable), self.is_uniform());
        match (own.filter(|own| own.scalar() == scalar), address, how) {
            (Some(Variable::Number(_)), Address::Variable(_), Use::Load | Use::Store)
            | (Some(Variable::Array(..)), Address::Element(..), Use::Load | Use::Store) => {
                match (how, is_uniform) {
                    (Use::Load, true) => _ = self.found.read_by_all.insert(variable),
                    (Use::Store, false) => _ = self.found.written_by_lanes.insert(variable),
                    _ => {}
                }
                true
            }
            (Some(Variable::Table(..)), Address::Element(..), Use::Load)
            | (Some(Variable::Slots { .. }), Address::Slot(_, Some(_), _), Use::Load) => true,
            (Some(Variable::Atomics(..)), Address::Element(..), Use::Load) => is_uniform,
            (Some(Variable::Atomics(..)), Address::Element(..), Use::Atomic(_))
            | (Some(Variable::Slots { .. }), Address::Slot(_, None, _), Use::Load | Use::Store) => {
                !is_uniform
            }
            _ => false,
        }
    }

    fn element(&mut self, access: Access, element: &Element, how: Use) -> Result<bool> {
        let has_item = self.kernel.group.is_none() || self.found.phase == Some(Lanes::Inside);
        match element {
            Element::Own => {}
            Element::At(index) => self.index(index)?,
            Element::Nearest(at) => at
                .iter()
                .try_for_each(|&own| self.expect(own, Scalar::U32))?,
        }
        Ok(match (element, access, how) {
            (Element::Nearest(at), Access::Grid(axes), Use::Load) => at.len() == axes,
            (Element::At(_), Access::Read, Use::Load) => true,
            (Element::Own, Access::Each, Use::Load)
            | (Element::Own, Access::Own, Use::Load | Use::Store)
            | (Element::At(_), Access::EachRow, Use::Load)
            | (Element::At(_), Access::OwnRow, Use::Load | Use::Store) => has_item,
            (Element::At(_), Access::Atomic, Use::Atomic(_))
            | (Element::At(_), Access::Counted, Use::Atomic(AtomicOp::Add))
            | (Element::At(_), Access::Scatter, Use::Store) => !self.is_uniform(),
            _ => false,
        })
    }
}
