//! Turns indices and guards into linear conditions, for one launch.
//!
//! Each integer becomes a sum that equals it exactly. Whatever is not linear becomes a new unknown, with what is known
//! of it: `i / w` is a `q` with `i = w * q + r` and `0 <= r < w`.
//!
//! All that is assumed here, guards aside, must be true of some values whether or not the code in question runs.
//! Otherwise a branch that is not taken could make a real race look impossible.

mod arithmetic;
mod exprs;
mod guards;
mod variables;

use std::cell::RefCell;

use rustc_hash::{FxHashMap, FxHashSet};

use self::arithmetic::Function;
use self::variables::Drift;
use super::Inputs;
use super::solver::{Formula, Fuel, Linear, Problem};
use crate::analysis::access::{Along, Guard, Summary, Tick};
use crate::analysis::index::{Atom, Index, wrap};
use crate::analysis::interval::Interval;
use crate::ir::{GridQuery, Handle, InputSource, Kernel, Label, Operand, Scalar};
use crate::sort::sort;

/// How many atoms deep a number is followed.
const MAX_DEPTH: u32 = 32;
/// How many atoms and conditions are followed for one index, or for the guards of one access.
const MAX_STEPS: u32 = 400;

/// A kernel in one launch.
pub struct Launch<'a> {
    pub kernel: &'a Kernel,
    pub summary: &'a Summary,
    pub inputs: Inputs<'a>,
    pub fuel: &'a Fuel,
    /// By the number of a phi.
    drifts: RefCell<FxHashMap<usize, Option<Drift>>>,
    /// For a loop that ends when two numbers meet, the lesser and the greater.
    orders: RefCell<FxHashMap<Label, Option<[Operand; 2]>>>,
    dependences: RefCell<FxHashMap<Atom, Vec<Atom>>>,
}

impl<'a> Launch<'a> {
    pub fn new(kernel: &'a Kernel, summary: &'a Summary, inputs: Inputs<'a>, fuel: &'a Fuel) -> Self {
        let (drifts, orders, dependences) = Default::default();
        Self { kernel, summary, inputs, fuel, drifts, orders, dependences }
    }

    fn input(&self, source: InputSource) -> Linear {
        super::input(self.inputs, source).into()
    }

    /// The ids and iterations that decide an atom.
    fn dependences(&self, atom: Atom, tick: Tick) -> Vec<Atom> {
        let summary = self.summary;
        let find = || {
            let axes = (0..self.kernel.rank).filter(|&axis| summary.atom_depends_on(atom, Along::Axis(axis)));
            let ids = axes.map(|axis| {
                Atom::Grid(
                    if summary.varies_in_group(atom, axis) { GridQuery::GlobalId } else { GridQuery::GroupId },
                    axis,
                )
            });
            let around = summary.loops.iter().filter(|(_, about)| about.span.contains(&tick));
            let mut loops: Vec<Label> = around.map(|(&label, _)| label).collect();
            loops.retain(|&label| summary.atom_depends_on(atom, Along::Loop(label)));
            sort(&mut loops);
            ids.chain(loops.into_iter().map(Atom::Iteration)).collect()
        };
        self.dependences.borrow_mut().entry(atom).or_insert_with(find).clone()
    }
}

/// A work-item at one moment, which gives each atom a value.
pub type Moment = Handle<MomentInfo>;

/// What is known of a [`Moment`].
#[derive(Default)]
pub struct MomentInfo {
    /// The moment that this is an earlier iteration of, in this loop. What is outside the loop is the same in both.
    later: Option<(Moment, Label)>,
    /// By lane.
    atoms: FxHashMap<(Atom, u8), Linear>,
    /// The guards that it is assumed to have passed.
    passed: FxHashSet<Handle<Guard>>,
}

/// How closely the code is followed.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Detail {
    /// Branches and loops, but not checks, which are many and seldom keep accesses apart.
    Outline,
    /// All that is known of integers.
    Full,
    /// Floats too. For moments whose ids and iterations are constants, since nothing will be solved.
    Example,
}

/// One problem that is being written.
pub struct Encoder<'a> {
    launch: &'a Launch<'a>,
    pub problem: Problem,
    detail: Detail,
    moments: Vec<MomentInfo>,
    /// The arguments and the result of each use of a function.
    applications: FxHashMap<Function, Vec<(Vec<Linear>, Linear)>>,
    depth: u32,
    steps_left: u32,
}

