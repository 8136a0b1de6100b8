//! Memory and objects that end, or are lent, while commands are still queued.

use std::sync::Mutex;

use dyncl::{Buffer, Feature, Partition, Queue, UserEvent};
use test_harness::{
    CountingAllocator, Implementation, Outcome, cases, driver, in_fresh_process, skip,
};

use crate::buffer::sub_buffer_step;
use crate::fixture::{add_and_blend, queue_with, sibling};

cases![
    what_queued_commands_use_may_be_dropped @ 1.1,
    a_sub_device_and_its_context_may_be_dropped_first,
    a_map_behind_an_early_failure_waits_for_earlier_kernels @ 1.1,
    many_fills_and_launches_leave_the_heap_flat @ 1.1,
    objects_may_be_dropped_after_the_drivers_exit_handlers @ 1.1,
];

#[global_allocator]
static ALLOCATOR: CountingAllocator = CountingAllocator;

const ROUNDS: u32 = 20;

/// Gives the queue work, so that what follows is still queued when its objects are dropped. Each
/// element ends as [`ROUNDS`].
fn keep_busy(queue: &Queue) -> dyncl::Result<Buffer<u32>> {
    let is_simulator = driver().is(Implementation::Oclgrind);
    let mut sum = queue.zeros(if is_simulator { 16 } else { 1 << 22 })?;
    let (mut add, _) = add_and_blend(queue)?;
    for _ in 0..ROUNDS {
        // SAFETY: work-item i touches element i.
        unsafe { queue.launch(&mut add, sum.len(), (1_u32, &mut sum))? };
    }
    Ok(sum)
}

/// Enqueues commands whose result is all 20s, and drops everything else that they use.
fn enqueue_and_drop(queue: &Queue) -> dyncl::Result<Buffer<u32>> {
    let step = sub_buffer_step(queue)?;
    let (mut add, mut blend) = add_and_blend(queue)?;
    let [mut x, mut y] = [queue.filled(2 * step, 1)?, queue.filled(2 * step, 5)?];
    let (mut x, mut y) = (x.sub_buffer(step..)?, y.sub_buffer(step..)?);
    keep_busy(queue)?;
    queue.fill(&mut x, 2_u32)?;
    // SAFETY: work-item i touches element i of buffers that are as long as the range.
    unsafe {
        queue.launch(&mut add, step, (3_u32, &mut x))?;
        queue.launch(&mut blend, step, (&x, &mut y))?;
    }
    y.try_clone(queue)
}

fn what_queued_commands_use_may_be_dropped() -> Outcome {
    let queue = Queue::auto()?;
    let result = enqueue_and_drop(&queue)?;
    assert_eq!(queue.download(&result)?, vec![20; result.len()]);
    Ok(())
}

fn a_sub_device_and_its_context_may_be_dropped_first() -> Outcome {
    let whole = queue_with(Feature::SubDevices)?.device().clone();
    // A driver's thread may still be cleaning up after one round when the next begins.
    for _ in 0..8 {
        let queue = Queue::for_device(&whole.partition(&Partition::Equally(1))?[0])?;
        let result = enqueue_and_drop(&queue)?;
        let pending = queue.enqueue().read(&result, vec![0; result.len()])?;
        drop((queue, result));
        assert!(pending.wait()?.iter().all(|&element| element == 20));
    }
    Ok(())
}

/// A driver may fail a command at once, while the kernels ahead of it are still running.
fn a_map_behind_an_early_failure_waits_for_earlier_kernels() -> Outcome {
    if matches!(
        driver().implementation,
        Implementation::Rusticl | Implementation::Oclgrind | Implementation::Nvidia
    ) {
        return skip("the driver fails no command early");
    }
    for moves in [false, true] {
        let queue = Queue::auto()?;
        let other = if moves {
            sibling(&queue)?
        } else {
            queue.clone()
        };
        let zero = other.upload(&[0])?;
        let mut sum = keep_busy(&queue)?;
        // SAFETY: between the copy that waits for the event and the event's end, nothing is dropped
        // or awaited. No kernel comes later.
        let _failed = unsafe {
            let gate = UserEvent::new(queue.context())?;
            let copy = (other.enqueue().after([&gate])).copy(&zero, sum.slice_mut(..1)?)?;
            gate.fail()?;
            copy
        };
        // The failure may be reported first.
        let map = other.map(&sum).or_else(|_| other.map(&sum))?;
        assert_eq!(map.last(), Some(&ROUNDS));
    }
    Ok(())
}

/// Drivers allocate for themselves, so this counts only the library's memory.
fn many_fills_and_launches_leave_the_heap_flat() -> Outcome {
    let queue = Queue::auto()?;
    let (other, (mut add, _)) = (sibling(&queue)?, add_and_blend(&queue)?);
    let mut buffer = queue.zeros::<u32>(1)?;
    let mut bytes_after = |rounds: u32| -> dyncl::Result<isize> {
        for round in 0..rounds {
            queue.fill(&mut buffer, round)?;
            // SAFETY: the one work-item touches the one element.
            unsafe { other.launch(&mut add, 1, (1_u32, &mut buffer))? };
            drop(queue.enqueue().read(&buffer, vec![0])?);
            assert_eq!(other.download(&buffer)?, [round + 1]);
            queue.finish()?;
        }
        Ok(ALLOCATOR.bytes())
    };
    let (before, after) = (bytes_after(20)?, bytes_after(500)?);
    assert!(before > 0, "bytes are counted");
    // Lists grow with the commands that happen to be in flight. A leak takes 8 bytes a round or more.
    assert!(after - before < 8 * 500, "from {before} to {after} bytes");
    Ok(())
}

fn objects_may_be_dropped_after_the_drivers_exit_handlers() -> Outcome {
    static KEPT: Mutex<Option<Box<dyn Send>>> = Mutex::new(None);
    extern "C" fn drop_kept() {
        drop(KEPT.lock().unwrap().take().expect("the case ran"));
    }
    in_fresh_process(|| {
        // SAFETY: the handler is part of the program. It is the first, so it runs last.
        assert_eq!(unsafe { libc::atexit(drop_kept) }, 0);
        let queue = Queue::auto()?;
        let result = enqueue_and_drop(&queue)?;
        let (kernels, event) = (add_and_blend(&queue)?, queue.enqueue().marker()?);
        assert_eq!(queue.download(&result)?, vec![20; result.len()]);
        *KEPT.lock().unwrap() = Some(Box::new((queue, result, kernels, event)));
        Ok(())
    })
}
