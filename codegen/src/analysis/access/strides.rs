//! What an index depends on, and how it moves from one work-item or iteration to the next.

use std::sync::{Mutex, PoisonError};

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::smallvec;

use super::{Along, Condition, Counted, Guard, Loop, Sources, Summary, Tick};
use crate::analysis::index::{Atom, Index, Product};
use crate::ir::{Expr, GridQuery, GroupOp, Handle, Operand, Scalar, Walk};

/// Something that a number can be traced back through.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Node {
    Atom(Atom),
    Guard(Handle<Guard>),
}

/// Whether each node that has been asked about changes: along what, and whether within a group.
#[derive(Debug, Default)]
pub(super) struct Answers(Mutex<FxHashMap<(Along, bool), FxHashMap<Node, bool>>>);

impl Clone for Answers {
    fn clone(&self) -> Self {
        Self::default()
    }
}

impl Summary {
    /// Whether a number may change along an axis, or along a loop around it, while the other ids and iterations stay.
    pub fn depends_on(&self, index: Index, along: Along) -> bool {
        self.reaches(self.nodes(index).collect(), along, false)
    }

    /// The same of one atom.
    pub fn atom_depends_on(&self, atom: Atom, along: Along) -> bool {
        self.reaches(vec![Node::Atom(atom)], along, false)
    }

    /// Whether an atom may change along an axis between the work-items of one group.
    pub fn varies_in_group(&self, atom: Atom, axis: u8) -> bool {
        self.reaches(vec![Node::Atom(atom)], Along::Axis(axis), true)
    }

    fn nodes(&self, index: Index) -> impl Iterator<Item = Node> {
        self.indices.atoms(index).map(|atom| Node::Atom(self.indices[atom]))
    }

    /// Settles every node that it meets, so that all questions about a kernel together walk it once.
    fn reaches(&self, roots: Vec<Node>, along: Along, in_group: bool) -> bool {
        let belongs_to_group = |node: Node| match node {
            Node::Atom(Atom::Grid(query, _)) => query == GridQuery::GroupId,
            Node::Atom(Atom::Value(value)) => {
                matches!(self.definitions[&value].expr, Some(Expr::Group(GroupOp::Reduce(_) | GroupOp::Broadcast, _)))
            }
            _ => false,
        };
        let mut answers = self.answers.0.lock().unwrap_or_else(PoisonError::into_inner);
        let known = answers.entry((along, in_group)).or_default();
        let (mut waiting, mut changing, mut parts) = (roots.clone(), Vec::new(), Vec::new());
        let mut users: FxHashMap<Node, Vec<Node>> = FxHashMap::default();
        while let Some(node) = waiting.pop() {
            if known.contains_key(&node) {
                continue;
            }
            known.insert(node, false);
            let changes = !(in_group && belongs_to_group(node)) && self.trace(node, along, &mut parts);
            if changes || parts.iter().any(|part| known.get(part) == Some(&true)) {
                changing.push(node);
                parts.clear();
            }
            parts.iter().for_each(|&part| users.entry(part).or_default().push(node));
            waiting.append(&mut parts);
        }
        while let Some(node) = changing.pop() {
            known.insert(node, true);
            changing.extend(users.remove(&node).unwrap_or_default());
        }
        roots.iter().any(|root| known[root])
    }

    /// Says whether a node changes of its own accord, and adds those that it is made from.
    fn trace(&self, node: Node, along: Along, waiting: &mut Vec<Node>) -> bool {
        let atoms = |index: Index| self.nodes(index);
        let operand = |operand: Operand| atoms(self.index(operand));
        let is_outside = |tick: Tick| matches!(along, Along::Loop(label) if !self.loops[&label].span.contains(&tick));
        let arms = |join: Handle<Guard>| {
            let Guard { before, condition: Condition::Join { arms, .. } } = &self.guards[join] else {
                unreachable!("only a join has arms")
            };
            // The exits of a long scope share most of their guards.
            let (mut seen, mut guards) = (FxHashSet::default(), Vec::new());
            for &arm in arms {
                let own = self.guards_since(*before, arm).take_while(|&(guard, _)| seen.insert(guard));
                guards.extend(own.map(|(guard, _)| Node::Guard(guard)));
            }
            guards
        };
        match node {
            Node::Atom(atom) => match atom {
                Atom::Grid(_, axis) => return along == Along::Axis(axis),
                Atom::Iteration(label) => return along == Along::Loop(label),
                Atom::Input(_) => {}
                Atom::Extended(inner, _) => waiting.extend(atoms(inner)),
                Atom::Quotient(a, b) | Atom::Remainder(a, b) => waiting.extend(atoms(a).chain(atoms(b))),
                Atom::Phi(phi) if is_outside(self.phis[phi].tick) => {}
                Atom::Phi(phi) => match self.phis[phi].sources {
                    Sources::Join(join, ref values) => {
                        waiting.extend(values.iter().flatten().copied().flat_map(atoms).chain(arms(join)))
                    }
                    Sources::Carried { label, .. } if along == Along::Loop(label) => return true,
                    Sources::Carried { initial, next, .. } => {
                        waiting.extend(initial.into_iter().chain(next).flat_map(atoms))
                    }
                },
                Atom::Value(value) => match &self.definitions[&value] {
                    definition if is_outside(definition.tick) => {}
                    definition if definition.volatile => return true,
                    definition => match definition.expr {
                        Some(Expr::Thread(_, axis)) => return along == Along::Axis(axis),
                        Some(ref expr) => expr.each_operand(|inner| waiting.extend(operand(inner))),
                        None => {}
                    },
                },
            },
            Node::Guard(guard) => match self.guards[guard].condition {
                Condition::Branch(condition, _) => waiting.extend(operand(condition)),
                Condition::Running(label) | Condition::Finished(label) => {
                    let Loop { counted, entry, latch, .. } = self.loops[&label];
                    // Which iteration is the last also depends on how the others end.
                    waiting
                        .extend(self.guards_since(entry, latch.unwrap_or(entry)).map(|(guard, _)| Node::Guard(guard)));
                    if let Some(Counted { start, end, walk, .. }) = counted {
                        let step = if let Walk::Step { step, .. } = walk { step } else { end };
                        waiting.extend([start, end, step].into_iter().flat_map(operand));
                    }
                }
                // Neither sends a work-item another way.
                Condition::Check(_) | Condition::Join { complete: true, .. } => {}
                Condition::Join { .. } => waiting.extend(arms(guard)),
            },
        }
        false
    }

