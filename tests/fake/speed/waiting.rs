//! What waits, futures and callbacks ask of the driver.

use std::pin::Pin;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, mpsc};
use std::task::{Context, Wake, Waker};
use std::thread;
use std::time::Duration;

use dyncl::{Buffer, Event, EventFuture, Queue};
use fake_driver::{Callbacks, Execution, Kind, Script};

use crate::open;

#[test]
fn a_queue_that_sleeps_blocks_in_the_driver_only_for_ended_work() -> dyncl::Result<()> {
    type Wait = fn(&Queue, &Buffer<u8>) -> dyncl::Result<()>;
    let waits: [Wait; 4] = [
        |queue, _| queue.finish(),
        |queue, _| queue.enqueue().marker()?.wait(),
        |queue, buffer| queue.download(buffer).map(drop),
        |queue, buffer| queue.map(buffer).map(drop),
    ];
    for wait in waits {
        let (fake, first) = open(Script::default());
        let queue = Queue::builder(first.context())
            .sleep_while_waiting(true)
            .build()?;
        fake.change(|script| script.execution = Execution::OnRelease);
        let buffer = queue.zeros(4)?;
        fake.reset_calls();
        thread::scope(|scope| {
            let waiter = scope.spawn(|| wait(&queue, &buffer));
            while fake.calls("clGetEventInfo") < 30 && fake.calls("clWaitForEvents") == 0 {
                thread::yield_now();
            }
            let blocking = [
                "clWaitForEvents",
                "clFinish",
                "clEnqueueReadBuffer",
                "clEnqueueMapBuffer",
            ];
            let made = blocking.map(|function| fake.calls(function));
            fake.change(|script| script.execution = Execution::Immediate);
            fake.release_commands();
            assert_eq!(made, [0; 4]);
            waiter.join().unwrap()
        })?;
    }
    Ok(())
}

struct Woken(AtomicBool);

impl Wake for Woken {
    fn wake(self: Arc<Self>) {
        self.0.store(true, Ordering::Relaxed);
    }
}

/// Futures of an unfinished command, which have stopped asking to be polled again.
fn registered_futures(event: &Event, count: usize) -> Vec<EventFuture> {
    let mut futures = Vec::from_iter((0..count).map(|_| event.into_future()));
    let woken = Arc::new(Woken(AtomicBool::new(true)));
    let waker = Waker::from(Arc::clone(&woken));
    let task = &mut Context::from_waker(&waker);
    while woken.0.swap(false, Ordering::Relaxed) {
        for future in &mut futures {
            assert!(Pin::new(future).poll(task).is_pending());
        }
    }
    futures
}

#[test]
fn many_waiters_on_one_event_leave_few_callbacks_in_the_driver() -> dyncl::Result<()> {
    let (fake, queue) = open(Script::default());
    let mut buffer = queue.zeros::<u8>(4)?;
    fake.change(|script| script.execution = Execution::OnRelease);
    let event = queue.enqueue().fill(&mut buffer, 1)?;
    let futures = registered_futures(&event, 1000);
    let (sender, ended) = mpsc::channel();
    event.on_complete(move |outcome| sender.send(outcome).unwrap())?;
    let callbacks = fake.calls("clSetEventCallback");
    fake.release_commands();
    assert!((1..=64).contains(&callbacks), "{callbacks}");
    ended.recv_timeout(Duration::from_secs(60)).unwrap()?;
    futures.into_iter().try_for_each(pollster::block_on)
}

#[test]
fn a_dropped_future_is_forgotten_at_once() -> dyncl::Result<()> {
    let (fake, queue) = open(Script::default().with(|script| script.callbacks = Callbacks::Never));
    let mut buffer = queue.zeros::<u8>(4)?;
    fake.change(|script| script.execution = Execution::OnRelease);
    let event = queue.enqueue().fill(&mut buffer, 1)?;
    drop(registered_futures(&event, 1000));
    fake.reset_calls();
    thread::sleep(Duration::from_millis(100));
    let polls = fake.calls("clGetEventInfo");
    fake.release_commands();
    assert!(polls <= 1, "only one can have been under way, not {polls}");
    drop((event, buffer, queue));
    assert_eq!(fake.live(Kind::Event), 0);
    Ok(())
}

#[test]
fn a_callback_may_wait_for_another_event_or_block_on_its_future() -> dyncl::Result<()> {
    let (fake, queue) = open(Script::default());
    let (mut buffer, ended) = (queue.zeros::<u8>(4)?, queue.enqueue().marker()?);
    fake.change(|script| script.execution = Execution::OnRelease);
    let [first, second] = [1, 2].map(|value| queue.enqueue().fill(&mut buffer, value).unwrap());
    let (sender, steps) = mpsc::channel();
    ended.on_complete(move |_| {
        sender.send(Ok(())).unwrap();
        sender
            .send(pollster::block_on(first.into_future()))
            .unwrap();
        sender.send(second.wait()).unwrap();
    })?;
    let step = || steps.recv_timeout(Duration::from_secs(60)).unwrap();
    step()?;
    // Long enough for the future to give up on a quick end.
    thread::sleep(Duration::from_millis(20));
    fake.release_commands();
    step().and(step())
}
