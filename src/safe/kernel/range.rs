//! The work-items of a launch.

use crate::safe::command::WorkItems;

/// The work-items of a launch, in `N` = 1, 2 or 3 dimensions. A `usize` or an array converts into
/// one, and so does a tuple of `u32`s, such as an image's `(width, height)`. A range with no
/// work-items launches nothing.
///
/// ```
/// use dyncl::NdRange;
///
/// let range = NdRange::new([1000, 30]).local([16, 16]).round_up();
/// assert_eq!(range.global(), [1008, 32]);
///
/// let (width, height) = (640_u32, 480_u32);
/// assert_eq!(NdRange::from((width, height)).global(), [640, 480]);
/// assert_eq!(NdRange::from((width,)).global(), [640]);
/// ```
///
/// An integer literal without a suffix is inferred as a `usize`, however large:
///
/// ```
/// assert_eq!(dyncl::NdRange::from(3 << 30).global(), [3 << 30]);
/// assert_eq!(dyncl::NdRange::from([3 << 30, 1]).global(), [3 << 30, 1]);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[must_use]
pub struct NdRange<const N: usize> {
    pub(super) global: [usize; N],
    pub(super) local: Option<[usize; N]>,
    pub(super) offset: Option<[usize; N]>,
}

impl<const N: usize> NdRange<N> {
    /// A range with this global size. The driver chooses the work-group size.
    pub const fn new(global: [usize; N]) -> Self {
        const { assert!(N >= 1 && N <= 3, "a range has 1, 2 or 3 dimensions") };
        Self {
            global,
            local: None,
            offset: None,
        }
    }

    /// Sets the work-group size. On most devices, the global size must be a multiple of it.
    pub const fn local(self, size: [usize; N]) -> Self {
        Self {
            local: Some(size),
            ..self
        }
    }

    /// Sets the global offset: the first work-item's global ID. Some drivers truncate large offsets
    /// and sizes to 31 or 32 bits, so on those drivers such a launch is
    /// [refused](crate::manual::old_drivers#refused).
    pub const fn offset(self, first: [usize; N]) -> Self {
        Self {
            offset: Some(first),
            ..self
        }
    }

    /// Rounds the global size up to a multiple of the [`local`](NdRange::local) size. The kernel
    /// must then skip the extra work-items.
    pub fn round_up(mut self) -> Self {
        for (global, local) in self.global.iter_mut().zip(self.local.unwrap_or([1; N])) {
            // What cannot be rounded is left for the launch to refuse.
            *global = global.checked_next_multiple_of(local).unwrap_or(*global);
        }
        self
    }

    /// The number of work-items along each axis.
    pub const fn global(&self) -> [usize; N] {
        self.global
    }

    #[inline]
    pub(super) fn items(&self) -> WorkItems<'_> {
        WorkItems {
            global: &self.global,
            local: self.local.as_ref().map(<[usize; N]>::as_slice),
            offset: self.offset.as_ref().map(<[usize; N]>::as_slice),
        }
    }
}

impl From<usize> for NdRange<1> {
    #[inline]
    fn from(global: usize) -> Self {
        Self::new([global])
    }
}

impl<const N: usize> From<[usize; N]> for NdRange<N> {
    fn from(global: [usize; N]) -> Self {
        Self::new(global)
    }
}

// Tuples, because a second kind of number or array would turn each untyped one into an `i32`.
macro_rules! from_tuple {
    ($dimensions:literal: $($size:ident $type:ty),+) => {
        impl From<($($type,)+)> for NdRange<$dimensions> {
            #[inline]
            fn from(($($size,)+): ($($type,)+)) -> Self {
                Self::new([$($size as usize),+])
            }
        }
    };
}

from_tuple!(1: x u32);
from_tuple!(2: x u32, y u32);
from_tuple!(3: x u32, y u32, z u32);
