//! Printing the kernels that a device is given, around the user's functions.
//!
//! A kernel's parameters are the user's, then the extent, then a reduction's results, and last, if
//! there are checks, the fault word and the launch's rank.
//!
//! # The order of a reduction
//!
//! It is the same on every device and on the host. A pass cuts its input into blocks of [`BLOCK`]. In a
//! block, lane `l` combines the identity with the items `l`, `l + LANES`, `l + 2 * LANES` and so on, and
//! the lanes' results are the next pass's input. The last [`LANES`] are combined from first to last.

use super::body::memory;
use super::program::{
    Cost, MAX_LIMITED_NESTING, Program, SITE_BITS, Signature, Site, Target, copy_numbers,
};
use super::tree::{Entry, Expr, Module, Parameter, Role};
use super::types::{Type, USIZE};
use crate::error::{Result, error};

pub(crate) const LANES: usize = 32;
pub(crate) const BLOCK: usize = 128 * LANES;

/// The site that stands for a loop that the driver has cut.
pub(super) const CUT_LOOP: u32 = (1 << SITE_BITS) - 1;

/// The largest result of which a CPU keeps one for each lane.
const MAX_LANE_BYTES: usize = 32;
/// The longest function that is inlined several times for speed.
const MAX_REPEATED_STATEMENTS: usize = 64;

/// The results of a pass over so many items.
pub(crate) fn partial_count(items: usize) -> usize {
    items.div_ceil(BLOCK) * LANES
}

/// Some compilers print their warnings, and a flag against that would stay on for NVIDIA's later builds.
const PRELUDE: &str = "\
#pragma OPENCL FP_CONTRACT OFF
#pragma clang diagnostic ignored \"-Weverything\"
#define CHECK(holds, site) *fault = (holds) || *fault ? *fault : site
";

/// `at + offset`, within `0..side`. A side is from 1 to `INT_MAX`.
const NEAREST: &str = "
uint nearest(INDEX at, int offset, uint side) {
    uint start = at < UINT_MAX ? (uint)at : UINT_MAX, step = offset < 0 ? 0 - (uint)offset : (uint)offset;
    return min(offset < 0 ? max(start, step) - step : min(start, UINT_MAX - step) + step, side - 1);
}
";

/// A program that is safe to launch with arguments that fit its parameters.
pub(crate) struct Printed {
    pub source: String,
    pub parameters: Vec<Parameter>,
    pub sites: Vec<Site>,
    /// Whether its kernels take the fault word.
    pub can_fail: bool,
    pub uses_f64: bool,
    pub(super) reduction: Option<Reduction>,
}

#[derive(Clone, Copy)]
pub(super) struct Reduction {
    pub result_bytes: usize,
    /// 1 where neighbouring work-items should read neighbouring elements, or else [`LANES`].
    pub lanes_per_work_item: usize,
}

/// Checks and prints a kernel as `run`. A reduction's first pass is `run`, and its others are `merge`.
pub(crate) fn print(module: &Module, entry: &Entry, target: Target) -> Result<Printed> {
    let mut program = Program::new(module, target);
    let item = program.function(entry.function)?;
    let mut launch = Launch::new(&mut program, &item)?;
    let (kernels, reduction) = match entry.reduction {
        None => (launch.kernel(&program, &item), None),
        Some((combine, identity)) => {
            let (kernels, reduction) =
                launch.reduction(&mut program, &item, combine, identity())?;
            (kernels, Some(reduction))
        }
    };
    if target.limits_nesting && launch.cost.nesting > MAX_LIMITED_NESTING {
        return Err(error!(
            Unsupported,
            "its branches, loops and early exits nest more than {MAX_LIMITED_NESTING} deep, which this device gets wrong"
        ));
    }
    let mut source = String::from(PRELUDE);
    if program.uses_f64 {
        source += "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n";
    }
    if program.definitions.contains("nearest(") {
        source += &NEAREST.replace("INDEX", USIZE.name());
    }
    Ok(Printed {
        source: source + &program.definitions + &kernels,
        parameters: item.parameters,
        can_fail: can_fail(&program),
        sites: program.sites,
        uses_f64: program.uses_f64,
        reduction,
    })
}

