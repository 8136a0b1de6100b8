//! Platforms and devices: their queries, features, partitions and timers.

use std::sync::Barrier;
use std::thread;

use dyncl::{Device, ErrorKind, Feature, Partition, Selector, Version};
use test_harness::{
    Implementation, Outcome, cases, driver, in_fresh_process, skip, version_cap, with_two_drivers,
};

cases![
    clover_is_not_chosen_for_a_gpu_that_rusticl_has_too,
    every_query_within_the_gate_is_answered @ 1.1 @ 1.2,
    features_are_those_that_the_driver_is_known_for @ 1.1 @ 1.2,
    sub_devices_share_out_the_compute_units,
    timers_advance_or_are_unsupported @ 1.1 @ 1.2,
    eight_threads_that_enumerate_first_see_the_same_devices @ 1.1,
    a_simulator_ranks_behind_a_real_device @ 1.1,
];

fn device() -> dyncl::Result<Device> {
    Ok(Selector::new().devices()?.remove(0))
}

fn every_query_within_the_gate_is_answered() -> Outcome {
    let device = device()?;
    let mut answered = 0;
    for info in [device.platform().queries(), device.queries()].concat() {
        match info.value {
            Ok(_) => answered += 1,
            Err(error) if error.kind() == ErrorKind::Unsupported => {}
            // A driver may advertise an extension, yet refuse queries that a later revision added.
            Err(error) if error.code().is_some() && is_of_extension(info.name) => {
                println!("{error}")
            }
            // PoCL and NVIDIA answer this bitfield with 32 bits.
            Err(error)
                if error.kind() == ErrorKind::BadAnswer
                    && info.name == "CL_DEVICE_DEVICE_ENQUEUE_CAPABILITIES"
                    && ["Portable", "NVIDIA"]
                        .iter()
                        .any(|name| device.platform().to_string().starts_with(name)) => {}
            Err(error) => return Err(error.into()),
        }
    }
    println!("{answered} queries answered");
    assert!(answered >= 66);
    assert_eq!(
        device.max_work_item_sizes()?.len(),
        device.max_work_item_dimensions()? as usize
    );
    assert!(device.version_string()?.starts_with("OpenCL "));
    if let Some(cap) = version_cap() {
        assert_eq!(device.version(), cap.parse()?);
    }
    if let Ok(extensions) = device.spirv_extensions() {
        assert!(
            extensions.iter().all(|name| name.starts_with("SPV_")),
            "{extensions:?}"
        );
    }
    if let Ok(count) = device.command_buffer_num_sync_devices_khr() {
        assert_eq!(
            device.command_buffer_sync_devices_khr()?.len(),
            count as usize
        );
    }
    if let Ok(uuid) = device.uuid() {
        assert!(
            uuid.to_string()
                .parse::<Selector>()?
                .devices()?
                .contains(&device)
        );
    }
    Ok(())
}

fn is_of_extension(query: &str) -> bool {
    ["_KHR", "_EXT", "_NV", "_AMD", "_INTEL"]
        .iter()
        .any(|suffix| query.ends_with(suffix))
}

/// Other cases are ignored where a feature is missing, so this one shows that it should be.
fn features_are_those_that_the_driver_is_known_for() -> Outcome {
    use Feature::{Il, Pipes, SubDevices, SvmAtomics, SvmCoarse, SvmFine};
    let device = device()?;
    let known: &[Feature] = match (driver().implementation, driver().release.0) {
        (Implementation::IntelCpu, 2026) => {
            &[SubDevices, SvmCoarse, SvmFine, SvmAtomics, Il, Pipes]
        }
        (Implementation::Pocl, 6 | 7) => &[SubDevices, SvmCoarse, SvmFine, SvmAtomics, Il],
        (Implementation::Pocl, 3) => &[SubDevices, SvmCoarse, SvmFine, SvmAtomics],
        (Implementation::IntelGpu, _) => &[SvmCoarse, Il],
        (Implementation::Nvidia, _) => &[SvmCoarse],
        (Implementation::Rusticl, 25) if device.kind()? == dyncl::DeviceKind::GPU => &[Il],
        (Implementation::Rusticl, 25 | 26) => &[SvmCoarse, SvmFine, Il],
        (Implementation::Rusticl, 22) | (Implementation::Oclgrind, _) => &[],
        _ => return skip("nothing is known of this driver"),
    };
    assert!(device.supports(Feature::Images));
    for feature in [SubDevices, SvmCoarse, SvmFine, SvmAtomics, Il, Pipes] {
        let since = match feature {
            Il => Version::V1_1,
            SubDevices => Version::V1_2,
            _ => Version::V2_0,
        };
        let expected = known.contains(&feature) && device.version() >= since;
        assert_eq!(device.supports(feature), expected, "{feature}");
    }
    Ok(())
}

