//! Staged transfers.

use std::ffi::c_void;
use std::ptr;
use std::sync::atomic::{AtomicIsize, Ordering::Relaxed};

use dyncl::raw::*;
use dyncl::{ErrorKind, Feature, Library, Queue, Selector, Staging};
use fastrand::Rng;
use test_harness::{Child, Implementation, Outcome, cases, driver, skip};

use crate::fixture::{add_and_blend, queue_with, refusal};

cases![
    staged_transfers_match_a_model @ 1.1,
    staged_transfers_keep_their_place_on_an_out_of_order_queue @ 1.1,
    a_staged_transfer_that_fails_half_way_leaves_the_queue_usable @ 1.1,
    without_threads_transfers_take_the_plain_path @ 1.1,
    large_and_frequent_small_transfers_arrive_with_the_default_staging @ 1.1,
];

fn random(rng: &mut Rng, len: usize) -> Vec<u8> {
    let mut bytes = vec![0; len];
    rng.fill(&mut bytes);
    bytes
}

fn staged_transfers_match_a_model() -> Outcome {
    let (plain, mut rng) = (Queue::auto()?, Rng::with_seed(1));
    let most_threads = 5;
    let mut model = random(&mut rng, 50_003);
    let mut buffer = plain.upload(&model)?;
    for _ in 0..12 {
        let staging = Staging::new()
            .threshold(1)
            .threads(rng.usize(1..=most_threads))
            .chunk_size(rng.usize(300..9000));
        let queue = Queue::builder(plain.context()).staging(staging).build()?;
        for _ in 0..4 {
            let [filled, written, read] = [(); 3].map(|()| {
                let start = rng.usize(..model.len());
                start..rng.usize(start..=model.len())
            });
            let (value, data) = (rng.u8(..), random(&mut rng, written.len()));
            plain.fill(buffer.slice_mut(filled.clone())?, value)?;
            model[filled].fill(value);
            queue.write(buffer.slice_mut(written.clone())?, &data)?;
            model[written].copy_from_slice(&data);
            assert!(queue.download(buffer.slice(read.clone())?)? == model[read]);
        }
    }
    assert!(plain.download(&buffer)? == model);
    Ok(())
}

/// How many more writes reach the driver.
static WRITES_LEFT: AtomicIsize = AtomicIsize::new(isize::MAX);

unsafe extern "system" fn failing_write(
    queue: cl_command_queue,
    buffer: cl_mem,
    blocks: cl_bool,
    offset: usize,
    size: usize,
    host: *const c_void,
    count: cl_uint,
    wait: *const cl_event,
    event: *mut cl_event,
) -> cl_int {
    if WRITES_LEFT.fetch_sub(1, Relaxed) <= 0 {
        return CL_OUT_OF_RESOURCES;
    }
    // SAFETY: the caller's promise.
    unsafe {
        clEnqueueWriteBuffer(
            queue, buffer, blocks, offset, size, host, count, wait, event,
        )
    }
}

fn a_staged_transfer_that_fails_half_way_leaves_the_queue_usable() -> Outcome {
    let path = Library::load()?.path().ok_or("the library has no path")?;
    // SAFETY: the library is loaded for good, and the stand-in has its function's signature.
    let library = unsafe {
        let real = libloading::Library::new(path)?;
        Library::from_resolver(|name| match name == c"clEnqueueWriteBuffer" {
            true => failing_write as clEnqueueWriteBuffer_fn as *mut c_void,
            false => real.get(name).map_or(ptr::null_mut(), |found| *found),
        })?
    };
    let plain = Selector::new().library(&library).queue()?;
    let staging = Staging::new().threshold(1).threads(3).chunk_size(101);
    let queue = Queue::builder(plain.context()).staging(staging).build()?;
    let mut buffer = queue.zeros::<u8>(20 * 101 + 3)?;

    WRITES_LEFT.store(10, Relaxed);
    refusal(
        ErrorKind::OutOfMemory,
        queue.write(buffer.slice_mut(3..)?, &[1; 20 * 101]),
    );
    WRITES_LEFT.store(isize::MAX, Relaxed);
    let written = plain
        .download(&buffer)?
        .into_iter()
        .map(usize::from)
        .sum::<usize>();
    assert_eq!(written, 10 * 101);

    let data = random(&mut Rng::with_seed(3), buffer.len());
    queue.write(&mut buffer, &data)?;
    assert!(queue.download(&buffer)? == data);
    Ok(())
}

fn without_threads_transfers_take_the_plain_path() -> Outcome {
    if driver().is(Implementation::Rusticl) {
        return skip("rusticl starts threads of Rust's too");
    }
    // No system has room for such a stack, and it binds only Rust's threads.
    let stack = (usize::MAX / 4 * 3).to_string();
    Child::new().env("RUST_MIN_STACK", stack).run(|| {
        assert!(std::thread::Builder::new().spawn(|| ()).is_err());
        let staging = Staging::new().threshold(1).threads(4).chunk_size(100);
        let queue = Queue::builder(Queue::auto()?.context())
            .staging(staging)
            .build()?;
        let data = random(&mut Rng::with_seed(2), 5001);
        assert!(queue.download(&queue.upload(&data)?)? == data);
        let event = queue.enqueue().marker()?;
        refusal(ErrorKind::System, event.on_complete(drop));
        Ok(())
    })
}

fn staged_transfers_keep_their_place_on_an_out_of_order_queue() -> Outcome {
    let first = queue_with(Feature::OutOfOrderQueues)?;
    let threads = 3;
    let staging = Staging::new()
        .threshold(1)
        .threads(threads)
        .chunk_size(1001);
    let builder = Queue::builder(first.context()).out_of_order(true);
    let queue = builder.staging(staging).build()?;
    let (mut add, _) = add_and_blend(&queue)?;
    let mut buffer = queue.zeros::<u32>(2048)?;
    for round in 0..5 {
        queue.write(&mut buffer, &[round; 2048])?;
        // SAFETY: work-item i touches element i.
        unsafe { queue.launch(&mut add, 2048, (10_u32, &mut buffer))? };
        assert!(queue.download(&buffer)? == [round + 10; 2048]);
    }
    Ok(())
}

fn large_and_frequent_small_transfers_arrive_with_the_default_staging() -> Outcome {
    let (queue, data) = (
        Queue::auto()?,
        random(&mut Rng::with_seed(2), (17 << 20) + 3),
    );
    let buffer = queue.upload(&data)?;
    assert!(queue.download(buffer.slice(1..)?)? == data[1..]);
    for end in 1..1100 {
        assert_eq!(
            queue.download(buffer.slice(end / 2..end)?)?,
            data[end / 2..end]
        );
    }
    Ok(())
}
