//! Sharing objects with code that uses the C API.

use std::ffi::{c_int, c_void};
use std::ptr;
use std::sync::atomic::Ordering::Relaxed;

use dyncl::grain::Fine;
use dyncl::raw::{self, cl_command_queue, cl_event, cl_mem};
use dyncl::{
    Buffer, Context, ErrorKind, Event, Feature, Kernel, Library, Platform, Program, Queue,
    SvmAtomics, SvmBox, SvmVec,
};
use test_harness::{Implementation, Outcome, cases, driver, missing, skip};

use crate::buffer::sub_buffer_step;
use crate::fixture::{add_and_blend, queue_with, refusal};

cases![
    objects_survive_a_round_trip_through_raw_handles @ 1.1,
    a_library_by_name_shares_platforms_and_answers_raw_queries,
    an_adopted_sub_buffer_is_checked_and_can_be_divided @ 1.1,
    adopted_coarse_memory_is_launched_on_and_grows,
    adopted_fine_memory_and_atomics_keep_their_values,
    clblast_multiplies_our_buffers,
];

fn a_library_by_name_shares_platforms_and_answers_raw_queries() -> Outcome {
    let usual = Queue::auto()?.context().platform();
    let path = usual.library().path().ok_or("the library has no path")?;
    // SAFETY: it is the same file, so the platform is its own too, and the query gives text.
    let (library, platform, name) = unsafe {
        let library = Library::open(path)?;
        let platform = Platform::from_raw(&library, usual.as_raw())?;
        (
            library,
            platform,
            platform.raw_query(raw::CL_PLATFORM_NAME)?,
        )
    };
    assert!(library != usual.library() && library.platforms()?.contains(&platform));
    assert!(name.starts_with(usual.name()?.as_bytes()) && name.ends_with(&[0]));
    Ok(())
}

fn an_adopted_sub_buffer_is_checked_and_can_be_divided() -> Outcome {
    let queue = Queue::auto()?;
    let (context, step) = (queue.context(), sub_buffer_step(&queue)?);
    let numbers = Vec::from_iter(0..3 * step as u32);
    let view = queue.upload(&numbers)?.sub_buffer(step..)?;
    // SAFETY: the handle is retained and idle, and the original is dropped before its twin is used.
    let mut twin = unsafe {
        assert_eq!(raw::clRetainMemObject(view.as_raw()), raw::CL_SUCCESS);
        let too_long = Buffer::<u32>::from_raw(context, view.as_raw(), 2 * step + 1);
        refusal(ErrorKind::InvalidInput, too_long);
        Buffer::<u32>::from_raw(context, view.as_raw(), 2 * step)?
    };
    drop(view);
    let last = twin.sub_buffer(step..)?;
    assert_eq!(queue.download(&last)?, numbers[2 * step..]);
    Ok(())
}

/// Shared virtual memory that holds `values`, made as C code would.
fn foreign_svm(queue: &Queue, flags: raw::cl_svm_mem_flags, values: &[u32]) -> *mut c_void {
    let (flags, size) = (raw::CL_MEM_READ_WRITE | flags, size_of_val(values));
    // SAFETY: the allocation is checked, and is as long as the source of the blocking copy.
    unsafe {
        let memory = raw::clSVMAlloc(queue.context().as_raw(), flags, size, 0);
        assert!(!memory.is_null());
        let copied = raw::clEnqueueSVMMemcpy(
            queue.as_raw(),
            raw::CL_TRUE,
            memory,
            values.as_ptr().cast(),
            size,
            0,
            ptr::null(),
            ptr::null_mut(),
        );
        assert_eq!(copied, raw::CL_SUCCESS);
        memory
    }
}

fn adopted_coarse_memory_is_launched_on_and_grows() -> Outcome {
    let queue = queue_with(Feature::SvmCoarse)?;
    let (context, (mut add, _)) = (queue.context(), add_and_blend(&queue)?);
    // SAFETY: each allocation is fresh, and holds that many elements.
    let (mut vec, boxed) = unsafe {
        (
            SvmVec::<u32>::from_raw(context, foreign_svm(&queue, 0, &[1, 2]), 2)?,
            SvmBox::<u32>::from_raw(context, foreign_svm(&queue, 0, &[7]))?,
        )
    };
    // SAFETY: one work-item for each element.
    unsafe { queue.launch(&mut add, 2, (10_u32, &mut vec))? };
    vec.push(&queue, boxed.read(&queue)?)?;
    assert_eq!(vec.to_vec(&queue)?, [11, 12, 7]);
    Ok(())
}

