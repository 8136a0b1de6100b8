//! Printing what the work-items of a group share: its variables, and the bins of counters.

use super::Printer;
use crate::trusted::ir::{Access, Kernel, Parameter, Variable};

/// So many counters in all are summed by each group before they reach global memory.
const LOCAL_BINS: usize = 4096;

/// The two words of `failed` take turns, so that no lane writes the one that another has yet to read.
pub(super) const MACROS: &str = "\
#define BARRIER barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)
#define POLL if (fault) atomic_max(failed + poll, fault); BARRIER; \\
    stop |= failed[poll]; fault = fault ? fault : failed[poll]; poll ^= 1
";

/// The slots that a variable takes for each of its indices.
pub(super) fn slots(kernel: &Kernel, variable: usize) -> usize {
    let [rows, columns] = kernel.group.unwrap_or([1, 1]);
    match kernel.variables[variable] {
        Variable::Slots { is_padded, .. } => rows * (columns + usize::from(is_padded)),
        _ => 1,
    }
}

impl Printer<'_> {
    /// The parameters that are counted in local memory.
    pub fn counted(&self) -> impl Iterator<Item = usize> + use<'_> {
        // A CPU gains nothing by it.
        let is_apt =
            self.kernel.group.is_none() && !self.target.is_cpu && !self.target.detects_cut_loops;
        let all = self.kernel.parameters.iter().enumerate();
        all.filter(move |(_, own)| is_apt && matches!(own, Parameter::Memory(Access::Counted, _)))
            .map(|own| own.0)
    }

    /// How many counters each of those may have.
    pub fn bins(&self) -> usize {
        (LOCAL_BINS / self.counted().count().max(1)).max(1)
    }

    /// Has each work-item take `steps` items, so that a group counts many for each that it passes on.
    pub fn counting_items(&mut self) {
        let (counted, bins) = (Vec::from_iter(self.counted()), self.bins());
        self.local_bytes += counted.len() * bins * 4;
        self.line("uint lane = (get_local_id(2) * get_local_size(1) + get_local_id(1)) * get_local_size(0) + get_local_id(0);");
        self.line("uint lanes = get_local_size(0) * get_local_size(1) * get_local_size(2);");
        let each_bin = |own| {
            format!("if (a{own}_len <= {bins}) for (uint i = lane; i < a{own}_len; i += lanes)")
        };
        for &own in &counted {
            self.line(format_args!("local uint bins{own}[{bins}];"));
            self.line(format_args!("{} bins{own}[i] = 0;", each_bin(own)));
        }
        self.line("BARRIER;");
        self.line("for (uint step = 0; step < steps; step++) {");
        self.depth += 1;
        self.items();
        self.depth -= 1;
        self.line("}");
        self.line("BARRIER;");
        for own in counted {
            let add = format!("atomic_add((global volatile uint *)a{own} + i, bins{own}[i])");
            self.line(format_args!("{} if (bins{own}[i]) {add};", each_bin(own)));
        }
    }

    /// What a phase knows of its lane, from `lane0` and `lane1`.
    pub fn lane_values(&mut self) {
        self.line(format_args!(
            "uint lane = lane0 * {} + lane1;",
            self.kernel.group.map_or(1, |own| own[1])
        ));
        self.line("uint item = (origin0 + lane0) * side1 + origin1 + lane1;");
        self.line("bool inside = origin0 + lane0 < side0 && origin1 + lane1 < side1;");
    }

    /// Runs the body for all lanes, also those past the items. Where a phase is a loop over the lanes, the
    /// work-group is one work-item, and all slots are in its local memory.
    pub fn lanes(&mut self, [rows, columns]: [usize; 2]) {
        self.line(format_args!(
            "uint origin0 = get_group_id(1) * {rows}, origin1 = get_group_id(0) * {columns};"
        ));
        let (is_looped, mut work_items) = (self.target.loops_over_lanes, rows * columns);
        if is_looped {
            self.line(format_args!("#define EACH_LANE for (uint lane0 = 0; lane0 < {rows}; lane0++) for (uint lane1 = 0; lane1 < {columns}; lane1++)"));
            self.line("uint lane = 0;");
            work_items = 1;
        } else {
            self.line("uint lane0 = get_local_id(1), lane1 = get_local_id(0);");
            self.lane_values();
        }
        self.line("uint stop = 0, poll = 0;");
        self.private_variables();
        let size = |own: usize| self.kernel.variables[own].len() * slots(self.kernel, own);
        for &own in &self.shared.all {
            let (scalar, size) = (self.kernel.variables[own].scalar(), size(own));
            self.local_bytes += (size * scalar.size()).next_multiple_of(8);
            self.line(format_args!("local {} v{own}[{size}];", scalar.name()));
        }
        for &own in &self.shared.zeroed {
            self.line(format_args!(
                "for (uint i = lane; i < {}; i += {}) v{own}[i] = 0;",
                size(own),
                work_items
            ));
        }
        let polls = !is_looped
            && super::contains(&self.kernel.body, |own| {
                matches!(own, super::Statement::Poll)
            });
        if polls {
            self.local_bytes += 8;
            self.line("local uint failed[2];");
            self.line("if (lane == 0) failed[0] = failed[1] = 0;");
        }
        if polls || !is_looped && !self.shared.zeroed.is_empty() {
            self.line("BARRIER;");
        }
        self.is_uniform = true;
        self.braces("if (!earlier) ", &self.kernel.body);
    }
}
