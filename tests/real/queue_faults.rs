//! Queues that are shared, dropped, held back or failed, where some driver loses data or hangs.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc;
use std::time::Duration;
use std::{fs, thread};

use dyncl::{
    Buffer, ErrorKind, ErrorWith, Feature, Pending, Program, Queue, Staging, SvmAtomics, UserEvent,
};
use test_harness::{Implementation, Outcome, cases, driver, in_fresh_process, skip};

use crate::fixture::{add_and_blend, queue_with, sibling};

cases![
    a_fill_by_copies_is_one_step @ 1.1,
    flushed_work_has_ended_when_its_queue_is_finished_or_dropped @ 1.1,
    long_chains_of_events_can_be_freed @ 1.1,
    a_new_queue_reaches_the_data_of_one_that_has_failed @ 1.1,
    a_callback_waits_behind_an_open_user_event @ 1.1,
    threads_can_share_an_out_of_order_queue @ 1.1,
    dropping_sub_buffers_waits_for_no_other_work,
    dropped_sub_buffers_are_freed_once_idle @ 1.1,
    memory_keeps_no_queue @ 1.1,
    transfers_behind_a_failure_end_as_plain_ones_do @ 1.1,
    the_event_of_a_failed_command_may_be_dropped @ 1.1,
];

const PATIENCE: Duration = Duration::from_secs(60);

fn is_simulator() -> bool {
    driver().is(Implementation::Oclgrind)
}

fn a_fill_by_copies_is_one_step() -> Outcome {
    let queue = Queue::auto()?;
    let (other, mut whole) = (sibling(&queue)?, queue.zeros::<[f32; 3]>(100_000)?);
    let mut first = whole.sub_buffer(..32)?;
    for _ in 0..if is_simulator() { 3 } else { 100 } {
        thread::scope(|scope| {
            let small =
                scope.spawn(|| (0..4).try_for_each(|_| other.fill(&mut first, [7.0, 8.0, 9.0])));
            queue
                .fill(&mut whole, [1.0, 2.0, 3.0])
                .and(small.join().unwrap())
        })?;
        let rest = queue.download(whole.slice(32..)?)?;
        assert!(rest.iter().all(|&value| value == [1.0, 2.0, 3.0]));
    }
    Ok(())
}

fn flushed_work_has_ended_when_its_queue_is_finished_or_dropped() -> Outcome {
    let queue = Queue::auto()?;
    let mut buffer = queue.zeros::<u32>(if is_simulator() { 16 } else { 1 << 20 })?;
    for round in 0..10 {
        let other = sibling(&queue)?;
        (1..8).try_for_each(|value| other.fill(&mut buffer, value))?;
        let last = other.enqueue().fill(&mut buffer, 100 + round)?;
        other.flush()?;
        match round % 2 {
            0 => other.finish()?,
            _ => drop(other),
        }
        assert!(last.status()?.has_ended());
        assert_eq!(queue.map(&buffer)?.last(), Some(&(100 + round)));
    }
    Ok(())
}

fn long_chains_of_events_can_be_freed() -> Outcome {
    let turns = if is_simulator() { 300 } else { 10_000 };
    let work = move || -> dyncl::Result<()> {
        let queue = Queue::auto()?;
        let (queues, mut buffer) = ([sibling(&queue)?, sibling(&queue)?], queue.zeros::<u32>(4)?);
        for turn in 0..turns {
            queues[turn as usize % 2]
                .enqueue()
                .fill(&mut buffer, turn)?;
        }
        // Nothing flushes these, so none has ended when the next is told to wait for it.
        let mut last = queue.enqueue().fill(&mut buffer, 0)?;
        for turn in 0..turns {
            last = queue.enqueue().after([last]).fill(&mut buffer, turn)?;
        }
        assert_eq!(queue.download(&buffer)?, [turns - 1; 4]);
        Ok(())
    };
    // A spawned thread has a small stack, which a driver can overflow.
    in_fresh_process(|| Ok(thread::spawn(work).join().unwrap()?))
}

fn a_new_queue_reaches_the_data_of_one_that_has_failed() -> Outcome {
    if is_simulator() || driver().is(Implementation::Nvidia) {
        return skip("the driver fails no command behind a failed user event");
    }
    let queue = Queue::auto()?;
    let (data, mut other) = (queue.upload(&[1, 2, 3])?, queue.zeros::<u32>(1)?);
    // SAFETY: nothing is dropped or awaited while the fill waits for the event.
    let failed = unsafe {
        let gate = UserEvent::new(queue.context())?;
        let fill = queue.enqueue().after([&gate]).fill(&mut other, 1)?;
        gate.fail()?;
        fill
    };
    let mut errors = vec![failed.wait().expect_err("the fill has failed")];
    // The old queue may go on working. If it does not, each call says so.
    let read = queue
        .download(&data)
        .map(|read| assert_eq!(read, [1, 2, 3]));
    let finished = queue.finish();
    assert_eq!(read.is_ok(), finished.is_ok());
    errors.extend(read.err().into_iter().chain(finished.err()));
    for error in errors {
        assert_eq!(error.kind(), ErrorKind::CommandFailed);
        assert!(error.to_string().contains("make a new queue"), "{error}");
    }
    let new = sibling(&queue)?;
    assert_eq!(new.download(&data)?, [1, 2, 3]);
    assert_eq!(new.download(&data.try_clone(&new)?)?, [1, 2, 3]);
    Ok(())
}

