//! `#[kernel]`: parse, check, generate.

pub(crate) mod definition;
mod generate;
mod options;
mod signature;
#[cfg(test)]
pub(crate) mod tests;

use proc_macro2::TokenStream;
use quote::quote;
use syn::ItemFn;

pub(crate) use options::Options;
use signature::Signature;
pub(crate) use signature::{combined, is_slice_of_atomics};

use crate::outline::{Standing, standing};

pub(crate) fn expand(options: TokenStream, item: TokenStream) -> TokenStream {
    let mut function: ItemFn = match syn::parse2(item.clone()) {
        Ok(function) => function,
        Err(error) => return refuse_item(error, item),
    };
    let options = match crate::cfg::configure("kernel", options, &item, |it| it.visit_item_fn_mut(&mut function)) {
        Ok(options) => options,
        Err(both) => return both,
    };
    if function.sig.receiver().is_none() && standing(&function.sig.ident) == Standing::Member {
        let advice = "a kernel is a free function, and cannot be in an `impl` or a trait; move it out, or use `compute!` \
                      in a method";
        return with_errors(generate::launcher_stub(&function), [syn::Error::new_spanned(&function.sig.ident, advice)]);
    }
    // Something with the kernel's name is generated even after an error, so that its callers still compile.
    let mut errors = Vec::new();
    let options = Options::parse(options).map_err(|error| errors.push(error)).unwrap_or_default();
    let Ok(signature) = Signature::check(&function.sig).map_err(|error| errors.push(error)) else {
        return with_errors(generate::stub(&function), errors);
    };
    let describe = crate::body::link(&function.sig, &function.block).map_err(|error| errors.push(error));
    let describe = describe.unwrap_or_else(|()| quote!(|_| ::core::unreachable!()));
    // The body's own tokens: printing the parsed block would lose the precedence of `macro_rules!` fragments.
    let body = item.into_iter().last().into_iter().collect();
    with_errors(generate::kernel(&function, &signature, &options, describe, body), errors)
}

fn refuse_item(error: syn::Error, item: TokenStream) -> TokenStream {
    match syn::parse2::<syn::Item>(item.clone()) {
        Ok(_) => {
            let advice = "`#[kernel]` goes on a function; mark the types, traits and impls that it uses `#[device]`";
            with_errors(item, [syn::Error::new(error.span(), advice)])
        }
        Err(_) => error.into_compile_error(),
    }
}

fn with_errors(mut tokens: TokenStream, errors: impl IntoIterator<Item = syn::Error>) -> TokenStream {
    tokens.extend(errors.into_iter().map(syn::Error::into_compile_error));
    tokens
}
