//! Printing a kernel as OpenCL C.
//!
//! Its parameters are those of the typed form, each with its length or sides, then the items along each
//! axis and for each work-item, and last the [fault words](super::launch::Faults) and the launch's number.

mod group;
mod operation;
mod statement;

use std::fmt::Write;

use super::check::{CUT_LOOP, Checked};
use super::ir::{Access, Kernel, Label, Parameter, Statement, Variable, contains, walk};
use super::passes::barriers::Shared;
use super::passes::{Proved, prove};
use super::scalar::{Scalar, USIZE};
use crate::error::{Result, error};

/// How deep branches may nest where that is limited. It leaves room for those of the driver's library.
const MAX_LIMITED_NESTING: usize = 48;
/// The longest kernel that is printed twice for speed.
const MAX_REPEATED_STATEMENTS: usize = 64;

/// Some compilers print their warnings, and a flag against that would stay on for NVIDIA's later builds.
const PRELUDE: &str = "\
#pragma OPENCL FP_CONTRACT OFF
#pragma clang diagnostic ignored \"-Weverything\"
#define CHECK(holds, site) fault = (holds) || fault ? fault : site
";

/// A launch that follows a failed one only passes the failure on. At a `return`, rusticl 22 prints a warning.
const EARLIER_FAILURE: &str = "    if (launch) earlier = faults[launch & 1];
    if (earlier) atomic_max(faults + (~launch & 1), earlier);
";

/// How the C depends on the device. The default suits a GPU.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Target {
    /// It is a CPU whose compiler makes vector code of loops.
    pub is_cpu: bool,
    pub is_opencl_1_1: bool,
    // The rest are workarounds from dyncl's table, which says what each fault is.
    pub avoids_vectorizer: bool,
    pub calls_items: bool,
    pub hides_zeros: bool,
    pub hides_narrow_integers: bool,
    pub hides_sign_extensions: bool,
    pub detects_cut_loops: bool,
    pub limits_nesting: bool,
    pub loops_over_lanes: bool,
    pub uses_vectors: bool,
}

/// A program whose kernel `run` is safe to launch with arguments that fit its parameters.
pub(crate) struct Printed {
    pub source: String,
    /// Whether it may write a fault word.
    pub(super) can_fail: bool,
    /// Whether a work-item takes `steps` items along the first axis, and not one.
    pub(super) has_steps: bool,
    /// Whether it also has `run_first`, which is `run` for a launch that follows no unread one.
    pub(super) has_first: bool,
    pub(super) local_bytes: usize,
}

pub(crate) fn print(checked: &Checked, target: Target) -> Result<Printed> {
    if target.limits_nesting && checked.nesting > MAX_LIMITED_NESTING {
        return Err(error!(
            Unsupported,
            "its branches, loops and early exits nest more than {MAX_LIMITED_NESTING} deep, which this device gets wrong"
        ));
    }
    let Proved(
        Checked {
            kernel,
            scalars,
            extensions,
            ..
        },
        shared,
    ) = prove(checked.clone(), target.loops_over_lanes);
    let mut printer = Printer {
        kernel: &kernel,
        shared: &shared,
        target,
        text: PRELUDE.into(),
        depth: 1,
        labels: Vec::new(),
        label_count: 0,
        is_uniform: false,
        local_bytes: 0,
    };
    let has_steps = printer.counted().next().is_some();
    if has_steps || kernel.group.is_some() {
        printer.text += group::MACROS;
    }
    for extension in extensions {
        _ = writeln!(
            printer.text,
            "#pragma OPENCL EXTENSION {extension} : enable"
        );
    }
    if scalars.contains(&Scalar::F64) {
        printer.text += "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n";
    }
    let caller = printer.head();
    printer.line("uint fault = 0, earlier = 0;");
    printer.text += EARLIER_FAILURE;
    match kernel.group {
        Some(group) => printer.lanes(group),
        None if has_steps => printer.counting_items(),
        None => printer.items(),
    }
    let has_loops = contains(&kernel.body, |own| matches!(own, Statement::For(_)));
    let may_be_cut = target.detects_cut_loops && has_loops;
    if may_be_cut {
        // Once the iterations are used up, each loop ends after one. The compiler cannot know that
        // the top bit of `launch` is clear.
        printer.line("uint twice = 0;");
        printer.line("for (uint i = launch >> 31; i < 2; i++) twice = twice * 3 + 1;");
        printer.line(format_args!("if (twice != 4) fault = {CUT_LOOP};"));
    }
    let can_fail = may_be_cut || contains(&kernel.body, Statement::can_fail);
    if can_fail {
        printer.line("if (fault) atomic_max(faults + (~launch & 1), launch << 16 | fault);");
    }
    // The copy starts at `kernel void`, so it would lack these.
    let has_attributes = kernel.required_group().is_some() || target.avoids_vectorizer;
    // On a GPU, the test for an earlier failure is a good part of a short kernel's instructions.
    let has_first = !target.is_cpu && !has_attributes && printer.is_short();
    let (mut source, local_bytes) = (printer.text + "}\n" + &caller, printer.local_bytes);
    if has_first && let Some((_, rest)) = source.rsplit_once("kernel void run(") {
        source += &format!(
            "\nkernel void run_first({}",
            rest.replace(EARLIER_FAILURE, "")
        );
    }
    Ok(Printed {
        source,
        can_fail,
        has_steps,
        has_first,
        local_bytes,
    })
}

