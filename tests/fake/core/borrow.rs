//! Borrowing from a host: references, order and refusals. A `Queue` plays the host.

use std::sync::{Mutex, MutexGuard, PoisonError};

use dyncl::access::ReadOnly;
use dyncl::pixel::Rgba;
use dyncl::raw::{CL_OUT_OF_RESOURCES, cl_mem};
use dyncl::{Buffer, ErrorKind, Image2d, Queue, Result, Sampler, Selector};
use fake_driver::{Execution, Fake, Kind, Script};

/// A first borrow briefly holds each other borrowed queue and context of the process, which would change the
/// counts of references that another test reads.
fn alone() -> MutexGuard<'static, ()> {
    static TURN: Mutex<()> = Mutex::new(());
    TURN.lock().unwrap_or_else(PoisonError::into_inner)
}

fn host(script: Script) -> (Fake, Queue) {
    let fake = Fake::new(script);
    let queue = Selector::new()
        .library(&fake_driver::library!(&fake).unwrap())
        .queue();
    (fake, queue.unwrap())
}

fn held() -> Script {
    Script::default().with(|script| script.execution = Execution::OnRelease)
}

fn borrow(host: &Queue) -> Result<Queue> {
    // SAFETY: the queue is alive, and of that library.
    unsafe { Queue::borrow_raw_in(&host.context().platform().library(), host.as_raw()) }
}

fn bytes(queue: &Queue, raw: cl_mem) -> Result<Buffer<u8>> {
    // SAFETY: each test passes a live object, whose work is on that queue.
    unsafe { Buffer::borrow_raw(queue, raw) }
}

#[test]
fn a_frame_makes_no_event_and_leaves_nothing_behind() {
    let _alone = alone();
    let (fake, host) = host(held());
    let frame = host.zeros::<u8>(8).unwrap();
    let table = borrow(&host).unwrap().filled(8, 3_u8).unwrap();
    fake.reset_calls();
    for _ in 0..100 {
        let queue = borrow(&host).unwrap();
        queue
            .copy(&table, &mut bytes(&queue, frame.as_raw()).unwrap())
            .unwrap();
    }
    assert_eq!(
        (
            fake.events_made(),
            fake.calls("clFinish"),
            fake.pending_commands()
        ),
        (0, 0, 102)
    );
    assert_eq!(host.reference_count().unwrap(), 2);
    drop(table);
    assert_eq!(
        (
            host.reference_count().unwrap(),
            host.context().reference_count().unwrap()
        ),
        (1, 1)
    );
    fake.change(|script| script.execution = Execution::Immediate);
    assert_eq!(host.download(&frame).unwrap(), [3; 8]);
    drop((frame, host));
    fake.assert_clean();
}

/// The fake driver runs the newest command first, unless something holds it back.
#[test]
fn a_second_queue_runs_between_the_earlier_and_the_later_work_of_the_host() {
    let _alone = alone();
    for (version, out_of_order) in [("1.1", false), ("3.0", false), ("3.0", true)] {
        let (fake, first) = host(Script::version(version));
        let host = Queue::builder(first.context())
            .out_of_order(out_of_order)
            .build()
            .unwrap();
        let [mut frame, mut result, mut seen] = [(); 3].map(|()| host.upload(&[0_u8; 2]).unwrap());
        let source = host.upload(&[7_u8; 2]).unwrap();
        first
            .copy(&source, &mut seen)
            .and_then(|()| first.finish())
            .unwrap();
        fake.change(|script| script.execution = Execution::OnRelease);
        host.copy(&source, &mut frame).unwrap();
        {
            let mut borrowed = bytes(&borrow(&host).unwrap(), frame.as_raw()).unwrap();
            first.copy(&borrowed, &mut seen).unwrap();
            first.fill(borrowed.slice_mut(..1).unwrap(), 9).unwrap();
        }
        host.copy(&frame, &mut result).unwrap();
        fake.release_commands();
        fake.change(|script| script.execution = Execution::Immediate);
        assert_eq!(
            [&seen, &result].map(|it| host.download(it).unwrap()),
            [[7, 7], [9, 7]]
        );
    }
}

