//! How a piece of syntax uses variables, which decides what a closure captures and when a place may be evaluated.

use super::facts::{Adjustment, Fact, Facts};
use crate::syntax::{BindMode, Expr, ExprKind, LocalId, Pat};

/// The step of a [`Path`] that is a dereference.
pub(super) const DEREF: &str = "*";

/// A variable, and some fields and dereferences.
#[derive(Clone, PartialEq)]
pub(super) struct Path {
    pub local: LocalId,
    pub fields: Vec<&'static str>,
}

impl Path {
    /// The path that is all of an expression.
    pub fn of(expr: &Expr) -> Option<Self> {
        match expr.2 {
            ExprKind::Local(local) | ExprKind::LocalOrItem(local, _) | ExprKind::Matched(local, ..) => {
                Some(Self { local, fields: Vec::new() })
            }
            ExprKind::Field(base, name) => Self::of(base).map(|path| path.then(name)),
            ExprKind::Deref(base) => Self::of(base).map(|path| path.then(DEREF)),
            _ => None,
        }
    }

    fn then(mut self, step: &'static str) -> Self {
        self.fields.push(step);
        self
    }

    pub fn contains(&self, inner: &Self) -> bool {
        self.local == inner.local && inner.fields.starts_with(&self.fields)
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Usage {
    /// It is copied or moved.
    Taken,
    /// A pattern may copy or move parts of it.
    Matched,
    /// It, or something behind it, is looked at.
    Seen,
    /// An element of it, or something behind it, is changed.
    ChangedInside,
    /// It is itself assigned or mutably borrowed.
    Changed,
}

impl Usage {
    pub fn changes(self) -> bool {
        matches!(self, Self::Changed | Self::ChangedInside)
    }

    pub fn inside(self) -> Self {
        if self.changes() { Self::ChangedInside } else { Self::Seen }
    }
}

/// What an expression does.
#[derive(Default)]
pub(super) struct Mentions {
    pub paths: Vec<(Path, Usage)>,
    /// Whether it calls anything, other than through an operator.
    pub calls: bool,
}

impl Mentions {
    pub fn of(expr: &Expr, facts: &Facts) -> Self {
        let mut walk = Walk { found: Self::default(), facts };
        walk.expr(expr, Usage::Taken);
        walk.found
    }

    /// Whether it changes one of these variables, or what they point to.
    pub fn changes(&self, is_wanted: impl Fn(LocalId) -> bool) -> bool {
        self.paths.iter().any(|(path, usage)| usage.changes() && is_wanted(path.local))
    }
}

struct Walk<'a> {
    found: Mentions,
    facts: &'a Facts,
}

impl Walk<'_> {
    fn values<'e>(&mut self, exprs: impl IntoIterator<Item = &'e Expr>) {
        exprs.into_iter().for_each(|expr| self.expr(expr, Usage::Taken));
    }

    fn expr(&mut self, expr: &Expr, usage: Usage) {
        use ExprKind::*;
        if let Some(path) = Path::of(expr) {
            return self.found.paths.push((path, usage));
        }
        match expr.2 {
            Literal(..) | Text(_) | Local(_) | LocalOrItem(..) | Matched(..) | Constant(_) | Callee(..)
            | Continue(_) => {}
            Field(base, _) | Deref(base) => self.expr(base, usage.inside()),
            Index(base, at, ..) => {
                self.expr(base, usage.inside());
                self.values([at]);
            }
            Borrow(mutable, place) => self.expr(place, if mutable { Usage::Changed } else { Usage::Seen }),
            Compare(_, left, right, _) => [left, right].into_iter().for_each(|side| self.expr(side, Usage::Seen)),
            Assign(target, value) => {
                self.pattern(target);
                self.values([value]);
            }
            Compound(_, target, value, ..) => {
                self.expr(target, Usage::Changed);
                self.values([value]);
            }
            Call(callee, arguments) => {
                self.found.calls = true;
                self.expr(callee, Usage::Seen);
                self.values(arguments);
            }
            Method(_, facts, arguments) => {
                self.found.calls = true;
                let usage = match facts.and_then(|[_, adjustment]| self.facts.answers.get(adjustment as usize)) {
                    Some(Fact::Adjust(Adjustment { derefs: 0, borrow: None })) => Usage::Taken,
                    Some(Fact::Adjust(Adjustment { borrow: None | Some(false), .. })) => Usage::Seen,
                    Some(Fact::Adjust(Adjustment { derefs: 1.., .. })) => Usage::ChangedInside,
                    _ => Usage::Changed,
                };
                arguments
                    .iter()
                    .enumerate()
                    .for_each(|(at, part)| self.expr(part, if at == 0 { usage } else { Usage::Taken }));
            }
            Declare(pattern, value, otherwise) => {
                value.into_iter().for_each(|value| self.matched(value, [pattern]));
                self.values(otherwise);
            }
            Let(pattern, value) => self.matched(value, [pattern]),
            Match(value, arms) => {
                self.matched(value, arms.iter().map(|arm| &arm.0));
                arms.iter().for_each(|arm| self.values(arm.1.iter().chain([&arm.2])));
            }
            Construct(_, _, fields, rest) => {
                self.values(fields.iter().map(|(_, value)| value));
                rest.into_iter().for_each(|rest| self.expr(rest, Usage::Matched));
            }
            Report(_, format) => format.arguments.iter().for_each(|(value, ..)| self.expr(value, Usage::Seen)),
            Closure(closure) => self.values([&closure.body]),
            Tuple(parts) | Array(parts) => self.values(parts),
            Block(statements, tail) => self.values(statements.iter().chain(tail)),
            If(condition, then, otherwise) => self.values([condition, then].into_iter().chain(otherwise)),
            Loop(_, condition, body) => self.values(condition.into_iter().chain([body])),
            Binary(_, first, second, _) | And(first, second) | Or(first, second) | For(_, _, first, second, _) => {
                self.values([first, second]);
            }
            Coerce(inner, _)
            | Repeat(inner, _)
            | Neg(inner, _)
            | Not(inner, _)
            | Cast(inner, _)
            | Labelled(_, inner)
            | Try(inner, _) => self.values([inner]),
            Break(_, value) | Return(value) => self.values(value),
        }
    }

    fn matched<'p>(&mut self, value: &Expr, patterns: impl IntoIterator<Item = &'p Pat>) {
        let mut usage = Usage::Matched;
        for pattern in patterns {
            match (self.pattern(pattern), pattern) {
                (true, _) => usage = Usage::Changed,
                (_, Pat::Bind(_, BindMode::Plain | BindMode::Mutable, _)) if !usage.changes() => usage = Usage::Taken,
                _ => {}
            }
        }
        self.expr(value, usage);
    }

    /// Says whether it has a `ref mut`.
    fn pattern(&mut self, pattern: &Pat) -> bool {
        let mut any =
            |parts: &mut dyn Iterator<Item = &Pat>| parts.fold(false, |found, part| self.pattern(part) | found);
        match *pattern {
            Pat::Any | Pat::Name(..) | Pat::Equals(_) | Pat::Constant(_) | Pat::Between(..) => false,
            Pat::Bind(_, mode, inner) => self.pattern(inner) || mode == BindMode::RefMut,
            Pat::Deref(inner) => self.pattern(inner),
            Pat::Positional(_, before, after) => any(&mut before.iter().chain(after)),
            Pat::Slice(before, rest, after) => any(&mut before.iter().chain(rest).chain(after)),
            Pat::Named(_, fields) => any(&mut fields.iter().map(|(_, field)| field)),
            Pat::Either(cases) => any(&mut cases.iter()),
            Pat::Place(ref place) => {
                self.expr(place, Usage::Changed);
                false
            }
        }
    }
}
