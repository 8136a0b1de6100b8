//! One `clSVMAlloc`, which is freed only when no command can use it any more.

use std::any::type_name;
use std::ffi::c_void;
use std::ops::Range;
use std::ptr::NonNull;
use std::sync::Mutex;

use super::{Mode, Tracker, Use, size_of_elements};
use crate::raw::{self, cl_svm_mem_flags};
use crate::safe::driver::{Handle, call_driver, lock, on_live_thread, unique_id};
use crate::safe::error::{Result, error, log_failure};
use crate::safe::{Context, ErrorKind};

/// The alignment that every driver provides by default. It is also the largest that every driver
/// accepts as a request (§5.6.1).
const SURE_ALIGNMENT: usize = 64;

/// Held while allocating and freeing. NVIDIA refuses an allocation at an address that another thread
/// is still freeing.
static ALLOCATOR: Mutex<()> = Mutex::new(());

/// Uninitialised room for elements.
pub(crate) struct SvmAllocation {
    /// The address that `clSVMAlloc` returned.
    base: Handle,
    /// The first element, which may lie after `base` if its type needs more than
    /// [`SURE_ALIGNMENT`].
    pub(crate) start: Handle,
    /// A unique id, by which a kernel detects that its argument has changed.
    pub(crate) id: u64,
    /// How many elements fit; at least one, as OpenCL has no empty allocations.
    pub(crate) capacity: usize,
    pub(crate) tracker: Tracker,
    /// How many guards have the allocation mapped for reading.
    pub(crate) read_guards: Mutex<usize>,
}

/// A range of bytes that lies within an allocation.
#[derive(Clone, Copy)]
pub(crate) struct SvmSpan<'a> {
    pub(crate) tracker: &'a Tracker,
    pub(crate) start: *mut c_void,
    pub(crate) size: usize,
}

impl SvmAllocation {
    /// Every device of `context` must support the kind of shared virtual memory that `flags` ask
    /// for.
    pub(crate) fn new<T>(context: &Context, flags: cl_svm_mem_flags, len: usize) -> Result<Self> {
        let (capacity, alignment) = (len.max(1), align_of::<T>());
        let slack = alignment.saturating_sub(SURE_ALIGNMENT);
        let base = allocate(context, flags, size_of_elements::<T>(capacity)? + slack)?;
        let skipped = base.0.addr().wrapping_neg() % alignment;
        let allocation = Self::owning(context, base, skipped, capacity);
        if skipped > slack {
            return Err(error!(
                BadAnswer,
                "clSVMAlloc gave an address that lacks the elements' alignment of {alignment}"
            ));
        }
        Ok(allocation)
    }

    /// Takes over an allocation that other code made. After an error, the caller still owns it.
    ///
    /// # Safety
    ///
    /// As for [`SvmVec::from_raw`](crate::SvmVec::from_raw).
    pub(crate) unsafe fn adopt<T>(context: &Context, raw: *mut c_void, len: usize) -> Result<Self> {
        let (base, capacity) = (Handle::given(raw)?, len.max(1));
        size_of_elements::<T>(capacity)?;
        if !raw.cast::<T>().is_aligned() {
            let (name, alignment) = (type_name::<T>(), align_of::<T>());
            return Err(error!(
                InvalidInput,
                "`{name}` needs an alignment of {alignment}, which the address {raw:p} lacks"
            ));
        }
        Ok(Self::owning(context, base, 0, capacity))
    }

    fn owning(context: &Context, base: Handle, skipped: usize, capacity: usize) -> Self {
        Self {
            base,
            start: Handle(base.0.wrapping_byte_add(skipped)),
            id: unique_id(),
            capacity,
            tracker: Tracker::new(context),
            read_guards: Mutex::new(0),
        }
    }

    #[inline]
    pub(crate) fn context(&self) -> &Context {
        &self.tracker.context
    }

    #[inline]
    pub(crate) fn used(&self, mode: Mode) -> Use<'_> {
        Use {
            tracker: &self.tracker,
            mode,
        }
    }

    /// The address of an element, or of the end if `index` is the capacity.
    pub(crate) fn element<T>(&self, index: usize) -> NonNull<T> {
        debug_assert!(index <= self.capacity);
        // SAFETY: both constructors refuse NULL, and this lies within the allocation.
        unsafe { NonNull::new_unchecked(self.start.0.cast::<T>().wrapping_add(index)) }
    }

    /// A range of elements, or as much of it as lies within the capacity.
    pub(crate) fn span<T>(&self, elements: Range<usize>) -> SvmSpan<'_> {
        let end = elements.end.min(self.capacity);
        let first = elements.start.min(end);
        SvmSpan {
            tracker: &self.tracker,
            start: self.element::<T>(first).as_ptr().cast(),
            size: (end - first) * size_of::<T>(),
        }
    }

    /// Waits for the allocation's commands before freeing it, since `clSVMFree` does not (§5.6.1).
    #[inline]
    fn free(&mut self) -> Result<()> {
        match self.tracker.wait_until_unused() {
            // A failure is reported only once, so a second wait can confirm that the other commands
            // have ended.
            Err(error) if error.kind() == ErrorKind::CommandFailed => {
                log_failure(Err(error));
                self.tracker.wait_until_unused()?;
            }
            waited => waited?,
        }
        let (context, gate) = (self.context().as_raw(), self.context().gate());
        let free = (gate.core.clSVMFree).ok_or_else(|| gate.missing("clSVMFree"))?;
        let _turn = lock(&ALLOCATOR)?;
        call_driver(gate, "clSVMFree", || {
            // SAFETY: the allocation is this context's, and no command or borrow uses it.
            unsafe { free(context, self.base.0) };
            raw::CL_SUCCESS
        })
    }
}

#[inline]
fn allocate(context: &Context, flags: cl_svm_mem_flags, size: usize) -> Result<Handle> {
    let gate = context.gate();
    let allocate = (gate.core.clSVMAlloc).ok_or_else(|| gate.missing("clSVMAlloc"))?;
    let mut base = Handle::NULL;
    let _turn = lock(&ALLOCATOR)?;
    call_driver(gate, "clSVMAlloc", || {
        // SAFETY: the context is alive, and its devices support the kind of memory in `flags`.
        base.0 = unsafe { allocate(context.as_raw(), raw::CL_MEM_READ_WRITE | flags, size, 0) };
        // `clSVMAlloc` returns no error code, so report NULL with the code for a failed buffer.
        match base.0.is_null() {
            true => raw::CL_MEM_OBJECT_ALLOCATION_FAILURE,
            false => raw::CL_SUCCESS,
        }
    })
    .map_err(|error| error.about(format_args!("{size} bytes of shared virtual memory")))?;
    Ok(base)
}

impl Drop for SvmAllocation {
    #[inline]
    fn drop(&mut self) {
        on_live_thread(&mut || {
            log_failure(self.free().map_err(|error| {
                error.about(format_args!(
                    "shared virtual memory is leaked, as it may still be in use"
                ))
            }))
        });
    }
}
