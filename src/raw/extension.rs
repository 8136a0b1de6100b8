//! Loads an extension's commands for one platform.

use std::error::Error;
use std::ffi::{CStr, c_void};
use std::{fmt, ptr};

use super::platform::{Advertiser, Failure};
use super::{
    CL_INVALID_PLATFORM, CL_VERSION_MAJOR, CL_VERSION_MINOR, CL_VERSION_PATCH, Loader, cl_int,
    cl_platform_id, cl_version, error_name,
};

/// Why an extension's table was not loaded.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ExtensionError {
    /// Neither the platform nor any of its devices advertises the extension.
    #[non_exhaustive]
    NotAdvertised {
        /// The extension's name.
        extension: &'static str,
    },
    /// The extension is experimental, and the driver implements another revision than the table
    /// does.
    #[non_exhaustive]
    OtherRevision {
        /// The extension's name.
        extension: &'static str,
        /// The table's revision.
        needed: cl_version,
        /// The driver's revision, if it states one.
        found: Option<cl_version>,
    },
    /// A query of the platform failed.
    #[non_exhaustive]
    Query {
        /// The extension's name.
        extension: &'static str,
        /// The function that failed.
        function: &'static str,
        /// Its error code.
        code: cl_int,
    },
}

impl fmt::Display for ExtensionError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let dotted = |v| {
            format!(
                "{}.{}.{}",
                CL_VERSION_MAJOR(v),
                CL_VERSION_MINOR(v),
                CL_VERSION_PATCH(v)
            )
        };
        match *self {
            Self::NotAdvertised { extension } => {
                write!(f, "neither the platform nor its devices offer {extension}")
            }
            Self::OtherRevision {
                extension,
                needed,
                found,
            } => write!(
                f,
                "{extension} is experimental and needs revision {}; the driver offers {}",
                dotted(needed),
                found.map_or("an unstated one".to_owned(), dotted),
            ),
            Self::Query {
                extension,
                function,
                code,
            } => write!(
                f,
                "cannot look for {extension}: {function} failed with {} ({code})",
                error_name(code).unwrap_or("an unknown error"),
            ),
        }
    }
}

impl Error for ExtensionError {}

/// Finds the commands of an extension that a platform is known to have.
pub(super) struct Lookup<'a> {
    loader: &'a Loader,
    platform: cl_platform_id,
    extension: &'static str,
    since_1_2: bool,
}

impl<'a> Lookup<'a> {
    /// With a `revision`, every advertiser must have just that one: they share the commands.
    ///
    /// # Safety
    ///
    /// `platform` must be null or one of `loader`'s.
    pub(super) unsafe fn new(
        loader: &'a Loader,
        platform: cl_platform_id,
        extension: &'static str,
        revision: Option<cl_version>,
    ) -> Result<Self, ExtensionError> {
        let failed = |(function, code): Failure| ExtensionError::Query {
            extension,
            function,
            code,
        };
        // Null means the default platform to some loaders, and crashes others.
        if platform.is_null() {
            return Err(failed(("clGetPlatformInfo", CL_INVALID_PLATFORM)));
        }
        // SAFETY: the caller's promise.
        let (own, devices) = unsafe {
            (
                Advertiser::platform(loader.core(), platform),
                Advertiser::devices(loader.core(), platform),
            )
        };
        let since_1_2 = own.platform_version().map_err(failed)? >= (1, 2);

        // A query that fails matters only if no other finds the extension.
        let mut failure = devices.as_ref().err().copied();
        let mut advertised = false;
        for advertiser in devices.iter().flatten().chain([&own]) {
            match advertiser.advertises(extension) {
                Ok(true) => advertised = true,
                Ok(false) => continue,
                Err(error) => {
                    failure = Some(error);
                    continue;
                }
            }
            let Some(needed) = revision else { break };
            let found = advertiser.revision_of(extension);
            if found != revision {
                return Err(ExtensionError::OtherRevision {
                    extension,
                    needed,
                    found,
                });
            }
        }
        if !advertised {
            return Err(failure.map_or(ExtensionError::NotAdvertised { extension }, failed));
        }
        Ok(Self {
            loader,
            platform,
            extension,
            since_1_2,
        })
    }

