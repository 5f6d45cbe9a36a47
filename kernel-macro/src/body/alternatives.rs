//! A guard runs once for each way in which its pattern matches, so lowering wants those ways side by side.

use syn::Pat;
use syn::visit::{self, Visit};
use syn::visit_mut::{self, VisitMut};

const MOST_ALTERNATIVES: usize = 256;

/// The pattern with each `|` that may bind a name moved to its top, in the order that Rust tries them.
pub(super) fn at_top(pattern: &Pat) -> syn::Result<Pat> {
    let (mut pending, mut cases) = (vec![pattern.clone()], Vec::new());
    while let Some(next) = pending.pop() {
        let choose = |case| {
            let (mut choice, mut chosen) = (Choose { case, cases: None }, next.clone());
            choice.visit_pat_mut(&mut chosen);
            (choice.cases, chosen)
        };
        match choose(0).0 {
            Some(count) => pending.extend((0..count).rev().map(|case| choose(case).1)),
            None => cases.push(next),
        }
        if cases.len() > MOST_ALTERNATIVES {
            let advice = format!("a device tries a guard for at most {MOST_ALTERNATIVES} alternatives; split this arm");
            return Err(syn::Error::new_spanned(pattern, advice));
        }
    }
    Ok(match cases.len() {
        1 => cases.remove(0),
        _ => Pat::Or(syn::PatOr { attrs: Vec::new(), leading_vert: None, cases: cases.into_iter().collect() }),
    })
}

/// Replaces the first `|` that may bind a name with one of its cases, and notes how many it had.
struct Choose {
    case: usize,
    cases: Option<usize>,
}

impl VisitMut for Choose {
    fn visit_pat_mut(&mut self, pattern: &mut Pat) {
        match pattern {
            _ if self.cases.is_some() => {}
            Pat::Or(either) if binds(either) => {
                self.cases = Some(either.cases.len());
                *pattern = either.cases[self.case].clone();
            }
            _ => visit_mut::visit_pat_mut(self, pattern),
        }
    }
}

/// Every alternative has the same bindings, so a name that one of them lacks is a constant.
fn binds(either: &syn::PatOr) -> bool {
    struct Names(Vec<syn::Ident>);
    impl Visit<'_> for Names {
        fn visit_pat_ident(&mut self, name: &syn::PatIdent) {
            self.0.push(name.ident.clone());
            visit::visit_pat_ident(self, name);
        }
    }
    let names = either.cases.iter().map(|case| {
        let mut names = Names(Vec::new());
        names.visit_pat(case);
        names.0
    });
    let shared = names.reduce(|shared, own| shared.into_iter().filter(|name| own.contains(name)).collect());
    shared.is_some_and(|shared| !shared.is_empty())
}
