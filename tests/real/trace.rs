//! Chrome traces of real queues, read back from the file.

use std::fs::{self, File};

use dyncl::{Context, Program, Queue, Selector, Trace};
use serde_json::Value;
use test_harness::{Failure, Outcome, cases, skip, with_two_drivers};

use crate::fixture::has_clock;

cases![
    a_trace_holds_each_command_of_each_queue_in_order @ 1.1,
    two_platforms_share_one_time_line @ 1.1,
];

const SOURCE: &str = "
    kernel void increment(global int *p) { p[get_global_id(0)] += 1; }
    kernel void idle(int unused) {}";

/// The commands of each of two queues.
fn written(trace: &Trace) -> Result<[Vec<Value>; 2], Failure> {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("trace.json");
    trace.write(File::create(&path)?)?;
    let file: Value = serde_json::from_slice(&fs::read(path)?)?;
    let events = file["traceEvents"].as_array().ok_or("no events")?;
    Ok([1, 2].map(|queue| {
        // A command without times is an instant.
        let phase = if has_clock() { "X" } else { "i" };
        let is_command = |event: &&Value| event["pid"] == queue && event["ph"] == phase;
        events.iter().filter(is_command).cloned().collect()
    }))
}

fn names(commands: &[Value]) -> Vec<&str> {
    commands
        .iter()
        .flat_map(|command| command["name"].as_str())
        .collect()
}

fn start_and_end(command: &Value) -> (f64, f64) {
    let [start, duration] = ["ts", "dur"].map(|field| command[field].as_f64().unwrap());
    (start, start + duration)
}

fn a_trace_holds_each_command_of_each_queue_in_order() -> Outcome {
    let context = Queue::auto()?.context().clone();
    let builder = Queue::builder(&context).trace(100);
    let (first, second) = (builder.clone().build()?, builder.build()?);
    let program = Program::build(&context, SOURCE)?;
    let (mut increment, mut idle) = (program.kernel("increment")?, program.kernel("idle")?);
    let mut buffer = first.upload(&[0; 256])?;
    Trace::take([&first])?;

    first.write(&mut buffer, &[1; 256])?;
    // SAFETY: work-item i touches element i of 256, or nothing.
    unsafe {
        first.launch(&mut idle, 1, (0,))?;
        first.launch(&mut increment, 256, (&mut buffer,))?;
        first.launch(&mut increment, 256, (&mut buffer,))?;
        second.launch(&mut increment, 256, (&mut buffer,))?;
    }
    assert_eq!(second.download(&buffer)?, [4; 256]);

    let [first, second] = written(&Trace::take([&first, &second])?)?;
    assert_eq!(names(&first), ["write", "idle", "increment", "increment"]);
    assert_eq!(names(&second), ["increment", "read"]);
    if !has_clock() {
        let reason = first[0]["args"]["error"].as_str().ok_or("no reason")?;
        assert!(reason.contains("on the host"), "{reason}");
        return Ok(());
    }
    let times = Vec::from_iter(first.iter().chain(&second).map(start_and_end));
    assert!(times[0].0 >= 0.0 && times[5].1 < 120e6, "{times:?}");
    assert!(times.is_sorted_by(|a, b| a.1 <= b.0 + 0.01), "{times:?}");
    assert!(times[0].0 < times[5].1, "{times:?}");
    Ok(())
}

fn two_platforms_share_one_time_line() -> Outcome {
    if !has_clock() {
        return skip("the driver has no times");
    }
    with_two_drivers(|| {
        let mut queues = Vec::new();
        for device in &Selector::new().devices()?[..2] {
            let queue = Queue::builder(&Context::new(device)?).trace(10).build()?;
            let buffer = queue.upload(&[1, 2])?;
            Trace::take([&queue])?;
            queue.download(&buffer)?;
            queues.push(queue);
        }
        for commands in written(&Trace::take(&queues)?)? {
            assert_eq!(names(&commands), ["read"]);
            // Each driver's own clock has another origin.
            assert!(
                (0.0..120e6).contains(&start_and_end(&commands[0]).0),
                "{commands:?}"
            );
        }
        Ok(())
    })
}
