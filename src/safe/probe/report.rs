//! What a probe found, as plain data.

use std::fmt;
use std::path::PathBuf;

use super::field::plain;
#[cfg(feature = "serde")]
use super::stored;
use crate::safe::error::{Result, error};
use crate::safe::object::{RankCriteria, no_platform};
use crate::{Device, DeviceKind, Uuid};

/// What a [`Probe`](super::Probe) found.
///
/// Each text is one line of at most 4,096 bytes, with spaces in place of control characters.
///
/// With the `serde` feature a report can be stored. The stored form has a version, and one that
/// this release does not know is refused.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Report {
    #[cfg(feature = "serde")]
    pub(super) format: stored::Format,
    /// The path of the OpenCL library, unless loading it never finished.
    pub library: Option<PathBuf>,
    /// How loading the library and listing the platforms went.
    pub verdict: Verdict,
    /// The platforms, in the library's order.
    pub platforms: Vec<PlatformReport>,
}

/// What a probe found of one platform.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct PlatformReport {
    /// The platform's name.
    pub name: String,
    /// The OpenCL version as the driver words it.
    pub version: String,
    /// How listing the devices went.
    pub verdict: Verdict,
    /// The devices, in the platform's order.
    pub devices: Vec<DeviceReport>,
}

/// What a probe found of one device. A field that the driver did not report is empty, false or 0.
///
/// `Display` shows the position and the name: `0:1 "Name"`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct DeviceReport {
    /// The index of the platform, and of the device within it, as `DYNCL_DEVICE` counts.
    pub position: (usize, usize),
    /// The device's name.
    pub name: String,
    /// The vendor's name.
    pub vendor: String,
    /// The OpenCL version as the driver words it.
    pub version: String,
    /// The driver's own version.
    pub driver_version: String,
    /// Whether this is a GPU, a CPU or something else.
    #[cfg_attr(feature = "serde", serde(with = "stored::kind"))]
    pub kind: DeviceKind,
    /// Whether the device uses the host's memory.
    pub integrated: bool,
    /// The number of compute units.
    pub compute_units: u32,
    /// The size of global memory, in bytes.
    pub memory: u64,
    /// The [`Device::uuid`].
    #[cfg_attr(feature = "serde", serde(with = "stored::uuid", default))]
    pub uuid: Option<Uuid>,
    /// The place on the PCI bus, such as `0000:65:00.0`.
    pub pci_address: Option<String>,
    /// How building and running a small kernel went.
    pub verdict: Verdict,
}

/// How one part of the probe went. The texts are for people, and may be reworded.
///
/// `Display` continues a sentence about that part: `crashed while running a kernel (signal: 11)`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(rename_all = "snake_case")
)]
#[non_exhaustive]
pub enum Verdict {
    /// All went well.
    Works,
    /// The driver reported an error, or returned a wrong result.
    Failed(String),
    /// The driver ended the process: by a fault, `abort` or `exit`.
    Crashed(String),
    /// The driver had not returned at the time-out.
    Hung(String),
    /// It was not tried, for instance because `DYNCL_DEVICE` names another device.
    Skipped(String),
}

impl Report {
    /// The devices that passed, in the order of a [`Selector`](crate::Selector): best first. The
    /// list is never empty.
    ///
    /// # Errors
    ///
    /// [`NoPlatform`](crate::ErrorKind::NoPlatform) without a driver, and otherwise
    /// [`NoDevice`](crate::ErrorKind::NoDevice), with every verdict.
    pub fn working(&self) -> Result<Vec<&DeviceReport>> {
        if self.verdict != Verdict::Works {
            return Err(error!(
                NoDevice,
                "no OpenCL device can be used: a driver {}, and opening any device would load it; \
                 `dyncl doctor` tells which one",
                self.verdict
            ));
        }
        if self.platforms.is_empty() {
            return Err(no_platform(self.library.as_deref()));
        }
        let mut working: Vec<_> = (self.platforms.iter())
            .flat_map(|platform| {
                platform
                    .devices
                    .iter()
                    .map(move |device| (platform, device))
            })
            .filter(|(_, device)| device.verdict == Verdict::Works)
            .collect();
        if working.is_empty() {
            return Err(self.no_device());
        }
        working.sort_by_cached_key(|(platform, device)| device.criteria(platform).rank());
        Ok(working.into_iter().map(|(_, device)| device).collect())
    }