fn adopted_fine_memory_and_atomics_keep_their_values() -> Outcome {
    let queue = queue_with(Feature::SvmAtomics)?;
    let (context, fine) = (queue.context(), raw::CL_MEM_SVM_FINE_GRAIN_BUFFER);
    let atomic = fine | raw::CL_MEM_SVM_ATOMICS;
    // SAFETY: each allocation is fresh, has the flags, and holds that many elements.
    let (vec, atomics) = unsafe {
        (
            SvmVec::<u32, Fine>::from_raw(context, foreign_svm(&queue, fine, &[1, 2]), 2)?,
            SvmAtomics::<u32>::from_raw(context, foreign_svm(&queue, atomic, &[3, 4]), 2)?,
        )
    };
    assert_eq!(vec.as_slice()?, [1, 2]);
    assert_eq!((atomics.len(), atomics[1].load(Relaxed)), (2, 4));
    Ok(())
}

fn objects_survive_a_round_trip_through_raw_handles() -> Outcome {
    let queue = Queue::auto()?;
    let (add, _) = add_and_blend(&queue)?;
    let buffer = queue.filled(16, 1_u32)?;
    let event = queue.enqueue().marker()?;
    event.wait()?;
    // SAFETY: each handle is retained before it is handed over, and the originals, which are
    // idle, are dropped before their twins are used.
    let (queue, mut add, mut buffer, event) = unsafe {
        let retained = [
            raw::clRetainContext(queue.context().as_raw()),
            raw::clRetainCommandQueue(queue.as_raw()),
            raw::clRetainProgram(add.program().as_raw()),
            raw::clRetainKernel(add.as_raw()),
            raw::clRetainMemObject(buffer.as_raw()),
            raw::clRetainEvent(event.as_raw()),
        ];
        assert_eq!(retained, [raw::CL_SUCCESS; 6]);
        let context = Context::from_raw(queue.context().devices(), queue.context().as_raw())?;
        let program = Program::from_raw(&context, add.program().as_raw())?;
        let twins = (
            Queue::from_raw(&context, queue.as_raw())?,
            Kernel::from_raw(&program, add.as_raw())?,
            Buffer::<u32>::from_raw(&context, buffer.as_raw(), 16)?,
            Event::from_raw(&context, event.as_raw())?,
        );
        assert!(Event::from_raw(&context, ptr::null_mut()).is_err());
        drop((queue, add, buffer, event));
        twins
    };
    // SAFETY: one work-item for each element.
    unsafe {
        queue
            .enqueue()
            .after([event])
            .launch(&mut add, 16, (2_u32, &mut buffer))?
    };
    assert_eq!(queue.download(&buffer)?, [3; 16]);
    Ok(())
}

/// A matrix as CLBlast takes it: the buffer, an offset and the distance between rows.
type Sgemm = unsafe extern "C" fn(
    c_int,
    c_int,
    c_int,
    usize,
    usize,
    usize,
    f32,
    cl_mem,
    usize,
    usize,
    cl_mem,
    usize,
    usize,
    f32,
    cl_mem,
    usize,
    usize,
    *mut cl_command_queue,
    *mut cl_event,
) -> c_int;

fn clblast_multiplies_our_buffers() -> Outcome {
    const ROW_MAJOR: c_int = 101;
    const AS_IS: c_int = 111;
    if !driver().is(Implementation::Pocl) {
        return skip("CLBlast's kernels take long to build, so only PoCL runs them");
    }
    let queue = Queue::auto()?;
    // SAFETY: CLBlast may be loaded, and is never unloaded, as it keeps OpenCL objects.
    let library =
        unsafe { libloading::Library::new("libclblast.so.1") }.map_err(|_| missing("CLBlast"))?;
    // SAFETY: this is the function's type in clblast_c.h.
    let sgemm = *unsafe { Box::leak(Box::new(library)).get::<Sgemm>(b"CLBlastSgemm")? };

    let a = queue.upload(&[1.0_f32, 2.0, 3.0, 4.0, 5.0, 6.0])?;
    let b = queue.upload(&[7.0_f32, 8.0, 9.0, 10.0, 11.0, 12.0])?;
    let c = queue.filled(4, 1000.0_f32)?;
    let mut event = ptr::null_mut();
    // SAFETY: the matrices are 2×3, 3×2 and 2×2, and only this in-order queue uses them. CLBlast
    // hands over its event.
    let event = unsafe {
        let (a, b, c) = (a.as_raw(), b.as_raw(), c.as_raw());
        let status = sgemm(
            ROW_MAJOR,
            AS_IS,
            AS_IS,
            2,
            2,
            3,
            1.0,
            a,
            0,
            3,
            b,
            0,
            2,
            1.0,
            c,
            0,
            2,
            &mut queue.as_raw(),
            &mut event,
        );
        assert_eq!(status, 0);
        Event::from_raw(queue.context(), event)?
    };
    queue.flush()?;
    event.wait()?;
    assert_eq!(queue.download(&c)?, [1058.0, 1064.0, 1139.0, 1154.0]);
    Ok(())
}
