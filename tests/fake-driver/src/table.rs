//! Every function of the driver. [`functions!`] explains the rows.

use crate::api::sharing;
use crate::api::{Bytes, Format, Notify, Reply, Sizes, Text, created, status};
use crate::api::{buffer, build, context, device, device_info, event, image, image_transfer};
use crate::api::{kernel, kernel_info, map, memory, pixel, platform, program, queue, sampler, svm};
use crate::entry::{define, functions, info_subject, shape};
use crate::{call::call, handle::Handle, instance::Driver, object::Kind};
use crate::{schedule::Events, script::Version};
use dyncl::raw::*;

enum Origin {
    Core(Version),
    Extension(&'static str),
}

impl From<Version> for Origin {
    fn from(version: Version) -> Self {
        Self::Core(version)
    }
}

impl From<&'static str> for Origin {
    fn from(name: &'static str) -> Self {
        Self::Extension(name)
    }
}

impl Function {
    pub fn named(name: &str) -> Option<Self> {
        Self::ALL
            .iter()
            .copied()
            .find(|function| function.name() == name)
    }

    /// A misspelt name must not let a test pass.
    #[track_caller]
    pub fn expect(name: &str) -> Self {
        Self::named(name).unwrap_or_else(|| panic!("the fake driver has no function `{name}`"))
    }

    pub fn since(self) -> Version {
        if let Origin::Core(version) = self.origin() {
            version
        } else {
            (1, 0)
        }
    }

    pub fn extension(self) -> Option<&'static str> {
        if let Origin::Extension(name) = self.origin() {
            Some(name)
        } else {
            None
        }
    }

    pub fn frees(self) -> bool {
        self == Self::clSVMFree || self.name().starts_with("clRelease")
    }
}

