//! Statements. Every loop ends within a few turns.

use super::Writer;
use super::expression::digest;
use super::pattern::{Binding, borrow_prefix};
use super::scope::{Access, Label, Role};
use super::text::{atom, block, head};
use super::types::{BOOL, Bindings, Ty, U32};

/// Names that mean something in OpenCL C, or in the code that is written around a kernel.
const AWKWARD_NAMES: [&str; 10] = ["half", "int", "local", "min", "größe", "r#in", "float4", "i", "t1", "fault"];

impl Writer<'_> {
    pub fn statement(&mut self) -> String {
        if self.fuel == 0 {
            return self.rng.bool().then(|| self.assignment()).flatten().unwrap_or_else(|| self.observe_a_leaf());
        }
        self.fuel -= 1;
        let written = match self.rng.u8(..100) {
            0..8 => Some(self.declaration()),
            8..24 => self.assignment(),
            24..34 => self.compound_assignment(),
            34..48 => self.call(None).map(|(value, ty)| self.observe(value, &ty)),
            48..52 => self.call(Some(&Ty::Tuple(Vec::new()))).map(|(call, _)| call + ";"),
            52..58 => Some(self.consumed_chain()).map(|(value, ty)| self.observe(value, &ty)),
            58..68 => self.early_exit(),
            _ => self.deeper(Self::nesting_statement),
        };
        written.unwrap_or_else(|| self.observe_a_leaf())
    }

    fn nesting_statement(&mut self) -> Option<String> {
        Some(match self.rng.u8(..20) {
            0..2 => self.scoped(|this| format!("if {} {}", this.condition(), this.body(&[]))),
            2..4 => self.if_else(&|this| this.body(&[])),
            4..7 => self.match_on(&|this| this.body(&[])),
            7..11 => self.scoped(Self::for_loop),
            11 => self.scoped(Self::loop_over_elements),
            12..14 => self.scoped(Self::while_loop),
            14 => self.scoped(Self::resumed_iterator),
            15..18 => self.scoped(Self::with_reference)?,
            _ => self.scoped(Self::with_closure),
        })
    }

    /// A block with `first`, and one or two statements.
    fn body(&mut self, first: &[String]) -> String {
        self.scoped(|this| {
            let count = if this.fuel > 0 { this.rng.u8(1..=2) } else { 1 };
            block(&first.iter().cloned().chain((0..count).map(|_| this.statement())).collect::<Vec<_>>())
        })
    }

    /// Mixes a value into the trace, if that can be reached.
    pub fn observe(&mut self, value: String, ty: &Ty) -> String {
        let trace = self.allowing(Access::Write).find(|(_, variable)| matches!(variable.role, Role::Trace));
        match trace.map(|(at, _)| at) {
            _ if *ty == Ty::Tuple(Vec::new()) => value + ";",
            Some(trace) => {
                self.uses.push((trace, Access::Write));
                format!("trace = mix({}, trace);", digest(value, ty))
            }
            None => format!("let _ = {value};"),
        }
    }

    fn observe_a_leaf(&mut self) -> String {
        let ty = self.familiar_type('T');
        let value = self.leaf(&ty);
        self.observe(value, &ty)
    }

    pub fn declaration(&mut self) -> String {
        let ty = self.random_type(2);
        let name = if self.chance(15) { self.pick(&AWKWARD_NAMES).to_owned() } else { self.fresh_name("v") };
        let text = match self.rng.u8(..10) {
            0 => {
                let value = self.expression(&ty);
                return format!("let {} = {value};", self.irrefutable(&ty, Binding::Values));
            }
            1 if name.starts_with('v') => {
                let (test, first, second) = (head(self.brief(&BOOL)), self.expression(&ty), self.leaf(&ty));
                format!("let mut {name};\nif {test} {{ {name} = {first}; }} else {{ {name} = {second}; }}")
            }
            2..5 => format!("let mut {name}: {ty} = {};", self.inferred(&ty)),
            _ => format!("let mut {name} = {};", self.expression(&ty)),
        };
        self.declare(&name, Role::Value(ty), Access::Write);
        text
    }

    fn assignment(&mut self) -> Option<String> {
        let place = self.find_place(Access::Write, |_| true)?;
        let target = self.place(&place, Access::Write);
        if self.chance(85) {
            let value = Some(self.inferred(&place.ty)).filter(|value| *value != target);
            return Some(format!("{target} = {};", value.unwrap_or_else(|| self.fresh_leaf(&place.ty))));
        }
        let other = self.find_place(Access::Write, |_| true)?;
        let values = self.expression(&Ty::Tuple(vec![place.ty, other.ty.clone()]));
        Some(format!("({target}, {}) = {values};", self.place(&other, Access::Write)))
    }

    fn compound_assignment(&mut self) -> Option<String> {
        let place = self.find_place(Access::Write, Ty::is_number)?;
        let template = match self.rng.u8(..10) {
            _ if place.ty.is_float() => "$[+ - * / %]= $(infer N)",
            0..5 if !self.family.overflow_checks || self.take_risk() => "$[+ + - * << >>]= $(N)",
            5 => "$[<< >>]= $(small I)",
            6 => "$[/ %]= $(count N)",
            _ => "$[^ ^ | &]= $(infer N)",
        };
        let rest = self.expand(template, &mut Bindings::from([('N', place.ty.clone())]));
        Some(format!("{} {rest};", self.place(&place, Access::Write)))
    }

    /// A `break`, `continue` or `return`, under an `if` or a `let`-`else`.
    fn early_exit(&mut self) -> Option<String> {
        let jump = match self.rng.choice(self.scope.labels.clone()) {
            Some(Label { name, is_loop: true, .. }) if self.chance(40) => format!("continue {name}"),
            Some(Label { name, value: Some(ty), .. }) => format!("break {name} {}", atom(self.brief(&ty))),
            Some(Label { name, .. }) if self.chance(85) => format!("break {name}"),
            _ => {
                let ty = self.scope.result.clone().filter(|_| self.chance(50))?;
                format!("return {}", self.brief(&ty))
            }
        };
        if self.chance(75) {
            return Some(format!("if {} {{ {jump}; }}", self.scoped(Self::condition)));
        }
        let ty = self.familiar_type('T');
        let value = atom(self.expression(&ty));
        Some(format!("let {} = {value} else {{ {jump} }};", self.refutable(&ty, Binding::Values)))
    }

    /// A variable that only its loop changes, and its declaration.
    pub fn counter(&mut self) -> (String, String) {
        let name = self.fresh_name("n");
        self.declare(&name, Role::Value(U32), Access::Read);
        (name.clone(), format!("let mut {name} = 0u32;"))
    }

    /// A loop with a label, which is written only if it is needed.
    fn labelled(&mut self, header: &str, first: &[String]) -> String {
        let name = self.fresh_name("'l");
        self.scope.labels.push(Label { name: name.clone(), is_loop: true, value: None });
        let body = self.body(first);
        self.scope.labels.pop();
        if body.contains(&name) { format!("{name}: {header} {body}") } else { format!("{header} {body}") }
    }

    fn for_loop(&mut self) -> String {
        let (items, item) = if self.chance(35) {
            let mut bindings = Bindings::new();
            (self.expand("$[0 0 1]$[.. .. ..=]$(small I)", &mut bindings), self.resolve("I", &mut bindings))
        } else {
            let chain = self.chain();
            (head(chain.text), chain.item)
        };
        let header = format!("for {} in {items}", self.irrefutable(&item, Binding::Values));
        self.labelled(&header, &[])
    }

    fn loop_over_elements(&mut self) -> String {
        let mut bindings = Bindings::new();
        let template = self.pick(&["&mut $(slice_mut T)", "$(slice_mut T).iter_mut()$[.rev() .skip(1) .step_by(2)]"]);
        let (items, element) = (self.expand(template, &mut bindings), self.resolve("T", &mut bindings));
        let header = format!("for {} in {items}", self.irrefutable(&element, Binding::Through(Access::Write)));
        self.labelled(&header, &[])
    }

    fn while_loop(&mut self) -> String {
        let (counter, start) = self.counter();
        let limit = self.expand("$(small u32)", &mut Bindings::new());
        let more = match self.rng.u8(..4) {
            0 => Some(self.condition()).map(|test| if test.starts_with("let ") { test } else { atom(test) }),
            _ => None,
        };
        let header = format!("while {counter} < {limit}{}", more.map(|test| format!(" && {test}")).unwrap_or_default());
        let step = format!("{counter} += {};", self.pick(&[1, 1, 2]));
        block(&[start, self.labelled(&header, &[step])])
    }

    /// An iterator in a variable, which is used again after a loop has taken some of its items.
    fn resumed_iterator(&mut self) -> String {
        let (chain, name) = (self.chain(), self.fresh_name("items"));
        let ends: &[_] = if chain.is_double_ended() { &["next()", "next_back()"] } else { &["next()", "nth(1)"] };
        let [first, second] = [(); 2].map(|()| format!("{name}.{}", self.pick(ends)));
        let taking = self.scoped(|this| {
            let pattern = this.irrefutable(&chain.item, Binding::Values);
            let header = match this.rng.bool() {
                true => format!("while let Some({pattern}) = {first}"),
                false => format!("for {pattern} in {name}.by_ref().take(2)"),
            };
            this.labelled(&header, &[])
        });
        let rest = self.observe(second, &self.parse("Option<u8>"));
        // Unlike `let`, `match` keeps alive the temporary arrays that the iterator borrows.
        format!("match {} {};", head(chain.text), block(&[format!("mut {name} => {}", block(&[taking, rest]))]))
    }

    /// A block with a reference, whose target may be chosen at run time, or changed later.
    fn with_reference(&mut self) -> Option<String> {
        let access = if self.chance(75) { Access::Write } else { Access::Read };
        let (place, name) = (self.find_place(access, |_| true)?, self.fresh_name("r"));
        let borrow = |this: &mut Self, place| {
            format!("{}{}", borrow_prefix(access), this.borrowing(|this| this.place(place, access)))
        };
        let first = borrow(self, &place);
        let other = self.find_place(access, |ty| *ty == place.ty);
        let start = match other.as_ref().map(|other| (borrow(self, other), head(self.brief(&BOOL)))) {
            Some((second, test)) if self.rng.bool() => {
                format!("let {name} = if {test} {{ {first} }} else {{ {second} }};")
            }
            Some((second, test)) => format!("let mut {name} = {first};\nif {test} {{ {name} = {second}; }}"),
            None => format!("let {name} = {first};"),
        };
        self.declare(&name, Role::Reference(place.ty.clone()), access);
        let last = (access == Access::Write).then(|| format!("*{name} = {};", self.expression(&place.ty)));
        let rest = self.body(&[]);
        Some(block(&[start, rest].into_iter().chain(last).collect::<Vec<_>>()))
    }

    /// A block with a closure, which is called before and after other things happen.
    fn with_closure(&mut self) -> String {
        let parameters: Vec<_> = (0..self.rng.u8(..=2)).map(|_| self.familiar_type('T')).collect();
        let (name, result) = (self.fresh_name("c"), self.familiar_type('T'));
        let (closure, needs) = self.closure(&parameters, &result);
        self.declare(&name, Role::Closure { parameters, result, needs }, Access::Write);
        let call = |this: &mut Self| this.call_closure(None).map(|(call, ty)| this.observe(call, &ty));
        let lines = [Some(format!("let mut {name} = {closure};")), call(self), Some(self.body(&[])), call(self)];
        block(&lines.into_iter().flatten().collect::<Vec<_>>())
    }
}
