//! Turns an [`Op`] into driver calls, with a file for each kind of command. All the calls are
//! chosen before the first is made.
//!
//! The fallbacks and workarounds that choose a command's calls are here. Others are beside the code
//! that they affect, such as the checks of a launch in `kernel/`, the release of sub-buffers in
//! `resource/`, and OpenCL 1.1's barrier in `sink/call.rs`. Search for a `Quirk` to find its uses.

mod buffer;
mod image;
mod launch;
mod map;
mod plan;
mod rect;
mod svm;
mod wait;

pub(super) use self::launch::launch;
pub(crate) use self::map::device_for_maps;
use self::plan::Plan;
pub(super) use self::wait::shorten_chain;
use super::op::{Op, Reply, Request, Transfer, TransferSide};
use super::sink::Call;
use crate::safe::error::Result;
use crate::safe::object::RawQueue;

pub(super) fn lower<'a>(
    op: &Op<'a>,
    request: Request<'_>,
    queue: &'a RawQueue,
) -> Result<Plan<'a>> {
    let mut plan = Plan::new(&queue.context, request.reply);
    let has_list = !request.after.is_empty();
    match *op {
        Op::Nothing => {}
        Op::Marker => plan.wait(Call::Marker, has_list)?,
        Op::Barrier => plan.wait(Call::Barrier, has_list)?,
        Op::Join(_) => plan.wait(Call::Barrier, true)?,
        Op::Transfer(Transfer {
            side,
            direction,
            host,
        }) => match side {
            TransferSide::Bytes(span) => plan.transfer(direction, span, host),
            TransferSide::Rect(rect, region, on_host) => {
                plan.transfer_rect(direction, rect, (host, on_host), region)?
            }
            TransferSide::Pixels(area) => plan.transfer_image(direction, area, host)?,
        },
        Op::Fill(to, value) => plan.fill(to, value)?,
        Op::Copy(from, to) => plan.copy(from, to),
        Op::CopyRect(from, to, region) => plan.copy_rect(from, to, region)?,
        Op::FillImage(to, pixel, color) => plan.fill_image(to, pixel, color)?,
        Op::CopyImage(from, to) => plan.copy_image(from, to)?,
        Op::CopyToImage(from, to) => plan.copy_to_image(from, to)?,
        Op::CopyFromImage(from, to) => plan.copy_from_image(from, to)?,
        Op::Migrate { memory, to_host } => plan.migrate(memory, to_host),
        Op::FillSvm(to, value) => plan.fill_svm(to, value),
        Op::CopySvm(from, _, to) => plan.copy_svm(from, to),
        Op::MigrateSvm { span, to_host } => plan.migrate_svm(span, to_host),
        Op::Map {
            source,
            kind,
            result,
        } => plan.map(source, kind, result),
        Op::Unmap { mapped, .. } => plan.unmap(mapped),
    }
    // Drivers disagree on empty commands, so none is sent, and a marker supplies the event.
    if plan.calls().is_empty() && request.reply == Reply::Event {
        plan.wait(Call::Marker, true)?;
    }
    Ok(plan)
}
