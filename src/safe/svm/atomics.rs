//! Integers that the host and kernels update at the same time.

use std::any::type_name;
use std::ffi::c_void;
use std::fmt;
use std::marker::PhantomData;
use std::ops::Deref;
use std::ptr::NonNull;
use std::sync::atomic;

use bytemuck::Pod;

use super::SvmPtr;
use super::pointer::require_host_width;
use crate::raw::{CL_MEM_SVM_ATOMICS, CL_MEM_SVM_FINE_GRAIN_BUFFER};
use crate::safe::driver::Busy;
use crate::safe::error::Result;
use crate::safe::resource::SvmAllocation;
use crate::safe::{Context, Feature};

/// Integers in shared virtual memory that the host may use **while a kernel runs**. It derefs to a
/// slice of the matching [`std::sync::atomic`] type.
///
/// A kernel takes it by `&`, as a `global atomic_int*` or the like. The kernel must use only atomic
/// operations on it, with `memory_scope_all_svm_devices`. Such a launch is not ordered against
/// other uses of the atomics: only [`wait`](Self::wait) and dropping the atomics wait for it.
///
/// ```
/// use std::sync::atomic::Ordering::Relaxed;
///
/// use dyncl::{Feature, Program, SvmAtomics, Version};
///
/// # let queue = dyncl::Queue::auto()?;
/// let (context, device) = (queue.context(), queue.device());
/// if !(context.supports(Feature::SvmAtomics) && context.supports(Feature::SvmFine)) {
///     return Ok(());
/// }
/// // PoCL 3 lacks the widest scope, but its device is the host's own processor.
/// let source = "
///     #if __OPENCL_C_VERSION__ < 300 || defined(__opencl_c_atomic_scope_all_devices)
///     #define SCOPE memory_scope_all_svm_devices
///     #else
///     #define SCOPE memory_scope_device
///     #endif
///     kernel void count(global atomic_uint *n) {
///         atomic_fetch_add_explicit(n, 1u, memory_order_relaxed, SCOPE);
///     }";
/// let language = match device.version() >= Version::V3_0 {
///     true => Version::V3_0,
///     false => Version::V2_0,
/// };
/// let program = Program::builder(context).language(language).source(source).build()?;
///
/// let counter = SvmAtomics::from_slice(context, &[0_u32])?;
/// // SAFETY: each work-item adds 1 to the first element, atomically.
/// unsafe { queue.launch(&mut program.kernel("count")?, 1000, (&counter,))? };
/// queue.flush()?;
/// counter[0].fetch_add(1, Relaxed); // the kernel may be running
/// counter.wait()?;
/// assert_eq!(counter[0].load(Relaxed), 1001);
/// # Ok::<(), dyncl::Error>(())
/// ```
///
/// Even a mutable borrow allows no non-atomic access, since a kernel may be running:
///
/// ```compile_fail,E0596
/// fn reset(counter: &mut dyncl::SvmAtomics<u32>) {
///     *counter[0].get_mut() = 0;
/// }
/// ```
#[doc(alias = "CL_MEM_SVM_ATOMICS")]
pub struct SvmAtomics<T> {
    pub(crate) allocation: SvmAllocation,
    len: usize,
    element: PhantomData<fn() -> T>,
}

impl<T: AtomicElement> SvmAtomics<T> {
    /// Makes an atomic from each of `values`.
    ///
    /// # Errors
    ///
    /// [`Unsupported`](crate::ErrorKind::Unsupported) unless every device has
    /// [`Feature::SvmAtomics`] and [`Feature::SvmFine`]; for 64 bits, [`Feature::Int64Atomics`];
    /// and for `isize` and `usize`, addresses as wide as the host's.
    pub fn from_slice(context: &Context, values: &[T]) -> Result<Self> {
        Self::require_support(context)?;
        let (flags, len) = (
            CL_MEM_SVM_FINE_GRAIN_BUFFER | CL_MEM_SVM_ATOMICS,
            values.len(),
        );
        let allocation = SvmAllocation::new::<T::Atomic>(context, flags, len)?;
        let _busy = Busy::begin();
        // SAFETY: the fresh allocation needs no mapping, and an atomic is laid out as its integer.
        unsafe { values.as_ptr().copy_to(allocation.element(0).as_ptr(), len) };
        Ok(Self {
            allocation,
            len,
            element: PhantomData,
        })
    }

