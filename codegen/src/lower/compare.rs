//! `==`, `<` and `clone` on values of any type, as std and the derives define them.

use oxcl_types::adt::OPTION;
use oxcl_types::layout::Origin;

use super::place::{Kind, Place};
use super::value::{Value, index, known, tag, truth};
use super::{Flow, Lowering};
use crate::facts::AdtType;
use crate::ir::{CompareOp, Operand, Scalar};

/// An order is the tag of an `Ordering`, or this where `partial_cmp` gives `None`.
const UNORDERED: usize = 3;
const LESS: usize = 0;
const EQUAL: usize = 1;
const GREATER: usize = 2;

impl Lowering<'_> {
    fn operands(&mut self, a: &Place, b: &Place) -> Flow<(Place, Place, Vec<Value>)> {
        let (a, b) = (self.innermost(a)?.0, self.innermost(b)?.0);
        let references = vec![self.borrow(&a)?, self.borrow(&b)?];
        Ok((a, b, references))
    }

    fn require_derive(&self, ty: AdtType, name: &str) -> Flow<()> {
        if ty.definition.origin == Origin::Library || ty.definition.derives.contains(&name) {
            return Ok(());
        }
        self.refuse_missing_impl(name, ty.definition.name)
    }

    /// The section of a type of the library, if that defines this comparison for itself.
    fn section_with(&self, ty: AdtType, comparison: &'static str) -> Option<&'static str> {
        ty.library_name().filter(|section| self.library.find(section, comparison).is_some())
    }

    /// How many fields a tuple, or this variant, has.
    fn field_count(&self, place: &Place, variant: usize) -> usize {
        match self.kind(place) {
            Kind::Tuple(count) => count,
            Kind::Adt(ty) => ty.definition.variants[variant].fields.len(),
            _ => 0,
        }
    }

    pub(super) fn compare(&mut self, op: CompareOp, a: &Place, b: &Place) -> Flow<Operand> {
        let (a, b, references) = self.operands(a, b)?;
        if let (Kind::Number(_, 1), Kind::Number(_, 1)) = (self.kind(&a), self.kind(&b)) {
            let (a, b) = (self.read_number_at(&a)?, self.read_number_at(&b)?);
            let (a, b) = self.unify(a, b);
            return Ok(self.test(op, a.operand, b.operand));
        }
        let (name, method, accepted) = match op {
            CompareOp::Eq => return self.equal(&a, &b),
            CompareOp::Ne => ("PartialEq", "ne", None),
            CompareOp::Lt => ("PartialOrd", "lt", Some([LESS, LESS])),
            CompareOp::Le => ("PartialOrd", "le", Some([LESS, EQUAL])),
            CompareOp::Gt => ("PartialOrd", "gt", Some([GREATER, GREATER])),
            CompareOp::Ge => ("PartialOrd", "ge", Some([GREATER, EQUAL])),
        };
        if let Some(result) = self.call_impl(name, method, &a, Some(&b), references)? {
            return self.operand(result);
        }
        let Some([first, second]) = accepted else { return self.equal(&a, &b).map(|same| self.not(same)) };
        let order = self.order(&a, &b, false)?;
        let is_first = self.test(CompareOp::Eq, order, tag(first));
        self.or_else(is_first, |this| {
            Ok(if first == second { truth(false) } else { this.test(CompareOp::Eq, order, tag(second)) })
        })
    }

    pub(super) fn equal(&mut self, a: &Place, b: &Place) -> Flow<Operand> {
        let (a, b, references) = self.operands(a, b)?;
        if let Some(result) = self.call_impl("PartialEq", "eq", &a, Some(&b), references.clone())? {
            return self.operand(result);
        }
        let fields = |this: &mut Self, variant, count| {
            (0..count).try_fold(truth(true), |all, at| {
                this.and_then(all, |this| {
                    let (a, b) = (this.part(&a, variant, at)?, this.part(&b, variant, at)?);
                    this.equal(&a, &b)
                })
            })
        };
        match (self.kind(&a), self.kind(&b)) {
            (Kind::Number(_, 1), Kind::Number(_, 1)) => self.compare(CompareOp::Eq, &a, &b),
            (Kind::Number(_, lanes), Kind::Number(..)) => fields(self, 0, lanes.into()),
            (Kind::Tuple(count), Kind::Tuple(_)) => fields(self, 0, count),
            (Kind::Sequence, Kind::Sequence) => {
                self.call_library("Slice", "equals", references).and_then(|same| self.operand(same))
            }
            (Kind::Adt(ty), _) if let Some(section) = self.section_with(ty, "equals") => {
                self.call_library(section, "equals", references).and_then(|same| self.operand(same))
            }
            (Kind::Adt(ty), Kind::Adt(other)) if ty.is_same_as(other) => {
                self.require_derive(ty, "PartialEq")?;
                let (first, second) = (self.tag_at(&a)?, self.tag_at(&b)?);
                let same_variant = self.test(CompareOp::Eq, first, second);
                if ty.definition.variants.iter().all(|variant| variant.fields.is_empty()) {
                    return Ok(same_variant);
                }
                self.and_then(same_variant, |this| {
                    let same = this.for_variant(&a, &mut |this, variant| match this.may_hold(&b, variant) {
                        true => fields(this, variant, this.field_count(&a, variant)).map(Value::bool),
                        false => Ok(Value::bool(truth(false))),
                    })?;
                    this.operand(same)
                })
            }
            (Kind::Nothing, _) | (_, Kind::Nothing) => self.unreachable(),
            _ => self.refuse_missing_impl("PartialEq", &self.describe(&a)),
        }
    }

    /// `cmp` if `total`, else `partial_cmp`.
    pub(super) fn order(&mut self, a: &Place, b: &Place, total: bool) -> Flow<Operand> {
        let (a, b, references) = self.operands(a, b)?;
        let (name, method) = if total { ("Ord", "cmp") } else { ("PartialOrd", "partial_cmp") };
        if let Some(result) = self.call_impl(name, method, &a, (!total).then_some(&b), references.clone())? {
            return self.order_of(result);
        }
        let fields = |this: &mut Self, variant| {
            (0..this.field_count(&a, variant)).try_fold(tag(EQUAL), |so_far, at| {
                this.then_order(so_far, |this| {
                    let (a, b) = (this.part(&a, variant, at)?, this.part(&b, variant, at)?);
                    this.order(&a, &b, total)
                })
            })
        };
        match (self.kind(&a), self.kind(&b)) {
            (Kind::Number(_, 1), Kind::Number(_, 1)) => {
                let (a, b) = (self.read_number_at(&a)?, self.read_number_at(&b)?);
                let (a, b) = self.unify(a, b);
                Ok(self.order_numbers(a.operand, b.operand))
            }
            (Kind::Tuple(_), Kind::Tuple(_)) => fields(self, 0),
            (Kind::Sequence, Kind::Sequence) => self
                .call_library("Slice", if total { "total_order" } else { "partial_order" }, references)
                .and_then(|order| self.order_of(order)),
            (Kind::Adt(ty), _) if let Some(section) = self.section_with(ty, "partial_order") => {
                self.call_library(section, "partial_order", references).and_then(|order| self.order_of(order))
            }
            (Kind::Adt(ty), _) if ty.is_text() => self.refuse("a device cannot order strings; compare byte strings"),
            (Kind::Adt(ty), _) if ty.library_name() == Some("Reverse") => {
                let (a, b) = (self.part(&a, 0, 0)?, self.part(&b, 0, 0)?);
                self.order(&b, &a, total)
            }
            (Kind::Adt(ty), Kind::Adt(other)) if ty.is_same_as(other) => {
                self.require_derive(ty, name)?;
                let discriminants: Vec<_> = ty.definition.variants.iter().map(|variant| variant.discriminant).collect();
                let scalar = if discriminants.iter().any(|&value| value < 0) { Scalar::I64 } else { Scalar::U64 };
                let (first, second) = (self.tag_at(&a)?, self.tag_at(&b)?);
                let (first, second) =
                    (self.look_up(first, &discriminants, scalar), self.look_up(second, &discriminants, scalar));
                let by_variant = self.order_numbers(first, second);
                self.then_order(by_variant, |this| {
                    let order = this.for_variant(&a, &mut |this, variant| {
                        if this.may_hold(&b, variant) { fields(this, variant) } else { Ok(tag(EQUAL)) }.map(Value::u32)
                    })?;
                    this.operand(order)
                })
            }
            (Kind::Nothing, _) | (_, Kind::Nothing) => self.unreachable(),
            _ => self.refuse_missing_impl(name, &self.describe(&a)),
        }
    }

    fn then_order(&mut self, first: Operand, second: impl FnOnce(&mut Self) -> Flow<Operand>) -> Flow<Operand> {
        let tied = self.test(CompareOp::Eq, first, tag(EQUAL));
        let order = self.branch(tied, |this| second(this).map(Value::u32), |_| Ok(Value::u32(first)))?;
        self.operand(order)
    }

    fn order_numbers(&mut self, a: Operand, b: Operand) -> Operand {
        let is_float = self.kernel.type_of(a).scalar.is_float();
        let tests = [(CompareOp::Eq, EQUAL), (CompareOp::Gt, GREATER), (CompareOp::Lt, LESS)];
        tests[usize::from(!is_float)..].iter().fold(
            tag(if is_float { UNORDERED } else { EQUAL }),
            |rest, &(op, order)| {
                let holds = self.test(op, a, b);
                self.select(holds, tag(order), rest)
            },
        )
    }

    /// The order in an `Ordering` or an `Option` of one.
    fn order_of(&mut self, result: Value) -> Flow<Operand> {
        let place = Place::of(result);
        if !matches!(self.kind(&place), Kind::Adt(ty) if ty.definition.name == "Option") {
            return self.tag_at(&place);
        }
        let order = self.for_variant(&place, &mut |this, variant| match this.field(&place, variant, 0)? {
            Some(ordering) => this.tag_at(&ordering).map(Value::u32),
            None => Ok(Value::u32(tag(UNORDERED))),
        })?;
        self.operand(order)
    }

    /// What `partial_cmp` returns for an order.
    pub(super) fn optional_ordering(&mut self, order: Operand) -> Flow<Value> {
        let ordered = self.test(CompareOp::Ne, order, tag(UNORDERED));
        self.branch(
            ordered,
            |_| Ok(Value::library(OPTION, 1, [Value::ordering(order)])),
            |_| Ok(Value::library(OPTION, 0, [])),
        )
    }

    /// `Clone::clone` of the value there.
    pub(super) fn clone_of(&mut self, place: &Place) -> Flow<Value> {
        let all = |this: &mut Self, variant| -> Flow<Vec<Value>> {
            (0..this.field_count(place, variant))
                .map(|at| this.part(place, variant, at).and_then(|part| this.clone_of(&part)))
                .collect()
        };
        match self.kind(place) {
            Kind::Tuple(_) => Ok(Value::Tuple(all(self, 0)?.into())),
            Kind::Sequence => {
                let len = self.len(place).map(known)?.unwrap_or_default();
                let first = self.element(place, index(0))?;
                if matches!(self.kind(&first), Kind::Number(..)) {
                    return self.read(place, true);
                }
                self.build_array(len, &mut |this, at| {
                    this.element(place, at).and_then(|element| this.clone_of(&element))
                })
            }
            Kind::Adt(ty) => {
                let reference = self.borrow(place)?;
                if let Some(clone) = self.call_impl("Clone", "clone", place, None, vec![reference])? {
                    return Ok(clone);
                }
                self.require_derive(ty, "Clone")?;
                self.for_variant(place, &mut |this, variant| Ok(Value::variant(ty, variant, all(this, variant)?)))
            }
            _ => self.read(place, true),
        }
    }
}
