//! The facts of a closure whose types are known only to rustc.

use proc_macro2::{Ident, TokenStream};
use quote::quote;
use syn::{Expr, Pat, parse_quote};

use super::types::Known;
use super::{Walker, expr};

/// A closure that gathers the facts of a body, whose parameters and result have the types of these slots.
pub(crate) fn link_closure(parameters: &[(&Pat, &Ident)], result: &Ident, body: &Expr) -> syn::Result<TokenStream> {
    let mut walker = Walker::default();
    let parameters: Vec<_> = parameters
        .iter()
        .map(|(pattern, slot)| {
            let (tree, pattern) = walker.binding(pattern, Known::Other);
            (tree, quote!(let #pattern = #slot.get();))
        })
        .collect();
    let name = Ident::new("closure", expr::start_of(body));
    let mut body = walker.expr(body);
    let value = &body.probe;
    body.probe = quote!(#result.is(#value));
    walker.finish(&name, &parameters, None, &parse_quote!(-> _), &body)
}
