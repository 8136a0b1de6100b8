//! Launches of 2³¹ work-items and more, which some drivers count in 32 bits.

use dyncl::{BuildFlag, ErrorKind, NdRange, Program, ProgramBuilder, Queue};
use test_harness::{Implementation, Outcome, cases, driver, skip};

cases![
    ids_are_right_or_refused,
    work_groups_are_right_or_refused,
    global_sizes_are_right_or_refused,
];

const EDGE: usize = 1 << 31;

/// In each kernel, the first and the last work-item on `AXIS` count themselves, and the last tells
/// what it takes for the size of that axis.
const SOURCE: &str = "
    #define TELL(name, size) kernel void name(ulong last, global uint *ends, global ulong *told) { \\
        size_t id = get_global_id(AXIS); \\
        if ((id != 0 && id != last) || get_global_id(1 - AXIS) != 0) return; \\
        atomic_inc(ends + (id != 0)); \\
        if (id != 0) *told = (size); \\
    }
    __attribute__((noinline)) size_t size_of(uint axis) { return get_global_size(axis); }

    TELL(id, id + 1)
    TELL(group_count, get_num_groups(AXIS) * get_local_size(AXIS))
    TELL(group_id, (get_group_id(AXIS) + 1) * get_local_size(AXIS))
    TELL(size, get_global_size(AXIS))
    TELL(size_of_any_axis, get_global_size(AXIS + (last >> 40)))
    TELL(size_in_a_function, size_of(AXIS))";

/// How much of a launch NVIDIA gets right, from least to most.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Right {
    Nothing,
    Ids,
    Groups,
    Sizes,
}

/// The long axis, its size and its local size.
const RANGES: &[(usize, usize, Option<usize>, Right)] = &[
    (0, EDGE - 256, None, Right::Sizes),
    (0, EDGE, None, Right::Groups),
    (0, EDGE + 256, Some(256), Right::Groups),
    (0, 2 * EDGE + 64, None, Right::Groups),
    // Of its divisors, 1 is right only for IDs, and 641 is more than NVIDIA reports.
    (0, 641 * 3_350_219, None, Right::Groups),
    // 641 is the only divisor that makes a work-group.
    (0, 2 * EDGE + 1, None, Right::Groups),
    (0, 2 * EDGE - 2, Some(1), Right::Ids),
    // A prime, which leaves only groups of 1.
    (0, 2 * EDGE + 15, None, Right::Nothing),
    (1, EDGE, None, Right::Groups),
    // NVIDIA's last part that begins below the edge, and one group more.
    (1, 129 * 65535 * 256, Some(256), Right::Groups),
    (1, 129 * 65535 * 256 + 256, Some(256), Right::Nothing),
];

fn ids_are_right_or_refused() -> Outcome {
    each_range("id", None, Right::Ids)
}

fn work_groups_are_right_or_refused() -> Outcome {
    each_range("group_count", None, Right::Groups)?;
    each_range("group_id", None, Right::Groups)
}

fn global_sizes_are_right_or_refused() -> Outcome {
    each_range("size", None, Right::Sizes)?;
    each_range("size", Some(BuildFlag::NoOptimization), Right::Sizes)?;
    each_range("size_of_any_axis", None, Right::Sizes)?;
    each_range("size_in_a_function", None, Right::Sizes)
}

fn each_range(kernel: &str, flag: Option<BuildFlag>, needed: Right) -> Outcome {
    let is_nvidia = driver().is(Implementation::Nvidia);
    if !is_nvidia && !driver().is(Implementation::IntelCpu) {
        return skip("so many work-items take too long");
    }
    let queue = Queue::auto()?;
    // A function that asks for the size would count against the program's other kernels.
    let source = match kernel {
        "size_in_a_function" => SOURCE.into(),
        _ => SOURCE.replace("__attribute__((noinline))", "static inline"),
    };
    for &(axis, size, local, right) in RANGES {
        let builder = Program::builder(queue.context()).source(&source);
        let builder = flag.into_iter().fold(builder, ProgramBuilder::flag);
        let mut tell = builder.define("AXIS", axis).build()?.kernel(kernel)?;
        let along = |size, across| [0, 1].map(|at| if at == axis { size } else { across });
        let range = NdRange::new(along(size, 2));
        let range = local.map_or(range, |local| range.local(along(local, 1)));
        let (mut ends, mut told) = (queue.zeros::<u32>(2)?, queue.zeros::<u64>(1)?);
        // SAFETY: work-items count atomically in two elements, and one of them writes `told`.
        match unsafe { queue.launch(&mut tell, range, (size as u64 - 1, &mut ends, &mut told)) } {
            Err(error) => {
                assert_eq!(error.kind(), ErrorKind::Unsupported, "{error}");
                assert!(!is_nvidia || right < needed, "{error}");
            }
            Ok(()) => {
                let seen = (queue.download(&ends)?, queue.download(&told)?[0]);
                assert_eq!(seen, (vec![1, 1], size as u64), "{kernel}, {range:?}");
            }
        }
    }
    Ok(())
}
