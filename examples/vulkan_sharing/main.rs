//! Filters Vulkan's frames with an OpenCL kernel, in place on the GPU, and compares the time with a
//! round trip through host memory. Two semaphores order the APIs.
//!
//! Usage: `vulkan_sharing [WIDTH HEIGHT]`, by default 3840 by 2160. It needs a GPU whose OpenCL driver
//! imports opaque descriptors, such as NVIDIA's on Linux.

use std::process::ExitCode;

#[cfg(unix)]
mod filter;
#[cfg(unix)]
mod vulkan;

/// Why the example did not run to its end.
#[cfg_attr(not(unix), allow(dead_code))]
enum Stop {
    Unsupported(String),
    Failed(String),
}

impl<E: std::error::Error> From<E> for Stop {
    fn from(error: E) -> Self {
        Self::Failed(error.to_string())
    }
}

fn main() -> ExitCode {
    let sides: Result<Vec<u16>, _> = std::env::args().skip(1).map(|side| side.parse()).collect();
    let size = match sides.as_deref() {
        Ok([]) => [3840, 2160],
        Ok(&[width @ 1..=8192, height @ 1..=8192]) => [width, height].map(usize::from),
        _ => {
            eprintln!("usage: vulkan_sharing [WIDTH HEIGHT], each from 1 to 8192");
            return ExitCode::from(2);
        }
    };
    #[cfg(unix)]
    let outcome = filter::run(size);
    #[cfg(not(unix))]
    let outcome = Err::<String, _>(Stop::Unsupported(format!(
        "frames of {size:?} would be exported as file descriptors"
    )));
    match outcome {
        Ok(device) => println!("vulkan_sharing: ok on {device}"),
        Err(Stop::Unsupported(reason)) => {
            println!(
                "vulkan_sharing: unsupported ({})",
                reason.replace('\n', " ")
            );
        }
        Err(Stop::Failed(reason)) => {
            eprintln!("vulkan_sharing: {reason}");
            return ExitCode::FAILURE;
        }
    }
    ExitCode::SUCCESS
}
