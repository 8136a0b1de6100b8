//! Images and samplers as the arguments of kernels.

use std::fs::File;
use std::io::BufReader;

use dyncl::access::{ReadOnly, WriteOnly};
use dyncl::pixel::{Bgra, Depth32, Rgba, Unorm8};
use dyncl::vector::Float4;
use dyncl::{
    AddressingMode, ErrorKind, FilterMode, Image1d, Image1dArray, Image1dBuffer, Image2d,
    Image2dArray, Image3d, Program, Queue, Sampler, UserEvent, Version,
};
use test_harness::{Child, Outcome, cases, example, run, skip};

cases![
    a_sampler_decides_what_lies_between_and_beyond_pixels @ 1.1 @ 1.2,
    a_sampler_may_be_dropped_before_its_launch_runs @ 1.1,
    a_kernel_reads_each_geometry_and_writes_a_plane,
    a_kernel_reads_depths,
    #[cfg(feature = "half")]
    each_offered_format_of_halves_is_read_right @ 1.1,
    the_blur_example_agrees_with_the_cpu @ 1.1,
];

const SAMPLE: &str = "
    kernel void sample(read_only image2d_t image, sampler_t sampler, float x, global float4 *color) {
        *color = read_imagef(image, sampler, (float2)(x, 0.5f));
    }";

/// Red, then blue.
fn two_pixels(queue: &Queue) -> dyncl::Result<Image2d<Bgra<Unorm8>, ReadOnly>> {
    Image2d::from_slice(queue, [2, 1], &[[0, 0, 255, 255], [255, 0, 0, 255]])
}

fn a_sampler_decides_what_lies_between_and_beyond_pixels() -> Outcome {
    let queue = Queue::auto()?;
    let mut kernel = Program::build(queue.context(), SAMPLE)?.kernel("sample")?;
    let (image, mut color) = (two_pixels(&queue)?, queue.zeros::<Float4>(1)?);
    let (red, blue) = ([1.0, 0.0, 0.0, 1.0], [0.0, 0.0, 1.0, 1.0]);
    for (normalized, addressing, filter, x, expected) in [
        (
            false,
            AddressingMode::CLAMP_TO_EDGE,
            FilterMode::NEAREST,
            9.5_f32,
            blue,
        ),
        (
            false,
            AddressingMode::CLAMP,
            FilterMode::NEAREST,
            9.5,
            [0.0; 4],
        ),
        (
            false,
            AddressingMode::CLAMP_TO_EDGE,
            FilterMode::LINEAR,
            1.0,
            [0.5, 0.0, 0.5, 1.0],
        ),
        (true, AddressingMode::NONE, FilterMode::NEAREST, 0.75, blue),
        (true, AddressingMode::REPEAT, FilterMode::NEAREST, 1.25, red),
        (
            true,
            AddressingMode::MIRRORED_REPEAT,
            FilterMode::NEAREST,
            1.25,
            blue,
        ),
    ] {
        let builder = Sampler::builder(queue.context()).normalized_coords(normalized);
        let sampler = builder
            .addressing_mode(addressing)
            .filter_mode(filter)
            .build()?;
        let answers = (
            sampler.normalized_coords()?,
            sampler.addressing_mode()?,
            sampler.filter_mode()?,
        );
        assert_eq!(answers, (normalized, addressing, filter));
        // SAFETY: one work-item writes one element, and the sampler or `x` keeps the read in bounds.
        unsafe { queue.launch(&mut kernel, 1, (&image, &sampler, x, &mut color))? };
        let seen = queue.download(&color)?[0];
        assert!(
            seen.iter().zip(expected).all(|(a, b)| (a - b).abs() < 0.01),
            "{seen:?} by {sampler:?}"
        );
    }
    Ok(())
}

fn a_sampler_may_be_dropped_before_its_launch_runs() -> Outcome {
    // With these, glibc overwrites what is freed.
    let spoiling = [
        ("MALLOC_PERTURB_", "165"),
        ("GLIBC_TUNABLES", "glibc.malloc.tcache_count=0"),
    ];
    Child::new()
        .envs(spoiling)
        .run(launch_with_dropped_arguments)
}

