//! Numbers past 31 bits, which drivers cut short. `huge` checks the results on a GPU.
#![cfg(target_pointer_width = "64")]

use dyncl::raw::CL_DEVICE_MAX_WORK_ITEM_SIZES;
use dyncl::{ErrorKind, NdRange, Placement, Program};
use fake_driver::Answer;

use crate::{add_kernel, named, named_cpu, open};

const EDGE: usize = 1 << 31;

#[test]
fn a_launch_that_the_driver_would_cut_short_is_refused() {
    const AMD: &str = "AMD Accelerated Parallel Processing";
    for (name, global, offset, is_refused) in [
        ("NVIDIA CUDA", [1, 1], EDGE, true),
        ("NVIDIA CUDA", [1, 1], EDGE - 1, false),
        ("NVIDIA CUDA", [EDGE - 1, EDGE - 1], EDGE - 1, false),
        ("Intel(R) OpenCL", [EDGE + 256, 1], 0, true),
        ("Intel(R) OpenCL", [1 << 16, 1 << 16], 0, true),
        ("Intel(R) OpenCL", [2, 1], EDGE - 1, true),
        ("Intel(R) OpenCL", [EDGE - 1, 1], 0, false),
        (AMD, [2 * EDGE + 64, 1], 0, true),
        (AMD, [EDGE + 256, 4], 0, false),
        ("clvk", [64, 1], 2 * EDGE - 1, true),
        ("OpenCLOn12", [1, 2 * EDGE], 0, true),
        (
            "Intel(R) CPU Runtime for OpenCL(TM) Applications",
            [EDGE + 256, 1],
            0,
            true,
        ),
        ("Intel(R) OpenCL Graphics", [2 * EDGE + 256, 1], 0, true),
        ("Intel(R) OpenCL HD Graphics", [1, 1], 2 * EDGE, true),
        ("Intel(R) OpenCL Graphics", [EDGE + 256, 1], 0, false),
        ("Another", [2 * EDGE + 64, 1], EDGE, false),
    ] {
        let is_cpu = name.starts_with("Intel") && !name.ends_with("Graphics");
        let (fake, queue) = open(if is_cpu { named_cpu(name) } else { named(name) });
        let (mut add, mut numbers) = (add_kernel(&queue), queue.zeros::<u32>(1).unwrap());
        let range = match offset {
            0 => NdRange::new(global),
            _ => NdRange::new(global).offset([offset, 0]),
        };
        // SAFETY: the fake driver runs no kernel.
        let launched = unsafe { queue.launch(&mut add, range, (1_u32, &mut numbers)) };
        let kind = launched.err().map(|error| error.kind());
        assert_eq!(
            kind,
            is_refused.then_some(ErrorKind::Unsupported),
            "{name}, {range:?}"
        );
        assert_eq!(
            fake.calls("clEnqueueNDRangeKernel"),
            usize::from(!is_refused)
        );
    }
}

/// The fake driver's binary holds the source, so this passes for NVIDIA's.
const WITH_PTX: &str = "
    kernel void id() {} kernel void id_and_size() {} kernel void groups() {} kernel void rows() {}
    kernel void unlisted() {}
    /*
    .entry id(
        mov.u32 %r1, %ntid.x;
        mul.lo.s32 %r3, %r1, %r2;
    .entry id_and_size(
        mov.b32 \t%r1, %envreg6;
        mul.lo.s32 \t%r3, %r2, %r1;
    .entry groups(
        mov.b32 %r1, %envreg6;
        cvt.s64.s32 %rd2, %r1;
        mul.lo.s32 %r3, %r10, %r2;
    .entry rows(
        mov.b32 %r1, %envreg7;
        mad.lo.s32 %r3, %r1, %r2, -1;
    */";

