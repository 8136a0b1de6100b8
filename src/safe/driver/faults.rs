//! Failures that an app's test has asked for.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use crate::raw::cl_int;
use crate::safe::error::{Error, Result};

#[derive(Debug)]
pub(crate) struct Faults {
    /// How many commands succeed.
    pub(crate) after: u64,
    pub(crate) code: cl_int,
    pub(crate) commands: AtomicU64,
}

impl Faults {
    /// Fails in the driver's place, once the time has come.
    #[cold]
    #[inline(never)]
    pub(crate) fn count_command(&self) -> Result<()> {
        match self.commands.fetch_add(1, Relaxed) < self.after {
            true => Ok(()),
            false => Err(Error::from_code(
                "a command of a `FailingLibrary`",
                self.code,
            )),
        }
    }
}
