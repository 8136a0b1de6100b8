use std::{mem, ptr};

use opencl3::command_queue::CommandQueue;
use opencl3::context::Context;
use opencl3::device::Device;
use opencl3::kernel::{ExecuteKernel, Kernel};
use opencl3::memory::{Buffer, CL_MEM_READ_WRITE};
use opencl3::program::Program;
use opencl3::types::CL_BLOCKING;

use super::{
    Binding, ITEMS, KERNEL, ONES, SOURCE, TEMPORARY_KERNEL, TEMPORARY_LEN, TEMPORARY_SOURCE,
};
use crate::Result;

pub struct Opencl3 {
    device: Device,
    pub queue: CommandQueue,
    data: Buffer<u8>,
    mix_in: Kernel,
    through: Kernel,
    x: Buffer<u32>,
    y: Buffer<u32>,
    b: u32,
    pub context: Context,
}

fn buffer<T>(context: &Context, len: usize) -> Result<Buffer<T>> {
    // SAFETY: the flags ask for no host pointer.
    Ok(unsafe { Buffer::create(context, CL_MEM_READ_WRITE, len, ptr::null_mut())? })
}

impl Opencl3 {
    pub fn new(device: &dyncl::Device) -> Result<Self> {
        let device = Device::new(device.as_raw());
        let context = Context::from_device(&device)?;
        let queue = CommandQueue::create_default(&context, 0)?;
        let kernel = |source, name| -> Result<Kernel> {
            let program = Program::create_and_build_from_source(&context, source, "")?;
            Ok(Kernel::create(&program, name)?)
        };
        let ones = || -> Result<Buffer<u32>> {
            let mut ones = buffer(&context, ITEMS)?;
            // SAFETY: it blocks, and both sides have one length.
            unsafe { queue.enqueue_write_buffer(&mut ones, CL_BLOCKING, 0, &ONES, &[])? };
            Ok(ones)
        };
        Ok(Self {
            device,
            data: buffer(&context, 1)?,
            mix_in: kernel(SOURCE, KERNEL)?,
            through: kernel(TEMPORARY_SOURCE, TEMPORARY_KERNEL)?,
            x: ones()?,
            y: ones()?,
            b: 0,
            queue,
            context,
        })
    }
}

impl Binding for Opencl3 {
    fn resize(&mut self, bytes: usize) -> Result {
        self.data = buffer(&self.context, bytes)?;
        Ok(())
    }

    fn write(&mut self, from: &[u8]) -> Result {
        let Self { queue, data, .. } = self;
        // SAFETY: it blocks, and the driver checks the length.
        unsafe { queue.enqueue_write_buffer(data, CL_BLOCKING, 0, from, &[])? };
        Ok(())
    }

    fn read(&mut self, to: &mut [u8]) -> Result {
        let Self { queue, data, .. } = self;
        // SAFETY: it blocks, and the driver checks the length.
        unsafe { queue.enqueue_read_buffer(data, CL_BLOCKING, 0, to, &[])? };
        Ok(())
    }

    fn launch_changing_all(&mut self, n: u32) -> Result {
        mem::swap(&mut self.x, &mut self.y);
        self.b = n;
        self.launch_changing_one(n)
    }

    fn launch_changing_one(&mut self, n: u32) -> Result {
        // SAFETY: the arguments suit the kernel, whose work-item i touches element i.
        unsafe {
            ExecuteKernel::new(&self.mix_in)
                .set_arg(&self.x)
                .set_arg(&self.y)
                .set_arg(&n)
                .set_arg(&self.b)
                .set_global_work_size(ITEMS)
                .enqueue_nd_range(&self.queue)?
        };
        Ok(())
    }

    fn launch_with_temporary(&mut self) -> Result {
        let temporary = buffer::<u32>(&self.context, TEMPORARY_LEN)?;
        // SAFETY: the arguments suit the kernel, whose work-item i touches element i.
        unsafe {
            ExecuteKernel::new(&self.through)
                .set_arg(&temporary)
                .set_arg(&self.y)
                .set_global_work_size(ITEMS)
                .enqueue_nd_range(&self.queue)?
        };
        Ok(())
    }

    fn finish(&mut self) -> Result {
        Ok(self.queue.finish()?)
    }

    fn result(&mut self) -> Result<[u32; ITEMS]> {
        let (queue, mut y) = (&self.queue, [0; ITEMS]);
        // SAFETY: it blocks, and both sides have one length.
        unsafe { queue.enqueue_read_buffer(&self.y, CL_BLOCKING, 0, &mut y, &[])? };
        Ok(y)
    }

    fn device_name(&self) -> Result<String> {
        Ok(self.device.name()?)
    }

    fn compute_units(&self) -> Result<u32> {
        Ok(self.device.max_compute_units()?)
    }

    fn has_extension(&self, name: &str) -> Result<bool> {
        Ok(self.device.extensions()?.split(' ').any(|has| has == name))
    }
}
