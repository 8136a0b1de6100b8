//! Contexts that a host has lent.

use std::sync::{Arc, Mutex, Weak};

use super::{Context, Shared, devices_of};
use crate::safe::Platform;
use crate::safe::driver::{Handle, call, lock, release};
use crate::safe::error::Result;
use crate::safe::object::Device;

/// Those that something still uses, so that each borrow finds what the last one left to be released.
/// Each holds a reference, so its handle is not reused.
static BORROWED: Mutex<Vec<Weak<Shared>>> = Mutex::new(Vec::new());

impl Context {
    /// Wraps a context, and takes references of its own.
    ///
    /// # Safety
    ///
    /// `handle` is a live context of `platform`.
    #[inline]
    pub(crate) unsafe fn borrow(platform: Platform, handle: Handle) -> Result<Self> {
        let mut known = lock(&BORROWED)?;
        known.retain(|context| context.strong_count() > 0);
        let alive = Vec::from_iter(known.iter().filter_map(Weak::upgrade).map(Self));
        let is_it =
            |it: &&Self| it.0.handle == handle && it.platform().library() == platform.library();
        if let Some(context) = alive.iter().find(is_it) {
            drop(known);
            return Ok(context.clone());
        }
        let gate = platform.gate();
        // SAFETY: the caller's promise.
        let devices = unsafe { devices_of(gate, handle)? };
        // SAFETY: the context keeps its devices alive, and the new reference is ours to hand over.
        let context = unsafe {
            let devices = devices
                .into_iter()
                .map(|device| Device::adopt(platform, device));
            let devices = devices.collect::<Result<Vec<_>>>()?;
            call!(gate, clRetainContext(handle.0))?;
            Self::from_raw(&devices, handle.0)
                .inspect_err(|_| release!(gate, clReleaseContext(handle)))?
        };
        known.push(Arc::downgrade(&context.0));
        drop(known);
        Ok(context)
    }
}
