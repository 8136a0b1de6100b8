//! A tensor's elements in a buffer, in the form that the device takes.

use std::any::{TypeId, type_name};
use std::marker::PhantomData;
use std::ops::Range;
use std::sync::Arc;

use bytemuck::Pod;

use super::TensorElement;
use super::on_host::with_room;
use crate::safe::command::{Op, TransferSide};
use crate::safe::error::{Result, error};
use crate::safe::resource::{Span, size_of_elements, zeroed_vec};
use crate::safe::{Buffer, BufferSliceMut, Memory, Queue};

/// What is stored for each element: its form or, if that is as wide as an address, an integer of
/// the device's width.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Stored {
    Form,
    U32,
    I32,
    U64,
    I64,
}

impl Stored {
    fn of<T: TensorElement>(queue: &Queue) -> Result<Self> {
        let Some(is_signed) = address_sign::<T::Form>() else {
            return Ok(Self::Form);
        };
        match (queue.device().address_bits()?, is_signed) {
            (32, false) => Ok(Self::U32),
            (32, true) => Ok(Self::I32),
            (64, false) => Ok(Self::U64),
            (64, true) => Ok(Self::I64),
            (bits, _) => Err(error!(
                BadAnswer,
                "the device claims addresses of {bits} bits"
            )),
        }
    }
}

/// Whether `F` is signed, if it is `usize` or `isize`.
pub(super) fn address_sign<F: 'static>() -> Option<bool> {
    let is_signed = TypeId::of::<F>() == TypeId::of::<isize>();
    (is_signed || TypeId::of::<F>() == TypeId::of::<usize>()).then_some(is_signed)
}

/// Calls a function with three types: the element `T`, its form, and what is stored for that.
macro_rules! with_types {
    ($stored:expr, $function:ident($($argument:expr),*)) => {
        match $stored {
            Stored::Form => $function::<T, T::Form, T::Form>($($argument),*),
            Stored::U32 => $function::<T, usize, u32>($($argument),*),
            Stored::I32 => $function::<T, isize, i32>($($argument),*),
            Stored::U64 => $function::<T, usize, u64>($($argument),*),
            Stored::I64 => $function::<T, isize, i64>($($argument),*),
        }
    };
}

/// A buffer that other tensors may share, and that is written only while none does.
#[derive(Clone)]
pub(super) struct OnDevice<T> {
    pub(super) queue: Queue,
    pub(super) stored: Stored,
    buffer: Arc<Buffer<u8>>,
    /// Invariant: the buffer is sized for `T::Form`, and a supertype of `T` may have a wider one.
    element: PhantomData<(T, fn(T))>,
}

impl<T: TensorElement> OnDevice<T> {
    pub(super) fn upload(queue: &Queue, values: &[T]) -> Result<Self> {
        let mut new = Self::allocate(queue, values.len())?;
        new.store(values).map(|()| new)
    }

    pub(super) fn filled(queue: &Queue, len: usize, value: T) -> Result<Self> {
        let mut new = Self::allocate(queue, len)?;
        new.fill(value).map(|()| new)
    }

    pub(super) fn store(&mut self, values: &[T]) -> Result<()> {
        match T::as_forms(values).filter(|forms| self.is_stored_as(forms)) {
            Some(forms) => self.overwrite(|queue, to| {
                queue.write_from::<u8>(TransferSide::Bytes(to), bytemuck::cast_slice(forms))
            }),
            None => {
                let bytes = with_types!(self.stored, encode(values))?;
                self.overwrite(|queue, to| queue.write_from(TransferSide::Bytes(to), &bytes))
            }
        }
    }

    pub(super) fn fill(&mut self, value: T) -> Result<()> {
        let bytes = with_types!(self.stored, encode(&[value]))?;
        self.overwrite(|queue, to| queue.submit(&Op::Fill(to, &bytes)))
    }

    /// `values` are as many as the elements.
    pub(super) fn load(&self, values: &mut [T]) -> Result<()> {
        match T::as_forms_mut(values).filter(|forms| self.is_stored_as(forms)) {
            Some(forms) => self
                .queue
                .read(&*self.buffer, bytemuck::cast_slice_mut(forms)),
            None => self.download().map(|read| values.copy_from_slice(&read)),
        }
    }

    pub(super) fn download(&self) -> Result<Vec<T>> {
        with_types!(self.stored, read_and_decode(&self.queue, &self.buffer))
    }

    /// The same elements for `queue`, in the same buffer if its device can use that.
    pub(super) fn to(&self, queue: &Queue) -> Result<Self> {
        if Stored::of::<T>(queue)? != self.stored {
            return Self::upload(queue, &self.download()?);
        }
        if queue.context() == self.queue.context() {
            return Ok(Self {
                queue: queue.clone(),
                ..self.clone()
            });
        }
        let new = Self::allocate(queue, self.buffer.len() / self.element_size())?;
        self.queue
            .copy_bytes_across(self.buffer.span(), queue, new.buffer.span())?;
        Ok(new)
    }

    /// A copy of `range`, which lies within the elements.
    pub(super) fn range(&self, range: Range<usize>) -> Result<Self> {
        let new = Self::allocate(&self.queue, range.len())?;
        self.queue
            .submit(&Op::Copy(self.span(range), new.buffer.span()))?;
        Ok(new)
    }

