//! How a device runs kernels.

use crate::safe::info::info_funcs;
use crate::{Device, ExecutionCapabilities, KernelClockScopes, TerminateCapabilities};

info_funcs! {
    impl Device as QUERIES;

    /// The number of compute units. A work-group runs on one.
    pub fn max_compute_units -> u32 = CL_DEVICE_MAX_COMPUTE_UNITS;
    /// The clock frequency, in MHz.
    pub fn max_clock_frequency -> u32 = CL_DEVICE_MAX_CLOCK_FREQUENCY;
    /// The most dimensions that a launch can have.
    pub fn max_work_item_dimensions -> u32 = CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS;
    /// The largest extent of a work-group in each dimension.
    pub fn max_work_item_sizes -> Vec<usize> = CL_DEVICE_MAX_WORK_ITEM_SIZES;
    /// The most work-items in a work-group. A kernel may allow fewer.
    pub fn max_work_group_size -> usize = CL_DEVICE_MAX_WORK_GROUP_SIZE;
    /// Work-groups run best when their size is a multiple of this.
    pub fn preferred_work_group_size_multiple -> usize = CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_MULTIPLE, since 3.0;
    /// Whether the global size may be other than a multiple of the work-group size.
    pub fn non_uniform_work_group_support -> bool = CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT, since 3.0;
    /// Whether kernels can reduce, scan and broadcast across a work-group.
    pub fn work_group_collective_functions_support -> bool = CL_DEVICE_WORK_GROUP_COLLECTIVE_FUNCTIONS_SUPPORT, since 3.0;
    /// The most sub-groups in a work-group; 0 if the device has none.
    pub fn max_num_sub_groups -> u32 = CL_DEVICE_MAX_NUM_SUB_GROUPS, since 2.1;
    /// Whether each sub-group makes progress whatever the others do.
    pub fn sub_group_independent_forward_progress -> bool = CL_DEVICE_SUB_GROUP_INDEPENDENT_FORWARD_PROGRESS, since 2.1;
    /// The most named barriers in a work-group.
    pub fn max_named_barrier_count_khr -> u32 = CL_DEVICE_MAX_NAMED_BARRIER_COUNT_KHR, with "cl_khr_subgroup_named_barrier";
    /// The most bytes that all of a kernel's arguments can take.
    pub fn max_parameter_size -> usize = CL_DEVICE_MAX_PARAMETER_SIZE;
    /// The size of the buffer behind a kernel's `printf`, in bytes.
    pub fn printf_buffer_size -> usize = CL_DEVICE_PRINTF_BUFFER_SIZE, since 1.2;
    /// The kinds of kernel that the device runs.
    pub fn execution_capabilities -> ExecutionCapabilities = CL_DEVICE_EXECUTION_CAPABILITIES;
    /// The resolution of the device's timer, in nanoseconds.
    pub fn profiling_timer_resolution -> usize = CL_DEVICE_PROFILING_TIMER_RESOLUTION;
    /// The clocks that kernels can read.
    pub fn kernel_clock_capabilities_khr -> KernelClockScopes = CL_DEVICE_KERNEL_CLOCK_CAPABILITIES_KHR, with "cl_khr_kernel_clock";
    /// What can be terminated while it runs.
    pub fn terminate_capability_khr -> TerminateCapabilities = CL_DEVICE_TERMINATE_CAPABILITY_KHR, with "cl_khr_terminate_context";
}
