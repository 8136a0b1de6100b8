//! Platforms: one for each installed driver.

use std::any::Any;
use std::fmt;
use std::sync::{Mutex, OnceLock};

use super::handle_kinds::{MemoryHandleKind, SemaphoreHandleKind, SemaphoreKind};
use super::library::{Library, enumerate};
use crate::raw::{self, ExtensionError, cl_platform_id};
use crate::safe::Version;
use crate::safe::driver::{
    Extensions, Gate, Handle, call, call_driver, identified_by_handle, lock,
};
use crate::safe::error::{Result, error};
use crate::safe::info::{
    self, AnswerCache, NameVersion, Words, info_funcs, info_source, info_walk,
};

/// A driver, with its devices.
///
/// Query results that cannot change are cached. `Display` shows the name.
///
/// ```
/// let platform = dyncl::Queue::auto()?.device().platform();
/// for device in platform.devices()? {
///     println!("{platform}: {device}");
///     assert!(device.version() <= platform.version());
/// }
/// # Ok::<(), dyncl::Error>(())
/// ```
#[derive(Clone, Copy)]
#[doc(alias("cl_platform_id", "clGetPlatformInfo"))]
pub struct Platform(&'static Shared);

struct Shared {
    handle: Handle,
    library: Library,
    /// Set once the platform has said what it is.
    gate: OnceLock<Gate>,
    answers: AnswerCache,
    /// The extensions' tables that have been loaded, each of a type of its own.
    tables: Mutex<Vec<&'static (dyn Any + Sync + Send)>>,
}

impl Library {
    /// Lists the platforms, one for each driver. With no driver the list is empty.
    #[doc(alias = "clGetPlatformIDs")]
    pub fn platforms(&self) -> Result<Vec<Platform>> {
        let handles = enumerate(raw::CL_PLATFORM_NOT_FOUND_KHR, &|room, list, count| {
            // SAFETY: `enumerate` gives storage for `room` handles, and a writable count.
            unsafe { call!(self.baseline(), clGetPlatformIDs(room, list, count)) }
        })?;
        let mut platforms = Vec::new();
        for &handle in &handles {
            platforms.push(self.platform(handle)?);
        }
        Ok(platforms)
    }

    /// The platform with this handle, which the library has given out.
    pub(crate) fn platform(&self, handle: Handle) -> Result<Platform> {
        /// Each platform seen so far, so that what is known of it is learned once.
        static KNOWN: Mutex<Vec<Platform>> = Mutex::new(Vec::new());
        let mut known = lock(&KNOWN)?;
        let is_it =
            |platform: &&Platform| platform.0.handle == handle && platform.library() == *self;
        if let Some(platform) = known.iter().find(is_it) {
            return Ok(*platform);
        }
        let platform = Platform::new(*self, handle);
        known.push(platform);
        Ok(platform)
    }
}

impl Platform {
    /// Never fails: a platform that does not answer is a nameless one of version 1.0.
    fn new(library: Library, handle: Handle) -> Self {
        let platform = Self(Box::leak(Box::new(Shared {
            handle,
            library,
            gate: OnceLock::new(),
            answers: AnswerCache::default(),
            tables: Mutex::default(),
        })));
        let version = Version::of_driver(&platform.version_string().unwrap_or_default());
        let name = platform
            .name()
            .unwrap_or_else(|_| "unnamed platform".to_owned());
        let mut gate = library.gate(version, name);
        let names = platform.extension_names().unwrap_or_default();
        gate.extensions = info::extensions(&gate, names, &|| {
            // SAFETY: `extensions` asks only a platform that has this query.
            unsafe { platform.raw_query(raw::CL_PLATFORM_EXTENSIONS_WITH_VERSION) }
        });
        platform.0.gate.get_or_init(|| gate);
        platform
    }

    /// Wraps a platform of `library`. Platforms are not reference-counted, so nothing is owned.
    ///
    /// # Safety
    ///
    /// `raw` is NULL, which is an error, or a platform that `library` returned.
    pub unsafe fn from_raw(library: &Library, raw: cl_platform_id) -> Result<Self> {
        library.platform(Handle::given(raw)?)
    }

    /// The handle, which is valid until the process ends.
    #[inline]
    pub fn as_raw(&self) -> cl_platform_id {
        self.0.handle.0
    }

    /// The library that lists this platform.
    pub fn library(&self) -> Library {
        self.0.library
    }

    /// The OpenCL version that decides which functions this crate calls. It is parsed from
    /// [`Platform::version_string`], is 1.0 if that cannot be parsed, and is at most
    /// `DYNCL_MAX_VERSION`.
    pub fn version(&self) -> Version {
        self.gate().version
    }

    /// The extensions that all of the platform's devices have.
    #[doc(
        alias = "CL_PLATFORM_EXTENSIONS",
        alias = "CL_PLATFORM_EXTENSIONS_WITH_VERSION"
    )]
    pub fn extensions(&self) -> &Extensions {
        &self.gate().extensions
    }

    /// An extension's functions, which its `Table::load` is asked for once.
    #[inline]
    pub(crate) fn extension<T: Any + Sync + Send>(
        &self,
        load: unsafe fn(&raw::Loader, cl_platform_id) -> Result<T, ExtensionError>,
    ) -> Result<&'static T> {
        let mut tables = lock(&self.0.tables)?;
        loop {
            let mut known = tables.iter().copied();
            if let Some(table) = known.find_map(|table| table.downcast_ref::<Result<T>>()) {
                return table.as_ref().map_err(Clone::clone);
            }
            let mut loaded = None;
            call_driver(
                self.gate(),
                "clGetExtensionFunctionAddressForPlatform",
                || {
                    // SAFETY: the platform is one of this library's, which is all that `load` asks.
                    loaded = Some(unsafe { load(self.library().as_raw(), self.as_raw()) });
                    raw::CL_SUCCESS
                },
            )?;
            // A query that failed may be answered next time.
            if let Some(Err(cause @ ExtensionError::Query { .. })) = loaded {
                return Err(error!(Unsupported, "{cause}"));
            }
            let table = loaded.map(|table| table.map_err(|cause| error!(Unsupported, "{cause}")));
            tables.extend(
                table.map(|table| &*Box::leak(Box::new(table)) as &(dyn Any + Sync + Send)),
            );
        }
    }

    pub(crate) fn gate(&self) -> &'static Gate {
        self.0.gate.get().unwrap_or(self.0.library.baseline())
    }
}

