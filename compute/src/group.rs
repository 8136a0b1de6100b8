//! Work-groups, as the host runs them: a phase is a loop over the lanes.

use std::ops::Index;

use crate::atomics::{AtomicValue, Atomics};

/// A work-group: a tile of `ROWS` by `COLUMNS` *lanes*, which are like OpenCL's work-items. A
/// kernel that takes one runs once for each group.
///
/// A lane exists only within a *phase*, which is a closure passed to [`each`](Self::each) or
/// [`update`](Self::update). In a phase, a lane writes its own slot of a [`Lanes`], and may read
/// any slot that an earlier phase has written. The code between phases is the same for the whole
/// group, so you write no barriers, and lanes cannot race.
///
/// ```
/// #[dyncl_compute::device]
/// mod ops {
///     use dyncl_compute::{Group, Lanes};
///
///     /// The running sum of each four values.
///     #[kernel]
///     pub fn scan(group: Group<1, 4>, sums: &mut Lanes<u32, 1, 4>) {
///         for step in [1, 2] {
///             *sums = group.each(|lane| sums[lane] + lane.x.checked_sub(step).map_or(0, |x| sums[x]));
///         }
///     }
/// }
///
/// let mut values = [1, 2, 3, 4, 10, 20];
/// ops::Kernels::new(&dyncl_compute::Place::auto())?.scan(&mut values)?;
/// assert_eq!(values, [1, 3, 6, 10, 10, 30]);
/// # Ok::<(), dyncl_compute::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Group<const ROWS: usize, const COLUMNS: usize> {
    pub(crate) origin: [usize; 2],
    pub(crate) shape: [usize; 2],
}

/// One lane of a [`Group`], during a phase.
#[crate::device]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Lane {
    /// Its row in the group.
    pub y: usize,
    /// Its column in the group.
    pub x: usize,
    /// Its index in the group, in row-major order.
    pub index: usize,
    /// Its row among the launch's items.
    pub row: usize,
    /// Its column among the launch's items.
    pub column: usize,
    /// Whether it has an item. A group at the edge may extend past the last items, and all its
    /// lanes still run.
    pub is_inside: bool,
}

/// A slot for each lane of a [`Group`]. It is indexed by a [`Lane`], by `[y, x]`, or by [`Lane::index`].
///
/// As a kernel's parameter, it holds the elements of the group's items. A lane that has no item
/// starts with `T::default()`, and its result is dropped.
#[derive(Debug)]
pub struct Lanes<T, const ROWS: usize, const COLUMNS: usize>(Box<[T]>);

impl<const ROWS: usize, const COLUMNS: usize> Group<ROWS, COLUMNS> {
    #[doc(hidden)]
    pub const __SIDES: [usize; 2] = {
        assert!(ROWS > 0 && COLUMNS > 0, "a group has at least one lane");
        [ROWS, COLUMNS]
    };

    /// The row and the column of its first lane, among the launch's items.
    #[inline]
    pub fn origin(self) -> [usize; 2] {
        self.origin
    }

    /// The shape of the launch's items, as `[rows, columns]`.
    #[inline]
    pub fn shape(self) -> [usize; 2] {
        self.shape
    }

    /// Runs a phase in which each lane computes a value, and returns those values.
    #[inline]
    pub fn each<T>(self, make: impl Fn(Lane) -> T) -> Lanes<T, ROWS, COLUMNS> {
        // With `Vec::extend`, a row's loop is a call that loads all that `make` captures for each lane.
        let mut slots = Box::new_uninit_slice(ROWS * COLUMNS);
        for y in 0..ROWS {
            for x in 0..COLUMNS {
                slots[y * COLUMNS + x].write(make(self.lane(y, x)));
            }
        }
        // SAFETY: the loops have written every slot.
        Lanes(unsafe { slots.assume_init() })
    }

    /// Runs a phase in which each lane changes its own slot of `lanes`.
    #[inline]
    pub fn update<T>(self, lanes: &mut Lanes<T, ROWS, COLUMNS>, change: impl Fn(Lane, &mut T)) {
        for (y, row) in lanes.0.as_chunks_mut::<COLUMNS>().0[..ROWS]
            .iter_mut()
            .enumerate()
        {
            for (x, slot) in row.iter_mut().enumerate() {
                change(self.lane(y, x), slot);
            }
        }
    }

