//! A vector times a row-major matrix, one column for each work-item.

use oxcl::prelude::*;

use crate::bench::Result;
use crate::kernels::{Contest, Problem};

with_and_without_fast_math! {
    fn vecmat(vector: &[f32], matrix: &[f32], output: &mut f32) {
        let (column, columns) = (global_id(0), global_size(0));
        let mut sum = 0.0;
        for (row, weight) in vector.iter().enumerate() {
            sum += weight * matrix[row * columns + column];
        }
        *output = sum;
    }
}

pub fn run(contest: &mut Contest) -> Result<()> {
    let n = contest.size(16_384, 2048);
    let (vector, matrix) = (contest.floats(n, 0.0..1.0)?, contest.floats(n * n, 0.0..1.0)?);
    contest.hold(
        Problem { peer: include_str!("vecmat.cl"), grid: [n, 1, 1], output: contest.zeros::<f32>(n)?, tolerance: 0.0 },
        |request, output| launch!(request, vecmat(&vector, &matrix, output), n),
        // SAFETY: the arguments are those of the C kernel, which stays inside them on this grid.
        |peer, output| unsafe { peer.launch((&vector, &matrix, output, n as i32, n as i32)) },
    )
}
