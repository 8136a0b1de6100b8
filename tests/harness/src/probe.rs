//! Finds out which devices are visible. It uses nothing of dyncl, so that a fault there fails the
//! cases instead of making every driver look absent.

use crate::process::{child_timeout, run_within};
use crate::{Failure, missing};
use std::error::Error;
use std::ffi::{CStr, c_void};
use std::process::{Command, ExitCode};
use std::ptr::null_mut;

pub(crate) const FLAG: &str = "--probe";
const DEVICE: &str = "@@device ";

const LOADER: &str = if cfg!(windows) {
    "OpenCL.dll"
} else if cfg!(target_os = "macos") {
    "/System/Library/Frameworks/OpenCL.framework/OpenCL"
} else {
    "libOpenCL.so.1"
};
const DEVICE_TYPE_ALL: u64 = 0xFFFF_FFFF;
const PLATFORM_NAME: u32 = 0x0902;
const DEVICE_NAME: u32 = 0x102B;
const DRIVER_VERSION: u32 = 0x102D;

type Handle = *mut c_void;
type GetPlatforms = unsafe extern "system" fn(u32, *mut Handle, *mut u32) -> i32;
type GetDevices = unsafe extern "system" fn(Handle, u64, u32, *mut Handle, *mut u32) -> i32;
type GetInfo = unsafe extern "system" fn(Handle, u32, usize, *mut u8, *mut usize) -> i32;

#[derive(Clone)]
pub(crate) struct Found {
    pub name: String,
    /// The platform's name, a tab, and the driver's version.
    pub identity: String,
}

/// The first device of each platform that `command`, a run of this executable, can see.
pub(crate) fn devices(mut command: Command) -> Result<Vec<Found>, Failure> {
    let finished = run_within(command.arg(FLAG), child_timeout())?;
    let lines = finished.stdout.lines();
    let found: Vec<_> = lines
        .filter_map(|line| line.strip_prefix(DEVICE)?.split_once('\t'))
        .map(|(name, identity)| Found {
            name: name.into(),
            identity: identity.into(),
        })
        .collect();
    if found.is_empty() {
        return Err(missing(
            format!("no device ({}) {}", finished.ending(), finished.stderr).trim(),
        ));
    }
    Ok(found)
}

pub(crate) fn main() -> ExitCode {
    match print_devices() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("{LOADER}: {error}");
            ExitCode::FAILURE
        }
    }
}

fn print_devices() -> Result<(), Box<dyn Error>> {
    // SAFETY: these are the functions' signatures, and each is told the size of its output.
    unsafe {
        let loader = Box::leak(Box::new(libloading::Library::new(LOADER)?));
        let get_platforms = loader.get::<GetPlatforms>("clGetPlatformIDs")?;
        let get_devices = loader.get::<GetDevices>("clGetDeviceIDs")?;
        let text = |function: &str, object, query| -> Result<String, Box<dyn Error>> {
            let mut text = [0; 1024];
            loader.get::<GetInfo>(function)?(
                object,
                query,
                text.len(),
                text.as_mut_ptr(),
                null_mut(),
            );
            Ok(CStr::from_bytes_until_nul(&text)?.to_string_lossy().into())
        };
        let (mut platforms, mut count) = ([null_mut(); 16], 0);
        get_platforms(16, platforms.as_mut_ptr(), &mut count);
        for &platform in platforms.iter().take(count as usize) {
            let mut device = null_mut();
            if get_devices(platform, DEVICE_TYPE_ALL, 1, &mut device, null_mut()) == 0 {
                println!(
                    "{DEVICE}{}\t{}\t{}",
                    text("clGetDeviceInfo", device, DEVICE_NAME)?,
                    text("clGetPlatformInfo", platform, PLATFORM_NAME)?,
                    text("clGetDeviceInfo", device, DRIVER_VERSION)?,
                );
            }
        }
    }
    Ok(())
}
