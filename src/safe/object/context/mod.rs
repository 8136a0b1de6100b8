//! Contexts: devices that share memory objects, programs and events.

mod borrow;
mod create;
mod kept;

use std::hint;
use std::sync::{Arc, MutexGuard};

use self::kept::Kept;
pub(crate) use self::kept::{DeferredRelease, KeptSampler};
use super::health::FailureCount;
use super::{Device, Feature, Platform};
use crate::raw::{CL_MEM_ALLOC_HOST_PTR, cl_context, cl_mem_flags};
use crate::safe::driver::{Gate, Handle, Quirk, Quirks, identified_by_handle, lock, release};
use crate::safe::error::{Result, error, log_failure};
use crate::safe::info::{info_funcs, info_source, info_walk};

/// Devices of one platform that share buffers, programs and events.
///
/// Messages that the driver sends to the context's callback go to [`log`], with the target
/// `dyncl::driver`. Clones share the context.
///
/// ```
/// use dyncl::{Context, Queue, Selector};
///
/// let device = Selector::from_env()?.devices()?.remove(0);
/// let context = Context::new(&device)?;
/// let (first, second) = (Queue::builder(&context).build()?, Queue::builder(&context).build()?);
///
/// // Any queue of the context can use the buffer. The read waits for the other queue's fill.
/// let buffer = first.filled(3, 7)?;
/// assert_eq!(second.download(&buffer)?, [7, 7, 7]);
/// # Ok::<(), dyncl::Error>(())
/// ```
#[derive(Clone)]
#[doc(alias("cl_context", "clGetContextInfo"))]
pub struct Context(Arc<Shared>);

struct Shared {
    handle: Handle,
    devices: Vec<Device>,
    /// The device of the lowest version, whose gate is the context's.
    oldest: Device,
    /// Those of any device.
    quirks: Quirks,
    kept: Kept,
    failures: FailureCount,
}

/// A context that this does not keep alive.
#[cfg(feature = "tensor")]
#[derive(Clone)]
pub(crate) struct WeakContext(std::sync::Weak<Shared>);

#[cfg(feature = "tensor")]
impl WeakContext {
    pub(crate) fn upgrade(&self) -> Option<Context> {
        self.0.upgrade().map(Context)
    }
}

impl Context {
    #[cfg(feature = "tensor")]
    pub(crate) fn downgrade(&self) -> WeakContext {
        WeakContext(Arc::downgrade(&self.0))
    }

    fn adopt(handle: Handle, devices: &[Device], oldest: Device) -> Self {
        devices.iter().for_each(Device::keep_if_freed_in_use);
        Self(Arc::new(Shared {
            handle,
            devices: devices.to_vec(),
            oldest,
            quirks: (devices.iter())
                .fold(Quirks::default(), |all, one| all.union(one.gate().quirks)),
            kept: Kept::default(),
            failures: FailureCount::default(),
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
    #[inline]
    pub fn supports(&self, feature: Feature) -> bool {
        self.require(feature).is_ok()
    }

    #[inline]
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

    pub(crate) fn samplers(&self) -> Result<MutexGuard<'_, Vec<KeptSampler>>> {
        lock(&self.0.kept.samplers)
    }

    pub(crate) fn failures(&self) -> &FailureCount {
        &self.0.failures
    }

    /// Makes every queue of the context suspect.
    pub(crate) fn note_failure(&self) {
        self.0.failures.add_one();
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
        /// What the driver may need beside the elements, to make and to fill them.
        const SPARE: usize = 16 << 20;
        let mut trial = Vec::<u8>::new();
        if self.has(Quirk::ThrowsWithoutMemory)
            && trial.try_reserve_exact(size.saturating_add(SPARE)).is_err()
        {
            return Err(error!(
                OutOfMemory,
                "the host has not that much memory left"
            ));
        }
        // The compiler would otherwise leave the allocation out.
        hint::black_box(trial);
        Ok(())
    }

    /// The flags that make the driver allocate a new memory object at once, where a failure is an error.
    #[inline]
    pub(crate) fn eager_flags(&self) -> cl_mem_flags {
        let is_lazy = |device: &Device| device.has(Quirk::AllocatesAtFirstUse);
        match self.devices().iter().all(is_lazy) {
            true => CL_MEM_ALLOC_HOST_PTR,
            false => 0,
        }
    }

    /// Refuses an object of another context, which a driver need not notice.
    #[inline]
    pub(crate) fn check_owns(&self, what: &str, owner: &Self) -> Result<()> {
        if self != owner {
            return Err(Self::foreign(what));
        }
        Ok(())
    }

    #[cold]
    #[inline(never)]
    fn foreign(what: &str) -> crate::Error {
        error!(
            InvalidInput,
            "the {what} belongs to another context; each `Queue::auto` makes its own, so make \
                 more queues with `Queue::builder(queue.context())`, or move data with `copy_across`"
        )
    }

    #[inline(never)]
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

impl Drop for Shared {
    fn drop(&mut self) {
        log_failure(self.kept.release_all(self.oldest.gate()));
        // SAFETY: this owns one reference.
        unsafe { release!(self.oldest.gate(), clReleaseContext(self.handle)) };
    }
}

/// # Safety
///
/// `handle` is a live context of the gate's platform.
#[inline]
unsafe fn devices_of(gate: &Gate, handle: Handle) -> Result<Vec<Handle>> {
    struct Foreign<'a>(&'a Gate, Handle);
    info_source!(Foreign<'_>, |this| this.0, clGetContextInfo(this.1.0));
    crate::safe::info::get(&Foreign(gate, handle), &queries::device_handles)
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
