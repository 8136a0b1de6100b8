//! Making images.

use super::device_info::MAX_IMAGE_SIDE;
use super::memory::{Memory, reserve};
use super::{Format, UNKNOWN, handles, pixel::Pixel, property_list};
use crate::object::{Body, Kind};
use crate::storage::{Action, Region, View};
use crate::{Answer, Result, ensure, handle::Handle, instance::Driver};
use dyncl::raw::*;
use std::ptr::{dangling, null_mut};

#[derive(Clone, Copy)]
pub struct Image {
    kind: cl_mem_object_type,
    pub pixel: Pixel,
    /// In pixels. The layers of a 1D array count as rows, as they do in an origin or a region.
    pub extent: Region,
    pub view: View,
}

impl Image {
    pub fn in_bytes(self, [x, y, z]: Region) -> Region {
        [x.saturating_mul(self.pixel.size()), y, z]
    }

    /// The application's memory for a region (in bytes) of this image.
    pub fn host_view<T>(
        self,
        host: *const T,
        region: Region,
        row: usize,
        slice: usize,
    ) -> Result<View> {
        match self.kind {
            CL_MEM_OBJECT_IMAGE1D_ARRAY => View::pitched(host, region, row.max(slice), 0),
            _ => View::pitched(host, region, row, slice),
        }
    }

    pub fn reported_slice_pitch(self) -> usize {
        match self.kind {
            CL_MEM_OBJECT_IMAGE1D_ARRAY => self.view.row_pitch,
            CL_MEM_OBJECT_IMAGE2D_ARRAY | CL_MEM_OBJECT_IMAGE3D => self.view.slice_pitch,
            _ => 0,
        }
    }
}

/// What the three constructors have in common.
struct Shape {
    kind: cl_mem_object_type,
    extent: Region,
    row: usize,
    slice: usize,
    buffer: Handle,
}

unsafe fn make(
    d: &mut Driver,
    context: Handle,
    flags: u64,
    format: Format,
    Shape {
        kind,
        extent,
        row,
        slice,
        buffer,
    }: Shape,
    host: Handle,
) -> Result<Handle> {
    d.check(Kind::Context, context)?;
    d.require_feature(context, (1, 0), |device| device.images)?;
    let format = format.as_ref().ok_or(CL_INVALID_IMAGE_FORMAT_DESCRIPTOR)?;
    let pixel = Pixel::of(format).ok_or(CL_IMAGE_FORMAT_NOT_SUPPORTED)?;
    ensure(
        extent
            .iter()
            .all(|side| (1..=MAX_IMAGE_SIDE).contains(side)),
        CL_INVALID_IMAGE_SIZE,
    )?;
    let mut image = Image {
        kind,
        pixel,
        extent,
        view: View::linear(host),
    };
    let region = image.in_bytes(extent);
    let given = image.host_view(dangling::<u8>(), region, row, slice)?;

    let borrows = !buffer.is_null() || flags & CL_MEM_USE_HOST_PTR != 0;
    // Rows are padded, so that a caller who ignores the pitch of a map is found out.
    let padded = View::pitched(dangling::<u8>(), region, region[0].next_multiple_of(64), 0)?;
    let pitches = if borrows { given } else { padded };
    let size = pitches.offset([0, 0, extent[2]]);
    let memory = if buffer.is_null() {
        reserve(d, context, kind, flags, size, host)?
    } else {
        d.buffer_range(context, buffer, 0, size)?;
        d.memory(buffer).part(buffer, flags, 0, size)
    };
    image.view = View {
        start: memory.start,
        ..pitches
    };
    if flags & CL_MEM_COPY_HOST_PTR != 0 {
        let from = View {
            start: host.cast(),
            ..given
        };
        Action::Copy {
            from,
            to: image.view,
            region,
        }
        .perform(d);
    }
    let parent = if buffer.is_null() { context } else { buffer };
    Ok(d.create(
        Body::Memory(Memory {
            kind,
            image: Some(image),
            ..memory
        }),
        &[parent],
    ))
}