#[test]
fn what_queued_commands_need_outlives_the_borrow() {
    let _alone = alone();
    let (fake, host) = host(held());
    let frame = host.zeros::<u8>(4).unwrap();
    {
        let queue = borrow(&host).unwrap();
        Sampler::builder(queue.context()).build().unwrap();
        drop(
            queue
                .enqueue()
                .write(&mut bytes(&queue, frame.as_raw()).unwrap(), vec![6; 4])
                .unwrap(),
        );
    }
    let _reuses_freed_memory = std::hint::black_box(vec![0_u8; 4]);
    assert_eq!(fake.live(Kind::Sampler), 1);
    fake.release_commands();
    fake.change(|script| script.execution = Execution::Immediate);
    assert_eq!(host.download(&frame).unwrap(), [6; 4]);
    borrow(&host).unwrap().finish().unwrap();
    drop((frame, host));
    fake.assert_clean();
}

#[test]
fn queues_that_the_host_has_released_are_let_go() {
    let _alone = alone();
    let (fake, first) = host(Script::default());
    let table = borrow(&first).unwrap().filled(8, 3_u8).unwrap();
    for _ in 0..20 {
        let host = Queue::builder(first.context()).build().unwrap();
        borrow(&host).unwrap().download(&table).unwrap();
    }
    assert!(fake.live(Kind::Queue) <= 3, "{fake:?}");
}

#[test]
fn an_object_that_does_not_fit_is_refused() {
    let _alone = alone();
    let ((fake, host), (_other_fake, other)) =
        (host(Script::default()), self::host(Script::default()));
    {
        let queue = borrow(&host).unwrap();
        let image = Image2d::<Rgba<u8>>::zeros(&host, [1, 1]).unwrap();
        let constant = host
            .buffer()
            .device_access(ReadOnly)
            .zeros::<u8>(1)
            .unwrap();
        let stranger = other.zeros::<u8>(1).unwrap();
        for (raw, words) in [
            (std::ptr::null_mut(), "NULL"),
            (image.as_raw(), "IMAGE2D, not"),
            (constant.as_raw(), "`access::ReadOnly`"),
            (stranger.as_raw(), "another context"),
        ] {
            let error = bytes(&queue, raw).unwrap_err();
            assert!(
                error.kind() == ErrorKind::InvalidInput && error.to_string().contains(words),
                "{error}"
            );
        }
    }
    drop(host);
    fake.assert_clean();
}

#[test]
fn no_failure_of_a_call_leaks_or_steals_a_reference() {
    let _alone = alone();
    for nth in 0.. {
        let (fake, host) = host(Script::default());
        let view = host.zeros::<u8>(8).unwrap().sub_buffer(..4).unwrap();
        fake.fail_nth_call(nth, CL_OUT_OF_RESOURCES);
        drop(borrow(&host).and_then(|queue| bytes(&queue, view.as_raw())));
        let never_struck = fake.clear_faults() == 1;
        assert_eq!(host.download(&view).unwrap(), [0; 4]);
        drop((view, host));
        fake.assert_clean();
        if never_struck {
            return assert!(nth > 10);
        }
    }
}

#[test]
fn a_transfer_that_is_dropped_in_flight_keeps_nothing_of_the_hosts() -> Result<()> {
    let _alone = alone();
    let (fake, host) = host(held());
    let frame = host.zeros::<u8>(8)?;
    {
        let queue = borrow(&host)?;
        drop(
            queue
                .enqueue()
                .read(&bytes(&queue, frame.as_raw())?, vec![0; 8])?,
        );
    }
    assert_ne!(fake.pending_commands(), 0);
    fake.change(|script| script.execution = Execution::Immediate);
    fake.release_commands();
    drop((frame, host));
    // The event thread lets go a little later.
    for _ in 0..2000 {
        if fake.live(Kind::Context) > 0 {
            std::thread::sleep(std::time::Duration::from_millis(10));
        }
    }
    fake.assert_clean();
    Ok(())
}
