//! `=`. One that destructures is written as rustc writes it, so that each place is a coercion site of its own:
//! `(a, b.c) = value` is `{ let (lhs0, lhs1) = value; a = lhs0; b.c = lhs1; }`.

use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote};
use syn::{Block, Expr, ExprAssign, Stmt, Token, parse_quote_spanned};

use super::coercion::Use;
use super::expr::ungrouped;
use super::types::Known;
use super::{Walked, Walker};

/// The pattern for the left side, whose places are added to `places`.
fn pattern<'a>(target: &'a Expr, places: &mut Vec<&'a Expr>) -> TokenStream {
    let mut all = |parts: &mut dyn Iterator<Item = &'a Expr>| Vec::from_iter(parts.map(|part| pattern(part, places)));
    match ungrouped(target) {
        skipped @ (Expr::Infer(_) | Expr::Range(_)) => quote!(#skipped),
        Expr::Tuple(tuple) => {
            let parts = all(&mut tuple.elems.iter());
            quote!((#(#parts,)*))
        }
        Expr::Array(array) => {
            let parts = all(&mut array.elems.iter());
            quote!([#(#parts),*])
        }
        Expr::Call(syn::ExprCall { func, args, .. }) if matches!(ungrouped(func), Expr::Path(_)) => {
            let parts = all(&mut args.iter());
            quote!(#func(#(#parts),*))
        }
        Expr::Struct(syn::ExprStruct { path, fields, dot2_token, .. }) => {
            let (members, parts) =
                (fields.iter().map(|field| &field.member), all(&mut fields.iter().map(|field| &field.expr)));
            quote!(#path { #(#members: #parts,)* #dot2_token })
        }
        _ => {
            places.push(target);
            temporary(places.len() - 1)
        }
    }
}

fn temporary(number: usize) -> TokenStream {
    let name = format_ident!("lhs{number}", span = Span::mixed_site());
    quote!(#name)
}

impl Walker {
    pub(super) fn assignment(&mut self, at: Span, assign: &ExprAssign) -> Walked {
        let mut places = Vec::new();
        let pattern = pattern(&assign.left, &mut places);
        if !matches!(places[..], [only] if std::ptr::eq(only, &*assign.left)) {
            let value = super::macros::grouped(&assign.right);
            let mut block: Block = parse_quote_spanned!(at=> { let #pattern = #value; });
            // As tokens, a place would need parentheses, which would count as its start when it panics.
            block.stmts.extend(places.into_iter().enumerate().map(|(number, place)| {
                let name = temporary(number);
                let one = ExprAssign { left: Box::new(place.clone()), ..parse_quote_spanned!(at=> _ = #name) };
                Stmt::Expr(Expr::Assign(one), Some(Token![;](at)))
            }));
            return self.block(&block, Use::Uncoerced);
        }
        let Walked { tree: target, probe: place, known, .. } = self.expr(&assign.left);
        let Walked { tree, probe, .. } = self.coerced_to(&assign.right, known);
        self.walked(at, quote!(Assign(&Pat::Place(#target), &#tree)), quote!((#place = #probe)), Known::Settled)
    }
}
