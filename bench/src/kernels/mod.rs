//! Kernels in plain, safe Rust beside the same kernels in hand-written OpenCL C.

mod contest;
mod peer;
pub mod suite;
mod sweep;
mod verify;

use contest::{Contest, Math, Problem};

use crate::bench::{Bench, Result};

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
                let mean = speeds.iter().map(|row| row[column].1.ln()).sum::<f64>() / speeds.len() as f64;
                println!("{:<54} {:>6.2}x", format!("geometric mean of these {}{setting}", cases.len()), mean.exp());
            }
        }
    }
    Ok(())
}
