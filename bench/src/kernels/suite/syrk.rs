//! The symmetric rank-k update `c = beta * c + alpha * a * aᵀ`, accumulated in place.

use oxcl::prelude::*;

use crate::bench::Result;
use crate::kernels::{Contest, Problem};

with_and_without_fast_math! {
    fn syrk(a: &[f32], c: &mut [f32], alpha: f32, beta: f32, n: usize) {
        let (column, row) = (global_id(0), global_id(1));
        c[row * n + column] *= beta;
        for k in 0..n {
            c[row * n + column] += alpha * a[row * n + k] * a[column * n + k];
        }
    }
}

pub fn run(contest: &mut Contest) -> Result<()> {
    let n = contest.size(2048, 256);
    let a = contest.floats(n * n, 0.0..1.0)?;
    contest.hold(
        Problem {
            peer: include_str!("syrk.cl"),
            grid: [n, n, 1],
            output: contest.floats(n * n, 0.0..1.0)?,
            tolerance: 0.0,
        },
        |request, output| launch!(request, syrk(&a, output, 1.5, 0.5, n), [n, n]),
        // SAFETY: the arguments are those of the C kernel, which stays inside them on this grid.
        |peer, output| unsafe { peer.launch((&a, output, 1.5f32, 0.5f32, n as i32)) },
    )
}
