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
    /// In some versions, a rectangular copy from or to a sub-buffer crashes it.
    CannotCopyRectsOfSubBuffers,
    /// If its callback thread ends up with an event's last reference, it waits for a lock whose
    /// holder may be waiting for that thread.
    CallbacksDeadlock,
    /// It keeps a launch's offset and a rectangle's numbers in 32 bits, and then touches other bytes.
    CutsTo32Bits,
}

impl Platform {
    pub(crate) fn has(&self, quirk: Quirk) -> bool {
        let name = match quirk {
            Quirk::NotThreadSafe => "Oclgrind",
            Quirk::FreesBusySubDevices | Quirk::CannotCopyRectsOfSubBuffers => {
                "Portable Computing Language"
            }
            Quirk::CallbacksDeadlock | Quirk::CutsTo32Bits => "NVIDIA CUDA",
        };
        self.gate().name == name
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
