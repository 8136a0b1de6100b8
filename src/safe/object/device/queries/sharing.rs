//! What a device shares with other APIs.

use crate::safe::info::info_funcs;
use crate::{Device, MemoryHandleKind, SemaphoreHandleKind, SemaphoreKind};

info_funcs! {
    impl Device as QUERIES;

    /// Whether the driver prefers that the app synchronizes objects shared with other APIs, rather
    /// than doing so itself.
    pub fn preferred_interop_user_sync -> bool = CL_DEVICE_PREFERRED_INTEROP_USER_SYNC, since 1.2;
    /// The handles from which memory can be imported.
    pub fn external_memory_import_handle_types_khr -> Vec<MemoryHandleKind> = CL_DEVICE_EXTERNAL_MEMORY_IMPORT_HANDLE_TYPES_KHR, with "cl_khr_external_memory";
    /// The handle types whose imported images are assumed to have a linear layout.
    pub fn external_memory_import_assume_linear_images_handle_types_khr -> Vec<MemoryHandleKind> = CL_DEVICE_EXTERNAL_MEMORY_IMPORT_ASSUME_LINEAR_IMAGES_HANDLE_TYPES_KHR, with "cl_khr_external_memory";
    /// The kinds of semaphore.
    pub fn semaphore_types_khr -> Vec<SemaphoreKind> = CL_DEVICE_SEMAPHORE_TYPES_KHR, with "cl_khr_semaphore";
    /// The handles from which a semaphore can be imported.
    pub fn semaphore_import_handle_types_khr -> Vec<SemaphoreHandleKind> = CL_DEVICE_SEMAPHORE_IMPORT_HANDLE_TYPES_KHR, with "cl_khr_external_semaphore";
    /// The handles as which a semaphore can be exported.
    pub fn semaphore_export_handle_types_khr -> Vec<SemaphoreHandleKind> = CL_DEVICE_SEMAPHORE_EXPORT_HANDLE_TYPES_KHR, with "cl_khr_external_semaphore";
}
