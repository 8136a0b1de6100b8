//! Vulkan's side: an input and an output image, two semaphores, and one frame of mapped memory.

use std::os::fd::{FromRawFd, OwnedFd};

use ash::khr::{external_memory_fd, external_semaphore_fd};
use ash::vk;
use dyncl::Uuid;

use super::Stop;

pub const DRAWN: usize = 0;
pub const FILTERED: usize = 1;

const MEMORY_FD: vk::ExternalMemoryHandleTypeFlags = vk::ExternalMemoryHandleTypeFlags::OPAQUE_FD;
const SEMAPHORE_FD: vk::ExternalSemaphoreHandleTypeFlags =
    vk::ExternalSemaphoreHandleTypeFlags::OPAQUE_FD;
const GENERAL: vk::ImageLayout = vk::ImageLayout::GENERAL;
const ALL_STAGES: vk::PipelineStageFlags = vk::PipelineStageFlags::ALL_COMMANDS;
/// Every queue family of a GPU can copy.
const FAMILY: u32 = 0;

/// The command buffers, which are recorded once.
#[derive(Clone, Copy)]
pub enum Step {
    /// Gives both images their layout.
    Begin,
    /// From the mapped memory to the input.
    Draw,
    /// From the input to the mapped memory.
    Download,
    /// From the mapped memory to the output.
    Upload,
    /// From the output to the mapped memory.
    Show,
    /// Hands both images to OpenCL.
    Give,
    /// Takes them back.
    Take,
}

pub struct Vulkan {
    pub uuid: Uuid,
    instance: ash::Instance,
    gpu: vk::PhysicalDevice,
    device: ash::Device,
    extent: vk::Extent3D,
    images: Vec<(vk::Image, vk::DeviceMemory, u64)>,
    semaphores: Vec<vk::Semaphore>,
    buffer: (vk::Buffer, vk::DeviceMemory),
    mapped: *mut [u8; 4],
    pool: vk::CommandPool,
    steps: Vec<vk::CommandBuffer>,
}

impl Vulkan {
    /// Opens a GPU that has one of these UUIDs.
    pub fn new(uuids: &[Uuid], [width, height]: [usize; 2]) -> Result<Self, Stop> {
        let (instance, gpu, uuid) = find_gpu(uuids)?;
        let queues = [vk::DeviceQueueCreateInfo::default()
            .queue_family_index(FAMILY)
            .queue_priorities(&[1.0])];
        let extensions = [
            external_memory_fd::NAME.as_ptr(),
            external_semaphore_fd::NAME.as_ptr(),
        ];
        let info = vk::DeviceCreateInfo::default()
            .queue_create_infos(&queues)
            .enabled_extension_names(&extensions);
        // SAFETY: the GPU is this instance's.
        let device = unsafe { instance.create_device(gpu, &info, None) }.map_err(|error| {
            Stop::Unsupported(format!("Vulkan exports no descriptors: {error}"))
        })?;
        let mut vulkan = Self {
            uuid,
            instance,
            gpu,
            device,
            extent: vk::Extent3D::default()
                .width(width as u32)
                .height(height as u32)
                .depth(1),
            images: Vec::new(),
            semaphores: Vec::new(),
            buffer: Default::default(),
            mapped: std::ptr::null_mut(),
            pool: vk::CommandPool::null(),
            steps: Vec::new(),
        };
        vulkan.make_shared_objects()?;
        vulkan.map_memory(4 * (width * height) as u64)?;
        vulkan.record_steps()?;
        vulkan.submit(&[Step::Begin], None, None)?;
        Ok(vulkan)
    }

    /// The descriptor and the size of the input's memory (0) or the output's (1).
    pub fn export_image(&self, index: usize) -> Result<(OwnedFd, u64), Stop> {
        let (_, memory, size) = self.images[index];
        let info = vk::MemoryGetFdInfoKHR::default()
            .memory(memory)
            .handle_type(MEMORY_FD);
        let functions = external_memory_fd::Device::new(&self.instance, &self.device);
        // SAFETY: the memory was made for export, and the descriptor is a new one.
        Ok((
            unsafe { OwnedFd::from_raw_fd(functions.get_memory_fd(&info)?) },
            size,
        ))
    }

    pub fn export_semaphore(&self, index: usize) -> Result<OwnedFd, Stop> {
        let info = vk::SemaphoreGetFdInfoKHR::default()
            .semaphore(self.semaphores[index])
            .handle_type(SEMAPHORE_FD);
        let functions = external_semaphore_fd::Device::new(&self.instance, &self.device);
        // SAFETY: the semaphore was made for export, and the descriptor is a new one.
        Ok(unsafe { OwnedFd::from_raw_fd(functions.get_semaphore_fd(&info)?) })
    }

    /// The mapped memory. No step that uses it may be running.
    pub fn pixels(&mut self) -> &mut [[u8; 4]] {
        let len = self.extent.width as usize * self.extent.height as usize;
        // SAFETY: so many pixels are mapped and initialised, and the example waits before each use.
        unsafe { std::slice::from_raw_parts_mut(self.mapped, len) }
    }

