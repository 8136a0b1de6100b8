use std::mem;

use ocl::core::{DeviceId, PlatformId};
use ocl::enums::{DeviceInfo, DeviceInfoResult};
use ocl::{Buffer, Context, Device, Kernel, Program, Queue};

use super::{
    Binding, ITEMS, KERNEL, ONES, SOURCE, TEMPORARY_KERNEL, TEMPORARY_LEN, TEMPORARY_SOURCE,
};
use crate::Result;

pub struct Ocl {
    device: Device,
    pub queue: Queue,
    data: Buffer<u8>,
    mix_in: Kernel,
    through: Kernel,
    x: Buffer<u32>,
    y: Buffer<u32>,
}

fn buffer<T: ocl::OclPrm>(queue: &Queue, len: usize) -> Result<Buffer<T>> {
    Ok(Buffer::builder().queue(queue.clone()).len(len).build()?)
}

impl Ocl {
    pub fn new(device: &dyncl::Device) -> Result<Self> {
        // SAFETY: both handles are live ones of the system's loader.
        let (platform, device): (_, Device) = unsafe {
            (
                PlatformId::from_raw(device.platform().as_raw()).into(),
                DeviceId::from_raw(device.as_raw()).into(),
            )
        };
        let context = Context::builder()
            .platform(platform)
            .devices(device)
            .build()?;
        let queue = Queue::new(&context, device, None)?;
        let program = |source| Program::builder().src(source).build(&context);
        let (x, y) = (buffer(&queue, ITEMS)?, buffer(&queue, ITEMS)?);
        x.write(&ONES[..]).enq()?;
        y.write(&ONES[..]).enq()?;
        let mix_in = Kernel::builder()
            .program(&program(SOURCE)?)
            .name(KERNEL)
            .queue(queue.clone())
            .global_work_size(ITEMS)
            .arg(&x)
            .arg(&y)
            .arg(0_u32)
            .arg(0_u32)
            .build()?;
        let through = Kernel::builder()
            .program(&program(TEMPORARY_SOURCE)?)
            .name(TEMPORARY_KERNEL)
            .queue(queue.clone())
            .global_work_size(ITEMS)
            .arg(None::<&Buffer<u32>>)
            .arg(&y)
            .build()?;
        Ok(Self {
            data: buffer(&queue, 1)?,
            device,
            queue,
            mix_in,
            through,
            x,
            y,
        })
    }
}

impl Binding for Ocl {
    fn resize(&mut self, bytes: usize) -> Result {
        self.data = buffer(&self.queue, bytes)?;
        Ok(())
    }

    fn write(&mut self, from: &[u8]) -> Result {
        Ok(self.data.write(from).enq()?)
    }

    fn read(&mut self, to: &mut [u8]) -> Result {
        Ok(self.data.read(to).enq()?)
    }

    fn launch_changing_all(&mut self, n: u32) -> Result {
        mem::swap(&mut self.x, &mut self.y);
        self.mix_in.set_arg(0, &self.x)?;
        self.mix_in.set_arg(1, &self.y)?;
        self.mix_in.set_arg(3, n)?;
        self.launch_changing_one(n)
    }

    fn launch_changing_one(&mut self, n: u32) -> Result {
        self.mix_in.set_arg(2, n)?;
        // SAFETY: work-item i touches element i of each buffer.
        unsafe { self.mix_in.enq()? };
        Ok(())
    }

    fn launch_with_temporary(&mut self) -> Result {
        let temporary = buffer::<u32>(&self.queue, TEMPORARY_LEN)?;
        self.through.set_arg(0, &temporary)?;
        self.through.set_arg(1, &self.y)?;
        // SAFETY: work-item i touches element i of each buffer.
        unsafe { self.through.enq()? };
        Ok(())
    }

    fn finish(&mut self) -> Result {
        Ok(self.queue.finish()?)
    }

    fn result(&mut self) -> Result<[u32; ITEMS]> {
        let mut y = [0; ITEMS];
        self.y.read(&mut y[..]).enq()?;
        Ok(y)
    }

    fn device_name(&self) -> Result<String> {
        Ok(self.device.name()?)
    }

    fn compute_units(&self) -> Result<u32> {
        match self.device.info(DeviceInfo::MaxComputeUnits)? {
            DeviceInfoResult::MaxComputeUnits(units) => Ok(units),
            other => Err(other.to_string().into()),
        }
    }

    fn has_extension(&self, name: &str) -> Result<bool> {
        match self.device.info(DeviceInfo::Extensions)? {
            DeviceInfoResult::Extensions(all) => Ok(all.split(' ').any(|has| has == name)),
            other => Err(other.to_string().into()),
        }
    }
}
