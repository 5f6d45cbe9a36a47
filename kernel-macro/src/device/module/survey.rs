//! Reads off a marked module what its items need to know. A name here can only cause a refusal, or add a mark.

use syn::{Item, Type, UseTree};

use super::Module;
use super::source::Entry;
use crate::body::types;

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
            !ON_DEVICES.contains(&module.as_str()) && !is_atomic && types::primitive_named(module).is_none()
        }
        _ => false,
    }
}

pub(super) fn survey(entries: &[Entry], module: &mut Module) {
    for entry in entries {
        match &entry.item {
            Item::Use(import) => imports(&import.tree, &[], module),
            Item::Macro(syn::ItemMacro { ident: Some(name), .. }) => drop(module.macros.insert(name.to_string())),
            Item::Impl(syn::ItemImpl { trait_: Some((path, _)), self_ty, .. })
                if matches!(types::ungrouped(self_ty), Type::Slice(_)) =>
            {
                module.for_slices.extend(path.segments.last().map(|last| last.ident.to_string()));
            }
            Item::Mod(inner) => {
                let is_namesake =
                    |entry: &Entry| matches!(&entry.item, Item::Fn(function) if function.sig.ident == inner.ident);
                let is_imported =
                    |entry: &Entry| matches!(&entry.item, Item::Use(import) if ends_in(&import.tree, &inner.ident));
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

fn ends_in(tree: &UseTree, name: &syn::Ident) -> bool {
    match tree {
        UseTree::Path(step) => ends_in(&step.tree, name),
        UseTree::Group(group) => group.items.iter().any(|tree| ends_in(tree, name)),
        UseTree::Name(leaf) => leaf.ident == *name,
        UseTree::Rename(_) | UseTree::Glob(_) => false,
    }
}

fn imports(tree: &UseTree, parents: &[String], module: &mut Module) {
    let below = |name: &syn::Ident| [parents, &Vec::from_iter((name != "self").then(|| name.to_string()))].concat();
    let (path, alias) = match tree {
        UseTree::Path(step) => return imports(&step.tree, &below(&step.ident), module),
        UseTree::Group(group) => return group.items.iter().for_each(|tree| imports(tree, parents, module)),
        UseTree::Name(leaf) => (below(&leaf.ident), None),
        UseTree::Rename(leaf) => (below(&leaf.ident), Some(leaf.rename.to_string())),
        UseTree::Glob(_) => return,
    };
    let name = alias.or_else(|| path.last().cloned());
    module.of_std.extend(name.clone().filter(|_| path.first().is_some_and(|root| is_std(root))));
    module.of_host.extend(name.filter(|_| is_of_host(&path)));
}
