//! The C API, resolved at run time.
//!
//! Types, constants and functions have their C names. There are three ways to make a call:
//!
//! - The **free functions**, such as [`clGetPlatformIDs`], search for the library on first use.
//!   Code written for `opencl-sys` needs this module as its import, and `extern "system"` on its
//!   callbacks.
//! - A [`Loader`] is one library, and its [`Core`] table shows which functions it has.
//! - The tables in [`ext`] hold one platform's extension functions.
//!
//! ```
//! use dyncl::raw::*;
//!
//! let mut count = 0;
//! // SAFETY: no entries are asked for, and `count` can be written.
//! let status = unsafe { clGetPlatformIDs(0, std::ptr::null_mut(), &mut count) };
//! match status {
//!     CL_SUCCESS => println!("{count} platforms"),
//!     _ => assert_eq!(error_name(status), Some("CL_PLATFORM_NOT_FOUND_KHR")),
//! }
//! ```
//!
//! Where `opencl-sys` departs from the C headers, this module follows C: `clEnqueueSVMFree` takes
//! `*mut *mut c_void`, `cl_kernel_arg_type_qualifier` has 64 bits, and array lengths are `usize`.
//!
//! # When something is missing
//!
//! A free function never panics. It reports [`CL_PLATFORM_NOT_FOUND_KHR`] if there is no library,
//! and [`Loader::get`] then says why. It reports [`CL_INVALID_OPERATION`] if the library lacks the
//! function. The error code is returned, or written to `errcode_ret`, as the C function would do
//! it. Any pointer returned is null.
//!
//! # Safety
//!
//! Each call must follow the OpenCL specification, with handles that came from the same library.
//! The platform must also implement the function: a new ICD loader exports every function, and
//! jumps to null when an older driver lacks one. Compare the platform's version with
//! [`Core::version_of`], and ask the device about optional features.
//!
//! Some drivers crash if threads race to make the first enumeration of devices. The free functions
//! and the extension tables' `load` prevent that race with a lock; calls through [`Core`] do not.

mod core_table;
pub(crate) mod enumeration;
pub(crate) mod env;
mod extension;
mod generated;
mod lazy;
mod load_error;
mod loader;
mod platform;
mod search;
mod system;
mod vectors;
pub(crate) mod version;

#[cfg(feature = "safe")]
pub(crate) use self::system::stay_loaded;
pub use extension::ExtensionError;
pub use generated::*;
pub use load_error::{Attempt, LoadError};
pub use loader::Loader;
#[cfg(feature = "probe")]
pub(crate) use loader::check_switch;
pub use vectors::*;
