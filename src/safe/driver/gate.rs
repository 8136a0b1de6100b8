//! The one place that decides whether a call may be made.
//!
//! A resolved symbol proves nothing: a new loader exports every function and jumps through an old
//! driver's NULL slot. So each platform and device has a [`Gate`], whose table lacks whatever is
//! above its version. Capabilities that a version leaves optional are a [`Feature`](crate::Feature).

use std::fmt;

use super::extensions::Extensions;
use super::quirk::Quirks;
use crate::raw::{Core, Loader};
use crate::safe::error::{Error, Result, error};
use crate::safe::version::Version;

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
    #[inline(never)]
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
