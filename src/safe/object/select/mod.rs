//! Choosing a device.

mod filter;
mod rank;
mod requirement;
mod share;

use std::path::Path;
use std::str::FromStr;

use self::filter::Filter;
use self::rank::Rank;
pub(crate) use self::rank::RankCriteria;
use self::requirement::{Position, Requirement};
use self::share::Share;
use crate::raw;
use crate::safe::error::{Error, Result, error};
use crate::safe::{Device, DeviceKind, Feature, Library, Uuid, Version};

/// Finds the devices that meet some requirements, best first.
///
/// Discrete GPUs come first, then integrated ones, accelerators and CPUs, and simulators last. A
/// GPU that is reached through a layer over Direct3D or Vulkan (OpenCLOn12, clvk, Zink) ranks below
/// every GPU with a native driver, and likewise for the other kinds of device. Devices of Mesa's
/// Clover rank below the layered ones. Among equals, more memory wins, and then more compute units.
/// Each method adds a requirement, and a device must meet them all.
///
/// ```
/// use dyncl::{DeviceKind, ErrorKind, Feature, Selector};
///
/// let selector = Selector::from_env()?
///     .kind(DeviceKind::GPU | DeviceKind::CPU)
///     .feature(Feature::Fp64)
///     .min_memory(256 << 20);
/// match selector.devices() {
///     Ok(devices) => assert!(devices[0].supports(Feature::Fp64)),
///     // The message says why each device was rejected.
///     Err(error) => assert_eq!(error.kind(), ErrorKind::NoDevice),
/// }
/// # Ok::<(), dyncl::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Selector {
    library: Option<Library>,
    requirements: Vec<Requirement>,
    filters: Vec<Filter>,
    /// The value of `DYNCL_DEVICE`, if that was read, so that errors can point to it.
    variable: Option<String>,
    share: Option<Share>,
}

/// A device that meets the requirements.
type Fitting = (Rank, Position, Device);

/// What a look at every platform found.
#[derive(Default)]
struct Survey {
    /// Best first, but for a share, which comes before all.
    fitting: Vec<Fitting>,
    /// How many of those are this process's to list. The others are only fallbacks.
    listed: usize,
    /// Why each other device, and each platform without one, was passed over.
    reasons: Vec<String>,
    has_devices: bool,
}

impl Selector {
    /// Accepts every available device of the system's library. It ignores `DYNCL_DEVICE`, and the
    /// rank that MPI or Slurm assigns.
    pub fn new() -> Self {
        Self::default()
    }

    /// Accepts what `DYNCL_DEVICE` names, or every device if that is unset or blank.
    ///
    /// The syntax is that of [`Selector::from_str`].
    ///
    /// Under MPICH, Open MPI or Slurm, the process's rank on its machine decides which of the best,
    /// equally ranked devices comes first. See [clusters](crate::manual::clusters).
    pub fn from_env() -> Result<Self> {
        let share = Share::from_launcher();
        let Some(value) = raw::env::var("DYNCL_DEVICE") else {
            return Ok(Self {
                share,
                ..Self::new()
            });
        };
        let value = value.to_string_lossy().into_owned();
        let selector =
            Self::from_str(&value).map_err(|error| error.about(format_args!("DYNCL_DEVICE")))?;
        Ok(Self {
            variable: Some(value),
            share,
            ..selector
        })
    }

    /// Accepts what `DYNCL_DEVICE` names, or else what `default` names in the same syntax.
    ///
    /// `from_env_or("gpu")` finds a GPU, unless a user or a test machine asks for something else.
    #[inline]
    pub fn from_env_or(default: &str) -> Result<Self> {
        let (default, chosen) = (Self::from_str(default)?, Self::from_env()?);
        Ok(if chosen.requirements.is_empty() {
            Self {
                share: chosen.share,
                ..default
            }
        } else {
            chosen
        })
    }

    /// Accepts what `DYNCL_DEVICE` names, or else the devices that are not the host's own cores.
    #[cfg(feature = "tensor")]
    pub(crate) fn from_env_or_offload() -> Result<Self> {
        let chosen = Self::from_env()?;
        Ok(match chosen.requirements.is_empty() {
            true => chosen.kind(DeviceKind::GPU | DeviceKind::ACCELERATOR),
            false => chosen,
        })
    }

    /// Looks in `library` instead of the system's.
    pub fn library(self, library: &Library) -> Self {
        Self {
            library: Some(*library),
            ..self
        }
    }

    /// Requires any one of these kinds. A simulator matches no kind, whatever it reports.
    #[inline]
    pub fn kind(self, kinds: DeviceKind) -> Self {
        self.with(Requirement::Kind(kinds))
    }

    /// Requires a feature.
    #[inline]
    pub fn feature(self, feature: Feature) -> Self {
        self.with(Requirement::Feature(feature))
    }

