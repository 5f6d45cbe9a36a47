//! Finds inherent methods that lack `#[device]` and hide a trait's method, whose twin would answer in their place.

use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote};
use syn::{ItemImpl, Type};

use super::{probe, std_traits, traits};
use crate::body::{allow_lints, spelling, twin_name, types};

/// The methods of one of std's traits that a type might well have an inherent namesake of.
pub(super) fn methods_of(name: &Ident) -> &'static [&'static str] {
    match name.to_string().as_str() {
        "Ord" => &["cmp", "min", "max", "clamp"],
        "PartialOrd" => &["partial_cmp", "lt", "le", "gt", "ge"],
        "PartialEq" => &["eq", "ne"],
        "Clone" => &["clone"],
        "Default" => &["default"],
        "Iterator" => &["next", "count", "last", "nth", "min", "max", "sum", "product", "skip", "take", "rev"],
        "ExactSizeIterator" => &["len"],
        "IntoIterator" => &["into_iter"],
        _ => &[],
    }
}

/// The guard for a trait impl on a named type without generics.
pub(super) fn guard_impl(item: &ItemImpl, path: &syn::Path) -> TokenStream {
    let (Type::Path(ty), Some(last)) = (types::ungrouped(&item.self_ty), path.segments.last()) else { return quote!() };
    let is_plain = ty.path.segments.iter().all(|segment| segment.arguments.is_none());
    if !item.generics.params.is_empty() || !is_plain || types::primitive(&item.self_ty).is_some() {
        return quote!();
    }
    let names: Vec<_> = match std_traits::find(&last.ident) {
        Some(_) => methods_of(&last.ident).iter().map(|name| format_ident!("{name}")).collect(),
        // The namesake of a generic method is likely generic too, and could not be named without its arguments.
        None => traits::methods(item)
            .filter(|method| !is_generic(&method.sig))
            .map(|method| method.sig.ident.clone())
            .collect(),
    };
    guard(&item.self_ty, names)
}

fn is_generic(signature: &syn::Signature) -> bool {
    let is_opaque = |input: &syn::FnArg| matches!(input, syn::FnArg::Typed(typed) if types::has_impl_trait(&typed.ty));
    signature.generics.params.len() > signature.generics.lifetimes().count() || signature.inputs.iter().any(is_opaque)
}

/// Tells the book which of these names are unmarked inherent methods of `ty`, which has no generics.
///
/// In a module without the prelude, `ty::name` is either inherent or the constant of the one trait in scope.
pub(super) fn guard(ty: &Type, methods: impl IntoIterator<Item = Ident>) -> TokenStream {
    let (probe, allow, methods) = (probe(), allow_lints(), Vec::from_iter(methods));
    if methods.is_empty() {
        return TokenStream::new();
    }
    let (texts, twins): (Vec<_>, Vec<_>) = methods.iter().map(|method| (spelling(method), twin_name(method))).unzip();
    quote! {
        #allow
        const _: () = {
            #[no_implicit_prelude]
            mod __hidden {
                pub(super) trait Holds { type Type; }
                type Type = <() as Holds>::Type;
                trait Fallback { #(const #methods: () = (); const #twins: () = ();)* }
                impl Fallback for Type {}
                pub(super) fn enter(book: &mut #probe::Book) {
                    #(#probe::enter_if_unmarked::<Type>(book, #texts, #probe::is_inherent(&Type::#methods), #probe::is_inherent(&Type::#twins));)*
                }
            }
            impl __hidden::Holds for () { type Type = #ty; }
            #probe::submit!(#probe::Registration(__hidden::enter));
        };
    }
}
