//! What a launch, a small transfer and a repeated query cost.

use std::mem;

use dyncl::Program;
use fake_driver::Script;
use test_harness::CountingAllocator;

use crate::open;

#[global_allocator]
static ALLOCATOR: CountingAllocator = CountingAllocator;

#[test]
fn a_launch_makes_no_heap_allocation_and_no_event() -> dyncl::Result<()> {
    let (fake, queue) = open(Script::default());
    let source = "kernel void k(global const uint *x, global uint *y, uint a, uint b) {}";
    let mut kernel = Program::build(queue.context(), source)?.kernel("k")?;
    let (mut x, mut y) = (queue.zeros::<u32>(4)?, queue.zeros::<u32>(4)?);
    let mut launch = |a: u32| {
        mem::swap(&mut x, &mut y);
        // SAFETY: the fake driver runs no kernel.
        unsafe { queue.launch(&mut kernel, 4, (&x, &mut y, a, 7_u32)) }
    };
    launch(0)?;

    fake.reset_calls();
    let before = ALLOCATOR.count();
    (1..=100).try_for_each(launch)?;
    assert!(before > 0, "allocations are counted");
    assert_eq!(ALLOCATOR.count(), before);
    assert_eq!(fake.events_made(), 0);
    assert_eq!(fake.calls("clEnqueueNDRangeKernel"), 100);
    assert_eq!(fake.calls("clSetKernelArg"), 300, "one does not change");
    assert_eq!(fake.total_calls(), 400);
    Ok(())
}

#[test]
fn a_small_transfer_is_one_command_and_its_proof() -> dyncl::Result<()> {
    let (fake, queue) = open(Script::default());
    let buffer = queue.upload(&[1, 2])?;
    fake.reset_calls();
    assert_eq!(queue.download(&buffer)?, [1, 2]);
    let calls: Vec<_> = fake.log().iter().map(|call| call.function).collect();
    assert_eq!(
        calls,
        ["clEnqueueReadBuffer", "clWaitForEvents", "clReleaseEvent"]
    );
    Ok(())
}

#[test]
fn a_repeated_query_of_a_constant_does_not_call_the_driver() -> dyncl::Result<()> {
    let (fake, queue) = open(Script::default());
    let device = queue.device();
    let ask = || -> dyncl::Result<_> {
        let has_doubles = device.extensions().contains("cl_khr_fp64");
        Ok((device.name()?, device.max_work_group_size()?, has_doubles))
    };
    let first = ask()?;
    fake.reset_calls();
    assert_eq!(ask()?, first);
    assert_eq!(fake.total_calls(), 0);
    Ok(())
}
