//! Drivers that fail, are old, or answer wrongly.

use dyncl::pixel::{Format, R};
use dyncl::raw::*;
use dyncl::{ErrorKind, Image1dBuffer, Image2d, Image3d, Program, Queue, Result, Sampler, Version};
use fake_driver::{Answer, Kind, Script};

use crate::{Quad, open};

/// Uses every image and sampler function of the queue's version.
fn workload(queue: &Queue) -> Result<()> {
    let other = Queue::builder(queue.context()).build()?;
    let plane = Image2d::<Quad>::from_slice(queue, [2, 1], &[[1; 4], [2; 4]])?;
    let mut volume = Image3d::<Quad>::filled(queue, [2, 1, 3], [3; 4])?;
    other.copy_image(&plane, volume.region_mut([0, 0, 1], [2, 1, 1])?)?;
    let mut map = queue.map_image_mut(&mut volume)?;
    map.row_mut(2).unwrap()[1] = [4; 4];
    map.unmap()?;
    let mut buffer = queue.zeros(6)?;
    queue.copy_image_to_buffer(&volume, &mut buffer)?;
    if queue.device().version() >= Version::V1_2 {
        let line = Image1dBuffer::<Quad>::from_buffer(&mut buffer.sub_buffer(..4)?)?;
        assert_eq!(
            other.download_image(line.region([2], [2])?)?,
            [[1; 4], [2; 4]]
        );
    }
    let mut result = Image2d::<Quad>::zeros(queue, [3, 2])?;
    queue.copy_buffer_to_image(&buffer, &mut result)?;
    let pixels = other
        .enqueue()
        .read_image(&result, vec![[0; 4]; 6])?
        .wait()?;
    queue.scope(|scope| scope.write_image(&mut result, &pixels))?;
    other.migrate(&mut result)?;

    let source = "kernel void k(read_only image2d_t a, sampler_t s, write_only image2d_t b) {}";
    let mut kernel = Program::build(queue.context(), source)?.kernel("k")?;
    let sampler = Sampler::builder(queue.context()).build()?;
    // SAFETY: the kernel does nothing.
    unsafe { queue.launch(&mut kernel, 1, (&plane, &sampler, &mut result))? };
    assert_eq!(
        other.download_image(&result)?,
        [3, 3, 1, 2, 3, 4].map(|value| [value; 4])
    );
    Ok(())
}

#[test]
fn any_call_may_fail_without_a_panic_a_leak_or_a_wrong_result() {
    for version in ["1.1", "3.0"] {
        let mut failures = 0;
        for nth in 0.. {
            let (fake, queue) = open(Script::version(version));
            fake.fail_nth_call(nth, CL_OUT_OF_RESOURCES);
            let outcome = workload(&queue);
            drop(queue);
            let struck = fake.clear_faults() == 0;
            fake.assert_clean();
            if !struck {
                outcome.unwrap();
                break;
            }
            failures += usize::from(outcome.is_err());
        }
        assert!(failures > 40, "only {failures} calls mattered at {version}");
    }
}

#[test]
fn each_version_gets_its_own_constructors_and_fill() {
    let functions = [
        "clCreateImage2D",
        "clCreateImage3D",
        "clCreateImage",
        "clEnqueueFillImage",
        "clCreateSampler",
        "clCreateSamplerWithProperties",
    ];
    for (script, expected) in [
        (Script::version("1.1"), [2, 1, 0, 0, 1, 0]),
        (Script::version("1.2"), [0, 0, 4, 2, 1, 0]),
        (Script::default().exports_up_to(1, 2), [0, 0, 4, 2, 1, 0]),
        (Script::default(), [0, 0, 4, 2, 0, 1]),
    ] {
        let (fake, queue) = open(script);
        workload(&queue).unwrap();
        assert_eq!(functions.map(|function| fake.calls(function)), expected);
    }
}

