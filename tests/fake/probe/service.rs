//! `service` outlives a device that opens, and then fails its requests.

use dyncl::raw::CL_OUT_OF_RESOURCES;
use fake_driver::{Effect, Fault, Script};
use test_harness::{Outcome, cases, example, run};

use crate::rig::*;

cases![failed_requests_are_answered_from_the_cpu];

fn failed_requests_are_answered_from_the_cpu() -> Outcome {
    let fault = Fault::always("clEnqueueNDRangeKernel", Effect::Fail(CL_OUT_OF_RESOURCES));
    let driver = install([Script::default().fault(fault)]);
    let app = run(example("service")?.envs(driver.direct_env(0)).arg("4"))?;
    assert!(app.success(), "{app}");
    // Each client's first request is empty, and launches nothing.
    assert_has(app.last_line(), "service: ok on the CPU for 76 requests");
    assert_has(app.last_line(), "CL_OUT_OF_RESOURCES");
    assert_eq!(driver.violations(), [""; 0]);
    Ok(())
}
