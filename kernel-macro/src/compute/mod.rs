//! `compute!`: find what a closure captures, and make those its parameters.

mod captures;
#[cfg(test)]
mod tests;
mod uses;

use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Error, Expr, ExprClosure, Ident, Pat, parse_quote};

use crate::kernel::definition::{Binding, Definition, parenthesise_fragments};
use captures::Capture;
pub(crate) use captures::extract as extract_captures;
pub(crate) use uses::Access;

const NAME: &str = "compute";

pub(crate) fn expand(input: TokenStream) -> TokenStream {
    parse(input).and_then(generate).unwrap_or_else(|error| {
        let (oxcl, error) = (crate::root::oxcl(), error.into_compile_error());
        quote!({ #error #oxcl::__private::refused() })
    })
}

/// The closure that is a macro's whole input. `form` says what is expected.
pub(crate) fn parse_closure(input: TokenStream, form: &str) -> syn::Result<ExprClosure> {
    if input.is_empty() {
        return Err(Error::new(Span::call_site(), form));
    }
    let with_any_comma = |input: syn::parse::ParseStream| {
        let expr: Expr = input.parse()?;
        input.parse::<Option<syn::Token![,]>>().map(|_| expr)
    };
    let mut expr = syn::parse::Parser::parse2(with_any_comma, input)?;
    parenthesise_fragments(&mut expr);
    while let Expr::Paren(inner) = expr {
        expr = *inner.expr;
    }
    let Expr::Closure(closure) = expr else { return Err(Error::new_spanned(expr, form)) };
    if let Some(token) = closure.asyncness {
        return Err(Error::new_spanned(token, "a kernel cannot be `async`; start it with `.enqueue(..)`"));
    }
    Ok(closure)
}

fn parse(input: TokenStream) -> syn::Result<ExprClosure> {
    let closure = parse_closure(input, "`compute!` takes a closure, as in `compute!(|i| out[i] = 2 * data[i])`")?;
    if let Some(extra) = closure.inputs.iter().nth(3) {
        return Err(Error::new_spanned(extra, "a grid has at most three axes: `|i|`, `|x, y|` or `|x, y, z|`"));
    }
    Ok(closure)
}

fn generate(closure: ExprClosure) -> syn::Result<TokenStream> {
    let oxcl = crate::root::oxcl();
    let positions = closure.inputs.iter().enumerate().map(|(axis, pattern)| {
        let axis = syn::Index::from(axis);
        quote!(let #pattern = #oxcl::global_id(#axis);)
    });
    let inner = &closure.body;
    let mut body: Expr = syn::parse2(quote!({ #(#positions)* #inner }))?;
    let captures = captures::extract(&mut body)?;

    let numbered = |prefix: &str| -> Vec<Ident> {
        (0..captures.len()).map(|index| format_ident!("{prefix}_{index}", span = Span::mixed_site())).collect()
    };
    let (kinds, arguments) = (numbered("kind"), numbered("argument"));
    let patterns: Vec<Pat> = captures.iter().map(|Capture { name, .. }| parse_quote!(#name)).collect();
    let typed: Vec<_> = patterns.iter().cloned().zip(kinds.iter().map(|kind| quote!(#kind.never()))).collect();
    let bindings = (captures.iter().zip(&patterns).zip(&kinds)).map(|((capture, pattern), kind)| Binding {
        pattern,
        ty: None,
        kind: quote!(#kind),
        shared_mutably: capture.access == Access::Write,
    });
    let definition = Definition {
        name: NAME.to_owned(),
        span: closure.inputs_begin.span(),
        bindings: bindings.collect(),
        rank: Some(closure.inputs.len() as u8).filter(|&rank| rank > 0),
        group_size: None,
        fast_math: false,
        race_free: false,
        describe: crate::body::link_inferred(NAME, &typed, &body)?,
        body: quote!(#body),
    };
    let captured = captures.iter().map(capture);
    let variable = Ident::new("definition", Span::mixed_site());
    Ok(quote!({
        #[allow(unused_imports)]
        use #oxcl::__private::capture::*;
        #(
            #[allow(unused_parens, clippy::needless_borrow, clippy::borrow_deref_ref, clippy::explicit_auto_deref)]
            let (#kinds, #arguments) = #captured;
        )*
        #[allow(unused_parens, clippy::borrow_deref_ref, clippy::explicit_auto_deref)]
        let #variable = #definition;
        unsafe { #variable.bind([#(#arguments),*]) }
    }))
}

/// Autoderef finds the slice, buffer, image or value behind the captured place. If there is none, the method's name
/// is the explanation.
fn capture(capture: &Capture) -> TokenStream {
    let place = &capture.place;
    let span = place.span();
    match capture.access {
        Access::Read if capture.by_reference => quote_spanned!(span=> (&&#place).read_as_slice_or_device_type()),
        Access::Read => quote_spanned!(span=> (&#place).read_as_slice_or_device_type()),
        Access::Write => quote_spanned!(span=> (#place).write_as_slice_or_buffer()),
        Access::Atomic => quote_spanned!(span=> (#place).update_as_slice_of_atomics()),
    }
}
