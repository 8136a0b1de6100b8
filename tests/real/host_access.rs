//! Host-visible buffers, owned maps, images in any format, hints for queues, and the PCI address.

use std::sync::Barrier;
use std::thread;

use dyncl::ErrorKind::{InvalidInput, Mapped, Unsupported};
use dyncl::access::ReadWrite;
use dyncl::pixel::{Format, R, Rgba};
use dyncl::{DynImage, Feature, MemoryFlags, MemoryKind, Program, Queue, QueueLevel, Version, raw};
use test_harness::{Implementation, Outcome, cases, driver, skip};

use crate::buffer::sub_buffer_step;
use crate::fixture::{add_and_blend, queue_with, refusal};

cases![
    a_host_visible_frame_goes_round_a_decoder_thread_and_a_kernel @ 1.1,
    a_pending_map_may_be_dropped @ 1.1,
    threads_map_disjoint_sub_buffers_at_once @ 1.1,
    threads_unmap_one_address_at_once @ 1.1,
    every_known_format_holds_its_bytes @ 1.1,
    a_kernel_takes_images_of_run_time_formats @ 1.1,
    hints_are_given_or_ignored @ 1.1 @ 1.2,
    nvidia_gives_one_pci_address_in_two_ways,
];

fn a_host_visible_frame_goes_round_a_decoder_thread_and_a_kernel() -> Outcome {
    let queue = Queue::auto()?;
    let (mut add, _) = add_and_blend(&queue)?;
    let mut frame = queue.buffer().host_visible().filled(4096, 1_u32)?;
    assert!(
        frame
            .memory()
            .flags()?
            .contains(MemoryFlags::ALLOC_HOST_PTR)
    );
    for _ in 0..3 {
        let pending = queue.enqueue().map(frame)?;
        let decoder = thread::spawn(move || {
            let mut pixels = pending.wait().unwrap();
            pixels.iter_mut().for_each(|pixel| *pixel *= 2);
            pixels
        });
        frame = decoder.join().unwrap().unmap()?;
        // SAFETY: each work-item touches one element.
        unsafe { queue.launch(&mut add, 4096, (1_u32, &mut frame))? };
    }
    // SAFETY: both elements are written.
    unsafe { queue.map_discarding(frame.slice_mut(1..3)?)? }.fill(7);
    assert_eq!(queue.map(&frame)?[..4], [15, 7, 7, 15]);
    Ok(())
}

fn a_pending_map_may_be_dropped() -> Outcome {
    let queue = Queue::auto()?;
    let mut whole = queue.filled(1 << 20, 5_u32)?;
    for round in 0..20 {
        // The fill keeps the map pending. If the unmap is refused, the next fill finds it mapped.
        queue.fill(&mut whole, round)?;
        drop(queue.enqueue().map(whole.sub_buffer(..)?)?);
    }
    assert_eq!(queue.download(&whole)?[..2], [19, 19]);
    Ok(())
}

fn threads_map_disjoint_sub_buffers_at_once() -> Outcome {
    let queue = Queue::auto()?;
    let step = sub_buffer_step(&queue)?;
    let mut whole = queue.filled(4 * step, 10_u32)?;
    let (mut across, all_mapped) = (whole.sub_buffer(..2 * step)?, &Barrier::new(3));
    let parts = [0, 1, 2].map(|n| whole.sub_buffer(n * step..(n + 1) * step).unwrap());
    thread::scope(|scope| {
        for (n, mut part) in (1..).zip(parts) {
            let queue = &queue;
            scope.spawn(move || {
                let mut map = queue.map_mut(&mut part);
                map.iter_mut()
                    .flat_map(|map| map.iter_mut())
                    .for_each(|x| *x += n);
                all_mapped.wait();
                map.unwrap().iter_mut().for_each(|x| *x *= 2);
            });
        }
    });
    assert_eq!(
        queue.download(&whole)?,
        [22, 24, 26, 10].map(|n| vec![n; step]).concat()
    );

    let second = whole.sub_buffer(step..2 * step)?;
    let _guard = queue.map(&second)?;
    refusal(Mapped, queue.map_mut(across.slice_mut(..1)?));
    refusal(Mapped, queue.map_mut(&mut whole));
    Ok(())
}

