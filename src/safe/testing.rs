//! Failures on purpose, for an app's own tests. [The manual](crate::manual::testing_apps) has an example.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use crate::raw::cl_int;
use crate::safe::driver::Faults;
use crate::safe::error::{Error, Result, error};
use crate::safe::{ErrorKind, Library};

/// An OpenCL library whose devices work for a while, and then refuse every command.
///
/// Only what is opened through [`library`](Self::library) is affected, so other tests can run at
/// the same time. Each `FailingLibrary` leaks a few kilobytes.
///
/// ```
/// use dyncl::testing::FailingLibrary;
/// use dyncl::{ErrorKind, Library, Selector, raw};
///
/// let failing = FailingLibrary::new(&Library::load()?, 0, raw::CL_OUT_OF_RESOURCES)?;
/// let queue = Selector::from_env()?.library(&failing.library()).queue();
/// let result = queue.and_then(|queue| queue.download(&queue.filled(2, 7)?));
/// assert_eq!(result.unwrap_err().kind(), ErrorKind::OutOfMemory);
/// assert!(failing.has_failed());
/// # Ok::<(), dyncl::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct FailingLibrary {
    library: Library,
    faults: &'static Faults,
}

impl FailingLibrary {
    /// Lets the first `commands` commands reach the drivers of `library`, and fails all later ones
    /// with `code`, such as [`CL_OUT_OF_RESOURCES`](crate::raw::CL_OUT_OF_RESOURCES).
    ///
    /// Transfers, fills, copies, maps and launches count, on all queues, and a call that dyncl
    /// emulates may count as several. Unmaps, markers and barriers never fail, so that the app can
    /// clean up.
    pub fn new(library: &Library, commands: u64, code: cl_int) -> Result<Self> {
        if code >= 0 {
            return Err(error!(
                InvalidInput,
                "an error code is negative, so {code} is none"
            ));
        }
        let (after, commands) = (commands, AtomicU64::new(0));
        let faults = Box::leak(Box::new(Faults {
            after,
            code,
            commands,
        }));
        Ok(Self {
            library: library.with_faults(faults)?,
            faults,
        })
    }

    /// The library, for [`Selector::library`](crate::Selector::library).
    pub fn library(&self) -> Library {
        self.library
    }

    /// Whether a command has been made to fail.
    pub fn has_failed(&self) -> bool {
        self.faults.commands.load(Relaxed) > self.faults.after
    }
}

/// An error of any kind, for testing code that handles errors.
pub fn error(kind: ErrorKind, message: &str) -> Error {
    Error::new(kind, format_args!("{message}"))
}
