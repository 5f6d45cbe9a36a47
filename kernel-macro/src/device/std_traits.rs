//! Impls of std's traits. They cannot hold twins, so they enter the book, where lowering finds them by type.

use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote};
use syn::visit_mut::{self, VisitMut};
use syn::{
    GenericArgument, Generics, ImplItem, ItemImpl, PathArguments, Type, TypeParamBound, WherePredicate, parse_quote,
};

use super::function::{conditions, describe};
use super::{Errors, probe, traits};
use crate::body::{Owner, allow_lints, spelling, types};

/// A trait of std whose impls a device can run.
#[derive(Clone, Copy)]
pub(crate) struct StdTrait {
    /// Whether it has a type parameter, which is `Self` where none is written.
    has_parameter: bool,
    /// Whether a generic function that names it in a bound asks its callers for the impl.
    is_needed: bool,
}

pub(crate) fn find(name: &Ident) -> Option<StdTrait> {
    let name = name.to_string();
    let (has_parameter, is_needed) = match name.strip_suffix("Assign").unwrap_or(&name) {
        "Add" | "Sub" | "Mul" | "Div" | "Rem" | "BitAnd" | "BitOr" | "BitXor" | "Shl" | "Shr" => (true, true),
        "PartialEq" | "PartialOrd" | "From" | "Index" | "IndexMut" | "Sum" | "Product" => (true, true),
        "Neg" | "Not" | "Ord" | "Default" => (false, true),
        "Into" | "TryFrom" | "TryInto" => (true, false),
        "Deref" | "DerefMut" | "Clone" | "Iterator" | "DoubleEndedIterator" | "ExactSizeIterator" | "IntoIterator" => {
            (false, false)
        }
        _ => return None,
    };
    Some(StdTrait { has_parameter, is_needed })
}

/// The trait's parameter in a path to it, for an impl on `this`.
fn parameter(segment: &syn::PathSegment, known: StdTrait, this: &Type) -> Type {
    match &segment.arguments {
        _ if !known.has_parameter => parse_quote!(()),
        PathArguments::AngleBracketed(list) if let Some(GenericArgument::Type(written)) = list.args.first() => {
            written.clone()
        }
        _ => this.clone(),
    }
}

