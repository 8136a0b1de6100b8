//! What a report says.

use std::time::Duration;

use dyncl::probe::{Probe, Verdict};
use dyncl::raw::*;
use dyncl::{DeviceKind, ErrorKind, Selector};
use fake_driver::{Answer, Device, Effect, Fake, Fault, Misbehaviour, Platform, Script, Stage};
use test_harness::{Outcome, cases};

use crate::rig::*;

cases![
    facts_arrive_while_the_parent_loads_no_driver,
    devices_that_crash_hang_or_fail_do_not_spoil_the_others,
    wrong_result_is_a_failure,
    crash_is_placed_at_its_step,
    flood_of_output_changes_nothing,
    platform_that_hangs_holds_up_no_other,
    ranking_is_that_of_a_selector,
    a_layer_ranks_behind_the_native_driver,
    more_devices_than_children_are_all_tried,
    list_past_the_limit_is_refused,
    only_the_named_device_is_tried,
    no_library_no_driver_and_no_device_are_told_apart,
    bad_variable_is_an_error,
    names_stay_one_line_of_text,
];

fn facts_arrive_while_the_parent_loads_no_driver() -> Outcome {
    let pci = Answer::list(&[0_u32, 0x65, 0, 1]);
    let gpu = Device::gpu("One")
        .extension("cl_khr_device_uuid")
        .extension("cl_khr_pci_bus_info");
    let driver = install([with_devices([gpu.answer(CL_DEVICE_PCI_BUS_INFO_KHR, pci)])]);
    let report = Probe::new()
        .helper(helper(driver.direct_env(0)))
        .timeout(Duration::MAX)
        .run()?;

    assert_eq!(report.library, Some(driver.library(0)));
    assert_eq!(report.platforms[0].version, "OpenCL 3.0 Fake");
    let device = report.working()?[0];
    assert_eq!(
        (device.name.as_str(), device.memory, device.compute_units),
        ("One", 1 << 30, 8)
    );
    assert_eq!(device.pci_address.as_deref(), Some("0000:65:00.1"));
    assert!(device.kind.contains(DeviceKind::GPU) && device.uuid.is_some());
    assert_eq!(report.hazard(), None);

    let loaded_by = driver.loaded_by(0);
    assert!(loaded_by.len() == 1 && loaded_by[0] != std::process::id());
    assert_eq!(driver.violations(), [""; 0]);
    Ok(())
}

