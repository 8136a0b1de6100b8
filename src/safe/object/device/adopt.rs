//! Devices that other code found or made.

use super::Device;
use crate::raw::{self, cl_device_id, cl_uint};
use crate::safe::driver::{Gate, Handle, Need, call, release};
use crate::safe::error::{Result, error};
use crate::safe::info::{self, Decode, info_source};
use crate::{Library, Platform, Version};

/// The most ancestors of a sub-device. It ends the search if a driver's parents form a ring.
const MAX_DEPTH: usize = 64;

impl Device {
    /// Takes over one reference to a device. After an error, the caller still owns it.
    ///
    /// Only sub-devices are reference-counted, so a root device needs no reference.
    ///
    /// # Safety
    ///
    /// `raw` is NULL, which is an error, or a live device that `library` returned. If it is a
    /// sub-device, the caller owns the reference.
    #[inline]
    pub unsafe fn from_raw(library: &Library, raw: cl_device_id) -> Result<Self> {
        let handle = Handle::given(raw)?;
        // SAFETY: the caller's promise.
        let platform = unsafe { Self::platform_of(library, handle)? };
        // SAFETY: the caller vouches for the device, and the device for its platform.
        let device = unsafe { Self::adopt(platform, handle)? };
        if device.parent().is_some() {
            // SAFETY: this is the caller's reference, and `device` has taken one of its own.
            unsafe { release!(device.platform().gate(), clReleaseDevice(Handle(raw))) };
        }
        Ok(device)
    }

    /// # Safety
    ///
    /// `handle` is a live device of `library`.
    #[inline]
    pub(crate) unsafe fn platform_of(library: &Library, handle: Handle) -> Result<Platform> {
        let gate = library.baseline();
        let platform = Stranger { gate, handle }.ask(raw::CL_DEVICE_PLATFORM)?;
        library.platform(platform.ok_or_else(|| error!(BadAnswer, "the device names no platform"))?)
    }

    /// Wraps a device, and takes a reference of its own to it and to each counted ancestor.
    ///
    /// # Safety
    ///
    /// `handle` is a live device of `platform`.
    #[inline]
    pub(crate) unsafe fn adopt(platform: Platform, mut handle: Handle) -> Result<Self> {
        let (gate, roots) = (platform.gate(), platform.devices()?);
        let mut descendants = Vec::new();
        while !roots.iter().any(|root| root.handle() == handle) {
            gate.require("a sub-device", Need::version(Version::V1_2))?;
            let Some(parent) = Stranger { gate, handle }.ask(raw::CL_DEVICE_PARENT_DEVICE)? else {
                break;
            };
            if descendants.len() == MAX_DEPTH {
                return Err(error!(
                    BadAnswer,
                    "the device has more than {MAX_DEPTH} ancestors"
                ));
            }
            descendants.push(handle);
            handle = parent;
        }
        let mut device = platform.root_device(handle)?;
        for handle in descendants.into_iter().rev() {
            // SAFETY: this is the caller's live device, or an ancestor that the driver named.
            unsafe { call!(gate, clRetainDevice(handle.0))? };
            device = Self::new(platform, handle, Some(device));
        }
        Ok(device)
    }
}

/// A live device that is not wrapped yet.
struct Stranger {
    gate: &'static Gate,
    handle: Handle,
}

info_source!(Stranger, |this| this.gate, clGetDeviceInfo(this.handle.0));

impl Stranger {
    /// Asks for the device's platform or its parent.
    #[inline]
    fn ask(&self, param: cl_uint) -> Result<Option<Handle>> {
        // SAFETY: both queries only write a handle.
        let bytes = unsafe { info::bytes(self, param, Handle::WIDTH)? };
        Ok(Handle::decode(&bytes).filter(|handle| *handle != Handle::NULL))
    }
}
