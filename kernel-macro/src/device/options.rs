//! What is in the parentheses of `#[device]`: the user's choice, and what its own earlier runs have found out.

use proc_macro2::{TokenStream, TokenTree};
use syn::parse::{ParseStream, Parser};
use syn::{Error, Ident, Path, Token};

use super::marker::Answer;
use super::module::Module;

#[derive(Default)]
pub(super) enum Choice {
    #[default]
    Plain,
    Slices,
    Skip,
    Twin,
    TwinOf(Path),
}

impl Choice {
    /// Which items take it.
    pub fn belongs(&self) -> &'static str {
        match self {
            Self::Plain | Self::Skip => {
                "`#[device]` goes on a function, struct, enum, trait, impl, module or `macro_rules!`"
            }
            Self::Slices => "`#[device(slices)]` goes on a trait",
            Self::Twin => "`#[device(twin)]` goes on an impl; a function or struct takes `twin_of = path`",
            Self::TwinOf(_) => "`#[device(twin_of = ..)]` goes on a function or a struct; an impl takes `twin`",
        }
    }
}

#[derive(Default)]
pub(super) struct Options {
    pub choice: Choice,
    pub answer: Option<Answer>,
    pub module: Option<Module>,
}

impl Options {
    pub fn parse(tokens: TokenStream) -> syn::Result<Self> {
        let (module, mut answer, mut own) = (Module::among(&tokens), None, Vec::from_iter(tokens));
        while let [.., TokenTree::Ident(name), TokenTree::Group(names)] = &own[..]
            && name.to_string().starts_with("__")
        {
            match (name.to_string().as_str(), crate::expansion::names.parse2(names.stream()).as_deref()) {
                ("__marked", Ok([name, methods @ ..])) => answer = Some(Answer::Marked(name.clone(), methods.to_vec())),
                ("__unmarked", _) => answer = Some(Answer::Unmarked),
                _ => {}
            }
            own.truncate(own.len() - 2);
        }
        let own = TokenStream::from_iter(own);
        let choice = choice.parse2(own.clone()).map_err(|_| {
            let advice = "the options of `#[device]` are `slices`, `skip`, `twin` and `twin_of = path`; `fast_math` and \
                          `group_size` go on `#[kernel]`";
            Error::new_spanned(own, advice)
        })?;
        Ok(Self { choice, answer, module })
    }
}

fn choice(input: ParseStream<'_>) -> syn::Result<Choice> {
    Ok(match input.parse::<Option<Ident>>()?.map(|name| name.to_string()).as_deref() {
        None => Choice::Plain,
        Some("slices") => Choice::Slices,
        Some("skip") => Choice::Skip,
        Some("twin") => Choice::Twin,
        Some("twin_of") => input.parse::<Token![=]>().and_then(|_| input.parse()).map(Choice::TwinOf)?,
        Some(_) => return Err(input.error("unknown option")),
    })
}
