//! Raw handles as the safe layer stores them.

use std::ffi::c_void;
use std::ptr;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use crate::raw::cl_uint;
use crate::safe::error::{Result, error};

/// The address of a driver's object. It owns nothing, and a slice of them is a C array of handles.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub(crate) struct Handle(pub(crate) *mut c_void);

// SAFETY: it is only an address, which Rust never follows. OpenCL calls are thread-safe from 1.1
// on (appendix A.2), but for setting a kernel's arguments, which takes `&mut Kernel`. Calls to a
// 1.0 platform are made under a lock.
unsafe impl Send for Handle {}
// SAFETY: as for `Send`.
unsafe impl Sync for Handle {}

impl Handle {
    pub(crate) const NULL: Self = Self(ptr::null_mut());

    /// Checks a handle that a caller gave to `from_raw`.
    pub(crate) fn given(raw: *mut c_void) -> Result<Self> {
        if raw.is_null() {
            return Err(error!(InvalidInput, "the raw handle is NULL"));
        }
        Ok(Self(raw))
    }
}

/// A number that is not 0 and never comes again, unlike a handle, whose address is reused.
pub(crate) fn unique_id() -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(1);
    NEXT.fetch_add(1, Relaxed)
}

/// A list of handles in the form that OpenCL takes: a count, and NULL if that is 0.
#[derive(Clone, Copy)]
pub(crate) struct HandleList<'a>(pub(crate) &'a [Handle]);

impl HandleList<'_> {
    pub(crate) const EMPTY: Self = Self(&[]);

    /// Saturates: a shorter count than the list's is safe to read.
    #[inline]
    pub(crate) fn count(self) -> cl_uint {
        self.0.len().try_into().unwrap_or(cl_uint::MAX)
    }

    #[inline]
    pub(crate) fn as_ptr(self) -> *const *mut c_void {
        if self.0.is_empty() {
            ptr::null()
        } else {
            self.0.as_ptr().cast()
        }
    }
}

/// Makes objects equal when their handles are.
macro_rules! identified_by_handle {
    ($object:ty) => {
        identified_by_handle!($object, as_raw);
    };
    ($object:ty, $handle:ident) => {
        impl PartialEq for $object {
            #[inline]
            fn eq(&self, other: &Self) -> bool {
                self.$handle() == other.$handle()
            }
        }

        impl Eq for $object {}

        impl std::hash::Hash for $object {
            fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
                self.$handle().hash(state);
            }
        }
    };
}
pub(crate) use identified_by_handle;
