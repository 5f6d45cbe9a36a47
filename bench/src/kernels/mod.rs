//! Kernels in plain, safe Rust beside the same kernels in hand-written OpenCL C.

mod contest;
pub mod suite;
mod sweep;

use contest::{Contest, Problem};

use crate::bench::{Bench, Result, geometric_mean};

pub fn run(bench: &mut Bench, sweep: bool) -> Result<()> {
    for cases in [suite::MAIN, suite::FURTHER] {
        let mut speeds = Vec::new();
        for &(name, case) in cases {
            if bench.wants(name) {
                let mut contest = Contest { bench, name, sweep, speeds: Vec::new() };
                case(&mut contest)?;
                speeds.push(contest.speeds);
            }
        }
        if !bench.options.json && speeds.len() == cases.len() {
            for (column, (setting, _)) in speeds[0].iter().enumerate() {
                let mean = geometric_mean(&speeds.iter().map(|row| row[column].1).collect::<Vec<_>>());
                println!("{:<54} {:>6.2}x", format!("geometric mean of these {}{setting}", cases.len()), mean);
            }
        }
    }
    Ok(())
}
