//! That each transformation happens, on the smallest kernel that needs it.

use super::*;
use crate::ir::interpret::Argument;
use crate::schedule::steps::tile::obstacle::obstacle;

const HEAD: &str = "memory a: u32 read 0  memory b: u32 read 1  memory out: u32 write 2  memory bytes: u8 write 3
    input n: u32 field 4 0  input b_len: u64 len 1  var sum: u32  let x = global_id(0) as u32";

fn kernel(rank: u8, body: &str) -> Kernel {
    let y = if rank > 1 { "let y = global_id(1) as u32" } else { "" };
    let mut kernel = parse(&format!("kernel test rank {rank} {HEAD} {y}\n{body}"));
    simplify(&mut kernel);
    kernel
}

/// Checks a launch on a grid of `n` or `n` × `n`, and returns the variant.
fn variant(rank: u8, body: &str, schedule: Schedule, n: u64) -> Kernel {
    let array = |scalar| Argument::ints(scalar, (0..1024).map(|element| element * 37 % 251));
    let mut arguments = [Scalar::U32, Scalar::U32, Scalar::U32, Scalar::U8].map(array).to_vec();
    arguments.push(Argument::ints(Scalar::U32, [n.into()]));
    let launch = Launch::new([n, if rank > 1 { n } else { 1 }, 1], arguments);
    check(&kernel(rank, body), schedule, &launch, 1).0
}

/// How many loads of this many lanes a kernel has, those for edges and leftover iterations included.
fn loads(kernel: &Kernel, lanes: u8) -> usize {
    count(
        &kernel.body,
        |stmt| matches!(stmt, Stmt::Let(value, Expr::Load(_)) if kernel.values[*value].ty.lanes == lanes),
    )
}

const PRODUCT: &str =
    "sum = 0  for k in 0..n { sum = sum + (a[(y * n) + k] * b[(k * n) + x]) }  out[(y * n) + x] = sum";

#[test]
fn jammed_loops_share_their_loads() {
    let tiled = variant(2, PRODUCT, tiles(4, 1, 4), 9);
    assert_eq!((count(&tiled.body, Stmt::is_loop), loads(&tiled, 1), loads(&tiled, 4)), (2, 4 + 4 + 2, 0));
}

#[test]
fn rows_are_loaded_as_vectors_when_their_length_allows() {
    let tiled = variant(2, PRODUCT, tiles(4, 1, 4).unrolled(4), 8);
    assert_eq!(loads(&tiled, 4), 4 + 4 + 1);
}

#[test]
fn a_clamped_stencil_loads_each_row_once() {
    let body = "sum = 0
        for dy in -2i32..=2i32 { sum = sum + a[((max(min((y as i32) + dy, 16), 0) as u32) * n) + x] }
        out[(y * n) + x] = sum";
    assert_eq!(loads(&variant(2, body, tiles(1, 1, 4), 17), 1), (4 + 4) + 2 * 5);
}

#[test]
fn tiles_away_from_an_edge_load_vectors_past_clamps_guards_and_wrap_arounds() {
    for body in [
        "out[x] = a[saturating_sub(x, 1)] + a[x] + a[min(x + 1, n - 1)]",
        "out[x] = a[((x + n) - 1) % n] + a[x] + a[(x + 1) % n]",
        "if x == 0 { return }  sum = a[x - 1] + a[x]  if (x + 1) < n { sum = sum + a[x + 1] }  out[x] = sum",
    ] {
        let tiled = variant(1, body, tiles(4, 1, 1), 32);
        assert_eq!((loads(&tiled, 4), loads(&tiled, 1)), (1, 2 + 2 * 3), "{tiled}");
    }
}

#[test]
fn copies_that_agree_on_a_branch_stay_in_step() {
    let body = "if b[y] < 200 { out[(y * n) + x] = a[(y * n) + x] + a[((y + 1) * n) + x] }";
    assert_eq!(loads(&variant(2, body, tiles(1, 1, 4), 9), 1), (5 + 4 * 2) + 3);
}

#[test]
fn sixteen_bytes_are_one_access() {
    let tiled = variant(1, "bytes[x] = 255 - bytes[x]", tiles(16, 1, 1), 37);
    assert_eq!((loads(&tiled, 4), count(&tiled.body, |stmt| matches!(stmt, Stmt::Store(..)))), (1, 2));
}

#[test]
fn neighbours_share_a_quotient_when_the_divisor_allows() {
    let body = "let i = x + (2 * n)  out[x] = a[i / n] + b[i % n]";
    assert_eq!(loads(&variant(1, body, tiles(4, 1, 1), 8), 1), 1 + 2);
    assert_eq!(loads(&variant(1, body, tiles(4, 1, 1), 9), 1), 8 + 2);
}

