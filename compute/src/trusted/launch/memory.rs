//! The device's memory that a launch takes.

use dyncl::access::{HostAccess, ReadWrite, Readable};
use dyncl::raw::{CL_MEM_ASSOCIATED_MEMOBJECT, cl_mem};
use dyncl::{ArgList, Buffer, Pod, Tensor, TensorElement};

use crate::error::{Result, error};

/// Memory that a kernel can read. Launches believe these answers, so only this file gives any.
pub trait Memory {
    /// Its size.
    fn bytes(&self) -> usize;

    /// Only buffers can overlap: a tensor that is written has its elements to itself.
    fn buffer(&self) -> Option<(cl_mem, &dyncl::Memory)>;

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

    fn buffer(&self) -> Option<(cl_mem, &dyncl::Memory)> {
        Some((self.as_raw(), self.memory()))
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

    fn buffer(&self) -> Option<(cl_mem, &dyncl::Memory)> {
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
    match overlap(written, memory)? {
        true => Err(error!(
            InvalidInput,
            "`{name}` is written, and overlaps `{other}`"
        )),
        false => Ok(()),
    }
}

/// Sub-buffers can overlap despite the borrow checker.
fn overlap(a: &dyn Memory, b: &dyn Memory) -> Result<bool> {
    let (Some(first), Some(second)) = (a.buffer(), b.buffer()) else {
        return Ok(false);
    };
    if allocation(first)? != allocation(second)? {
        return Ok(false);
    }
    let starts = (first.1.offset()?, second.1.offset()?);
    let ends = (
        starts.0.saturating_add(a.bytes()),
        starts.1.saturating_add(b.bytes()),
    );
    Ok(starts.0.max(starts.1) < ends.0.min(ends.1))
}

/// The address of a sub-buffer's parent, or of the buffer itself.
fn allocation((handle, memory): (cl_mem, &dyncl::Memory)) -> Result<usize> {
    // SAFETY: each memory object answers this query, by writing a handle.
    let answer = unsafe { memory.raw_query(CL_MEM_ASSOCIATED_MEMOBJECT)? };
    match answer.try_into().map(usize::from_ne_bytes) {
        Ok(0) => Ok(handle.addr()),
        Ok(parent) => Ok(parent),
        Err(_) => Err(error!(
            BadAnswer,
            "the driver does not report a buffer's parent"
        )),
    }
}