fn devices_that_crash_hang_or_fail_do_not_spoil_the_others() -> Outcome {
    let script = with_devices(["Hangs", "Crashes", "Fails", "Sound"].map(Device::gpu))
        .fault(at_launch_on("Hangs", Misbehaviour::Hang))
        .fault(at_launch_on("Crashes", Misbehaviour::Exit(0)))
        .with(|script| script.platforms[0].devices[2].context_error = Some(CL_OUT_OF_RESOURCES));
    let driver = install([script]);
    let report = Probe::new()
        .helper(helper(driver.direct_env(0)))
        .timeout(SHORT)
        .run()?;

    let found = sentences(&report);
    assert_eq!(
        found[0],
        r#"0:0 "Hangs" hung while running a kernel (no answer within 3s)"#
    );
    assert_eq!(
        found[1],
        r#"0:1 "Crashes" crashed while running a kernel (exit status: 0)"#
    );
    assert_has(&found[2], r#"0:2 "Fails" failed while making a context"#);
    assert_has(&found[2], "CL_OUT_OF_RESOURCES");
    assert_eq!(report.working()?, [&report.platforms[0].devices[3]]);
    let hazard = report.hazard().unwrap();
    assert!(hazard.contains("Hangs") && hazard.contains("Crashes") && !hazard.contains("Fails"));
    Ok(())
}

fn wrong_result_is_a_failure() -> Outcome {
    let error = probe(Script::default())?.working().unwrap_err();
    assert_has(
        error,
        "failed while running a kernel: the kernel gave a wrong result",
    );
    Ok(())
}

fn crash_is_placed_at_its_step() -> Outcome {
    for (function, step) in [
        ("clGetPlatformIDs", "listing platforms"),
        ("clGetDeviceIDs", "listing devices"),
        ("clCreateContext", "making a context"),
        ("clBuildProgram", "building a program"),
        ("clEnqueueReadBuffer", "running a kernel"),
        ("clReleaseContext", "releasing the context"),
    ] {
        let fault = Fault::always(function, Effect::Misbehave(Misbehaviour::Segfault));
        let report = probe(Script::default().passing_the_probe().fault(fault))?;
        let expected = format!("crashed while {step} (signal: 11 (SIGSEGV)");
        assert_has(report.working().unwrap_err(), &expected);
        assert_has(report.hazard().unwrap(), &expected);
    }
    Ok(())
}

fn flood_of_output_changes_nothing() -> Outcome {
    let stages = [Stage::Load, Stage::Enumeration, Stage::Launch].into_iter();
    let flood = |script: Script, stage| script.misbehave(stage, Misbehaviour::Flood(64 << 20));
    let flooded = probe(stages.fold(Script::default().passing_the_probe(), flood))?;
    assert_eq!(
        flooded.working()?,
        probe(Script::default().passing_the_probe())?.working()?
    );
    Ok(())
}

fn platform_that_hangs_holds_up_no_other() -> Outcome {
    test_harness::require_loader()?;
    let hanging = Script::default().misbehave(Stage::Enumeration, Misbehaviour::Hang);
    let drivers = install([hanging, with_devices([Device::gpu("Sound")])]);
    let mut child = helper(drivers.icd_env());
    // To sort the platforms, ocl-icd would itself list every driver's devices.
    child.env("OCL_ICD_PLATFORM_SORT", "none");
    let report = Probe::new().helper(child).timeout(SHORT).run()?;
    assert_eq!(report.working()?[0].name, "Sound");
    assert_has(report.hazard().unwrap(), "hung while listing devices");
    Ok(())
}

fn a_layer_ranks_behind_the_native_driver() -> Outcome {
    let platform = |name: &str, memory| {
        fake_driver::Platform::new("OpenCL 3.0")
            .with(|platform| platform.name = name.into())
            .devices([Device::gpu("GPU").with(|device| device.memory = memory)])
    };
    let platforms = [platform("OpenCLOn12", 2 << 30), platform("Vendor", 1 << 30)];
    let report = probe(fake_driver::Script::new(platforms).passing_the_probe())?;
    let positions: Vec<_> = report
        .working()?
        .iter()
        .map(|device| device.position)
        .collect();
    assert_eq!(positions, [(1, 0), (0, 0)]);
    Ok(())
}

fn ranking_is_that_of_a_selector() -> Outcome {
    let script = with_devices([
        Device::gpu("Simulator"),
        Device::cpu("Processor"),
        Device::integrated_gpu("Integrated"),
        Device::gpu("Small"),
        Device::gpu("Wide").with(|device| device.compute_units = 99),
        Device::gpu("Large").with(|device| device.memory = 1 << 32),
    ]);
    let report = probe(script.clone())?;
    let names: Vec<_> = report
        .working()?
        .iter()
        .map(|device| device.name.clone())
        .collect();
    assert_eq!(
        names,
        [
            "Large",
            "Wide",
            "Small",
            "Integrated",
            "Processor",
            "Simulator"
        ]
    );

    let fake = Fake::new(script);
    let library = fake_driver::library!(&fake)?;
    let selected = Selector::new().library(&library).devices()?;
    assert!(selected.iter().map(ToString::to_string).eq(names));
    Ok(())
}

fn numbered(count: usize) -> Script {
    with_devices((0..count).map(|index| Device::gpu(&index.to_string())))
}

fn more_devices_than_children_are_all_tried() -> Outcome {
    assert_eq!(probe(numbered(64))?.working()?.len(), 64);
    Ok(())
}

fn list_past_the_limit_is_refused() -> Outcome {
    assert_has(
        probe(numbered(65))?.working().unwrap_err(),
        "65 devices are over the probe's limit of 64",
    );
    Ok(())
}

fn only_the_named_device_is_tried() -> Outcome {
    let script = with_devices([Device::gpu("Best"), Device::cpu("Chosen")]);
    let driver = install([script.fault(at_launch_on("Best", Misbehaviour::Abort))]);
    for choice in ["cpu", " CHOSEN ", "0:1"] {
        let mut child = helper(driver.direct_env(0));
        child.env("DYNCL_DEVICE", choice);
        let report = Probe::new().helper(child).run()?;
        let [best, chosen] = &report.platforms[0].devices[..] else {
            panic!("{report:?}")
        };
        assert!(matches!(&best.verdict, Verdict::Skipped(why) if why.contains("DYNCL_DEVICE")));
        assert_eq!(report.working()?, [chosen]);
    }
    Ok(())
}

fn no_library_no_driver_and_no_device_are_told_apart() -> Outcome {
    let child = helper([("OPENCL_LIBRARY", "/nonexistent/libOpenCL.so".into())]);
    let error = Probe::new().helper(child).run().unwrap_err();
    assert_eq!(error.kind(), ErrorKind::NoLibrary);
    assert_has(error, "correct OPENCL_LIBRARY");

    let error = probe(Script::new([]))?.working().unwrap_err();
    assert_eq!(error.kind(), ErrorKind::NoPlatform);
    assert_has(error, "a container also needs its .icd file");

    let empty = Platform::new("OpenCL 3.0 Fake").devices([]);
    let error = probe(Script::new([empty]))?.working().unwrap_err();
    assert_eq!(error.kind(), ErrorKind::NoDevice);
    assert_has(error, "lists no device");
    Ok(())
}

fn bad_variable_is_an_error() -> Outcome {
    let child = helper([("DYNCL_DEVICE", "x".repeat(2000).into())]);
    let error = Probe::new().helper(child).run().unwrap_err();
    assert_eq!(error.kind(), ErrorKind::InvalidInput);
    assert_has(error, "DYNCL_DEVICE");
    Ok(())
}

fn names_stay_one_line_of_text() -> Outcome {
    let report = probe(with_devices([
        Device::gpu("a\tb\ndone\x1b[31m"),
        Device::gpu(&"x".repeat(9000)),
    ]))?;
    let working = report.working()?;
    assert_eq!(
        (working[0].name.as_str(), working[1].name.len()),
        ("a b done [31m", 4096)
    );
    Ok(())
}
