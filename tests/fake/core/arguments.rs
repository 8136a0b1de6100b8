//! Kernels and arguments that a driver refuses, or describes loosely.

use dyncl::raw::{CL_INVALID_ARG_SIZE, CL_INVALID_KERNEL_NAME, CL_OUT_OF_RESOURCES};
use dyncl::{KernelArgs, Program, Queue};
use fake_driver::Script;

use crate::{SOURCE, open};

fn launch<K>(queue: &Queue, program: &Program, args: impl KernelArgs<K>) -> Result<(), String> {
    // SAFETY: the fake driver runs no kernels.
    let launched = unsafe { queue.launch(&mut program.kernel("k").unwrap(), 1, args) };
    launched.map_err(|error| error.to_string())
}

#[test]
fn a_kernel_that_cannot_be_made_is_not_called_missing() {
    let (fake, queue) = open(Script::default());
    let program = Program::build(queue.context(), SOURCE).unwrap();
    fake.fail_always("clCreateKernel", CL_INVALID_KERNEL_NAME);
    let [present, absent] =
        ["add", "sub"].map(|name| program.kernel(name).unwrap_err().to_string());
    assert!(
        present.starts_with("kernel \"add\": clCreateKernel failed"),
        "{present}"
    );
    assert!(absent.starts_with("the program has no kernel"), "{absent}");
}

#[test]
fn a_refused_size_names_both_types() {
    let (fake, queue) = open(Script::default());
    let builder = Program::builder(queue.context()).check_types(false);
    let program = builder.source("kernel void k(u64 n) {}").build().unwrap();
    fake.fail_next("clSetKernelArg", CL_INVALID_ARG_SIZE);
    assert_eq!(
        launch(&queue, &program, (7_i32,)).unwrap_err(),
        "kernel `k`, argument 0 (`n`): expected `u64`, got `i32` of 4 bytes: \
         clSetKernelArg failed with CL_INVALID_ARG_SIZE (-51)"
    );
}

#[test]
fn constant_arguments_are_added_up_when_a_launch_is_refused() {
    let (fake, queue) = open(Script::default());
    let source = "kernel void k(constant uchar *a, global uchar *b, constant uchar *c) {}";
    let program = Program::build(queue.context(), source).unwrap();
    let limit = queue.device().max_constant_buffer_size().unwrap() as usize;
    let table = queue.zeros::<u8>(limit).unwrap();
    launch(&queue, &program, (&table, &table, &table)).unwrap();
    fake.fail_always("clEnqueueNDRangeKernel", CL_OUT_OF_RESOURCES);
    let message = launch(&queue, &program, (&table, &table, &table)).unwrap_err();
    let facts = format!(
        "{} bytes of `constant` arguments is over the device's {limit}",
        2 * limit
    );
    assert!(message.contains(&facts), "{message}");
    let message = launch(
        &queue,
        &program,
        (&table, &table, None::<&dyncl::Buffer<u8>>),
    )
    .unwrap_err();
    assert!(!message.contains("is over"), "{message}");
}

#[test]
fn signs_are_checked_only_for_source() {
    let (_, queue) = open(Script::default().with(|s| s.compiler.always_has_arg_info = true));
    let (context, code) = (queue.context(), "kernel void k(int n) {}");
    let source = Program::builder(context).source(code);
    // SAFETY: the fake driver takes source for SPIR-V.
    let spirv = unsafe { Program::builder(context).il(code.as_bytes()) };
    for (builder, has_signs) in [(source, true), (spirv, false)] {
        let linked = Program::link(context, &[&builder.clone().compile().unwrap()]);
        #[allow(unused_mut)]
        let mut programs = vec![linked, builder.clone().build()];
        #[cfg(feature = "cache")]
        {
            let folder = tempfile::tempdir().unwrap();
            let builder = builder.cache(&dyncl::ProgramCache::new(folder.path()));
            programs.extend([builder.clone().build(), builder.build()]);
        }
        for program in programs.into_iter().map(Result::unwrap) {
            assert_eq!(launch(&queue, &program, (1_u32,)).is_err(), has_signs);
            assert!(launch(&queue, &program, (1_u64,)).is_err());
        }
    }
}

#[cfg(feature = "verify")]
#[test]
fn a_driver_that_gives_no_measurements_passes_nothing() {
    dyncl::kernels! {
        struct Declared {
            fn k(n: u32);
        }
    }
    let (fake, queue) = open(Script::default());
    let program = Program::build(queue.context(), "kernel void k(count n) {}").unwrap();
    // The fake driver runs no kernels.
    let error = program.verify::<Declared>().unwrap_err();
    assert_eq!(error.kind(), dyncl::ErrorKind::BadAnswer, "{error}");
    fake.change(|script| script.compiler.fails = true);
    let error = program.verify::<Declared>().unwrap_err();
    assert_eq!(error.kind(), dyncl::ErrorKind::Build, "{error}");
    drop((program, queue));
    fake.assert_clean();
}
