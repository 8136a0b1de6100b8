//! Planted faults: the self-test must name the area, and the cure if there is one.

use dyncl::raw::CL_OUT_OF_RESOURCES;
use fake_driver::{Effect, Misbehaviour, Script};
use serde_json::json;
use test_harness::{Outcome, cases};

use crate::rig::{Driver, finish, report, text};

cases![
    garbage_fills_are_named_with_their_cure,
    a_fault_that_shows_in_several_areas_gets_one_setting,
    a_cure_keeps_the_workarounds_that_are_already_forced,
    a_crash_that_a_workaround_avoids_is_named_with_its_cure,
    two_faults_get_both_cures,
    a_fault_without_a_cure_is_shortened_and_can_be_repeated,
    a_crash_leaves_its_seed_and_its_operation,
    a_hang_ends_at_the_time_out_and_later_areas_still_run,
    a_failed_command_and_a_logged_error_are_failures,
    kernels_that_do_not_run_are_wrong,
];

const GARBAGE_FILLS: (&str, Effect) = ("clEnqueueFillBuffer", Effect::GarbleWithoutEvent);
const CRASHING_CALLBACKS: (&str, Effect) = (
    "clSetEventCallback",
    Effect::Misbehave(Misbehaviour::Segfault),
);

fn garbage_fills_are_named_with_their_cure() -> Outcome {
    let driver = Driver::faulty(&[GARBAGE_FILLS])?;
    let arguments = "--areas buffers,fills,maps --operations 600";
    let shown = finish(&mut driver.selftest(arguments), 1).stdout;
    for line in [
        "\nbuffers  exact  600 operations\n",
        "\nfills    wrong  mended by DYNCL_WORKAROUNDS=fill-with-event\n",
        "\nmaps     exact  ",
        "\nfills: wrong data in ",
        "\nSet DYNCL_WORKAROUNDS=fill-with-event ",
    ] {
        assert!(shown.contains(line), "{line:?} in {shown}");
    }
    let mut cured = driver.selftest(arguments);
    report(cured.env("DYNCL_WORKAROUNDS", "fill-with-event"), 0);
    Ok(())
}

fn a_fault_that_shows_in_several_areas_gets_one_setting() -> Outcome {
    let driver = Driver::faulty(&[GARBAGE_FILLS])?;
    let said = report(
        &mut driver.selftest("--areas fills,sub-buffers,svm,pools --operations 300"),
        1,
    );
    assert_eq!(said.with("wrong"), ["fills", "sub-buffers", "pools"]);
    for area in said.with("wrong") {
        assert_eq!(
            said.area(area)["failure"]["workarounds"],
            json!(["fill-with-event"])
        );
    }
    assert_eq!(said.0["setting"], "DYNCL_WORKAROUNDS=fill-with-event");
    Ok(())
}

fn a_cure_keeps_the_workarounds_that_are_already_forced() -> Outcome {
    let driver = Driver::faulty(&[GARBAGE_FILLS])?;
    let mut command = driver.selftest("--areas fills --operations 300");
    let said = report(command.env("DYNCL_WORKAROUNDS", "poll-events"), 1);
    assert_eq!(
        said.0["setting"],
        "DYNCL_WORKAROUNDS=poll-events,fill-with-event"
    );
    assert_eq!(said.0["device"]["workarounds"]["poll-events"], true);
    Ok(())
}

fn a_crash_that_a_workaround_avoids_is_named_with_its_cure() -> Outcome {
    let driver = Driver::faulty(&[CRASHING_CALLBACKS])?;
    let said = report(
        &mut driver.selftest("--areas callbacks --operations 100"),
        1,
    );
    assert_eq!(said.with("crashed"), ["callbacks"]);
    assert_eq!(said.0["setting"], "DYNCL_WORKAROUNDS=poll-events");
    Ok(())
}

