//! Printing statements, and the addresses in them.

use std::fmt::Display;

use super::{Printer, group, qualifier};
use crate::trusted::ir::{
    Access, Address, Element, Expr, Index, Input, Lanes, Loop, Parameter, Statement, Temp,
    Variable, contains,
};
use crate::trusted::scalar::Scalar;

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
                if self.target.hides_narrow_integers && scalar.is_signed() && scalar.bits() < 32 {
                    // The compiler cannot know that the top bit of `launch` is clear, so to it this is any `int`.
                    let shift = format!("({} + (launch >> 31))", 32 - scalar.bits());
                    self.line(format_args!(
                        "int t{id} = (int)((uint)({value}) << {shift}) >> {shift};"
                    ));
                } else {
                    self.line(format_args!("{} t{id} = {value};", scalar.name()));
                }
            }
            Statement::Store(address, value) => {
                let (guard, place) = self.address(address, value.scalar());
                let guard = guard.map_or(String::new(), |guard| format!("if ({guard}) "));
                self.line(format_args!("{guard}{place} = {};", self.operand(*value)));
            }
            Statement::Check(condition, site) if statement.can_fail() => {
                let condition = self.operand(*condition);
                self.line(format_args!("CHECK({condition}, {site});"));
                if self.is_uniform {
                    self.line(format_args!("stop |= !{condition};"));
                }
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
            Statement::Phase(lanes, body) => {
                self.is_uniform = false;
                let guard = if *lanes == Lanes::Inside {
                    "if (inside) "
                } else {
                    ""
                };
                if self.target.loops_over_lanes {
                    self.line("EACH_LANE {");
                    self.lane_values();
                    self.braces(guard, body);
                    self.line("}");
                } else {
                    self.braces(guard, body);
                }
                self.is_uniform = true;
            }
            Statement::Barrier if self.target.loops_over_lanes => {}
            Statement::Poll if self.target.loops_over_lanes => self.line("stop |= fault;"),
            Statement::Barrier => self.line("BARRIER;"),
            Statement::Poll => self.line("POLL;"),
        }
    }

    fn for_(&mut self, own: &Loop) {
        let (Temp(id, scalar), count) = (own.counter, self.operand(own.count));
        // `fault` is a lane's own, and `stop` is the same for its whole group.
        let (flag, mut during) = (
            if self.is_uniform { "stop" } else { "fault" },
            String::new(),
        );
        if !own.is_short() && contains(&own.body, Statement::can_fail) {
            during = format!(" && !{flag}");
        } else if !own.is_short() {
            self.line(format_args!("if (!{flag})"));
        }
        // The kernel's `vec_type_hint` does not stop the loop vectoriser, which reorders sums of floats.
        if self.target.avoids_vectorizer {
            self.line("#pragma clang loop vectorize(disable)");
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
            Expr::Input(Input::Lane(axis)) => format!("lane{axis}"),
            Expr::Input(Input::Origin(axis)) => format!("origin{axis}"),
            Expr::Input(Input::Items(axis)) => format!("side{axis}"),
            Expr::Load(address) => self.address(address, scalar).1,
            Expr::Atomic(op, address, operands) => {
                let (guard, place) = self.address(address, scalar);
                let family = if scalar.bits() == 64 {
                    "atom"
                } else {
                    "atomic"
                };
                let operands =
                    Vec::from_iter(operands.iter().map(|&own| self.operand(own))).join(", ");
                let call = |place| format!("{family}_{}(&{place}, {operands})", op.names().0);
                let call = match *address {
                    Address::Memory(own, Element::At(index), _)
                        if self.counted().any(|counted| counted == own) =>
                    {
                        let bin = format!("bins{own}[{}]", self.operand(index.value));
                        format!(
                            "(a{own}_len <= {} ? {} : {})",
                            self.bins(),
                            call(bin),
                            call(place)
                        )
                    }
                    _ => call(place),
                };
                guard.map_or(call.clone(), |guard| format!("{guard} ? {call} : 0"))
            }
        }
    }

    /// The number with this index among those of a lane.
    fn slot(&self, variable: usize, lane: Option<&Index>, index: &Index) -> String {
        let ([rows, columns], own) = (
            self.kernel.group.unwrap_or([1, 1]),
            &self.kernel.variables[variable],
        );
        let index = self.index(index, own.len());
        if !self.shared.all.contains(&variable) {
            return format!("v{variable}[{index}]");
        }
        let lane = lane.map_or("lane".into(), |lane| {
            format!("(uint){}", self.index(lane, rows * columns))
        });
        let start = format!("(uint){index} * {}", group::slots(self.kernel, variable));
        match own {
            Variable::Slots {
                is_padded: true, ..
            } => format!("v{variable}[{start} + {lane} + {lane} / {columns}]"),
            _ => format!("v{variable}[{start} + {lane}]"),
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
            Address::Slot(variable, lane, index) => {
                return (None, self.slot(*variable, lane.as_ref(), index));
            }
            Address::Memory(parameter, element, lane) => (parameter, element, lane),
        };
        let Parameter::Memory(access, size) = self.kernel.parameters[*parameter] else {
            return (None, String::new());
        };
        let (name, mut guard) = (format!("a{parameter}"), None);
        let element = match element {
            Element::Own => "item".into(),
            Element::At(index) if access.has_rows() => format!(
                "(item * {name}_pitch + {})",
                self.index(index, format_args!("{name}_len"))
            ),
            Element::At(index) if access != Access::Read => {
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
        // A store to a vector's component may write the whole vector, so that must be the item's own.
        let width = (1 << size.trailing_zeros().min(4)) / scalar.size();
        if self.target.uses_vectors
            && scalar.size() >= 4
            && width > 1
            && access != Access::Scatter
            && lane.is_in_range
            && let Some(lane) = lane.value.constant().map(|own| own as usize)
        {
            let (vectors, ty) = (size / scalar.size() / width, scalar.name());
            let pointer = format!("((global {}{ty}{width} *){name})", qualifier(access));
            return (
                guard,
                format!(
                    "{pointer}[(size_t){element} * {vectors} + {}].s{}",
                    lane / width,
                    lane % width
                ),
            );
        }
        let place = match size / scalar.size() {
            1 => format!("{pointer}[{element}]"),
            lanes => {
                let lane = self.index(lane, lanes);
                format!("{pointer}[(size_t){element} * {lanes} + {lane}]")
            }
        };
        (guard, place)
    }

    /// Element 0 always exists: no array is empty, and a launch passes a stand-in for an empty slice or row.
    fn index(&self, index: &Index, len: impl Display) -> String {
        match self.operand(index.value) {
            value if index.is_in_range => value,
            value => format!("({value} < {len} ? {value} : 0)"),
        }
    }
}
