//! Finds the code for an operator or a library method from the values that it is applied to.

use oxcl_types::layout::{Definition, Origin, Primitive};
use rustc_hash::FxHashMap;

use super::call::Callable;
use super::place::{Kind, Place};
use super::value::{Value, index, known, scalar_of};
use super::{Flow, Lowering};
use crate::facts::{LibraryCall, TraitImpl, TypeFact, base_name};
use crate::ir::BinaryOp;
use crate::syntax::{LibraryFunction, Receiver, Section};

/// What devices run in place of std, by section and name.
pub struct Library(FxHashMap<(&'static str, &'static str), &'static LibraryFunction>);

impl Library {
    /// The library of these sections.
    pub fn new(sections: impl IntoIterator<Item = &'static Section>) -> Self {
        let entries = |section: &'static Section| {
            section.functions.iter().map(|function| ((section.name, function.name), function))
        };
        Self(sections.into_iter().flat_map(entries).collect())
    }

    pub(super) fn find(&self, section: &'static str, name: &'static str) -> Option<&'static LibraryFunction> {
        self.0.get(&(section, name)).copied()
    }
}

/// The trait and method behind an operator, and behind its assigning form.
fn operator_names(op: BinaryOp) -> [&'static str; 4] {
    match op {
        BinaryOp::Add => ["Add", "add", "AddAssign", "add_assign"],
        BinaryOp::Sub => ["Sub", "sub", "SubAssign", "sub_assign"],
        BinaryOp::Mul => ["Mul", "mul", "MulAssign", "mul_assign"],
        BinaryOp::Div => ["Div", "div", "DivAssign", "div_assign"],
        BinaryOp::Rem => ["Rem", "rem", "RemAssign", "rem_assign"],
        BinaryOp::And => ["BitAnd", "bitand", "BitAndAssign", "bitand_assign"],
        BinaryOp::Or => ["BitOr", "bitor", "BitOrAssign", "bitor_assign"],
        BinaryOp::Xor => ["BitXor", "bitxor", "BitXorAssign", "bitxor_assign"],
        BinaryOp::Shl => ["Shl", "shl", "ShlAssign", "shl_assign"],
        BinaryOp::Shr => ["Shr", "shr", "ShrAssign", "shr_assign"],
    }
}

/// The traits whose methods a user's iterator may define for itself.
const ITERATOR_TRAITS: [&str; 3] = ["Iterator", "DoubleEndedIterator", "ExactSizeIterator"];

