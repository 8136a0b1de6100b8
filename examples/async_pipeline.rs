//! Streams frames through a kernel. While one frame goes up, the one before it is computed and comes
//! down, and the task awaits both without blocking a thread.

use std::mem;
use std::process::ExitCode;

use dyncl::{DeviceKind, Program, Queue};

const SOURCE: &str = "
    kernel void invert(global uint *pixels) {
        pixels[get_global_id(0)] ^= 0x00ffffff;
    }";

const FRAMES: usize = 8;

type Frame = Vec<u32>;

async fn invert_all(
    compute: &Queue,
    frames: Vec<Frame>,
    pixels: usize,
) -> dyncl::Result<Vec<Frame>> {
    // A queue does its transfers in order, so each direction has its own.
    let up = Queue::builder(compute.context()).build()?;
    let down = Queue::builder(compute.context()).build()?;
    let mut invert = Program::build(compute.context(), SOURCE)?.kernel("invert")?;
    // One going up, one about to come down, and one coming down. Commands on a buffer keep their
    // order across queues by themselves.
    let mut buffers = [up.zeros(pixels)?, up.zeros(pixels)?, up.zeros(pixels)?];

    let (steps, mut frames, mut inverted) = (frames.len() + 2, frames.into_iter(), Vec::new());
    let (mut going_up, mut coming_down) = (None, None);
    for step in 0..steps {
        // Each transfer is begun before the one ahead of it is awaited, so the link never idles.
        let write = (frames.next()).map(|frame| up.enqueue().write(&mut buffers[step % 3], frame));
        let mut read = None;
        if let Some(written) = mem::replace(&mut going_up, write.transpose()?) {
            // The frame's memory comes back, and takes the result.
            let (frame, buffer) = (written.await?, &mut buffers[(step - 1) % 3]);
            // SAFETY: work-item i touches element i, and there is one for each.
            unsafe { compute.launch(&mut invert, pixels, (&mut *buffer,))? };
            read = Some(down.enqueue().read(buffer, frame)?);
        }
        if let Some(read) = mem::replace(&mut coming_down, read) {
            inverted.push(read.await?);
        }
    }
    Ok(inverted)
}

/// Whether the result is right, and the device's name.
fn run() -> dyncl::Result<(bool, String)> {
    let queue = Queue::auto()?;
    // A simulator claims to be of every kind, and is slow.
    let is_gpu = queue
        .device()
        .kind()?
        .intersection(DeviceKind::GPU | DeviceKind::CPU)
        == DeviceKind::GPU;
    let pixels = if is_gpu { 1920 * 1080 } else { 64 * 36 };
    let frame = |number: usize| (number..number + pixels).map(|pixel| pixel as u32);
    let frames = (0..FRAMES).map(|number| frame(number).collect()).collect();
    // Any executor will do.
    let inverted = pollster::block_on(invert_all(&queue, frames, pixels))?;
    let expected = (0..FRAMES).flat_map(frame).map(|pixel| pixel ^ 0x00ff_ffff);
    Ok((expected.eq(inverted.concat()), queue.device().to_string()))
}

fn main() -> ExitCode {
    match run() {
        Ok((true, device)) => println!("async_pipeline: ok on {device}"),
        Ok((false, device)) => {
            eprintln!("async_pipeline: wrong result on {device}");
            return ExitCode::FAILURE;
        }
        Err(reason) => println!(
            "async_pipeline: unsupported ({})",
            reason.to_string().replace('\n', " ")
        ),
    }
    ExitCode::SUCCESS
}
