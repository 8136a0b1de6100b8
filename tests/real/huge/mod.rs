//! Sizes, offsets and pitches that do not fit in 32 bits, where drivers cut some of them short.

mod rig;

use dyncl::access::NoAccess;
use dyncl::geometry::{Geometry, Plane, Volume};
use dyncl::pixel::{Format, R, Rgba};
use dyncl::{ErrorKind, Feature, Image, NdRange, Placement, Program, Queue, Staging, SvmVec};
use test_harness::{Outcome, cases};

use self::rig::{BLANK, EDGE, LEN, Move, Rig};
use crate::fixture::queue_with;

cases![
    fills_set_just_their_range,
    fills_of_far_sub_buffers_set_just_their_range,
    copies_move_just_their_range,
    reads_and_writes_move_just_their_range,
    maps_lend_just_their_range,
    rectangles_move_just_their_bytes,
    volumes_keep_every_pixel,
    planes_keep_every_pixel,
    shared_memory_is_filled_and_copied,
    launches_number_every_work_item,
];

const RANGES: &[Move] = &[
    Move::linear(0, 0, EDGE - 1),
    Move::linear(0, 0, EDGE),
    Move::linear(3, 5, 2 * EDGE + 5),
    Move::linear(7, EDGE - 100, 99),
    Move::linear(7, EDGE + 3, 100),
    Move::linear(EDGE + 3, 2 * EDGE + 5, EDGE / 4),
    Move::linear(2 * EDGE + 5, 7, 100),
];

fn fills_set_just_their_range() -> Outcome {
    Rig::each(RANGES, |rig, moved| {
        let to = rig.target.slice_mut(moved.to..moved.to + moved.len())?;
        rig.queue.fill(to, 7)?;
        rig.expect(&rig.target, moved, Some(7))?;
        // Wider elements lie further out than their index says.
        rig.blank_target()?;
        let mut pairs = rig.target.sub_buffer(..)?.cast::<[u8; 2]>()?;
        let (to, len) = (moved.to / 2, moved.len() / 2);
        rig.queue.fill(pairs.slice_mut(to..to + len)?, [7; 2])?;
        rig.expect(&rig.target, Move::linear(0, 2 * to, 2 * len), Some(7))
    })
}

fn fills_of_far_sub_buffers_set_just_their_range() -> Outcome {
    Rig::each(&[EDGE, 2 * EDGE], |rig, start| {
        let mut view = rig.target.sub_buffer(start..)?;
        rig.queue.fill(view.slice_mut(3..100)?, 7)?;
        rig.expect(&rig.target, Move::linear(0, start + 3, 97), Some(7))
    })
}

fn copies_move_just_their_range() -> Outcome {
    Rig::each(RANGES, |rig, moved| {
        let from = rig.source.slice(moved.from..moved.from + moved.len())?;
        rig.queue.copy(
            from,
            rig.target.slice_mut(moved.to..moved.to + moved.len())?,
        )?;
        rig.expect(&rig.target, moved, None)
    })
}

fn reads_and_writes_move_just_their_range() -> Outcome {
    Rig::each(&RANGES[2..], |rig, moved| {
        for staging in [Staging::new(), Staging::OFF] {
            rig.blank_target()?;
            let queue = Queue::builder(rig.queue.context())
                .staging(staging)
                .build()?;
            let host = queue.download(rig.source.slice(moved.from..moved.from + moved.len())?)?;
            queue.write(
                rig.target.slice_mut(moved.to..moved.to + moved.len())?,
                &host,
            )?;
            rig.expect(&rig.target, moved, None)?;
        }
        Ok(())
    })?;
    // This one is copied as it is created.
    Rig::each(&[Move::WHOLE], |rig, whole| {
        let host = rig.queue.download(&rig.source)?;
        rig.expect(
            &rig.queue.buffer().host_access(NoAccess).upload(&host)?,
            whole,
            None,
        )
    })
}