functions! {
    // Platforms and devices
    (1, 0) custom clGetPlatformIDs clGetPlatformIDs_fn
        (room: cl_uint, out: *mut Handle, count: *mut cl_uint) -> cl_int = platform::list_default;
    (1, 0) info clGetPlatformInfo clGetPlatformInfo_fn(platform: Handle) = platform::info;
    (1, 0) custom clGetExtensionFunctionAddress clGetExtensionFunctionAddress_fn
        (name: Text) -> Handle = platform::global_function;
    (1, 2) custom clGetExtensionFunctionAddressForPlatform clGetExtensionFunctionAddressForPlatform_fn
        (platform: Handle, name: Text) -> Handle = platform::function;
    (1, 0) custom clUnloadCompiler clUnloadCompiler_fn() -> cl_int = platform::unload_compiler;
    (1, 2) status clUnloadPlatformCompiler clUnloadPlatformCompiler_fn
        (platform: Handle) = platform::unload_own_compiler;
    (1, 0) status clGetDeviceIDs clGetDeviceIDs_fn
        (platform: Handle, kind: cl_device_type, room: cl_uint, out: *mut Handle,
        count: *mut cl_uint) = device::list;
    (1, 0) info clGetDeviceInfo clGetDeviceInfo_fn(device: Handle) = device_info::info;
    (1, 2) status clCreateSubDevices clCreateSubDevices_fn
        (device: Handle, properties: *const isize, room: cl_uint, out: *mut Handle,
        count: *mut cl_uint) = device::partition;
    (1, 2) status clRetainDevice clRetainDevice_fn(device: Handle) = Driver::retain[Kind::Device];
    (1, 2) status clReleaseDevice clReleaseDevice_fn
        (device: Handle) = Driver::release[Kind::Device];
    (2, 1) status clGetDeviceAndHostTimer clGetDeviceAndHostTimer_fn
        (device: Handle, on_device: *mut u64, on_host: *mut u64) = device::timers;
    (2, 1) status clGetHostTimer clGetHostTimer_fn
        (device: Handle, on_host: *mut u64) = device::host_timer;

    // Contexts
    (1, 0) custom clCreateContext clCreateContext_fn
        (properties: *const isize, count: cl_uint, devices: *const Handle, notify: context::Notify,
        data: Handle, code: *mut cl_int) -> Handle = context::create;
    (1, 0) custom clCreateContextFromType clCreateContextFromType_fn
        (properties: *const isize, kind: cl_device_type, notify: context::Notify, data: Handle,
        code: *mut cl_int) -> Handle = context::create_from_type;
    (1, 0) status clRetainContext clRetainContext_fn
        (context: Handle) = Driver::retain[Kind::Context];
    (1, 0) status clReleaseContext clReleaseContext_fn
        (context: Handle) = Driver::release[Kind::Context];
    (1, 0) info clGetContextInfo clGetContextInfo_fn(context: Handle) = context::info;
    (3, 0) status clSetContextDestructorCallback clSetContextDestructorCallback_fn
        (context: Handle, notify: Notify, data: Handle) = Driver::on_destruction[Kind::Context];

    // Queues
    (1, 0) create clCreateCommandQueue clCreateCommandQueue_fn
        (context: Handle, device: Handle, flags: u64) = queue::create;
    (2, 0) create clCreateCommandQueueWithProperties clCreateCommandQueueWithProperties_fn
        (context: Handle, device: Handle, properties: *const u64) = queue::create_with_properties;
    (1, 0) status clRetainCommandQueue clRetainCommandQueue_fn
        (queue: Handle) = Driver::retain[Kind::Queue];
    (1, 0) status clReleaseCommandQueue clReleaseCommandQueue_fn
        (queue: Handle) = Driver::release[Kind::Queue];
    (1, 0) info clGetCommandQueueInfo clGetCommandQueueInfo_fn(queue: Handle) = queue::info;
    (1, 0) status clSetCommandQueueProperty clSetCommandQueueProperty_fn
        (queue: Handle, flags: u64, enable: cl_bool, old: *mut u64) = queue::set_property;
    (2, 1) status clSetDefaultDeviceCommandQueue clSetDefaultDeviceCommandQueue_fn
        (context: Handle, device: Handle, queue: Handle) = queue::set_default_on_device;
    (1, 0) status clFlush clFlush_fn(queue: Handle) = queue::flush;
    (1, 0) status clFinish clFinish_fn(queue: Handle) = queue::finish;
    (1, 0) status clEnqueueMarker clEnqueueMarker_fn
        (queue: Handle, out: *mut Handle) = queue::old_marker;
    (1, 0) status clEnqueueBarrier clEnqueueBarrier_fn(queue: Handle) = queue::old_barrier;
    (1, 0) status clEnqueueWaitForEvents clEnqueueWaitForEvents_fn
        (queue: Handle, count: cl_uint, list: *const Handle) = queue::old_wait;
    (1, 2) enqueue clEnqueueMarkerWithWaitList clEnqueueMarkerWithWaitList_fn
        () = queue::fence[CL_COMMAND_MARKER];
    (1, 2) enqueue clEnqueueBarrierWithWaitList clEnqueueBarrierWithWaitList_fn
        () = queue::fence[CL_COMMAND_BARRIER];

    // Memory objects
    (1, 0) create clCreateBuffer clCreateBuffer_fn
        (context: Handle, flags: u64, size: usize, host: Handle) = memory::create_buffer;
    (3, 0) create clCreateBufferWithProperties clCreateBufferWithProperties_fn
        (context: Handle, properties: *const u64, flags: u64, size: usize, host: Handle)
        = memory::create_buffer_with_properties;
    (1, 1) create clCreateSubBuffer clCreateSubBuffer_fn
        (buffer: Handle, flags: u64, how: cl_uint, region: Bytes) = memory::create_sub_buffer;
    (2, 0) create clCreatePipe clCreatePipe_fn
        (context: Handle, flags: u64, packet_size: cl_uint, packets: cl_uint,
        properties: *const isize) = memory::create_pipe;
    (1, 0) status clRetainMemObject clRetainMemObject_fn
        (memory: Handle) = Driver::retain[Kind::Memory];
    (1, 0) status clReleaseMemObject clReleaseMemObject_fn
        (memory: Handle) = Driver::release[Kind::Memory];
    (1, 0) info clGetMemObjectInfo clGetMemObjectInfo_fn(memory: Handle) = memory::info;
    (2, 0) info clGetPipeInfo clGetPipeInfo_fn(pipe: Handle) = memory::pipe_info;
    (1, 1) status clSetMemObjectDestructorCallback clSetMemObjectDestructorCallback_fn
        (memory: Handle, notify: Notify, data: Handle) = Driver::on_destruction[Kind::Memory];
    (1, 2) enqueue clEnqueueMigrateMemObjects clEnqueueMigrateMemObjects_fn
        (objects: cl_uint, first: *const Handle, flags: u64) = memory::migrate;
    (1, 0) map clEnqueueMapBuffer clEnqueueMapBuffer_fn
        (buffer: Handle, blocking: cl_bool, flags: u64, offset: usize, size: usize) = map::buffer;
    (1, 0) map clEnqueueMapImage clEnqueueMapImage_fn
        (image: Handle, blocking: cl_bool, flags: u64, origin: Sizes, region: Sizes,
        row: *mut usize, slice: *mut usize) = map::image;
    (1, 0) enqueue clEnqueueUnmapMemObject clEnqueueUnmapMemObject_fn
        (memory: Handle, pointer: Handle) = map::unmap;

    // Buffer transfers
    (1, 0) enqueue clEnqueueReadBuffer clEnqueueReadBuffer_fn
        (buffer: Handle, blocking: cl_bool, offset: usize, size: usize, host: Handle)
        = buffer::transfer[CL_COMMAND_READ_BUFFER];
    (1, 0) enqueue clEnqueueWriteBuffer clEnqueueWriteBuffer_fn
        (buffer: Handle, blocking: cl_bool, offset: usize, size: usize, host: Bytes)
        = buffer::transfer[CL_COMMAND_WRITE_BUFFER];
    (1, 0) enqueue clEnqueueCopyBuffer clEnqueueCopyBuffer_fn
        (from: Handle, to: Handle, from_offset: usize, to_offset: usize, size: usize)
        = buffer::copy;
    (1, 2) enqueue clEnqueueFillBuffer clEnqueueFillBuffer_fn
        (buffer: Handle, pattern: Bytes, width: usize, offset: usize, size: usize) = buffer::fill;
    (1, 1) enqueue clEnqueueReadBufferRect clEnqueueReadBufferRect_fn
        (buffer: Handle, blocking: cl_bool, origin: Sizes, host_origin: Sizes, region: Sizes,
        row: usize, slice: usize, host_row: usize, host_slice: usize, host: Handle)
        = buffer::transfer_rect[CL_COMMAND_READ_BUFFER_RECT];
    (1, 1) enqueue clEnqueueWriteBufferRect clEnqueueWriteBufferRect_fn
        (buffer: Handle, blocking: cl_bool, origin: Sizes, host_origin: Sizes, region: Sizes,
        row: usize, slice: usize, host_row: usize, host_slice: usize, host: Bytes)
        = buffer::transfer_rect[CL_COMMAND_WRITE_BUFFER_RECT];
    (1, 1) enqueue clEnqueueCopyBufferRect clEnqueueCopyBufferRect_fn
        (from: Handle, to: Handle, from_origin: Sizes, to_origin: Sizes, region: Sizes,
        from_row: usize, from_slice: usize, to_row: usize, to_slice: usize) = buffer::copy_rect;

    // Images and samplers
    (1, 0) create clCreateImage2D clCreateImage2D_fn
        (context: Handle, flags: u64, format: Format, width: usize, height: usize, row: usize,
        host: Handle) = image::create_2d;
    (1, 0) create clCreateImage3D clCreateImage3D_fn
        (context: Handle, flags: u64, format: Format, width: usize, height: usize, depth: usize,
        row: usize, slice: usize, host: Handle) = image::create_3d;
    (1, 2) create clCreateImage clCreateImage_fn
        (context: Handle, flags: u64, format: Format, description: *const cl_image_desc,
        host: Handle) = image::create;
    (3, 0) create clCreateImageWithProperties clCreateImageWithProperties_fn
        (context: Handle, properties: *const u64, flags: u64, format: Format,
        description: *const cl_image_desc, host: Handle) = image::create_with_properties;
    (1, 0) status clGetSupportedImageFormats clGetSupportedImageFormats_fn
        (context: Handle, flags: u64, kind: cl_uint, room: cl_uint, out: *mut cl_image_format,
        count: *mut cl_uint) = pixel::list_formats;
    (1, 0) info clGetImageInfo clGetImageInfo_fn(image: Handle) = image::info;
    (1, 0) enqueue clEnqueueReadImage clEnqueueReadImage_fn
        (image: Handle, blocking: cl_bool, origin: Sizes, region: Sizes, row: usize, slice: usize,
        host: Handle) = image_transfer::transfer[CL_COMMAND_READ_IMAGE];
    (1, 0) enqueue clEnqueueWriteImage clEnqueueWriteImage_fn
        (image: Handle, blocking: cl_bool, origin: Sizes, region: Sizes, row: usize, slice: usize,
        host: Bytes) = image_transfer::transfer[CL_COMMAND_WRITE_IMAGE];
    (1, 0) enqueue clEnqueueCopyImage clEnqueueCopyImage_fn
        (from: Handle, to: Handle, from_origin: Sizes, to_origin: Sizes, region: Sizes)
        = image_transfer::copy;
    (1, 0) enqueue clEnqueueCopyImageToBuffer clEnqueueCopyImageToBuffer_fn
        (image: Handle, buffer: Handle, origin: Sizes, region: Sizes, offset: usize)
        = image_transfer::to_buffer;
    (1, 0) enqueue clEnqueueCopyBufferToImage clEnqueueCopyBufferToImage_fn
        (buffer: Handle, image: Handle, offset: usize, origin: Sizes, region: Sizes)
        = image_transfer::from_buffer;
    (1, 2) enqueue clEnqueueFillImage clEnqueueFillImage_fn
        (image: Handle, colour: Bytes, origin: Sizes, region: Sizes) = image_transfer::fill;
    (1, 0) create clCreateSampler clCreateSampler_fn
        (context: Handle, normalized: cl_bool, addressing: cl_uint, filter: cl_uint)
        = sampler::create;
    (2, 0) create clCreateSamplerWithProperties clCreateSamplerWithProperties_fn
        (context: Handle, properties: *const u64) = sampler::create_with_properties;
    (1, 0) status clRetainSampler clRetainSampler_fn
        (sampler: Handle) = Driver::retain[Kind::Sampler];
    (1, 0) status clReleaseSampler clReleaseSampler_fn
        (sampler: Handle) = Driver::release[Kind::Sampler];
    (1, 0) info clGetSamplerInfo clGetSamplerInfo_fn(sampler: Handle) = sampler::info;

    // Shared virtual memory
    (2, 0) custom clSVMAlloc clSVMAlloc_fn
        (context: Handle, flags: u64, size: usize, alignment: cl_uint) -> Handle = svm::allocate;
    (2, 0) custom clSVMFree clSVMFree_fn(context: Handle, pointer: Handle) -> () = svm::free;
    (2, 0) enqueue clEnqueueSVMFree clEnqueueSVMFree_fn
        (pointers: cl_uint, first: *mut Handle, free: svm::Free, data: Handle) = svm::enqueue_free;
    (2, 0) enqueue clEnqueueSVMMemcpy clEnqueueSVMMemcpy_fn
        (blocking: cl_bool, to: Handle, from: Bytes, size: usize) = svm::copy;
    (2, 0) enqueue clEnqueueSVMMemFill clEnqueueSVMMemFill_fn
        (pointer: Handle, pattern: Bytes, width: usize, size: usize) = svm::fill;
    (2, 0) enqueue clEnqueueSVMMap clEnqueueSVMMap_fn
        (blocking: cl_bool, flags: u64, pointer: Handle, size: usize) = svm::map;
    (2, 0) enqueue clEnqueueSVMUnmap clEnqueueSVMUnmap_fn(pointer: Handle) = svm::unmap;
    (2, 1) enqueue clEnqueueSVMMigrateMem clEnqueueSVMMigrateMem_fn
        (pointers: cl_uint, first: *const Bytes, sizes: Sizes, flags: u64) = svm::migrate;

    // Programs
    (1, 0) create clCreateProgramWithSource clCreateProgramWithSource_fn
        (context: Handle, count: cl_uint, strings: *const Text, lengths: Sizes)
        = program::from_source;
    (1, 0) create clCreateProgramWithBinary clCreateProgramWithBinary_fn
        (context: Handle, count: cl_uint, devices: *const Handle, lengths: Sizes,
        binaries: *const *const u8, statuses: *mut cl_int) = program::from_binaries;
    (2, 1) create clCreateProgramWithIL clCreateProgramWithIL_fn
        (context: Handle, il: Bytes, length: usize) = program::from_il;
    (1, 2) create clCreateProgramWithBuiltInKernels clCreateProgramWithBuiltInKernels_fn
        (context: Handle, count: cl_uint, devices: *const Handle, names: Text)
        = program::from_built_in_kernels;
    (1, 0) status clRetainProgram clRetainProgram_fn
        (program: Handle) = Driver::retain[Kind::Program];
    (1, 0) status clReleaseProgram clReleaseProgram_fn
        (program: Handle) = Driver::release[Kind::Program];
    (1, 0) status clBuildProgram clBuildProgram_fn
        (program: Handle, count: cl_uint, devices: *const Handle, options: Text, notify: Notify,
        data: Handle) = build::build;
    (1, 2) status clCompileProgram clCompileProgram_fn
        (program: Handle, count: cl_uint, devices: *const Handle, options: Text,
        header_count: cl_uint, headers: *const Handle, names: *const Text, notify: Notify,
        data: Handle) = build::compile;
    (1, 2) custom clLinkProgram clLinkProgram_fn
        (context: Handle, count: cl_uint, devices: *const Handle, options: Text,
        input_count: cl_uint, inputs: *const Handle, notify: Notify, data: Handle,
        code: *mut cl_int) -> Handle = build::link;
    (1, 0) custom clGetProgramInfo clGetProgramInfo_fn
        (program: Handle, query: cl_uint, room: usize, value: Handle, size: *mut usize) -> cl_int
        = program::info;
    (1, 0) info clGetProgramBuildInfo clGetProgramBuildInfo_fn
        (program: Handle, device: Handle) = build::info;
    (2, 2) status clSetProgramSpecializationConstant clSetProgramSpecializationConstant_fn
        (program: Handle, id: cl_uint, size: usize, value: Bytes) = program::specialize;
    (2, 2) status clSetProgramReleaseCallback clSetProgramReleaseCallback_fn
        (program: Handle, notify: Notify, data: Handle) = Driver::on_destruction[Kind::Program];

    // Kernels
    (1, 0) create clCreateKernel clCreateKernel_fn(program: Handle, name: Text) = kernel::create;
    (1, 0) status clCreateKernelsInProgram clCreateKernelsInProgram_fn
        (program: Handle, room: cl_uint, out: *mut Handle, count: *mut cl_uint)
        = kernel::create_all;
    (2, 1) create clCloneKernel clCloneKernel_fn(kernel: Handle) = kernel::duplicate;
    (1, 0) status clRetainKernel clRetainKernel_fn(kernel: Handle) = Driver::retain[Kind::Kernel];
    (1, 0) status clReleaseKernel clReleaseKernel_fn
        (kernel: Handle) = Driver::release[Kind::Kernel];
    (1, 0) status clSetKernelArg clSetKernelArg_fn
        (kernel: Handle, index: cl_uint, size: usize, value: Bytes) = kernel::set_argument;
    (2, 0) status clSetKernelArgSVMPointer clSetKernelArgSVMPointer_fn
        (kernel: Handle, index: cl_uint, pointer: Bytes) = kernel::set_svm_argument;
    (2, 0) status clSetKernelExecInfo clSetKernelExecInfo_fn
        (kernel: Handle, what: cl_uint, size: usize, value: Bytes) = kernel::set_execution_info;
    (1, 0) enqueue clEnqueueNDRangeKernel clEnqueueNDRangeKernel_fn
        (kernel: Handle, dimensions: cl_uint, offset: Sizes, global: Sizes, local: Sizes)
        = kernel::launch;
    (1, 0) enqueue clEnqueueTask clEnqueueTask_fn(kernel: Handle) = kernel::task;
    (1, 0) enqueue clEnqueueNativeKernel clEnqueueNativeKernel_fn
        (function: kernel::Native, arguments: Handle, size: usize, objects: cl_uint,
        first: *const Handle, locations: *const Bytes) = kernel::native;
    (1, 0) info clGetKernelInfo clGetKernelInfo_fn(kernel: Handle) = kernel_info::info;
    (1, 2) info clGetKernelArgInfo clGetKernelArgInfo_fn
        (kernel: Handle, index: cl_uint) = kernel_info::argument;
    (1, 0) info clGetKernelWorkGroupInfo clGetKernelWorkGroupInfo_fn
        (kernel: Handle, device: Handle) = kernel_info::work_group;
    (2, 1) custom clGetKernelSubGroupInfo clGetKernelSubGroupInfo_fn
        (kernel: Handle, device: Handle, query: cl_uint, input_size: usize, input: Bytes,
        room: usize, value: Handle, size: *mut usize) -> cl_int
        = kernel_info::sub_group[Function::clGetKernelSubGroupInfo];
    (3, 1) status clGetKernelSuggestedLocalWorkSize clGetKernelSuggestedLocalWorkSize_fn
        (queue: Handle, kernel: Handle, dimensions: cl_uint, offset: Sizes, global: Sizes,
        out: *mut usize) = kernel_info::suggest_local_size;

    // Events
    (1, 1) create clCreateUserEvent clCreateUserEvent_fn(context: Handle) = event::create_user;
    (1, 1) status clSetUserEventStatus clSetUserEventStatus_fn
        (event: Handle, outcome: cl_int) = event::set_status;
    (1, 0) status clRetainEvent clRetainEvent_fn(event: Handle) = Driver::retain[Kind::Event];
    (1, 0) status clReleaseEvent clReleaseEvent_fn(event: Handle) = Driver::release[Kind::Event];
    (1, 0) custom clWaitForEvents clWaitForEvents_fn
        (count: cl_uint, list: *const Handle) -> cl_int = event::wait;
    (1, 1) status clSetEventCallback clSetEventCallback_fn
        (event: Handle, when: cl_int, notify: event::Notify, data: Handle) = event::set_callback;
    (1, 0) info clGetEventInfo clGetEventInfo_fn(event: Handle) = event::info;
    (1, 0) info clGetEventProfilingInfo clGetEventProfilingInfo_fn(event: Handle) = event::profile;

    // Extensions
    "cl_khr_create_command_queue" create clCreateCommandQueueWithPropertiesKHR clCreateCommandQueueWithPropertiesKHR_fn
        (context: Handle, device: Handle, properties: *const u64) = queue::create_with_properties;
    "cl_khr_il_program" create clCreateProgramWithILKHR clCreateProgramWithILKHR_fn
        (context: Handle, il: Bytes, length: usize) = program::from_il;
    "cl_khr_subgroups" custom clGetKernelSubGroupInfoKHR clGetKernelSubGroupInfoKHR_fn
        (kernel: Handle, device: Handle, query: cl_uint, input_size: usize, input: Bytes,
        room: usize, value: Handle, size: *mut usize) -> cl_int
        = kernel_info::sub_group[Function::clGetKernelSubGroupInfoKHR];
    "cl_khr_suggested_local_work_size" status clGetKernelSuggestedLocalWorkSizeKHR clGetKernelSuggestedLocalWorkSizeKHR_fn
        (queue: Handle, kernel: Handle, dimensions: cl_uint, offset: Sizes, global: Sizes,
        out: *mut usize) = kernel_info::suggest_local_size;
    "cl_khr_external_memory" enqueue clEnqueueAcquireExternalMemObjectsKHR clEnqueueAcquireExternalMemObjectsKHR_fn
        (objects: cl_uint, first: *const Handle) = sharing::hand_over[true];
    "cl_khr_external_memory" enqueue clEnqueueReleaseExternalMemObjectsKHR clEnqueueReleaseExternalMemObjectsKHR_fn
        (objects: cl_uint, first: *const Handle) = sharing::hand_over[false];
    "cl_khr_gl_sharing" enqueue clEnqueueAcquireGLObjects clEnqueueAcquireGLObjects_fn
        (objects: cl_uint, first: *const Handle) = sharing::hand_over[true];
    "cl_khr_gl_sharing" enqueue clEnqueueReleaseGLObjects clEnqueueReleaseGLObjects_fn
        (objects: cl_uint, first: *const Handle) = sharing::hand_over[false];
    "cl_khr_semaphore" enqueue clEnqueueWaitSemaphoresKHR clEnqueueWaitSemaphoresKHR_fn
        (semaphores: cl_uint, first: *const Handle, payloads: *const u64) = sharing::use_semaphores;
    "cl_khr_semaphore" enqueue clEnqueueSignalSemaphoresKHR clEnqueueSignalSemaphoresKHR_fn
        (semaphores: cl_uint, first: *const Handle, payloads: *const u64) = sharing::use_semaphores;
    "cl_khr_semaphore" create clCreateSemaphoreWithPropertiesKHR clCreateSemaphoreWithPropertiesKHR_fn
        (context: Handle, properties: *const u64) = sharing::create_semaphore;
    "cl_khr_semaphore" status clReleaseSemaphoreKHR clReleaseSemaphoreKHR_fn
        (semaphore: Handle) = Driver::release[Kind::Semaphore];
    "cl_khr_gl_sharing" create clCreateFromGLBuffer clCreateFromGLBuffer_fn
        (context: Handle, flags: u64, name: cl_uint) = sharing::gl_buffer;
    "cl_khr_gl_sharing" create clCreateFromGLRenderbuffer clCreateFromGLRenderbuffer_fn
        (context: Handle, flags: u64, name: cl_uint) = sharing::gl_renderbuffer;
    "cl_khr_gl_sharing" create clCreateFromGLTexture clCreateFromGLTexture_fn
        (context: Handle, flags: u64, target: cl_uint, level: cl_int, name: cl_uint)
        = sharing::gl_texture;
    "cl_khr_gl_sharing" create clCreateFromGLTexture2D clCreateFromGLTexture2D_fn
        (context: Handle, flags: u64, target: cl_uint, level: cl_int, name: cl_uint)
        = sharing::gl_texture;
    "cl_khr_gl_sharing" custom clGetGLContextInfoKHR clGetGLContextInfoKHR_fn
        (properties: *const isize, query: cl_uint, room: usize, value: Handle, size: *mut usize)
        -> cl_int = sharing::gl_device;
    "cl_pocl_content_size" status clSetContentSizeBufferPoCL clSetContentSizeBufferPoCL_fn
        (buffer: Handle, size_buffer: Handle) = memory::set_content_size;
}
