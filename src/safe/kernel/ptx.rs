//! What a kernel asks about its range, by the PTX that NVIDIA's driver has for a binary.

/// For each axis, the registers that hold a part's first work-group and the number of all groups.
const FIRST_GROUP: [&str; 3] = ["%envreg0", "%envreg1", "%envreg2"];
const GROUP_COUNT: [&str; 3] = ["%envreg6", "%envreg7", "%envreg8"];

/// Whether `does` holds for the code of `kernel`, or of a function that it could call. A binary that
/// does not show the kernel may do anything.
pub(super) fn kernel_may(ptx: &str, kernel: &str, does: &dyn Fn(&str) -> bool) -> bool {
    let mut is_shown = false;
    for part in ptx.split(".entry ") {
        let is_own = (part.strip_prefix(kernel)).is_some_and(|rest| rest.starts_with('('));
        is_shown |= is_own;
        if part.split(".func ").skip(usize::from(!is_own)).any(does) {
            return true;
        }
    }
    !is_shown
}

/// Whether a function asks for the ID of its work-group, or for their number.
pub(super) fn counts_groups(code: &str, axis: usize) -> bool {
    let registers = [FIRST_GROUP[axis], GROUP_COUNT[axis]];
    words(code).any(|word| registers.contains(&word))
}

/// Whether a function multiplies the number of work-groups in 32 bits, as `get_global_size` does and
/// `get_num_groups` does not, or passes it on where this cannot follow.
pub(super) fn asks_size(code: &str, axis: usize) -> bool {
    const MULTIPLIES: [&str; 3] = ["mul.lo.s32", "mad.lo.s32", "shl.b32"];
    const PASSES_ON: [&str; 4] = ["mov.", "selp.", "st.local", "st.param"];
    let is_suspect = |operation: &str| {
        let mut names = MULTIPLIES.iter().chain(&PASSES_ON);
        names.any(|name| operation.starts_with(name))
    };
    // An instruction is its operation, its target and then its sources.
    let reads = |line, register| words(line).skip(2).any(|source| source == register);
    let loads = code.lines().filter(|line| reads(line, GROUP_COUNT[axis]));
    loads.filter_map(|line| words(line).nth(1)).any(|count| {
        code.lines()
            .any(|line| words(line).any(is_suspect) && reads(line, count))
    })
}

fn words(code: &str) -> impl Iterator<Item = &str> {
    let words = code.split([' ', '\t', '\n', ',', ';']);
    words.filter(|word| !word.is_empty())
}
