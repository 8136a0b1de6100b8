//! The one place that decides whether a call may be made.
//!
//! A resolved symbol proves nothing: a new loader exports every function and jumps through an old
//! driver's NULL slot. So each platform and device has a [`Gate`], whose table lacks whatever is
//! above its version. Capabilities that a version leaves optional are a [`Feature`](crate::Feature).

use std::ffi::c_void;
use std::fmt;

use super::error::{Error, Result, error};
use super::extensions::Extensions;
use super::info::Decode;
use super::quirk::Quirks;
use super::version::Version;
use crate::raw::{Core, Loader};

/// What a platform or a device may be asked.
pub(crate) struct Gate {
    /// The library's functions, less those above `version`.
    pub(crate) core: Core,
    pub(crate) version: Version,
    pub(crate) extensions: Extensions,
    /// The name of the platform or device, for messages.
    pub(crate) name: String,
    /// A device's faults. A platform has none.
    pub(crate) quirks: Quirks,
}

/// What a query or a feature needs: a version, an extension, or either of the two.
#[derive(Clone, Copy)]
pub(crate) struct Need {
    pub(crate) version: Option<Version>,
    pub(crate) extension: Option<&'static str>,
}

impl Need {
    pub(crate) const fn version(version: Version) -> Self {
        Self {
            version: Some(version),
            extension: None,
        }
    }
}

impl Gate {
    pub(crate) fn new(loader: &Loader, version: Version, name: String) -> Self {
        let core = loader.core().limited_to(version.pack());
        Self {
            core,
            version,
            extensions: Extensions::default(),
            name,
            quirks: Quirks::default(),
        }
    }

    /// Sets the extensions from their `names`, and from the list with versions if there is one.
    pub(crate) fn learn_extensions(
        &mut self,
        names: Vec<String>,
        versioned: impl FnOnce() -> Result<Vec<u8>>,
    ) {
        let has_list = self.version >= Version::V3_0
            || names
                .iter()
                .any(|name| name == "cl_khr_extended_versioning");
        let list = has_list
            .then(versioned)
            .and_then(|bytes| Decode::decode(&bytes.ok()?));
        self.extensions = Extensions::new(list.unwrap_or_default(), names);
    }

    /// Writes the name without control characters, which a terminal would obey.
    pub(crate) fn display_name(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.name.replace(char::is_control, "\u{fffd}"))
    }

    pub(crate) fn meets(&self, need: Need) -> bool {
        match need {
            Need {
                version: None,
                extension: None,
            } => true,
            Need { version, extension } => {
                version.is_some_and(|version| self.version >= version)
                    || extension.is_some_and(|name| self.extensions.contains(name))
            }
        }
    }

    /// Fails with `Unsupported`, naming what is needed and what was found.
    pub(crate) fn require(&self, what: &str, need: Need) -> Result<()> {
        if self.meets(need) {
            return Ok(());
        }
        let Self { name, version, .. } = self;
        Err(match need.version {
            Some(_) => error!(
                Unsupported,
                "{what} needs {need}; {name:?} offers {version}"
            ),
            None => error!(Unsupported, "{what} needs {need}, which {name:?} lacks"),
        })
    }

    /// The error for a function that the table lacks.
    #[cold]
    pub(crate) fn missing(&self, function: &'static str) -> Error {
        let since = Core::version_of(function).map_or(Version::V1_0, Version::unpack);
        let too_old = self.require(function, Need::version(since)).err();
        too_old
            .unwrap_or_else(|| error!(Unsupported, "the OpenCL library does not export {function}"))
            .in_function(function)
    }
}

impl fmt::Display for Need {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.version, self.extension) {
            (Some(version), Some(extension)) => write!(f, "OpenCL {version} or {extension}"),
            (None, Some(extension)) => f.write_str(extension),
            (version, None) => write!(f, "OpenCL {}", version.unwrap_or(Version::V1_0)),
        }
    }
}

/// Refuses the NULL that a driver returned along with success.
#[inline]
pub(crate) fn non_null(function: &'static str, made: *mut c_void) -> Result<*mut c_void> {
    if made.is_null() {
        return Err(error!(BadAnswer, "{function} succeeded, but gave NULL").in_function(function));
    }
    Ok(made)
}

/// Whether a core function may be called: `has!(gate, clEnqueueFillBuffer)`.
macro_rules! has {
    ($gate:expr, $function:ident) => {
        $gate.core.$function.is_some()
    };
}

/// Calls a function that returns a status, and gives a `Result<()>`. It needs an `unsafe` block.
///
/// `call!(gate, clFlush(queue))` calls a core function. `call!(gate, table => clFooKHR(..))`
/// takes it from an extension's table.
macro_rules! call {
    ($gate:expr, $function:ident($($argument:expr),* $(,)?)) => {
        $crate::safe::gate::call!($gate, $gate.core => $function($($argument),*))
    };
    ($gate:expr, $table:expr => $function:ident($($argument:expr),* $(,)?)) => {
        match $table.$function {
            Some(function) => {
                $crate::safe::process::observe(stringify!($function), || function($($argument),*))
            }
            None => Err($gate.missing(stringify!($function))),
        }
    };
}

/// As [`call!`], for a function that returns a pointer. Its last argument, the status, is implied.
macro_rules! create {
    ($gate:expr, $function:ident($($argument:expr),* $(,)?)) => {
        $crate::safe::gate::create!($gate, $gate.core => $function($($argument),*))
    };
    ($gate:expr, $table:expr => $function:ident($($argument:expr),* $(,)?)) => {
        match $table.$function {
            Some(function) => {
                let mut made = std::ptr::null_mut();
                $crate::safe::process::observe(stringify!($function), || {
                    let mut status = $crate::raw::CL_SUCCESS;
                    made = function($($argument,)* &mut status);
                    status
                })
                .and_then(|()| $crate::safe::gate::non_null(stringify!($function), made))
            }
            None => Err($gate.missing(stringify!($function))),
        }
    };
}

pub(crate) use {call, create, has};
