//! Listing a platform's devices.

use std::sync::Mutex;

use super::Device;
use crate::raw;
use crate::safe::Platform;
use crate::safe::driver::{Handle, call, lock};
use crate::safe::error::Result;
use crate::safe::object::library::enumerate;

impl Platform {
    /// Lists the platform's devices, which may be none.
    #[doc(alias = "clGetDeviceIDs")]
    pub fn devices(&self) -> Result<Vec<Device>> {
        let (platform, all) = (self.as_raw(), raw::CL_DEVICE_TYPE_ALL);
        let handles = enumerate(raw::CL_DEVICE_NOT_FOUND, &|room, list, count| {
            // SAFETY: `enumerate` gives storage for `room` handles, and a writable count.
            unsafe {
                call!(
                    self.gate(),
                    clGetDeviceIDs(platform, all, room, list, count)
                )
            }
        })?;
        let mut devices = Vec::new();
        for &handle in &handles {
            devices.push(self.root_device(handle)?);
        }
        Ok(devices)
    }

    pub(super) fn root_device(&self, handle: Handle) -> Result<Device> {
        /// Each root device seen so far, so that what is known of it is learned once.
        static KNOWN: Mutex<Vec<Device>> = Mutex::new(Vec::new());
        let mut known = lock(&KNOWN)?;
        let is_it = |device: &&Device| {
            device.handle() == handle && device.platform().library() == self.library()
        };
        if let Some(device) = known.iter().find(is_it) {
            return Ok(device.clone());
        }
        let device = Device::new(*self, handle, None);
        known.push(device.clone());
        Ok(device)
    }
}
