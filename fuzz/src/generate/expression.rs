//! Expressions of a given type. Unless a function says otherwise, rustc can tell that type from the expression alone.

use super::calls::{Panics, TABLES};
use super::pattern::Binding;
use super::scope::{Access, Label, Role};
use super::text::{atom, block, head};
use super::types::{BOOL, Bindings, Ty, U64, list};
use super::{MAX_DEPTH, Writer};

impl Writer<'_> {
    pub fn expression(&mut self, ty: &Ty) -> String {
        if self.fuel == 0 || self.rng.u32(..MAX_DEPTH) < self.depth {
            return self.leaf(ty);
        }
        self.fuel -= 1;
        self.deeper(|this| this.compound(ty)).unwrap_or_else(|| self.leaf(ty))
    }

    /// An expression that is seldom more than a leaf.
    pub fn brief(&mut self, ty: &Ty) -> String {
        if self.chance(25) { self.expression(ty) } else { self.leaf(ty) }
    }

    /// An expression for where rustc expects its type.
    pub fn inferred(&mut self, ty: &Ty) -> String {
        if ty.is_number() && self.chance(25) { self.bare_number(ty) } else { self.expression(ty) }
    }

    pub fn deeper<R>(&mut self, write: impl FnOnce(&mut Self) -> R) -> R {
        self.depth += 1;
        let written = write(self);
        self.depth -= 1;
        written
    }

    /// A variable, something made of variables, or a literal.
    pub fn leaf(&mut self, ty: &Ty) -> String {
        if self.chance(85)
            && let Some(place) = self.find_place(Access::Read, |found| found == ty)
        {
            return self.place(&place, Access::Read);
        }
        self.fresh_leaf(ty)
    }

    /// A leaf that is not just a variable.
    pub fn fresh_leaf(&mut self, ty: &Ty) -> String {
        let source = self.find_place(Access::Read, |found| found.is_integer() || found.is_float() && ty.is_number());
        let Some(source) = source.filter(|_| self.chance(80)) else { return self.construct_or_literal(ty) };
        match ty {
            Ty::Scalar("bool") => format!("{} & {} == 0", self.place(&source, Access::Read), self.pick(&[1, 2, 4])),
            Ty::Scalar("char") => format!("{} as u8 as char", self.place(&source, Access::Read)),
            Ty::Scalar(_) => format!("{} as {ty}", self.place(&source, Access::Read)),
            Ty::Adt(definition, _) if definition.variants.len() > 1 => {
                let (first, count) = (self.rng.usize(..definition.variants.len()), definition.variants.len());
                let [one, other] = [first, (first + 1) % count].map(|variant| self.variant(ty, variant, Self::leaf));
                format!("if {} % 3 == 0 {{ {one} }} else {{ {other} }}", self.place(&source, Access::Read))
            }
            _ => self.construct(ty, Self::leaf),
        }
    }

    fn construct_or_literal(&mut self, ty: &Ty) -> String {
        if matches!(ty, Ty::Scalar(_)) { self.literal(ty) } else { self.construct(ty, Self::leaf) }
    }

    fn compound(&mut self, ty: &Ty) -> Option<String> {
        match self.rng.u8(..100) {
            0..6 => Some(self.if_else(&|this| this.valued_block(ty))),
            6..10 => Some(self.match_on(&|this| this.expression(ty))),
            10..20 => Some(self.scoped(|this| block(&[this.statement(), this.expression(ty)]))),
            20..23 => Some(self.breakable(ty)),
            23..33 => self.call_closure(Some(ty)).map(|(call, _)| call).or_else(|| self.question_mark(ty)),
            33..38 => {
                let (text, found) = self.consumed_chain();
                convert(text, &found, ty)
            }
            38..48 => self.call(None).and_then(|(text, found)| convert(text, &found, ty)),
            48..65 if !matches!(ty, Ty::Scalar(_)) => Some(self.construct(ty, Self::expression)),
            _ => self.call(Some(ty)).map(|(call, _)| call),
        }
    }

    /// An operator, a function of std or a helper, with its type.
    pub fn call(&mut self, wanted: Option<&Ty>) -> Option<(String, Ty)> {
        let helpers = self.helpers.clone();
        let helpers: Vec<_> = helpers.iter().map(String::as_str).collect();
        let mut tables = Vec::new();
        for (weight, panics, entries) in TABLES.into_iter().chain([(10, Panics::Never, &helpers[..])]) {
            let is_risk = panics == Panics::Sometimes || panics == Panics::OnOverflow && self.family.overflow_checks;
            let suitable = entries.iter().filter_map(|entry| {
                let (result, template) = entry.split_once(": ").expect("an entry has a type");
                let bindings =
                    wanted.map_or(Some(Bindings::new()), |ty| self.parse(result).matching(ty, &Bindings::new()))?;
                Some((result, template, bindings))
            });
            let suitable: Vec<_> = suitable.collect();
            if !suitable.is_empty() && (!is_risk || self.risks > 0) {
                tables.extend(std::iter::repeat_n((is_risk, self.pick(&suitable)), weight as usize));
            }
        }
        let (is_risk, (result, template, mut bindings)) = self.rng.choice(tables)?;
        self.risks -= u32::from(is_risk);
        let text = self.scoped(|this| this.expand(template, &mut bindings));
        Some((text, self.resolve(result, &mut bindings)))
    }

    fn question_mark(&mut self, ty: &Ty) -> Option<String> {
        let Some(Ty::Adt(definition, mut arguments)) = self.scope.result.clone() else { return None };
        ["Option", "Result"].contains(&&*definition.name).then(|| {
            arguments[0] = ty.clone();
            format!("{}?", atom(self.expression(&Ty::Adt(definition, arguments))))
        })
    }

    /// Perhaps a statement, and a value.
    pub fn valued_block(&mut self, ty: &Ty) -> String {
        self.scoped(|this| {
            let first = (this.fuel > 0 && this.chance(25)).then(|| this.statement());
            block(&first.into_iter().chain([this.expression(ty)]).collect::<Vec<_>>())
        })
    }

    pub fn if_else(&mut self, branch: &dyn Fn(&mut Self) -> String) -> String {
        let first = self.scoped(|this| format!("if {} {}", this.condition(), branch(this)));
        format!("{first} else {}", if self.chance(15) { self.if_else(branch) } else { branch(self) })
    }

    /// A labelled block or a `loop`, either of which gives its value by `break`.
    fn breakable(&mut self, ty: &Ty) -> String {
        let (name, is_loop) = (self.fresh_name("'b"), self.rng.bool());
        self.scoped(|this| {
            if !is_loop {
                this.scope.labels.push(Label { name: name.clone(), is_loop, value: Some(ty.clone()) });
                let early = format!("if {} {{ break {name} {}; }}", head(this.brief(&BOOL)), atom(this.brief(ty)));
                return format!("{name}: {}", block(&[early, this.statement(), this.expression(ty)]));
            }
            let (counter, start) = this.counter();
            let end = format!("if {counter} >= {} {{ break {}; }}", this.rng.u8(1..5), atom(this.brief(ty)));
            this.scope.labels.push(Label { name: name.clone(), is_loop, value: Some(ty.clone()) });
            block(&[start, format!("{name}: loop {}", block(&[end, format!("{counter} += 1;"), this.statement()]))])
        })
    }

    /// A closure, and the access that calling it needs. What it borrows stays borrowed for the rest of the scope.
    pub fn closure(&mut self, parameters: &[Ty], result: &Ty) -> (String, Access) {
        let moves = self.chance(25);
        let (text, uses) = self.watching(|this| {
            this.scoped(|this| {
                (this.scope.labels, this.scope.result) = (Vec::new(), Some(result.clone()));
                // Moving a `&mut` or a closure would take it from the code that follows.
                this.restrict(Access::None, |variable| moves && !matches!(variable.role, Role::Value(_)));
                let patterns: Vec<_> = parameters.iter().map(|ty| this.parameter(ty)).collect();
                let body = match result {
                    Ty::Tuple(parts) if parts.is_empty() => block(&[this.statement()]),
                    _ => this.valued_block(result),
                };
                format!("{}|{}| -> {result} {body}", if moves { "move " } else { "" }, list(patterns))
            })
        });
        if !moves {
            self.lend(&uses);
        }
        (text, uses.iter().map(|&(_, access)| access).fold(Access::Read, Access::max))
    }

    fn parameter(&mut self, ty: &Ty) -> String {
        let pattern = self.irrefutable(ty, Binding::Values);
        if ty.suits('T') { format!("{pattern}: {ty}") } else { pattern }
    }

    /// A call of a closure in a variable, with its type.
    pub fn call_closure(&mut self, wanted: Option<&Ty>) -> Option<(String, Ty)> {
        let (at, name, parameters, result, needs) = self
            .allowing(Access::Read)
            .filter_map(|(at, variable)| match &variable.role {
                Role::Closure { parameters, result, needs }
                    if variable.access >= *needs && wanted.is_none_or(|ty| ty == result) =>
                {
                    Some((at, variable.name.clone(), parameters.clone(), result.clone(), *needs))
                }
                _ => None,
            })
            .last()?;
        self.uses.push((at, needs));
        self.scoped(|this| {
            this.lend(&[(at, needs)]);
            Some((format!("{name}({})", list(parameters.iter().map(|ty| this.inferred(ty)))), result))
        })
    }
}

/// A `u64` that depends on all of a value.
pub fn digest(value: String, ty: &Ty) -> String {
    match ty {
        _ if *ty == U64 => value,
        Ty::Scalar(_) if !ty.is_float() => format!("{} as u64", atom(value)),
        _ => format!("{}.digest()", atom(value)),
    }
}

/// A value of one type as one of another, where that needs no further choices.
fn convert(value: String, from: &Ty, to: &Ty) -> Option<String> {
    match to {
        _ if from == to => Some(value),
        Ty::Scalar("bool") => Some(format!("{} % 3 == 0", atom(digest(value, from)))),
        _ => to.is_number().then(|| format!("{} as {to}", atom(digest(value, from)))),
    }
}
