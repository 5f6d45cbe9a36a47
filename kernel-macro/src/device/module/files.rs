//! The files of a marked module. Stable Rust gives no attribute to `mod name;`, so the module says `include!("name.rs")`.

use std::path::{Path, PathBuf};

use proc_macro2::{Group, Span, TokenStream, TokenTree};
use quote::quote;
use syn::ext::IdentExt;
use syn::{Attribute, Error, ItemMod, LitStr};

use super::source::Source;

/// Whether an inner attribute means something only at the root of a crate, which the file may once have been.
pub(super) fn is_for_a_crate(attribute: &Attribute) -> bool {
    let mut names = std::collections::HashSet::new();
    crate::compute::collect_names(quote!(#attribute), &mut names);
    // A crate's front page is often a file, which rustc would look for in another place.
    let of_crates = ["no_std", "feature", "crate_name", "crate_type", "recursion_limit", "include_str"];
    let is_about_docs = attribute.path().is_ident("doc") && attribute.meta.require_list().is_ok();
    is_about_docs || (of_crates.iter().any(|name| names.contains(*name)) && !attribute.path().is_ident("cfg"))
}

impl Source {
    /// The items of `include!(name)`, whose modules are beside it.
    pub(super) fn included(&self, name: &LitStr) -> syn::Result<(Self, TokenStream)> {
        let own = self.place.as_ref().map(|(file, _)| file.clone()).or_else(|| name.span().local_file());
        let own = own.ok_or_else(|| Error::new(name.span(), "this `include!` is not in a file"))?;
        let file = own.with_file_name(name.value());
        let root = self.module.as_ref().filter(|_| file.ends_with("lib.rs"));
        let inside = Self { is_vendored: self.is_vendored || root.is_some(), ..self.clone() };
        let (source, tokens) = inside.read(&file, file.with_file_name(""), name.span())?;
        let root = root.map(|name| quote!(#[allow(unused_imports)] use super::#name as __crate;));
        Ok((source, quote!(#tokens #root)))
    }

    pub(super) fn inside(&self, module: &ItemMod) -> Self {
        let place = self.place.clone().map(|(file, folder)| (file, folder.join(module.ident.unraw().to_string())));
        Self { place, module: Some(module.ident.clone()), ..*self }
    }

    /// The items of `mod name;`.
    pub(super) fn module_file(&self, module: &ItemMod) -> syn::Result<(Self, TokenStream)> {
        let (at, name) = (module.ident.span(), module.ident.unraw());
        let inside = self.inside(module);
        let Some((_, folder)) = inside.place.clone() else {
            return Err(Error::new(
                at,
                format!("`#[device]` cannot see this file; write `mod {name} {{ include!(\"{name}.rs\"); }}`"),
            ));
        };
        let beside = folder.with_extension("rs");
        inside.read(&if beside.exists() { beside } else { folder.join("mod.rs") }, folder, at)
    }

    /// A file's tokens, and a constant that has cargo build again when it changes.
    fn read(self, file: &Path, folder: PathBuf, at: Span) -> syn::Result<(Self, TokenStream)> {
        let failed =
            |error: &dyn std::fmt::Display| Error::new(at, format!("cannot read `{}`: {error}", file.display()));
        let file = std::path::absolute(file).map_err(|error| failed(&error))?;
        let text = std::fs::read_to_string(&file).map_err(|error| failed(&error))?;
        // rustc reads a line's end as `\n`, in strings too.
        let tokens: TokenStream =
            text.trim_start_matches('\u{feff}').replace("\r\n", "\n").parse().map_err(|error| failed(&error))?;
        let (name, tokens) =
            (file.to_string_lossy().into_owned(), if self.is_vendored { rerooted(tokens) } else { tokens });
        let tokens = quote!(#tokens const _: &[::core::primitive::u8] = ::core::include_bytes!(#name););
        Ok((Self { place: Some((file, folder)), ..self }, tokens))
    }
}

/// What lets a module of another crate's files name their root.
pub(super) fn root_from_parent() -> TokenStream {
    quote!(
        #[allow(unused_imports)]
        use super::__crate;
    )
}

/// Has each path that starts with `crate` or `$crate` start at that root.
fn rerooted(tokens: TokenStream) -> TokenStream {
    let is =
        |token: Option<&TokenTree>, mark| matches!(token, Some(TokenTree::Punct(found)) if found.as_char() == mark);
    let (mut done, mut rest) = (Vec::new(), tokens.into_iter().peekable());
    while let Some(token) = rest.next() {
        let token = match token {
            TokenTree::Ident(name) if name == "crate" && is(rest.peek(), ':') => {
                done.pop_if(|last| is(Some(last), '$'));
                syn::Ident::new("__crate", name.span()).into()
            }
            TokenTree::Group(group) => Group::new(group.delimiter(), rerooted(group.stream())).into(),
            other => other,
        };
        done.push(token);
    }
    done.into_iter().collect()
}
