//! Mistakes that never reach the driver.

use std::fmt::Debug;
use std::mem;

use dyncl::ErrorKind::{self, InvalidInput, Mapped, Unsupported};
use dyncl::access::ReadWrite;
use dyncl::pixel::Rgb565;
use dyncl::raw::CL_DEVICE_IMAGE_PITCH_ALIGNMENT;
use dyncl::{
    AddressingMode, FilterMode, Image1d, Image1dArray, Image1dBuffer, Image2d, Image3d, MemoryKind,
    Program, Queue, Result, Sampler,
};
use fake_driver::{Answer, Device, Script};

use crate::{Quad, open};

#[track_caller]
fn refused(outcome: Result<impl Debug>, kind: ErrorKind, words: &str) {
    let error = outcome.unwrap_err();
    assert!(
        error.kind() == kind && error.code().is_none() && error.to_string().contains(words),
        "{error:?}"
    );
}

#[test]
fn impossible_images_are_refused() {
    let (_fake, queue) = open(Script::default());
    let zeros = |size| Image2d::<Quad>::zeros(&queue, size);
    refused(zeros([4, 0]), InvalidInput, "[4, 0] has no pixel");
    refused(zeros([usize::MAX / 4, 2]), InvalidInput, "overflows");
    refused(zeros([1 << 24, 1]), Unsupported, "is over the");
    refused(
        Image2d::<Quad>::from_slice(&queue, [2, 2], &[[0; 4]; 3]),
        InvalidInput,
        "3 elements",
    );
    refused(
        Image2d::<Rgb565>::zeros(&queue, [2, 2]),
        Unsupported,
        "CL_RGB of CL_UNORM_SHORT_565",
    );
    refused(
        queue.context().image_formats(MemoryKind::BUFFER, ReadWrite),
        InvalidInput,
        "not a kind of image",
    );
    refused(
        Image1dBuffer::<Quad>::from_buffer(&mut queue.zeros(0).unwrap()),
        InvalidInput,
        "no pixel",
    );
}

#[test]
fn what_a_device_lacks_is_unsupported() {
    let (_fake, queue) = open(Script::devices([
        Device::gpu("Plain").with(|device| device.images = false)
    ]));
    refused(
        Image2d::<Quad>::zeros(&queue, [1, 1]),
        Unsupported,
        "image support",
    );
    refused(
        Sampler::builder(queue.context()).build(),
        Unsupported,
        "image support",
    );

    let (_fake, queue) = open(Script::version("1.1"));
    refused(
        Image1d::<Quad>::zeros(&queue, [1]),
        Unsupported,
        "needs OpenCL 1.2",
    );
    refused(
        Image3d::<Quad>::zeros(&queue, [2, 2, 1]),
        Unsupported,
        "needs OpenCL 1.2",
    );
    let mut buffer = queue.zeros(4).unwrap();
    refused(
        Image2d::<Quad>::from_buffer(&mut buffer, [2, 2], 2),
        Unsupported,
        "cl_khr_image2d_from_buffer",
    );
}

#[test]
fn regions_and_host_slices_must_fit() -> Result<()> {
    let (fake, queue) = open(Script::default());
    let mut image = Image2d::<Quad>::zeros(&queue, [4, 3])?;
    let mut layers = Image1dArray::<Quad>::zeros(&queue, [4, 3])?;
    let (mut tall, mut buffer) = (Image2d::<Quad>::zeros(&queue, [3, 4])?, queue.zeros(11)?);
    fake.reset_calls();
    for (origin, extent) in [
        ([1, 0], [4, 1]),
        ([0, 4], [0, 0]),
        ([2, 0], [usize::MAX, 1]),
    ] {
        refused(
            image.region(origin, extent),
            InvalidInput,
            "not within an image of [4, 3]",
        );
    }
    refused(
        queue.read_image(&image, &mut [[0; 4]; 11]),
        InvalidInput,
        "has 11",
    );
    let short = queue.enqueue().read_image(&image, vec![[7; 4]; 11]);
    assert_eq!(short.unwrap_err().into_value(), Some(vec![[7; 4]; 11]));
    refused(
        queue.scope(|scope| scope.write_image(&mut image, &[[0; 4]; 11])),
        InvalidInput,
        "has 11",
    );
    refused(
        queue.write_image(&mut image, &[[0; 4]; 13]),
        InvalidInput,
        "has 13",
    );
    refused(
        queue.copy_buffer_to_image(&buffer, &mut image),
        InvalidInput,
        "has 11",
    );
    refused(
        queue.copy_image_to_buffer(&image, &mut buffer),
        InvalidInput,
        "has 11",
    );
    refused(
        queue.copy_image(&image, &mut tall),
        InvalidInput,
        "[3, 4, 1]",
    );
    refused(
        queue.copy_image(&image, &mut layers),
        InvalidInput,
        "1D array",
    );
    refused(
        queue.copy_image_within(&mut image, [0, 0], [1, 1], [2, 2]),
        InvalidInput,
        "overlap",
    );
    assert_eq!(fake.total_calls(), 0);
    Ok(())
}

