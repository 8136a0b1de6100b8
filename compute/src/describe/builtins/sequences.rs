//! The twins of the methods of ranges, slices, arrays, vectors and iterators.

use super::*;

#[builtins(Unguarded)]
pub trait OfRange<T> {
    fn contains(&self, value: &T) -> bool;
    fn is_empty(&self) -> bool;
}

impl<T> OfRange<T> for Range<T> {}
impl<T> OfRange<T> for RangeInclusive<T> {}

#[builtins(OfSlice)]
pub trait OfSlices<T> {
    fn len(&self) -> usize;
    fn is_empty(&self) -> bool;
    fn iter(&self) -> slice::Iter<'_, T>;
    fn iter_mut(&mut self) -> slice::IterMut<'_, T>;
    fn chunks(&self, len: usize) -> slice::Chunks<'_, T>;
    fn chunks_mut(&mut self, len: usize) -> slice::ChunksMut<'_, T>;
    fn chunks_exact(&self, len: usize) -> slice::ChunksExact<'_, T>;
    fn chunks_exact_mut(&mut self, len: usize) -> slice::ChunksExactMut<'_, T>;
    fn windows(&self, len: usize) -> slice::Windows<'_, T>;
    fn get<I: SliceIndex<[T]>>(&self, index: I) -> Option<&I::Output>;
    fn get_mut<I: SliceIndex<[T]>>(&mut self, index: I) -> Option<&mut I::Output>;
    #[also(last)]
    fn first(&self) -> Option<&T>;
    #[also(last_mut)]
    fn first_mut(&mut self) -> Option<&mut T>;
    #[also(split_last)]
    fn split_first(&self) -> Option<(&T, &[T])>;
    fn split_at(&self, middle: usize) -> (&[T], &[T]);
    fn split_at_mut(&mut self, middle: usize) -> (&mut [T], &mut [T]);
    fn contains(&self, value: &T) -> bool;
    #[also(ends_with)]
    fn starts_with(&self, other: &[T]) -> bool;
    fn partition_point<P: FnMut(&T) -> bool>(&self, test: P) -> usize;
    fn binary_search(&self, value: &T) -> Result<usize, usize>;
    fn is_sorted(&self) -> bool;
    fn split<P: FnMut(&T) -> bool>(&self, is_separator: P) -> slice::Split<'_, T, P>;
    fn copy_within<R: ops::RangeBounds<usize>>(&mut self, from: R, to: usize);
    fn swap(&mut self, a: usize, b: usize);
    fn copy_from_slice(&mut self, from: &[T]);
    fn fill(&mut self, value: T);
    #[also(rotate_right)]
    fn rotate_left(&mut self, amount: usize);
    #[also(sort, sort_unstable)]
    fn reverse(&mut self);
    #[also(sort_unstable_by)]
    fn sort_by<F: FnMut(&T, &T) -> Ordering>(&mut self, compare: F);
    #[also(sort_unstable_by_key)]
    fn sort_by_key<K, F: FnMut(&T) -> K>(&mut self, key: F);
}

impl<T> OfSlices<T> for [T] {}

#[builtins(Unguarded)]
pub trait OfArray<T, const N: usize>: Sized {
    #[kind(ByValue)]
    fn map<F: FnMut(T) -> U, U>(self, f: F) -> [U; N];
    fn as_slice(&self) -> &[T];
    fn as_mut_slice(&mut self) -> &mut [T];
}

impl<T, const N: usize> OfArray<T, N> for [T; N] {}

#[builtins(Unguarded)]
pub trait OfVector<T, const N: usize>: Sized {
    fn new(lanes: [T; N]) -> Self;
    #[marker(LengthOf<N>)]
    fn splat(value: T) -> Self;
}

impl<T: vector::Lane<N>, const N: usize> OfVector<T, N> for Vector<T, N> {}

#[builtins(Unguarded)]
pub trait Iterated: IntoIterator + Sized {
    fn into_iter(self) -> Self::IntoIter;
}

impl<I: IntoIterator> Iterated for I {}

