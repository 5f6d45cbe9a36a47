//! Indices and strides as numbers, in one launch.

use rustc_hash::FxHashMap;

use super::{Along, Sources, Summary};
use crate::analysis::index::{Atom, Index, wrap};
use crate::ir::{BinaryOp, Const, Expr, GridQuery, Handle, InputSource, Intrinsic, Operand, Scalar, fold};

/// How many atoms deep an index is followed.
const MAX_DEPTH: u32 = 48;

/// The bits of each input of a launch as it is stored, extended with zeros.
type Inputs<'a> = &'a dyn Fn(InputSource) -> u64;

impl Summary {
    /// The value of an index that depends only on the launch's integers, extended with its sign.
    pub fn evaluate(&self, index: Index, inputs: Inputs) -> Option<i64> {
        Estimate::new(self, inputs).value(index)
    }

    /// What an index grows by in most steps: a clamp, a mirror or a wrap at an edge is looked through. It is for
    /// estimates of cost, and no result may depend on it.
    pub fn usual_stride(&self, index: Index, along: Along, inputs: Inputs) -> Option<i64> {
        Estimate::new(self, inputs).stride(index, along)
    }
}

struct Estimate<'a> {
    summary: &'a Summary,
    inputs: Inputs<'a>,
    /// The value of an atom, or its stride.
    known: FxHashMap<(Handle<Atom>, Option<Along>), Option<i64>>,
    depth: u32,
}

impl<'a> Estimate<'a> {
    fn new(summary: &'a Summary, inputs: Inputs<'a>) -> Self {
        Self { summary, inputs, known: FxHashMap::default(), depth: 0 }
    }

    fn atom(&mut self, atom: Handle<Atom>, along: Option<Along>) -> Option<i64> {
        if let Some(&known) = self.known.get(&(atom, along)) {
            return known;
        }
        self.depth += 1;
        let found = match (self.summary.indices[atom], along) {
            _ if self.depth > MAX_DEPTH => None,
            (atom, None) => self.atom_value(atom),
            (atom, Some(along)) => self.atom_stride(atom, along),
        };
        self.depth -= 1;
        self.known.insert((atom, along), found);
        found
    }

    fn product(&mut self, coefficient: i64, mut atoms: impl Iterator<Item = Handle<Atom>>) -> Option<i64> {
        atoms.try_fold(coefficient, |product, atom| Some(product.wrapping_mul(self.atom(atom, None)?)))
    }

    fn value(&mut self, index: Index) -> Option<i64> {
        let indices = &self.summary.indices;
        let mut total = index.offset;
        for (product, coefficient) in indices.terms(index.base) {
            total = total.wrapping_add(self.product(*coefficient, product.iter().copied())?);
        }
        Some(wrap(total, indices.bits(index)))
    }

    fn typed(&mut self, index: Index, scalar: Scalar) -> Option<Const> {
        Some(Const::int(scalar, self.value(index)?.into()))
    }

    fn atom_value(&mut self, atom: Atom) -> Option<i64> {
        let summary = self.summary;
        let known = match atom {
            Atom::Input(source @ InputSource::Field { stored, .. }) => {
                Const { scalar: stored.scalar, bits: (self.inputs)(source) }
            }
            Atom::Input(source) => Const { scalar: Scalar::U64, bits: (self.inputs)(source) },
            Atom::Extended(inner, source) => self.typed(inner, source)?,
            Atom::Quotient(a, b) | Atom::Remainder(a, b) => {
                let op = if matches!(atom, Atom::Quotient(..)) { BinaryOp::Div } else { BinaryOp::Rem };
                let scalar = Scalar::integer(summary.indices.bits(a) as usize / 8, false);
                fold::binary(op, self.typed(a, scalar)?, self.typed(b, scalar)?)?
            }
            Atom::Value(value) => {
                let definition = &summary.definitions[&value];
                let mut expr = definition.expr.clone().filter(|_| definition.ty.lanes == 1)?;
                expr.each_operand_mut(|operand| {
                    let known = self.typed(summary.index(*operand), summary.type_of(*operand).scalar);
                    *operand = known.filter(|known| !known.scalar.is_float()).map_or(*operand, Operand::Const);
                });
                fold::evaluate(&expr, definition.ty.scalar)?
            }
            Atom::Grid(..) | Atom::Iteration(_) | Atom::Phi(_) => return None,
        };
        Some(known.as_int() as i64)
    }

