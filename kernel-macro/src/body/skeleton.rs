//! The patterns with which a probe picks one part out of a scrutinee, to ask what a name there means.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::Pat;
use syn::punctuated::Punctuated;

/// The tokens before and after one part of a pattern, with `_` for every other part.
#[derive(Clone, Default)]
pub(super) struct Skeleton(Vec<Step>);

#[derive(Clone)]
struct Step {
    /// What stands before the brackets.
    head: TokenStream,
    delimiter: proc_macro2::Delimiter,
    before: TokenStream,
    after: TokenStream,
}

pub(super) fn is_rest(pattern: &Pat) -> bool {
    match pattern {
        Pat::Rest(_) => true,
        Pat::Ident(syn::PatIdent { subpat: Some((_, inner)), .. }) => is_rest(inner),
        _ => false,
    }
}

impl Skeleton {
    fn then(&self, step: Step) -> Self {
        Self(self.0.iter().cloned().chain([step]).collect())
    }

    /// Into the part at `position` of a tuple, a tuple variant or a slice.
    pub fn part<P>(
        &self,
        head: &TokenStream,
        delimiter: proc_macro2::Delimiter,
        parts: &Punctuated<Pat, P>,
        position: usize,
    ) -> Self {
        let blanks: Vec<_> = parts.iter().map(|part| if is_rest(part) { quote!(..) } else { quote!(_) }).collect();
        let (before, after) = (&blanks[..position], &blanks[position + 1..]);
        self.then(Step { head: head.clone(), delimiter, before: quote!(#(#before,)*), after: quote!(, #(#after),*) })
    }

    pub fn field(&self, path: &TokenStream, member: &syn::Member) -> Self {
        let delimiter = proc_macro2::Delimiter::Brace;
        self.then(Step { head: path.clone(), delimiter, before: quote!(#member:), after: quote!(, ..) })
    }

    pub fn behind(&self, reference: &syn::PatReference) -> Self {
        let (mutability, delimiter) = (reference.mutability, proc_macro2::Delimiter::Parenthesis);
        self.then(Step { head: quote!(&#mutability), delimiter, before: quote!(), after: quote!() })
    }

    /// The whole pattern, with `inner` as the part.
    pub fn around(&self, inner: impl ToTokens) -> TokenStream {
        self.0.iter().rfold(inner.into_token_stream(), |inner, Step { head, delimiter, before, after }| {
            let group = proc_macro2::Group::new(*delimiter, quote!(#before #inner #after));
            quote!(#head #group)
        })
    }
}
