//! Memory that any item may write, and that none reads.

use std::marker::PhantomData;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU8, AtomicU16, AtomicU32};
use std::{fmt, ptr};

use dyncl::{Pod, bytemuck};

pub(crate) const WRITTEN_TWICE: &str = "an element of a scatter is written twice";

/// A kernel's view of elements that any item may write, and that none can read.
///
/// Two writes to one element are a failed check in a build with `debug_assertions`. In other
/// builds, the element may then hold any mix of the two values' bytes. So an element must be plain
/// data: a number, an array, a vector or a `kernel_struct!`.
///
/// ```
/// let mut slots = [0; 3];
/// dyncl_compute::Scatter::new(&mut slots).set(2, 9_u8);
/// assert_eq!(slots, [0, 0, 9]);
/// ```
pub struct Scatter<'a, T> {
    /// They are written only in words of the size that `set` takes for `T`.
    bytes: &'a [AtomicU8],
    len: usize,
    claims: Claims<'a>,
    elements: PhantomData<fn(T)>,
}

/// A bit for each element that has been written.
enum Claims<'a> {
    Unchecked,
    Own(Box<[AtomicU32]>),
    Shared(&'a [AtomicU32]),
}

impl Claims<'_> {
    #[inline]
    fn words(&self) -> Option<&[AtomicU32]> {
        match self {
            Self::Unchecked => None,
            Self::Own(words) => Some(words),
            Self::Shared(words) => Some(words),
        }
    }
}

impl<'a, T: Pod> Scatter<'a, T> {
    /// A view for calling a kernel's function directly. It checks for two writes in any build.
    pub fn new(elements: &'a mut [T]) -> Self {
        scatter(elements, true)
    }

    /// The number of elements.
    #[inline]
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there are no elements.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// Writes one element.
    ///
    /// # Panics
    ///
    /// If `index` is out of bounds or, where that is checked, if the element has already been
    /// written. In a kernel, each is a failed check.
    #[inline]
    #[track_caller]
    pub fn set(&self, index: usize, value: T) {
        // The braces make copies. A message borrows its arguments, which would keep the originals out of registers.
        assert!(
            index < self.len,
            "index out of bounds: the len is {} but the index is {}",
            { self.len },
            { index }
        );
        if let Some(claims) = self.claims.words() {
            let bit = 1 << (index % 32);
            assert!(
                claims[index / 32].fetch_or(bit, Relaxed) & bit == 0,
                "{WRITTEN_TWICE}: {}",
                { index }
            );
        }
        let start = self.bytes.as_ptr().wrapping_add(index * size_of::<T>());
        macro_rules! store {
            ($word:ty, $cell:ty) => {
                for (offset, &word) in bytemuck::cast_slice::<T, $word>(&[value]).iter().enumerate() {
                    // SAFETY: the word is within an element, which is aligned for it. All access during the
                    // borrow is atomic and of this size, and any mix of words is a `T`.
                    unsafe { &*start.cast::<$cell>().add(offset) }.store(word, Relaxed);
                }
            };
        }
        match align_of::<T>() {
            1 => store!(u8, AtomicU8),
            2 => store!(u16, AtomicU16),
            _ => store!(u32, AtomicU32),
        }
    }
}

impl<T> fmt::Debug for Scatter<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Scatter").field("len", &self.len).finish()
    }
}

/// The view that all threads share.
pub fn scatter<T: Pod>(elements: &mut [T], is_checked: bool) -> Scatter<'_, T> {
    let (len, bytes) = (elements.len(), bytemuck::cast_slice_mut::<T, u8>(elements));
    // SAFETY: the two types have one layout, and nothing else reaches the elements during the borrow.
    let bytes = unsafe { &*(ptr::from_mut(bytes) as *const [AtomicU8]) };
    let claims = match is_checked {
        true => Claims::Own((0..len.div_ceil(32)).map(|_| AtomicU32::new(0)).collect()),
        false => Claims::Unchecked,
    };
    Scatter {
        bytes,
        len,
        claims,
        elements: PhantomData,
    }
}

/// One thread's view. The fields of the shared one would be loaded anew after each write.
#[inline]
pub fn own_scatter<'a, T>(shared: &'a Scatter<'_, T>) -> Scatter<'a, T> {
    Scatter {
        claims: (shared.claims.words()).map_or(Claims::Unchecked, Claims::Shared),
        ..*shared
    }
}
