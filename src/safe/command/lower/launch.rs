//! Launches, and the checks for sizes and offsets that drivers would truncate.

use crate::safe::Device;
use crate::safe::command::op::WorkItems;
use crate::safe::command::sink::Call;
use crate::safe::driver::{Handle, INT_MAX, Quirk};
use crate::safe::error::{Result, error};
use crate::safe::object::RawQueue;

#[inline(always)]
pub(in crate::safe::command) fn launch<'a>(
    kernel: Handle,
    items: WorkItems<'a>,
    queue: &RawQueue,
) -> Result<Call<'a>> {
    let count = (items.global.iter()).fold(1_usize, |count, &size| count.saturating_mul(size));
    if count > INT_MAX || items.offset.is_some() {
        check_wide(items, count, &queue.device)?;
    }
    Ok(Call::Launch(kernel, items))
}

/// Refuses a range that the driver would truncate. Splitting the launch is no cure, as the kernel
/// would see a different global size.
fn check_wide(items: WorkItems<'_>, count: usize, device: &Device) -> Result<()> {
    let (offset, end) = (0..items.global.len()).fold((0, 0), |(offset, end), axis| {
        (items.first_id(axis).max(offset), items.end(axis).max(end))
    });
    let limits = [
        (Quirk::CutsOffsets, "an offset", offset, INT_MAX),
        (
            Quirk::CountsItemsInInt,
            "a count or an end",
            count.max(end),
            INT_MAX,
        ),
        (
            Quirk::CutsRanges,
            "an axis that ends",
            end,
            u32::MAX as usize,
        ),
    ];
    for (quirk, what, number, most) in limits {
        if number > most && device.has(quirk) {
            let name = &device.gate().name;
            return Err(error!(
                Unsupported,
                "{name:?} takes no launch with {what} over {most}, so not {items}"
            ));
        }
    }
    Ok(())
}
