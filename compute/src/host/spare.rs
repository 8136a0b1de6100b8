//! The host's scratch memory. It is kept between calls, as fresh pages are slow to touch.

use std::any::Any;
use std::ops::{Deref, DerefMut};
use std::sync::Mutex;

use rayon::prelude::*;

use crate::error::{Result, error};
use crate::run::lock;

/// A larger `Vec` is filled on all cores, as its page faults would take one core longer than the sort takes all.
const FILLED_AT_ONCE: usize = 1 << 20;

/// `Vec`s of any types.
#[derive(Default)]
pub(crate) struct Spare(Mutex<Vec<Box<dyn Any + Send>>>);

/// Elements with any values, which go back when this is dropped.
pub(crate) struct Lent<'a, T: Send + 'static> {
    elements: Vec<T>,
    len: usize,
    owner: &'a Spare,
}

impl Spare {
    /// `filler` is for the elements that are new.
    pub fn lend<T: Clone + Send + 'static>(&self, len: usize, filler: T) -> Result<Lent<'_, T>> {
        // The longest, or else each of the short ones would in turn be replaced by a long one.
        let mut all = lock(&self.0);
        let lens = all
            .iter()
            .enumerate()
            .filter_map(|(place, own)| Some((own.downcast_ref::<Vec<T>>()?.len(), place)));
        let idle = lens.max().map(|(_, place)| all.swap_remove(place));
        drop(all);
        let mut elements = idle
            .and_then(|own| own.downcast::<Vec<T>>().ok())
            .map_or_else(Vec::new, |own| *own);
        if elements.len() < len {
            // Growing in place would copy the old values, and hold both for a while.
            elements = Vec::new();
            let room = elements.try_reserve_exact(len);
            room.map_err(|_| {
                error!(
                    OutOfMemory,
                    "the host has no room for {len} elements of scratch memory"
                )
            })?;
            match len * size_of::<T>() <= FILLED_AT_ONCE {
                true => elements.resize(len, filler),
                false => elements.par_extend(rayon::iter::repeat_n(filler, len)),
            }
        }
        Ok(Lent {
            elements,
            len,
            owner: self,
        })
    }

    pub fn clear(&self) {
        lock(&self.0).clear();
    }
}

impl<T: Send> Deref for Lent<'_, T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.elements[..self.len]
    }
}

impl<T: Send> DerefMut for Lent<'_, T> {
    fn deref_mut(&mut self) -> &mut [T] {
        &mut self.elements[..self.len]
    }
}

impl<T: Send> Drop for Lent<'_, T> {
    fn drop(&mut self) {
        lock(&self.owner.0).push(Box::new(std::mem::take(&mut self.elements)));
    }
}
