//! PyTorch as a peer.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Command, Stdio};

use oxcl::Device;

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
    pub fn seconds(&mut self, operation: &str, sizes: &[usize], rounds: usize) -> Result<f64> {
        let sizes = sizes.iter().map(usize::to_string).collect::<Vec<_>>().join(" ");
        writeln!(self.process.stdin.as_mut().ok_or("Python has no input")?, "{operation} {rounds} {sizes}")?;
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
