//! The facts of a closure whose types are known only to rustc.

use proc_macro2::{Ident, TokenStream};
use quote::quote;
use syn::{Expr, Pat, parse_quote};

use super::pattern::Binding;
use super::types::Known;
use super::{Walker, expr};
use crate::expansion::Hygiene;

/// A closure that gathers the facts of a body, whose parameters and result have the types of these slots.
pub(crate) fn link_closure(
    parameters: &[(&Pat, &Ident)],
    result: &Ident,
    body: &Expr,
    hygiene: &Hygiene,
) -> syn::Result<TokenStream> {
    let mut walker = Walker::after(hygiene);
    let parameters: Vec<_> = parameters
        .iter()
        .map(|(pattern, slot)| {
            let Binding { tree, probe, then } = walker.binding(pattern, Known::Other);
            (tree, quote!(let #probe = #slot.get(); #then))
        })
        .collect();
    let name = Ident::new("closure", expr::start_of(body));
    let mut body = walker.coerced(body);
    let value = &body.probe;
    body.probe = quote!(#result.is(#value));
    walker.finish(&name, &parameters, &parse_quote!(-> _), &body)
}
