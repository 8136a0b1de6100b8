//! The bitfields and constants in devices' answers.

use crate::safe::info::{flags, open_enum};

flags! {
    /// The properties that a device's queues support, or that a queue has.
    #[doc(alias = "cl_command_queue_properties")]
    pub struct QueueProperties {
        /// Commands that do not depend on each other may run in any order.
        OUT_OF_ORDER = CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
        /// Events record profiling times.
        PROFILING = CL_QUEUE_PROFILING_ENABLE;
        /// Kernels, not the host, enqueue the commands.
        ON_DEVICE = CL_QUEUE_ON_DEVICE;
        /// The default on-device queue.
        ON_DEVICE_DEFAULT = CL_QUEUE_ON_DEVICE_DEFAULT;
    }
}

flags! {
    /// What a device is. A simulator may claim several kinds.
    #[doc(alias = "cl_device_type")]
    pub struct DeviceKind {
        /// The platform's default device.
        DEFAULT = CL_DEVICE_TYPE_DEFAULT;
        /// The host's processor.
        CPU = CL_DEVICE_TYPE_CPU;
        /// A graphics processor.
        GPU = CL_DEVICE_TYPE_GPU;
        /// A dedicated processor, such as an FPGA or a DSP.
        ACCELERATOR = CL_DEVICE_TYPE_ACCELERATOR;
        /// A device that may run only its built-in kernels.
        CUSTOM = CL_DEVICE_TYPE_CUSTOM;
    }
}

flags! {
    /// How a floating-point type behaves.
    #[doc(alias = "cl_device_fp_config")]
    pub struct FpConfig {
        /// Subnormal numbers are kept.
        DENORM = CL_FP_DENORM;
        /// There are infinities and quiet NaNs.
        INF_NAN = CL_FP_INF_NAN;
        /// Results can round to the nearest even number.
        ROUND_TO_NEAREST = CL_FP_ROUND_TO_NEAREST;
        /// Results can round towards zero.
        ROUND_TO_ZERO = CL_FP_ROUND_TO_ZERO;
        /// Results can round towards either infinity.
        ROUND_TO_INF = CL_FP_ROUND_TO_INF;
        /// Multiply-add is fused as in IEEE 754.
        FMA = CL_FP_FMA;
        /// Basic arithmetic is done in software.
        SOFT_FLOAT = CL_FP_SOFT_FLOAT;
        /// Division and square roots can be rounded as in IEEE 754.
        CORRECTLY_ROUNDED_DIVIDE_SQRT = CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT;
    }
}

flags! {
    /// The atomic operations on a floating-point type.
    #[doc(alias = "cl_device_fp_atomic_capabilities_ext")]
    pub struct FpAtomics {
        /// Load, store and exchange in global memory.
        GLOBAL_LOAD_STORE = CL_DEVICE_GLOBAL_FP_ATOMIC_LOAD_STORE_EXT;
        /// Addition and subtraction in global memory.
        GLOBAL_ADD = CL_DEVICE_GLOBAL_FP_ATOMIC_ADD_EXT;
        /// Minimum and maximum in global memory.
        GLOBAL_MIN_MAX = CL_DEVICE_GLOBAL_FP_ATOMIC_MIN_MAX_EXT;
        /// Load, store and exchange in local memory.
        LOCAL_LOAD_STORE = CL_DEVICE_LOCAL_FP_ATOMIC_LOAD_STORE_EXT;
        /// Addition and subtraction in local memory.
        LOCAL_ADD = CL_DEVICE_LOCAL_FP_ATOMIC_ADD_EXT;
        /// Minimum and maximum in local memory.
        LOCAL_MIN_MAX = CL_DEVICE_LOCAL_FP_ATOMIC_MIN_MAX_EXT;
    }
}

flags! {
    /// The kinds of kernel that a device runs.
    #[doc(alias = "cl_device_exec_capabilities")]
    pub struct ExecutionCapabilities {
        /// Kernels of programs.
        KERNEL = CL_EXEC_KERNEL;
        /// Functions of the host.
        NATIVE_KERNEL = CL_EXEC_NATIVE_KERNEL;
    }
}

flags! {
    /// The kinds of shared virtual memory.
    #[doc(alias = "cl_device_svm_capabilities")]
    pub struct SvmCapabilities {
        /// Allocations that the host must map before accessing them.
        COARSE_GRAIN_BUFFER = CL_DEVICE_SVM_COARSE_GRAIN_BUFFER;
        /// Allocations that the host accesses without mapping.
        FINE_GRAIN_BUFFER = CL_DEVICE_SVM_FINE_GRAIN_BUFFER;
        /// All of the host's memory.
        FINE_GRAIN_SYSTEM = CL_DEVICE_SVM_FINE_GRAIN_SYSTEM;
        /// Atomics that the host and the device use concurrently.
        ATOMICS = CL_DEVICE_SVM_ATOMICS;
    }
}

