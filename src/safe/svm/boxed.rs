//! One value in shared virtual memory.

use std::ffi::c_void;
use std::{any, fmt, slice};

use bytemuck::Pod;

use super::grain::{Coarse, Fine, Grain};
use super::{SvmPtr, SvmVec};
use crate::safe::error::Result;
use crate::safe::{Context, Queue};

/// One value in shared virtual memory. It has the same address on the host and on the context's
/// devices, for as long as the box lives. Kernels, ordering and dropping treat it as an [`SvmVec`]
/// of one element.
///
/// ```
/// use dyncl::{Feature, SvmBox};
///
/// # let queue = dyncl::Queue::auto()?;
/// if queue.context().supports(Feature::SvmCoarse) {
///     let mut number = SvmBox::<i32>::new(&queue, 21)?;
///     let address = number.as_raw();
///     number.write(&queue, 42)?;
///     assert_eq!((number.read(&queue)?, number.as_raw()), (42, address));
/// }
/// # Ok::<(), dyncl::Error>(())
/// ```
pub struct SvmBox<T, G = Coarse>(pub(crate) SvmVec<T, G>);

impl<T: Pod, G: Grain> SvmBox<T, G> {
    /// Moves `value` into shared memory. Every device of the context must support the grain `G`.
    pub fn new(queue: &Queue, value: T) -> Result<Self> {
        SvmVec::from_slice(queue, slice::from_ref(&value)).map(Self)
    }

    /// Takes over an allocation, which it frees when dropped. After an error, the caller still
    /// owns it.
    ///
    /// # Safety
    ///
    /// As for [`SvmVec::from_raw`] with one element.
    pub unsafe fn from_raw(context: &Context, raw: *mut c_void) -> Result<Self> {
        // SAFETY: the caller's promise.
        unsafe { SvmVec::from_raw(context, raw, 1) }.map(Self)
    }

    /// Waits for the commands that write the value, and copies it.
    pub fn read(&self, queue: &Queue) -> Result<T> {
        Ok(self.0.to_vec(queue)?[0])
    }

    /// Waits for the commands that use the value, and replaces it.
    pub fn write(&mut self, queue: &Queue, value: T) -> Result<()> {
        self.0.write_on_host(queue, 0..1, |place| {
            place[0].write(value);
        })
    }

    /// A pointer to the value, to store in other shared memory.
    pub fn ptr(&self) -> SvmPtr<T> {
        self.0.ptr(0).unwrap_or(SvmPtr::NULL)
    }

    /// The context that the memory belongs to.
    pub fn context(&self) -> &Context {
        self.0.context()
    }

    /// The address, as for [`SvmVec::as_raw`].
    pub fn as_raw(&self) -> *mut c_void {
        self.0.as_raw()
    }
}

impl<T: Pod> SvmBox<T, Fine> {
    /// Waits for the commands that write the value, and borrows it for reading.
    pub fn get(&self) -> Result<&T> {
        Ok(&self.0.as_slice()?[0])
    }

    /// Waits for the commands that use the value, and borrows it for reading and writing.
    pub fn get_mut(&mut self) -> Result<&mut T> {
        Ok(&mut self.0.as_mut_slice()?[0])
    }
}

impl<T: Pod, G: Grain> fmt::Debug for SvmBox<T, G> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SvmBox")
            .field("value", &any::type_name::<T>())
            .field("address", &self.as_raw())
            .finish()
    }
}
