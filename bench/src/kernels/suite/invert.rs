//! The negative of an image, byte by byte.

use oxcl::prelude::*;

use crate::bench::Result;
use crate::kernels::{Contest, Problem};

with_and_without_fast_math! {
    fn invert(input: &[u8], output: &mut [u8]) {
        let i = global_id(0);
        output[i] = 255 - input[i];
    }
}

pub fn run(contest: &mut Contest) -> Result<()> {
    let n = contest.size(1 << 30, 1 << 24);
    let input = contest.random(n, |rng| rng.u8(..))?;
    contest.hold(
        Problem { peer: include_str!("invert.cl"), grid: [n, 1, 1], output: contest.zeros::<u8>(n)?, tolerance: 0.0 },
        |request, output| launch!(request, invert(&input, output), n),
        // SAFETY: the arguments are those of the C kernel, which stays inside them on this grid.
        |peer, output| unsafe { peer.launch((&input, output)) },
    )
}