/// Whether the items have rows and columns.
pub(crate) fn is_two_dimensional(parameters: &[Parameter]) -> bool {
    (parameters.iter()).any(|own| own.role == Role::At && own.ty != USIZE.into())
}

fn can_fail(program: &Program<'_>) -> bool {
    !program.sites.is_empty() || program.target.detects_cut_loops && program.has_loops
}

/// The pieces of C that call the user's function for the item `item`.
#[derive(Default)]
struct Launch {
    parameters: String,
    /// What is the same for all items.
    values: String,
    loads: String,
    call: String,
    stores: String,
    cost: Cost,
}

impl Launch {
    fn new(program: &mut Program<'_>, item: &Signature) -> Result<Self> {
        let mut launch = Self::default();
        launch.cost.add(item.cost)?;
        let is_two_dimensional = is_two_dimensional(&item.parameters);
        let mut arguments = String::new();
        for (index, Parameter { role, ty, .. }) in item.parameters.iter().enumerate() {
            let (name, c_type) = (format!("a{index}"), program.type_name(ty)?);
            let [parameter, argument] = match role {
                Role::Value if matches!(ty, Type::Scalar(_)) => [format!("{c_type} {name}"), name],
                Role::Value => {
                    let copy = copy_numbers(&format!("own{index}"), &name, ty);
                    launch.values += &format!("    {c_type} own{index} = {{0}};{copy}\n");
                    [format!("{c_type} {name}"), format!("own{index}")]
                }
                Role::Each => [
                    format!("global const {c_type} *restrict {name}"),
                    format!("{name}[item]"),
                ],
                Role::At if *ty == USIZE.into() && !is_two_dimensional => {
                    [String::new(), "item".into()]
                }
                Role::At if *ty == Type::array(USIZE.into(), 2) => {
                    launch.loads += &format!("        {c_type} {name} = {{{{row, column}}}};\n");
                    [String::new(), name]
                }
                Role::At => {
                    return Err(error!(
                        Unsupported,
                        "an item has one index, of one or two `usize`s"
                    ));
                }
                Role::Mut => {
                    launch.cost.add(Cost {
                        private_bytes: if let Type::Scalar(_) = ty {
                            0
                        } else {
                            ty.size()
                        },
                        ..Cost::default()
                    })?;
                    launch.loads += &format!("        {c_type} own{index} = {name}[item];\n");
                    launch.stores += &format!("        {name}[item] = own{index};\n");
                    [
                        format!("global {c_type} *restrict {name}"),
                        format!("&own{index}"),
                    ]
                }
                Role::Slice | Role::Grid | Role::Counters => memory(*role, &name, &c_type),
            };
            if !parameter.is_empty() {
                launch.parameters += &(parameter + ", ");
            }
            arguments += &format!(", {argument}");
        }
        launch.call = format!("{}(fault{arguments})", item.name);
        Ok(launch)
    }

    fn kernel(&self, program: &Program<'_>, item: &Signature) -> String {
        // Two dimensions have fewer than 2³¹ items. A GPU is faster with 32 bits, and a CPU far slower.
        let index = if program.target.is_cpu {
            "size_t"
        } else {
            "uint"
        };
        let (extent, find_item, exists, whole_group_exists) = match is_two_dimensional(
            &item.parameters,
        ) {
            true => (
                "uint rows, uint columns".into(),
                format!(
                    "{index} row = get_global_id(1), column = get_global_id(0), item = row * columns + column;"
                ),
                "row < rows && column < columns",
                "(get_group_id(1) + 1) * get_local_size(1) <= rows && (get_group_id(0) + 1) * get_local_size(0) <= columns",
            ),
            false => (
                format!("{} count", USIZE.name()),
                "size_t item = get_global_id(0);".into(),
                "item < count",
                "(get_group_id(0) + 1) * get_local_size(0) <= count",
            ),
        };
        let run = format!(
            "{{\n{}        {};\n{}    }}",
            self.loads, self.call, self.stores
        );
        let mut body = format!("{}    {find_item}\n    ", self.values);
        // A test for each item would keep a CPU from making vector code.
        if program.target.is_cpu && self.cost.statements <= MAX_REPEATED_STATEMENTS {
            body += &format!("if ({whole_group_exists}) {run} else ");
        }
        body += &format!("if ({exists}) {run}\n");
        kernel(
            program,
            "run",
            &format!("{}{extent}", self.parameters),
            &body,
        )
    }

