//! Listing platforms and devices where there are none, from many threads, and after a fork.

use std::sync::Barrier;
use std::thread;

use dyncl::raw::*;
use dyncl::{ErrorKind, Library, Selector};
use fake_driver::{Answer, Device, Effect, Fake, Fault, Platform, Script};

use crate::{library_of, select};

#[test]
fn no_platform_is_an_empty_list_after_one_call() {
    for (success, unwritten) in [(false, false), (false, true), (true, false), (true, true)] {
        let fake = Fake::new(Script::new([]).with(|script| {
            script.empty_list_is_success = success;
            script.leaves_counts_unwritten = unwritten;
        }));
        assert!(library_of(&fake).platforms().unwrap().is_empty());
        assert_eq!(fake.total_calls(), 1);
    }
}

#[test]
fn no_library_no_driver_and_no_device_each_have_a_kind_and_a_hint() {
    // SAFETY: the resolver gives no pointer.
    let no_library = unsafe { Library::from_resolver(|_| std::ptr::null_mut()) }.unwrap_err();
    let nothing_in = |script| select(script, Selector::new()).unwrap_err();
    for (error, kind, hint) in [
        (no_library, ErrorKind::NoLibrary, "ICD loader"),
        (
            nothing_in(Script::new([])),
            ErrorKind::NoPlatform,
            "install your GPU vendor's driver",
        ),
        (
            nothing_in(Script::devices([])),
            ErrorKind::NoDevice,
            r#""Fake Platform" lists no device; check"#,
        ),
    ] {
        let message = error.to_string();
        assert_eq!(error.kind(), kind);
        assert!(
            message.contains(hint) && !message.contains('\n'),
            "{message}"
        );
    }
}

#[test]
fn an_empty_or_broken_platform_does_not_hide_a_gpu() {
    let after = |first| {
        Script::new([
            first,
            Platform::new("OpenCL 3.0").devices([Device::gpu("Good")]),
        ])
    };
    let empty = || Platform::new("OpenCL 1.1").devices([]);
    for script in [
        after(empty()).with(|script| script.leaves_counts_unwritten = true),
        after(empty().answer(CL_PLATFORM_VERSION, Answer::Refused(CL_INVALID_PLATFORM))),
        after(Platform::new("OpenCL 3.0")).fault(Fault::once(
            "clGetDeviceIDs",
            Effect::Fail(CL_OUT_OF_HOST_MEMORY),
        )),
    ] {
        assert_eq!(select(script, Selector::new()).unwrap(), ["Good"]);
    }
}

#[test]
fn whichever_query_fails_the_device_is_still_found() {
    for function in ["clGetPlatformInfo", "clGetDeviceInfo"] {
        for passed in 0..20 {
            let fault = Fault::once(function, Effect::Fail(CL_OUT_OF_HOST_MEMORY)).after(passed);
            assert_eq!(
                select(Script::default().fault(fault), Selector::new())
                    .unwrap()
                    .len(),
                1
            );
        }
    }
}

#[test]
fn eight_threads_that_enumerate_first_see_the_same_devices() {
    let fake = Fake::new(Script::devices([Device::cpu("C"), Device::gpu("G")]));
    let (selector, start) = (Selector::new().library(&library_of(&fake)), Barrier::new(8));
    let list = || {
        start.wait();
        selector.devices().unwrap()
    };
    let lists = thread::scope(|scope| {
        [(); 8]
            .map(|()| scope.spawn(list))
            .map(|thread| thread.join().unwrap())
    });
    assert!(
        lists
            .iter()
            .all(|devices| devices.len() == 2 && *devices == lists[0])
    );
}

#[test]
#[cfg(unix)]
fn the_child_of_a_fork_gets_an_error_that_names_it() -> test_harness::Outcome {
    test_harness::in_fresh_process(|| {
        let (fake, device) = crate::first_device(Script::default());
        let library = device.platform().library();
        // SAFETY: no other thread of this process is at work, and the child ends in `_exit`.
        let child = unsafe { libc::fork() };
        if child == 0 {
            fake.reset_calls();
            let errors = [
                Library::load().err(),
                library.platforms().err(),
                device.platform().devices().err(),
                device.name().err(),
                device.require(dyncl::Feature::Images).err(),
                Selector::new().library(&library).devices().err(),
            ];
            let names_fork = |error: dyncl::Error| {
                error.kind() == ErrorKind::Forked && error.to_string().contains("fork")
            };
            let refused = errors
                .into_iter()
                .all(|error| error.is_some_and(names_fork));
            // SAFETY: it has no preconditions.
            unsafe { libc::_exit(i32::from(!refused || fake.total_calls() > 0)) };
        }
        let mut status = -1;
        // SAFETY: `status` can be written.
        assert_eq!(unsafe { libc::waitpid(child, &mut status, 0) }, child);
        assert_eq!(status, 0);
        assert_eq!(library.platforms()?.len(), 1);
        Ok(())
    })
}
