//! Transfers that do not block are staged on a thread of ours, in the order of plain ones.

use std::mem;

use dyncl::raw::CL_OUT_OF_RESOURCES;
use dyncl::{Buffer, CommandKind, ErrorKind, Queue, UserEvent};
use fake_driver::{Effect, Execution, Fault, Script};

use crate::staging::{LEN, READ, WRITE, staged};
use crate::{lazy, open, random_bytes};

#[test]
fn the_call_returns_while_the_device_is_held() -> dyncl::Result<()> {
    let (fake, plain) = open(Script::default());
    let (queue, data) = (staged(&plain).build()?, random_bytes(LEN));
    let mut buffer = queue.upload(&[0; LEN])?;
    fake.reset_calls();
    fake.change(|script| script.execution = Execution::OnRelease);
    let write = queue.enqueue().write(&mut buffer, data.clone())?;
    let read = queue
        .enqueue()
        .after([&write])
        .read(&buffer, vec![0; LEN])?;
    drop(buffer);
    assert!(!read.event().status()?.has_ended() && read.event() != write.event());
    assert_eq!(read.event().command_kind()?, CommandKind::READ_BUFFER);
    fake.change(|script| script.execution = Execution::OnFlush);
    fake.release_commands();
    assert_eq!(pollster::block_on(read.into_future())?, data);
    assert_eq!([WRITE, READ].map(|function| fake.calls(function)), [11, 11]);
    assert_eq!(fake.calls("clCreateUserEvent"), 0);
    drop((write, queue, plain));
    fake.assert_clean();
    Ok(())
}

#[test]
fn later_commands_follow_a_transfer_that_was_dropped_or_forgotten() -> dyncl::Result<()> {
    let (fake, other) = open(lazy());
    let queue = staged(&other).build()?;
    let mut buffer = other.zeros::<u8>(LEN)?;
    for value in 1..40 {
        let [first, second] = if value % 4 < 2 {
            [&queue, &other]
        } else {
            [&other, &queue]
        };
        let before = buffer.try_clone(first)?;
        let write = queue.enqueue().write(&mut buffer, vec![value; LEN])?;
        if value % 2 == 0 {
            drop(write)
        } else {
            mem::forget(write)
        }
        assert_eq!(second.download(&buffer.try_clone(first)?)?, [value; LEN]);
        assert_eq!(second.download(&before)?, [value - 1; LEN]);
        let read = queue.enqueue().read(&buffer, vec![0; LEN])?;
        second.fill(&mut buffer, 0)?;
        assert_eq!(read.wait()?, [value; LEN]);
        first.fill(&mut buffer, value)?;
    }
    assert_eq!(fake.violations(), [""; 0]);
    Ok(())
}

#[test]
fn finishing_a_marker_a_scope_and_the_last_drop_wait_for_it() -> dyncl::Result<()> {
    let waits: [fn(Queue) -> dyncl::Result<()>; 3] = [
        |queue| queue.finish(),
        |queue| queue.enqueue().marker()?.wait(),
        |_last| Ok(()),
    ];
    let (_fake, plain) = open(lazy());
    let data = random_bytes(50 * LEN);
    let (buffer, mut host) = (plain.upload(&data)?, vec![0; data.len()]);
    for wait in waits {
        let queue = staged(&plain).build()?;
        let event = queue.enqueue().read(&buffer, host.clone())?.event().clone();
        let kept = event.clone();
        wait(queue).inspect(|()| assert!(kept.status().unwrap().has_ended()))?;
    }
    staged(&plain)
        .build()?
        .scope(|scope| scope.read(&buffer, &mut host))?;
    assert_eq!(host, data);
    Ok(())
}

#[test]
fn a_failure_half_way_gives_the_memory_back_and_spoils_nothing() -> dyncl::Result<()> {
    for effect in [
        Effect::Fail(CL_OUT_OF_RESOURCES),
        Effect::FailCommand(CL_OUT_OF_RESOURCES),
    ] {
        let (fake, plain) = open(lazy());
        let (queue, data) = (staged(&plain).build()?, random_bytes(LEN));
        let mut buffer = queue.zeros(LEN)?;
        fake.inject(Fault::once(WRITE, effect).after(5));
        let failure = queue
            .enqueue()
            .write(&mut buffer, data.clone())?
            .wait()
            .unwrap_err();
        assert_eq!(failure.error().kind(), ErrorKind::CommandFailed);
        assert_eq!(failure.into_value(), Some(data.clone()));
        assert_eq!(
            plain.download(&buffer).unwrap_err().kind(),
            ErrorKind::CommandFailed
        );
        queue.enqueue().write(&mut buffer, data.clone())?.wait()?;
        assert_eq!(plain.download(&buffer)?, data);
        drop((buffer, queue, plain));
        fake.assert_clean();
    }
    Ok(())
}