    /// Describes the drivers that crashed or hung, if any did.
    ///
    /// An ICD loader loads all of its drivers, so [`Report::open`] loads the faulty driver into
    /// this process too. The devices that passed did so with that driver loaded. But
    /// [`Selector`](crate::Selector) and [`Queue::auto`](crate::Queue::auto) query every driver,
    /// and may well trigger the fault.
    pub fn hazard(&self) -> Option<String> {
        let is_harmful =
            |verdict: &Verdict| matches!(verdict, Verdict::Crashed(_) | Verdict::Hung(_));
        let faults = self.describe(is_harmful);
        (!faults.is_empty()).then(|| {
            format!(
                "opening any device also loads a faulty driver: {}",
                faults.join("; ")
            )
        })
    }

    fn no_device(&self) -> crate::Error {
        let is_empty = |platform: &&PlatformReport| {
            platform.verdict == Verdict::Works && platform.devices.is_empty()
        };
        let mut reasons = self.describe(|verdict| *verdict != Verdict::Works);
        let empty = self.platforms.iter().filter(is_empty);
        reasons
            .extend(empty.map(|platform| format!("platform {:?} lists no device", platform.name)));
        error!(
            NoDevice,
            "no OpenCL device works: {}; `dyncl doctor` says what to do",
            reasons.join("; ")
        )
    }

    /// A sentence for each part that has such a verdict.
    fn describe(&self, is_wanted: impl Fn(&Verdict) -> bool) -> Vec<String> {
        let mut parts = vec![("the library".to_owned(), &self.verdict)];
        for platform in &self.platforms {
            parts.push((format!("platform {:?}", platform.name), &platform.verdict));
            parts.extend(
                platform
                    .devices
                    .iter()
                    .map(|device| (device.to_string(), &device.verdict)),
            );
        }
        parts.retain(|(_, verdict)| is_wanted(verdict));
        parts
            .iter()
            .map(|(part, verdict)| format!("{part} {verdict}"))
            .collect()
    }
}

impl DeviceReport {
    /// A device of which only the name is known.
    pub(super) fn named(name: &str, position: (usize, usize), verdict: Verdict) -> Self {
        Self {
            position,
            name: plain(name),
            vendor: String::new(),
            version: String::new(),
            driver_version: String::new(),
            kind: DeviceKind::empty(),
            integrated: false,
            compute_units: 0,
            memory: 0,
            uuid: None,
            pci_address: None,
            verdict,
        }
    }

    pub(super) fn of(device: &Device, position: (usize, usize), verdict: Verdict) -> Self {
        let text = |answer: Result<String>| plain(&answer.unwrap_or_default());
        let criteria = RankCriteria::of(device);
        let pci_address = device
            .pci_bus_info_khr()
            .ok()
            .or_else(|| device.topology_amd().ok()?);
        Self {
            vendor: text(device.vendor()),
            version: text(device.version_string()),
            driver_version: text(device.driver_version()),
            kind: criteria.kind,
            integrated: criteria.integrated,
            compute_units: criteria.compute_units,
            memory: criteria.memory,
            uuid: device.uuid().ok(),
            pci_address: pci_address.map(|address| address.to_string()),
            ..Self::named(&device.gate().name, position, verdict)
        }
    }

    fn criteria(&self, platform: &PlatformReport) -> RankCriteria {
        RankCriteria {
            platform: platform.name.clone(),
            name: self.name.clone(),
            kind: self.kind,
            integrated: self.integrated,
            compute_units: self.compute_units,
            memory: self.memory,
        }
    }
}

impl fmt::Display for DeviceReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{} {:?}", self.position.0, self.position.1, self.name)
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Works => f.write_str("works"),
            Self::Failed(detail) => write!(f, "failed {detail}"),
            Self::Crashed(detail) => write!(f, "crashed {detail}"),
            Self::Hung(detail) => write!(f, "hung {detail}"),
            Self::Skipped(detail) => write!(f, "was not tried: {detail}"),
        }
    }
}
