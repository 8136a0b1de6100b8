//! What is refused before the driver sees it.

use std::fmt::Debug;
use std::ptr;

use dyncl::grain::{Coarse, Fine};
use dyncl::raw::*;
use dyncl::{ErrorKind, Indirect, Pipe, SvmAtomics, SvmPtr, SvmVec};
use fake_driver::{Answer, Device, Fake, Script};

use crate::{cleanly, kernel_for, launch, queue_on};

#[track_caller]
fn assert_refused<T: Debug>(result: dyncl::Result<T>, kind: ErrorKind, words: &str) {
    let error = result.unwrap_err();
    assert_eq!(error.kind(), kind, "{error}");
    assert!(error.to_string().contains(words), "{error}");
}

fn device_with(change: impl FnOnce(&mut Device)) -> Script {
    Script::devices([Device::gpu("GPU").with(change)])
}

fn calls_about(fake: &Fake, word: &str) -> usize {
    let log = fake.log();
    log.iter()
        .filter(|call| call.function.contains(word))
        .count()
}

#[test]
fn a_refused_allocation_stays_the_callers_and_an_adopted_one_is_freed() {
    cleanly(Script::default(), |fake, queue| {
        let (context, kind) = (queue.context(), ErrorKind::InvalidInput);
        let allocate = context.platform().library().as_raw().core().clSVMAlloc;
        // SAFETY: only the last call takes the memory over, and it reads none of it.
        unsafe {
            let memory = allocate.unwrap()(context.as_raw(), CL_MEM_READ_WRITE, 64, 0);
            let adopt = |raw, len| SvmVec::<u32>::from_raw(context, raw, len);
            assert_refused(adopt(ptr::null_mut(), 1), kind, "NULL");
            assert_refused(adopt(memory.byte_add(1), 1), kind, "alignment of 4");
            assert_refused(adopt(memory, usize::MAX), kind, "u32");
            assert_refused(SvmVec::<()>::from_raw(context, memory, 1), kind, "no size");
            assert_eq!(fake.calls("clSVMFree"), 0);
            assert_eq!(adopt(memory, 0)?.as_raw(), memory);
        }
        assert_eq!(fake.calls("clSVMFree"), 1);
        Ok(())
    });
}

#[test]
fn a_driver_without_svm_or_pipes_gets_no_such_call() {
    let bare = device_with(|device| (device.svm, device.pipes) = (0, false));
    for script in [
        Script::version("1.2"),
        Script::default().exports_up_to(1, 2),
        bare,
    ] {
        cleanly(script, |fake, queue| {
            let (context, kind) = (queue.context(), ErrorKind::Unsupported);
            assert_refused(SvmVec::<u8>::zeros(queue, 0), kind, "shared virtual memory");
            assert_refused(SvmVec::<u8, Fine>::zeros(queue, 1), kind, "fine-grained");
            assert_refused(SvmAtomics::from_slice(context, &[1]), kind, "atomic shared");
            assert_refused(Pipe::<u8>::new(context, 1), kind, "pipe");
            assert_eq!(calls_about(fake, "SVM") + calls_about(fake, "Pipe"), 0);
            Ok(())
        });
    }
}

#[test]
fn a_lower_level_never_stands_in() {
    let coarse = CL_DEVICE_SVM_COARSE_GRAIN_BUFFER;
    for (svm, missing) in [
        (coarse, "atomic shared"),
        (coarse | CL_DEVICE_SVM_FINE_GRAIN_BUFFER, "atomic shared"),
        (coarse | CL_DEVICE_SVM_ATOMICS, "fine-grained"),
    ] {
        cleanly(device_with(|device| device.svm = svm), |fake, queue| {
            let atomics = SvmAtomics::from_slice(queue.context(), &[1]);
            assert_refused(atomics, ErrorKind::Unsupported, missing);
            assert_eq!(calls_about(fake, "SVM"), 0);
            let has_fine = svm & CL_DEVICE_SVM_FINE_GRAIN_BUFFER != 0;
            assert_eq!(SvmVec::<u8, Fine>::zeros(queue, 1).is_ok(), has_fine);
            SvmVec::<u8, Coarse>::zeros(queue, 1).map(drop)
        });
    }
}

#[test]
fn wide_atomics_need_the_extension() {
    cleanly(
        device_with(|device| device.extensions.clear()),
        |fake, queue| {
            let (context, kind) = (queue.context(), ErrorKind::Unsupported);
            assert_refused(
                SvmAtomics::from_slice(context, &[1_i64]),
                kind,
                "64-bit atomic",
            );
            assert_refused(
                SvmAtomics::from_slice(context, &[1_u64]),
                kind,
                "64-bit atomic",
            );
            assert_eq!(calls_about(fake, "SVM"), 0);
            assert_eq!(
                SvmAtomics::from_slice(context, &[1_usize]).is_ok(),
                usize::BITS == 32
            );
            SvmAtomics::from_slice(context, &[1_u32]).map(drop)
        },
    );
}

