//! Arguments that do not suit their kernel or the device, and others that only seem not to.

use dyncl::ErrorKind::{InvalidInput, OutOfMemory};
use dyncl::vector::Float3;
use dyncl::{Feature, Local, NdRange, Program, Queue, Version};
use test_harness::{Outcome, cases, skip};

use crate::fixture::{add_and_blend, queue_with, refusal};
use crate::program::to_spirv;

cases![
    a_local_array_over_the_limit_is_refused @ 1.1,
    three_numbers_are_no_vector_of_three,
    a_refused_size_names_both_types @ 1.1,
    local_memory_counts_in_total @ 1.1,
    too_much_constant_memory_runs_or_is_explained,
    spirv_takes_unsigned_and_untyped_arguments,
    a_buffer_of_another_context_names_the_cure @ 1.1,
    a_range_takes_u32 @ 1.1,
];

fn three_numbers_are_no_vector_of_three() -> Outcome {
    let queue = Queue::auto()?;
    if queue.device().version() < Version::V1_2 {
        return skip("parameter info needs OpenCL 1.2");
    }
    let source = "
        kernel void vectors(float3 a, global float3 *b, local float3 *c) { b[1] = a; }
        kernel void numbers(global float *x) { vstore3((float3)(7), 1, x); }";
    let program = Program::build(queue.context(), source)?;
    let (mut vectors, mut numbers) = (program.kernel("vectors")?, program.kernel("numbers")?);
    let (mut packed, mut padded) = (queue.zeros::<[f32; 3]>(2)?, queue.zeros::<[f32; 4]>(2)?);
    let (value, room) = (Float3::splat(1.0), Local::<Float3>::new(1));
    // SAFETY: one work-item writes the second element, in the launches that reach the driver.
    unsafe {
        for refused in [
            queue.launch(&mut vectors, 1, ([1.0_f32; 3], &mut padded, room)),
            queue.launch(&mut vectors, 1, (value, &mut packed, room)),
            queue.launch(
                &mut vectors,
                1,
                (value, &mut padded, Local::<[f32; 3]>::new(1)),
            ),
        ] {
            let message = refusal(InvalidInput, refused);
            assert!(message.ends_with("so use `Float3`"), "{message}");
        }
        queue.launch(&mut vectors, 1, (value, &mut padded, room))?;
        queue.launch(&mut numbers, 1, (&mut packed,))?;
    }
    assert_eq!(queue.download(&padded)?[1][..3], [1.0; 3]);
    assert_eq!(queue.download(&packed)?, [[0.0; 3], [7.0; 3]]);
    Ok(())
}

fn a_refused_size_names_both_types() -> Outcome {
    test_harness::allow_diagnostics();
    let queue = Queue::auto()?;
    let source = "typedef ulong u64; kernel void k(u64 n) {}";
    let unchecked = Program::builder(queue.context()).check_types(false);
    let mut kernel = unchecked.source(source).build()?.kernel("k")?;
    // SAFETY: the kernel does nothing.
    let Err(error) = (unsafe { queue.launch(&mut kernel, 1, (7_i32,)) }) else {
        return skip("the driver does not check the size");
    };
    let message = error.to_string();
    assert!(message.contains("got `i32` of 4 bytes"), "{message}");
    let names_parameter = message.contains("expected `u64`") || message.contains("`ulong`");
    assert_eq!(names_parameter, kernel.parameters().is_some(), "{message}");
    Ok(())
}

fn local_memory_counts_in_total() -> Outcome {
    let queue = Queue::auto()?;
    let limit = queue.device().local_mem_size()? as usize;
    let source = "kernel void two(local uchar *a, local uchar *b, global uint *x) {
            volatile local uchar own[OWN];
            own[*x] = a[0] = b[0] = 1;
            barrier(CLK_LOCAL_MEM_FENCE);
            *x = own[*x] + a[0] + b[0];
        }";
    let build = |own: usize| {
        let builder = Program::builder(queue.context()).define("OWN", own);
        builder.source(source).build()?.kernel("two")
    };
    let (quarter, mut x) = (limit / 4, queue.zeros::<u32>(1)?);
    let mut launch = |kernel: &mut _, a, b| {
        let args = (Local::<u8>::new(a), Local::<u8>::new(b), &mut x);
        // SAFETY: one work-item touches the first few bytes of each.
        unsafe { queue.launch(kernel, NdRange::new([1]).local([1]), args) }
    };
    let mut kernel = build(quarter)?;
    let own = kernel.work_group_info(queue.device())?.local_mem_size()?;
    for _ in 0..2 {
        let message = refusal(InvalidInput, launch(&mut kernel, 3 * quarter, 3 * quarter));
        let facts = format!(
            "over the device's {limit}; {} are for its arguments",
            6 * quarter
        );
        assert!(message.contains(&facts), "{message}");
        // The larger one changes places, and the two never count together.
        launch(&mut kernel, 2 * quarter, 16)?;
        launch(&mut kernel, 16, 2 * quarter)?;
    }
    // PoCL 6 does not tell the size of variables.
    if own > 0 {
        refusal(InvalidInput, launch(&mut kernel, 2 * quarter, 2 * quarter));
    }
    assert_eq!(queue.download(&x)?, [3]);
    Ok(())
}

