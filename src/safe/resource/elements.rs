//! Checks on counts of elements.

use std::any::type_name;
use std::ops::Bound;

use bytemuck::Pod;

use crate::safe::error::{Result, error};

/// The size of `len` elements in bytes. Refuses a size that is too large for a slice.
pub(crate) fn size_of_elements<T>(len: usize) -> Result<usize> {
    checked_size(type_name::<T>(), size_of::<T>(), len)
}

fn checked_size(name: &str, each: usize, len: usize) -> Result<usize> {
    if each == 0 {
        return Err(error!(
            InvalidInput,
            "`{name}` has no size, so it cannot be an element"
        ));
    }
    let size = each
        .checked_mul(len)
        .filter(|&size| isize::try_from(size).is_ok());
    size.ok_or_else(|| {
        error!(
            InvalidInput,
            "{len} elements of `{name}` overflow the address space"
        )
    })
}

/// Turns `bounds` into a range, which must lie within `len` elements.
#[inline]
pub(crate) fn resolve(
    bounds: (Bound<usize>, Bound<usize>),
    len: usize,
) -> Result<std::ops::Range<usize>> {
    // A length is at most `isize::MAX`, so a saturated bound is refused like the true one.
    let start = match bounds.0 {
        Bound::Included(start) => start,
        Bound::Excluded(start) => start.saturating_add(1),
        Bound::Unbounded => 0,
    };
    let end = match bounds.1 {
        Bound::Included(end) => end.saturating_add(1),
        Bound::Excluded(end) => end,
        Bound::Unbounded => len,
    };
    if start > end || end > len {
        return Err(error!(
            InvalidInput,
            "the range {start}..{end} is not within {len} elements"
        ));
    }
    Ok(start..end)
}

/// Refuses a transfer whose two sides differ in length.
#[inline]
pub(crate) fn check_lengths(name: &str, from: usize, to: usize) -> Result<()> {
    if from != to {
        return Err(error!(
            InvalidInput,
            "{name}: the source has {from} elements, but the destination has {to}"
        ));
    }
    Ok(())
}

/// A vector of zeros, or an error where `vec!` would abort.
pub(crate) fn zeroed_vec<T: Pod>(len: usize) -> Result<Vec<T>> {
    let mut zeros = bytemuck::try_zeroed_vec(len)
        .map_err(|()| error!(OutOfMemory, "the host has no room for {len} elements"))?;
    ask_for_huge_pages(bytemuck::try_cast_slice_mut(&mut zeros).unwrap_or_default());
    Ok(zeros)
}

/// Most of the time to fill a large new vector goes on page faults, and huge pages cut their number
/// by a factor of 512.
fn ask_for_huge_pages(_bytes: &mut [u8]) {
    #[cfg(target_os = "linux")]
    {
        const PAGE: usize = 2 << 20;
        let skipped = _bytes.as_ptr().addr().wrapping_neg() % PAGE;
        if let Some(pages) = _bytes
            .get_mut(skipped..)
            .filter(|pages| pages.len() >= 4 * PAGE)
        {
            // SAFETY: the range is whole pages of the vector, and this advice changes no byte.
            unsafe {
                libc::madvise(
                    pages.as_mut_ptr().cast(),
                    pages.len() / PAGE * PAGE,
                    libc::MADV_HUGEPAGE,
                )
            };
        }
    }
}
