//! Sharing with other APIs on scripted drivers: who has the memory, refusals, and descriptors.
#![cfg(target_os = "linux")]

mod external;
mod gl;
mod handover;
#[path = "../../real/sharing/opengl.rs"]
#[allow(dead_code, reason = "the fake driver shares no data")]
mod opengl;

use std::fmt::Debug;
use std::os::fd::{AsRawFd, OwnedFd};

use dyncl::sharing::ExternalMemory;
use dyncl::{Buffer, Context, Error, ErrorKind, Queue, Selector};
use fake_driver::{Device, Fake, Script};

fn sharing_gpu(name: &str) -> Device {
    let extensions = [
        "cl_khr_external_memory",
        "cl_khr_external_memory_opaque_fd",
        "cl_khr_external_memory_dma_buf",
        "cl_khr_semaphore",
        "cl_khr_external_semaphore_opaque_fd",
        "cl_khr_gl_sharing",
    ];
    extensions
        .into_iter()
        .fold(Device::gpu(name), Device::extension)
}

fn sharing() -> Script {
    Script::devices([sharing_gpu("Sharer")])
}

/// A queue of a context that has all devices.
fn open(script: Script) -> (Fake, Queue) {
    let fake = Fake::new(script);
    let devices = Selector::new()
        .library(&fake_driver::library!(&fake).unwrap())
        .devices();
    let context = Context::with_devices(&devices.unwrap()).unwrap();
    (fake, Queue::builder(&context).build().unwrap())
}

/// A descriptor, and a way to ask whether it has been closed.
fn descriptor() -> (OwnedFd, impl Fn() -> bool) {
    let (file, path) = tempfile::NamedTempFile::new().unwrap().into_parts();
    let link = format!("/proc/self/fd/{}", file.as_raw_fd());
    let target = std::fs::read_link(&link).unwrap();
    (file.into(), move || {
        let _keeps_the_name_taken = &path;
        !std::fs::read_link(&link).is_ok_and(|now| now == target)
    })
}

fn imported(queue: &Queue, len: usize) -> Buffer<u32> {
    let memory = ExternalMemory::opaque_fd(descriptor().0, 4 * len as u64);
    // SAFETY: the fake driver gives fresh memory for any descriptor.
    unsafe { Buffer::import(queue.context(), memory, len) }.unwrap()
}

#[track_caller]
fn assert_refused<T: Debug>(result: Result<T, Error>, kind: ErrorKind, words: &str) {
    let error = result.unwrap_err();
    assert!(
        error.kind() == kind && error.to_string().contains(words),
        "{error:?}"
    );
}
