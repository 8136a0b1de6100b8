//! What a map is asked for, and what it gives.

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

    /// All of its object, since objects that overlap must not be mapped side by side (§5.2.1).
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
    /// For writing, once its event has ended.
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
    /// The memory object that was named, or none for shared virtual memory.
    pub(crate) object: Option<Handle>,
    /// NULL unless the tracker has the memory as mapped.
    pub(crate) address: *mut c_void,
    /// The bytes from row to row of an image, and from slice to slice. They are not checked.
    pub(crate) pitches: [usize; 2],
    /// The pixels on each axis that are mapped before the ones that were asked for.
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
