//! Shared virtual memory, judged by results.

use std::fmt::Debug;
use std::sync::atomic::Ordering::Relaxed;

use bytemuck::{Pod, Zeroable};
use dyncl::grain::{Coarse, Fine, Grain};
use dyncl::{
    ErrorKind, Feature, Indirect, Kernel, Program, Queue, SvmAtomics, SvmBox, SvmPtr, SvmVec,
    UserEvent,
};
use test_harness::{Outcome, cases, example, run};

use crate::fixture::queue_with;

cases![
    each_level_is_offered_or_refused_by_name @ 1.1 @ 1.2,
    coarse_vectors_behave_like_a_vec,
    fine_vectors_behave_like_a_vec,
    coarse_memory_is_passed_like_a_buffer,
    a_kernel_may_be_dropped_while_its_launch_waits_for_another_queue,
    coarse_memory_outlives_the_kernels_that_use_it,
    coarse_links_are_followed_on_both_sides,
    coarse_boxes_are_linked_and_passed,
    fine_boxes_lend_their_value,
    fine_accessors_wait_for_kernels,
    a_write_that_fails_early_frees_nothing_under_a_reader,
    atomics_start_from_their_values_and_see_a_kernel,
    the_atomics_example_counts_exactly_or_is_unsupported @ 1.1,
];

/// The list starts at the work-item's node, since llvmpipe 26 loads from an address that all
/// work-items share even after they have left the loop.
const SOURCE: &str = "
    kernel void add(global const int *from, global int *to) {
        to[get_global_id(0)] += from[get_global_id(0)];
    }
    typedef struct Node { global struct Node *next; size_t value; } Node;
    kernel void accumulate(global Node *node) {
        for (node += get_global_id(0); node->next; node = node->next) node->next->value += node->value;
    }
    kernel void decrement(global int *counters) { atomic_dec(&counters[get_global_id(0)]); }";

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Node {
    next: SvmPtr<Node>,
    value: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C, align(1024))]
struct Page([u8; 1024]);

fn kernel(queue: &Queue, name: &str) -> dyncl::Result<Kernel> {
    Program::build(queue.context(), SOURCE)?.kernel(name)
}

fn each_level_is_offered_or_refused_by_name() -> Outcome {
    let queue = Queue::auto()?;
    let context = queue.context();
    let coarse = SvmVec::<u8, Coarse>::zeros(&queue, 1).map(drop);
    let fine = SvmVec::<u8, Fine>::zeros(&queue, 1).map(drop);
    let atomic = SvmAtomics::from_slice(context, &[0_u32]).map(drop);
    for (feature, made) in [
        (Feature::SvmCoarse, coarse),
        (Feature::SvmFine, fine),
        (Feature::SvmAtomics, atomic),
    ] {
        assert_eq!(made.is_ok(), context.supports(feature), "{made:?}");
        if let Err(error) = made {
            assert_eq!(error.kind(), ErrorKind::Unsupported);
            assert!(error.to_string().contains(&feature.to_string()), "{error}");
        }
    }
    Ok(())
}

fn coarse_vectors_behave_like_a_vec() -> Outcome {
    each_element_type::<Coarse>(&queue_with(Feature::SvmCoarse)?)
}

fn fine_vectors_behave_like_a_vec() -> Outcome {
    each_element_type::<Fine>(&queue_with(Feature::SvmFine)?)
}

fn coarse_boxes_are_linked_and_passed() -> Outcome {
    let queue = queue_with(Feature::SvmCoarse)?;
    let node = |next, value| Node { next, value };
    let mut last = SvmBox::<Node>::new(&queue, node(SvmPtr::NULL, 5))?;
    let mut first = SvmBox::<Node>::new(&queue, node(SvmPtr::NULL, 0))?;
    first.write(&queue, node(last.ptr(), 2))?;
    let args = Indirect::new((&first,)).reach(&mut last);
    // SAFETY: one work-item follows the list, and writes only the second node.
    unsafe { queue.launch(&mut kernel(&queue, "accumulate")?, 1, args)? };
    assert_eq!(last.read(&queue)?.value, 7);
    Ok(())
}