fn two_faults_get_both_cures() -> Outcome {
    let driver = Driver::faulty(&[GARBAGE_FILLS, CRASHING_CALLBACKS])?;
    let said = report(
        &mut driver.selftest("--mix fills,callbacks --operations 200"),
        1,
    );
    assert_eq!(
        said.area("mix")["failure"]["workarounds"],
        json!(["fill-with-event", "poll-events"])
    );
    Ok(())
}

fn a_fault_without_a_cure_is_shortened_and_can_be_repeated() -> Outcome {
    let driver = Driver::faulty(&[("clEnqueueReadBufferRect", Effect::Garble)])?;
    let said = report(
        &mut driver.selftest("--areas rectangles,fills --seed 40 --operations 600"),
        1,
    );
    assert_eq!(
        (said.with("wrong"), said.with("exact")),
        (vec!["rectangles"], vec!["fills"])
    );
    let area = said.area("rectangles");
    assert_eq!(area["remark"], "no workaround mends it");
    assert!(said.0["setting"].is_null());
    let [operation] = &area["failure"]["operations"].as_array().unwrap()[..] else {
        panic!("{area:#}");
    };
    assert!(text(operation).contains("ReadRect"), "{operation}");

    let arguments = text(&area["failure"]["repeat"])
        .strip_prefix("dyncl selftest ")
        .unwrap();
    let again = report(&mut driver.selftest(arguments), 1);
    assert_eq!(
        again.area("mix")["failure"]["operations"],
        json!([operation])
    );
    Ok(())
}

fn a_crash_leaves_its_seed_and_its_operation() -> Outcome {
    let crash = Effect::Misbehave(Misbehaviour::Segfault);
    let driver = Driver::faulty(&[("clEnqueueMapImage", crash)])?;
    let said = report(
        &mut driver.selftest("--areas images,maps --seed 77 --operations 200"),
        1,
    );
    assert_eq!(
        (said.with("crashed"), said.with("exact")),
        (vec!["images"], vec!["maps"])
    );
    let failure = &said.area("images")["failure"];
    assert!(
        failure["seed"] == 77 && text(&failure["message"]).contains("SIGSEGV"),
        "{failure:#}"
    );
    let operations = failure["operations"].as_array().unwrap();
    assert!(
        operations.len() == 1 && text(&operations[0]).contains("MapImage"),
        "{failure:#}"
    );
    Ok(())
}

fn a_hang_ends_at_the_time_out_and_later_areas_still_run() -> Outcome {
    for hang in [Misbehaviour::Hang, Misbehaviour::FloodForever] {
        let driver = Driver::faulty(&[("clEnqueueSVMMemFill", Effect::Misbehave(hang))])?;
        let said = report(
            &mut driver.selftest("--areas svm,maps --seed 5 --timeout 3"),
            1,
        );
        assert_eq!(
            (said.with("hung"), said.with("exact")),
            (vec!["svm"], vec!["maps"])
        );
        assert_eq!(said.area("svm")["failure"]["seed"], 5);
        for child in driver.0.loaded_by(0) {
            assert!(!std::path::Path::new(&format!("/proc/{child}")).exists());
        }
    }
    Ok(())
}

fn a_failed_command_and_a_logged_error_are_failures() -> Outcome {
    for (effect, message) in [
        (
            Effect::FailCommand(CL_OUT_OF_RESOURCES),
            "a valid call failed",
        ),
        (Effect::Complain, "the driver logged: a scripted complaint"),
    ] {
        let driver = Driver::faulty(&[("clEnqueueWriteBufferRect", effect)])?;
        let said = report(
            &mut driver.selftest("--areas rectangles --operations 200"),
            1,
        );
        let failure = &said.area("rectangles")["failure"];
        assert!(text(&failure["message"]).contains(message), "{failure:#}");
    }
    Ok(())
}

fn kernels_that_do_not_run_are_wrong() -> Outcome {
    let driver = Driver::new(Script::default())?;
    let said = report(&mut driver.selftest("--areas launches --operations 200"), 1);
    let failure = &said.area("launches")["failure"];
    assert!(
        text(&failure["message"]).starts_with("wrong data"),
        "{failure:#}"
    );
    Ok(())
}
