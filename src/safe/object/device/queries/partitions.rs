//! How a device can be split, and how it was.

use crate::safe::driver::Handle;
use crate::safe::info::info_funcs;
use crate::safe::object::device::partition::Schemes;
use crate::{AffinityDomains, Device, Partition, PartitionScheme};

info_funcs! {
    impl Device as QUERIES;

    /// The most sub-devices that one partition can make.
    pub fn partition_max_sub_devices -> u32 = CL_DEVICE_PARTITION_MAX_SUB_DEVICES, since 1.2;
    /// The ways in which the device can be split.
    pub fn partition_properties -> Vec<PartitionScheme> as Schemes = CL_DEVICE_PARTITION_PROPERTIES, since 1.2;
    /// The domains along which the device can be split.
    pub fn partition_affinity_domain -> AffinityDomains = CL_DEVICE_PARTITION_AFFINITY_DOMAIN, since 1.2;
    /// The partition that made this sub-device; `None` for a root device.
    pub fn partition_type -> Option<Partition> = CL_DEVICE_PARTITION_TYPE, since 1.2;
    /// The driver's count of references, for finding leaks; 1 for a root device.
    pub fn reference_count -> u32 = CL_DEVICE_REFERENCE_COUNT, since 1.2;
    fn parent_handle -> Handle = CL_DEVICE_PARENT_DEVICE, since 1.2;
    /// The ways in which the extension can split the device, as its constants.
    pub fn partition_types_ext -> Vec<u64> = CL_DEVICE_PARTITION_TYPES_EXT, with "cl_ext_device_fission";
    /// The domains along which the extension can split the device, as its constants.
    pub fn affinity_domains_ext -> Vec<u64> = CL_DEVICE_AFFINITY_DOMAINS_EXT, with "cl_ext_device_fission";
    /// The property list with which the extension made this sub-device.
    pub fn partition_style_ext -> Vec<u64> = CL_DEVICE_PARTITION_STYLE_EXT, with "cl_ext_device_fission";
    /// The extension's count of references.
    pub fn reference_count_ext -> u32 = CL_DEVICE_REFERENCE_COUNT_EXT, with "cl_ext_device_fission";
    fn parent_handle_ext -> Handle = CL_DEVICE_PARENT_DEVICE_EXT, with "cl_ext_device_fission";
}
