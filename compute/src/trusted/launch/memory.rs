//! The device's memory that a launch takes.

use dyncl::access::{HostAccess, ReadWrite, Readable};
use dyncl::{ArgList, Buffer, Pod, Tensor, TensorElement};

use crate::error::{Result, error};

/// Memory that a kernel can read. Launches believe these answers, so only this file gives any.
pub trait Memory {
    /// Its size.
    fn bytes(&self) -> usize;

    /// Only buffers can overlap: a tensor that is written has its elements to itself.
    fn buffer(&self) -> Option<&dyncl::Memory>;

    /// Passes it, to be read.
    fn push<'a>(&'a self, list: &mut ArgList<'a>);
}

/// Memory that a kernel can read and write.
pub trait MemoryMut: Memory {
    /// Passes it, to be written.
    fn push_mut<'a>(&'a mut self, list: &mut ArgList<'a>);
}

impl<T: Pod, D: Readable, H: HostAccess> Memory for Buffer<T, D, H> {
    fn bytes(&self) -> usize {
        self.len() * size_of::<T>()
    }

    fn buffer(&self) -> Option<&dyncl::Memory> {
        Some(self.memory())
    }

    fn push<'a>(&'a self, list: &mut ArgList<'a>) {
        list.push(self);
    }
}

impl<T: Pod, H: HostAccess> MemoryMut for Buffer<T, ReadWrite, H> {
    fn push_mut<'a>(&'a mut self, list: &mut ArgList<'a>) {
        list.push(self);
    }
}

impl<T: TensorElement> Memory for Tensor<T> {
    fn bytes(&self) -> usize {
        self.as_buffer().map_or(0, Memory::bytes)
    }

    fn buffer(&self) -> Option<&dyncl::Memory> {
        None
    }

    fn push<'a>(&'a self, list: &mut ArgList<'a>) {
        list.push(self);
    }
}

impl<T: TensorElement> MemoryMut for Tensor<T> {
    fn push_mut<'a>(&'a mut self, list: &mut ArgList<'a>) {
        list.push(self);
    }
}

/// Each comes with the name that an error calls it by.
pub(crate) fn require_apart(
    (name, written): (&str, &dyn Memory),
    (other, memory): (&str, &dyn Memory),
) -> Result<()> {
    // Sub-buffers can overlap despite the borrow checker.
    match (written.buffer(), memory.buffer()) {
        (Some(a), Some(b)) if a.__overlaps(written.bytes(), b, memory.bytes()) => Err(error!(
            InvalidInput,
            "`{name}` is written, and overlaps `{other}`"
        )),
        _ => Ok(()),
    }
}
