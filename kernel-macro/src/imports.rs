//! The names that a `use` item brings into scope.

use syn::{Ident, UseTree};

/// Each name, with the path that it stands for. A glob gives none.
pub(crate) fn imports(tree: &UseTree) -> Vec<(Ident, Vec<Ident>)> {
    below(tree, &[])
}

fn below(tree: &UseTree, parents: &[Ident]) -> Vec<(Ident, Vec<Ident>)> {
    let path = |last: &Ident| Vec::from_iter(parents.iter().chain((last != "self").then_some(last)).cloned());
    match tree {
        UseTree::Path(step) => below(&step.tree, &[parents, std::slice::from_ref(&step.ident)].concat()),
        UseTree::Group(group) => group.items.iter().flat_map(|tree| below(tree, parents)).collect(),
        UseTree::Name(leaf) => Vec::from_iter(path(&leaf.ident).pop().map(|name| (name, path(&leaf.ident)))),
        UseTree::Rename(leaf) => vec![(leaf.rename.clone(), path(&leaf.ident))],
        UseTree::Glob(_) => Vec::new(),
    }
}
