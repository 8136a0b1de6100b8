//! Every kind of command is accepted and completes. No case here looks at data, so they all mean
//! something on a driver that checks arguments but runs nothing.

use dyncl::geometry::{Geometry, Line, LineArray, LineBuffer, Plane, PlaneArray, Volume};
use dyncl::pixel::Rgba;
use dyncl::{
    Buffer, CommandStatus, ErrorKind, Feature, Image, Image2d, Local, NdRange, Placement, Program,
    Queue, Sampler, SvmVec,
};
use test_harness::{Outcome, cases};

use crate::buffer::sub_buffer_step;
use crate::fixture::{queue_with, sibling};

cases![
    commands_on_buffers_and_sub_buffers @ 1.1 @ 1.2,
    commands_on_each_kind_of_image @ 1.1 @ 1.2,
    commands_on_shared_memory,
    a_launch_with_each_kind_of_argument @ 1.1 @ 1.2,
];

/// A command that failed after it was accepted shows here.
fn all_complete(queue: &Queue) -> Outcome {
    let marker = queue.enqueue().marker()?;
    queue.finish()?;
    assert_eq!(marker.status()?, CommandStatus::COMPLETE);
    Ok(())
}

fn commands_on_buffers_and_sub_buffers() -> Outcome {
    let queue = Queue::auto()?;
    let (other, start) = (sibling(&queue)?, sub_buffer_step(&queue)?);
    let mut whole: Buffer<u32> = queue.zeros(start + 64)?;
    let (view, source) = (whole.sub_buffer(start..)?, other.upload(&[1; 64])?);
    let (spaced, packed) = (
        Placement::volume([1, 1, 1], 4, 16),
        Placement::volume([0; 3], 2, 4),
    );
    for mut buffer in [whole, view] {
        queue.fill(buffer.slice_mut(1..9)?, 7)?;
        other.write(buffer.slice_mut(3..5)?, &[1, 2])?;
        queue.read(buffer.slice(5..7)?, &mut [0; 2])?;
        other.copy(source.slice(1..4)?, buffer.slice_mut(2..5)?)?;
        queue.write_rect(&mut buffer, spaced, &[1; 8], packed, [2; 3])?;
        other.read_rect(&buffer, spaced, &mut [0; 8], packed, [2; 3])?;
        queue.copy_rect(&source, packed, &mut buffer, spaced, [2; 3])?;
        other.map(buffer.slice(1..)?)?.unmap()?;
        queue.map_mut(buffer.slice_mut(1..)?)?.unmap()?;
        other.migrate_to_host(&mut buffer)?;
        queue.migrate(&mut buffer)?;
    }
    all_complete(&queue).and(all_complete(&other))
}

fn commands_on_each_kind_of_image() -> Outcome {
    let queue = queue_with(Feature::Images)?;
    let made = [
        commands_on_an_image::<Plane>(&queue)?,
        commands_on_an_image::<Volume>(&queue)?,
        commands_on_an_image::<Line>(&queue)?,
        commands_on_an_image::<LineArray>(&queue)?,
        commands_on_an_image::<LineBuffer>(&queue)?,
        commands_on_an_image::<PlaneArray>(&queue)?,
    ];
    let since_1_2 = queue.device().version() >= dyncl::Version::V1_2;
    assert_eq!(
        made,
        [true, true, since_1_2, since_1_2, since_1_2, since_1_2]
    );
    all_complete(&queue)
}

/// Whether the device has such images.
fn commands_on_an_image<G: Geometry<Coords: Default>>(queue: &Queue) -> dyncl::Result<bool> {
    let [size, origin, extent] = [5, 1, 3].map(|number| {
        let mut coords = G::Coords::default();
        coords.as_mut().fill(number);
        coords
    });
    let mut image = match Image::<Rgba<u8>, G>::zeros(queue, size) {
        Err(error) if error.kind() == ErrorKind::Unsupported => return Ok(false),
        made => made?,
    };
    let source = image.try_clone(queue)?;
    let mut pixels = queue.download_image(source.region(origin, extent)?)?;
    queue.write_image(image.region_mut(origin, extent)?, &pixels)?;
    queue.fill_image(image.region_mut(origin, extent)?, [7; 4])?;
    queue.copy_image(
        source.region(origin, extent)?,
        image.region_mut(origin, extent)?,
    )?;
    queue.map_image(image.region(origin, extent)?)?.unmap()?;
    queue
        .map_image_mut(image.region_mut(origin, extent)?)?
        .unmap()?;
    pixels.push([0; 4]);
    let mut buffer = queue.upload(&pixels)?;
    queue.copy_buffer_to_image(buffer.slice(1..)?, image.region_mut(origin, extent)?)?;
    queue.copy_image_to_buffer(image.region(origin, extent)?, buffer.slice_mut(1..)?)?;
    Ok(true)
}

fn commands_on_shared_memory() -> Outcome {
    let queue = queue_with(Feature::SvmCoarse)?;
    let source = SvmVec::<u32>::from_slice(&queue, &[1; 8])?;
    let mut target = SvmVec::<u32>::zeros(&queue, 8)?;
    target.fill(&queue, 1..5, 7)?;
    target.copy_from(&queue, &source, 1..4, 2)?;
    target.map(&queue)?.unmap()?;
    target.map_mut(&queue)?.unmap()?;
    target.migrate_to_host(&queue)?;
    target.migrate(&queue)?;
    all_complete(&queue)
}

fn a_launch_with_each_kind_of_argument() -> Outcome {
    const SOURCE: &str = "
        kernel void each(float scale, constant float *bias, global const float *absent, local float *room,
                         read_only image2d_t image, sampler_t sampler, global float *out) {
            size_t i = get_local_id(0);
            room[i] = read_imagef(image, sampler, (float2)(0.5f)).x * scale + *bias;
            out[i] = absent ? absent[i] : room[i];
        }";
    let queue = queue_with(Feature::Images)?;
    let mut kernel = Program::build(queue.context(), SOURCE)?.kernel("each")?;
    let image = Image2d::<Rgba<f32>>::zeros(&queue, [2, 2])?;
    let sampler = Sampler::builder(queue.context()).build()?;
    let (bias, mut out) = (queue.upload(&[1.0_f32])?, queue.zeros::<f32>(2)?);
    let (absent, room) = (None::<&Buffer<f32>>, Local::<f32>::new(2));
    let args = (2.0_f32, &bias, absent, room, &image, &sampler, &mut out);
    // SAFETY: each of the two work-items has an element of `room` and of `out`.
    unsafe { queue.launch(&mut kernel, NdRange::new([2]).local([2]).offset([3]), args)? };
    all_complete(&queue)
}
