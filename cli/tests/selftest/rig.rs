//! A scripted driver, and what the self-test says of it.

use std::io;
use std::process::Command;

use dyncl::raw::CL_DEVICE_COMPILER_AVAILABLE;
use fake_driver::{Answer, Effect, Fault, Installation, Script};
use serde_json::Value;
use test_harness::{Finished, run};

/// The scripted driver runs no kernels, so an honest one says that it has no compiler.
pub fn without_compiler(script: Script) -> Script {
    script.answer(CL_DEVICE_COMPILER_AVAILABLE, Answer::value(0_u32))
}

pub struct Driver(pub Installation);

impl Driver {
    pub fn new(script: Script) -> io::Result<Self> {
        Installation::new([script]).map(Self)
    }

    pub fn faulty(faults: &[(&str, Effect)]) -> io::Result<Self> {
        let plant = |script: Script, &(function, effect): &(&str, Effect)| {
            script.fault(Fault::always(function, effect))
        };
        Self::new(
            faults
                .iter()
                .fold(without_compiler(Script::default()), plant),
        )
    }

    /// `arguments` have blanks between them.
    pub fn selftest(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_dyncl"));
        command.env_clear().envs(self.0.direct_env(0));
        command.arg("selftest").args(arguments.split_whitespace());
        command
    }
}

/// Runs the command, which must exit with `status`.
#[track_caller]
pub fn finish(command: &mut Command, status: i32) -> Finished {
    let finished = run(command).unwrap();
    assert_eq!(
        finished.status.and_then(|status| status.code()),
        Some(status),
        "{finished}"
    );
    finished
}

pub struct Report(pub Value);

#[track_caller]
pub fn report(command: &mut Command, status: i32) -> Report {
    let finished = finish(command.arg("--json"), status);
    assert_eq!(finished.stderr, "");
    let document: Value = finished.stdout.parse().unwrap();
    assert_eq!(document["exact"], status == 0);
    Report(document)
}

impl Report {
    pub fn area(&self, name: &str) -> &Value {
        self.areas().find(|area| area["name"] == name).unwrap()
    }

    /// The names of the areas with this verdict.
    pub fn with(&self, verdict: &str) -> Vec<&str> {
        let areas = self.areas().filter(|area| area["verdict"] == verdict);
        areas.map(|area| text(&area["name"])).collect()
    }

    fn areas(&self) -> impl Iterator<Item = &Value> {
        self.0["areas"].as_array().unwrap().iter()
    }
}

#[track_caller]
pub fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}
