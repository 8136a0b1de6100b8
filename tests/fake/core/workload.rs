//! One workload that makes every kind of call, with each call failing in turn.

use dyncl::raw::{CL_INVALID_VALUE, CL_OUT_OF_RESOURCES};
use dyncl::{CompiledProgram, Feature, Placement, Program, Queue, Selector, UserEvent};
use fake_driver::{Fake, Script};

use crate::{SOURCE, selector};

fn programs(queue: &Queue) -> dyncl::Result<Program> {
    let builder = || Program::builder(queue.context());
    let program = builder().define("A", 1).source(SOURCE).build()?;
    // SAFETY: the binaries are this device's own, and the fake driver takes source for SPIR-V.
    unsafe {
        builder().binaries(program.binaries()?).build()?;
        if queue.context().supports(Feature::SpecializationConstants) {
            builder()
                .il(SOURCE.as_bytes())
                .specialize(1, 2_u32)
                .build()?;
        }
    }
    if queue.context().supports(Feature::CompileAndLink) {
        let part = builder().header("a.h", "").source(SOURCE).compile()?;
        Program::link(
            queue.context(),
            &[&CompiledProgram::library(queue.context(), &[&part])?],
        )?;
    }
    Ok(program)
}

/// Returns what the buffer holds at the end.
pub fn workload(selector: &Selector) -> dyncl::Result<Vec<u32>> {
    let queue = selector.queue()?;
    let other = Queue::builder(queue.context())
        .profiling(true)
        .out_of_order(true)
        .build()?;
    let mut add = programs(&queue)?.kernel("add")?.try_clone()?;

    let mut buffer = queue.upload(&[1_u32; 8])?;
    let mut view = buffer.sub_buffer(..4)?;
    let twos = other.filled(2, [2_u32, 2, 3])?.cast::<u32>()?;
    // SAFETY: the fake driver runs no kernel.
    unsafe { queue.launch(&mut add, 4, (1_u32, &mut view))? };
    other
        .enqueue()
        .copy(twos.slice(..2)?, view.slice_mut(..2)?)?
        .profile()?
        .duration()?;
    queue.map_mut(&mut buffer)?[2] = 3;
    queue.migrate(&mut buffer)?;
    let plane = Placement::plane([0, 0], 1);
    other.write_rect(
        &mut buffer,
        Placement::plane([3, 0], 4),
        &[4],
        plane,
        [1, 1],
    )?;
    pollster::block_on(
        queue
            .enqueue()
            .write(buffer.slice_mut(4..5)?, vec![5])?
            .into_future(),
    )?;
    drop(other.enqueue().write(buffer.slice_mut(5..6)?, vec![6])?);
    queue.scope(|scope| scope.write(buffer.slice_mut(6..7)?, &[7]))?;
    // SAFETY: no command waits for it before it has ended.
    let gate = unsafe { UserEvent::new(queue.context())? };
    let opened = gate.event().clone();
    gate.complete()?;
    other.enqueue().after([opened]).barrier()?.wait()?;
    queue.fill(buffer.slice_mut(7..)?, 8)?;
    other.download(&buffer.try_clone(&queue)?)
}

pub const RESULT: [u32; 8] = [2, 2, 3, 4, 5, 6, 7, 8];

#[test]
fn each_call_can_fail_without_a_panic_a_leak_or_a_wrong_result() {
    for (version, code) in [("1.1", CL_INVALID_VALUE), ("3.0", CL_OUT_OF_RESOURCES)] {
        let sound = Fake::new(Script::version(version));
        assert_eq!(workload(&selector(&sound)).unwrap(), RESULT);
        sound.assert_clean();
        let mut failures = 0;
        for call in 0..sound.total_calls() {
            let fake = Fake::new(Script::version(version));
            fake.fail_nth_call(call, code);
            match workload(&selector(&fake)) {
                Ok(result) => assert_eq!(result, RESULT, "call {call} on {version}"),
                Err(_) => failures += 1,
            }
            let state = (fake.live_objects().len(), fake.violations());
            assert_eq!(
                state,
                (0, vec![]),
                "call {call} on {version}: {:?}",
                fake.log().get(call)
            );
        }
        assert!(failures > 50, "only {failures} calls failed the workload");
    }
}