    pub(super) fn address(&self, name: &CStr) -> *mut c_void {
        let core = self.loader.core();
        let address = match (
            core.clGetExtensionFunctionAddressForPlatform,
            core.clGetExtensionFunctionAddress,
        ) {
            // SAFETY: the platform is valid, and new enough for its driver to have this command.
            (Some(find), _) if self.since_1_2 => unsafe { find(self.platform, name.as_ptr()) },
            // SAFETY: this command is as old as OpenCL and takes any name.
            (_, Some(find)) => unsafe { find(name.as_ptr()) },
            _ => ptr::null_mut(),
        };
        if address.is_null() && self.is_exported(name) {
            self.loader.export(name)
        } else {
            address
        }
    }

    /// Whether libraries export the command, so that drivers need not hand it out.
    fn is_exported(&self, name: &CStr) -> bool {
        match self.extension {
            "cl_khr_gl_sharing" => self.since_1_2 || name != c"clCreateFromGLTexture",
            other => other.starts_with("cl_APPLE_"),
        }
    }
}

/// Defines `Table` in a module that has `NAME` and `REVISION`.
macro_rules! table {
    (experimental: $experimental:literal; $($command:ident: $signature:ty,)+) => {
        /// One platform's functions for this extension. Any may be `None`, because drivers
        /// advertise extensions that they implement only in part.
        #[derive(Clone)]
        #[non_exhaustive]
        pub struct Table {
            $(
                #[doc = concat!("`", stringify!($command), "`, if the driver has it.")]
                pub $command: Option<$signature>,
            )+
        }

        impl Table {
            /// Loads the functions if the platform or one of its devices advertises [`NAME`]. If
            /// the extension is experimental, the driver must also have exactly [`REVISION`].
            ///
            /// Use them only on this platform's objects, and with devices that advertise the extension.
            ///
            /// # Safety
            ///
            /// `platform` must have come from `loader`, or be null, which is an error.
            #[inline]
            pub unsafe fn load(
                loader: &$crate::raw::Loader,
                platform: $crate::raw::cl_platform_id,
            ) -> Result<Self, $crate::raw::ExtensionError> {
                let revision = $experimental.then_some(REVISION);
                // SAFETY: the caller's promise; and the lookup gives the driver's command of each name.
                unsafe {
                    match $crate::raw::extension::Lookup::new(loader, platform, NAME, revision) {
                        Ok(lookup) => Ok(Self::from_resolver(|name| lookup.address(name))),
                        Err(error) => Err(error),
                    }
                }
            }

            /// Fills the table by calling `resolve` for each function's address, with no checks.
            ///
            /// # Safety
            ///
            /// `resolve` must return null or the function of that name, with this table's
            /// signature.
            #[allow(non_snake_case)]
            pub unsafe fn from_resolver(
                mut resolve: impl FnMut(&std::ffi::CStr) -> *mut std::ffi::c_void,
            ) -> Self {
                let names = [$(concat!(stringify!($command), "\0")),+];
                let [$($command),+] = $crate::raw::extension::resolve_all(names, &mut resolve);
                // SAFETY: null becomes `None`, and the caller vouches for any other address.
                unsafe {
                    Self {
                        $($command: std::mem::transmute::<*mut std::ffi::c_void, Option<$signature>>($command),)+
                    }
                }
            }
        }

        impl std::fmt::Debug for Table {
            #[inline]
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                let found = [$(self.$command.is_some()),+];
                $crate::raw::extension::debug_table(f, NAME, &[$(stringify!($command)),+], &found)
            }
        }
    };
}

pub(super) use table;

/// Asks for each of `names`, which end with a NUL. Written out in each table, this would slow the build.
pub(super) fn resolve_all<const N: usize>(
    names: [&str; N],
    resolve: &mut dyn FnMut(&CStr) -> *mut c_void,
) -> [*mut c_void; N] {
    let mut addresses = [ptr::null_mut(); N];
    for (index, name) in names.iter().enumerate() {
        addresses[index] = resolve(CStr::from_bytes_until_nul(name.as_bytes()).unwrap_or_default());
    }
    addresses
}

#[inline]
pub(super) fn debug_table(
    f: &mut fmt::Formatter<'_>,
    extension: &str,
    commands: &[&str],
    found: &[bool],
) -> fmt::Result {
    let mut table = f.debug_struct(extension);
    for (command, found) in commands.iter().zip(found) {
        table.field(command, found);
    }
    table.finish()
}