fn fine_boxes_lend_their_value() -> Outcome {
    let queue = queue_with(Feature::SvmFine)?;
    let mut counter = SvmBox::<i32, Fine>::new(&queue, 5)?;
    *counter.get_mut()? *= 2;
    // SAFETY: the one work-item touches the one element.
    unsafe { queue.launch(&mut kernel(&queue, "decrement")?, 1, (&mut counter,))? };
    assert_eq!(*counter.get()?, 9);
    Ok(())
}

fn each_element_type<G: Grain>(queue: &Queue) -> Outcome {
    behaves_like_a_vec::<_, G>(queue, |n| n)?;
    behaves_like_a_vec::<_, G>(queue, |n| [n, 1, 2])?;
    behaves_like_a_vec::<_, G>(queue, |n| [u32::from(n), 1, 2, 3])?;
    behaves_like_a_vec::<_, G>(queue, |n| Page([n; 1024]))
}

fn behaves_like_a_vec<T: Pod + PartialEq + Debug, G: Grain>(
    queue: &Queue,
    element: fn(u8) -> T,
) -> Outcome {
    let mut random = fastrand::Rng::with_seed(5);
    let (mut vec, mut model) = (SvmVec::<T, G>::zeros(queue, 0)?, Vec::new());
    for step in 0..120 {
        let (value, len) = (element(step), random.usize(..40));
        let start = random.usize(..=model.len());
        let end = random.usize(start..=model.len());
        match random.u8(..7) {
            0 => {
                vec.push(queue, value)?;
                model.push(value);
            }
            1 => {
                let more: Vec<_> = (0..len as u8).map(element).collect();
                vec.extend_from_slice(queue, &more)?;
                model.extend(more);
            }
            2 => {
                vec.resize(queue, start + len, value)?;
                model.resize(start + len, value);
            }
            3 => {
                vec.fill(queue, start..end, value)?;
                model[start..end].fill(value);
            }
            4 => {
                let source: Vec<_> = (0..=end).map(|n| element(n as u8)).collect();
                let shared = SvmVec::<T, Coarse>::from_slice(queue, &source)?;
                vec.copy_from(queue, &shared, 1..=end - start, start)?;
                model[start..end].copy_from_slice(&source[1..=end - start]);
            }
            5 => vec.migrate(queue)?,
            _ => vec.migrate_to_host(queue)?,
        }
        assert!(vec.as_raw().cast::<T>().is_aligned());
        assert_eq!(vec.to_vec(queue)?, model, "after step {step}");
    }
    Ok(())
}

fn coarse_memory_is_passed_like_a_buffer() -> Outcome {
    let queue = queue_with(Feature::SvmCoarse)?;
    let mut add = kernel(&queue, "add")?;
    let mut buffer = queue.upload(&[1, 2])?;
    let mut vec = SvmVec::<i32>::from_slice(&queue, &[10, 20])?;
    // SAFETY: work-item i touches element i, and all hold two.
    unsafe {
        queue.launch(&mut add, 2, (&buffer, &mut vec))?;
        queue.launch(&mut add, 2, (&vec, &mut buffer))?;
    }
    assert_eq!(queue.download(&buffer)?, [12, 24]);
    let other = Queue::builder(queue.context()).build()?;
    let (first, second) = (vec.map(&queue)?, vec.map(&other)?);
    first.unmap()?;
    assert_eq!(*second, [11, 22]);
    second.unmap()?;

    vec.map_mut(&queue)?[0] = 100;
    vec.reserve(&queue, 100_000)?;
    // SAFETY: as above.
    unsafe { queue.launch(&mut add, 2, (&vec, &mut buffer))? };
    assert_eq!(queue.download(&buffer)?, [112, 46]);
    Ok(())
}

