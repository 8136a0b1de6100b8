//! The flags for drivers' faults: who gets which, how they are forced, and what they change.

use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use dyncl::pixel::R;
use dyncl::raw::{CL_DEVICE_VENDOR, CL_DEVICE_VERSION, CL_DRIVER_VERSION, CL_OUT_OF_RESOURCES};
use dyncl::{
    Context, ErrorKind, Feature, Image1dBuffer, Image2d, Queue, QueueProperties, UserEvent,
};
use fake_driver::{Answer, Execution, Fake, Kind, Script};
use test_harness::Child;

use crate::{add_kernel, hold_commands, named, named_cpu, open, selector, sibling};

const POCL: &str = "Portable Computing Language";

fn switched_on(script: Script) -> Vec<&'static str> {
    let workarounds = open(script).1.device().workarounds();
    workarounds
        .filter(|one| one.on)
        .map(|one| one.name)
        .collect()
}

fn pocl(release: &str) -> Script {
    named(POCL).answer(CL_DRIVER_VERSION, Answer::text(release))
}

fn remote_pocl() -> Script {
    pocl("6.0").answer(
        CL_DEVICE_VERSION,
        Answer::text("OpenCL 3.0 PoCL HSTR: pocl-remote: cpu"),
    )
}

#[test]
fn an_unknown_or_newer_release_keeps_its_drivers_flags() {
    let newest = switched_on(pocl("7.1"));
    assert!(newest.contains(&"keep-busy-sub-buffers"));
    assert_eq!(switched_on(pocl("12.0-pre")), newest);
    assert_eq!(switched_on(pocl("git")), newest);
    assert!(!switched_on(pocl("6.0+debian")).contains(&"keep-busy-sub-buffers"));
    assert_eq!(
        switched_on(Script::default()),
        [
            "whole-buffers",
            "no-images-over-sub-buffers",
            "no-pointer-samples",
            "no-staging"
        ]
    );
}

#[test]
fn the_environment_forces_flags_and_the_later_entry_wins() {
    for (list, expected) in [
        ("-all", &[][..]),
        (
            " Poll-Events , -whole-buffers,",
            &[
                "poll-events",
                "no-images-over-sub-buffers",
                "no-pointer-samples",
                "no-staging",
            ],
        ),
        ("all,-all,late-flush", &["late-flush"]),
        (
            "-no-staging,no-staging,poll-events,-poll-events",
            &[
                "whole-buffers",
                "no-images-over-sub-buffers",
                "no-pointer-samples",
                "no-staging",
            ],
        ),
    ] {
        let checked = Child::new().env("DYNCL_WORKAROUNDS", list).run(|| {
            assert_eq!(switched_on(Script::default()), expected);
            Ok(())
        });
        checked.unwrap();
    }
}

#[test]
fn an_unknown_name_is_an_error_that_lists_the_names() {
    let checked = Child::new()
        .env("DYNCL_WORKAROUNDS", "all,-\x1bnone")
        .run(|| {
            let error = fake_driver::library!(&Fake::default()).unwrap_err();
            assert_eq!(error.kind(), ErrorKind::InvalidInput);
            let text = error.to_string();
            assert!(
                text.contains("whole-buffers, ") && !text.contains('\x1b'),
                "{text}"
            );
            Ok(())
        });
    checked.unwrap();
}

#[test]
fn apples_fills_take_an_event_and_release_it() {
    for (name, events) in [("Apple", 3), ("Another", 0)] {
        let (fake, queue) = open(named(name));
        let mut buffer = queue.zeros::<u32>(4).unwrap();
        queue.fill(&mut buffer, 1).unwrap();
        Image2d::<R<u32>>::zeros(&queue, [2, 2]).unwrap();
        assert_eq!(
            (fake.events_made(), fake.live(Kind::Event)),
            (events, 0),
            "{name}"
        );
    }
}