#[test]
fn it_is_left_to_the_driver_where_others_count_on_that() -> dyncl::Result<()> {
    let (fake, plain) = open(Script::default());
    let mut buffer = plain.zeros::<u8>(LEN)?;
    let (exposed, gated) = (staged(&plain).build()?, staged(&plain).build()?);
    exposed.as_raw();
    for queue in [&exposed, &staged(&plain).profiling(true).build()?] {
        queue.enqueue().write(&mut buffer, vec![1; LEN])?.wait()?;
    }
    // SAFETY: nothing is dropped or awaited until the event has ended.
    let write = unsafe {
        let gate = UserEvent::new(plain.context())?;
        let write = gated
            .enqueue()
            .after([&gate])
            .write(&mut buffer, vec![2; LEN])?;
        gated.fill(buffer.slice_mut(..1)?, 3)?;
        gate.complete().map(|()| write)?
    };
    write.wait()?;
    assert_eq!(
        (fake.calls(WRITE), &plain.download(&buffer)?[..2]),
        (3, &[3, 2][..])
    );
    Ok(())
}

#[test]
fn a_failure_reaches_the_transfers_behind_it_and_the_next_finish() -> dyncl::Result<()> {
    let (fake, other) = open(Script::default());
    let queue = staged(&other).build()?;
    let mut buffer = other.upload(&[1; LEN])?;
    fake.change(|script| script.execution = Execution::OnRelease);
    fake.fail_next_command("clEnqueueFillBuffer", CL_OUT_OF_RESOURCES);
    other.enqueue().fill(&mut buffer, 2)?;
    let reads = [(); 2].map(|()| queue.enqueue().read(&buffer, vec![0; LEN]));
    fake.change(|script| script.execution = Execution::Immediate);
    fake.release_commands();
    for read in reads {
        assert_eq!(
            read?.wait().unwrap_err().error().kind(),
            ErrorKind::CommandFailed
        );
    }
    assert_eq!(queue.finish().unwrap_err().kind(), ErrorKind::CommandFailed);
    queue.finish()?;

    let mut spare = queue.zeros(LEN)?;
    fake.fail_next_command(WRITE, CL_OUT_OF_RESOURCES);
    drop(queue.enqueue().write(&mut spare, vec![3; LEN])?);
    assert_eq!(
        queue.download(&spare).unwrap_err().kind(),
        ErrorKind::CommandFailed
    );
    assert_eq!(queue.finish().unwrap_err().kind(), ErrorKind::CommandFailed);
    Ok(())
}

#[test]
fn dropping_lent_memory_does_not_wait_for_the_host() -> dyncl::Result<()> {
    let (fake, host) = open(Script::default());
    let frame = host.upload(&[7_u8; LEN])?;
    // SAFETY: the queue and the buffer are alive, and the host's work on it is on that queue.
    let (lent, borrowed) = unsafe {
        let queue = Queue::borrow_raw_in(&host.context().platform().library(), host.as_raw())?;
        (Buffer::<u8>::borrow_raw(&queue, frame.as_raw())?, queue)
    };
    let own = staged(&borrowed).build()?;
    fake.change(|script| script.execution = Execution::OnRelease);
    host.zeros::<u8>(1)?;
    let read = own.enqueue().read(&lent, vec![0; LEN])?;
    let (dropped, done) = std::sync::mpsc::channel();
    let drop_and_tell = move || {
        drop(lent);
        dropped.send(())
    };
    std::thread::spawn(drop_and_tell);
    let in_time = done.recv_timeout(std::time::Duration::from_secs(20));
    fake.change(|script| script.execution = Execution::Immediate);
    fake.release_commands();
    assert_eq!((in_time, read.wait()?), (Ok(()), vec![7; LEN]));
    Ok(())
}

#[cfg(target_os = "linux")]
#[test]
fn many_queues_share_16_threads() -> test_harness::Outcome {
    test_harness::in_fresh_process(|| {
        let threads = || std::fs::read_dir("/proc/self/task").map(Iterator::count);
        let ((fake, plain), before) = (open(Script::default()), threads()?);
        fake.change(|script| script.execution = Execution::OnRelease);
        let mut reads = Vec::new();
        for value in 0..120 {
            let queue = staged(&plain).build()?;
            reads.push(
                queue
                    .enqueue()
                    .read(&queue.filled(LEN, value)?, vec![0_u8; LEN])?,
            );
        }
        fake.change(|script| script.execution = Execution::Immediate);
        fake.release_commands();
        for (value, read) in (0..).zip(reads) {
            assert_eq!(read.wait()?, [value; LEN]);
        }
        assert_eq!(threads()? - before, 16);
        Ok(())
    })
}
