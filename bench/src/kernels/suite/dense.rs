//! A dense layer with a rectifier, on a flat grid that is taken apart with `/` and `%`.

use oxcl::prelude::*;

use crate::bench::Result;
use crate::kernels::{Contest, Problem};

with_and_without_fast_math! {
    fn dense(inputs: &[f32], weights: &[f32], biases: &[f32], output: &mut f32, width: usize) {
        let (sample, unit) = (global_id(0) / biases.len(), global_id(0) % biases.len());
        let mut sum = biases[unit];
        for k in 0..width {
            sum += inputs[sample * width + k] * weights[k * biases.len() + unit];
        }
        *output = sum.max(0.0);
    }
}

pub fn run(contest: &mut Contest) -> Result<()> {
    let (samples, width, units) = contest.size((4096, 1000, 1024), (256, 250, 256));
    let (inputs, weights) = (contest.floats(samples * width, 0.0..1.0)?, contest.floats(width * units, -1.0..1.0)?);
    let (biases, n) = (contest.floats(units, -1.0..1.0)?, samples * units);
    contest.hold(
        Problem { peer: include_str!("dense.cl"), grid: [n, 1, 1], output: contest.zeros::<f32>(n)?, tolerance: 0.0 },
        |request, output| launch!(request, dense(&inputs, &weights, &biases, output, width), n),
        // SAFETY: the arguments are those of the C kernel, which stays inside them on this grid.
        |peer, output| unsafe { peer.launch((&inputs, &weights, &biases, output, width as i32, units as i32)) },
    )
}
