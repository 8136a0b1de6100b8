//! Buffers, judged by what is read back.

use std::mem;

use dyncl::ErrorKind::{InvalidInput, Mapped, OutOfMemory};
use dyncl::access::{NoAccess, ReadOnly, WriteOnly};
use dyncl::pixel::Rgba;
use dyncl::vector::Float3;
use dyncl::{Buffer, Image3d, Library, MemoryFlags, MemoryKind, Placement, Pod, Queue, Zeroable};
use test_harness::{Outcome, cases, with_two_drivers};

use crate::fixture::{add_and_blend, assert_answered, refusal, sibling};

cases![
    ranges_are_read_written_copied_and_filled @ 1.1,
    fresh_buffers_never_show_old_contents @ 1.1,
    values_of_any_size_fill_a_range @ 1.1,
    wrong_lengths_and_ranges_change_nothing @ 1.1,
    empty_buffers_transfers_and_launches_succeed @ 1.1,
    rectangles_and_boxes_move_exactly_their_elements @ 1.1,
    a_pitch_past_the_host_slice_writes_nothing @ 1.1,
    a_pitch_that_is_never_stepped_by_may_be_huge @ 1.1,
    sub_buffers_share_storage_and_outlive_their_parent @ 1.1,
    map_guards_lend_the_contents @ 1.1,
    read_guards_outlive_each_other @ 1.1,
    read_guards_with_one_start_all_end @ 1.1,
    forgotten_map_guard_makes_launch_fail @ 1.1,
    casts_keep_the_bytes_or_give_the_buffer_back @ 1.1,
    restricted_buffers_work_within_their_access @ 1.1,
    clones_and_migrations_keep_the_contents @ 1.1,
    memory_of_another_context_is_refused @ 1.1,
    contents_cross_to_another_platform @ 1.1,
    memory_answers_its_queries @ 1.1 @ 1.2,
    memory_that_no_device_can_hold_is_refused @ 1.1,
];

fn counting(len: u32) -> Vec<u32> {
    (0..len).collect()
}

/// The elements between two places at which a sub-buffer may start.
pub fn sub_buffer_step(queue: &Queue) -> dyncl::Result<usize> {
    Ok(queue.device().mem_base_addr_align()? as usize / 32)
}

fn ranges_are_read_written_copied_and_filled() -> Outcome {
    let queue = Queue::auto()?;
    let mut a = queue.upload(&counting(10))?;
    let b = queue.filled(4, 77)?;
    queue.write(a.slice_mut(1..=2)?, &[50, 51])?;
    queue.copy(b.slice(1..3)?, a.slice_mut(4..6)?)?;
    queue.fill(a.slice_mut(6..)?.slice_mut(..1)?, 99)?;
    queue.copy_within(&mut a, 1..3, 8)?;
    assert_eq!(queue.download(&a)?, [0, 50, 51, 3, 77, 77, 99, 7, 50, 51]);
    let mut part = [0; 2];
    queue.read(a.slice(6..8)?, &mut part)?;
    assert_eq!(part, [99, 7]);

    // SAFETY: it is written whole before it is read.
    let mut fresh = unsafe { queue.buffer().uninit(2)? };
    queue.write(&mut fresh, &part)?;
    assert_eq!(queue.download(&fresh)?, part);
    Ok(())
}

fn fresh_buffers_never_show_old_contents() -> Outcome {
    let queue = Queue::auto()?;
    for len in [1, 1000, 70_001] {
        drop(queue.upload(&vec![0xAB_u8; len])?);
        queue.finish()?;
        assert_eq!(queue.download(&queue.zeros::<u8>(len)?)?, vec![0; len]);
    }
    Ok(())
}

#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Body {
    pub position: Float3,
    pub velocity: Float3,
    pub mass: f32,
    pub padding: [f32; 3],
}

pub const BODY: Body = Body {
    position: Float3::new([1.0, 2.0, 3.0]),
    velocity: Float3::new([4.0, 5.0, 6.0]),
    mass: 7.0,
    padding: [0.0; 3],
};

