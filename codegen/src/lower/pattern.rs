//! Tests a place against a pattern, and binds the pattern's names.

use std::rc::Rc;

use super::facts::{Datum, Fact};
use super::model::{Kind, Place, Spot, Value};
use super::value::{index, truth};
use super::{Flow, Lowering};
use crate::ir::{BinaryOp, CompareOp, Operand};
use crate::sort::sort_by_key;
use crate::syntax::{BindMode, Expr, FactId, Literal, LocalId, Pat, VariantName};

impl Pat {
    /// Calls `visit` on each name that it may bind, with the fact that decides it.
    fn each_binding(&self, visit: &mut impl FnMut(LocalId, BindMode, Option<FactId>)) {
        match self {
            Self::Any | Self::Equals(_) | Self::Constant(_) | Self::Between(..) | Self::Place(_) => {}
            Self::Name(local, fact) => visit(*local, BindMode::Plain, Some(*fact)),
            Self::Bind(local, mode, inner) => {
                visit(*local, *mode, None);
                inner.each_binding(visit);
            }
            Self::Deref(inner) => inner.each_binding(visit),
            Self::Positional(_, before, after) => before.iter().chain(*after).for_each(|part| part.each_binding(visit)),
            Self::Named(_, fields) => fields.iter().for_each(|(_, part)| part.each_binding(visit)),
            Self::Slice(before, rest, after) => {
                before.iter().chain(*rest).chain(*after).for_each(|part| part.each_binding(visit))
            }
            Self::Either(alternatives) => alternatives.iter().take(1).for_each(|first| first.each_binding(visit)),
        }
    }

    pub(super) fn borrows_mutably(&self) -> bool {
        let mut found = false;
        self.each_binding(&mut |_, mode, _| found |= mode == BindMode::RefMut);
        found
    }
}

/// The parts of a struct, variant or tuple that a pattern names.
struct Fields {
    /// The variant, if the type is an enum.
    variant: Option<usize>,
    parts: Vec<(usize, &'static Pat)>,
}

/// A name and what it gets. The value is not yet a copy, so it must be bound at once.
type Bound = (LocalId, BindMode, Value);

impl Lowering<'_> {
    fn fields(&self, pattern: &'static Pat, place: &Place) -> Flow<Fields> {
        let name = match pattern {
            Pat::Positional(Some(name), ..) | Pat::Named(name, _) => *name,
            _ => VariantName { written: "", fact: None },
        };
        let (variant, names, count) = match self.kind(place) {
            Kind::Tuple(count) => (None, &[][..], count),
            Kind::Number(_, lanes) => (None, &super::number::LANES[..], lanes.into()),
            Kind::Adt(ty) => {
                let variant = self.variant_named(ty.definition, name)?;
                let names = ty.definition.variants[variant].fields;
                (ty.definition.is_enum.then_some(variant), names, names.len())
            }
            _ => return self.refuse("this pattern cannot be matched on a device"),
        };
        let parts = match pattern {
            Pat::Positional(_, before, after) => {
                before.iter().enumerate().chain((count - after.len()..).zip(*after)).collect()
            }
            Pat::Named(_, fields) => {
                let position = |name| names.iter().position(|known| *known == name);
                let found =
                    fields.iter().map(|(name, part)| position(*name).map(|at| (at, part))).collect::<Option<_>>();
                found.map_or_else(|| self.refuse("this pattern names a field that a device does not have"), Ok)?
            }
            _ => Vec::new(),
        };
        Ok(Fields { variant, parts })
    }

    /// The place of each element pattern, and of the pattern for the rest.
    fn elements(&mut self, pattern: &'static Pat, place: &Place) -> Flow<Vec<(&'static Pat, Place)>> {
        let Pat::Slice(before, rest, after) = pattern else { return Ok(Vec::new()) };
        let len = self.len(place)?;
        let mut parts = Vec::new();
        for (at, part) in before.iter().enumerate() {
            parts.push((part, self.element(place, index(at))?));
        }
        if let Some(rest) = rest {
            let between = self.arithmetic(BinaryOp::Sub, len, index(before.len() + after.len()));
            parts.push((rest, self.subslice(place, index(before.len()), between)?));
        }
        for (at, part) in after.iter().enumerate() {
            let at = self.arithmetic(BinaryOp::Sub, len, index(after.len() - at));
            parts.push((part, self.element(place, at)?));
        }
        Ok(parts)
    }

