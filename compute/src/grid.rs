//! Inputs of rows and columns.

use crate::error::{Result, error};
use crate::trusted::passes::ranges::MAX_VOLUME;

/// A kernel's read-only view of rows and columns, for stencils and tiles.
///
/// `Grid<T, 3>` has layers, rows and columns.
///
/// ```
/// let grid = dyncl_compute::Grid::new(&[1, 2, 3, 4, 5, 6], [2, 3])?;
/// assert_eq!(grid.clamped([0, 1], [1, 0]), 5);
/// assert_eq!(grid.clamped([0, 2], [-1, 1]), 3);
/// # Ok::<(), dyncl_compute::Error>(())
/// ```
#[derive(Debug)]
pub struct Grid<'a, T, const N: usize = 2> {
    elements: &'a [T],
    shape: [usize; N],
}

impl<T, const N: usize> Clone for Grid<'_, T, N> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T, const N: usize> Copy for Grid<'_, T, N> {}

impl<'a, T: Copy, const N: usize> Grid<'a, T, N> {
    /// A view of `[rows, columns]` elements, for calling a kernel's function directly.
    ///
    /// # Errors
    ///
    /// Fails unless the number of elements matches the shape, and is from 1 to 2³¹ − 1.
    pub fn new(elements: &'a [T], shape: [usize; N]) -> Result<Self> {
        check_grid(elements.len(), &shape)?;
        Ok(Self { elements, shape })
    }

    /// The numbers of rows and of columns.
    #[inline]
    pub fn shape(&self) -> [usize; N] {
        self.shape
    }

    /// The element at `[row, column]`, or `None` outside the grid. There, `grid[[row, column]]`
    /// panics instead, which in a kernel is a failed check.
    #[inline]
    pub fn get(&self, at: [usize; N]) -> Option<T> {
        self.find(at).copied()
    }

    /// The element at the position `at + offset`. If that is outside the grid, returns the nearest
    /// element on the edge.
    #[inline]
    pub fn clamped(&self, at: [usize; N], offset: [i32; N]) -> T {
        let mut index = 0;
        for axis in 0..N {
            let moved = at[axis].saturating_add_signed(offset[axis] as isize);
            index = index * self.shape[axis] + moved.min(self.shape[axis] - 1);
        }
        // SAFETY: each coordinate is below its side, and `new` saw that the sides' product is the length.
        unsafe { *self.elements.get_unchecked(index) }
    }
}

impl<T, const N: usize> Grid<'_, T, N> {
    #[inline]
    fn find(&self, at: [usize; N]) -> Option<&T> {
        let index = at
            .into_iter()
            .zip(self.shape)
            .try_fold(0, |index, (at, side)| {
                (at < side).then(|| index * side + at)
            })?;
        self.elements.get(index)
    }
}

impl<T, const N: usize> std::ops::Index<[usize; N]> for Grid<'_, T, N> {
    type Output = T;

    #[inline]
    #[track_caller]
    fn index(&self, at: [usize; N]) -> &T {
        self.find(at).expect("index out of bounds")
    }
}

pub(crate) fn check_grid(len: usize, shape: &[usize]) -> Result<()> {
    if shape
        .iter()
        .try_fold(1_usize, |product, &side| product.checked_mul(side))
        != Some(len)
    {
        Err(error!(
            InvalidInput,
            "{len} elements are no grid of {shape:?}"
        ))
    } else if !(1..=MAX_VOLUME).contains(&len) {
        Err(error!(
            InvalidInput,
            "a grid has from 1 to {MAX_VOLUME} elements, not {len}"
        ))
    } else {
        Ok(())
    }
}
