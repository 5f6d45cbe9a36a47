//! Expressions of an exact type, reached through coercions.

use super::program::Writer;
use super::world::{BUILT_IN, SAMPLES, STRUCTS, literal, number_in, referent};

/// Statements that bind `$r` to the reference `$e`, coerced to the type `$T`. `$o` is another `$T`, and `$U` is its referent.
const SITES: [&str; 24] = [
    "let $r: $T = $e;",
    "let $r: $T; $r = $e;",
    "let mut $r: $T = $o; $r = $e;",
    "let $r = pass::<$T>($e);",
    "let $r = std::convert::identity::<$T>($e);",
    "let $r = Holder::<$T> { held: $e }.held;",
    "let mut h$r = Holder { held: $o }; h$r.held = $e; let $r = h$r.held;",
    "let $r = Holder { held: $o }.swapped($e);",
    "let $r = Some::<$T>($e).unwrap();",
    "let $r: Option<$T> = Some($e); let Some($r) = $r else { return 1 };",
    "let $r = None::<$T>.unwrap_or($e);",
    "let [$r, _]: [$T; 2] = [$e, $o];",
    "let [_, $r] = [$o, $e];",
    "let ($r, _): ($T, u32) = ($e, 1);",
    "let $r: $T = if x % 2 == 0 { $e } else { $o };",
    "let $r = if x % 3 == 0 { $o } else { $e };",
    "let $r = match x { 0 => $o, _ => $e };",
    "let $r: $T = { let _n = x; $e };",
    "let $r: $T = 'found: { if x > 0 { break 'found $e; } $o };",
    "let $r: $T = loop { break $e; };",
    "let $r = $e as $T;",
    "let mut h$r: $T = $o; let _ = std::mem::replace(&mut h$r, $e); let $r = h$r;",
    "let s$r = $e; let $r = (move || -> $T { s$r })();",
    "let $r = $slot;",
];

/// The bodies of a function that coerces its argument `r` as it returns it.
const RETURNS: [&str; 4] = ["r", "return r;", "if true { r } else { loop {} }", "match 1 { _ => { r } }"];

impl Writer<'_> {
    /// An operand whose type is exactly `ty`.
    pub fn value(&mut self, ty: &str, depth: u32) -> String {
        let Some((target, is_mutable)) = referent(ty) else {
            return match self.dice.below(8) {
                0 if depth > 0 => format!("(*{})", self.value(&format!("&{ty}"), depth - 1)),
                1 if depth > 0 => format!("{}.clone()", self.value(&format!("&{ty}"), depth - 1)),
                _ => self.variable(ty),
            };
        };
        if depth == 0 || self.dice.chance(25) {
            return self.borrowed(ty);
        }
        let source = self.source(target, is_mutable);
        let (coerced, name) = (self.value(&source, depth - 1), self.name());
        if self.dice.chance(15) {
            let lifetime = |ty: &str| ty.replacen('&', "&'a ", 1);
            let (from, to, body) = (lifetime(&source), lifetime(ty), self.dice.pick(&RETURNS));
            self.item(format!("fn up_{name}<'a>(r: {from}) -> {to} {{ {body} }}"));
            self.statements.push(format!("let {name} = up_{name}({coerced});"));
            return name;
        }
        let slot = if is_mutable { "SlotMut::<$U> { at: $e }.at" } else { "Slot::<$U>($e).0" };
        let mut site = self.dice.pick(&SITES).replace("$slot", slot);
        if site.contains("$o") {
            site = site.replace("$o", &self.borrowed(ty));
        }
        self.statements.push(site.replace("$r", &name).replace("$T", ty).replace("$U", target).replace("$e", &coerced));
        name
    }

    /// A reference that needs no coercion.
    fn borrowed(&mut self, ty: &str) -> String {
        let (target, is_mutable) = referent(ty).expect("it is a reference");
        let place =
            if target == "[u32]" { format!("{}[..]", self.variable("[u32; 3]")) } else { self.variable(target) };
        format!("(&{}{place})", if is_mutable { "mut " } else { "" })
    }

    /// The type of a reference that coerces to one to `target`.
    fn source(&mut self, target: &str, is_mutable: bool) -> String {
        let world = self.world;
        let reaches = |from: &&str| {
            let mut steps = world.chain(from).take_while(|ty| *ty != target);
            // An array unsizes only where the reference points to it at once.
            let can_step = |ty: &str| {
                world.target(ty).is_some_and(|(_, mutably)| mutably || !is_mutable) && (ty != "[u32; 3]" || ty == *from)
            };
            *from != target && steps.all(can_step)
        };
        let wrappers: Vec<_> = STRUCTS.into_iter().chain(BUILT_IN).filter(reaches).collect();
        let held = if !wrappers.is_empty() && self.dice.chance(80) { self.dice.pick(&wrappers) } else { target };
        let references = match (is_mutable, held == "[u32; 3]" && held != target) {
            (true, true) => &["&mut "][..],
            (false, true) => &["&", "&mut "],
            (true, false) => &["&mut ", "&mut ", "&mut &mut "],
            (false, false) => &["&", "&", "&&", "&mut ", "&&mut ", "&&&"],
        };
        format!("{}{held}", self.dice.pick(references))
    }

    /// A new variable, so that no two borrows meet. What is in it at the end is part of the result.
    pub fn variable(&mut self, ty: &str) -> String {
        let value = if referent(ty).is_some() { self.borrowed(ty) } else { self.initial(ty) };
        let name = self.name();
        self.statements.push(format!("let mut {name} = {value};"));
        let (mut place, mut held) = (name.clone(), ty);
        while referent(ty).is_none() {
            self.afterwards.push(number_in(&place, held));
            (place, held) = match held {
                "C" => (format!("{place}.inner"), "B"),
                "B" | "G<A>" => (format!("{place}.1"), "A"),
                _ => break,
            };
        }
        name
    }

    /// A constant costs rustc less than a literal does.
    fn initial(&mut self, ty: &str) -> String {
        match STRUCTS.iter().position(|known| *known == ty) {
            Some(position) if self.dice.chance(if ty.starts_with('G') { 50 } else { 90 }) => {
                format!("SAMPLE_{position}_{}", self.dice.below(SAMPLES))
            }
            _ => literal(self.dice, ty, "x"),
        }
    }
}
