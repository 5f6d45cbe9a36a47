//! What a function's body needs to know of its surroundings. It travels with the body while macros are expanded.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, quote};
use syn::parse::{Parse, ParseStream};
use syn::visit::Visit;
use syn::{LitBool, Signature};

use super::bounds::Bounds;
use crate::device::module::Module;

/// Where a function stands.
#[derive(Clone, Copy, Default)]
pub(crate) struct Owner<'a> {
    /// The generics of the impl or trait.
    pub generics: Option<&'a syn::Generics>,
    /// Whether it is in an impl or trait.
    pub is_associated: bool,
    /// Whether it is in a trait impl for a primitive.
    pub is_on_primitive: bool,
    /// Whether it is in a trait, where `Self` is a type parameter.
    pub is_in_trait: bool,
    /// Whether it is in an impl for a type parameter.
    pub is_on_parameter: bool,
    /// The marked module, if that is all that marks it.
    pub module: Option<&'a Module>,
}

pub(super) struct Header {
    pub signature: Signature,
    pub is_associated: bool,
    pub is_on_primitive: bool,
    pub tracks_caller: bool,
    pub const_generics: Vec<Ident>,
    pub bounds: Bounds,
    pub module: Option<Module>,
    /// The hygiene of the twin around the body.
    pub site: Span,
}

impl Header {
    pub fn new(attributes: &[syn::Attribute], signature: &Signature, owner: Owner<'_>) -> Self {
        let generics = owner.generics.into_iter().chain([&signature.generics]);
        Self {
            signature: signature.clone(),
            is_associated: owner.is_associated,
            is_on_primitive: owner.is_on_primitive,
            tracks_caller: attributes.iter().any(|attribute| attribute.path().is_ident("track_caller")),
            const_generics: generics.flat_map(syn::Generics::const_params).map(|param| param.ident.clone()).collect(),
            bounds: Bounds::of(signature, owner),
            module: owner.module.cloned(),
            site: Span::mixed_site(),
        }
    }

    pub fn parameter_names(&self) -> Vec<Ident> {
        struct Names(Vec<Ident>);
        impl Visit<'_> for Names {
            fn visit_pat_ident(&mut self, binding: &syn::PatIdent) {
                self.0.push(binding.ident.clone());
                syn::visit::visit_pat_ident(self, binding);
            }
        }
        let mut names = Names(Vec::new());
        names.visit_signature(&self.signature);
        names.0
    }
}

impl ToTokens for Header {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        let Self { signature, is_associated, is_on_primitive, tracks_caller, const_generics, bounds, module, .. } =
            self;
        let site = Ident::new("site", self.site);
        tokens.extend(
            quote!(#site #is_associated #is_on_primitive #tracks_caller [#(#const_generics)*] (#module) #bounds #signature),
        );
    }
}

impl Parse for Header {
    fn parse(input: ParseStream<'_>) -> syn::Result<Self> {
        let site = input.parse::<Ident>()?.span();
        let flag = || input.parse::<LitBool>().map(|flag| flag.value);
        let (is_associated, is_on_primitive, tracks_caller) = (flag()?, flag()?, flag()?);
        let (generics, module);
        syn::bracketed!(generics in input);
        syn::parenthesized!(module in input);
        let (const_generics, module) = (crate::expansion::names(&generics)?, Module::among(&module.parse()?));
        Ok(Self {
            bounds: input.parse()?,
            signature: input.parse()?,
            is_associated,
            is_on_primitive,
            tracks_caller,
            const_generics,
            module,
            site,
        })
    }
}
