//! What a driver says that it is. The runner asks once, and tells the cases through the environment,
//! so a case learns it without touching OpenCL.

use std::env;

pub(crate) const VARIABLE: &str = "DYNCL_TEST_IDENTITY";

/// An implementation of OpenCL, known by its platform's name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Implementation {
    /// Intel's runtime for CPUs.
    IntelCpu,
    /// Intel's runtime for GPUs.
    IntelGpu,
    /// NVIDIA's driver.
    Nvidia,
    /// The Oclgrind simulator.
    Oclgrind,
    /// PoCL, on any device.
    Pocl,
    /// Mesa's rusticl, on any device.
    Rusticl,
    /// Any other.
    Unknown,
}

/// The driver that a case runs on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Driver {
    /// Whose it is.
    pub implementation: Implementation,
    /// The first two numbers of `CL_DRIVER_VERSION`, such as `(25, 0)`. A missing one is 0.
    pub release: (u32, u32),
}

/// The driver that the calling case runs on. Where a query tells what a driver can do, ask that.
///
/// # Panics
///
/// If the caller is not a case.
pub fn driver() -> Driver {
    Driver::current().expect("only a case has a driver")
}

impl Driver {
    /// Whether it is a release of this implementation.
    pub fn is(self, implementation: Implementation) -> bool {
        self.implementation == implementation
    }

    pub(crate) fn current() -> Option<Self> {
        let identity = env::var(VARIABLE).ok()?;
        let (platform, version) = identity.split_once('\t')?;
        let implementation = match platform {
            "Intel(R) OpenCL" => Implementation::IntelCpu,
            "Intel(R) OpenCL Graphics" | "Intel(R) OpenCL HD Graphics" => Implementation::IntelGpu,
            "NVIDIA CUDA" => Implementation::Nvidia,
            "Oclgrind" => Implementation::Oclgrind,
            "Portable Computing Language" => Implementation::Pocl,
            "rusticl" => Implementation::Rusticl,
            _ => Implementation::Unknown,
        };
        let mut numbers = version
            .split(|letter: char| !letter.is_ascii_digit())
            .filter_map(|digits| digits.parse().ok());
        let mut next = || numbers.next().unwrap_or(0);
        Some(Self {
            implementation,
            release: (next(), next()),
        })
    }
}
