//! An OpenGL context without a window, current on this thread for good.

use std::ffi::{CStr, c_char, c_void};
use std::ptr::{null, null_mut};

use libloading::Library;

pub const TEXTURE_2D: u32 = 0x0DE1;
const ARRAY_BUFFER: u32 = 0x8892;
const RENDERBUFFER: u32 = 0x8D41;
const RGBA: u32 = 0x1908;
const RGBA8: u32 = 0x8058;
const UNSIGNED_BYTE: u32 = 0x1401;

type Pointer = *mut c_void;
type Lookup = unsafe extern "C" fn(*const c_char) -> Pointer;

pub struct Gl {
    pub context: isize,
    pub display: isize,
    lookup: Lookup,
}

/// Calls the function that a lookup gives for a name, with the stated types.
macro_rules! call {
    ($lookup:expr, $name:literal($($value:expr => $type:ty),*) $(-> $result:ty)?) => {{
        let address = ($lookup)($name.as_ptr());
        assert!(!address.is_null(), "{:?} is missing", $name);
        std::mem::transmute::<Pointer, unsafe extern "C" fn($($type),*) $(-> $result)?>(address)($($value),*)
    }};
}

/// Loads a library for good, with local symbols, as Rust's OpenGL crates do.
fn function<T: Copy>(library: &str, name: &CStr) -> Result<T, String> {
    // SAFETY: these are the system's libraries, and each caller states the function's type.
    unsafe {
        let library = Box::leak(Box::new(
            Library::new(library).map_err(|error| error.to_string())?,
        ));
        library
            .get(name)
            .map(|symbol| *symbol)
            .map_err(|error| error.to_string())
    }
}

fn made(what: &str, handle: Pointer) -> Result<Pointer, String> {
    Some(handle)
        .filter(|handle| !handle.is_null())
        .ok_or(format!("there is no {what}"))
}

impl Gl {
    pub fn egl() -> Result<Self, String> {
        const PLATFORM_DEVICE: u32 = 0x313F;
        const OPENGL_API: u32 = 0x30A2;
        let lookup: Lookup = function("libEGL.so.1", c"eglGetProcAddress")?;
        let (none, mut device) = (null_mut(), null_mut());
        // SAFETY: each call is as EGL specifies it.
        unsafe {
            call!(lookup, c"eglQueryDevicesEXT"(1 => i32, &mut device => *mut Pointer, &mut 0 => *mut i32) -> u32);
            let display = call!(lookup, c"eglGetPlatformDisplayEXT"(PLATFORM_DEVICE => u32, device => Pointer, none => Pointer) -> Pointer);
            call!(lookup, c"eglInitialize"(display => Pointer, none => Pointer, none => Pointer) -> u32);
            call!(lookup, c"eglBindAPI"(OPENGL_API => u32) -> u32);
            let context = call!(lookup, c"eglCreateContext"(display => Pointer, none => Pointer, none => Pointer, none => Pointer) -> Pointer);
            let context = made("EGL context", context)?;
            call!(lookup, c"eglMakeCurrent"(display => Pointer, none => Pointer, none => Pointer, context => Pointer) -> u32);
            Ok(Self {
                context: context as isize,
                display: display as isize,
                lookup,
            })
        }
    }

    pub fn glx() -> Result<Self, String> {
        const RGBA_TYPE: i32 = 0x8014;
        let open: unsafe extern "C" fn(*const c_char) -> Pointer =
            function("libX11.so.6", c"XOpenDisplay")?;
        let lookup: Lookup = function("libGL.so.1", c"glXGetProcAddressARB")?;
        // SAFETY: each call is as GLX specifies it.
        unsafe {
            let display = made("X display", open(null()))?;
            let configs = call!(lookup, c"glXChooseFBConfig"(display => Pointer, 0 => i32, [0].as_ptr() => *const i32, &mut 0 => *mut i32) -> Pointer);
            let config = *made("GLX configuration", configs)?.cast::<Pointer>();
            let context = call!(lookup, c"glXCreateNewContext"(display => Pointer, config => Pointer, RGBA_TYPE => i32, null_mut() => Pointer, 1 => i32) -> Pointer);
            let context = made("GLX context", context)?;
            call!(lookup, c"glXMakeContextCurrent"(display => Pointer, 0 => usize, 0 => usize, context => Pointer) -> i32);
            Ok(Self {
                context: context as isize,
                display: display as isize,
                lookup,
            })
        }
    }

