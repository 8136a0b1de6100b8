//! Common mistakes that drivers answer with a bare code.

use dyncl::{ErrorKind, NdRange, Program, Queue};
use test_harness::{Implementation, Outcome, cases, driver, skip};

use crate::fixture::refusal;

cases![
    refused_work_groups_are_explained @ 1.1 @ 1.2,
    an_oversized_buffer_names_the_limit @ 1.1,
];

const SOURCE: &str = "
    kernel void loose(int unused) {}
    __attribute__((reqd_work_group_size(4, 1, 1))) kernel void fixed(int unused) {}";

fn queue_for_mistakes() -> Result<Queue, test_harness::Failure> {
    if driver().is(Implementation::Oclgrind) {
        skip("Oclgrind's checks report each refused call")?;
    }
    Ok(Queue::auto()?)
}

fn refused_work_groups_are_explained() -> Outcome {
    let queue = queue_for_mistakes()?;
    let program = Program::build(queue.context(), SOURCE)?;
    let most = program
        .kernel("loose")?
        .work_group_info(queue.device())?
        .max_size()?;
    let huge = 2 * queue.device().max_work_group_size()?;
    for (name, global, local, cause) in [
        ("fixed", 8, 8, "demands work-groups of [4, 1, 1]"),
        ("loose", huge, huge, &format!("at most {most} work-items")),
        ("loose", 9, 4, "must divide the range"),
    ] {
        let range = NdRange::new([global]).local([local]);
        // SAFETY: the kernels do nothing.
        let launched = unsafe { queue.launch(&mut program.kernel(name)?, range, (0,)) };
        let message = refusal(ErrorKind::Driver, launched);
        assert!(message.contains(cause), "{message}");
    }
    Ok(())
}

fn an_oversized_buffer_names_the_limit() -> Outcome {
    let queue = queue_for_mistakes()?;
    let limit = queue.device().max_mem_alloc_size()?;
    if driver().is(Implementation::Nvidia) {
        return skip("NVIDIA's limit is not one that it enforces");
    }
    let Ok(far_over) = isize::try_from(limit * 16) else {
        return skip("the host cannot express such a size");
    };
    // The driver refuses the first, and the library the second.
    for len in [limit as usize + 1, far_over as usize] {
        let message = refusal(ErrorKind::OutOfMemory, queue.zeros::<u8>(len));
        assert!(message.contains(&format!("limit of {limit}")), "{message}");
    }
    Ok(())
}
