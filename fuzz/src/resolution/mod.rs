//! Programs about what rustc resolves: methods, impls, coercions, names and patterns.
//!
//! A batch is one crate with a random *world* of types, traits and impls, and many small programs that use it. Each impl
//! gives a number of its own, so a wrong choice shows. The generator does not know Rust's rules of resolution, which are
//! the subject: it writes one item to a line, and rustc strikes out those that are not Rust.
//!
//! Worlds with odd seeds lack some marks, and run with verification. The others run without.

mod batch;
mod coercion;
mod names;
mod program;
mod report;
mod world;

use std::process::ExitCode;
use std::sync::Mutex;

use fastrand::Rng;
use rayon::prelude::*;

use crate::Result;
use crate::rustc::Rustc;
use batch::Batch;
use report::Report;
use world::World;

#[derive(clap::Args)]
pub struct Options {
    /// The seed of the first batch
    #[arg(long, default_value_t = 0)]
    seed: u64,
    #[arg(long, default_value_t = 2)]
    batches: u64,
    /// How many valid programs each batch has, at most
    #[arg(long, default_value_t = 100, value_parser = clap::value_parser!(u16).range(1..=256))]
    programs: u16,
    /// How many of each batch also run on the device. All run on the IR's interpreter
    #[arg(long, default_value_t = 1)]
    on_device: usize,
    /// Print each program that is refused although everything is marked
    #[arg(long)]
    refusals: bool,
    /// Print the first batch's source, and run nothing
    #[arg(long)]
    show: bool,
}

pub fn run(options: &Options) -> Result<ExitCode> {
    let (mut rustc, report) = (Rustc::new()?, Mutex::new(Report::new(options.refusals)));
    // An error in evaluating a constant names the program only in a note.
    rustc.error_format = "human";
    if options.show {
        println!("{}", random_batch(options.seed, options.programs.into(), &rustc)?.source());
        return Ok(ExitCode::SUCCESS);
    }
    (options.seed..options.seed + options.batches).par_bridge().try_for_each(|seed| -> Result<()> {
        let judged = random_batch(seed, options.programs.into(), &rustc)?.judge(&rustc, options.on_device)?;
        report.lock().expect("reporting does not panic").add(seed, &judged);
        Ok(())
    })?;
    Ok(report.into_inner().expect("reporting does not panic").finish())
}

fn random_batch(seed: u64, count: usize, rustc: &Rustc) -> Result<Batch> {
    let mut dice = Dice(Rng::with_seed(seed));
    let world = World::new(&mut dice, seed % 2 == 1);
    // Some turn out not to be Rust.
    let programs = (0..count * 4 / 3 + 2).map(|_| program::write(&world, &mut dice)).collect();
    Batch::new(&world, programs, count, rustc)
}

struct Dice(Rng);

impl Dice {
    fn chance(&mut self, percent: u8) -> bool {
        self.0.u8(..100) < percent
    }

    fn below(&mut self, count: usize) -> usize {
        self.0.usize(..count)
    }

    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())].clone()
    }

    /// A number that nothing else is likely to give.
    fn tag(&mut self) -> u32 {
        self.0.u32(1..10_000) * 1000
    }
}