    fn reduction(
        &mut self,
        program: &mut Program<'_>,
        map: &Signature,
        combine: usize,
        identity: Expr,
    ) -> Result<(String, Reduction)> {
        let (combine, ty) = (program.function(combine)?, &map.result);
        let takes_result = |own: &Parameter| own.role == Role::Value && own.ty == *ty;
        let identity = match identity {
            Expr::Constant(own, bytes)
                if own == *ty
                    && combine.result == *ty
                    && matches!(&combine.parameters[..], [a, b] if takes_result(a) && takes_result(b))
                    && self.loads.is_empty() =>
            {
                program.constant(ty, &bytes)?
            }
            _ => {
                return Err(error!(
                    Unsupported,
                    "the parts of the reduction do not fit each other"
                ));
            }
        };
        self.cost.add(combine.cost)?;
        let start = copy_numbers("lanes[lane]", &identity, ty);
        program.has_loops = true;

        let keeps_all_lanes = program.target.is_cpu && ty.size() <= MAX_LANE_BYTES;
        let lanes = if keeps_all_lanes { LANES } else { 1 };
        let unrolls = !keeps_all_lanes && self.cost.statements <= MAX_REPEATED_STATEMENTS;
        let unroll = if unrolls {
            "#pragma unroll 16\n        "
        } else {
            ""
        };
        let (result, len, combine) = (program.type_name(ty)?, USIZE.name(), combine.name);
        let pass = |name: &str, parameters: &str, values: &str, value: &str| {
            let parameters = format!("{parameters}{len} count, global uchar *restrict results");
            let each_lane = format!("for (uint lane = 0; lane < {lanes}; lane++)");
            let add = format!("lanes[lane] = {combine}(fault, lanes[lane], {value});");
            let body = format!(
                "{values}    size_t first_lane = get_global_id(0) * {lanes}, block = first_lane / {LANES} * {BLOCK};
    if (block >= count) return;
    size_t first = block + first_lane % {LANES};
    {result} lanes[{lanes}];
    {each_lane} {{{start} }}
    if (count - block >= {BLOCK}) {{
        {unroll}for (size_t step = 0; step < {BLOCK}; step += {LANES}) {each_lane} {{
            size_t item = first + step + lane;
            {add}
        }}
    }} else {{
        for (size_t row = first; row < count; row += {LANES}) {each_lane} {{
            size_t item = row + lane;
            if (item < count) {add}
        }}
    }}
    {each_lane} ((global {result} *)results)[first_lane + lane] = lanes[lane];\n"
            );
            kernel(program, name, &parameters, &body)
        };
        let partial = format!("((global const {result} *)partials)[item]");
        let kernels = pass("run", &self.parameters, &self.values, &self.call)
            + &pass(
                "merge",
                "global const uchar *restrict partials, ",
                "",
                &partial,
            );
        let reduction = Reduction {
            result_bytes: ty.size(),
            lanes_per_work_item: lanes,
        };
        Ok((kernels, reduction))
    }
}

fn kernel(program: &Program<'_>, name: &str, parameters: &str, body: &str) -> String {
    let (mut faults, mut report) = ("", String::new());
    if program.target.detects_cut_loops && program.has_loops {
        // Once the turns are used up, each loop ends after one. The compiler cannot know that `rank` is even.
        report += &format!(
            "    uint two_turns = 0;
    for (uint turn = rank & 1; turn < 2; turn++) two_turns = two_turns * 3 + 1;
    if (two_turns != 4) noted = {CUT_LOOP};\n"
        );
    }
    if can_fail(program) {
        faults = ", global uint *faults, uint rank";
        report += "    if (noted) atomic_max(faults, rank | noted);\n";
    }
    format!(
        "\nkernel void {name}({parameters}{faults}) {{\n    uint noted = 0, *fault = &noted;\n{body}{report}}}\n"
    )
}