    pub fn submit(
        &self,
        steps: &[Step],
        wait: Option<usize>,
        signal: Option<usize>,
    ) -> Result<(), Stop> {
        let steps: Vec<_> = steps
            .iter()
            .map(|&step| self.steps[step as usize])
            .collect();
        let [wait, signal] = [wait, signal].map(|index| index.map(|index| self.semaphores[index]));
        let info = vk::SubmitInfo::default()
            .wait_dst_stage_mask(&[ALL_STAGES])
            .wait_semaphores(wait.as_slice())
            .command_buffers(&steps)
            .signal_semaphores(signal.as_slice());
        // SAFETY: all are this device's, and the steps may be submitted while they run.
        unsafe {
            self.device.queue_submit(
                self.device.get_device_queue(FAMILY, 0),
                &[info],
                vk::Fence::null(),
            )?;
        }
        Ok(())
    }

    pub fn wait(&self) -> Result<(), Stop> {
        // SAFETY: only this thread uses the queue.
        unsafe {
            self.device
                .queue_wait_idle(self.device.get_device_queue(FAMILY, 0))?;
        }
        Ok(())
    }

    fn make_shared_objects(&mut self) -> Result<(), Stop> {
        use vk::ImageUsageFlags as Usage;
        let mut external = vk::ExternalMemoryImageCreateInfo::default().handle_types(MEMORY_FD);
        let image_info = vk::ImageCreateInfo::default()
            .image_type(vk::ImageType::TYPE_2D)
            .format(vk::Format::R8G8B8A8_UNORM)
            .extent(self.extent)
            .mip_levels(1)
            .array_layers(1)
            .samples(vk::SampleCountFlags::TYPE_1)
            .tiling(vk::ImageTiling::OPTIMAL)
            .usage(Usage::TRANSFER_SRC | Usage::TRANSFER_DST | Usage::SAMPLED | Usage::STORAGE)
            .push_next(&mut external);
        let mut export = vk::ExportSemaphoreCreateInfo::default().handle_types(SEMAPHORE_FD);
        let semaphore_info = vk::SemaphoreCreateInfo::default().push_next(&mut export);
        for _ in 0..2 {
            // SAFETY: the descriptions are valid, and the memory is what the image asks for.
            unsafe {
                let image = self.device.create_image(&image_info, None)?;
                let needs = self.device.get_image_memory_requirements(image);
                let mut export = vk::ExportMemoryAllocateInfo::default().handle_types(MEMORY_FD);
                let info = self.allocation(needs, vk::MemoryPropertyFlags::DEVICE_LOCAL)?;
                let memory = self
                    .device
                    .allocate_memory(&info.push_next(&mut export), None)?;
                self.images.push((image, memory, needs.size));
                self.device.bind_image_memory(image, memory, 0)?;
                self.semaphores
                    .push(self.device.create_semaphore(&semaphore_info, None)?);
            }
        }
        Ok(())
    }

    fn map_memory(&mut self, size: u64) -> Result<(), Stop> {
        use vk::{BufferUsageFlags as Usage, MemoryPropertyFlags as Kind};
        let info = vk::BufferCreateInfo::default()
            .size(size)
            .usage(Usage::TRANSFER_SRC | Usage::TRANSFER_DST);
        // SAFETY: the description is valid, and the memory is what the buffer asks for.
        unsafe {
            self.buffer.0 = self.device.create_buffer(&info, None)?;
            let needs = self.device.get_buffer_memory_requirements(self.buffer.0);
            let info = self.allocation(
                needs,
                Kind::HOST_VISIBLE | Kind::HOST_COHERENT | Kind::HOST_CACHED,
            )?;
            self.buffer.1 = self.device.allocate_memory(&info, None)?;
            self.device
                .bind_buffer_memory(self.buffer.0, self.buffer.1, 0)?;
            self.mapped = self
                .device
                .map_memory(self.buffer.1, 0, size, Default::default())?
                .cast();
            self.mapped.write_bytes(0, size as usize / 4);
        }
        Ok(())
    }

