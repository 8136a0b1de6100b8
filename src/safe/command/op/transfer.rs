//! Reads and writes between memory objects and the host.

use crate::safe::error::Result;
use crate::safe::resource::{Area, Mode, Span, Use, check_lengths};

/// Where a box (a 3D rectangle) lies in linear memory, in bytes. The pitch of an axis with only one
/// row or slice may be any number.
#[derive(Clone, Copy)]
pub(crate) struct Pitched {
    pub(crate) offset: usize,
    /// The row pitch and the slice pitch. The slice pitch is a multiple of the row pitch.
    pub(crate) pitches: [usize; 2],
}

impl Pitched {
    /// From the first byte of a box of `region` to its last.
    pub(crate) fn size(self, [width, rows, slices]: [usize; 3]) -> usize {
        match width * rows * slices {
            0 => 0,
            _ => width + (rows - 1) * self.pitches[0] + (slices - 1) * self.pitches[1],
        }
    }

    /// A box of `region` at `offset`, without gaps.
    pub(crate) fn packed(offset: usize, [width, rows, _]: [usize; 3]) -> Self {
        Self {
            offset,
            pitches: [width, width * rows],
        }
    }
}

/// A box that lies within a span.
#[derive(Clone, Copy)]
pub(crate) struct Rect<'a> {
    pub(crate) span: Span<'a>,
    pub(crate) place: Pitched,
}

impl<'a> Rect<'a> {
    /// A box of `region` that fills `span`.
    pub(crate) fn packed(span: Span<'a>, region: [usize; 3]) -> Self {
        Self {
            span,
            place: Pitched::packed(0, region),
        }
    }

    /// From the first byte of a box of `region` to its last.
    pub(crate) fn touched(self, region: [usize; 3]) -> Span<'a> {
        self.span.part(self.place.offset, self.place.size(region))
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Direction {
    Read,
    Write,
}

/// The device's side of a transfer.
#[derive(Clone, Copy)]
pub(crate) enum TransferSide<'a> {
    Bytes(Span<'a>),
    /// A region, in bytes, rows and slices, and its place on the host.
    Rect(Rect<'a>, [usize; 3], Pitched),
    Pixels(Area<'a>),
}

#[derive(Clone, Copy)]
pub(crate) struct Transfer<'a> {
    pub(in crate::safe::command) side: TransferSide<'a>,
    pub(in crate::safe::command) direction: Direction,
    pub(in crate::safe::command) host: *mut u8,
}

impl<'a> Transfer<'a> {
    /// Refuses host memory whose length differs from that of the device's side.
    ///
    /// # Safety
    ///
    /// `T` is a byte or the element type of `side`, and a rectangle's place on the host lies within
    /// `host`. From when the transfer is submitted until it has ended, `host` is valid, nothing
    /// else writes there, and in a read nothing else reads there.
    #[inline]
    pub(crate) unsafe fn new<T>(
        direction: Direction,
        side: TransferSide<'a>,
        host: *mut [T],
    ) -> Result<Self> {
        let transfer = Self {
            side,
            direction,
            host: host.cast(),
        };
        let len = match side {
            TransferSide::Bytes(span) => span.size / size_of::<T>(),
            TransferSide::Pixels(area) => area.size() / size_of::<T>(),
            // The caller has checked that the box lies within `host`, which may be longer.
            TransferSide::Rect(..) => host.len(),
        };
        match direction {
            Direction::Read => check_lengths(transfer.name(), len, host.len()),
            Direction::Write => check_lengths(transfer.name(), host.len(), len),
        }
        .map(|()| transfer)
    }

    #[inline]
    pub(super) fn name(self) -> &'static str {
        let names = match self.side {
            TransferSide::Bytes(_) => ["read", "write"],
            TransferSide::Rect(..) => ["rectangular read", "rectangular write"],
            TransferSide::Pixels(_) => ["image read", "image write"],
        };
        names[self.direction as usize]
    }

    pub(super) fn used(self) -> Use<'a> {
        let memory = match self.side {
            TransferSide::Bytes(span) | TransferSide::Rect(Rect { span, .. }, ..) => span.memory,
            TransferSide::Pixels(area) => &area.image.memory,
        };
        memory.used(match self.direction {
            Direction::Read => Mode::Read,
            Direction::Write => Mode::Write,
        })
    }
}
