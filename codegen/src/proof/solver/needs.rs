//! What a conclusion assumes about the launch, so that a precondition holds only what some change relies on.

use super::Poly;

/// A set of inequalities over the inputs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Needs(u32);

impl Needs {
    pub const NOTHING: Self = Self(0);
}

enum Node {
    AtLeastZero(Poly),
    Both(Needs, Needs),
}

/// All such sets. A union takes constant time.
#[derive(Default)]
pub struct Ledger(Vec<Node>);

impl Ledger {
    fn add(&mut self, node: Node) -> Needs {
        self.0.push(node);
        Needs(self.0.len() as u32)
    }

    pub fn at_least_zero(&mut self, poly: Poly) -> Needs {
        self.add(Node::AtLeastZero(poly))
    }

    pub fn both(&mut self, a: Needs, b: Needs) -> Needs {
        match (a, b) {
            (Needs::NOTHING, only) | (only, Needs::NOTHING) => only,
            _ if a == b => a,
            _ => self.add(Node::Both(a, b)),
        }
    }

    pub fn all(&mut self, sets: impl IntoIterator<Item = Needs>) -> Needs {
        sets.into_iter().fold(Needs::NOTHING, |all, needs| self.both(all, needs))
    }

    /// The polynomials that must be at least zero for all of `sets` to hold.
    pub fn inequalities(&self, mut sets: Vec<Needs>) -> Vec<Poly> {
        let mut seen = vec![false; self.0.len() + 1];
        seen[0] = true;
        let mut found = Vec::new();
        while let Some(Needs(index)) = sets.pop() {
            if !std::mem::replace(&mut seen[index as usize], true) {
                match &self.0[index as usize - 1] {
                    Node::AtLeastZero(poly) => found.push(poly.clone()),
                    Node::Both(a, b) => sets.extend([a, b]),
                }
            }
        }
        found
    }
}
