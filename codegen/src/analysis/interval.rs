//! Constant bounds on integers: the arithmetic of intervals, and the interval of each value whatever the launch.
//!
//! The simplifier, the solver and the C writer all compute with [`Interval`]. Each has its own rules for where one comes
//! from, since they bound different things: a value of the IR, a polynomial that never wraps, and an expression of C.

use crate::ir::*;

/// Stands for "no bound", with either sign.
pub const INFINITY: i128 = i128::MAX;

/// No grid has more work-items than this, and no allocation more bytes.
const LARGEST_COUNT: i128 = i64::MAX as i128;

/// The integers from `low` to `high`. A float or vector has an interval too, which means nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Interval {
    pub low: i128,
    pub high: i128,
}

impl Interval {
    pub const ALL: Self = Self::new(-INFINITY, INFINITY);

    pub const fn new(low: i128, high: i128) -> Self {
        Self { low, high }
    }

    pub const fn point(value: i128) -> Self {
        Self::new(value, value)
    }

    pub const fn of(scalar: Scalar) -> Self {
        Self::new(scalar.min_value(), scalar.max_value())
    }

    pub fn fits(self, scalar: Scalar) -> bool {
        scalar.holds(self.low) && scalar.holds(self.high)
    }

    pub fn within(self, outer: Self) -> bool {
        outer.low <= self.low && self.high <= outer.high
    }

    pub fn hull(self, other: Self) -> Self {
        Self::new(self.low.min(other.low), self.high.max(other.high))
    }

    pub fn negated(self) -> Self {
        Self::new(-self.high, -self.low)
    }

    pub fn plus(self, other: Self) -> Self {
        let add = |a: i128, b: i128, unbounded: i128| {
            if a == unbounded || b == unbounded { unbounded } else { a.saturating_add(b).max(-INFINITY) }
        };
        Self::new(add(self.low, other.low, -INFINITY), add(self.high, other.high, INFINITY))
    }

    pub fn times(self, other: Self) -> Self {
        let corner = |a: i128, b: i128| Self::point(a.saturating_mul(b).max(-INFINITY));
        let edge = |a| corner(a, other.low).hull(corner(a, other.high));
        edge(self.low).hull(edge(self.high))
    }

    /// The result of an `Add`, `Sub` or `Mul` before it wraps.
    pub fn exact(op: BinaryOp, a: Self, b: Self) -> Self {
        match op {
            BinaryOp::Add => a.plus(b),
            BinaryOp::Sub => a.plus(b.negated()),
            _ => a.times(b),
        }
    }

    /// The result of an `And`, `Or` or `Xor`, unless it may be negative.
    pub fn bitwise(op: BinaryOp, a: Self, b: Self) -> Option<Self> {
        let high = match [a, b].map(|side| (side.low >= 0).then_some(side.high)) {
            highs if op == BinaryOp::And => highs.into_iter().flatten().min()?,
            [a, b] => ((a? | b?) as u128 + 1).next_power_of_two() as i128 - 1,
        };
        Some(Self::new(0, high))
    }

    /// The counter of a loop whose bounds lie in `start` and `end`.
    pub fn of_counter(start: Self, end: Self, walk: Walk) -> Self {
        Self::new(start.low, (end.high - i128::from(walk != Walk::UpInclusive)).max(start.low))
    }
}

/// The interval of each value that has been defined so far.
#[derive(Default)]
pub struct Intervals(Vec<Interval>);

impl Intervals {
    /// The intervals that follow from definitions alone.
    pub fn of_kernel(kernel: &Kernel) -> Self {
        let mut intervals = Self::default();
        walk(&kernel.body, &mut |statement| match &statement.kind {
            Stmt::Let(value, expr) => intervals.set(*value, intervals.of_expr(kernel, expr, kernel.values[*value].ty)),
            Stmt::For(counted) => intervals.set(counted.counter, intervals.of_counter(counted)),
            _ => {}
        });
        intervals
    }

    pub fn get(&self, operand: Operand) -> Interval {
        match operand {
            Operand::Const(constant) => Interval::point(constant.as_int()),
            Operand::Value(value) => self.0.get(value.index()).copied().unwrap_or(Self::UNKNOWN),
        }
    }

    const UNKNOWN: Interval = Interval { low: i64::MIN as i128, high: u64::MAX as i128 };

    pub fn set(&mut self, value: Value, range: Interval) {
        if self.0.len() <= value.index() {
            self.0.resize(value.index() + 1, Self::UNKNOWN);
        }
        self.0[value.index()] = range;
    }

    pub fn of_counter(&self, counted: &ForLoop) -> Interval {
        Interval::of_counter(self.get(counted.start), self.get(counted.end), counted.walk)
    }

    pub fn of_expr(&self, kernel: &Kernel, expr: &Expr, ty: Type) -> Interval {
        let known = (ty.lanes == 1 && ty.scalar.is_integer()).then(|| self.narrower(kernel, expr, ty.scalar));
        known.flatten().filter(|range| range.fits(ty.scalar)).unwrap_or(Interval::of(ty.scalar))
    }

    fn narrower(&self, kernel: &Kernel, expr: &Expr, scalar: Scalar) -> Option<Interval> {
        let (low, high) = match *expr {
            Expr::Copy(a) => return Some(self.get(a)),
            Expr::Cast(a) if !kernel.type_of(a).scalar.is_float() => return Some(self.get(a)),
            Expr::Binary(op, a, b) => return binary(op, self.get(a), self.get(b), scalar),
            Expr::Select(_, a, b) => return Some(self.get(a).hull(self.get(b))),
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
        Some(Interval { low, high })
    }
}

fn has_sized_elements(kernel: &Kernel, of: usize) -> bool {
    let mut spaces = kernel.memories.iter().map(|(_, memory)| &memory.space);
    spaces.any(|space| matches!(*space, Space::Global { argument, element_bytes: 1.., .. } if argument == of))
}

fn binary(op: BinaryOp, a: Interval, b: Interval, scalar: Scalar) -> Option<Interval> {
    use BinaryOp::*;
    let is_amount = b.low >= 0 && b.high < scalar.bits().into();
    let (low, high) = match op {
        Add | Sub | Mul => return Some(Interval::exact(op, a, b)),
        And | Or | Xor => return Interval::bitwise(op, a, b),
        Shr if is_amount => ((a.low >> b.low).min(a.low >> b.high), (a.high >> b.low).max(a.high >> b.high)),
        _ if a.low < 0 || b.low < 0 => return None,
        Div => (a.low / b.high.max(1), a.high / b.low.max(1)),
        Rem => (0, a.high.min(b.high.max(1) - 1)),
        Shl if is_amount => (a.low << b.low, a.high << b.high),
        Shr => (0, a.high),
        Shl => return None,
    };
    Some(Interval { low, high })
}
