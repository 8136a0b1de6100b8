//! Plays a video host in raw calls, and lends its queue and its frames to the plug-in in `plugin.rs`,
//! which uses only the safe layer. Neither waits for the other until the last frame.

mod plugin;

use std::process::ExitCode;
use std::ptr::{null, null_mut};
use std::time::{Duration, Instant};

use dyncl::raw::*;
use dyncl::{Device, Selector};

const FRAMES: usize = 51;
const BYTES: usize = 64 * 36;

fn check(code: cl_int) -> Result<(), String> {
    match code {
        CL_SUCCESS => Ok(()),
        _ => Err(format!(
            "the host got {}",
            error_name(code).unwrap_or("an unknown error")
        )),
    }
}

/// Calls a function that returns an object.
fn make<T>(call: impl FnOnce(*mut cl_int) -> T) -> Result<T, String> {
    let mut code = CL_SUCCESS;
    let object = call(&mut code);
    check(code).map(|()| object)
}

/// Filters `frames` in place, and gives the median time of a call of the plug-in.
fn host(device: &Device, frames: &mut [[u8; BYTES]]) -> Result<Duration, String> {
    let (device, mut times) = (device.as_raw(), Vec::new());
    // SAFETY: each object is alive until its release, and the queue is finished on every way out, while
    // `frames` is still borrowed.
    unsafe {
        let context = make(|code| clCreateContext(null(), 1, &device, None, null_mut(), code))?;
        let queue = make(|code| clCreateCommandQueue(context, device, 0, code))?;
        let buffer = |flags| make(|code| clCreateBuffer(context, flags, BYTES, null_mut(), code));
        let (input, output) = (buffer(CL_MEM_READ_ONLY)?, buffer(CL_MEM_READ_WRITE)?);
        let mut plugin = plugin::plugin_new(queue).ok_or("the plug-in did not start")?;

        let filtered = frames.iter_mut().try_for_each(|frame| {
            let (bytes, no_list, no_event) = (frame.as_mut_ptr().cast(), null(), null_mut());
            check(clEnqueueWriteBuffer(
                queue, input, CL_FALSE, 0, BYTES, bytes, 0, no_list, no_event,
            ))?;
            let start = Instant::now();
            if !plugin::plugin_render(&mut plugin, queue, input, output) {
                return Err("the plug-in failed".into());
            }
            times.push(start.elapsed());
            check(clEnqueueReadBuffer(
                queue,
                output,
                CL_FALSE,
                0,
                BYTES,
                bytes.cast(),
                0,
                no_list,
                no_event,
            ))
        });
        check(clFinish(queue)).and(filtered)?;

        plugin::plugin_free(Some(plugin));
        check(clReleaseMemObject(input))?;
        check(clReleaseMemObject(output))?;
        check(clReleaseCommandQueue(queue))?;
        check(clReleaseContext(context))?;
    }
    times.sort();
    Ok(times[times.len() / 2])
}

fn main() -> ExitCode {
    let device = match Selector::from_env().and_then(|selector| selector.devices()) {
        Ok(mut devices) => devices.swap_remove(0),
        Err(reason) => {
            println!(
                "plugin_host: unsupported ({})",
                reason.to_string().replace('\n', " ")
            );
            return ExitCode::SUCCESS;
        }
    };
    let frame = |number| std::array::from_fn(|index| (index * 7 + number) as u8);
    let mut frames: Vec<[u8; BYTES]> = (0..FRAMES).map(frame).collect();
    let expected = (0..FRAMES).map(|number| frame(number).map(|level| level.saturating_add(40)));
    match host(&device, &mut frames) {
        Ok(time) if expected.eq(frames) => {
            println!("three borrows and a launch take {time:.1?}, the median of {FRAMES} frames");
            println!("plugin_host: ok on {device}");
            return ExitCode::SUCCESS;
        }
        Ok(_) => eprintln!("plugin_host: wrong result on {device}"),
        Err(reason) => eprintln!("plugin_host: {reason}"),
    }
    ExitCode::FAILURE
}