    /// What an index grows by in one step, if it does so evenly. Along an axis, that is within a group.
    ///
    /// It is exact modulo the index's width, unless the index [`extends`](Self::extends) a narrower one.
    pub fn stride(&mut self, index: Index, along: Along) -> Option<Index> {
        Some(self.split(index, along)?.0)
    }

    /// What an index is where the ids and iterations in `origin` are 0, if it has a stride along each.
    pub fn base(&mut self, index: Index, origin: &[Along]) -> Option<Index> {
        origin.iter().try_fold(index, |index, &along| Some(self.split(index, along)?.1))
    }

    /// Whether an index moves by way of a narrower integer. Its stride and base then hold only while that does not
    /// wrap, and while its stride fits the signed type.
    pub fn extends(&self, index: Index, along: Along) -> bool {
        self.indices.atoms(index).any(|atom| match self.indices[atom] {
            Atom::Extended(inner, _) => self.depends_on(inner, along),
            Atom::Phi(phi) => match self.phis[phi].sources {
                Sources::Carried { initial: Some(initial), step: Some(step), .. } => {
                    self.extends(initial, along) || self.extends(step, along)
                }
                _ => false,
            },
            _ => false,
        })
    }

    /// `(stride, rest)`, such that `index = stride * position + rest` and neither depends on the position.
    fn split(&mut self, index: Index, along: Along) -> Option<(Index, Index)> {
        let bits = self.indices.bits(index);
        let (mut stride, mut rest) = (Index::constant(0, bits), Index::constant(index.offset, bits));
        for (product, coefficient) in self.indices.terms(index.base).clone() {
            let (moving, fixed): (Product, Product) =
                product.into_iter().partition(|&atom| self.atom_depends_on(self.indices[atom], along));
            let factor = match fixed.is_empty() {
                true => Index::constant(coefficient, bits),
                false => self.indices.sum(bits, smallvec![(fixed, coefficient)], 0),
            };
            let (own_stride, own_rest) = match moving[..] {
                [] => (Index::constant(0, bits), Index::constant(1, bits)),
                [atom] => self.split_atom(self.indices[atom], bits, along)?,
                _ => return None,
            };
            for (total, part) in [(&mut stride, own_stride), (&mut rest, own_rest)] {
                let term = self.indices.multiply(factor, part)?;
                *total = self.indices.add(*total, term)?;
            }
        }
        Some((stride, rest))
    }

    fn split_atom(&mut self, atom: Atom, bits: u32, along: Along) -> Option<(Index, Index)> {
        let [zero, one] = [0, 1].map(|number| Index::constant(number, bits));
        match atom {
            Atom::Grid(GridQuery::GroupId, _) => Some((zero, self.indices.atom(atom, bits))),
            Atom::Grid(..) | Atom::Iteration(_) => Some((one, zero)),
            Atom::Extended(inner, source) => {
                let (stride, rest) = self.split(inner, along)?;
                let stride = self.indices.cast(stride, Scalar::integer(source.bytes(), true), bits)?;
                let extended = self.indices.cast(Index { offset: 0, ..rest }, source, bits)?;
                Some((stride, self.indices.add(extended, Index::constant(rest.offset, bits))?))
            }
            Atom::Phi(phi) => {
                let Sources::Carried { label, initial, step, .. } = self.phis[phi].sources else { return None };
                let progression = self.indices.progression(initial?, step?, label)?;
                let progression = self.indices.truncate(progression, bits)?;
                self.split(progression, along)
            }
            _ => None,
        }
    }
}