    /// Whether the value there matches.
    pub(super) fn matches(&mut self, pattern: &'static Pat, place: &Place) -> Flow<Operand> {
        match pattern {
            Pat::Any | Pat::Place(_) => Ok(truth(true)),
            Pat::Bind(_, _, inner) => self.matches(inner, place),
            Pat::Name(_, fact) | Pat::Constant(fact) => match self.fact(*fact)? {
                Fact::Constant(datum) => self.matches_constant(&datum, place),
                _ => Ok(truth(true)),
            },
            Pat::Deref(inner) => self.follow(place).and_then(|target| self.matches(inner, &target)),
            Pat::Equals(constant) => {
                let constant = self.pattern_constant(constant, place)?;
                self.equal(place, &Place::of(constant))
            }
            Pat::Between(low, high, inclusive) => {
                let mut holds = truth(true);
                for (bound, op) in
                    [(low, CompareOp::Ge), (high, if *inclusive { CompareOp::Le } else { CompareOp::Lt })]
                {
                    let Some(bound) = bound else { continue };
                    let bound = self.pattern_constant(bound, place)?;
                    let within = self.compare(op, place, &Place::of(bound), None)?;
                    holds = self.arithmetic(BinaryOp::And, holds, within);
                }
                Ok(holds)
            }
            Pat::Either(alternatives) => alternatives
                .iter()
                .try_fold(truth(false), |any, next| self.or_else(any, |this| this.matches(next, place))),
            Pat::Positional(..) | Pat::Named(..) => {
                let (place, _) = self.innermost(place)?;
                let Fields { variant, parts } = self.fields(pattern, &place)?;
                let is_variant = match variant {
                    Some(variant) => self.tag_at(&place).map(|held| self.is_variant(&place, held, variant))?,
                    None => truth(true),
                };
                parts.into_iter().try_fold(is_variant, |all, (at, part)| {
                    self.and_then(all, |this| {
                        this.part(&place, variant.unwrap_or(0), at).and_then(|field| this.matches(part, &field))
                    })
                })
            }
            Pat::Slice(before, rest, after) => {
                let place = self.sequence(place)?;
                let len = self.len(&place)?;
                let fits = self.test(
                    if rest.is_some() { CompareOp::Ge } else { CompareOp::Eq },
                    len,
                    index(before.len() + after.len()),
                );
                let parts = self.elements(pattern, &place)?;
                parts
                    .into_iter()
                    .try_fold(fits, |all, (part, element)| self.and_then(all, |this| this.matches(part, &element)))
            }
        }
    }

    /// A constant is matched part by part, and never by an impl of `PartialEq`.
    fn matches_constant(&mut self, constant: &Datum, place: &Place) -> Flow<Operand> {
        let (place, _) = self.innermost(place)?;
        let (holds, variant, parts) = match constant {
            Datum::Named(_, inner) | Datum::Ref(inner) => return self.matches_constant(inner, &place),
            Datum::Adt(_, variant, fields) => {
                (self.tag_at(&place).map(|held| self.is_variant(&place, held, *variant))?, *variant, fields)
            }
            Datum::Tuple(parts) => (truth(true), 0, parts),
            Datum::Array(elements) if !matches!(elements.first(), Some(Datum::Scalar(..))) => {
                let len = self.len(&place)?;
                let fits = self.test(CompareOp::Eq, len, index(elements.len()));
                return elements.iter().enumerate().try_fold(fits, |all, (at, element)| {
                    self.and_then(all, |this| {
                        this.element(&place, index(at)).and_then(|at| this.matches_constant(element, &at))
                    })
                });
            }
            // Numbers, arrays of them, and strings.
            _ => return self.constant(constant).and_then(|constant| self.equal(&place, &Place::of(constant))),
        };
        parts.iter().enumerate().try_fold(holds, |all, (at, part)| {
            self.and_then(all, |this| {
                this.part(&place, variant, at).and_then(|field| this.matches_constant(part, &field))
            })
        })
    }

    /// A literal in a pattern, or the end of a range. A literal there has the type of what it is compared with.
    fn pattern_constant(&mut self, constant: &'static Expr, place: &Place) -> Flow<Value> {
        let (place, _) = self.innermost(place)?;
        match (&constant.2, self.kind(&place)) {
            (crate::syntax::ExprKind::Literal(literal, _), Kind::Number(primitive, _)) => {
                Ok(literal.typed(primitive).into())
            }
            (crate::syntax::ExprKind::Literal(Literal::Int(value), _), _) if let Some(wide) = self.wide_at(&place) => {
                Ok(wide.constant(*value))
            }
            _ => self.eval(constant),
        }
    }

    /// Binds the names of a pattern that matches, or assigns to its places.
    pub(super) fn declare(&mut self, pattern: &'static Pat, place: &Place) -> Flow<()> {
        self.bind(pattern, place, self.frame.facts.is_some())
    }

    /// As `declare`. Only with `named` do immutable values take the name into the C.
    pub(super) fn bind(&mut self, pattern: &'static Pat, place: &Place, named: bool) -> Flow<()> {
        let mut bound = Vec::new();
        self.take_apart(pattern, place, false, &mut bound)?;
        for (local, mode, value) in bound {
            let name = self.frame.local_name(local);
            let is_code = matches!(value, Value::Closure(..) | Value::Opaque(_));
            let home = if value.has_state() || (mode == BindMode::Mutable && !is_code) {
                self.variable(Some(name.to_owned()), &value)?
            } else {
                if named {
                    self.name(&value, name);
                }
                Place::of(self.freeze(&value, Some(name))?)
            };
            if let (Value::Opaque(opaque), true) = (&value, named) {
                self.name_local(opaque, name);
            }
            self.frame.set_local(local, home);
        }
        Ok(())
    }