fn launch_with_dropped_arguments() -> Outcome {
    let queue = Queue::auto()?;
    let mut kernel = Program::build(queue.context(), SAMPLE)?.kernel("sample")?;
    let (image, mut color) = (two_pixels(&queue)?, queue.zeros::<Float4>(1)?);
    let sampler = Sampler::builder(queue.context()).build()?;
    // SAFETY: the event is completed before anything waits or is released but the arguments.
    let start = unsafe { UserEvent::new(queue.context())? };
    let args = (&image, &sampler, 9.5_f32, &mut color);
    // SAFETY: one work-item writes one element, and the sampler keeps the read in bounds.
    unsafe {
        queue
            .enqueue()
            .after([start.event()])
            .launch(&mut kernel, 1, args)?
    };
    drop((sampler, image));
    start.complete()?;
    assert_eq!(*queue.download(&color)?[0], [0.0, 0.0, 1.0, 1.0]);

    Ok(())
}

fn a_kernel_reads_depths() -> Outcome {
    const SOURCE: &str = "
        #pragma OPENCL EXTENSION cl_khr_depth_images : enable
        kernel void peek(read_only image2d_depth_t image, global float *depth) {
            *depth = read_imagef(image, (int2)(1, 0));
        }";
    let queue = Queue::auto()?;
    if !queue.device().extensions().contains("cl_khr_depth_images") {
        return skip("the device has no depth images");
    }
    let image = match Image2d::<Depth32, ReadOnly>::from_slice(&queue, [2, 1], &[0.25, 0.75]) {
        Err(error) if error.kind() == ErrorKind::Unsupported => return skip(error),
        made => made?,
    };
    let mut kernel = Program::build(queue.context(), SOURCE)?.kernel("peek")?;
    let mut depth = queue.zeros::<f32>(1)?;
    // SAFETY: one work-item reads a pixel that exists, and writes one element.
    unsafe { queue.launch(&mut kernel, 1, (&image, &mut depth))? };
    assert_eq!(queue.download(&depth)?, [0.75]);
    Ok(())
}

fn a_kernel_reads_each_geometry_and_writes_a_plane() -> Outcome {
    const SOURCE: &str = "
        kernel void gather(read_only image1d_t a, read_only image1d_array_t b, read_only image1d_buffer_t c,
                           read_only image2d_array_t d, read_only image3d_t e, write_only image2d_t to) {
            write_imageui(to, (int2)(0, 0), read_imageui(a, 1));
            write_imageui(to, (int2)(1, 0), read_imageui(b, (int2)(0, 1)));
            write_imageui(to, (int2)(2, 0), read_imageui(c, 3));
            write_imageui(to, (int2)(0, 1), read_imageui(d, (int4)(1, 0, 1, 0)));
            write_imageui(to, (int2)(1, 1), read_imageui(e, (int4)(0, 1, 1, 0)));
        }";
    type F = Rgba<u32>;
    let queue = Queue::auto()?;
    if queue.device().version() < Version::V1_2 {
        return skip("OpenCL 1.1 has only 2D and 3D images");
    }
    let mut kernel = Program::build(queue.context(), SOURCE)?.kernel("gather")?;
    let pixels: Vec<_> = (0..8).map(|i| [i, 10 + i, 20 + i, 30 + i]).collect();
    let a = Image1d::<F>::from_slice(&queue, [8], &pixels)?;
    let b = Image1dArray::<F>::from_slice(&queue, [2, 4], &pixels)?;
    let c = Image1dBuffer::<F>::from_buffer(&mut queue.upload(&pixels)?)?;
    let d = Image2dArray::<F>::from_slice(&queue, [2, 2, 2], &pixels)?;
    let e = Image3d::<F>::from_slice(&queue, [2, 2, 2], &pixels)?;
    let mut to = Image2d::<F, WriteOnly>::zeros(&queue, [3, 2])?;
    // SAFETY: one work-item touches pixels that all exist.
    unsafe { queue.launch(&mut kernel, 1, (&a, &b, &c, &d, &e, &mut to))? };
    let expected = [
        pixels[1], pixels[2], pixels[3], pixels[5], pixels[6], [0; 4],
    ];
    assert_eq!(queue.download_image(&to)?, expected);

    if kernel.parameters().is_some() {
        // SAFETY: the parameters are known, so the launch is refused.
        let error =
            unsafe { queue.launch(&mut kernel, 1, (&a, &b, &c, &e, &d, &mut to)) }.unwrap_err();
        assert_eq!(error.kind(), ErrorKind::InvalidInput);
        assert!(
            error
                .to_string()
                .contains("image2d_array_t`, got `&Image3d<Rgba<u32>>`"),
            "{error}"
        );
    }
    Ok(())
}

