//! Trains a small neural network to read handwritten digits, with `oxcl::algo` and a few kernels.

mod data;
mod network;
#[path = "../support/mod.rs"]
mod support;

use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Instant;

use clap::{Parser, value_parser};
use indicatif::{ProgressBar, ProgressStyle};
use oxcl::prelude::*;

use crate::network::{Batch, Network};

const BATCH_ROWS: usize = 64;
const FIRST_LEARNING_RATE: f32 = 0.2;
/// One row in this many is held out.
const HELD_OUT: usize = 5;

/// Trains a network on four fifths of the digits, and prints how many of the others it reads correctly.
#[derive(Parser)]
struct Arguments {
    /// Rows of 64 pixels (8 by 8, each 0 to 16) and then the digit. Without a file, digits are drawn at random
    csv: Option<PathBuf>,
    /// How often to go through the rows
    #[arg(long, default_value_t = 30, value_parser = value_parser!(u32).range(1..=100_000))]
    epochs: u32,
    /// Chooses the held-out rows and the first weights
    #[arg(long, default_value_t = 1)]
    seed: u64,
}

fn run(Arguments { csv, epochs, seed }: Arguments) -> support::Result {
    let mut random = fastrand::Rng::with_seed(seed);
    let mut digits = match csv {
        Some(path) => data::read(&path).map_err(|error| format!("{}: {error}", path.display()))?,
        None => data::draw(1800, &mut random),
    };
    if digits.len() < HELD_OUT {
        return Err(format!("at least {HELD_OUT} rows of digits are needed, and there are {}", digits.len()).into());
    }
    random.shuffle(&mut digits);
    let (held_out, training) = digits.split_at(digits.len() / HELD_OUT);

    let device = Device::best()?;
    let start = Instant::now();
    let batches = training.chunks(BATCH_ROWS).map(|rows| Batch::upload(&device, rows));
    let mut batches = batches.collect::<oxcl::Result<Vec<_>>>()?;
    let mut network = Network::new(&device, &mut random)?;
    let style = ProgressStyle::with_template("{bar:40} epoch {pos}/{len}, {msg}")?;
    let progress = ProgressBar::new(epochs.into()).with_style(style);
    for epoch in 0..epochs {
        let rate = FIRST_LEARNING_RATE * (1.0 - epoch as f32 / epochs as f32);
        random.shuffle(&mut batches);
        for batch in &batches {
            // A short last batch counts for less.
            network.learn(batch, rate / BATCH_ROWS as f32)?;
        }
        progress.set_message(format!("loss {:.4}", network.loss(&batches[0])?));
        progress.inc(1);
    }
    progress.finish_and_clear();
    eprintln!("{}: trained on {} rows in {:.1?}", device.name(), training.len(), start.elapsed());

    let (correct, all) = (network.count_correct(&Batch::upload(&device, held_out)?)?, held_out.len());
    println!("accuracy: {:.1}% ({correct} of {all} held-out rows)", 100.0 * correct as f64 / all as f64);
    Ok(())
}

fn main() -> ExitCode {
    support::exit_code(run(Arguments::parse()))
}
