//! Products and transposes of square matrices.

use oxcl::algo::{self, Float};
use oxcl::prelude::*;

use super::clblast::ClBlast;
use super::{Case, Contest, Work, is_close, timed, verify};
use crate::bench::Result;

pub(super) fn run(contest: &mut Contest<'_>) -> Result<()> {
    products(contest)?;
    streams(contest)
}

fn products(contest: &mut Contest<'_>) -> Result<()> {
    let names @ [single, beside_clblast, double] = ["matmul f32", "matmul f32 beside CLBlast", "matmul f64"];
    if !names.iter().any(|name| contest.bench.wants(name)) {
        return Ok(());
    }
    let n = contest.bench.size(4096, 512);
    let ((a, _), (b, _)) = (contest.random_floats(n * n, 0)?, contest.random_floats(n * n, 1)?);
    product(contest, single, "sgemm", [&a, &b], f32::mul_add)?;
    if contest.bench.wants(beside_clblast) {
        match ClBlast::load() {
            Ok(library) => clblast(contest, beside_clblast, &library, [&a, &b])?,
            Err(reason) => eprintln!("note: not timing CLBlast: {reason}"),
        }
    }
    if contest.device.info().f64 {
        let widen = |matrix: &Buffer<f32>| algo::iter(matrix).map(device_fn!(|v| f64::from(v))).collect();
        product(contest, double, "dgemm", [&widen(&a)?, &widen(&b)?], f64::mul_add)?;
    }
    Ok(())
}

fn product<T: Float + Default>(
    contest: &mut Contest<'_>,
    name: &str,
    operation: &str,
    [a, b]: [&Buffer<T>; 2],
    mul_add: impl Fn(T, T, T) -> T,
) -> Result<()> {
    if !contest.bench.wants(name) {
        return Ok(());
    }
    let n = a.len().isqrt();
    let (seconds, c) = contest.time(&mut (), |()| Ok(()), |()| Ok(algo::matmul(a, [n, n], b, [n, n])?))?;
    let (a, b, c) = (a.to_vec()?, b.to_vec()?, c.to_vec()?);
    let row = |row: usize| {
        let mut sums = vec![T::default(); n];
        for (&left, rights) in a[row * n..][..n].iter().zip(b.chunks(n)) {
            sums.iter_mut().zip(rights).for_each(|(sum, &right)| *sum = mul_add(left, right, *sum));
        }
        sums
    };
    // All the rows would take the host minutes.
    verify(name, (0..n).step_by(n / 16 + 1).chain([n - 1]).all(|at| c[at * n..][..n] == row(at)))?;
    let case = Case { name, peer: (operation, n), work: Work::Flops(2 * n.pow(3)) };
    contest.report(case, seconds, || timed(|| (0..n).map(row).collect::<Vec<_>>()).0)
}

fn clblast(contest: &mut Contest<'_>, name: &str, library: &ClBlast, [a, b]: [&Buffer<f32>; 2]) -> Result<()> {
    let n = a.len().isqrt();
    let (ours, c) = contest.time(&mut (), |()| Ok(()), |()| Ok(algo::matmul(a, [n, n], b, [n, n])?))?;
    let mut theirs = contest.device.zeros(n * n)?;
    let (peer, ()) = contest.time(&mut library.product([a, b], &mut theirs, n)?, |_| Ok(()), |multiply| multiply())?;
    verify(name, std::iter::zip(c.to_vec()?, theirs.to_vec()?).all(|(ours, theirs)| is_close(ours, theirs.into())))?;
    contest.bench.report(name, ours, peer, &format!("{}; peer: CLBlast", Work::Flops(2 * n.pow(3)).rate(ours)));
    Ok(())
}

fn streams(contest: &mut Contest<'_>) -> Result<()> {
    let names @ [matvec, transpose] = ["matvec", "transpose"];
    if !names.iter().any(|name| contest.bench.wants(name)) {
        return Ok(());
    }
    let n = contest.bench.size(16384, 2048);
    let ((a, host_a), (x, host_x)) = (contest.random_floats(n * n, 0)?, contest.random_floats(n, 1)?);
    let dot = |row: &[f32]| row.iter().zip(&host_x).map(|(&a, &x)| f64::from(a) * f64::from(x)).sum();
    contest.race(
        Case { name: matvec, peer: ("sgemv", n), work: Work::Bytes(4 * n * n) },
        || algo::matvec(&a, [n, n], &x),
        || host_a.chunks(n).map(dot).collect::<Vec<f64>>(),
        |found, exact| Ok(std::iter::zip(found.to_vec()?, exact).all(|(found, exact)| is_close(found, exact))),
    )?;

    // By tiles of columns, which the host's caches can hold.
    let by_tiles = || {
        let mut out = vec![0.0; n * n];
        for first in (0..n).step_by(16) {
            for (row, elements) in host_a.chunks(n).enumerate() {
                (first..first + 16).for_each(|column| out[column * n + row] = elements[column]);
            }
        }
        out
    };
    contest.race(
        Case { name: transpose, peer: ("transpose", n), work: Work::Bytes(8 * n * n) },
        || algo::transpose(&a, [n, n]),
        by_tiles,
        |found, expected| Ok(found.to_vec()? == expected),
    )
}
