//! Telling which driver a device is of, for the table in `quirk.rs`.

use crate::raw::{CL_DEVICE_TYPE_CPU, CL_DEVICE_TYPE_GPU, cl_device_type};
use crate::safe::text::mentions;

/// An implementation of OpenCL, as far as its faults go.
///
/// A number is the major release. One that cannot be read counts as newer than any other.
#[derive(Clone, Copy)]
pub(crate) enum Driver {
    Amd,
    /// Apple's, for an Intel Mac's processor or GPU.
    Apple,
    AppleSilicon,
    Clover,
    Clvk,
    IntelCpu,
    IntelGpu,
    Nvidia,
    Oclgrind,
    OpenClOn12,
    Pocl(u32, PoclDevice),
    Rusticl(u32, MesaDevice),
    Other,
}

#[derive(Clone, Copy)]
pub(crate) enum PoclDevice {
    /// The CPU, with a pool of threads.
    Threaded,
    /// The CPU, on the calling thread: `basic`, which later releases call `cpu-minimal`.
    Basic,
    /// A device of another machine.
    Remote,
    Offload,
}

#[derive(Clone, Copy)]
pub(crate) enum MesaDevice {
    Llvmpipe,
    Hardware,
}

/// What a device and its platform answer. A missing answer is empty.
pub(crate) struct Identity<'a> {
    pub(crate) platform: &'a str,
    pub(crate) name: &'a str,
    pub(crate) vendor: &'a str,
    pub(crate) version: &'a str,
    pub(crate) driver_version: &'a str,
    pub(crate) kind: cl_device_type,
}

impl Identity<'_> {
    pub(crate) fn driver(&self) -> Driver {
        let major = self.driver_version.split('.').next();
        let release = major.and_then(|n| n.parse().ok()).unwrap_or(u32::MAX);
        match self.platform {
            "AMD Accelerated Parallel Processing" => Driver::Amd,
            "Apple" if self.vendor == "Apple" => Driver::AppleSilicon,
            "Apple" => Driver::Apple,
            "Clover" => Driver::Clover,
            "clvk" => Driver::Clvk,
            // Intel has had many names for its platforms, and old ones hold both kinds of device.
            intel if intel.starts_with("Intel(R) ") => match self.kind & CL_DEVICE_TYPE_GPU {
                0 => Driver::IntelCpu,
                _ => Driver::IntelGpu,
            },
            "NVIDIA CUDA" => Driver::Nvidia,
            "Oclgrind" => Driver::Oclgrind,
            "OpenCLOn12" => Driver::OpenClOn12,
            "Portable Computing Language" => Driver::Pocl(release, self.pocl_device()),
            "rusticl" if mentions(self.name, "llvmpipe") => {
                Driver::Rusticl(release, MesaDevice::Llvmpipe)
            }
            "rusticl" => Driver::Rusticl(release, MesaDevice::Hardware),
            _ => Driver::Other,
        }
    }

    fn pocl_device(&self) -> PoclDevice {
        if mentions(self.version, "pocl-remote") {
            PoclDevice::Remote
        } else if self.kind & CL_DEVICE_TYPE_CPU == 0 {
            PoclDevice::Offload
        } else if self.name.starts_with("basic") || self.name.starts_with("cpu-minimal") {
            PoclDevice::Basic
        } else {
            PoclDevice::Threaded
        }
    }
}
