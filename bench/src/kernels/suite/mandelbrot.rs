//! How many steps each point of the Mandelbrot set takes to escape.

use oxcl::prelude::*;

use crate::bench::Result;
use crate::kernels::{Contest, Problem};

with_and_without_fast_math! {
    fn mandelbrot(steps: &mut [u32], width: usize, scale: f32, limit: u32) {
        let (x, y) = (global_id(0), global_id(1));
        let (c_re, c_im) = (x as f32 * scale - 2.0, y as f32 * scale - 1.5);
        let (mut re, mut im, mut step) = (0.0f32, 0.0f32, 0);
        while step < limit && re * re + im * im <= 4.0 {
            (re, im) = (re * re - im * im + c_re, 2.0 * re * im + c_im);
            step += 1;
        }
        steps[y * width + x] = step;
    }
}

pub fn run(contest: &mut Contest) -> Result<()> {
    let (n, limit) = contest.size((8192, 1000), (384, 256));
    let scale = 3.0 / n as f32;
    contest.hold(
        Problem {
            peer: include_str!("mandelbrot.cl"),
            grid: [n, n, 1],
            output: contest.zeros::<u32>(n * n)?,
            tolerance: 0.0,
        },
        |request, output| launch!(request, mandelbrot(output, n, scale, limit), [n, n]),
        // SAFETY: the arguments are those of the C kernel, which stays inside them on this grid.
        |peer, output| unsafe { peer.launch((output, n as u32, scale, limit)) },
    )
}
