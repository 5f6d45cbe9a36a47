//! The few calls into OpenGL that sharing needs. Each leaves the context's bindings and pixel storage as it found them.
//!
//! Every method needs the context to be current on the calling thread, and a pointer to be valid for what is copied.

use std::ffi::{CStr, c_void};

use opencl3::memory::{CL_FLOAT, CL_R, CL_RG, CL_SIGNED_INT32, CL_UNORM_INT8, CL_UNORM_INT16};

use crate::{Error, Pixel, Result};

pub(super) const TEXTURE_2D: u32 = 0x0DE1;
const TEXTURE_BINDING_2D: u32 = 0x8069;
const TEXTURE_WIDTH: u32 = 0x1000;
const TEXTURE_HEIGHT: u32 = 0x1001;
const TEXTURE_INTERNAL_FORMAT: u32 = 0x1003;
const BUFFER_SIZE: u32 = 0x8764;

// A target of `glBindBuffer`, and the query of what is bound there.
const COPY_WRITE_BUFFER: [u32; 2] = [0x8F37, 0x8F37];
const PIXEL_PACK_BUFFER: [u32; 2] = [0x88EB, 0x88ED];
const PIXEL_UNPACK_BUFFER: [u32; 2] = [0x88EC, 0x88EF];

// `SWAP_BYTES`, `ROW_LENGTH`, `SKIP_ROWS`, `SKIP_PIXELS` and `ALIGNMENT`, with the values for rows without gaps.
const PACKING: [(u32, i32); 5] = [(0x0D00, 0), (0x0D02, 0), (0x0D03, 0), (0x0D04, 0), (0x0D05, 1)];
const UNPACKING: [(u32, i32); 5] = [(0x0CF0, 0), (0x0CF2, 0), (0x0CF3, 0), (0x0CF4, 0), (0x0CF5, 1)];

/// OpenGL's names for a pixel.
#[derive(Clone, Copy)]
pub(super) struct Format {
    pub internal: u32,
    channels: u32,
    channel_type: u32,
}

impl Format {
    pub fn of<P: Pixel>() -> Self {
        // Each list is for one, two and four channels.
        const FLOATS: [u32; 3] = [0x1903, 0x8227, 0x1908];
        const INTEGERS: [u32; 3] = [0x8D94, 0x8228, 0x8D99];
        let (internal, channels, channel_type) = match P::FORMAT.1 {
            CL_UNORM_INT8 => ([0x8229, 0x822B, 0x8058], FLOATS, 0x1401),
            CL_UNORM_INT16 => ([0x822A, 0x822C, 0x805B], FLOATS, 0x1403),
            CL_FLOAT => ([0x822E, 0x8230, 0x8814], FLOATS, 0x1406),
            CL_SIGNED_INT32 => ([0x8235, 0x823B, 0x8D82], INTEGERS, 0x1404),
            _ => ([0x8236, 0x823C, 0x8D70], INTEGERS, 0x1405),
        };
        let place = [CL_R, CL_RG].iter().position(|&order| order == P::FORMAT.0).unwrap_or(2);
        Self { internal: internal[place], channels: channels[place], channel_type }
    }
}

macro_rules! calls {
    ($($field:ident $name:literal ($($parameter:ty),*) $(-> $result:ty)?;)*) => {
        #[derive(Clone, Copy)]
        pub(super) struct Calls {
            $($field: unsafe extern "system" fn($($parameter),*) $(-> $result)?,)*
        }

        impl Calls {
            pub unsafe fn load(mut load: impl FnMut(&CStr) -> *const c_void) -> Result<Self> {
                Ok(Self {$(
                    // SAFETY: `load` gives the function of this name, which has this signature, and null is `None`.
                    $field: unsafe {
                        std::mem::transmute::<*const c_void, Option<unsafe extern "system" fn($($parameter),*) $(-> $result)?>>(load($name))
                    }
                    .ok_or_else(|| Error::invalid("OpenGL context", format!("it has no {:?}", $name)))?,
                )*})
            }
        }
    };
}

calls! {
    finish c"glFinish" ();
    get_error c"glGetError" () -> u32;
    get_integer c"glGetIntegerv" (u32, *mut i32);
    pixel_store c"glPixelStorei" (u32, i32);
    is_buffer c"glIsBuffer" (u32) -> u8;
    bind_buffer c"glBindBuffer" (u32, u32);
    get_buffer_parameter c"glGetBufferParameteri64v" (u32, u32, *mut i64);
    get_buffer_data c"glGetBufferSubData" (u32, isize, isize, *mut c_void);
    set_buffer_data c"glBufferSubData" (u32, isize, isize, *const c_void);
    is_texture c"glIsTexture" (u32) -> u8;
    bind_texture c"glBindTexture" (u32, u32);
    get_level_parameter c"glGetTexLevelParameteriv" (u32, i32, u32, *mut i32);
    get_image c"glGetTexImage" (u32, i32, u32, u32, *mut c_void);
    set_image c"glTexSubImage2D" (u32, i32, i32, i32, i32, i32, u32, u32, *const c_void);
}

