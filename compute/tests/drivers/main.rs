//! Cases that run on every real driver; `test_harness` describes how. Most run on the host as well.

mod algorithms;
mod checks;
mod differential;
mod examples;
mod faster_side;
mod fixture;
mod groups;
mod hostile;
mod indices;
mod language;
mod launches;
mod libraries;
mod natural;
mod reductions;
mod writes;

fn main() -> std::process::ExitCode {
    test_harness::keep_freed_memory();
    test_harness::main(&[
        launches::CASES,
        libraries::CASES,
        language::CASES,
        natural::CASES,
        checks::CASES,
        reductions::CASES,
        indices::CASES,
        writes::CASES,
        groups::CASES,
        algorithms::CASES,
        faster_side::CASES,
        examples::CASES,
        hostile::CASES,
        differential::CASES,
    ])
}
