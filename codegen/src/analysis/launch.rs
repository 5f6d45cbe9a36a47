//! The numbers of a launch, the integers that follow from them, and what code may assume about them.
//!
//! The prover has a second kind of assumption, its precondition. That is any inequality between polynomials, which the solver
//! finds. These are single tests that a step asks for by name, and a step may also use the answer "no".

use std::cell::RefCell;

use crate::ir::*;

/// Where element 0 of some arguments may be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Offsets {
    /// At the start of its buffer.
    None,
    /// Anywhere inside it.
    Inside,
    /// Also before it, where a device holds only later elements.
    Any,
}

/// What the host knows about one launch.
pub trait Numbers {
    /// The bits of a scalar input as it is stored, extended with zeros.
    fn input(&self, source: InputSource) -> u64;

    /// How many bytes element 0 of an argument is from an aligned address.
    fn offset(&self, _argument: usize) -> u64 {
        0
    }

    /// Where its arguments start in their buffers.
    fn offsets(&self) -> Offsets {
        Offsets::None
    }

    /// Whether it runs only the part of the grid from `GridStart` to `GridEnd`.
    fn is_part(&self) -> bool {
        false
    }

    /// How many work-items it runs along each axis.
    fn extent(&self) -> [usize; 3] {
        [0, 1, 2].map(|axis| match self.is_part() {
            true => (self.input(InputSource::GridEnd(axis)) - self.input(InputSource::GridStart(axis))) as usize,
            false => self.input(InputSource::GridSize(axis)) as usize,
        })
    }
}

impl<F: Fn(InputSource) -> u64> Numbers for F {
    fn input(&self, source: InputSource) -> u64 {
        self(source)
    }
}

/// A launch in which every size is round and every slice ample, for code that is only read.
pub(crate) struct Typical {
    pub rank: u8,
    /// The size of the grid and of images along each axis.
    pub side: u64,
}

impl Typical {
    /// One with 2<sup>24</sup> work-items.
    pub fn large(rank: u8) -> Self {
        Self { rank, side: 1 << (24 / rank) }
    }
}

impl Numbers for Typical {
    fn input(&self, source: InputSource) -> u64 {
        match source {
            InputSource::Len(_) => 1 << 26,
            InputSource::Field { stored, .. } => 256.min(stored.scalar.max_value() / 2 + 1) as u64,
            InputSource::GridSize(axis) if axis >= self.rank => 1,
            _ => self.side,
        }
    }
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
    /// An unsigned input is no less than this.
    AtLeast(InputSource, u64),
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
            Self::AtLeast(source, limit) => launch.input(source) >= limit,
            Self::Aligned(argument, bytes) => launch.offset(argument) & (bytes - 1) == 0,
        }
    }
}

/// Puts the passes' questions to one launch, and remembers the answers. Without a launch, it says no.
#[derive(Default)]
pub(crate) struct Assumptions<'a> {
    pub launch: Option<&'a dyn Numbers>,
    answers: RefCell<Vec<(Assumption, bool)>>,
}

impl<'a> Assumptions<'a> {
    pub fn new(launch: Option<&'a dyn Numbers>) -> Self {
        Self { launch, answers: RefCell::default() }
    }

    /// What was asked. A launch that answers alike gets the same code, and one that agrees on what held may run it.
    pub fn into_answers(self) -> Vec<(Assumption, bool)> {
        self.answers.into_inner()
    }

    pub fn ask(&self, assumption: Assumption) -> bool {
        let answer = (assumption, self.launch.is_some_and(|launch| assumption.holds(launch)));
        let mut answers = self.answers.borrow_mut();
        if !answers.contains(&answer) {
            answers.push(answer);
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
                _ => fold::evaluate(&expr.with_constants(&mut |operand| known.get(operand)), scalar),
            };
        });
        known
    }

    pub fn get(&self, operand: Operand) -> Option<Const> {
        operand.as_value().map_or(operand.as_const(), |value| self.0[value.index()])
    }

    pub fn trip_count(&self, counted: &ForLoop) -> Option<u128> {
        counted.trip_count(&|bound| self.get(bound))
    }
}

pub(crate) fn integer_input(input: &InputInfo, launch: &dyn Numbers) -> Const {
    let stored = if let InputSource::Field { stored, .. } = input.source { stored.scalar } else { Scalar::U64 };
    Const::int(input.ty.scalar, Const { scalar: stored, bits: launch.input(input.source) }.as_int())
}
