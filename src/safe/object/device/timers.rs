//! The clocks of a device and of its host.

use std::time::Duration;

use super::{Device, Feature};
use crate::Result;
use crate::safe::driver::call;

/// The same moment on the device's clock and on the host's. Each clock has its own starting point.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Timestamps {
    /// The time on the device's clock, which profiling also uses.
    pub device: Duration,
    /// The time on the clock of [`Device::host_timer`].
    pub host: Duration,
}

impl Device {
    /// Reads the device's and the host's clock at once, so that one can be converted to the other.
    ///
    /// It needs [`Feature::Timers`], and may be slow.
    #[doc(alias = "clGetDeviceAndHostTimer")]
    #[inline]
    pub fn timestamps(&self) -> Result<Timestamps> {
        self.require(Feature::Timers)?;
        let (mut device, mut host) = (0, 0);
        // SAFETY: the device is alive and has timers, and both times can be written.
        unsafe {
            call!(
                self.gate(),
                clGetDeviceAndHostTimer(self.as_raw(), &mut device, &mut host)
            )?
        };
        Ok(Timestamps {
            device: Duration::from_nanos(device),
            host: Duration::from_nanos(host),
        })
    }

    /// Reads the host's clock as the driver sees it, which is quick. It needs [`Feature::Timers`].
    #[doc(alias = "clGetHostTimer")]
    #[inline]
    pub fn host_timer(&self) -> Result<Duration> {
        self.require(Feature::Timers)?;
        let mut host = 0;
        // SAFETY: the device is alive and has timers, and the time can be written.
        unsafe { call!(self.gate(), clGetHostTimer(self.as_raw(), &mut host))? };
        Ok(Duration::from_nanos(host))
    }
}
