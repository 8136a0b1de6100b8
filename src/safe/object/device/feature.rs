//! Capabilities that a device may lack, whatever its version.

use std::fmt;

use super::{Device, QueueProperties, SvmCapabilities};
use crate::Version;
use crate::raw::ext::{khr_il_program, khr_subgroups};
use crate::safe::driver::{Need, Quirk, has};
use crate::safe::error::{Result, error};

/// An optional capability of a device.
///
/// ```
/// use dyncl::{ErrorKind, Feature};
///
/// # let device = dyncl::Queue::auto()?.device().clone();
/// let real = if device.supports(Feature::Fp64) { "double" } else { "float" };
/// println!("computing in {real}");
///
/// // `require` returns an error that says what is missing.
/// if let Err(error) = device.require(Feature::Pipes) {
///     assert_eq!(error.kind(), ErrorKind::Unsupported);
/// }
/// # Ok::<(), dyncl::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Feature {
    /// Arithmetic on `half`.
    Fp16,
    /// Arithmetic on `double`.
    Fp64,
    /// Atomic operations on 64-bit integers, both the base and the extended ones.
    Int64Atomics,
    /// Images and samplers.
    Images,
    /// Programs from an intermediate language, such as SPIR-V.
    Il,
    /// Setting the specialization constants of such a program.
    SpecializationConstants,
    /// Compiling and linking as separate steps.
    CompileAndLink,
    /// Shared virtual memory that the host must map before accessing it (coarse-grained).
    SvmCoarse,
    /// Shared virtual memory that the host accesses without mapping (fine-grained).
    SvmFine,
    /// Kernels that access any of the host's memory (fine-grained system SVM).
    SvmFineSystem,
    /// Atomics that the host and the device use concurrently.
    SvmAtomics,
    /// Pipes.
    Pipes,
    /// Sub-groups, and queries about them.
    SubGroups,
    /// Splitting the device with [`Device::partition`].
    SubDevices,
    /// Queues that run commands out of order.
    OutOfOrderQueues,
    /// Reading the device's clock from the host, with [`Device::timestamps`].
    Timers,
}

impl Feature {
    /// Every feature.
    pub const ALL: &[Self] = &[
        Self::Fp16,
        Self::Fp64,
        Self::Int64Atomics,
        Self::Images,
        Self::Il,
        Self::SpecializationConstants,
        Self::CompileAndLink,
        Self::SvmCoarse,
        Self::SvmFine,
        Self::SvmFineSystem,
        Self::SvmAtomics,
        Self::Pipes,
        Self::SubGroups,
        Self::SubDevices,
        Self::OutOfOrderQueues,
        Self::Timers,
    ];

    /// The subject of messages, and the version or the extension without which it is not asked for.
    fn description(self) -> (&'static str, Need) {
        let (name, version, extension) = match self {
            Self::Fp16 => ("half precision", None, Some("cl_khr_fp16")),
            Self::Fp64 => ("double precision", Some(Version::V1_2), Some("cl_khr_fp64")),
            Self::Int64Atomics => (
                "64-bit atomic arithmetic",
                None,
                Some("cl_khr_int64_base_atomics"),
            ),
            Self::Images => ("image support", None, None),
            Self::Il => (
                "IL support",
                Some(Version::V2_1),
                Some(khr_il_program::NAME),
            ),
            Self::SpecializationConstants => ("IL specialization", Some(Version::V2_2), None),
            Self::CompileAndLink => ("separate compilation", Some(Version::V1_2), None),
            Self::SvmCoarse => ("shared virtual memory", Some(Version::V2_0), None),
            Self::SvmFine => (
                "fine-grained shared virtual memory",
                Some(Version::V2_0),
                None,
            ),
            Self::SvmFineSystem => (
                "system-wide shared virtual memory",
                Some(Version::V2_0),
                None,
            ),
            Self::SvmAtomics => ("atomic shared virtual memory", Some(Version::V2_0), None),
            Self::Pipes => ("pipe support", Some(Version::V2_0), None),
            Self::SubGroups => (
                "sub-group support",
                Some(Version::V2_1),
                Some(khr_subgroups::NAME),
            ),
            Self::SubDevices => ("partitioning", Some(Version::V1_2), None),
            Self::OutOfOrderQueues => ("out-of-order execution", None, None),
            Self::Timers => ("timer synchronization", Some(Version::V2_1), None),
        };
        (name, Need { version, extension })
    }
}

/// Names the feature in a few words, such as "double precision".
impl fmt::Display for Feature {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.description().0)
    }
}

impl Device {
    /// Whether `feature` can be used: the device offers it, its OpenCL version or an extension
    /// includes it, and the library has the functions for it.
    pub fn supports(&self, feature: Feature) -> bool {
        self.require(feature).is_ok()
    }