/// The numbers that stand for a type. A float stands for its bits.
fn range_of(scalar: Scalar) -> Interval {
    Interval::of(if scalar.is_float() { scalar.unsigned() } else { scalar })
}

impl<'a> Encoder<'a> {
    pub fn new(launch: &'a Launch<'a>, detail: Detail) -> Self {
        let (problem, moments, applications) = Default::default();
        Self { launch, problem, detail, moments, applications, depth: 0, steps_left: MAX_STEPS }
    }

    /// A moment of the work-item with these ids, or of any.
    pub fn work_item(&mut self, ids: Option<[u64; 3]>) -> Moment {
        let (kernel, mut info) = (self.launch.kernel, MomentInfo::default());
        for axis in 0..3 {
            let size = if axis < kernel.rank { (self.launch.inputs)(InputSource::GridSize(axis)).into() } else { 1 };
            let group_size = kernel.group_size.map_or(1, |size| i128::from(size[usize::from(axis)]));
            let [group, local] = match ids.map(|ids| i128::from(ids[usize::from(axis)])) {
                Some(id) => [id / group_size, id % group_size].map(Linear::from),
                None => {
                    [(size - 1) / group_size, group_size - 1].map(|last| self.problem.unknown(Interval::new(0, last)))
                }
            };
            let global = &group * group_size + &local;
            self.problem.assume(self.problem.less(&global, &size.into()));
            let ids = [(GridQuery::GlobalId, global), (GridQuery::GroupId, group), (GridQuery::LocalId, local)];
            info.atoms.extend(ids.map(|(query, id)| ((Atom::Grid(query, axis), 0), id)));
        }
        self.moments.push(info);
        Moment::new(self.moments.len() - 1)
    }

    /// One of a work-item's ids, along each axis.
    pub fn ids(&mut self, moment: Moment, query: GridQuery) -> [Linear; 3] {
        [0, 1, 2].map(|axis| self.atom(moment, Atom::Grid(query, axis), 0))
    }

    /// How many iterations a loop has finished.
    pub fn iteration(&mut self, moment: Moment, label: Label) -> Linear {
        self.atom(moment, Atom::Iteration(label), 0)
    }

    /// Says which iteration a moment is in, before anything has asked.
    pub fn set_iteration(&mut self, moment: Moment, label: Label, iteration: Linear) {
        self.moments[moment.index()].atoms.insert((Atom::Iteration(label), 0), iteration);
    }

    /// Allows as many steps again, so that what was followed before cannot crowd out what comes next.
    pub fn refresh(&mut self) {
        self.steps_left = MAX_STEPS;
    }

    /// Does some work one level deeper, unless that would go too far.
    fn deeper<T>(&mut self, work: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        self.steps_left = self.steps_left.checked_sub(1).filter(|_| self.depth < MAX_DEPTH)?;
        self.launch.fuel.spend(1).ok()?;
        self.depth += 1;
        let result = work(self);
        self.depth -= 1;
        result
    }

    /// The value of an index of type `scalar`.
    pub fn number(&mut self, moment: Moment, index: Index, scalar: Scalar) -> Linear {
        let sum = match self.launch.summary.indices.as_atom(index) {
            // Its coefficients may be too large to keep their sign.
            Some(atom) => self.atom(moment, atom, 0),
            None => self.congruent(moment, index, scalar),
        };
        self.wrapped(sum, scalar)
    }

    /// A sum that has the low bits of an index.
    pub fn congruent(&mut self, moment: Moment, index: Index, scalar: Scalar) -> Linear {
        let indices = &self.launch.summary.indices;
        let reduce = |number: i128| i128::from(wrap(number as i64, scalar.bits()));
        let mut total = Linear::from(i128::from(index.offset));
        for (product, coefficient) in indices.terms(index.base) {
            let (mut scale, mut variable) = (i128::from(*coefficient), None);
            for &atom in product {
                let factor = self.atom(moment, indices[atom], 0);
                match (self.problem.value(&factor), &variable) {
                    (Some(constant), _) => scale = reduce(scale.wrapping_mul(constant)),
                    (None, None) => variable = Some(factor),
                    (None, Some(earlier)) => variable = Some(self.wrapping_product(earlier, &factor, scalar)),
                }
            }
            total = total + &variable.unwrap_or(1.into()).map(|coefficient| reduce(coefficient.wrapping_mul(scale)));
        }
        total.map(reduce)
    }