    fn stride(&mut self, index: Index, along: Along) -> Option<i64> {
        let summary = self.summary;
        let mut total = 0i64;
        if !summary.depends_on(index, along) {
            return Some(total);
        }
        for (product, coefficient) in summary.indices.terms(index.base) {
            for (place, &atom) in product.iter().enumerate() {
                let others = product[..place].iter().chain(&product[place + 1..]).copied();
                match self.atom(atom, Some(along))? {
                    0 => {}
                    stride => total = total.wrapping_add(self.product(stride.wrapping_mul(*coefficient), others)?),
                }
            }
        }
        Some(wrap(total, summary.indices.bits(index)))
    }

    /// The longest stride of several indices, of which one is chosen.
    fn longest(&mut self, mut choices: impl Iterator<Item = Index>, along: Along) -> Option<i64> {
        choices.try_fold(0i64, |longest, choice| {
            let stride = self.stride(choice, along)?;
            Some(if (stride.unsigned_abs(), stride) > (longest.unsigned_abs(), longest) { stride } else { longest })
        })
    }

    fn atom_stride(&mut self, atom: Atom, along: Along) -> Option<i64> {
        let summary = self.summary;
        match atom {
            Atom::Grid(query, axis) => Some((along == Along::Axis(axis) && query != GridQuery::GroupId).into()),
            Atom::Iteration(label) => Some((along == Along::Loop(label)).into()),
            Atom::Input(_) => Some(0),
            Atom::Extended(inner, _) | Atom::Remainder(inner, _) => self.stride(inner, along),
            Atom::Quotient(a, b) => match self.stride(a, along)? {
                0 => self.stride(b, along).filter(|&stride| stride == 0),
                stride => stride.checked_div(self.value(b)?),
            },
            _ if !summary.atom_depends_on(atom, along) => Some(0),
            Atom::Phi(phi) => match summary.phis[phi].sources {
                Sources::Join(_, ref values) => self.longest(values.iter().flatten().copied(), along),
                Sources::Carried { label, step, .. } if along == Along::Loop(label) => self.value(step?),
                Sources::Carried { initial, step, .. } => {
                    self.stride(step?, along).filter(|&stride| stride == 0).and(self.stride(initial?, along))
                }
            },
            Atom::Value(value) => self.expr_stride(summary.definitions[&value].expr.as_ref()?, along),
        }
    }

    fn expr_stride(&mut self, expr: &Expr, along: Along) -> Option<i64> {
        use BinaryOp::*;
        let summary = self.summary;
        let index = |operand: &Operand| summary.index(*operand);
        match expr {
            Expr::Binary(Rem | And, a, _) => self.stride(index(a), along),
            Expr::Binary(Div, a, b) => self.stride(index(a), along)?.checked_div(self.value(index(b))?),
            Expr::Binary(Shl, a, b) => self.stride(index(a), along)?.checked_shl(self.value(index(b))? as u32),
            Expr::Binary(Shr, a, b) => self.stride(index(a), along)?.checked_shr(self.value(index(b))? as u32),
            Expr::Select(_, a, b) => self.longest([a, b].into_iter().map(index), along),
            Expr::Call(Intrinsic::Min | Intrinsic::Max | Intrinsic::Abs | Intrinsic::SaturatingSub, operands) => {
                self.longest(operands.iter().map(index), along)
            }
            // Each may be the same in neighbours, as a row's start is, though it cannot be shown to be.
            _ => {
                let mut level = !matches!(expr, Expr::Atomic(..) | Expr::Group(..) | Expr::Thread(..));
                expr.each_operand(|operand| level = level && self.stride(index(&operand), along) == Some(0));
                level.then_some(0)
            }
        }
    }
}