    /// As [`Device::supports`], with an error that names what is needed and what was found.
    pub fn require(&self, feature: Feature) -> Result<()> {
        let gate = self.gate();
        let (name, need) = feature.description();
        gate.require(name, need)?;
        // A driver that refuses the question does not offer the feature.
        match self.offers(feature) {
            Ok(true) => {}
            Ok(false) => return Err(error!(Unsupported, "{:?} does not offer {name}", gate.name)),
            Err(error) if error.kind() == crate::ErrorKind::Forked => return Err(error),
            Err(error) => {
                return Err(error!(
                    Unsupported,
                    "{:?} does not say whether it offers {name}: {error}", gate.name
                ));
            }
        }
        match self.missing_function(feature) {
            Some(function) => Err(gate.missing(function).about(format_args!("{name}"))),
            None => Ok(()),
        }
    }

    /// What the device says, given that its version or its extensions allow the question.
    fn offers(&self, feature: Feature) -> Result<bool> {
        let lists = |extension| self.extensions().contains(extension);
        let svm = |kind| Ok(self.svm_capabilities()?.contains(kind));
        Ok(match feature {
            Feature::Fp16 => true,
            Feature::Fp64 => lists("cl_khr_fp64") || !self.double_fp_config()?.is_empty(),
            Feature::Int64Atomics => lists("cl_khr_int64_extended_atomics"),
            Feature::Images => {
                let crashes =
                    self.parent().is_some() && self.has(Quirk::CrashesOnImagesOfSubDevices);
                self.image_support()? && !crashes
            }
            Feature::Il | Feature::SpecializationConstants => !self.il_version()?.is_empty(),
            Feature::CompileAndLink => self.compiler_available()? && self.linker_available()?,
            Feature::SvmCoarse => return svm(SvmCapabilities::COARSE_GRAIN_BUFFER),
            Feature::SvmFine => return svm(SvmCapabilities::FINE_GRAIN_BUFFER),
            Feature::SvmFineSystem => return svm(SvmCapabilities::FINE_GRAIN_SYSTEM),
            Feature::SvmAtomics => return svm(SvmCapabilities::ATOMICS),
            Feature::Pipes if self.version() >= Version::V3_0 => self.pipe_support()?,
            Feature::Pipes => self.max_pipe_args()? > 0,
            Feature::SubGroups => lists(khr_subgroups::NAME) || self.max_num_sub_groups()? > 0,
            Feature::SubDevices => {
                self.partition_max_sub_devices()? > 0 && !self.partition_properties()?.is_empty()
            }
            Feature::OutOfOrderQueues => self
                .queue_properties()?
                .contains(QueueProperties::OUT_OF_ORDER),
            Feature::Timers => self.platform().host_timer_resolution()? > 0,
        })
    }

    /// A function that the feature needs and that cannot be called, in its core or its KHR form.
    fn missing_function(&self, feature: Feature) -> Option<&'static str> {
        macro_rules! first_missing {
            ($($function:ident),+) => {{
                $(if !has!(self.gate(), $function) {
                    return Some(stringify!($function));
                })+
                None
            }};
        }
        macro_rules! unless_extension_has {
            ($function:ident, $extension:ident::$khr:ident) => {{
                let table = || self.platform().extension($extension::Table::load);
                let callable = has!(self.gate(), $function)
                    || self.extensions().contains($extension::NAME)
                        && table().is_ok_and(|table| table.$khr.is_some());
                (!callable).then_some(stringify!($function))
            }};
        }
        match feature {
            Feature::Fp16
            | Feature::Fp64
            | Feature::Int64Atomics
            | Feature::Images
            | Feature::OutOfOrderQueues => None,
            Feature::Il => unless_extension_has!(
                clCreateProgramWithIL,
                khr_il_program::clCreateProgramWithILKHR
            ),
            Feature::SubGroups => unless_extension_has!(
                clGetKernelSubGroupInfo,
                khr_subgroups::clGetKernelSubGroupInfoKHR
            ),
            Feature::SpecializationConstants => first_missing!(clSetProgramSpecializationConstant),
            Feature::CompileAndLink => first_missing!(clCompileProgram, clLinkProgram),
            Feature::SvmCoarse => first_missing!(
                clSVMAlloc,
                clSVMFree,
                clSetKernelArgSVMPointer,
                clEnqueueSVMMap,
                clEnqueueSVMUnmap
            ),
            Feature::SvmFine | Feature::SvmAtomics => {
                first_missing!(clSVMAlloc, clSVMFree, clSetKernelArgSVMPointer)
            }
            Feature::SvmFineSystem => first_missing!(clSetKernelArgSVMPointer),
            Feature::Pipes => first_missing!(clCreatePipe, clGetPipeInfo),
            Feature::SubDevices => first_missing!(clCreateSubDevices, clReleaseDevice),
            Feature::Timers => first_missing!(clGetHostTimer, clGetDeviceAndHostTimer),
        }
    }
}
