//! Which version a platform or a device is taken to have.

use dyncl::raw::*;
use dyncl::{ErrorKind, Feature, Library, Version};
use fake_driver::{Answer, Device, Fake, Platform, Script};
use test_harness::{Child, Outcome};

use crate::first_device;

#[test]
fn unreadable_versions_are_1_0_and_unknown_ones_are_accepted() {
    for (text, version) in [
        ("acme-1.5.0-RC1", Version::V1_0),
        ("", Version::V1_0),
        ("OpenCL 2.0 ACME (1931.0)", Version::V2_0),
        ("OpenCL 4.10 X", Version::new(4, 10)),
    ] {
        let (_, device) = first_device(Script::new([Platform::new(text)]));
        let platform = device.platform();
        assert_eq!((platform.version(), device.version()), (version, version));
        assert_eq!(platform.version_string().unwrap(), text);
        assert_eq!(device.version_string().unwrap(), text);
    }
}

#[test]
fn platform_device_and_language_versions_stay_apart() {
    let old = Device::gpu("Old")
        .with(|device| device.version = Some("OpenCL 1.1".into()))
        .answer(CL_DEVICE_OPENCL_C_VERSION, Answer::text("OpenCL C 1.0"));
    let (_, device) = first_device(Script::new([Platform::new("OpenCL 1.2").devices([old])]));
    assert_eq!(
        (device.platform().version(), device.version()),
        (Version::V1_2, Version::V1_1)
    );
    assert_eq!(device.opencl_c_version().unwrap(), "OpenCL C 1.0");
    assert!(!device.supports(Feature::SubDevices));
}

#[test]
fn a_device_is_no_newer_than_its_platform() {
    let new = Device::gpu("New").with(|device| device.version = Some("OpenCL 3.0".into()));
    let (_, device) = first_device(Script::new([Platform::new("OpenCL 1.2").devices([new])]));
    assert_eq!(device.version(), Version::V1_2);
}

#[test]
fn the_variable_lowers_a_version_and_never_raises_it() -> Outcome {
    Child::new().env("DYNCL_MAX_VERSION", " 2.0 ").run(|| {
        let (_, device) = first_device(Script::version("3.0"));
        assert_eq!(
            (device.platform().version(), device.version()),
            (Version::V2_0, Version::V2_0)
        );
        assert_eq!(
            device.pipe_support().unwrap_err().kind(),
            ErrorKind::Unsupported
        );
        assert_eq!(
            first_device(Script::version("1.1")).1.version(),
            Version::V1_1
        );
        Ok(())
    })
}

#[test]
fn a_variable_that_is_no_version_is_an_error() -> Outcome {
    Child::new().env("DYNCL_MAX_VERSION", "latest").run(|| {
        // SAFETY: the fake driver gives each function under its own name, for good.
        let error = unsafe { Library::from_resolver(Fake::default().resolver()) }.unwrap_err();
        assert_eq!(
            error.to_string(),
            r#"DYNCL_MAX_VERSION: "latest" is not a version such as 1.2"#
        );
        Ok(())
    })
}