    /// Makes `N` atomics that the group's lanes share, all initially 0. Call it between phases, not
    /// within one.
    #[inline]
    pub fn atomics<T: AtomicValue, const N: usize>(self) -> Atomics<'static, T> {
        Atomics::zeros(N)
    }

    #[inline(always)]
    fn lane(self, y: usize, x: usize) -> Lane {
        let (row, column) = (self.origin[0] + y, self.origin[1] + x);
        let is_inside = row < self.shape[0] && column < self.shape[1];
        Lane {
            y,
            x,
            index: y * COLUMNS + x,
            row,
            column,
            is_inside,
        }
    }

    /// For each row of lanes with items: the first lane's index, its item's, and how many have one.
    fn runs(self) -> impl Iterator<Item = (usize, usize, usize)> {
        let ([row, column], [rows, columns]) = (self.origin, self.shape);
        (0..ROWS.min(rows - row)).map(move |y| {
            (
                y * COLUMNS,
                (row + y) * columns + column,
                COLUMNS.min(columns - column),
            )
        })
    }
}

/// The elements of a group's items. `elements` begin with that of the item `first`.
#[inline]
pub fn load<T: Clone + Default, const R: usize, const C: usize>(
    group: Group<R, C>,
    elements: &[T],
    first: usize,
) -> Lanes<T, R, C> {
    let mut lanes = group.each(|_| T::default());
    for (lane, item, len) in group.runs() {
        copy_run::<T, C>(&elements[item - first..], &mut lanes.0[lane..], len);
    }
    lanes
}

/// Takes the place of [`load`] for an output that the kernel replaces without reading it. It only
/// prefetches the elements, and returns lanes with no slots.
#[inline]
pub fn skip_load<T, const R: usize, const C: usize>(
    group: Group<R, C>,
    elements: &[T],
    first: usize,
) -> Lanes<T, R, C> {
    for (_, item, len) in group.runs() {
        prefetch(&elements[item - first + len - 1]);
    }
    Lanes(Box::default())
}

/// x86 finishes its stores in order, so a [`store`] that missed the cache would hold up the next group's phases.
#[inline(always)]
fn prefetch<T>(_element: &T) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 processor has the instruction, and it is only a hint.
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T0>(std::ptr::from_ref(_element).cast());
    }
}

/// The reverse of [`load`].
#[inline]
pub fn store<T: Clone, const R: usize, const C: usize>(
    group: Group<R, C>,
    lanes: &Lanes<T, R, C>,
    elements: &mut [T],
    first: usize,
) {
    for (lane, item, len) in group.runs() {
        copy_run::<T, C>(&lanes.0[lane..], &mut elements[item - first..], len);
    }
}

/// A whole row of lanes has a constant length, so its copy is a few instructions and no call.
#[inline(always)]
fn copy_run<T: Clone, const COLUMNS: usize>(from: &[T], to: &mut [T], len: usize) {
    match len == COLUMNS {
        true => to[..COLUMNS].clone_from_slice(&from[..COLUMNS]),
        false => {
            (to[..len].iter_mut().zip(&from[..len])).for_each(|(to, from)| to.clone_from(from))
        }
    }
}

impl<T, const ROWS: usize, const COLUMNS: usize> Index<usize> for Lanes<T, ROWS, COLUMNS> {
    type Output = T;

    #[inline]
    fn index(&self, index: usize) -> &T {
        &self.0[index]
    }
}

impl<T, const ROWS: usize, const COLUMNS: usize> Index<[usize; 2]> for Lanes<T, ROWS, COLUMNS> {
    type Output = T;

    #[inline]
    fn index(&self, [y, x]: [usize; 2]) -> &T {
        &self.0.as_chunks::<COLUMNS>().0[..ROWS][y][x]
    }
}

impl<T, const ROWS: usize, const COLUMNS: usize> Index<Lane> for Lanes<T, ROWS, COLUMNS> {
    type Output = T;

    #[inline]
    fn index(&self, lane: Lane) -> &T {
        &self[[lane.y, lane.x]]
    }
}
