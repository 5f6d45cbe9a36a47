//! A 5×5 Gaussian blur with clamped edges.

use oxcl::prelude::*;

use crate::bench::Result;
use crate::kernels::{Contest, Problem};

const WEIGHTS: [f32; 5] = [0.0625, 0.25, 0.375, 0.25, 0.0625];

with_and_without_fast_math! {
    fn blur(input: &[f32], output: &mut [f32], width: usize, height: usize) {
        let (x, y) = (global_id(0), global_id(1));
        let mut sum = 0.0;
        for dy in -2..=2 {
            for dx in -2..=2 {
                let row = (y as i32 + dy).clamp(0, height as i32 - 1) as usize;
                let column = (x as i32 + dx).clamp(0, width as i32 - 1) as usize;
                sum += WEIGHTS[(dy + 2) as usize] * WEIGHTS[(dx + 2) as usize] * input[row * width + column];
            }
        }
        output[y * width + x] = sum;
    }
}

pub fn run(contest: &mut Contest) -> Result<()> {
    let n = contest.size(16_384, 1024);
    let input = contest.floats(n * n, 0.0..1.0)?;
    contest.hold(
        Problem {
            peer: include_str!("blur.cl"),
            grid: [n, n, 1],
            output: contest.zeros::<f32>(n * n)?,
            tolerance: 0.0,
        },
        |request, output| launch!(request, blur(&input, output, n, n), [n, n]),
        // SAFETY: the arguments are those of the C kernel, which stays inside them on this grid.
        |peer, output| unsafe { peer.launch((&input, output, n as i32, n as i32)) },
    )
}
