//! Products of square sparse matrices with scattered columns. PyTorch's are cuSPARSE's.

use oxcl::algo::CsrMatrix;

use super::{Case, Contest, Work, is_close, scramble, verify};
use crate::bench::Result;

pub(super) fn run(contest: &mut Contest<'_>) -> Result<()> {
    let (round, awkward) = contest.bench.size((1 << 21, 1_500_007), (1 << 14, 15_013));
    product(contest, "csr by a vector, even", [round, 16, 0], None)?;
    product(contest, "csr by a vector, skewed", [round, 1, round], None)?;
    product(contest, "csr by a vector, even, awkward", [awkward, 27, 0], None)?;
    product(contest, "csr by a vector, skewed, awkward", [awkward, 0, awkward / 3 * 2], None)?;
    product(contest, "csr by a matrix, even", [round / 8, 16, 0], Some(64))?;
    product(contest, "csr by a matrix, skewed, awkward", [awkward / 8, 1, awkward / 8], Some(50))
}

/// The rows have `least + longest / k` entries for each `k` from 1, in a scattered order.
fn product(contest: &mut Contest<'_>, name: &str, sizes: [usize; 3], width: Option<usize>) -> Result<()> {
    if !contest.bench.wants(name) {
        return Ok(());
    }
    let [rows, least, longest] = sizes;
    let scattered = |index: usize| index * 2_654_435_761 % rows;
    let mut starts = vec![0];
    (0..rows).for_each(|row| starts.push(starts[row] + (least + longest / (1 + scattered(row))) as u32));
    let columns = Vec::from_iter((0..starts[rows] as usize).map(|entry| scattered(entry) as u32));
    let values = Vec::from_iter((0..columns.len()).map(|entry| scramble(entry) as f32));
    let matrix = CsrMatrix::new(&contest.device, [rows; 2], &starts, &columns, &values)?;

    let across = width.unwrap_or(1);
    let (dense, host_dense) = contest.random_floats(rows * across, 0)?;
    let multiply =
        |(): &mut ()| Ok(width.map_or_else(|| matrix.matvec(&dense), |width| matrix.matmul(&dense, [rows, width]))?);
    let (seconds, found) = contest.time(&mut (), |()| Ok(()), multiply)?;
    let found = found.to_vec()?;
    let is_right = |row: usize| {
        let factor = |entry: usize| f64::from(host_dense[columns[entry] as usize * across + row % across]);
        let terms =
            (starts[row] as usize..starts[row + 1] as usize).map(|entry| f64::from(values[entry]) * factor(entry));
        is_close(found[row * across + row % across], terms.sum())
    };
    verify(name, (0..rows).all(is_right))?;

    let (operation, sizes) =
        (if width.is_some() { "csrmm" } else { "csrmv" }, Vec::from_iter(sizes.into_iter().chain(width)));
    let work = Work::Bytes(8 * (columns.len() + rows * across));
    contest.report_beside_torch(Case { name, peer: (operation, &sizes), work }, seconds)
}
