//! One OpenCL library and its commands.

use std::ffi::{CStr, OsStr, c_void};
use std::path::{Path, PathBuf};
use std::ptr;
use std::sync::OnceLock;

use super::load_error::Route;
use super::system::{self, Module};
use super::{Attempt, Core, LoadError, env, search};

/// An OpenCL library: usually an ICD loader, which passes calls on to the installed drivers.
///
/// A library is never unloaded, because drivers leave threads and exit handlers behind. Each
/// successful [`open`](Self::open) or [`from_resolver`](Self::from_resolver) likewise keeps its
/// function table, about 1 kB, until the process ends. Setting `DYNCL_DISABLE` to anything but `0`
/// makes all three constructors fail.
///
/// ```
/// match dyncl::raw::Loader::get() {
///     Ok(loader) => println!("OpenCL comes from {:?}", loader.path()),
///     Err(error) => println!("{error}"),
/// }
/// ```
#[derive(Debug)]
pub struct Loader {
    core: Core,
    module: Option<Module>,
    path: Option<PathBuf>,
}

impl Loader {
    /// The system's OpenCL library. The first call searches, and later calls return the same
    /// result.
    ///
    /// 1. If `OPENCL_LIBRARY` is set, that library is the only candidate.
    /// 2. OpenCL that is linked or preloaded into the process comes next.
    /// 3. Then the system's usual names are tried; on Windows, never in the working directory.
    ///
    /// A candidate without `clGetPlatformIDs` is skipped. No OpenCL function is called. A set-uid
    /// process ignores `OPENCL_LIBRARY` and `DYNCL_DISABLE`.
    #[inline]
    pub fn get() -> Result<&'static Self, &'static LoadError> {
        static FOUND: OnceLock<Result<&'static Loader, LoadError>> = OnceLock::new();
        FOUND.get_or_init(Self::find).as_ref().copied()
    }

    /// Opens a library by path, or by a bare name that the system looks up.
    ///
    /// # Safety
    ///
    /// Opening a library runs its initialisers, which must be sound. Its exports with OpenCL's
    /// names must be those functions.
    pub unsafe fn open(name: impl AsRef<OsStr>) -> Result<&'static Self, LoadError> {
        check_switch()?;
        // SAFETY: the caller's promise.
        unsafe { Self::open_named(name.as_ref()) }
            .map_err(|miss| LoadError::new(Route::Caller, vec![miss]))
    }

    /// Takes the functions from `resolve`, for a library that does not export them in the usual
    /// way. Fails if there is no `clGetPlatformIDs`.
    ///
    /// # Safety
    ///
    /// `resolve` must return null or the OpenCL function of that name, which must stay callable
    /// until the process ends.
    pub unsafe fn from_resolver(
        resolve: impl FnMut(&CStr) -> *mut c_void,
    ) -> Result<&'static Self, LoadError> {
        check_switch()?;
        // SAFETY: the caller's promise.
        let core = unsafe { Core::load(resolve) };
        Self::accept("the resolver".as_ref(), core, None)
            .map_err(|miss| LoadError::new(Route::Caller, vec![miss]))
    }

    /// Every core function that the library exports, whatever the versions of its platforms.
    #[inline]
    pub fn core(&self) -> &Core {
        &self.core
    }

    /// The file that holds `clGetPlatformIDs`, on Linux and macOS. Elsewhere, the name that was opened.
    pub fn path(&self) -> Option<&Path> {
        self.path.as_deref()
    }

    /// The address of one of the library's exports, or null.
    pub(crate) fn export(&self, name: &CStr) -> *mut c_void {
        self.module
            .as_ref()
            .map_or(ptr::null_mut(), |module| module.symbol(name))
    }

    /// The library that [`Loader::get`] would find in the process, if another process can open it.
    #[cfg(feature = "probe")]
    pub(crate) fn file_in_process() -> Option<PathBuf> {
        let entry = Module::in_process().ok()?.symbol(c"clGetPlatformIDs");
        let path = system::pin_file_at(ptr::NonNull::new(entry)?.as_ptr().cast())?;
        let file = path.canonicalize().ok()?;
        (file != std::env::current_exe().ok()?.canonicalize().ok()?).then_some(path)
    }

    fn find() -> Result<&'static Self, LoadError> {
        check_switch()?;
        if let Some(name) = env::var("OPENCL_LIBRARY") {
            // SAFETY: whoever starts the process chooses its libraries, as with `LD_PRELOAD`.
            return unsafe { Self::open_named(&name) }
                .map_err(|miss| LoadError::new(Route::Variable, vec![miss]));
        }
        // SAFETY: whatever the process already offers under OpenCL's names is taken to be OpenCL, as the
        // linker would take it.
        let present = unsafe { Self::from_module("this process".as_ref(), Module::in_process()) };
        present.or_else(|miss| {
            // SAFETY: the system's library of such a name is OpenCL.
            let open = |name: &str| unsafe { Self::open_named(name.as_ref()) };
            search::first(search::CANDIDATES, vec![miss], open)
        })
    }

    /// # Safety
    ///
    /// As for [`Self::open`].
    unsafe fn open_named(name: &OsStr) -> Result<&'static Self, Attempt> {
        // The dynamic linker would take the empty name for the program itself.
        if name.is_empty() {
            return Err(Attempt::new(name, "the name is empty"));
        }
        // SAFETY: the caller's promise.
        unsafe { Self::from_module(name, Module::open(name)) }
    }

    /// # Safety
    ///
    /// The module's exports with OpenCL's names must be those commands.
    unsafe fn from_module(
        name: &OsStr,
        module: Result<Module, String>,
    ) -> Result<&'static Self, Attempt> {
        let module = module.map_err(|reason| Attempt::new(name, &reason))?;
        // SAFETY: the caller's promise, and a module is never unloaded.
        let core = unsafe { Core::load(|symbol| module.symbol(symbol)) };
        Self::accept(name, core, Some(module))
    }

    fn accept(name: &OsStr, core: Core, module: Option<Module>) -> Result<&'static Self, Attempt> {
        let Some(entry) = core.clGetPlatformIDs else {
            return Err(Attempt::new(name, "has no clGetPlatformIDs"));
        };
        let path = module
            .as_ref()
            .and_then(|module| system::pin_file_at(entry as *const ()).or_else(|| module.name()));
        log::debug!(
            "OpenCL comes from {}",
            path.as_deref().map_or(name, Path::as_os_str).display()
        );
        Ok(Box::leak(Box::new(Self { core, module, path })))
    }
}

pub(crate) fn check_switch() -> Result<(), LoadError> {
    match env::var("DYNCL_DISABLE") {
        Some(value) if value != "0" => Err(LoadError::new(Route::Disabled, Vec::new())),
        _ => Ok(()),
    }
}
