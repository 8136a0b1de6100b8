//! The system's dynamic linker.

use std::error::Error;
use std::ffi::{CStr, OsStr, c_void};
use std::mem::ManuallyDrop;
use std::path::PathBuf;
use std::ptr;

#[cfg(unix)]
use libloading::os::unix as os;
#[cfg(windows)]
use libloading::os::windows as os;

/// A library that stays loaded, even if it turns out not to be OpenCL: its initialisers have run.
#[derive(Debug)]
pub(super) struct Module {
    library: ManuallyDrop<os::Library>,
    name: Option<PathBuf>,
}

impl Module {
    /// # Safety
    ///
    /// The library's initialisers must be sound.
    #[cfg(unix)]
    pub(super) unsafe fn open(name: &OsStr) -> Result<Self, String> {
        // SAFETY: the caller's promise.
        let library = unsafe { os::Library::open(Some(name), os::RTLD_LAZY | os::RTLD_LOCAL) };
        Self::keep(library, Some(name))
    }

    /// # Safety
    ///
    /// The library's initialisers must be sound.
    #[cfg(windows)]
    pub(super) unsafe fn open(name: &OsStr) -> Result<Self, String> {
        // The program's folder and System32, but neither the working directory nor PATH.
        let mut flags = os::LOAD_LIBRARY_SEARCH_DEFAULT_DIRS;
        let mut path = PathBuf::from(name);
        if path.components().count() > 1 {
            path = std::path::absolute(path).map_err(|error| error.to_string())?;
            flags |= os::LOAD_LIBRARY_SEARCH_DLL_LOAD_DIR;
        }
        // SAFETY: the caller's promise.
        let library = unsafe { os::Library::load_with_flags(path.as_os_str(), flags) };
        Self::keep(library, Some(name))
    }

    /// The program with all that it links or preloads.
    #[cfg(unix)]
    pub(super) fn in_process() -> Result<Self, String> {
        // `Library::this` would panic in a static binary, where this fails.
        // SAFETY: nothing new is loaded, so no initialiser runs.
        Self::keep(
            unsafe { os::Library::open(None::<&OsStr>, os::RTLD_LAZY) },
            None,
        )
    }

    /// The `OpenCL.dll` that the program already has.
    #[cfg(windows)]
    pub(super) fn in_process() -> Result<Self, String> {
        let name = OsStr::new("OpenCL.dll");
        Self::keep(os::Library::open_already_loaded(name), Some(name))
    }

    fn keep(
        library: Result<os::Library, libloading::Error>,
        name: Option<&OsStr>,
    ) -> Result<Self, String> {
        match library {
            Ok(library) => Ok(Self {
                library: ManuallyDrop::new(library),
                name: name.map(PathBuf::from),
            }),
            // The system's own words are in the source.
            Err(error) => Err(error.source().unwrap_or(&error).to_string()),
        }
    }

    /// The name that the module was opened by.
    pub(super) fn name(&self) -> Option<PathBuf> {
        self.name.clone()
    }

    /// The address of an export, or null.
    pub(super) fn symbol(&self, name: &CStr) -> *mut c_void {
        // SAFETY: any symbol can be taken as an untyped address.
        let symbol = unsafe { self.library.get::<*mut c_void>(name) };
        symbol.map_or(ptr::null_mut(), |symbol| *symbol)
    }
}

/// Names the file that holds some code, and keeps it loaded even if another part of the process opened
/// it and closes it again.
#[cfg(any(target_os = "linux", target_os = "macos"))]
pub(super) fn pin_file_at(address: *const ()) -> Option<PathBuf> {
    // SAFETY: the address is only compared with the ranges of the loaded files.
    let path = unsafe { dlopen2::raw::AddressInfoObtainer::new().obtain(address) }
        .ok()?
        .dll_path;
    // SAFETY: with `RTLD_NOLOAD` no initialiser runs.
    let pinned = unsafe { os::Library::open(Some(&path), os::RTLD_LAZY | libc::RTLD_NOLOAD) };
    std::mem::forget(pinned.ok());
    Some(path.into())
}

#[cfg(not(any(target_os = "linux", target_os = "macos")))]
pub(super) fn pin_file_at(_: *const ()) -> Option<PathBuf> {
    None
}

/// Keeps the file that holds this crate loaded until the process ends, even if it is a plug-in.
#[cfg(feature = "safe")]
pub(crate) fn stay_loaded() {
    static ONCE: std::sync::Once = std::sync::Once::new();
    let own_code = stay_loaded as *const ();
    #[cfg(not(windows))]
    ONCE.call_once(|| drop(pin_file_at(own_code)));
    #[cfg(windows)]
    ONCE.call_once(|| {
        use windows_sys::Win32::System::LibraryLoader::{
            GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS, GET_MODULE_HANDLE_EX_FLAG_PIN,
            GetModuleHandleExW,
        };
        let flags = GET_MODULE_HANDLE_EX_FLAG_PIN | GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS;
        // SAFETY: with `FROM_ADDRESS` the name is an address, which is only compared.
        unsafe { GetModuleHandleExW(flags, own_code.cast(), &mut ptr::null_mut()) };
    });
}
