//! 4K frames: as images, with padded rows, and as a stream through a kernel.

use std::{mem, ptr};

use dyncl::pixel::Rgba;
use dyncl::{Buffer, Device, Image2d, Kernel, Placement, Program, Queue};
use ocl::core as ocl_core;
use opencl3::memory as cl3;
use opencl3::types::CL_BLOCKING;

use super::{check, compare, noise};
use crate::Result;
use crate::bindings::{Ocl, Opencl3};
use crate::measure::seconds;
use crate::transfers::{Direction, sample};

const SIZE: [usize; 2] = [3840, 2160];
const ROW: usize = 4 * SIZE[0];
const FRAME: usize = ROW * SIZE[1];
const PADDED_ROW: usize = ROW + 256;
const REGION: [usize; 3] = [ROW, SIZE[1], 1];
const STREAMED: usize = 24;

const SOURCE: &str = "kernel void invert(global uint *pixels) { pixels[get_global_id(0)] ^= ~0u; }";

trait Frames {
    fn image(&mut self, direction: Direction, host: &mut [u8]) -> Result;
    fn padded(&mut self, direction: Direction, host: &mut [u8]) -> Result;
    /// Inverts each frame on the device.
    fn stream(&mut self, frames: &mut [Vec<u8>]) -> Result;
}

pub fn run(device: &Device, rounds: usize) -> Result {
    let mut all: [Box<dyn Frames>; 3] = [
        Box::new(WithDyncl::new(device)?),
        Box::new(WithOpencl3::new(device)?),
        Box::new(WithOcl::new(device)?),
    ];
    for (name, row) in [
        ("a 4K RGBA8 image", ROW),
        ("a 4K frame with padded rows", PADDED_ROW),
    ] {
        let data = noise(row * SIZE[1]);
        let mut host = data.clone();
        for direction in Direction::BOTH {
            let job = format!("{} {name}", direction.name());
            compare(&job, FRAME, rounds, |index| {
                if matches!(direction, Direction::Read) {
                    host.chunks_mut(row).for_each(|row| row[ROW - 1] ^= 1);
                }
                let time = sample(FRAME, || match row {
                    ROW => all[index].image(direction, &mut host),
                    _ => all[index].padded(direction, &mut host),
                })?;
                check(&job, host == data).map(|()| time)
            })?;
        }
    }
    let mut expected = noise(FRAME);
    let mut frames = vec![expected.clone(); STREAMED];
    compare(
        "A stream of 4K frames: up, kernel, down",
        STREAMED * FRAME,
        rounds,
        |index| {
            let time = seconds(|| all[index].stream(&mut frames))?;
            expected.iter_mut().for_each(|byte| *byte = !*byte);
            check("a stream", frames.iter().all(|frame| *frame == expected)).map(|()| time)
        },
    )
}

struct WithDyncl {
    queues: [Queue; 3],
    image: Image2d<Rgba<u8>>,
    buffers: [Buffer<u8>; 3],
    invert: Kernel,
}

impl WithDyncl {
    fn new(device: &Device) -> Result<Self> {
        let queue = Queue::for_device(device)?;
        let another = || Queue::builder(queue.context()).build();
        Ok(Self {
            image: Image2d::zeros(&queue, SIZE)?,
            buffers: [
                queue.zeros(FRAME)?,
                queue.zeros(FRAME)?,
                queue.zeros(FRAME)?,
            ],
            invert: Program::build(queue.context(), SOURCE)?.kernel("invert")?,
            queues: [another()?, another()?, queue],
        })
    }
}

impl Frames for WithDyncl {
    fn image(&mut self, direction: Direction, host: &mut [u8]) -> Result {
        let (queue, pixels) = (&self.queues[0], dyncl::bytemuck::cast_slice_mut(host));
        Ok(match direction {
            Direction::Write => queue.write_image(&mut self.image, pixels),
            Direction::Read => queue.read_image(&self.image, pixels),
        }?)
    }