fn values_of_any_size_fill_a_range() -> Outcome {
    fn check<T: Pod + PartialEq + std::fmt::Debug>(queue: &Queue, len: usize, value: T) -> Outcome {
        let mut buffer = queue.zeros(len + 2)?;
        queue.fill(buffer.slice_mut(1..=len)?, value)?;
        let mut expected = vec![T::zeroed(); len + 2];
        expected[1..=len].fill(value);
        assert!(queue.download(&buffer)? == expected, "{len} of {value:?}");
        Ok(())
    }
    let queue = Queue::auto()?;
    check(&queue, 5, 7_u8)?;
    check(&queue, 50_001, [1_u8, 2, 3])?;
    check(&queue, 3001, BODY)?;
    check(&queue, 9, [5_u32; 6])?;
    check(&queue, 3, std::array::from_fn::<u8, 128, _>(|i| i as u8))?;
    check(&queue, 3, std::array::from_fn::<u8, 256, _>(|i| i as u8))
}

fn wrong_lengths_and_ranges_change_nothing() -> Outcome {
    let queue = Queue::auto()?;
    let mut buffer = queue.upload(&counting(8))?;
    let message = refusal(InvalidInput, queue.write(&mut buffer, &[1, 2]));
    assert!(
        message.contains("has 2") && message.contains("has 8"),
        "{message}"
    );
    refusal(InvalidInput, queue.read(&buffer, &mut [0; 9]));
    refusal(InvalidInput, queue.copy(&queue.zeros(7)?, &mut buffer));
    refusal(InvalidInput, buffer.slice(4..9));
    refusal(InvalidInput, buffer.slice(..=usize::MAX));
    refusal(InvalidInput, queue.copy_within(&mut buffer, 0..4, 3));
    refusal(
        InvalidInput,
        queue.copy_within(&mut buffer, 0..4, usize::MAX),
    );
    refusal(InvalidInput, queue.zeros::<u64>(usize::MAX / 4));
    refusal(InvalidInput, queue.zeros::<()>(3));
    refusal(InvalidInput, queue.upload(&[[0_u8; 0]; 3]));
    assert_eq!(queue.download(&buffer)?, counting(8));
    Ok(())
}

fn empty_buffers_transfers_and_launches_succeed() -> Outcome {
    let queue = Queue::auto()?;
    let (_, mut blend) = add_and_blend(&queue)?;
    let (empty, mut other) = (queue.upload::<u32>(&[])?, queue.zeros(0)?);
    let mut full = queue.upload(&counting(4))?;
    queue.write(&mut other, &[])?;
    queue.fill(full.slice_mut(4..)?, 9)?;
    queue.enqueue().copy(&empty, &mut other)?.wait()?;
    let plane = Placement::plane([0, 0], 2);
    queue.copy_rect(&empty, plane, &mut full, plane, [2, 0])?;
    assert!(queue.map(&empty)?.is_empty() && queue.map_mut(full.slice_mut(2..2)?)?.is_empty());
    assert!(queue.enqueue().read(&empty, Vec::new())?.wait()?.is_empty());
    assert!(full.sub_buffer(3..3)?.is_empty() && empty.try_clone(&queue)?.is_empty());
    // SAFETY: there are no work-items.
    unsafe {
        queue.launch(&mut blend, 0, (&empty, &mut full))?;
        queue
            .enqueue()
            .launch(&mut blend, [4, 0], (&empty, &mut full))?
            .wait()?;
    }
    assert_eq!(queue.download(&full)?, counting(4));
    Ok(())
}

