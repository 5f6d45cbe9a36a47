//! What the prover reports: variants, reasons, skipped uploads and access ranges.

use super::super::analysis::{Launches, analyse};
use super::super::{Elements, Footprint, Reason, Survey, conflict, without_needless_checks};
use super::*;

const HEAD: &str = "memory a: u32 read 0 memory out: u32 write 1 input n: u64 field 2 0 input a_len: u64 len 0";

fn kernel(rank: u8, body: &str) -> Kernel {
    let y = if rank == 2 { "let y = global_id(1)" } else { "" };
    lowered(&format!("kernel k rank {rank} {HEAD} let x = global_id(0) {y} {body}"), false)
}

fn reasons(variant: &Variant) -> Vec<Reason> {
    variant.remaining.iter().map(|remaining| remaining.reason).collect()
}

#[test]
fn some_checks_need_no_precondition() {
    let body = "memory table: u32 private 8 table[x & 7] = 0 for k in 0..a_len { table[k % 8] = a[k] }
        for k in 0..(a_len / 2) { table[0] = a[k * 2 + 1] } if n < a_len { table[1] = a[n] } out[x] = table[0]";
    assert_eq!(checks(&without_needless_checks(&kernel(1, body))), 1);
    assert_eq!(reasons(Prover::new(kernel(1, body), NARROW).checked()), [Reason::DependsOnLaunch]);
}

#[test]
fn a_check_that_may_fail_costs_no_other() {
    let prover = Prover::new(kernel(1, "if a[x] == 7 { out[x + n] = 1 } out[x] = a[x] / (n as u32)"), NARROW);
    let [tight, ample, larger] = [[10, 10, 5], [10, 15, 5], [99, 99, 7]].map(|numbers| sized([10, 1, 1], &numbers));
    assert_eq!(reasons(prover.select(&inputs(&tight))), [Reason::MayFail]);
    assert_eq!(reasons(prover.select(&inputs(&ample))), []);
    assert!(std::ptr::eq(prover.select(&inputs(&ample)), prover.select(&inputs(&larger))));
}

#[test]
fn buffers_past_four_billion_elements_keep_64_bits_and_no_checks() {
    let variant = select(&kernel(1, "out[x * 2] = a[x]"), &sized([1 << 32, 1, 1], &[1 << 32, 1 << 33, 0]));
    assert_eq!(checks(&variant.kernel), 0);
    assert_ne!(wide_statements(&variant.kernel), 0);
}

#[test]
fn an_index_from_memory_is_compared_in_32_bits() {
    for index in ["a[x] as u64", "a[x] as i32 as u64"] {
        let variant = select(&kernel(1, &format!("out[{index}] = 1")), &sized([10, 1, 1], &[10, 10, 0]));
        assert_eq!(reasons(&variant), [Reason::ReadFromMemory]);
        let wide = |operand| variant.kernel.type_of(operand).scalar.bits() == 64;
        assert_eq!(
            count(&variant.kernel, |statement| matches!(statement, Stmt::Let(_, Expr::Compare(_, a, _)) if wide(*a))),
            0
        );
    }
}

#[test]
fn sparse_rows_are_checked_once_and_panic_in_the_same_turn() {
    let kernel = kernel(1, "for k in (a[x] as u64)..(a[x + 1] as u64) { out[k] = 9 }");
    for rows in [[0, 2, 5], [0, 2, 6], [4, 1, 3]] {
        let arguments = vec![
            Argument::ints(Scalar::U32, rows),
            Argument::ints(Scalar::U32, [0; 5]),
            Argument::ints(Scalar::U64, [0]),
        ];
        let launch = Launch::new([2, 1, 1], arguments);
        let variant = select(&kernel, &launch);
        assert_eq!(reasons(&variant), [Reason::Hoisted]);
        assert_eq!(count(&variant.kernel, |statement| matches!(statement, Stmt::For(_))), 2);
        assert_eq!(run(&variant.kernel, &launch), run(&kernel, &launch));
    }
}

#[test]
fn loops_become_plain() {
    let variant = select(
        &kernel(1, "for k in 0..=n { out[k] = 1 } for k in x..n step 3 { out[k] = 2 }"),
        &sized([4, 1, 1], &[0, 9, 8]),
    );
    let plain = |walk| matches!(walk, Walk::Up | Walk::Step { fits: true, .. });
    assert_eq!(count(&variant.kernel, |statement| matches!(statement, Stmt::For(counted) if plain(counted.walk))), 2);
}

