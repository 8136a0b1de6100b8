//! One selector for queues and the probe, and a library that the process already has.

use dyncl::probe::Probe;
use dyncl::{ErrorKind, Selector};
use fake_driver::{Device, Misbehaviour};
use test_harness::{Child, Outcome, cases};

use crate::rig::*;

cases![
    selector_passes_over_crashing_and_avoided_devices,
    variable_overrides_the_default_kind,
    share_is_taken_from_the_devices_that_passed,
    no_driver_is_loaded_without_a_device_of_the_kind,
    helper_probes_the_library_of_the_host,
];

fn wanted() -> dyncl::Result<Selector> {
    Ok(Selector::from_env_or("gpu")?.filter(|device| device.to_string() != "Avoided"))
}

fn selector_passes_over_crashing_and_avoided_devices() -> Outcome {
    let script = with_devices(["Crashing", "Avoided", "Sound"].map(Device::gpu));
    let driver = install([script.fault(at_launch_on("Crashing", Misbehaviour::Segfault))]);
    Child::new().envs(driver.direct_env(0)).run(|| {
        assert_eq!(Probe::new().select(&wanted()?)?.to_string(), "Sound");
        let error = Probe::new().select(&wanted()?.name("avoided")).unwrap_err();
        assert_has(error, "ruled out by the app's filter");
        Ok(())
    })
}

fn variable_overrides_the_default_kind() -> Outcome {
    let driver = install([with_devices([Device::gpu("Card"), Device::cpu("Core")])]);
    Child::new()
        .envs(driver.direct_env(0))
        .env("DYNCL_DEVICE", "cpu")
        .run(|| {
            assert_eq!(Probe::new().select(&wanted()?)?.to_string(), "Core");
            assert_eq!(wanted()?.queue()?.device().to_string(), "Core");
            assert_eq!(Probe::new().select(&Selector::new())?.to_string(), "Card");
            Ok(())
        })
}

fn share_is_taken_from_the_devices_that_passed() -> Outcome {
    let script = with_devices(["First", "Crashing", "Second"].map(Device::gpu));
    let driver = install([script.fault(at_launch_on("Crashing", Misbehaviour::Segfault))]);
    Child::new()
        .envs(driver.direct_env(0))
        .env("OMPI_COMM_WORLD_LOCAL_RANK", "1")
        .run(|| {
            let report = Probe::new().run()?;
            assert_eq!(report.select(&wanted()?)?.to_string(), "Second");
            assert_eq!(report.select(&wanted()?.share(2, 3))?.to_string(), "First");
            Ok(())
        })
}

fn no_driver_is_loaded_without_a_device_of_the_kind() -> Outcome {
    let driver = install([with_devices([Device::cpu("Core")])]);
    Child::new().envs(driver.direct_env(0)).run(|| {
        let error = Probe::new().select(&wanted()?).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::NoDevice);
        assert_has(error, "is CPU, not GPU");
        let library = std::env::var("OPENCL_LIBRARY")?;
        assert!(!std::fs::read_to_string("/proc/self/maps")?.contains(&library));
        Ok(())
    })
}

fn helper_probes_the_library_of_the_host() -> Outcome {
    let driver = install([with_devices([Device::gpu("Linked")])]);
    Child::new().env("LD_PRELOAD", driver.library(0)).run(|| {
        let report = Probe::new().helper(helper([])).run()?;
        assert_eq!(report.open(report.working()?[0])?.to_string(), "Linked");
        Ok(())
    })
}
