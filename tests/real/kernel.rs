//! Arguments, ranges and launches.

use dyncl::ErrorKind::InvalidInput;
use dyncl::vector::{Float3, Float4, Int2, UChar16};
use dyncl::{ArgList, Buffer, Feature, Kernel, Local, NdRange, Program, Queue, Version};
use test_harness::{Failure, Outcome, cases, skip};

use crate::buffer::{BODY, Body};
use crate::fixture::{add_and_blend, assert_answered, queue_with, refusal};

cases![
    structs_and_vectors_have_one_layout_on_both_sides @ 1.1,
    sixteen_arguments_pass_as_a_tuple_or_a_list @ 1.1,
    optional_buffers_and_local_memory_arrive @ 1.1,
    ranges_offsets_and_local_sizes_reach_the_kernel @ 1.1 @ 1.2,
    changed_arguments_are_passed_again @ 1.1,
    bad_counts_and_ranges_are_refused @ 1.1 @ 1.2,
    wrong_types_are_refused_by_name,
    declared_kernels_are_verified_and_run @ 1.1,
    kernels_answer_their_queries @ 1.1 @ 1.2,
    sub_groups_are_described,
    #[cfg(feature = "half")]
    halves_pass_as_elements @ 1.1,
];

/// `Point` ends in `int`, but is not taken for one. `offset` is indexed by work-item, since llvmpipe 26
/// loads from an address that all work-items share even in a branch that none of them takes.
const SOURCE: &str = "
    typedef float real;
    typedef struct { float3 position, velocity; float mass; } Point;
    kernel void weigh(Point one, global const Point *many, int2 pair, uchar16 bytes, global real *out) {
        out[0] = sizeof(Point);
        out[1] = one.velocity.z * one.mass;
        out[2] = many[1].position.y + many[1].mass;
        out[3] = pair.y + bytes.sf;
    }
    kernel void many(char a, uchar b, short c, ushort d, int e, uint f, long g, ulong h, float i,
                     float4 j, float3 k, int l, int m, int n, constant int *o, global long *out) {
        *out = a + b + c + d + e + (long)f + g + (long)h + (long)(i + j.w + k.z) + l + m + n + *o;
    }
    kernel void mirror(global const int *offset, local int *shared, global int *x) {
        size_t i = get_local_id(0);
        shared[i] = x[get_global_id(0)] + (offset ? offset[i] : 0);
        barrier(CLK_LOCAL_MEM_FENCE);
        x[get_global_id(0)] = shared[get_local_size(0) - 1 - i];
    }
    #define AXIS(a) get_global_id(a) * 10000 + get_global_size(a) * 100 + get_local_size(a)
    #define STEPS(a) (get_global_id(a) - get_global_offset(a))
    kernel void describe(global uint *out) {
        if (STEPS(0) + STEPS(1) + STEPS(2) == 0) vstore3((uint3)(AXIS(0), AXIS(1), AXIS(2)), 0, out);
    }
    kernel void halve(global half *x) { vstore_half(vload_half(0, x) / 2, 0, x); }";

fn setup(name: &str) -> dyncl::Result<(Queue, Kernel)> {
    let queue = Queue::auto()?;
    let kernel = Program::build(queue.context(), SOURCE)?.kernel(name)?;
    Ok((queue, kernel))
}

/// From OpenCL 1.2 on, the parameters must be known.
fn checked_setup(name: &str) -> Result<(Queue, Kernel), Failure> {
    let (queue, kernel) = setup(name)?;
    if queue.device().version() < Version::V1_2 {
        skip("parameter info needs OpenCL 1.2")?;
    }
    Ok((queue, kernel))
}

fn structs_and_vectors_have_one_layout_on_both_sides() -> Outcome {
    let (queue, mut weigh) = setup("weigh")?;
    let (many, mut out) = (queue.filled(2, BODY)?, queue.zeros::<f32>(4)?);
    let args = (BODY, &many, Int2::new([1, 20]), UChar16::splat(3), &mut out);
    // SAFETY: one work-item reads two bodies and writes four numbers.
    unsafe { queue.launch(&mut weigh, 1, args)? };
    assert_eq!(
        queue.download(&out)?,
        [size_of::<Body>() as f32, 42.0, 9.0, 23.0]
    );
    assert_eq!(size_of::<Body>(), 48);
    Ok(())
}

