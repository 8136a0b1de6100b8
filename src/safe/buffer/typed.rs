//! Typed buffers.

use std::any::type_name;
use std::fmt;
use std::marker::PhantomData;
use std::ops::RangeBounds;

use bytemuck::Pod;

use super::access::{DeviceAccess, HostAccess, ReadWrite};
use crate::raw::cl_mem;
use crate::safe::command::Op;
use crate::safe::driver::Handle;
use crate::safe::error::Result;
use crate::safe::queue::{HasMemory, Migration};
use crate::safe::resource::{Span, size_of_elements};
use crate::safe::{Context, Memory, MemoryObject, Queue};

/// Elements in a device's memory. Offsets and lengths count elements, and a buffer may be empty.
///
/// A [`Queue`] makes buffers ([`upload`](Queue::upload), [`zeros`](Queue::zeros)) and moves their
/// contents. As with a `Vec`, `&` allows reading and `&mut` writing. `D` and `H` say what kernels
/// and the host may do; [`Queue::buffer`] restricts them.
///
/// ```
/// # let queue = dyncl::Queue::auto()?;
/// let mut buffer = queue.zeros::<f32>(1024)?;
/// queue.write(buffer.slice_mut(..3)?, &[1.0, 2.0, 3.0])?;
/// assert_eq!(queue.download(buffer.slice(2..4)?)?, [3.0, 0.0]);
/// # Ok::<(), dyncl::Error>(())
/// ```
// The layout is the same for every `T`, which `cast_ref` relies on. Users get no such promise.
#[cfg_attr(not(doc), repr(C))]
pub struct Buffer<T, D = ReadWrite, H = ReadWrite> {
    pub(super) memory: Memory,
    /// In bytes.
    size: usize,
    types: PhantomData<fn(D, H) -> T>,
}

impl<T: Pod> Buffer<T> {
    /// Takes over one reference to a buffer or a sub-buffer, which is checked to hold at least `len`
    /// elements. After an error, the caller still owns it.
    ///
    /// # Safety
    ///
    /// `raw` is NULL, which is an error, or a live buffer of `context` that kernels and the host
    /// may read and write, and the caller owns the reference. Its contents are initialised, and it
    /// is neither mapped nor in use. Until the result is dropped and its commands have ended, its
    /// storage stays valid, and nothing else accesses that storage or, for a sub-buffer, its
    /// parent: not even another `Buffer`.
    pub unsafe fn from_raw(context: &Context, raw: cl_mem, len: usize) -> Result<Self> {
        let (handle, size) = (Handle::given(raw)?, size_of_elements::<T>(len)?);
        // SAFETY: the caller's promise.
        let memory = unsafe { Memory::adopt_buffer(context, handle, size)? };
        Ok(Self::new(memory, len))
    }
}

impl<T: Pod, D: DeviceAccess, H: HostAccess> Buffer<T, D, H> {
    /// `memory` holds at least `len` elements, which have a size.
    pub(crate) fn new(memory: Memory, len: usize) -> Self {
        Self {
            memory,
            size: len * size_of::<T>(),
            types: PhantomData,
        }
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        self.size / size_of::<T>()
    }

    /// Whether there are no elements.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The context that the buffer belongs to.
    pub fn context(&self) -> &Context {
        self.memory.context()
    }

    /// The memory object, for queries.
    pub fn memory(&self) -> &Memory {
        &self.memory
    }

    /// The handle, which is valid while this buffer lives. No reference is handed over.
    ///
    /// Use the handle on the in-order queue that last wrote the buffer: see [`Queue::as_raw`].
    pub fn as_raw(&self) -> cl_mem {
        self.memory.handle.0
    }

    /// Makes a sub-buffer: a buffer whose elements are a range of this one's. Unlike a slice, a
    /// sub-buffer can be passed to a kernel, and may outlive this buffer.
    ///
    /// The range must start at a multiple of the devices'
    /// [`mem_base_addr_align`](crate::Device::mem_base_addr_align), which is in bits. Commands are
    /// ordered as if a buffer and all its sub-buffers were one object, so writes to two sub-buffers
    /// never run at the same time. Sub-buffers whose ranges do not overlap can be mapped at the
    /// same time, but while any is mapped, the device can use none of them.
    ///
    /// On NVIDIA, this call waits for the commands on this buffer, unless a dropped sub-buffer had
    /// the same range. If those commands wait for a user event, the call fails with
    /// [`Unsupported`](crate::ErrorKind::Unsupported).
    #[doc(alias = "clCreateSubBuffer")]
    pub fn sub_buffer(&mut self, range: impl RangeBounds<usize>) -> Result<Self> {
        let Span { offset, size, .. } = self.slice(range)?.span;
        Ok(Self::new(
            self.memory.sub_buffer(offset, size)?,
            size / size_of::<T>(),
        ))
    }

    /// Makes a copy with its own storage, on a queue of the same context. For another context,
    /// see [`Queue::copy_across`].
    pub fn try_clone(&self, queue: &Queue) -> Result<Self> {
        let mut clone = Self::allocate(queue.context(), self.len())?;
        queue.copy(self, &mut clone)?;
        Ok(clone)
    }

    /// The caller initialises the contents before anyone else can read them.
    pub(crate) fn allocate(context: &Context, len: usize) -> Result<Self> {
        let flags = super::access::flags::<D, H>(context);
        Ok(Self::new(
            Memory::allocate(context, flags, size_of_elements::<T>(len)?)?,
            len,
        ))
    }

    pub(crate) fn span(&self) -> Span<'_> {
        Span {
            memory: &self.memory,
            offset: 0,
            size: self.len() * size_of::<T>(),
        }
    }
}

impl<T: Pod, D: DeviceAccess, H: HostAccess> MemoryObject for Buffer<T, D, H> {}

impl<T: Pod, D: DeviceAccess, H: HostAccess> HasMemory for Buffer<T, D, H> {
    fn migration(&self, to_host: bool) -> Migration<'_> {
        Migration(Op::Migrate {
            memory: &self.memory,
            to_host,
        })
    }
}

impl<T, D, H> fmt::Debug for Buffer<T, D, H> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Buffer")
            .field("element", &type_name::<T>())
            .field("len", &(self.size / size_of::<T>()))
            .field("memory", &self.memory)
            .finish()
    }
}
