//! A driver together with a version cap.

use crate::Case;
use crate::installation::Installation;
use crate::process::this_executable;
use std::path::Path;
use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::{env, fmt, io};

const CAP: &str = "DYNCL_TEST_CAP";

/// One driver, perhaps held at an older version. Displayed as `pocl` or `pocl@1.1`.
#[derive(Clone, Debug)]
pub(crate) struct Configuration {
    driver: Installation,
    cap: Option<&'static str>,
}

/// The version that the calling case's driver is held at, `1.1` or `1.2`, if it is held.
pub fn version_cap() -> Option<String> {
    env::var(CAP).ok().filter(|cap| !cap.is_empty())
}

impl Configuration {
    /// Sorted by cap, so that neighbouring trials run on different drivers.
    fn of(drivers: Vec<Installation>) -> Vec<Self> {
        let mut all = Vec::new();
        for driver in drivers {
            let caps = driver.caps().iter().copied().map(Some).chain([None]);
            all.extend(caps.map(|cap| Self {
                driver: driver.clone(),
                cap,
            }));
        }
        all.sort_by_key(|configuration| configuration.cap);
        all
    }

    /// The configurations that the environment asks for.
    pub(crate) fn selected() -> Vec<Self> {
        let wanted = env::var("DYNCL_TEST_DRIVERS").unwrap_or_default();
        if wanted.is_empty() {
            return Self::of(
                Installation::known()
                    .into_iter()
                    .filter(Installation::is_default)
                    .collect(),
            );
        }
        let mut all = Self::of(Installation::known());
        for pattern in wanted.split(',') {
            assert!(
                all.iter().any(|known| known.matches(pattern)),
                "DYNCL_TEST_DRIVERS: `{pattern}` is none of {:?}",
                all.iter().map(Self::to_string).collect::<Vec<_>>()
            );
        }
        all.retain(|known| wanted.split(',').any(|pattern| known.matches(pattern)));
        all
    }

    pub(crate) fn runs(&self, case: &Case) -> bool {
        self.cap.is_none_or(|cap| case.caps.contains(&cap))
    }

    fn matches(&self, pattern: &str) -> bool {
        pattern == self.to_string() || pattern.strip_suffix("@*") == Some(&self.driver.name)
    }

    /// A command that runs this executable in this configuration, keeping its files in `scratch`.
    pub(crate) fn command(&self, scratch: &Path) -> io::Result<Command> {
        let mut command = this_executable()?;
        for variable in [
            "DYNCL_DEVICE",
            "DYNCL_DISABLE",
            "DYNCL_MAX_VERSION",
            crate::record::VARIABLE,
        ] {
            command.env_remove(variable);
        }
        if !self.driver.is_system() {
            command
                .env_remove("OPENCL_LIBRARY")
                .env_remove("OCL_ICD_FILENAMES");
        }
        // Real drivers leak by design, and NVIDIA's maps memory into the sanitizer's shadow gap.
        let sanitizer = env::var("ASAN_OPTIONS").unwrap_or_default();
        command
            .env(
                "ASAN_OPTIONS",
                format!("detect_leaks=0:protect_shadow_gap=0:{sanitizer}"),
            )
            // glibc then overwrites all that is freed, so a driver's use of it shows.
            .envs(POISONS.load(Relaxed).then_some(("MALLOC_PERTURB_", "165")))
            .env("GLIBC_TUNABLES", "glibc.malloc.tcache_count=0")
            .env(CAP, self.cap.unwrap_or_default())
            .envs(self.cap.map(|cap| ("DYNCL_MAX_VERSION", cap)))
            .envs(self.driver.expose(&scratch.join(self.to_string()))?);
        Ok(command)
    }
}

impl fmt::Display for Configuration {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.driver.name)?;
        self.cap.map_or(Ok(()), |cap| write!(f, "@{cap}"))
    }
}

static POISONS: AtomicBool = AtomicBool::new(true);

/// Has the workers leave freed memory as it is. Call it before `main`, where the cases build many programs: with
/// a large free block in the heap, overwriting it again and again makes each of PoCL's builds take seconds.
pub fn keep_freed_memory() {
    POISONS.store(false, Relaxed);
}
