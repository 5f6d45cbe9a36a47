//! Macros in a body, which an attribute sees unexpanded. rustc does the matching and the hygiene.
//!
//! `#[device]` gives a `macro_rules!` more rules, which hand their expansion to `resume!` and not to the caller. So a
//! [`Job`] that meets calls expands to a request to their macro, and carries on when that comes back:
//!
//! ```text
//! twice!{ ADVICE [twice] [resume] { job } [] 0 (x + 1) 1 (y) }
//! resume!{ { job } 0 here { (x + 1) * 2 } 1 here { y * 2 } }
//! ```
//!
//! `here` has the hygiene of the expansion's own tokens. A fragment such as `$e:expr` loses its grouping if a procedural
//! macro rebuilds the tokens around it, so the arguments of a call are passed on untouched.

mod calls;
mod fragments;
mod hygiene;
pub(crate) mod rules;

use std::collections::HashMap;

use proc_macro2::{Group, Ident, Literal, TokenStream};
use quote::{ToTokens, quote};
use syn::parse::{Parse, ParseStream};
use syn::{Block, Error, LitInt, Path};

use calls::{Call, Callee};
pub(crate) use hygiene::{Hygiene, names};

use crate::root;

/// What to go on with, once rustc has expanded some calls.
pub(crate) struct Job {
    /// The name by which `resume` finds it.
    pub kind: &'static str,
    /// What it needs besides the body.
    pub context: TokenStream,
    /// The names of the body's parameters.
    pub parameters: Vec<Ident>,
}

/// A job on its way back.
pub(crate) struct Resumed {
    pub kind: Ident,
    pub context: Group,
    parameters: Vec<Ident>,
    hygiene: Hygiene,
    body: Block,
    /// The expansion of each call that was asked about, by its number. There is none if no rule matched.
    pub answers: HashMap<usize, (Ident, Group)>,
}

/// A body in which only the macros of std are left, or else the expression that asks for more.
pub(crate) enum Progress {
    Expanded(Block, Hygiene),
    Asked(TokenStream),
}

impl Job {
    pub fn start(self, body: &Block) -> syn::Result<Progress> {
        self.proceed(body.clone(), Hygiene::default())
    }

    fn proceed(self, mut body: Block, hygiene: Hygiene) -> syn::Result<Progress> {
        let mut waiting = Vec::new();
        calls::visit(&mut body, &self.parameters, &mut |call| {
            waiting.push(call);
            Ok(None)
        })?;
        let Some(first) = waiting.first() else { return Ok(Progress::Expanded(hygiene.reveal(body)?, hygiene)) };
        let calls = waiting.iter().enumerate().filter(|(_, call)| call.callee.is(&first.callee));
        let calls = calls.map(|(number, Call { arguments, .. })| (number, arguments));
        let state = self.state(&hygiene, &body);
        let request = match &first.callee {
            Callee::Marked(path) => request(path, &state, calls),
            Callee::Local(local) => {
                let (name, rules) = (Ident::new("__local", first.at), rules::for_devices(&local.rules));
                let request = request(&name.clone().into(), &state, calls);
                quote!({ macro_rules! #name { #rules } #request })
            }
        };
        let oxcl = root::oxcl();
        Ok(Progress::Asked(quote!(#oxcl::__private::probe::expanded(#request))))
    }

    /// What comes back as the first part of a [`Resumed`].
    pub fn state(&self, hygiene: &Hygiene, body: &impl ToTokens) -> TokenStream {
        let Self { kind, context, parameters } = self;
        let kind = Ident::new(kind, proc_macro2::Span::call_site());
        quote!({ #kind { #context } [#(#parameters)*] #hygiene #body })
    }
}

/// Has a marked macro expand these numbered calls.
pub(crate) fn request<'a>(
    path: &Path,
    state: &TokenStream,
    calls: impl Iterator<Item = (usize, &'a TokenStream)>,
) -> TokenStream {
    let at = path.segments.last().map_or_else(proc_macro2::Span::call_site, |last| last.ident.span());
    let (oxcl, advice) = (root::oxcl(), rules::advice(at));
    let calls = calls.map(|(number, arguments)| {
        let number = Literal::usize_unsuffixed(number);
        quote!(#number (#arguments))
    });
    quote::quote_spanned!(at=> #path! { #advice [#path] [#oxcl::__private::resume] #state [] #(#calls)* })
}

/// What a request in an expression expands to in the end.
pub(crate) fn answer(value: TokenStream) -> TokenStream {
    let oxcl = root::oxcl();
    quote!(#oxcl::__private::probe::Expanded(#value))
}

impl Parse for Resumed {
    fn parse(input: ParseStream<'_>) -> syn::Result<Self> {
        let (state, list);
        syn::braced!(state in input);
        let (kind, context) = (state.parse()?, state.parse()?);
        syn::bracketed!(list in state);
        let (parameters, hygiene, body) = (names(&list)?, state.parse()?, state.parse()?);
        let mut answers = HashMap::new();
        while !input.is_empty() {
            answers.insert(input.parse::<LitInt>()?.base10_parse()?, (input.parse()?, input.parse()?));
        }
        Ok(Self { kind, context, parameters, hygiene, body, answers })
    }
}

impl Resumed {
    /// Puts the expansions in the place of their calls, and asks about the next macro.
    pub fn proceed(self, kind: &'static str) -> syn::Result<Progress> {
        let Self { context, parameters, mut hygiene, mut body, answers, .. } = self;
        let mut numbers = 0..;
        calls::visit(&mut body, &parameters, &mut |call| {
            if answers.is_empty() {
                return Err(Error::new(call.at, "no rule of this macro matches one of its calls"));
            }
            let answer = numbers.next().and_then(|number| answers.get(&number));
            Ok(answer.map(|(here, expansion)| hygiene.adopt(&call, here, expansion.stream())))
        })?;
        Job { kind, context: context.stream(), parameters }.proceed(body, hygiene)
    }
}
