//! One step of the heat equation in a cube, by a seven-point stencil inside a guard.

use oxcl::prelude::*;

use crate::bench::Result;
use crate::kernels::{Contest, Problem};

with_and_without_fast_math! {
    fn heat(input: &[f32], output: &mut [f32], n: usize) {
        let (x, y, z) = (global_id(0), global_id(1), global_id(2));
        if x > 0 && y > 0 && z > 0 && x < n - 1 && y < n - 1 && z < n - 1 {
            let (i, plane) = ((z * n + y) * n + x, n * n);
            let around = input[i - 1] + input[i + 1] + input[i - n] + input[i + n] + input[i - plane] + input[i + plane];
            output[i] = 0.4 * input[i] + 0.1 * around;
        }
    }
}

pub fn run(contest: &mut Contest) -> Result<()> {
    let n = contest.size(512, 128);
    let input = contest.floats(n * n * n, 0.0..1.0)?;
    contest.hold(
        Problem {
            peer: include_str!("heat.cl"),
            grid: [n, n, n],
            output: contest.zeros::<f32>(n * n * n)?,
            tolerance: 0.0,
        },
        |request, output| launch!(request, heat(&input, output, n), [n, n, n]),
        // SAFETY: the arguments are those of the C kernel, which stays inside them on this grid.
        |peer, output| unsafe { peer.launch((&input, output, n as i32)) },
    )
}
