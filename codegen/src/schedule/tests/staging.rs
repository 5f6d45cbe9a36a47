//! Staging, on seeded random loops whose loads are shared, and on the cases that it must refuse.

use super::*;
use crate::ir::interpret::Argument;
use crate::random::slabs::schedule;
use crate::schedule::steps::Shape;
use crate::stored;

fn check_cases(usual: u64, case: impl Fn(&mut Rng) -> Case) {
    let (cases, mut staged, mut panicked) = (random::seeds(usual), 0, 0);
    for seed in 0..cases {
        let rng = &mut Rng::with_seed(seed);
        let Case { kernel, schedule, launch } = case(rng);
        if let Ok((_, panics)) = check_group(&kernel, schedule, &launch, rng.u8(..10) > 0) {
            staged += 1;
            panicked += u64::from(panics);
        }
    }
    assert!(staged > cases / 2 && panicked > 0, "of {cases}, {staged} were staged and {panicked} of those panicked");
}

#[test]
fn staged_loops_keep_their_results_and_their_panics() {
    check_cases(100, |rng| random::slabs::case(rng, false));
}

#[test]
fn staged_nests_keep_their_results_and_their_panics() {
    check_cases(100, |rng| random::slabs::case(rng, true));
}

#[test]
fn flat_grids_keep_their_results_and_their_panics() {
    check_cases(50, random::slabs::flat_case);
}

const SQUARE: Shape = Shape { lanes: [4, 4, 1], tile: [4, 4, 1], slab: 8, unroll: 8 };

/// A kernel over three slices and a size, and a launch of it on a grid of 32 by 32.
fn on_matrices(body: &str, read_len: i128) -> (Kernel, Launch) {
    let kernel = parse(&format!(
        "kernel k rank 2  memory a: u32 read 0  memory b: u32 read 1  memory c: u32 write 2  input n: u32 field 3 0
        var sum: u32  let x = global_id(0) as u32  let y = global_id(1) as u32  sum = 0\n{body}\nc[(y * 32) + x] = sum"
    ));
    let numbers = |len| Argument::ints(Scalar::U32, 0..len);
    (
        kernel,
        Launch::new(
            [32, 32, 1],
            vec![numbers(1024), numbers(read_len), numbers(1024), Argument::ints(Scalar::U32, [16])],
        ),
    )
}

#[test]
fn a_product_reads_global_memory_in_wide_shares_of_a_slab() {
    let (kernel, launch) = on_matrices("for k in 0u32..n { sum = sum + (a[(y * n) + k] * b[(k * n) + x]) }", 1024);
    let (variant, _) = check_group(&kernel, schedule(SQUARE, false), &launch, true).unwrap();
    let mut widths = Vec::new();
    walk(&variant.body, &mut |statement| match &statement.kind {
        Stmt::For(slabs) if waits(&slabs.body) => walk(&slabs.body, &mut |inner| {
            if let Stmt::Let(value, Expr::Load(place)) = inner.kind {
                widths.extend(variant.is_global(place.memory).then_some(variant.values[value].ty.lanes));
            }
        }),
        _ => {}
    });
    // Two slabs of 16 by 8, over 16 threads.
    assert_eq!(widths, [4; 4], "{variant}");
}

#[test]
fn what_cannot_be_staged_is_refused_with_the_reason() {
    for (body, read_len, reason) in [
        ("for k in 0u32..n { sum = sum + a[((y * 16) + x) + k] }", 1024, "has a load that its threads have in common"),
        ("for j in 0u32..x { for k in 0u32..n { sum = sum + a[k] } }", 1024, "that the whole group runs"),
        ("for k in 0u32..n { sum = sum + a[k + (c[(y * 32) + x] & 1)] + b[k] }", 1024, "what it reads from an output"),
        ("for k in 0u32..n { if x > 40 { sum = sum + b[k] } }", 0, "a slice may be empty"),
    ] {
        let (kernel, launch) = on_matrices(body, read_len);
        let refusal = check_group(&kernel, schedule(SQUARE, false), &launch, true).map(drop).unwrap_err();
        assert!(refusal.contains(reason), "{body}: {refusal}");
    }
}

#[test]
fn guarded_loops_and_other_walks_are_staged() {
    for body in [
        "if x <= y { let row = y * n  for k in 0u32..n { sum = sum + (a[row + k] * b[(k * n) + x]) } }",
        "if x > 20 { return }  if y > 9 { return }  for k in 0u32..n { sum = sum + b[(k * n) + x] }",
        "for k in 0u32..=n { sum = (sum * 3) + a[(y * n) + k] }",
        "for k in 1u32..n rev { sum = (sum * 3) + a[(y * n) + k] }",
        "for k in 1u32..(n * 2) step 3 { sum = (sum * 3) + a[(y * n) + k] }",
    ] {
        let (kernel, launch) = on_matrices(body, 1024);
        check_group(&kernel, schedule(SQUARE, false), &launch, true).unwrap_or_else(|why| panic!("{body}: {why}"));
    }
}

#[test]
fn what_was_compiled_is_read_back_whole_or_not_at_all() {
    let (kernel, launch) = on_matrices("for k in 0u32..n { sum = sum + (a[(y * n) + k] * b[(k * n) + x]) }", 1024);
    let mut keys = Vec::new();
    for local_bytes in [100, 10_000] {
        let device = DeviceSpec { local_bytes, ..DeviceSpec::VEGA_8 };
        let recipe = Recipe::new(&kernel, &schedule(SQUARE, false), &launch, &device);
        let (compiled, answers) = compile::compile(&kernel, recipe, Some(&launch), &device, false);
        let original = (compiled.unwrap(), answers);
        let text = stored::write(&recipe, &original.0, &original.1);
        assert_eq!(format!("{:?}", stored::read(&recipe, &text)), format!("{:?}", Some(original)));
        assert!((0..text.len()).step_by(7).all(|len| stored::read(&recipe, &text[..len]).is_none()));
        let fast = Kernel { fast_math: true, ..kernel.clone() };
        let calls = [(&kernel, false), (&kernel, true), (&fast, false)];
        keys.extend(calls.map(|(kernel, line_marks)| stored::key(kernel, &recipe, &device, line_marks)));
    }
    assert_eq!(std::collections::BTreeSet::from_iter(keys).len(), 6);
}

#[test]
fn a_device_that_is_short_of_local_memory_runs_without_the_step() {
    let (kernel, launch) = on_matrices("for k in 0u32..n { sum = sum + (a[(y * n) + k] * b[(k * n) + x]) }", 1024);
    for (local_bytes, refusals) in [(2304, 0), (2303, 1)] {
        let device = DeviceSpec { local_bytes, ..DeviceSpec::VEGA_8 };
        let recipe = Recipe::new(&kernel, &schedule(SQUARE, false), &launch, &device);
        let compiled = compile::compile(&kernel, recipe, Some(&launch), &device, false).0.unwrap();
        assert_eq!(compiled.refusals.len(), refusals);
        assert!(compiled.refusals.iter().all(|refusal| refusal.to_string().contains("2304 bytes of local memory")));
        assert_eq!(compiled.source.text.contains("barrier"), refusals == 0);
    }
}
