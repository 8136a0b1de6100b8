//! OpenGL's objects and those of any other API. The OpenGL context is a real one.

use dyncl::ErrorKind::{Driver, InvalidInput, NoDevice, Unsupported};
use dyncl::access::ReadOnly;
use dyncl::pixel::{Bgra, Format, Rgba, Unorm8};
use dyncl::raw::{self, ext::khr_gl_sharing::Table};
use dyncl::sharing::SharedObject::{self, GlBuffer, GlRenderbuffer, GlTexture};
use dyncl::{Buffer, Context, DynImage, Image2d, Selector};
use fake_driver::{Fake, Platform, Script};

use crate::opengl::{Gl, TEXTURE_2D};
use crate::{assert_refused, open, sharing, sharing_gpu};

const TEXTURE: SharedObject = GlTexture {
    target: TEXTURE_2D,
    level: 0,
    name: 8,
};

#[test]
fn the_context_is_made_for_the_current_one_on_the_device_that_serves_it() {
    let fake = Fake::new(Script::devices([
        sharing_gpu("Idle"),
        sharing_gpu("Screen"),
    ]));
    let selector = Selector::new().library(&fake_driver::library!(&fake).unwrap());
    assert_refused(
        selector.current_gl_device(),
        InvalidInput,
        "no current OpenGL context",
    );

    let gl = Gl::egl().unwrap();
    let device = selector.current_gl_device().unwrap();
    assert_eq!(device.to_string(), "Screen");
    assert_refused(
        selector.name("idle").current_gl_device(),
        NoDevice,
        "does not serve",
    );
    // SAFETY: the OpenGL context is never destroyed.
    let properties = unsafe { Context::for_current_gl(&device) }
        .unwrap()
        .properties()
        .unwrap();
    assert_eq!(
        properties[2..],
        [
            raw::CL_GL_CONTEXT_KHR,
            gl.context,
            raw::CL_EGL_DISPLAY_KHR,
            gl.display,
            0
        ]
    );

    let (_fake, plain) = open(Script::default());
    // SAFETY: as above.
    assert_refused(
        unsafe { Context::for_current_gl(plain.device()) },
        Unsupported,
        "cl_khr_gl_sharing",
    );
}

#[test]
fn buffers_textures_and_renderbuffers_change_hands_in_one_call() {
    for version in ["OpenCL 1.1 Old", "OpenCL 3.0 New"] {
        let (fake, queue) = open(Script::new([
            Platform::new(version).devices([sharing_gpu("Screen")])
        ]));
        let context = queue.context();
        // SAFETY: the fake driver has OpenGL objects of every name.
        let (mut buffer, mut texture, mut target): (Buffer<u32>, Image2d<Rgba<Unorm8>>, DynImage) = unsafe {
            (
                Buffer::from_shared(context, GlBuffer(18)).unwrap(),
                Image2d::from_shared(context, TEXTURE).unwrap(),
                DynImage::from_shared(context, GlRenderbuffer(2)).unwrap(),
            )
        };
        assert_eq!(
            (buffer.len(), texture.size(), target.size()),
            (4, [8, 8], [2, 2])
        );
        assert_eq!(target.format(), Rgba::<Unorm8>::FORMAT);
        assert_refused(
            target.write(&queue, &[0; 16]),
            InvalidInput,
            "is not acquired",
        );
        queue
            .acquire(&mut [&mut buffer, &mut texture, &mut target])
            .unwrap();
        target.write(&queue, &[0; 16]).unwrap();
        queue
            .release(&mut [&mut buffer, &mut texture, &mut target])
            .unwrap();
        assert_eq!(fake.calls("clEnqueueAcquireGLObjects"), 1);
        assert_eq!(fake.calls("clEnqueueReleaseGLObjects"), 1);
        assert_eq!(
            fake.calls("clCreateFromGLTexture2D"),
            usize::from(version.contains("1.1"))
        );
        drop((buffer, texture, target, queue));
        fake.assert_clean();
    }
}

#[test]
fn an_object_that_does_not_fit_is_refused_and_released() {
    let (fake, queue) = open(sharing());
    let context = queue.context();
    // SAFETY: the fake driver has OpenGL objects of every name but 0.
    unsafe {
        assert_refused(
            Buffer::<u8>::from_shared(context, TEXTURE),
            InvalidInput,
            "IMAGE2D, not CL_MEM_OBJECT_BUFFER",
        );
        assert_refused(
            Buffer::<()>::from_shared(context, GlBuffer(4)),
            InvalidInput,
            "has no size",
        );
        assert_refused(
            Buffer::<u8>::from_shared(context, GlBuffer(0)),
            Driver,
            "CL_INVALID_GL_OBJECT",
        );
        assert_refused(
            <DynImage>::from_shared(context, GlBuffer(4)),
            InvalidInput,
            "BUFFER, not CL_MEM_OBJECT_IMAGE2D",
        );
        assert_refused(
            Image2d::<Bgra<Unorm8>>::from_shared(context, TEXTURE),
            InvalidInput,
            "`DynImage` takes any",
        );
    }
    drop(queue);
    fake.assert_clean();
}

/// OpenGL's extension plays the other API here.
#[test]
fn any_pair_of_functions_brackets_an_object() {
    let (fake, queue) = open(sharing());
    let (context, platform) = (queue.context(), queue.context().platform());
    // SAFETY: the platform is its library's, each object is new, and the functions are those for it.
    let mut buffer = unsafe {
        let table = Table::load(platform.library().as_raw(), platform.as_raw()).unwrap();
        let object = || SharedObject::Other {
            object: table.clCreateFromGLBuffer.unwrap()(
                context.as_raw(),
                raw::CL_MEM_READ_ONLY,
                8,
                &mut 0,
            ),
            acquire: table.clEnqueueAcquireGLObjects.unwrap(),
            release: table.clEnqueueReleaseGLObjects.unwrap(),
        };
        assert_refused(
            Buffer::<u8>::from_shared(context, object()),
            InvalidInput,
            "`access::ReadOnly`",
        );
        Buffer::<u8, ReadOnly>::from_shared(context, object()).unwrap()
    };
    assert_refused(queue.fill(&mut buffer, 3), InvalidInput, "is not acquired");
    queue.acquire(&mut [&mut buffer]).unwrap();
    queue.fill(&mut buffer, 3).unwrap();
    queue.release(&mut [&mut buffer]).unwrap();
    assert_eq!(fake.calls("clEnqueueReleaseGLObjects"), 1);
    drop((buffer, queue));
    fake.assert_clean();
}

#[test]
fn on_an_intel_gpu_a_buffer_has_the_size_that_opengl_reports() -> dyncl::Result<()> {
    let script =
        sharing().with(|script| script.platforms[0].name = "Intel(R) OpenCL Graphics".into());
    let (_fake, plain) = open(script);
    let gl = Gl::egl().unwrap();
    // The fake driver takes a name for the size, so a high one stands for a large allocation.
    let [name, ..] = Vec::from_iter((0..40).map(|_| gl.objects(&[[0; 4]; 3])))[39];
    // SAFETY: OpenGL keeps its context and the buffer.
    unsafe {
        let context = Context::for_current_gl(plain.device())?;
        assert_eq!(
            Buffer::<u8>::from_shared(&context, GlBuffer(name))?.len(),
            12
        );
        assert_refused(
            Buffer::<u8>::from_shared(&context, GlBuffer(999)),
            InvalidInput,
            "no buffer 999",
        );
        assert_refused(
            Buffer::<u8>::from_shared(plain.context(), GlBuffer(name)),
            InvalidInput,
            "not the one",
        );
    }
    Ok(())
}