    /// `source` is for the same queue, and as long as `range`, which lies within the elements.
    pub(super) fn copy_range_from(&mut self, range: Range<usize>, source: &Self) -> Result<()> {
        self.unshare()?;
        self.queue
            .submit(&Op::Copy(source.buffer.span(), self.span(range)))
    }

    /// The buffer, which may be written only after [`OnDevice::unshare`].
    pub(super) fn memory(&self) -> &Memory {
        self.buffer.memory()
    }

    pub(super) fn buffer(&self) -> Result<&Buffer<T::Form>> {
        self.check_stores_forms()?;
        self.buffer.cast_ref()
    }

    /// A slice, which unlike a `&mut Buffer` cannot be exchanged for one of another length.
    pub(super) fn buffer_mut(&mut self) -> Result<BufferSliceMut<'_, T::Form>> {
        self.check_stores_forms()?;
        self.unshare()?;
        let own = Arc::get_mut(&mut self.buffer);
        let own = own.ok_or_else(|| error!(InvalidInput, "the tensor's buffer is shared"))?;
        BufferSliceMut::from(own).cast()
    }

    fn check_stores_forms(&self) -> Result<()> {
        match size_of::<T::Form>() == self.element_size() {
            true => Ok(()),
            false => Err(error!(
                Unsupported,
                "the device's addresses have another width than a `{}`",
                type_name::<T>()
            )),
        }
    }

    /// Copies the buffer if another tensor has it too.
    pub(super) fn unshare(&mut self) -> Result<()> {
        if Arc::get_mut(&mut self.buffer).is_none() {
            self.buffer = Arc::new(self.buffer.try_clone(&self.queue)?);
        }
        Ok(())
    }

    /// Lets `write` set every byte. A shared buffer is not copied, but replaced once that is done.
    fn overwrite(&mut self, write: impl FnOnce(&Queue, Span<'_>) -> Result<()>) -> Result<()> {
        if let Some(own) = Arc::get_mut(&mut self.buffer) {
            return write(&self.queue, own.span());
        }
        let new = Buffer::allocate(self.queue.context(), self.buffer.len())?;
        write(&self.queue, new.span())?;
        self.buffer = Arc::new(new);
        Ok(())
    }

    /// The caller sets every byte before anyone else can read one.
    fn allocate(queue: &Queue, len: usize) -> Result<Self> {
        let stored = Stored::of::<T>(queue)?;
        let buffer = Arc::new(Buffer::allocate(
            queue.context(),
            size_in_bytes::<T>(stored, len)?,
        )?);
        Ok(Self {
            queue: queue.clone(),
            stored,
            buffer,
            element: PhantomData,
        })
    }

    /// Whether `forms` are what the buffer holds. A user's slice may have any length.
    fn is_stored_as(&self, forms: &[T::Form]) -> bool {
        size_of::<T::Form>() == self.element_size() && size_of_val(forms) == self.buffer.len()
    }

    fn span(&self, range: Range<usize>) -> Span<'_> {
        let each = self.element_size();
        self.buffer
            .span()
            .part(range.start * each, range.len() * each)
    }

    /// Not 0, or there would be no buffer.
    fn element_size(&self) -> usize {
        match self.stored {
            Stored::Form => size_of::<T::Form>(),
            Stored::U32 | Stored::I32 => size_of::<u32>(),
            Stored::U64 | Stored::I64 => size_of::<u64>(),
        }
    }
}

fn size_in_bytes<T: TensorElement>(stored: Stored, len: usize) -> Result<usize> {
    match stored {
        Stored::Form => size_of_elements::<T::Form>(len),
        Stored::U32 | Stored::I32 => size_of_elements::<u32>(len),
        Stored::U64 | Stored::I64 => size_of_elements::<u64>(len),
    }
}

/// `F` is the element's form, and `S` what is stored for it.
fn encode<T: TensorElement, F: Pod, S: Pod + TryFrom<F>>(values: &[T]) -> Result<Vec<u8>> {
    let convert = |value: &T| S::try_from(bytemuck::try_cast(value.to_form()?).ok()?).ok();
    let mut bytes = with_room(size_of_elements::<S>(values.len())?)?;
    for (index, value) in values.iter().enumerate() {
        let stored = convert(value).ok_or_else(|| misfit::<T, S>(index))?;
        bytes.extend_from_slice(bytemuck::bytes_of(&stored));
    }
    Ok(bytes)
}

/// The reverse of [`encode`].
fn read_and_decode<T: TensorElement, F: Pod + TryFrom<S>, S: Pod>(
    queue: &Queue,
    buffer: &Buffer<u8>,
) -> Result<Vec<T>> {
    let convert = |stored: S| T::from_form(bytemuck::try_cast(F::try_from(stored).ok()?).ok()?);
    let mut stored: Vec<S> = zeroed_vec(buffer.len() / size_of::<S>())?;
    queue.read(buffer, bytemuck::cast_slice_mut(&mut stored))?;
    let values = stored.into_iter().enumerate();
    values
        .map(|(index, stored)| convert(stored).ok_or_else(|| misfit::<S, T>(index)))
        .collect()
}

#[cold]
#[inline(never)]
fn misfit<From, To>(index: usize) -> crate::Error {
    let (from, to) = (type_name::<From>(), type_name::<To>());
    error!(
        InvalidInput,
        "element {index}, a `{from}`, does not fit a `{to}`"
    )
}