#[test]
fn pointer_sized_elements_need_the_hosts_width() {
    let other_width = Answer::Bytes((96 - usize::BITS).to_ne_bytes().into());
    cleanly(
        Script::default().answer(CL_DEVICE_ADDRESS_BITS, other_width),
        |_, queue| {
            let (context, kind) = (queue.context(), ErrorKind::Unsupported);
            assert_refused(
                SvmAtomics::from_slice(context, &[1_isize]),
                kind,
                "-bit addresses",
            );
            assert_refused(
                SvmAtomics::from_slice(context, &[1_usize]),
                kind,
                "-bit addresses",
            );
            assert_refused(
                SvmVec::<u8>::zeros(queue, 1)?.ptr(0),
                kind,
                "-bit addresses",
            );
            SvmAtomics::from_slice(context, &[1_u64]).map(drop)
        },
    );
}

#[test]
fn impossible_sizes_and_ranges_leave_the_elements() {
    cleanly(Script::default(), |_, queue| {
        let kind = ErrorKind::InvalidInput;
        assert_refused(SvmVec::<()>::zeros(queue, 0), kind, "no size");
        assert_refused(SvmVec::<u32>::zeros(queue, usize::MAX), kind, "overflow");
        let mut vec = SvmVec::<u32>::from_slice(queue, &[1, 2])?;
        let other = SvmVec::<u32, Fine>::zeros(queue, 2)?;
        assert_refused(vec.reserve(queue, usize::MAX), kind, "overflow");
        assert_refused(
            vec.resize(queue, 3 << 27, 0),
            ErrorKind::OutOfMemory,
            "clSVMAlloc",
        );
        assert_refused(vec.fill(queue, 1..3, 0), kind, "1..3");
        assert_refused(vec.copy_from(queue, &other, .., 1), kind, "1..3");
        assert_refused(vec.copy_from(queue, &other, ..=2, 0), kind, "0..3");
        assert_refused(vec.copy_from(queue, &other, .., usize::MAX), kind, "range");
        assert_refused(vec.ptr(2), kind, "index 2");
        assert_eq!(vec.to_vec(queue)?, [1, 2]);
        Ok(())
    });
}

#[test]
fn only_a_pointer_to_an_element_has_an_index() {
    cleanly(Script::default(), |_, queue| {
        let mut vec = SvmVec::<u32>::zeros(queue, 3)?;
        let last = vec.ptr(2)?;
        assert_eq!(vec.index_of(last), Some(2));
        let between: SvmPtr<u32> = bytemuck::cast(last.as_raw().addr() - 1);
        let foreign = SvmVec::<u32>::zeros(queue, 3)?.ptr(0)?;
        for stray in [SvmPtr::NULL, last.wrapping_add(1), between, foreign] {
            assert_eq!(vec.index_of(stray), None);
        }
        vec.truncate(2);
        assert_eq!(vec.index_of(last), None);
        Ok(())
    });
}

#[test]
fn memory_of_another_context_is_refused() {
    cleanly(Script::default(), |fake, queue| {
        let (other, kind, words) = (queue_on(fake), ErrorKind::InvalidInput, "another context");
        let mut kernel = kernel_for(queue);
        let mut own = SvmVec::<i32>::zeros(queue, 1)?;
        let mut foreign = SvmVec::<i32>::zeros(&other, 1)?;
        assert_refused(launch(queue, &mut kernel, (&foreign,)), kind, words);
        let args = Indirect::new((&own,)).reach(&foreign);
        assert_refused(launch(queue, &mut kernel, args), kind, words);
        assert_refused(own.copy_from(queue, &foreign, .., 0), kind, words);
        assert_refused(foreign.map(queue), kind, words);
        assert_refused(foreign.push(queue, 1), kind, words);
        assert_refused(foreign.fill(queue, .., 1), kind, words);
        assert_refused(foreign.migrate(queue), kind, words);
        Ok(())
    });
}

#[test]
fn impossible_pipes_never_reach_the_driver() {
    cleanly(Script::default(), |fake, queue| {
        let (context, kind) = (queue.context(), ErrorKind::InvalidInput);
        assert_refused(Pipe::<u8>::new(context, 0), kind, "at least one");
        assert_refused(Pipe::<()>::new(context, 1), kind, "no size");
        assert_refused(Pipe::<[u8; 1025]>::new(context, 1), kind, "1025 bytes");
        assert_refused(
            Pipe::<u8>::new(context, i32::MAX as u32),
            kind,
            "over the limit",
        );
        // SAFETY: NULL is allowed.
        let null = unsafe { Pipe::<u8>::from_raw(context, std::ptr::null_mut()) };
        assert_refused(null, kind, "NULL");
        assert_eq!(fake.calls("clCreatePipe"), 0);
        Ok(())
    });
}
