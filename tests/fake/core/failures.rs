//! What the host may touch after a driver has gone wrong.

use std::ffi::{CStr, c_void};
use std::sync::OnceLock;
use std::{mem, ptr};

use dyncl::raw::*;
use dyncl::{ErrorKind, Library, Selector};
use fake_driver::{Fake, Script};

use crate::{hold_commands, open, sibling};

#[test]
fn a_map_finishes_the_queues_of_its_memory_only_after_a_failure() {
    for fails in [false, true] {
        let (fake, first) = open(Script::default());
        let [second, third] = [(); 2].map(|()| sibling(&first));
        let mut buffer = first.zeros::<u32>(4).unwrap();
        if fails {
            fake.fail_next_command("clEnqueueFillBuffer", CL_OUT_OF_RESOURCES);
        }
        second.fill(&mut buffer, 0).unwrap();
        drop(second);
        fake.reset_calls();
        assert_eq!(*third.map(&buffer).unwrap(), [0; 4]);
        assert_eq!(fake.calls("clFinish"), if fails { 2 } else { 0 });
        drop((first, third, buffer));
        fake.assert_clean();
    }
}

#[test]
fn a_map_without_an_event_is_undone() {
    static MAP: OnceLock<clEnqueueMapBuffer_fn> = OnceLock::new();
    unsafe extern "system" fn map_without_event(
        queue: cl_command_queue,
        buffer: cl_mem,
        blocks: cl_bool,
        flags: cl_map_flags,
        offset: usize,
        size: usize,
        count: cl_uint,
        wait: *const cl_event,
        _event: *mut cl_event,
        status: *mut cl_int,
    ) -> *mut c_void {
        let (map, event) = (MAP.wait(), ptr::null_mut());
        // SAFETY: the arguments are the caller's, and the event is optional.
        unsafe {
            map(
                queue, buffer, blocks, flags, offset, size, count, wait, event, status,
            )
        }
    }

    let fake = Fake::default();
    let resolve = fake.resolver();
    // SAFETY: each function is the fake driver's of that name, or passes the call on to it.
    let library = unsafe {
        Library::from_resolver(|name: &CStr| {
            if name != c"clEnqueueMapBuffer" {
                return resolve(name);
            }
            MAP.get_or_init(|| mem::transmute::<*mut c_void, clEnqueueMapBuffer_fn>(resolve(name)));
            map_without_event as *mut c_void
        })
    };
    let queue = Selector::new().library(&library.unwrap()).queue().unwrap();
    let mut buffer = queue.zeros::<u32>(4).unwrap();
    let error = queue.map_mut(&mut buffer).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::BadAnswer);
    assert_eq!(buffer.memory().map_count().unwrap(), 0);
    queue.fill(&mut buffer, 1).unwrap();
    assert_eq!(queue.download(&buffer).unwrap(), [1; 4]);
    assert_eq!(fake.violations(), [""; 0]);
}

#[test]
fn a_flush_that_reports_a_failed_command_frees_no_transfers_memory() {
    let (fake, queue) = open(Script::default());
    let buffer = queue.zeros::<u32>(4).unwrap();
    hold_commands(&fake);
    let pending = queue.enqueue().read(&buffer, vec![0; 4]).unwrap();
    fake.fail_next("clFlush", CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
    let memory = pending.wait().unwrap_err().into_value();
    fake.release_commands();
    assert_eq!(memory, None);
}
