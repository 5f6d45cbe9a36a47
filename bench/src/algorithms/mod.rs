//! `oxcl::algo` beside other libraries.
//!
//! Both sides are timed from the call until the result is ready, with the allocation of their outputs. Without
//! PyTorch, the peer is the plain Rust loop that checks the result.

mod bytes;
mod clblast;
mod fourier;
mod matrices;
mod random;
mod sequences;
mod sparse;

use std::time::Instant;

use oxcl::algo;
use oxcl::prelude::*;

use crate::bench::{Bench, Result, median};
use crate::torch::Torch;

pub fn run(bench: &mut Bench) -> Result<()> {
    let torch = Torch::start(&bench.device).inspect_err(|reason| eprintln!("note: not timing PyTorch: {reason}")).ok();
    let mut contest = Contest { device: bench.device.clone(), rounds: bench.size(25, 3), bench, torch };
    sequences::run(&mut contest)?;
    bytes::run(&mut contest)?;
    matrices::run(&mut contest)?;
    fourier::run(&mut contest)?;
    sparse::run(&mut contest)?;
    random::run(&mut contest)
}

struct Contest<'a> {
    bench: &'a mut Bench,
    device: Device,
    rounds: usize,
    torch: Option<Torch>,
}

/// One row of the report.
struct Case<'a> {
    name: &'a str,
    /// What `torch_peer.py` calls it, and its sizes there.
    peer: (&'a str, &'a [usize]),
    work: Work,
}

/// The least that an algorithm must do.
#[derive(Clone, Copy)]
enum Work {
    Bytes(usize),
    Keys(usize),
    Flops(usize),
}

impl Work {
    fn rate(self, seconds: f64) -> String {
        match self {
            Self::Bytes(bytes) => format!("{:.0} GB/s", bytes as f64 / seconds / 1e9),
            Self::Keys(keys) => format!("{:.3} G keys/s", keys as f64 / seconds / 1e9),
            Self::Flops(flops) => format!("{:.3} TFLOP/s", flops as f64 / seconds / 1e12),
        }
    }
}

impl Contest<'_> {
    /// The median time of `run`, after a round of warm-up, and its last result. `reset` is not timed.
    fn time<S, R>(
        &self,
        state: &mut S,
        mut reset: impl FnMut(&mut S) -> Result<()>,
        mut run: impl FnMut(&mut S) -> Result<R>,
    ) -> Result<(f64, R)> {
        let mut round = || -> Result<(f64, R)> {
            reset(state)?;
            self.device.finish()?;
            let start = Instant::now();
            let result = run(state)?;
            self.device.finish()?;
            Ok((start.elapsed().as_secs_f64(), result))
        };
        let mut times = (0..self.rounds).map(|_| Ok(round()?.0)).collect::<Result<Vec<_>>>()?;
        let last;
        (times[0], last) = round()?;
        Ok((median(&mut times), last))
    }

    /// Times `ours`, and reports it once `agrees` has compared its result with that of `oracle`.
    fn race<R, E>(
        &mut self,
        case: Case<'_>,
        mut ours: impl FnMut() -> oxcl::Result<R>,
        oracle: impl FnOnce() -> E,
        agrees: impl FnOnce(R, E) -> Result<bool>,
    ) -> Result<()> {
        if !self.bench.wants(case.name) {
            return Ok(());
        }
        let (seconds, result) = self.time(&mut (), |()| Ok(()), |()| Ok(ours()?))?;
        let (oracle_seconds, expected) = timed(oracle);
        verify(case.name, agrees(result, expected)?)?;
        self.report(case, seconds, || oracle_seconds)
    }

    fn report(&mut self, case: Case<'_>, ours: f64, on_host: impl FnOnce() -> f64) -> Result<()> {
        let Case { name, peer: (operation, sizes), work } = case;
        let (peer, who) = match &mut self.torch {
            Some(torch) => (torch.seconds(operation, sizes, self.rounds)?, format!("PyTorch {operation}")),
            None => (on_host(), "Rust on one core".to_owned()),
        };
        self.bench.report(name, ours, peer, &format!("{}; peer: {who}", work.rate(ours)));
        Ok(())
    }

    /// Reports a row that has no peer but PyTorch.
    fn report_beside_torch(&mut self, case: Case<'_>, ours: f64) -> Result<()> {
        if self.torch.is_some() {
            return self.report(case, ours, || f64::NAN);
        }
        eprintln!("note: {} has no peer without PyTorch; it ran at {}", case.name, case.work.rate(ours));
        Ok(())
    }

    /// Floats in `0..1`, on the device and on the host.
    fn random_floats(&self, len: usize, seed: usize) -> Result<(Buffer<f32>, Vec<f32>)> {
        let float = device_fn!(|i| (scramble(i + seed * len) >> 8) as f32 / (1 << 24) as f32);
        let buffer = algo::indices(&self.device, len).map(float).collect()?;
        let copy = buffer.to_vec()?;
        Ok((buffer, copy))
    }
}

fn timed<R>(run: impl FnOnce() -> R) -> (f64, R) {
    let start = Instant::now();
    let result = std::hint::black_box(run());
    (start.elapsed().as_secs_f64(), result)
}

fn verify(name: &str, is_right: bool) -> Result<()> {
    if is_right { Ok(()) } else { Err(format!("{name} gave a wrong result").into()) }
}

/// Whether a sum of positive `f32` is within a few roundings of the exact one.
fn is_close(found: f32, exact: f64) -> bool {
    (f64::from(found) - exact).abs() <= 1e-5 * exact
}

#[device]
fn scramble(index: usize) -> u32 {
    let mixed = (index as u64 + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    ((mixed ^ mixed >> 32).wrapping_mul(0xd6e8_feb8_6659_fd93) >> 32) as u32
}