    /// Requires an extension, such as `cl_khr_gl_sharing`.
    #[inline]
    pub fn extension(self, name: &str) -> Self {
        self.with(Requirement::Extension(name.to_owned()))
    }

    /// Requires at least this [`Device::version`].
    #[inline]
    pub fn min_version(self, version: Version) -> Self {
        self.with(Requirement::Version(version))
    }

    /// Requires at least this many bytes of global memory.
    #[inline]
    pub fn min_memory(self, bytes: u64) -> Self {
        self.with(Requirement::Memory(bytes))
    }

    /// Requires that the device's name, or AMD's name for the board, contains `part`, ignoring
    /// case.
    #[inline]
    pub fn name(self, part: &str) -> Self {
        self.with(Requirement::name(part))
    }

    /// Requires this [`Device::uuid`].
    #[inline]
    pub fn uuid(self, uuid: Uuid) -> Self {
        self.with(Requirement::Uuid(uuid))
    }

    /// Requires that `accepts` returns `true`. It is called only for devices that meet the other
    /// requirements.
    pub fn filter(mut self, accepts: impl Fn(&Device) -> bool + Send + Sync + 'static) -> Self {
        self.filters.push(Filter::new(accepts));
        self
    }

    /// Divides the best matching devices among the `ranks` processes of this machine, and selects
    /// the share of process `rank`. Only devices that are about as good as the best one are
    /// divided.
    ///
    /// The devices are assigned round-robin, in an order that all processes agree on, and a card
    /// that two drivers offer counts once. With more ranks than devices, several ranks get the same
    /// device. [`devices`](Self::devices) lists only the share. [`queue`](Self::queue) tries the
    /// other devices too, if no device of the share works.
    ///
    /// This replaces the rank that [`from_env`](Self::from_env) takes from MPI or Slurm.
    /// [Clusters](crate::manual::clusters) has the rules.
    ///
    /// ```
    /// // The second of two workers gets the second and the fourth of four cards.
    /// let devices = dyncl::Selector::from_env()?.share(1, 2).devices()?;
    /// // If there is only one card, both workers get it.
    /// assert!(!devices.is_empty());
    /// # Ok::<(), dyncl::Error>(())
    /// ```
    #[inline]
    pub fn share(mut self, rank: usize, ranks: usize) -> Self {
        let ranks = Some(ranks);
        self.share = Some(Share { rank, ranks });
        self
    }

    #[inline]
    fn with(mut self, requirement: Requirement) -> Self {
        self.requirements.push(requirement);
        self
    }

    /// Lists the devices that fit, best first. The list is never empty.
    ///
    /// A platform or a device that fails is skipped.
    ///
    /// # Errors
    ///
    /// Those of [`Library::load`]; [`NoPlatform`](crate::ErrorKind::NoPlatform) without a driver;
    /// [`NoDevice`](crate::ErrorKind::NoDevice), with each device's reason, if none fits; and
    /// [`InvalidInput`](crate::ErrorKind::InvalidInput) for a [`share`](Self::share) with `rank >= ranks`.
    #[inline]
    pub fn devices(&self) -> Result<Vec<Device>> {
        let survey = self.survey()?;
        if survey.fitting.is_empty() {
            return Err(self.no_device(&survey));
        }
        Ok(survey
            .fitting
            .into_iter()
            .take(survey.listed)
            .map(|(.., device)| device)
            .collect())
    }

    /// What `open` makes of the best device on which it succeeds.
    pub(crate) fn first_working<T>(&self, mut open: impl FnMut(&Device) -> Result<T>) -> Result<T> {
        let mut survey = self.survey()?;
        for (_, position, device) in &survey.fitting {
            match open(device) {
                Ok(opened) => return Ok(opened),
                Err(error) => {
                    let reason = format!("{} does not work: {error}", label(*position, device));
                    log::warn!("{reason}");
                    survey.reasons.push(reason);
                }
            }
        }
        Err(self.no_device(&survey))
    }

    fn survey(&self) -> Result<Survey> {
        let library = self.library.map_or_else(Library::load, Ok)?;
        let platforms = library.platforms()?;
        if platforms.is_empty() {
            return Err(no_platform(library.path()));
        }
        let mut survey = Survey::default();
        for (index, platform) in platforms.iter().enumerate() {
            let name = &platform.gate().name;
            match platform.devices() {
                Ok(devices) if devices.is_empty() => survey
                    .reasons
                    .push(format!("platform {name:?} lists no device")),
                Ok(devices) => self.sort_out(index, devices, &mut survey),
                Err(error) => {
                    let reason = format!("platform {name:?} does not work: {error}");
                    log::warn!("{reason}");
                    survey.reasons.push(reason);
                }
            }
        }
        survey.listed = match self.share {
            Some(share) => share.arrange(&mut survey.fitting)?,
            None => survey.fitting.len(),
        };
        Ok(survey)
    }

