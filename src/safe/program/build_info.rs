//! What a program says about its build for one device.

use super::Program;
use super::locate::relocate;
use crate::safe::error::Result;
use crate::safe::info::{info_funcs, info_source, info_walk, open_enum};
use crate::safe::{BuildLog, Device};

impl Program {
    /// The compiler's warnings for each device. A log that cannot be retrieved is left out.
    pub fn build_logs(&self) -> Vec<BuildLog> {
        #[cfg(feature = "cache")]
        if let Some(report) = self.0.cached.get() {
            return report.logs.clone();
        }
        let log_of = |device: &Device| {
            let text = self.build_info(device).ok()?.log().ok()?;
            let source = if text.is_empty() {
                None
            } else {
                self.source().ok()
            };
            let text = relocate(&text, &source.unwrap_or_default());
            Some(BuildLog {
                device: device.gate().name.clone(),
                text,
            })
        };
        let mut logs = Vec::new();
        for device in self.context().devices() {
            if let Some(log) = log_of(device) {
                logs.push(log);
            }
        }
        logs
    }

    /// Returns the queries of the build for one of the context's devices.
    #[doc(alias = "clGetProgramBuildInfo")]
    pub fn build_info<'a>(&'a self, device: &'a Device) -> Result<BuildInfo<'a>> {
        self.context().check_has(device)?;
        Ok(BuildInfo {
            program: self,
            device,
        })
    }
}

/// The queries of a program's build for one device, from [`Program::build_info`].
#[derive(Clone, Copy)]
pub struct BuildInfo<'a> {
    program: &'a Program,
    device: &'a Device,
}

info_source!(
    BuildInfo<'_>,
    |this| this.device.gate(),
    clGetProgramBuildInfo(this.program.as_raw(), this.device.as_raw())
);
info_walk!(BuildInfo<'_>: QUERIES);
info_funcs! {
    impl BuildInfo<'_> as QUERIES;

    /// How the build ended.
    pub fn status -> BuildStatus = CL_PROGRAM_BUILD_STATUS;
    /// The options that the compiler got.
    pub fn options -> String = CL_PROGRAM_BUILD_OPTIONS;
    /// The compiler's errors and warnings, with the driver's own line numbers.
    pub fn log -> String = CL_PROGRAM_BUILD_LOG;
    /// What the build made.
    pub fn binary_kind -> BinaryKind = CL_PROGRAM_BINARY_TYPE, since 1.2;
    /// The bytes that program-scope variables take.
    pub fn global_variable_total_size -> usize = CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE, since 2.0;
}

open_enum! {
    /// How a build ended.
    #[doc(alias = "cl_build_status")]
    pub struct BuildStatus(i32) {
        /// It succeeded.
        SUCCESS = CL_BUILD_SUCCESS;
        /// There was none.
        NONE = CL_BUILD_NONE;
        /// It failed.
        ERROR = CL_BUILD_ERROR;
        /// It is still running.
        IN_PROGRESS = CL_BUILD_IN_PROGRESS;
    }
}

open_enum! {
    /// What a build made.
    #[doc(alias = "cl_program_binary_type")]
    pub struct BinaryKind(u32) {
        /// Nothing.
        NONE = CL_PROGRAM_BINARY_TYPE_NONE;
        /// Code to link.
        COMPILED_OBJECT = CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT;
        /// A library to link.
        LIBRARY = CL_PROGRAM_BINARY_TYPE_LIBRARY;
        /// Kernels to launch.
        EXECUTABLE = CL_PROGRAM_BINARY_TYPE_EXECUTABLE;
    }
}
