//! The OpenCL library, where everything starts.

use std::ffi::{CStr, OsStr, c_void};
use std::path::Path;
use std::sync::OnceLock;
use std::{fmt, ptr};

use crate::raw::{self, LoadError, Loader, cl_int, cl_uint};
use crate::safe::Version;
use crate::safe::driver::{
    Driver, Forced, Gate, Handle, Quirks, SavedHandlers, lock_enumeration, read_debug_flags,
    refuse_if_forked, watch_for_forks,
};
use crate::safe::error::{Error, Result, error};

/// The most platforms or devices accepted in one list.
const MAX_LISTED: cl_uint = 1 << 16;

/// An opened OpenCL library. It stays open until the process ends.
///
/// ```
/// let library = dyncl::Library::load()?;
/// for platform in library.platforms()? {
///     println!("{platform}");
///     assert_eq!(platform.library(), library);
/// }
/// # Ok::<(), dyncl::Error>(())
/// ```
#[derive(Clone, Copy)]
pub struct Library(&'static Shared);

/// Two libraries are equal if they come from the same call that opened them.
impl PartialEq for Library {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.0, other.0)
    }
}

impl Eq for Library {}

impl std::hash::Hash for Library {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        std::ptr::hash(self.0, state);
    }
}

struct Shared {
    loader: &'static Loader,
    /// Admits only what every driver has, for use before a version is known.
    baseline: Gate,
    max_version: Option<Version>,
    forced: Forced,
    #[cfg(feature = "testing")]
    faults: Option<&'static crate::safe::driver::Faults>,
}

impl Library {
    /// Finds and opens the system's library. Later calls return the same result as the first.
    ///
    /// `DYNCL_DISABLE` switches the search off, and `OPENCL_LIBRARY` replaces it.
    ///
    /// # Errors
    ///
    /// [`Disabled`](crate::ErrorKind::Disabled), or [`NoLibrary`](crate::ErrorKind::NoLibrary) with
    /// each attempt and the system's reason.
    pub fn load() -> Result<Self> {
        static SYSTEM: OnceLock<Result<Library>> = OnceLock::new();
        refuse_if_forked()?;
        SYSTEM
            .get_or_init(|| Self::new(Loader::get().map_err(load_error)?))
            .clone()
    }

    /// Opens the library at `path`, which can be used beside the system's.
    ///
    /// # Safety
    ///
    /// Opening a library runs its code. It must be an implementation of OpenCL, or a loader.
    pub unsafe fn open(path: impl AsRef<OsStr>) -> Result<Self> {
        // SAFETY: the caller vouches for the library.
        Self::new(unsafe { Loader::open(path) }.map_err(|error| load_error(&error))?)
    }

    /// Takes the functions from `resolve`, which returns NULL for a function that it lacks.
    ///
    /// # Safety
    ///
    /// Each pointer must be the OpenCL function of that name, and stay valid until the process
    /// ends.
    pub unsafe fn from_resolver(resolve: impl FnMut(&CStr) -> *mut c_void) -> Result<Self> {
        // SAFETY: the caller vouches for the pointers.
        Self::new(unsafe { Loader::from_resolver(resolve) }.map_err(|error| load_error(&error))?)
    }

    fn new(loader: &'static Loader) -> Result<Self> {
        Self::describe(loader).map(|shared| Self(Box::leak(Box::new(shared))))
    }

    /// Another opening of this library, whose commands fail as `faults` say.
    #[cfg(feature = "testing")]
    pub(crate) fn with_faults(&self, faults: &'static crate::safe::driver::Faults) -> Result<Self> {
        let (faults, plain) = (Some(faults), Self::describe(self.0.loader)?);
        Ok(Self(Box::leak(Box::new(Shared { faults, ..plain }))))
    }

    #[cfg(feature = "testing")]
    pub(crate) fn faults(&self) -> Option<&'static crate::safe::driver::Faults> {
        self.0.faults
    }

    fn describe(loader: &'static Loader) -> Result<Shared> {
        let max_version = raw::env::var("DYNCL_MAX_VERSION")
            .map(|text| text.to_string_lossy().parse::<Version>())
            .transpose()
            .map_err(|error| error.about(format_args!("DYNCL_MAX_VERSION")))?;
        watch_for_forks();
        read_debug_flags();
        Ok(Shared {
            #[cfg(feature = "testing")]
            faults: None,
            loader,
            baseline: Gate::new(loader, Version::V1_0, "the OpenCL library".to_owned()),
            max_version,
            forced: Forced::from_env()?,
        })
    }

    /// The file that was really loaded, if the operating system reports it.
    pub fn path(&self) -> Option<&'static Path> {
        self.0.loader.path()
    }

    /// The library's functions, for calls that the safe layer does not offer.
    pub fn as_raw(&self) -> &'static Loader {
        self.0.loader
    }

    pub(crate) fn baseline(&self) -> &'static Gate {
        &self.0.baseline
    }

    /// The flags for a device of `driver`, as changed by `DYNCL_WORKAROUNDS`.
    pub(crate) fn quirks(&self, driver: Driver) -> Quirks {
        self.0.forced.apply(Quirks::of(driver))
    }

    /// The gate for a platform or device that claims `version`, lowered by `DYNCL_MAX_VERSION`.
    pub(crate) fn gate(&self, version: Version, name: String) -> Gate {
        let allowed = self.0.max_version.map_or(version, |max| version.min(max));
        Gate::new(self.0.loader, allowed.max(Version::V1_0), name)
    }
}

impl fmt::Debug for Library {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Library")
            .field("path", &self.path())
            .finish_non_exhaustive()
    }
}

pub(crate) fn load_error(error: &LoadError) -> Error {
    match error.is_disabled() {
        true => error!(Disabled, "{error}"),
        false => error!(NoLibrary, "{error}"),
    }
}

/// A call that fills a list: it takes the room, the storage and the place for the count.
type ListCall<'a> = dyn Fn(cl_uint, *mut *mut c_void, *mut cl_uint) -> Result<()> + 'a;

/// Lists platforms or devices. `none` is the code by which the driver says that there are none.
pub(crate) fn enumerate(none: cl_int, list: &ListCall<'_>) -> Result<Vec<Handle>> {
    // Drivers set themselves up in the first enumeration, and some race if threads share it.
    let _serial = lock_enumeration()?;
    let _handlers = SavedHandlers::new();
    match list_handles(list) {
        Err(error) if error.code() == Some(none) => Ok(Vec::new()),
        result => result,
    }
}

/// Asks for the length of a list of handles, and then for the list.
pub(crate) fn list_handles(list: &ListCall<'_>) -> Result<Vec<Handle>> {
    let mut count = 0;
    list(0, ptr::null_mut(), &mut count)?;
    if count > MAX_LISTED {
        return Err(error!(
            BadAnswer,
            "a list of {count} is over the limit of {MAX_LISTED}"
        ));
    }
    let mut handles = vec![Handle::NULL; count as usize];
    if count > 0 {
        list(count, handles.as_mut_ptr().cast(), &mut count)?;
    }
    handles.truncate(count as usize);
    handles.retain(|handle| *handle != Handle::NULL);
    Ok(handles)
}
