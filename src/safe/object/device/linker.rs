//! What a driver needs if it links each kernel with the system's linker.

use std::env;

use super::Device;
use crate::safe::driver::{Quirk, ignores_children};
use crate::safe::error::{Result, error};

impl Device {
    /// Refuses a device whose driver would end the process at a kernel's first launch.
    pub(crate) fn check_linker(&self) -> Result<()> {
        if !cfg!(target_os = "linux") || !self.has(Quirk::RunsSystemLinker) {
            return Ok(());
        }
        let path = env::var_os("PATH").unwrap_or_default();
        let cause = if !env::split_paths(&path).any(|folder| folder.join("ld").exists()) {
            "which is not on the PATH; install binutils, or add its folder to the PATH"
        } else if ignores_children() {
            "and cannot wait for it, as this process ignores SIGCHLD; give that signal its default action"
        } else {
            return Ok(());
        };
        let name = &self.gate().name;
        Err(error!(
            Unsupported,
            "{name:?} links each kernel with the program `ld`, {cause}"
        ))
    }
}
