//! What a device makes programs from.

use crate::safe::info::{Names, PointedTo, Words, info_funcs};
use crate::{Device, NameVersion, Version};

info_funcs! {
    impl Device as QUERIES;

    /// Whether the device can compile source.
    pub fn compiler_available -> bool = CL_DEVICE_COMPILER_AVAILABLE;
    /// Whether the device can link programs.
    pub fn linker_available -> bool = CL_DEVICE_LINKER_AVAILABLE, since 1.2;
    /// The newest OpenCL C that is fully backward compatible, as the driver words it.
    pub fn opencl_c_version -> String = CL_DEVICE_OPENCL_C_VERSION, since 1.1;
    /// The version of OpenCL C as a number, on drivers before 3.0.
    pub fn opencl_c_numeric_version_khr -> Version = CL_DEVICE_OPENCL_C_NUMERIC_VERSION_KHR, with "cl_khr_extended_versioning";
    /// Every version of OpenCL C that the compiler takes.
    pub fn opencl_c_all_versions -> Vec<NameVersion> = CL_DEVICE_OPENCL_C_ALL_VERSIONS, since 3.0;
    /// The optional features of OpenCL C, by the names of their macros.
    pub fn opencl_c_features -> Vec<NameVersion> = CL_DEVICE_OPENCL_C_FEATURES, since 3.0;
    /// The version of C++ for OpenCL that the compiler takes.
    pub fn cxx_for_opencl_numeric_version_ext -> Version = CL_DEVICE_CXX_FOR_OPENCL_NUMERIC_VERSION_EXT, with "cl_ext_cxx_for_opencl";
    /// The intermediate languages, such as `SPIR-V_1.2`.
    pub fn il_version -> Vec<String> as Words = CL_DEVICE_IL_VERSION, since 2.1, with "cl_khr_il_program";
    /// The intermediate languages, with their versions as numbers.
    pub fn ils_with_version -> Vec<NameVersion> = CL_DEVICE_ILS_WITH_VERSION, since 3.0, with "cl_khr_extended_versioning";
    /// The extended instruction sets that a SPIR-V module may import.
    pub fn spirv_extended_instruction_sets -> Vec<String> as PointedTo = CL_DEVICE_SPIRV_EXTENDED_INSTRUCTION_SETS, since 3.1, with "cl_khr_spirv_queries";
    /// The extensions that a SPIR-V module may use.
    pub fn spirv_extensions -> Vec<String> as PointedTo = CL_DEVICE_SPIRV_EXTENSIONS, since 3.1, with "cl_khr_spirv_queries";
    /// The capabilities that a SPIR-V module may declare, by their numbers in SPIR-V.
    pub fn spirv_capabilities -> Vec<u32> = CL_DEVICE_SPIRV_CAPABILITIES, since 3.1, with "cl_khr_spirv_queries";
    /// The versions of SPIR, the forerunner of SPIR-V.
    pub fn spir_versions -> Vec<String> as Words = CL_DEVICE_SPIR_VERSIONS, with "cl_khr_spir";
    /// The names of the kernels that are built into the device.
    pub fn built_in_kernels -> Vec<String> as Names = CL_DEVICE_BUILT_IN_KERNELS, since 1.2;
    /// The kernels that are built into the device, with their versions.
    pub fn built_in_kernels_with_version -> Vec<NameVersion> = CL_DEVICE_BUILT_IN_KERNELS_WITH_VERSION, since 3.0, with "cl_khr_extended_versioning";
}
