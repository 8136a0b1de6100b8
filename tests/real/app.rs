//! An app's own tests, as `docs/testing-apps.md` has them: side by side in one process, on the system's
//! drivers, and with no change to the environment.

use std::process::Command;

use dyncl::probe::{self, Probe};
use dyncl::testing::{self, FailingLibrary};
use dyncl::{Device, ErrorKind, Library, Program, Queue, Result, Selector, raw};

fn wanted() -> Selector {
    let is_known_bad = |device: &Device| !device.platform().to_string().contains("Portable");
    Selector::from_env_or("cpu")
        .unwrap()
        .filter(move |device| !is_known_bad(device))
}

fn double(queue: Queue) -> Result<Vec<u32>> {
    let source = "kernel void twice(global uint *x) { x[get_global_id(0)] *= 2; }";
    let mut kernel = Program::build(queue.context(), source)?.kernel("twice")?;
    let mut numbers = queue.upload(&[1_u32, 2])?;
    queue.map_mut(&mut numbers)?[1] = 3;
    // SAFETY: each work-item touches one element.
    unsafe { queue.launch(&mut kernel, 2, (&mut numbers,))? };
    queue.download(&numbers)
}

fn probe() -> Probe {
    let mut child = Command::new(std::env::current_exe().unwrap());
    child.args(["probe_child", "--"]);
    Probe::new()
        .helper(child)
        .timeout(std::time::Duration::from_secs(100))
}

#[test]
fn probe_child_returns_in_any_other_process() {
    probe::serve();
    assert!(std::env::var_os("DYNCL_PROBE_CHILD").is_none());
}

#[test]
fn the_device_serves() {
    assert_eq!(wanted().queue().and_then(double).unwrap(), [2, 6]);
}

#[test]
fn a_filter_forces_the_fallback() {
    let error = wanted().filter(|_| false).queue().unwrap_err();
    assert!(
        error.kind() == ErrorKind::NoDevice && error.to_string().contains("the app's filter"),
        "{error}"
    );
}

#[test]
fn each_command_fails_in_turn() {
    for commands in 0..=4 {
        let failing = FailingLibrary::new(
            &Library::load().unwrap(),
            commands,
            raw::CL_OUT_OF_RESOURCES,
        )
        .unwrap();
        let outcome = wanted()
            .library(&failing.library())
            .queue()
            .and_then(double);
        let expected = if commands < 4 {
            Err(ErrorKind::OutOfMemory)
        } else {
            Ok(vec![2, 6])
        };
        assert_eq!(outcome.map_err(|error| error.kind()), expected);
        assert_eq!(failing.has_failed(), commands < 4);
    }
}

#[test]
fn the_probe_takes_the_same_selector() {
    let failing =
        FailingLibrary::new(&Library::load().unwrap(), 0, raw::CL_OUT_OF_HOST_MEMORY).unwrap();
    let device = probe()
        .select(&wanted().library(&failing.library()))
        .unwrap();
    assert_eq!(device, wanted().devices().unwrap()[0]);
    let error = Queue::for_device(&device).and_then(double).unwrap_err();
    assert_eq!(error.code(), Some(raw::CL_OUT_OF_HOST_MEMORY));
}

#[test]
fn errors_can_be_made_and_success_is_no_failure() {
    let error = testing::error(ErrorKind::Build, "{no}");
    assert_eq!(
        (error.kind(), error.to_string()),
        (ErrorKind::Build, "{no}".into())
    );
    let refused = FailingLibrary::new(&Library::load().unwrap(), 0, raw::CL_SUCCESS);
    assert_eq!(refused.unwrap_err().kind(), ErrorKind::InvalidInput);
}
