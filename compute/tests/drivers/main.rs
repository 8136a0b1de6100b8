//! Cases that run on every real driver; `test_harness` describes how. Most run on the host as well.

mod checks;
mod differential;
mod examples;
mod fixture;
mod hostile;
mod language;
mod launches;
mod libraries;
mod natural;
mod reductions;

fn main() -> std::process::ExitCode {
    test_harness::main(&[
        launches::CASES,
        libraries::CASES,
        language::CASES,
        natural::CASES,
        checks::CASES,
        reductions::CASES,
        examples::CASES,
        hostile::CASES,
        differential::CASES,
    ])
}
