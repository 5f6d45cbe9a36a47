//! Reductions, scans, filters, histograms and sorts.

use oxcl::algo;
use oxcl::prelude::*;

use super::{Case, Contest, Work, is_close, scramble, timed, verify};
use crate::bench::Result;

pub(super) fn run(contest: &mut Contest<'_>) -> Result<()> {
    streams(contest)?;
    let (round, awkward) = contest.bench.size((1 << 26, 50_000_017), (1 << 20, 1_000_003));
    sort(contest, "sort, 32-bit values", round, device_fn!(|i| i as u32), |value| value as usize)?;
    let position = device_fn!(|i: usize| i as u64);
    sort(contest, "sort, 64-bit values", round, position, |value| value as usize)?;
    sort(contest, "sort, 64-bit values, awkward", awkward, position, |value| value as usize)
}

fn streams(contest: &mut Contest<'_>) -> Result<()> {
    let names = ["sum", "dot", "dot as a pipeline", "argmax", "argmax, awkward", "scan", "filter", "histogram"];
    if !names.iter().any(|name| contest.bench.wants(name)) {
        return Ok(());
    }
    let [sum, dot, pipeline, argmax, awkward_argmax, scan, filter, histogram] = names;
    let n = contest.bench.size(1 << 28, 1 << 22);
    let ((x, host_x), (y, host_y)) = (contest.random_floats(n, 0)?, contest.random_floats(n, 1)?);
    let sizes = &[n];
    let case = |name, operation, bytes_each| Case { name, peer: (operation, sizes), work: Work::Bytes(bytes_each * n) };
    let close = |found, exact| Ok(is_close(found, exact));
    let exact_x = || host_x.iter().map(|&v| f64::from(v));

    contest.race(case(sum, "sum", 4), || algo::sum(&x), || exact_x().sum(), close)?;

    let exact_dot = || exact_x().zip(&host_y).map(|(a, &b)| a * f64::from(b)).sum();
    contest.race(case(dot, "dot", 8), || algo::dot(&x, &y), exact_dot, close)?;
    let products = algo::iter(&x).zip(&y).map(device_fn!(|(a, b)| a * b));
    contest.race(case(pipeline, "dot", 8), || products.sum(), exact_dot, close)?;

    for (name, n) in [(argmax, n), (awkward_argmax, n / 4 * 3 - 1)] {
        let first_greatest =
            || host_x[..n].iter().copied().enumerate().reduce(|best, next| if next.1 > best.1 { next } else { best });
        let case = Case { name, peer: ("argmax", &[n]), work: Work::Bytes(4 * n) };
        contest.race(case, || algo::argmax(&x.slice(..n)), first_greatest, |found, expected| Ok(found == expected))?;
    }

    let running = || {
        let mut total = 0.0;
        exact_x()
            .map(|v| {
                total += v;
                total
            })
            .collect::<Vec<_>>()
    };
    let all_close = |found: Buffer<f32>, exact| Ok(std::iter::zip(found.to_vec()?, exact).all(|(a, b)| is_close(a, b)));
    contest.race(case(scan, "cumsum", 8), || algo::inclusive_scan(&x), running, all_close)?;

    contest.race(
        case(filter, "masked_select", 6),
        || algo::filter(&x, device_fn!(|v| v < 0.5)),
        || host_x.iter().copied().filter(|&v| v < 0.5).collect::<Vec<_>>(),
        |found, expected| Ok(found.to_vec()? == expected),
    )?;

    let count = || {
        let mut counts = [0; 256];
        host_x.iter().for_each(|v| counts[(v * 256.0) as usize] += 1);
        counts
    };
    contest.race(
        case(histogram, "histc", 4),
        || algo::histogram_between(&x, 0.0..=1.0, 256),
        count,
        |found, expected| Ok(found.to_vec()? == expected),
    )
}

/// Each value is its key's first position. PyTorch's are always 64-bit.
fn sort<V: DeviceType + Copy>(
    contest: &mut Contest<'_>,
    name: &str,
    n: usize,
    value: algo::DeviceFn<(usize,), V, impl algo::Call<(usize,), V>>,
    position: fn(V) -> usize,
) -> Result<()> {
    if !contest.bench.wants(name) {
        return Ok(());
    }
    let device = contest.device.clone();
    let key = |i| scramble(i) as i32;
    let positions = algo::indices(&device, n);
    let (keys, values) =
        (positions.map(device_fn!(|i| scramble(i) as i32)).collect()?, positions.map(value).collect()?);
    let mut pairs = (keys.try_clone()?, values.try_clone()?);
    let (seconds, ()) = contest.time(
        &mut pairs,
        |pairs| Ok(pairs.0.copy_from(&keys).and(pairs.1.copy_from(&values))?),
        |(keys, values)| Ok(algo::sort_pairs(keys, values)?),
    )?;

    // As many distinct pairs of the input as it has are all of them.
    let sorted: Vec<_> = pairs.0.to_vec()?.into_iter().zip(pairs.1.to_vec()?.into_iter().map(position)).collect();
    verify(name, sorted.is_sorted_by(|a, b| a < b) && sorted.iter().all(|&(found, i)| i < n && found == key(i)))?;
    contest.report(Case { name, peer: ("sort", &[n]), work: Work::Keys(n) }, seconds, || {
        let mut pairs: Vec<_> = (0..n).map(|i| (key(i), i as u32)).collect();
        timed(|| pairs.sort_by_key(|pair| pair.0)).0
    })
}
