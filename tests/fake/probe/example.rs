//! `optional_gpu` outlives whatever a driver does, at each stage.

use std::fs;
use std::thread;

use fake_driver::{Misbehaviour, Script, Stage};
use test_harness::{Outcome, cases, example, run};

use crate::rig::*;

cases![
    outlives_a_segfault,
    outlives_an_abort,
    outlives_an_exit,
    outlives_a_hang,
    outlives_a_flood,
    outlives_a_crash_behind_the_loader,
    uses_a_real_device_beside_one_that_crashes_and_says_so,
];

fn outlives(how: Misbehaviour, verdict: &str, detail: &str) -> Outcome {
    let at = |stage, step| -> Outcome {
        let driver = install([Script::default().misbehave(stage, how)]);
        let mut app = example("optional_gpu")?;
        let app = run(app
            .envs(driver.direct_env(0))
            .arg(SHORT.as_secs().to_string()))?;
        assert!(
            app.success() && app.stdout.lines().count() == 1 && app.stderr.is_empty(),
            "{app}"
        );
        assert_has(&app.stdout, "optional_gpu: ok on the CPU (");
        assert_has(&app.stdout, &format!("{verdict} while {step} ({detail}"));
        Ok(())
    };
    thread::scope(|scope| {
        let stages = [
            (Stage::Load, "loading the library"),
            (Stage::Enumeration, "listing devices"),
            (Stage::Launch, "running a kernel"),
        ];
        let runs = stages.map(|(stage, step)| scope.spawn(move || at(stage, step)));
        runs.into_iter().try_for_each(|run| run.join().unwrap())
    })
}

fn outlives_a_segfault() -> Outcome {
    outlives(Misbehaviour::Segfault, "crashed", "signal: 11")
}

fn outlives_an_abort() -> Outcome {
    outlives(Misbehaviour::Abort, "crashed", "signal: 6")
}

fn outlives_an_exit() -> Outcome {
    outlives(Misbehaviour::Exit(0), "crashed", "exit status: 0")
}

fn outlives_a_hang() -> Outcome {
    outlives(Misbehaviour::Hang, "hung", "no answer within 3s")
}

fn outlives_a_flood() -> Outcome {
    outlives(Misbehaviour::FloodForever, "hung", "no answer within 3s")
}

fn outlives_a_crash_behind_the_loader() -> Outcome {
    test_harness::require_loader()?;
    let crashing = Script::default().misbehave(Stage::Load, Misbehaviour::Segfault);
    let drivers = install([Script::default().passing_the_probe(), crashing]);
    let app = run(example("optional_gpu")?.envs(drivers.icd_env()))?;
    assert_has(
        app.last_line(),
        "ok on the CPU (no OpenCL device can be used: a driver crashed",
    );
    assert_has(app.last_line(), "opening any device would load it");
    Ok(())
}

fn uses_a_real_device_beside_one_that_crashes_and_says_so() -> Outcome {
    let drivers = install([Script::default().misbehave(Stage::Launch, Misbehaviour::Segfault)]);
    fs::copy(
        "/etc/OpenCL/vendors/pocl.icd",
        drivers.vendors().join("pocl.icd"),
    )
    .map_err(|error| test_harness::missing(format!("PoCL: {error}")))?;
    let app = run(example("optional_gpu")?.envs(drivers.icd_env()).arg("60"))?;
    assert!(
        app.success() && !app.stdout.contains("on the CPU ("),
        "{app}"
    );
    assert_has(&app.stderr, "also loads a faulty driver");
    Ok(())
}
