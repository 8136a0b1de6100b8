//! The same bytes as elements of another type.

use std::any::type_name;
use std::marker::PhantomData;
use std::ptr;

use bytemuck::Pod;

use super::access::{DeviceAccess, HostAccess};
use super::{Buffer, BufferSlice, BufferSliceMut};
use crate::safe::error::{ErrorWith, Result, error};
use crate::safe::resource::Span;

/// The size of `long16`, to which every device aligns its buffers.
const BASE_ALIGNMENT: usize = 128;

impl<T: Pod, D: DeviceAccess, H: HostAccess> Buffer<T, D, H> {
    /// Reinterprets the buffer as elements of another type. Its size in bytes must be a multiple of
    /// the size of `U`.
    pub fn cast<U: Pod>(self) -> Result<Buffer<U, D, H>, ErrorWith<Self>> {
        match count::<U>(self.span()) {
            Ok(len) => Ok(Buffer::new(self.memory, len)),
            Err(error) => Err(ErrorWith::new(error, Some(self))),
        }
    }

    /// Borrows the buffer as elements of another type, for example to pass a `Buffer<u8>` to a
    /// kernel's `uint*`.
    ///
    /// It is still the same buffer, so commands on either type happen in the order of their calls.
    ///
    /// ```
    /// # let queue = dyncl::Queue::auto()?;
    /// let bytes = queue.upload(&[1_u8, 1, 1, 1, 2, 2, 2, 2])?;
    /// let words = bytes.cast_ref::<u32>()?;
    /// assert_eq!(queue.download(words)?, [0x0101_0101, 0x0202_0202]);
    /// # Ok::<(), dyncl::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`InvalidInput`](crate::ErrorKind::InvalidInput) if the size in bytes is not a multiple of
    /// the size of `U`, or if `U` needs more than the 128-byte alignment that every device
    /// guarantees for a buffer.
    pub fn cast_ref<U: Pod>(&self) -> Result<&Buffer<U, D, H>> {
        check::<U>(self.span())?;
        // SAFETY: a buffer's layout does not depend on its element, and any bytes are `U`s.
        Ok(unsafe { &*ptr::from_ref(self).cast() })
    }

    /// As [`Buffer::cast_ref`], for writing.
    pub fn cast_mut<U: Pod>(&mut self) -> Result<&mut Buffer<U, D, H>> {
        check::<U>(self.span())?;
        // SAFETY: as in `cast_ref`. If another buffer is put in its place, that one's bytes are
        // `T`s too, and its length counts only the whole ones.
        Ok(unsafe { &mut *ptr::from_mut(self).cast() })
    }
}

macro_rules! slice_cast {
    ($name:ident) => {
        impl<'a, T: Pod, H> $name<'a, T, H> {
            /// The same bytes as elements of another type.
            ///
            /// # Errors
            ///
            /// As for [`Buffer::cast_ref`], and if the slice's offset in bytes is not a multiple of
            /// the largest power of two, up to 128, that divides the size of `U`.
            pub fn cast<U: Pod>(self) -> Result<$name<'a, U, H>> {
                check::<U>(self.span)?;
                let (span, types) = (self.span, PhantomData);
                Ok($name { span, types })
            }
        }
    };
}

slice_cast!(BufferSlice);
slice_cast!(BufferSliceMut);

/// How many `U`s the bytes make.
fn count<U>(Span { size, .. }: Span<'_>) -> Result<usize> {
    let (name, each) = (type_name::<U>(), size_of::<U>());
    match size.checked_rem(each) {
        Some(0) => Ok(size / each),
        _ => Err(error!(
            InvalidInput,
            "{size} bytes do not divide into `{name}`s of {each}"
        )),
    }
}

/// Refuses bytes that are no whole number of aligned `U`s.
fn check<U>(span: Span<'_>) -> Result<()> {
    count::<U>(span)?;
    let (name, start) = (type_name::<U>(), span.offset);
    if align_of::<U>() > BASE_ALIGNMENT {
        return Err(error!(
            InvalidInput,
            "`{name}` is aligned to more than a buffer's {BASE_ALIGNMENT} bytes"
        ));
    }
    // Fills and pixels are aligned to their size, though the array that stands for one is not.
    let alignment = BASE_ALIGNMENT.min(1 << size_of::<U>().trailing_zeros());
    if !start.is_multiple_of(alignment) {
        return Err(error!(
            InvalidInput,
            "`{name}`s must start at a multiple of {alignment} bytes, not at {start}"
        ));
    }
    Ok(())
}