    /// Takes over an allocation of `len` atomics, which it frees when dropped. After an error, the
    /// caller still owns it.
    ///
    /// # Safety
    ///
    /// As for [`SvmVec::from_raw`](crate::SvmVec::from_raw) with the fine grain, and it was
    /// allocated with `CL_MEM_SVM_ATOMICS` too.
    pub unsafe fn from_raw(context: &Context, raw: *mut c_void, len: usize) -> Result<Self> {
        Self::require_support(context)?;
        Ok(Self {
            // SAFETY: the caller's promise.
            allocation: unsafe { SvmAllocation::adopt::<T::Atomic>(context, raw, len)? },
            len,
            element: PhantomData,
        })
    }

    fn require_support(context: &Context) -> Result<()> {
        context.require(Feature::SvmAtomics)?;
        context.require(Feature::SvmFine)?;
        if T::IS_POINTER_SIZED {
            require_host_width(context, &format!("an atomic `{}`", type_name::<T>()))?;
        }
        if size_of::<T>() == 8 {
            context.require(Feature::Int64Atomics)?;
        }
        Ok(())
    }

    /// Blocks until the kernels that were given the atomics have ended, on every queue.
    pub fn wait(&self) -> Result<()> {
        self.allocation.tracker.wait_for_all()
    }

    /// The context that the memory belongs to.
    pub fn context(&self) -> &Context {
        self.allocation.context()
    }

    /// The address of the first element, which is valid while the atomics live.
    pub fn as_raw(&self) -> *mut c_void {
        self.allocation.start.0
    }

    /// As [`SvmVec::ptr`](crate::SvmVec::ptr).
    pub fn ptr(&self, index: usize) -> Result<SvmPtr<T>> {
        SvmPtr::to(&self.allocation, self.len, index)
    }

    /// As [`SvmVec::index_of`](crate::SvmVec::index_of).
    pub fn index_of(&self, pointer: SvmPtr<T>) -> Option<usize> {
        pointer.index_in(&self.allocation, self.len)
    }
}

impl<T: AtomicElement> Deref for SvmAtomics<T> {
    type Target = [T::Atomic];

    #[inline]
    fn deref(&self) -> &[T::Atomic] {
        // SAFETY: the elements are initialised and aligned, and every access to them is atomic.
        unsafe { NonNull::slice_from_raw_parts(self.allocation.element(0), self.len).as_ref() }
    }
}

impl<T: AtomicElement> fmt::Debug for SvmAtomics<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(&**self, f)
    }
}

/// An integer that [`SvmAtomics`] can hold: `i32`, `u32`, `i64`, `u64`, `isize` or `usize`.
pub trait AtomicElement: Pod + sealed::Width {
    /// Its type in [`std::sync::atomic`].
    type Atomic: fmt::Debug + Send + Sync;
}

mod sealed {
    pub trait Width {
        const IS_POINTER_SIZED: bool;
    }
}

macro_rules! atomic_elements {
    ($($width:literal: $($integer:ident $atomic:ident),+;)+) => {$($(
        #[cfg(target_has_atomic = $width)]
        impl AtomicElement for $integer {
            type Atomic = atomic::$atomic;
        }

        impl sealed::Width for $integer {
            const IS_POINTER_SIZED: bool = matches!($width.as_bytes(), b"ptr");
        }
    )+)+};
}

atomic_elements! {
    "32": i32 AtomicI32, u32 AtomicU32;
    "64": i64 AtomicI64, u64 AtomicU64;
    "ptr": isize AtomicIsize, usize AtomicUsize;
}
