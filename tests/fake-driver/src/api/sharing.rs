//! The memory and semaphores of other APIs. No data is shared, and a semaphore holds nothing up.

use super::memory::{self, Memory};
use super::{Reply, UNKNOWN, handles, image, items, property, property_list, status};
use crate::object::{Body, Kind};
use crate::{Result, call::call, ensure, handle::Handle, instance::Driver, table::Function};
use crate::{schedule::Work, storage::Action};
use dyncl::raw::*;
use std::ptr::null_mut;

pub struct Semaphore;

/// Closes the descriptor that one of `keys` has, and tells whether there was one.
unsafe fn take_descriptor(properties: &[u64], keys: &[u32]) -> bool {
    let found = keys
        .iter()
        .find_map(|&key| property(properties, key.into()));
    #[cfg(unix)]
    if let Some(fd) = found {
        drop(<std::os::fd::OwnedFd as std::os::fd::FromRawFd>::from_raw_fd(fd as i32));
    }
    found.is_some()
}

pub unsafe fn set_properties(memory: &mut Memory, properties: &[u64]) {
    let keys = [
        CL_EXTERNAL_MEMORY_HANDLE_OPAQUE_FD_KHR,
        CL_EXTERNAL_MEMORY_HANDLE_DMA_BUF_KHR,
    ];
    memory.acquired = take_descriptor(properties, &keys).then_some(false);
    memory.properties = properties.into();
}

pub unsafe fn hand_over(
    d: &mut Driver,
    queue: Handle,
    count: cl_uint,
    first: *const Handle,
    acquires: bool,
) -> Result<Work> {
    for &object in items(first, count as usize) {
        d.check_with(Kind::Memory, object, queue)?;
        let is_due = d.memory(object).acquired == Some(!acquires);
        d.require(
            is_due,
            CL_INVALID_MEM_OBJECT,
            "acquired or released out of turn",
        )?;
        d.memory_mut(object).acquired = Some(acquires);
    }
    Ok(Work::new(CL_COMMAND_MIGRATE_MEM_OBJECTS, Action::Nothing))
}

pub unsafe fn create_semaphore(
    d: &mut Driver,
    context: Handle,
    properties: *const u64,
) -> Result<Handle> {
    d.check(Kind::Context, context)?;
    let properties = property_list(properties);
    let kind = property(properties, CL_SEMAPHORE_TYPE_KHR.into());
    ensure(
        kind == Some(CL_SEMAPHORE_TYPE_BINARY_KHR.into()),
        CL_INVALID_VALUE,
    )?;
    let names_device = property(properties, CL_SEMAPHORE_DEVICE_HANDLE_LIST_KHR.into()).is_some();
    ensure(
        names_device || d.context(context).devices.len() == 1,
        CL_INVALID_PROPERTY,
    )?;
    take_descriptor(properties, &[CL_SEMAPHORE_HANDLE_OPAQUE_FD_KHR]);
    Ok(d.create(Body::Semaphore(Semaphore), &[context]))
}

pub unsafe fn use_semaphores(
    d: &mut Driver,
    queue: Handle,
    count: cl_uint,
    first: *const Handle,
    _: *const u64,
) -> Result<Work> {
    for &semaphore in items(first, count as usize) {
        d.check_with(Kind::Semaphore, semaphore, queue)?;
    }
    Ok(Work::new(CL_COMMAND_SEMAPHORE_WAIT_KHR, Action::Nothing))
}

fn of_gl(d: &mut Driver, object: Result<Handle>) -> Result<Handle> {
    let object = object.map_err(|_| CL_INVALID_GL_OBJECT)?;
    d.memory_mut(object).acquired = Some(false);
    Ok(object)
}

pub unsafe fn gl_buffer(
    d: &mut Driver,
    context: Handle,
    flags: u64,
    name: cl_uint,
) -> Result<Handle> {
    let buffer = memory::create_buffer(d, context, flags, name as usize, null_mut());
    of_gl(d, buffer)
}

pub unsafe fn gl_renderbuffer(
    d: &mut Driver,
    context: Handle,
    flags: u64,
    name: cl_uint,
) -> Result<Handle> {
    let format = cl_image_format {
        image_channel_order: CL_RGBA,
        image_channel_data_type: CL_UNORM_INT8,
    };
    let side = name as usize;
    let image = image::create_2d(d, context, flags, &format, side, side, 0, null_mut());
    of_gl(d, image)
}

pub unsafe fn gl_texture(
    d: &mut Driver,
    context: Handle,
    flags: u64,
    target: cl_uint,
    level: cl_int,
    name: cl_uint,
) -> Result<Handle> {
    const GL_TEXTURE_2D: cl_uint = 0x0DE1;
    ensure(target == GL_TEXTURE_2D, CL_INVALID_VALUE)?;
    ensure(level == 0, CL_INVALID_MIP_LEVEL)?;
    gl_renderbuffer(d, context, flags, name)
}

pub unsafe fn gl_device(
    properties: *const isize,
    query: cl_uint,
    room: usize,
    value: Handle,
    size: *mut usize,
) -> cl_int {
    let properties = property_list(properties);
    let platform = property(properties, CL_CONTEXT_PLATFORM).unwrap_or(0) as Handle;
    status(call(Function::clGetGLContextInfoKHR, platform, |d| {
        let devices = d.devices_of_kind(platform, CL_DEVICE_TYPE_ALL)?;
        let is_named = property(properties, CL_GL_CONTEXT_KHR).is_some();
        ensure(is_named, CL_INVALID_GL_SHAREGROUP_REFERENCE_KHR)?;
        let answer = match query {
            CL_CURRENT_DEVICE_FOR_GL_CONTEXT_KHR => {
                handles(&devices[devices.len().saturating_sub(1)..])
            }
            _ => UNKNOWN,
        };
        d.reply(platform, query, answer, Reply { room, value, size })
    }))
}
