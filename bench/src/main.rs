//! oxcl beside hand-written OpenCL C and libraries, on the device that `OXCL_DEVICE` picks.

#[macro_use]
mod request;

mod algorithms;
mod bench;
mod expert;
mod gpus;
mod kernels;
mod peer;
mod runtime;
mod torch;
mod verify;
mod views;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

use crate::bench::{Bench, Options, Result};

/// Times oxcl beside its peers. Outputs are verified, and each time is a median after warm-up.
#[derive(Parser)]
struct Arguments {
    #[command(subcommand)]
    suite: Suite,
    #[command(flatten)]
    options: Options,
}

#[derive(Subcommand)]
enum Suite {
    /// Kernels in plain, safe Rust beside the same kernels in OpenCL C
    Kernels {
        /// Also time many schedules and group sizes of each kernel, to check the cost model
        #[arg(long)]
        sweep: bool,
    },
    /// Kernels as a newcomer writes them, beside libraries, the best OpenCL C, or the device's limit
    Expert(expert::Options),
    /// Kernels on ndarray's views beside the same kernels on slices
    Views,
    /// Launches and transfers beside raw OpenCL calls
    Runtime,
    /// The algorithm library beside other libraries
    Algorithms,
    /// Prints how long this process takes over its first launch of a kernel
    #[command(hide = true)]
    FirstLaunch { kernel: runtime::First },
}

fn run(arguments: Arguments) -> Result<()> {
    let bench = &mut Bench::new(arguments.options)?;
    match arguments.suite {
        Suite::Kernels { sweep } => kernels::run(bench, sweep),
        Suite::Expert(options) => expert::run(bench, options),
        Suite::Views => views::run(bench),
        Suite::Runtime => runtime::run(bench),
        Suite::Algorithms => algorithms::run(bench),
        Suite::FirstLaunch { kernel } => runtime::first_launch(bench, kernel),
    }
}

fn main() -> ExitCode {
    run(Arguments::parse()).map_or_else(
        |error| {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}