#[builtins(Unguarded)]
pub trait OfIterator: Iterator + Sized {
    fn by_ref(&mut self) -> &mut Self;
    fn chain<U: IntoIterator<Item = Self::Item>>(self, other: U) -> iter::Chain<Self, U::IntoIter>;
    fn cloned(self) -> iter::Cloned<Self>;
    fn copied(self) -> iter::Copied<Self>;
    fn cycle(self) -> iter::Cycle<Self>;
    fn inspect<F: FnMut(&Self::Item)>(self, f: F) -> iter::Inspect<Self, F>;
    fn map_while<B, F: FnMut(Self::Item) -> Option<B>>(self, f: F) -> iter::MapWhile<Self, F>;
    fn scan<S, B, F: FnMut(&mut S, Self::Item) -> Option<B>>(
        self,
        state: S,
        f: F,
    ) -> iter::Scan<Self, S, F>;
    fn enumerate(self) -> iter::Enumerate<Self>;
    fn filter<P: FnMut(&Self::Item) -> bool>(self, test: P) -> iter::Filter<Self, P>;
    fn filter_map<B, F: FnMut(Self::Item) -> Option<B>>(self, f: F) -> iter::FilterMap<Self, F>;
    fn flat_map<U: IntoIterator, F: FnMut(Self::Item) -> U>(
        self,
        f: F,
    ) -> iter::FlatMap<Self, U, F>;
    fn flatten(self) -> iter::Flatten<Self>
    where
        Self::Item: IntoIterator;
    fn map<B, F: FnMut(Self::Item) -> B>(self, f: F) -> iter::Map<Self, F>;
    fn rev(self) -> iter::Rev<Self>;
    fn skip(self, count: usize) -> iter::Skip<Self>;
    fn skip_while<P: FnMut(&Self::Item) -> bool>(self, test: P) -> iter::SkipWhile<Self, P>;
    fn step_by(self, step: usize) -> iter::StepBy<Self>;
    fn take(self, count: usize) -> iter::Take<Self>;
    fn take_while<P: FnMut(&Self::Item) -> bool>(self, test: P) -> iter::TakeWhile<Self, P>;
    fn zip<U: IntoIterator>(self, other: U) -> iter::Zip<Self, U::IntoIter>;

    #[also(any)]
    fn all<F: FnMut(Self::Item) -> bool>(&mut self, test: F) -> bool;
    fn count(self) -> usize;
    fn find<P: FnMut(&Self::Item) -> bool>(&mut self, test: P) -> Option<Self::Item>;
    fn find_map<B, F: FnMut(Self::Item) -> Option<B>>(&mut self, f: F) -> Option<B>;
    fn fold<B, F: FnMut(B, Self::Item) -> B>(self, start: B, f: F) -> B;
    #[marker(TryFoldOf<R>)]
    fn try_fold<B, F: FnMut(B, Self::Item) -> R, R: Tried<R, Output = B>>(
        &mut self,
        start: B,
        f: F,
    ) -> R;
    #[also(ne)]
    fn eq<U: IntoIterator>(self, other: U) -> bool
    where
        Self::Item: PartialEq<U::Item>;
    fn rposition<P: FnMut(Self::Item) -> bool>(&mut self, test: P) -> Option<usize>;
    fn for_each<F: FnMut(Self::Item)>(self, f: F);
    #[also(max, min)]
    fn last(self) -> Option<Self::Item>;
    #[also(min_by)]
    fn max_by<F: FnMut(&Self::Item, &Self::Item) -> Ordering>(
        self,
        compare: F,
    ) -> Option<Self::Item>;
    #[also(min_by_key)]
    fn max_by_key<B, F: FnMut(&Self::Item) -> B>(self, key: F) -> Option<Self::Item>;
    fn next(&mut self) -> Option<Self::Item>;
    fn nth(&mut self, index: usize) -> Option<Self::Item>;
    fn position<P: FnMut(Self::Item) -> bool>(&mut self, test: P) -> Option<usize>;
    #[marker(ProductOf<P, Self::Item>)]
    fn product<P: Product<Self::Item> + Value>(self) -> P;
    fn reduce<F: FnMut(Self::Item, Self::Item) -> Self::Item>(self, f: F) -> Option<Self::Item>;
    #[marker(SumOf<S, Self::Item>)]
    fn sum<S: Sum<Self::Item> + Value>(self) -> S;
}

impl<I: Iterator> OfIterator for I {}

#[builtins(Unguarded)]
pub trait OfSizedIterator: ExactSizeIterator {
    fn len(&self) -> usize;
}

impl<I: ExactSizeIterator> OfSizedIterator for I {}

#[builtins(Unguarded)]
pub trait OfChunks<'a, T: 'a> {
    fn remainder(&self) -> &'a [T];
}

impl<'a, T> OfChunks<'a, T> for slice::ChunksExact<'a, T> {}