struct Printer<'k> {
    kernel: &'k Kernel,
    shared: &'k Shared,
    target: Target,
    text: String,
    depth: usize,
    /// The blocks around this point, and the number of each one's label in C.
    labels: Vec<(Label, usize)>,
    label_count: usize,
    /// Whether this point is in a group's body, and outside its phases.
    is_uniform: bool,
    local_bytes: usize,
}

impl Printer<'_> {
    fn line(&mut self, code: impl std::fmt::Display) {
        _ = writeln!(self.text, "{:1$}{code}", "", 4 * self.depth);
    }

    fn has_branches(&self) -> bool {
        contains(&self.kernel.body, |own| {
            matches!(own, Statement::If(..) | Statement::For(_))
        })
    }

    /// Whether the body may be printed twice.
    fn is_short(&self) -> bool {
        let mut statements = 0;
        walk(&self.kernel.body, &mut |_| statements += 1);
        statements <= MAX_REPEATED_STATEMENTS && !self.is_called()
    }

    /// Whether the body is a function, which the kernel passes the work-item's IDs. That keeps it out of PoCL's
    /// loop over work-items. A kernel with phases has no such loop there, as its groups have one work-item.
    fn is_called(&self) -> bool {
        self.target.calls_items
            && self.kernel.group.is_none()
            && self.counted().next().is_none()
            && self.has_branches()
    }

    /// The tables, and all up to the body's first statement. Returns the kernel that calls the body, if one does.
    fn head(&mut self) -> String {
        for (index, variable) in self.kernel.variables.iter().enumerate() {
            if let Variable::Table(scalar, values) = variable {
                let values =
                    Vec::from_iter(values.iter().map(|&own| operation::literal(*scalar, own)));
                let (ty, values) = (scalar.name(), values.join(", "));
                _ = writeln!(self.text, "constant {ty} v{index}[] = {{{values}}};");
            }
        }
        let is_required = !self.target.loops_over_lanes && !self.is_called();
        if let Some([rows, columns]) = self.kernel.required_group().filter(|_| is_required) {
            _ = write!(
                self.text,
                "\n__attribute__((reqd_work_group_size({columns}, {rows}, 1)))"
            );
        }
        if self.target.avoids_vectorizer && self.has_branches() && !self.is_called() {
            // It says that the kernel is vector code already.
            self.text += "\n__attribute__((vec_type_hint(uint4)))";
        }
        let parameters = self.parameters();
        if !self.is_called() {
            _ = writeln!(self.text, "\nkernel void run({parameters}) {{");
            return String::new();
        }
        _ = writeln!(
            self.text,
            "\n__attribute__((noinline)) void body(size_t id0, size_t id1, size_t id2, {parameters}) {{"
        );
        let names = Vec::from_iter(
            parameters
                .split(", ")
                .filter_map(|own| own.rsplit([' ', '*']).next()),
        )
        .join(", ");
        format!(
            "\nkernel void run({parameters}) {{\n    body(get_global_id(0), get_global_id(1), get_global_id(2), {names});\n}}\n"
        )
    }

    fn parameters(&self) -> String {
        let mut text = String::new();
        let len = USIZE.name();
        for (index, parameter) in self.kernel.parameters.iter().enumerate() {
            let name = format!("a{index}");
            let access = match *parameter {
                Parameter::Number(scalar) => {
                    _ = write!(text, "{} {name}, ", scalar.name());
                    continue;
                }
                Parameter::Memory(access, _) => access,
            };
            _ = write!(text, "global {}void *restrict {name}, ", qualifier(access));
            match access {
                Access::Each | Access::Own => {}
                Access::Grid(axes) => {
                    (0..axes).for_each(|axis| _ = write!(text, "uint {name}_side{axis}, "));
                }
                Access::EachRow | Access::OwnRow => {
                    _ = write!(text, "{len} {name}_len, {len} {name}_pitch, ")
                }
                _ => _ = write!(text, "{len} {name}_len, "),
            }
        }
        let side = if self.kernel.axes == 1 { len } else { "uint" };
        (0..self.kernel.axes).for_each(|axis| _ = write!(text, "{side} side{axis}, "));
        if self.counted().next().is_some() {
            text += "uint steps, ";
        }
        text + "global uint *faults, uint launch"
    }

    fn private_variables(&mut self) {
        for (index, variable) in self.kernel.variables.iter().enumerate() {
            let (ty, len) = (variable.scalar().name(), variable.len());
            match variable {
                _ if self.shared.all.contains(&index) => {}
                Variable::Number(_) => self.line(format_args!("{ty} v{index} = 0;")),
                Variable::Array(..) | Variable::Slots { .. } => {
                    self.line(format_args!("{ty} v{index}[{len}] = {{0}};"))
                }
                Variable::Table(..) | Variable::Atomics(..) => {}
            }
        }
    }

    /// Runs the body for the work-item's item, if there is one. The last axis is OpenCL's first.
    fn items(&mut self) {
        let Kernel { axes, body, .. } = self.kernel;
        // With 32 bits, which hold the items of several axes, a GPU is faster and a CPU far slower.
        let ty = if self.target.is_cpu || *axes == 1 {
            "size_t"
        } else {
            "uint"
        };
        let (mut item, mut exists, mut whole_group_exists) = (
            String::new(),
            vec![String::from("!earlier")],
            vec![String::from("!earlier")],
        );
        for (axis, id) in (0..*axes).rev().enumerate() {
            let at = match axis == 0 && self.counted().next().is_some() {
                true => format!(
                    "(get_group_id({id}) * steps + step) * get_local_size({id}) + get_local_id({id})"
                ),
                false if self.is_called() => format!("id{id}"),
                false => format!("get_global_id({id})"),
            };
            self.line(format_args!("{ty} at{axis} = {at};"));
            item = match axis {
                0 => "at0".into(),
                _ => format!("({item}) * side{axis} + at{axis}"),
            };
            exists.push(format!("at{axis} < side{axis}"));
            whole_group_exists.push(format!(
                "(get_group_id({id}) + 1) * get_local_size({id}) <= side{axis}"
            ));
        }
        self.line(format_args!("{ty} item = {item};"));
        self.private_variables();
        let mut before = "";
        // A test for each item would keep a CPU from making vector code.
        if self.target.is_cpu && self.is_short() {
            self.braces(
                format_args!("if ({}) ", whole_group_exists.join(" && ")),
                body,
            );
            before = "else ";
        }
        self.braces(format_args!("{before}if ({}) ", exists.join(" && ")), body);
    }
}

/// Two writes to a scattered element are no undefined behaviour to the compiler if they are `volatile`.
fn qualifier(access: Access) -> &'static str {
    match access {
        Access::Atomic | Access::Counted | Access::Scatter => "volatile ",
        _ if access.writes() => "",
        _ => "const ",
    }
}
