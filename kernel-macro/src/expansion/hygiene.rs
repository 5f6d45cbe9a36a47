//! What the tokens of an expansion would have had, if rustc had expanded the call where it stands.
//!
//! Rust reports a panic inside a macro at the outermost call, so they are moved there. A macro inside the body is
//! expanded outside it, so those that name a variable from before its definition get that variable's hygiene.

use std::collections::{HashMap, HashSet};

use proc_macro2::{Group, Ident, Span, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::ext::IdentExt;
use syn::parse::{Parse, ParseStream};
use syn::visit::{self, Visit};
use syn::{Block, Error};

use super::calls::{Call, Callee};
use crate::body::{colour, is_from_macro};

#[derive(Default)]
pub(crate) struct Hygiene {
    /// A name from each expansion whose tokens have been moved to their call.
    moved: Vec<Ident>,
    /// Triples: a name from an expansion of a local macro, a variable that it sees, and `visible` or `shadowed`.
    variables: Vec<Ident>,
}

/// Every name in the input.
pub(crate) fn names(input: ParseStream<'_>) -> syn::Result<Vec<Ident>> {
    std::iter::from_fn(|| (!input.is_empty()).then(|| Ident::parse_any(input))).collect()
}

impl ToTokens for Hygiene {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        let Self { moved, variables } = self;
        tokens.extend(quote!([#(#moved)*] [#(#variables)*]));
    }
}

impl Parse for Hygiene {
    fn parse(input: ParseStream<'_>) -> syn::Result<Self> {
        let (moved, variables);
        syn::bracketed!(moved in input);
        syn::bracketed!(variables in input);
        Ok(Self { moved: names(&moved)?, variables: names(&variables)? })
    }
}

fn colour_at(span: Span) -> String {
    colour(&Ident::new("token", span))
}

impl Hygiene {
    /// The colours of the tokens whose own position is the one to report.
    pub fn moved_colours(&self) -> HashSet<String> {
        self.moved.iter().map(colour).collect()
    }

    /// Takes in the expansion of a call.
    pub(super) fn adopt(&mut self, call: &Call, here: &Ident, expansion: TokenStream) -> TokenStream {
        if let Callee::Local(local) = &call.callee {
            let mut unseen = HashSet::new();
            crate::compute::collect_names(local.rules.clone(), &mut unseen);
            for variable in local.variables.iter().rev().filter(|variable| unseen.remove(&variable.to_string())) {
                let hides = |later: &Ident| later == variable && colour(later) == colour(variable);
                let state = if call.later_variables.iter().any(hides) { "shadowed" } else { "visible" };
                self.variables.extend([here.clone(), variable.clone(), Ident::new(state, call.at)]);
            }
        }
        let mut moved = self.moved_colours();
        if is_from_macro(call.at) && !moved.contains(&colour_at(call.at)) {
            return relocate(expansion, &HashSet::new(), call.at);
        }
        if moved.insert(colour(here)) {
            self.moved.push(here.clone());
        }
        relocate(expansion, &moved, call.at)
    }

    /// Lets the expansions of local macros see the variables from before their definitions.
    pub(super) fn reveal(&self, body: Block) -> syn::Result<Block> {
        struct Bindings(HashSet<(String, String)>);
        impl Visit<'_> for Bindings {
            fn visit_pat_ident(&mut self, binding: &syn::PatIdent) {
                self.0.insert((colour(&binding.ident), binding.ident.to_string()));
                visit::visit_pat_ident(self, binding);
            }
        }
        if self.variables.is_empty() {
            return Ok(body);
        }
        let (mut own, mut seen) = (Bindings(HashSet::new()), HashMap::new());
        own.visit_block(&body);
        for [here, variable, state] in self.variables.as_chunks().0 {
            let key = (colour(here), variable.to_string());
            // Where the macro also binds the name, it keeps its hygiene, and rustc reports a use of the outer one.
            if own.0.contains(&key) {
                continue;
            }
            if state == "shadowed" {
                let advice =
                    format!("on a device, this macro cannot see the `{variable}` that a later one hides; rename one");
                return Err(Error::new(state.span(), advice));
            }
            seen.insert(key, variable.span());
        }
        syn::parse2(recolour(body.into_token_stream(), &seen))
    }
}

/// Moves the tokens of these colours. The arguments of a call stay, until that call is expanded.
fn relocate(tokens: TokenStream, colours: &HashSet<String>, call: Span) -> TokenStream {
    let (mut follows_name, mut follows_call) = (false, false);
    let place = |mut token: TokenTree| {
        let is_bang = matches!(&token, TokenTree::Punct(mark) if mark.as_char() == '!');
        let is_arguments = std::mem::replace(&mut follows_call, follows_name && is_bang);
        follows_name = matches!(&token, TokenTree::Ident(name) if syn::parse2::<Ident>(quote!(#name)).is_ok());
        let span = token.span();
        if let (TokenTree::Group(group), false) = (&token, is_arguments) {
            let inner = relocate(group.stream(), colours, call);
            token = Group::new(group.delimiter(), inner).into();
        }
        token.set_span(if colours.contains(&colour_at(span)) { span.located_at(call) } else { span });
        token
    };
    super::fragments::spell_out(tokens.into_iter().map(place))
}

fn recolour(tokens: TokenStream, seen: &HashMap<(String, String), Span>) -> TokenStream {
    let paint = |mut token: TokenTree| {
        let mut span = token.span();
        match &token {
            TokenTree::Group(group) => token = Group::new(group.delimiter(), recolour(group.stream(), seen)).into(),
            TokenTree::Ident(name) if let Some(variable) = seen.get(&(colour(name), name.to_string())) => {
                span = span.resolved_at(*variable);
            }
            _ => return token,
        }
        token.set_span(span);
        token
    };
    tokens.into_iter().map(paint).collect()
}
