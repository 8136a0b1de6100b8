//! A scriptable OpenCL driver, for testing what real drivers get wrong.
//!
//! It keeps memory on the host, validates every handle and counts every call. It runs no kernels.
//! A [`Script`] says what it claims and how it fails; the default is one sound OpenCL 3.0 GPU.
//!
//! # In the test's process
//!
//! Each [`Fake`] is independent of all others, so tests can run in parallel.
//!
//! ```
//! use dyncl::raw::{CL_DEVICE_NAME, CL_OUT_OF_RESOURCES};
//! use fake_driver::{Answer, Device, Fake, Platform, Script};
//!
//! let odd = Device::gpu("Odd").answer(CL_DEVICE_NAME, Answer::Bytes(b" \xff\0\0".into()));
//! let fake = Fake::new(Script::new([
//!     Platform::new("OpenCL 1.1 Old").devices([odd]),
//!     Platform::new("OpenCL 3.0 New").null_slot("clCreateSubDevices"),
//! ]));
//! let resolver = fake.resolver(); // or `library!(&fake)`, for the safe layer
//! assert!(!resolver(c"clGetPlatformIDs").is_null());
//!
//! fake.fail_next("clCreateBuffer", CL_OUT_OF_RESOURCES);
//! // ... use it, and drop what was made ...
//! assert_eq!(fake.calls("clCreateBuffer"), 0);
//! fake.assert_clean(); // no violation, and no object left alive
//! ```
//!
//! # In a child process (Linux)
//!
//! An [`Installation`] is a vendors folder with copies of the shared library, each beside its
//! script. A child opens one copy directly, or all of them through the system's loader, where
//! NULL slots are really NULL.
//!
//! ```no_run
//! use fake_driver::{Installation, Misbehaviour, Script, Stage};
//! use std::process::Command;
//!
//! let crashing = Script::default().misbehave(Stage::Launch, Misbehaviour::Segfault);
//! let installed = Installation::new([crashing, Script::version("1.1")])?;
//! Command::new("clinfo").envs(installed.icd_env()).status()?;
//! Command::new("app").envs(installed.direct_env(0)).status()?;
//! assert_eq!(installed.violations(), [""; 0]);
//! # std::io::Result::Ok(())
//! ```
//!
//! Without a script beside it the library follows the default one, so
//! `OCL_ICD_VENDORS=/path/to/libfake_driver.so` is all that a benchmark needs. A program that links
//! to OpenCL must use it that way, since linking this crate defines the `cl*` symbols.
//!
//! # Behaviour to know of
//!
//! - Fresh memory holds `0xA5`. A map on a device with its own memory is a copy until the unmap.
//! - When several commands could run, the newest does, which exposes a missing dependency.
//! - After a command fails, so does each later one on its in-order queue, until `clFinish` or until
//!   `clWaitForEvents` has reported it. Blocking calls return success all the same.
//! - A release that is made to fail still releases, so what stays alive is the caller's leak.
//! - A wait gives up after 30 seconds, fails all pending commands and records a violation.
//! - Kernels are found by a plain search for `kernel void name(...)`, in IL too. A line that
//!   starts with `#error` fails the build. There is no preprocessor.
//! - An import closes its descriptor and gives fresh memory. The OpenGL object `n` is a buffer of `n`
//!   bytes, or an image of `n` by `n` pixels. A platform's last device serves OpenGL.
//! - Setting an argument and launching without an event allocate nothing, once warm.

// Every `unsafe fn` here has one contract, the specification's, on the pointers that it is given.
#![allow(unsafe_op_in_unsafe_fn)]

mod api;
mod call;
mod control;
mod dispatch;
mod entry;
mod handle;
#[cfg(target_os = "linux")]
mod installation;
mod instance;
#[cfg(target_os = "linux")]
mod library;
mod object;
mod schedule;
mod script;
mod source;
mod storage;
mod table;

pub use api::kernel::{Argument, Launch};
pub use control::{Call, Fake};
#[cfg(target_os = "linux")]
pub use installation::Installation;
pub use object::Kind;
pub use script::{
    Answer, Callbacks, Compiler, Device, Effect, Execution, FailureCallbacks, Fault, Misbehaviour,
    Platform, Script, Stage,
};

/// Opens a `&`[`Fake`] as a `dyncl::Library`. It is a macro so that this crate needs no safe layer.
#[macro_export]
macro_rules! library {
    ($fake:expr) => {{
        let resolver = $crate::Fake::resolver($fake);
        // SAFETY: the fake driver gives each function under its own name, for good.
        unsafe { ::dyncl::Library::from_resolver(resolver) }
    }};
}

/// A value, or an OpenCL error code.
type Result<T = ()> = std::result::Result<T, dyncl::raw::cl_int>;

fn ensure(condition: bool, code: dyncl::raw::cl_int) -> Result {
    if condition { Ok(()) } else { Err(code) }
}
