//! The attributes by which NVIDIA, AMD and Intel describe their GPUs.

use crate::safe::info::info_funcs;
use crate::safe::object::device::identifiers::AmdTopology;
use crate::{Device, IntelFeatures, PciAddress};

info_funcs! {
    impl Device as QUERIES;

    /// The major CUDA compute capability.
    pub fn compute_capability_major_nv -> u32 = CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV, with "cl_nv_device_attribute_query";
    /// The minor CUDA compute capability.
    pub fn compute_capability_minor_nv -> u32 = CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV, with "cl_nv_device_attribute_query";
    /// The number of 32-bit registers that a work-group can use.
    pub fn registers_per_block_nv -> u32 = CL_DEVICE_REGISTERS_PER_BLOCK_NV, with "cl_nv_device_attribute_query";
    /// The number of work-items in a warp.
    pub fn warp_size_nv -> u32 = CL_DEVICE_WARP_SIZE_NV, with "cl_nv_device_attribute_query";
    /// Whether the device can copy memory while it runs a kernel.
    pub fn gpu_overlap_nv -> bool = CL_DEVICE_GPU_OVERLAP_NV, with "cl_nv_device_attribute_query";
    /// Whether a watchdog ends kernels that run for long.
    pub fn kernel_exec_timeout_nv -> bool = CL_DEVICE_KERNEL_EXEC_TIMEOUT_NV, with "cl_nv_device_attribute_query";
    /// Whether the device uses the host's memory.
    pub fn integrated_memory_nv -> bool = CL_DEVICE_INTEGRATED_MEMORY_NV, with "cl_nv_device_attribute_query";
    /// The product's name. On AMD, [`Device::name`] returns the chip's name.
    pub fn board_name_amd -> String = CL_DEVICE_BOARD_NAME_AMD, with "cl_amd_device_attribute_query";
    /// The PCI device identifier.
    pub fn pcie_id_amd -> u32 = CL_DEVICE_PCIE_ID_AMD, with "cl_amd_device_attribute_query";
    /// Where the device sits on the PCI bus, if it does. The domain is reported as 0.
    pub fn topology_amd -> Option<PciAddress> as AmdTopology = CL_DEVICE_TOPOLOGY_AMD, with "cl_amd_device_attribute_query";
    /// The major version of the graphics architecture.
    pub fn gfxip_major_amd -> u32 = CL_DEVICE_GFXIP_MAJOR_AMD, with "cl_amd_device_attribute_query";
    /// The minor version of the graphics architecture.
    pub fn gfxip_minor_amd -> u32 = CL_DEVICE_GFXIP_MINOR_AMD, with "cl_amd_device_attribute_query";
    /// The global memory that is free now, in KiB: first the total, then the largest block.
    pub fn global_free_memory_amd -> Vec<usize> = CL_DEVICE_GLOBAL_FREE_MEMORY_AMD, with "cl_amd_device_attribute_query";
    /// The number of SIMD units in a compute unit.
    pub fn simd_per_compute_unit_amd -> u32 = CL_DEVICE_SIMD_PER_COMPUTE_UNIT_AMD, with "cl_amd_device_attribute_query";
    /// The number of lanes in a SIMD unit.
    pub fn simd_width_amd -> u32 = CL_DEVICE_SIMD_WIDTH_AMD, with "cl_amd_device_attribute_query";
    /// The number of operations in one instruction of a lane.
    pub fn simd_instruction_width_amd -> u32 = CL_DEVICE_SIMD_INSTRUCTION_WIDTH_AMD, with "cl_amd_device_attribute_query";
    /// The number of work-items in a wavefront.
    pub fn wavefront_width_amd -> u32 = CL_DEVICE_WAVEFRONT_WIDTH_AMD, with "cl_amd_device_attribute_query";
    /// The number of channels to global memory.
    pub fn global_mem_channels_amd -> u32 = CL_DEVICE_GLOBAL_MEM_CHANNELS_AMD, with "cl_amd_device_attribute_query";
    /// The size of a compute unit's local memory, in bytes.
    pub fn local_mem_size_per_compute_unit_amd -> u32 = CL_DEVICE_LOCAL_MEM_SIZE_PER_COMPUTE_UNIT_AMD, with "cl_amd_device_attribute_query";
    /// The number of banks of local memory.
    pub fn local_mem_banks_amd -> u32 = CL_DEVICE_LOCAL_MEM_BANKS_AMD, with "cl_amd_device_attribute_query";
    /// The time from the Unix epoch to the zero of events' times, in nanoseconds.
    pub fn profiling_timer_offset_amd -> u64 = CL_DEVICE_PROFILING_TIMER_OFFSET_AMD, with "cl_amd_device_attribute_query";
    /// The device identifier, which for a GPU is the one on the PCI bus.
    pub fn id_intel -> u32 = CL_DEVICE_ID_INTEL, with "cl_intel_device_attribute_query";
    /// The architecture's version. Its layout depends on the device; newer ones are greater.
    pub fn ip_version_intel -> u32 = CL_DEVICE_IP_VERSION_INTEL, with "cl_intel_device_attribute_query";
    /// The number of slices.
    pub fn num_slices_intel -> u32 = CL_DEVICE_NUM_SLICES_INTEL, with "cl_intel_device_attribute_query";
    /// The most sub-slices in a slice.
    pub fn num_sub_slices_per_slice_intel -> u32 = CL_DEVICE_NUM_SUB_SLICES_PER_SLICE_INTEL, with "cl_intel_device_attribute_query";
    /// The most execution units in a sub-slice.
    pub fn num_eus_per_sub_slice_intel -> u32 = CL_DEVICE_NUM_EUS_PER_SUB_SLICE_INTEL, with "cl_intel_device_attribute_query";
    /// The most threads that an execution unit holds at once.
    pub fn num_threads_per_eu_intel -> u32 = CL_DEVICE_NUM_THREADS_PER_EU_INTEL, with "cl_intel_device_attribute_query";
    /// The device's optional instructions.
    pub fn feature_capabilities_intel -> IntelFeatures = CL_DEVICE_FEATURE_CAPABILITIES_INTEL, with "cl_intel_device_attribute_query";
    /// The sizes of sub-group that a kernel can ask for.
    pub fn sub_group_sizes_intel -> Vec<usize> = CL_DEVICE_SUB_GROUP_SIZES_INTEL, with "cl_intel_required_subgroup_size";
}

