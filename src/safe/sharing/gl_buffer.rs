//! Asking OpenGL for the size of a buffer's data store.

use std::ffi::c_void;
use std::mem::transmute;

use super::gl_context;
use crate::raw::CL_GL_CONTEXT_KHR;
use crate::safe::Context;
use crate::safe::error::{Result, error};

/// A binding point that drawing does not use. It is also the query for what is bound there.
const COPY_READ_BUFFER: u32 = 0x8F36;
const BUFFER_SIZE: u32 = 0x8764;

type GetInteger = unsafe extern "system" fn(u32, *mut i32);
type IsBuffer = unsafe extern "system" fn(u32) -> u8;
type BindBuffer = unsafe extern "system" fn(u32, u32);
type GetBufferParameter = unsafe extern "system" fn(u32, u32, *mut i64);

/// The size in bytes. OpenGL's state is left as it was.
///
/// # Safety
///
/// No other thread deletes the buffer meanwhile.
pub(super) unsafe fn size(context: &Context, name: u32) -> Result<usize> {
    let shared = context.properties()?;
    let is_shared = |&(key, value): &(isize, isize)| {
        key == CL_GL_CONTEXT_KHR && shared.chunks(2).any(|pair| pair == [key, value])
    };
    if !gl_context::current()?.iter().any(is_shared) {
        return Err(error!(
            InvalidInput,
            "the current OpenGL context is not the one that this context shares with"
        ));
    }
    let function = gl_context::function;
    let (mut bound, mut size) = (0, 0);
    // SAFETY: the types are these functions' own, a context is current, and each answer is one number.
    unsafe {
        let get_integer = transmute::<*mut c_void, GetInteger>(function(c"glGetIntegerv")?);
        let is_buffer = transmute::<*mut c_void, IsBuffer>(function(c"glIsBuffer")?);
        let bind = transmute::<*mut c_void, BindBuffer>(function(c"glBindBuffer")?);
        let get_parameter =
            transmute::<*mut c_void, GetBufferParameter>(function(c"glGetBufferParameteri64v")?);
        // Binding any other name would make a buffer, or leave an error for the app to find.
        if is_buffer(name) != 0 {
            get_integer(COPY_READ_BUFFER, &mut bound);
            bind(COPY_READ_BUFFER, name);
            get_parameter(COPY_READ_BUFFER, BUFFER_SIZE, &mut size);
            bind(COPY_READ_BUFFER, bound.cast_unsigned());
        }
    }
    (usize::try_from(size).ok().filter(|&size| size > 0)).ok_or_else(|| {
        error!(
            InvalidInput,
            "OpenGL has no buffer {name} with a data store"
        )
    })
}
