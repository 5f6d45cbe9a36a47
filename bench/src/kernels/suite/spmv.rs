//! A sparse matrix in compressed rows times a vector. Its indices come from memory, so their checks stay.

use oxcl::prelude::*;

use crate::bench::Result;
use crate::kernels::{Contest, Problem};

with_and_without_fast_math! {
    fn spmv(row_starts: &[u32], columns: &[u32], values: &[f32], vector: &[f32], output: &mut [f32]) {
        let row = global_id(0);
        let mut sum = 0.0;
        for entry in row_starts[row] as usize..row_starts[row + 1] as usize {
            sum += values[entry] * vector[columns[entry] as usize];
        }
        output[row] = sum;
    }
}

pub fn run(contest: &mut Contest) -> Result<()> {
    // Each row has 8 to 32 entries within 4,096 columns of the diagonal, as a renumbered mesh does.
    let n: usize = contest.size(1 << 22, 1 << 16);
    let mut rng = fastrand::Rng::with_seed(1);
    let (mut row_starts, mut columns) = (vec![0], Vec::new());
    for row in 0..n as u32 {
        let (start, band) = (columns.len(), row.saturating_sub(4096)..(row + 4096).min(n as u32));
        columns.extend((0..rng.u32(8..=32)).map(|_| rng.u32(band.clone())));
        columns[start..].sort_unstable();
        row_starts.push(columns.len() as u32);
    }
    let (values, vector) = (contest.floats(columns.len(), 0.0..1.0)?, contest.floats(n, 0.0..1.0)?);
    let (row_starts, columns) = (contest.bench.device.upload(&row_starts)?, contest.bench.device.upload(&columns)?);
    contest.hold(
        Problem { peer: include_str!("spmv.cl"), grid: [n, 1, 1], output: contest.zeros::<f32>(n)?, tolerance: 0.0 },
        |request, output| launch!(request, spmv(&row_starts, &columns, &values, &vector, output), n),
        // SAFETY: the arguments are those of the C kernel, which stays inside them on this grid.
        |peer, output| unsafe { peer.launch((&row_starts, &columns, &values, &vector, output)) },
    )
}
