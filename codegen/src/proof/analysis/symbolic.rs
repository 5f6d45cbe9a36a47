//! Numbers, ids, loops and stores as polynomials: what the parts of the walk pass to each other.

use crate::ir::{Memory, Scalar, Type};
use crate::proof::solver::{Needs, Poly};

/// What is known of an integer or boolean.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Number {
    pub poly: Poly,
    pub needs: Needs,
    /// Whether the number equals `poly`, and is not only congruent to it.
    pub exact: bool,
}

impl Number {
    pub fn exactly(poly: impl Into<Poly>) -> Self {
        Self { poly: poly.into(), needs: Needs::NOTHING, exact: true }
    }
}

/// The ids along one axis of the grid.
pub struct Axis {
    pub global: Poly,
    pub size: Poly,
    /// The id after the last that is considered.
    pub end: Poly,
    /// The local and the group id, where the group size is known.
    pub in_group: Option<(Poly, Poly)>,
}

/// The kind of a type that the analysis follows: one integer or boolean.
pub fn followed(ty: Type) -> Option<Scalar> {
    (ty.lanes == 1 && !ty.scalar.is_float()).then_some(ty.scalar)
}

/// The bounds of a counted loop: the counter is in `start..end`, exactly.
pub struct Bounds {
    pub start: Poly,
    pub end: Poly,
    pub step: Option<Poly>,
    pub needs: Needs,
}

/// Bytes that a work-item has written.
#[derive(Clone)]
pub struct Stored {
    pub memory: Memory,
    pub start: Poly,
    pub bytes: i128,
    /// For each enclosing loop, the distance between the bytes of two iterations in a row, and the trip count.
    pub repeats: Vec<(Poly, Poly)>,
    pub needs: Needs,
}
