//! What waits for what. The fake driver runs the newest command that it may, which exposes a
//! missing dependency.

use dyncl::{Kernel, Queue, UserEvent};
use fake_driver::{Argument, Execution, Kind, Script};

use crate::{add_kernel, hold_commands, named, open, sibling};

fn lazy(version: &str) -> Script {
    Script::version(version).with(|script| script.execution = Execution::OnFlush)
}

#[test]
fn conflicts_across_queues_and_views_keep_call_order() {
    for version in ["1.1", "3.0"] {
        let (fake, first) = open(lazy(version));
        let second = Queue::builder(first.context())
            .out_of_order(true)
            .build()
            .unwrap();
        let mut buffer = first.zeros::<u32>(4).unwrap();
        let mut view = buffer.sub_buffer(..).unwrap();
        let mut copies = Vec::new();
        for (value, (writer, reader)) in
            (1..).zip([(&first, &second), (&second, &first), (&second, &second)])
        {
            writer.fill(&mut view, value).unwrap();
            copies.push(buffer.try_clone(reader).unwrap());
        }
        first.fill(&mut buffer, 0).unwrap();
        for (copy, value) in copies.iter().rev().zip([3, 2, 1]) {
            assert_eq!(second.download(copy).unwrap(), [value; 4]);
        }
        assert_eq!(fake.violations(), [""; 0]);
    }
}

#[test]
fn a_command_with_an_event_is_waited_for_alone() {
    let (fake, first) = open(Script::default());
    let second = sibling(&first);
    let [mut a, mut b, mut c] = [(); 3].map(|()| first.zeros::<u32>(1).unwrap());
    second.fill(&mut c, 0).unwrap();
    fake.reset_calls();
    first.enqueue().fill(&mut a, 1).unwrap();
    first.fill(&mut b, 2).unwrap();
    second.copy(&a, &mut c).unwrap();
    assert_eq!(fake.calls("clEnqueueMarkerWithWaitList"), 0);
    second.copy(&b, &mut c).unwrap();
    assert_eq!(fake.calls("clEnqueueMarkerWithWaitList"), 1);
}

#[test]
fn on_rusticl_a_launch_waits_for_its_kernels_last_and_no_more() -> dyncl::Result<()> {
    for (name, takes_turns) in [("rusticl", true), ("Another", false)] {
        let (_fake, first) = open(named(name));
        let (second, mut add) = (sibling(&first), add_kernel(&first));
        // SAFETY: the fake driver lets objects be released meanwhile, and both events are ended.
        let [early, late] = [(); 2].map(|()| unsafe { UserEvent::new(first.context()) }.unwrap());
        let launch = |queue: &Queue, kernel: &mut Kernel| {
            let mut numbers = queue.zeros::<u32>(1)?;
            // SAFETY: the fake driver runs no kernel.
            let event = unsafe { queue.enqueue().launch(kernel, 1, (1_u32, &mut numbers))? };
            queue.flush().map(|()| event)
        };
        first.enqueue().after([early.event()]).barrier()?;
        // SAFETY: as above.
        unsafe { first.launch(&mut add, 1, (1_u32, &mut first.zeros::<u32>(1)?))? };
        first.enqueue().after([late.event()]).barrier()?;

        launch(&second, &mut add_kernel(&first))?.wait()?;
        let same = launch(&second, &mut add.try_clone()?)?;
        assert_eq!(same.status()?.has_ended(), !takes_turns, "{name}");
        early.complete()?;
        same.wait()?;
        late.complete()?;
    }
    Ok(())
}

#[test]
fn many_fills_and_launches_leave_events_and_memory_flat() {
    for (version, out_of_order, rounds) in [
        ("3.0", false, 100_000),
        ("3.0", true, 2000),
        ("1.1", false, 2000),
    ] {
        let (fake, queue) = open(Script::version(version));
        let queue = Queue::builder(queue.context())
            .out_of_order(out_of_order)
            .build()
            .unwrap();
        let (mut add, mut buffer) = (add_kernel(&queue), queue.zeros::<u32>(4).unwrap());
        let bytes = fake.allocated_bytes();
        for value in 0..rounds {
            queue.fill(&mut buffer, value).unwrap();
            // SAFETY: the fake driver runs no kernel.
            unsafe { queue.launch(&mut add, 4, (value, &mut buffer)) }.unwrap();
        }
        assert_eq!(
            (fake.live(Kind::Event), fake.allocated_bytes()),
            (out_of_order.into(), bytes)
        );
    }
}

#[test]
fn an_argument_is_passed_again_when_only_its_handle_is_the_same() {
    let (fake, queue) = open(Script::default().with(|script| script.reuses_handles = true));
    let mut add = add_kernel(&queue);
    for round in 1..=3 {
        let mut buffer = queue.zeros::<u32>(4).unwrap();
        // SAFETY: the fake driver runs no kernel.
        unsafe { queue.launch(&mut add, 4, (7_u32, &mut buffer)) }.unwrap();
        assert_eq!(fake.calls("clSetKernelArg"), 1 + round);
        assert_eq!(
            fake.last_launch().unwrap().arguments[1],
            Argument::Memory(buffer.as_raw().addr())
        );
    }
}

#[test]
fn the_last_drop_of_a_queue_waits_although_buffers_and_events_live() {
    let (fake, queue) = open(Script::default());
    let mut buffer = queue.zeros::<u32>(4).unwrap();
    hold_commands(&fake);
    let event = queue.enqueue().fill(&mut buffer, 1).unwrap();
    let dropping = std::thread::spawn(move || drop(queue));
    fake.wait_until_blocked();
    fake.release_commands();
    dropping.join().unwrap();
    assert!(event.status().unwrap().has_ended());
}

#[test]
fn commands_behind_open_user_events_take_linear_work() -> dyncl::Result<()> {
    for shares_one_gate in [true, false] {
        let queries = |pairs: usize| -> dyncl::Result<usize> {
            let (fake, first) = open(Script::default());
            let (second, mut x) = (sibling(&first), first.zeros::<u8>(1)?);
            // SAFETY: the fake driver lets objects be released meanwhile, and every event is ended.
            let gates = (0..pairs).map(|_| unsafe { UserEvent::new(first.context()) });
            let gates = gates.collect::<dyncl::Result<Vec<_>>>()?;
            for gate in &gates {
                let gate = if shares_one_gate { &gates[0] } else { gate };
                first.enqueue().after([gate]).fill(&mut x, 1)?;
                second.enqueue().after([gate]).fill(&mut x, 2)?;
            }
            let queries = fake.calls("clGetEventInfo");
            gates.into_iter().try_for_each(UserEvent::complete)?;
            assert_eq!(first.download(&x)?, [2]);
            Ok(queries)
        };
        let (few, many) = (queries(50)?, queries(400)?);
        assert!(
            many < 10 * few,
            "{few} queries for 50 pairs, and {many} for 400"
        );
    }
    Ok(())
}
