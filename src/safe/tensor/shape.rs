//! Shapes, and the arithmetic on them.

use std::fmt;
use std::ops::{Range, RangeBounds};
use std::sync::Arc;

use crate::safe::error::{Result, error};
use crate::safe::resource::resolve;

/// The length of each axis. No product of any of them is over `isize::MAX`.
#[derive(Clone, PartialEq, Eq)]
pub(super) struct Shape(Arc<[usize]>);

impl Shape {
    /// An axis of 0 does not excuse the others, whose product is still a stride.
    pub(super) fn of<T>(axes: &[usize]) -> Result<Self> {
        let size = axes.iter().try_fold(size_of::<T>().max(1), |size, &axis| {
            size.checked_mul(axis.max(1))
        });
        match size.map(isize::try_from) {
            Some(Ok(_)) => Ok(Self(axes.into())),
            _ => Err(error!(
                InvalidInput,
                "the shape {axes:?} overflows the address space"
            )),
        }
    }

    pub(super) fn axes(&self) -> &[usize] {
        &self.0
    }

    pub(super) fn len(&self) -> usize {
        self.0.iter().product()
    }

    /// Refuses a slice of another length.
    pub(super) fn check_holds(&self, given: usize) -> Result<()> {
        match self.len() {
            len if len == given => Ok(()),
            len => Err(error!(
                InvalidInput,
                "the shape {self:?} has {len} elements, but the slice has {given}"
            )),
        }
    }

    pub(super) fn check_takes(&self, source: &Self) -> Result<()> {
        if self != source {
            return Err(error!(
                InvalidInput,
                "copy: the source has the shape {source:?}, but the destination has {self:?}"
            ));
        }
        Ok(())
    }

    /// The shape of a range of the first axis, and where its elements lie.
    pub(super) fn range(&self, range: impl RangeBounds<usize>) -> Result<(Self, Range<usize>)> {
        let Some((&first, rest)) = self.0.split_first() else {
            return Err(error!(
                InvalidInput,
                "the shape [] has no axis to take a range of"
            ));
        };
        let range = resolve(
            (range.start_bound().cloned(), range.end_bound().cloned()),
            first,
        )
        .map_err(|error| error.about(format_args!("the first axis of {self:?}")))?;
        let stride: usize = rest.iter().product();
        let axes = [&[range.len()], rest].concat();
        Ok((Self(axes.into()), range.start * stride..range.end * stride))
    }

    /// Where the element of this index lies.
    pub(super) fn position(&self, index: &[usize]) -> Result<usize> {
        let mut pairs = index.iter().zip(self.axes());
        let position = pairs.try_fold(0, |outer, (&at, &axis)| {
            (at < axis).then(|| outer * axis + at)
        });
        position
            .filter(|_| index.len() == self.0.len())
            .ok_or_else(|| {
                error!(
                    InvalidInput,
                    "the index {index:?} is not within the shape {self:?}"
                )
            })
    }
}

impl fmt::Debug for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}
