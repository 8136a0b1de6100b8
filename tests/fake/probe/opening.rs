//! Opening what a report names, also after the machine has changed.

use std::{env, fs};

use dyncl::probe::{Probe, Report};
use dyncl::raw::*;
use dyncl::{ErrorKind, Queue};
use fake_driver::{Answer, Device, Installation, Misbehaviour, Platform, Script, Stage};
use test_harness::{Child, Outcome, cases};

use crate::rig::*;

cases![
    twin_that_passed_is_the_one_opened,
    platform_that_crashed_is_not_asked_for_devices,
    stored_report_opens_its_device_on_an_unchanged_machine,
    stored_report_is_refused_after_any_change_of_identity,
    stored_report_yields_to_the_environment,
    device_that_did_not_pass_cannot_be_opened,
];

const REPORT: &str = "PROBE_TEST_REPORT";

/// Devices of one name, which differ only in their UUIDs.
fn twin(number: u8) -> Device {
    let uuid = Answer::list(&[number; 16]);
    Device::gpu("Twin")
        .extension("cl_khr_device_uuid")
        .answer(CL_DEVICE_UUID, uuid)
}

fn twin_that_passed_is_the_one_opened() -> Outcome {
    let broken = twin(1).with(|device| device.context_error = Some(CL_OUT_OF_RESOURCES));
    let driver = install([with_devices([broken, twin(2)])]);
    Child::new().envs(driver.direct_env(0)).run(|| {
        let report = Probe::new().run()?;
        let queue = Queue::for_device(&report.open(report.working()?[0])?)?;
        assert_eq!(queue.device().uuid()?.to_bytes(), [2; 16]);
        Ok(())
    })
}

fn platform_that_crashed_is_not_asked_for_devices() -> Outcome {
    test_harness::require_loader()?;
    let crashing = Script::default().misbehave(Stage::Enumeration, Misbehaviour::Segfault);
    let drivers = install([crashing, with_devices([Device::gpu("Sound")])]);
    let child = Child::new()
        .envs(drivers.icd_env())
        .env("OCL_ICD_PLATFORM_SORT", "none");
    child.run(|| {
        let report = Probe::new().run()?;
        assert_has(report.hazard().unwrap(), "also loads a faulty driver");
        assert_eq!(report.open(report.working()?[0])?.name()?, "Sound");
        Ok(())
    })
}

/// Probes two twins, puts `later` in their driver's place, and returns an app that has the report.
fn app_with_report(later: Script) -> dyncl::Result<(Child, Installation)> {
    let driver = install([twins()]);
    // The app runs the case from its start, and has its report already.
    if env::var_os(REPORT).is_some() {
        return Ok((Child::new(), driver));
    }
    let report = Probe::new().helper(helper(driver.direct_env(0))).run()?;
    let script = driver.library(0).with_extension("json");
    fs::write(script, serde_json::to_vec(&later).unwrap()).unwrap();
    let stored = serde_json::to_string(&report).unwrap();
    Ok((
        Child::new().envs(driver.direct_env(0)).env(REPORT, stored),
        driver,
    ))
}

fn twins() -> Script {
    with_devices([twin(1), twin(2)])
}

fn open_stored() -> dyncl::Result<dyncl::Device> {
    let report: Report = serde_json::from_str(&env::var(REPORT).unwrap()).unwrap();
    report.open(report.working()?[0])
}

fn refuses(reason: &str) -> Outcome {
    let error = open_stored().unwrap_err();
    assert_eq!(error.kind(), ErrorKind::NoDevice);
    assert_has(&error, reason);
    assert_has(&error, "probe again");
    Ok(())
}

fn stored_report_opens_its_device_on_an_unchanged_machine() -> Outcome {
    let less_free_memory = twins().with(|script| script.platforms[0].devices[0].memory -= 4096);
    let (app, _driver) = app_with_report(less_free_memory)?;
    app.run(|| {
        assert_eq!(open_stored()?.uuid()?.to_bytes(), [1; 16]);
        Ok(())
    })
}

fn stored_report_is_refused_after_any_change_of_identity() -> Outcome {
    let new_platform =
        |script: &mut Script| script.platforms.insert(0, Platform::new("OpenCL 1.2 New"));
    for (later, reason) in [
        (
            with_devices([twin(2), twin(1)]),
            "or its driver has changed",
        ),
        (
            twins().answer(CL_DRIVER_VERSION, Answer::Bytes(b"2.0\0".into())),
            "or its driver has changed",
        ),
        (with_devices([twin(2)]), "the devices of"),
        (with_devices([]), "the devices of"),
        (twins().with(new_platform), "the platforms have changed"),
        (Script::new([]), "the platforms have changed"),
    ] {
        let (app, _driver) = app_with_report(later)?;
        app.run(|| refuses(reason))?;
    }
    Ok(())
}

fn stored_report_yields_to_the_environment() -> Outcome {
    let (app, _driver) = app_with_report(twins())?;
    app.env("DYNCL_DEVICE", "0:1")
        .run(|| refuses("DYNCL_DEVICE"))?;

    let (app, _driver) = app_with_report(twins())?;
    let other = install([twins()]);
    app.envs(other.direct_env(0))
        .run(|| refuses("the library is another one"))?;

    let (app, _driver) = app_with_report(twins())?;
    app.env("DYNCL_DISABLE", "1").run(|| {
        assert_eq!(open_stored().unwrap_err().kind(), ErrorKind::Disabled);
        Ok(())
    })
}

fn device_that_did_not_pass_cannot_be_opened() -> Outcome {
    let failed = probe(Script::default())?;
    let error = failed.open(&failed.platforms[0].devices[0]).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::InvalidInput);
    assert_has(error, "wrong result");

    let other = probe(twins())?;
    assert_has(
        failed.open(other.working()?[0]).unwrap_err(),
        "not a device of this report",
    );
    Ok(())
}
