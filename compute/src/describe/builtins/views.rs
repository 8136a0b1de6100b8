//! The twins of the methods of this crate's own parameters.

use super::*;

#[builtins(Unguarded)]
pub trait OfGrid<T, const N: usize> {
    fn shape(&self) -> [usize; N];
    fn get(&self, at: [usize; N]) -> Option<T>;
    fn clamped(&self, at: [usize; N], offset: [i32; N]) -> T;
}

impl<T, const N: usize> OfGrid<T, N> for Grid<'_, T, N> {}

#[builtins(Unguarded)]
pub trait OfCounters {
    fn len(&self) -> usize;
    fn is_empty(&self) -> bool;
    fn add(&self, index: usize, amount: u32);
}

impl OfCounters for Counters<'_> {}

#[builtins(Unguarded)]
pub trait OfAtomics<T> {
    fn len(&self) -> usize;
    fn is_empty(&self) -> bool;
    fn load(&self, index: usize) -> T;
    #[also(swap, min, max, and, or, xor)]
    fn add(&self, index: usize, value: T) -> T;
    fn compare_exchange(&self, index: usize, expected: T, new: T) -> T;
}

impl<T: AtomicValue> OfAtomics<T> for Atomics<'_, T> {}

#[builtins(Unguarded)]
pub trait OfAppend<T> {
    fn push(&self, value: T);
}

impl<T> OfAppend<T> for Append<'_, T> {}

#[builtins(Unguarded)]
pub trait OfScatter<T> {
    fn len(&self) -> usize;
    fn is_empty(&self) -> bool;
    fn set(&self, index: usize, value: T);
}

impl<T> OfScatter<T> for Scatter<'_, T> {}

#[builtins(ByValue)]
pub trait OfGroup<const R: usize, const C: usize>: Sized {
    #[also(shape)]
    fn origin(self) -> [usize; 2];
    fn each<T>(self, make: impl Fn(Lane) -> T) -> Lanes<T, R, C>;
    fn update<T>(self, lanes: &mut Lanes<T, R, C>, change: impl Fn(Lane, &mut T));
    #[marker(AtomicsOf<T, N>)]
    fn atomics<T: AtomicValue, const N: usize>(self) -> Atomics<'static, T>;
}

impl<const R: usize, const C: usize> OfGroup<R, C> for Group<R, C> {}
