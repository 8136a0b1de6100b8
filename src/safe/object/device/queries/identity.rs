//! What a device is.

use crate::safe::driver::Handle;
use crate::safe::info::{Words, info_funcs};
use crate::{Device, DeviceKind, NameVersion, PciAddress, Uuid, Version};

info_funcs! {
    impl Device as QUERIES;

    /// The device's name.
    pub fn name -> String = CL_DEVICE_NAME;
    /// Whether this is a GPU, a CPU or something else. Several bits may be set.
    pub fn kind -> DeviceKind = CL_DEVICE_TYPE;
    /// The vendor's name.
    pub fn vendor -> String = CL_DEVICE_VENDOR;
    /// The vendor's PCI identifier, or one that Khronos assigned.
    pub fn vendor_id -> u32 = CL_DEVICE_VENDOR_ID;
    /// The OpenCL version as the driver words it.
    pub fn version_string -> String = CL_DEVICE_VERSION;
    /// The OpenCL version as the driver reports it in numeric form. [`Device::version`] decides
    /// which functions this crate calls.
    pub fn numeric_version -> Version = CL_DEVICE_NUMERIC_VERSION, since 3.0, with "cl_khr_extended_versioning";
    /// The driver's own version, in the vendor's format.
    pub fn driver_version -> String = CL_DRIVER_VERSION;
    /// `FULL_PROFILE` or `EMBEDDED_PROFILE`.
    pub fn profile -> String = CL_DEVICE_PROFILE;
    /// The newest conformance suite that the device has passed.
    pub fn latest_conformance_version_passed -> String = CL_DEVICE_LATEST_CONFORMANCE_VERSION_PASSED, since 3.0;
    /// Whether the device can take commands now.
    pub fn available -> bool = CL_DEVICE_AVAILABLE;
    /// Identifies the device across processes, APIs and restarts.
    pub fn uuid -> Uuid = CL_DEVICE_UUID, since 3.1, with "cl_khr_device_uuid";
    /// Identifies the driver's build.
    pub fn driver_uuid -> Uuid = CL_DRIVER_UUID, since 3.1, with "cl_khr_device_uuid";
    /// Whether [`Device::luid`] and [`Device::node_mask`] mean anything.
    pub fn luid_valid -> bool = CL_DEVICE_LUID_VALID, since 3.1, with "cl_khr_device_uuid";
    /// The adapter's locally unique identifier on Windows.
    pub fn luid -> [u8; 8] = CL_DEVICE_LUID, since 3.1, with "cl_khr_device_uuid";
    /// The bit of this device among the adapter's nodes.
    pub fn node_mask -> u32 = CL_DEVICE_NODE_MASK, since 3.1, with "cl_khr_device_uuid";
    /// Where the device sits on the PCI bus.
    pub fn pci_bus_info_khr -> PciAddress = CL_DEVICE_PCI_BUS_INFO_KHR, with "cl_khr_pci_bus_info";
    fn platform_handle -> Handle = CL_DEVICE_PLATFORM;
    pub(in crate::safe::object::device) fn extension_names -> Vec<String> as Words = CL_DEVICE_EXTENSIONS;
    fn extensions_with_version -> Vec<NameVersion> = CL_DEVICE_EXTENSIONS_WITH_VERSION, since 3.0, with "cl_khr_extended_versioning";
}
