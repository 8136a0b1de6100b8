//! Which bytes of an allocation a map guard lends. Two claims may overlap only if both are for
//! reading.

use std::ops::Range;

use super::raw_memory::ranges_overlap;
use crate::safe::error::{Error, Result, error};

#[derive(Clone, PartialEq)]
pub(crate) struct Claim {
    pub(crate) bytes: Range<usize>,
    pub(crate) writes: bool,
}

impl Claim {
    pub(crate) const ALL_BYTES: Range<usize> = 0..usize::MAX;

    #[inline]
    pub(super) fn add_to(&self, claims: &mut Vec<Self>) -> Result<()> {
        let clashes = |other: &&Self| {
            (self.writes || other.writes) && ranges_overlap(&self.bytes, &other.bytes)
        };
        if let Some(other) = claims.iter().find(clashes) {
            return Err(still_mapped(if other.writes {
                "writing"
            } else {
                "reading"
            }));
        }
        claims.push(self.clone());
        Ok(())
    }
}

#[cold]
#[inline(never)]
pub(super) fn still_mapped(purpose: &str) -> Error {
    error!(
        Mapped,
        "the memory, or a part of its allocation, is still mapped for {purpose}; \
         drop the map guard first"
    )
}
