use super::*;
use crate::ir::{InputSource, parse};

const HEAD: &str = "kernel k rank 2 memory x: u64 read 0 memory y: u64 write 1 input w: u64 len 0 var p: u64 \
                    let i = global_id(0) let j = global_id(1) ";
/// What every input is.
const WIDTH: u64 = 100;

/// The last store, and what it changes along, among the two axes and then its loops.
fn last_store(body: &str) -> (Summary, Index, Vec<Along>) {
    let summary = Summary::of(&parse(&format!("{HEAD}{body}")));
    let access = summary.accesses.iter().rfind(|access| access.kind.writes()).unwrap().clone();
    let along = [Along::Axis(0), Along::Axis(1)].into_iter().chain(access.loops.into_iter().map(Along::Loop));
    (summary, access.index, along.collect())
}

fn inputs(_: InputSource) -> u64 {
    WIDTH
}

/// The strides as text, with `?` for an uneven one.
fn shown(strides: impl Iterator<Item = Option<i64>>) -> String {
    strides.map(|stride| stride.map_or("?".to_owned(), |stride| stride.to_string())).collect::<Vec<_>>().join(" ")
}

#[test]
fn strides_are_found_however_an_index_is_written() {
    for (body, expected) in [
        ("y[(j * w) + i] = 0", "1 100"),
        ("for k in 0..w { y[(((j * 3) + k) * w) + i] = 0 }", "1 300 100"),
        ("for k in i..w { y[(w - k) << 1] = 0 }", "-2 0 -2"),
        ("y[(((j as u32) * (w as u32)) + (i as u32)) as u64] = 0", "1 100"),
        ("p = i loop 'a { if p >= w { break 'a } y[p] = 0 p = p + (w / 4) }", "1 0 25"),
        ("p = i for a in 0u64..4 { for b in 0..w { y[p] = 0 p = p + 2 } }", "1 0 200 2"),
        ("for k in 0..w { y[x[j] + k] = 0 }", "0 ? 1"),
        ("for k in 0..w { y[y[0] + i] = 0 }", "? ? ?"),
        ("if j > 2 { p = 1 } else { p = 5 } y[p + i] = 0", "1 ?"),
        ("p = 0 for 'a k in 0..w { if x[k] == i { break 'a } p = k } y[p + j] = 0", "? 1"),
        ("p = 0 for k in 0..w { y[p] = 0 if x[k] > i { p = p + 1 } }", "? 0 ?"),
        ("y[(i * i) + (j / 2)] = 0", "? ?"),
    ] {
        let (mut summary, index, along) = last_store(body);
        let strides = along.into_iter().map(|along| {
            let stride = summary.stride(index, along)?;
            summary.evaluate(stride, &inputs)
        });
        assert_eq!(shown(strides), expected, "{body}");
    }
}

#[test]
fn the_usual_stride_looks_through_edges() {
    for (body, expected) in [
        ("y[(min(j + 1, w) * w) + ((i + 1) % w)] = 0", "1 100"),
        ("if i > 0 { p = i - 1 } else { p = 0 } y[p * 2] = 0", "2 0"),
        ("for k in x[i / w]..w { y[k + i] = 0 }", "1 0 1"),
        ("y[x[i]] = 0", "? 0"),
    ] {
        let (summary, index, along) = last_store(body);
        assert_eq!(
            shown(along.into_iter().map(|along| summary.usual_stride(index, along, &inputs))),
            expected,
            "{body}"
        );
    }
}

#[test]
fn the_base_and_the_guards_complete_an_access() {
    let (mut summary, index, along) = last_store(
        "if i >= w { return } if j > 0 { p = 1 } for k in 2..w { check k < j bounds y[((j + 1) * w) + k] = 0 }",
    );
    let base = summary.base(index, &along).unwrap();
    assert_eq!(summary.evaluate(base, &inputs), Some(102));
    let Along::Loop(label) = along[2] else { unreachable!() };
    let trips = summary.trip_count(label).unwrap();
    assert_eq!(summary.evaluate(trips, &inputs), Some(98));

    use Condition::*;
    let guards: Vec<&Condition> = summary.guards(summary.accesses[0].path).map(|guard| guard.1).collect();
    assert!(matches!(guards[..], [Check(_), Running(_), Join { complete: true, .. }, Branch(_, false)]), "{guards:?}");
}
