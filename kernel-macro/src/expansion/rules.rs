//! The rules that `#[device]` adds to a `macro_rules!`.

use proc_macro2::{Delimiter, Group, Literal, Span, TokenStream, TokenTree};
use quote::quote;

/// The tokens that open a request. An unmarked macro does not expect them, so rustc's complaint is the advice. There are
/// several, since a fragment may swallow one.
pub(super) fn advice(at: Span) -> TokenStream {
    let mut text = Literal::string("mark this macro #[device], to use it on a device");
    text.set_span(at);
    quote!(#text #text #text)
}

/// The definition `written`, with the rules for requests before its own.
pub(crate) fn mark(written: TokenStream) -> TokenStream {
    let mut tokens = Vec::from_iter(written);
    if let Some(TokenTree::Group(body)) = tokens.iter_mut().rfind(|token| matches!(token, TokenTree::Group(_))) {
        let (own, span) = (body.stream(), body.span());
        let added = for_devices(&own);
        *body = match body.delimiter() {
            Delimiter::None => Group::new(Delimiter::None, mark(own)),
            delimiter => Group::new(delimiter, quote!(#added #own)),
        };
        body.set_span(span);
    }
    tokens.into_iter().collect()
}

/// The rules that answer a request, for a macro that has these of its own.
///
/// Each call that is answered by itself costs one level of rustc's recursion limit. Calls that all match the first rule
/// are answered at once.
pub(super) fn for_devices(rules: &TokenStream) -> TokenStream {
    let groups = rules.clone().into_iter().filter_map(|token| match token {
        TokenTree::Group(group) => Some(group),
        _ => None,
    });
    let groups = Vec::from_iter(groups);
    let (advice, rules) = (advice(Span::call_site()), groups.as_chunks().0);
    let head = quote!(#advice [$($__macro:tt)*] [$($__resume:tt)*] $__job:tt [$($__done:tt)*]);
    let answer = |[_, expansion]: &[Group; 2]| {
        let (here, expansion) = (proc_macro2::Ident::new("here", expansion.span()), expansion.stream());
        quote!($__number #here { #expansion })
    };
    let at_once = rules.first().filter(|[_, expansion]| !may_declare(expansion.stream())).map(|rule| {
        let (pattern, answer) = (rule[0].stream(), answer(rule));
        quote!((#head $($__number:literal (#pattern))+) => { $($__resume)*! { $__job $($__done)* $(#answer)+ } };)
    });
    let one_by_one = rules.iter().map(|rule| {
        let (pattern, answer) = (rule[0].stream(), answer(rule));
        quote!((#head $__number:literal (#pattern) $($__rest:tt)*) => {
            $($__macro)*! { #advice [$($__macro)*] [$($__resume)*] $__job [$($__done)* #answer] $($__rest)* }
        };)
    });
    quote! {
        (#head) => { $($__resume)*! { $__job $($__done)* } };
        #at_once
        #(#one_by_one)*
        (#head $($__rest:tt)*) => { $($__resume)*! { $__job } };
    }
}

/// Whether an expansion may leave a variable behind. Calls that are answered at once share their hygiene, and would
/// see each other's.
fn may_declare(expansion: TokenStream) -> bool {
    let mut is_repeated = false;
    expansion.into_iter().any(|token| {
        let follows_dollar = std::mem::replace(&mut is_repeated, token.to_string() == "$");
        match token {
            TokenTree::Ident(word) => word == "let",
            TokenTree::Punct(mark) => mark.as_char() == '!',
            TokenTree::Group(group) if follows_dollar || group.delimiter() == Delimiter::None => {
                may_declare(group.stream())
            }
            _ => false,
        }
    })
}
