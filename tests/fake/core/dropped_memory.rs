//! Memory that is dropped while commands hold it.

use std::thread;

use dyncl::{Queue, Result, UserEvent};
use fake_driver::{Execution, Script};

use crate::{hold_commands, open};

const MIB: usize = 1 << 20;

/// Drops 256 MiB, on which the queue has a command each.
fn drop_busy_memory(queue: &Queue) -> Result<()> {
    (0..4).try_for_each(|_| {
        // SAFETY: nothing is read.
        let mut buffer = unsafe { queue.buffer().uninit::<u8>(64 * MIB)? };
        queue.fill(buffer.slice_mut(..1)?, 1)
    })
}

#[test]
fn allocating_waits_once_256_mib_are_dropped_but_busy() -> Result<()> {
    let (fake, queue) = open(Script::default());
    let (_other_fake, other_context) = open(Script::default());
    hold_commands(&fake);
    drop_busy_memory(&queue)?;
    other_context.zeros::<u8>(1)?;
    let flushes = fake.calls("clFlush");
    thread::scope(|scope| {
        let allocate = scope.spawn(|| queue.zeros::<u8>(1).map(|_| fake.allocated_bytes()));
        while fake.calls("clFlush") == flushes && !allocate.is_finished() {
            thread::yield_now();
        }
        fake.change(|script| script.execution = Execution::Immediate);
        fake.release_commands();
        assert!(allocate.join().unwrap()? < 256 * MIB as u64);
        Ok(())
    })
}

#[test]
fn allocating_does_not_wait_for_a_queue_that_waits_for_the_app() -> Result<()> {
    let (fake, queue) = open(Script::default());
    // SAFETY: the fake driver lets objects be released meanwhile, and the event is ended.
    let gate = unsafe { UserEvent::new(queue.context())? };
    queue.enqueue().after([&gate]).marker()?;
    drop_busy_memory(&queue)?;
    fake.reset_calls();
    queue.zeros::<u8>(1)?;
    assert_eq!(fake.calls("clFlush"), 0);
    gate.complete()
}
