//! Inherent impls, the user's own traits, and their impls: a twin beside each method.

use proc_macro2::TokenStream;
use quote::quote;
use syn::{ImplItem, ImplItemFn, ItemImpl, ItemTrait, TraitItem, Type};

use super::function::{MethodTwin, describe, refusal};
use super::{Context, hidden, marker, probe, std_traits};
use crate::body::{Owner, allow_lints, spelling, types};

pub(super) fn methods(item: &ItemImpl) -> impl Iterator<Item = &ImplItemFn> {
    item.items.iter().filter_map(|member| if let ImplItem::Fn(method) = member { Some(method) } else { None })
}

pub(super) fn inherent(item: &ItemImpl, context: &mut Context) -> TokenStream {
    let owner = Owner { generics: Some(&item.generics), is_associated: true, ..Owner::default() };
    let twins = methods(item).map(|ImplItemFn { attrs, vis, sig, block, .. }| {
        let needs = Some(std_traits::needs([&item.generics, &sig.generics]));
        MethodTwin { attributes: attrs, visibility: Some(vis), path: quote!(Self), needs, spares_dyn: false }
            .of(sig, &describe(attrs, sig, block, owner, context))
    });
    let ((generics, _, where_clause), ty, allow) = (item.generics.split_for_impl(), &item.self_ty, allow_lints());
    let cfg = super::function::conditions(&item.attrs);
    quote!(#cfg #allow impl #generics #ty #where_clause { #(#twins)* })
}

/// The twins in a trait. An impl without `#[device]` inherits them all, and so is refused.
pub(super) fn declaration(item: &ItemTrait, for_slices: bool, context: &mut Context) -> TokenStream {
    let (name, (_, arguments, _), probe) = (&item.ident, item.generics.split_for_impl(), probe());
    let (path, text) = (quote!(<Self as #name #arguments>), spelling(name));
    let spares_dyn = !for_slices && may_be_dyn(item);
    let refuse = refusal(&quote!(#probe::unmarked_impl::<Self>(#text)));
    let owner = Owner { generics: Some(&item.generics), is_associated: true, is_in_trait: true, ..Owner::default() };
    let twins = item.items.iter().filter_map(|member| {
        let TraitItem::Fn(syn::TraitItemFn { attrs, sig, default, .. }) = member else { return None };
        let describe = default.as_ref().map_or(refuse.clone(), |block| {
            let describe = describe(attrs, sig, block, owner, context);
            quote!(move |registry: &mut #probe::Registry| if #path::__is_marked_device() { (#describe)(registry) } else { (#refuse)(registry) })
        });
        Some(MethodTwin { attributes: attrs, visibility: None, path: path.clone(), needs: None, spares_dyn }.of(sig, &describe))
    });
    let marks = match spares_dyn {
        true => quote!(
            fn __is_marked_device() -> bool
            where
                Self: Sized,
            {
                false
            }
        ),
        false => quote!(
            fn __is_marked_device() -> bool {
                false
            }
            #[doc(hidden)]
            fn the_trait_needs_device_slices() {}
        ),
    };
    quote!(#(#twins)* #[doc(hidden)] #marks)
}

/// The macro by which an impl learns that its trait is marked, and which methods an inherent one could hide.
pub(super) fn marker(item: &ItemTrait) -> TokenStream {
    let methods = item.items.iter().filter_map(|member| match member {
        TraitItem::Fn(method) if !hidden::is_generic(&method.sig) => Some(method.sig.ident.clone()),
        _ => None,
    });
    marker::declare(&item.vis, &item.ident, &Vec::from_iter(methods))
}

/// False where the trait plainly cannot be `dyn`.
fn may_be_dyn(item: &ItemTrait) -> bool {
    item.items.iter().all(|member| match member {
        TraitItem::Const(_) => false,
        TraitItem::Fn(syn::TraitItemFn { sig, .. }) => {
            sig.generics.where_clause.is_some()
                || (sig.receiver().is_some() && sig.generics.type_params().next().is_none())
        }
        _ => true,
    })
}

pub(super) fn implementation(item: &ItemImpl, path: &syn::Path, context: &mut Context) -> TokenStream {
    let owner = Owner {
        generics: Some(&item.generics),
        is_associated: true,
        is_on_primitive: types::primitive(&item.self_ty).is_some(),
        is_in_trait: false,
        is_on_parameter: matches!(types::ungrouped(&item.self_ty), Type::Path(ty)
            if item.generics.type_params().any(|parameter| ty.path.is_ident(&parameter.ident))),
        module: None,
    };
    let twins = methods(item).map(|ImplItemFn { attrs, sig, block, .. }| {
        let twin = MethodTwin {
            attributes: attrs,
            visibility: None,
            path: quote!(<Self as #path>),
            needs: None,
            spares_dyn: false,
        };
        twin.of(sig, &describe(attrs, sig, block, owner, context))
    });
    // rustc's complaint about this name is the advice.
    let on_slice = matches!(types::ungrouped(&item.self_ty), Type::Slice(_)).then(
        || quote::quote_spanned!(syn::spanned::Spanned::span(&item.self_ty)=> fn the_trait_needs_device_slices() {}),
    );
    quote! {
        #(#twins)*
        #on_slice
        fn __is_marked_device() -> bool { true }
    }
}
