//! The entries of the twin library, as its source declares them.

use std::fs;
use std::path::Path;

use proc_macro2::TokenStream;
use quote::ToTokens;
use syn::parse::{ParseStream, Parser};
use syn::{Attribute, Generics, Ident, Signature, Token, Type, Visibility};

use crate::Result;

pub struct Entry {
    /// The file, without its extension.
    pub module: String,
    pub section: String,
    /// The generics of its block.
    pub generics: Generics,
    /// `Self`, unless the function is free or the block has no twins.
    pub this: Option<Type>,
    /// The crate of a free function, unless it is imported by name.
    pub home: Option<String>,
    /// Whether it is of a foreign trait, which its section names after `Num`.
    pub is_bound: bool,
    pub is_public: bool,
    /// Whether a temporary receiver takes another path than a variable.
    pub drains: bool,
    pub signature: Signature,
}

impl Entry {
    pub fn name(&self) -> String {
        format!("{}::{}::{}", self.module, self.section, self.signature.ident)
    }
}

/// Tokens as text without spaces, which is how tables name bounds and types.
pub fn compact(tokens: impl ToTokens) -> String {
    tokens.to_token_stream().to_string().replace(' ', "")
}

/// The entries of each file in a folder and in the folders below it.
pub fn in_folder(folder: &Path) -> Result<Vec<Entry>> {
    let mut paths = fs::read_dir(folder)?.map(|file| Ok(file?.path())).collect::<Result<Vec<_>>>()?;
    paths.sort();
    let mut entries = Vec::new();
    for path in paths {
        if path.is_dir() {
            entries.extend(in_folder(&path)?);
        } else if path.extension().is_some_and(|extension| extension == "rs") {
            entries.extend(in_file(&path).map_err(|error| format!("{}: {error}", path.display()))?);
        }
    }
    Ok(entries)
}

fn in_file(path: &Path) -> Result<Vec<Entry>> {
    let (module, text) = (path.file_stem().unwrap_or_default().to_string_lossy(), fs::read_to_string(path)?);
    let (mut entries, mut blocks) = (Vec::new(), 0);
    for item in syn::parse_file(&text)?.items {
        if let syn::Item::Macro(item) = item
            && compact(&item.mac.path).ends_with("library")
        {
            entries.extend((|input: ParseStream<'_>| sections(input, &module)).parse2(item.mac.tokens)?);
            blocks += 1;
        }
    }
    if blocks != text.lines().filter(|line| line.trim_end().ends_with("library! {")).count() {
        return Err("a `library!` inside another item would go without comparisons; move it to the top level".into());
    }
    Ok(entries)
}

fn sections(input: ParseStream<'_>, module: &str) -> syn::Result<Vec<Entry>> {
    let mut entries = Vec::new();
    while !input.is_empty() {
        let outer = input.call(Attribute::parse_outer)?;
        let option = |name| outer.iter().find(|attribute| attribute.path().is_ident(name));
        let home = option("from").map(Attribute::parse_args::<syn::Path>).transpose()?;
        input.parse::<Token![impl]>()?;
        let (mut generics, section) = (input.parse::<Generics>()?, input.parse::<Ident>()?.to_string());
        let this = input.parse::<Option<Token![for]>>()?.map(|_| input.parse::<Type>()).transpose()?;
        generics.where_clause = input.parse()?;
        let functions;
        syn::braced!(functions in input);
        while !functions.is_empty() {
            let attributes = functions.call(Attribute::parse_outer)?;
            entries.push(Entry {
                module: module.to_owned(),
                section: section.clone(),
                generics: generics.clone(),
                this: this.clone(),
                home: home.as_ref().and_then(|path| path.segments.last()).map(compact),
                is_bound: option("bound").is_some(),
                is_public: matches!(functions.parse()?, Visibility::Public(_)),
                drains: attributes.iter().any(|attribute| attribute.path().is_ident("drains")),
                signature: functions.parse()?,
            });
            if functions.parse::<Option<Token![;]>>()?.is_none() {
                let body;
                syn::braced!(body in functions);
                body.parse::<TokenStream>()?;
            }
        }
    }
    Ok(entries)
}
