//! The implementations of the functions, one module per concept, and what they share.

// The C functions set the number of parameters.
#![allow(clippy::too_many_arguments)]

pub(crate) mod buffer;
pub(crate) mod build;
pub(crate) mod context;
pub(crate) mod device;
pub(crate) mod device_info;
pub(crate) mod event;
pub(crate) mod image;
pub(crate) mod image_transfer;
pub(crate) mod kernel;
pub(crate) mod kernel_info;
pub(crate) mod map;
pub(crate) mod memory;
pub(crate) mod pixel;
pub(crate) mod platform;
pub(crate) mod program;
pub(crate) mod queue;
pub(crate) mod sampler;
pub(crate) mod sharing;
pub(crate) mod svm;

use crate::script::{Answer, Version};
use crate::{Result, ensure, handle::Handle, instance::Driver};
use dyncl::raw::*;
use std::ffi::{CStr, c_char, c_void};
use std::{borrow::Cow, ptr::null_mut, slice};

pub(crate) type Bytes = *const c_void;
pub(crate) type Text = *const c_char;
pub(crate) type Sizes = *const usize;
pub(crate) type Format = *const cl_image_format;
pub(crate) type Notify = Option<unsafe extern "system" fn(Handle, *mut c_void)>;

/// The answer to a query that the object does not know. A script can still replace it.
const UNKNOWN: Answer = Answer::Refused(CL_INVALID_VALUE);

/// The three outputs of an info query.
pub(crate) struct Reply {
    pub room: usize,
    pub value: *mut c_void,
    pub size: *mut usize,
}

impl Driver {
    fn scripted_answer(&self, subject: Handle, query: cl_uint) -> Option<&Answer> {
        let place = self.object(subject).place;
        let platform = self.platform_script(place);
        let of_device = place
            .device
            .and_then(|index| platform.devices[index].answers.get(&query));
        of_device
            .or(platform.answers.get(&query))
            .or(self.script.answers.get(&query))
    }

    /// Writes the script's answer, or else the object's `own`.
    pub unsafe fn reply(&self, subject: Handle, query: cl_uint, own: Answer, to: Reply) -> Result {
        let (bytes, size) = match self.scripted_answer(subject, query).unwrap_or(&own) {
            Answer::Refused(code) => return Err(*code),
            Answer::Unwritten => return Ok(()),
            Answer::Missized { bytes, size } => (bytes, *size),
            Answer::Bytes(bytes) => {
                ensure(
                    to.value.is_null() || to.room >= bytes.len(),
                    CL_INVALID_VALUE,
                )?;
                (bytes, bytes.len())
            }
        };
        if !to.value.is_null() {
            bytes
                .as_ptr()
                .copy_to(to.value.cast(), bytes.len().min(to.room));
        }
        put(to.size, size);
        Ok(())
    }
}

pub(crate) fn status(result: Result) -> cl_int {
    result.err().unwrap_or(CL_SUCCESS)
}

pub(crate) unsafe fn created(result: Result<Handle>, code: *mut cl_int) -> Handle {
    put(code, status(result.map(drop)));
    result.unwrap_or(null_mut())
}

/// Writes an optional output.
pub(crate) unsafe fn put<T>(out: *mut T, value: T) {
    if !out.is_null() {
        out.write(value);
    }
}

/// Writes as much of a list as there is room for, and its whole length.
unsafe fn put_list<T: Copy>(all: &[T], room: cl_uint, out: *mut T, count: *mut cl_uint) -> Result {
    ensure(
        if out.is_null() {
            !count.is_null()
        } else {
            room > 0
        },
        CL_INVALID_VALUE,
    )?;
    if !out.is_null() {
        all.as_ptr().copy_to(out, all.len().min(room as usize));
    }
    put(count, all.len() as cl_uint);
    Ok(())
}

/// An optional array; NULL is empty.
pub(crate) unsafe fn items<'a, T>(first: *const T, count: usize) -> &'a [T] {
    if first.is_null() {
        &[]
    } else {
        slice::from_raw_parts(first, count)
    }
}

unsafe fn triple(sizes: Sizes) -> Result<[usize; 3]> {
    items(sizes, 3).try_into().or(Err(CL_INVALID_VALUE))
}

/// An optional string; NULL is empty.
unsafe fn text<'a>(start: Text) -> Cow<'a, str> {
    if start.is_null() {
        "".into()
    } else {
        CStr::from_ptr(start).to_string_lossy()
    }
}

/// An optional list of names and values, with its terminator.
unsafe fn property_list<'a, T: Copy + Default + PartialEq>(first: *const T) -> &'a [T] {
    let mut end = 0;
    while !first.is_null() && *first.add(end) != T::default() {
        end += 2;
    }
    items(first, end + 1)
}

fn property<T: Copy + PartialEq>(list: &[T], name: T) -> Option<T> {
    list.chunks_exact(2)
        .find(|pair| pair[0] == name)
        .map(|pair| pair[1])
}

fn flag(value: bool) -> Answer {
    Answer::value(cl_bool::from(value))
}

fn handles(all: &[Handle]) -> Answer {
    Answer::list(
        &all.iter()
            .map(|handle| handle.expose_provenance())
            .collect::<Vec<_>>(),
    )
}

fn packed((major, minor): Version) -> cl_version {
    major << 22 | minor << 12
}

/// An array of `cl_name_version`.
fn named_versions<'a>(all: impl IntoIterator<Item = (&'a str, Version)>) -> Answer {
    let entry = |(name, version): (&str, Version)| {
        let mut bytes = [&packed(version).to_ne_bytes(), name.as_bytes()].concat();
        bytes.resize(size_of::<cl_name_version>(), 0);
        bytes
    };
    Answer::Bytes(all.into_iter().flat_map(entry).collect())
}
