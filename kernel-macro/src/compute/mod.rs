//! `compute!`: find what a closure captures, and make those its parameters.

mod captures;
#[cfg(test)]
mod tests;
mod uses;
mod wrappers;

use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::parse::{ParseStream, Parser};
use syn::spanned::Spanned;
use syn::{Error, Expr, ExprClosure, Ident, Pat, Token, parse_quote};

use crate::expansion::{Job, Progress, Resumed};
use crate::kernel::Options;
use crate::kernel::definition::{Binding, Definition, parenthesise_fragments};
use captures::Capture;
pub(crate) use captures::{collect_names, extract as extract_captures};
pub(crate) use uses::Access;

const NAME: &str = "compute";

/// The name of its [`Job`].
pub(crate) const JOB: &str = NAME;

pub(crate) fn expand(input: TokenStream) -> TokenStream {
    let started = split_options.parse2(input).and_then(|(options, closure)| {
        let mut closure = parse(closure)?;
        let (inner, oxcl) = (std::mem::replace(&mut *closure.body, parse_quote!({})), crate::root::oxcl());
        let positions = closure.inputs.iter().enumerate().map(|(axis, pattern)| {
            let axis = syn::Index::from(axis);
            quote!(let #pattern = #oxcl::global_id(#axis);)
        });
        let body = syn::parse2(quote!({ #(#positions)* #inner }))?;
        let context = quote!(#options #closure);
        generate(context.clone(), Job { kind: JOB, context, parameters: Vec::new() }.start(&body)?)
    });
    or_stub(started)
}

pub(crate) fn resume(job: Resumed) -> TokenStream {
    let context = job.context.stream();
    or_stub(job.proceed(JOB).and_then(|body| generate(context, body)))
}

fn or_stub(launch: syn::Result<TokenStream>) -> TokenStream {
    launch.unwrap_or_else(|error| {
        let (oxcl, error) = (crate::root::oxcl(), error.into_compile_error());
        quote!({ #error #oxcl::__private::refused() })
    })
}

/// The options, each with its comma, and what follows them.
fn split_options(input: ParseStream<'_>) -> syn::Result<(TokenStream, TokenStream)> {
    let mut options = TokenStream::new();
    while input.peek(Ident) && (input.peek2(Token![,]) || input.peek2(Token![=]) || input.peek2(syn::token::Paren)) {
        let (option, comma) = (input.parse::<syn::Meta>()?, input.parse::<Option<Token![,]>>()?);
        options.extend(quote!(#option #comma));
    }
    Ok((options, input.parse()?))
}

/// The closure that is a macro's whole input. `form` says what is expected.
pub(crate) fn parse_closure(input: TokenStream, form: &str) -> syn::Result<ExprClosure> {
    if input.is_empty() {
        return Err(Error::new(Span::call_site(), form));
    }
    let with_any_comma = |input: ParseStream| {
        let expr: Expr = input.parse()?;
        input.parse::<Option<syn::Token![,]>>().map(|_| expr)
    };
    let mut expr = with_any_comma.parse2(input)?;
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

/// `head` has the options, and the closure without its body.
fn generate(head: TokenStream, body: Progress) -> syn::Result<TokenStream> {
    let (mut body, hygiene) = match body {
        Progress::Expanded(block, hygiene) => {
            (Expr::Block(syn::ExprBlock { attrs: Vec::new(), label: None, block }), hygiene)
        }
        Progress::Asked(request) => return Ok(request),
    };
    let (oxcl, (options, closure)) = (crate::root::oxcl(), split_options.parse2(head)?);
    let (options, closure) = (Options::parse(options)?, syn::parse2::<ExprClosure>(closure)?);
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
        is_bundle: false,
        shared_mutably: capture.access == Access::Write,
    });
    let definition = Definition {
        name: NAME.to_owned(),
        span: closure.inputs_begin.span(),
        is_anonymous: true,
        bindings: bindings.collect(),
        rank: Some(closure.inputs.len() as u8).filter(|&rank| rank > 0),
        group_size: options.group_size.as_ref(),
        fast_math: options.fast_math.is_present(),
        race_free: options.race_free.is_present(),
        describe: crate::body::link_inferred(Ident::new(NAME, closure.inputs_begin.span()), &typed, &body, &hygiene)?,
        body: quote!(#body),
    };
    let captured = captures.iter().map(capture);
    let [variable, doubt] = ["definition", "doubt"].map(|name| Ident::new(name, Span::mixed_site()));
    let checks = captures.iter().map(|capture| wrappers::checks(capture, &doubt));
    Ok(quote!({
        #[allow(unused_imports)]
        use #oxcl::__private::capture::*;
        let #doubt = __Doubt::default();
        #(#checks)*
        #(
            #[allow(unused_parens, clippy::needless_borrow, clippy::borrow_deref_ref, clippy::explicit_auto_deref)]
            let (#kinds, #arguments) = #captured;
        )*
        #[allow(unused_parens, clippy::borrow_deref_ref, clippy::explicit_auto_deref)]
        let #variable = #definition;
        #doubt.attach(unsafe { #variable.bind([#(#arguments),*]) })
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