    #[inline(never)]
    fn sort_out(&self, platform: usize, devices: Vec<Device>, survey: &mut Survey) {
        survey.has_devices = true;
        for (index, device) in devices.into_iter().enumerate() {
            let position = (platform, index);
            match self.objection(&device, position) {
                None => {
                    let rank = RankCriteria::of(&device).rank();
                    let place = survey.fitting.partition_point(|(other, ..)| *other <= rank);
                    survey.fitting.insert(place, (rank, position, device));
                }
                Some(objection) => survey
                    .reasons
                    .push(format!("{} {objection}", label(position, &device))),
            }
        }
    }

    pub(crate) fn objection(&self, device: &Device, position: Position) -> Option<String> {
        if let Ok(false) = device.available() {
            return Some("is not available".to_owned());
        }
        let objection = self.requirements.iter().find_map(|requirement| {
            let objection = requirement.objection(device, position);
            objection.unwrap_or_else(|error| Some(format!("is ruled out: {error}")))
        });
        if objection.is_none() && self.filters.iter().any(|filter| !filter.accepts(device)) {
            return Some("is ruled out by the app's filter".to_owned());
        }
        objection
    }

    /// The library, if one was named, and the value of `DYNCL_DEVICE`, if that was read.
    #[cfg(feature = "probe")]
    pub(crate) fn sources(&self) -> (Option<Library>, Option<&str>) {
        (self.library, self.variable.as_deref())
    }

    /// Whether the choice depends on all the devices that fit, and not only on the best.
    #[cfg(feature = "probe")]
    pub(crate) fn has_share(&self) -> bool {
        self.share.is_some()
    }

    /// This process's first choice among devices that fit, which are given best first.
    #[cfg(feature = "probe")]
    pub(crate) fn choose(&self, devices: Vec<(Position, Device)>) -> Result<Option<Device>> {
        let ranked = |(position, device)| (RankCriteria::of(&device).rank(), position, device);
        let mut fitting = Vec::from_iter(devices.into_iter().map(ranked));
        if let Some(share) = self.share {
            share.arrange(&mut fitting)?;
        }
        Ok(fitting.into_iter().next().map(|(.., device)| device))
    }

    /// An [`objection`](Self::objection) that needs no driver.
    #[cfg(feature = "probe")]
    pub(crate) fn objection_to_kind(&self, kind: DeviceKind) -> Option<String> {
        (self.requirements.iter()).find_map(|requirement| requirement.objection_to_kind(kind))
    }

    /// An [`objection`](Self::objection) as a sentence, with the variable that may be behind it.
    #[cfg(feature = "probe")]
    pub(crate) fn explain(&self, objection: &str) -> String {
        match &self.variable {
            Some(value) => format!("it {objection} (DYNCL_DEVICE={value:?})"),
            None => format!("it {objection}"),
        }
    }

    fn no_device(&self, survey: &Survey) -> Error {
        let reasons = survey.reasons.join("; ");
        match &self.variable {
            _ if !survey.has_devices => error!(
                NoDevice,
                "no OpenCL device: {reasons}; check that the driver suits your GPU and that this \
                 user or container may open it, or install PoCL for the CPU"
            ),
            Some(value) => error!(
                NoDevice,
                "no OpenCL device fits DYNCL_DEVICE={value:?}: {reasons}"
            ),
            None => error!(NoDevice, "no OpenCL device fits: {reasons}"),
        }
    }
}

impl FromStr for Selector {
    type Err = Error;

    /// Reads a user's choice of at most 1,024 bytes. Case and surrounding whitespace are ignored.
    ///
    /// | Text | Devices |
    /// |---|---|
    /// | blank | All. |
    /// | `gpu`, `cpu`, `accelerator` | Those of that kind. |
    /// | `1:0` | The first device of the second platform, as `dyncl info` numbers them. |
    /// | a UUID | The one with that [`Device::uuid`]. |
    /// | any other | Those with that text in their name. |
    fn from_str(text: &str) -> Result<Self> {
        Ok(Self {
            requirements: Vec::from_iter(Requirement::parse(text)?),
            ..Self::new()
        })
    }
}

fn label((platform, index): Position, device: &Device) -> String {
    format!("{platform}:{index} {:?}", device.gate().name)
}

pub(crate) fn no_platform(library: Option<&Path>) -> Error {
    let file = library.map_or("the library".into(), |path| path.to_string_lossy());
    let registration = if cfg!(target_os = "linux") {
        " (a container also needs its .icd file in /etc/OpenCL/vendors)"
    } else {
        ""
    };
    error!(
        NoPlatform,
        "no OpenCL driver: {file} loaded, but lists no platform; install your GPU vendor's \
         driver{registration}, or PoCL for the CPU"
    )
}
