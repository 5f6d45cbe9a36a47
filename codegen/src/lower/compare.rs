//! `==`, `<` and `clone` on values of any type, as std and the derives define them.

use std::any::TypeId;

use oxcl_types::adt::OPTION;
use oxcl_types::layout::Origin;

use super::facts::{AdtType, Impl, ImplKey};
use super::impls::own_impl;
use super::model::{Kind, Place, Value};
use super::value::{index, known, tag, truth};
use super::{Flow, Lowering};
use crate::ir::{CompareOp, Operand, Scalar};

/// An order is the tag of an `Ordering`, or this where `partial_cmp` gives `None`.
const UNORDERED: usize = 3;
const LESS: usize = 0;
const EQUAL: usize = 1;
const GREATER: usize = 2;

/// The types on each side of a comparison, where rustc gave them.
type Types = Option<(TypeId, TypeId)>;

/// Two things to compare, behind the references that std looks through.
struct Compared {
    a: Place,
    b: Place,
    /// The user's impl for them, if there is one.
    own: Option<ImplKey>,
}

impl Lowering<'_> {
    fn compared_by(&mut self, name: &'static str, a: &Place, b: &Place, mut types: Types) -> Flow<Compared> {
        let (mut a, mut b) = (a.clone(), b.clone());
        loop {
            let ids = types.or_else(|| self.type_at(&a).zip(self.type_at(&b)));
            let key = ids.map(|(a, b)| if name == "Ord" { own_impl(name, a) } else { (name, a, b) });
            types = match key.and_then(|key| self.registry.impls.get(&key)) {
                Some(Impl::Marked { .. }) => return Ok(Compared { a, b, own: key }),
                Some(&Impl::Behind(a, b)) => Some((a, b)),
                _ if matches!((self.kind(&a), self.kind(&b)), (Kind::Ref, Kind::Ref)) => None,
                _ => break,
            };
            (a, b) = (self.follow(&a)?, self.follow(&b)?);
        }
        // Only a derive is left for the user's type, and that compares it with itself.
        if self.involves_user_type(&[&a, &b])? && self.user_type(&a) != self.user_type(&b) {
            return self.refuse_missing_impl(&format!("{name}<{}>", self.describe(&b)), &self.describe(&a));
        }
        Ok(Compared { a: self.innermost(&a)?.0, b: self.innermost(&b)?.0, own: None })
    }

    /// Calls a method of the user's impl, if it has one.
    fn compare_by_impl(&mut self, Compared { a, b, own }: &Compared, method: &'static str) -> Flow<Option<Value>> {
        let Some(key) = *own else { return Ok(None) };
        let references = vec![self.borrow(a)?, self.borrow(b)?];
        self.call_impl(key, method, references)
    }

    fn compare_in_library(&mut self, section: &'static str, name: &'static str, a: &Place, b: &Place) -> Flow<Value> {
        let references = vec![self.borrow(a)?, self.borrow(b)?];
        self.call_library(section, name, references)
    }

    pub(super) fn require_derive(&self, ty: AdtType, name: &str) -> Flow<()> {
        if ty.definition.origin == Origin::Library || ty.definition.derives.contains(&name) {
            return Ok(());
        }
        self.refuse_missing_impl(name, ty.definition.name)
    }

    /// The section of a type of the library, if that has this entry.
    pub(super) fn section_with(&self, ty: AdtType, entry: &'static str) -> Option<&'static str> {
        ty.library_name().filter(|section| self.library.find(section, entry).is_some())
    }

    /// How many fields a tuple, or this variant, has.
    fn field_count(&self, place: &Place, variant: usize) -> usize {
        match self.kind(place) {
            Kind::Tuple(count) => count,
            Kind::Adt(ty) => ty.definition.variants[variant].fields.len(),
            _ => 0,
        }
    }

    pub(super) fn compare(&mut self, op: CompareOp, a: &Place, b: &Place, types: Types) -> Flow<Operand> {
        let (name, method, accepted) = match op {
            CompareOp::Eq => ("PartialEq", "eq", None),
            CompareOp::Ne => ("PartialEq", "ne", None),
            CompareOp::Lt => ("PartialOrd", "lt", Some([LESS, LESS])),
            CompareOp::Le => ("PartialOrd", "le", Some([LESS, EQUAL])),
            CompareOp::Gt => ("PartialOrd", "gt", Some([GREATER, GREATER])),
            CompareOp::Ge => ("PartialOrd", "ge", Some([GREATER, EQUAL])),
        };
        let compared = self.compared_by(name, a, b, types)?;
        if let (Kind::Number(_, 1), Kind::Number(_, 1)) = (self.kind(&compared.a), self.kind(&compared.b)) {
            let (a, b) = (self.read_number_at(&compared.a)?, self.read_number_at(&compared.b)?);
            let (a, b) = self.unify(a, b);
            return Ok(self.test(op, a.operand, b.operand));
        }
        if compared.own.is_none()
            && let Some(operands) = self.wide_operands(&compared.a, &compared.b)?
        {
            return self.compare_wide(op, operands);
        }
        if let Some(result) = self.compare_by_impl(&compared, method)? {
            return self.operand(result);
        }
        let Some([first, second]) = accepted else {
            let same = match self.compare_by_impl(&compared, "eq")? {
                Some(same) => self.operand(same)?,
                None => self.equal_parts(compared.a, compared.b)?,
            };
            return Ok(if op == CompareOp::Eq { same } else { self.not(same) });
        };
        let order = self.order_compared(compared, false)?;
        let is_first = self.test(CompareOp::Eq, order, tag(first));
        self.or_else(is_first, |this| {
            Ok(if first == second { truth(false) } else { this.test(CompareOp::Eq, order, tag(second)) })
        })
    }

    pub(super) fn equal(&mut self, a: &Place, b: &Place) -> Flow<Operand> {
        self.compare(CompareOp::Eq, a, b, None)
    }

    /// `==` as std and the derive define it.
    fn equal_parts(&mut self, a: Place, b: Place) -> Flow<Operand> {
        let fields = |this: &mut Self, variant, count| {
            (0..count).try_fold(truth(true), |all, at| {
                this.and_then(all, |this| {
                    let (a, b) = (this.part(&a, variant, at)?, this.part(&b, variant, at)?);
                    this.equal(&a, &b)
                })
            })
        };
        match (self.kind(&a), self.kind(&b)) {
            (Kind::Number(_, lanes), Kind::Number(..)) => fields(self, 0, lanes.into()),
            (Kind::Tuple(count), Kind::Tuple(_)) => fields(self, 0, count),
            (Kind::Sequence, Kind::Sequence) => {
                self.compare_in_library("Slice", "equals", &a, &b).and_then(|same| self.operand(same))
            }
            (Kind::Adt(ty), _) if let Some(section) = self.section_with(ty, "equals") => {
                self.compare_in_library(section, "equals", &a, &b).and_then(|same| self.operand(same))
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
        let compared = self.compared_by(if total { "Ord" } else { "PartialOrd" }, a, b, None)?;
        self.order_compared(compared, total)
    }

    fn order_compared(&mut self, compared: Compared, total: bool) -> Flow<Operand> {
        let (name, method) = if total { ("Ord", "cmp") } else { ("PartialOrd", "partial_cmp") };
        if let Some(result) = self.compare_by_impl(&compared, method)? {
            return self.order_of(result);
        }
        let Compared { a, b, .. } = compared;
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
            (Kind::Sequence, Kind::Sequence) => {
                let order =
                    self.compare_in_library("Slice", if total { "total_order" } else { "partial_order" }, &a, &b)?;
                self.order_of(order)
            }
            (Kind::Adt(ty), _) if let Some(section) = self.section_with(ty, "partial_order") => {
                self.compare_in_library(section, "partial_order", &a, &b).and_then(|order| self.order_of(order))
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
                if let Some(own) = self.user_type(place)
                    && let Some(clone) = self.call_impl(own_impl("Clone", own), "clone", vec![reference])?
                {
                    return Ok(clone);
                }
                self.require_derive(ty, "Clone")?;
                if ty.is_cell() || ty.definition.marked().is_some_and(|marked| marked.clones_by_copy) {
                    return self.read(place, true);
                }
                self.for_variant(place, &mut |this, variant| Ok(Value::variant(ty, variant, all(this, variant)?)))
            }
            Kind::Closure(code) => {
                let captures = code.syntax.captures.iter().enumerate().map(|(at, local)| {
                    let capture = self.part(place, 0, at)?;
                    if !code.syntax.partial.contains(local) {
                        return self.clone_of(&capture);
                    }
                    // Rust clones only the fields that the closure names, which is a copy unless one has its own `clone`.
                    let value = self.read(&capture, true)?;
                    let is_custom = |part: &Value| {
                        matches!(part, Value::Adt(adt) if adt.ty.definition.marked().is_some() && !adt.ty.definition.derives.contains(&"Clone"))
                    };
                    let mut has_custom = false;
                    value.map_parts(|_, field| {
                        has_custom |= field.contains(&is_custom);
                        Flow::Ok(field.clone())
                    })?;
                    match has_custom {
                        true => self.refuse("this closure is cloned, and holds only some fields of a variable; bind them first"),
                        false => Ok(value),
                    }
                });
                let mut captures = captures.collect::<Flow<Vec<_>>>()?;
                for at in captures.len()..captures.len() + code.pins.len() {
                    captures.push(self.part(place, 0, at).and_then(|pin| self.clone_of(&pin))?);
                }
                Ok(Value::Closure(code.clone(), captures.into()))
            }
            _ => self.read(place, true),
        }
    }
}
