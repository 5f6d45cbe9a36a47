//! Compares programs about resolution, which may be refused but never wrong.

use oxcl::__private::interpret;
use oxcl::{Device, Error, Launch};
use serde::{Deserialize, Serialize};

use super::panic;

/// What each program is given.
pub const INPUTS: [u32; 8] = [0, 1, 2, 3, 4, 5, 6, 7];

/// A kernel that applies to each input the program whose position is one less than the group size.
pub type Kernel = for<'a> fn(&'a [u32], &'a mut [u64]) -> Launch<'a>;

/// What became of one program.
#[derive(Debug, Serialize, Deserialize)]
pub struct Judgement {
    /// Its position in the kernel.
    pub position: usize,
    /// How it did.
    pub ending: Ending,
}

/// How a program did.
#[derive(Debug, Serialize, Deserialize)]
pub enum Ending {
    /// It does not compile, and rustc's error does not say that a device is the reason.
    Unclear(String),
    /// It gave rustc's values.
    Right,
    /// The compiler refused it, for this reason.
    Refused(String),
    /// The compiler accepted it, and verification refused it.
    Caught(String),
    /// It gave another value.
    Wrong(String),
    /// It gave an error that is no refusal.
    Failed(String),
}

/// Prints a [`Judgement`] on each program as a line of JSON. The first `on_device` also run on the best device.
///
/// # Errors
///
/// If there is no such device.
pub fn judge(kernel: Kernel, programs: &[fn(u32) -> u64], on_device: usize) -> oxcl::Result<()> {
    panic::record_quietly();
    for (position, &program) in programs.iter().enumerate() {
        let device = if position < on_device { Device::best()? } else { Device::host() };
        let compared = panic::catch(|| compare(kernel, position + 1, INPUTS.map(program), &device));
        let ending = compared
            .map_or_else(|panic| Ending::Failed(format!("it {panic}")), |result| result.err().unwrap_or(Ending::Right));
        println!("{}", serde_json::to_string(&Judgement { position, ending }).expect("a judgement is plain data"));
    }
    Ok(())
}

fn compare(kernel: Kernel, size: usize, expected: [u64; 8], device: &Device) -> Result<(), Ending> {
    let (mut interpreted, mut launched) = ([0; 8], [0; 8]);
    // This does not verify, so what it refuses the compiler refused.
    let interpretation = match interpret(kernel(&INPUTS, &mut interpreted).group_size(size), size) {
        Err(Error::Refused { reason, .. }) => return Err(Ending::Refused(reason)),
        other => other,
    };
    let launch = match kernel(&INPUTS, &mut launched).group_size(size).run(device, size) {
        Err(Error::Refused { reason, .. }) => return Err(Ending::Caught(reason)),
        other => other,
    };
    for (result, values) in [(interpretation, interpreted), (launch, launched)] {
        result.map_err(|error| Ending::Wrong(format!("rustc's build gives {expected:?}, but oxcl's: {error}")))?;
        if values != expected {
            return Err(Ending::Wrong(format!("rustc's build gives {expected:?}, but oxcl's {values:?}")));
        }
    }
    Ok(())
}
