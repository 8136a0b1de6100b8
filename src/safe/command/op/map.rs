//! The arguments and the result of a map.

use std::ffi::c_void;
use std::ops::Range;
use std::ptr;

use crate::safe::driver::Handle;
use crate::safe::error::Result;
use crate::safe::resource::{Area, Claim, Span, SvmSpan, Tracker};

#[derive(Clone, Copy)]
pub(crate) enum MapSource<'a> {
    Bytes(Span<'a>),
    Pixels(Area<'a>),
    Svm(SvmSpan<'a>),
}

impl<'a> MapSource<'a> {
    pub(crate) fn is_empty(self) -> bool {
        match self {
            Self::Bytes(Span { size, .. }) | Self::Svm(SvmSpan { size, .. }) => size == 0,
            Self::Pixels(area) => area.is_empty(),
        }
    }

    /// The bytes of the allocation that the map claims. That is the whole memory object, not just
    /// the mapped range, since overlapping objects must not be mapped at the same time (§5.2.1).
    #[inline]
    pub(crate) fn claimed_bytes(self) -> Result<Range<usize>> {
        match self {
            Self::Bytes(span) => span.memory.bytes(span.offset + span.size),
            _ => Ok(Claim::ALL_BYTES),
        }
    }

    pub(crate) fn tracker(self) -> &'a Tracker {
        match self {
            Self::Bytes(span) => span.memory.tracker(),
            Self::Pixels(area) => area.image.memory.tracker(),
            Self::Svm(span) => span.tracker,
        }
    }
}

/// What a map is for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum MapKind {
    Read,
    Write,
    /// For writing, without the old contents.
    Discard,
    /// For writing, without blocking. The mapping is valid once the map's event has ended.
    WriteLater,
}

impl MapKind {
    #[inline]
    pub(crate) fn writes(self) -> bool {
        self != Self::Read
    }
}

/// A driver's mapping.
#[derive(Clone, Copy)]
pub(crate) struct Mapped {
    /// The memory object that was passed to the driver, or `None` for shared virtual memory.
    pub(crate) object: Option<Handle>,
    /// NULL unless the tracker has recorded the memory as mapped.
    pub(crate) address: *mut c_void,
    /// An image's row pitch and slice pitch, in bytes. They have not been validated.
    pub(crate) pitches: [usize; 2],
    /// How many extra pixels are mapped before the requested origin, on each axis.
    pub(crate) skipped: [usize; 3],
}

impl Mapped {
    pub(crate) const NONE: Self = Self {
        object: None,
        address: ptr::null_mut(),
        pitches: [0; 2],
        skipped: [0; 3],
    };
}
