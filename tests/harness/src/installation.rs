//! The real drivers, and the environment that shows only some of them to the system's loader.

use crate::{Driver, Implementation, Outcome, missing};
use std::ffi::OsString;
use std::path::Path;
use std::{env, fs, io};

const NVIDIA_LIBRARY: &str = "libnvidia-opencl.so.1";

/// Intel's GPU runtime then acts as a Tiger Lake GPU that compiles and checks arguments, but runs
/// nothing. These keys are for its developers, and are not documented.
const INTEL_DRY_RUN: &[(&str, &str)] = &[
    ("NEOReadDebugKeys", "1"),
    ("SetCommandStreamReceiver", "1"),
    ("UseAubStream", "0"),
    ("AUBDumpCaptureFileName", "/dev/null"),
    ("ProductFamilyOverride", "tgllp"),
    ("HardwareInfoOverride", "1x6x16"),
    // It shares only with an OpenGL of this vendor, which Mesa's software renderer can claim to be.
    ("force_gl_vendor", "Intel"),
];

/// Mesa's drivers for AMD then find a GPU, for which they compile and check arguments, but run nothing.
const AMD_DRY_RUN: &[(&str, &str)] = &[
    ("RUSTICL_ENABLE", "radeonsi"),
    ("AMDGPU_GPU_ID", "navi21"),
    ("LD_PRELOAD", "libamdgpu_noop_drm_shim.so"),
];

/// Fails as [`missing`] does, unless the system has an ICD loader. That loads no driver.
pub fn require_loader() -> Outcome {
    // SAFETY: a loader is made to be opened, and nothing in it is called.
    let loader = unsafe { libloading::Library::new("libOpenCL.so.1") };
    loader
        .map(drop)
        .map_err(|_| missing("there is no ICD loader"))
}

#[derive(Clone, Debug)]
pub(crate) struct Installation {
    /// For selecting it and for reports. Cases never see it.
    pub name: String,
    /// A vendors folder, an `.icd` file or a library. `None` leaves the choice to the environment.
    location: Option<String>,
    env: &'static [(&'static str, &'static str)],
}

impl Installation {
    fn new(name: &str, location: &str, env: &'static [(&str, &str)]) -> Self {
        Self {
            name: name.into(),
            location: Some(location.into()),
            env,
        }
    }

    /// Every driver that can be asked for by name.
    pub fn known() -> Vec<Self> {
        let mut drivers = vec![
            Self::new("pocl", "/etc/OpenCL/vendors/pocl.icd", &[]),
            Self::new(
                "rusticl",
                "/etc/OpenCL/vendors/rusticl.icd",
                &[("RUSTICL_ENABLE", "llvmpipe")],
            ),
            Self::new(
                "oclgrind",
                "/usr/lib/oclgrind/liboclgrind-rt-icd.so",
                &[("OCLGRIND_CHECK_API", "1"), ("OCLGRIND_DATA_RACES", "1")],
            ),
            Self::new(
                "intel-dry-run",
                "/etc/OpenCL/vendors/intel.icd",
                INTEL_DRY_RUN,
            ),
            Self::new(
                "amd-dry-run",
                "/etc/OpenCL/vendors/rusticl.icd",
                AMD_DRY_RUN,
            ),
            // The loader in NVIDIA's containers takes the library from this variable.
            Self::new(
                "nvidia",
                NVIDIA_LIBRARY,
                &[("OCL_ICD_FILENAMES", NVIDIA_LIBRARY)],
            ),
            Self {
                name: "system".into(),
                location: None,
                env: &[],
            },
        ];
        let extra = env::var("DYNCL_TEST_EXTRA_DRIVERS").unwrap_or_default();
        for entry in extra.split(',').filter(|entry| !entry.is_empty()) {
            let (name, location) = entry
                .split_once('=')
                .expect("DYNCL_TEST_EXTRA_DRIVERS is NAME=PATH,...");
            drivers.retain(|driver| driver.name != name);
            drivers.push(Self::new(name, location, &[]));
        }
        drivers
    }

    /// Whether it is tested without being named in `DYNCL_TEST_DRIVERS`.
    pub fn is_default(&self) -> bool {
        match self.name.as_str() {
            "system" => !cfg!(target_os = "linux"),
            "intel-dry-run" | "amd-dry-run" => false,
            // SAFETY: the vendor's library is made to be opened, and nothing in it is called.
            "nvidia" => unsafe { libloading::Library::new(NVIDIA_LIBRARY) }
                .map(std::mem::forget)
                .is_ok(),
            _ => cfg!(target_os = "linux"),
        }
    }

    /// The values of `DYNCL_MAX_VERSION` that lie below the driver's own version.
    pub fn caps(&self) -> &'static [&'static str] {
        if self.name == "oclgrind" {
            &["1.1"]
        } else {
            &["1.1", "1.2"]
        }
    }

    /// An installed driver of another implementation, which can share a process with `driver`.
    pub fn partner_of(driver: Driver) -> Option<Self> {
        let installed = |name| {
            let found = Self::known().into_iter().find(|known| known.name == name)?;
            Path::new(found.location.as_ref()?)
                .exists()
                .then_some(found)
        };
        [
            ("oclgrind", Implementation::Oclgrind),
            ("pocl", Implementation::Pocl),
            ("rusticl", Implementation::Rusticl),
        ]
        .into_iter()
        .filter(|&(_, implementation)| !driver.is(implementation))
        .find_map(|(name, _)| installed(name))
    }

    /// Gives `folder` an `.icd` file for this driver, and returns the variables that select it.
    pub fn expose(&self, folder: &Path) -> io::Result<Vec<(OsString, OsString)>> {
        let Some(location) = &self.location else {
            return Ok(Vec::new());
        };
        fs::create_dir_all(folder)?;
        let library = library_at(Path::new(location))
            .map_err(|error| io::Error::other(format!("{location}: {error}")))?;
        fs::write(folder.join(format!("{}.icd", self.name)), library)?;
        let mut env = vec![("OCL_ICD_VENDORS".into(), folder.into())];
        env.extend(
            self.env
                .iter()
                .map(|&(name, value)| (name.into(), value.into())),
        );
        Ok(env)
    }

    pub fn is_system(&self) -> bool {
        self.location.is_none()
    }
}

fn library_at(location: &Path) -> io::Result<String> {
    let is_icd = |path: &Path| path.extension().is_some_and(|extension| extension == "icd");
    if location.is_dir() {
        let mut files = fs::read_dir(location)?.flatten().map(|entry| entry.path());
        fs::read_to_string(
            files
                .find(|path| is_icd(path))
                .ok_or(io::ErrorKind::NotFound)?,
        )
    } else if is_icd(location) {
        fs::read_to_string(location)
    } else {
        Ok(format!("{}\n", location.display()))
    }
}
