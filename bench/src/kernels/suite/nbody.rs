//! The pull of all bodies on each one. A body is its position and its mass.

use oxcl::prelude::*;

use crate::bench::Result;
use crate::kernels::{Contest, Problem};

with_and_without_fast_math! {
    fn nbody(bodies: &[[f32; 4]], accelerations: &mut [[f32; 4]]) {
        let i = global_id(0);
        let [x, y, z, _] = bodies[i];
        let (mut ax, mut ay, mut az) = (0.0, 0.0, 0.0);
        for other in bodies {
            let (dx, dy, dz) = (other[0] - x, other[1] - y, other[2] - z);
            let inverse = 1.0 / (dx * dx + dy * dy + dz * dz + 0.01).sqrt();
            let pull = other[3] * inverse * inverse * inverse;
            ax += dx * pull;
            ay += dy * pull;
            az += dz * pull;
        }
        accelerations[i] = [ax, ay, az, 0.0];
    }
}

pub fn run(contest: &mut Contest) -> Result<()> {
    let n = contest.size(131_072, 2048);
    let bodies = contest.random(n, |rng| [rng.f32(), rng.f32(), rng.f32(), rng.f32() / n as f32])?;
    contest.hold(
        Problem {
            peer: include_str!("nbody.cl"),
            grid: [n, 1, 1],
            output: contest.zeros::<[f32; 4]>(n)?,
            tolerance: 0.0,
        },
        |request, output| launch!(request, nbody(&bodies, output), n),
        // SAFETY: the arguments are those of the C kernel, which stays inside them on this grid.
        |peer, output| unsafe { peer.launch((&bodies, output, n as i32)) },
    )
}