fn sixteen_arguments_pass_as_a_tuple_or_a_list() -> Outcome {
    let (queue, mut many) = setup("many")?;
    let (last, mut out) = (queue.upload(&[15_i32])?, queue.zeros::<i64>(1)?);
    let (j, k) = (Float4::splat(10.0), Float3::splat(11.0));
    let args = (
        -1_i8, 2_u8, 3_i16, 4_u16, 5_i32, 6_u32, 7_i64, 8_u64, 9_f32, j, k, 12, 13, 14, &last,
        &mut out,
    );
    // SAFETY: one work-item reads and writes one element.
    unsafe { queue.launch(&mut many, 1, args)? };
    assert_eq!(queue.download(&out)?, [118]);

    let mut list = ArgList::new();
    list.push(1_i8)
        .push(2_u8)
        .push(3_i16)
        .push(4_u16)
        .push(5_i32)
        .push(6_u32)
        .push(7_i64)
        .push(8_u64);
    list.push(9_f32).push(j).push(k);
    for value in [100, 200, 300] {
        list.push(value);
    }
    list.push(&last).push(&mut out);
    // SAFETY: as above.
    unsafe { queue.launch(&mut many, 1, &mut list)? };
    drop(list);
    assert_eq!(queue.download(&out)?, [681]);
    Ok(())
}

fn optional_buffers_and_local_memory_arrive() -> Outcome {
    let (queue, mut mirror) = setup("mirror")?;
    let (offset, mut x) = (queue.upload(&[10, 10])?, queue.upload(&[1, 2, 3, 4])?);
    for (offset, expected) in [(Some(&offset), [12, 11, 14, 13]), (None, [11, 12, 13, 14])] {
        let args = (offset, Local::<i32>::new(2), Some(&mut x));
        // SAFETY: each work-item has an element of `x` and of the local memory.
        unsafe { queue.launch(&mut mirror, NdRange::new([4]).local([2]), args)? };
        assert_eq!(queue.download(&x)?, expected);
    }
    Ok(())
}

fn ranges_offsets_and_local_sizes_reach_the_kernel() -> Outcome {
    let (queue, mut describe) = setup("describe")?;
    let mut out = queue.zeros::<u32>(3)?;
    let flat = NdRange::new([5]).local([4]).round_up();
    let solid = NdRange::new([4, 3, 2]).local([2, 3, 1]).offset([7, 8, 9]);
    // SAFETY: only the first work-item writes, an element for each axis.
    unsafe {
        queue.launch(&mut describe, flat, (&mut out,))?;
        assert_eq!(queue.download(&out)?, [804, 101, 101]);
        queue.launch(&mut describe, solid, (&mut out,))?;
    }
    assert_eq!(queue.download(&out)?, [70402, 80303, 90201]);
    Ok(())
}

/// A new buffer often gets the handle of the one just dropped.
fn changed_arguments_are_passed_again() -> Outcome {
    let queue = Queue::auto()?;
    let (mut add, _) = add_and_blend(&queue)?;
    for n in [1_u32, 1, 2, 2, 1] {
        let mut buffer = queue.filled(16, 10_u32)?;
        for _ in 0..2 {
            // SAFETY: one work-item for each element.
            unsafe { queue.launch(&mut add, 16, (n, &mut buffer))? };
        }
        assert_eq!(queue.download(&buffer)?, [10 + 2 * n; 16]);
    }
    Ok(())
}

fn bad_counts_and_ranges_are_refused() -> Outcome {
    let (queue, mut mirror) = setup("mirror")?;
    let (none, mut x) = (None::<&Buffer<i32>>, queue.zeros::<i32>(4)?);
    let (room, range) = (Local::<i32>::new(2), NdRange::new([4, 1]));
    // SAFETY: none of these launches reaches the driver.
    unsafe {
        let message = refusal(InvalidInput, queue.launch(&mut mirror, 4, (none, room)));
        assert_eq!(message, "kernel `mirror`: expected 3 arguments, got 2");
        refusal(
            InvalidInput,
            queue.launch(
                &mut mirror,
                4,
                (none, Local::<i32>::new(usize::MAX), &mut x),
            ),
        );
        for range in [
            range.local([0, 1]).round_up(),
            range.offset([usize::MAX, 0]),
            NdRange::new([usize::MAX, 2]),
        ] {
            refusal(
                InvalidInput,
                queue.launch(&mut mirror, range, (none, room, &mut x)),
            );
        }
    }
    Ok(())
}