identified_by_handle!(Platform);

impl fmt::Display for Platform {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.gate().display_name(f)
    }
}

info_source!(
    Platform,
    |this| this.gate(),
    clGetPlatformInfo(this.as_raw()),
    |_| Some(&this.0.answers)
);
info_walk!(Platform: QUERIES);
info_funcs! {
    impl Platform as QUERIES;

    /// The platform's name.
    pub fn name -> String = CL_PLATFORM_NAME;
    /// The vendor's name.
    pub fn vendor -> String = CL_PLATFORM_VENDOR;
    /// The version as the driver words it.
    pub fn version_string -> String = CL_PLATFORM_VERSION;
    /// The OpenCL version as the driver reports it in numeric form. [`Platform::version`] decides
    /// which functions this crate calls.
    pub fn numeric_version -> Version = CL_PLATFORM_NUMERIC_VERSION, since 3.0, with "cl_khr_extended_versioning";
    /// `FULL_PROFILE` or `EMBEDDED_PROFILE`.
    pub fn profile -> String = CL_PLATFORM_PROFILE;
    fn extension_names -> Vec<String> as Words = CL_PLATFORM_EXTENSIONS;
    fn extensions_with_version -> Vec<NameVersion> = CL_PLATFORM_EXTENSIONS_WITH_VERSION, since 3.0, with "cl_khr_extended_versioning";
    /// The resolution of [`Device::host_timer`](crate::Device::host_timer), in nanoseconds; 0 if there is no such timer.
    pub fn host_timer_resolution -> u64 = CL_PLATFORM_HOST_TIMER_RESOLUTION, since 2.1;
    /// The suffix of the names of the vendor's extension functions.
    pub fn icd_suffix_khr -> String = CL_PLATFORM_ICD_SUFFIX_KHR, with "cl_khr_icd";
    /// Whether a loader may unload the driver.
    pub fn unloadable_khr -> bool = CL_PLATFORM_UNLOADABLE_KHR, with "cl_khr_icd_unloadable";
    /// What command buffers can do across devices. The bits depend on the extension's revision.
    pub fn command_buffer_capabilities_khr -> u64 = CL_PLATFORM_COMMAND_BUFFER_CAPABILITIES_KHR, with "cl_khr_command_buffer_multi_device";
    /// The capability bits of each type of unified SVM. The extension is experimental: the bits
    /// depend on its revision.
    pub fn svm_type_capabilities_khr -> Vec<u64> = CL_PLATFORM_SVM_TYPE_CAPABILITIES_KHR, with "cl_khr_unified_svm";
    /// The handles from which every device can import memory.
    pub fn external_memory_import_handle_types_khr -> Vec<MemoryHandleKind> = CL_PLATFORM_EXTERNAL_MEMORY_IMPORT_HANDLE_TYPES_KHR, with "cl_khr_external_memory";
    /// The kinds of semaphore that every device has.
    pub fn semaphore_types_khr -> Vec<SemaphoreKind> = CL_PLATFORM_SEMAPHORE_TYPES_KHR, with "cl_khr_semaphore";
    /// The handles from which every device can import a semaphore.
    pub fn semaphore_import_handle_types_khr -> Vec<SemaphoreHandleKind> = CL_PLATFORM_SEMAPHORE_IMPORT_HANDLE_TYPES_KHR, with "cl_khr_external_semaphore";
    /// The handles as which every device can export a semaphore.
    pub fn semaphore_export_handle_types_khr -> Vec<SemaphoreHandleKind> = CL_PLATFORM_SEMAPHORE_EXPORT_HANDLE_TYPES_KHR, with "cl_khr_external_semaphore";
}