fn a_kernel_may_be_dropped_while_its_launch_waits_for_another_queue() -> Outcome {
    const ROUNDS: i32 = 20;
    let queue = queue_with(Feature::SvmCoarse)?;
    let other = Queue::builder(queue.context()).build()?;
    let slowly =
        "kernel void set(global int *x) { for (volatile int i = 0; i < 200000; i++) {} *x = 1; }";
    let mut set = Program::build(queue.context(), slowly)?.kernel("set")?;
    let (program, mut one) = (
        Program::build(queue.context(), SOURCE)?,
        queue.zeros::<i32>(1)?,
    );
    let (mut vec, mut buffer) = (SvmVec::<i32>::zeros(&queue, 1)?, queue.zeros::<i32>(1)?);
    for _ in 0..ROUNDS {
        // SAFETY: the one work-item touches the one element of each.
        unsafe {
            other.launch(&mut set, 1, (&mut one,))?;
            queue.launch(&mut program.kernel("add")?, 1, (&one, &mut buffer))?;
            let mut add = program.kernel("add")?;
            queue.launch(&mut add, 1, (&one, &mut vec))?;
            // This one replaces the kernel's instance.
            queue.launch(&mut add, 1, (&one, &mut buffer))?;
            queue.launch(&mut add, 1, (&one, &mut vec))?;
        }
        queue.finish()?;
    }
    assert_eq!(*vec.map(&queue)?, [2 * ROUNDS]);
    assert_eq!(queue.download(&buffer)?, [2 * ROUNDS]);
    Ok(())
}

fn coarse_memory_outlives_the_kernels_that_use_it() -> Outcome {
    const LEN: usize = 1 << 20;
    let queue = queue_with(Feature::SvmCoarse)?;
    let unordered = queue.context().supports(Feature::OutOfOrderQueues);
    let other = Queue::builder(queue.context())
        .out_of_order(unordered)
        .build()?;
    let mut add = kernel(&queue, "add")?;
    let mut sum = SvmVec::<i32>::zeros(&queue, LEN)?;
    for (round, queue) in (1..=6).zip([&queue, &other].into_iter().cycle()) {
        let term = SvmVec::<i32>::filled(queue, LEN, round)?;
        for _ in 0..3 {
            // SAFETY: work-item i touches element i, and both hold `LEN`.
            unsafe { queue.launch(&mut add, LEN, (&term, &mut sum))? };
        }
        if round % 3 == 0 {
            sum.reserve(queue, sum.capacity())?;
        }
    }
    assert!(sum.map(&queue)?.iter().all(|&total| total == 3 * 21));
    Ok(())
}

fn coarse_links_are_followed_on_both_sides() -> Outcome {
    let queue = queue_with(Feature::SvmCoarse)?;
    let mut accumulate = kernel(&queue, "accumulate")?;
    let node = |next, value| Node { next, value };
    let mut head = SvmVec::<Node>::zeros(&queue, 2)?;
    let mut tail = SvmVec::<Node>::zeros(&queue, 3)?;
    let first = tail.ptr(0)?;
    head.map_mut(&queue)?[0] = node(first.wrapping_add(2), 1);
    let links = [
        node(first.wrapping_add(1), 100),
        node(SvmPtr::NULL, 1000),
        node(first, 10),
    ];
    tail.map_mut(&queue)?.copy_from_slice(&links);
    let args = Indirect::new((&head,)).reach(&mut tail);
    // SAFETY: the list ends, and all but its head lies in `tail`.
    unsafe { queue.launch(&mut accumulate, 1, args)? };

    let (mut next, mut sums) = (head.map(&queue)?[0].next, Vec::new());
    while let Some(index) = tail.index_of(next) {
        let node = tail.map(&queue)?[index];
        sums.push(node.value);
        next = node.next;
    }
    assert!(next.is_null());
    assert_eq!(sums, [11, 111, 1111]);

    drop(tail);
    let second = head.ptr(1)?;
    head.map_mut(&queue)?[0] = node(second, 7);
    // SAFETY: the list ends, and lies in `head`.
    unsafe { queue.launch(&mut accumulate, 1, (&mut head,))? };
    assert_eq!(head.map(&queue)?[1].value, 7);
    Ok(())
}

