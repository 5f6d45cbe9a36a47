//! `y += a * x`

use oxcl::prelude::*;

use crate::bench::Result;
use crate::kernels::{Contest, Problem};

with_and_without_fast_math! {
    fn saxpy(a: f32, x: &[f32], y: &mut [f32]) {
        let i = global_id(0);
        y[i] += a * x[i];
    }
}

pub fn round(contest: &mut Contest) -> Result<()> {
    run(contest, contest.size(1 << 28, 1 << 22))
}

pub fn prime(contest: &mut Contest) -> Result<()> {
    run(contest, contest.size(268_435_399, 4_194_301))
}

fn run(contest: &mut Contest, n: usize) -> Result<()> {
    let x = contest.floats(n, -1.0..1.0)?;
    contest.hold(
        Problem {
            peer: include_str!("saxpy.cl"),
            grid: [n, 1, 1],
            output: contest.floats(n, -1.0..1.0)?,
            tolerance: 0.0,
        },
        |request, output| launch!(request, saxpy(0.5, &x, output), n),
        // SAFETY: the arguments are those of the C kernel, which stays inside them on this grid.
        |peer, output| unsafe { peer.launch((0.5f32, &x, output, n as u32)) },
    )
}
