//! Conditions on unknown integers.

use super::linear::Linear;

/// A condition.
#[derive(Clone, Debug, PartialEq)]
pub enum Formula {
    AtLeastZero(Linear),
    Zero(Linear),
    All(Vec<Formula>),
    Any(Vec<Formula>),
}

impl Formula {
    pub const TRUE: Self = Self::All(Vec::new());
    pub const FALSE: Self = Self::Any(Vec::new());

    /// Its value, if that depends on nothing.
    pub fn as_constant(&self) -> Option<bool> {
        match self {
            Self::All(parts) if parts.is_empty() => Some(true),
            Self::Any(parts) if parts.is_empty() => Some(false),
            _ => None,
        }
    }

    pub fn all(parts: impl IntoIterator<Item = Self>) -> Self {
        Self::junction(true, &mut parts.into_iter())
    }

    pub fn any(parts: impl IntoIterator<Item = Self>) -> Self {
        Self::junction(false, &mut parts.into_iter())
    }

    fn junction(all: bool, parts: &mut dyn Iterator<Item = Self>) -> Self {
        let mut flat = Vec::new();
        for part in parts {
            match (part, all) {
                (part, _) if part.as_constant() == Some(!all) => return part,
                (Self::All(inner), true) | (Self::Any(inner), false) => flat.extend(inner),
                (part, _) => flat.push(part),
            }
        }
        match flat.len() {
            1 => flat.remove(0),
            _ if all => Self::All(flat),
            _ => Self::Any(flat),
        }
    }

    /// `then` where this holds, and `otherwise` elsewhere.
    pub fn select(self, then: Self, otherwise: Self) -> Self {
        let negated = self.negated();
        Self::any([Self::all([self, then]), Self::all([negated, otherwise])])
    }

    pub fn negated(&self) -> Self {
        match self {
            Self::AtLeastZero(sum) => Self::AtLeastZero(-sum - 1),
            Self::Zero(sum) => Self::Any(vec![Self::AtLeastZero(-sum - 1), Self::AtLeastZero(sum - 1)]),
            Self::All(parts) => Self::any(parts.iter().map(Self::negated)),
            Self::Any(parts) => Self::all(parts.iter().map(Self::negated)),
        }
    }

    /// Whether it holds for these values of the unknowns. A sum that overflowed rules nothing out.
    pub fn holds(&self, values: &[i128]) -> bool {
        match self {
            Self::AtLeastZero(sum) => sum.overflowed || sum.evaluate(values) >= 0,
            Self::Zero(sum) => sum.overflowed || sum.evaluate(values) == 0,
            Self::All(parts) => parts.iter().all(|part| part.holds(values)),
            Self::Any(parts) => parts.iter().any(|part| part.holds(values)),
        }
    }
}
