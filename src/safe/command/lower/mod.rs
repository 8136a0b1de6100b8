//! From an [`Op`] to driver calls. Every fallback and workaround for commands is here, in the file of
//! its kind of command. All is decided before the first call is made.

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
    // Drivers disagree on commands with nothing to do, so a marker gives their event.
    if plan.calls().is_empty() && request.reply == Reply::Event {
        plan.wait(Call::Marker, true)?;
    }
    Ok(plan)
}
