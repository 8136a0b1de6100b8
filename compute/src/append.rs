//! A list that all items add to.

use std::cell::RefCell;
use std::fmt;
use std::sync::Mutex;

use crate::run::lock;

/// A thread gathers so many values before it takes room for them.
const GATHERED: usize = 1024;

/// A kernel's view of a list that any item may add to. The values arrive in any order.
///
/// The caller passes an output to hold the list, and the kernel's method returns the list's length.
/// With several lists, it returns an array of lengths. If the output is too short, the error is
/// [`ListFull`](crate::ErrorKind::ListFull), which reports the length that was needed.
pub struct Append<'a, T> {
    list: &'a dyn Takes<T>,
    own: RefCell<Vec<T>>,
}

impl<T> Append<'_, T> {
    /// Adds a value.
    #[inline]
    pub fn push(&self, value: T) {
        let mut own = self.own.borrow_mut();
        own.push(value);
        if own.len() == GATHERED {
            self.list.take(&mut own);
        }
    }
}

impl<T> Drop for Append<'_, T> {
    fn drop(&mut self) {
        self.list.take(self.own.get_mut());
    }
}

impl<T> fmt::Debug for Append<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Append").finish_non_exhaustive()
    }
}

/// It hides the lifetime of a list's room.
trait Takes<T> {
    fn take(&self, values: &mut Vec<T>);
}

/// What threads share: the room that is left, and the length that has been asked for.
#[derive(Debug)]
pub struct List<'a, T>(Mutex<(&'a mut [T], usize)>);

#[allow(missing_docs)]
impl<'a, T> List<'a, T> {
    /// It has `len` values so far.
    pub fn new(room: &'a mut [T], len: usize) -> Self {
        Self(Mutex::new((room.get_mut(len..).unwrap_or_default(), len)))
    }

    /// One thread's view.
    pub fn view(&self) -> Append<'_, T> {
        Append {
            list: self,
            own: RefCell::default(),
        }
    }

    /// The length that has been asked for.
    pub fn needed(&self) -> usize {
        lock(&self.0).1
    }
}

impl<T> Takes<T> for List<'_, T> {
    fn take(&self, values: &mut Vec<T>) {
        let mut shared = lock(&self.0);
        shared.1 = shared.1.saturating_add(values.len());
        let room = shared.0.split_off_mut(..values.len()).unwrap_or_default();
        drop(shared);
        room.iter_mut()
            .zip(values.drain(..))
            .for_each(|(slot, value)| *slot = value);
    }
}
