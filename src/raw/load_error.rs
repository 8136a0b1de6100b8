//! Why there is no OpenCL library.

use std::error::Error;
use std::ffi::{OsStr, OsString};
use std::fmt::{self, Write};

const INSTALL: &str = if cfg!(all(target_os = "linux", target_feature = "crt-static")) {
    "a statically linked program cannot load OpenCL; build it with `-C target-feature=-crt-static`"
} else if cfg!(windows) {
    "install your GPU vendor's driver, which includes OpenCL.dll"
} else if cfg!(target_vendor = "apple") {
    "install an OpenCL runtime such as PoCL, and set OPENCL_LIBRARY to its library"
} else if cfg!(target_os = "android") {
    "the device must ship OpenCL, and the app's manifest must name libOpenCL.so in <uses-native-library>"
} else {
    "install an ICD loader (ocl-icd) with your GPU vendor's driver, or with PoCL for the CPU"
};

/// Why no OpenCL library was loaded. Displays as one line, with each attempt and what to do.
#[derive(Clone, Debug)]
pub struct LoadError {
    route: Route,
    attempts: Vec<Attempt>,
}

/// How the candidates were chosen, which decides the advice.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Route {
    Disabled,
    Variable,
    Search,
    Caller,
}

impl LoadError {
    pub(super) fn new(route: Route, attempts: Vec<Attempt>) -> Self {
        Self { route, attempts }
    }

    /// Whether `DYNCL_DISABLE` turned OpenCL off, so that nothing was tried.
    pub fn is_disabled(&self) -> bool {
        self.route == Route::Disabled
    }

    /// What was tried, in order.
    pub fn attempts(&self) -> &[Attempt] {
        &self.attempts
    }
}

impl fmt::Display for LoadError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let advice = match self.route {
            Route::Disabled => {
                return f
                    .write_str("OpenCL is turned off by DYNCL_DISABLE; unset it to use OpenCL");
            }
            Route::Variable => "correct OPENCL_LIBRARY, or unset it to search the usual places",
            Route::Search => INSTALL,
            Route::Caller => "use an ICD loader, or a driver that exports the OpenCL API",
        };
        f.write_str("no OpenCL library: tried ")?;
        for (index, attempt) in self.attempts.iter().enumerate() {
            write!(f, "{}{attempt}", if index == 0 { "" } else { ", " })?;
        }
        write!(f, "; {advice}")
    }
}

impl Error for LoadError {}

/// One failed attempt to load OpenCL.
#[derive(Clone, Debug)]
pub struct Attempt {
    name: OsString,
    reason: String,
}

impl Attempt {
    pub(super) fn new(name: &OsStr, reason: &str) -> Self {
        // The dynamic linker tends to begin by repeating the name.
        let rest = name
            .to_str()
            .and_then(|name| reason.strip_prefix(name)?.strip_prefix(": "));
        let attempt = Self {
            name: name.to_owned(),
            reason: rest.unwrap_or(reason).trim().to_owned(),
        };
        log::debug!("no OpenCL in {attempt}");
        attempt
    }

    /// The name or path that was opened; otherwise `this process` or `the resolver`.
    pub fn name(&self) -> &OsStr {
        &self.name
    }

    /// Why the attempt failed. If the operating system refused to load the library, this is its
    /// message.
    pub fn reason(&self) -> &str {
        &self.reason
    }
}

impl fmt::Display for Attempt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // A path may hold line breaks or a terminal's escape codes.
        for c in format!("{} ({})", self.name.display(), self.reason).chars() {
            if c.is_control() {
                write!(f, "{}", c.escape_default())?;
            } else {
                f.write_char(c)?;
            }
        }
        Ok(())
    }
}