fn rectangles_and_boxes_move_exactly_their_elements() -> Outcome {
    let queue = Queue::auto()?;
    // Four wide, three high, two deep.
    let source = queue.upload(&counting(24))?;
    let mut tile = [0; 5];
    queue.read_rect(
        &source,
        Placement::plane([2, 4], 4),
        &mut tile,
        Placement::plane([0, 0], 3),
        [2, 2],
    )?;
    assert_eq!(tile, [18, 19, 0, 22, 23]);

    let mut target = queue.zeros(12)?;
    let (from, to) = (
        Placement::volume([1, 1, 0], 4, 12),
        Placement::volume([1, 0, 0], 3, 6),
    );
    queue.copy_rect(&source, from, &mut target, to, [2, 2, 2])?;
    assert_eq!(
        queue.download(&target)?,
        [0, 5, 6, 0, 9, 10, 0, 17, 18, 0, 21, 22]
    );

    let (column, packed) = (
        Placement::volume([0, 1, 0], 3, 6),
        Placement::volume([0, 0, 1], 1, 1),
    );
    queue.write_rect(&mut target, column, &[70, 71, 72], packed, [1, 1, 2])?;
    assert_eq!(
        queue.download(&target)?,
        [0, 5, 6, 71, 9, 10, 0, 17, 18, 72, 21, 22]
    );
    Ok(())
}

fn a_pitch_past_the_host_slice_writes_nothing() -> Outcome {
    let queue = Queue::auto()?;
    let (buffer, mut host) = (queue.upload(&counting(16))?, [7; 32]);
    let whole = Placement::plane([0, 0], 4);
    for (origin, pitch) in [
        ([0, 0], 5),
        ([1, 0], 4),
        ([0, 1], 4),
        ([0, 0], 0),
        ([0, 0], usize::MAX / 2),
        ([0, usize::MAX], 4),
    ] {
        let place = Placement::plane(origin, pitch);
        refusal(
            InvalidInput,
            queue.read_rect(&buffer, whole, &mut host[..16], place, [4, 4]),
        );
        refusal(
            InvalidInput,
            queue.read_rect(&buffer, place, &mut host, whole, [4, 4]),
        );
    }
    assert_eq!(host, [7; 32]);
    Ok(())
}

fn a_pitch_that_is_never_stepped_by_may_be_huge() -> Outcome {
    let queue = Queue::auto()?;
    let (from, mut to, mut host) = (queue.upload(&[1_u8, 2, 3])?, queue.zeros(3)?, [0; 3]);
    let pitch = usize::MAX / 4;
    let row = Placement::plane([1, 0], pitch);
    queue.copy_rect(&from, row, &mut to, row, [2, 1])?;
    queue.read_rect(&to, row, &mut host, row, [2, 1])?;
    assert_eq!(host, [0, 2, 3]);
    let slice = Placement::volume([0, 1, 0], 1, pitch);
    queue.write_rect(&mut to, slice, &[7, 8, 9], slice, [1, 2, 1])?;
    assert_eq!(queue.download(&to)?, [0, 8, 9]);
    Ok(())
}

fn sub_buffers_share_storage_and_outlive_their_parent() -> Outcome {
    let queue = Queue::auto()?;
    let (mut add, _) = add_and_blend(&queue)?;
    let step = sub_buffer_step(&queue)?;
    let mut parent = queue.zeros::<u32>(step * 3)?;
    let mut child = parent.sub_buffer(step..)?;
    let mut grandchild = child.sub_buffer(step..step + 2)?;
    // SAFETY: one work-item for each element.
    unsafe { queue.launch(&mut add, 2, (5_u32, &mut grandchild))? };
    assert_eq!(
        queue.download(parent.slice(2 * step - 1..2 * step + 3)?)?,
        [0, 5, 5, 0]
    );
    assert_eq!(grandchild.memory().offset()?, 2 * step * 4);

    assert!(refusal(InvalidInput, parent.sub_buffer(1..)).contains("multiple of"));
    refusal(
        InvalidInput,
        queue.copy(&child, parent.slice_mut(..2 * step)?),
    );
    drop((parent, child));
    assert_eq!(queue.download(&grandchild)?, [5, 5]);
    Ok(())
}