    fn allocation<'a>(
        &self,
        needs: vk::MemoryRequirements,
        kind: vk::MemoryPropertyFlags,
    ) -> Result<vk::MemoryAllocateInfo<'a>, Stop> {
        // SAFETY: the GPU is this instance's.
        let memories = unsafe {
            self.instance
                .get_physical_device_memory_properties(self.gpu)
        };
        let (index, _) = (0..)
            .zip(memories.memory_types_as_slice())
            .find(|(index, memory)| {
                needs.memory_type_bits >> index & 1 == 1 && memory.property_flags.contains(kind)
            })
            .ok_or_else(|| Stop::Unsupported(format!("Vulkan has no {kind:?} memory")))?;
        Ok(vk::MemoryAllocateInfo::default()
            .allocation_size(needs.size)
            .memory_type_index(index))
    }

    fn record_steps(&mut self) -> Result<(), Stop> {
        use Step::*;
        let (device, buffer, color) = (&self.device, self.buffer.0, vk::ImageAspectFlags::COLOR);
        let (input, output) = (self.images[0].0, self.images[1].0);
        let layers = vk::ImageSubresourceLayers::default()
            .aspect_mask(color)
            .layer_count(1);
        let region = [vk::BufferImageCopy::default()
            .image_subresource(layers)
            .image_extent(self.extent)];
        let range = vk::ImageSubresourceRange::default()
            .aspect_mask(color)
            .level_count(1)
            .layer_count(1);
        let access = vk::AccessFlags::MEMORY_READ | vk::AccessFlags::MEMORY_WRITE;
        let everything = [vk::MemoryBarrier::default()
            .src_access_mask(access)
            .dst_access_mask(access)];
        let again = vk::CommandBufferBeginInfo::default()
            .flags(vk::CommandBufferUsageFlags::SIMULTANEOUS_USE);
        // SAFETY: all objects are this device's, and the region is the whole of each.
        unsafe {
            let info = vk::CommandPoolCreateInfo::default().queue_family_index(FAMILY);
            self.pool = device.create_command_pool(&info, None)?;
            for step in [Begin, Draw, Download, Upload, Show, Give, Take] {
                let info = vk::CommandBufferAllocateInfo::default()
                    .command_pool(self.pool)
                    .command_buffer_count(1);
                let commands = device.allocate_command_buffers(&info)?[0];
                device.begin_command_buffer(commands, &again)?;
                let (mut layout, mut from, mut to) = (GENERAL, FAMILY, FAMILY);
                match step {
                    Begin => layout = vk::ImageLayout::UNDEFINED,
                    Draw => {
                        device.cmd_copy_buffer_to_image(commands, buffer, input, GENERAL, &region)
                    }
                    Download => {
                        device.cmd_copy_image_to_buffer(commands, input, GENERAL, buffer, &region)
                    }
                    Upload => {
                        device.cmd_copy_buffer_to_image(commands, buffer, output, GENERAL, &region)
                    }
                    Show => {
                        device.cmd_copy_image_to_buffer(commands, output, GENERAL, buffer, &region)
                    }
                    Give => to = vk::QUEUE_FAMILY_EXTERNAL,
                    Take => from = vk::QUEUE_FAMILY_EXTERNAL,
                }
                let images = [input, output].map(|image| {
                    vk::ImageMemoryBarrier::default()
                        .src_access_mask(access)
                        .dst_access_mask(access)
                        .old_layout(layout)
                        .new_layout(GENERAL)
                        .src_queue_family_index(from)
                        .dst_queue_family_index(to)
                        .image(image)
                        .subresource_range(range)
                });
                let (later, flags) = (
                    ALL_STAGES | vk::PipelineStageFlags::HOST,
                    Default::default(),
                );
                device.cmd_pipeline_barrier(
                    commands,
                    ALL_STAGES,
                    later,
                    flags,
                    &everything,
                    &[],
                    &images,
                );
                device.end_command_buffer(commands)?;
                self.steps.push(commands);
            }
        }
        Ok(())
    }
}

fn find_gpu(uuids: &[Uuid]) -> Result<(ash::Instance, vk::PhysicalDevice, Uuid), Stop> {
    let absent = |error: &dyn std::error::Error| Stop::Unsupported(format!("no Vulkan: {error}"));
    let app = vk::ApplicationInfo::default().api_version(vk::API_VERSION_1_1);
    // SAFETY: the system's library of this name is Vulkan's loader, which is never unloaded.
    unsafe {
        let library = libloading::Library::new("libvulkan.so.1").map_err(|error| absent(&error))?;
        let get_instance_proc_addr = *Box::leak(Box::new(library)).get(c"vkGetInstanceProcAddr")?;
        let instance = ash::Entry::from_static_fn(ash::StaticFn {
            get_instance_proc_addr,
        })
        .create_instance(
            &vk::InstanceCreateInfo::default().application_info(&app),
            None,
        )
        .map_err(|error| absent(&error))?;
        for gpu in instance.enumerate_physical_devices()? {
            let mut ids = vk::PhysicalDeviceIDProperties::default();
            let mut properties = vk::PhysicalDeviceProperties2::default().push_next(&mut ids);
            instance.get_physical_device_properties2(gpu, &mut properties);
            let uuid = Uuid::from_bytes(ids.device_uuid);
            if uuids.contains(&uuid) {
                return Ok((instance, gpu, uuid));
            }
        }
        instance.destroy_instance(None);
    }
    Err(Stop::Unsupported(
        "Vulkan has none of OpenCL's devices".into(),
    ))
}

impl Drop for Vulkan {
    fn drop(&mut self) {
        let _ = self.wait();
        // SAFETY: each object is destroyed once, after its work, and NULL ones are ignored.
        unsafe {
            self.device.destroy_command_pool(self.pool, None);
            self.device.destroy_buffer(self.buffer.0, None);
            self.device.free_memory(self.buffer.1, None);
            for (&(image, memory, _), &semaphore) in self.images.iter().zip(&self.semaphores) {
                self.device.destroy_image(image, None);
                self.device.free_memory(memory, None);
                self.device.destroy_semaphore(semaphore, None);
            }
            self.device.destroy_device(None);
            self.instance.destroy_instance(None);
        }
    }
}
