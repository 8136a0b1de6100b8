//! Choosing a device.

use dyncl::raw::*;
use dyncl::{DeviceKind, ErrorKind, Feature, Selector, Uuid, Version};
use fake_driver::{Answer, Device, Platform, Script};
use test_harness::{Child, Outcome};

use crate::select;

fn of_kind(name: &str, kind: cl_device_type) -> Device {
    Device::gpu(name).with(|device| device.kind = kind)
}

/// An old platform with a CPU, and a new one with two GPUs.
fn machine() -> Script {
    let big = Device::gpu("gfx90a:sramecc+")
        .with(|device| device.memory = 8 << 30)
        .extension("cl_amd_device_attribute_query")
        .answer(CL_DEVICE_BOARD_NAME_AMD, Answer::text("Instinct"));
    let small = Device::gpu("Small É")
        .extension("cl_khr_fp16")
        .extension("cl_khr_device_uuid")
        .answer(CL_DEVICE_UUID, Answer::Bytes(vec![0xab; 16]));
    Script::new([
        Platform::new("OpenCL 1.2").devices([Device::cpu("Host")]),
        Platform::new("OpenCL 3.0").devices([small, big]),
    ])
}

#[test]
fn devices_rank_by_class_then_memory_then_compute_units() {
    let tegra = Device::gpu("tegra")
        .with(|device| device.memory = 1 << 20)
        .extension("cl_nv_device_attribute_query")
        .answer(CL_DEVICE_INTEGRATED_MEMORY_NV, Answer::value(1_u32));
    let mut devices = vec![
        Device::gpu("large").with(|device| device.memory = 2 << 30),
        Device::gpu("wide").with(|device| device.compute_units = 99),
        of_kind("default", CL_DEVICE_TYPE_GPU | CL_DEVICE_TYPE_DEFAULT),
        Device::integrated_gpu("integrated").with(|device| device.memory = 64 << 30),
        tegra,
        of_kind("accelerator", CL_DEVICE_TYPE_ACCELERATOR),
        Device::cpu("cpu"),
        of_kind("custom", CL_DEVICE_TYPE_CUSTOM),
        of_kind("all at once", 0b1111).with(|device| device.memory = 2 << 30),
        of_kind("FPGA Emulation Device", CL_DEVICE_TYPE_ACCELERATOR),
    ];
    let expected: Vec<_> = devices.iter().map(|device| device.name.clone()).collect();
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..20 {
        random.shuffle(&mut devices);
        assert_eq!(
            select(Script::devices(devices.clone()), Selector::new()).unwrap(),
            expected
        );
    }
}

#[test]
fn layers_rank_behind_the_native_devices_of_their_kind() {
    let platform = |name: &str, devices: Vec<Device>| {
        let named = Platform::new("OpenCL 3.0").with(|platform| platform.name = name.into());
        named.devices(devices)
    };
    let sized = |device: Device, gib: u64| device.with(|device| device.memory = gib << 30);
    let mut platforms = [
        platform(
            "OpenCLOn12",
            vec![
                sized(Device::gpu("on Direct3D"), 64),
                sized(Device::cpu("WARP"), 64),
            ],
        ),
        platform("clvk", vec![sized(Device::gpu("on Vulkan"), 32)]),
        platform(
            "rusticl",
            vec![
                sized(Device::gpu("zink Vulkan 1.3(Radeon)"), 16),
                sized(Device::gpu("Radeon"), 2),
            ],
        ),
        platform(
            "Vendor",
            vec![
                Device::integrated_gpu("integrated"),
                Device::cpu("processor"),
            ],
        ),
    ];
    for _ in 0..platforms.len() {
        platforms.rotate_left(1);
        assert_eq!(
            select(Script::new(platforms.clone()), Selector::new()).unwrap(),
            [
                "Radeon",
                "integrated",
                "on Direct3D",
                "on Vulkan",
                "zink Vulkan 1.3(Radeon)",
                "processor",
                "WARP"
            ]
        );
    }
}

#[test]
fn each_requirement_narrows_the_list() {
    let any = Selector::new;
    for (selector, expected) in [
        (
            any().kind(DeviceKind::CPU | DeviceKind::ACCELERATOR),
            &["Host"][..],
        ),
        (any().feature(Feature::Fp16), &["Small É"]),
        (any().extension("cl_khr_fp16"), &["Small É"]),
        (
            any().min_version(Version::V3_0),
            &["gfx90a:sramecc+", "Small É"],
        ),
        (any().min_memory(8 << 30), &["gfx90a:sramecc+"]),
        (any().name("S").kind(DeviceKind::CPU), &["Host"]),
        (any().uuid(Uuid::from_bytes([0xab; 16])), &["Small É"]),
    ] {
        assert_eq!(select(machine(), selector).unwrap(), expected);
    }
}

