//! Faults of drivers that no query shows, and whose cure is too dear to apply to every driver.

use super::Platform;
use super::error::{Result, error};

/// The most that survives where a driver keeps a `size_t` in an `int`.
pub(crate) const INT_MAX: usize = i32::MAX as usize;

#[derive(Clone, Copy)]
pub(crate) enum Quirk {
    /// It claims 1.2, but corrupts its own memory if two threads call it at once.
    NotThreadSafe,
    /// It frees a released sub-device that its threads still read, even after `clFinish`.
    FreesBusySubDevices,
    /// A command on an image crashes it if the queue's device is a sub-device.
    NoImagesOnSubDevices,
    /// A rectangular copy from or to a sub-buffer crashes it.
    CannotCopyRectsOfSubBuffers,
    /// A command on a buffer also uses its sub-buffers, which may be freed meanwhile.
    FreesBusySubBuffers,
    /// It may crash as it frees a sub-buffer that a newer one overlaps, and as it migrates a
    /// buffer with sub-buffers, or one of those, to the host.
    NestsSubBuffers,
    /// Unmaps that are pending together refuse each other, and maps on two devices of a context
    /// make its queues lose their order.
    MixesUpMaps,
    /// If its callback thread ends up with an event's last reference, it waits for a lock whose
    /// holder may be waiting for that thread.
    CallbacksDeadlock,
    /// It keeps a launch's offset and a rectangle's numbers in 32 bits, and then touches other bytes.
    CutsTo32Bits,
}

impl Platform {
    pub(crate) fn has(&self, quirk: Quirk) -> bool {
        let name = self.gate().name.as_str();
        let is_pocl = name == "Portable Computing Language";
        match quirk {
            Quirk::NotThreadSafe => name == "Oclgrind",
            Quirk::FreesBusySubDevices | Quirk::NoImagesOnSubDevices => is_pocl,
            Quirk::CannotCopyRectsOfSubBuffers => {
                is_pocl && self.pocl_release().is_none_or(|n| n < 7)
            }
            Quirk::FreesBusySubBuffers => is_pocl && self.pocl_release().is_none_or(|n| n >= 7),
            Quirk::MixesUpMaps => name == "Intel(R) OpenCL",
            Quirk::CallbacksDeadlock | Quirk::CutsTo32Bits | Quirk::NestsSubBuffers => {
                name == "NVIDIA CUDA"
            }
        }
    }

    /// The 7 of `OpenCL 3.0 PoCL 7.1 Linux`.
    fn pocl_release(&self) -> Option<u32> {
        let text = self.version_string().ok()?;
        text.split(' ').nth(3)?.split('.').next()?.parse().ok()
    }

    /// Refuses numbers that the driver would [cut short](Quirk::CutsTo32Bits).
    pub(crate) fn check_fits_int(&self, what: &str, numbers: &[usize]) -> Result<()> {
        if numbers.iter().any(|&number| number > INT_MAX) && self.has(Quirk::CutsTo32Bits) {
            let name = &self.gate().name;
            return Err(error!(
                Unsupported,
                "{name:?} takes no number over {INT_MAX} in {what}, which would be {numbers:?}"
            ));
        }
        Ok(())
    }
}
