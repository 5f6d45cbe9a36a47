//! The libraries that the algorithms are timed beside. Each is used if it is installed.

use std::ffi::{c_int, c_void};
use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::ptr::null_mut;

use libloading::Library;
use oxcl::{Buffer, Device};

use crate::bench::Result;

/// PyTorch, in a process of its own. Its matrix products are cuBLAS's.
pub struct Torch {
    process: Child,
    answers: BufReader<ChildStdout>,
}

impl Torch {
    /// Fails unless PyTorch runs on the same model of GPU as `device`.
    pub fn start(device: &Device) -> Result<Self> {
        let mut command = Command::new("python3");
        command.args(["-c", include_str!("torch_peer.py")]);
        let mut process = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?;
        let answers = BufReader::new(process.stdout.take().ok_or("Python has no output")?);
        let mut torch = Self { process, answers };
        match torch.answer().map_err(|_| "python3 has no PyTorch with a CUDA device")? {
            name if name == device.name() => Ok(torch),
            name => Err(format!("PyTorch runs on another device, {name}").into()),
        }
    }

    /// The median time of an operation that `torch_peer.py` knows.
    pub fn seconds(&mut self, operation: &str, size: usize, rounds: usize) -> Result<f64> {
        writeln!(self.process.stdin.as_mut().ok_or("Python has no input")?, "{operation} {size} {rounds}")?;
        Ok(self.answer().map_err(|_| format!("PyTorch failed at {operation}"))?.parse()?)
    }

    fn answer(&mut self) -> Result<String> {
        Ok((&mut self.answers).lines().next().ok_or("Python has stopped")??)
    }
}

impl Drop for Torch {
    fn drop(&mut self) {
        // This closes its input, which ends it.
        _ = self.process.wait();
    }
}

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
