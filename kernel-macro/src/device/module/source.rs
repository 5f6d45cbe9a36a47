//! Splits a module into its items, and keeps the tokens of each as they were written.

use std::path::PathBuf;

use proc_macro2::{TokenStream, TokenTree};
use quote::quote;
use syn::parse::{ParseStream, Parser};
use syn::{Attribute, Item, ItemMod};

use super::files;

pub(super) struct Entry {
    pub item: Item,
    pub written: TokenStream,
    /// What is in it, if it is a module.
    pub contents: Contents,
}

#[derive(Default)]
pub(super) struct Contents {
    /// The inner attributes.
    attributes: Vec<Attribute>,
    pub entries: Vec<Entry>,
}

/// Where some items were read.
#[derive(Clone, Default)]
pub(super) struct Source {
    /// The file and the folder of its modules, unless the items are in the macro's own input.
    pub place: Option<(PathBuf, PathBuf)>,
    /// The module that the items are in, if that is known.
    pub module: Option<syn::Ident>,
    /// Whether they are from another crate's files, in which `crate` means the module that includes its root.
    pub is_vendored: bool,
}

impl Entry {
    pub fn attributes(&self) -> &[Attribute] {
        macro_rules! of {
            ($($kind:ident)*) => { match &self.item { $(Item::$kind(item) => &item.attrs,)* _ => &[] } };
        }
        of!(Fn Struct Enum Trait Impl Macro Mod)
    }

    /// A module, with other items than it has.
    pub fn with_contents(&self, items: impl FnOnce(&[Entry]) -> TokenStream) -> TokenStream {
        let Item::Mod(ItemMod { attrs, vis, mod_token, ident, .. }) = &self.item else { return self.written.clone() };
        let outer = attrs.iter().filter(|attribute| matches!(attribute.style, syn::AttrStyle::Outer));
        let (inner, items) = (&self.contents.attributes, items(&self.contents.entries));
        quote!(#(#outer)* #vis #mod_token #ident { #(#inner)* #items })
    }
}

impl Source {
    pub fn entries(&self, tokens: TokenStream) -> syn::Result<Vec<Entry>> {
        self.contents(tokens).map(|contents| contents.entries)
    }

    fn contents(&self, tokens: TokenStream) -> syn::Result<Contents> {
        let (attributes, items) = split.parse2(tokens)?;
        let mut contents = Contents { attributes, entries: Vec::new() };
        contents.attributes.retain(|attribute| !files::is_for_a_crate(attribute));
        for (item, written) in items {
            match &item {
                Item::Macro(call)
                    if call.mac.path.is_ident("include")
                        && call.attrs.is_empty()
                        && let Ok(name) = call.mac.parse_body() =>
                {
                    let (source, tokens) = self.included(&name)?;
                    let included = source.contents(tokens)?;
                    contents.attributes.extend(included.attributes);
                    contents.entries.extend(included.entries);
                }
                // The prelude has its macros, and only a crate's root may ask for them.
                Item::ExternCrate(import) if import.ident == "std" && import.rename.is_none() => {}
                // rustc would not look for its file.
                Item::Mod(module)
                    if module.content.is_none() && self.module_file(module).is_err() && !module.attrs.is_empty() => {}
                Item::Mod(module) => {
                    let (source, tokens) = match module.content {
                        Some(_) => (self.inside(module), body(written.clone())),
                        None => self.module_file(module)?,
                    };
                    let root = source.is_vendored.then(files::root_from_parent);
                    contents.entries.push(Entry { contents: source.contents(quote!(#tokens #root))?, item, written });
                }
                _ => contents.entries.push(Entry { item, written, contents: Contents::default() }),
            }
        }
        Ok(contents)
    }
}

/// What is in the braces at the end of an item.
fn body(item: TokenStream) -> TokenStream {
    match item.into_iter().last() {
        Some(TokenTree::Group(group)) if group.delimiter() == proc_macro2::Delimiter::None => body(group.stream()),
        Some(TokenTree::Group(group)) => group.stream(),
        _ => TokenStream::new(),
    }
}

type Split = (Vec<Attribute>, Vec<(Item, TokenStream)>);

/// The inner attributes, and each item with its tokens.
fn split(input: ParseStream<'_>) -> syn::Result<Split> {
    let (attributes, mut items) = (input.call(Attribute::parse_inner)?, Vec::new());
    while !input.is_empty() {
        let (mut at, item, mut written) = (input.cursor(), input.parse()?, TokenStream::new());
        while at < input.cursor()
            && let Some((token, next)) = at.token_tree()
        {
            written.extend([token]);
            at = next;
        }
        items.push((item, written));
    }
    Ok((attributes, items))
}
