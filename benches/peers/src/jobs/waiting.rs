//! What waiting costs, in time and in the processor's time.

use std::pin::Pin;
use std::task::{Context, Waker};
use std::thread;
use std::time::Duration;

use cpu_time::ProcessTime;
use dyncl::{Device, Program, Queue};

use super::check;
use crate::Result;
use crate::measure::{heading, interleave, row, seconds, seconds_each};

const SOURCE: &str = "
kernel void count(uint turns, global uint *x) {
    uint mixed = x[1];
    for (uint turn = 0; turn < turns; turn++) mixed = (mixed ^ mixed >> 15) * 0x2c1b3c6d + 1;
    x[0] += 1;
    x[1] = mixed;
}";

pub fn run(device: &Device, rounds: usize) -> Result {
    let plain = Queue::for_device(device)?;
    let sleeping = Queue::builder(plain.context())
        .sleep_while_waiting(true)
        .build()?;
    let mut kernel = Program::build(plain.context(), SOURCE)?.kernel("count")?;
    let (mut state, mut launches) = (plain.zeros::<u32>(2)?, 0);
    let mut launch = |queue: &Queue, turns: u32| {
        launches += 1;
        // SAFETY: the one work-item touches the two elements.
        unsafe { queue.enqueue().launch(&mut kernel, 1, (turns, &mut state)) }
    };

    heading(["Waiting", "Measured"]);
    let times = interleave(2, 5 * rounds, |index| {
        seconds_each(100, || {
            let event = launch(&plain, 0)?;
            Ok(if index == 0 {
                event.wait()
            } else {
                pollster::block_on(event.into_future())
            }?)
        })
    })?;
    let ratio = times[1].median() / times[0].median();
    row("Launch a tiny kernel and wait", [times[0].as_time()]);
    row(
        "The same with `.await`",
        [format!("{}: {ratio:.2} times as long", times[1].as_time())],
    );

    let turns_in_a_second = (1e6 / seconds(|| Ok(launch(&plain, 1_000_000)?.wait()?))?) as u32;
    for (name, queue) in [
        ("A core's share while waiting for a long kernel", &plain),
        ("The same with `sleep_while_waiting`", &sleeping),
    ] {
        let event = launch(queue, turns_in_a_second / 2)?;
        row(name, [share_of_a_core(|| Ok(event.wait()?))?]);
    }

    let event = launch(&sleeping, turns_in_a_second)?;
    let mut futures = vec![];
    for count in [1000, 10_000] {
        futures = Vec::from_iter((0..count).map(|_| event.clone().into_future()));
        let mut poll_all = || {
            let task = &mut Context::from_waker(Waker::noop());
            check(
                "a future",
                futures
                    .iter_mut()
                    .all(|future| Pin::new(future).poll(task).is_pending()),
            )
        };
        // The first polls do not register.
        poll_all()?;
        thread::sleep(Duration::from_millis(1));
        let each = seconds(poll_all)? / f64::from(count);
        row(
            &format!("Registering one of {count} futures"),
            [format!("{:.2} µs", each * 1e6)],
        );
    }
    drop(futures);
    let idle = share_of_a_core(|| {
        thread::sleep(Duration::from_millis(300));
        check("a long kernel", !event.status()?.has_ended())
    });
    row("A core's share once those are dropped", [idle?]);
    check("a launch", plain.download(&state)?[0] == launches)
}

fn share_of_a_core(work: impl FnOnce() -> Result) -> Result<String> {
    let start = ProcessTime::now();
    let time = seconds(work)?;
    Ok(format!(
        "{:.1}%",
        100.0 * start.elapsed().as_secs_f64() / time
    ))
}