    /// The value of a scalar, or of one lane of a vector.
    pub fn operand(&mut self, moment: Moment, operand: Operand, lane: u8) -> Linear {
        let summary = self.launch.summary;
        let (index, ty) = (summary.index(operand), summary.type_of(operand));
        match summary.indices.as_atom(index) {
            Some(atom) if ty.lanes > 1 => self.atom(moment, atom, lane),
            _ => self.number(moment, index, ty.scalar),
        }
    }

    fn atom(&mut self, mut moment: Moment, atom: Atom, lane: u8) -> Linear {
        while let Some((later, label)) = self.moments[moment.index()].later
            && self.is_outside(atom, label)
        {
            moment = later;
        }
        if let Some(known) = self.moments[moment.index()].atoms.get(&(atom, lane)) {
            return known.clone();
        }
        let number = match atom {
            Atom::Input(source) => self.launch.input(source),
            Atom::Iteration(label) => self.new_iteration(moment, label),
            _ => self.deeper(|this| this.derive(moment, atom, lane)).unwrap_or_else(|| self.opaque(moment, atom, lane)),
        };
        self.moments[moment.index()].atoms.insert((atom, lane), number.clone());
        number
    }

    fn is_outside(&self, atom: Atom, label: Label) -> bool {
        let summary = self.launch.summary;
        let tick = match atom {
            Atom::Grid(..) | Atom::Input(_) => return true,
            Atom::Extended(..) | Atom::Quotient(..) | Atom::Remainder(..) => return false,
            Atom::Iteration(inner) => summary.loops[&inner].span.start,
            Atom::Phi(phi) => summary.phis[phi].tick,
            Atom::Value(value) => summary.definitions[&value].tick,
        };
        !summary.loops[&label].span.contains(&tick)
    }

    /// An atom in terms of what it is made from.
    fn derive(&mut self, moment: Moment, atom: Atom, lane: u8) -> Option<Linear> {
        let summary = self.launch.summary;
        match atom {
            Atom::Extended(inner, source) => Some(self.number(moment, inner, source)),
            Atom::Quotient(a, b) | Atom::Remainder(a, b) => {
                let scalar = Scalar::integer(summary.indices.bits(a) as usize / 8, false);
                let [a, b] = [a, b].map(|index| self.number(moment, index, scalar));
                let [quotient, remainder] = self.divide(&a, &b)?;
                Some(if matches!(atom, Atom::Quotient(..)) { quotient } else { remainder })
            }
            Atom::Phi(phi) => self.phi(moment, phi),
            Atom::Value(value) => self.value(moment, value, lane),
            Atom::Grid(..) | Atom::Input(_) | Atom::Iteration(_) => None,
        }
    }

    /// An atom that is not followed. All that is known is that it stays the same where what it depends on does.
    fn opaque(&mut self, moment: Moment, atom: Atom, lane: u8) -> Linear {
        let Launch { kernel, summary, .. } = *self.launch;
        let (scalar, tick) = match atom {
            Atom::Phi(phi) => (summary.phis[phi].ty.scalar, summary.phis[phi].tick),
            Atom::Value(value) => (summary.definitions[&value].ty.scalar, summary.definitions[&value].tick),
            Atom::Extended(_, source) => return self.problem.unknown(range_of(source)),
            _ => return self.problem.unknown(range_of(Scalar::U64)),
        };
        let dependences = self.launch.dependences(atom, tick);
        if (0..kernel.rank).all(|axis| dependences.contains(&Atom::Grid(GridQuery::GlobalId, axis))) {
            return self.problem.unknown(range_of(scalar));
        }
        let position = dependences.into_iter().map(|id| self.atom(moment, id, 0)).collect();
        self.uninterpreted(Function::Atom(atom, lane), position, range_of(scalar))
    }

    /// That two lists of numbers are the same.
    pub fn same(&self, a: &[Linear], b: &[Linear]) -> Formula {
        Formula::all(a.iter().zip(b).map(|(a, b)| self.problem.equal(a, b)))
    }
}
