//! OpenCL's side: the same filter on shared images, and on copies that go through the host.

use std::time::{Duration, Instant};

use dyncl::pixel::{Rgba, Unorm8};
use dyncl::sharing::{ExternalMemory, Semaphore};
use dyncl::{Image2d, Kernel, Program, Queue, Selector, Uuid};

use crate::Stop;
use crate::vulkan::{self, Step, Vulkan};

type Frame = Image2d<Rgba<Unorm8>>;

const TIMED_FRAMES: usize = 31;

/// It moves pixels too, so that a misread tiling shows.
const SOURCE: &str = "
    kernel void invert_and_mirror(read_only image2d_t input, write_only image2d_t output) {
        int x = get_global_id(0), y = get_global_id(1);
        float4 pixel = read_imagef(input, (int2)(x, y));
        write_imagef(output, (int2)(get_image_width(output) - 1 - x, y), 1.0f - pixel);
    }";

/// Returns the name of the device.
pub fn run(size: [usize; 2]) -> Result<String, Stop> {
    let able = Selector::from_env()?
        .extension("cl_khr_external_memory_opaque_fd")
        .extension("cl_khr_external_semaphore_opaque_fd");
    let unsupported = |error: dyncl::Error| Stop::Unsupported(error.to_string());
    let devices = able.devices().map_err(unsupported)?;
    let uuids: Vec<Uuid> = devices.iter().flat_map(|device| device.uuid()).collect();
    let mut vulkan = Vulkan::new(&uuids, size)?;
    let queue = able.uuid(vulkan.uuid).queue()?;
    let mut kernel = Program::build(queue.context(), SOURCE)?.kernel("invert_and_mirror")?;

    let through_host = through_host(&mut vulkan, &queue, &mut kernel, size)?;
    let shared = shared(&mut vulkan, &queue, &mut kernel, size)?;
    let ratio = through_host.div_duration_f64(shared);
    println!(
        "a frame of {} x {}, the median of {TIMED_FRAMES}:",
        size[0], size[1]
    );
    println!("  through host memory {through_host:>9.2?}");
    println!("  shared              {shared:>9.2?}, {ratio:.1} times as fast");
    Ok(queue.device().to_string())
}

fn shared(
    vulkan: &mut Vulkan,
    queue: &Queue,
    kernel: &mut Kernel,
    size: [usize; 2],
) -> Result<Duration, Stop> {
    let import_frame = |index| -> Result<Frame, Stop> {
        let (fd, bytes) = vulkan.export_image(index)?;
        // SAFETY: it is an image of this format and size, on this GPU. Vulkan uses it only before it
        // signals `drawn` and after it has waited for `filtered`.
        Ok(unsafe { Frame::import(queue.context(), ExternalMemory::opaque_fd(fd, bytes), size)? })
    };
    let import_semaphore = |index| -> Result<Semaphore, Stop> {
        // SAFETY: it is a binary semaphore of this GPU. Each frame signals it and then waits for it.
        Ok(unsafe { Semaphore::import_opaque_fd(queue, vulkan.export_semaphore(index)?)? })
    };
    let (mut input, mut output) = (import_frame(0)?, import_frame(1)?);
    let (drawn, filtered) = (
        import_semaphore(vulkan::DRAWN)?,
        import_semaphore(vulkan::FILTERED)?,
    );

    let mut filter = |vulkan: &Vulkan, before: &[Step], after: &[Step]| -> Result<(), Stop> {
        vulkan.submit(before, None, Some(vulkan::DRAWN))?;
        queue.wait_semaphore(&drawn)?;
        queue.acquire(&mut [&mut input, &mut output])?;
        // SAFETY: each work-item touches one pixel of each image, and both have this size.
        unsafe { queue.launch(kernel, size, (&input, &mut output))? };
        queue.release(&mut [&mut input, &mut output])?;
        queue.signal_semaphore(&filtered)?;
        vulkan.submit(after, Some(vulkan::FILTERED), None)?;
        vulkan.wait()
    };
    // The host does not wait between Vulkan's copies and the kernel, so only the semaphores order them.
    for number in 1..=4 {
        draw(vulkan, number);
        filter(vulkan, &[Step::Draw, Step::Give], &[Step::Take, Step::Show])?;
        check(vulkan, number, size)?;
    }
    let time = median(|| filter(vulkan, &[Step::Give], &[Step::Take]))?;
    queue.finish()?;
    Ok(time)
}

/// What an app does without sharing: Vulkan copies to mapped memory, and OpenCL copies from there.
fn through_host(
    vulkan: &mut Vulkan,
    queue: &Queue,
    kernel: &mut Kernel,
    size: [usize; 2],
) -> Result<Duration, Stop> {
    let (mut input, mut output) = (Frame::zeros(queue, size)?, Frame::zeros(queue, size)?);
    draw(vulkan, 0);
    vulkan.submit(&[Step::Draw], None, None)?;
    let time = median(|| {
        vulkan.submit(&[Step::Download], None, None)?;
        vulkan.wait()?;
        queue.write_image(&mut input, vulkan.pixels())?;
        // SAFETY: each work-item touches one pixel of each image, and both have this size.
        unsafe { queue.launch(kernel, size, (&input, &mut output))? };
        queue.read_image(&output, vulkan.pixels())?;
        vulkan.submit(&[Step::Upload], None, None)?;
        vulkan.wait()
    })?;
    vulkan.pixels().fill([0; 4]);
    vulkan.submit(&[Step::Show], None, None)?;
    vulkan.wait()?;
    check(vulkan, 0, size).map(|()| time)
}

fn pixel(frame: u32, index: usize) -> [u8; 4] {
    (index as u32 + frame)
        .wrapping_mul(0x9E37_79B1)
        .to_le_bytes()
}

fn draw(vulkan: &mut Vulkan, frame: u32) {
    for (index, target) in vulkan.pixels().iter_mut().enumerate() {
        *target = pixel(frame, index);
    }
}

fn check(vulkan: &mut Vulkan, frame: u32, [width, _]: [usize; 2]) -> Result<(), Stop> {
    for (y, row) in vulkan.pixels().chunks(width).enumerate() {
        for (x, &found) in row.iter().rev().enumerate() {
            if found != pixel(frame, y * width + x).map(|channel| !channel) {
                return Err(Stop::Failed(format!("frame {frame} is wrong in row {y}")));
            }
        }
    }
    Ok(())
}

fn median(mut frame: impl FnMut() -> Result<(), Stop>) -> Result<Duration, Stop> {
    let mut times = Vec::new();
    for _ in 0..TIMED_FRAMES {
        let start = Instant::now();
        frame()?;
        times.push(start.elapsed());
    }
    times.sort();
    Ok(times[TIMED_FRAMES / 2])
}
