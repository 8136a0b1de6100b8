//! Making contexts.

use std::ffi::{CStr, c_char, c_void};
use std::ptr;

use super::Context;
use crate::raw::{self, cl_context, cl_context_properties};
use crate::safe::Version;
use crate::safe::driver::{
    Handle, HandleList, Need, Quirk, SavedHandlers, create, take_turns, watch_exit,
};
use crate::safe::error::{Result, error};
use crate::safe::object::{Device, event_thread};

impl Context {
    /// Makes a context for one device. The device must support OpenCL 1.1 or later.
    #[doc(alias = "clCreateContext")]
    pub fn new(device: &Device) -> Result<Self> {
        Self::with_devices(std::slice::from_ref(device))
    }

    /// Makes a context for several devices of one platform.
    pub fn with_devices(devices: &[Device]) -> Result<Self> {
        // SAFETY: there is no property to vouch for.
        unsafe { Self::with_properties(devices, &[]) }
    }

    /// Makes a context with extra properties, such as `CL_GL_CONTEXT_KHR` for sharing with OpenGL.
    /// `CL_CONTEXT_PLATFORM` is always set for you, and is refused in `properties`.
    ///
    /// # Safety
    ///
    /// Each value must be what the specification requires for its key, and must stay valid for as
    /// long as the specification requires.
    pub unsafe fn with_properties(
        devices: &[Device],
        properties: &[(cl_context_properties, cl_context_properties)],
    ) -> Result<Self> {
        let oldest = admit(devices)?;
        devices.iter().try_for_each(Device::check_linker)?;
        watch_exit();
        if (properties.iter()).any(|&(key, _)| key == 0 || key == raw::CL_CONTEXT_PLATFORM) {
            return Err(error!(
                InvalidInput,
                "leave `CL_CONTEXT_PLATFORM` and the closing 0 out of a context's properties"
            ));
        }
        let platform = oldest.platform().as_raw().expose_provenance() as cl_context_properties;
        let mut list = vec![raw::CL_CONTEXT_PLATFORM, platform];
        for &(key, value) in properties {
            list.extend_from_slice(&[key, value]);
        }
        list.push(0);
        let mut handles = Vec::new();
        for device in devices {
            handles.push(device.handle());
        }
        let (handles, _handlers) = (HandleList(&handles), SavedHandlers::new());
        // SAFETY: the devices are alive and of the platform in the list, which ends with 0. The
        // callback needs no data. The caller vouches for the other properties.
        let handle = unsafe {
            create!(
                oldest.gate(),
                clCreateContext(
                    list.as_ptr(),
                    handles.count(),
                    handles.as_ptr(),
                    Some(on_driver_message),
                    ptr::null_mut(),
                )
            )?
        };
        Ok(Self::adopt(Handle(handle), devices, oldest))
    }

    /// Takes over one reference to a context. After an error, the caller still owns it.
    ///
    /// # Safety
    ///
    /// `raw` is NULL, which is an error, or a live context of exactly `devices`, and the caller
    /// owns the reference.
    pub unsafe fn from_raw(devices: &[Device], raw: cl_context) -> Result<Self> {
        let (handle, oldest) = (Handle::given(raw)?, admit(devices)?);
        Ok(Self::adopt(handle, devices, oldest))
    }
}

/// Makes sure that `devices` can form a context, and returns the one of the lowest version.
fn admit(devices: &[Device]) -> Result<Device> {
    let Some(oldest) = devices.iter().min_by_key(|device| device.version()) else {
        return Err(error!(InvalidInput, "a context needs at least one device"));
    };
    for (index, device) in devices.iter().enumerate() {
        let (name, other) = (&device.gate().name, &oldest.gate().name);
        if device.platform() != oldest.platform() {
            return Err(error!(
                InvalidInput,
                "{name:?} and {other:?} are of different platforms, so each needs its own context"
            ));
        }
        if devices[..index].contains(device) {
            return Err(error!(
                InvalidInput,
                "{name:?} is given twice for one context"
            ));
        }
        if device.has(Quirk::CorruptsItsClient) {
            return Err(error!(
                Unsupported,
                "{name:?} is reached through PoCL-Remote, which corrupts the app's memory and reports \
                 failed commands as complete; DYNCL_WORKAROUNDS=-no-context uses it all the same"
            ));
        }
        if device.has(Quirk::ReturnsBeforeOtherDevices) && devices.len() > 1 {
            return Err(error!(
                Unsupported,
                "{name:?} does not wait for the commands of other devices, so it needs its own context"
            ));
        }
    }
    // The API is thread-safe only from 1.1 on (appendix A.2).
    oldest
        .gate()
        .require("a context", Need::version(Version::V1_1))?;
    if oldest.has(Quirk::NotThreadSafe) {
        take_turns();
    }
    Ok(oldest.clone())
}

unsafe extern "system" fn on_driver_message(
    message: *const c_char,
    _private_info: *const c_void,
    _private_size: usize,
    _user_data: *mut c_void,
) {
    if !message.is_null() && log::max_level() >= log::Level::Warn {
        // SAFETY: the driver passes a C string (§4.4).
        let message = unsafe { CStr::from_ptr(message) };
        event_thread::log_message(message.to_string_lossy().trim_end().to_owned());
    }
}