/// The impls that these generics ask for, as a list of types.
pub(super) fn needs<'a>(generics: impl IntoIterator<Item = &'a Generics>) -> TokenStream {
    let (probe, mut list) = (probe(), quote!(()));
    for generics in generics {
        let inline = generics.type_params().map(|syn::TypeParam { ident, bounds, .. }| (parse_quote!(#ident), bounds));
        let clauses =
            generics.where_clause.iter().flat_map(|clause| &clause.predicates).filter_map(
                |predicate| match predicate {
                    WherePredicate::Type(bounded) if bounded.lifetimes.is_none() => {
                        Some((bounded.bounded_ty.clone(), &bounded.bounds))
                    }
                    _ => None,
                },
            );
        for (this, bounds) in inline.chain(clauses) {
            for bound in bounds {
                if let TypeParamBound::Trait(syn::TraitBound { lifetimes: None, path, .. }) = bound
                    && let Some(last) = path.segments.last()
                    && let Some(known) = find(&last.ident).filter(|known| known.is_needed)
                {
                    let (key, other) = (&last.ident, parameter(last, known, &this));
                    list = quote!((#probe::Need<#this, #probe::key::#key, #other>, #list));
                }
            }
        }
    }
    list
}

/// `(type_fact::<T>(), n)` for a type that is `n` references in front of `T`.
fn peeled(mut ty: &Type) -> TokenStream {
    let (probe, mut depth) = (probe(), 0usize);
    while let Type::Reference(reference) = types::ungrouped(ty) {
        (ty, depth) = (&reference.elem, depth + 1);
    }
    quote!((#probe::type_fact::<#ty>(), #depth))
}

/// Rewrites a method to stand outside its impl.
struct Outside<'a> {
    item: &'a ItemImpl,
    /// The trait that declares the associated types that the impl inherits.
    parent: TokenStream,
    path: &'a syn::Path,
}

impl VisitMut for Outside<'_> {
    fn visit_type_path_mut(&mut self, ty: &mut syn::TypePath) {
        visit_mut::visit_type_path_mut(self, ty);
        if let (None, [this, member]) = (&ty.qself, &ty.path.segments.iter().collect::<Vec<_>>()[..])
            && this.ident == "Self"
        {
            let is_own =
                self.item.items.iter().any(|item| matches!(item, ImplItem::Type(own) if own.ident == member.ident));
            let (path, parent) = (self.path, &self.parent);
            *ty =
                if is_own { parse_quote!(<Self as #path>::#member) } else { parse_quote!(<Self as #parent>::#member) };
        }
    }
}

/// Leaves every lifetime to inference, for a type that is named outside its impl.
#[derive(Default)]
struct Elided;

impl VisitMut for Elided {
    fn visit_lifetime_mut(&mut self, lifetime: &mut syn::Lifetime) {
        *lifetime = parse_quote!('_);
    }
}

pub(super) fn implementation(item: &ItemImpl, path: &syn::Path, known: StdTrait, errors: &mut Errors) -> TokenStream {
    let Some(last) = path.segments.last() else { return TokenStream::new() };
    let (probe, allow, key, name, this) = (probe(), allow_lints(), &last.ident, spelling(&last.ident), &*item.self_ty);
    let other = match parameter(last, known, this) {
        Type::Path(own) if own.path.is_ident("Self") => this.clone(),
        other => other,
    };
    let parent = match name.as_str() {
        "IndexMut" => quote!(::core::ops::Index<#other>),
        "DerefMut" => quote!(::core::ops::Deref),
        _ => quote!(::core::iter::Iterator),
    };
    let mut outside = Outside { item, parent, path };
    let owner = Owner { generics: Some(&item.generics), is_associated: true, is_on_primitive: false };
    let methods = traits::methods(item).map(|method| {
        let (mut method, text) = (method.clone(), spelling(&method.sig.ident));
        outside.visit_impl_item_fn_mut(&mut method);
        // Their impls inherit it from the trait.
        method.attrs.extend(matches!(name.as_str(), "Index" | "IndexMut").then(|| parse_quote!(#[track_caller])));
        let (cfg, describe) =
            (conditions(&method.attrs), describe(&method.attrs, &method.sig, &method.block, owner, errors));
        let iterator = method.sig.generics.type_params().next().map(|parameter| &parameter.ident);
        if iterator.is_some() && !matches!(text.as_str(), "sum" | "product")
            || method.sig.generics.lifetimes().next().is_some()
        {
            let advice = "a device cannot run a generic method of one of std's traits; leave it to its default";
            errors.add(syn::Error::new_spanned(&method.sig.generics, advice));
        }
        (cfg, text, iterator.cloned(), describe)
    });
    let (mut entries, mut functions) = (Vec::new(), Vec::new());
    for (cfg, text, iterator, describe) in methods {
        // Lowering goes by values, so the facts at one iterator type serve for every other.
        let describe = match iterator {
            Some(iterator) => {
                functions.push(quote!(fn with_iterator<#iterator: ::core::iter::Iterator<Item = #other>>() -> #probe::Fact { #probe::call_of(#describe) }));
                quote!(<Self as #probe::Implements<#probe::key::#key, #other>>::with_iterator::<::core::iter::Empty<#other>>())
            }
            None => quote!(#probe::call_of(#describe)),
        };
        entries.push(quote!(#cfg (#text, #describe)));
    }
    let ((generics, _, where_clause), cfg) = (item.generics.split_for_impl(), conditions(&item.attrs));
    let (this_fact, other_fact) = (peeled(this), peeled(&other));
    let is_generic = item.generics.params.iter().any(|parameter| !matches!(parameter, syn::GenericParam::Lifetime(_)));
    let registration = (!is_generic).then(|| {
        let (mut this, mut other) = (this.clone(), other.clone());
        [&mut this, &mut other].into_iter().for_each(|ty| Elided.visit_type_mut(ty));
        quote!(#probe::submit!(#probe::Registration(|book| <#this as #probe::Implements<#probe::key::#key, #other>>::enter(book)));)
    });
    let book = format_ident!("book", span = proc_macro2::Span::mixed_site());
    quote! {
        #cfg #allow
        const _: () = {
            impl #generics #probe::Implements<#probe::key::#key, #other> for #this #where_clause {
                fn enter(#book: &mut #probe::Book) {
                    #book.enter(#probe::TraitImpl { name: #name, this: #this_fact, other: #other_fact, methods: ::std::vec![#(#entries),*] });
                }
                #(#functions)*
            }
            #registration
        };
    }
}

/// The parameter of a trait where none is written.
pub(super) fn default_parameter(name: &Ident, this: &Type) -> Type {
    find(name).map_or_else(|| parse_quote!(()), |known| parameter(&name.clone().into(), known, this))
}