fn fine_accessors_wait_for_kernels() -> Outcome {
    const LEN: usize = 1 << 20;
    let queue = queue_with(Feature::SvmFine)?;
    let mut add = kernel(&queue, "add")?;
    let mut term = SvmVec::<i32, Fine>::zeros(&queue, LEN)?;
    let mut sum = SvmVec::<i32, Fine>::zeros(&queue, LEN)?;
    for round in 1..=4 {
        term.as_mut_slice()?.fill(round);
        // SAFETY: work-item i touches element i, and both hold `LEN`.
        unsafe { queue.launch(&mut add, LEN, (&term, &mut sum))? };
    }
    assert!(sum.as_slice()?.iter().rev().all(|&total| total == 10));
    Ok(())
}

/// A driver may fail a command at once, while others that it waited for are still running.
fn a_write_that_fails_early_frees_nothing_under_a_reader() -> Outcome {
    let queue = queue_with(Feature::SvmFine)?;
    let mut add = kernel(&queue, "add")?;
    read_then_fail_a_write(&queue, &Queue::builder(queue.context()).build()?, &mut add)?;
    read_then_fail_a_write(&queue, &queue, &mut add)
}

fn read_then_fail_a_write(queue: &Queue, other: &Queue, add: &mut Kernel) -> Outcome {
    const LEN: usize = 1 << 22;
    let mut term = SvmVec::<i32, Fine>::filled(queue, LEN, 1)?;
    let mut sum = SvmVec::<i32, Fine>::zeros(queue, LEN)?;
    let zero = other.upload(&[0])?;
    // SAFETY: work-item i touches element i, which all have. Nothing is dropped or awaited between
    // the launch that waits for the user event and that event's end.
    let _failed = unsafe {
        for _ in 0..20 {
            queue.launch(add, LEN, (&term, &mut sum))?;
        }
        let gate = UserEvent::new(queue.context())?;
        let write = other
            .enqueue()
            .after([&gate])
            .launch(add, 1, (&zero, &mut term))?;
        gate.fail()?;
        write
    };
    drop(term);
    assert!(sum.as_slice()?.iter().all(|&total| total == 20));
    Ok(())
}

fn atomics_start_from_their_values_and_see_a_kernel() -> Outcome {
    let queue = queue_with(Feature::SvmAtomics)?;
    macro_rules! loads_give {
        ($($integer:ident $values:expr),+) => {$(
            let atomics = SvmAtomics::<$integer>::from_slice(queue.context(), &$values)?;
            assert!(atomics.iter().map(|atomic| atomic.load(Relaxed)).eq($values));
        )+};
    }
    loads_give!(i32 [5, -7], i64 [5, -7], isize [5, -7]);
    loads_give!(u32 [5, u32::MAX], u64 [5, u64::MAX], usize [5, usize::MAX]);

    let counters = SvmAtomics::from_slice(queue.context(), &[5, -7])?;
    // SAFETY: work-item i updates element i atomically, and the host waits before it looks.
    unsafe { queue.launch(&mut kernel(&queue, "decrement")?, 2, (&counters,))? };
    counters.wait()?;
    assert_eq!(format!("{counters:?}"), "[4, -8]");
    Ok(())
}

fn the_atomics_example_counts_exactly_or_is_unsupported() -> Outcome {
    let has_atomics = Queue::auto()?.context().supports(Feature::SvmAtomics);
    let finished = run(&mut example("svm_atomics")?)?;
    let verdict = if has_atomics { "ok on" } else { "unsupported" };
    let expected = format!("svm_atomics: {verdict} ");
    assert!(finished.last_line().starts_with(&expected), "{finished}");
    assert!(finished.success(), "{finished}");
    Ok(())
}
