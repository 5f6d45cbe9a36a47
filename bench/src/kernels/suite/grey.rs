//! The luma of RGB pixels.

use oxcl::prelude::*;

use crate::bench::Result;
use crate::kernels::{Contest, Problem};

with_and_without_fast_math! {
    fn grey(pixels: &[[u8; 3]], luma: &mut u8) {
        let [red, green, blue] = pixels[global_id(0)];
        *luma = ((77 * red as u32 + 150 * green as u32 + 29 * blue as u32) >> 8) as u8;
    }
}

pub fn run(contest: &mut Contest) -> Result<()> {
    let n = contest.size(1 << 28, 1 << 22);
    let bytes = contest.random(3 * n, |rng| rng.u8(..))?;
    let pixels = bytes.chunks::<3>()?;
    contest.hold(
        Problem { peer: include_str!("grey.cl"), grid: [n, 1, 1], output: contest.zeros::<u8>(n)?, tolerance: 0.0 },
        |request, output| launch!(request, grey(&pixels, output), n),
        // SAFETY: the arguments are those of the C kernel, which stays inside them on this grid.
        |peer, output| unsafe { peer.launch((&bytes, output)) },
    )
}
