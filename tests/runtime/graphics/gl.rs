//! OpenGL's buffers and textures, in a context with no window.

use std::ffi::{CStr, c_char, c_void};
use std::ptr::{null, null_mut};
use std::sync::LazyLock;

use libloading::Library;
use oxcl::graphics::{Gl, GlContext, Sharing};
use oxcl::prelude::*;
use oxcl::{Pixel, Result};

use crate::common::devices;
use crate::common::harness::assert_error;
use crate::lesser::on_lesser_devices;
use crate::mixing::divide;

type Raw = *mut c_void;

const TEXTURE_2D: u32 = 0x0DE1;
const TEXTURE_BINDING_2D: u32 = 0x8069;
const PACK_ROW_LENGTH: u32 = 0x0D02;
const RGBA: u32 = 0x1908;
const RGBA8: u32 = 0x8058;
const UNSIGNED_BYTE: u32 = 0x1401;

fn find(name: &CStr) -> *const c_void {
    // SAFETY: it is the system's EGL, and this is the function's signature.
    unsafe {
        // SAFETY: loading the system's EGL runs only its own initialisers.
        static EGL: LazyLock<Library> = LazyLock::new(|| unsafe { Library::new("libEGL.so.1") }.unwrap());
        EGL.get::<unsafe extern "C" fn(*const c_char) -> *const c_void>("eglGetProcAddress").unwrap()(name.as_ptr())
    }
}

/// Calls a function of EGL's or OpenGL's, whose parameters have the types of these arguments.
macro_rules! gl {
    ($name:literal($($argument:expr),*) $(-> $result:ty)?) => {
        std::mem::transmute::<*const c_void, unsafe extern "C" fn($(gl!(@any $argument)),*) $(-> $result)?>(find($name))($($argument),*)
    };
    (@any $argument:expr) => { _ };
}

/// Makes a context current on this thread, on the first device that EGL can open.
fn current_context() -> GlContext {
    const PLATFORM_DEVICE: u32 = 0x313F;
    const OPENGL_API: u32 = 0x30A2;
    let (mut hardware, mut count, none) = ([null_mut::<c_void>(); 16], 0i32, null_mut::<c_void>());
    // SAFETY: these are the functions' signatures, and each optional pointer may be null.
    unsafe {
        gl!(c"eglQueryDevicesEXT"(16i32, hardware.as_mut_ptr(), &raw mut count) -> u32);
        let displays = hardware[..count as usize].iter();
        let mut displays = displays.map(|&one| gl!(c"eglGetPlatformDisplayEXT"(PLATFORM_DEVICE, one, none) -> Raw));
        let display =
            displays.find(|&display| gl!(c"eglInitialize"(display, none, none) -> u32) != 0).expect("EGL works");
        gl!(c"eglBindAPI"(OPENGL_API) -> u32);
        let context = gl!(c"eglCreateContext"(display, none, none, none) -> Raw);
        assert!(!context.is_null() && gl!(c"eglMakeCurrent"(display, none, none, context) -> u32) != 0);
        GlContext::egl(display, context)
    }
}

unsafe fn new_texture(format: u32, [width, height]: [i32; 2]) -> u32 {
    let mut name = 0u32;
    // SAFETY: a context is current.
    unsafe {
        gl!(c"glCreateTextures"(TEXTURE_2D, 1i32, &raw mut name));
        gl!(c"glTextureStorage2D"(name, 1i32, format, width, height));
    }
    name
}

#[kernel]
fn invert(from: &ImageView<f32>, to: &mut ImageView<f32>) {
    let (x, y) = (global_id(0), global_id(1));
    to.write(x, y, from.read(x, y).map(|channel| 1.0 - channel));
}

