//! One step of five-point Jacobi relaxation, with a fixed border.

use oxcl::prelude::*;

use crate::bench::Result;
use crate::kernels::{Contest, Problem};

with_and_without_fast_math! {
    fn jacobi(input: &[f32], output: &mut [f32], width: usize, height: usize) {
        let (x, y) = (global_id(0), global_id(1));
        let i = y * width + x;
        if x == 0 || y == 0 || x == width - 1 || y == height - 1 {
            output[i] = input[i];
            return;
        }
        output[i] = 0.25 * (input[i - 1] + input[i + 1] + input[i - width] + input[i + width]);
    }
}

pub fn run(contest: &mut Contest) -> Result<()> {
    let n = contest.size(16_384, 2048);
    let input = contest.floats(n * n, 0.0..1.0)?;
    contest.hold(
        Problem {
            peer: include_str!("jacobi.cl"),
            grid: [n, n, 1],
            output: contest.zeros::<f32>(n * n)?,
            tolerance: 0.0,
        },
        |request, output| launch!(request, jacobi(&input, output, n, n), [n, n]),
        // SAFETY: the arguments are those of the C kernel, which stays inside them on this grid.
        |peer, output| unsafe { peer.launch((&input, output, n as u32, n as u32)) },
    )
}
