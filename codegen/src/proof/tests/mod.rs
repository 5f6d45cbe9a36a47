//! Kernels are written without their checks, which [`lowered`] adds as the front end would.

mod generator;
mod outcomes;
mod random;
mod suites;

use super::{Options, Prover, Variant};
use crate::ir::interpret::{Argument, Failure, Launch};
use crate::ir::*;

const NARROW: Options = Options { narrow: true };

/// Inserts what `before` gives in front of each statement.
fn instrument(kernel: &mut Kernel, before: &mut impl FnMut(&mut Code, &Stmt)) {
    kernel.rewrite(&mut |out, statement| {
        before(&mut Code { kernel: out.kernel, out: out.block, at: out.at }, &statement.kind);
        out.keep(statement);
    });
}

struct Code<'a> {
    kernel: &'a mut Kernel,
    out: &'a mut Block,
    at: Location,
}

impl Code<'_> {
    fn define(&mut self, scalar: Scalar, expr: Expr) -> Operand {
        let value = self.kernel.temporary(scalar);
        self.out.push(self.kernel.statement(Stmt::Let(value, expr), self.at));
        value.into()
    }

    fn site(&mut self, kind: SiteKind) -> Site {
        self.kernel.sites.add(SiteInfo { at: self.at, kind, message: Message::new(|words| format!("{words:?}")) })
    }

    fn check(&mut self, test: Expr, kind: SiteKind, words: Vec<Operand>) {
        let kind = Stmt::Check(self.define(Scalar::Bool, test), self.site(kind), words);
        self.out.push(self.kernel.statement(kind, self.at));
    }

    fn check_bounds(&mut self, address: Address) {
        let memory = self.kernel.memories[address.memory].clone();
        let (count, scale) = match memory.space {
            Space::Global { access: Access::Own, .. } => return,
            Space::Global { argument, element_bytes, .. } => {
                let len = self.kernel.input(InputSource::Len(argument), Scalar::U64.into(), "len");
                (self.define(Scalar::U64, Expr::Input(len)), element_bytes)
            }
            _ => (
                Const::int(Scalar::U64, memory.bytes().unwrap() as i128 / memory.ty.bytes() as i128).into(),
                memory.ty.bytes(),
            ),
        };
        assert_eq!(scale, memory.ty.bytes(), "only arrays of scalars are checked");
        self.check(Expr::Compare(CompareOp::Lt, address.index, count), SiteKind::Bounds, vec![count, address.index]);
    }

    fn check_division(&mut self, a: Operand, b: Operand, scalar: Scalar) {
        let differs = |operand, from| Expr::Compare(CompareOp::Ne, operand, Const::int(scalar, from).into());
        self.check(differs(b, 0), SiteKind::Division, Vec::new());
        if scalar.is_signed() {
            let [a, b] = [differs(a, scalar.min_value()), differs(b, -1)].map(|test| self.define(Scalar::Bool, test));
            self.check(Expr::Binary(BinaryOp::Or, a, b), SiteKind::Division, Vec::new());
        }
    }
}

/// The kernel with bounds and division checks, and with overflow checks if `debug`.
fn lowered(text: &str, debug: bool) -> Kernel {
    let mut kernel = parse(text);
    instrument(&mut kernel, &mut |code, statement| {
        if let Some(address) = statement.address() {
            code.check_bounds(address);
        }
        let &Stmt::Let(value, Expr::Binary(op, a, b)) = statement else { return };
        let scalar = code.kernel.values[value].ty.scalar;
        match op {
            _ if !scalar.is_integer() => {}
            BinaryOp::Div | BinaryOp::Rem => code.check_division(a, b, scalar),
            BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul if debug => {
                code.check(Expr::Fits(op, a, b), SiteKind::Overflow, Vec::new())
            }
            _ => {}
        }
    });
    kernel.assert_valid("adding checks");
    kernel
}

fn inputs(launch: &Launch) -> impl Fn(InputSource) -> u64 {
    move |source| match source {
        InputSource::Len(argument) => launch.arguments[argument].len,
        InputSource::GridSize(axis) => launch.grid[usize::from(axis)],
        InputSource::Field { argument, stored, .. } => launch.arguments[argument].read(stored.scalar)[0].bits,
        _ => unreachable!("{source:?}"),
    }
}

/// A launch in which argument `n` is `numbers[n]`, or has that length, but holds no data.
fn sized(grid: [u64; 3], numbers: &[i128]) -> Launch {
    let argument = |&number: &i128| Argument { len: number as u64, ..Argument::ints(Scalar::U64, [number]) };
    Launch::new(grid, numbers.iter().map(argument).collect())
}

fn select(kernel: &Kernel, launch: &Launch) -> Variant {
    Prover::new(kernel.clone(), NARROW).select(&inputs(launch)).clone()
}

fn count(kernel: &Kernel, wanted: impl Fn(&Stmt) -> bool) -> usize {
    let mut count = 0;
    walk(&kernel.body, &mut |statement| count += usize::from(wanted(&statement.kind)));
    count
}

fn checks(kernel: &Kernel) -> usize {
    count(kernel, |statement| matches!(statement, Stmt::Check(..)))
}

/// How many statements compute with 64-bit integers.
fn wide_statements(kernel: &Kernel) -> usize {
    count(kernel, |statement| {
        let mut wide = false;
        statement.each_operand(|operand| wide |= matches!(kernel.type_of(operand).scalar, Scalar::U64 | Scalar::I64));
        wide && !matches!(statement, Stmt::Let(_, Expr::Cast(_)))
    })
}

fn run(kernel: &Kernel, launch: &Launch) -> (Result<(), Failure>, Launch) {
    let mut launch = launch.clone();
    (launch.run(kernel), launch)
}
