//! A device's memory, atomics and pipes.

use crate::safe::info::info_funcs;
use crate::{AtomicCapabilities, CacheKind, Device, LocalMemoryKind, SvmCapabilities};

info_funcs! {
    impl Device as QUERIES;

    /// The size of global memory, in bytes.
    pub fn global_mem_size -> u64 = CL_DEVICE_GLOBAL_MEM_SIZE;
    /// The size of the largest buffer, in bytes.
    pub fn max_mem_alloc_size -> u64 = CL_DEVICE_MAX_MEM_ALLOC_SIZE;
    /// The width of the device's pointers: 32 or 64.
    pub fn address_bits -> u32 = CL_DEVICE_ADDRESS_BITS;
    /// Whether the device stores the least significant byte first.
    pub fn endian_little -> bool = CL_DEVICE_ENDIAN_LITTLE;
    /// Whether the device and the host use the same memory, as an integrated GPU does.
    pub fn host_unified_memory -> bool = CL_DEVICE_HOST_UNIFIED_MEMORY, since 1.1;
    /// Whether the memory corrects errors.
    pub fn error_correction_support -> bool = CL_DEVICE_ERROR_CORRECTION_SUPPORT;
    /// The alignment of buffers and of the start of sub-buffers, in bits.
    pub fn mem_base_addr_align -> u32 = CL_DEVICE_MEM_BASE_ADDR_ALIGN;
    /// The smallest alignment that suits every built-in type, in bytes.
    pub fn min_data_type_align_size -> u32 = CL_DEVICE_MIN_DATA_TYPE_ALIGN_SIZE;
    /// The kind of cache in front of global memory.
    pub fn global_mem_cache_type -> CacheKind = CL_DEVICE_GLOBAL_MEM_CACHE_TYPE;
    /// The size of the global memory cache, in bytes.
    pub fn global_mem_cache_size -> u64 = CL_DEVICE_GLOBAL_MEM_CACHE_SIZE;
    /// The size of a line of the global memory cache, in bytes.
    pub fn global_mem_cacheline_size -> u32 = CL_DEVICE_GLOBAL_MEM_CACHELINE_SIZE;
    /// Whether local memory is dedicated storage, or part of global memory.
    pub fn local_mem_type -> LocalMemoryKind = CL_DEVICE_LOCAL_MEM_TYPE;
    /// The size of a work-group's local memory, in bytes.
    pub fn local_mem_size -> u64 = CL_DEVICE_LOCAL_MEM_SIZE;
    /// The size of the largest `constant` buffer, in bytes.
    pub fn max_constant_buffer_size -> u64 = CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE;
    /// The most `constant` parameters of a kernel.
    pub fn max_constant_args -> u32 = CL_DEVICE_MAX_CONSTANT_ARGS;
    /// The size of the largest variable at program scope, in bytes.
    pub fn max_global_variable_size -> usize = CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE, since 2.0;
    /// How many bytes of variables at program scope the device handles well.
    pub fn global_variable_preferred_total_size -> usize = CL_DEVICE_GLOBAL_VARIABLE_PREFERRED_TOTAL_SIZE, since 2.0;
    /// Whether kernels can use pointers without an address space.
    pub fn generic_address_space_support -> bool = CL_DEVICE_GENERIC_ADDRESS_SPACE_SUPPORT, since 3.0;
    /// The kinds of shared virtual memory that the device offers.
    pub fn svm_capabilities -> SvmCapabilities = CL_DEVICE_SVM_CAPABILITIES, since 2.0;
    /// The capability bits of each type of unified SVM. The extension is experimental: the bits
    /// depend on its revision.
    pub fn svm_type_capabilities_khr -> Vec<u64> = CL_DEVICE_SVM_TYPE_CAPABILITIES_KHR, with "cl_khr_unified_svm";
    /// The orders and scopes of atomic operations.
    pub fn atomic_memory_capabilities -> AtomicCapabilities = CL_DEVICE_ATOMIC_MEMORY_CAPABILITIES, since 3.0;
    /// The orders and scopes of fences.
    pub fn atomic_fence_capabilities -> AtomicCapabilities = CL_DEVICE_ATOMIC_FENCE_CAPABILITIES, since 3.0;
    /// The best alignment of atomics in fine-grained SVM, in bytes; 0 for the type's size.
    pub fn preferred_platform_atomic_alignment -> u32 = CL_DEVICE_PREFERRED_PLATFORM_ATOMIC_ALIGNMENT, since 2.0;
    /// The best alignment of atomics in global memory, in bytes; 0 for the type's size.
    pub fn preferred_global_atomic_alignment -> u32 = CL_DEVICE_PREFERRED_GLOBAL_ATOMIC_ALIGNMENT, since 2.0;
    /// The best alignment of atomics in local memory, in bytes; 0 for the type's size.
    pub fn preferred_local_atomic_alignment -> u32 = CL_DEVICE_PREFERRED_LOCAL_ATOMIC_ALIGNMENT, since 2.0;
    /// Whether the device can use pipes.
    pub fn pipe_support -> bool = CL_DEVICE_PIPE_SUPPORT, since 3.0;
    /// The most pipe parameters of a kernel.
    pub fn max_pipe_args -> u32 = CL_DEVICE_MAX_PIPE_ARGS, since 2.0;
    /// The most reservations that a work-item can hold on a pipe.
    pub fn pipe_max_active_reservations -> u32 = CL_DEVICE_PIPE_MAX_ACTIVE_RESERVATIONS, since 2.0;
    /// The size of a pipe's largest packet, in bytes.
    pub fn pipe_max_packet_size -> u32 = CL_DEVICE_PIPE_MAX_PACKET_SIZE, since 2.0;
}
