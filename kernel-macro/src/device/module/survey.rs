//! Reads off a marked module what its items need to know. A name here can only cause a refusal, or add a mark.

use std::collections::BTreeSet;

use proc_macro2::{TokenStream, TokenTree};
use quote::quote;
use syn::visit::Visit;
use syn::{Item, Type, TypeParamBound};

use super::Module;
use super::source::Entry;
use crate::body::types;
use crate::imports::imports;

pub(super) fn is_std(name: &str) -> bool {
    matches!(name, "std" | "core" | "alloc")
}

/// Whether a path leads into a module of std whose types a device does not have.
pub(super) fn is_of_host(path: &[String]) -> bool {
    const ON_DEVICES: [&str; 13] = [
        "ops",
        "cmp",
        "convert",
        "default",
        "clone",
        "iter",
        "num",
        "cell",
        "option",
        "result",
        "marker",
        "primitive",
        "prelude",
    ];
    match path {
        [root, module, rest @ ..] if is_std(root) => {
            let is_atomic = module == "sync" && rest.first().is_none_or(|next| next == "atomic");
            let is_other_cell = module == "cell" && rest.first().is_some_and(|next| next != "Cell");
            is_other_cell
                || !(ON_DEVICES.contains(&module.as_str()) || is_atomic || types::primitive_named(module).is_some())
        }
        _ => false,
    }
}

pub(super) fn survey(entries: &[Entry], module: &mut Module) {
    for entry in entries {
        objects(entry.written.clone(), &mut module.as_objects);
        Unsized(&mut module.for_slices).visit_item(&entry.item);
        match &entry.item {
            Item::Impl(syn::ItemImpl { trait_: Some((path, _)), self_ty, .. })
                if path.segments.last().is_some_and(|last| last.ident == "Drop")
                    && let Type::Path(ty) = types::ungrouped(self_ty) =>
            {
                module.dropped.extend(ty.path.segments.last().map(|last| last.ident.to_string()));
            }
            Item::Macro(syn::ItemMacro { ident: Some(name), .. }) => drop(module.macros.insert(name.to_string())),
            Item::Impl(syn::ItemImpl { trait_: Some((path, _)), self_ty, .. })
                if matches!(types::ungrouped(self_ty), Type::Slice(_)) =>
            {
                module.for_slices.extend(path.segments.last().map(|last| last.ident.to_string()));
            }
            Item::Mod(inner) => {
                let is_namesake =
                    |entry: &Entry| matches!(&entry.item, Item::Fn(function) if function.sig.ident == inner.ident);
                let is_imported = |entry: &Entry| match &entry.item {
                    Item::Use(import) => imports(&import.tree).iter().any(|(name, _)| *name == inner.ident),
                    _ => false,
                };
                if entries.iter().any(is_namesake)
                    || (entry.contents.entries.iter().any(is_namesake) && entries.iter().any(is_imported))
                {
                    module.crowded.insert(inner.ident.to_string());
                }
                survey(&entry.contents.entries, module);
            }
            _ => {}
        }
    }
}

/// Collects the names that follow a `dyn`, in the rules of macros too.
fn objects(tokens: TokenStream, names: &mut BTreeSet<String>) {
    let mut in_path = false;
    for token in tokens {
        match &token {
            TokenTree::Group(group) => objects(group.stream(), names),
            TokenTree::Ident(name) if in_path => drop(names.insert(name.to_string())),
            _ => {}
        }
        in_path = match token {
            TokenTree::Ident(word) => in_path || word == "dyn",
            TokenTree::Punct(mark) => in_path && matches!(mark.as_char(), ':' | '$'),
            _ => false,
        };
    }
}

/// Collects the traits that stand beside a `?Sized`.
struct Unsized<'a>(&'a mut BTreeSet<String>);

impl Unsized<'_> {
    fn bounds<'b>(&mut self, bounds: impl IntoIterator<Item = &'b TypeParamBound>) {
        let traits = bounds
            .into_iter()
            .filter_map(|bound| if let TypeParamBound::Trait(bound) = bound { Some(bound) } else { None });
        let (relaxed, required): (Vec<_>, Vec<_>) = traits.partition(|bound| bound.maybe.is_some());
        let names = required.iter().filter_map(|bound| bound.path.segments.last()).map(|last| last.ident.to_string());
        self.0.extend(names.filter(|_| !relaxed.is_empty()));
    }
}

impl Visit<'_> for Unsized<'_> {
    fn visit_type_param(&mut self, parameter: &syn::TypeParam) {
        self.bounds(&parameter.bounds);
    }

    fn visit_predicate_type(&mut self, predicate: &syn::PredicateType) {
        self.bounds(&predicate.bounds);
    }

    fn visit_type_impl_trait(&mut self, opaque: &syn::TypeImplTrait) {
        self.bounds(&opaque.bounds);
    }
}

/// Whether an impl is for a `dyn`, or for a type that may be one.
pub(super) fn is_for_objects(item: &syn::ItemImpl, as_objects: &BTreeSet<String>) -> bool {
    let (mut named, mut relaxed, ty) = (BTreeSet::new(), BTreeSet::new(), &item.self_ty);
    objects(quote!(#ty), &mut named);
    Unsized(&mut relaxed).visit_generics(&item.generics);
    !named.is_empty() || !relaxed.is_disjoint(as_objects)
}

/// Notes what one module imports from std. Its own types hide those that it inherits.
pub(super) fn note_imports(entries: &[Entry], module: &mut Module) {
    for entry in entries {
        match &entry.item {
            Item::Use(import) => imports(&import.tree).iter().for_each(|(name, path)| note_import(name, path, module)),
            Item::Struct(syn::ItemStruct { ident, .. }) | Item::Enum(syn::ItemEnum { ident, .. }) => {
                module.of_host.remove(&ident.to_string());
            }
            _ => {}
        }
    }
}

fn note_import(name: &syn::Ident, path: &[syn::Ident], module: &mut Module) {
    let path = Vec::from_iter(path.iter().map(ToString::to_string));
    module.of_std.extend(path.first().is_some_and(|root| is_std(root)).then(|| name.to_string()));
    module.of_host.extend(is_of_host(&path).then(|| name.to_string()));
}
