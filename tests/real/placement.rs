//! Offsets and pitches that some driver miscomputes. Each case checks the whole allocation.

use dyncl::pixel::{R, Rgba};
use dyncl::vector::{Float16, Long16};
use dyncl::{Feature, Image2d, Placement, Pod, Queue};
use test_harness::{Outcome, cases};

use crate::fixture::queue_with;

cases![
    an_image_is_copied_to_its_offset @ 1.1,
    a_rectangle_of_a_sub_buffer_goes_to_its_own_place @ 1.1,
    a_rectangle_may_wrap_round_the_rows_of_its_parent @ 1.1,
    as_many_rows_as_a_pitch_has_bytes_stay_apart @ 1.1,
    as_many_mapped_rows_as_a_row_has_pixels_stay_apart @ 1.1,
    widely_aligned_elements_can_be_mapped @ 1.1,
];

fn numbers(len: u32) -> Vec<u32> {
    (0..len).collect()
}

fn an_image_is_copied_to_its_offset() -> Outcome {
    let queue = queue_with(Feature::Images)?;
    let image = Image2d::<Rgba<u8>>::from_slice(&queue, [2, 1], &[[1; 4], [2; 4]])?;
    for offset in [2, 1 << 20] {
        let (mut buffer, mut expected) = (queue.zeros(offset + 16)?, vec![[0; 4]; offset + 16]);
        queue.copy_image_to_buffer(&image, buffer.slice_mut(offset..offset + 2)?)?;
        expected[offset..][..2].copy_from_slice(&[[1; 4], [2; 4]]);
        assert!(queue.download(&buffer)? == expected, "at {offset}");
    }
    Ok(())
}

fn a_rectangle_of_a_sub_buffer_goes_to_its_own_place() -> Outcome {
    let queue = Queue::auto()?;
    let (view, mut small) = (
        queue.upload(&numbers(2048))?.sub_buffer(1024..)?,
        queue.zeros(6)?,
    );
    let (from, to) = (Placement::plane([1, 0], 4), Placement::plane([0, 0], 3));
    queue.copy_rect(&view, from, &mut small, to, [2, 2])?;
    assert_eq!(queue.download(&small)?, [1025, 1026, 0, 1029, 1030, 0]);
    Ok(())
}

fn a_rectangle_may_wrap_round_the_rows_of_its_parent() -> Outcome {
    let queue = Queue::auto()?;
    let view = queue.upload(&numbers(2048))?.sub_buffer(1024..)?;
    // 1024 is neither a whole number of these rows, nor of these slices.
    let (there, here) = (
        Placement::volume([0, 0, 0], 7, 35),
        Placement::volume([0, 0, 0], 6, 30),
    );
    let mut read = vec![0; 90];
    queue.read_rect(&view, there, &mut read, here, [6, 5, 3])?;
    let expected = (0..90).map(|at| 1024 + at / 30 * 35 + at % 30 / 6 * 7 + at % 6);
    assert_eq!(read, Vec::from_iter(expected));
    Ok(())
}

fn as_many_rows_as_a_pitch_has_bytes_stay_apart() -> Outcome {
    let (queue, data) = (Queue::auto()?, numbers(64));
    let (source, at, extent) = (queue.upload(&data)?, Placement::plane([0, 0], 4), [2, 16]);
    let expected = Vec::from_iter(data.iter().map(|&n| if n % 4 < 2 { n } else { 0 }));
    let (mut copied, mut written, mut read) = (queue.zeros(64)?, queue.zeros(64)?, [0; 64]);
    queue.copy_rect(&source, at, &mut copied, at, extent)?;
    queue.write_rect(&mut written, at, &data, at, extent)?;
    queue.read_rect(&source, at, &mut read, at, extent)?;
    assert_eq!(queue.download(&copied)?, expected);
    assert_eq!(queue.download(&written)?, expected);
    assert_eq!(read[..], expected);
    Ok(())
}

fn as_many_mapped_rows_as_a_row_has_pixels_stay_apart() -> Outcome {
    let queue = queue_with(Feature::Images)?;
    let mut expected = numbers(256);
    let mut image = Image2d::<R<u32>>::from_slice(&queue, [16, 16], &expected)?;
    let mut map = queue.map_image_mut(image.region_mut([2, 0], [2, 16])?)?;
    for (row, whole) in map.rows_mut().zip(expected.chunks_mut(16)) {
        assert_eq!(*row, whole[2..4]);
        row.fill(999);
        whole[2..4].fill(999);
    }
    map.unmap()?;
    assert_eq!(queue.download_image(&image)?, expected);
    Ok(())
}

fn widely_aligned_elements_can_be_mapped() -> Outcome {
    fn swap_two<T: Pod>(queue: &Queue) -> Outcome {
        // Drivers align by chance, so many buffers are kept and tried.
        let mut kept = Vec::new();
        for len in 2..20 {
            let mut bytes = Vec::from_iter((0..len * size_of::<T>()).map(|at| (at / 3) as u8));
            let mut buffer = queue.upload(&bytes)?.cast::<T>()?;
            assert_eq!(bytemuck::cast_slice::<T, u8>(&queue.map(&buffer)?), bytes);
            queue.map_mut(buffer.slice_mut(..2)?)?.swap(0, 1);
            bytes[..2 * size_of::<T>()].rotate_left(size_of::<T>());
            assert_eq!(
                bytemuck::cast_slice::<T, u8>(&queue.download(&buffer)?),
                bytes
            );
            kept.push(buffer);
        }
        Ok(())
    }
    let queue = Queue::auto()?;
    swap_two::<Float16>(&queue)?;
    swap_two::<Long16>(&queue)
}
