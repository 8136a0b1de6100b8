//! Completion on drivers that hold commands, fail them, and call back wrongly or never.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::pin::pin;
use std::sync::mpsc;
use std::task::{Context, Waker};
use std::thread;
use std::time::Duration;

use dyncl::ErrorKind::CommandFailed;
use dyncl::raw::CL_OUT_OF_RESOURCES;
use fake_driver::{Callbacks, Execution, FailureCallbacks, Kind, Script};

use crate::{hold_commands, open};

const CALLBACKS: [Callbacks; 4] = [
    Callbacks::Inline,
    Callbacks::NeverIfComplete,
    Callbacks::OnDriverThread,
    Callbacks::Never,
];

#[test]
fn awaiting_flushes_a_driver_that_holds_commands() {
    let (_fake, queue) =
        open(Script::default().with(|script| script.execution = Execution::OnFlush));
    let buffer = queue.filled(2, 5_u8).unwrap();
    let read = queue.enqueue().read(&buffer, vec![0; 2]).unwrap();
    assert_eq!(pollster::block_on(read.into_future()).unwrap(), [5, 5]);
}

#[test]
fn a_future_gives_the_true_outcome_however_the_driver_calls_back() {
    let on_failure = [
        FailureCallbacks::Error,
        FailureCallbacks::Success,
        FailureCallbacks::Never,
    ];
    let failures = on_failure
        .into_iter()
        .flat_map(|told| [Some((told, false)), Some((told, true))]);
    for (failure, callbacks) in failures
        .chain([None])
        .flat_map(|failure| CALLBACKS.map(|c| (failure, c)))
    {
        let (fake, queue) = open(Script::default().with(|script| script.callbacks = callbacks));
        let mut buffer = queue.zeros::<u8>(2).unwrap();
        hold_commands(&fake);
        if let Some(how) = failure {
            fake.change(|script| {
                (script.failure_callbacks, script.failed_status_is_complete) = how
            });
            fake.fail_next_command("clEnqueueFillBuffer", CL_OUT_OF_RESOURCES);
        }
        let mut future = Box::pin(queue.enqueue().fill(&mut buffer, 1).unwrap().into_future());
        assert!(
            future
                .as_mut()
                .poll(&mut Context::from_waker(Waker::noop()))
                .is_pending()
        );
        fake.release_commands();
        let outcome = pollster::block_on(future).err().map(|error| error.kind());
        assert_eq!(
            outcome,
            failure.map(|_| CommandFailed),
            "{failure:?}, {callbacks:?}"
        );
        drop((buffer, queue));
        fake.assert_clean();
    }
}

#[test]
fn a_callback_for_an_ended_command_runs_once_and_off_the_drivers_thread() {
    for callbacks in CALLBACKS {
        let (_fake, queue) = open(Script::default().with(|script| script.callbacks = callbacks));
        let (sender, receiver) = std::sync::mpsc::channel();
        let name = || thread::current().name().unwrap().to_owned();
        queue
            .enqueue()
            .marker()
            .unwrap()
            .on_complete(move |_| sender.send(name()).unwrap())
            .unwrap();
        assert_eq!(receiver.iter().collect::<Vec<_>>(), ["dyncl-events"]);
    }
}

#[test]
fn blocking_calls_behind_a_failed_command_are_errors() {
    let (fake, queue) = open(Script::default());
    let mut buffer = queue.zeros::<u8>(2).unwrap();
    let mut after_a_failure = |call: &dyn Fn(&dyncl::Buffer<u8>) -> dyncl::Result<()>| {
        fake.fail_next_command("clEnqueueFillBuffer", CL_OUT_OF_RESOURCES);
        queue.fill(&mut buffer, 1).unwrap();
        assert_eq!(call(&buffer).unwrap_err().kind(), CommandFailed);
        queue.finish().unwrap();
    };
    after_a_failure(&|buffer| queue.download(buffer).map(drop));
    after_a_failure(&|buffer| queue.map(buffer).map(drop));
    after_a_failure(&|buffer| {
        queue
            .scope(|scope| scope.read(buffer, Box::leak(Box::new([0; 2]))))
            .map(drop)
    });
    queue.write(&mut buffer, &[3, 4]).unwrap();
    assert_eq!(queue.download(&buffer).unwrap(), [3, 4]);
}

#[test]
fn memory_is_kept_while_its_transfer_may_run() {
    let (fake, queue) = open(Script::default());
    let buffer = queue.filled(64, 7_u8).unwrap();
    hold_commands(&fake);
    drop(queue.enqueue().read(&buffer, vec![0; 64]).unwrap());
    {
        let cancelled = pin!(
            queue
                .enqueue()
                .read(&buffer, vec![0; 64])
                .unwrap()
                .into_future()
        );
        assert!(
            cancelled
                .poll(&mut Context::from_waker(Waker::noop()))
                .is_pending()
        );
    }
    fake.fail_next("clWaitForEvents", CL_OUT_OF_RESOURCES);
    let unproven = queue
        .enqueue()
        .read(&buffer, vec![0; 64])
        .unwrap()
        .wait()
        .unwrap_err();
    assert_eq!(unproven.into_value(), None);

    // Freed memory would be the first to be handed out again.
    let newcomers = [(); 3].map(|()| vec![1_u8; 64]);
    fake.release_commands();
    queue.finish().unwrap();
    assert_eq!(newcomers, [[1; 64]; 3]);
}

#[test]
fn a_scope_waits_for_its_transfers_although_it_panics_or_a_wait_fails() {
    for panics in [true, false] {
        let (fake, queue) =
            open(Script::default().with(|script| script.execution = Execution::OnFlush));
        let (buffer, mut host) = (queue.filled(2, 7_u8).unwrap(), [0; 2]);
        let outcome = catch_unwind(AssertUnwindSafe(|| {
            queue.scope(|scope| {
                scope.read(&buffer, &mut host)?;
                assert!(!panics);
                fake.fail_next("clFlush", CL_OUT_OF_RESOURCES);
                Ok(())
            })
        }));
        assert!(!matches!(outcome, Ok(Ok(()))));
        assert_eq!(host, [7, 7]);
    }
}

#[test]
fn a_wait_list_that_panics_half_way_releases_nothing_twice() {
    let (fake, queue) = open(Script::default());
    let events = [(); 3].map(|()| queue.enqueue().marker().unwrap());
    let list = events.iter().inspect(|event| assert!(**event != events[2]));
    assert!(catch_unwind(AssertUnwindSafe(|| queue.enqueue().after(list).marker())).is_err());
    assert_eq!(fake.live(Kind::Event), 3);
    drop((events, queue));
    fake.assert_clean();
}

#[test]
fn nvidias_driver_is_polled_and_never_asked_to_call_back() {
    for (name, callbacks) in [("NVIDIA CUDA", 0), ("Another", 1)] {
        let (fake, queue) =
            open(Script::default().with(|script| script.platforms[0].name = name.into()));
        let mut buffer = queue.zeros::<u8>(1).unwrap();
        hold_commands(&fake);
        let (sender, ended) = mpsc::channel();
        let event = queue.enqueue().fill(&mut buffer, 1).unwrap();
        event
            .on_complete(move |outcome| sender.send(outcome).unwrap())
            .unwrap();
        assert!(ended.try_recv().is_err());
        fake.release_commands();
        ended
            .recv_timeout(Duration::from_secs(60))
            .unwrap()
            .unwrap();
        assert_eq!(fake.calls("clSetEventCallback"), callbacks, "{name}");
    }
}
