//! A device's queues and command buffers.

use crate::safe::driver::Handle;
use crate::safe::info::info_funcs;
use crate::{Device, DeviceEnqueueCapabilities, QueueProperties, Result};

info_funcs! {
    impl Device as QUERIES;

    /// What the host's queues for this device can do.
    pub fn queue_properties -> QueueProperties = CL_DEVICE_QUEUE_PROPERTIES;
    fn queue_on_host_properties -> QueueProperties = CL_DEVICE_QUEUE_ON_HOST_PROPERTIES, since 2.0;
    /// Whether kernels can enqueue kernels.
    pub fn device_enqueue_capabilities -> DeviceEnqueueCapabilities = CL_DEVICE_DEVICE_ENQUEUE_CAPABILITIES, since 3.0;
    /// What queues on the device can do.
    pub fn queue_on_device_properties -> QueueProperties = CL_DEVICE_QUEUE_ON_DEVICE_PROPERTIES, since 2.0;
    /// The best size for a queue on the device, in bytes.
    pub fn queue_on_device_preferred_size -> u32 = CL_DEVICE_QUEUE_ON_DEVICE_PREFERRED_SIZE, since 2.0;
    /// The size of the largest queue on the device, in bytes.
    pub fn queue_on_device_max_size -> u32 = CL_DEVICE_QUEUE_ON_DEVICE_MAX_SIZE, since 2.0;
    /// The most queues on the device in one context.
    pub fn max_on_device_queues -> u32 = CL_DEVICE_MAX_ON_DEVICE_QUEUES, since 2.0;
    /// The most events that a queue on the device can have in use.
    pub fn max_on_device_events -> u32 = CL_DEVICE_MAX_ON_DEVICE_EVENTS, since 2.0;
    /// What command buffers can do. The extension is experimental: the bits depend on its revision.
    pub fn command_buffer_capabilities_khr -> u64 = CL_DEVICE_COMMAND_BUFFER_CAPABILITIES_KHR, with "cl_khr_command_buffer";
    /// The properties that a command buffer's queue must have.
    pub fn command_buffer_required_queue_properties_khr -> QueueProperties = CL_DEVICE_COMMAND_BUFFER_REQUIRED_QUEUE_PROPERTIES_KHR, with "cl_khr_command_buffer";
    /// The properties that a command buffer's queue may have.
    pub fn command_buffer_supported_queue_properties_khr -> QueueProperties = CL_DEVICE_COMMAND_BUFFER_SUPPORTED_QUEUE_PROPERTIES_KHR, with "cl_khr_command_buffer";
    /// The length of [`Device::command_buffer_sync_devices_khr`].
    pub fn command_buffer_num_sync_devices_khr -> u32 = CL_DEVICE_COMMAND_BUFFER_NUM_SYNC_DEVICES_KHR, with "cl_khr_command_buffer_multi_device";
    fn sync_device_handles -> Vec<Handle> = CL_DEVICE_COMMAND_BUFFER_SYNC_DEVICES_KHR, with "cl_khr_command_buffer_multi_device";
    /// What can be changed in a recorded launch. The bits depend on the extension's revision.
    pub fn mutable_dispatch_capabilities_khr -> u64 = CL_DEVICE_MUTABLE_DISPATCH_CAPABILITIES_KHR, with "cl_khr_command_buffer_mutable_dispatch";
}

impl Device {
    /// The root devices that this one can wait for in a command buffer without the host's help.
    #[doc(alias = "CL_DEVICE_COMMAND_BUFFER_SYNC_DEVICES_KHR")]
    #[inline]
    pub fn command_buffer_sync_devices_khr(&self) -> Result<Vec<Device>> {
        let handles = self.sync_device_handles()?;
        let mut devices = self.platform().devices()?;
        devices.retain(|device| handles.contains(&device.handle()));
        Ok(devices)
    }
}
