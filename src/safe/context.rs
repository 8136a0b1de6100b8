//! Contexts: devices that share memory objects, programs and events.

use std::ffi::{CStr, c_char, c_void};
use std::ptr;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard};

use super::error::{Result, error, log_failure};
use super::gate::{Gate, Need, call, create};
use super::handle::{Handle, HandleList, identified_by_handle};
use super::info::{info_funcs, info_source, info_walk};
use super::quirk::{INT_MAX, Quirk, Quirks};
use super::sync::lock;
use super::{Device, Feature, Platform, Version, worker};
use crate::raw::{self, cl_context, cl_context_properties};

/// Devices of one platform that share buffers, programs and events.
///
/// What the driver reports about a context goes to [`log`], with the target `dyncl::driver`.
/// Clones share the context.
#[derive(Clone)]
#[doc(alias = "cl_context")]
pub struct Context(Arc<Shared>);

struct Shared {
    handle: Handle,
    devices: Vec<Device>,
    /// The device of the lowest version, whose gate is the context's.
    oldest: Device,
    /// Those of any device.
    quirks: Quirks,
    samplers: Mutex<Vec<KeptSampler>>,
    /// No command is known to have failed in a way that lets later ones overtake earlier ones.
    trusts_order: AtomicBool,
}

/// One reference to a sampler, which is released with the context, after all of its queues. PoCL
/// frees a released sampler that a queued launch has yet to read.
#[derive(Clone, Copy)]
pub(crate) struct KeptSampler {
    pub(crate) handle: Handle,
    /// Tells a kernel whether its argument has changed.
    pub(crate) id: u64,
    /// What it was made with, unless it was taken over.
    pub(crate) modes: Option<[u32; 3]>,
}

impl Context {
    /// Makes a context for one device, which needs OpenCL 1.1.
    #[doc(alias = "clCreateContext")]
    pub fn new(device: &Device) -> Result<Self> {
        Self::with_devices(std::slice::from_ref(device))
    }

    /// Makes a context for several devices of one platform.
    pub fn with_devices(devices: &[Device]) -> Result<Self> {
        // SAFETY: there is no property to vouch for.
        unsafe { Self::with_properties(devices, &[]) }
    }

    /// Makes a context with further keys and values, such as `CL_GL_CONTEXT_KHR` for sharing with
    /// OpenGL. `CL_CONTEXT_PLATFORM` is always set, and is refused among them.
    ///
    /// # Safety
    ///
    /// Each value must be what its key's specification asks for, for as long as it asks.
    pub unsafe fn with_properties(
        devices: &[Device],
        properties: &[(cl_context_properties, cl_context_properties)],
    ) -> Result<Self> {
        let oldest = admit(devices)?;
        if (properties.iter()).any(|&(key, _)| key == 0 || key == raw::CL_CONTEXT_PLATFORM) {
            return Err(error!(
                InvalidInput,
                "leave `CL_CONTEXT_PLATFORM` and the closing 0 out of a context's properties"
            ));
        }
        let platform = oldest.platform().as_raw().expose_provenance() as cl_context_properties;
        let mut list = vec![raw::CL_CONTEXT_PLATFORM, platform];
        list.extend(properties.iter().flat_map(|&(key, value)| [key, value]));
        list.push(0);
        let handles: Vec<_> = devices.iter().map(Device::handle).collect();
        let handles = HandleList(&handles);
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

    fn adopt(handle: Handle, devices: &[Device], oldest: Device) -> Self {
        devices.iter().for_each(Device::keep_if_freed_in_use);
        Self(Arc::new(Shared {
            handle,
            devices: devices.to_vec(),
            oldest,
            quirks: (devices.iter())
                .fold(Quirks::default(), |all, one| all.union(one.gate().quirks)),
            samplers: Mutex::default(),
            trusts_order: AtomicBool::new(true),
        }))
    }

    /// The handle, which is valid while this context lives. No reference is handed over.
    #[inline]
    pub fn as_raw(&self) -> cl_context {
        self.0.handle.0
    }

    /// The devices, in the order they were given. There is at least one.
    #[doc(alias("CL_CONTEXT_DEVICES", "CL_CONTEXT_NUM_DEVICES"))]
    pub fn devices(&self) -> &[Device] {
        &self.0.devices
    }

    /// The platform of the devices.
    pub fn platform(&self) -> Platform {
        self.0.oldest.platform()
    }

    /// Whether every device supports `feature`.
    pub fn supports(&self, feature: Feature) -> bool {
        self.require(feature).is_ok()
    }

    pub(crate) fn require(&self, feature: Feature) -> Result<()> {
        self.devices()
            .iter()
            .try_for_each(|device| device.require(feature))
    }

    #[inline]
    pub(crate) fn gate(&self) -> &Gate {
        self.0.oldest.gate()
    }

    #[inline]
    pub(crate) fn has(&self, quirk: Quirk) -> bool {
        self.0.quirks.contains(quirk)
    }

    /// Refuses numbers that the driver would [cut short](Quirk::CutsOffsets).
    pub(crate) fn check_fits_int(&self, what: &str, numbers: &[usize]) -> Result<()> {
        if numbers.iter().any(|&number| number > INT_MAX) && self.has(Quirk::CutsOffsets) {
            let name = &self.gate().name;
            return Err(error!(
                Unsupported,
                "{name:?} takes no number over {INT_MAX} in {what}, which would be {numbers:?}"
            ));
        }
        Ok(())
    }

    pub(crate) fn samplers(&self) -> MutexGuard<'_, Vec<KeptSampler>> {
        lock(&self.0.samplers)
    }

