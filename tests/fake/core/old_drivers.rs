//! Old, partial and broken drivers.

use dyncl::raw::{CL_DEVICE_NOT_AVAILABLE, CL_OUT_OF_HOST_MEMORY};
use dyncl::{ErrorKind, Program, Queue};
use fake_driver::{Device, Fake, Platform, Script};

use crate::workload::{RESULT, workload};
use crate::{SOURCE, open, selector};

fn runs_the_workload(script: Script) -> Fake {
    let fake = Fake::new(script);
    assert_eq!(workload(&selector(&fake)).unwrap(), RESULT);
    fake.assert_clean();
    fake
}

#[test]
fn a_device_that_makes_no_context_gives_way_to_the_next() {
    let broken = Device::gpu("Best").with(|gpu| gpu.context_error = Some(CL_DEVICE_NOT_AVAILABLE));
    let (_fake, queue) = open(Script::devices([Device::cpu("Spare"), broken.clone()]));
    assert_eq!(queue.device().to_string(), "Spare");

    let spare = Device::cpu("Spare").with(|cpu| cpu.context_error = Some(CL_OUT_OF_HOST_MEMORY));
    let error = selector(&Fake::new(Script::devices([spare, broken])))
        .queue()
        .unwrap_err();
    assert_eq!(error.kind(), ErrorKind::NoDevice);
    for part in [
        "Best",
        "CL_DEVICE_NOT_AVAILABLE",
        "Spare",
        "CL_OUT_OF_HOST_MEMORY",
    ] {
        assert!(error.to_string().contains(part), "{error}");
    }
}

#[test]
fn a_new_platform_works_through_an_old_loader() {
    let fake = runs_the_workload(Script::version("3.0").exports_up_to(1, 2));
    assert_eq!(fake.calls("clCreateCommandQueue"), 2);
}

#[test]
fn an_old_driver_is_asked_nothing_new() {
    let old_device = Device::gpu("Old").with(|gpu| gpu.version = Some("OpenCL 1.1".into()));
    for script in [Script::version("1.1"), Script::devices([old_device])] {
        let fake = runs_the_workload(script);
        for function in [
            "clEnqueueFillBuffer",
            "clRetainDevice",
            "clGetKernelArgInfo",
        ] {
            assert_eq!(fake.calls(function), 0);
        }
    }
}

#[test]
fn each_platform_gets_its_own_queue_constructor() {
    let fake = Fake::new(Script::new(["OpenCL 1.2", "OpenCL 2.0"].map(Platform::new)));
    for device in selector(&fake).devices().unwrap() {
        Queue::for_device(&device).unwrap();
    }
    let calls =
        ["clCreateCommandQueue", "clCreateCommandQueueWithProperties"].map(|name| fake.calls(name));
    assert_eq!(calls, [1, 1]);
    fake.assert_clean();
}

#[test]
fn a_platform_of_version_1_0_makes_no_context() {
    let error = selector(&Fake::new(Script::version("1.0")))
        .queue()
        .unwrap_err();
    assert!(error.to_string().contains("1.1"), "{error}");
}

#[test]
fn spirv_and_sub_groups_work_through_their_extensions() {
    let platform = Platform::new("OpenCL 2.0")
        .extension("cl_khr_il_program")
        .extension("cl_khr_subgroups");
    let (fake, queue) = open(Script::new([platform]));
    // SAFETY: the fake driver takes source for SPIR-V.
    let program = unsafe { Program::builder(queue.context()).il(SOURCE.as_bytes()) }
        .build()
        .unwrap();
    let kernel = program.kernel("add").unwrap();
    assert!(
        kernel
            .sub_group_info(queue.device(), &[64])
            .unwrap()
            .count()
            .unwrap()
            > 0
    );
    assert_eq!(
        (fake.calls("clCreateProgramWithIL"), fake.violations()),
        (0, vec![])
    );
}

#[test]
fn a_build_that_parameter_info_breaks_succeeds_without_it() {
    let fake = runs_the_workload(
        Script::default().with(|script| script.compiler.fails_with_arg_info_flag = true),
    );
    let queue = selector(&fake).queue().unwrap();
    assert_eq!(crate::add_kernel(&queue).parameters(), None);
}

#[test]
fn a_long_log_with_inner_terminators_is_whole() {
    let log = [b"warn\0more\0".as_slice(), &[b'x'; 40_000], b"\0\0"].concat();
    let (_fake, queue) = open(Script::default().with(|script| {
        script.compiler.fails = true;
        script.compiler.log = log;
    }));
    let error = Program::build(queue.context(), SOURCE).unwrap_err();
    assert_eq!(
        error.build_logs()[0].text,
        format!("warn more {}", "x".repeat(40_000))
    );
    assert_eq!(
        (error.function(), error.code_name()),
        (Some("clBuildProgram"), Some("CL_BUILD_PROGRAM_FAILURE"))
    );
}

#[test]
fn a_failed_build_has_a_log_for_each_device() {
    let devices = ["A", "B"].map(fake_driver::Device::gpu);
    let (_fake, queue) = open(Script::devices(devices).with(|script| {
        script.compiler.fails = true;
        script.compiler.log = b"oops".into();
    }));
    let devices = queue.context().platform().devices().unwrap();
    let context = dyncl::Context::with_devices(&devices).unwrap();
    let error = Program::build(&context, SOURCE).unwrap_err();
    let logs = error.build_logs().iter();
    assert!(
        logs.map(|log| (&*log.device, &*log.text))
            .eq([("A", "oops"), ("B", "oops")])
    );
}