flags! {
    /// The memory orders and scopes of atomics or fences.
    #[doc(alias = "cl_device_atomic_capabilities")]
    pub struct AtomicCapabilities {
        /// The relaxed order.
        ORDER_RELAXED = CL_DEVICE_ATOMIC_ORDER_RELAXED;
        /// The acquire and release orders.
        ORDER_ACQ_REL = CL_DEVICE_ATOMIC_ORDER_ACQ_REL;
        /// The sequentially consistent order.
        ORDER_SEQ_CST = CL_DEVICE_ATOMIC_ORDER_SEQ_CST;
        /// Within a work-item.
        SCOPE_WORK_ITEM = CL_DEVICE_ATOMIC_SCOPE_WORK_ITEM;
        /// Across a work-group.
        SCOPE_WORK_GROUP = CL_DEVICE_ATOMIC_SCOPE_WORK_GROUP;
        /// Across the device.
        SCOPE_DEVICE = CL_DEVICE_ATOMIC_SCOPE_DEVICE;
        /// Across the host and all devices that share the memory.
        SCOPE_ALL_DEVICES = CL_DEVICE_ATOMIC_SCOPE_ALL_DEVICES;
    }
}

flags! {
    /// Whether kernels can enqueue kernels.
    #[doc(alias = "cl_device_device_enqueue_capabilities")]
    pub struct DeviceEnqueueCapabilities {
        /// There are queues on the device.
        SUPPORTED = CL_DEVICE_QUEUE_SUPPORTED;
        /// The default one can be replaced.
        REPLACEABLE_DEFAULT = CL_DEVICE_QUEUE_REPLACEABLE_DEFAULT;
    }
}

flags! {
    /// The inputs that integer dot products take.
    #[doc(alias = "cl_device_integer_dot_product_capabilities")]
    pub struct DotProductInputs {
        /// Four bytes in a 32-bit integer.
        PACKED_4X8BIT = CL_DEVICE_INTEGER_DOT_PRODUCT_INPUT_4x8BIT_PACKED;
        /// Vectors of four bytes.
        VECTOR_4X8BIT = CL_DEVICE_INTEGER_DOT_PRODUCT_INPUT_4x8BIT;
    }
}

flags! {
    /// The clocks that kernels can read, by who shares them.
    #[doc(alias = "cl_device_kernel_clock_capabilities_khr")]
    pub struct KernelClockScopes {
        /// One for the device.
        DEVICE = CL_DEVICE_KERNEL_CLOCK_SCOPE_DEVICE_KHR;
        /// One for each work-group.
        WORK_GROUP = CL_DEVICE_KERNEL_CLOCK_SCOPE_WORK_GROUP_KHR;
        /// One for each sub-group.
        SUB_GROUP = CL_DEVICE_KERNEL_CLOCK_SCOPE_SUB_GROUP_KHR;
    }
}

flags! {
    /// What can be terminated while it runs.
    #[doc(alias = "cl_device_terminate_capability_khr")]
    pub struct TerminateCapabilities {
        /// A context, with all of its work.
        CONTEXT = CL_DEVICE_TERMINATE_CAPABILITY_CONTEXT_KHR;
    }
}

flags! {
    /// The optional instructions of Intel's GPUs.
    #[doc(alias = "cl_device_feature_capabilities_intel")]
    pub struct IntelFeatures {
        /// Dot products of four bytes.
        DP4A = CL_DEVICE_FEATURE_FLAG_DP4A_INTEL;
        /// Matrix products on a systolic array.
        DPAS = CL_DEVICE_FEATURE_FLAG_DPAS_INTEL;
    }
}

open_enum! {
    /// The kind of cache in front of global memory.
    #[doc(alias = "cl_device_mem_cache_type")]
    pub struct CacheKind(u32) {
        /// There is none.
        NONE = CL_NONE;
        /// It serves reads.
        READ_ONLY = CL_READ_ONLY_CACHE;
        /// It serves reads and writes.
        READ_WRITE = CL_READ_WRITE_CACHE;
    }
}

open_enum! {
    /// Where local memory lies.
    #[doc(alias = "cl_device_local_mem_type")]
    pub struct LocalMemoryKind(u32) {
        /// There is none, as on some custom devices.
        NONE = CL_NONE;
        /// In storage of its own.
        LOCAL = CL_LOCAL;
        /// In global memory.
        GLOBAL = CL_GLOBAL;
    }
}
