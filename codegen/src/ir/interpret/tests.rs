use super::*;
use crate::ir::*;

const SHIFTED_SUMS: &str = "
    kernel shifted_sums rank 1 group 4 1 1
    memory x: u32 read 0
    memory out: u32 write 1
    memory block: u32 local 4
    input x_len: u64 len 0
    var sum: u32
    let i = global_id(0)
    sum = 0
    for 'a k in 0..=i {
        check k < x_len bounds(x_len, k)
        if x[k] == 7 { continue 'a }
        sum = sum + x[k]
    }
    block[local_id(0)] = sum
    barrier
    out[i] = block[3 - local_id(0)] + reduce_add(1u32)";

fn run(kernel: &Kernel, inputs: &[i128], outputs: usize) -> Result<Vec<u64>, Failure> {
    let arguments = [inputs.to_vec(), vec![0; outputs]].map(|elements| Argument::ints(Scalar::U32, elements));
    let mut launch = Launch::new([4, 1, 1], arguments.into());
    launch.run(kernel)?;
    Ok(launch.arguments[1].read(Scalar::U32).iter().map(|element| element.bits).collect())
}

#[test]
fn results_panics_and_undefined_behaviour_are_told_apart() {
    let kernel = parse(SHIFTED_SUMS);
    assert_eq!(run(&kernel, &[1, 7, 2, 3], 4), Ok(vec![10, 7, 5, 5]));
    let panic = Failure::Panic { site: Site::new(0), work_item: [3, 0, 0], words: vec![3, 3] };
    assert_eq!(run(&kernel, &[1, 7, 2], 4), Err(panic));
    assert!(matches!(run(&kernel, &[1, 7, 2, 3], 3), Err(Failure::Undefined(_))));
}

#[test]
fn printed_text_parses_to_the_same_kernel() {
    let text = parse(SHIFTED_SUMS).to_string();
    assert_eq!(parse(&text).to_string(), text);
    assert_eq!(run(&parse(&text), &[1, 7, 2, 3], 4), Ok(vec![10, 7, 5, 5]));
}

/// The conflict among four work-items in two groups, as whether it is harmless.
fn conflict(body: &str) -> Option<bool> {
    let kernel = parse(&format!(
        "kernel racing rank 1 group 2 1 1
        memory y: u32 write 0
        memory block: u32 local 2
        let i = global_id(0)
        {body}"
    ));
    let (result, conflict) = Launch::new([4, 1, 1], vec![Argument::ints(Scalar::U32, [5; 8])]).trace(&kernel);
    assert_eq!(result, Ok(()));
    conflict.map(|conflict| conflict.harmless)
}

#[test]
fn a_trace_finds_the_conflicts_that_no_barrier_orders() {
    assert_eq!(conflict("y[i] = y[i] + y[7]"), None);
    assert_eq!(conflict("y[0] = y[0] + 1"), Some(false));
    assert_eq!(conflict("y[i] = y[i + 1]"), Some(false));
    assert_eq!(conflict("y[0] = y[7]"), Some(true));
    assert_eq!(conflict("if y[0] != 1 { y[0] = 1 }"), Some(true));
    assert_eq!(conflict("let v = y[i ^ 1]\n barrier\n y[i] = v"), None);
    assert_eq!(conflict("let v = y[i ^ 2]\n barrier\n y[i] = v"), Some(false));
    assert_eq!(conflict("let v = y[i ^ 1] + reduce_add(1u32)\n y[i] = v"), Some(false));
    assert_eq!(conflict("block[local_id(0)] = y[i]\n barrier\n y[i] = block[1 - local_id(0)]"), None);
    assert_eq!(conflict("block[local_id(0)] = y[i]\n y[i] = block[1 - local_id(0)]"), Some(false));
}

#[test]
fn the_fast_loop_agrees_with_folding() {
    use BinaryOp::*;
    use Scalar::*;
    let scalars = [I8, I16, I32, I64, U8, U16, U32, U64, F32, F64];
    let mut rng = fastrand::Rng::with_seed(1);
    for _ in 0..20_000 {
        let (scalar, other) = (rng.choice(scalars).unwrap(), rng.choice(scalars).unwrap());
        let [a, b] = [(); 2].map(|()| {
            let edges = [0, 1, -1, 3, scalar.min_value(), scalar.max_value(), rng.i128(..), rng.i128(..)];
            Operand::from(Const::int(scalar, rng.choice(edges).unwrap()))
        });
        let tests = [CompareOp::Eq, CompareOp::Ne, CompareOp::Lt, CompareOp::Le, CompareOp::Gt, CompareOp::Ge];
        let operators = &[Add, Sub, Mul, Div, Rem, And, Or, Xor, Shl, Shr][..if scalar.is_float() { 5 } else { 10 }];
        let (expr, result) = match rng.u8(..7) {
            0 => (Expr::Compare(rng.choice(tests).unwrap(), a, b), Bool),
            1 => (Expr::Cast(a), other),
            2 => (Expr::Call(rng.choice([Intrinsic::Min, Intrinsic::Max]).unwrap(), vec![a, b]), scalar),
            3 if scalar.is_integer() => (Expr::Fits(rng.choice([Add, Sub, Mul]).unwrap(), a, b), Bool),
            _ => (Expr::Binary(*rng.choice(operators).unwrap(), a, b), scalar),
        };
        let mut kernel = Kernel::default();
        let value = kernel.temporary(result);
        let site = SiteInfo { at: Location::default(), kind: SiteKind::Stdout, message: Message::new(|_| "".into()) };
        let print = Stmt::Print(kernel.sites.add(site), vec![value.into()]);
        kernel.body =
            [Stmt::Let(value, expr.clone()), print].map(|kind| kernel.statement(kind, Location::default())).into();
        let (ended, launch) = Launch::new([1; 3], Vec::new()).outcome(&kernel);
        let found = ended.ok().map(|()| launch.printed[0].1[0]);
        assert_eq!(found, fold::evaluate(&expr, result).map(|expected| expected.bits), "{expr:?}");
    }
}
