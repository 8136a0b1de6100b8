//! A vector in shared virtual memory, and how it grows.

use std::any::type_name;
use std::ffi::c_void;
use std::fmt;
use std::marker::PhantomData;

use bytemuck::Pod;

use super::SvmPtr;
use super::grain::{Coarse, Grain};
use crate::safe::command::Op;
use crate::safe::error::Result;
use crate::safe::resource::{Mode, SvmAllocation};
use crate::safe::{Context, Queue};

/// A vector in shared virtual memory. Its elements have the same address on the host and on the
/// context's devices, so that they can hold [pointers](SvmPtr). For a single value, see
/// [`SvmBox`](crate::SvmBox).
///
/// A kernel takes it like a [`Buffer`](crate::Buffer): `&` to read and `&mut` to write. The host
/// reaches [`Coarse`] memory through [`map`](SvmVec::map), and [`Fine`](crate::grain::Fine) memory
/// through [`as_slice`](SvmVec::as_slice). Both wait for the commands that conflict.
///
/// Dropping it, or growing it past its capacity, blocks until the queues that used it have finished
/// their commands. If a driver cannot confirm that they have, the memory is leaked.
///
/// ```
/// use dyncl::{Feature, Program, SvmVec};
///
/// # let queue = dyncl::Queue::auto()?;
/// if queue.context().supports(Feature::SvmCoarse) {
///     let source = "kernel void twice(global int *x) { x[get_global_id(0)] *= 2; }";
///     let mut twice = Program::build(queue.context(), source)?.kernel("twice")?;
///     let mut numbers = SvmVec::<i32>::from_slice(&queue, &[1, 2])?;
///     numbers.push(&queue, 3)?;
///     // SAFETY: there is one work-item for each element.
///     unsafe { queue.launch(&mut twice, numbers.len(), (&mut numbers,))? };
///     assert_eq!(*numbers.map(&queue)?, [2, 4, 6]);
/// }
/// # Ok::<(), dyncl::Error>(())
/// ```
///
/// # Errors
///
/// Making one fails with [`Unsupported`](crate::ErrorKind::Unsupported) unless every device of the
/// context supports the grain `G`. A call that fails to grow it leaves the elements as they were.
#[doc(alias("clSVMAlloc", "clSVMFree", "clEnqueueSVMFree"))]
pub struct SvmVec<T, G = Coarse> {
    pub(crate) allocation: SvmAllocation,
    /// So many elements are initialised, whatever becomes of the commands in flight.
    pub(super) len: usize,
    types: PhantomData<fn(G) -> T>,
}

impl<T: Pod, G: Grain> SvmVec<T, G> {
    /// An empty vector with room for `capacity` elements, and at least one.
    pub fn with_capacity(context: &Context, capacity: usize) -> Result<Self> {
        context.require(G::FEATURE)?;
        Ok(Self {
            allocation: SvmAllocation::new::<T>(context, G::FLAGS, capacity)?,
            len: 0,
            types: PhantomData,
        })
    }

    /// A copy of `elements`, in the queue's context.
    pub fn from_slice(queue: &Queue, elements: &[T]) -> Result<Self> {
        let mut vec = Self::with_capacity(queue.context(), elements.len())?;
        vec.extend_from_slice(queue, elements)?;
        Ok(vec)
    }

    /// `len` copies of `value`, in the queue's context.
    pub fn filled(queue: &Queue, len: usize, value: T) -> Result<Self> {
        let mut vec = Self::with_capacity(queue.context(), len)?;
        vec.resize(queue, len, value)?;
        Ok(vec)
    }

    /// `len` zeroed elements, in the queue's context.
    pub fn zeros(queue: &Queue, len: usize) -> Result<Self> {
        Self::filled(queue, len, T::zeroed())
    }

