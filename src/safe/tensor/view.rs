//! Borrowing the elements of a tensor where they are.

use std::slice;

use super::object::Elements;
use super::{Tensor, TensorElement};
use crate::safe::error::{Error, Result, error};
use crate::safe::{Buffer, BufferSliceMut, Queue};

/// For a tensor on a device, these fail with [`InvalidInput`](crate::ErrorKind::InvalidInput):
/// [`Tensor::to`] brings it to the host. The mutable ones first copy elements that a clone shares.
impl<T: TensorElement> Tensor<T> {
    /// The elements.
    pub fn as_slice(&self) -> Result<&[T]> {
        match &self.elements {
            Elements::Host(host) => Ok(host.values()),
            Elements::Device(device) => Err(not_on_host(&device.queue)),
        }
    }

    /// The elements, mutably.
    pub fn as_mut_slice(&mut self) -> Result<&mut [T]> {
        match &mut self.elements {
            Elements::Host(host) => host.values_mut(),
            Elements::Device(device) => Err(not_on_host(&device.queue)),
        }
    }

    /// The element at `index`, which has one number for each axis.
    pub fn get(&self, index: &[usize]) -> Result<&T> {
        Ok(&self.as_slice()?[self.shape.position(index)?])
    }

    /// The element at `index`, mutably.
    pub fn get_mut(&mut self, index: &[usize]) -> Result<&mut T> {
        let position = self.shape.position(index)?;
        Ok(&mut self.as_mut_slice()?[position])
    }

    /// Each element, with the last axis running fastest.
    pub fn iter(&self) -> Result<slice::Iter<'_, T>> {
        self.as_slice().map(<[T]>::iter)
    }

    /// Each element, mutably.
    pub fn iter_mut(&mut self) -> Result<slice::IterMut<'_, T>> {
        self.as_mut_slice().map(<[T]>::iter_mut)
    }
}

/// For a tensor on the host, these fail with [`InvalidInput`](crate::ErrorKind::InvalidInput).
impl<T: TensorElement> Tensor<T> {
    /// The buffer that holds the elements' [forms](TensorElement), to read.
    pub fn as_buffer(&self) -> Result<&Buffer<T::Form>> {
        match &self.elements {
            Elements::Host(_) => Err(has_no_buffer()),
            Elements::Device(device) => device.buffer(),
        }
    }

    /// The buffer that holds the elements' forms, to write, fill or copy to. It is copied first if
    /// a clone shares it.
    pub fn as_buffer_mut(&mut self) -> Result<BufferSliceMut<'_, T::Form>> {
        match &mut self.elements {
            Elements::Host(_) => Err(has_no_buffer()),
            Elements::Device(device) => device.buffer_mut(),
        }
    }
}

#[cold]
#[inline(never)]
fn has_no_buffer() -> Error {
    error!(
        InvalidInput,
        "the tensor is on the host; `to` brings it to a device"
    )
}

#[cold]
#[inline(never)]
fn not_on_host(queue: &Queue) -> Error {
    let name = &queue.device().gate().name;
    error!(
        InvalidInput,
        "the tensor is on {name:?}; `to(&Place::Host)` brings it to the host"
    )
}
