//! The list of cases that ran or were skipped, from which `scripts/ci/coverage` finds those that never ran.

use std::io::Write;
use std::{env, fs::File};

use crate::{Case, Failure, Outcome};

pub(crate) const VARIABLE: &str = "DYNCL_TEST_RECORD";

pub(crate) fn add(case: &Case, outcome: &Outcome) {
    let Some(path) = env::var_os(VARIABLE) else {
        return;
    };
    let package = env::var("CARGO_PKG_NAME").unwrap_or_default();
    let line = match outcome {
        Err(Failure::Skipped(reason)) => format!("{package}::{}\tskipped\t{reason}\n", case.path),
        _ => format!("{package}::{}\tran\n", case.path),
    };
    // One write for each line keeps the lines of several threads apart.
    let file = File::options().create(true).append(true).open(path);
    file.and_then(|mut file| file.write_all(line.as_bytes()))
        .expect("DYNCL_TEST_RECORD names a file that can be written");
}
