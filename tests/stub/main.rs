//! `dyncl::raw`, on stub libraries and against the C headers. Only `real` uses installed drivers.
//! Cases that need a C compiler, the headers or a driver are ignored without.

mod child;
mod claims;
mod compiler;
mod extensions;
mod headers;
mod inventory;
#[cfg(target_os = "linux")]
mod loading;
#[cfg(target_os = "linux")]
mod real;
mod signatures;
mod tables;

use std::process::ExitCode;

use libtest_mimic::{Arguments, Completion, Trial};
use test_harness::{Case, Failure};

const CASES: &[&[Case]] = &[
    #[cfg(target_os = "linux")]
    real::CASES,
    extensions::CASES,
    headers::CASES,
    #[cfg(target_os = "linux")]
    loading::CASES,
    tables::CASES,
];

fn main() -> ExitCode {
    if child::serve() {
        return ExitCode::SUCCESS;
    }
    let trials = CASES.concat().into_iter().map(|case| {
        Trial::ignorable_test(
            case.path.trim_start_matches("raw::"),
            move || match (case.body)() {
                Ok(()) => Ok(Completion::Completed),
                Err(Failure::Skipped(reason)) => Ok(Completion::ignored_with(reason)),
                Err(Failure::Failed(message)) => Err(message.into()),
            },
        )
    });
    libtest_mimic::run(&Arguments::from_args(), trials.collect()).exit_code()
}
