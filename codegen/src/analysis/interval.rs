//! The least and greatest value that an integer can have, whatever the launch.

use crate::ir::*;

/// Both ends are included. A float or vector has a range too, which means nothing.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Range {
    pub low: i128,
    pub high: i128,
}

/// No grid has more work-items than this, and no allocation more bytes.
const LARGEST_COUNT: i128 = i64::MAX as i128;

impl Range {
    pub fn of_type(scalar: Scalar) -> Self {
        Self { low: scalar.min_value(), high: scalar.max_value() }
    }

    pub fn point(value: i128) -> Self {
        Self { low: value, high: value }
    }

    pub fn fits(self, scalar: Scalar) -> bool {
        scalar.holds(self.low) && scalar.holds(self.high)
    }

    /// The range of an `Add`, `Sub` or `Mul` before it wraps.
    pub fn exact(op: BinaryOp, a: Self, b: Self) -> Self {
        match op {
            BinaryOp::Add => Self { low: a.low + b.low, high: a.high + b.high },
            BinaryOp::Sub => Self { low: a.low - b.high, high: a.high - b.low },
            _ => {
                let corners = [(a.low, b.low), (a.low, b.high), (a.high, b.low), (a.high, b.high)];
                let [p, q, r, s] = corners.map(|(a, b)| a.saturating_mul(b));
                Self { low: p.min(q).min(r).min(s), high: p.max(q).max(r).max(s) }
            }
        }
    }
}

/// The range of each value that has been defined so far.
#[derive(Default)]
pub struct Ranges(Vec<Range>);

impl Ranges {
    /// The ranges that follow from definitions alone.
    pub fn of_kernel(kernel: &Kernel) -> Self {
        let mut ranges = Self::default();
        walk(&kernel.body, &mut |statement| match &statement.kind {
            Stmt::Let(value, expr) => ranges.set(*value, ranges.of_expr(kernel, expr, kernel.values[*value].ty)),
            Stmt::For(counted) => ranges.set(counted.counter, ranges.of_counter(counted)),
            _ => {}
        });
        ranges
    }

    pub fn get(&self, operand: Operand) -> Range {
        match operand {
            Operand::Const(constant) => Range::point(constant.as_int()),
            Operand::Value(value) => self.0.get(value.index()).copied().unwrap_or(Self::UNKNOWN),
        }
    }

    const UNKNOWN: Range = Range { low: i64::MIN as i128, high: u64::MAX as i128 };

    pub fn set(&mut self, value: Value, range: Range) {
        if self.0.len() <= value.index() {
            self.0.resize(value.index() + 1, Self::UNKNOWN);
        }
        self.0[value.index()] = range;
    }

    pub fn of_counter(&self, counted: &ForLoop) -> Range {
        let low = self.get(counted.start).low;
        let high = self.get(counted.end).high - i128::from(counted.walk != Walk::UpInclusive);
        Range { low, high: high.max(low) }
    }

    pub fn of_expr(&self, kernel: &Kernel, expr: &Expr, ty: Type) -> Range {
        let known = (ty.lanes == 1 && ty.scalar.is_integer()).then(|| self.narrower(kernel, expr, ty.scalar));
        known.flatten().filter(|range| range.fits(ty.scalar)).unwrap_or(Range::of_type(ty.scalar))
    }

    fn narrower(&self, kernel: &Kernel, expr: &Expr, scalar: Scalar) -> Option<Range> {
        let (low, high) = match *expr {
            Expr::Copy(a) => return Some(self.get(a)),
            Expr::Cast(a) if !kernel.type_of(a).scalar.is_float() => return Some(self.get(a)),
            Expr::Binary(op, a, b) => return binary(op, self.get(a), self.get(b), scalar),
            Expr::Select(_, a, b) => (self.get(a).low.min(self.get(b).low), self.get(a).high.max(self.get(b).high)),
            Expr::Call(intrinsic, ref operands) => {
                let (a, b) = (self.get(operands[0]), self.get(operands[operands.len() - 1]));
                match intrinsic {
                    Intrinsic::Min => (a.low.min(b.low), a.high.min(b.high)),
                    Intrinsic::Max => (a.low.max(b.low), a.high.max(b.high)),
                    Intrinsic::SaturatingSub if !scalar.is_signed() => {
                        ((a.low - b.high).max(0), (a.high - b.low).max(0))
                    }
                    Intrinsic::CountOnes | Intrinsic::LeadingZeros | Intrinsic::TrailingZeros => {
                        (0, kernel.type_of(operands[0]).scalar.bits().into())
                    }
                    _ => return None,
                }
            }
            Expr::Grid(query, axis) | Expr::Thread(query, axis) => match (query, kernel.group_size) {
                (GridQuery::LocalId, Some(size)) => (0, i128::from(size[usize::from(axis)]) - 1),
                (GridQuery::GroupId, Some(size)) => (0, LARGEST_COUNT / i128::from(size[usize::from(axis)])),
                _ => (0, LARGEST_COUNT),
            },
            Expr::Input(input) => match kernel.inputs[input].source {
                InputSource::GridSize(_) => (1, LARGEST_COUNT.min(scalar.max_value())),
                InputSource::Len(of) if has_sized_elements(kernel, of) => (0, LARGEST_COUNT),
                _ => return None,
            },
            _ => return None,
        };
        Some(Range { low, high })
    }
}

fn has_sized_elements(kernel: &Kernel, of: usize) -> bool {
    let mut spaces = kernel.memories.iter().map(|(_, memory)| &memory.space);
    spaces.any(|space| matches!(*space, Space::Global { argument, element_bytes: 1.., .. } if argument == of))
}

fn binary(op: BinaryOp, a: Range, b: Range, scalar: Scalar) -> Option<Range> {
    use BinaryOp::*;
    let is_amount = b.low >= 0 && b.high < scalar.bits().into();
    let (low, high) = match op {
        Add | Sub | Mul => return Some(Range::exact(op, a, b)),
        And => (0, [a, b].into_iter().filter(|side| side.low >= 0).map(|side| side.high).min()?),
        Shr if is_amount => ((a.low >> b.low).min(a.low >> b.high), (a.high >> b.low).max(a.high >> b.high)),
        _ if a.low < 0 || b.low < 0 => return None,
        Div => (a.low / b.high.max(1), a.high / b.low.max(1)),
        Rem => (0, a.high.min(b.high.max(1) - 1)),
        Or | Xor => (0, ((a.high | b.high) as u128 + 1).next_power_of_two() as i128 - 1),
        Shl if is_amount => (a.low << b.low, a.high << b.high),
        Shr => (0, a.high),
        Shl => return None,
    };
    Some(Range { low, high })
}
