//! Drivers without a fault, and the command's own input and output.

use dyncl::raw::CL_DEVICE_IMAGE_SUPPORT;
use dyncl_model::Area;
use fake_driver::{Answer, Device, Execution, Misbehaviour, Script, Stage};
use test_harness::{Outcome, cases};

use crate::rig::{Driver, finish, report, text, without_compiler};

cases![
    every_area_is_exact_on_a_strict_driver,
    commands_that_wait_for_a_flush_are_exact,
    what_the_device_lacks_is_not_run_and_never_exact,
    a_mix_runs_as_many_operations_as_asked_and_lists_its_areas,
    bad_options_are_refused,
    no_device_is_an_error_with_its_reason,
    names_stay_text,
];

fn every_area_is_exact_on_a_strict_driver() -> Outcome {
    let driver = Driver::faulty(&[])?;
    let said = report(&mut driver.selftest("--operations 600"), 0);
    assert_eq!(said.with("not run"), ["launches"]);
    // The mix takes the place of the launches.
    assert_eq!(said.with("exact").len(), Area::ALL.len());
    assert_eq!(driver.0.violations(), [""; 0]);
    Ok(())
}

fn commands_that_wait_for_a_flush_are_exact() -> Outcome {
    for version in ["1.1", "1.2", "3.0"] {
        let lazy = Script::version(version).with(|script| script.execution = Execution::OnFlush);
        let driver = Driver::new(without_compiler(lazy))?;
        report(&mut driver.selftest("--mix all --operations 6000"), 0);
        assert_eq!(driver.0.violations(), [""; 0]);
    }
    Ok(())
}

fn what_the_device_lacks_is_not_run_and_never_exact() -> Outcome {
    let plain = Script::version("1.2").answer(CL_DEVICE_IMAGE_SUPPORT, Answer::value(0_u32));
    let driver = Driver::new(plain)?;
    let said = report(
        &mut driver.selftest("--areas images,svm,owned --operations 300"),
        0,
    );
    assert_eq!(
        (said.with("not run"), said.with("exact")),
        (vec!["images", "svm"], vec!["owned"])
    );
    assert!(text(&said.area("svm")["skip_reason"]).contains("needs OpenCL 2.0"));
    assert!(said.area("owned")["skipped"].as_u64() > Some(0));
    let alone = finish(&mut driver.selftest("--areas svm --operations 300"), 1);
    assert!(alone.stdout.contains("too little ran"), "{alone}");
    Ok(())
}

fn a_mix_runs_as_many_operations_as_asked_and_lists_its_areas() -> Outcome {
    let driver = Driver::faulty(&[])?;
    let arguments = "--mix buffers,fills,launches --operations 1234 --threads 3";
    assert_eq!(
        report(&mut driver.selftest(arguments), 0).area("mix")["ran"],
        1234
    );
    let [first, again, other] = [7, 7, 900].map(|seed| {
        finish(
            &mut driver.selftest(&format!("{arguments} --seed {seed}")),
            0,
        )
        .stdout
    });
    assert!(
        first.contains("  fills     exact") && first.contains("  launches  not run"),
        "{first}"
    );
    assert!(first == again && first != other, "{first}{again}{other}");
    Ok(())
}

fn bad_options_are_refused() -> Outcome {
    let driver = Driver::faulty(&[])?;
    let unknown = finish(&mut driver.selftest("--areas fills,fils"), 2);
    assert!(
        unknown.stderr.contains("`fils` is none of buffers, fills,"),
        "{unknown}"
    );
    for arguments in [
        "--threads 0",
        "--threads 65",
        "--operations 0",
        "--timeout 0",
        "--mix ,",
    ] {
        finish(&mut driver.selftest(arguments), 2);
    }
    assert_eq!(driver.0.loaded_by(0), [0; 0]);
    Ok(())
}

fn no_device_is_an_error_with_its_reason() -> Outcome {
    let crashing = Script::default().misbehave(Stage::Enumeration, Misbehaviour::Segfault);
    for (script, reason) in [(Script::new([]), "no OpenCL driver"), (crashing, "SIGSEGV")] {
        let finished = finish(&mut Driver::new(script)?.selftest(""), 1);
        assert!(
            finished.stdout.is_empty() && finished.stderr.contains(reason),
            "{finished}"
        );
    }
    Ok(())
}

fn names_stay_text() -> Outcome {
    let driver = Driver::new(without_compiler(Script::devices([Device::gpu(
        "Red\x1b[31m GPU",
    )])))?;
    let finished = finish(
        &mut driver.selftest("--areas buffers,launches --operations 50"),
        0,
    );
    assert!(
        finished.stdout.starts_with("Red\\u001b[31m GPU ("),
        "{finished}"
    );
    assert!(!finished.stdout.contains('\x1b'), "{finished}");
    Ok(())
}
