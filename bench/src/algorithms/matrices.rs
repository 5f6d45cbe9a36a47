//! Products and transposes of square matrices.

use half::{bf16, f16};
use oxcl::algo::{self, Call, DeviceFn, Factor, Matrix};
use oxcl::prelude::*;

use super::clblast::ClBlast;
use super::{Case, Contest, Work, is_close, timed, verify};
use crate::bench::Result;

pub(super) fn run(contest: &mut Contest<'_>) -> Result<()> {
    products(contest)?;
    streams(contest)
}

fn products(contest: &mut Contest<'_>) -> Result<()> {
    let (round, awkward) = contest.bench.size((4096, 4001), (512, 301));
    let double = |sum: f64, a: f64, b: f64| a.mul_add(b, sum);
    // Of the terms of 16-bit floats, which are all positive, the error is stated as a part of the sum.
    let is_near =
        |found: f32, exact: f64| (f64::from(found) / exact - 1.0).abs() <= round as f64 * f64::from(f32::EPSILON);
    for (n, suffix) in [(round, ""), (awkward, ", awkward")] {
        let name = |ty: &str| format!("matmul {ty}{suffix}");
        let single = |sum: f32, a: f32, b: f32| a.mul_add(b, sum);
        product(contest, (&name("f32"), "sgemm", n), device_fn!(|v| v), single, |found, exact| found == exact)?;
        if contest.device.info().f64 {
            product(contest, (&name("f64"), "dgemm", n), device_fn!(|v| f64::from(v) / 3.0), double, |a, b| a == b)?;
        }
        let half = |sum, a: f16, b: f16| double(sum, a.into(), b.into());
        product(contest, (&name("f16"), "hgemm", n), device_fn!(|v| f16::from_f32(v)), half, is_near)?;
        let brain = |sum, a: bf16, b: bf16| double(sum, a.into(), b.into());
        product(contest, (&name("bf16"), "bgemm", n), device_fn!(|v| bf16::from_f32(v)), brain, is_near)?;
    }

    let name = "matmul f32 beside CLBlast";
    match contest.bench.wants(name).then(ClBlast::load) {
        Some(Ok(library)) => {
            let ((a, _), (b, _)) = (contest.random_floats(round * round, 0)?, contest.random_floats(round * round, 1)?);
            clblast(contest, name, &library, [&a, &b])?;
        }
        Some(Err(reason)) => eprintln!("note: not timing CLBlast: {reason}"),
        None => {}
    }
    Ok(())
}

fn product<T: Factor, Sum: Copy + Default>(
    contest: &mut Contest<'_>,
    (name, operation, n): (&str, &str, usize),
    convert: DeviceFn<(f32,), T, impl Call<(f32,), T>>,
    add_product: impl Fn(Sum, T, T) -> Sum,
    agrees: impl Fn(T::ProductSum, Sum) -> bool,
) -> Result<()> {
    if !contest.bench.wants(name) {
        return Ok(());
    }
    let matrix = |seed| -> Result<_> { Ok(algo::iter(&contest.random_floats(n * n, seed)?.0).map(convert).collect()?) };
    let (a, b) = (matrix(0)?, matrix(1)?);
    let multiply = |(): &mut ()| Ok(Matrix::new(&a, [n, n]).matmul(Matrix::new(&b, [n, n]))?);
    let (seconds, c) = contest.time(&mut (), |()| Ok(()), multiply)?;
    let (a, b, c) = (a.to_vec()?, b.to_vec()?, c.to_vec()?);
    let row = |row: usize| {
        let mut sums = vec![Sum::default(); n];
        for (&left, rights) in a[row * n..][..n].iter().zip(b.chunks(n)) {
            sums.iter_mut().zip(rights).for_each(|(sum, &right)| *sum = add_product(*sum, left, right));
        }
        sums
    };
    // All the rows would take the host minutes.
    let is_right = |at: usize| std::iter::zip(&c[at * n..][..n], row(at)).all(|(&found, exact)| agrees(found, exact));
    verify(name, (0..n).step_by(n / 4 + 9).chain([n - 1]).all(is_right))?;
    let case = Case { name, peer: (operation, &[n]), work: Work::Flops(2 * n.pow(3)) };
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
        Case { name: matvec, peer: ("sgemv", &[n]), work: Work::Bytes(4 * n * n) },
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
        Case { name: transpose, peer: ("transpose", &[n]), work: Work::Bytes(8 * n * n) },
        || algo::transpose(&a, [n, n]),
        by_tiles,
        |found, expected| Ok(found.to_vec()? == expected),
    )
}
