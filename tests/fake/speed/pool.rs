//! What a buffer pool keeps, frees and hands out.

use std::mem;

use dyncl::raw::CL_MEM_OBJECT_ALLOCATION_FAILURE as NO_ROOM;
use dyncl::{Buffer, BufferPool, ErrorKind, Queue};
use fake_driver::{Device, Effect, Fault, Kind, Script};

use crate::{lazy, open};

#[test]
fn similar_sizes_share_memory_with_one_driver_call_each() -> dyncl::Result<()> {
    let (fake, queue) = open(Script::default());
    let pool = BufferPool::new(&queue, 1 << 20)?;
    pool.zeros::<u8>(1024)?;
    fake.reset_calls();
    for len in 961..=1024 {
        assert_eq!(pool.zeros::<u8>(len)?.len(), len);
    }
    assert_eq!(
        (fake.calls("clEnqueueFillBuffer"), fake.total_calls()),
        (64, 64)
    );
    assert_eq!(pool.idle_bytes(), 1024);
    Ok(())
}

#[test]
fn no_old_contents_are_left_even_past_the_end() -> dyncl::Result<()> {
    let (_fake, queue) = open(Script::default());
    let pool = BufferPool::new(&queue, 1 << 20)?;
    let makers: [&dyn Fn() -> _; 3] = [&|| pool.zeros(999), &|| pool.filled(999, 1), &|| {
        pool.upload(&[2_u8; 999])
    }];
    for (value, make) in (0..).zip(makers) {
        let old = pool.filled(1024, 0xEE_u8)?.as_raw();
        let new = make()?;
        assert_eq!(new.as_raw(), old);
        // SAFETY: the allocation has that size and is idle. Its reference is never released.
        let whole = unsafe { Buffer::<u8>::from_raw(queue.context(), old, 1024)? };
        assert_eq!(
            queue.download(&whole)?,
            [&[value; 999][..], &[0; 25]].concat()
        );
        mem::forget(whole);
    }
    Ok(())
}

#[test]
fn the_next_owner_waits_for_work_that_is_still_queued() -> dyncl::Result<()> {
    let (_fake, queue) = open(lazy());
    let other = Queue::builder(queue.context()).build()?;
    let pool = BufferPool::new(&queue, 1 << 20)?;
    let mut old = pool.upload(&[1_u8; 64])?;
    let (copy, handle) = (old.try_clone(&other)?, old.as_raw());
    other.fill(&mut old, 2)?;
    drop(old);

    let new = pool.upload(&[3_u8; 64])?;
    assert_eq!(new.as_raw(), handle);
    assert_eq!(other.download(&copy)?, [1; 64]);
    assert_eq!(queue.download(&new)?, [3; 64]);
    Ok(())
}

#[test]
fn memory_with_a_live_view_or_a_forgotten_map_is_not_recycled() -> dyncl::Result<()> {
    let (_fake, queue) = open(Script::default());
    let pool = BufferPool::new(&queue, 1 << 20)?;
    let view = pool.zeros::<u8>(64)?.sub_buffer(..8)?;
    assert_eq!(pool.idle_bytes(), 0);
    drop(view);
    assert_eq!(pool.idle_bytes(), 64);

    let (read, mut written) = (pool.zeros::<u8>(64)?, pool.zeros::<u8>(64)?);
    mem::forget((queue.map(&read)?, queue.map_mut(&mut written)?));
    drop((read, written));
    assert_eq!(pool.idle_bytes(), 0);
    Ok(())
}

#[test]
fn the_limit_and_trimming_free_the_oldest_first() -> dyncl::Result<()> {
    let (fake, queue) = open(Script::default());
    let pool = BufferPool::new(&queue, 1000)?;
    for (len, idle) in [(256, 256), (512, 768), (128, 896), (320, 960), (1001, 960)] {
        pool.zeros::<u8>(len)?;
        assert_eq!(
            (pool.idle_bytes(), fake.allocated_bytes()),
            (idle, idle as u64)
        );
    }
    pool.trim(447);
    assert_eq!((pool.idle_bytes(), fake.live(Kind::Memory)), (320, 1));

    let survivor = pool.filled(3, 5_u8)?;
    drop(pool);
    assert_eq!(queue.download(&survivor)?, [5; 3]);
    drop((survivor, queue));
    fake.assert_clean();
    Ok(())
}

#[test]
fn a_full_device_empties_the_pool_and_waits_for_its_work() -> dyncl::Result<()> {
    let small = Device::gpu("Small").with(|device| device.memory = 64 << 10);
    let script = lazy().with(|script| script.platforms[0].devices = vec![small]);
    let (_fake, queue) = open(script);
    let pool = BufferPool::new(&queue, usize::MAX)?;
    drop([(); 3].map(|()| pool.zeros::<u8>(16 << 10).unwrap()));
    assert_eq!(pool.idle_bytes(), 48 << 10);

    let large = [(); 5].map(|()| pool.zeros::<u8>(12 << 10).unwrap());
    assert_eq!(pool.idle_bytes(), 0);
    assert_eq!(queue.download(&large[4])?, [0; 12 << 10]);
    let error = pool.zeros::<u8>(12 << 10).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::OutOfMemory);
    Ok(())
}

#[test]
fn memory_that_runs_out_at_first_use_empties_the_pool_too() -> dyncl::Result<()> {
    for effect in [Effect::Fail(NO_ROOM), Effect::FailCommand(NO_ROOM)] {
        let (fake, queue) = open(Script::default());
        let pool = BufferPool::new(&queue, 1 << 20)?;
        pool.zeros::<u8>(64)?;
        fake.inject(Fault::once("clEnqueueFillBuffer", effect));
        let buffer = pool.upload(&[7_u8; 128])?;
        assert_eq!((pool.idle_bytes(), fake.live(Kind::Memory)), (0, 1));
        assert_eq!(queue.download(&buffer)?, [7; 128]);
    }
    Ok(())
}
