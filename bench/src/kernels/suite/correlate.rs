//! An image correlated with a square filter whose size is an argument, where the filter fits.

use oxcl::prelude::*;

use crate::bench::Result;
use crate::kernels::{Contest, Problem};

with_and_without_fast_math! {
    fn correlate(input: &[f32], filter: &[f32], output: &mut f32, taps: usize) {
        let (x, y, stride) = (global_id(0), global_id(1), global_size(0) + taps - 1);
        let mut sum = 0.0;
        for row in 0..taps {
            for column in 0..taps {
                sum += filter[row * taps + column] * input[(y + row) * stride + x + column];
            }
        }
        *output = sum;
    }
}

pub fn run(contest: &mut Contest) -> Result<()> {
    let (n, taps) = (contest.size(8192, 512), 7);
    let (input, filter) =
        (contest.floats((n + taps - 1) * (n + taps - 1), 0.0..1.0)?, contest.floats(taps * taps, 0.0..1.0)?);
    contest.hold(
        Problem {
            peer: include_str!("correlate.cl"),
            grid: [n, n, 1],
            output: contest.zeros::<f32>(n * n)?,
            tolerance: 0.0,
        },
        |request, output| launch!(request, correlate(&input, &filter, output, taps), [n, n]),
        // SAFETY: the arguments are those of the C kernel, which stays inside them on this grid.
        |peer, output| unsafe { peer.launch((&input, &filter, output, n as i32, taps as i32)) },
    )
}
