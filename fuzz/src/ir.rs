//! Runs the compiler's own random kernels, in batches. Each is a process, so a driver that crashes takes one kernel with it.

use std::env;
use std::ops::Range;
use std::process::ExitCode;
use std::sync::Mutex;

use clap::ValueEnum;
use oxcl_fuzz::ir::Family;
use oxcl_fuzz::{Outcome, Session, Verdict};
use rayon::prelude::*;

use crate::report::Report;
use crate::{Result, batch};

const BATCH: usize = 100;

#[derive(clap::Args)]
pub struct Options {
    /// [default: all]
    families: Vec<Family>,
    /// The seed of the first kernel
    #[arg(long, default_value_t = 0)]
    seed: usize,
    /// How many kernels each family has
    #[arg(long, default_value_t = 100)]
    programs: usize,
    /// Run in this process, and print only verdicts
    #[arg(long, hide = true)]
    batch: bool,
}

pub fn run(options: &Options) -> Result<ExitCode> {
    let families = if options.families.is_empty() { Family::value_variants() } else { &options.families };
    let seeds = options.seed..options.seed + options.programs;
    if options.batch {
        let session = Session::with_variants(0)?;
        families.iter().for_each(|&family| seeds.clone().for_each(|seed| session.ir(family, seed)));
        return Ok(ExitCode::SUCCESS);
    }
    let report = Mutex::new(Report::default());
    let batches = seeds.clone().step_by(BATCH).flat_map(|first| families.iter().map(move |&family| (family, first)));
    batches.par_bridge().try_for_each(|(family, first)| -> Result<()> {
        let name = format!("{family:?}").to_lowercase();
        let verdicts = judge(&name, first..seeds.end.min(first + BATCH))?;
        let source = |seed| family.case(seed).kernel.to_string();
        report.lock().expect("reporting does not panic").add(&format!("{name}-{first}"), verdicts, source);
        Ok(())
    })?;
    Ok(report.into_inner().expect("reporting does not panic").finish())
}

fn judge(family: &str, seeds: Range<usize>) -> Result<Vec<Verdict>> {
    let mut verdicts = Vec::new();
    while verdicts.len() < seeds.len() {
        let first = seeds.start + verdicts.len();
        let arguments = format!("ir {family} --batch --seed {first} --programs {}", seeds.end - first);
        let (printed, crash) = batch::execute(&env::current_exe()?, arguments.split(' '))?;
        let program = first + printed.len();
        verdicts.extend(printed);
        verdicts.extend(crash.map(|why| Verdict { program, device: String::new(), outcome: Outcome::DidNotRun(why) }));
    }
    Ok(verdicts)
}
