//! Patterns, and the values that they are matched against.

use super::Writer;
use super::scope::{Access, Role};
use super::text::{atom, block, head};
use super::types::{BOOL, Ty, list};

/// How a pattern binds its names.
#[derive(Clone, Copy, PartialEq)]
pub enum Binding {
    Nothing,
    Values,
    /// By default binding modes, under a reference that allows this access.
    Through(Access),
    /// With `ref` or `ref mut`.
    Explicit(Access),
}

impl Writer<'_> {
    /// A pattern that always matches. Its names are in scope afterwards.
    pub fn irrefutable(&mut self, ty: &Ty, binding: Binding) -> String {
        match ty {
            Ty::Ref(inner) if !inner.suits('T') => format!("&{}", self.irrefutable(inner, binding)),
            Ty::Ref(inner) if binding == Binding::Values && self.chance(50) => {
                format!("&{}", self.bind(inner, Binding::Values, false))
            }
            Ty::Ref(inner) => self.irrefutable(inner, Binding::Through(Access::Read)),
            Ty::Tuple(_) if !ty.suits('T') => self.destructure(ty, 0, binding, Self::irrefutable),
            Ty::Scalar(_) => self.bind(ty, binding, true),
            Ty::Adt(definition, _) if definition.is_enum => self.bind(ty, binding, true),
            _ if self.chance(40) => self.destructure(ty, 0, binding, Self::irrefutable),
            _ => self.bind(ty, binding, true),
        }
    }

    /// A pattern that may not match. Its names are in scope afterwards.
    pub fn refutable(&mut self, ty: &Ty, binding: Binding) -> String {
        match ty {
            _ if binding != Binding::Nothing && self.chance(8) => {
                format!("{} @ ({})", self.bind(ty, binding, false), self.refutable(ty, Binding::Nothing))
            }
            _ if self.chance(12) => {
                format!("({} | {})", self.refutable(ty, Binding::Nothing), self.refutable(ty, Binding::Nothing))
            }
            Ty::Array(element, 2..) if binding != Binding::Nothing && self.chance(25) => {
                let (name, test) = (self.bind(element, binding, false), self.refutable(element, Binding::Nothing));
                format!("([{name}, .., {test}] | [{test}, .., {name}])")
            }
            Ty::Scalar("bool") => self.literal(ty),
            Ty::Scalar("char") => self.pick(&["'a'", "'a'..='z'", "'\\0'..'!'", "('é'..)"]).to_owned(),
            Ty::Scalar(_) if ty.is_float() => self.pick(&["0.0", "1.0", "0.0..=9.0", "(..0.0)", "(1.0..)"]).to_owned(),
            Ty::Scalar(_) => self.integer_pattern(ty),
            _ => {
                let variant = self.rng.usize(..ty.variants().len().max(1));
                self.destructure(ty, variant, binding, |this, ty, binding| {
                    if this.chance(35) { this.refutable(ty, binding) } else { this.irrefutable(ty, binding) }
                })
            }
        }
    }

    fn integer_pattern(&mut self, ty: &Ty) -> String {
        let (first, second) = (self.integer_value(ty), self.integer_value(ty));
        let (low, high) = (first.min(second), first.max(second));
        match self.rng.u8(..8) {
            0 => format!("{ty}::MAX"),
            1 => format!("(..={high})"),
            2 => format!("({low}..)"),
            3 if low < high => format!("{low}..{high}"),
            4 | 5 => format!("{low}..={high}"),
            _ => first.to_string(),
        }
    }

    fn bind(&mut self, ty: &Ty, binding: Binding, may_ignore: bool) -> String {
        let (prefix, role, access) = match binding {
            Binding::Nothing => return "_".to_owned(),
            _ if may_ignore && self.chance(10) => return "_".to_owned(),
            Binding::Values if may_ignore && self.chance(30) => ("mut ", Role::Value(ty.clone()), Access::Write),
            Binding::Values => ("", Role::Value(ty.clone()), Access::Read),
            Binding::Through(access) => ("", Role::Reference(ty.clone()), access),
            Binding::Explicit(Access::Write) => ("ref mut ", Role::Reference(ty.clone()), Access::Write),
            Binding::Explicit(access) => ("ref ", Role::Reference(ty.clone()), access),
        };
        let name = self.fresh_name("p");
        self.declare(&name, role, access);
        format!("{prefix}{name}")
    }

    fn destructure(
        &mut self,
        ty: &Ty,
        variant: usize,
        binding: Binding,
        part: fn(&mut Self, &Ty, Binding) -> String,
    ) -> String {
        let positional = |this: &mut Self, types: &[Ty]| -> Vec<String> {
            let mut written: Vec<_> = types.iter().map(Some).collect();
            if !types.is_empty() && this.chance(30) {
                let start = this.rng.usize(..=types.len());
                written.splice(start..this.rng.usize(start..=types.len()), [None]);
            }
            written.into_iter().map(|ty| ty.map_or("..".to_owned(), |ty| part(this, ty, binding))).collect()
        };
        match ty {
            Ty::Tuple(parts) => format!("({})", list(positional(self, parts))),
            Ty::Array(element, len @ 2..) if binding != Binding::Nothing && self.chance(20) => {
                let rest = self.bind(&Ty::Array(element.clone(), len - 1), binding, false);
                format!("[{}, {rest} @ ..]", part(self, element, binding))
            }
            Ty::Array(element, len) => format!("[{}]", list(positional(self, &vec![(**element).clone(); *len]))),
            _ => {
                let variant = &ty.variants()[variant];
                let parts = match variant.has_names {
                    true => variant.fields.iter().map(|ty| part(self, ty, binding)).collect(),
                    false => positional(self, &variant.fields),
                };
                variant.spell(&variant.path, &parts)
            }
        }
    }

    /// Something to match. If its parts are bound by reference, it stays borrowed for the rest of the scope.
    pub fn scrutinee(&mut self) -> (String, Ty, Binding) {
        let access = if self.chance(70) { Access::Write } else { Access::Read };
        if self.chance(35)
            && let Some(place) = self.find_place(access, |ty| !matches!(ty, Ty::Scalar(_)))
        {
            let text = self.borrowing(|this| this.place(&place, access));
            return match self.chance(70) {
                true => (format!("{}{text}", borrow_prefix(access)), place.ty, Binding::Through(access)),
                false => (text, place.ty, Binding::Explicit(access)),
            };
        }
        let ty = self.familiar_type('T');
        (self.expression(&ty), ty, Binding::Values)
    }

    /// A `match` whose arms are what `body` writes.
    pub fn match_on(&mut self, body: &dyn Fn(&mut Self) -> String) -> String {
        self.scoped(|this| {
            let ((value, ty, binding), uses) = this.watching(Self::scrutinee);
            let arm = |this: &mut Self, may_guard: bool, pattern: &dyn Fn(&mut Self) -> String| {
                this.scoped(|this| {
                    let outer = this.scope.variables.len();
                    let pattern = pattern(this);
                    let guard = (may_guard && this.chance(30)).then(|| {
                        this.scoped(|this| {
                            let bound: Vec<_> =
                                (outer..this.scope.variables.len()).map(|at| (at, Access::Read)).collect();
                            this.lend(&[&uses[..], &bound].concat());
                            format!(" if {}", this.brief(&BOOL))
                        })
                    });
                    format!("{pattern}{} => {},", guard.unwrap_or_default(), body(this))
                })
            };
            let variants = if this.chance(50) { ty.variants().len() } else { 0 };
            let tests = if variants > 1 { this.rng.usize(0..=1) } else { this.rng.usize(1..=2) };
            let mut arms: Vec<_> = (0..tests).map(|_| arm(this, true, &|this| this.refutable(&ty, binding))).collect();
            for variant in 0..variants {
                arms.push(arm(this, false, &|this| this.destructure(&ty, variant, binding, Self::irrefutable)));
            }
            if variants == 0 {
                arms.push(arm(this, false, &|this| this.irrefutable(&ty, binding)));
            }
            format!("match {} {}", head(value), block(&arms))
        })
    }

    /// What follows `if` or `while`: a test, a `let`, or a chain. Its names are in scope afterwards.
    pub fn condition(&mut self) -> String {
        if self.chance(70) {
            return head(self.expression(&BOOL));
        }
        let (value, ty, binding) = self.scrutinee();
        let test = format!("let {} = {}", self.refutable(&ty, binding), atom(value));
        if self.chance(30) { format!("{test} && {}", atom(self.brief(&BOOL))) } else { test }
    }
}

pub fn borrow_prefix(access: Access) -> &'static str {
    if access == Access::Write { "&mut " } else { "&" }
}
