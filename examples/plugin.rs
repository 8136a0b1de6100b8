//! A plug-in that brightens a host's frames, on the host's queue and in the host's buffers.
//!
//! It builds as a `cdylib` for a host in any language, and `plugin_host` includes it as a module.

use std::ffi::c_void;

use dyncl::access::{ReadOnly, WriteOnly};
use dyncl::{Buffer, Kernel, Program, Queue};

const SOURCE: &str = "
    kernel void grade(global const uchar *curve, global const uchar *input, global uchar *output) {
        size_t i = get_global_id(0);
        output[i] = curve[input[i]];
    }";

/// What stays from frame to frame.
#[derive(Debug)]
pub struct Plugin {
    kernel: Kernel,
    curve: Buffer<u8>,
}

impl Plugin {
    fn new(queue: &Queue) -> dyncl::Result<Self> {
        let curve = Vec::from_iter((0..=255_u8).map(|level| level.saturating_add(40)));
        Ok(Self {
            kernel: Program::build(queue.context(), SOURCE)?.kernel("grade")?,
            curve: queue.upload(&curve)?,
        })
    }
}

/// Makes an instance for the context of `queue`, or gives NULL.
///
/// # Safety
///
/// `queue` is a live `cl_command_queue`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn plugin_new(queue: *mut c_void) -> Option<Box<Plugin>> {
    // SAFETY: the host's promise.
    let queue = unsafe { Queue::borrow_raw(queue) };
    report(queue.and_then(|queue| Plugin::new(&queue))).map(Box::new)
}

/// Enqueues the filter behind the host's work, and returns without waiting. Tells whether it could.
///
/// # Safety
///
/// `input` and `output` are two live buffers that do not overlap. The host's work on them is on `queue`,
/// and writes all of `input`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn plugin_render(
    plugin: &mut Plugin,
    queue: *mut c_void,
    input: *mut c_void,
    output: *mut c_void,
) -> bool {
    let mut render = || {
        // SAFETY: the host's promise.
        let queue = unsafe { Queue::borrow_raw(queue)? };
        // SAFETY: the host's promise.
        let (input, mut output) = unsafe {
            (
                Buffer::<u8, ReadOnly>::borrow_raw(&queue, input)?,
                Buffer::<u8, WriteOnly>::borrow_raw(&queue, output)?,
            )
        };
        let len = input.len().min(output.len());
        // SAFETY: work-item i touches element i of each frame, and the curve has an entry for any byte.
        unsafe {
            queue.launch(
                &mut plugin.kernel,
                len,
                (&plugin.curve, &input, &mut output),
            )
        }
    };
    report(render()).is_some()
}

/// Ends an instance.
#[unsafe(no_mangle)]
pub extern "C" fn plugin_free(_plugin: Option<Box<Plugin>>) {}

fn report<T>(result: dyncl::Result<T>) -> Option<T> {
    result
        .inspect_err(|error| eprintln!("plugin: {error}"))
        .ok()
}
