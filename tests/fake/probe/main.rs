//! The isolated probe and the examples that fall back, on scripted drivers. This executable is the
//! child too.

#[cfg(target_os = "linux")]
mod example;
#[cfg(target_os = "linux")]
mod opening;
#[cfg(target_os = "linux")]
mod processes;
#[cfg(target_os = "linux")]
mod rig;
#[cfg(target_os = "linux")]
mod saxpy;
#[cfg(target_os = "linux")]
mod selecting;
mod service;
mod stored;
#[cfg(target_os = "linux")]
mod verdicts;

use std::process::ExitCode;

/// Makes this executable an app that forgot to call `serve`.
const FORGETFUL: &str = "PROBE_TEST_FORGETFUL";

fn main() -> ExitCode {
    if std::env::var_os(FORGETFUL).is_none() {
        dyncl::probe::serve();
    }
    #[cfg(target_os = "linux")]
    processes::probe_if_forgetful();
    test_harness::main_without_drivers(&[
        #[cfg(target_os = "linux")]
        example::CASES,
        #[cfg(target_os = "linux")]
        opening::CASES,
        selecting::CASES,
        #[cfg(target_os = "linux")]
        processes::CASES,
        #[cfg(target_os = "linux")]
        saxpy::CASES,
        #[cfg(target_os = "linux")]
        service::CASES,
        stored::CASES,
        #[cfg(target_os = "linux")]
        verdicts::CASES,
    ])
}
