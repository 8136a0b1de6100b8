//! Finding this thread's OpenGL context. Only libraries that the process has loaded can have one.

use std::ffi::{CStr, c_char, c_void};

#[cfg(unix)]
use libloading::os::unix::Library;
#[cfg(windows)]
use libloading::os::windows::Library;

use crate::raw::{self, cl_context_properties};
use crate::safe::error::{Result, error};

/// A library that makes OpenGL contexts, and the names of its functions.
struct Binding {
    library: &'static str,
    current_context: &'static CStr,
    current_display: &'static CStr,
    find_function: &'static CStr,
    display_key: cl_context_properties,
}

const fn egl(library: &'static str) -> Binding {
    Binding {
        library,
        current_context: c"eglGetCurrentContext",
        current_display: c"eglGetCurrentDisplay",
        find_function: c"eglGetProcAddress",
        display_key: raw::CL_EGL_DISPLAY_KHR,
    }
}

const fn glx(library: &'static str) -> Binding {
    Binding {
        library,
        current_context: c"glXGetCurrentContext",
        current_display: c"glXGetCurrentDisplay",
        find_function: c"glXGetProcAddressARB",
        display_key: raw::CL_GLX_DISPLAY_KHR,
    }
}

const BINDINGS: &[Binding] = if cfg!(windows) {
    &[
        Binding {
            library: "opengl32.dll",
            current_context: c"wglGetCurrentContext",
            current_display: c"wglGetCurrentDC",
            find_function: c"wglGetProcAddress",
            display_key: raw::CL_WGL_HDC_KHR,
        },
        egl("libEGL.dll"),
    ]
} else {
    &[
        egl("libEGL.so.1"),
        egl("libEGL.so"),
        glx("libGLX.so.0"),
        glx("libGL.so.1"),
    ]
};

/// The address of an OpenGL function for the current context.
pub(super) fn function(name: &CStr) -> Result<*mut c_void> {
    type Find = unsafe extern "system" fn(*const c_char) -> *mut c_void;
    let of_binding = |binding: &Binding| {
        let library = loaded(binding.library)?;
        // SAFETY: these are the functions' signatures, and any symbol can be taken as an address.
        unsafe {
            ask(&library, binding.current_context)?;
            // WGL finds only the functions that its library does not export.
            let exported = library.get::<*mut c_void>(name).map(|symbol| *symbol);
            let find = library.get::<Find>(binding.find_function).ok()?;
            Some(exported.unwrap_or_else(|_| find(name.as_ptr())))
        }
    };
    (BINDINGS.iter().find_map(of_binding))
        .filter(|address| !address.is_null())
        .ok_or_else(|| error!(Unsupported, "the OpenGL context lacks {name:?}"))
}

/// The keys and values that name the current context.
pub(super) fn current() -> Result<Vec<(cl_context_properties, cl_context_properties)>> {
    let of_binding = |binding: &Binding| {
        let library = loaded(binding.library)?;
        // SAFETY: each of these functions takes nothing, and returns a handle or NULL.
        let handle = |function| unsafe { ask(&library, function) };
        Some(vec![
            (raw::CL_GL_CONTEXT_KHR, handle(binding.current_context)?),
            (binding.display_key, handle(binding.current_display)?),
        ])
    };
    let found = match cfg!(target_os = "macos") {
        true => apple_share_group(),
        false => BINDINGS.iter().find_map(of_binding),
    };
    #[cfg(target_os = "linux")]
    if found.is_some() {
        publish_gl()?;
    }
    found.ok_or_else(|| {
        error!(
            InvalidInput,
            "this thread has no current OpenGL context; make one current first"
        )
    })
}

/// Intel's driver calls whatever `glGetString` the process has, even NULL. An app that asks EGL for its
/// functions has none.
#[cfg(target_os = "linux")]
fn publish_gl() -> Result<()> {
    // SAFETY: these are the system's OpenGL libraries, which only pass calls on to the current context.
    let open =
        |name| unsafe { Library::open(Some(name), libc::RTLD_LAZY | libc::RTLD_GLOBAL) }.ok();
    let names = ["libOpenGL.so.0", "libGL.so.1", "libGLESv2.so.2"];
    let library = names.into_iter().find_map(open);
    library.map(std::mem::forget).ok_or_else(|| {
        error!(
            Unsupported,
            "sharing with OpenGL needs one of {names:?}, and none can be loaded"
        )
    })
}

fn apple_share_group() -> Option<Vec<(cl_context_properties, cl_context_properties)>> {
    const USE_CGL_SHAREGROUP: cl_context_properties = 0x1000_0000;
    let library = loaded("/System/Library/Frameworks/OpenGL.framework/OpenGL")?;
    // SAFETY: these are the two functions' signatures, and the context is the current one.
    let group = unsafe {
        let context = ask(&library, c"CGLGetCurrentContext")?;
        let group_of = library.get::<unsafe extern "C" fn(isize) -> isize>(c"CGLGetShareGroup");
        group_of.ok()?(context)
    };
    Some(vec![(USE_CGL_SHAREGROUP, group)])
}

/// # Safety
///
/// The function takes nothing, and returns a pointer.
unsafe fn ask(library: &Library, function: &CStr) -> Option<cl_context_properties> {
    // SAFETY: the caller's promise.
    let handle = unsafe {
        library
            .get::<unsafe extern "system" fn() -> *mut c_void>(function)
            .ok()?()
    };
    (!handle.is_null()).then(|| handle.expose_provenance() as cl_context_properties)
}

/// Makes the library's symbols global too. Rust's loaders keep them local, but drivers look for them
/// in the whole process, and Intel's crashes without them.
#[cfg(unix)]
fn loaded(name: &str) -> Option<Library> {
    let flags = libc::RTLD_LAZY | libc::RTLD_NOLOAD | libc::RTLD_GLOBAL;
    // SAFETY: with `RTLD_NOLOAD` no initialiser runs.
    unsafe { Library::open(Some(name), flags) }.ok()
}

#[cfg(windows)]
fn loaded(name: &str) -> Option<Library> {
    Library::open_already_loaded(name).ok()
}