fn too_much_constant_memory_runs_or_is_explained() -> Outcome {
    test_harness::allow_diagnostics();
    let queue = Queue::auto()?;
    let limit = queue.device().max_constant_buffer_size()? as usize;
    if limit > 64 << 20 || queue.device().version() < Version::V1_2 {
        return skip("the limit is out of reach, or the parameters are unknown");
    }
    let source = "kernel void k(constant uchar *table, global uchar *x) { *x = *table; }";
    let mut kernel = Program::build(queue.context(), source)?.kernel("k")?;
    let (table, mut x) = (queue.filled(2 * limit, 7_u8)?, queue.zeros::<u8>(1)?);
    // SAFETY: one work-item touches one element of each.
    match unsafe { queue.launch(&mut kernel, 1, (&table, &mut x)) } {
        Ok(()) => assert_eq!(queue.download(&x)?, [7]),
        refused => {
            let message = refusal(OutOfMemory, refused);
            let facts = format!(
                "{} bytes of `constant` arguments is over the device's {limit}",
                2 * limit
            );
            assert!(message.contains(&facts), "{message}");
        }
    }
    Ok(())
}

fn spirv_takes_unsigned_and_untyped_arguments() -> Outcome {
    let queue = queue_with(Feature::Il)?;
    let module = to_spirv(
        "kernel void k(uint n, global const uchar *bytes, global void *out) {
            *(global uint *)out = n + *bytes;
        }",
    )?;
    let new = || Program::builder(queue.context()).vendor_flag("-cl-kernel-arg-info");
    // SAFETY: the module is fresh from the translator.
    let builder = unsafe { new().il(&module) };
    let built = builder.clone().build()?;
    let linked = Program::link(queue.context(), &[&builder.clone().compile()?])?;
    // SAFETY: they are what this device has just given.
    let mut programs = vec![unsafe { new().binaries(built.binaries()?) }.build()?];
    programs.extend([built, linked]);
    #[cfg(feature = "cache")]
    {
        let folder = tempfile::tempdir()?;
        let builder = builder.cache(&dyncl::ProgramCache::new(folder.path()));
        programs.extend([builder.clone().build()?, builder.build()?]);
        assert!(programs[4].is_from_cache());
    }
    for program in programs {
        let (bytes, mut out) = (queue.upload(&[200_u8])?, queue.zeros::<u32>(1)?);
        let mut kernel = program.kernel("k")?;
        // SAFETY: one work-item touches one element of each.
        unsafe { queue.launch(&mut kernel, 1, (1_u32, &bytes, &mut out))? };
        assert_eq!(queue.download(&out)?, [201]);
        if kernel
            .parameters()
            .is_some_and(|all| all[0].type_name.ends_with("int"))
        {
            // SAFETY: it does not reach the driver.
            refusal(InvalidInput, unsafe {
                queue.launch(&mut kernel, 1, (1.0_f32, &bytes, &mut out))
            });
        }
    }
    Ok(())
}

fn a_buffer_of_another_context_names_the_cure() -> Outcome {
    let (queue, mut foreign) = (Queue::auto()?, Queue::auto()?.zeros::<u32>(1)?);
    let (mut add, _) = add_and_blend(&queue)?;
    // SAFETY: it does not reach the driver.
    let message = refusal(InvalidInput, unsafe {
        queue.launch(&mut add, 1, (1_u32, &mut foreign))
    });
    assert!(
        message.contains("`Queue::builder(queue.context())`"),
        "{message}"
    );
    Ok(())
}

fn a_range_takes_u32() -> Outcome {
    let queue = Queue::auto()?;
    let ((mut add, _), mut x) = (add_and_blend(&queue)?, queue.zeros::<u32>(3)?);
    let width = 2_u32;
    // SAFETY: each work-item has an element to itself.
    unsafe {
        queue.launch(&mut add, (width,), (1_u32, &mut x))?;
        queue.launch(&mut add, (width + 1, 1), (10_u32, &mut x))?;
        queue.launch(&mut add, (width - 1, 1, 1), (100_u32, &mut x))?;
    }
    assert_eq!(queue.download(&x)?, [111, 11, 10]);
    Ok(())
}

fn a_local_array_over_the_limit_is_refused() -> Outcome {
    const SOURCE: &str = "kernel void big(global uint *x) {
        volatile local uchar own[SIZE];
        own[*x] = 1;
        barrier(CLK_LOCAL_MEM_FENCE);
        *x = own[*x];
    }";
    test_harness::allow_diagnostics();
    let queue = Queue::auto()?;
    let limit = queue.device().local_mem_size()?;
    let builder = Program::builder(queue.context()).define("SIZE", limit + limit / 2);
    // Some compilers refuse the array themselves.
    let Ok(mut kernel) = builder
        .source(SOURCE)
        .build()
        .and_then(|program| program.kernel("big"))
    else {
        return Ok(());
    };
    if kernel.work_group_info(queue.device())?.local_mem_size()? == 0 {
        return test_harness::skip("the driver does not report the size of variables");
    }
    // SAFETY: the one work-item touches the first byte and the one element.
    let launched = unsafe { queue.launch(&mut kernel, 1, (&mut queue.zeros::<u32>(1)?,)) };
    let message = refusal(InvalidInput, launched);
    assert!(
        message.contains(&format!("over the device's {limit}")),
        "{message}"
    );
    Ok(())
}
