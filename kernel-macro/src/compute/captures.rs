//! Turns the places that a body uses from outside into parameters.

use std::collections::HashSet;

use proc_macro2::{TokenStream, TokenTree};
use quote::ToTokens;
use syn::{Error, Expr, Ident, parse_quote_spanned};

use super::uses::{self, Access, Demand, Role, Use};
use crate::body::colour;

/// A variable, or a field of one, that becomes a parameter.
pub(crate) struct Capture {
    /// What the caller's scope calls it.
    pub place: Expr,
    /// What the body calls it.
    pub name: Ident,
    pub access: Access,
    /// Whether the parameter is a reference to the place, whatever its type. That makes `&data` a slice.
    pub by_reference: bool,
    /// What the body asks of it that a wrapper might answer by itself.
    pub demands: Vec<Demand>,
    path: Vec<String>,
    /// The hygiene of its variable.
    colour: String,
    roles: Vec<Role>,
}

/// Finds the captures of `body`, in the order of their first use, and rewrites it to use their names.
pub(crate) fn extract(body: &mut Expr) -> syn::Result<Vec<Capture>> {
    let mut taken = HashSet::new();
    collect_names(body.to_token_stream(), &mut taken);

    let (mut captures, mut errors) = (Vec::<Capture>::new(), Vec::new());
    uses::walk(body, &mut |place, found| {
        let known = captures.iter().position(|capture| capture.is(found));
        let index = known.unwrap_or_else(|| {
            captures.push(Capture::new(place, found, &mut taken));
            captures.len() - 1
        });
        errors.extend(captures[index].note(place, found).err());
        false
    });
    if let Some(error) = crate::kernel::combined(errors) {
        return Err(error);
    }

    for capture in &mut captures {
        let has = |role| capture.roles.contains(&role);
        capture.by_reference = !has(Role::Whole) && (has(Role::Borrowed) || has(Role::Indexed));
    }
    uses::walk(body, &mut |place, found| {
        captures.iter().find(|capture| capture.is(found)).is_some_and(|capture| capture.rewrite(place, found))
    });
    Ok(captures)
}

impl Capture {
    fn new(place: &Expr, found: &Use, taken: &mut HashSet<String>) -> Self {
        let name = if found.path.len() == 1 && found.root != "self" {
            found.root.clone()
        } else {
            let words = found.path.iter().filter(|step| *step != "*").map(|step| step.trim_start_matches("r#"));
            let mut name = words.collect::<Vec<_>>().join("_");
            while !taken.insert(name.clone()) || syn::parse_str::<Ident>(&name).is_err() {
                name += "_value";
            }
            Ident::new(&name, found.root.span())
        };
        let (place, path) = (place.clone(), found.path.clone());
        Self {
            place,
            name,
            access: Access::Read,
            by_reference: false,
            demands: Vec::new(),
            path,
            colour: colour(&found.root),
            roles: Vec::new(),
        }
    }

    fn is(&self, found: &Use) -> bool {
        self.path == found.path && self.colour == colour(&found.root)
    }

    fn note(&mut self, place: &Expr, found: &Use) -> syn::Result<()> {
        self.roles.push(found.role);
        self.demands.extend(found.demand.clone().filter(|demand| !self.demands.contains(demand)));
        match (self.access, found.access) {
            (_, Access::Write) if found.role == Role::Whole => {
                let advice = "every work-item would write this one value; write to an element of a slice, or use an \
                              atomic method on one, as in `totals[0].fetch_add(x, Relaxed)`";
                Err(Error::new_spanned(place, advice))
            }
            (Access::Write, Access::Atomic) | (Access::Atomic, Access::Write) => {
                Err(Error::new_spanned(place, "this is also used as a slice of atomics, so write it with `store`"))
            }
            (_, Access::Read) => Ok(()),
            (_, access) => {
                self.access = access;
                Ok(())
            }
        }
    }

    /// Makes one use name the parameter, and says whether that changed it.
    fn rewrite(&self, place: &mut Expr, found: &Use) -> bool {
        // The use's own span keeps positions, and keeps apart the variables that only hygiene tells apart.
        let span = found.root.span();
        let mut name = self.name.clone();
        name.set_span(span);
        let is_reference = self.by_reference || self.access != Access::Read;
        *place = match found.role {
            Role::Borrowed if is_reference => parse_quote_spanned!(span=> *#name),
            Role::Receiver if self.by_reference && self.access == Access::Read => parse_quote_spanned!(span=> (*#name)),
            _ if name == found.root => return false,
            _ => parse_quote_spanned!(span=> #name),
        };
        true
    }
}

pub(crate) fn collect_names(tokens: TokenStream, names: &mut HashSet<String>) {
    for token in tokens {
        match token {
            TokenTree::Ident(name) => drop(names.insert(name.to_string())),
            TokenTree::Group(group) => collect_names(group.stream(), names),
            _ => {}
        }
    }
}
