//! Devices.

mod adopt;
mod dot_product;
mod feature;
mod identifiers;
mod linker;
mod list;
mod partition;
mod queries;
mod timers;
mod types;

use std::fmt;
use std::sync::{Arc, OnceLock};

pub use self::dot_product::DotProductAcceleration;
pub use self::feature::Feature;
pub use self::identifiers::{PciAddress, Uuid};
pub use self::partition::{AffinityDomains, Partition, PartitionScheme};
pub use self::timers::Timestamps;
pub use self::types::*;
use crate::raw::{self, cl_device_id};
use crate::safe::driver::{
    Gate, Handle, Identity, Quirk, Workaround, identified_by_handle, release,
};
use crate::safe::info::{self, AnswerCache};
use crate::safe::{Extensions, Platform, Version};

/// A GPU, a CPU or an accelerator, or a part of one.
///
/// Query results that cannot change are cached. `Display` shows the name.
///
/// ```
/// use dyncl::{Feature, Selector};
///
/// for device in Selector::from_env()?.devices()? {
///     let mib = device.global_mem_size()? >> 20;
///     println!("{device}: {mib} MiB, doubles: {}", device.supports(Feature::Fp64));
///     assert!(device.max_compute_units()? >= 1);
/// }
/// # Ok::<(), dyncl::Error>(())
/// ```
#[derive(Clone)]
#[doc(alias("cl_device_id", "clGetDeviceInfo"))]
pub struct Device(Arc<Shared>);

struct Shared {
    handle: Handle,
    platform: Platform,
    /// A sub-device has a parent, and owns one reference. Root devices are not counted.
    parent: Option<Device>,
    /// Set once the device has said what it is.
    gate: OnceLock<Gate>,
    answers: AnswerCache,
}

impl Device {
    /// Never fails: a device that does not answer is a nameless one of version 1.0.
    pub(crate) fn new(platform: Platform, handle: Handle, parent: Option<Device>) -> Self {
        let (gate, answers) = Default::default();
        let device = Self(Arc::new(Shared {
            handle,
            platform,
            parent,
            gate,
            answers,
        }));
        let version = Version::of_driver(&device.version_string().unwrap_or_default());
        let name = device
            .name()
            .unwrap_or_else(|_| "unnamed device".to_owned());
        let mut gate = platform
            .library()
            .gate(version.min(platform.version()), name);
        let names = device.extension_names().unwrap_or_default();
        gate.extensions = info::extensions(&gate, names, &|| {
            // SAFETY: `extensions` asks only a device that has this query.
            unsafe { device.raw_query(raw::CL_DEVICE_EXTENSIONS_WITH_VERSION) }
        });
        let identity = Identity {
            platform: &platform.gate().name,
            name: &gate.name,
            vendor: &device.vendor().unwrap_or_default(),
            version: &device.version_string().unwrap_or_default(),
            driver_version: &device.driver_version().unwrap_or_default(),
            kind: device.kind().unwrap_or_default().bits(),
        };
        gate.quirks = platform.library().quirks(identity.driver());
        device.0.gate.get_or_init(|| gate);
        device
    }

    /// The handle, which is valid while this device lives.
    #[inline]
    pub fn as_raw(&self) -> cl_device_id {
        self.0.handle.0
    }

    /// The platform that the device belongs to.
    #[doc(alias = "CL_DEVICE_PLATFORM")]
    pub fn platform(&self) -> Platform {
        self.0.platform
    }

    /// The OpenCL version that decides which functions this crate calls. It is parsed from
    /// [`Device::version_string`], is 1.0 if that cannot be parsed, and is at most the platform's
    /// version.
    pub fn version(&self) -> Version {
        self.gate().version
    }

    /// The device that this one is a part of; `None` for a root device.
    #[doc(alias = "CL_DEVICE_PARENT_DEVICE")]
    pub fn parent(&self) -> Option<&Device> {
        self.0.parent.as_ref()
    }

    /// The device's extensions.
    #[doc(
        alias = "CL_DEVICE_EXTENSIONS",
        alias = "CL_DEVICE_EXTENSIONS_WITH_VERSION"
    )]
    pub fn extensions(&self) -> &Extensions {
        &self.gate().extensions
    }

    /// Every workaround for driver bugs, and whether this device uses it. That depends on the
    /// device's platform, name, kind, vendor and driver version, and on `DYNCL_WORKAROUNDS`.
    pub fn workarounds(&self) -> impl ExactSizeIterator<Item = Workaround> + use<> {
        self.gate().quirks.workarounds()
    }

    pub(crate) fn has(&self, quirk: Quirk) -> bool {
        self.gate().quirks.contains(quirk)
    }

    #[inline]
    pub(crate) fn gate(&self) -> &Gate {
        self.0.gate.get().unwrap_or_else(|| self.baseline())
    }

    /// The gate for the queries from which the device's own is made.
    #[cold]
    #[inline(never)]
    fn baseline(&self) -> &Gate {
        self.0.platform.library().baseline()
    }

    pub(crate) fn handle(&self) -> Handle {
        self.0.handle
    }
}

impl Drop for Shared {
    fn drop(&mut self) {
        if self.parent.is_some() {
            // SAFETY: a sub-device owns this reference.
            unsafe { release!(self.platform.gate(), clReleaseDevice(self.handle)) };
        }
    }
}

identified_by_handle!(Device);

impl fmt::Display for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.gate().display_name(f)
    }
}
