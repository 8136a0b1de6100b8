//! Runs the probe in varied environments, and keeps what drivers write in a folder that goes away.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;
use std::{env, fs, io, panic, thread};

use dyncl::probe::{Probe, Report, Verdict};
use tempfile::TempDir;

/// Where drivers keep compiled kernels and temporary files.
const FOLDER_VARIABLES: [&str; 10] = [
    "XDG_CACHE_HOME",
    "TMPDIR",
    "TMP",
    "POCL_CACHE_DIR",
    "MESA_SHADER_CACHE_DIR",
    "CUDA_CACHE_PATH",
    "AMD_COMGR_CACHE_DIR",
    "NEO_CACHE_DIR",
    "cl_cache_dir",
    "CLVK_CACHE_DIR",
];

/// A `DYNCL_DEVICE` past the probe's limits, so that devices are listed but none is tried.
const NO_DEVICE: &str = "9999:9999";

/// How many probes [`each`] runs at once.
const BATCH: usize = 8;

pub struct Prober {
    executable: PathBuf,
    scratch: TempDir,
    timeout: Duration,
}

impl Prober {
    pub fn new(timeout: Duration) -> io::Result<Self> {
        let scratch = TempDir::with_prefix("dyncl-doctor-").map_err(|error| {
            io::Error::other(format!(
                "no temporary folder: {error}; set TMPDIR to a writable one"
            ))
        })?;
        Ok(Self {
            executable: env::current_exe()?,
            scratch,
            timeout,
        })
    }

    /// What an app would find.
    pub fn whole(&self) -> dyncl::Result<Report> {
        self.run(|_| {})
    }

    /// Lists the devices that there would be without a variable.
    pub fn list_without(&self, variable: &str) -> dyncl::Result<Report> {
        self.run(|child| {
            child.env_remove(variable).env("DYNCL_DEVICE", NO_DEVICE);
        })
    }

    /// Opens a library in place of the loader, which shows why the dynamic linker refuses it.
    pub fn list_directly(&self, library: &str) -> dyncl::Result<Report> {
        self.run(|child| {
            child
                .env("OPENCL_LIBRARY", library)
                .env("DYNCL_DEVICE", NO_DEVICE);
        })
    }

    /// As [`Prober::list_directly`], in a process that has loaded `first`.
    pub fn list_after(&self, first: &str, library: &str) -> dyncl::Result<Report> {
        self.run(|child| {
            child
                .env("LD_PRELOAD", first)
                .env("OPENCL_LIBRARY", library)
                .env("DYNCL_DEVICE", NO_DEVICE);
        })
    }

    /// Whether the library is a loader that can be told which drivers to load.
    pub fn library_obeys_vendors(&self) -> bool {
        let report = TempDir::new_in(&self.scratch).ok().and_then(|empty| {
            let adjust = |child: &mut Command| {
                only_vendors(child, empty.path()).env("DYNCL_DEVICE", NO_DEVICE);
            };
            self.run(adjust).ok()
        });
        report.is_some_and(|report| is_empty(&report))
    }

    /// Tries all devices of one driver, through the loader.
    pub fn alone(&self, library: &str) -> Option<Report> {
        // A folder is the one form of OCL_ICD_VENDORS that both loaders understand.
        let vendors = TempDir::new_in(&self.scratch).ok()?;
        fs::write(vendors.path().join("alone.icd"), format!("{library}\n")).ok()?;
        let adjust = |child: &mut Command| {
            only_vendors(child, vendors.path()).env_remove("DYNCL_DEVICE");
        };
        self.run(adjust).ok()
    }

    fn run(&self, adjust: impl FnOnce(&mut Command)) -> dyncl::Result<Report> {
        let mut child = Command::new(&self.executable);
        child.envs(FOLDER_VARIABLES.map(|name| (name, self.scratch.path())));
        adjust(&mut child);
        Probe::new().helper(child).timeout(self.timeout).run()
    }
}

/// Whether the library answered that it has no platform.
pub fn is_empty(report: &Report) -> bool {
    report.verdict == Verdict::Works && report.platforms.is_empty()
}

fn only_vendors<'a>(child: &'a mut Command, folder: &Path) -> &'a mut Command {
    // The loader that ships with CUDA puts no separator between this and a file's name.
    child
        .env("OCL_ICD_VENDORS", folder.join(""))
        .env_remove("OCL_ICD_FILENAMES")
}

/// Runs two jobs side by side, so that their time-outs do not add up.
pub fn both<A, B: Send>(first: impl FnOnce() -> A, second: impl FnOnce() -> B + Send) -> (A, B) {
    thread::scope(|scope| {
        let second = scope.spawn(second);
        (first(), result_of(second))
    })
}

/// Runs a job for each item, several side by side.
pub fn each<T: Sync, R: Send>(items: &[T], job: impl Fn(&T) -> R + Sync) -> Vec<R> {
    let batch = |items: &[T]| {
        thread::scope(|scope| {
            let threads: Vec<_> = items.iter().map(|item| scope.spawn(|| job(item))).collect();
            threads.into_iter().map(result_of).collect::<Vec<_>>()
        })
    };
    items.chunks(BATCH).flat_map(batch).collect()
}

fn result_of<T>(thread: thread::ScopedJoinHandle<'_, T>) -> T {
    thread
        .join()
        .unwrap_or_else(|cause| panic::resume_unwind(cause))
}
