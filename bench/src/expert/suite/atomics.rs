//! Every work-item updates one of a few atomics.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use oxcl::AtomicF32;
use oxcl::prelude::*;

use crate::bench::Result;
use crate::expert::{Contest, Problem, Rival};

const BINS: usize = 256;

with_and_without_fast_math! {
    fn total(x: &[f32], sum: &[AtomicF32]) {
        sum[0].fetch_add(x[global_id(0)], Relaxed);
    }

    fn bins(x: &[f32], counts: &[AtomicU32]) {
        let bin = (x[global_id(0)] * BINS as f32) as usize;
        counts[bin.min(BINS - 1)].fetch_add(1, Relaxed);
    }
}

pub fn total(contest: &mut Contest) -> Result<()> {
    let n = contest.size(50_000_000, 300_000);
    // Small whole numbers, whose sum is the same in any order.
    let x = contest.random(n, |rng| f32::from(rng.i8(-3..=3)))?;
    contest.hold(
        Problem { rival: Rival::Torch("total", &[n]), output: contest.device.upload(&[0.5])?, tolerance: 0.0 },
        |request, output| launch!(request, total(&x, output), n),
    )
}

pub fn bins(contest: &mut Contest) -> Result<()> {
    let n = contest.size(50_000_000, 300_000);
    let x = contest.floats(n, 0.0..1.0)?;
    contest.hold(
        Problem { rival: Rival::Torch("histc", &[n]), output: contest.zeros(BINS)?, tolerance: 0.0 },
        |request, output| launch!(request, bins(&x, output), n),
    )
}
