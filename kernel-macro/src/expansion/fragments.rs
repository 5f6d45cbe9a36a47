//! Fragments that mean more to rustc than syn reads from their invisible brackets.

use proc_macro2::{Delimiter, Group, TokenStream, TokenTree};
use quote::quote;
use syn::parse::Parser;

/// The tokens inside a fragment.
fn fragment(token: &TokenTree) -> Option<TokenStream> {
    match token {
        TokenTree::Group(group) if group.delimiter() == Delimiter::None => Some(group.stream()),
        _ => None,
    }
}

/// Writes `$b:block`, `$s:stmt` and `$p:pat` as they would stand in source. It does not look inside brackets.
pub(super) fn spell_out(tokens: impl Iterator<Item = TokenTree>) -> TokenStream {
    let (mut tokens, mut spelled) = (tokens.peekable(), TokenStream::new());
    let is = |token: &TokenTree, text: &str| !matches!(token, TokenTree::Group(_)) && token.to_string() == text;
    while let Some(token) = tokens.next() {
        let Some(inner) = fragment(&token) else {
            spelled.extend([token]);
            continue;
        };
        let is_block =
            |parts: &[TokenTree]| matches!(parts, [TokenTree::Group(only)] if only.delimiter() == Delimiter::Brace);
        let is_before_statement = tokens
            .peek()
            .is_some_and(|next| is(next, "let") || fragment(next).is_some_and(|next| !is_block(&Vec::from_iter(next))));
        spelled.extend(match &Vec::from_iter(inner.clone())[..] {
            parts if is_block(parts) => inner,
            [first, ..] if is(first, "let") => quote!(#inner;),
            _ if is_before_statement && syn::parse2::<syn::Expr>(inner.clone()).is_ok() => quote!(#token;),
            parts
                if parts.iter().any(|part| is(part, "|"))
                    && syn::Pat::parse_multi_with_leading_vert.parse2(inner.clone()).is_ok() =>
            {
                let mut parentheses = Group::new(Delimiter::Parenthesis, inner);
                parentheses.set_span(token.span());
                quote!(#parentheses)
            }
            _ => quote!(#token),
        });
    }
    spelled
}
