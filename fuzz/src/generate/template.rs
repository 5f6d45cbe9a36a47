//! Fills the holes in the templates of `calls`.
//!
//! | Hole | Becomes |
//! |---|---|
//! | `$T` | the type `T` |
//! | `$[a b c]` | one of the words |
//! | `$(T)` | an expression of type `T` |
//! | `$(infer T)` | the same, or a number without a suffix |
//! | `$(small I)`, `$(count I)` | an integer from 0 to 5; one from 1 to 4, or at a risk 0 |
//! | `$(ref T)`, `$(mut T)` | something that stays borrowed to the end of the template |
//! | `$(slice T)`, `$(slice_mut T)` | an array or a range of one, likewise |
//! | `$(items T)` | an iterator over `T` |
//! | `$(test T)` | a pattern without names |
//! | `$(fn A, B -> R)` | a closure |
//!
//! A type's letter says what it may be: `I` and `J` an integer, `S` a signed and `U` an unsigned one, `F` a float, `N`
//! and `M` a number, `O` an `Ord` type, `X` and `Y` anything, and any other letter a type without references.

use super::Writer;
use super::pattern::Binding;
use super::scope::Access;
use super::text::atom;
use super::types::{Bindings, Ty, split_list};

impl Writer<'_> {
    pub fn parse(&self, ty: &str) -> Ty {
        Ty::parse(ty, &self.family.definitions)
    }

    /// The type that `pattern` stands for, once any letter without a type has been given one.
    pub fn resolve(&mut self, pattern: &str, bindings: &mut Bindings) -> Ty {
        self.parse(pattern)
            .fill(&mut |letter| bindings.entry(letter).or_insert_with(|| self.familiar_type(letter)).clone())
    }

    /// Fills a template. What it borrows stays borrowed for the rest of the scope.
    pub fn expand(&mut self, template: &str, bindings: &mut Bindings) -> String {
        let (mut text, mut rest) = (String::new(), template);
        while let Some((before, marked)) = rest.split_once('$') {
            let (hole, after) = marked.split_at(bracketed_len(marked));
            let inside = hole.get(1..hole.len() - 1).unwrap_or_default();
            text += before;
            let filling = match hole.as_bytes()[0] {
                b'[' => self.pick(&inside.split(' ').collect::<Vec<_>>()).to_owned(),
                b'(' => {
                    let is_statement = ["read", "steps", "take"].iter().any(|kind| inside.starts_with(kind));
                    let is_listed =
                        (before.ends_with(['(', '[']) || before.ends_with(", ")) && after.starts_with([',', ')', ']']);
                    let filling = self.fill_buffer_hole(inside).unwrap_or_else(|| self.fill_hole(inside, bindings));
                    if is_statement || is_listed { filling } else { atom(filling) }
                }
                _ => self.resolve(hole, bindings).to_string(),
            };
            text += &filling;
            rest = after;
        }
        text + rest
    }

    fn fill_hole(&mut self, hole: &str, bindings: &mut Bindings) -> String {
        let is_kind =
            |(kind, _): &(&str, &str)| kind.chars().all(|letter| letter.is_ascii_lowercase() || letter == '_');
        let (kind, pattern) = hole.split_once(' ').filter(is_kind).unwrap_or(("", hole));
        if kind == "fn" {
            let (parameters, result) = pattern.split_once("-> ").expect("a closure has a result");
            let parameters: Vec<_> = split_list(parameters).iter().map(|ty| self.resolve(ty, bindings)).collect();
            let result = self.resolve(result, bindings);
            return self.closure(&parameters, &result).0;
        }
        let access = if kind.ends_with("mut") { Access::Write } else { Access::Read };
        if kind.starts_with("slice") || kind == "mut" {
            self.prefer_a_variable(&self.parse(pattern), kind != "mut", access, bindings);
        }
        let ty = self.resolve(pattern, bindings);
        match kind {
            "" => self.expression(&ty),
            "infer" => self.inferred(&ty),
            "small" => format!("{} % 6", self.natural(&ty)),
            "count" if self.chance(10) && self.take_risk() => format!("{} % 4", self.natural(&ty)),
            "count" if self.chance(50) => format!("{} % 4 + 1", self.natural(&ty)),
            "count" => format!("{}{ty}", self.rng.u8(1..=4)),
            "ref" => self.borrowing(|this| this.expression(&ty)),
            "mut" => match self.find_place(access, |found| *found == ty) {
                Some(place) => self.borrowing(|this| this.place(&place, access)),
                None => format!("{{ {} }}", self.leaf(&ty)),
            },
            "slice" | "slice_mut" => self.slice(&ty, access),
            "items" => format!("{}.iter().copied()", self.slice(&ty, access)),
            "test" => self.refutable(&ty, Binding::Nothing),
            _ => panic!("`{kind}` is no kind of hole"),
        }
    }

    /// Gives the letters of `pattern` the types that let a variable, or an array's elements, have it.
    fn prefer_a_variable(&mut self, pattern: &Ty, of_elements: bool, access: Access, bindings: &mut Bindings) {
        let matched = |ty: &Ty| match ty {
            Ty::Array(element, _) if of_elements => pattern.matching(element, bindings),
            _ if of_elements => None,
            _ => pattern.matching(ty, bindings),
        };
        if let Some(found) = self.find_place(access, |ty| matched(ty).is_some()).and_then(|place| matched(&place.ty)) {
            *bindings = found;
        }
    }

    /// An integer that is not negative.
    fn natural(&mut self, ty: &Ty) -> String {
        let value = atom(self.brief(ty));
        if ty.is_signed() { format!("({value} & 127)") } else { value }
    }
}

/// The length of the first character, or if it opens a bracket, of everything up to and including its end.
fn bracketed_len(text: &str) -> usize {
    let mut depth = 0;
    let closes = |letter: char| {
        depth += i32::from("([".contains(letter)) - i32::from(")]".contains(letter));
        depth == 0
    };
    text.find(closes).expect("a hole's brackets are balanced") + 1
}
