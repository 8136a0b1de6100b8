//! Verifying programs that were made in each way.

use dyncl::ErrorKind::Unsupported;
use dyncl::{
    Buffer, BuildFlag, CompiledProgram, Feature, KernelType, Pipe, Program, Queue, SvmAtomics,
    SvmPtr, SvmVec, Version,
};
use test_harness::{Outcome, cases, skip};

use super::{builder, mismatches};
use crate::fixture::{queue_with, refusal};

cases![
    definitions_headers_and_options_count,
    each_part_of_a_link_has_its_own_types,
    pipes_atomics_and_stored_pointers_are_verified,
    #[cfg(feature = "tensor")]
    a_tensor_is_verified_by_its_form,
    what_cannot_be_checked_does_not_pass,
    opencl_1_1_is_unsupported @ 1.1,
    #[cfg(feature = "cache")]
    a_cached_program_is_verified,
];

const SCALE: &str = "kernel void scale(real by, global real *x) { *x *= by; }";

dyncl::kernels! {
    struct Scale<T: KernelType> {
        fn scale(by: T, x: &mut Buffer<T>);
    }
}

fn definitions_headers_and_options_count() -> Outcome {
    let folder = tempfile::tempdir()?;
    std::fs::write(folder.path().join("disk.h"), "typedef NUMBER real;\n")?;
    let program = builder()?
        .include_dir(&folder)
        .header("given.h", "#define NUMBER CHOSEN")
        .vendor_flag("-DCHOSEN=short")
        .flag(BuildFlag::MadEnable)
        .source("#include \"given.h\"\n#include \"disk.h\"")
        .source(SCALE)
        .build()?;
    program.verify::<Scale<i16>>()?;
    assert!(mismatches::<Scale<u16>>(&program)[0].ends_with("`real` is `short`"));
    Ok(())
}

dyncl::kernels! {
    struct Both<A: KernelType, B: KernelType> {
        fn first(x: &mut Buffer<A>);
        fn second(x: &mut Buffer<B>);
    }
}

fn each_part_of_a_link_has_its_own_types() -> Outcome {
    let builder = builder()?;
    let context = builder.clone().source("").build()?.context().clone();
    let compile = |source| builder.clone().source(source).compile();
    let first =
        "typedef uint real; uint one(void); kernel void first(global real *x) { *x = one(); }";
    let second = "typedef float real; kernel void second(global real *x) { *x = 1; }";
    let library = CompiledProgram::library(&context, &[&compile("uint one(void) { return 1; }")?])?;
    let program = Program::link(&context, &[&library, &compile(first)?, &compile(second)?])?;
    if program.kernel("first")?.parameters().is_none() {
        refusal(Unsupported, program.verify::<Both<u32, f32>>());
        return skip("the driver loses the parameters in a link");
    }
    program.verify::<Both<u32, f32>>()?;
    let lines = mismatches::<Both<f32, f32>>(&program);
    assert!(
        lines.len() == 1 && lines[0].contains("`real` is `uint`"),
        "{lines:?}"
    );
    Ok(())
}

dyncl::kernel_struct! {
    struct Node { next: u64, count: u32, flag: u8, _after_flag: [u8; 3] }
}

dyncl::kernels! {
    struct Later<T: KernelType> {
        fn later(to: &mut Pipe<T>, total: &SvmAtomics<u32>, all: &SvmVec<SvmPtr<Node>>, n: &SvmVec<Node>);
    }
}

fn pipes_atomics_and_stored_pointers_are_verified() -> Outcome {
    if queue_with(Feature::Pipes)?.device().address_bits()? != 64 {
        return skip("the device's pointers are not 64 bits wide");
    }
    let source = "
        typedef float real;
        typedef struct Node { global struct Node *next; atomic_uint count; bool flag; } Node;
        kernel void later(write_only pipe real to, global atomic_uint *total,
                          global Node *const global *all, global const Node *n) {}";
    let program = builder()?.language(Version::V2_0).source(source).build()?;
    program.verify::<Later<f32>>()?;
    let lines = mismatches::<Later<i32>>(&program);
    assert!(
        lines.len() == 1 && lines[0].contains("got `Pipe<i32>`"),
        "{lines:?}"
    );
    Ok(())
}

#[cfg(feature = "tensor")]
fn a_tensor_is_verified_by_its_form() -> Outcome {
    dyncl::kernels! {
        struct Mask<T: dyncl::TensorElement> {
            fn mask(keep: &dyncl::Tensor<bool>, x: &mut dyncl::Tensor<T>);
        }
    }
    let source = "typedef uchar flag; typedef size_t index;
        kernel void mask(global const flag *keep, global index *x) {}";
    let program = builder()?.source(source).build()?;
    program.verify::<Mask<usize>>()?;
    assert_eq!(mismatches::<Mask<f32>>(&program).len(), 1);
    Ok(())
}

fn what_cannot_be_checked_does_not_pass() -> Outcome {
    let builder = builder()?;
    let source = "typedef struct hidden real; kernel void scale(int by, global real *x) {}";
    let program = builder.clone().source(source).build()?;
    let message = refusal(Unsupported, program.verify::<Scale<i32>>());
    assert!(
        message.contains("(`x`): cannot verify `real*`"),
        "{message}"
    );
    // SAFETY: they are what this device has just given.
    let program = unsafe { builder.binaries(program.binaries()?) }.build()?;
    let message = refusal(Unsupported, program.verify::<Scale<i32>>());
    assert!(message.contains("from source"), "{message}");
    Ok(())
}

fn opencl_1_1_is_unsupported() -> Outcome {
    let queue = Queue::auto()?;
    if queue.device().version() >= Version::V1_2 {
        return skip("the device has OpenCL 1.2");
    }
    let builder = Program::builder(queue.context()).define("real", "float");
    let message = refusal(
        Unsupported,
        builder.source(SCALE).build()?.verify::<Scale<f32>>(),
    );
    assert!(message.contains("OpenCL 1.2"), "{message}");
    Ok(())
}

#[cfg(feature = "cache")]
fn a_cached_program_is_verified() -> Outcome {
    let folder = tempfile::tempdir()?;
    let builder = builder()?.cache(&dyncl::ProgramCache::new(folder.path()));
    let builder = builder.source("typedef float real;").source(SCALE);
    // Right declarations take one more build.
    builder.clone().build()?.verify::<Scale<f32>>()?;
    assert_eq!(folder.path().read_dir()?.count(), 2);
    let builder = builder.source("// Another.");
    for is_hit in [false, true] {
        let program = builder.clone().build()?;
        assert_eq!(program.is_from_cache(), is_hit);
        program.verify::<Scale<f32>>()?;
        assert_eq!(mismatches::<Scale<i32>>(&program).len(), 2);
    }
    Ok(())
}
