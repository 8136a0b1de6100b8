//! Fills and reduces the table of core commands.

use std::ffi::{CStr, c_void};
use std::{fmt, mem, ptr};

use super::generated::COMMANDS;
use super::{Core, cl_version};

/// [`Core`] as an array, so that each operation is one loop rather than a statement per command.
type Addresses = [*mut c_void; COMMANDS.len()];

impl Core {
    /// A table in which every function is `None`.
    // SAFETY: null is `None` in every entry.
    pub(super) const EMPTY: Self =
        unsafe { Self::from_addresses([ptr::null_mut(); COMMANDS.len()]) };

    /// Fills a table by calling `resolve` for each function's address.
    ///
    /// # Safety
    ///
    /// `resolve` must return null or the OpenCL function of that name, which must stay callable for
    /// as long as the table or a copy of it is used.
    pub unsafe fn load(mut resolve: impl FnMut(&CStr) -> *mut c_void) -> Self {
        let mut addresses = Self::EMPTY.addresses();
        for (entry, (name, _)) in addresses.iter_mut().zip(&COMMANDS) {
            *entry = resolve(name);
        }
        // SAFETY: the caller vouches for each address.
        unsafe { Self::from_addresses(addresses) }
    }

    /// A copy without the functions that are newer than `version`.
    ///
    /// ```
    /// use dyncl::raw::{CL_MAKE_VERSION, Loader};
    ///
    /// let core = Loader::get()?.core().limited_to(CL_MAKE_VERSION(1, 2, 0));
    /// assert!(core.clSVMAlloc.is_none());
    /// # Ok::<(), &dyncl::raw::LoadError>(())
    /// ```
    #[must_use]
    pub fn limited_to(&self, version: cl_version) -> Self {
        let mut addresses = self.addresses();
        for (entry, &(_, since)) in addresses.iter_mut().zip(&COMMANDS) {
            if since > version {
                *entry = ptr::null_mut();
            }
        }
        // SAFETY: each entry is null or as it was.
        unsafe { Self::from_addresses(addresses) }
    }

    /// The OpenCL version that added a function, or `None` if no core function has that name.
    ///
    /// ```
    /// use dyncl::raw::{CL_MAKE_VERSION, Core};
    ///
    /// assert_eq!(Core::version_of("clSVMAlloc"), Some(CL_MAKE_VERSION(2, 0, 0)));
    /// assert_eq!(Core::version_of("clSVMAllocARM"), None);
    /// ```
    pub fn version_of(name: &str) -> Option<cl_version> {
        let command = COMMANDS
            .iter()
            .find(|(own, _)| own.to_bytes() == name.as_bytes());
        command.map(|&(_, since)| since)
    }

    fn addresses(&self) -> Addresses {
        // SAFETY: `Core` is `repr(C)` and holds only optional function pointers, each of which is laid
        // out as a pointer.
        unsafe { mem::transmute::<Self, Addresses>(self.clone()) }
    }

    /// # Safety
    ///
    /// Each entry must be null or the command at that index of `COMMANDS`.
    const unsafe fn from_addresses(addresses: Addresses) -> Self {
        // SAFETY: the layouts agree as in `addresses`, and `COMMANDS` lists the fields in order.
        unsafe { mem::transmute::<Addresses, Self>(addresses) }
    }
}

impl fmt::Debug for Core {
    #[inline]
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let addresses = COMMANDS.iter().zip(self.addresses());
        let missing: Vec<_> = addresses
            .filter(|(_, entry)| entry.is_null())
            .map(|(row, _)| row.0)
            .collect();
        f.debug_struct("Core")
            .field("missing", &missing)
            .finish_non_exhaustive()
    }
}
