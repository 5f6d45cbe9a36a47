//! The product of two square matrices, by its definition.

use oxcl::prelude::*;

use crate::bench::Result;
use crate::kernels::{Contest, Problem};

with_and_without_fast_math! {
    fn matmul(a: &[f32], b: &[f32], c: &mut [f32], n: usize) {
        let (column, row) = (global_id(0), global_id(1));
        let mut sum = 0.0;
        for k in 0..n {
            sum += a[row * n + k] * b[k * n + column];
        }
        c[row * n + column] = sum;
    }
}

pub fn run(contest: &mut Contest) -> Result<()> {
    let n = contest.size(4096, 256);
    let (a, b) = (contest.floats(n * n, 0.0..1.0)?, contest.floats(n * n, 0.0..1.0)?);
    contest.hold(
        Problem {
            peer: include_str!("matmul.cl"),
            grid: [n, n, 1],
            output: contest.zeros::<f32>(n * n)?,
            tolerance: 0.0,
        },
        |request, output| launch!(request, matmul(&a, &b, output, n), [n, n]),
        // SAFETY: the arguments are those of the C kernel, which stays inside them on this grid.
        |peer, output| unsafe { peer.launch((&a, &b, output, n as i32)) },
    )
}