#[test]
fn apple_silicons_ticks_become_nanoseconds() {
    for (vendor, nanoseconds) in [("Apple", 41_666), ("AMD", 1000)] {
        let (_fake, queue) = open(named("Apple").answer(CL_DEVICE_VENDOR, Answer::text(vendor)));
        let queue = Queue::builder(queue.context())
            .profiling(true)
            .build()
            .unwrap();
        let profile = queue.enqueue().marker().unwrap().profile().unwrap();
        let measured = profile.duration().unwrap().as_nanos();
        assert!(measured.abs_diff(nanoseconds) <= 1, "{vendor}: {measured}");
    }
}

#[test]
fn intels_cpu_runtime_gets_no_out_of_order_queue() {
    for (name, events) in [("Intel(R) OpenCL", 0), ("Another", 1)] {
        let (fake, queue) = open(named_cpu(name));
        let queue = Queue::builder(queue.context())
            .out_of_order(true)
            .build()
            .unwrap();
        assert_eq!(queue.properties().unwrap(), QueueProperties::OUT_OF_ORDER);
        queue.zeros::<u8>(1).unwrap();
        assert_eq!(fake.events_made(), events, "{name}");
    }
}

#[test]
fn pocl_remote_gets_a_context_only_by_force() -> test_harness::Outcome {
    let refusal = || {
        let device = selector(&Fake::new(remote_pocl()))
            .devices()
            .unwrap()
            .remove(0);
        Context::new(&device).err()
    };
    let forced = Child::new().env("DYNCL_WORKAROUNDS", "-no-context");
    forced.run(|| refusal().map_or(Ok(()), |error| Err(error.into())))?;
    let error = refusal().unwrap();
    assert_eq!(error.kind(), ErrorKind::Unsupported);
    assert!(error.to_string().contains("PoCL-Remote"), "{error}");
    Ok(())
}

#[test]
fn a_flag_that_loosens_a_check_is_only_for_the_release_that_needs_it() {
    for (release, is_on) in [("22.3.6", true), ("25.0.7", false), ("git", false)] {
        let rusticl = named("rusticl").answer(CL_DRIVER_VERSION, Answer::text(release));
        assert_eq!(
            switched_on(rusticl).contains(&"halve-local-variables"),
            is_on,
            "{release}"
        );
    }
}

#[test]
fn an_image_over_a_sub_buffer_needs_a_driver_that_is_known_to_be_right() {
    for (name, is_allowed) in [
        ("NVIDIA CUDA", true),
        ("ARM Platform", false),
        ("PowerVR", false),
    ] {
        let (_fake, queue) = open(named(name));
        let mut view = queue.zeros::<u32>(256).unwrap().sub_buffer(128..).unwrap();
        let made = Image1dBuffer::<R<u32>>::from_buffer(&mut view);
        let kind = made.err().map(|error| error.kind());
        assert_eq!(
            kind,
            (!is_allowed).then_some(ErrorKind::Unsupported),
            "{name}"
        );
    }
}

#[test]
fn sub_buffers_under_held_commands_are_freed_later_and_no_drop_waits() {
    // Unlike PoCL, the fake driver counts no command among a sub-buffer's references.
    for (script, freed_early) in [(named("NVIDIA CUDA"), 0), (pocl("7.1"), 101)] {
        let (fake, queue) = open(script);
        let (mut add, mut whole) = (add_kernel(&queue), queue.zeros::<u32>(1 << 12).unwrap());
        let views = (0..100).map(|step| whole.sub_buffer(step * 32..(step + 1) * 32).unwrap());
        let views = Vec::from_iter(views);
        hold_commands(&fake);
        let (sender, dropped) = mpsc::channel();
        thread::scope(|scope| {
            scope.spawn(|| {
                for mut view in views {
                    // SAFETY: the fake driver runs no kernel.
                    unsafe { queue.launch(&mut add, 1, (1_u32, &mut view)) }.unwrap();
                }
                drop(whole);
                sender.send(()).unwrap();
            });
            let in_time = dropped.recv_timeout(Duration::from_secs(20));
            let released = fake.calls("clReleaseMemObject");
            fake.release_commands();
            in_time.unwrap();
            assert_eq!(released, freed_early);
        });
        queue.finish().unwrap();
        assert_eq!(fake.live(Kind::Memory), 0);
        drop((add, queue));
        fake.assert_clean();
    }
}