/// Intel's CPU runtime loses one of two maps at one address while the other's unmap is pending.
fn threads_unmap_one_address_at_once() -> Outcome {
    let first = Queue::auto()?;
    let (buffer, all_mapped) = (&first.filled(64, 7_u32)?, &Barrier::new(3));
    let _elsewhere = first.map(buffer.slice(16..)?)?;
    let read = |end: usize| {
        let queue = Queue::builder(first.context()).build()?;
        let mut ballast = queue.zeros::<u32>(1 << 16)?;
        let mut round = || {
            let map = queue.map(buffer.slice(8..end)?);
            all_mapped.wait();
            // It keeps the unmap pending for a while.
            queue.fill(&mut ballast, 1)?;
            map.and_then(|map| map.unmap())
        };
        // No thread stops early, as the others would wait for it.
        Vec::from_iter((0..20).map(|_| round()))
            .into_iter()
            .collect()
    };
    thread::scope(|scope| {
        let threads = [16, 24, 32].map(|end| scope.spawn(move || read(end)));
        (threads.into_iter()).try_for_each::<_, dyncl::Result<()>>(|one| one.join().unwrap())
    })?;
    Ok(())
}

fn every_known_format_holds_its_bytes() -> Outcome {
    let queue = queue_with(Feature::Images)?;
    let mut formats = queue
        .context()
        .image_formats(MemoryKind::IMAGE_2D, ReadWrite)?;
    formats.retain(|format| format.pixel_size().is_some());
    assert!(formats.len() > 5);
    for format in formats {
        let mut image: DynImage = DynImage::zeros(&queue, format, [4, 3])?;
        let data = Vec::from_iter((0..image.byte_len() as u8).map(|n| n % 60));
        let mut bytes = data.clone();
        image.read(&queue, &mut bytes)?;
        assert!(bytes.iter().all(|&byte| byte == 0), "{format}");
        refusal(InvalidInput, image.write(&queue, &data[1..]));
        image.write(&queue, &data)?;
        image.read(&queue, &mut bytes)?;
        assert_eq!(bytes, data, "{format}");
    }
    Ok(())
}

fn a_kernel_takes_images_of_run_time_formats() -> Outcome {
    let queue = queue_with(Feature::Images)?;
    let source = "constant sampler_t plain = CLK_FILTER_NEAREST | CLK_ADDRESS_NONE;
    kernel void widen(read_only image2d_t from, write_only image2d_t to) {
        int2 at = (int2)(get_global_id(0), 0);
        write_imageui(to, at, read_imageui(from, plain, at) * 256);
    }";
    let mut kernel = Program::build(queue.context(), source)?.kernel("widen")?;
    let from = DynImage::from(dyncl::Image2d::<Rgba<u8>>::filled(
        &queue,
        [2, 1],
        [1, 2, 3, 4],
    )?);
    let mut to: DynImage = DynImage::zeros(&queue, Rgba::<u16>::FORMAT, [2, 1])?;
    // SAFETY: each work-item touches one pixel of each image.
    unsafe { queue.launch(&mut kernel, 2, (&from, &mut to))? };
    let to = to.into_typed::<R<u16>>().unwrap_err().into_value().unwrap();
    assert_eq!(
        queue.download_image(&to.into_typed::<Rgba<u16>>()?)?,
        [[256, 512, 768, 1024]; 2]
    );
    Ok(())
}

fn hints_are_given_or_ignored() -> Outcome {
    let first = Queue::auto()?;
    let builder = Queue::builder(first.context());
    let queue = builder
        .priority(QueueLevel::Low)
        .throttle(QueueLevel::Low)
        .build()?;
    assert_eq!(queue.download(&queue.filled(2, 3_u8)?)?, [3, 3]);
    let (device, name) = (queue.device(), "cl_khr_priority_hints");
    if device.version() >= Version::V3_0 {
        let offers =
            device.extensions().contains(name) || device.platform().extensions().contains(name);
        let hint = [
            raw::CL_QUEUE_PRIORITY_KHR,
            raw::CL_QUEUE_PRIORITY_LOW_KHR.into(),
        ];
        assert_eq!(
            queue.properties_array()?.chunks(2).any(|pair| pair == hint),
            offers
        );
    }
    Ok(())
}

fn nvidia_gives_one_pci_address_in_two_ways() -> Outcome {
    let device = Queue::auto()?.device().clone();
    if !driver().is(Implementation::Nvidia) {
        return skip("the queries are NVIDIA's");
    }
    let address = match device.pci_address() {
        Err(error) if error.kind() == Unsupported => return skip(error.to_string()),
        address => address?,
    };
    // SAFETY: each of these queries only writes a `cl_uint`.
    let own = [0x400A, 0x4008, 0x4009].map(|query| unsafe { device.raw_query(query) }.unwrap());
    let parts = [address.domain, address.bus, address.device];
    assert_eq!(own, parts.map(|part| part.to_ne_bytes().to_vec()));
    Ok(())
}