#[allow(unsafe_op_in_unsafe_fn, reason = "each body is calls into OpenGL, under the module's one rule")]
impl Calls {
    pub unsafe fn finish(&self) {
        (self.finish)();
    }

    pub unsafe fn buffer_bytes(&self, name: u32) -> Result<usize> {
        if (self.is_buffer)(name) == 0 {
            return Err(Error::invalid("OpenGL buffer", format!("{name} names no buffer")));
        }
        let mut bytes = 0;
        let ask = |target| (self.get_buffer_parameter)(target, BUFFER_SIZE, &mut bytes);
        self.checked("glGetBufferParameteri64v", || self.with_buffer(COPY_WRITE_BUFFER, name, ask))?;
        Ok(bytes as usize)
    }

    pub unsafe fn read_buffer(&self, name: u32, bytes: usize, data: *mut c_void) -> Result<()> {
        let read = |target| (self.get_buffer_data)(target, 0, bytes as isize, data);
        self.checked("glGetBufferSubData", || self.with_buffer(COPY_WRITE_BUFFER, name, read))
    }

    pub unsafe fn write_buffer(&self, name: u32, bytes: usize, data: *const c_void) -> Result<()> {
        let write = |target| (self.set_buffer_data)(target, 0, bytes as isize, data);
        self.checked("glBufferSubData", || self.with_buffer(COPY_WRITE_BUFFER, name, write))
    }

    /// The size and the internal format of a 2D texture's first level.
    pub unsafe fn describe_texture(&self, name: u32) -> Result<([usize; 2], u32)> {
        let mut answers = [0; 3];
        let ask = || {
            let queries = [TEXTURE_WIDTH, TEXTURE_HEIGHT, TEXTURE_INTERNAL_FORMAT].into_iter().zip(&mut answers);
            queries.for_each(|(query, answer)| (self.get_level_parameter)(TEXTURE_2D, 0, query, answer));
        };
        if (self.is_texture)(name) == 0 || self.checked("glBindTexture", || self.with_texture(name, ask)).is_err() {
            return Err(Error::invalid("OpenGL texture", format!("{name} names no 2D texture")));
        }
        Ok(([answers[0] as usize, answers[1] as usize], answers[2] as u32))
    }

    pub unsafe fn read_texture(&self, name: u32, format: Format, data: *mut c_void) -> Result<()> {
        let read = || (self.get_image)(TEXTURE_2D, 0, format.channels, format.channel_type, data);
        self.checked("glGetTexImage", || {
            self.with_texture(name, || self.with_plain_rows(PIXEL_PACK_BUFFER, PACKING, read))
        })
    }

    pub unsafe fn write_texture(&self, name: u32, size: [usize; 2], format: Format, data: *const c_void) -> Result<()> {
        let [width, height] = size.map(|side| side as i32);
        let write = || (self.set_image)(TEXTURE_2D, 0, 0, 0, width, height, format.channels, format.channel_type, data);
        let write = || self.with_plain_rows(PIXEL_UNPACK_BUFFER, UNPACKING, write);
        self.checked("glTexSubImage2D", || self.with_texture(name, write))
    }

    unsafe fn checked(&self, call: &'static str, work: impl FnOnce()) -> Result<()> {
        // There is a flag for each kind of error, and a lost context can report for ever.
        for earlier in std::iter::repeat_with(|| (self.get_error)()).take(8).take_while(|&code| code != 0) {
            log::warn!("the application left OpenGL's error {earlier:#X} unread");
        }
        work();
        match (self.get_error)() {
            0 => Ok(()),
            code => Err(Error::Graphics { call, reason: format!("OpenGL's error {code:#X}") }),
        }
    }

    unsafe fn integer(&self, query: u32) -> i32 {
        let mut answer = 0;
        (self.get_integer)(query, &mut answer);
        answer
    }

    unsafe fn with_buffer(&self, [target, binding]: [u32; 2], name: u32, work: impl FnOnce(u32)) {
        let before = self.integer(binding);
        (self.bind_buffer)(target, name);
        work(target);
        (self.bind_buffer)(target, before as u32);
    }

    unsafe fn with_texture(&self, name: u32, work: impl FnOnce()) {
        let before = self.integer(TEXTURE_BINDING_2D);
        (self.bind_texture)(TEXTURE_2D, name);
        work();
        (self.bind_texture)(TEXTURE_2D, before as u32);
    }

    /// Has `work` move pixels to or from the host's memory, in rows without gaps.
    unsafe fn with_plain_rows(&self, buffer: [u32; 2], storage: [(u32, i32); 5], work: impl FnOnce()) {
        let before = storage.map(|(setting, _)| (setting, self.integer(setting)));
        storage.into_iter().for_each(|(setting, value)| (self.pixel_store)(setting, value));
        self.with_buffer(buffer, 0, |_| work());
        before.into_iter().for_each(|(setting, value)| (self.pixel_store)(setting, value));
    }
}
