//! The device's limits on a launch's local and constant memory.

use std::ptr;

use super::Kernel;
use super::arg::{Arg, ArgType, Value};
use crate::raw::CL_MEM_SIZE;
use crate::safe::driver::{Handle, Quirk, call};
use crate::safe::error::{Result, error};
use crate::safe::{AddressSpace, Device};

/// The bytes of `len` elements of local memory. Drivers refuse none, and clvk divides the bytes by
/// an element's size, so there is at least one.
#[inline(always)]
pub(super) fn local_size(ty: &ArgType, len: usize) -> usize {
    let each = ty.element.map_or(1, |element| element.size.max(1));
    each.saturating_mul(len.max(1))
}

impl Kernel {
    /// Refuses more local memory than any of the devices has, on which PoCL aborts.
    #[inline(always)]
    pub(super) fn check_local_memory(&mut self, args: &[Arg<'_>]) -> Result<()> {
        let mut given = 0_usize;
        for arg in args {
            if let Value::Local(len) = arg.value {
                given = given.saturating_add(local_size(arg.ty, len));
            }
        }
        if given < self.local_bound {
            return Ok(());
        }
        self.find_local_bound(given)
    }

    #[cold]
    #[inline(never)]
    fn find_local_bound(&mut self, given: usize) -> Result<()> {
        let mut memory = self.local_memory()?;
        let fits = |(own, limit): (u64, u64)| own.saturating_add(given as u64) <= limit;
        // An instance that has had arguments counts those as its own.
        if !fits(memory) {
            memory = self.program.instance(&self.name)?.local_memory()?;
        }
        let (name, (own, limit)) = (&self.name, memory);
        if !fits(memory) {
            let total = own.saturating_add(given as u64);
            return Err(error!(
                InvalidInput,
                "kernel `{name}`: {total} bytes of local memory is over the device's {limit}; \
                 {given} are for its arguments, and {own} for its variables"
            ));
        }
        self.local_bound = usize::try_from(limit - own).map_or(usize::MAX, |n| n.saturating_add(1));
        Ok(())
    }

    /// The bytes that the kernel takes and that there are, on the device that has the most left.
    fn local_memory(&self) -> Result<(u64, u64)> {
        let mut best = (u64::MAX, 0_u64);
        for device in self.context().devices() {
            // A driver may count a few bytes of its own, which it need not take from the limit.
            let own = self.work_group_info(device)?.local_mem_size().unwrap_or(0) & !15;
            let own = own >> u8::from(device.has(Quirk::DoublesLocalVariables));
            let limit = device.local_mem_size().unwrap_or(u64::MAX);
            if i128::from(limit) - i128::from(own) >= i128::from(best.1) - i128::from(best.0) {
                best = (own, limit);
            }
        }
        Ok(best)
    }

    /// Which of `device`'s limits a launch that it has just refused is over.
    ///
    /// Constant memory is not checked beforehand, as many devices take more than they promise.
    pub(super) fn shortage(&self, device: &Device) -> Option<String> {
        let local = self.work_group_info(device).ok()?.local_mem_size().ok()?;
        let (mut count, mut constant) = (0_u64, 0_u64);
        for (parameter, slot) in self
            .parameters()
            .unwrap_or_default()
            .iter()
            .zip(&self.slots)
        {
            if parameter.address_space == AddressSpace::CONSTANT {
                count += 1;
                constant = constant.saturating_add(self.size_of(slot.object));
            }
        }
        let limits = [
            (local, "bytes of local memory", device.local_mem_size()),
            (
                constant,
                "bytes of `constant` arguments",
                device.max_constant_buffer_size(),
            ),
            (
                count,
                "`constant` arguments",
                device.max_constant_args().map(u64::from),
            ),
        ];
        limits.into_iter().find_map(|(total, what, limit)| {
            let limit = limit.ok().filter(|&limit| total > limit)?;
            Some(format!("{total} {what} is over the device's {limit}"))
        })
    }

    /// The bytes of a buffer that is an argument of the launch under way, or 0.
    fn size_of(&self, buffer: Handle) -> u64 {
        if buffer.0.is_null() {
            return 0;
        }
        let mut size = 0_usize;
        let (room, at) = (size_of_val(&size), ptr::from_mut(&mut size).cast());
        // SAFETY: the launch borrows the buffer, and the answer is a `size_t`.
        let asked = unsafe {
            call!(
                self.context().gate(),
                clGetMemObjectInfo(buffer.0, CL_MEM_SIZE, room, at, ptr::null_mut())
            )
        };
        asked.map_or(0, |()| size as u64)
    }
}
