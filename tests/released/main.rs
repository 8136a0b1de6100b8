//! Programs that were written against each release, on every real driver.

use test_harness::{Failure, Outcome, cases};

// They cannot be edited to please a later formatter or linter.
#[rustfmt::skip]
#[allow(warnings, clippy::all)]
mod v0_1;
#[rustfmt::skip]
#[allow(warnings, clippy::all)]
mod v0_2;

cases![a_program_of_0_1_still_works, a_program_of_0_2_still_works];

fn a_program_of_0_1_still_works() -> Outcome {
    v0_1::run().map_err(|error| Failure::Failed(error.to_string()))
}

fn a_program_of_0_2_still_works() -> Outcome {
    v0_2::run().map_err(|error| Failure::Failed(error.to_string()))
}

fn main() -> std::process::ExitCode {
    test_harness::main(&[CASES])
}
