//! The isolated probe, through the example that apps copy.

use test_harness::{Outcome, cases, example, run};

cases![optional_gpu_runs_on_the_device_that_passed];

fn optional_gpu_runs_on_the_device_that_passed() -> Outcome {
    let app = run(example("optional_gpu")?.arg("60"))?;
    let expected = format!("optional_gpu: ok on {}", dyncl::Queue::auto()?.device());
    app.assert_ends_with(&expected);
    Ok(())
}