#[test]
fn text_names_a_kind_a_position_a_uuid_or_part_of_a_name() {
    for (text, expected) in [
        (" ", &["gfx90a:sramecc+", "Small É", "Host"][..]),
        (" GPU\n", &["gfx90a:sramecc+", "Small É"]),
        ("cpu", &["Host"]),
        ("1:0", &["Small É"]),
        ("ABABABAB-abab-abab-abab-abababababab", &["Small É"]),
        ("GPU-abababab-abab-abab-abab-abababababab", &["Small É"]),
        ("ALL é", &["Small É"]),
        ("90a:sram", &["gfx90a:sramecc+"]),
        ("instinct", &["gfx90a:sramecc+"]),
    ] {
        assert_eq!(
            select(machine(), text.parse().unwrap()).unwrap(),
            expected,
            "{text:?}"
        );
    }
    assert_eq!(
        "x".repeat(1025).parse::<Selector>().unwrap_err().kind(),
        ErrorKind::InvalidInput
    );
}

#[test]
fn when_nothing_fits_each_device_has_its_reason() {
    let selector = Selector::new()
        .kind(DeviceKind::GPU)
        .min_memory(2 << 30)
        .feature(Feature::Fp16);
    let error = select(machine(), selector).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::NoDevice);
    assert_eq!(
        error.to_string(),
        "no OpenCL device fits: 0:0 \"Host\" is CPU, not GPU; \
         1:0 \"Small É\" has 1073741824 bytes of memory, not 2147483648; \
         1:1 \"gfx90a:sramecc+\" is ruled out: half precision needs cl_khr_fp16, which \"gfx90a:sramecc+\" lacks"
    );
}

#[test]
fn an_unavailable_device_is_passed_over() {
    let off = Device::gpu("Off").answer(CL_DEVICE_AVAILABLE, Answer::value(0_u32));
    assert_eq!(
        select(Script::devices([off, Device::cpu("On")]), Selector::new()).unwrap(),
        ["On"]
    );
}

#[test]
fn the_variable_is_read_only_on_request() -> Outcome {
    Child::new().env("DYNCL_DEVICE", " Cpu ").run(|| {
        assert_eq!(select(machine(), Selector::from_env()?)?, ["Host"]);
        assert_eq!(select(machine(), Selector::new())?.len(), 3);
        Ok(())
    })
}

#[test]
fn a_variable_that_matches_nothing_lists_what_exists() -> Outcome {
    Child::new().env("DYNCL_DEVICE", "7:0").run(|| {
        let message = select(machine(), Selector::from_env()?)
            .unwrap_err()
            .to_string();
        for part in [
            r#"DYNCL_DEVICE="7:0""#,
            r#"0:0 "Host""#,
            r#"1:0 "Small É""#,
            r#"1:1 "gfx90a"#,
        ] {
            assert!(message.contains(part), "{message}");
        }
        Ok(())
    })
}

#[test]
fn clover_ranks_last_among_gpus_and_an_apu_as_integrated() {
    let platform = |name: &str, devices: Vec<Device>| {
        let named = Platform::new("OpenCL 3.0").with(|platform| platform.name = name.into());
        named.devices(devices)
    };
    let gpu = |name, gib: u64| Device::gpu(name).with(|device| device.memory = gib << 30);
    let script = Script::new([
        platform("Clover", vec![gpu("old", 64)]),
        platform("Other", vec![Device::cpu("host")]),
        platform(
            "AMD Accelerated Parallel Processing",
            vec![gpu("gfx90c:xnack-", 32), gpu("gfx1030", 16)],
        ),
        platform("clvk", vec![gpu("layered", 8)]),
    ]);
    assert_eq!(
        select(script, Selector::new()).unwrap(),
        ["gfx1030", "gfx90c:xnack-", "layered", "old", "host"]
    );
}

#[test]
fn a_simulator_is_of_no_kind() {
    let script = || Script::devices([of_kind("Oclgrind Simulator", 0b1111)]);
    let error = select(script(), "gpu".parse().unwrap()).unwrap_err();
    assert!(error.to_string().contains("is a simulator"), "{error}");
    assert!(select(script(), "oclgrind".parse().unwrap()).is_ok());
}