impl Lowering<'_> {
    /// A short name for the type there, for messages.
    pub(super) fn describe(&self, place: &Place) -> String {
        match self.kind(place) {
            Kind::Number(primitive, 1) => primitive.name().to_owned(),
            Kind::Number(primitive, lanes) => format!("vector of {lanes} {}", primitive.name()),
            Kind::Adt(ty) => ty.definition.name.to_owned(),
            Kind::Tuple(_) => "tuple".to_owned(),
            Kind::Sequence => "array".to_owned(),
            Kind::Ref => "reference".to_owned(),
            _ => "this value".to_owned(),
        }
    }

    pub(super) fn refuse_missing_impl<T>(&self, name: &str, ty: &str) -> Flow<T> {
        self.refuse(format!(
            "no `#[device]` impl of `{name}` for `{ty}` is known here; mark the impl with `#[device]`, put `#[device]` above \
             any `#[derive]`, and where the impl is generic, name the trait in the bounds of each generic helper that needs it"
        ))
    }

    /// Whether the value there, which is no reference, has the type of this name.
    pub(super) fn has_type(&mut self, place: &Place, ty: TypeFact, name: &str) -> Flow<bool> {
        Ok(match self.kind(place) {
            Kind::Adt(own) => match own.ty {
                Some(own) if ty.name == name => own.id == ty.id,
                Some(own) => own.name == name,
                None => name.starts_with("core::") && base_name(name).ends_with(&format!("::{}", own.definition.name)),
            },
            Kind::Number(primitive, 1) => primitive.name() == name,
            Kind::Number(primitive, lanes) => crate::facts::vector_type(name) == Some((primitive, lanes)),
            Kind::Tuple(count) => match crate::facts::type_arguments(name, '(', ',') {
                Some(parts) if parts.len() == count => {
                    let mut all = true;
                    for (at, part) in parts.into_iter().enumerate() {
                        let field = self.part(place, 0, at)?;
                        all &= self.has_type(&field, ty, part)?;
                    }
                    all
                }
                _ => false,
            },
            Kind::Sequence => match crate::facts::type_arguments(name, '[', ';').as_deref() {
                Some([element, len @ ..]) => {
                    let (held, first) = (self.len(place)?, self.element(place, index(0))?);
                    len.first().is_none_or(|len| len.parse().ok() == known(held))
                        && self.has_type(&first, ty, element)?
                }
                _ => false,
            },
            _ => false,
        })
    }

    /// Whether the value there is `depth` references in front of a `ty`.
    fn is_operand(&mut self, place: &Place, (ty, depth): (TypeFact, usize)) -> Flow<bool> {
        let (inner, held) = self.innermost(place)?;
        if self.is_text(&inner) {
            return Ok(ty.name == "str");
        }
        Ok(held == depth && self.has_type(&inner, ty, ty.name)?)
    }

    /// The method of the user's impl for which `accept` holds.
    fn find_method(
        &mut self,
        name: &str,
        method: &'static str,
        accept: &mut dyn FnMut(&mut Self, &TraitImpl) -> Flow<bool>,
    ) -> Flow<Option<Callable>> {
        let candidates: Vec<_> = self.book.impls.iter().filter(|known| known.name == name).cloned().collect();
        for candidate in candidates {
            if let Some((_, fact)) = candidate.methods.iter().find(|(known, _)| *known == method)
                && accept(self, &candidate)?
            {
                return self.linked(method, fact).map(Some);
            }
        }
        Ok(None)
    }

    pub(super) fn find_impl(
        &mut self,
        name: &str,
        method: &'static str,
        this: &Place,
        other: Option<&Place>,
    ) -> Flow<Option<Callable>> {
        self.find_method(name, method, &mut |lowering, candidate| {
            Ok(lowering.is_operand(this, candidate.this)?
                && other.map_or(Ok(true), |other| lowering.is_operand(other, candidate.other))?)
        })
    }

    /// Calls a method of the user's `impl name<other> for this`, if there is one.
    pub(super) fn call_impl(
        &mut self,
        name: &str,
        method: &'static str,
        this: &Place,
        other: Option<&Place>,
        arguments: Vec<Value>,
    ) -> Flow<Option<Value>> {
        self.find_impl(name, method, this, other)?.map(|found| self.call(&found, arguments)).transpose()
    }

    /// Calls a method of the user's `impl name<_> for ty` that takes no `self`, if there is one.
    pub(super) fn call_static(
        &mut self,
        name: &str,
        method: &'static str,
        ty: TypeFact,
        other: Option<&Place>,
        arguments: Vec<Value>,
    ) -> Flow<Option<Value>> {
        let found = self.find_method(name, method, &mut |lowering, candidate| {
            Ok(candidate.this.0.id == ty.id
                && other.map_or(Ok(true), |other| lowering.is_operand(other, candidate.other))?)
        })?;
        found.map(|found| self.call(&found, arguments)).transpose()
    }

    /// The user's own version of a method that std provides for a trait.
    pub(super) fn overriding(
        &mut self,
        function: &LibraryFunction,
        call: Option<&LibraryCall>,
        arguments: &[Value],
    ) -> Flow<Option<Callable>> {
        let (Some(call), Some(receiver)) = (call, arguments.first()) else { return Ok(None) };
        let by_reference = matches!(function.receiver, Receiver::Shared | Receiver::Mutable | Receiver::Drained);
        if !matches!(call.section, "Ord" | "Clone") && !ITERATOR_TRAITS.contains(&call.section) {
            return Ok(None);
        }
        let (inner, depth) = self.innermost(&Place::of(receiver.clone()))?;
        if depth != usize::from(by_reference) {
            return Ok(None);
        }
        self.find_impl(call.section, function.name, &inner, None)
    }

    pub(super) fn call_library(
        &mut self,
        section: &'static str,
        name: &'static str,
        arguments: Vec<Value>,
    ) -> Flow<Value> {
        match self.library.find(section, name) {
            Some(function) => self.call(&Callable::Library(function, None), arguments),
            None => self.refuse(format!("`{name}` is not supported on a device")),
        }
    }

    /// The sections that may hold a method of the value there, in the order that they are searched.
    fn sections(&self, place: &Place, borrowed: bool) -> Vec<&'static str> {
        let mut sections = match self.kind(place) {
            Kind::Number(_, 2..) => vec!["Vector"],
            Kind::Number(Primitive::Bool, _) => vec!["bool"],
            Kind::Number(Primitive::Char, _) => vec!["char"],
            Kind::Number(primitive, _) if scalar_of(primitive).is_float() => vec!["Float"],
            Kind::Number(primitive, _) => {
                vec!["Integer", if scalar_of(primitive).is_signed() { "Signed" } else { "Unsigned" }]
            }
            Kind::Sequence | Kind::Opaque(_) => vec!["Slice", "Array"],
            Kind::Adt(ty) => {
                let own = borrowed.then_some("Borrowed").into_iter().chain(ty.library_name());
                own.chain(ITERATOR_TRAITS).collect()
            }
            _ => Vec::new(),
        };
        sections.extend(["Ord", "PartialOrd", "Clone"]);
        sections
    }

    /// A method call in the library. A receiver that is a reference to an iterator is never copied.
    pub(super) fn call_by_name(&mut self, name: &'static str, receiver: Place, rest: Vec<Value>) -> Flow<Value> {
        let (inner, depth) = self.innermost(&receiver)?;
        let with = |receiver: Value| [receiver].into_iter().chain(rest.iter().cloned()).collect::<Vec<_>>();
        if let (Kind::Adt(ty), "next" | "next_back" | "nth" | "len") = (self.kind(&inner), name)
            && ty.definition.origin == Origin::User
        {
            for owner in ITERATOR_TRAITS {
                let arguments = with(self.borrow(&inner)?);
                if let Some(result) = self.call_impl(owner, name, &inner, None, arguments)? {
                    return Ok(result);
                }
            }
            let owner = match name {
                "next" => ITERATOR_TRAITS[0],
                "next_back" => ITERATOR_TRAITS[1],
                _ => ITERATOR_TRAITS[2],
            };
            if name != "nth" {
                return self.refuse_missing_impl(&format!("{owner}::{name}"), ty.definition.name);
            }
        }
        let sections = self.sections(&inner, depth > 0);
        let Some(function) = sections.into_iter().find_map(|section| self.library.find(section, name)) else {
            return match self.kind(&inner) {
                Kind::Nothing => self.unreachable(),
                _ => self.refuse(format!("`{name}` is not supported for `{}` on a device", self.describe(&inner))),
            };
        };
        let may_iterate = |own: &Definition| !own.is_enum || own.origin == Origin::User;
        let keeps_reference = depth > 0 && matches!(self.kind(&inner), Kind::Adt(ty) if may_iterate(ty.definition));
        let first = match function.receiver {
            Receiver::Value | Receiver::None if !keeps_reference => self.read(&inner, true)?,
            Receiver::Drained if depth == 0 && matches!(inner, Place::Value(_)) => self.read(&inner, true)?,
            _ if matches!(self.kind(&inner), Kind::Opaque(_)) => Value::Ref(self.sequence(&inner)?),
            _ => self.borrow(&inner)?,
        };
        self.call(&Callable::Library(function, None), with(first))
    }

    /// `IntoIterator::into_iter`
    pub(super) fn iterator_of(&mut self, items: Value) -> Flow<Value> {
        let place = Place::of(items.clone());
        if let Some(iterator) = self.call_impl("IntoIterator", "into_iter", &place, None, vec![items.clone()])? {
            return Ok(iterator);
        }
        let (inner, depth) = self.innermost(&place)?;
        match self.kind(&inner) {
            Kind::Sequence if depth == 0 => self.call_library("Array", "into_items", vec![items]),
            Kind::Sequence => self.call_by_name("iter", place, Vec::new()),
            Kind::Adt(ty) if ty.definition.origin == Origin::Library && ty.definition.is_enum => {
                self.call_by_name(if depth == 0 { "into_items" } else { "iter" }, place, Vec::new())
            }
            _ => Ok(items),
        }
    }

    fn are_numbers(&mut self, values: &[&Value]) -> Flow<bool> {
        values.iter().try_fold(true, |all, &value| match value {
            Value::Ref(place) => {
                self.innermost(place).map(|(inner, _)| all && matches!(self.kind(&inner), Kind::Number(..)))
            }
            _ => Ok(all && matches!(value, Value::Number(_))),
        })
    }

    /// An operator on something other than numbers: the user's impl, or the library's for a type of its own.
    fn overloaded(&mut self, name: &str, method: &'static str, this: &Place, arguments: Vec<Value>) -> Flow<Value> {
        let other = arguments.get(1).cloned().map(Place::of);
        if let Some(result) = self.call_impl(name, method, this, other.as_ref(), arguments.clone())? {
            return Ok(result);
        }
        let (inner, _) = self.innermost(this)?;
        let own = match self.kind(&inner) {
            Kind::Adt(ty) => ty.library_name(),
            Kind::Number(_, 2..) => Some("Vector"),
            _ => None,
        };
        match own.and_then(|section| self.library.find(section, method)) {
            Some(function) => self.call(&Callable::Library(function, None), arguments),
            None => self.refuse_missing_impl(name, &self.describe(&inner)),
        }
    }

    pub(super) fn binary(&mut self, op: BinaryOp, left: Value, right: Value) -> Flow<Value> {
        if self.are_numbers(&[&left, &right])? {
            let (left, right) = (self.number(left)?, self.number(right)?);
            return self.binary_numbers(op, left, right).map(Value::Number);
        }
        let [name, method, ..] = operator_names(op);
        self.overloaded(name, method, &Place::of(left.clone()), vec![left, right])
    }

    /// `place op= value`
    pub(super) fn update(&mut self, op: BinaryOp, place: &Place, value: Value) -> Flow<()> {
        if matches!(self.kind(place), Kind::Number(..)) && self.are_numbers(&[&value])? {
            let (right, left) = (self.number(value)?, self.read_number_at(place)?);
            let result = self.binary_numbers(op, left, right)?;
            return self.write(place, &result.into());
        }
        let [.., name, method] = operator_names(op);
        let arguments = vec![self.borrow(place)?, value];
        self.overloaded(name, method, place, arguments).map(drop)
    }

    /// `-value` or `!value`
    pub(super) fn unary(&mut self, negate: bool, value: Value) -> Flow<Value> {
        if !self.are_numbers(&[&value])? {
            let (name, method) = if negate { ("Neg", "neg") } else { ("Not", "not") };
            return self.overloaded(name, method, &Place::of(value.clone()), vec![value]);
        }
        let number = self.number(value)?;
        Ok(if negate { self.negate(number)? } else { number.with(self.not(number.operand)) }.into())
    }

    /// `base[at]` through `Index` or `IndexMut`.
    pub(super) fn index_by_impl(&mut self, base: &Place, at: Value, mutable: bool) -> Flow<Place> {
        let (arguments, at) = (vec![self.borrow(base)?, at.clone()], Place::of(at));
        let writable =
            if mutable { self.call_impl("IndexMut", "index_mut", base, Some(&at), arguments.clone())? } else { None };
        let reference = match writable {
            Some(reference) => reference,
            None if mutable && matches!(self.kind(base), Kind::Adt(_)) => {
                return self.refuse_missing_impl("IndexMut", &self.describe(base));
            }
            None => self.overloaded("Index", "index", base, arguments)?,
        };
        self.follow(&Place::of(reference))
    }

    /// `value.into()` for a `target`.
    pub(super) fn convert_into(&mut self, value: Value, target: TypeFact) -> Flow<Value> {
        let place = Place::of(value.clone());
        let (inner, depth) = self.innermost(&place)?;
        let (wanted, name) = target.peeled();
        if depth == wanted && self.has_type(&inner, target, name)? {
            return Ok(value);
        }
        if let Some(converted) = self.call_static("From", "from", target, Some(&place), vec![value.clone()])? {
            return Ok(converted);
        }
        let by_into = self.find_method("Into", "into", &mut |this, candidate| {
            Ok(candidate.other.0.id == target.id && this.is_operand(&place, candidate.this)?)
        })?;
        match (by_into, self.kind(&place), target.primitive()) {
            (Some(into), ..) => self.call(&into, vec![value]),
            (_, Kind::Number(Primitive::Bool, 1), Some(primitive)) => {
                let bit = self.cast(value, Primitive::U8)?;
                self.cast(bit.into(), primitive).map(Value::Number)
            }
            (_, Kind::Number(_, 1), Some(primitive)) => self.cast(value, primitive).map(Value::Number),
            (_, Kind::Number(_, 2..), _) if name.starts_with('[') => {
                self.call_library("Vector", "to_array", vec![value])
            }
            (_, Kind::Sequence, _) if crate::facts::vector_type(name).is_some() => {
                self.call_library("Vector", "from_array", vec![value])
            }
            (_, Kind::Adt(own), _) if own.is_text() && name == "str" => Ok(value),
            _ if name.starts_with("core::option::Option<") => Ok(Value::library(oxcl_types::adt::OPTION, 1, [value])),
            _ => self.refuse_missing_impl(&format!("From<{}>", self.describe(&place)), name),
        }
    }
}
