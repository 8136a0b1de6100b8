//! Pinned memory and the buffer pool.

use dyncl::pixel::Rgba;
use dyncl::{BufferPool, ErrorKind, Image1dBuffer, Queue};
use test_harness::{Outcome, cases, skip};

use crate::fixture::{add_and_blend, sibling};

cases![
    pinned_memory_serves_blocking_and_owning_transfers @ 1.1,
    pooled_buffers_are_fresh_and_ordered_across_queues @ 1.1,
    an_image_keeps_its_buffer_from_the_pool,
];

fn pinned_memory_serves_blocking_and_owning_transfers() -> Outcome {
    let queue = Queue::auto()?;
    let mut host = queue.pinned::<u32>(1001)?;
    assert_eq!(*host, [0; 1001]);
    host.fill(3);
    let mut buffer = queue.upload(&host)?;
    host[..2].fill(4);
    queue.write(buffer.slice_mut(999..)?, &host[..2])?;
    let mut host = queue.enqueue().read(&buffer, host)?.wait()?;
    assert_eq!(host[997..], [3, 3, 4, 4]);

    host.reverse();
    let host = queue.enqueue().write(&mut buffer, host)?.wait()?;
    assert_eq!(queue.download(buffer.slice(..3)?)?, [4, 4, 3]);
    drop(queue.enqueue().read(&buffer, queue.pinned(1001)?)?);
    drop((buffer, queue));
    assert_eq!(host[0], 4, "it outlives its queue");
    Ok(())
}

fn pooled_buffers_are_fresh_and_ordered_across_queues() -> Outcome {
    let queue = Queue::auto()?;
    let (other, pool) = (sibling(&queue)?, BufferPool::new(&queue, 1 << 20)?);
    let (mut add, mut blend) = add_and_blend(&queue)?;
    // SAFETY: the fill writes every element before any is read.
    let (mut sum, mut expected) = (unsafe { pool.uninit::<u32>(961)? }, 0_u32);
    queue.fill(&mut sum, 0)?;
    for round in 0..20 {
        let mut scratch = pool.zeros::<u32>(1024 - round as usize)?;
        // SAFETY: work-item i touches element i of each buffer.
        unsafe {
            other.launch(&mut add, 961, (round, &mut scratch))?;
            other.launch(&mut blend, 961, (&scratch, &mut sum))?;
        }
        expected = expected.wrapping_mul(3).wrapping_add(round);
    }
    assert!(queue.download(&sum)? == [expected; 961]);
    assert_eq!(pool.idle_bytes(), 4096);
    assert!(queue.download(&pool.upload::<u32>(&[])?)?.is_empty());
    Ok(())
}

fn an_image_keeps_its_buffer_from_the_pool() -> Outcome {
    let queue = Queue::auto()?;
    let pool = BufferPool::new(&queue, 1 << 20)?;
    let made = Image1dBuffer::<Rgba<u8>>::from_buffer(&mut pool.filled(8, [1; 4])?);
    let image = match made {
        Err(error) if error.kind() == ErrorKind::Unsupported => return skip(error),
        made => made?,
    };
    assert_eq!(pool.idle_bytes(), 0);
    assert_eq!(queue.download_image(&image)?, [[1; 4]; 8]);
    drop(image);
    assert_eq!(pool.idle_bytes(), 32);
    Ok(())
}
