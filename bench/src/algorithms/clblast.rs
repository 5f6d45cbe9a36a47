//! CLBlast, which the matrix product is timed beside if it is installed.

use std::ffi::{c_int, c_void};
use std::ptr::null_mut;

use libloading::Library;
use oxcl::Buffer;

use crate::bench::Result;

type Handle = *mut c_void;

#[rustfmt::skip]
type Sgemm = unsafe extern "C" fn(
    c_int, c_int, c_int, usize, usize, usize,
    f32, Handle, usize, usize, Handle, usize, usize,
    f32, Handle, usize, usize,
    *mut Handle, *mut Handle,
) -> c_int;

pub struct ClBlast {
    sgemm: Sgemm,
    _library: Library,
}

impl ClBlast {
    pub fn load() -> Result<Self> {
        // SAFETY: loading CLBlast runs nothing harmful, and the type is that of `clblast_c.h`.
        unsafe {
            let library = Library::new("libclblast.so.1").map_err(|_| "libclblast.so.1 is not installed")?;
            Ok(Self { sgemm: *library.get(b"CLBlastSgemm")?, _library: library })
        }
    }

    /// What multiplies square, row-major matrices of side `n` into `c`, without waiting.
    pub fn product<'a>(
        &'a self,
        [a, b]: [&'a Buffer<f32>; 2],
        c: &'a mut Buffer<f32>,
        n: usize,
    ) -> Result<impl FnMut() -> Result<()> + 'a> {
        const ROW_MAJOR: c_int = 101;
        const AS_IT_IS: c_int = 111;
        let (mut queue, a, b, c) = (a.device().raw()?.queue, a.raw()?, b.raw()?, c.raw()?);
        Ok(move || {
            // SAFETY: the handles are borrowed and of one context, and CLBlast checks the sizes of the buffers.
            let status = unsafe {
                (self.sgemm)(
                    ROW_MAJOR,
                    AS_IT_IS,
                    AS_IT_IS,
                    n,
                    n,
                    n,
                    1.0,
                    a,
                    0,
                    n,
                    b,
                    0,
                    n,
                    0.0,
                    c,
                    0,
                    n,
                    &mut queue,
                    null_mut(),
                )
            };
            if status == 0 { Ok(()) } else { Err(format!("CLBlastSgemm failed with {status}").into()) }
        })
    }
}
