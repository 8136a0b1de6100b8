//! Memory objects: making buffers and pipes, and what they share with images.

use super::{Bytes, UNKNOWN, flag, handles, image::Image, items, map::Mapping, property_list};
use crate::object::{Body, Kind};
use crate::storage::{ALIGNMENT, Action, Storage};
use crate::{Answer, Result, ensure, handle::Handle, instance::Driver, schedule::Work};
use dyncl::raw::*;

const DEVICE_ACCESS: u64 = CL_MEM_READ_WRITE | CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY;
const HOST_ACCESS: u64 = CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_NO_ACCESS;
const FROM_HOST: u64 = CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR;

#[derive(Default)]
pub struct Memory {
    pub kind: cl_mem_object_type,
    pub flags: cl_mem_flags,
    pub start: *mut u8,
    pub size: usize,
    /// Absent if the bytes are the parent's or the application's.
    pub storage: Option<Storage>,
    pub parent: Handle,
    pub offset: usize,
    pub image: Option<Image>,
    pub mappings: Vec<Mapping>,
    pub properties: Vec<u64>,
    pub packet_size: cl_uint,
    /// Whether it is acquired, if it is shared with another API.
    pub acquired: Option<bool>,
}

impl Memory {
    /// Checks that the host may access it in this way.
    pub fn allow_host(&self, reads: bool, writes: bool) -> Result {
        let unreadable = self.flags & (CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_NO_ACCESS) != 0;
        let unwritable = self.flags & (CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS) != 0;
        ensure(
            !(reads && unreadable || writes && unwritable),
            CL_INVALID_OPERATION,
        )
    }

    /// A part of this object, which inherits the flags that `flags` leaves open.
    pub fn part(&self, own_handle: Handle, mut flags: u64, offset: usize, size: usize) -> Self {
        for group in [
            DEVICE_ACCESS,
            HOST_ACCESS,
            FROM_HOST | CL_MEM_ALLOC_HOST_PTR,
        ] {
            if flags & group == 0 {
                flags |= self.flags & group;
            }
        }
        let (kind, start) = (self.kind, self.start.wrapping_add(offset));
        Self {
            kind,
            flags,
            start,
            size,
            parent: own_handle,
            offset,
            ..Self::default()
        }
    }
}

/// Validates the flags and finds room. Copying from `host` is left to the caller.
pub fn reserve(
    d: &mut Driver,
    context: Handle,
    kind: cl_mem_object_type,
    flags: u64,
    size: usize,
    host: Handle,
) -> Result<Memory> {
    let exclusive = [
        DEVICE_ACCESS,
        HOST_ACCESS,
        FROM_HOST,
        CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR,
    ];
    ensure(
        exclusive
            .iter()
            .all(|group| (flags & group).count_ones() <= 1),
        CL_INVALID_VALUE,
    )?;
    let known = flags & HOST_ACCESS == 0 || d.device_version(context) >= (1, 2);
    d.require(known, CL_INVALID_VALUE, "host access flags need OpenCL 1.2")?;
    ensure(size > 0, CL_INVALID_BUFFER_SIZE)?;
    ensure(
        host.is_null() == (flags & FROM_HOST == 0),
        CL_INVALID_HOST_PTR,
    )?;
    let owns = flags & CL_MEM_USE_HOST_PTR == 0;
    let storage = owns
        .then(|| d.allocate(context, size, ALIGNMENT))
        .transpose()?;
    let start = storage
        .as_ref()
        .map_or(host.cast(), |storage| storage.start);
    Ok(Memory {
        kind,
        flags,
        start,
        size,
        storage,
        ..Memory::default()
    })
}

pub unsafe fn create_buffer(
    d: &mut Driver,
    context: Handle,
    flags: u64,
    size: usize,
    host: Handle,
) -> Result<Handle> {
    d.check(Kind::Context, context)?;
    let buffer = reserve(d, context, CL_MEM_OBJECT_BUFFER, flags, size, host)?;
    if flags & CL_MEM_COPY_HOST_PTR != 0 {
        buffer.start.copy_from(host.cast(), size);
    }
    Ok(d.create(Body::Memory(buffer), &[context]))
}

pub unsafe fn create_buffer_with_properties(
    d: &mut Driver,
    context: Handle,
    properties: *const u64,
    flags: u64,
    size: usize,
    host: Handle,
) -> Result<Handle> {
    let buffer = create_buffer(d, context, flags, size, host)?;
    super::sharing::set_properties(d.memory_mut(buffer), property_list(properties));
    Ok(buffer)
}