fn map_guards_lend_the_contents() -> Outcome {
    let queue = Queue::auto()?;
    let mut buffer = queue.upload(&counting(6))?;
    let mut guard = queue.map_mut(buffer.slice_mut(2..5)?)?;
    assert_eq!(*guard, [2, 3, 4]);
    guard.reverse();
    guard.unmap()?;
    let (all, part) = (
        queue.map(&buffer)?,
        sibling(&queue)?.map(buffer.slice(4..)?)?,
    );
    assert_eq!((&*all, &*part), (&[0, 1, 4, 3, 2, 5][..], &[2, 5][..]));
    assert_eq!(queue.download(&buffer)?, *all);
    Ok(())
}

fn read_guards_outlive_each_other() -> Outcome {
    let queue = Queue::auto()?;
    let (other, values) = (sibling(&queue)?, counting(1 << 16));
    let mut buffer = queue.upload(&values)?;
    for (first, second) in [(0, 0), (0, 5), (5, 0)] {
        let ended = queue.map(buffer.slice(first..)?)?;
        let kept = other.map(buffer.slice(second..)?)?;
        ended.unmap()?;
        queue.finish()?;
        assert!(*kept == values[second..]);
        kept.unmap()?;
    }
    queue.fill(buffer.slice_mut(1..)?, 7)?;
    assert_eq!(queue.map(&buffer)?[..2], [0, 7]);
    Ok(())
}

fn read_guards_with_one_start_all_end() -> Outcome {
    let queue = Queue::auto()?;
    let mut buffer = queue.zeros::<u32>(64)?;
    for round in 0..300 {
        queue.fill(&mut buffer, round)?;
        let map = |len| queue.map(buffer.slice(..len)?);
        for guard in [map(64)?, map(32)?, map(16)?] {
            assert_eq!(guard[15], round);
            guard.unmap()?;
        }
    }
    Ok(())
}

fn forgotten_map_guard_makes_launch_fail() -> Outcome {
    let queue = Queue::auto()?;
    let (mut add, _) = add_and_blend(&queue)?;
    let mut buffer = queue.upload(&counting(4))?;
    // SAFETY: one work-item for each element.
    let mut launch =
        |buffer: &mut Buffer<u32>| unsafe { queue.launch(&mut add, 4, (1_u32, buffer)) };
    launch(&mut buffer)?;
    mem::forget(queue.map(&buffer)?);
    refusal(Mapped, launch(&mut buffer));
    assert_eq!(queue.download(&buffer)?, [1, 2, 3, 4]);

    let mut parent = queue.upload(&counting(4))?;
    let mut view = parent.sub_buffer(..)?;
    let guard = queue.map_mut(&mut view)?;
    refusal(Mapped, launch(&mut parent));
    refusal(Mapped, queue.download(&parent));
    refusal(Mapped, queue.map(&parent));
    drop(guard);
    Ok(launch(&mut parent)?)
}

fn casts_keep_the_bytes_or_give_the_buffer_back() -> Outcome {
    let queue = Queue::auto()?;
    let bits = queue.upload(&[1.0_f32, -2.0, 0.5])?.cast::<u32>()?;
    let bits = bits.cast::<u64>().unwrap_err().into_value().unwrap();
    let bits = bits.cast::<()>().unwrap_err().into_value().unwrap();
    assert_eq!(
        queue.download(&bits)?,
        [1.0_f32, -2.0, 0.5].map(f32::to_bits)
    );
    assert_eq!(bits.cast::<u16>()?.len(), 6);
    Ok(())
}

fn restricted_buffers_work_within_their_access() -> Outcome {
    let queue = Queue::auto()?;
    let (_, mut blend) = add_and_blend(&queue)?;
    let x = queue
        .buffer()
        .device_access(ReadOnly)
        .host_access(NoAccess)
        .upload(&counting(3))?;
    let mut y = queue.buffer().host_access(ReadOnly).filled(3, 10_u32)?;
    // SAFETY: one work-item for each element of both.
    unsafe { queue.launch(&mut blend, 3, (&x, &mut y))? };
    assert_eq!(queue.download(&y)?, [30, 31, 32]);
    assert!(x.memory().flags()?.contains(MemoryFlags::READ_ONLY));

    let mut inbox = queue.buffer().host_access(WriteOnly).zeros::<u32>(3)?;
    queue.write(inbox.slice_mut(1..)?, &[8, 9])?;
    queue.copy(&inbox, &mut y)?;
    assert_eq!(*queue.map(&y)?, [0, 8, 9]);
    Ok(())
}

