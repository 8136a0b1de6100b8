//! A real driver behind a loader that fails one call, or that reports little memory.

use std::ffi::{CStr, c_void};
use std::sync::LazyLock;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicIsize, AtomicUsize};
use std::time::Duration;

use dyncl::raw::*;
use dyncl::{Library, Queue};
use dyncl_compute::__private::Surroundings;
use dyncl_compute::{Order, Place};
use test_harness::{Child, Implementation, Outcome, driver, skip};

use super::{
    LEN, SLOW_HOST, assert_all_on_device, assert_same, call_each, count, data, in_child,
    on_one_driver, ops, step,
};

/// A piece takes an eighth of it.
const MEMORY: u64 = 1 << 20;

/// The call that finds 0 here fails.
static COUNTDOWN: AtomicIsize = AtomicIsize::new(-1);
static LARGEST_BUFFER: AtomicUsize = AtomicUsize::new(0);
static LARGEST_LAUNCH: AtomicUsize = AtomicUsize::new(0);
static LAUNCHES: AtomicUsize = AtomicUsize::new(0);

// SAFETY: it is the system's OpenCL loader.
static LOADER: LazyLock<libloading::Library> =
    LazyLock::new(|| unsafe { libloading::Library::new("libOpenCL.so.1") }.unwrap());

fn real(name: &CStr) -> *mut c_void {
    // SAFETY: the symbol is read as an address.
    unsafe { LOADER.get::<*mut c_void>(name.to_bytes()) }.map_or(std::ptr::null_mut(), |own| *own)
}

/// The two take turns: one leaves the device open, and the other loses it.
fn failure() -> Option<cl_int> {
    static FAILURES: AtomicUsize = AtomicUsize::new(0);
    (COUNTDOWN.fetch_sub(1, SeqCst) == 0)
        .then(|| [CL_OUT_OF_RESOURCES, CL_INVALID_COMMAND_QUEUE][FAILURES.fetch_add(1, SeqCst) % 2])
}

type Pointer = *mut c_void;
type Work<'a> = &'a dyn Fn(&ops::Kernels) -> dyncl_compute::Result<Vec<u32>>;

/// In each body, `$call()` makes the real call.
macro_rules! stand_ins {
    ($($name:ident($($argument:ident: $ty:ty),*) -> $result:ty, |$call:ident| $body:expr;)+) => {
        fn resolve(name: &CStr) -> Pointer {
            $(if name.to_bytes() == stringify!($name).as_bytes() {
                unsafe extern "system" fn stand_in($($argument: $ty),*) -> $result {
                    let name = CStr::from_bytes_with_nul(concat!(stringify!($name), "\0").as_bytes()).unwrap();
                    // SAFETY: the function has this signature, and gets the arguments that were meant for it.
                    let $call = || unsafe { std::mem::transmute::<Pointer, unsafe extern "system" fn($($ty),*) -> $result>(real(name))($($argument),*) };
                    $body
                }
                return stand_in as Pointer;
            })+
            real(name)
        }
    };
}

stand_ins! {
    clGetDeviceInfo(device: Pointer, name: cl_uint, size: usize, value: *mut u64, written: Pointer) -> cl_int, |call| {
        let status = call();
        if status == 0 && name == CL_DEVICE_GLOBAL_MEM_SIZE && !value.is_null() {
            // SAFETY: the driver has just written a `cl_ulong` there.
            unsafe { value.write_unaligned(MEMORY) };
        }
        status
    };
    clCreateBuffer(context: Pointer, flags: u64, size: usize, host: Pointer, status: *mut cl_int) -> Pointer, |call| {
        // On NVIDIA that flag means the host's pinned memory. On PoCL every buffer has it.
        if flags & CL_MEM_ALLOC_HOST_PTR == 0 || !driver().is(Implementation::Nvidia) {
            LARGEST_BUFFER.fetch_max(size, SeqCst);
        }
        failure().map_or_else(call, |_| {
            // SAFETY: dyncl always asks for the status.
            unsafe { *status = CL_MEM_OBJECT_ALLOCATION_FAILURE };
            std::ptr::null_mut()
        })
    };
    clBuildProgram(a: Pointer, b: cl_uint, c: Pointer, d: Pointer, e: Pointer, f: Pointer) -> cl_int, |call| failure().unwrap_or_else(call);
    clEnqueueNDRangeKernel(a: Pointer, b: Pointer, c: cl_uint, d: Pointer, global: *const usize, f: Pointer, g: cl_uint, h: Pointer, i: Pointer) -> cl_int, |call| {
        LAUNCHES.fetch_add(1, SeqCst);
        // SAFETY: a launch has a size for its first axis.
        LARGEST_LAUNCH.fetch_max(unsafe { *global }, SeqCst);
        failure().unwrap_or_else(call)
    };
    clEnqueueReadBuffer(a: Pointer, b: Pointer, c: cl_uint, d: usize, e: usize, f: Pointer, g: cl_uint, h: Pointer, i: Pointer) -> cl_int, |call| failure().unwrap_or_else(call);
    clEnqueueWriteBuffer(a: Pointer, b: Pointer, c: cl_uint, d: usize, e: usize, f: Pointer, g: cl_uint, h: Pointer, i: Pointer) -> cl_int, |call| failure().unwrap_or_else(call);
    clEnqueueFillBuffer(a: Pointer, b: Pointer, c: Pointer, d: usize, e: usize, f: usize, g: cl_uint, h: Pointer, i: Pointer) -> cl_int, |call| failure().unwrap_or_else(call);
    clFlush(queue: Pointer) -> cl_int, |call| failure().unwrap_or_else(call);
}

