//! The range of a launch.

use crate::safe::error::{Result, error};

/// An ND-range whose number of dimensions is not in its type. All the slices have the same length.
#[derive(Clone, Copy)]
pub(crate) struct WorkItems<'a> {
    pub(crate) global: &'a [usize],
    pub(crate) local: Option<&'a [usize]>,
    pub(crate) offset: Option<&'a [usize]>,
}

impl WorkItems<'_> {
    #[inline]
    pub(crate) fn is_empty(self) -> bool {
        self.global.contains(&0)
    }

    #[inline]
    pub(crate) fn first_id(self, axis: usize) -> usize {
        self.offset.map_or(0, |offset| offset[axis])
    }

    /// One past the last ID on `axis`.
    #[inline]
    pub(crate) fn end(self, axis: usize) -> usize {
        self.first_id(axis).saturating_add(self.global[axis])
    }

    /// Refuses a local size of 0, which drivers would divide by, and sizes or offsets that
    /// overflow.
    #[inline]
    pub(crate) fn check(self) -> Result<()> {
        let items = |sizes: &[usize]| {
            sizes
                .iter()
                .try_fold(1_usize, |items, &size| items.checked_mul(size))
        };
        let fits = |first: &[usize]| {
            first
                .iter()
                .zip(self.global)
                .all(|(a, b)| a.checked_add(*b).is_some())
        };
        let is_valid = items(self.global).is_some()
            && self
                .local
                .is_none_or(|local| items(local).is_some_and(|items| items > 0))
            && self.offset.is_none_or(fits);
        if is_valid {
            Ok(())
        } else {
            Err(self.refusal())
        }
    }

    #[cold]
    #[inline(never)]
    fn refusal(self) -> crate::Error {
        error!(InvalidInput, "{self} overflows, or has empty work-groups")
    }
}

impl std::fmt::Display for WorkItems<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "the range {:?}", self.global)?;
        if let Some(offset) = self.offset {
            write!(f, " from {offset:?}")?;
        }
        self.local
            .map_or(Ok(()), |local| write!(f, " in work-groups of {local:?}"))
    }
}