    /// Takes over an allocation of `len` elements, which it frees when it reallocates or is
    /// dropped. The address is checked for the alignment of `T`. After an error, the caller still
    /// owns it.
    ///
    /// # Safety
    ///
    /// `raw` is NULL, which is an error, or what `clSVMAlloc` returned for `context`, with
    /// `CL_MEM_READ_WRITE` and, for [`Fine`](crate::grain::Fine) alone,
    /// `CL_MEM_SVM_FINE_GRAIN_BUFFER`. It has room for at least one element, and its first `len`
    /// are initialised. It is neither mapped nor in use, and nothing else will touch or free it.
    pub unsafe fn from_raw(context: &Context, raw: *mut c_void, len: usize) -> Result<Self> {
        context.require(G::FEATURE)?;
        Ok(Self {
            // SAFETY: the caller's promise.
            allocation: unsafe { SvmAllocation::adopt::<T>(context, raw, len)? },
            len,
            types: PhantomData,
        })
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there are no elements.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// How many elements it can hold without reallocating.
    pub fn capacity(&self) -> usize {
        self.allocation.capacity
    }

    /// The context that the memory belongs to.
    pub fn context(&self) -> &Context {
        self.allocation.context()
    }

    /// The address of the first element, which is valid until the vector reallocates or is dropped.
    ///
    /// Use the address on the in-order queue that last wrote the vector: see [`Queue::as_raw`].
    pub fn as_raw(&self) -> *mut c_void {
        self.allocation.start.0
    }

    /// A pointer to an element, which is valid until the vector reallocates or is dropped.
    ///
    /// # Errors
    ///
    /// Fails if `index` is out of range, or if a device's addresses are not as wide as the host's.
    pub fn ptr(&self, index: usize) -> Result<SvmPtr<T>> {
        SvmPtr::to(&self.allocation, self.len, index)
    }

    /// The index of the element that `pointer` points to, if that is one of this vector's.
    pub fn index_of(&self, pointer: SvmPtr<T>) -> Option<usize> {
        pointer.index_in(&self.allocation, self.len)
    }

    /// Makes room for `additional` more elements. Past the capacity, the vector reallocates, and
    /// pointers to its elements dangle.
    pub fn reserve(&mut self, queue: &Queue, additional: usize) -> Result<()> {
        queue.context().check_owns("memory", self.context())?;
        let needed = self.len.saturating_add(additional);
        if needed <= self.capacity() {
            return Ok(());
        }
        let allocate = |capacity| SvmAllocation::new::<T>(self.context(), G::FLAGS, capacity);
        let larger = match self.capacity() * 2 {
            doubled if doubled > needed => allocate(doubled).or_else(|_| allocate(needed))?,
            _ => allocate(needed)?,
        };
        // As a write, the copy comes after every command that uses the old place.
        let [from, to] = [&self.allocation, &larger].map(|place| place.span::<T>(0..self.len));
        queue.complete(&Op::CopySvm(from, Mode::Write, to))?;
        self.allocation = larger;
        Ok(())
    }

    /// Appends an element. On coarse memory each call maps, so prefer
    /// [`extend_from_slice`](SvmVec::extend_from_slice) for many.
    pub fn push(&mut self, queue: &Queue, value: T) -> Result<()> {
        self.extend_from_slice(queue, &[value])
    }

    /// Waits for the commands that use the vector, and appends copies of `elements`.
    pub fn extend_from_slice(&mut self, queue: &Queue, elements: &[T]) -> Result<()> {
        self.reserve(queue, elements.len())?;
        let added = self.len..self.len + elements.len();
        self.write_on_host(queue, added.clone(), |room| {
            // SAFETY: the room is as long as the slice, which cannot lie in this borrowed vector.
            unsafe { (elements.as_ptr()).copy_to(room.as_mut_ptr().cast(), room.len()) }
        })?;
        self.len = added.end;
        Ok(())
    }

    /// Shortens the vector, or appends copies of `value` and waits for that.
    pub fn resize(&mut self, queue: &Queue, len: usize, value: T) -> Result<()> {
        if len > self.len {
            self.reserve(queue, len - self.len)?;
            let added = self.allocation.span::<T>(self.len..len);
            queue.complete(&Op::FillSvm(added, bytemuck::bytes_of(&value)))?;
        }
        self.len = len;
        Ok(())
    }

    /// Keeps at most `len` elements. The capacity stays.
    pub fn truncate(&mut self, len: usize) {
        self.len = self.len.min(len);
    }
}

impl<T, G> fmt::Debug for SvmVec<T, G> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SvmVec")
            .field("element", &type_name::<T>())
            .field("grain", &type_name::<G>())
            .field("len", &self.len)
            .field("capacity", &self.allocation.capacity)
            .finish()
    }
}
