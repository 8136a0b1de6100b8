//! Two-dimensional inputs whose accesses cannot fail.

use crate::error::{Result, error};

/// The most elements of a grid, and the most items in two dimensions. Devices then find an element
/// with 32-bit arithmetic.
pub(crate) const MAX_AREA: usize = i32::MAX as usize;

/// A kernel's read-only view of rows and columns, for stencils. Its accesses need no check.
///
/// ```
/// let grid = dyncl_compute::Grid::new(&[1, 2, 3, 4, 5, 6], [2, 3])?;
/// assert_eq!(grid.clamped([0, 1], [1, 0]), 5);
/// assert_eq!(grid.clamped([0, 2], [-1, 1]), 3);
/// # Ok::<(), dyncl_compute::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Grid<'a, T> {
    elements: &'a [T],
    shape: [usize; 2],
}

impl<'a, T: Copy> Grid<'a, T> {
    /// A view of `[rows, columns]` elements, for calling a kernel's function directly.
    ///
    /// # Errors
    ///
    /// Unless the elements are as many as the shape has, and from 1 to 2³¹ − 1.
    pub fn new(elements: &'a [T], shape: [usize; 2]) -> Result<Self> {
        check_grid(elements.len(), shape)?;
        Ok(Self { elements, shape })
    }

    /// The numbers of rows and of columns.
    #[inline]
    pub fn shape(&self) -> [usize; 2] {
        self.shape
    }

    /// The element at `[row, column]` plus an offset or, outside the grid, the nearest one.
    #[inline]
    pub fn clamped(&self, at: [usize; 2], offset: [i32; 2]) -> T {
        let along = |axis: usize| {
            let moved = at[axis].saturating_add_signed(offset[axis] as isize);
            moved.min(self.shape[axis] - 1)
        };
        let index = along(0) * self.shape[1] + along(1);
        // SAFETY: each coordinate is below its side, and `new` saw that the sides' product is the length.
        unsafe { *self.elements.get_unchecked(index) }
    }
}

pub(crate) fn check_grid(len: usize, shape @ [rows, columns]: [usize; 2]) -> Result<()> {
    if rows.checked_mul(columns) != Some(len) {
        Err(error!(
            InvalidInput,
            "{len} elements are no grid of {shape:?}"
        ))
    } else if !(1..=MAX_AREA).contains(&len) {
        Err(error!(
            InvalidInput,
            "a grid has from 1 to {MAX_AREA} elements, not {len}"
        ))
    } else {
        Ok(())
    }
}