#[test]
fn nvidia_takes_a_long_axis_only_where_the_kernel_sees_it_right() {
    let (fake, queue) = open(named("NVIDIA CUDA"));
    let refusal = |source: &str, name, range: NdRange<2>| {
        let program = Program::build(queue.context(), source).unwrap();
        let before = fake.calls("clEnqueueNDRangeKernel");
        // SAFETY: the fake driver runs no kernel.
        let launched = unsafe { queue.launch(&mut program.kernel(name).unwrap(), range, ()) };
        let calls = fake.calls("clEnqueueNDRangeKernel") - before;
        assert_eq!(calls, usize::from(launched.is_ok()));
        launched.err().map(|error| {
            assert_eq!(error.kind(), ErrorKind::Unsupported, "{error}");
            error.to_string()
        })
    };
    let (wide, tall) = (NdRange::new([EDGE, 1]), NdRange::new([1, EDGE]));
    let [ids, groups, size] = ["later IDs", "numbers of work-groups", "as an argument"].map(Some);
    let tall_in_64s = |size| NdRange::new([1, size]).local([1, 64]);
    // The last part that begins below the edge ends here.
    let last_end = 513 * 65535 * 64;
    for (name, range, cure) in [
        ("id", NdRange::new([2 * EDGE + 64, 1]), None),
        ("id", NdRange::new([2 * EDGE - 2, 1]).local([1, 1]), None),
        ("id", NdRange::new([2 * EDGE - 1, 1]).local([1, 1]), ids),
        ("id", wide.local([1, 1]).offset([1, 0]), ids),
        // Primes, which leave only groups of 1.
        ("id", NdRange::new([EDGE + 11, 1]), None),
        ("id", NdRange::new([2 * EDGE + 15, 1]), ids),
        ("id", tall, None),
        ("id", tall_in_64s(last_end), None),
        ("id", tall_in_64s(last_end + 64), ids),
        ("id", tall_in_64s(EDGE / 2).offset([0, EDGE - 1]), ids),
        ("groups", wide.local([1, 1]), groups),
        ("id_and_size", NdRange::new([EDGE - 1, 4]), None),
        ("id_and_size", wide, size),
        ("groups", wide, None),
        ("rows", wide, None),
        ("rows", tall.local([1, 64]), size),
        ("unlisted", wide, size),
    ] {
        let error = refusal(WITH_PTX, name, range);
        let is_expected = match (&error, cure) {
            (Some(error), Some(cure)) => error.contains(cure),
            (error, cure) => error.is_none() && cure.is_none(),
        };
        assert!(is_expected, "{name}, {range:?}: {error:?}");
    }
    let function = ".func helper(\n mov.b32 %r1, %envreg6;\n shl.b32 %r2, %r1, 8;\n */";
    assert!(refusal(&WITH_PTX.replace("*/", function), "id", wide).is_some());
}

#[test]
fn a_long_axis_gets_groups_that_the_kernel_reports_if_those_are_right() -> dyncl::Result<()> {
    let (fake, queue) = open(named("NVIDIA CUDA").with(|script| {
        let sizes = Answer::list(&[1024_usize; 3]);
        script.answers.insert(CL_DEVICE_MAX_WORK_ITEM_SIZES, sizes);
    }));
    let mut kernel = Program::build(queue.context(), WITH_PTX)?.kernel("id")?;
    // The kernel reports 256, and 641 and 3,350,219 are primes.
    for (size, local) in [(EDGE, 256), (641 * 3_350_219, 1)] {
        // SAFETY: the fake driver runs no kernel.
        unsafe { queue.launch(&mut kernel, size, ())? };
        assert_eq!(fake.last_launch().unwrap().local, [local]);
    }
    Ok(())
}

#[test]
fn rows_that_lie_far_apart_go_one_by_one() {
    let (fake, queue) = open(named("NVIDIA CUDA"));
    // Only two of the host's pages are ever touched.
    let (mut host, mut bytes) = (vec![0_u8; EDGE + 1], queue.upload(&[1, 2]).unwrap());
    let [wide, tight] = [EDGE, 1].map(|pitch| Placement::plane([0, 0], pitch));
    queue
        .read_rect(&bytes, tight, &mut host, wide, [1, 2])
        .unwrap();
    host.swap(0, EDGE);
    queue
        .write_rect(&mut bytes, tight, &host, wide, [1, 2])
        .unwrap();
    assert_eq!(queue.download(&bytes).unwrap(), [2, 1]);
    let rectangles = ["clEnqueueReadBufferRect", "clEnqueueWriteBufferRect"];
    assert_eq!(rectangles.map(|function| fake.calls(function)), [0, 0]);
}