    /// `let pattern;`
    pub(super) fn declare_unset(&mut self, pattern: &Pat) -> Flow<()> {
        pattern.each_binding(&mut |local, _, _| {
            let cell = self.new_cell(Some(self.frame.local_name(local).to_owned()));
            self.frame.set_local(local, Place::Spot(Spot::Cell(cell, index(0))));
        });
        Ok(())
    }

    /// `by_ref` is Rust's default binding mode, which a pattern enters when it passes through a reference.
    fn take_apart(&mut self, pattern: &'static Pat, place: &Place, by_ref: bool, bound: &mut Vec<Bound>) -> Flow<()> {
        match pattern {
            Pat::Any | Pat::Equals(_) | Pat::Constant(_) | Pat::Between(..) => Ok(()),
            Pat::Name(local, fact) => {
                if matches!(self.fact(*fact)?, Fact::Variable) {
                    let value = if by_ref { self.borrow(place)? } else { self.read(place, true)? };
                    bound.push((*local, BindMode::Plain, value));
                }
                Ok(())
            }
            Pat::Bind(local, mode, inner) => {
                let value = match mode {
                    // It is about to be copied into its own cell.
                    BindMode::Mutable => self.read(place, false)?,
                    BindMode::Plain if !by_ref => self.read(place, true)?,
                    _ => self.borrow(place)?,
                };
                bound.push((*local, *mode, value));
                self.take_apart(inner, place, by_ref, bound)
            }
            Pat::Place(target) => {
                let value = self.read(place, true)?;
                let target = self.place(target, true)?;
                self.write(&target, &value)
            }
            Pat::Deref(inner) => self.follow(place).and_then(|target| self.take_apart(inner, &target, false, bound)),
            Pat::Positional(..) | Pat::Named(..) => {
                let (place, depth) = self.innermost(place)?;
                let Fields { variant, parts } = self.fields(pattern, &place)?;
                if variant.is_some_and(|variant| !self.may_hold(&place, variant)) {
                    // Reading the tag tells an enclosing loop that it relied on this.
                    return self.tag_at(&place).and_then(|_| self.unreachable());
                }
                parts.into_iter().try_for_each(|(at, part)| {
                    let field = self.part(&place, variant.unwrap_or(0), at)?;
                    self.take_apart(part, &field, by_ref || depth > 0, bound)
                })
            }
            Pat::Slice(..) => {
                let (place, depth) = self.innermost(place)?;
                let place = self.sequence(&place)?;
                let parts = self.elements(pattern, &place)?;
                parts
                    .into_iter()
                    .try_for_each(|(part, element)| self.take_apart(part, &element, by_ref || depth > 0, bound))
            }
            Pat::Either(alternatives) => self.take_apart_either(alternatives, place, by_ref, bound),
        }
    }

    /// The names that a pattern does bind.
    fn variables(&self, pattern: &Pat, names: &mut Vec<(LocalId, BindMode)>) -> Flow<()> {
        let mut found = Vec::new();
        pattern.each_binding(&mut |local, mode, fact| found.push((local, mode, fact)));
        for (local, mode, fact) in found {
            if matches!(fact.map(|fact| self.fact(fact)).transpose()?, None | Some(Fact::Variable)) {
                names.push((local, mode));
            }
        }
        Ok(())
    }

    /// The names get their values from the first alternative that matches.
    fn take_apart_either(
        &mut self,
        alternatives: &'static [Pat],
        place: &Place,
        by_ref: bool,
        bound: &mut Vec<Bound>,
    ) -> Flow<()> {
        let mut names = Vec::new();
        self.variables(&alternatives[0], &mut names)?;
        if names.is_empty() {
            return Ok(());
        }
        sort_by_key(&mut names, |&(local, _)| local);
        let values = |this: &mut Self, alternative| {
            let mut own = Vec::new();
            this.take_apart(alternative, place, by_ref, &mut own)?;
            sort_by_key(&mut own, |&(local, ..)| local);
            Ok(Value::Tuple(own.into_iter().map(|(.., value)| value).collect::<Rc<_>>()))
        };
        let chosen = self.choose(|this, cases| {
            for alternative in &alternatives[..alternatives.len() - 1] {
                let holds = this.matches(alternative, place)?;
                if let Some(value) = this.case(cases, holds, |this| values(this, alternative))? {
                    return Ok(value);
                }
            }
            values(this, &alternatives[alternatives.len() - 1])
        })?;
        let Value::Tuple(values) = chosen else { return self.unreachable() };
        bound.extend(names.into_iter().zip(values.iter()).map(|((local, mode), value)| (local, mode, value.clone())));
        Ok(())
    }
}
