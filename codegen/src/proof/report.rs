//! Why a check stayed.

use std::fmt;

use crate::ir::{Location, Site, SiteKind};

/// A check that a variant still makes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Remaining {
    /// Where it would panic.
    pub at: Location,
    /// What it checks.
    pub kind: SiteKind,
    /// Why it stayed.
    pub reason: Reason,
    pub(super) site: Site,
}

/// Why a check could not be proved to pass.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Reason {
    /// It depends on a number that was read from memory.
    ReadFromMemory,
    /// It is made once before its loop, and in each iteration only if that fails.
    Hoisted,
    /// It depends on a variable whose changes in a loop have no known bound.
    ChangedByLoop,
    /// It depends on the result of an operation without known bounds.
    Unbounded,
    /// It depends on the launch, and the variant is for all launches.
    DependsOnLaunch,
    /// The numbers of the launch do not rule out that it fails.
    MayFail,
    /// It is a plain panic in code that may be reached.
    Reachable,
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::ReadFromMemory => "it depends on a value read from memory",
            Self::Hoisted => "it runs once before its loop, and in each turn only if that fails",
            Self::ChangedByLoop => "it depends on a variable that a loop changes without a known bound",
            Self::Unbounded => "it depends on a computed value without known bounds, such as a cast float",
            Self::DependsOnLaunch => "it depends on the launch",
            Self::MayFail => "this launch's grid, lengths and arguments do not rule out that it fails",
            Self::Reachable => "the branch that leads to it may be taken",
        })
    }
}

impl fmt::Display for Remaining {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let what = match self.kind {
            SiteKind::Bounds => "bounds check",
            SiteKind::Overflow => "overflow check",
            SiteKind::Division => "division check",
            SiteKind::Assertion | SiteKind::Stdout | SiteKind::Stderr => "assertion",
        };
        write!(f, "{}: the {what} stays: {}", self.at, self.reason)
    }
}
