//! Resolves locals and labels to numbers, with the hygiene of `macro_rules!`.

use std::collections::{BTreeSet, HashMap};

use proc_macro2::{Ident, Span, TokenStream};
use quote::quote;
use syn::ext::IdentExt;

use super::types::Known;

/// An identifier without `r#`.
pub(crate) fn spelling(ident: &Ident) -> String {
    ident.unraw().to_string()
}

/// Equal for identifiers from one macro expansion. Stable Rust compares spans in no other way.
fn colour(ident: &Ident) -> String {
    format!("{:?}", Span::call_site().resolved_at(ident.span()))
}

struct Jump {
    label: Option<Ident>,
    id: u32,
    is_loop: bool,
}

#[derive(Default)]
pub(super) struct Scopes {
    locals: Vec<(Ident, Known)>,
    /// The locals in scope, by spelling, innermost last.
    visible: HashMap<String, Vec<u32>>,
    declared: Vec<u32>,
    /// For each enclosing closure, the first local of its own and the older ones that it mentions.
    closures: Vec<(u32, BTreeSet<u32>)>,
    jumps: Vec<Jump>,
    labels: u32,
    /// Pairs of names that are spelled alike, and were taken to be different.
    told_apart: Vec<(Ident, Ident)>,
}

impl Scopes {
    pub fn names(&self) -> Vec<String> {
        self.locals.iter().map(|(name, _)| spelling(name)).collect()
    }

    pub fn declare(&mut self, name: &Ident, known: Known) -> u32 {
        let id = self.locals.len() as u32;
        self.locals.push((name.clone(), known));
        self.visible.entry(spelling(name)).or_default().push(id);
        self.declared.push(id);
        id
    }

    /// The local of this name among those declared since `mark`, which another alternative of a pattern has bound.
    pub fn declared_since(&self, mark: usize, name: &Ident) -> Option<u32> {
        let same = |other: &Ident| other == name && colour(other) == colour(name);
        self.declared[mark..].iter().copied().find(|&id| same(&self.locals[id as usize].0))
    }

    pub fn mark(&self) -> usize {
        self.declared.len()
    }

    /// Ends the scope of each local declared since `mark`.
    pub fn release(&mut self, mark: usize) {
        for id in self.declared.split_off(mark) {
            self.visible.get_mut(&spelling(&self.locals[id as usize].0)).and_then(Vec::pop);
        }
    }

    /// The innermost of these names that came from the same expansion as `name`, or else the innermost.
    fn resolve(&mut self, name: &Ident, candidates: &[(&Ident, u32)]) -> Option<u32> {
        let innermost = candidates.last()?;
        if candidates.len() == 1 {
            return Some(innermost.1);
        }
        let own = colour(name);
        let Some(found) = candidates.iter().rposition(|(other, _)| colour(other) == own) else {
            return Some(innermost.1);
        };
        self.told_apart.extend(candidates[found + 1..].iter().map(|(other, _)| (name.clone(), (*other).clone())));
        Some(candidates[found].1)
    }

    pub fn find(&mut self, name: &Ident) -> Option<(u32, Known)> {
        let visible = self.visible.get(&spelling(name))?;
        let innermost = *visible.last()?;
        let id = if visible.len() == 1 || colour(&self.locals[innermost as usize].0) == colour(name) {
            innermost
        } else {
            let names: Vec<_> = visible.iter().map(|&id| (self.locals[id as usize].0.clone(), id)).collect();
            self.resolve(name, &names.iter().map(|(name, id)| (name, *id)).collect::<Vec<_>>())?
        };
        for (_, captures) in self.closures.iter_mut().filter(|(first, _)| id < *first) {
            captures.insert(id);
        }
        Some((id, self.locals[id as usize].1))
    }

    /// Has rustc confirm that the names which were told apart are different to it too.
    pub fn hygiene_proofs(&self) -> TokenStream {
        let (used, skipped): (Vec<_>, Vec<_>) = self.told_apart.iter().cloned().unzip();
        quote!(#({
            let #used = true;
            let #skipped = false;
            ::core::assert!(#used, "a macro made two variables of one name that oxcl cannot tell apart; rename one");
        })*)
    }

    pub fn enter_closure(&mut self) {
        self.closures.push((self.locals.len() as u32, BTreeSet::new()));
    }

    /// What the closure captures.
    pub fn leave_closure(&mut self) -> Vec<u32> {
        self.closures.pop().map(|(_, captures)| captures.into_iter().collect()).unwrap_or_default()
    }

    pub fn enter_label(&mut self, label: Option<&syn::Label>, is_loop: bool) -> u32 {
        self.labels += 1;
        self.jumps.push(Jump { label: label.map(|label| label.name.ident.clone()), id: self.labels, is_loop });
        self.labels
    }

    pub fn leave_label(&mut self) {
        self.jumps.pop();
    }

    /// Where a `break` or `continue` goes. rustc reports one that has nowhere to go.
    pub fn target(&mut self, label: Option<&syn::Lifetime>) -> u32 {
        let Some(label) = label else { return self.jumps.iter().rfind(|jump| jump.is_loop).map_or(0, |jump| jump.id) };
        let named = self
            .jumps
            .iter()
            .filter_map(|jump| Some((jump.label.clone().filter(|name| *name == label.ident)?, jump.id)));
        let named: Vec<_> = named.collect();
        self.resolve(&label.ident, &named.iter().map(|(name, id)| (name, *id)).collect::<Vec<_>>()).unwrap_or(0)
    }
}
