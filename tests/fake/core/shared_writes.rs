//! How `&` is ordered, which depends on what its parameter lets the kernel do.

use dyncl::{Buffer, Kernel, Program, Queue, Result};
use fake_driver::Script;

use crate::{hold_commands, open, sibling};

fn kernel(queue: &Queue, parameter: &str) -> Result<Kernel> {
    Program::build(
        queue.context(),
        &format!("kernel void look({parameter} *x) {{}}"),
    )?
    .kernel("look")
}

fn launch(queue: &Queue, kernel: &mut Kernel, x: &Buffer<u32>) -> Result<()> {
    // SAFETY: the fake driver runs no kernel.
    unsafe { queue.launch(kernel, 1, (x,)) }
}

#[test]
fn a_launch_follows_earlier_reads_unless_its_pointer_is_known_to_be_const() -> Result<()> {
    for (version, parameter, follows) in [
        ("3.0", "global uint", true),
        ("3.0", "global const uint", false),
        ("3.0", "constant uint", false),
        ("1.1", "global const uint", true),
    ] {
        let (fake, first) = open(Script::version(version));
        let (second, mut look) = (sibling(&first), kernel(&first, parameter)?);
        let x = second.zeros::<u32>(1)?;
        // SAFETY: the fake driver lets objects be released meanwhile, and the event is ended.
        let gate = unsafe { dyncl::UserEvent::new(first.context())? };
        let read = first.enqueue().after([&gate]).read(&x, vec![0])?;
        let before = fake.pending_commands();
        launch(&second, &mut look, &x)?;
        assert_eq!(
            fake.pending_commands() > before,
            follows,
            "{version}: {parameter}"
        );
        gate.complete()?;
        read.wait()?;
    }
    Ok(())
}

#[test]
fn such_launches_return_to_the_fast_path_and_a_write_waits_for_the_queue_that_they_left()
-> Result<()> {
    let (fake, first) = open(Script::default());
    let (second, mut look) = (sibling(&first), kernel(&first, "global uint")?);
    let mut x = first.zeros::<u32>(1)?;
    launch(&second, &mut look, &x)?;
    fake.reset_calls();
    (0..10).try_for_each(|_| launch(&second, &mut look, &x))?;
    assert_eq!(fake.events_made(), 0);
    // Another thread may have seen that `first` was fast, and read there only now.
    second.fill(&mut x, 1)?;
    second.fill(&mut x, 2)?;
    assert_eq!(fake.calls("clEnqueueMarkerWithWaitList"), 1);
    Ok(())
}

#[test]
fn memory_that_is_mapped_for_reading_can_still_be_lent() -> Result<()> {
    let (fake, queue) = open(Script::default());
    let (x, mut look) = (queue.zeros::<u32>(1)?, kernel(&queue, "global uint")?);
    let map = queue.map(&x)?;
    hold_commands(&fake);
    launch(&queue, &mut look, &x)?;
    assert_eq!((map[0], fake.pending_commands()), (0, 1));
    fake.change(|script| script.execution = fake_driver::Execution::Immediate);
    fake.release_commands();
    Ok(())
}
