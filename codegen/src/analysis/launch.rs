//! What a variant assumes about a launch.

use crate::ir::*;

/// What the host knows about one launch.
pub trait Numbers {
    /// The bits of a scalar input as it is stored, extended with zeros.
    fn input(&self, source: InputSource) -> u64;

    /// How many bytes element 0 of an argument is from an aligned address.
    fn offset(&self, argument: usize) -> u64;
}

/// A question about a launch that the host can answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Assumption {
    /// An input has these bits.
    Equal(InputSource, u64),
    /// An integer input is a multiple of this power of two.
    Multiple(InputSource, u64),
    /// An unsigned input is no greater than this.
    AtMost(InputSource, u64),
    /// The address of element 0 of this argument is a multiple of this many bytes, a power of two.
    Aligned(usize, u64),
}

impl Assumption {
    /// The answer for one launch.
    #[inline]
    pub fn holds(self, launch: &(impl Numbers + ?Sized)) -> bool {
        match self {
            Self::Equal(source, bits) => launch.input(source) == bits,
            Self::Multiple(source, factor) => launch.input(source) & (factor - 1) == 0,
            Self::AtMost(source, limit) => launch.input(source) <= limit,
            Self::Aligned(argument, bytes) => launch.offset(argument) & (bytes - 1) == 0,
        }
    }
}

/// Puts the passes' questions to one launch, and remembers the answers. The default knows nothing, and says no.
#[derive(Default)]
pub struct Assumptions<'a> {
    pub(crate) launch: Option<&'a dyn Numbers>,
    answers: Vec<(Assumption, bool)>,
}

impl<'a> Assumptions<'a> {
    /// The assumptions about `launch`.
    pub fn new(launch: &'a dyn Numbers) -> Self {
        Self { launch: Some(launch), answers: Vec::new() }
    }

    /// What was asked. A launch that answers alike gets the same code, and one that agrees on what held may run it.
    pub fn into_answers(self) -> Vec<(Assumption, bool)> {
        self.answers
    }

    pub(crate) fn ask(&mut self, assumption: Assumption) -> bool {
        let answer = (assumption, self.launch.is_some_and(|launch| assumption.holds(launch)));
        if !self.answers.contains(&answer) {
            self.answers.push(answer);
        }
        answer.1
    }
}

/// The integers that depend on nothing but inputs, in one launch.
pub(crate) struct Constants(Vec<Option<Const>>);

impl Constants {
    pub fn of(kernel: &Kernel, launch: &dyn Numbers) -> Self {
        Self::at(kernel, launch, &[])
    }

    /// With those that also depend on the ids of one work-item.
    pub fn at(kernel: &Kernel, launch: &dyn Numbers, ids: &[u64]) -> Self {
        let mut known = Self(vec![None; kernel.values.len()]);
        walk(&kernel.body, &mut |statement| {
            let Stmt::Let(value, expr) = &statement.kind else { return };
            let Type { scalar, lanes: 1 } = kernel.values[*value].ty else { return };
            known.0[value.index()] = match *expr {
                _ if scalar.is_float() => None,
                Expr::Input(input) => Some(integer_input(&kernel.inputs[input], launch)),
                Expr::Grid(GridQuery::GlobalId, axis) => ids.get(usize::from(axis)).map(|&bits| Const { scalar, bits }),
                _ => {
                    let mut expr = expr.clone();
                    expr.each_operand_mut(|operand| *operand = known.get(*operand).map_or(*operand, Operand::Const));
                    fold::evaluate(&expr, scalar)
                }
            };
        });
        known
    }

    pub fn get(&self, operand: Operand) -> Option<Const> {
        operand.as_value().map_or(operand.as_const(), |value| self.0[value.index()])
    }

    pub fn turns(&self, counted: &ForLoop) -> Option<i128> {
        let length = self.get(counted.end)?.as_int() - self.get(counted.start)?.as_int();
        let turns = match counted.walk {
            Walk::Up | Walk::Down => length,
            Walk::UpInclusive => length + 1,
            Walk::Step { step, .. } => (length - 1).checked_div(self.get(step)?.as_int())? + 1,
        };
        Some(turns.max(0))
    }
}

pub(crate) fn integer_input(input: &InputInfo, launch: &dyn Numbers) -> Const {
    let stored = if let InputSource::Field { stored, .. } = input.source { stored.scalar } else { Scalar::U64 };
    Const::int(input.ty.scalar, Const { scalar: stored, bits: launch.input(input.source) }.as_int())
}
