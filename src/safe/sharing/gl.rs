//! The device and the context that share with OpenGL.

use std::ptr;

use super::{gl_context, named};
pub(super) use crate::raw::ext::khr_gl_sharing::Table;
use crate::raw::{self, cl_context_properties};
use crate::safe::driver::{Handle, Need, call};
use crate::safe::error::{Result, error};
use crate::safe::resource::Handover;
use crate::safe::{Context, Device, Platform, Selector};

pub(super) const TEXTURE_3D: u32 = 0x806F;

const EXTENSION: &str = match cfg!(target_os = "macos") {
    true => "cl_APPLE_gl_sharing",
    false => "cl_khr_gl_sharing",
};

type Properties = [(cl_context_properties, cl_context_properties)];

impl Selector {
    /// The selected device that serves this thread's current OpenGL context, for
    /// [`Context::for_current_gl`].
    ///
    /// On Apple's platforms the driver is not queried for that device, and the result is the best
    /// device that can share with OpenGL.
    ///
    /// # Errors
    ///
    /// [`InvalidInput`](crate::ErrorKind::InvalidInput) if no context of EGL, GLX, WGL or CGL is
    /// current, and those of [`Selector::devices`].
    #[doc(alias = "clGetGLContextInfoKHR")]
    pub fn current_gl_device(&self) -> Result<Device> {
        let properties = gl_context::current()?;
        self.clone().extension(EXTENSION).first_working(|device| {
            if cfg!(target_os = "macos")
                || serving(device.platform(), &properties)? == device.handle()
            {
                return Ok(device.clone());
            }
            Err(error!(
                NoDevice,
                "it does not serve the current OpenGL context"
            ))
        })
    }
}

impl Context {
    /// Makes a context that shares with this thread's current context of EGL, GLX, WGL or CGL.
    ///
    /// # Errors
    ///
    /// [`Unsupported`](crate::ErrorKind::Unsupported) if the device does not share with OpenGL, and
    /// [`InvalidInput`](crate::ErrorKind::InvalidInput) if no context is current.
    ///
    /// # Safety
    ///
    /// The OpenGL context and its display outlive this context and all that is made from it.
    #[doc(alias = "cl_khr_gl_sharing")]
    pub unsafe fn for_current_gl(device: &Device) -> Result<Self> {
        check_support(device)?;
        let properties = gl_context::current()?;
        // SAFETY: the values are those of a live OpenGL context, which the caller keeps alive.
        unsafe { Self::with_properties(std::slice::from_ref(device), &properties) }.map_err(
            |error| error.advising("`Selector::current_gl_device` finds the device that shares"),
        )
    }
}

fn check_support(device: &Device) -> Result<()> {
    let need = Need {
        version: None,
        extension: Some(EXTENSION),
    };
    device.gate().require("sharing with OpenGL", need)
}

/// The platform's device for an OpenGL context, or NULL.
fn serving(platform: Platform, properties: &Properties) -> Result<Handle> {
    let own = (
        raw::CL_CONTEXT_PLATFORM,
        platform.as_raw().expose_provenance() as isize,
    );
    let pairs = [own].into_iter().chain(properties.iter().copied());
    let list = Vec::from_iter(pairs.flat_map(<[_; 2]>::from).chain([0]));
    let (table, mut device) = (platform.extension(load)?, Handle::NULL);
    // SAFETY: the list ends with 0 and names a current context, and the answer is one handle.
    unsafe {
        call!(platform.gate(), table => clGetGLContextInfoKHR(
            list.as_ptr(),
            raw::CL_CURRENT_DEVICE_FOR_GL_CONTEXT_KHR,
            size_of::<Handle>(),
            (&raw mut device).cast(),
            ptr::null_mut(),
        ))?;
    }
    Ok(device)
}

pub(super) fn functions(context: &Context) -> Result<(&'static Table, Handover)> {
    context.devices().iter().try_for_each(check_support)?;
    let table = context.platform().extension(load)?;
    let handover = Handover {
        acquire: named!(table.clEnqueueAcquireGLObjects)?,
        release: named!(table.clEnqueueReleaseGLObjects)?,
    };
    Ok((table, handover))
}

/// # Safety
///
/// `platform` is one of the loader's.
unsafe fn load(
    loader: &raw::Loader,
    platform: raw::cl_platform_id,
) -> Result<Table, raw::ExtensionError> {
    // SAFETY: the caller's promise. Apple's framework exports Khronos's functions for its own extension.
    unsafe {
        match cfg!(target_os = "macos") {
            true => Ok(Table::from_resolver(|name| loader.export(name))),
            false => Table::load(loader, platform),
        }
    }
}
