//! Events, callbacks, futures and non-blocking transfers.

use std::sync::mpsc;
use std::time::Duration;
use std::{mem, thread};

use dyncl::ErrorKind::{CommandFailed, InvalidInput};
use dyncl::{CommandKind, CommandStatus, Queue, UserEvent};
use test_harness::{Outcome, cases, in_fresh_process};

use crate::fixture::{add_and_blend, assert_answered, has_clock, refusal, sibling};

cases![
    profiled_events_carry_ordered_times @ 1.1 @ 1.2,
    a_user_event_holds_commands_back @ 1.1,
    a_barrier_holds_later_commands_back @ 1.1,
    work_behind_a_failed_event_is_an_error @ 1.1,
    an_event_that_has_failed_is_not_waited_for @ 1.1,
    callbacks_run_on_the_crates_thread_and_may_panic @ 1.1,
    futures_end_under_pollster @ 1.1,
    futures_end_under_tokio @ 1.1,
    abandoned_transfers_do_no_harm @ 1.1,
    scoped_transfers_end_with_their_scope @ 1.1,
];

fn profiled_events_carry_ordered_times() -> Outcome {
    let plain = Queue::auto()?;
    let queue = Queue::builder(plain.context()).profiling(true).build()?;
    let (mut add, _) = add_and_blend(&queue)?;
    let mut buffer = queue.zeros::<u32>(16)?;
    // SAFETY: one work-item for each element.
    let event = unsafe { queue.enqueue().launch(&mut add, 16, (1_u32, &mut buffer))? };
    if !has_clock() {
        assert!(refusal(dyncl::ErrorKind::Unsupported, event.profile()).contains("on the host"));
        return Ok(());
    }
    let profile = event.profile()?;
    assert!(profile.queued()? <= profile.ended()? && profile.started()? <= profile.ended()?);
    assert_eq!(profile.duration()?, profile.ended()? - profile.started()?);
    assert_eq!(
        (event.status()?, event.command_kind()?),
        (CommandStatus::COMPLETE, CommandKind::KERNEL)
    );
    assert_answered(event.queries(), &[]);
    assert_answered(profile.queries(), &[]);
    assert!(refusal(InvalidInput, plain.enqueue().marker()?.profile()).contains("profiling(true)"));
    Ok(())
}

fn a_user_event_holds_commands_back() -> Outcome {
    let queue = Queue::auto()?;
    let (source, mut buffer) = (queue.filled(4, 9)?, queue.zeros::<u32>(4)?);
    // SAFETY: nothing is dropped until it is complete.
    let gate = unsafe { UserEvent::new(queue.context())? };
    let copied = queue.enqueue().after([&gate]).copy(&source, &mut buffer)?;
    assert!(!copied.status()?.has_ended());
    gate.complete()?;
    assert_eq!(sibling(&queue)?.download(&buffer)?, [9; 4]);
    Ok(copied.wait()?)
}

fn a_barrier_holds_later_commands_back() -> Outcome {
    let queue = Queue::auto()?;
    let (source, mut buffer) = (queue.filled(4, 9)?, queue.zeros::<u32>(4)?);
    // SAFETY: nothing is dropped until it is complete.
    let gate = unsafe { UserEvent::new(queue.context())? };
    let barrier = queue.enqueue().after([&gate]).barrier()?;
    let copied = queue.enqueue().copy(&source, &mut buffer)?;
    assert!(!barrier.status()?.has_ended() && !copied.status()?.has_ended());
    gate.complete()?;
    queue
        .enqueue()
        .after([&barrier, &copied])
        .marker()?
        .wait()?;
    assert_eq!(queue.download(&buffer)?, [9; 4]);
    Ok(())
}

fn work_behind_a_failed_event_is_an_error() -> Outcome {
    test_harness::allow_diagnostics();
    in_fresh_process(|| {
        let queue = Queue::auto()?;
        let buffer = queue.upload(&[1_u32; 4])?;
        // SAFETY: nothing is dropped until it has failed.
        let gate = unsafe { UserEvent::new(queue.context())? };
        let read = queue.enqueue().after([&gate]).read(&buffer, vec![0; 4])?;
        gate.fail()?;
        refusal(
            CommandFailed,
            pollster::block_on(read.event().into_future()),
        );
        let failure = read.wait().unwrap_err();
        assert_eq!(failure.error().kind(), CommandFailed);
        assert_eq!(failure.into_value(), Some(vec![0; 4]));
        Ok(())
    })
}