fn clones_and_migrations_keep_the_contents() -> Outcome {
    let (queue, elsewhere) = (Queue::auto()?, Queue::auto()?);
    let mut original = queue.upload(&counting(5))?;
    let mut clone = original.try_clone(&queue)?;
    queue.fill(&mut original, 0)?;
    queue.migrate_to_host(&mut clone)?;
    queue.migrate(&mut clone)?;
    let mut view = clone.sub_buffer(..)?;
    let guard = queue.map(&clone)?;
    refusal(Mapped, queue.migrate(&mut view));
    drop(guard);
    let mut far = elsewhere.zeros(5)?;
    queue.copy_across(&clone, &elsewhere, &mut far)?;
    assert_eq!(elsewhere.download(&far)?, counting(5));
    Ok(())
}

fn memory_of_another_context_is_refused() -> Outcome {
    let (queue, other) = (Queue::auto()?, Queue::auto()?);
    let (mut add, _) = add_and_blend(&queue)?;
    let (mut own, mut foreign) = (queue.zeros::<u32>(1)?, other.zeros::<u32>(1)?);
    let event = other.enqueue().marker()?;
    // SAFETY: one work-item for each element.
    let launches = unsafe {
        [
            queue.launch(&mut add, 1, (1_u32, &mut foreign)),
            other.launch(&mut add, 1, (1_u32, &mut foreign)),
        ]
    };
    let others = [
        queue.download(&foreign).map(drop),
        queue.map(&foreign).map(drop),
        queue.copy(&foreign, &mut own),
        queue.migrate(&mut foreign),
        queue.enqueue().after([event]).fill(&mut own, 1).map(drop),
    ];
    for result in launches.into_iter().chain(others) {
        assert!(refusal(InvalidInput, result).contains("another context"));
    }
    Ok(())
}

fn contents_cross_to_another_platform() -> Outcome {
    with_two_drivers(|| {
        let mut queues = Vec::new();
        for platform in Library::load()?.platforms()? {
            queues.push(Queue::for_device(&platform.devices()?[0])?);
        }
        let [here, there] = &queues[..] else {
            panic!("{} platforms", queues.len())
        };
        let mut far = there.zeros(100)?;
        here.copy_across(&here.upload(&counting(100))?, there, &mut far)?;
        assert_eq!(there.download(&far)?, counting(100));
        Ok(())
    })
}

fn memory_answers_its_queries() -> Outcome {
    let buffer = Queue::auto()?.zeros::<u16>(21)?;
    assert_eq!(buffer.memory().size()?, 42);
    assert_eq!(buffer.memory().kind()?, MemoryKind::BUFFER);
    assert_answered(buffer.memory().queries(), &[]);
    Ok(())
}

fn memory_that_no_device_can_hold_is_refused() -> Outcome {
    let queue = Queue::auto()?;
    let device = queue.device();
    let room = device.global_mem_size()?;
    let lengths = [1 << 40, isize::MAX as u64].map(|len| isize::try_from(len).ok());
    for len in lengths.into_iter().flatten() {
        if len as u64 > room {
            refusal(OutOfMemory, queue.zeros::<u8>(len as usize));
            refusal(OutOfMemory, queue.pinned::<u8>(len as usize));
        }
    }
    let size = [
        device.image3d_max_width()?,
        device.image3d_max_height()?,
        device.image3d_max_depth()?,
    ];
    if size.iter().map(|&side| side as u64).product::<u64>() * 16 > room {
        assert!(Image3d::<Rgba<f32>>::zeros(&queue, size).is_err());
    }
    assert_eq!(queue.download(&queue.filled(2, 7)?)?, [7, 7]);
    Ok(())
}