fn a_callback_waits_behind_an_open_user_event() -> Outcome {
    let queue = Queue::auto()?;
    let (other, [mut first, mut second]) =
        (sibling(&queue)?, [queue.zeros::<u32>(1)?, queue.zeros(1)?]);
    let (sender, ended) = mpsc::channel();
    // SAFETY: nothing is dropped while the commands wait, and the wait is for one that does not.
    let _events = unsafe {
        let gate = UserEvent::new(queue.context())?;
        let before = queue.enqueue().fill(&mut first, 1)?;
        // rusticl 22 reports no command before all that were flushed with it have ended.
        if driver().is(Implementation::Rusticl) {
            queue.flush()?;
        }
        let behind = queue.enqueue().after([&gate]).fill(&mut second, 2)?;
        let further = other.enqueue().copy(&second, &mut first)?;
        for (name, event) in [
            ("before", &before),
            ("behind", &behind),
            ("further", &further),
        ] {
            let sender = sender.clone();
            event.on_complete(move |outcome| drop(sender.send(outcome.map(|()| name))))?;
        }
        queue.flush()?;
        assert_eq!(ended.recv_timeout(PATIENCE)??, "before");
        gate.complete()?;
        [before, behind, further]
    };
    (0..2).try_for_each(|_| -> Outcome { Ok(ended.recv_timeout(PATIENCE)?.map(drop)?) })?;
    assert_eq!(queue.download(&first)?, [2]);
    Ok(())
}

fn threads_can_share_an_out_of_order_queue() -> Outcome {
    let context = queue_with(Feature::OutOfOrderQueues)?.context().clone();
    let queue = Queue::builder(&context).out_of_order(true).build()?;
    let rounds = if driver().is(Implementation::IntelCpu) {
        5000
    } else {
        100
    };
    let work = || -> dyncl::Result<()> {
        let (mut add, mut buffer) = (add_and_blend(&queue)?.0, queue.zeros::<u32>(4)?);
        for round in 0..rounds {
            queue.fill(&mut buffer, round)?;
            // SAFETY: work-item i touches element i.
            unsafe { queue.launch(&mut add, 4, (1_u32, &mut buffer))? };
            queue.map_mut(&mut buffer)?[0] += 1;
            assert_eq!(queue.download(buffer.slice(..2)?)?, [round + 2, round + 1]);
        }
        Ok(())
    };
    thread::scope(|scope| {
        let threads = [(); 4].map(|()| scope.spawn(work));
        Ok((threads.into_iter()).try_for_each(|thread| thread.join().unwrap())?)
    })
}

fn dropping_sub_buffers_waits_for_no_other_work() -> Outcome {
    const WAIT: &str = "kernel void wait(volatile global int *flag) { while (!*flag) {} }";
    let queue = queue_with(Feature::SvmAtomics)?;
    let mut wait = Program::build(queue.context(), WAIT)?.kernel("wait")?;
    let flag = SvmAtomics::from_slice(queue.context(), &[0_i32])?;
    let [mut idle, mut busy] = [queue.zeros::<u8>(1 << 20)?, queue.zeros(1 << 20)?];
    drop(idle.sub_buffer(..1024)?);
    queue.finish()?;
    // SAFETY: the kernel only loads the flag, which is one aligned word.
    unsafe { queue.launch(&mut wait, 1, (&flag,))? };
    queue.flush()?;
    for step in 0..50 {
        queue.fill(&mut busy.sub_buffer(step * 1024..(step + 1) * 1024)?, 1)?;
    }
    drop((idle, busy));
    flag[0].store(1, Relaxed);
    Ok(queue.finish()?)
}

fn dropped_sub_buffers_are_freed_once_idle() -> Outcome {
    if !driver().is(Implementation::Pocl) {
        return skip("only this driver counts sub-buffers among a buffer's references");
    }
    let queue = Queue::auto()?;
    let mut whole = queue.zeros::<u8>(10_000 * 128)?;
    let views = (0..10_000).map(|step| whole.sub_buffer(step * 128..(step + 1) * 128));
    let mut views = views.collect::<dyncl::Result<Vec<_>>>()?;
    assert!(whole.memory().reference_count()? > 10_000);
    (views.iter_mut().step_by(100)).try_for_each(|view| queue.fill(view, 1))?;
    drop(views);
    // The driver lets go of a command a little after it has ended.
    for _ in 0..1000 {
        queue.finish()?;
        if whole.memory().reference_count()? < 10 {
            return Ok(());
        }
        thread::sleep(Duration::from_millis(10));
    }
    Err("the sub-buffers are still there".into())
}

