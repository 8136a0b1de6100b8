//! Borrowed ranges of buffers.

use std::fmt;
use std::marker::PhantomData;
use std::ops::{Bound, RangeBounds};

use bytemuck::Pod;

use super::Buffer;
use super::access::{DeviceAccess, HostAccess, ReadWrite};
use crate::safe::error::Result;
use crate::safe::resource::{Span, resolve};

/// A range of a buffer, to read or copy from. A `&Buffer` or a `&mut Buffer` converts into one.
pub struct BufferSlice<'a, T, H = ReadWrite> {
    pub(crate) span: Span<'a>,
    pub(super) types: PhantomData<fn(H) -> T>,
}

/// A range of a buffer, to write, fill or copy to. A `&mut Buffer` converts into one.
pub struct BufferSliceMut<'a, T, H = ReadWrite> {
    pub(crate) span: Span<'a>,
    pub(super) types: PhantomData<fn(H) -> T>,
}

impl<T: Pod, D: DeviceAccess, H: HostAccess> Buffer<T, D, H> {
    /// Borrows a range of elements, to read or copy from.
    pub fn slice(&self, range: impl RangeBounds<usize>) -> Result<BufferSlice<'_, T, H>> {
        BufferSlice::from(self).slice(range)
    }

    /// Borrows a range of elements, to write, fill or copy to.
    pub fn slice_mut(
        &mut self,
        range: impl RangeBounds<usize>,
    ) -> Result<BufferSliceMut<'_, T, H>> {
        BufferSliceMut::from(self).slice_mut(range)
    }
}

macro_rules! slice_type {
    ($name:ident, $narrow:ident, $($mutable:ident)?) => {
        impl<T: Pod, H> $name<'_, T, H> {
            /// The number of elements.
            pub fn len(&self) -> usize {
                self.span.size / size_of::<T>()
            }

            /// Whether there are no elements.
            pub fn is_empty(&self) -> bool {
                self.span.size == 0
            }

            /// Narrows this to a range of its elements.
            pub fn $narrow(self, range: impl RangeBounds<usize>) -> Result<Self> {
                let bounds = (range.start_bound().cloned(), range.end_bound().cloned());
                Ok(Self { span: narrow(self.span, size_of::<T>(), bounds)?, ..self })
            }
        }

        impl<'a, T: Pod, D: DeviceAccess, H: HostAccess> From<&'a $($mutable)? Buffer<T, D, H>>
            for $name<'a, T, H>
        {
            fn from(buffer: &'a $($mutable)? Buffer<T, D, H>) -> Self {
                Self { span: buffer.span(), types: PhantomData }
            }
        }

        impl<T: Pod, H> fmt::Debug for $name<'_, T, H> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.debug_struct(stringify!($name))
                    .field("start", &(self.span.offset / size_of::<T>()))
                    .field("len", &self.len())
                    .finish()
            }
        }
    };
}

slice_type!(BufferSlice, slice,);
slice_type!(BufferSliceMut, slice_mut, mut);

impl<'a, T: Pod, D: DeviceAccess, H: HostAccess> From<&'a mut Buffer<T, D, H>>
    for BufferSlice<'a, T, H>
{
    fn from(buffer: &'a mut Buffer<T, D, H>) -> Self {
        Self::from(&*buffer)
    }
}

impl<'a, T, H> From<&'a BufferSliceMut<'_, T, H>> for BufferSlice<'a, T, H> {
    fn from(&BufferSliceMut { span, types }: &'a BufferSliceMut<'_, T, H>) -> Self {
        Self { span, types }
    }
}

impl<'a, T, H> From<&'a mut BufferSliceMut<'_, T, H>> for BufferSliceMut<'a, T, H> {
    fn from(&mut BufferSliceMut { span, types }: &'a mut BufferSliceMut<'_, T, H>) -> Self {
        Self { span, types }
    }
}

impl<T, H> Clone for BufferSlice<'_, T, H> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T, H> Copy for BufferSlice<'_, T, H> {}

#[inline]
fn narrow(
    span: Span<'_>,
    element: usize,
    bounds: (Bound<usize>, Bound<usize>),
) -> Result<Span<'_>> {
    let range = resolve(bounds, span.size / element)?;
    Ok(span.part(range.start * element, range.len() * element))
}
