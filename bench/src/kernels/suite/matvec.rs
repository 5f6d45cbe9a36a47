//! A row-major matrix times a vector, one row for each work-item.

use oxcl::prelude::*;

use crate::bench::Result;
use crate::kernels::{Contest, Problem};

with_and_without_fast_math! {
    fn matvec(matrix: &[f32], vector: &[f32], output: &mut [f32]) {
        let (row, columns) = (global_id(0), vector.len());
        let mut sum = 0.0;
        for column in 0..columns {
            sum += matrix[row * columns + column] * vector[column];
        }
        output[row] = sum;
    }
}

pub fn run(contest: &mut Contest) -> Result<()> {
    let n = contest.size(16_384, 2048);
    let (matrix, vector) = (contest.floats(n * n, 0.0..1.0)?, contest.floats(n, 0.0..1.0)?);
    contest.hold(
        Problem { peer: include_str!("matvec.cl"), grid: [n, 1, 1], output: contest.zeros::<f32>(n)?, tolerance: 0.0 },
        |request, output| launch!(request, matvec(&matrix, &vector, output), n),
        // SAFETY: the arguments are those of the C kernel, which stays inside them on this grid.
        |peer, output| unsafe { peer.launch((&matrix, &vector, output, n as i32)) },
    )
}
