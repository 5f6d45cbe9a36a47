//! Resolves locals and labels to numbers. Where hygiene, a constant or an inner item may decide, rustc is asked.

use std::collections::{BTreeMap, HashMap};

use proc_macro2::{Ident, Span, TokenStream};
use quote::quote;
use syn::ext::IdentExt;
use syn::visit::Visit;
use syn::{Item, Stmt};

use super::coercion::TargetId;
use super::types::Known;

/// An identifier without `r#`.
pub(crate) fn spelling(ident: &Ident) -> String {
    ident.unraw().to_string()
}

/// Equal for identifiers from one macro expansion. Stable Rust compares spans in no other way.
pub(crate) fn colour(ident: &Ident) -> String {
    format!("{:?}", Span::call_site().resolved_at(ident.span()))
}

/// Whether a macro's expansion has the token, and not the user's own text.
pub(crate) fn is_from_macro(at: Span) -> bool {
    !format!("{at:?}").starts_with("#0 ")
}

/// A constant expression for whether `used` means the variable that `declared` binds.
fn binds(declared: &Ident, used: &Ident) -> TokenStream {
    quote!({ fn #used() {} let #used = false; let #declared = true; #used })
}

/// What a name in a pattern is.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Certainty {
    Variable,
    /// This fact says whether it is a constant.
    MaybeConstant(u32),
}

struct Local {
    name: Ident,
    known: Known,
    certainty: Certainty,
}

/// What a name resolves to.
pub(super) struct Found {
    /// A constant expression for the local's number.
    pub local: TokenStream,
    pub known: Known,
    /// Whether it may mean an item instead.
    pub may_be_item: bool,
    /// The fact of the pattern that declares it, if that alone decides whether it does.
    pub matched: Option<u32>,
}

/// The names that the items of one block declare, which hide older locals if they are those of values.
#[derive(Default)]
struct Items {
    /// The first local that is declared inside the block.
    first_local: u32,
    names: Vec<String>,
    /// Those of the functions that get twins.
    functions: Vec<String>,
    has_glob: bool,
}

impl Visit<'_> for Items {
    fn visit_item(&mut self, item: &Item) {
        if let Item::Fn(function) = item
            && function.sig.constness.is_none()
        {
            self.functions.push(spelling(&function.sig.ident));
        }
        match item {
            Item::Fn(syn::ItemFn { sig: syn::Signature { ident, .. }, .. })
            | Item::Const(syn::ItemConst { ident, .. })
            | Item::Static(syn::ItemStatic { ident, .. })
            | Item::Struct(syn::ItemStruct { ident, .. }) => self.names.push(spelling(ident)),
            Item::Use(item) => self.visit_use_tree(&item.tree),
            _ => {}
        }
    }

    fn visit_use_name(&mut self, name: &syn::UseName) {
        self.names.push(spelling(&name.ident));
    }

    fn visit_use_rename(&mut self, name: &syn::UseRename) {
        self.names.push(spelling(&name.rename));
    }

    fn visit_use_glob(&mut self, _: &syn::UseGlob) {
        self.has_glob = true;
    }
}

struct Jump {
    label: Option<Ident>,
    id: u32,
    is_loop: bool,
    /// What the value of a `break` is coerced to.
    target: Option<TargetId>,
}

/// The outer locals that a closure mentions, each with whether it mentions more than its fields.
type Captures = BTreeMap<u32, bool>;

#[derive(Default)]
pub(super) struct Scopes {
    locals: Vec<Local>,
    /// The locals in scope, by spelling, innermost last.
    visible: HashMap<String, Vec<u32>>,
    declared: Vec<u32>,
    /// One for each enclosing block that has items.
    items: Vec<Items>,
    /// For each enclosing closure, the first local of its own and its captures.
    closures: Vec<(u32, Captures)>,
    jumps: Vec<Jump>,
    labels: u32,
    /// Pairs of labels that are spelled alike, and were taken to be different.
    told_apart: Vec<(Ident, Ident)>,
}

impl Scopes {
    pub fn names(&self) -> Vec<String> {
        self.locals.iter().map(|local| spelling(&local.name)).collect()
    }

    pub fn declare(&mut self, name: &Ident, known: Known, certainty: Certainty) -> u32 {
        let id = self.locals.len() as u32;
        self.locals.push(Local { name: name.clone(), known, certainty });
        self.visible.entry(spelling(name)).or_default().push(id);
        self.declared.push(id);
        id
    }

    /// The local of this name among those declared since `mark`, which another alternative of a pattern has bound.
    pub fn declared_since(&self, mark: usize, name: &Ident) -> Option<u32> {
        let same = |other: &Ident| other == name && colour(other) == colour(name);
        self.declared[mark..].iter().copied().find(|&id| same(&self.locals[id as usize].name))
    }

    pub fn mark(&self) -> usize {
        self.declared.len()
    }