impl Device {
    /// Where the device sits on the PCI bus, by Khronos's query, or else by NVIDIA's or AMD's.
    ///
    /// # Errors
    ///
    /// [`Unsupported`](crate::ErrorKind::Unsupported) if it has none of them.
    #[inline]
    #[doc(alias(
        "CL_DEVICE_PCI_BUS_ID_NV",
        "CL_DEVICE_PCI_SLOT_ID_NV",
        "CL_DEVICE_PCI_DOMAIN_ID_NV"
    ))]
    pub fn pci_address(&self) -> crate::Result<PciAddress> {
        let of_amd = || self.topology_amd().ok().flatten();
        (self.pci_bus_info_khr())
            .or_else(|error| self.pci_address_nv().or_else(of_amd).ok_or(error))
    }

    /// The registry lacks these three queries, and old drivers lack the last.
    #[inline]
    fn pci_address_nv(&self) -> Option<PciAddress> {
        const BUS_SLOT_AND_DOMAIN: [u32; 3] = [0x4008, 0x4009, 0x400A];
        if !self.extensions().contains("cl_nv_device_attribute_query") {
            return None;
        }
        let [bus, slot, domain] = BUS_SLOT_AND_DOMAIN.map(|query| {
            // SAFETY: each of them only writes a `cl_uint`.
            let answer = unsafe { self.raw_query(query) }.ok()?;
            Some(u32::from_ne_bytes(answer.try_into().ok()?))
        });
        Some(PciAddress {
            domain: domain.unwrap_or(0),
            bus: bus?,
            device: slot?,
            function: 0,
        })
    }
}
