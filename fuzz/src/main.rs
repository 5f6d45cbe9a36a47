//! Writes random programs, and compares what a device makes of them with rustc's own build.

mod batch;
mod generate;
mod ir;
mod report;
mod resolution;
mod rustc;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Mutex;

use clap::Parser;
use rayon::prelude::*;

use batch::{Batch, Effort};
use generate::{Family, IMPORTS, Kind};
use report::Report;
use rustc::Rustc;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

/// Compares the device that OXCL_DEVICE names with rustc, on random programs. RAYON_NUM_THREADS limits how many batches
/// run at once.
#[derive(Parser)]
enum Command {
    /// Write, build and run batches. Those with even seeds have overflow checks
    Run {
        kind: Kind,
        /// The seed of the first batch
        #[arg(long, default_value_t = 0)]
        seed: u64,
        #[arg(long, default_value_t = 2)]
        batches: u64,
        /// How many programs each batch has
        #[arg(long, default_value_t = 40)]
        programs: usize,
        #[command(flatten)]
        effort: Effort,
        /// A folder for the executables, which `replay` can run on another device
        #[arg(long)]
        keep: Option<PathBuf>,
    },
    /// Run programs about methods, impls, coercions and names, which may be refused but never wrong
    Resolution(resolution::Options),
    /// Run kernels that are written in the IR, against its interpreter. This needs no Rust toolchain
    Ir(ir::Options),
    /// Run executables that were kept. This needs no Rust toolchain
    Replay {
        #[arg(required = true)]
        executables: Vec<PathBuf>,
        /// How many schedules each program with buffers runs, with and without proofs [default: all]
        #[arg(long)]
        variants: Option<usize>,
    },
    /// Print one program, with the items that it needs
    Show { kind: Kind, seed: u64, program: usize },
    /// Run programs as `show` prints them, with and without overflow checks, to reduce a failure
    Check {
        kind: Kind,
        #[arg(required = true)]
        files: Vec<PathBuf>,
        #[command(flatten)]
        effort: Effort,
    },
}

fn main() -> ExitCode {
    perform(Command::parse()).unwrap_or_else(|error| {
        eprintln!("error: {error}");
        ExitCode::FAILURE
    })
}

fn perform(command: Command) -> Result<ExitCode> {
    let report = Mutex::new(Report::default());
    let add = |batch: &str, verdicts, source: &dyn Fn(usize) -> String| {
        report.lock().expect("reporting does not panic").add(batch, verdicts, source);
    };
    match command {
        Command::Run { kind, seed, batches, programs, effort, keep } => {
            let rustc = Rustc::new()?;
            keep.as_ref().map(fs::create_dir_all).transpose()?;
            (seed..seed + batches).par_bridge().try_for_each(|seed| -> Result<()> {
                let (family, name) = (Family::new(seed), format!("{kind:?}-{seed}").to_lowercase());
                let kept = keep.as_ref().map(|folder| folder.join(&name));
                let verdicts = random_batch(kind, &family, programs).judge(&rustc, effort, kept.as_deref())?;
                add(&name, verdicts, &|number| standalone(kind, &family, number));
                Ok(())
            })?;
        }
        Command::Resolution(options) => return resolution::run(&options),
        Command::Ir(options) => return ir::run(&options),
        Command::Replay { executables, variants } => {
            executables.iter().par_bridge().try_for_each(|path| -> Result<()> {
                let (verdicts, crash) = batch::execute(&std::path::absolute(path)?, variants)?;
                add(&path.display().to_string(), verdicts, &|_| String::new());
                crash.map_or(Ok(()), |why| Err(format!("{} stopped: {why}", path.display()).into()))
            })?
        }
        Command::Show { kind, seed, program } => {
            print!("{}", standalone(kind, &Family::new(seed), program));
            return Ok(ExitCode::SUCCESS);
        }
        Command::Check { kind, files, effort } => {
            let rustc = Rustc::new()?;
            let programs = files.iter().map(|path| read_program(path)).collect::<Result<Vec<_>>>()?;
            for (name, overflow_checks) in [("with overflow checks", true), ("without", false)] {
                let programs = programs.iter().cloned().enumerate().collect();
                let batch = Batch { kind, seed: 0, overflow_checks, shared: String::new(), programs };
                add(name, batch.judge(&rustc, effort, None)?, &|number| format!("// in {}\n", files[number].display()));
            }
        }
    }
    Ok(report.into_inner().expect("reporting does not panic").finish())
}

fn random_batch(kind: Kind, family: &Family, count: usize) -> Batch {
    let programs: Vec<_> = (0..count).map(|number| generate::program(kind, family, number)).collect();
    let shared = family.items_for(&programs.concat());
    let programs = programs.into_iter().enumerate().collect();
    Batch { kind, seed: family.seed, overflow_checks: family.overflow_checks, shared, programs }
}

/// A program with all that it needs. Its lines have the numbers that they have in a batch.
fn standalone(kind: Kind, family: &Family, number: usize) -> String {
    let program = generate::program(kind, family, number);
    format!("{IMPORTS}\n{program}\n{}\n", family.items_for(&program))
}

/// A batch gives each program a first line of its own.
fn read_program(path: &Path) -> Result<String> {
    let text = fs::read_to_string(path).map_err(|error| format!("cannot read {}: {error}", path.display()))?;
    Ok(text.strip_prefix(IMPORTS).map_or(&text[..], str::trim_start).to_owned())
}
