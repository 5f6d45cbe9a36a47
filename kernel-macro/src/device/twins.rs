//! Twins that a user declares for the functions, methods and structs of another crate.
//!
//! The host keeps calling the real ones, so verification compares the two.

use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote};
use syn::{Error, Fields, ImplItemFn, ItemFn, ItemImpl, ItemStruct, Path, parse_quote};

use super::function::{self, MethodTwin, conditions, describe};
use super::{Context, adt, probe, std_traits, traits};
use crate::body::{Owner, allow_lints, name_key, types};

/// Imports the real function under the twin's name.
pub(super) fn of_function(twin: &ItemFn, real: &Path, context: &mut Context) -> TokenStream {
    let (cfg, visibility, name) = (conditions(&twin.attrs), &twin.vis, &twin.sig.ident);
    let companion = function::free(twin, context);
    quote!(#cfg #[allow(unused_imports)] #visibility use #real as #name; #companion)
}

pub(super) fn of_impl(item: &ItemImpl, context: &mut Context) -> TokenStream {
    let Some((path, _)) = &item.trait_ else { return of_methods(item, context) };
    let is_generic = item.generics.params.len() > item.generics.lifetimes().count();
    match path.segments.last().and_then(|last| std_traits::find(&last.ident)) {
        Some(known) if !is_generic => return std_traits::entry(item, path, known, true, context),
        Some(_) => {
            context.add(Error::new_spanned(&item.generics, "declare this twin for each type that a device uses"))
        }
        None => {
            context.add(Error::new_spanned(path, "put the twins of this trait's methods in a plain `impl` of the type"))
        }
    }
    TokenStream::new()
}

/// Only a trait can give another crate's type more methods. A glob import of the module brings it.
fn of_methods(item: &ItemImpl, context: &mut Context) -> TokenStream {
    let owner = Owner { generics: Some(&item.generics), is_associated: true, ..Owner::default() };
    let (declared, defined): (Vec<_>, Vec<_>) = traits::methods(item)
        .map(|ImplItemFn { attrs, sig, block, .. }| {
            let needs = Some(quote!(()));
            let twin = MethodTwin { attributes: attrs, visibility: None, path: quote!(Self), needs, spares_dyn: false };
            (twin.declared(sig), twin.defined(sig, &describe(attrs, sig, block, owner, context), true))
        })
        .unzip();
    let name = format_ident!("__Twins{}", name_key(&item.to_token_stream().to_string()));
    let ((generics, arguments, where_clause), ty) = (item.generics.split_for_impl(), &item.self_ty);
    let (cfg, allow) = (conditions(&item.attrs), allow_lints());
    quote! {
        #cfg #allow #[doc(hidden)]
        pub trait #name #generics: ::core::marker::Sized #where_clause { #(#declared;)* }
        #cfg #allow
        impl #generics #name #arguments for #ty #where_clause { #(#defined)* }
    }
}

/// Tells lowering the real struct's fields, and makes the twin a wrapper that carries it in buffers and arguments.
pub(super) fn of_struct(twin: &ItemStruct, real: &Path) -> syn::Result<TokenStream> {
    if !twin.generics.params.is_empty() {
        return Err(Error::new_spanned(
            &twin.generics,
            "declare a twin for each type that a device uses, as in `twin_of = Point<f32>`",
        ));
    }
    twin.fields.iter().try_for_each(|field| types::check(&field.ty))?;
    let (ItemStruct { attrs, vis, ident: name, fields, .. }, probe, allow) = (twin, probe(), allow_lints());
    let wrapper: ItemStruct = parse_quote!(#(#attrs)* #[repr(transparent)] #vis struct #name(pub #real););
    let mut public = twin.clone();
    public.ident = real.segments.last().map_or(name, |last| &last.ident).clone();
    public.fields.iter_mut().for_each(|field| field.vis = parse_quote!(pub));
    let (definition, wrapping) = (adt::definition(&public, real), adt::without_layout(&wrapper));
    let (members, types): (Vec<_>, Vec<_>) = fields.members().zip(fields.iter().map(|field| &field.ty)).unzip();
    let parts = (0..members.len()).map(|position| format_ident!("part{position}")).collect::<Vec<_>>();
    let value = syn::ExprPath { attrs: Vec::new(), qself: None, path: real.clone() };
    let constructor = match fields {
        Fields::Unnamed(_) => quote!(#probe::constructor_id(#value)),
        _ => quote!(::core::option::Option::None),
    };
    Ok(quote! {
        #[allow(dead_code)]
        #wrapper

        #allow
        const _: () = {
            #wrapping

            impl #name {
                /// The same elements, as a kernel takes them.
                pub fn slice(elements: &[#real]) -> &[Self] {
                    // SAFETY: the wrapper is transparent.
                    unsafe { &*(::core::ptr::from_ref(elements) as *const [Self]) }
                }

                /// The same elements, as a kernel writes them.
                pub fn slice_mut(elements: &mut [#real]) -> &mut [Self] {
                    // SAFETY: the wrapper is transparent.
                    unsafe { &mut *(::core::ptr::from_mut(elements) as *mut [Self]) }
                }
            }

            impl #probe::Buildable<#name> for #real {}

            // SAFETY: the literal and the pattern compile only for a struct that has exactly these fields, all visible
            // and aligned. Each is a `DeviceType`, and a destructor is refused.
            unsafe impl #probe::DeviceType for #name {
                const SURVIVES_RACES: bool = true #(&& <#types as #probe::DeviceType>::SURVIVES_RACES)*;
                const ZERO_IS_VALID: bool = true #(&& <#types as #probe::DeviceType>::ZERO_IS_VALID)*;

                fn layout() -> #probe::Layout {
                    let whole = &<Self as #probe::DeviceType>::sample().0;
                    let #value { #(#members: #parts),* } = whole;
                    let layout = #probe::foreign_layout::<#real>(const { #definition }, ::std::vec![#(#probe::Field::within(whole, #parts)),*]);
                    #probe::Layout::of_struct::<Self>(::std::vec![#probe::Field { offset: 0, layout }])
                }

                fn sample() -> Self {
                    Self(#value { #(#members: <#types as #probe::DeviceType>::sample()),* })
                }
            }

            #probe::submit!(#probe::Registration(|registry| #probe::enter_foreign::<#name, #real>(registry, #constructor)));
        };
    })
}
