//! What the cases share.

use std::ffi::OsString;
use std::process::Command;
use std::time::Duration;

use dyncl::probe::{Probe, Report};
use fake_driver::{Device, Effect, Fault, Installation, Misbehaviour, Script};

/// Long enough for a sound child on a busy machine, and short enough to sit out.
pub const SHORT: Duration = Duration::from_secs(3);

pub fn with_devices(devices: impl IntoIterator<Item = Device>) -> Script {
    Script::devices(devices).passing_the_probe()
}

pub fn at_launch_on(device: &str, how: Misbehaviour) -> Fault {
    Fault::always("clEnqueueNDRangeKernel", Effect::Misbehave(how)).on_device(device)
}

pub fn install(scripts: impl IntoIterator<Item = Script>) -> Installation {
    Installation::new(scripts).unwrap()
}

/// This executable, with only these variables.
pub fn helper(env: impl IntoIterator<Item = (&'static str, OsString)>) -> Command {
    let mut command = Command::new(std::env::current_exe().unwrap());
    command.env_clear().envs(env);
    command
}

/// Probes one driver that is opened without a loader.
pub fn probe(script: Script) -> dyncl::Result<Report> {
    Probe::new()
        .helper(helper(install([script]).direct_env(0)))
        .run()
}

/// Each device with its verdict.
pub fn sentences(report: &Report) -> Vec<String> {
    let devices = report
        .platforms
        .iter()
        .flat_map(|platform| &platform.devices);
    devices
        .map(|device| format!("{device} {}", device.verdict))
        .collect()
}

#[track_caller]
pub fn assert_has(text: impl ToString, part: &str) {
    let text = text.to_string();
    assert!(text.contains(part), "no {part:?} in {text:?}");
}