#[test]
fn commands_name_the_whole_buffer_except_on_pocl_7() {
    for (script, names_view) in [(Script::default(), false), (pocl("7.1"), true)] {
        let (_fake, queue) = open(script);
        let mut view = queue.zeros::<u8>(256).unwrap().sub_buffer(128..).unwrap();
        queue.fill(&mut view, 1).unwrap();
        let map = queue.map(&view).unwrap();
        assert_eq!(
            (map[0], view.memory().map_count().unwrap()),
            (1, names_view.into())
        );
    }
}

#[test]
fn memory_keeps_neither_queues_nor_their_events() {
    let (fake, queue) = open(Script::default());
    let brief = sibling(&queue);
    let (pinned, mut buffer) = (
        brief.pinned::<u8>(4).unwrap(),
        brief.zeros::<u8>(4).unwrap(),
    );
    brief.enqueue().fill(&mut buffer, 1).unwrap();
    drop(brief);
    assert_eq!((fake.live(Kind::Queue), fake.live(Kind::Event)), (1, 0));
    assert_eq!(
        queue
            .enqueue()
            .read(&buffer, pinned)
            .unwrap()
            .wait()
            .unwrap()[..],
        [1; 4]
    );
}

#[test]
fn an_extensions_table_is_loaded_once() {
    let platform = fake_driver::Platform::new("OpenCL 2.0").extension("cl_khr_il_program");
    let (fake, queue) = open(Script::new([platform]));
    assert!(queue.device().supports(Feature::Il));
    fake.reset_calls();
    assert!((0..100).all(|_| queue.device().supports(Feature::Il)));
    assert_eq!(fake.total_calls(), 0);
}

#[test]
fn nvidias_sub_buffers_are_made_while_their_parent_is_idle() {
    for (name, pending) in [("NVIDIA CUDA", 0), ("Another", 1)] {
        let script = named(name).with(|script| script.execution = Execution::OnFlush);
        let (fake, queue) = open(script);
        let (other, mut whole) = (sibling(&queue), queue.zeros::<u8>(256).unwrap());
        let mut copy = other.upload(&[0_u8; 256]).unwrap();
        queue.finish().unwrap();
        queue.fill(&mut whole, 1).unwrap();
        other.copy(&whole, &mut copy).unwrap();
        let view = whole.sub_buffer(128..).unwrap();
        assert_eq!(fake.pending_commands(), pending, "{name}");

        // The same range needs no new one, and so no wait.
        drop(view);
        queue.fill(&mut whole, 2).unwrap();
        whole.sub_buffer(128..).unwrap();
        assert_ne!(fake.pending_commands(), 0, "{name}");
    }
}

#[test]
fn nvidias_sub_buffers_wait_for_no_user_event_and_hide_no_failure() {
    let (fake, queue) = open(named("NVIDIA CUDA"));
    let mut whole = queue.zeros::<u8>(256).unwrap();
    // SAFETY: nothing is released before it is set.
    let gate = unsafe { UserEvent::new(queue.context()) }.unwrap();
    let gated = queue.enqueue().after([&gate]).fill(&mut whole, 1).unwrap();
    assert_eq!(
        whole.sub_buffer(128..).unwrap_err().kind(),
        ErrorKind::Unsupported
    );
    gate.complete().unwrap();
    gated.wait().unwrap();
    let view = whole.sub_buffer(128..).unwrap();
    assert_eq!(queue.download(&view).unwrap(), [1; 128]);

    fake.fail_next_command("clEnqueueFillBuffer", CL_OUT_OF_RESOURCES);
    let _failed = queue.enqueue().fill(&mut whole, 2).unwrap();
    let view = whole.sub_buffer(..128).unwrap();
    let error = sibling(&queue).download(&view).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::CommandFailed);
}