    fn padded(&mut self, direction: Direction, host: &mut [u8]) -> Result {
        let [there, here] = [ROW, PADDED_ROW].map(|pitch| Placement::plane([0, 0], pitch));
        let (queue, buffer, extent) = (&self.queues[0], &mut self.buffers[0], [ROW, SIZE[1]]);
        Ok(match direction {
            Direction::Write => queue.write_rect(buffer, there, host, here, extent),
            Direction::Read => queue.read_rect(buffer, there, host, here, extent),
        }?)
    }

    /// As in the example `async_pipeline`.
    fn stream(&mut self, frames: &mut [Vec<u8>]) -> Result {
        let ([up, compute, down], buffers) = (&self.queues, &mut self.buffers);
        let (mut rising, mut falling) = (None, None);
        for step in 0..frames.len() + 2 {
            let next = frames
                .get_mut(step)
                .map(|frame| up.enqueue().write(&mut buffers[step % 3], mem::take(frame)));
            let mut read = None;
            if let Some(written) = mem::replace(&mut rising, next.transpose()?) {
                let (host, buffer) = (written.wait()?, &mut buffers[(step - 1) % 3]);
                // SAFETY: work-item i touches element i, and there is one for each.
                unsafe {
                    compute.launch(&mut self.invert, FRAME / 4, (buffer.cast_mut::<u32>()?,))?
                };
                read = Some(down.enqueue().read(&*buffer, host)?);
            }
            if let Some(read) = mem::replace(&mut falling, read) {
                frames[step - 2] = read.wait()?;
            }
        }
        Ok(())
    }
}

struct WithOpencl3 {
    image: cl3::Image,
    buffer: cl3::Buffer<u8>,
    invert: opencl3::kernel::Kernel,
    peer: Opencl3,
}

impl WithOpencl3 {
    fn new(device: &Device) -> Result<Self> {
        let peer = Opencl3::new(device)?;
        let (context, flags, host) = (&peer.context, cl3::CL_MEM_READ_WRITE, ptr::null_mut());
        let program = opencl3::program::Program::create_and_build_from_source(context, SOURCE, "")?;
        let format = opencl3::types::cl_image_format {
            image_channel_order: cl3::CL_RGBA,
            image_channel_data_type: cl3::CL_UNSIGNED_INT8,
        };
        // SAFETY: zeros are a valid description, and the flags ask for no host pointer.
        unsafe {
            let description = opencl3::types::cl_image_desc {
                image_type: cl3::CL_MEM_OBJECT_IMAGE2D,
                image_width: SIZE[0],
                image_height: SIZE[1],
                ..mem::zeroed()
            };
            Ok(Self {
                image: cl3::Image::create(context, flags, &format, &description, host)?,
                buffer: cl3::Buffer::create(context, flags, FRAME, host)?,
                invert: opencl3::kernel::Kernel::create(&program, "invert")?,
                peer,
            })
        }
    }
}

impl Frames for WithOpencl3 {
    fn image(&mut self, direction: Direction, host: &mut [u8]) -> Result {
        let (zero, extent) = ([0; 3], [SIZE[0], SIZE[1], 1]);
        let (queue, origin, extent, host) = (
            &self.peer.queue,
            zero.as_ptr(),
            extent.as_ptr(),
            host.as_mut_ptr().cast(),
        );
        // SAFETY: it blocks, and the host has all the pixels.
        unsafe {
            match direction {
                Direction::Write => queue.enqueue_write_image(
                    &mut self.image,
                    CL_BLOCKING,
                    origin,
                    extent,
                    0,
                    0,
                    host,
                    &[],
                )?,
                Direction::Read => queue.enqueue_read_image(
                    &self.image,
                    CL_BLOCKING,
                    origin,
                    extent,
                    0,
                    0,
                    host,
                    &[],
                )?,
            }
        };
        Ok(())
    }