#[test]
fn an_updated_element_stays_in_a_register() {
    for body in
        ["for k in 0..n { out[x * 2] = out[x * 2] + a[k] }", "out[x] = 0  for k in 0..n { if k > x { out[x] = k } }"]
    {
        let variant = variant(1, body, plain(), 5);
        let stores = |block: &Block| count(block, |stmt| matches!(stmt, Stmt::Store(..)));
        assert_eq!(count(&variant.body, |stmt| stmt.is_loop() && stmt.blocks().any(|body| stores(body) > 0)), 0);
    }
}

#[test]
fn a_loop_with_checks_issues_its_loads_together() {
    let body = "sum = 0
        for k in x..n { let at = a[k] as u64  check at < b_len bounds(at)  sum = sum + b[at] }
        out[x] = sum";
    assert_eq!(loads(&variant(1, body, plain().unrolled(4), 11), 1), 2 * (4 + 1));
}

#[test]
fn an_unaligned_argument_is_not_widened() {
    struct FirstUnaligned;
    impl Numbers for FirstUnaligned {
        fn input(&self, _: InputSource) -> u64 {
            1024
        }

        fn offset(&self, argument: usize) -> u64 {
            if argument == 0 { 4 } else { 0 }
        }
    }
    let (kernel, device) = (kernel(1, "out[x] = a[x] + b[x]"), DeviceSpec::GENERIC);
    let assumptions = Assumptions::new(Some(&FirstUnaligned));
    let recipe = Recipe::new(&kernel, &tiles(4, 1, 1), &FirstUnaligned, &device);
    let (tiled, _) = apply(&kernel, &recipe, &assumptions, &device).unwrap();
    assert_eq!((loads(&tiled, 4), loads(&tiled, 1)), (1, 4 + 2));
    assert!(assumptions.into_answers().contains(&(Assumption::Aligned(1, 16), true)));
}

#[test]
fn obstacles_are_named() {
    let reason = |body: &str| obstacle(&kernel(1, body));
    assert_eq!(reason("out[x] = 1"), None);
    assert!(reason("print stdout(x)").unwrap().starts_with("it prints at test.ir:3"));
    let spin = "memory lock: u32 atomic 5  loop 'wait { if atomic load relaxed lock[0]() == 1 { break 'wait } }";
    assert!(reason(spin).unwrap().contains("wait for each other"));
}

#[test]
fn a_loop_that_stops_on_a_condition_runs_ahead_in_step() {
    let body = "var turn: u32  turn = 0  sum = x  let most = n * 3
        loop 'l { if (turn >= most) | ((sum & 31) == 7) { break 'l }  sum = (sum * 5) + 1  turn = turn + 1 }
        out[x] = turn";
    let mut widest = 0;
    walk(&variant(1, body, tiles(2, 1, 1).unrolled(4), 9).body, &mut |statement| {
        if let Stmt::For(ForLoop { body, .. }) = &statement.kind {
            let tests = count(body, |stmt| matches!(stmt, Stmt::Let(_, Expr::Compare(..))));
            widest = widest.max(if count(body, |stmt| matches!(stmt, Stmt::If(..))) == 1 { tests } else { 0 });
        }
    });
    assert_eq!(widest, 2 * (4 + 2));
}

#[test]
fn a_short_loop_is_written_out_for_its_length() {
    let body = "sum = 0  for k in 0..n { sum = sum + a[x + k] }  out[x] = sum";
    let fixed = variant(1, body, plain().with(Specialise), 5);
    assert_eq!((count(&fixed.body, Stmt::is_loop), loads(&fixed, 1)), (0, 5));
}

#[test]
fn a_step_that_does_not_apply_is_left_out_with_its_reason_and_its_group() {
    let (kernel, device) = (kernel(1, "print stdout(x)"), DeviceSpec::H100);
    let (launch, schedule) = (|_| 4096, Schedule { group: [1024, 1], ..tiles(4, 1, 1) });
    let recipe = Recipe::new(&kernel, &schedule, &launch, &device);
    let compiled = compile::compile(&kernel, recipe, Some(&launch), &device, false).0.unwrap();
    assert!(matches!(&compiled.refusals[..], [only] if only.to_string().starts_with("not tiled: it prints at")));
    let threads = compiled.geometry.threads([4096, 1, 1], schedule.group, 256, 0, &device);
    assert_eq!(threads, Ok(Threads { global: [4096, 1, 1], group: [256, 1, 1] }));
}
