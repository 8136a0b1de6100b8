//! `&` for a pointer that is not `const`, through which a kernel may write after all.

use dyncl::{Program, Queue, Staging};
use test_harness::{Implementation, Outcome, cases, driver};

use crate::fixture::sibling;

cases![a_read_never_sees_a_later_launch @ 1.1];

fn a_read_never_sees_a_later_launch() -> Outcome {
    const SOURCE: &str =
        "kernel void set(global uint *x, uint last, uint value) { x[last] = value; }";
    let first = Queue::auto()?;
    let staged = Queue::builder(first.context())
        .staging(Staging::new().threshold(1))
        .build()?;
    let mut set = Program::build(first.context(), SOURCE)?.kernel("set")?;
    let len = if driver().is(Implementation::Oclgrind) {
        16
    } else {
        1 << 20
    };
    let second = sibling(&first)?;
    for (reader, launcher) in [(&first, &first), (&first, &second), (&staged, &staged)] {
        let x = reader.zeros::<u32>(len)?;
        for round in 0..20 {
            let read = reader.enqueue().read(&x, vec![0; len])?;
            // SAFETY: the one work-item writes one element. Nothing but dyncl's commands uses the
            // buffer, and those are ordered as for `&mut`, which is what is tested.
            unsafe { launcher.launch(&mut set, 1, (&x, len as u32 - 1, round + 1))? };
            launcher.flush()?;
            assert_eq!(read.wait()?[len - 1], round);
        }
    }
    Ok(())
}
