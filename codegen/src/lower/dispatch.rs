//! Finds the code for an operator or a library method: the user's impl, or else the library's.

use oxcl_types::layout::{Definition, Origin, Primitive};
use oxcl_types::vector::glam_vector;
use rustc_hash::FxHashMap;

use super::facts::{Iterable, LibraryCall, Operands};
use super::impls::own_impl;
use super::model::{Callable, Kind, Number, Place, Value};
use super::value::{scalar_of, truth};
use super::wide::Wide;
use super::{Flow, Lowering};
use crate::ir::{BinaryOp, CompareOp};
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

/// The operator that a method of `PartialEq` or `PartialOrd` stands for.
fn comparison(method: &str) -> Option<CompareOp> {
    use CompareOp::*;
    let methods = [("eq", Eq), ("ne", Ne), ("lt", Lt), ("le", Le), ("gt", Gt), ("ge", Ge)];
    methods.into_iter().find_map(|(name, op)| (name == method).then_some(op))
}

/// The traits whose methods a user's iterator may define for itself.
const ITERATOR_TRAITS: [&str; 3] = ["Iterator", "DoubleEndedIterator", "ExactSizeIterator"];

impl Lowering<'_> {
    /// What the user's own impl gives for a method of one of std's traits, if it has the last word on it.
    pub(super) fn overridden(
        &mut self,
        function: &LibraryFunction,
        call: Option<&LibraryCall>,
        arguments: &[Value],
    ) -> Flow<Option<Value>> {
        let Some(call) = call else { return Ok(None) };
        let need = call.need.filter(|need| need.name == call.section);
        if let (Some(need), Some(op), [a, b]) = (need, comparison(function.name), arguments) {
            let (a, b) = (self.follow(&Place::of(a.clone()))?, self.follow(&Place::of(b.clone()))?);
            return self.compare(op, &a, &b, Some((need.this.id, need.other.id))).map(|holds| Some(Value::bool(holds)));
        }
        let key = need.map_or(own_impl(call.section, call.this.id), |need| need.key());
        if let Some(result) = self.call_impl(key, function.name, arguments.to_vec())? {
            return Ok(Some(result));
        }
        // An unmarked impl may have its own `min`, `max` or `clamp`.
        if let (Some(Value::Adt(receiver)), "Ord", false) =
            (arguments.first(), call.section, self.registry.impls.contains_key(&key))
        {
            self.require_derive(receiver.ty, "Ord")?;
        }
        Ok(None)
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
            Kind::Adt(ty) if let Some(wide) = Wide::of(ty) => {
                vec!["Integer", if wide == Wide::Signed { "Signed" } else { "Unsigned" }]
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
            && let Some(own) = self.user_type(&inner)
        {
            for owner in ITERATOR_TRAITS {
                let arguments = with(self.borrow(&inner)?);
                if let Some(result) = self.call_impl(own_impl(owner, own), name, arguments)? {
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
        let may_iterate = |own: &Definition| !own.is_enum || own.marked().is_some();
        let keeps_reference = depth > 0
            && !self.is_scalar(&inner)
            && matches!(self.kind(&inner), Kind::Adt(ty) if may_iterate(ty.definition));
        let first = match function.receiver {
            Receiver::Value | Receiver::None if !keeps_reference => self.read(&inner, true)?,
            Receiver::Drained if depth == 0 && matches!(inner, Place::Value(_)) => self.read(&inner, true)?,
            _ if matches!(self.kind(&inner), Kind::Opaque(_)) => Value::Ref(self.sequence(&inner)?),
            _ => self.borrow(&inner)?,
        };
        self.call(&Callable::Library(function, None), with(first))
    }

    /// `IntoIterator::into_iter`. Without its type, the user's value is one that the library knows to be an iterator.
    pub(super) fn iterator_of(&mut self, items: Value, ty: Option<Iterable>) -> Flow<Value> {
        let place = Place::of(items.clone());
        match ty {
            Some(Iterable { is_iterator: true, .. }) => return Ok(items),
            Some(Iterable { ty, .. }) if self.involves_user_type(&[&place])? => {
                let found = self.call_impl(own_impl("IntoIterator", ty.id), "into_iter", vec![items])?;
                return found.map_or_else(|| self.refuse_missing_impl("IntoIterator", ty.name), Ok);
            }
            _ => {}
        }
        let (inner, depth) = self.innermost(&place)?;
        match self.kind(&inner) {
            Kind::Sequence if depth == 0 => self.call_library("Array", "into_items", vec![items]),
            Kind::Sequence => self.call_by_name("iter", place, Vec::new()),
            Kind::Adt(ty) if ty.definition.origin == Origin::Library && ty.definition.is_enum => {
                self.call_by_name(if depth == 0 { "into_items" } else { "iter" }, place, Vec::new())
            }
            // A view, or a reference to a matrix.
            Kind::Adt(ty) if self.section_with(ty, "iter").is_some() => self.call_by_name("iter", place, Vec::new()),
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
    fn overloaded(
        &mut self,
        (name, method): (&'static str, &'static str),
        types: Option<Operands>,
        this: &Place,
        mut arguments: Vec<Value>,
    ) -> Flow<Value> {
        if let [_, right] = &mut arguments[..] {
            *right = self.right_operand(name, types, right.clone())?;
        }
        let other = arguments.get(1).cloned().map(Place::of);
        if let Some(key) = self.operator_impl(name, types, this, other.as_ref())
            && let Some(result) = self.call_impl(key, method, arguments.clone())?
        {
            return Ok(result);
        }
        if !self.involves_user_type(&Vec::from_iter(&other))?
            && let Some(result) = self.library_operator(method, &arguments)?
        {
            return Ok(result);
        }
        let (inner, _) = self.innermost(this)?;
        match types {
            Some(types) if other.is_some() => {
                self.refuse_missing_impl(&format!("{name}<{}>", types.right.name), types.left.name)
            }
            _ => self.refuse_missing_impl(name, &self.describe(&inner)),
        }
    }

    /// An operator on numbers. Some of glam's vectors have a `%` of their own.
    fn operate(&mut self, op: BinaryOp, left: Number, right: Number, types: Option<Operands>) -> Flow<Value> {
        if op == BinaryOp::Rem && left.lanes.max(right.lanes) > 1 {
            // In the library, the operator is that of the user's call of `Rem::rem`.
            let by_path = self.frame.types.as_ref().and_then(|call| call.need).map(|need| [need.this, need.other]);
            let mut sides = types.map(|types| [types.left, types.right]).or(by_path).into_iter().flatten();
            let vector = sides.find_map(|ty| glam_vector(ty.id));
            if let Some(rounds_to_positive_zero) = vector.and_then(|vector| (vector.floored_remainder)()) {
                let arguments = vec![left.into(), right.into(), Value::bool(truth(rounds_to_positive_zero))];
                return self.call_library("free", "floored_remainder", arguments);
            }
        }
        self.binary_numbers(op, left, right).map(Value::Number)
    }

    pub(super) fn binary(&mut self, op: BinaryOp, left: Value, right: Value, types: Option<Operands>) -> Flow<Value> {
        if self.are_numbers(&[&left, &right])? {
            let (left, right) = (self.number(left)?, self.number(right)?);
            return self.operate(op, left, right, types);
        }
        let [name, method, ..] = operator_names(op);
        if let Some(operands) = self.wide_operands(&Place::of(left.clone()), &Place::of(right.clone()))? {
            return self.binary_wide(op, method, operands);
        }
        self.overloaded((name, method), types, &Place::of(left.clone()), vec![left, right])
    }

    /// `place op= value`
    pub(super) fn update(&mut self, op: BinaryOp, place: &Place, value: Value, types: Option<Operands>) -> Flow<()> {
        if matches!(self.kind(place), Kind::Number(..)) && self.are_numbers(&[&value])? {
            let (right, left) = (self.number(value)?, self.read_number_at(place)?);
            let result = self.operate(op, left, right, types)?;
            return self.write(place, &result);
        }
        let [_, plain, name, method] = operator_names(op);
        if let Some(operands) = self.wide_operands(place, &Place::of(value.clone()))? {
            return self.binary_wide(op, plain, operands).and_then(|result| self.write(place, &result));
        }
        let arguments = vec![self.borrow(place)?, value];
        self.overloaded((name, method), types, place, arguments).map(drop)
    }

    /// `-value` or `!value`
    pub(super) fn unary(&mut self, negate: bool, value: Value, types: Option<Operands>) -> Flow<Value> {
        if !self.are_numbers(&[&value])? {
            let (inner, _) = self.innermost(&Place::of(value.clone()))?;
            if let Some(wide) = self.wide_at(&inner) {
                return self.read(&inner, true).and_then(|value| self.unary_wide(negate, wide, value));
            }
            let names = if negate { ("Neg", "neg") } else { ("Not", "not") };
            return self.overloaded(names, types, &Place::of(value.clone()), vec![value]);
        }
        let number = self.number(value)?;
        Ok(if negate { self.negate(number)? } else { number.with(self.not(number.operand)) }.into())
    }

    /// `base[at]` through `Index` or `IndexMut`.
    pub(super) fn index_by_impl(
        &mut self,
        base: &Place,
        at: Value,
        mutable: bool,
        types: Option<Operands>,
    ) -> Flow<Place> {
        let names = if mutable { ("IndexMut", "index_mut") } else { ("Index", "index") };
        let arguments = vec![self.borrow(base)?, at];
        let reference = self.overloaded(names, types, base, arguments)?;
        self.follow(&Place::of(reference))
    }
}
