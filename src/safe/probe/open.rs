//! From a report back to a live device.

use super::field::plain;
use super::reply::Identity;
use super::{DeviceReport, PlatformReport, Report, Verdict};
use crate::safe::error::{Error, Result, error};
use crate::{Device, Library, Platform, Selector};

impl Report {
    /// Loads OpenCL into this process, and returns the [`Device`] for `device`, which must have
    /// passed the probe.
    ///
    /// It makes only the calls that already succeeded in that device's child process, so no other
    /// platform is asked for its devices. A [hazard](Report::hazard) is logged as a warning.
    ///
    /// # Errors
    ///
    /// Those of [`Library::load`]; [`InvalidInput`](crate::ErrorKind::InvalidInput) for a device
    /// that did not pass; and [`NoDevice`](crate::ErrorKind::NoDevice) if the report is out of date:
    /// the library, the platforms, the device or its driver changed, or `DYNCL_DEVICE` now names
    /// another device. Then probe again.
    pub fn open(&self, device: &DeviceReport) -> Result<Device> {
        let (platform_index, device_index) = device.position;
        self.platforms
            .get(platform_index)
            .filter(|platform| platform.devices.get(device_index) == Some(device))
            .ok_or_else(|| error!(InvalidInput, "{device} is not a device of this report"))?;
        if device.verdict != Verdict::Works {
            return Err(error!(
                InvalidInput,
                "{device} cannot be opened: it {}", device.verdict
            ));
        }
        let selector = Selector::from_env()?;
        if let Some(hazard) = self.hazard() {
            log::warn!("{hazard}");
        }

        let live = self.find(Library::load()?, device)?;
        match selector.objection(&live, device.position) {
            Some(objection) => Err(out_of_date(&format!(
                "for {device}, {}",
                selector.explain(&objection)
            ))),
            None => Ok(live),
        }
    }

    /// Opens the best device that passed the probe and that `selector` accepts, as [`Report::open`] does.
    ///
    /// No driver is loaded unless a device of the right [kind](Selector::kind) has passed. If the selector
    /// [divides the devices among processes](Selector::share), it divides only those that passed.
    ///
    /// # Errors
    ///
    /// Those of [`Report::working`] and [`Report::open`], and [`NoDevice`](crate::ErrorKind::NoDevice)
    /// with each device's reason if none fits.
    pub fn select(&self, selector: &Selector) -> Result<Device> {
        let (mut reasons, mut hazard) = (Vec::new(), self.hazard());
        let mut fitting = Vec::new();
        for device in self.working()? {
            let mut objection = selector.objection_to_kind(device.kind);
            if objection.is_none() {
                if let Some(hazard) = hazard.take() {
                    log::warn!("{hazard}");
                }
                let live =
                    self.find(selector.sources().0.map_or_else(Library::load, Ok)?, device)?;
                objection = selector.objection(&live, device.position);
                match objection {
                    None if selector.has_share() => fitting.push((device.position, live)),
                    None => return Ok(live),
                    Some(_) => {}
                }
            }
            reasons.extend(objection.map(|it| format!("for {device}, {}", selector.explain(&it))));
        }
        selector.choose(fitting)?.ok_or_else(|| {
            let reasons = reasons.join("; ");
            error!(NoDevice, "no OpenCL device that works fits: {reasons}")
        })
    }

    /// `device` is one of this report's.
    fn find(&self, library: Library, device: &DeviceReport) -> Result<Device> {
        let (platform, index) = device.position;
        let changed = || out_of_date(&format!("{device} or its driver has changed"));
        let platforms = self.same_platforms(library)?;
        let (live, reported) =
            (platforms.get(platform).zip(self.platforms.get(platform))).ok_or_else(changed)?;
        (same_devices(*live, reported)?.into_iter().nth(index))
            .filter(|live| {
                device.is_same_as(&DeviceReport::of(live, device.position, Verdict::Works))
            })
            .ok_or_else(changed)
    }

    fn same_platforms(&self, library: Library) -> Result<Vec<Platform>> {
        let path = library
            .path()
            .map(|path| plain(&path.to_string_lossy()).into());
        if path != self.library {
            return Err(out_of_date("the library is another one"));
        }
        let platforms = library.platforms()?;
        if !platforms
            .iter()
            .map(Identity::of)
            .eq(self.platforms.iter().map(PlatformReport::identity))
        {
            return Err(out_of_date("the platforms have changed"));
        }
        Ok(platforms)
    }
}

/// The whole list must match: twins without a UUID can be told apart only by their places in it.
fn same_devices(platform: Platform, reported: &PlatformReport) -> Result<Vec<Device>> {
    let devices = platform.devices()?;
    let names = devices.iter().map(|device| plain(&device.gate().name));
    if !names.eq(reported.devices.iter().map(|device| device.name.as_str())) {
        return Err(out_of_date(&format!(
            "the devices of {:?} have changed",
            reported.name
        )));
    }
    Ok(devices)
}

impl PlatformReport {
    fn identity(&self) -> Identity {
        Identity {
            name: self.name.clone(),
            version: self.version.clone(),
        }
    }
}

impl DeviceReport {
    /// Memory and compute units do not count, as CPU drivers report what the process may use now.
    fn is_same_as(&self, other: &Self) -> bool {
        *self
            == Self {
                memory: self.memory,
                compute_units: self.compute_units,
                ..other.clone()
            }
    }
}

fn out_of_date(reason: &str) -> Error {
    error!(
        NoDevice,
        "the probe's report is out of date: {reason}; probe again"
    )
}