pub unsafe fn create_sub_buffer(
    d: &mut Driver,
    parent: Handle,
    flags: u64,
    how: cl_uint,
    region: Bytes,
) -> Result<Handle> {
    d.check(Kind::Memory, parent)?;
    ensure(d.memory(parent).parent.is_null(), CL_INVALID_MEM_OBJECT)?;
    ensure(
        how == CL_BUFFER_CREATE_TYPE_REGION && !region.is_null(),
        CL_INVALID_VALUE,
    )?;
    let cl_buffer_region { origin, size } = *region.cast();
    ensure(size > 0, CL_INVALID_BUFFER_SIZE)?;
    d.buffer_range(parent, parent, origin, size)?;
    ensure(
        origin.is_multiple_of(ALIGNMENT),
        CL_MISALIGNED_SUB_BUFFER_OFFSET,
    )?;
    let part = d.memory(parent).part(parent, flags, origin, size);
    Ok(d.create(Body::Memory(part), &[parent]))
}

pub fn create_pipe(
    d: &mut Driver,
    context: Handle,
    flags: u64,
    packet_size: cl_uint,
    packets: cl_uint,
    _: *const isize,
) -> Result<Handle> {
    d.check(Kind::Context, context)?;
    d.require_feature(context, (2, 0), |device| device.pipes)?;
    ensure(
        (1..=1024).contains(&packet_size) && packets > 0,
        CL_INVALID_PIPE_SIZE,
    )?;
    let size = (packet_size as usize).saturating_mul(packets as usize);
    let pipe = reserve(
        d,
        context,
        CL_MEM_OBJECT_PIPE,
        flags,
        size,
        Handle::default(),
    )?;
    Ok(d.create(
        Body::Memory(Memory {
            packet_size,
            ..pipe
        }),
        &[context],
    ))
}

pub fn info(d: &mut Driver, handle: Handle, query: cl_uint) -> Result<Answer> {
    let context = d.check(Kind::Memory, handle)?;
    let memory = d.memory(handle);
    let borrows = memory.flags & CL_MEM_USE_HOST_PTR != 0;
    Ok(match query {
        CL_MEM_TYPE => Answer::value(memory.kind),
        CL_MEM_FLAGS => Answer::value(memory.flags),
        CL_MEM_SIZE => Answer::value(memory.size),
        CL_MEM_HOST_PTR => handles(&[if borrows {
            memory.start.cast()
        } else {
            Handle::default()
        }]),
        CL_MEM_MAP_COUNT => Answer::value(memory.mappings.len() as cl_uint),
        CL_MEM_REFERENCE_COUNT => Answer::value(d.object(handle).references),
        CL_MEM_CONTEXT => handles(&[context]),
        CL_MEM_ASSOCIATED_MEMOBJECT => handles(&[memory.parent]),
        CL_MEM_OFFSET => Answer::value(memory.offset),
        CL_MEM_USES_SVM_POINTER => flag(borrows && d.svm_base(memory.start.cast()).is_some()),
        CL_MEM_PROPERTIES => Answer::list(&memory.properties),
        _ => UNKNOWN,
    })
}

pub fn pipe_info(d: &mut Driver, handle: Handle, query: cl_uint) -> Result<Answer> {
    d.check(Kind::Memory, handle)?;
    let pipe = d.memory(handle);
    ensure(pipe.kind == CL_MEM_OBJECT_PIPE, CL_INVALID_MEM_OBJECT)?;
    Ok(match query {
        CL_PIPE_PACKET_SIZE => Answer::value(pipe.packet_size),
        CL_PIPE_MAX_PACKETS => Answer::value((pipe.size / pipe.packet_size as usize) as cl_uint),
        CL_PIPE_PROPERTIES => Answer::list(&pipe.properties),
        _ => UNKNOWN,
    })
}

pub unsafe fn migrate(
    d: &mut Driver,
    queue: Handle,
    count: cl_uint,
    first: *const Handle,
    _: cl_mem_migration_flags,
) -> Result<Work> {
    let objects = items(first, count as usize);
    ensure(!objects.is_empty(), CL_INVALID_VALUE)?;
    objects
        .iter()
        .try_for_each(|&object| d.check_with(Kind::Memory, object, queue))?;
    Ok(Work::new(CL_COMMAND_MIGRATE_MEM_OBJECTS, Action::Nothing))
}

/// The extension gives a hint, which a driver may ignore.
pub fn set_content_size(d: &mut Driver, buffer: Handle, size_buffer: Handle) -> Result {
    d.check(Kind::Memory, buffer)?;
    d.check_with(Kind::Memory, size_buffer, buffer)
}
