//! Kernels and structs that macros declare.

use dyncl::access::{NoAccess, ReadOnly, WriteOnly};
use dyncl::vector::{Float3, UShort2};
use dyncl::{Buffer, KernelSet, KernelType, Program, Queue, Zeroable};
use test_harness::{Outcome, cases};

cases![
    a_program_takes_the_definition_of_a_struct,
    one_declaration_serves_each_element_type @ 1.1,
    restricted_buffers_and_clones_are_launched @ 1.1,
    declarations_may_use_the_names_of_later_methods,
];

dyncl::kernel_struct! {
    #[derive(Debug, PartialEq)]
    struct Inner {
        r#type: u8,
        _after_type: [u8; 3],
        pair: UShort2,
    }

    #[derive(Debug, PartialEq)]
    struct Outer {
        at: Float3,
        inner: [Inner; 2],
        grid: [[i32; 3]; 2],
        /// The last.
        count: u64,
        _none: [u8; 0],
    }
}

fn a_program_takes_the_definition_of_a_struct() -> Outcome {
    // Field by field: to copy all of `one`, NVIDIA's compiler reads memory that it has freed.
    let source = "kernel void k(Inner one, global Outer *all) {
        all[1].at.z = 1;
        all[1].inner[1].type = one.type;
        all[1].inner[1].pair = one.pair;
        all[1].grid[1][2] = one.type + one.pair.y;
        all[1].count = sizeof(Outer);
    }";
    let queue = Queue::auto()?;
    let builder = Program::builder(queue.context()).source(source);
    let program = builder
        .typedef::<Outer>()
        .typedef::<Inner>()
        .typedef::<f32>()
        .build()?;
    let one = Inner {
        r#type: 2,
        pair: [3, 4].into(),
        ..Zeroable::zeroed()
    };
    let mut all = queue.zeros::<Outer>(2)?;
    // SAFETY: one work-item writes the second element.
    unsafe { queue.launch(&mut program.kernel("k")?, 1, (one, &mut all))? };
    let mut expected = [Outer::zeroed(); 2];
    let last = &mut expected[1];
    (last.at[2], last.inner[1], last.grid[1][2], last.count) = (1.0, one, 6, 64);
    assert_eq!(queue.download(&all)?, expected);
    Ok(())
}

const AXPY: &str = "kernel void axpy(T a, global const T *x, global T *y) { *y = a * *x; }";

dyncl::kernels! {
    struct Blas<T: dyncl::KernelType + Default> {
        fn axpy(a: T, x: &Buffer<T>, y: &mut dyncl::Buffer<T>,);
    }
}

fn blas<T: KernelType + Default>(queue: &Queue) -> dyncl::Result<Blas<T>> {
    let builder = Program::builder(queue.context()).define("T", T::C_TYPE);
    Blas::new(&builder.source(AXPY).build()?)
}

fn product<T: KernelType + Default>(queue: &Queue, a: T, x: T) -> dyncl::Result<T> {
    let (x, mut y) = (queue.upload(&[x])?, queue.zeros(1)?);
    // SAFETY: one work-item has one element of each.
    unsafe { blas(queue)?.axpy(queue, 1, a, &x, &mut y)? };
    Ok(queue.download(&y)?[0])
}

fn one_declaration_serves_each_element_type() -> Outcome {
    let queue = Queue::auto()?;
    assert_eq!(product(&queue, 0.5_f32, 3.0)?, 1.5);
    assert_eq!(product(&queue, -3_i64, 1 << 40)?, -3 << 40);
    assert_eq!(
        *product(&queue, UShort2::new([2, 3]), [4, 5].into())?,
        [8, 15]
    );
    Ok(())
}

fn restricted_buffers_and_clones_are_launched() -> Outcome {
    let queue = Queue::auto()?;
    let x = queue
        .buffer()
        .device_access(ReadOnly)
        .host_access(NoAccess)
        .upload(&[7_i32])?;
    let mut y = queue.buffer().device_access(WriteOnly).zeros(1)?;
    let first = blas(&queue)?;
    let mut second = first.try_clone()?;
    assert_ne!(first.axpy.as_raw(), second.axpy.as_raw());
    // SAFETY: one work-item reads `x` and writes `y`.
    let launch = || unsafe { second.axpy(&queue, 1, 6, &x, &mut y) };
    std::thread::scope(|scope| scope.spawn(launch).join().unwrap())?;
    assert_eq!(queue.download(&y)?, [42]);
    Ok(())
}

dyncl::kernels! {
    struct Named {
        fn verify(queue: u32, range: &Buffer<u32>, out: &mut Buffer<u32>);
    }
}

impl Named {
    fn try_clone(&self) -> u32 {
        1
    }
}

/// Arguments are also borrowed again and dereferenced, as for any function.
fn declarations_may_use_the_names_of_later_methods() -> Outcome {
    let source = "kernel void verify(uint n, global uint *x, global uint *y) { *y += n + *x; }";
    let queue = Queue::auto()?;
    let verify = Program::build(queue.context(), source)?.kernel("verify")?;
    let mut named = Named { verify };
    let (x, y) = (Box::new(queue.upload(&[10])?), &mut queue.zeros(1)?);
    for _ in 0..2 {
        // SAFETY: one work-item has one element of each, and writes only `y`.
        unsafe { named.verify(&queue, 1, named.try_clone(), &x, y)? };
    }
    assert_eq!(queue.download(y)?, [22]);
    Ok(())
}