fn maps_lend_just_their_range() -> Outcome {
    Rig::each(&RANGES[2..], |rig, moved| {
        let from = rig
            .queue
            .map(rig.source.slice(moved.from..moved.from + moved.len())?)?;
        let to = rig.target.slice_mut(moved.to..moved.to + moved.len())?;
        rig.queue.map_mut(to)?.copy_from_slice(&from);
        rig.expect(&rig.target, moved, None)
    })
}

/// Whether a command ran. A driver that cannot take its numbers may refuse it instead.
fn ran(numbers: &[usize], result: dyncl::Result<()>) -> dyncl::Result<bool> {
    let is_past_edge = numbers.iter().any(|&number| number >= EDGE);
    match result {
        Err(error) if is_past_edge && error.kind() == ErrorKind::Unsupported => Ok(false),
        result => result.map(|()| true),
    }
}

fn rectangles_move_just_their_bytes() -> Outcome {
    const K: usize = 1024;
    // Origin, extent, and the pitches of rows and of slices, of which a plane has none.
    let boxes = [
        ([0, 0, 0], [2 * EDGE + 5, 1, 1], [2 * EDGE + 5, 0]),
        ([0, 0, 0], [9, 3, 1], [EDGE + 8, 0]),
        ([0, 2 * EDGE + 3, 0], [1, 9, 1], [1, 0]),
        ([0, 0, 0], [9, 3, 2], [K, 2 * EDGE + K]),
        ([3, 0, 0], [9, 3, 1], [EDGE - 1, 0]),
        ([0, 0, 0], [EDGE - 1, 2, 1], [EDGE - 1, 0]),
        ([3, 2 * EDGE / K + 3, 0], [9, 3, 1], [K, 0]),
        ([3, 0, 0], [K - 9, LEN / K, 1], [K, 0]),
        ([0, 0, 0], [K, LEN / K, 1], [K, 0]),
        ([3, 1, 2 * EDGE / K + 3], [9, 3, 2], [32, K]),
        ([3, 1, 0], [9, 3, 3], [K, EDGE - K]),
        ([0, 1, 0], [K - 9, EDGE / K / 16 - 1, 40], [K, EDGE / 16]),
    ];
    Rig::each(&boxes, |rig, (origin, extent, [row_pitch, slice_pitch])| {
        let ([x, y, z], [width, height, _]) = (origin, extent);
        let to = x + y * row_pitch + z * slice_pitch;
        let mut moved = Move {
            from: to,
            to,
            extent,
            row_pitch,
            slice_pitch,
        };
        let numbers = [&origin[..], &extent, &[row_pitch, slice_pitch]].concat();
        if slice_pitch > 0 {
            let place = Placement::volume(origin, row_pitch, slice_pitch);
            return rectangle_moves(rig, place, extent, moved, &numbers);
        }
        moved.slice_pitch = LEN;
        rectangle_moves(
            rig,
            Placement::plane([x, y], row_pitch),
            [width, height],
            moved,
            &numbers,
        )
    })
}

fn rectangle_moves<const N: usize>(
    rig: &mut Rig,
    place: Placement<N>,
    extent: [usize; N],
    moved: Move,
    numbers: &[usize],
) -> Outcome {
    if ran(
        numbers,
        rig.queue
            .copy_rect(&rig.source, place, &mut rig.target, place, extent),
    )? {
        rig.expect(&rig.target, moved, None)?;
    }
    rig.blank_target()?;
    let mut host = vec![0; LEN];
    let read = rig
        .queue
        .read_rect(&rig.source, place, &mut host, place, extent);
    let written = rig
        .queue
        .write_rect(&mut rig.target, place, &host, place, extent);
    if ran(numbers, read)? && ran(numbers, written)? {
        rig.expect(&rig.target, moved, None)?;
    }
    Ok(())
}

fn volumes_keep_every_pixel() -> Outcome {
    image_keeps_every_pixel::<R<u8>, Volume>([2048, 2048, LEN >> 22])
}

