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

#[inline(always)]
fn is_long(items: WorkItems<'_>, axis: usize) -> bool {
    items.offset.map_or(0, |offset| offset[axis]) + items.global[axis] > INT_MAX
}

impl Kernel {
    /// Refuses a launch that would go wrong. Gives the local size that it was checked for, if any.
    #[inline(always)]
    pub(super) fn fit_long_axes(
        &self,
        device: &Device,
        items: WorkItems<'_>,
    ) -> Result<Option<[usize; 3]>> {
        match (0..items.global.len()).any(|axis| is_long(items, axis)) {
            true => self.fit_each_axis(device, items),
            false => Ok(None),
        }
    }

    #[cold]
    fn fit_each_axis(&self, device: &Device, items: WorkItems<'_>) -> Result<Option<[usize; 3]>> {
        if !device.has(Quirk::CutsSizes) || items.is_empty() {
            return Ok(None);
        }
        let mut local = [1; 3];
        let required = self.work_group_info(device)?.required_size()?;
        for (axis, &size) in items.global.iter().enumerate() {
            let first = items.offset.map_or(0, |offset| offset[axis]);
            let is_long = is_long(items, axis);
            local[axis] = match items.local {
                Some(given) => given[axis],
                None if required[axis] > 0 || !is_long => required[axis].max(1),
                None => self.choose_local_size(device, axis, size)?,
            };
            if is_long {
                self.check_axis(device, axis, (first, size), local[axis])
                    .map_err(|error| error.about(format_args!("{items}")))?;
            }
        }
        Ok(Some(local))
    }

    /// The driver's own choice would be unknown. It runs larger groups than it reports, or else says so.
    fn choose_local_size(&self, device: &Device, axis: usize, size: usize) -> Result<usize> {
        const MOST_ON_ANY_GPU: usize = 1024;
        let most = device.max_work_item_sizes()?.get(axis).copied();
        let most = most.unwrap_or(1).min(MOST_ON_ANY_GPU);
        let reported = self.work_group_info(device)?.max_size()?.min(most);
        let mut sizes = (1..=reported).rev().chain(reported + 1..=most);
        let suits = |local: &usize| size.is_multiple_of(*local) && size / local <= INT_MAX;
        Ok(sizes.find(suits).unwrap_or(1))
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
        } else if size / local > INT_MAX && self.may(|code| ptx::counts_groups(code, axis))? {
            ("the numbers of work-groups", "use larger work-groups")
        } else if size > INT_MAX && self.may(|code| ptx::asks_size(code, axis))? {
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

    fn may(&self, does: impl Fn(&str) -> bool) -> Result<bool> {
        let binaries = self.program.binaries()?;
        let mut texts = binaries.iter().map(|bytes| String::from_utf8_lossy(bytes));
        Ok(texts.any(|text| ptx::kernel_may(&text, &self.name, &does)))
    }
}
