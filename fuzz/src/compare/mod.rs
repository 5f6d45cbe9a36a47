//! One run of a batch, which prints a [`Verdict`] on each program as a line of JSON.

pub mod buffers;
pub mod ir;
mod panic;
pub mod resolution;
pub mod values;

use std::ops::AddAssign;
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::time::Duration;

use oxcl::{Device, Error};
use serde::{Deserialize, Serialize};

/// How long one program may take, its builds included, before it counts as hanging.
const PATIENCE: Duration = Duration::from_secs(600);

/// The steps in which threads cooperate, each with the words in which `explain()` tells of it.
pub const STEPS: [(&str, &str); 9] = [
    ("stage shared loads", "shares slabs of"),
    ("gather atomics", "gathers its updates"),
    ("spread a loop", "is spread"),
    ("map, then fold", "folded in order"),
    ("stage own rows", "staged both ways"),
    ("regroup", "is regrouped"),
    ("regroup across groups", "across groups"),
    ("keep a row", "keeps a row"),
    ("stage structs", "the structs of"),
];

/// What became of one program.
#[derive(Debug, Serialize, Deserialize)]
pub struct Verdict {
    /// Its number in the batch.
    pub program: usize,
    /// The device's name.
    pub device: String,
    /// How it did.
    pub outcome: Outcome,
}

/// How a program did.
#[derive(Debug, Serialize, Deserialize)]
pub enum Outcome {
    /// The device always did what the host did.
    Agrees(Tally),
    /// It did not, in this way.
    Differs(String),
    /// Its kernel did not run, for this reason. That may be the fault of another program in the same kernel.
    DidNotRun(String),
    /// It needs something that the device lacks, such as `f64`, and was refused for that.
    Unsupported(String),
}

/// How much was compared.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Tally {
    /// Programs that gave at least two different values.
    pub varied: usize,
    /// Values that were equal.
    pub values: usize,
    /// Launches that rightly panicked.
    pub panics: usize,
    /// Launches that rightly succeeded with no check left on the device. Only programs with buffers count them.
    pub unchecked: usize,
    /// The launches that took each of [`STEPS`].
    pub steps: [usize; STEPS.len()],
}

impl AddAssign for Tally {
    fn add_assign(&mut self, other: Self) {
        self.varied += other.varied;
        self.values += other.values;
        self.panics += other.panics;
        self.unchecked += other.unchecked;
        self.steps.iter_mut().zip(other.steps).for_each(|(total, more)| *total += more);
    }
}

impl From<Error> for Outcome {
    fn from(error: Error) -> Self {
        match error {
            // The advice and the position follow a semicolon.
            Error::Unsupported { feature, .. } => Self::Unsupported(feature.split(';').take(1).collect()),
            error => Self::DidNotRun(error.to_string()),
        }
    }
}

/// The device that `OXCL_DEVICE` names, and how thoroughly to try it.
pub struct Session {
    device: Device,
    /// How many forced variants each program with buffers runs.
    variants: usize,
    progress: Sender<()>,
}

impl Session {
    /// Starts a batch, whose one argument is the number of variants. Without it, all are run.
    ///
    /// # Errors
    ///
    /// If there is no such device.
    pub fn start() -> oxcl::Result<Self> {
        Self::with_variants(
            std::env::args().nth(1).map_or(usize::MAX, |count| count.parse().expect("a number of variants")),
        )
    }

    /// As [`start`](Self::start), whatever the arguments.
    ///
    /// # Errors
    ///
    /// If there is no such device.
    pub fn with_variants(variants: usize) -> oxcl::Result<Self> {
        let (progress, watched) = mpsc::channel();
        std::thread::spawn(move || {
            let end = std::iter::repeat_with(|| watched.recv_timeout(PATIENCE)).find_map(Result::err);
            if end == Some(RecvTimeoutError::Timeout) {
                eprintln!("no verdict in {PATIENCE:?}");
                std::process::abort();
            }
        });
        panic::record_quietly();
        Ok(Self { device: Device::best()?, variants, progress })
    }

    fn judge(&self, program: usize, compare: impl FnOnce() -> Result<Tally, Outcome>) {
        let compared = panic::catch(compare).unwrap_or_else(|panic| Err(Outcome::DidNotRun(format!("oxcl {panic}"))));
        let outcome = compared.map_or_else(|outcome| outcome, Outcome::Agrees);
        let verdict = Verdict { program, device: self.device.name().to_owned(), outcome };
        println!("{}", serde_json::to_string(&verdict).expect("a verdict is plain data"));
        self.progress.send(()).expect("the watchdog outlives the session");
    }
}
