//! A tensor's elements in the host's memory.

use std::ops::Range;
use std::sync::Arc;

use crate::safe::error::{Result, error};

/// A range of a vector that other tensors may share.
#[derive(Clone)]
pub(super) struct OnHost<T> {
    shared: Arc<Vec<T>>,
    range: Range<usize>,
}

impl<T: Copy> OnHost<T> {
    pub(super) fn new(values: Vec<T>) -> Self {
        Self {
            range: 0..values.len(),
            shared: Arc::new(values),
        }
    }

    pub(super) fn values(&self) -> &[T] {
        &self.shared[self.range.clone()]
    }

    /// Copies the range first, if the vector is shared.
    pub(super) fn values_mut(&mut self) -> Result<&mut [T]> {
        if Arc::get_mut(&mut self.shared).is_none() {
            *self = Self::new(copy_of(self.values())?);
        }
        Ok(&mut Arc::make_mut(&mut self.shared)[self.range.clone()])
    }

    pub(super) fn into_vec(self) -> Result<Vec<T>> {
        match Arc::try_unwrap(self.shared) {
            Ok(mut values) => {
                values.truncate(self.range.end);
                values.drain(..self.range.start);
                Ok(values)
            }
            Err(shared) => copy_of(&shared[self.range]),
        }
    }

    /// `range` lies within the values.
    pub(super) fn range(&self, range: Range<usize>) -> Self {
        let start = self.range.start;
        Self {
            shared: Arc::clone(&self.shared),
            range: start + range.start..start + range.end,
        }
    }
}

/// An empty vector with room for `len` elements, or an error where `Vec` would abort.
pub(super) fn with_room<T>(len: usize) -> Result<Vec<T>> {
    let mut values = Vec::new();
    match values.try_reserve_exact(len) {
        Ok(()) => Ok(values),
        Err(_) => Err(error!(
            OutOfMemory,
            "the host has no room for {len} elements"
        )),
    }
}

pub(super) fn copy_of<T: Copy>(values: &[T]) -> Result<Vec<T>> {
    let mut copy = with_room(values.len())?;
    copy.extend_from_slice(values);
    Ok(copy)
}