    pub(crate) fn trusts_order(&self) -> bool {
        self.0.trusts_order.load(Ordering::Acquire)
    }

    pub(crate) fn distrust_order(&self) {
        self.0.trusts_order.store(false, Ordering::Release);
    }

    /// Refuses an allocation that is larger than each device's memory. Oclgrind ends the process on
    /// one. The limit for one buffer is left to the driver, as NVIDIA's goes past it.
    #[inline]
    pub(crate) fn check_room(&self, size: usize) -> Result<()> {
        /// No driver is harmed by trying this much, so smaller allocations ask nothing.
        const HARMLESS: usize = 1 << 30;
        let lacks_room =
            |device: &Device| (device.global_mem_size()).is_ok_and(|room| room < size as u64);
        if size > HARMLESS && self.devices().iter().all(lacks_room) {
            return Err(error!(OutOfMemory, "no device has that much memory"));
        }
        Ok(())
    }

    /// Refuses an object of another context, which a driver need not notice.
    #[inline]
    pub(crate) fn check_owns(&self, what: &str, owner: &Self) -> Result<()> {
        if self != owner {
            return Err(error!(
                InvalidInput,
                "the {what} belongs to another context"
            ));
        }
        Ok(())
    }

    pub(crate) fn check_has(&self, device: &Device) -> Result<()> {
        if !self.devices().contains(device) {
            let name = &device.gate().name;
            return Err(error!(
                InvalidInput,
                "{name:?} is not one of the context's devices"
            ));
        }
        Ok(())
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
    }
    // The API is thread-safe only from 1.1 on (appendix A.2).
    oldest
        .gate()
        .require("a context", Need::version(Version::V1_1))?;
    if oldest.has(Quirk::NotThreadSafe) {
        super::process::take_turns();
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
        worker::log_message(message.to_string_lossy().trim_end().to_owned());
    }
}

impl Drop for Shared {
    fn drop(&mut self) {
        for sampler in lock(&self.samplers).iter() {
            // SAFETY: each entry owns one reference.
            log_failure(unsafe { call!(self.oldest.gate(), clReleaseSampler(sampler.handle.0)) });
        }
        // SAFETY: this owns one reference.
        log_failure(unsafe { call!(self.oldest.gate(), clReleaseContext(self.handle.0)) });
    }
}

identified_by_handle!(Context);
info_source!(Context, |this| this.gate(), clGetContextInfo(this.as_raw()));
info_walk!(Context: QUERIES);
info_funcs! {
    impl Context as QUERIES;

    /// The driver's count of references, which is good only for finding leaks.
    pub fn reference_count -> u32 = CL_CONTEXT_REFERENCE_COUNT;
    /// The keys and values that the context was made with, and a closing 0.
    pub fn properties -> Vec<isize> = CL_CONTEXT_PROPERTIES;
    fn num_devices -> u32 = CL_CONTEXT_NUM_DEVICES, since 1.1;
    fn device_handles -> Vec<Handle> = CL_CONTEXT_DEVICES;
}
