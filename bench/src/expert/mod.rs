//! Kernels as a newcomer writes them, beside what an expert would use instead.

mod contest;
mod limit;
mod suite;

use self::contest::{Contest, Problem, Rival};
use crate::bench::{Bench, Result, geometric_mean};

#[derive(Clone, Copy, clap::Args)]
pub struct Options {
    /// Also time every schedule that the tuner would try
    #[arg(long)]
    candidates: bool,
    /// Only build the kernels into the disk cache, which several processes can do side by side
    #[arg(long)]
    build: bool,
    /// Do not start PyTorch; its rows are timed beside the plain schedule
    #[arg(long)]
    no_torch: bool,
    /// Run the kernels that the compiler has not been tuned on
    #[arg(long)]
    held_out: bool,
    /// Print the names of the kernels
    #[arg(long)]
    list: bool,
}

pub fn run(bench: &mut Bench, options: Options) -> Result<()> {
    let mut contest = Contest::new(bench, options);
    for &(name, case) in if options.held_out { suite::HELD_OUT } else { suite::KERNELS } {
        if options.list {
            println!("{name}");
        } else if contest.wants(name) {
            contest.name = name;
            case(&mut contest)?;
        }
    }
    if !contest.options.json && contest.options.only.is_none() && !contest.beside_torch[0].is_empty() {
        for (speeds, setting) in contest.beside_torch.iter().zip(["", "/fast_math"]) {
            let title = format!("geometric mean of the {} beside PyTorch{setting}", speeds.len());
            println!("{title:<54} {:>6.2}x", geometric_mean(speeds));
        }
    }
    Ok(())
}