    fn padded(&mut self, direction: Direction, host: &mut [u8]) -> Result {
        let (queue, buffer, host) = (&self.peer.queue, &mut self.buffer, host.as_mut_ptr().cast());
        let (origin, region) = (const { &[0; 3] }.as_ptr(), const { &REGION }.as_ptr());
        macro_rules! call {
            ($method:ident) => {
                queue.$method(
                    buffer,
                    CL_BLOCKING,
                    origin,
                    origin,
                    region,
                    ROW,
                    0,
                    PADDED_ROW,
                    0,
                    host,
                    &[],
                )?
            };
        }
        // SAFETY: it blocks, and both sides have all the rows.
        unsafe {
            match direction {
                Direction::Write => call!(enqueue_write_buffer_rect),
                Direction::Read => call!(enqueue_read_buffer_rect),
            }
        };
        Ok(())
    }

    fn stream(&mut self, frames: &mut [Vec<u8>]) -> Result {
        for frame in frames {
            // SAFETY: the transfers block, and work-item i touches element i.
            unsafe {
                (self.peer.queue).enqueue_write_buffer(
                    &mut self.buffer,
                    CL_BLOCKING,
                    0,
                    frame,
                    &[],
                )?;
                opencl3::kernel::ExecuteKernel::new(&self.invert)
                    .set_arg(&self.buffer)
                    .set_global_work_size(FRAME / 4)
                    .enqueue_nd_range(&self.peer.queue)?;
                (self.peer.queue).enqueue_read_buffer(&self.buffer, CL_BLOCKING, 0, frame, &[])?;
            }
        }
        Ok(())
    }
}

struct WithOcl {
    image: ocl::Image<u8>,
    buffer: ocl::Buffer<u8>,
    invert: ocl::Kernel,
}

impl WithOcl {
    fn new(device: &Device) -> Result<Self> {
        let queue = Ocl::new(device)?.queue;
        let buffer = ocl::Buffer::builder()
            .queue(queue.clone())
            .len(FRAME)
            .build()?;
        let program = ocl::Program::builder()
            .src(SOURCE)
            .build(&queue.context())?;
        let mut kernel = ocl::Kernel::builder();
        kernel
            .program(&program)
            .name("invert")
            .queue(queue.clone())
            .global_work_size(FRAME / 4);
        // SAFETY: any four bytes are a `uint`.
        let invert = unsafe { kernel.disable_arg_type_check() }
            .arg(&buffer)
            .build()?;
        let image = ocl::Image::builder()
            .channel_order(ocl_core::ImageChannelOrder::Rgba)
            .channel_data_type(ocl_core::ImageChannelDataType::UnsignedInt8)
            .image_type(ocl_core::MemObjectType::Image2d)
            .dims(SIZE)
            .queue(queue)
            .build()?;
        Ok(Self {
            image,
            buffer,
            invert,
        })
    }
}

impl Frames for WithOcl {
    fn image(&mut self, direction: Direction, host: &mut [u8]) -> Result {
        Ok(match direction {
            Direction::Write => self.image.write(host).enq(),
            Direction::Read => self.image.read(host).enq(),
        }?)
    }

    fn padded(&mut self, direction: Direction, host: &mut [u8]) -> Result {
        let (queue, zero) = (self.buffer.default_queue().ok_or("no queue")?, [0; 3]);
        macro_rules! call {
            ($function:ident) => {
                ocl_core::$function(
                    queue,
                    &self.buffer,
                    true,
                    zero,
                    zero,
                    REGION,
                    ROW,
                    0,
                    PADDED_ROW,
                    0,
                    host,
                    None::<ocl::Event>,
                    None::<&mut ocl::Event>,
                )
            };
        }
        // SAFETY: it blocks, and both sides have all the rows.
        Ok(unsafe {
            match direction {
                Direction::Write => call!(enqueue_write_buffer_rect),
                Direction::Read => call!(enqueue_read_buffer_rect),
            }
        }?)
    }

    fn stream(&mut self, frames: &mut [Vec<u8>]) -> Result {
        for frame in frames {
            self.buffer.write(&frame[..]).enq()?;
            // SAFETY: work-item i touches element i.
            unsafe { self.invert.enq()? };
            self.buffer.read(&mut frame[..]).enq()?;
        }
        Ok(())
    }
}
