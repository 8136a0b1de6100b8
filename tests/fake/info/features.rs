//! A feature needs the symbol, the version and the device's capability.

use dyncl::ErrorKind;
use dyncl::Feature::{self, *};
use dyncl::raw::*;
use fake_driver::{Answer, Device, Platform, Script};

use crate::first_device;

fn complete() -> Device {
    Device::gpu("G")
        .extension("cl_khr_fp16")
        .with(|device| device.svm |= CL_DEVICE_SVM_FINE_GRAIN_SYSTEM)
}

fn at(version: &str, device: Device) -> Script {
    Script::new([Platform::new(format!("OpenCL {version}")).devices([device])])
}

fn lacking(script: Script) -> Vec<Feature> {
    let (fake, device) = first_device(script);
    let errors = Feature::ALL
        .iter()
        .filter_map(|&feature| Some((feature, device.require(feature).err()?)));
    let lacking = errors.map(|(feature, error)| {
        assert_eq!(error.kind(), ErrorKind::Unsupported);
        feature
    });
    let lacking = lacking.collect();
    fake.assert_clean();
    lacking
}

#[test]
fn each_feature_comes_with_its_version() {
    let mut absent = lacking(at("1.1", complete()));
    for (version, added) in [
        ("1.2", &[CompileAndLink, SubDevices][..]),
        (
            "2.0",
            &[SvmCoarse, SvmFine, SvmFineSystem, SvmAtomics, Pipes],
        ),
        ("2.1", &[Il, SubGroups, Timers]),
        ("2.2", &[SpecializationConstants]),
        ("3.0", &[]),
    ] {
        assert!(
            added.iter().all(|feature| absent.contains(feature)),
            "{version}"
        );
        absent.retain(|feature| !added.contains(feature));
        assert_eq!(lacking(at(version, complete())), absent, "{version}");
    }
    assert_eq!(absent, []);
}

#[test]
fn a_3_0_device_may_lack_each_capability() {
    let without = |change: fn(&mut Device)| lacking(at("3.0", complete().with(change)));
    assert_eq!(
        without(|device| device.svm = 0),
        [SvmCoarse, SvmFine, SvmFineSystem, SvmAtomics]
    );
    assert_eq!(
        without(|device| device.svm = CL_DEVICE_SVM_COARSE_GRAIN_BUFFER),
        [SvmFine, SvmFineSystem, SvmAtomics]
    );
    assert_eq!(without(|device| device.images = false), [Images]);
    assert_eq!(without(|device| device.pipes = false), [Pipes]);
    assert_eq!(
        without(|device| device.il = false),
        [Il, SpecializationConstants]
    );
    assert_eq!(without(|device| device.sub_groups = false), [SubGroups]);
    assert_eq!(without(|device| device.sub_devices = false), [SubDevices]);
    assert_eq!(
        without(|device| device.out_of_order = false),
        [OutOfOrderQueues]
    );
    assert_eq!(
        without(|device| device.extensions.clear()),
        [Fp16, Fp64, Int64Atomics]
    );
    let answering = |query, answer| lacking(at("3.0", complete()).answer(query, answer));
    assert_eq!(
        answering(CL_DEVICE_LINKER_AVAILABLE, Answer::value(0_u32)),
        [CompileAndLink]
    );
    assert_eq!(
        answering(CL_DEVICE_PIPE_SUPPORT, Answer::Refused(CL_INVALID_VALUE)),
        [Pipes]
    );
}

#[test]
fn a_missing_export_takes_away_only_its_own_feature() {
    for (function, feature) in [
        ("clCreateProgramWithIL", Il),
        (
            "clSetProgramSpecializationConstant",
            SpecializationConstants,
        ),
        ("clLinkProgram", CompileAndLink),
        ("clEnqueueSVMMap", SvmCoarse),
        ("clCreatePipe", Pipes),
        ("clGetKernelSubGroupInfo", SubGroups),
        ("clCreateSubDevices", SubDevices),
        ("clGetHostTimer", Timers),
    ] {
        assert_eq!(
            lacking(at("3.0", complete()).without_export(function)),
            [feature]
        );
    }
}

#[test]
fn khr_extensions_stand_in_for_a_version_or_an_export_unless_their_pointer_is_null() {
    for (feature, extension, function) in [
        (Il, "cl_khr_il_program", "clCreateProgramWithIL"),
        (SubGroups, "cl_khr_subgroups", "clGetKernelSubGroupInfo"),
    ] {
        let device = || complete().extension(extension);
        assert!(!lacking(at("2.0", device())).contains(&feature));
        assert!(!lacking(at("3.0", device()).without_export(function)).contains(&feature));
        let hollow = Platform::new("OpenCL 2.0")
            .devices([device()])
            .null_slot(&format!("{function}KHR"));
        assert!(lacking(Script::new([hollow])).contains(&feature));
    }
}

#[test]
fn errors_name_what_is_needed_and_what_was_found() {
    let refusal = |script, feature| {
        first_device(script)
            .1
            .require(feature)
            .unwrap_err()
            .to_string()
    };
    assert_eq!(
        refusal(at("1.2", complete()), SvmCoarse),
        r#"shared virtual memory needs OpenCL 2.0; "G" offers 1.2"#
    );
    assert_eq!(
        refusal(at("3.0", Device::gpu("G")), Fp16),
        r#"half precision needs cl_khr_fp16, which "G" lacks"#
    );
    assert_eq!(
        refusal(
            at("3.0", complete().with(|device| device.svm = 0)),
            SvmCoarse
        ),
        r#""G" does not offer shared virtual memory"#
    );
    assert_eq!(
        refusal(at("3.0", complete()).without_export("clCreatePipe"), Pipes),
        "pipe support: the OpenCL library does not export clCreatePipe"
    );
}

#[test]
fn timers_are_not_called_on_a_platform_without_a_resolution() {
    let hollow = Platform::new("OpenCL 3.0")
        .answer(CL_PLATFORM_HOST_TIMER_RESOLUTION, Answer::value(0_u64))
        .null_slot("clGetHostTimer")
        .null_slot("clGetDeviceAndHostTimer");
    let (fake, device) = first_device(Script::new([hollow]));
    assert_eq!(
        device.host_timer().unwrap_err().kind(),
        ErrorKind::Unsupported
    );
    assert_eq!(
        device.timestamps().unwrap_err().kind(),
        ErrorKind::Unsupported
    );
    fake.assert_clean();
}
