//! Programs that define `fn f(a: u32, b: u32) -> u64`.

use super::Writer;
use super::expression::digest;
use super::pattern::{Binding, borrow_prefix};
use super::scope::{Access, Role};
use super::text::block;
use super::types::{Ty, U32, U64, list};

/// How wider numbers and floats reach their own edges from two `u32` at theirs.
const WIDENINGS: [(&str, &str); 7] = [
    ("u64", "(a as u64) << 32 | b as u64"),
    ("usize", "(b as usize) << 32 | a as usize"),
    ("i64", "((a as u64) << 32 | b as u64) as i64"),
    ("i64", "b as i32 as i64"),
    ("f32", "f32::from_bits(a)"),
    ("f32", "f32::from_bits(b)"),
    ("f64", "f32::from_bits(a) as f64 + b as f64 / 4.0"),
];

impl Writer<'_> {
    pub(super) fn value_program(&mut self) -> String {
        let mut items = Vec::new();
        items.extend(self.chance(25).then(|| self.constant()));
        items.extend(self.chance(35).then(|| self.helper()));

        self.fuel = self.rng.u32(6..=16);
        self.scope.result = Some(U64);
        ["a", "b"].into_iter().for_each(|name| self.declare(name, Role::Value(U32), Access::Read));
        self.declare("trace", Role::Trace, Access::Write);
        let mut lines = vec!["let mut trace = 0u64;".to_owned()];
        if self.chance(50) {
            let (ty, value) = self.pick(&WIDENINGS);
            self.declare("wide", Role::Value(Ty::Scalar(ty)), Access::Read);
            lines.push(format!("let wide = {value};"));
        }
        lines.extend((0..self.rng.u8(1..=3)).map(|_| self.deeper(|this| this.deeper(Self::declaration))));
        for helper in self.helpers.clone() {
            let (result, template) = helper.split_once(": ").expect("a helper has a type");
            let call = self.scoped(|this| this.expand(template, &mut Default::default()));
            lines.push(self.observe(call, &self.parse(result)));
        }
        self.fuel += 2;
        while self.fuel > 0 {
            lines.push(self.statement());
        }
        lines.push(self.digest_of_variables());
        items.push(format!("#[device] pub fn f(a: u32, b: u32) -> u64 {}", block(&lines)));
        items.join("\n")
    }

    fn digest_of_variables(&self) -> String {
        let digests = self.allowing(Access::Write).filter_map(|(_, variable)| match &variable.role {
            Role::Value(ty) => Some(digest(variable.name.clone(), ty)),
            _ => None,
        });
        digests.fold("trace".to_owned(), |hash, digest| format!("mix({hash}, {digest})"))
    }

    fn constant(&mut self) -> String {
        let element = self.random_type(1);
        let ty = if self.chance(70) { Ty::Array(Box::new(element), self.rng.usize(2..=5)) } else { element };
        let item = format!("{} TABLE: {ty} = {};", self.pick(&["const", "const", "static"]), self.literal(&ty));
        self.declare("TABLE", Role::Value(ty), Access::Read);
        item
    }

    /// A function or method that the rest of the program can call.
    fn helper(&mut self) -> String {
        self.fuel = self.rng.u32(3..=6);
        let result =
            if self.chance(35) { self.resolve("Option<T>", &mut Default::default()) } else { self.random_type(1) };
        let owner = self.chance(35).then(|| self.pick(&["Record", "Wrapper", "Choice"])).map(|name| self.parse(name));
        let name = format!("helper_{}", self.name);
        let (item, template) = self.scoped(|this| {
            this.scope.result = Some(result.clone());
            let receiver = owner.as_ref().map(|ty| this.receiver(ty));
            let others: Vec<_> = (0..this.rng.u8(1..=2)).map(|_| this.helper_parameter()).collect();
            let call = format!("{name}({})", list(others.iter().map(|(_, hole)| hole)));
            let template = receiver.as_ref().map_or(call.clone(), |(_, hole)| format!("{hole}.{call}"));
            let parameters = list(receiver.iter().chain(&others).map(|(declared, _)| declared));
            let body = block(&[this.statement(), this.statement(), this.expression(&result)]);
            (format!("fn {name}({parameters}) -> {result} {body}"), template)
        });
        self.helpers.push(format!("{result}: {template}"));
        match owner {
            Some(owner) => format!("#[device] impl {owner} {}", block(&[item])),
            None => format!("#[device] {item}"),
        }
    }

    /// A `self` parameter, and the hole for its argument.
    fn receiver(&mut self, ty: &Ty) -> (String, String) {
        let (declared, hole, role, access) = self.pick(&[
            ("mut self", "", Role::Value(ty.clone()), Access::Write),
            ("&self", "ref ", Role::Reference(ty.clone()), Access::Read),
            ("&mut self", "mut ", Role::Reference(ty.clone()), Access::Write),
        ]);
        self.declare("self", role, access);
        (declared.to_owned(), format!("$({hole}{ty})"))
    }

    /// A parameter, and the hole for its argument.
    fn helper_parameter(&mut self) -> (String, String) {
        let ty = self.random_type(1);
        if self.chance(55) {
            return (format!("{}: {ty}", self.irrefutable(&ty, Binding::Values)), format!("$(infer {ty})"));
        }
        let (access, hole) = self.pick(&[(Access::Read, "ref"), (Access::Write, "mut"), (Access::Write, "mut")]);
        let (pattern, borrow) = (self.irrefutable(&ty, Binding::Through(access)), borrow_prefix(access));
        (format!("{pattern}: {borrow}{ty}"), format!("{borrow}$({hole} {ty})"))
    }
}
