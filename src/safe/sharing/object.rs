//! Buffers and images that stand for another API's objects.

use bytemuck::Pod;

use super::{gl, gl_buffer};
use crate::raw::{cl_mem, cl_mem_flags, clEnqueueAcquireGLObjects_fn};
use crate::safe::access::DeviceAccess;
use crate::safe::driver::{Handle, Quirk, create};
use crate::safe::error::{Result, error};
use crate::safe::geometry::Geometry;
use crate::safe::image::NewImage;
use crate::safe::pixel::Format;
use crate::safe::resource::{Handover, ImageStorage, release, size_of_elements};
use crate::safe::{Buffer, Context, DynImage, Image, ImageFormat, Memory, MemoryKind};

/// An object of another API, for [`Buffer::from_shared`] or [`Image::from_shared`].
///
/// OpenGL objects need a context from [`Context::for_current_gl`].
#[derive(Debug)]
#[non_exhaustive]
pub enum SharedObject {
    /// An OpenGL buffer that has a data store, by its name. On an Intel GPU, the OpenGL context must
    /// be current, as only OpenGL knows the size of the store.
    #[doc(alias = "clCreateFromGLBuffer")]
    GlBuffer(u32),
    /// One level of a complete OpenGL texture.
    #[doc(alias = "clCreateFromGLTexture")]
    GlTexture {
        /// Its target, such as `GL_TEXTURE_2D` or a face of a cube map.
        target: u32,
        /// The mipmap level. Many drivers take only 0.
        level: i32,
        /// Its name.
        name: u32,
    },
    /// An OpenGL renderbuffer, by its name. It becomes a 2D image.
    #[doc(alias = "clCreateFromGLRenderbuffer")]
    GlRenderbuffer(u32),
    /// A memory object from any other extension's function, such as
    /// `clCreateFromVA_APIMediaSurfaceINTEL`.
    Other {
        /// One reference, which `from_shared` takes over even if it fails.
        object: cl_mem,
        /// The extension's function for acquiring. All such functions have this signature.
        acquire: clEnqueueAcquireGLObjects_fn,
        /// The extension's function for releasing.
        release: clEnqueueAcquireGLObjects_fn,
    },
}

impl SharedObject {
    /// Gives one reference to the memory object.
    ///
    /// # Safety
    ///
    /// As for [`Buffer::from_shared`].
    unsafe fn open(self, context: &Context, flags: cl_mem_flags) -> Result<(Handle, Handover)> {
        let (gate, raw) = (context.gate(), context.as_raw());
        let of_gl = |make: &dyn Fn(&gl::Table) -> Result<cl_mem>| {
            let (table, handover) = gl::functions(context)?;
            let advice = "check the object, and that the context is from `Context::for_current_gl`";
            let made = make(table).map_err(|error| error.advising(advice))?;
            Ok((Handle(made), handover))
        };
        // SAFETY: the context is alive, and the caller vouches for the object.
        unsafe {
            match self {
                Self::GlBuffer(name) => {
                    of_gl(&|table| create!(gate, table => clCreateFromGLBuffer(raw, flags, name)))
                }
                Self::GlRenderbuffer(name) => of_gl(
                    &|table| create!(gate, table => clCreateFromGLRenderbuffer(raw, flags, name)),
                ),
                Self::GlTexture {
                    target,
                    level,
                    name,
                } => of_gl(&|table| match target {
                    _ if gate.version >= crate::Version::V1_2 => {
                        create!(gate, table => clCreateFromGLTexture(raw, flags, target, level, name))
                    }
                    gl::TEXTURE_3D => {
                        create!(gate, table => clCreateFromGLTexture3D(raw, flags, target, level, name))
                    }
                    _ => {
                        create!(gate, table => clCreateFromGLTexture2D(raw, flags, target, level, name))
                    }
                }),
                Self::Other {
                    object,
                    acquire,
                    release,
                } => {
                    let handover = Handover {
                        acquire: ("the API's acquire function", acquire),
                        release: ("the API's release function", release),
                    };
                    Ok((Handle::given(object)?, handover))
                }
            }
        }
    }

