//! Sub-devices, and who owns them.

use dyncl::raw::*;
use dyncl::{AffinityDomains, Context, Device, ErrorKind, Partition};
use fake_driver::{Answer, Device as Hardware, Kind, Platform, Script};

use crate::first_device;

#[test]
fn a_sub_device_keeps_its_ancestors_and_is_released_once() {
    let (fake, root) = first_device(Script::default());
    let by_counts = Partition::ByCounts(vec![6, 2]);
    let child = root.partition(&by_counts).unwrap().remove(0);
    assert_eq!(child.partition_type().unwrap(), Some(by_counts));
    let grandchild = child.partition(&Partition::Equally(3)).unwrap().remove(1);
    drop(child);
    assert_eq!(fake.live(Kind::Device), 2);
    assert_eq!(grandchild.max_compute_units().unwrap(), 3);
    assert_eq!(grandchild.parent().and_then(Device::parent), Some(&root));
    assert_eq!(
        (root.parent(), root.partition_type().unwrap()),
        (None, None)
    );
    drop(grandchild);
    fake.assert_clean();
}

#[test]
fn only_pocls_sub_devices_outlive_a_context() {
    for (name, kept) in [("Portable Computing Language", 2), ("Other", 0)] {
        let platform = Platform::new("OpenCL 3.0").with(|platform| platform.name = name.into());
        let (fake, root) = first_device(Script::new([platform]));
        for _ in 0..10 {
            let parts = root.partition(&Partition::Equally(4)).unwrap();
            drop((Context::new(&parts[0]).unwrap(), parts));
        }
        assert_eq!(fake.live(Kind::Device), kept);
    }
}

#[test]
fn impossible_partitions_never_reach_the_driver() {
    let (fake, root) = first_device(Script::default());
    for (partition, kind) in [
        (Partition::Equally(0), ErrorKind::InvalidInput),
        (Partition::Equally(9), ErrorKind::InvalidInput),
        (Partition::ByCounts(vec![]), ErrorKind::InvalidInput),
        (Partition::ByCounts(vec![1, 0, 1]), ErrorKind::InvalidInput),
        (
            Partition::ByCounts(vec![u32::MAX, 2]),
            ErrorKind::InvalidInput,
        ),
        (
            Partition::ByAffinityDomain(AffinityDomains::NUMA),
            ErrorKind::Unsupported,
        ),
    ] {
        assert_eq!(
            root.partition(&partition).unwrap_err().kind(),
            kind,
            "{partition:?}"
        );
    }
    assert_eq!(fake.calls("clCreateSubDevices"), 0);
}

#[test]
fn a_null_slot_on_an_indivisible_device_is_not_reached() {
    let whole = Hardware::gpu("G").with(|device| device.sub_devices = false);
    let (fake, root) = first_device(Script::new([Platform::new("OpenCL 3.0")
        .devices([whole])
        .null_slot("clCreateSubDevices")]));
    assert_eq!(root.partition_properties().unwrap(), []);
    assert_eq!(
        root.partition(&Partition::Equally(1)).unwrap_err().kind(),
        ErrorKind::Unsupported
    );
    fake.assert_clean();
}

#[test]
fn a_vendors_scheme_is_reported_but_refused() {
    let by_names = CL_DEVICE_PARTITION_BY_NAMES_INTEL;
    let script = Script::default()
        .answer(
            CL_DEVICE_PARTITION_TYPE,
            Answer::list(&[by_names, 1, -1, 0]),
        )
        .answer(CL_DEVICE_PARTITION_PROPERTIES, Answer::list(&[by_names]));
    let (_, device) = first_device(script);
    let partition = device.partition_type().unwrap().unwrap();
    assert_eq!(partition.scheme().as_raw(), by_names);
    assert_eq!(
        device.partition(&partition).unwrap_err().kind(),
        ErrorKind::Unsupported
    );
}

#[test]
fn a_root_device_is_never_retained() {
    for version in ["1.1", "3.0"] {
        let (fake, root) = first_device(Script::version(version));
        // SAFETY: the device is alive, and of this library.
        let wrapped = unsafe { Device::from_raw(&root.platform().library(), root.as_raw()) };
        assert_eq!(wrapped.unwrap(), root);
        assert_eq!(
            fake.calls("clRetainDevice") + fake.calls("clReleaseDevice"),
            0
        );
    }
}

#[test]
fn from_raw_takes_over_the_callers_reference() {
    let (fake, root) = first_device(Script::default());
    let library = root.platform().library();
    let original = root.partition(&Partition::Equally(4)).unwrap()[0]
        .partition(&Partition::Equally(2))
        .unwrap()
        .remove(0);
    // SAFETY: the device is alive, and of this library, and the reference is a new one.
    let wrapped = unsafe {
        library.as_raw().core().clRetainDevice.unwrap()(original.as_raw());
        Device::from_raw(&library, original.as_raw()).unwrap()
    };
    assert_eq!(wrapped.parent(), original.parent());
    drop(original);
    assert_eq!(wrapped.reference_count().unwrap(), 1);
    drop(wrapped);
    fake.assert_clean();
    // SAFETY: NULL is allowed.
    let null = unsafe { Device::from_raw(&library, std::ptr::null_mut()) };
    assert_eq!(null.unwrap_err().kind(), ErrorKind::InvalidInput);
}

#[test]
fn a_device_that_is_its_own_parent_is_an_error() {
    let (fake, root) = first_device(Script::default());
    let child = root.partition(&Partition::Equally(8)).unwrap().remove(0);
    let itself = Answer::value(child.as_raw().expose_provenance());
    fake.change(|script| drop(script.answers.insert(CL_DEVICE_PARENT_DEVICE, itself)));
    // SAFETY: the device is alive, and of this library.
    let wrapped = unsafe { Device::from_raw(&root.platform().library(), child.as_raw()) };
    assert_eq!(wrapped.unwrap_err().kind(), ErrorKind::BadAnswer);
    drop(child);
    fake.assert_clean();
}
