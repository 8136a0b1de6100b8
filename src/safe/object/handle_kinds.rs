//! The constants of what platforms and devices share with other APIs.

use crate::safe::info::open_enum;

open_enum! {
    /// A kind of handle to another API's memory.
    #[doc(alias = "cl_external_memory_handle_type_khr")]
    pub struct MemoryHandleKind(u32) {
        /// A file descriptor that only a matching driver understands.
        OPAQUE_FD = CL_EXTERNAL_MEMORY_HANDLE_OPAQUE_FD_KHR;
        /// An NT handle.
        OPAQUE_WIN32 = CL_EXTERNAL_MEMORY_HANDLE_OPAQUE_WIN32_KHR;
        /// A global share handle of Windows.
        OPAQUE_WIN32_KMT = CL_EXTERNAL_MEMORY_HANDLE_OPAQUE_WIN32_KMT_KHR;
        /// The name of an NT handle.
        OPAQUE_WIN32_NAME = CL_EXTERNAL_MEMORY_HANDLE_OPAQUE_WIN32_NAME_KHR;
        /// A `dma_buf` file descriptor of Linux.
        DMA_BUF = CL_EXTERNAL_MEMORY_HANDLE_DMA_BUF_KHR;
        /// An `AHardwareBuffer`.
        ANDROID_HARDWARE_BUFFER = CL_EXTERNAL_MEMORY_HANDLE_ANDROID_HARDWARE_BUFFER_KHR;
    }
}

open_enum! {
    /// A kind of semaphore.
    #[doc(alias = "cl_semaphore_type_khr")]
    pub struct SemaphoreKind(u32) {
        /// One that is either signalled or not.
        BINARY = CL_SEMAPHORE_TYPE_BINARY_KHR;
    }
}

open_enum! {
    /// A kind of handle to another API's semaphore.
    #[doc(alias = "cl_external_semaphore_handle_type_khr")]
    pub struct SemaphoreHandleKind(u32) {
        /// A file descriptor that only a matching driver understands.
        OPAQUE_FD = CL_SEMAPHORE_HANDLE_OPAQUE_FD_KHR;
        /// An NT handle.
        OPAQUE_WIN32 = CL_SEMAPHORE_HANDLE_OPAQUE_WIN32_KHR;
        /// A global share handle of Windows.
        OPAQUE_WIN32_KMT = CL_SEMAPHORE_HANDLE_OPAQUE_WIN32_KMT_KHR;
        /// The name of an NT handle.
        OPAQUE_WIN32_NAME = CL_SEMAPHORE_HANDLE_OPAQUE_WIN32_NAME_KHR;
        /// A sync file of Linux, or a fence of Android.
        SYNC_FD = CL_SEMAPHORE_HANDLE_SYNC_FD_KHR;
    }
}
