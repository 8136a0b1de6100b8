//! Making buffers.

use std::marker::PhantomData;

use bytemuck::Pod;

use super::Buffer;
use super::access::{self, DeviceAccess, HostAccess, ReadWrite};
use crate::raw::{
    CL_MEM_ALLOC_HOST_PTR, CL_MEM_HOST_NO_ACCESS, CL_MEM_HOST_READ_ONLY, cl_mem_flags,
};
use crate::safe::command::TransferSide;
use crate::safe::error::Result;
use crate::safe::resource::size_of_elements;
use crate::safe::{Memory, Queue};

impl Queue {
    /// Makes a buffer that holds a copy of `data`.
    #[doc(alias = "clCreateBuffer")]
    pub fn upload<T: Pod>(&self, data: &[T]) -> Result<Buffer<T>> {
        self.buffer().upload(data)
    }

    /// Makes a buffer of `len` elements whose bytes are all 0.
    pub fn zeros<T: Pod>(&self, len: usize) -> Result<Buffer<T>> {
        self.buffer().zeros(len)
    }

    /// Makes a buffer of `len` copies of `value`.
    pub fn filled<T: Pod>(&self, len: usize, value: T) -> Result<Buffer<T>> {
        self.buffer().filled(len, value)
    }

    /// Returns a builder, for a buffer that has restricted access, is in host-visible memory, or is
    /// uninitialised.
    pub fn buffer(&self) -> BufferBuilder<'_> {
        BufferBuilder {
            queue: self,
            placement: 0,
            access: PhantomData,
        }
    }
}

/// The options of a new buffer, from [`Queue::buffer`].
///
/// ```
/// use dyncl::access::{NoAccess, ReadOnly};
///
/// # let queue = dyncl::Queue::auto()?;
/// let table = queue.buffer().device_access(ReadOnly).host_access(NoAccess).upload(&[1, 2, 3])?;
///
/// // The host cannot read `table`, but the device can copy it.
/// let mut copy = queue.zeros::<i32>(table.len())?;
/// queue.copy(&table, &mut copy)?;
/// assert_eq!(queue.download(&copy)?, [1, 2, 3]);
/// # Ok::<(), dyncl::Error>(())
/// ```
#[derive(Debug)]
#[must_use]
pub struct BufferBuilder<'q, D = ReadWrite, H = ReadWrite> {
    queue: &'q Queue,
    /// The flag that says where it lies, if any.
    placement: cl_mem_flags,
    access: PhantomData<(D, H)>,
}

impl<'q, D: DeviceAccess, H: HostAccess> BufferBuilder<'q, D, H> {
    /// Sets what kernels may do with the buffer.
    pub fn device_access<A: DeviceAccess>(self, _access: A) -> BufferBuilder<'q, A, H> {
        BufferBuilder {
            queue: self.queue,
            placement: self.placement,
            access: PhantomData,
        }
    }

    /// Sets what the host may do with the buffer after it is created.
    pub fn host_access<A: HostAccess>(self, _access: A) -> BufferBuilder<'q, D, A> {
        BufferBuilder {
            queue: self.queue,
            placement: self.placement,
            access: PhantomData,
        }
    }

    /// Puts the buffer in memory that the host can access (`CL_MEM_ALLOC_HOST_PTR`). On a device
    /// that [shares memory](crate::Device::host_unified_memory) with the host, neither a map nor a
    /// launch then copies the buffer. On other devices, maps get faster and kernels may get slower.
    #[doc(alias = "CL_MEM_ALLOC_HOST_PTR")]
    pub fn host_visible(mut self) -> Self {
        self.placement = CL_MEM_ALLOC_HOST_PTR;
        self
    }

    /// Makes a buffer that holds a copy of `data`.
    pub fn upload<T: Pod>(self, data: &[T]) -> Result<Buffer<T, D, H>> {
        size_of_elements::<T>(data.len())?;
        let (context, bytes) = (self.queue.context(), bytemuck::cast_slice::<T, u8>(data));
        let flags = access::flags::<D, H>(context) | self.placement;
        if flags & (CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS) != 0 {
            return Ok(Buffer::new(
                Memory::copy_of(context, flags, bytes)?,
                data.len(),
            ));
        }
        // A write goes straight to the device, where a copy at creation may stop on the host.
        let buffer = self.allocate(data.len())?;
        self.queue
            .write_from(TransferSide::Bytes(buffer.span()), bytes)?;
        Ok(buffer)
    }

    /// Makes a buffer of `len` elements whose bytes are all 0.
    pub fn zeros<T: Pod>(self, len: usize) -> Result<Buffer<T, D, H>> {
        self.filled(len, T::zeroed())
    }

    /// Makes a buffer of `len` copies of `value`.
    pub fn filled<T: Pod>(self, len: usize, value: T) -> Result<Buffer<T, D, H>> {
        let mut buffer = self.allocate(len)?;
        self.queue.fill(&mut buffer, value)?;
        Ok(buffer)
    }

    /// Makes a buffer of `len` elements without setting them.
    ///
    /// # Safety
    ///
    /// No element may be read or mapped, by the host or by a kernel, before it has been written.
    pub unsafe fn uninit<T: Pod>(self, len: usize) -> Result<Buffer<T, D, H>> {
        self.allocate(len)
    }

    fn allocate<T: Pod>(&self, len: usize) -> Result<Buffer<T, D, H>> {
        let (context, size) = (self.queue.context(), size_of_elements::<T>(len)?);
        let flags = access::flags::<D, H>(context) | self.placement;
        Ok(Buffer::new(Memory::allocate(context, flags, size)?, len))
    }
}