#[test]
fn a_large_fill_by_copying_goes_in_bands_and_stays_in_its_region() -> Result<()> {
    let (fake, queue) = open(Script::version("1.1"));
    // Bands of rows within one slice, and bands of whole slices.
    for size in [[2000, 600, 2], [500, 500, 6]] {
        let mut image = Image3d::<R<u32>>::zeros(&queue, size)?;
        fake.reset_calls();
        queue.fill_image(image.region_mut([1; 3], size.map(|side| side - 1))?, 7)?;
        assert_eq!(fake.calls("clEnqueueCopyBufferToImage"), 2);
        let mut filled = vec![7; size[0]];
        filled[0] = 0;
        let untouched = vec![0; size[0]];
        for (index, row) in queue.map_image(&image)?.rows().enumerate() {
            let is_inside = index >= size[1] && index % size[1] > 0;
            assert!(
                row == if is_inside { &filled } else { &untouched },
                "row {index}"
            );
        }
    }
    Ok(())
}

#[test]
fn a_driver_with_another_pixel_size_gets_no_transfer() {
    let (fake, queue) =
        open(Script::default().answer(CL_IMAGE_ELEMENT_SIZE, Answer::value(16_usize)));
    let error = Image2d::<Quad>::from_slice(&queue, [1, 1], &[[0; 4]]).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::BadAnswer);
    assert_eq!(
        (fake.calls("clEnqueueWriteImage"), fake.live(Kind::Memory)),
        (0, 0)
    );
}

#[test]
fn a_context_keeps_one_sampler_for_each_set_of_modes() -> Result<()> {
    let (fake, queue) = open(Script::default());
    for normalized in [false, true, false, true] {
        let sampler = Sampler::builder(queue.context())
            .normalized_coords(normalized)
            .build()?;
        assert_eq!(sampler.normalized_coords()?, normalized);
    }
    assert_eq!(fake.live(Kind::Sampler), 2);
    drop(queue);
    fake.assert_clean();
    Ok(())
}

#[test]
fn from_raw_takes_over_one_reference_or_none() -> Result<()> {
    let (fake, queue) = open(Script::default());
    let context = queue.context();
    let core = context.platform().library().as_raw().core().clone();
    let line = Image1dBuffer::<Quad>::filled(&queue, [3], [5; 4])?;
    let sampler = Sampler::builder(context).build()?;
    let raw = line.as_raw();
    // SAFETY: each handle is alive, and the reference that is added here is handed over once.
    let (line, twin) = unsafe {
        core.clRetainMemObject.unwrap()(raw);
        core.clRetainSampler.unwrap()(sampler.as_raw());
        queue.finish()?;
        drop(line);
        let error = Image1dBuffer::<R<f32>>::from_raw(context, raw).unwrap_err();
        assert!(
            error.to_string().contains(&Quad::FORMAT.to_string()),
            "{error}"
        );
        (
            Image1dBuffer::<Quad>::from_raw(context, raw)?,
            Sampler::from_raw(context, sampler.as_raw())?,
        )
    };
    assert_eq!(
        (line.size(), queue.download_image(&line)?),
        ([3], vec![[5; 4]; 3])
    );
    assert_eq!(twin, sampler);
    drop((line, twin, sampler, queue));
    fake.assert_clean();
    Ok(())
}

#[test]
fn layers_that_the_driver_will_not_copy_go_one_by_one() {
    let nvidia = Script::default().with(|script| script.platforms[0].name = "NVIDIA CUDA".into());
    let (fake, queue) = open(nvidia);
    let mut array = dyncl::Image1dArray::<R<u8>>::zeros(&queue, [3, 3]).unwrap();
    let mut buffer = queue.upload(&[1, 2, 3, 4]).unwrap();
    queue
        .copy_buffer_to_image(&buffer, array.region_mut([1, 1], [2, 2]).unwrap())
        .unwrap();
    assert_eq!(
        queue.download_image(&array).unwrap(),
        [0, 0, 0, 0, 1, 2, 0, 3, 4]
    );
    queue
        .copy_image_to_buffer(array.region([0, 1], [2, 2]).unwrap(), &mut buffer)
        .unwrap();
    assert_eq!(queue.download(&buffer).unwrap(), [0, 1, 0, 3]);
    let copies = ["clEnqueueCopyBufferToImage", "clEnqueueCopyImageToBuffer"];
    assert_eq!(copies.map(|function| fake.calls(function)), [2, 2]);
}