fn planes_keep_every_pixel() -> Outcome {
    image_keeps_every_pixel::<Rgba<u32>, Plane>([1 << 15, LEN >> 19])
}

fn image_keeps_every_pixel<F: Format, G: Geometry>(size: G::Coords) -> Outcome {
    queue_with(Feature::Images)?;
    Rig::each(&[Move::WHOLE], |rig, whole| {
        let queue = rig.queue.clone();
        let source = rig.source.sub_buffer(..)?.cast::<F::Pixel>()?;
        let mut target = rig.target.sub_buffer(..)?.cast::<F::Pixel>()?;
        let mut image = Image::<F, G>::from_slice(&queue, size, &queue.download(&source)?)?;
        queue.copy_image_to_buffer(&image.try_clone(&queue)?, &mut target)?;
        rig.expect(&rig.target, whole, None)?;

        let (mut origin, mut extent) = (size, size);
        origin.as_mut().iter_mut().for_each(|side| *side -= 1);
        origin.as_mut()[0] = 0;
        extent.as_mut()[1..].fill(1);
        let first = source.len() - size.as_ref()[0];
        let start = first * size_of::<F::Pixel>();
        let mut expect_last_row = |image: &Image<F, G>, fill| {
            rig.blank_target()?;
            queue
                .copy_image_to_buffer(image.region(origin, extent)?, target.slice_mut(first..)?)?;
            rig.expect(&rig.target, Move::linear(start, start, LEN - start), fill)
        };
        expect_last_row(&image, None)?;
        let pixel = |byte| bytemuck::pod_read_unaligned(&[byte; 16][..size_of::<F::Pixel>()]);
        queue.fill_image(image.region_mut(origin, extent)?, pixel(7))?;
        expect_last_row(&image, Some(7))?;
        queue
            .map_image_mut(image.region_mut(origin, extent)?)?
            .rows_mut()
            .for_each(|row| row.fill(pixel(9)));
        expect_last_row(&image, Some(9))?;
        queue.copy_buffer_to_image(source.slice(first..)?, image.region_mut(origin, extent)?)?;
        expect_last_row(&image, None)?;

        queue.write(&mut target, &queue.download_image(&image)?)?;
        rig.expect(&rig.target, whole, None)
    })
}

fn shared_memory_is_filled_and_copied() -> Outcome {
    queue_with(Feature::SvmCoarse)?;
    let mut stamped = None;
    Rig::each(RANGES, |rig, moved| {
        let queue = &rig.queue;
        let mut target = SvmVec::<u8>::filled(queue, LEN, BLANK)?;
        target.fill(queue, moved.to..moved.to + moved.len(), 7)?;
        rig.expect(&target, moved, Some(7))?;
        let source = match &stamped {
            Some(source) => source,
            None => stamped.insert(SvmVec::<u8>::from_slice(
                queue,
                &queue.download(&rig.source)?,
            )?),
        };
        target.copy_from(
            queue,
            source,
            moved.from..moved.from + moved.len(),
            moved.to,
        )?;
        rig.expect(&target, moved, None)
    })
}

fn launches_number_every_work_item() -> Outcome {
    let ranges = [
        (0, 2 * EDGE + 256),
        (2 * EDGE + 3, 256),
        (EDGE + 3, EDGE),
        (EDGE - 1, EDGE + 257),
        (0, 2 * EDGE + 1),
    ];
    Rig::each(&ranges, |rig, (first, count)| {
        let source = "kernel void mark(global uchar *x) { x[get_global_id(0)] = 7; }";
        let mut mark = Program::build(rig.queue.context(), source)?.kernel("mark")?;
        let range = NdRange::new([count]).offset([first]);
        // SAFETY: each work-item writes one byte, and the range ends within the buffer.
        let launched = unsafe { rig.queue.launch(&mut mark, range, (&mut rig.target,)) };
        let count = if ran(&[first], launched)? { count } else { 0 };
        rig.expect(&rig.target, Move::linear(0, first, count), Some(7))
    })
}