    /// # Safety
    ///
    /// As for [`Buffer::from_shared`].
    unsafe fn open_image<G: Geometry, D: DeviceAccess>(
        self,
        context: &Context,
        format: Option<ImageFormat>,
    ) -> Result<ImageStorage> {
        // SAFETY: the caller's promise.
        let (handle, handover) = unsafe { self.open(context, D::DEVICE_FLAGS)? };
        let adopt = || {
            // An acquire names an allocation, which here would be the buffer under the image.
            if G::KIND == MemoryKind::IMAGE_1D_BUFFER {
                return Err(error!(
                    InvalidInput,
                    "an image over a buffer is not shared: share the buffer, and call `from_buffer`"
                ));
            }
            // SAFETY: the object is alive.
            unsafe { NewImage::inspect::<G, D>(context, handle, format) }?.adopt(context, handle)
        };
        let storage = adopt().inspect_err(|_| release(context.gate(), handle))?;
        storage.memory.share_through(handover)?;
        Ok(storage)
    }
}

impl<T: Pod, D: DeviceAccess> Buffer<T, D> {
    /// Wraps another API's buffer. The length is the number of whole elements that fit in it. It
    /// can be used between [`Queue::acquire`](crate::Queue::acquire) and
    /// [`Queue::release`](crate::Queue::release).
    ///
    /// # Errors
    ///
    /// [`InvalidInput`](crate::ErrorKind::InvalidInput) for an object of another kind or context, or
    /// one that kernels may not use as `D` says.
    ///
    /// # Safety
    ///
    /// The object is alive, and keeps its storage until the result is dropped and its commands have
    /// ended. From when each acquire runs until the next release has ended, nothing else touches that
    /// storage. No element is read before an API has written it. The functions of
    /// [`Other`](SharedObject::Other) are those for that object, and may be called from any thread.
    pub unsafe fn from_shared(context: &Context, object: SharedObject) -> Result<Self> {
        let most = match object {
            SharedObject::GlBuffer(name) if context.has(Quirk::OverstatesGlBuffers) => {
                // SAFETY: the caller vouches for the buffer.
                unsafe { gl_buffer::size(context, name)? }
            }
            _ => usize::MAX,
        };
        // SAFETY: the caller's promise.
        let (handle, handover) = unsafe { object.open(context, D::DEVICE_FLAGS)? };
        // SAFETY: the object is alive.
        let size = unsafe { Memory::inspect(context, handle, MemoryKind::BUFFER, D::DEVICE_FLAGS) };
        let len = size_of_elements::<T>(1).and_then(|each| Ok(size?.min(most) / each));
        let len = len.inspect_err(|_| release(context.gate(), handle))?;
        let memory = Memory::adopt(context, handle);
        memory.share_through(handover)?;
        Ok(Self::new(memory, len))
    }
}

impl<F: Format, G: Geometry, D: DeviceAccess> Image<F, G, D> {
    /// As [`Buffer::from_shared`], for an image. The image's size is queried from the driver, and
    /// its format is checked against `F`.
    ///
    /// A driver may report OpenGL's `GL_RGBA8` as either `Rgba` or `Bgra`. [`DynImage`] accepts
    /// both.
    ///
    /// # Safety
    ///
    /// As for [`Buffer::from_shared`].
    pub unsafe fn from_shared(context: &Context, object: SharedObject) -> Result<Self> {
        // SAFETY: the caller's promise.
        unsafe { object.open_image::<G, D>(context, Some(F::FORMAT)) }.map(Self::new)
    }
}

impl<G: Geometry, D: DeviceAccess> DynImage<G, D> {
    /// As [`Image::from_shared`], in whichever format the object has.
    ///
    /// # Safety
    ///
    /// As for [`Buffer::from_shared`].
    pub unsafe fn from_shared(context: &Context, object: SharedObject) -> Result<Self> {
        // SAFETY: the caller's promise.
        unsafe { object.open_image::<G, D>(context, None) }.map(Self::new)
    }
}
