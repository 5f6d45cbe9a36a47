//! `device_fn!`: a closure as a value that holds its captures, with its body for the host and for the compiler.

use proc_macro2::{Span, TokenStream};
use quote::quote;
use syn::{Error, Expr, ExprClosure, Ident, Pat, ReturnType, parse_quote};

use crate::compute::{Access, extract_captures, parse_closure};
use crate::expansion::{Job, Progress, Resumed};

/// The name of its [`Job`].
pub(crate) const JOB: &str = "closure";

pub(crate) fn expand(input: TokenStream) -> TokenStream {
    let form = "`device_fn!` takes a closure, as in `device_fn!(|x| 2 * x)`";
    let job = Job { kind: JOB, context: TokenStream::new(), parameters: Vec::new() };
    or_error(parse_closure(input, form).and_then(|closure| job.start(&parse_quote!({ #closure }))))
}

pub(crate) fn resume(job: Resumed) -> TokenStream {
    or_error(job.proceed(JOB))
}

fn or_error(closure: syn::Result<Progress>) -> TokenStream {
    closure.and_then(generate).unwrap_or_else(|error| {
        let error = error.into_compile_error();
        quote!({ #error })
    })
}

fn generate(closure: Progress) -> syn::Result<TokenStream> {
    let (mut closure, hygiene): (Expr, _) = match closure {
        Progress::Expanded(syn::Block { stmts, .. }, hygiene) => (parse_quote!(#(#stmts)*), hygiene),
        Progress::Asked(request) => return Ok(request),
    };
    let captures = extract_captures(&mut closure)?;
    let Expr::Closure(ExprClosure { inputs, output, body, .. }) = closure else {
        unreachable!("only the uses of captures were rewritten")
    };
    if let Some(written) = captures.iter().find(|capture| capture.access != Access::Read) {
        let advice = "`device_fn!` only reads what it captures; return the result, or use `compute!`";
        return Err(Error::new_spanned(&written.place, advice));
    }

    let places = captures.iter().map(|capture| &capture.place);
    let names = captures.iter().map(|capture| {
        let (name, by_reference) = (&capture.name, capture.by_reference.then(|| quote!(ref)));
        quote!(#by_reference #name)
    });
    let (patterns, types): (Vec<&Pat>, Vec<TokenStream>) = inputs.iter().map(pattern_and_type).unzip();
    let result = match &output {
        ReturnType::Type(_, ty) => quote!(#ty),
        ReturnType::Default => quote!(_),
    };
    let (captured, arguments): (Pat, Pat) = (parse_quote!((#(#names,)*)), parse_quote!((#(#patterns,)*)));

    let [captures_slot, arguments_slot, result_slot, registry] =
        ["captures", "arguments", "result", "registry"].map(|name| Ident::new(name, Span::mixed_site()));
    let parameters = [(&captured, &captures_slot), (&arguments, &arguments_slot)];
    let describe = crate::body::link_closure(&parameters, &result_slot, &body, &hygiene)?;
    let oxcl = crate::root::oxcl();
    Ok(quote! {
        #oxcl::__private::closure(
            ::core::marker::PhantomData::<fn((#(#types,)*)) -> #result>,
            (#(#places,)*),
            |#captured, #arguments| #body,
            |#captures_slot, #arguments_slot, #result_slot, #registry| (#describe)(#registry),
        )
    })
}

fn pattern_and_type(input: &Pat) -> (&Pat, TokenStream) {
    match input {
        Pat::Type(syn::PatType { pat, ty, .. }) => (pat, quote!(#ty)),
        _ => (input, quote!(_)),
    }
}