const UNRELIABLE: Surroundings = Surroundings {
    open: || {
        // SAFETY: each name resolves to the loader's function, or to one with its signature.
        static LIBRARY: LazyLock<Library> =
            LazyLock::new(|| unsafe { Library::from_resolver(resolve) }.unwrap());
        let queue = LIBRARY
            .platforms()
            .and_then(|all| Queue::for_device(&all[0].devices()?[0]));
        queue.map_or(Place::Host, Place::Device)
    },
    ..SLOW_HOST
};

pub fn data_larger_than_the_device_goes_through_in_pieces() -> Outcome {
    if driver().is(Implementation::Oclgrind) {
        return skip("a call that is worth a device takes the simulator minutes");
    }
    // Outputs of 64 KiB or more land in pinned memory, as they do on NVIDIA.
    in_child(Child::new().env("DYNCL_WORKAROUNDS", "-no-staging"), || {
        let (ops, x) = (ops::among(UNRELIABLE), data(5 * LEN));
        assert_same(&ops, |ops| step(ops, &x))?;
        assert_same(&ops, |ops| ops.sum(&x).map(f32::to_bits))?;
        assert_same(&ops, |ops| ops.late(&x, 4 * LEN))?;
        assert_all_on_device(&ops, 3);
        let (largest, launches) = (LARGEST_BUFFER.load(SeqCst), LAUNCHES.load(SeqCst));
        assert!(
            (1..=MEMORY / 8).contains(&(largest as u64)) && launches > 40,
            "{largest} bytes, {launches} launches"
        );
        on_one_driver().map_or(Ok(()), |()| call_each(&ops).map(drop))
    })
}

pub fn a_sample_launches_and_allocates_for_its_own_items() -> Outcome {
    on_one_driver()?;
    in_child(Child::new(), || {
        let ops = ops::among(Surroundings {
            time: |is_device, items, _| {
                Duration::from_micros(items * if is_device { 1000 } else { 100 })
            },
            ..UNRELIABLE
        });
        // The sample is a sixteenth, and a reduction's work-item takes 128 items.
        let (x, mut out) = (vec![3_u8; 1 << 20], vec![0; 1 << 20]);
        assert_eq!(ops.peak(&x)?, 3);
        ops.row_peaks(&(&x, [256, 4096]), &mut out[..256])?;
        assert_eq!((&out[..256], LARGEST_LAUNCH.load(SeqCst)), (&x[..256], 512));
        ops.peaks(&x, &mut out)?;
        assert_eq!((out == x, LARGEST_BUFFER.load(SeqCst)), (true, 1 << 16));
        Ok(())
    })
}

pub fn a_failure_at_each_call_still_gives_the_right_result() -> Outcome {
    on_one_driver()?;
    // A process for each work, as opening NVIDIA's driver anew for all their calls takes over a minute.
    (0..4).try_for_each(|index| in_child(Child::new(), || fail_each_call(index)))
}

fn fail_each_call(index: usize) -> Outcome {
    let (x, host) = (data(LEN), ops::Kernels::new(&Place::Host)?);
    let sort = |ops: &ops::Kernels| {
        let (mut keys, mut values) = (
            Vec::from_iter(x.iter().map(|&own| own as u8)),
            Vec::from_iter(0..LEN as u32),
        );
        ops.sort_by_key(&mut keys, &mut values, Order::Ascending)
            .map(|()| values)
    };
    let works: [Work<'_>; 4] = [
        &|ops| {
            step(ops, &x).map(|(y, z)| {
                y.into_iter()
                    .zip(z)
                    .map(|(y, z)| y ^ u32::from(z.0) << 24)
                    .collect()
            })
        },
        &|ops| count(ops, &x).map(|(bins, odd)| [&bins[..], &odd].concat()),
        &|ops| ops.sum(&x).map(|sum| vec![sum.to_bits()]),
        &sort,
    ];
    let work = works[index];
    let (expected, mut fallbacks) = (work(&host)?, 0);
    for nth in 0.. {
        let ops = ops::among(UNRELIABLE);
        COUNTDOWN.store(nth, SeqCst);
        assert!(work(&ops)? == expected, "after a failure of call {nth}");
        if COUNTDOWN.swap(-1, SeqCst) >= 0 {
            assert_all_on_device(&ops, 1);
            break;
        }
        fallbacks += usize::from(ops.choices()[0].error().is_some());
    }
    assert!(fallbacks >= 8, "{fallbacks}");
    Ok(())
}
