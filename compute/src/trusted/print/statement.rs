//! Printing statements, and the addresses in them.

use std::fmt::Display;

use super::{Printer, qualifier};
use crate::trusted::ir::{
    Address, Element, Expr, Index, Input, Loop, Parameter, Statement, Temp, contains,
};
use crate::trusted::scalar::Scalar;

/// A loop of up to so many iterations runs even after a failed check, which keeps it plain to unroll.
const SHORT_LOOP: i128 = 256;

pub(super) fn can_fail(statement: &Statement) -> bool {
    matches!(statement, Statement::Check(condition, _) if condition.constant() != Some(1))
}

impl Printer<'_> {
    pub fn braces(&mut self, head: impl Display, block: &[Statement]) {
        self.line(format_args!("{head}{{"));
        self.depth += 1;
        block.iter().for_each(|own| self.statement(own));
        self.depth -= 1;
        self.line("}");
    }

    fn statement(&mut self, statement: &Statement) {
        match statement {
            Statement::Let(Temp(id, scalar), expr) => {
                let value = self.expr(expr, *scalar);
                self.line(format_args!("{} t{id} = {value};", scalar.name()));
            }
            Statement::Store(address, value) => {
                let (guard, place) = self.address(address, value.scalar());
                let guard = guard.map_or(String::new(), |guard| format!("if ({guard}) "));
                self.line(format_args!("{guard}{place} = {};", self.operand(*value)));
            }
            Statement::Check(condition, site) if can_fail(statement) => {
                self.line(format_args!("CHECK({}, {site});", self.operand(*condition)));
            }
            Statement::Check(..) => {}
            Statement::If(condition, then, _) if condition.constant() == Some(1) => {
                self.braces("", then)
            }
            Statement::If(condition, then, otherwise) => {
                self.braces(format_args!("if ({}) ", self.operand(*condition)), then);
                if !otherwise.is_empty() {
                    self.braces("else ", otherwise);
                }
            }
            Statement::Block(label, body) => {
                let number = self.label_count;
                self.label_count += 1;
                self.labels.push((*label, number));
                self.braces("", body);
                self.labels.pop();
                self.line(format_args!("end{number}:;"));
            }
            Statement::Exit(label) => {
                if let Some(&(_, number)) = self.labels.iter().rfind(|(own, _)| own == label) {
                    self.line(format_args!("goto end{number};"));
                }
            }
            Statement::For(own) => self.for_(own),
        }
    }

    fn for_(&mut self, own: &Loop) {
        let (Temp(id, scalar), count) = (own.counter, self.operand(own.count));
        let is_short = own
            .count
            .constant()
            .is_some_and(|count| count <= SHORT_LOOP);
        let mut during = "";
        if !is_short && contains(&own.body, can_fail) {
            during = " && !fault";
        } else if !is_short {
            self.line("if (!fault)");
        }
        if own.unroll > 1 {
            self.line(format_args!("#pragma unroll {}", own.unroll));
        }
        let ty = scalar.name();
        let head = format!("for ({ty} t{id} = 0; t{id} < {count}{during}; t{id}++) ");
        self.braces(head, &own.body);
    }

    fn expr(&self, expr: &Expr, scalar: Scalar) -> String {
        match expr {
            Expr::Operation(op, operands) => self.operation(*op, operands),
            Expr::Input(Input::Number(index)) => format!("a{index}"),
            Expr::Input(Input::Len(index)) => format!("a{index}_len"),
            Expr::Input(Input::Side(index, axis)) => format!("a{index}_side{axis}"),
            Expr::Input(Input::Item) => "item".into(),
            Expr::Input(Input::Coordinate(axis)) => format!("at{axis}"),
            Expr::Load(address) => self.address(address, scalar).1,
            Expr::AtomicAdd(address, amount) => {
                let (guard, place) = self.address(address, scalar);
                let call = format!("atomic_add(&{place}, {})", self.operand(*amount));
                guard.map_or(call.clone(), |guard| format!("{guard} ? {call} : 0"))
            }
        }
    }

    /// A place that exists. For memory that all items write, it does only if the guard holds.
    fn address(&self, address: &Address, scalar: Scalar) -> (Option<String>, String) {
        let (parameter, element, lane) = match address {
            Address::Variable(variable) => return (None, format!("v{variable}")),
            Address::Element(variable, index) => {
                let index = self.index(index, self.kernel.variables[*variable].len());
                return (None, format!("v{variable}[{index}]"));
            }
            Address::Memory(parameter, element, lane) => (parameter, element, lane),
        };
        let Parameter::Memory(access, size) = self.kernel.parameters[*parameter] else {
            return (None, String::new());
        };
        let (name, mut guard) = (format!("a{parameter}"), None);
        let element = match element {
            Element::Own => "item".into(),
            Element::At(index) if access.writes() => {
                let value = self.operand(index.value);
                guard = (!index.is_in_range).then(|| format!("{value} < {name}_len"));
                value
            }
            Element::At(index) => self.index(index, format_args!("{name}_len")),
            Element::Nearest(at) => (0..).zip(at).fold(String::new(), |outer, (axis, &at)| {
                let nearest = format!("min({}, {name}_side{axis} - 1)", self.operand(at));
                match axis {
                    0 => nearest,
                    _ => format!("({outer} * {name}_side{axis} + {nearest})"),
                }
            }),
        };
        let pointer = format!("((global {}{} *){name})", qualifier(access), scalar.name());
        let place = match size / scalar.size() {
            1 => format!("{pointer}[{element}]"),
            lanes => {
                let lane = self.index(lane, lanes);
                format!("{pointer}[(size_t){element} * {lanes} + {lane}]")
            }
        };
        (guard, place)
    }

    /// Element 0 always exists: no array is empty, and a launch passes a stand-in for an empty slice.
    fn index(&self, index: &Index, len: impl Display) -> String {
        match self.operand(index.value) {
            value if index.is_in_range => value,
            value => format!("({value} < {len} ? {value} : 0)"),
        }
    }
}