#[test]
fn an_image_over_a_buffer_fits_it_and_is_not_copied_onto_it() -> Result<()> {
    let (_fake, queue) =
        open(Script::default().answer(CL_DEVICE_IMAGE_PITCH_ALIGNMENT, Answer::value(4_u32)));
    let mut buffer = queue.zeros(12)?;
    let mut plane = |size, pitch| Image2d::<Quad>::from_buffer(&mut buffer, size, pitch);
    refused(
        plane([2, 4], 4),
        InvalidInput,
        "does not fit a buffer of 12",
    );
    refused(plane([5, 1], 4), InvalidInput, "does not fit");
    refused(plane([2, 2], usize::MAX), InvalidInput, "overflows");
    refused(plane([2, 2], 3), InvalidInput, "multiple of 4");
    let mut plane = plane([4, 2], 4)?;
    refused(
        queue.copy_image_to_buffer(&plane, buffer.slice_mut(4..)?),
        InvalidInput,
        "overlap",
    );
    queue.copy_buffer_to_image(buffer.slice(8..)?, plane.region_mut([0, 0], [4, 1])?)?;
    let line = Image1dBuffer::<Quad>::from_buffer(&mut buffer)?;
    refused(
        queue.copy_image_to_buffer(&line, &mut buffer),
        InvalidInput,
        "overlap",
    );
    Ok(())
}

#[test]
fn objects_of_another_context_are_refused_even_for_nothing() -> Result<()> {
    let (fake, queue) = open(Script::default());
    let stranger = Queue::for_device(queue.device())?;
    let mut image = Image2d::<Quad>::zeros(&queue, [2, 2])?;
    for extent in [[2, 2], [0, 2]] {
        refused(
            stranger.download_image(image.region([0, 0], extent)?),
            InvalidInput,
            "another context",
        );
        refused(
            stranger.map_image(image.region([0, 0], extent)?),
            InvalidInput,
            "another context",
        );
        refused(
            stranger.fill_image(image.region_mut([0, 0], extent)?, [1; 4]),
            InvalidInput,
            "another context",
        );
    }
    let mut kernel =
        Program::build(stranger.context(), "kernel void k(sampler_t s) {}")?.kernel("k")?;
    let sampler = Sampler::builder(queue.context()).build()?;
    // SAFETY: the kernel does nothing.
    refused(
        unsafe { stranger.launch(&mut kernel, 1, (&sampler,)) },
        InvalidInput,
        "another context",
    );
    assert_eq!(fake.violations(), [""; 0]);
    Ok(())
}

#[test]
fn a_forgotten_map_guard_makes_later_commands_fail() -> Result<()> {
    let (_fake, queue) = open(Script::default());
    let mut image = Image2d::<Quad>::zeros(&queue, [2, 2])?;
    let mut map = queue.map_image_mut(&mut image)?;
    assert!(map.row(1).is_some() && map.row(2).is_none() && map.row_mut(2).is_none());
    mem::forget(map);
    refused(queue.download_image(&image), Mapped, "still mapped");
    Ok(())
}

#[test]
fn a_sampler_needs_modes_that_exist_together() {
    let (_fake, queue) = open(Script::default());
    let builder = || Sampler::builder(queue.context());
    refused(
        builder().addressing_mode(AddressingMode::REPEAT).build(),
        InvalidInput,
        "unnormalized",
    );
    refused(
        builder()
            .addressing_mode(AddressingMode::from_raw(1))
            .build(),
        InvalidInput,
        "no sampler",
    );
    refused(
        builder().filter_mode(FilterMode::from_raw(1)).build(),
        InvalidInput,
        "no sampler",
    );
}

#[test]
fn a_shared_image_is_not_given_to_a_parameter_that_writes() -> Result<()> {
    let (_fake, queue) = open(Script::default());
    let mut kernel = Program::build(queue.context(), "kernel void k(write_only image2d_t to) {}")?
        .kernel("k")?;
    let image = Image2d::<Quad>::zeros(&queue, [2, 2])?;
    // SAFETY: the kernel does nothing.
    let outcome = unsafe { queue.launch(&mut kernel, 1, (&image,)) };
    refused(
        outcome,
        InvalidInput,
        "expected `write_only image2d_t`, got `&Image2d<Rgba<u8>>`",
    );
    Ok(())
}
