//! A race, in words.

use std::fmt;

use crate::ir::Location;

/// Two accesses that race, or that could not be shown not to.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Race {
    /// The memory or image that they touch.
    pub name: String,
    /// An element that both touch, if one is known.
    pub element: Option<u64>,
    /// At least one of them writes.
    pub accesses: [Touch; 2],
    /// Why the race is not certain, unless it is.
    pub doubt: Option<Doubt>,
}

/// One side of a [`Race`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Touch {
    /// Where it was written.
    pub at: Location,
    /// Whether it writes.
    pub writes: bool,
    /// A work-item that makes it, if one is known.
    pub work_item: Option<[u64; 3]>,
}

/// Why a race is neither certain nor ruled out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Doubt {
    /// An index does not follow from the launch's numbers.
    Index,
    /// The indices can be the same, but whether both accesses happen does not follow from those numbers.
    Condition,
    /// The question was too hard.
    Effort,
}

impl fmt::Display for Race {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [mut write, mut other] = self.accesses;
        if !write.writes {
            std::mem::swap(&mut write, &mut other);
        }
        let element = self.element.map(|element| format!("[{element}]")).unwrap_or_default();
        let verb = if other.writes { "write" } else { "read" };
        let who = |touch: Touch, unknown: &str| {
            touch.work_item.map_or(unknown.to_owned(), |ids| format!("work-item {ids:?}"))
        };
        write!(
            f,
            "{} writes `{}{element}` at {}, and {} ",
            who(write, "one work-item"),
            self.name,
            write.at,
            who(other, "another")
        )?;
        let reason = match self.doubt {
            None if self.element.is_some() => return write!(f, "{verb}s it at {}", other.at),
            None => return write!(f, "{verb}s the same place at {}", other.at),
            Some(Doubt::Index) => "an index depends on more than the launch's integers",
            Some(Doubt::Condition) => "no condition on the launch's integers keeps them apart",
            Some(Doubt::Effort) => "their indices are too intricate to tell apart",
        };
        write!(f, "may {verb} the same place at {}: {reason}", other.at)
    }
}
