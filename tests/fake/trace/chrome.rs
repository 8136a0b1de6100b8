//! What a queue records, and what the file then holds.

use dyncl::raw::{CL_KERNEL_FUNCTION_NAME, CL_OUT_OF_RESOURCES};
use dyncl::{ErrorKind, Kernel, Program, Queue, Trace};
use fake_driver::{Answer, Device, Fake, Kind, Script};
use serde_json::Value;
use test_harness::Outcome;

use crate::context_on;

fn idle_kernel(queue: &Queue) -> dyncl::Result<Kernel> {
    Program::build(queue.context(), "kernel void idle(int n) {}")?.kernel("idle")
}

fn launch(queue: &Queue, kernel: &mut Kernel) -> dyncl::Result<()> {
    // SAFETY: the fake driver runs no kernels.
    unsafe { queue.launch(kernel, 1, (0,)) }
}

fn parsed(trace: &Trace) -> Value {
    let mut file = Vec::new();
    trace.write(&mut file).unwrap();
    serde_json::from_slice(&file).unwrap()
}

#[test]
fn commands_past_the_limit_are_counted_and_keep_no_event() -> Outcome {
    let fake = Fake::default();
    let queue = Queue::builder(&context_on(&fake)?).trace(3).build()?;
    let mut kernel = idle_kernel(&queue)?;
    (0..1000).try_for_each(|_| launch(&queue, &mut kernel))?;
    assert_eq!(fake.live(Kind::Event), 3);
    let trace = Trace::take([&queue])?;
    assert_eq!((trace.len(), trace.dropped()), (3, 997));
    assert_eq!(parsed(&trace)["otherData"]["dropped"], 997);

    launch(&queue, &mut kernel)?;
    let trace = Trace::take([&queue])?;
    assert_eq!((trace.len(), trace.dropped()), (1, 0));
    launch(&queue, &mut kernel)?;
    drop((queue, kernel));
    fake.assert_clean();
    Ok(())
}

#[test]
fn only_a_tracing_queue_makes_events() -> Outcome {
    let fake = Fake::default();
    let builder = Queue::builder(&context_on(&fake)?);
    for (queue, events) in [
        (builder.clone().build()?, 0),
        (builder.trace(99).build()?, 30),
    ] {
        let mut idle = idle_kernel(&queue)?;
        let mut touch =
            Program::build(queue.context(), "kernel void k(global int* p) {}")?.kernel("k")?;
        let mut buffer = queue.upload(&[1])?;
        fake.reset_calls();
        for _ in 0..10 {
            launch(&queue, &mut idle)?;
            queue.fill(&mut buffer, 0)?;
            // SAFETY: the fake driver runs no kernels.
            unsafe { queue.launch(&mut touch, 1, (&mut buffer,))? };
        }
        assert_eq!(fake.events_made(), events);
    }
    Ok(())
}

#[test]
fn a_queue_that_does_not_trace_is_refused_and_nothing_is_lost() -> Outcome {
    let fake = Fake::default();
    let builder = Queue::builder(&context_on(&fake)?).profiling(true);
    let (plain, tracing) = (
        builder.clone().build()?,
        builder.trace(9).profiling(false).build()?,
    );
    tracing.enqueue().marker()?;
    let error = Trace::take([&tracing, &plain]).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::InvalidInput);
    let marker = &parsed(&Trace::take([&tracing])?)["traceEvents"][1];
    assert_eq!([&marker["name"], &marker["ph"]], ["marker", "X"]);
    assert_eq!(
        parsed(&Trace::take([])?)["traceEvents"],
        Value::Array(vec![])
    );
    Ok(())
}

#[test]
fn names_stay_text() -> Outcome {
    const NAME: &str = "\"},{\\ \u{1b}\né</script>";
    let answer = Answer::Bytes(format!("{NAME}\0").into());
    let script = Script::devices([Device::gpu("\"GPU\\")]).answer(CL_KERNEL_FUNCTION_NAME, answer);
    let fake = Fake::new(script);
    let queue = Queue::builder(&context_on(&fake)?).trace(9).build()?;
    launch(&queue, &mut idle_kernel(&queue)?)?;
    let events = &parsed(&Trace::take([&queue])?)["traceEvents"];
    assert_eq!(events[0]["args"]["name"], "queue 1 on \"GPU\\");
    assert_eq!(events[1]["name"], NAME);
    Ok(())
}

#[test]
fn a_failed_command_is_a_mark_with_its_error() -> Outcome {
    let fake = Fake::default();
    let queue = Queue::builder(&context_on(&fake)?).trace(9).build()?;
    queue.enqueue().marker()?;
    fake.fail_next_command("clEnqueueNDRangeKernel", CL_OUT_OF_RESOURCES);
    launch(&queue, &mut idle_kernel(&queue)?)?;
    let file = parsed(&Trace::take([&queue])?);
    let named = |name| {
        file["traceEvents"]
            .as_array()
            .unwrap()
            .iter()
            .find(|event| event["name"] == name)
            .unwrap()
    };
    assert_eq!([&named("marker")["ph"], &named("idle")["ph"]], ["X", "i"]);
    assert!(
        named("idle")["args"]["error"]
            .to_string()
            .contains("CL_OUT_OF_RESOURCES")
    );
    Ok(())
}

#[test]
fn a_full_disk_is_an_error_and_the_trace_stays() -> Outcome {
    let fake = Fake::default();
    let queue = Queue::builder(&context_on(&fake)?).trace(9).build()?;
    queue.enqueue().marker()?;
    let trace = Trace::take([&queue])?;
    assert!(trace.write(&mut [0; 100][..]).is_err());
    let file = std::thread::spawn(move || parsed(&trace)).join().unwrap();
    assert_eq!(file["traceEvents"][1]["name"], "marker");
    Ok(())
}
