//! Finds the profiles that are most like a query, by cosine similarity, with `compute!`.

mod support;

use std::process::ExitCode;
use std::time::Instant;

use clap::{Parser, value_parser};
use oxcl::prelude::*;

/// Finds the nearest neighbours of a query among random profiles of four numbers.
#[derive(Parser)]
struct Arguments {
    /// The profile to look for
    #[arg(num_args = 4, default_values_t = [0.9, 0.1, -0.4, 0.3], allow_negative_numbers = true)]
    query: Vec<f32>,
    /// How many profiles to search
    #[arg(long, default_value_t = 100_000, value_parser = value_parser!(u32).range(1..=100_000_000))]
    profiles: u32,
    /// How many neighbours to show
    #[arg(long, default_value_t = 5)]
    show: usize,
    /// Chooses the random profiles
    #[arg(long, default_value_t = 1)]
    seed: u64,
}

#[device]
fn cosine(a: Float4, b: Float4) -> f32 {
    let lengths = a.length() * b.length();
    if lengths > 0.0 { a.dot(b) / lengths } else { 0.0 }
}

fn run(arguments: Arguments) -> support::Result {
    let query = match arguments.query[..] {
        [x, y, z, w] if Float4::new(x, y, z, w).length().is_normal() => Float4::new(x, y, z, w),
        _ => return Err("the query must be four numbers with a finite length that is not zero".into()),
    };
    let mut random = fastrand::Rng::with_seed(arguments.seed);
    let mut number = || 2.0 * random.f32() - 1.0;
    let profiles: Vec<_> =
        (0..arguments.profiles).map(|_| Float4::new(number(), number(), number(), number())).collect();

    let device = Device::best()?;
    let start = Instant::now();
    let mut scores = vec![0.0; profiles.len()];
    compute!(|i| scores[i] = cosine(profiles[i], query)).run(&device, ..)?;
    println!("{}: scored {} profiles in {:.1?}", device.name(), profiles.len(), start.elapsed());

    let mut ranking: Vec<usize> = (0..profiles.len()).collect();
    ranking.sort_by(|&a, &b| scores[b].total_cmp(&scores[a]));
    println!("{:>9}  {:>10}  profile", "number", "similarity");
    for i in ranking.into_iter().take(arguments.show) {
        let Float4 { x, y, z, w } = profiles[i];
        println!("{i:>9}  {:>10.6}  [{x:.3}, {y:.3}, {z:.3}, {w:.3}]", scores[i]);
    }
    Ok(())
}

fn main() -> ExitCode {
    support::exit_code(run(Arguments::parse()))
}
