//! The assignment step of k-means: the nearest centre to each point.

use oxcl::prelude::*;

use crate::bench::Result;
use crate::kernels::{Contest, Problem};

with_and_without_fast_math! {
    fn kmeans(points: &[f32], centres: &[f32], nearest: &mut [u32], clusters: usize, features: usize) {
        let i = global_id(0);
        let (mut best, mut best_distance) = (0, f32::INFINITY);
        for cluster in 0..clusters {
            let mut distance = 0.0;
            for feature in 0..features {
                let difference = points[i * features + feature] - centres[cluster * features + feature];
                distance += difference * difference;
            }
            if distance < best_distance {
                best = cluster;
                best_distance = distance;
            }
        }
        nearest[i] = best as u32;
    }
}

pub fn run(contest: &mut Contest) -> Result<()> {
    let (n, clusters, features) = (contest.size(1 << 22, 1 << 14), 64, 16);
    let (points, centres) = (contest.floats(n * features, 0.0..1.0)?, contest.floats(clusters * features, 0.0..1.0)?);
    contest.hold(
        Problem { peer: include_str!("kmeans.cl"), grid: [n, 1, 1], output: contest.zeros::<u32>(n)?, tolerance: 0.0 },
        |request, output| launch!(request, kmeans(&points, &centres, output, clusters, features), n),
        // SAFETY: the arguments are those of the C kernel, which stays inside them on this grid.
        |peer, output| unsafe { peer.launch((&points, &centres, output, clusters as i32, features as i32)) },
    )
}
