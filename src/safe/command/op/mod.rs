//! Commands as values, except launches and the commands of `sharing.rs`. An [`Op`] says what to do,
//! borrows what it touches, and lives on the stack.

mod map;
mod transfer;
mod work_items;

use std::cell::Cell;

pub(crate) use self::map::{MapKind, MapSource, Mapped};
pub(crate) use self::transfer::{Direction, Pitched, Rect, Transfer, TransferSide};
pub(crate) use self::work_items::WorkItems;
use crate::safe::error::{Result, error};
use crate::safe::resource::{Area, Mode, Span, SvmSpan, Tracker, Use};
use crate::safe::{Event, Memory};

/// One command. Each range lies within its memory object. A copy's source comes before its
/// destination; both have the same size and, if they are images, the same format.
#[derive(Clone, Copy)]
pub(crate) enum Op<'a> {
    Nothing,
    Marker,
    Barrier,
    /// A barrier that waits for every command that uses the allocation, on any queue.
    Join(&'a Tracker),
    Transfer(Transfer<'a>),
    /// The span starts and ends at multiples of the value's size, which is not 0.
    Fill(Span<'a>, &'a [u8]),
    Copy(Span<'a>, Span<'a>),
    /// The region is in bytes, rows and slices.
    CopyRect(Rect<'a>, Rect<'a>, [usize; 3]),
    /// The area, the bytes of one pixel, and the fill colour that a driver converts to exactly
    /// those bytes, if there is such a colour.
    FillImage(Area<'a>, &'a [u8], Option<[u32; 4]>),
    CopyImage(Area<'a>, Area<'a>),
    CopyToImage(Span<'a>, Area<'a>),
    CopyFromImage(Area<'a>, Span<'a>),
    Migrate {
        memory: &'a Memory,
        to_host: bool,
    },
    /// The span holds a whole number of values.
    FillSvm(SvmSpan<'a>, &'a [u8]),
    /// The source, the mode in which it is used, and the destination, which is in another
    /// allocation.
    CopySvm(SvmSpan<'a>, Mode, SvmSpan<'a>),
    MigrateSvm {
        span: SvmSpan<'a>,
        to_host: bool,
    },
    /// The source is not empty.
    Map {
        source: MapSource<'a>,
        kind: MapKind,
        result: &'a Cell<Mapped>,
    },
    /// Ends the mapping that a `Map` returned. Nothing borrows from that mapping any more.
    Unmap {
        tracker: &'a Tracker,
        writes: bool,
        mapped: Mapped,
    },
}

/// What the caller asks of a command, beyond the order that its memory implies.
#[derive(Clone, Copy)]
pub(crate) struct Request<'a> {
    /// Events to wait for.
    pub(crate) after: &'a [Event],
    pub(crate) reply: Reply,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Reply {
    Nothing,
    /// Return the command's event. After a write, other queues wait for that event alone, not for
    /// later commands of this queue.
    Event,
    /// The call blocks until the command has done its work.
    Completion,
    /// As `Completion`, and no other command on the same memory is enqueued in the meantime.
    SoleCompletion,
}

impl Request<'_> {
    pub(crate) const PLAIN: Self = Self {
        after: &[],
        reply: Reply::Nothing,
    };
    pub(crate) const BLOCKING: Self = Self {
        after: &[],
        reply: Reply::Completion,
    };
}

impl<'a> Op<'a> {
    /// The command's name in messages and traces.
    pub(super) fn name(&self) -> &'static str {
        match self {
            Self::Nothing | Self::Marker => "marker",
            Self::Barrier | Self::Join(_) => "barrier",
            Self::Transfer(transfer) => transfer.name(),
            Self::Fill(..) => "fill",
            Self::Copy(..) => "copy",
            Self::CopyRect(..) => "rectangular copy",
            Self::FillImage(..) => "image fill",
            Self::CopyImage(..) => "image copy",
            Self::CopyToImage(..) => "copy to an image",
            Self::CopyFromImage(..) => "copy from an image",
            Self::Migrate { .. } => "migration",
            Self::FillSvm(..) => "SVM fill",
            Self::CopySvm(..) => "SVM copy",
            Self::MigrateSvm { .. } => "SVM migration",
            Self::Map { .. } => "map",
            Self::Unmap { .. } => "unmap",
        }
    }

    /// All of the app's memory that the command touches.
    pub(super) fn uses(&self) -> [Option<Use<'a>>; 2] {
        let using = |tracker, mode| Some(Use { tracker, mode });
        let write = |to: &'a Memory| [Some(to.used(Mode::Write)), None];
        let copy = |from: &'a Memory, to: &'a Memory| {
            [Some(from.used(Mode::Read)), Some(to.used(Mode::Write))]
        };
        match *self {
            Self::Nothing | Self::Marker | Self::Barrier => [None; 2],
            Self::Join(tracker) => [using(tracker, Mode::Write), None],
            Self::Transfer(transfer) => [Some(transfer.used()), None],
            Self::Fill(to, _) => write(to.memory),
            Self::Copy(from, to) => copy(from.memory, to.memory),
            Self::CopyRect(from, to, _) => copy(from.span.memory, to.span.memory),
            Self::FillImage(to, ..) => write(&to.image.memory),
            Self::CopyImage(from, to) => copy(&from.image.memory, &to.image.memory),
            Self::CopyToImage(from, to) => copy(from.memory, &to.image.memory),
            Self::CopyFromImage(from, to) => copy(&from.image.memory, to.memory),
            // No other use may overlap a migration (§5.5.5).
            Self::Migrate { memory, .. } => write(memory),
            Self::FillSvm(span, _) | Self::MigrateSvm { span, .. } => {
                [using(span.tracker, Mode::Write), None]
            }
            Self::CopySvm(from, mode, to) => {
                [using(from.tracker, mode), using(to.tracker, Mode::Write)]
            }
            Self::Map { source, kind, .. } => [
                using(
                    source.tracker(),
                    if kind.writes() {
                        Mode::MapWrite
                    } else {
                        Mode::MapRead
                    },
                ),
                None,
            ],
            Self::Unmap {
                tracker, writes, ..
            } => [
                using(
                    tracker,
                    if writes {
                        Mode::UnmapWrite
                    } else {
                        Mode::UnmapRead
                    },
                ),
                None,
            ],
        }
    }

    /// Refuses a copy whose source and destination overlap. Drivers do not detect that through
    /// views (sub-buffers, and images over buffers).
    pub(super) fn check(&self) -> Result<()> {
        let overlaps = match *self {
            Self::Copy(from, to) => from.overlaps(to),
            Self::CopyRect(from, to, region) => from.touched(region).overlaps(to.touched(region)),
            Self::CopyImage(from, to) if from.handle() == to.handle() => from.intersects(to),
            Self::CopyImage(from, to) => from.storage().overlaps(to.storage()),
            Self::CopyToImage(span, area) | Self::CopyFromImage(area, span) => {
                span.overlaps(area.line_in_buffer().unwrap_or(area.storage()))
            }
            _ => false,
        };
        if overlaps {
            return Err(error!(
                InvalidInput,
                "copy: the source and the destination overlap"
            ));
        }
        Ok(())
    }
}