pub unsafe fn create_2d(
    d: &mut Driver,
    context: Handle,
    flags: u64,
    format: Format,
    width: usize,
    height: usize,
    row: usize,
    host: Handle,
) -> Result<Handle> {
    let (kind, extent) = (CL_MEM_OBJECT_IMAGE2D, [width, height, 1]);
    make(
        d,
        context,
        flags,
        format,
        Shape {
            kind,
            extent,
            row,
            slice: 0,
            buffer: null_mut(),
        },
        host,
    )
}

pub unsafe fn create_3d(
    d: &mut Driver,
    context: Handle,
    flags: u64,
    format: Format,
    width: usize,
    height: usize,
    depth: usize,
    row: usize,
    slice: usize,
    host: Handle,
) -> Result<Handle> {
    ensure(depth > 1, CL_INVALID_IMAGE_SIZE)?;
    let (kind, extent) = (CL_MEM_OBJECT_IMAGE3D, [width, height, depth]);
    make(
        d,
        context,
        flags,
        format,
        Shape {
            kind,
            extent,
            row,
            slice,
            buffer: null_mut(),
        },
        host,
    )
}

pub unsafe fn create(
    d: &mut Driver,
    context: Handle,
    flags: u64,
    format: Format,
    description: *const cl_image_desc,
    host: Handle,
) -> Result<Handle> {
    let it = description.as_ref().ok_or(CL_INVALID_IMAGE_DESCRIPTOR)?;
    let (height, depth) = match it.image_type {
        CL_MEM_OBJECT_IMAGE1D | CL_MEM_OBJECT_IMAGE1D_BUFFER => (1, 1),
        CL_MEM_OBJECT_IMAGE1D_ARRAY => (it.image_array_size, 1),
        CL_MEM_OBJECT_IMAGE2D => (it.image_height, 1),
        CL_MEM_OBJECT_IMAGE2D_ARRAY => (it.image_height, it.image_array_size),
        CL_MEM_OBJECT_IMAGE3D => (it.image_height, it.image_depth),
        _ => return Err(CL_INVALID_IMAGE_DESCRIPTOR),
    };
    let shape = Shape {
        kind: it.image_type,
        extent: [it.image_width, height, depth],
        row: it.image_row_pitch,
        slice: it.image_slice_pitch,
        buffer: it.buffer,
    };
    make(d, context, flags, format, shape, host)
}

pub unsafe fn create_with_properties(
    d: &mut Driver,
    context: Handle,
    properties: *const u64,
    flags: u64,
    format: Format,
    description: *const cl_image_desc,
    host: Handle,
) -> Result<Handle> {
    let image = create(d, context, flags, format, description, host)?;
    super::sharing::set_properties(d.memory_mut(image), property_list(properties));
    Ok(image)
}

pub fn info(d: &mut Driver, handle: Handle, query: cl_uint) -> Result<Answer> {
    d.check(Kind::Memory, handle)?;
    let image = d.memory(handle).image.ok_or(CL_INVALID_MEM_OBJECT)?;
    let [width, rows, slices] = image.extent;
    let (height, depth, layers) = match image.kind {
        CL_MEM_OBJECT_IMAGE1D_ARRAY => (0, 0, rows),
        CL_MEM_OBJECT_IMAGE2D => (rows, 0, 0),
        CL_MEM_OBJECT_IMAGE2D_ARRAY => (rows, 0, slices),
        CL_MEM_OBJECT_IMAGE3D => (rows, slices, 0),
        _ => (0, 0, 0),
    };
    Ok(match query {
        CL_IMAGE_FORMAT => Answer::list(&[image.pixel.order, image.pixel.channel_type]),
        CL_IMAGE_ELEMENT_SIZE => Answer::value(image.pixel.size()),
        CL_IMAGE_ROW_PITCH => Answer::value(image.view.row_pitch),
        CL_IMAGE_SLICE_PITCH => Answer::value(image.reported_slice_pitch()),
        CL_IMAGE_WIDTH => Answer::value(width),
        CL_IMAGE_HEIGHT => Answer::value(height),
        CL_IMAGE_DEPTH => Answer::value(depth),
        CL_IMAGE_ARRAY_SIZE => Answer::value(layers),
        CL_IMAGE_BUFFER => handles(&[d.memory(handle).parent]),
        CL_IMAGE_NUM_MIP_LEVELS | CL_IMAGE_NUM_SAMPLES => Answer::value(0_u32),
        _ => UNKNOWN,
    })
}
