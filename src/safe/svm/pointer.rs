//! Addresses that can be stored in shared virtual memory.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::marker::PhantomData;
use std::ptr;

use bytemuck::{Pod, Zeroable};

use crate::safe::Context;
use crate::safe::error::{Result, error};
use crate::safe::resource::SvmAllocation;

/// A `global T*` as a field of a [`Pod`], which links elements of shared virtual memory.
///
/// It neither borrows its target nor keeps it alive. The host follows it with
/// [`SvmVec::index_of`](crate::SvmVec::index_of). A kernel may follow it into an allocation that is
/// an argument of the launch, or is declared with [`Indirect`](crate::Indirect).
///
/// ```
/// use dyncl::{Feature, SvmPtr, SvmVec};
///
/// #[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
/// #[repr(C)]
/// struct Node {
///     next: SvmPtr<Node>,
///     value: usize,
/// }
///
/// # let queue = dyncl::Queue::auto()?;
/// let same_pointer_size = queue.device().address_bits()? == usize::BITS;
/// if queue.context().supports(Feature::SvmCoarse) && same_pointer_size {
///     let mut nodes = SvmVec::<Node>::zeros(&queue, 2)?;
///     let second = nodes.ptr(1)?;
///     nodes.map_mut(&queue)?[0].next = second;
///     assert_eq!(nodes.index_of(nodes.map(&queue)?[0].next), Some(1));
/// }
/// # Ok::<(), dyncl::Error>(())
/// ```
#[repr(transparent)]
pub struct SvmPtr<T> {
    address: usize,
    target: PhantomData<fn() -> T>,
}

// SAFETY: it is a `usize`, and nothing safe follows it.
unsafe impl<T> Zeroable for SvmPtr<T> {}
// SAFETY: as for `Zeroable`.
unsafe impl<T: 'static> Pod for SvmPtr<T> {}

impl<T> SvmPtr<T> {
    /// Points nowhere. Zeroed memory holds this.
    pub const NULL: Self = Self::at(0);

    const fn at(address: usize) -> Self {
        Self {
            address,
            target: PhantomData,
        }
    }

    /// Points to one of the `len` elements of `allocation`.
    pub(super) fn to(allocation: &SvmAllocation, len: usize, index: usize) -> Result<Self> {
        require_host_width(allocation.context(), "a stored pointer")?;
        if index >= len {
            return Err(error!(
                InvalidInput,
                "the index {index} is not within {len} elements"
            ));
        }
        let element = allocation.element::<T>(index);
        Ok(Self::at(element.as_ptr().expose_provenance()))
    }

    /// Which of the `len` elements of `allocation` this points to.
    pub(super) fn index_in(self, allocation: &SvmAllocation, len: usize) -> Option<usize> {
        let offset = self.address.checked_sub(allocation.start.0.addr())?;
        let index = offset / size_of::<T>();
        (offset.is_multiple_of(size_of::<T>()) && index < len).then_some(index)
    }

    /// Whether it is [`SvmPtr::NULL`].
    pub const fn is_null(self) -> bool {
        self.address == 0
    }

    /// The pointer `count` elements further on. Use it to make links while the allocation is mapped
    /// or otherwise borrowed.
    #[must_use]
    pub const fn wrapping_add(self, count: usize) -> Self {
        let offset = count.wrapping_mul(size_of::<T>());
        Self::at(self.address.wrapping_add(offset))
    }

    /// The address.
    pub fn as_raw(self) -> *mut T {
        ptr::with_exposed_provenance_mut(self.address)
    }
}

/// Refuses a device whose pointers, and so its `size_t`, differ in width from the host's.
#[inline]
pub(super) fn require_host_width(context: &Context, what: &str) -> Result<()> {
    for device in context.devices() {
        let (own, host) = (device.address_bits()?, usize::BITS);
        if own != host {
            let name = &device.gate().name;
            return Err(error!(
                Unsupported,
                "{what} needs {host}-bit addresses, like the host's; {name:?} has {own}-bit ones"
            ));
        }
    }
    Ok(())
}

impl<T> Clone for SvmPtr<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for SvmPtr<T> {}

impl<T> Default for SvmPtr<T> {
    fn default() -> Self {
        Self::NULL
    }
}

impl<T> PartialEq for SvmPtr<T> {
    fn eq(&self, other: &Self) -> bool {
        self.address == other.address
    }
}

impl<T> Eq for SvmPtr<T> {}

impl<T> Hash for SvmPtr<T> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.address.hash(state);
    }
}

impl<T> fmt::Debug for SvmPtr<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "SvmPtr({:#x})", self.address)
    }
}