fn clover_is_not_chosen_for_a_gpu_that_rusticl_has_too() -> Outcome {
    let gpus = Selector::new().kind(dyncl::DeviceKind::GPU).devices();
    let platforms = Vec::from_iter(gpus.iter().flatten().map(|gpu| gpu.platform().to_string()));
    if !["Clover", "rusticl"]
        .iter()
        .all(|name| platforms.iter().any(|own| own == name))
    {
        return skip("no GPU has both of Mesa's drivers");
    }
    assert_eq!(
        dyncl::Queue::auto()?.device().platform().to_string(),
        "rusticl"
    );
    Ok(())
}

fn sub_devices_share_out_the_compute_units() -> Outcome {
    let root = device()?;
    let parts = root.partition(&Partition::Equally(1));
    if !root.supports(Feature::SubDevices) {
        assert_eq!(parts.unwrap_err().kind(), ErrorKind::Unsupported);
        return skip("the device refuses to be split");
    }
    let parts = parts?;
    assert_eq!(parts.len(), root.max_compute_units()? as usize);
    assert_eq!(
        (parts[0].max_compute_units()?, parts[0].parent()),
        (1, Some(&root))
    );
    assert_eq!(parts[0].partition_type()?, Some(Partition::Equally(1)));
    assert_eq!(root.partition_type()?, None);
    // SAFETY: the device is alive, and of this library, and the reference is a new one.
    let wrapped = unsafe {
        dyncl::raw::clRetainDevice(parts[0].as_raw());
        Device::from_raw(&root.platform().library(), parts[0].as_raw())?
    };
    drop(parts);
    // On PoCL, the kept partition has a reference too.
    let kept = u32::from(driver().is(Implementation::Pocl));
    assert_eq!(
        (wrapped.reference_count()?, wrapped.parent()),
        (1 + kept, Some(&root))
    );

    let by_counts = Partition::ByCounts(vec![1]);
    assert_eq!(
        root.partition(&by_counts)?[0].partition_type()?,
        Some(by_counts)
    );
    Ok(())
}

fn timers_advance_or_are_unsupported() -> Outcome {
    let device = device()?;
    if !device.supports(Feature::Timers) {
        assert_eq!(
            device.host_timer().unwrap_err().kind(),
            ErrorKind::Unsupported
        );
        assert_eq!(
            device.timestamps().unwrap_err().kind(),
            ErrorKind::Unsupported
        );
        return Ok(());
    }
    let (first, between, last) = (
        device.timestamps()?,
        device.host_timer()?,
        device.timestamps()?,
    );
    assert!(!first.host.is_zero() && first.host <= between && between <= last.host);
    assert!(!first.device.is_zero() && first.device <= last.device);
    Ok(())
}

fn eight_threads_that_enumerate_first_see_the_same_devices() -> Outcome {
    in_fresh_process(|| {
        let start = Barrier::new(8);
        let list = || {
            start.wait();
            Selector::new().devices().unwrap()
        };
        let lists = thread::scope(|scope| {
            [(); 8]
                .map(|()| scope.spawn(list))
                .map(|thread| thread.join().unwrap())
        });
        assert!(lists.iter().all(|devices| *devices == lists[0]));
        Ok(())
    })
}

fn a_simulator_ranks_behind_a_real_device() -> Outcome {
    with_two_drivers(|| {
        let devices = Selector::new().devices()?;
        assert!(devices.len() >= 2);
        if devices
            .iter()
            .all(|device| device.platform().to_string() != "Oclgrind")
        {
            return skip("neither driver is a simulator");
        }
        assert_eq!(devices[devices.len() - 1].name()?, "Oclgrind Simulator");
        Ok(())
    })
}