#[test]
fn uploads_are_skipped_only_when_everything_is_overwritten() {
    for (body, len, skipped) in [
        ("out[y * n + x] = 1", 12, true),
        ("out[y * n + x] = 1", 13, false),
        ("out[x * 3 + y] = 1", 12, true),
        ("out[11 - (y * n + x)] = 1", 12, true),
        ("let i = y * n + x * 2 out[i] = 1 out[i + 1] = 1", 24, true),
        ("let i = y * n + x * 2 out[i + 1] = 1", 24, false),
        ("for k in 0..5 { out[y * n + x * 5 + k] = 1 }", 60, true),
        ("for 'l k in 0..5 { if a[0] == 1 { break 'l } out[y * n + x * 5 + k] = 1 }", 60, false),
        ("let i = y * n + x out[i] = 0 for k in 0..n { out[i] = out[i] + 1 }", 12, true),
        ("let i = y * n + x out[i] = out[i] + 1", 12, false),
        ("let i = y * n + x if a[0] == 1 { out[i] = 1 return } out[i] = 2", 12, true),
        ("let i = y * n + x if a[0] == 1 { return } out[i] = 2", 12, false),
        ("if x < n { out[y * n + x] = 1 }", 12, true),
        ("out[y * n + x] = a[a[0] as u64]", 12, true),
        ("out[y * n + x] = a[x]", 12, false),
        ("if x < 3 { out[y * 3 + x] = 1 }", 9, true),
        ("if x < 3 { out[y * n + x] = 1 }", 11, false),
        ("if (x >= (n - 1)) | (y > 1) { return } out[y * 3 + x] = 1", 6, true),
        ("if (x >= (n - 1)) | (y > 1) | (a[0] == 1) { return } out[y * 3 + x] = 1", 6, false),
    ] {
        let variant = select(&kernel(2, body), &sized([4, 3, 1], &[1, len, 4]));
        assert_eq!(variant.overwritten == [1], skipped, "{body} with {len} elements");
    }
}

fn halves(body: &str) -> Vec<Footprint> {
    let (kernel, launch) = (kernel(2, body), sized([10, 100, 1], &[1000, 1000, 10]));
    let survey = Survey { kernel: &kernel, inputs: &inputs(&launch), most_strips: 16 };
    [0..50, 50..100].map(|rows| survey.footprint(&[0..10, rows, 0..1])).into()
}

#[test]
fn a_stencil_reads_a_halo() {
    let parts = halves("out[y * n + x] = a[saturating_sub(y, 1) * n + x] + a[min(y + 1, 99) * n + x]");
    assert_eq!([parts[0].touched(0), parts[1].touched(0)], [(0..510).into(), (490..1000).into()]);
    assert_eq!([parts[0].written(1), parts[1].written(1)], [(0..500).into(), (500..1000).into()]);
    assert_eq!(conflict(&parts), None);
}

#[test]
fn a_halo_may_wrap_around() {
    for above in ["y + 99 % 100", "select(y == 0, 99, y - 1)"] {
        let parts = halves(&format!("out[y * n + x] = a[({above}) * n + x]"));
        assert_eq!(parts[0].touched(0), Elements::from_iter([0..490, 990..1000]), "{above}");
    }
}

#[test]
fn planes_and_strides_leave_gaps() {
    for body in [
        "for plane in 0..n { out[plane * 100 + y] = 1 }",
        "for i in y..1000 step 100 { out[i] = 1 }",
        "var i: u64 i = y loop 'l { if i >= 1000 { break 'l } out[i] = 1 i = i + 100 }",
    ] {
        let parts = halves(body);
        assert_eq!(parts[1].written(1), (0..10).map(|plane| plane * 100 + 50..plane * 100 + 100).collect(), "{body}");
        assert_eq!(conflict(&parts), None);
    }
}

#[test]
fn conflicts_have_reasons() {
    let kind =
        |body| conflict(&halves(body)).map(|conflict| (conflict.argument, conflict.both_write, conflict.indirect));
    assert_eq!(kind("out[x] = 1"), Some((1, true, false)));
    assert_eq!(kind("out[a[x] as u64] = 1"), Some((1, true, true)));
    assert_eq!(kind("if y > 0 { out[y * n + x] = out[y - 1 * n + x] }"), Some((1, false, false)));
}

#[test]
fn the_work_grows_in_step_with_the_kernel() {
    let steps = |copies: usize| {
        let step =
            |k| format!("if a[x + {k}] > 1 {{ out[x * {k}] = 1 }} for j in 0..n {{ out[j] = a[x * n + j + {k}] }} ");
        let kernel = kernel(1, &(0..copies).map(step).collect::<String>());
        let launch = sized([10, 1, 1], &[1 << 20, 1 << 20, 4]);
        let (findings, solver) = analyse(&kernel, Launches::Like(&inputs(&launch)), true);
        assert_eq!(findings.remaining, []);
        solver.steps
    };
    assert!(steps(400) < 5 * steps(100));
}

#[test]
fn a_periodic_boundary_needs_no_division_in_launches_that_bound_it() {
    let divisions =
        |kernel: &Kernel| count(kernel, |stmt| matches!(stmt, Stmt::Let(_, Expr::Binary(BinaryOp::Rem, ..))));
    for remainder in [
        "(x + 1) % n",
        "((x + n) - 1) % n",
        "((x + n) + 1) % n",
        "(((x as u32) + 1) % (n as u32))",
        "(((x as i32) - 1) % (n as i32))",
        "(((x as i64) - 1) % (n as i64))",
    ] {
        let kernel = kernel(1, &format!("out[x] = ({remainder}) as u32"));
        let prover = Prover::new(kernel.clone(), NARROW);
        for (width, n) in [(9, 9), (2, 2), (1, 1), (9, 8), (9, 5), (9, 4), (9, 3), (9, 2), (9, 1), (9, 0), (2, 9)] {
            let out = Argument::ints(Scalar::U32, [77; 9]);
            let launch = Launch::new([width, 1, 1], vec![out.clone(), out, Argument::ints(Scalar::U64, [n])]);
            let variant = &prover.select(&inputs(&launch)).kernel;
            assert_eq!(run(variant, &launch), run(&kernel, &launch), "{remainder} with {width} and {n}\n{variant}");
            assert!(n != 9 || divisions(variant) == 0, "{variant}");
        }
    }
}
