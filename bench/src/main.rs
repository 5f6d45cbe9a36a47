//! oxcl beside hand-written OpenCL C and libraries, on the device that `OXCL_DEVICE` picks.

mod algorithms;
mod bench;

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
    /// The algorithm library beside other libraries
    Algorithms,
}

fn run(arguments: Arguments) -> Result<()> {
    let bench = &mut Bench::new(arguments.options)?;
    match arguments.suite {
        Suite::Algorithms => algorithms::run(bench),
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