fn round_trips(device: &Device, expected: Option<Sharing>) -> Result<()> {
    // SAFETY: the context is current and never destroyed, and each pointer has the size that its call is told.
    unsafe {
        let gl = Gl::new(device, current_context(), find)?;
        let device = gl.device();
        println!("{device} shares with OpenGL through {}", gl.sharing());
        assert_eq!(gl.sharing(), expected.unwrap_or(gl.sharing()));

        let (mut name, mut words) = (0u32, [8u32, 16, 24]);
        gl!(c"glCreateBuffers"(1i32, &raw mut name));
        gl!(c"glNamedBufferData"(name, 13isize, null::<u8>(), 0x88E8u32));
        let mut shared = gl.buffer::<u32>(name)?;
        gl!(c"glNamedBufferSubData"(name, 0isize, 12isize, words.as_ptr()));
        shared.acquire(|buffer| divide(4, buffer).enqueue(device, ..))?;
        gl!(c"glGetNamedBufferSubData"(name, 0isize, 12isize, words.as_mut_ptr()));
        assert_eq!((words, shared.sharing()), ([2, 4, 6], gl.sharing()));
        let failed = shared.acquire(|buffer| {
            divide(2, buffer).enqueue(device, ..)?;
            divide(0, buffer).enqueue(device, ..)
        });
        assert_error!(failed, Panic);
        gl!(c"glGetNamedBufferSubData"(name, 0isize, 12isize, words.as_mut_ptr()));
        assert_eq!(words, [1, 2, 3], "a panic does not undo the launch before it");

        let [from, to, bound] = [(); 3].map(|()| new_texture(RGBA8, [3, 2]));
        let mut pixels: [[u8; 4]; 6] = std::array::from_fn(|i| [i as u8, 100, 200, 40 * i as u8]);
        let inverted = pixels.map(|pixel| pixel.map(|channel| 255 - channel));
        gl!(c"glTextureSubImage2D"(from, 0i32, 0i32, 0i32, 3i32, 2i32, RGBA, UNSIGNED_BYTE, pixels.as_ptr()));
        // The application's own state must neither disturb a copy nor be disturbed.
        gl!(c"glBindTexture"(TEXTURE_2D, bound));
        let row_length = if gl.sharing() == Sharing::Copy { 100i32 } else { 0 };
        gl!(c"glPixelStorei"(PACK_ROW_LENGTH, row_length));
        let (mut source, mut target) = (gl.texture::<[u8; 4]>(from)?, gl.texture::<[u8; 4]>(to)?);
        source.acquire(|source| target.acquire(|target| invert(&*source, target).enqueue(device, ..)))?;
        let mut state = [0i32; 2];
        gl!(c"glGetIntegerv"(TEXTURE_BINDING_2D, &raw mut state[0]));
        gl!(c"glGetIntegerv"(PACK_ROW_LENGTH, &raw mut state[1]));
        assert_eq!(state, [bound as i32, row_length]);
        gl!(c"glPixelStorei"(PACK_ROW_LENGTH, 0i32));
        gl!(c"glGetTextureImage"(to, 0i32, RGBA, UNSIGNED_BYTE, 24i32, pixels.as_mut_ptr()));
        assert_eq!(pixels, inverted);

        assert_error!(gl.buffer::<u32>(999), Invalid, "names no buffer");
        assert_error!(gl.buffer::<[u32; 4]>(name), Invalid, "no room");
        assert_error!(gl.texture::<[u8; 4]>(999), Invalid, "names no 2D texture");
        assert_error!(gl.texture::<f32>(from), Invalid, "has the format 0x8058");
        assert_error!(Gl::new(device, GlContext::other(), |_| null()), Invalid, "glFinish");
    }
    Ok(())
}

#[test]
fn buffers_and_textures_go_both_ways() -> Result<()> {
    devices().iter().try_for_each(|device| round_trips(device, None))
}

#[test]
fn a_driver_that_shares_is_used_and_one_that_refuses_the_context_is_not() -> Result<()> {
    on_lesser_devices(&["gl_sharing=1", "gl_sharing=2"], |device| {
        let shares = std::env::var("LESSER").unwrap() == "gl_sharing=1";
        round_trips(device, Some(if shares { Sharing::Gl } else { Sharing::Copy }))
    })
}

#[test]
fn every_pixel_has_a_texture_format() -> Result<()> {
    fn keeps<P: Pixel + PartialEq>(gl: &Gl, format: u32, pixel: P) -> Result<()> {
        // SAFETY: the context is current and never destroyed.
        unsafe {
            let name = new_texture(format, [3, 3]);
            gl.texture(name)?.acquire(|image| image.write(&[pixel; 9]))?;
            assert!(gl.texture::<P>(name)?.acquire(|image| image.to_vec())? == [pixel; 9], "{format:#X}");
        }
        Ok(())
    }
    macro_rules! each {
        ($gl:ident, $($channel:expr, $formats:expr;)*) => {$(
            keeps(&$gl, $formats[0], $channel)?;
            keeps(&$gl, $formats[1], [$channel; 2])?;
            keeps(&$gl, $formats[2], [$channel; 4])?;
        )*};
    }
    // SAFETY: as above.
    let gl = unsafe { Gl::new(&Device::host(), current_context(), find)? };
    each! { gl,
        200u8, [0x8229, 0x822B, RGBA8];
        60_001u16, [0x822A, 0x822C, 0x805B];
        -2.5f32, [0x822E, 0x8230, 0x8814];
        -70_000i32, [0x8235, 0x823B, 0x8D82];
        u32::MAX - 1, [0x8236, 0x823C, 0x8D70];
    }
    Ok(())
}

#[test]
fn a_texture_that_the_driver_will_not_share_is_copied() -> Result<()> {
    on_lesser_devices(&["gl_sharing=1"], |device| {
        // SAFETY: the context is current and never destroyed.
        unsafe {
            let gl = Gl::new(device, current_context(), find)?;
            let mut shared = gl.texture::<[f32; 4]>(new_texture(0x8814, [1, 1]))?;
            assert_eq!([gl.sharing(), shared.sharing()], [Sharing::Gl, Sharing::Copy]);
            shared.acquire(|image| image.write(&[[0.5; 4]]))?;
            assert_eq!(shared.acquire(|image| image.to_vec())?, [[0.5; 4]]);
        }
        Ok(())
    })
}
