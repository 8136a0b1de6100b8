//! Small programs that run in a child process, since the search happens once in each.

use std::ffi::CStr;
use std::ptr::{null, null_mut};
use std::sync::Barrier;
use std::{env, panic, process, thread};

use dyncl::raw::*;

pub const FLAG: &str = "--child";

/// Runs the program that the arguments name, if they name one.
pub fn serve() -> bool {
    let arguments: Vec<_> = env::args().skip(1).collect();
    let arguments: Vec<_> = arguments.iter().map(String::as_str).collect();
    let [FLAG, program @ ..] = &arguments[..] else {
        return false;
    };
    // As under `panic = "abort"`, a panic that would be caught ends the process.
    panic::set_hook(Box::new(|panic| {
        eprintln!("{panic}");
        process::abort()
    }));
    match program {
        ["search"] => report(Loader::get().map_err(LoadError::clone)),
        // SAFETY: the tests name only their own libraries.
        ["open", name] => report(unsafe { Loader::open(name) }),
        // SAFETY: `geteuid` has no preconditions.
        #[cfg(unix)]
        ["user"] => println!("{}", unsafe { libc::geteuid() }),
        ["calls"] => calls(),
        ["race"] => race(),
        ["platform"] => platform_name(),
        ["extensions"] => extensions(),
        _ => panic!("unknown program {program:?}"),
    }
    true
}

fn report(result: Result<&Loader, LoadError>) {
    match result {
        Ok(loader) => println!("loaded {}", loader.path().unwrap().display()),
        Err(error) => {
            let names: Vec<_> = error.attempts().iter().map(Attempt::name).collect();
            println!("disabled {}, tried {names:?}\n{error}", error.is_disabled());
        }
    }
}

/// One free function for each way of reporting failure.
fn calls() {
    let (mut count, mut status) = (7, 7);
    // SAFETY: no library of these tests has any of these commands but the first.
    unsafe {
        let listed = clGetPlatformIDs(0, null_mut(), &mut count);
        let context = clCreateContext(null(), 0, null(), None, null_mut(), &mut status);
        assert!(context.is_null());
        assert!(clCreateUserEvent(context, null_mut()).is_null());
        assert!(clSVMAlloc(context, 0, 1, 0).is_null());
        clSVMFree(context, null_mut());
        println!("{listed} {count}, {status} {}", clFinish(null_mut()));
    }
}

fn first_platform() -> cl_platform_id {
    let mut platform = null_mut();
    // SAFETY: there is room for one platform.
    let status = unsafe { clGetPlatformIDs(1, &mut platform, null_mut()) };
    assert_eq!(status, CL_SUCCESS);
    platform
}

/// How many devices each of eight threads sees in the process's first enumeration.
fn race() {
    let start = Barrier::new(8);
    let count_devices = || {
        let mut count = 0;
        start.wait();
        // SAFETY: the platform is valid, and no entries are asked for.
        unsafe {
            clGetDeviceIDs(
                first_platform(),
                CL_DEVICE_TYPE_ALL,
                0,
                null_mut(),
                &mut count,
            )
        };
        count
    };
    let counts = thread::scope(|scope| {
        [(); 8]
            .map(|()| scope.spawn(count_devices))
            .map(|t| t.join().unwrap())
    });
    println!("{counts:?}");
}

fn platform_name() {
    let mut name = [0u8; 256];
    // SAFETY: the platform is valid, and the size is that of `name`.
    unsafe {
        clGetPlatformInfo(
            first_platform(),
            CL_PLATFORM_NAME,
            name.len(),
            name.as_mut_ptr().cast(),
            null_mut(),
        )
    };
    println!(
        "{}",
        CStr::from_bytes_until_nul(&name).unwrap().to_string_lossy()
    );
}

fn extensions() {
    let (loader, platform) = (Loader::get().unwrap(), first_platform());
    // SAFETY: the platform is the loader's.
    unsafe {
        println!(
            "{:?}",
            ext::pocl_content_size::Table::load(loader, platform)
        );
        println!(
            "{:?}",
            ext::khr_gl_sharing::Table::load(loader, platform)
                .map(|t| t.clCreateFromGLBuffer.is_some())
        );
    }
}