fn the_blur_example_agrees_with_the_cpu() -> Outcome {
    let folder = tempfile::tempdir()?;
    let [input, output] = ["in.png", "out.png"].map(|name| folder.path().join(name));
    let success = format!("image_blur: ok on {}", Queue::auto()?.device());
    run(&mut example("image_blur")?)?.assert_ends_with(&success);

    // A grey row with one bright pixel, which spreads over five.
    let mut writer = png::Encoder::new(File::create(&input)?, 7, 1).write_header()?;
    writer.write_image_data(&[0, 0, 0, 250, 0, 0, 0])?;
    writer.finish()?;
    let finished = run(example("image_blur")?
        .arg("--input")
        .arg(&input)
        .arg("--output")
        .arg(&output))?;
    finished.assert_ends_with(&success);
    let mut blurred = [[0; 4]; 7];
    png::Decoder::new(BufReader::new(File::open(&output)?))
        .read_info()?
        .next_frame(blurred.as_flattened_mut())?;
    let expected = [0, 50, 50, 50, 50, 50, 0].map(|grey| [grey, grey, grey, 255]);
    assert!(
        blurred
            .as_flattened()
            .iter()
            .zip(expected.as_flattened())
            .all(|(a, b)| u8::abs_diff(*a, *b) <= 1)
    );
    Ok(())
}

#[cfg(feature = "half")]
fn each_offered_format_of_halves_is_read_right() -> Outcome {
    use dyncl::{ChannelType, DynImage, MemoryKind};
    const SOURCE: &str = "kernel void first(read_only image2d_t image, global float4 *color) {
        const sampler_t nearest = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_NONE | CLK_FILTER_NEAREST;
        *color = read_imagef(image, nearest, (int2)(0));
    }";
    let queue = Queue::auto()?;
    let mut formats = queue
        .context()
        .image_formats(MemoryKind::IMAGE_2D, ReadOnly)?;
    formats.retain(|format| {
        format.channel_type == ChannelType::HALF_FLOAT && format.pixel_size().is_some()
    });
    if formats.is_empty() {
        return skip("the device has no images of halves");
    }
    let mut kernel = Program::build(queue.context(), SOURCE)?.kernel("first")?;
    let mut wrong = Vec::new();
    for format in formats {
        let mut image: DynImage<_, ReadOnly> =
            DynImage::<dyncl::geometry::Plane, _>::zeros(&queue, format, [1, 1])?;
        let channels = vec![half::f16::from_f32(-0.5); image.byte_len() / 2];
        image.write(&queue, bytemuck::cast_slice(&channels))?;
        let mut color = queue.zeros::<Float4>(1)?;
        // SAFETY: the one work-item reads the one pixel, and writes the one element.
        unsafe { queue.launch(&mut kernel, 1, (&image, &mut color))? };
        let color = queue.download(&color)?[0];
        wrong.extend((!color.contains(&-0.5)).then(|| format!("{format}: {color:?}")));
    }
    assert_eq!(wrong, [""; 0]);
    Ok(())
}
