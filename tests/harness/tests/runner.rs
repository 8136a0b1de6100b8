//! The runner, judged by what it reports about cases that misbehave.

use std::process::{self, Command, ExitCode};
use std::{env, fs, thread};
use test_harness::{
    Implementation, Outcome, cases, driver, run, skip, version_cap, with_two_drivers,
};

/// Set for the run that is being judged.
const SUBJECT: &str = "RUNNER_TEST_SUBJECT";

fn main() -> ExitCode {
    test_harness::main(&[if env::var_os(SUBJECT).is_some() {
        subject::CASES
    } else {
        CASES
    }])
}

mod subject {
    use super::*;

    cases![
        errs,
        panics,
        aborts,
        hangs,
        shows_a_child_that_passed,
        passes,
        skips,
        is_diagnosed,
        expects_a_diagnostic,
        is_slow_but_gets_on
    ];

    fn errs() -> Outcome {
        Err("the error's text".into())
    }

    fn panics() -> Outcome {
        panic!("the panic's text")
    }

    fn aborts() -> Outcome {
        eprintln!("the last words");
        process::abort()
    }

    fn hangs() -> Outcome {
        loop {
            thread::park();
        }
    }

    fn shows_a_child_that_passed() -> Outcome {
        test_harness::Child::new().observe(|| Ok(()), |child| panic!("the judge's text: {child}"))
    }

    /// It takes longer than the limits of both a child and a case.
    fn is_slow_but_gets_on() -> Outcome {
        test_harness::in_fresh_process(|| {
            for _ in 0..60 {
                thread::sleep(std::time::Duration::from_millis(100));
                test_harness::progress();
            }
            Ok(())
        })
    }

    fn passes() -> Outcome {
        assert!(driver().is(Implementation::Oclgrind) && driver().release >= (21, 10));
        Ok(())
    }

    fn skips() -> Outcome {
        skip("the reason")
    }

    fn is_diagnosed() -> Outcome {
        eprintln!("Oclgrind - OpenCL runtime error detected");
        Ok(())
    }

    fn expects_a_diagnostic() -> Outcome {
        test_harness::allow_diagnostics();
        is_diagnosed()
    }
}

cases![
    each_ending_is_reported_and_later_cases_still_run,
    a_missing_driver_is_ignored_unless_required,
    the_cap_reaches_the_case @ 1.1 @ 1.2,
    a_driver_is_known_by_its_answers_under_any_name,
    a_second_driver_can_be_added,
];

fn subject(drivers: &str) -> std::io::Result<Command> {
    let mut command = Command::new(env::current_exe()?);
    command
        .env(SUBJECT, "1")
        .env("DYNCL_TEST_DRIVERS", drivers)
        .arg("--test-threads=1");
    Ok(command)
}

fn once() -> Outcome {
    if driver().is(Implementation::Oclgrind) {
        Ok(())
    } else {
        skip("once is enough")
    }
}

fn each_ending_is_reported_and_later_cases_still_run() -> Outcome {
    once()?;
    let record = tempfile::NamedTempFile::new()?;
    let report = run(subject("oclgrind@*")?
        .env("DYNCL_TEST_TIMEOUT", "5")
        .env("DYNCL_TEST_RECORD", record.path()))?;
    let record = fs::read_to_string(record.path())?;
    assert!(
        record.contains("::passes\tran\n") && record.contains("::skips\tskipped\tthe reason\n"),
        "{record}"
    );
    for expected in [
        "3 passed; 6 failed; 1 ignored",
        "---- oclgrind::subject::shows_a_child_that_passed ----",
        "the judge's text",
        "oclgrind::subject::passes",
        "the error's text",
        "the panic's text",
        "the last words",
        "the worker died",
        "timed out",
        "the reason",
        "Oclgrind reported a fault",
        "oclgrind ran on Oclgrind Simulator",
    ] {
        assert!(
            report.stdout.contains(expected),
            "no `{expected}` in {report}"
        );
    }
    assert!(!report.success());
    Ok(())
}

fn a_missing_driver_is_ignored_unless_required() -> Outcome {
    once()?;
    for (required, summary) in [
        ("0", "0 passed; 0 failed; 10 ignored"),
        ("1", "0 passed; 10 failed"),
    ] {
        let report = run(subject("absent")?
            .env("DYNCL_TEST_EXTRA_DRIVERS", "absent=libAbsentDriver.so")
            .env("DYNCL_TEST_REQUIRE", required))?;
        assert!(report.stdout.contains(summary), "{report}");
    }
    Ok(())
}

fn the_cap_reaches_the_case() -> Outcome {
    assert_eq!(env::var("DYNCL_MAX_VERSION").ok(), version_cap());
    Ok(())
}

fn a_driver_is_known_by_its_answers_under_any_name() -> Outcome {
    once()?;
    let misnamed = "pocl=/usr/lib/oclgrind/liboclgrind-rt-icd.so";
    let report = run(subject("pocl")?
        .env("DYNCL_TEST_EXTRA_DRIVERS", misnamed)
        .arg("passes"))?;
    assert!(report.stdout.contains("1 passed; 0 failed"), "{report}");
    Ok(())
}

fn a_second_driver_can_be_added() -> Outcome {
    with_two_drivers(|| {
        assert_eq!(fs::read_dir(env::var("OCL_ICD_VENDORS")?)?.count(), 2);
        Ok(())
    })
}
