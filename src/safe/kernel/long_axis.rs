//! Launches with an axis that reaches 2³¹, of which NVIDIA gets only some right.
//!
//! The driver runs a long axis in parts, and tells each its first ID in an `int`. Its kernels work out
//! `get_global_id` from that in 64 bits, but the global size and the numbers of work-groups in an `int`.
//! Whether a kernel asks for those shows in the program's binary, which is PTX.

use super::{Kernel, ptx};
use crate::safe::Device;
use crate::safe::command::WorkItems;
use crate::safe::driver::{INT_MAX, Quirk};
use crate::safe::error::{Result, error};

/// The work-groups of a part on each axis, which are CUDA's limits on a grid.
const GROUPS_IN_A_PART: [usize; 3] = [INT_MAX, 65535, 65535];
/// The most work-items in a group, on any of NVIDIA's GPUs.
const LARGEST_GROUP: usize = 1024;

impl Kernel {
    /// Refuses a launch that would go wrong. Gives the local size that it was checked for, if any.
    #[inline(always)]
    pub(super) fn fit_long_axes(
        &self,
        device: &Device,
        items: WorkItems<'_>,
    ) -> Result<Option<[usize; 3]>> {
        match (0..items.global.len()).any(|axis| items.end(axis) > INT_MAX) {
            true => self.fit_each_axis(device, items),
            false => Ok(None),
        }
    }

    #[cold]
    #[inline(never)]
    fn fit_each_axis(&self, device: &Device, items: WorkItems<'_>) -> Result<Option<[usize; 3]>> {
        if !device.has(Quirk::CutsSizes) || items.is_empty() {
            return Ok(None);
        }
        let info = self.work_group_info(device)?;
        let (mut local, required) = ([1; 3], info.required_size()?);
        for (axis, &size) in items.global.iter().enumerate() {
            let fixed = items.local.map_or(required[axis], |given| given[axis]);
            let check = |local| {
                self.check_axis(device, axis, (items.first_id(axis), size), local)
                    .map_err(|error| error.about(format_args!("{items}")))
                    .map(|()| local)
            };
            local[axis] = if items.end(axis) <= INT_MAX {
                fixed.max(1)
            } else if fixed > 0 {
                check(fixed)?
            } else {
                // The driver's own choice would be unknown. It mostly runs larger groups than it
                // reports, but a kernel with many registers fails, so those are the last resort.
                let most = device.max_work_item_sizes()?.get(axis).copied();
                let most = most.unwrap_or(1).min(LARGEST_GROUP);
                check(largest_divisor(size, info.max_size()?.min(most)))
                    .or_else(|_| check(largest_divisor(size, most)))?
            };
        }
        Ok(Some(local))
    }

    fn check_axis(
        &self,
        device: &Device,
        axis: usize,
        (first, size): (usize, usize),
        local: usize,
    ) -> Result<()> {
        let part = GROUPS_IN_A_PART[axis].saturating_mul(local);
        // `31-bit-offsets` refuses a first part that begins too late.
        let (wrong, cure) = if size > part && first + (size - 1) / part * part > INT_MAX {
            let cure = "use the first axis, in larger work-groups";
            ("the later IDs", cure)
        } else if size / local > INT_MAX && self.ptx_may(ptx::counts_groups, axis)? {
            ("the numbers of work-groups", "use larger work-groups")
        } else if size > INT_MAX && self.ptx_may(ptx::asks_size, axis)? {
            ("`get_global_size`", "pass the size as an argument")
        } else {
            return Ok(());
        };
        let name = &device.gate().name;
        Err(error!(
            Unsupported,
            "{name:?} cuts {wrong} on axis {axis} to 32 bits; {cure}"
        ))
    }

    /// Whether the PTX for any of the program's devices may do this about `axis`.
    fn ptx_may(&self, does: fn(&str, usize) -> bool, axis: usize) -> Result<bool> {
        let binaries = self.program.binaries()?;
        let mut texts = binaries.iter().map(|bytes| String::from_utf8_lossy(bytes));
        Ok(texts.any(|text| ptx::kernel_may(&text, &self.name, &|code| does(code, axis))))
    }
}

fn largest_divisor(size: usize, most: usize) -> usize {
    let mut sizes = (1..=most).rev();
    sizes.find(|&local| size.is_multiple_of(local)).unwrap_or(1)
}