fn wrong_types_are_refused_by_name() -> Outcome {
    let (queue, mut mirror) = checked_setup("mirror")?;
    let (mut add, _) = add_and_blend(&queue)?;
    let (mut floats, mut ints) = (queue.zeros::<f32>(4)?, queue.zeros::<i32>(4)?);
    let (mut uints, none) = (queue.zeros::<u32>(4)?, None::<&Buffer<i32>>);
    // SAFETY: the parameters are known, so none of these launches reaches the driver.
    let results = unsafe {
        [
            queue.launch(&mut add, 4, (1_u32, &mut floats)),
            queue.launch(&mut add, 4, (1_u32, 8_u64)),
            queue.launch(&mut add, 4, (1.0_f32, &mut uints)),
            queue.launch(&mut add, 4, ([0_u8; 3], &mut uints)),
            queue.launch(&mut add, 4, (&ints, &mut uints)),
            queue.launch(&mut mirror, 4, (none, &mut ints, none)),
            queue.launch(&mut mirror, 4, (none, Local::<Float4>::new(4), &mut ints)),
        ]
    };
    assert_eq!(
        results.map(|result| refusal(InvalidInput, result)),
        [
            "kernel `add`, argument 1 (`x`): expected `global uint*`, got `Buffer<f32>`; \
             if the bytes are right, pass `buffer.cast_mut::<u32>()?`",
            "kernel `add`, argument 1 (`x`): expected `global uint*`, got `u64`",
            "kernel `add`, argument 0 (`n`): expected `uint`, got `f32`",
            "kernel `add`, argument 0 (`n`): expected `uint`, got `[u8; 3]`",
            "kernel `add`, argument 0 (`n`): expected `uint`, got `Buffer<i32>`",
            "kernel `mirror`, argument 1 (`shared`): expected `local int*`, got `Buffer<i32>`",
            "kernel `mirror`, argument 1 (`shared`): expected `local int*`, got `Local<Vector<f32, 4>>`",
        ]
    );
    Ok(())
}

dyncl::kernels! {
    struct Right {
        fn mirror(offset: Option<&Buffer<i32>>, shared: Local<i32>, x: &mut Buffer<i32>);
    }
}

dyncl::kernels! {
    struct Wrong {
        fn describe(out: &mut Buffer<f32>);
    }
}

fn declared_kernels_are_verified_and_run() -> Outcome {
    let (queue, kernel) = setup("mirror")?;
    let mut x = queue.upload(&[1, 2, 3, 4])?;
    let range = NdRange::new([4]).local([2]);
    // SAFETY: each work-item has an element of `x` and of the local memory.
    unsafe { Right::new(kernel.program())?.mirror(&queue, range, None, Local::new(2), &mut x)? };
    assert_eq!(queue.download(&x)?, [2, 1, 4, 3]);
    if queue.device().version() >= Version::V1_2 {
        assert!(refusal(InvalidInput, Wrong::new(kernel.program())).contains("`global uint*`"));
    }
    Ok(())
}

fn kernels_answer_their_queries() -> Outcome {
    let (queue, mirror) = setup("mirror")?;
    assert_eq!((mirror.name(), mirror.num_args()?), ("mirror", 3));
    let declarations = mirror.parameters().map(|all| {
        all.iter()
            .map(ToString::to_string)
            .collect::<Vec<_>>()
            .join(", ")
    });
    let expected = "global const int* offset, local int* shared, global int* x";
    assert_eq!(
        declarations.as_deref(),
        (queue.device().version() >= Version::V1_2).then_some(expected)
    );
    let group = mirror.work_group_info(queue.device())?;
    assert!((1..=queue.device().max_work_group_size()?).contains(&group.max_size()?));
    assert_answered(mirror.queries(), &[]);
    // Only a built-in kernel has a largest range.
    test_harness::allow_diagnostics();
    assert_answered(group.queries(), &["CL_KERNEL_GLOBAL_WORK_SIZE"]);
    Ok(())
}

fn sub_groups_are_described() -> Outcome {
    let queue = queue_with(Feature::SubGroups)?;
    let (add, _) = add_and_blend(&queue)?;
    let info = add.sub_group_info(queue.device(), &[64])?;
    assert!(info.count()? * info.max_size()? >= 64 && info.count()? <= 64);
    assert_answered(info.queries(), &[]);
    if queue.device().version() >= Version::V2_1 {
        let local = add.local_size_for_sub_groups(queue.device(), 1)?;
        assert_eq!(add.sub_group_info(queue.device(), &local)?.count()?, 1);
    }
    refusal(InvalidInput, add.sub_group_info(queue.device(), &[0]));
    Ok(())
}

#[cfg(feature = "half")]
fn halves_pass_as_elements() -> Outcome {
    let (queue, mut halve) = setup("halve")?;
    let mut x = queue.upload(&[half::f16::from_f32(3.0)])?;
    // SAFETY: one work-item has one element.
    unsafe { queue.launch(&mut halve, 1, (&mut x,))? };
    assert_eq!(queue.download(&x)?[0].to_f32(), 1.5);
    Ok(())
}
