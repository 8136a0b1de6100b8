//! Shared memory is OpenCL's only between an acquire and a release.

use std::mem;

use dyncl::ErrorKind::{InvalidInput, Mapped, OutOfMemory};
use dyncl::raw::CL_OUT_OF_RESOURCES;
use dyncl::sharing::{Semaphore, SharedObject};
use dyncl::{Buffer, Program, Queue};
use fake_driver::Script;

use crate::{assert_refused, descriptor, imported, open, sharing, sharing_gpu};

const ACQUIRE: &str = "clEnqueueAcquireExternalMemObjectsKHR";
const RELEASE: &str = "clEnqueueReleaseExternalMemObjectsKHR";

#[test]
fn every_use_outside_the_bracket_is_refused() {
    let (fake, queue) = open(sharing());
    {
        let program = Program::build(queue.context(), "kernel void k(global uint *x) {}").unwrap();
        let (mut kernel, mut own) = (program.kernel("k").unwrap(), queue.zeros(64).unwrap());
        let mut buffer = imported(&queue, 64);
        let mut uses = |buffer: &mut Buffer<u32>| {
            [
                queue.fill(&mut *buffer, 1),
                queue.download(&*buffer).map(drop),
                queue.copy(&*buffer, &mut own),
                queue.map(&*buffer).map(drop),
                queue.migrate(buffer),
                // SAFETY: the kernel does nothing.
                unsafe { queue.launch(&mut kernel, 1, (&mut *buffer,)) },
                // The queue is now the fast one, which a release must undo.
                queue.fill(&mut *buffer, 2),
            ]
        };
        for _ in 0..2 {
            for refused in uses(&mut buffer) {
                assert_refused(refused, InvalidInput, "call `Queue::acquire` first");
            }
            queue.acquire(&mut [&mut buffer]).unwrap();
            uses(&mut buffer).into_iter().for_each(Result::unwrap);
            queue.release(&mut [&mut buffer]).unwrap();
        }
    }
    drop(queue);
    fake.assert_clean();
}

#[test]
fn a_refused_handover_changes_no_object() {
    let (fake, queue) = open(sharing());
    let (mut first, mut second) = (imported(&queue, 4), imported(&queue, 4));
    let mut own = queue.zeros::<u8>(4).unwrap();
    // SAFETY: the fake driver has an OpenGL buffer of every name.
    let mut of_gl =
        unsafe { Buffer::<u8>::from_shared(queue.context(), SharedObject::GlBuffer(4)) }.unwrap();
    queue.acquire(&mut []).unwrap();
    queue.acquire(&mut [&mut second]).unwrap();
    assert_refused(
        queue.acquire(&mut [&mut first, &mut second]),
        InvalidInput,
        "acquired already",
    );
    assert_refused(
        queue.release(&mut [&mut second, &mut first]),
        InvalidInput,
        "is not acquired",
    );
    assert_refused(
        queue.acquire(&mut [&mut first, &mut own]),
        InvalidInput,
        "object 1 is shared with no",
    );
    assert_refused(
        queue.acquire(&mut [&mut first, &mut of_gl]),
        InvalidInput,
        "different APIs",
    );
    assert_refused(
        open(sharing()).1.acquire(&mut [&mut first]),
        InvalidInput,
        "another context",
    );
    assert_eq!((fake.calls(ACQUIRE), fake.calls(RELEASE)), (1, 0));

    fake.fail_next(ACQUIRE, CL_OUT_OF_RESOURCES);
    assert_refused(queue.acquire(&mut [&mut first]), OutOfMemory, ACQUIRE);
    queue.acquire(&mut [&mut first]).unwrap();
    fake.fail_next(RELEASE, CL_OUT_OF_RESOURCES);
    assert_refused(queue.release(&mut [&mut first]), OutOfMemory, RELEASE);
    queue.release(&mut [&mut first, &mut second]).unwrap();
    assert_eq!(fake.violations(), [""; 0]);
}

#[test]
fn a_view_shares_the_state_of_its_buffer_and_a_forgotten_map_prevents_the_release() {
    let (fake, queue) = open(sharing());
    let mut buffer = imported(&queue, 64);
    let mut view = buffer.sub_buffer(..8).unwrap();
    assert_refused(queue.fill(&mut view, 1), InvalidInput, "is not acquired");
    queue.acquire(&mut [&mut view, &mut buffer]).unwrap();
    mem::forget(queue.map(&view).unwrap());
    assert_refused(
        queue.release(&mut [&mut buffer]),
        Mapped,
        "drop the map guard",
    );
    assert_eq!(fake.violations(), [""; 0]);
}

#[test]
fn a_signal_follows_the_work_of_every_queue() {
    for out_of_order in [false, true] {
        let (fake, other) = open(sharing());
        let queue = Queue::builder(other.context())
            .out_of_order(out_of_order)
            .build()
            .unwrap();
        // SAFETY: the fake driver gives a semaphore for any descriptor, which holds nothing up.
        let semaphore = unsafe { Semaphore::import_opaque_fd(&queue, descriptor().0) }.unwrap();
        let mut buffer = imported(&queue, 4);
        // SAFETY: it is completed below.
        let gate = unsafe { dyncl::UserEvent::new(queue.context()) }.unwrap();
        queue.wait_semaphore(&semaphore).unwrap();
        queue.acquire(&mut [&mut buffer]).unwrap();
        other.enqueue().after([&gate]).fill(&mut buffer, 1).unwrap();
        queue.release(&mut [&mut buffer]).unwrap();
        queue.signal_semaphore(&semaphore).unwrap();
        assert_eq!(fake.log().last().unwrap().function, "clFlush");

        // On an out-of-order queue, only a barrier would hold this up.
        let later = queue
            .enqueue()
            .fill(&mut queue.zeros::<u8>(4).unwrap(), 1)
            .unwrap();
        queue.flush().unwrap();
        assert!(!later.status().unwrap().has_ended());
        gate.complete().unwrap();
        later.wait().unwrap();
    }
}

#[test]
fn a_semaphore_serves_one_device_of_one_context() {
    let (fake, queue) = open(Script::devices([sharing_gpu("A"), sharing_gpu("B")]));
    let (fd, is_closed) = descriptor();
    // SAFETY: the fake driver gives a semaphore for any descriptor.
    let semaphore = unsafe { Semaphore::import_opaque_fd(&queue, fd) }.unwrap();
    assert!(is_closed());
    let second = Queue::builder(queue.context())
        .device(&queue.context().devices()[1])
        .build();
    assert_refused(
        second.unwrap().wait_semaphore(&semaphore),
        InvalidInput,
        "another device",
    );
    assert_refused(
        open(sharing()).1.signal_semaphore(&semaphore),
        InvalidInput,
        "another context",
    );
    drop((semaphore, queue));
    fake.assert_clean();
}