    /// Ends the scope of each local declared since `mark`.
    pub fn release(&mut self, mark: usize) {
        for id in self.declared.split_off(mark) {
            self.visible.get_mut(&spelling(&self.locals[id as usize].name)).and_then(Vec::pop);
        }
    }

    /// Begins the scope of a block's items, and says whether it has any.
    pub fn enter_items(&mut self, statements: &[Stmt]) -> bool {
        let (mut items, mut found) = (Items { first_local: self.locals.len() as u32, ..Items::default() }, false);
        for statement in statements {
            if let Stmt::Item(item) = statement {
                items.visit_item(item);
                found = true;
            }
        }
        self.items.extend(found.then_some(items));
        found
    }

    pub fn leave_items(&mut self) {
        self.items.pop();
    }

    /// Whether a name here may mean something else than it does outside the function.
    pub fn has_items(&self) -> bool {
        !self.items.is_empty()
    }

    /// Whether the body's own item of this name is a function with a twin, if it may have such an item.
    pub fn declares(&self, name: &Ident) -> Option<bool> {
        let name = spelling(name);
        let items = self.items.iter().rfind(|items| items.has_glob || items.names.contains(&name))?;
        Some(items.functions.contains(&name))
    }

    /// The local that a name means. `whole` is false where only a field of it is used.
    pub fn find(&mut self, name: &Ident, whole: bool) -> Option<Found> {
        let text = spelling(name);
        let (mut candidates, mut may_be_item) = (Vec::new(), true);
        for &id in self.visible.get(&text)?.iter().rev() {
            candidates.push(id);
            let local = &self.locals[id as usize];
            if text == "self" || colour(&local.name) == colour(name) {
                let mut inner = self.items.iter().filter(|items| id < items.first_local);
                may_be_item = text != "self" && inner.any(|items| items.has_glob || items.names.contains(&text));
                break;
            }
        }
        let (&last, earlier) = candidates.split_last()?;
        for (first, captures) in &mut self.closures {
            candidates.iter().filter(|id| *id < first).for_each(|&id| *captures.entry(id).or_default() |= whole);
        }
        let pattern = |id: u32| match self.locals[id as usize].certainty {
            Certainty::MaybeConstant(fact) => Some(fact),
            Certainty::Variable => None,
        };
        if earlier.is_empty() && !may_be_item {
            let known = self.locals[last as usize].known;
            return Some(Found { local: quote!(#last), known, may_be_item, matched: pattern(last) });
        }
        may_be_item |= candidates.iter().any(|&id| pattern(id).is_some());
        let tests = earlier.iter().map(|&id| binds(&self.locals[id as usize].name, name));
        let local = quote!(const { #(if #tests { #earlier } else)* { #last } });
        Some(Found { local, known: Known::Other, may_be_item, matched: None })
    }

    /// Has rustc confirm that the labels which were told apart are different to it too.
    pub fn hygiene_proofs(&self) -> TokenStream {
        let tests = self.told_apart.iter().map(|(used, skipped)| binds(skipped, used));
        quote!(#(::core::assert!(!#tests, "a macro made two labels of one name that a device cannot tell apart; rename one");)*)
    }

    pub fn enter_closure(&mut self) {
        self.closures.push((self.locals.len() as u32, Captures::new()));
    }

    /// What the closure captures, and which of those it may capture only in part.
    pub fn leave_closure(&mut self) -> (Vec<u32>, Vec<u32>) {
        let captures = self.closures.pop().map(|(_, captures)| captures).unwrap_or_default();
        (captures.keys().copied().collect(), captures.iter().filter(|(_, whole)| !**whole).map(|(id, _)| *id).collect())
    }

    pub fn enter_label(&mut self, label: Option<&syn::Label>, is_loop: bool, target: Option<TargetId>) -> u32 {
        self.labels += 1;
        self.jumps.push(Jump { label: label.map(|label| label.name.ident.clone()), id: self.labels, is_loop, target });
        self.labels
    }

    pub fn leave_label(&mut self) {
        self.jumps.pop();
    }

    /// Where a `break` or `continue` goes. rustc reports one that has nowhere to go.
    pub fn target(&mut self, label: Option<&syn::Lifetime>) -> (u32, Option<TargetId>) {
        let jump = match label.map(|label| &label.ident) {
            None => self.jumps.iter().rfind(|jump| jump.is_loop),
            Some(used) => {
                let named = self
                    .jumps
                    .iter()
                    .filter_map(|jump| Some((jump.label.as_ref().filter(|name| *name == used)?, jump)));
                let named: Vec<_> = named.collect();
                let found =
                    named.iter().rposition(|(name, _)| colour(name) == colour(used)).or(named.len().checked_sub(1));
                let skipped = found.map_or(&[][..], |found| &named[found + 1..]);
                self.told_apart.extend(skipped.iter().map(|(name, _)| (used.clone(), (*name).clone())));
                found.map(|found| named[found].1)
            }
        };
        jump.map_or((0, None), |jump| (jump.id, jump.target))
    }
}