fn memory_keeps_no_queue() -> Outcome {
    if !cfg!(target_os = "linux") || !driver().is(Implementation::Rusticl) {
        return skip("only this driver shows its queues, as threads");
    }
    in_fresh_process(|| {
        let (queue, mut kept) = (Queue::auto()?, Vec::new());
        let threads = || fs::read_dir("/proc/self/task").map(Iterator::count);
        let before = threads()?;
        for _ in 0..40 {
            let brief = sibling(&queue)?;
            let (plain, mut exact) = (brief.zeros::<u8>(16)?, brief.zeros::<u8>(16)?);
            brief.enqueue().fill(&mut exact, 1)?;
            kept.push((queue.pinned::<u8>(16)?, plain, exact));
        }
        // A thread ends a little after its queue.
        for _ in 0..1000 {
            if threads()? < before + 10 {
                return Ok(());
            }
            thread::sleep(Duration::from_millis(10));
        }
        Err(format!("{} threads, from {before}", threads()?).into())
    })
}

/// Each step's verdict: the first byte that it read, or the kind of its error.
type Verdicts = Vec<Result<u8, ErrorKind>>;

/// Runs `steps` behind a fill of `x` that fails. The fill is on the same queue or on another.
fn behind_a_failed_fill(
    staging: Staging,
    on_other_queue: bool,
    steps: fn(&Queue, &mut Buffer<u8>) -> Verdicts,
) -> dyncl::Result<Verdicts> {
    let other = Queue::auto()?;
    let queue = Queue::builder(other.context()).staging(staging).build()?;
    let filler = if on_other_queue { &other } else { &queue };
    let mut x = filler.upload(&[1; 4096])?;
    let twos = filler.upload(&[2; 4096])?;
    // SAFETY: nothing is dropped or awaited while the copy waits, and no kernel follows.
    let fill = unsafe {
        let gate = UserEvent::new(queue.context())?;
        let fill = filler.enqueue().after([&gate]).copy(&twos, &mut x)?;
        gate.fail().map(|()| fill)?
    };
    // Until then a plain transfer's own errors depend on timing. A status tells dyncl nothing.
    filler.flush()?;
    while !fill.status()?.has_ended() {
        thread::yield_now();
    }
    let mut verdicts = steps(&queue, &mut x);
    verdicts.push(queue.finish().map(|()| 0).map_err(|error| error.kind()));
    Ok(verdicts)
}

fn transfers_behind_a_failure_end_as_plain_ones_do() -> Outcome {
    if is_simulator() || driver().is(Implementation::Nvidia) {
        return skip("the driver fails no command behind a failed user event");
    }
    let two_reads = |queue: &Queue, x: &mut Buffer<u8>| {
        let reads = [(); 2].map(|()| queue.enqueue().read(&*x, vec![0; 4096]));
        let first_byte = |read: Result<Pending<Vec<u8>>, _>| Ok(read?.wait()?[0]);
        Vec::from(
            reads.map(|read| first_byte(read).map_err(|error: ErrorWith<_>| error.error().kind())),
        )
    };
    let dropped_write = |queue: &Queue, x: &mut Buffer<u8>| {
        let write = queue.enqueue().write(&mut *x, vec![3; 4096]);
        let write = write.map(|_| 0).map_err(|error| error.error().kind());
        vec![
            write,
            queue
                .download(&*x)
                .map(|read| read[0])
                .map_err(|error| error.kind()),
        ]
    };
    for steps in [two_reads, dropped_write] {
        for on_other_queue in [false, true] {
            let [plain, staged] = [Staging::OFF, Staging::new().threshold(1)]
                .map(|staging| behind_a_failed_fill(staging, on_other_queue, steps));
            assert_eq!(staged?, plain?, "on another queue: {on_other_queue}");
        }
    }
    Ok(())
}

/// PoCL 3.1 frees such an event while the kernel ahead of it has yet to notify it.
fn the_event_of_a_failed_command_may_be_dropped() -> Outcome {
    if is_simulator() || driver().is(Implementation::Nvidia) {
        return skip("the driver fails no command behind a failed user event");
    }
    in_fresh_process(|| {
        let base = Queue::auto()?;
        let (mut add, _) = add_and_blend(&base)?;
        let (from, mut to) = (base.upload(&[1_u32])?, base.upload(&[0_u32])?);
        for _ in 0..30 {
            let queue = sibling(&base)?;
            let mut long = queue.zeros::<u32>(1 << 20)?;
            // SAFETY: work-item i touches element i. Nothing is dropped while a copy waits.
            unsafe {
                (0..4).try_for_each(|_| queue.launch(&mut add, 1 << 20, (1_u32, &mut long)))?;
                for _ in 0..4 {
                    let gate = UserEvent::new(queue.context())?;
                    let _copy = queue.enqueue().after([&gate]).copy(&from, &mut to);
                    gate.fail()?;
                }
            }
        }
        assert_eq!(base.download(&from)?, [1]);
        Ok(())
    })
}