fn an_event_that_has_failed_is_not_waited_for() -> Outcome {
    let queue = Queue::auto()?;
    let mut buffer = queue.upload(&[1_u32; 4])?;
    // SAFETY: no command waits for it before it has failed.
    let dropped = unsafe { UserEvent::new(queue.context())? }.event().clone();
    refusal(
        CommandFailed,
        queue.enqueue().after([dropped]).fill(&mut buffer, 2),
    );
    assert_eq!(queue.download(&buffer)?, [1; 4]);
    Ok(())
}

fn callbacks_run_on_the_crates_thread_and_may_panic() -> Outcome {
    let queue = Queue::auto()?;
    let mut buffer = queue.zeros::<u32>(4)?;
    let ended = queue.enqueue().fill(&mut buffer, 1)?;
    ended.wait()?;
    ended.on_complete(|_| std::panic::resume_unwind(Box::new("contained")))?;
    let (sender, receiver) = mpsc::channel();
    for event in [ended, queue.enqueue().fill(&mut buffer, 2)?] {
        let sender = sender.clone();
        event.on_complete(move |result| {
            sender
                .send((result.is_ok(), thread::current().name().map(str::to_owned)))
                .unwrap();
        })?;
        assert_eq!(
            receiver.recv_timeout(Duration::from_secs(60))?,
            (true, Some("dyncl-events".into()))
        );
    }
    Ok(())
}

async fn round_trip(queue: Queue, value: u32) -> dyncl::Result<Vec<u32>> {
    let mut buffer = queue.zeros(1000)?;
    let mut host = queue
        .enqueue()
        .write(&mut buffer, vec![value; 1000])?
        .await?;
    let filled = queue.enqueue().fill(buffer.slice_mut(1..)?, 0)?;
    filled.await?;
    host.fill(u32::MAX);
    Ok(queue.enqueue().read(&buffer, host)?.await?)
}

fn futures_end_under_pollster() -> Outcome {
    assert_eq!(
        pollster::block_on(round_trip(Queue::auto()?, 5))?[..2],
        [5, 0]
    );
    Ok(())
}

fn futures_end_under_tokio() -> Outcome {
    let queue = Queue::auto()?;
    let runtime = tokio::runtime::Builder::new_multi_thread()
        .worker_threads(2)
        .build()?;
    let tasks: Vec<_> = (0..50)
        .map(|value| runtime.spawn(round_trip(queue.clone(), value)))
        .collect();
    for (value, task) in (0..).zip(tasks) {
        assert_eq!(runtime.block_on(task)??[..2], [value, 0]);
    }
    Ok(())
}

/// A write into freed memory would show here as changed neighbours, or under AddressSanitizer.
fn abandoned_transfers_do_no_harm() -> Outcome {
    const LEN: usize = 1 << 16;
    let queue = Queue::auto()?;
    let buffer = queue.filled(LEN, 7_u32)?;
    drop(queue.enqueue().read(&buffer, vec![0; LEN])?);
    mem::forget(queue.enqueue().read(&buffer, vec![0; LEN])?);
    let neighbours = [vec![1_u32; LEN], vec![1; LEN]];
    queue.finish()?;
    assert!(neighbours.iter().flatten().all(|&x| x == 1));
    let refused = queue.enqueue().read(&buffer, vec![3; 2]).unwrap_err();
    assert_eq!(refused.into_value(), Some(vec![3; 2]));
    Ok(())
}

fn scoped_transfers_end_with_their_scope() -> Outcome {
    let queue = Queue::auto()?;
    let mut buffer = queue.zeros::<u32>(4)?;
    let (input, mut output) = ([1, 2, 3, 4], [0; 4]);
    let (front, back) = output.split_at_mut(1);
    queue.scope(|scope| {
        scope.write(&mut buffer, &input)?;
        scope.read(buffer.slice(3..)?, front)?;
        scope.read(buffer.slice(..3)?, back)
    })?;
    assert_eq!(output, [4, 1, 2, 3]);
    Ok(())
}
