//! What the free functions call, and what they answer when there is nothing to call.

use std::ffi::c_void;
use std::ptr;

use super::{CL_INVALID_OPERATION, CL_PLATFORM_NOT_FOUND_KHR, Core, Loader, cl_int, cl_uint};

#[inline]
pub(super) fn core() -> &'static Core {
    Loader::get().map_or(&Core::EMPTY, Loader::core)
}

#[cold]
#[inline(never)]
pub(super) fn missing() -> cl_int {
    match Loader::get() {
        Ok(_) => CL_INVALID_OPERATION,
        Err(_) => CL_PLATFORM_NOT_FOUND_KHR,
    }
}

/// # Safety
///
/// `errcode_ret` must be null or writable.
pub(super) unsafe fn no_object(errcode_ret: *mut cl_int) -> *mut c_void {
    if !errcode_ret.is_null() {
        // SAFETY: the caller's promise.
        unsafe { errcode_ret.write(missing()) };
    }
    ptr::null_mut()
}

/// Answers as an ICD loader without drivers does.
///
/// # Safety
///
/// `num_platforms` must be null or writable.
pub(super) unsafe fn no_platforms(num_platforms: *mut cl_uint) -> cl_int {
    if !num_platforms.is_null() {
        // SAFETY: the caller's promise.
        unsafe { num_platforms.write(0) };
    }
    missing()
}