    /// Makes a buffer that holds `pixels`, and a texture and a renderbuffer of one row of as many.
    pub fn objects(&self, pixels: &[[u8; 4]]) -> [u32; 3] {
        const DYNAMIC_DRAW: u32 = 0x88E8;
        const FILTERS: [u32; 2] = [0x2800, 0x2801];
        const NEAREST: i32 = 0x2600;
        let (lookup, data, width) = (self.lookup, pixels.as_ptr().cast(), pixels.len() as i32);
        let [mut buffer, mut texture, mut target] = [0; 3];
        // SAFETY: the context is current, and each call reads as many pixels as there are.
        unsafe {
            call!(lookup, c"glGenBuffers"(1 => i32, &mut buffer => *mut u32));
            call!(lookup, c"glBindBuffer"(ARRAY_BUFFER => u32, buffer => u32));
            call!(lookup, c"glBufferData"(ARRAY_BUFFER => u32, size_of_val(pixels) => usize, data => *const u8, DYNAMIC_DRAW => u32));
            call!(lookup, c"glGenTextures"(1 => i32, &mut texture => *mut u32));
            call!(lookup, c"glBindTexture"(TEXTURE_2D => u32, texture => u32));
            for filter in FILTERS {
                call!(lookup, c"glTexParameteri"(TEXTURE_2D => u32, filter => u32, NEAREST => i32));
            }
            call!(lookup, c"glTexImage2D"(TEXTURE_2D => u32, 0 => i32, RGBA8 => u32, width => i32, 1 => i32,
                0 => i32, RGBA => u32, UNSIGNED_BYTE => u32, data => *const u8));
            call!(lookup, c"glGenRenderbuffers"(1 => i32, &mut target => *mut u32));
            call!(lookup, c"glBindRenderbuffer"(RENDERBUFFER => u32, target => u32));
            call!(lookup, c"glRenderbufferStorage"(RENDERBUFFER => u32, RGBA8 => u32, width => i32, 1 => i32));
            call!(lookup, c"glFinish"());
        }
        [buffer, texture, target]
    }

    /// What the last [`objects`](Self::objects), of `len` pixels, hold.
    pub fn contents(&self, len: usize, renderbuffer: u32) -> [Vec<[u8; 4]>; 3] {
        const FRAMEBUFFER: u32 = 0x8D40;
        const COLOR_ATTACHMENT: u32 = 0x8CE0;
        let (lookup, mut frame, mut all) = (self.lookup, 0, [(); 3].map(|()| vec![[0; 4]; len]));
        let [buffer, texture, target] = all.each_mut().map(|pixels| pixels.as_mut_ptr().cast());
        // SAFETY: the context is current, and each call writes `len` pixels.
        unsafe {
            call!(lookup, c"glGetBufferSubData"(ARRAY_BUFFER => u32, 0 => usize, 4 * len => usize, buffer => Pointer));
            call!(lookup, c"glGetTexImage"(TEXTURE_2D => u32, 0 => i32, RGBA => u32, UNSIGNED_BYTE => u32, texture => Pointer));
            call!(lookup, c"glGenFramebuffers"(1 => i32, &mut frame => *mut u32));
            call!(lookup, c"glBindFramebuffer"(FRAMEBUFFER => u32, frame => u32));
            call!(lookup, c"glFramebufferRenderbuffer"(FRAMEBUFFER => u32, COLOR_ATTACHMENT => u32, RENDERBUFFER => u32, renderbuffer => u32));
            call!(lookup, c"glReadPixels"(0 => i32, 0 => i32, len as i32 => i32, 1 => i32, RGBA => u32, UNSIGNED_BYTE => u32, target => Pointer));
        }
        all
    }
}
