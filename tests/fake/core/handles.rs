//! Who owns a handle, and when two are the same.

use dyncl::raw::{
    CL_CONTEXT_INTEROP_USER_SYNC, CL_CONTEXT_PLATFORM, CL_DRIVER_VERSION, CL_OUT_OF_HOST_MEMORY,
};
use dyncl::{Context, ErrorKind, Kernel, SvmVec};
use fake_driver::{Answer, Kind, Script};

use crate::{add_kernel, named, open};

#[test]
fn a_kernels_reference_is_taken_over_only_on_success() {
    let (fake, queue) = open(Script::default());
    let kernel = add_kernel(&queue);
    let core = queue.context().platform().library().as_raw().core();
    // SAFETY: the kernel is alive, its new reference is handed over once, and nothing launches it.
    let twin = unsafe {
        core.clRetainKernel.unwrap()(kernel.as_raw());
        fake.fail_next("clGetKernelInfo", CL_OUT_OF_HOST_MEMORY);
        Kernel::from_raw(kernel.program(), kernel.as_raw()).unwrap_err();
        assert_eq!(kernel.reference_count().unwrap(), 2);
        Kernel::from_raw(kernel.program(), kernel.as_raw()).unwrap()
    };
    assert_eq!(twin.reference_count().unwrap(), 2);
    drop((twin, kernel, queue));
    fake.assert_clean();
}

#[test]
fn a_contexts_own_properties_follow_its_platform() {
    let (_fake, queue) = open(Script::default());
    let platform = queue.context().platform().as_raw().addr().cast_signed();
    // SAFETY: each value is what its key asks for.
    let with = |pair| unsafe { Context::with_properties(queue.context().devices(), &[pair]) };
    let context = with((CL_CONTEXT_INTEROP_USER_SYNC, 1)).unwrap();
    assert_eq!(
        context.properties().unwrap(),
        [
            CL_CONTEXT_PLATFORM,
            platform,
            CL_CONTEXT_INTEROP_USER_SYNC,
            1,
            0
        ]
    );
    for pair in [(CL_CONTEXT_PLATFORM, platform), (0, 0)] {
        assert_eq!(with(pair).unwrap_err().kind(), ErrorKind::InvalidInput);
    }
}

#[test]
fn a_library_equals_only_itself() {
    let [(_one, first), (_other, second)] = [(); 2].map(|()| open(Script::default()));
    let library = first.context().platform().library();
    assert_eq!(library, first.device().platform().library());
    assert_ne!(library, second.device().platform().library());
}

#[test]
fn sub_buffers_that_are_kept_for_a_drivers_sake_stay_few_and_end_with_their_buffer() {
    // NVIDIA's must stay while a newer one that overlaps them does.
    for (name, len, expected) in [
        ("NVIDIA CUDA", 128, 10..50),
        ("NVIDIA CUDA", 129, 1000..1003),
        ("Portable Computing Language", 129, 2..3),
    ] {
        let (fake, queue) = open(named(name).answer(CL_DRIVER_VERSION, Answer::text("7.1")));
        let mut whole = queue.zeros::<u8>(1 << 17).unwrap();
        let mut window = whole.sub_buffer(..len).unwrap();
        let mut most = 0;
        for start in (0..1000).map(|step| step * 128) {
            queue.fill(&mut window, 1).unwrap();
            window = whole.sub_buffer(start..start + len).unwrap();
            most = most.max(fake.live(Kind::Memory));
        }
        assert!(expected.contains(&most), "{name}: {most}");
        drop((whole, window, queue));
        fake.assert_clean();
    }
}

#[test]
fn nvidia_is_not_asked_to_migrate() {
    for (name, expected) in [("NVIDIA CUDA", 0), ("Another", 2)] {
        let (fake, queue) = open(named(name));
        let mut whole = queue.zeros::<u8>(256).unwrap();
        let mut shared = SvmVec::<u8>::zeros(&queue, 4).unwrap();
        queue.migrate_to_host(&mut whole).unwrap();
        queue
            .enqueue()
            .migrate(&mut whole.sub_buffer(..128).unwrap())
            .unwrap()
            .wait()
            .unwrap();
        queue.migrate(&mut shared).unwrap();
        queue.migrate_to_host(&mut shared).unwrap();
        let functions = ["clEnqueueMigrateMemObjects", "clEnqueueSVMMigrateMem"];
        assert_eq!(
            functions.map(|function| fake.calls(function)),
            [expected; 2],
            "{name}"
        );
    }
}
